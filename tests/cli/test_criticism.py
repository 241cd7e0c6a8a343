"""simulate, compare, sensitivity, calibrate and export, against ArviZ and closed forms."""

import arviz as az
import cmdstanpy
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import ENCODER, EXAMPLES, SCHOOLS
from scipy import stats

COIN = (EXAMPLES / "coin/coin.pool", EXAMPLES / "coin/coin.csv")
needs_arviz_1 = pytest.mark.skipif(
    az.__version__.startswith("0."), reason="ArviZ 0 smooths otherwise"
)


def opened(cenote, name="fit.nc"):
    return az.from_netcdf(cenote.folder / name)


@needs_arviz_1
def test_compare_equals_arviz(cenote):
    names = ["no_pooling.nc", "complete_pooling.nc", "multiplicative.nc"]
    for name in names:
        cenote.fit(name.removesuffix(".nc"), *ENCODER, "--log-likelihood", "-o", name)
    ours = cenote.table("compare", *names).set_index("fit")
    fits = {name: opened(cenote, name) for name in names}
    theirs = az.compare(fits, round_to="none").rename(columns={"p": "p_loo"})
    assert list(ours.index) == list(theirs.index)
    columns = ["elpd", "se", "elpd_diff", "dse", "p_loo"]
    np.testing.assert_allclose(ours[columns], theirs[columns].astype(float), atol=1e-6)
    np.testing.assert_allclose(ours.weight, theirs.weight, atol=1e-3)
    k = cenote.table("compare", names[0], "--pointwise").pareto_k
    np.testing.assert_allclose(k, az.loo(fits[names[0]], pointwise=True).pareto_k, atol=1e-6)


def test_models_of_y_and_of_its_log_compare_rightly_and_other_rows_do_not(cenote):
    y = np.random.default_rng(1).lognormal(3, 0.5, 40)
    table = pd.DataFrame({"y": y}).to_csv(index=False)
    priors = "m ~ flat()\ns ~ half_flat()\n"
    cenote.fit_text(f"data y\n{priors}y ~ lognormal(m, s)", table, "-o", "a.nc")
    cenote.fit_text(f"data y with log, standardize\n{priors}y ~ normal(m, s)", table, "-o", "b.nc")
    assert cenote("compare", "a.nc", "b.nc").stderr == ""
    others = np.log([np.delete(y, i) for i in range(40)])
    scale = np.sqrt(others.var(1) * 40 / 37)
    exact = (stats.t(37, others.mean(1), scale).logpdf(np.log(y)) - np.log(y)).sum()
    assert list(cenote.table("compare", "a.nc", "b.nc").elpd) == pytest.approx([exact] * 2, abs=0.3)
    cenote.fit_text(
        f"data y with center\n{priors}y ~ normal(m, s)", "y\n1\n2\n4\n8\n3", "-o", "c.nc"
    )
    assert "different rows: 40 and 5" in cenote.error("compare", "a.nc", "c.nc")
    assert "as few as 5 rows" in cenote("compare", "c.nc").stderr


@needs_arviz_1
@pytest.mark.parametrize("scaled", [["mu", "tau", "theta"], ["mu", "tau"], ["tau"]])
def test_power_scaling_equals_arviz(cenote, scaled):
    # Integrated effects are drawn anew where a chain stays put. Such draws tie in tau's prior, and
    # smoothing orders ties at will, so there the answer is not unique.
    rewrites = ["--no-rewrite", "marginalise"] if scaled == ["tau"] else []
    cenote.fit(*SCHOOLS, "--log-likelihood", *rewrites)
    fit = opened(cenote)
    draws = fit.posterior.to_dataset()
    fit["log_prior"] = xr.Dataset(
        {
            "mu": xr.apply_ufunc(stats.norm(0, 5).logpdf, draws.mu),
            "tau": xr.apply_ufunc(stats.halfcauchy(0, 5).logpdf, draws.tau),
            "theta": xr.apply_ufunc(stats.norm.logpdf, draws.theta, draws.mu, draws.tau),
        }
    )
    theirs = az.psense_summary(fit, prior_var_names=scaled, round_to=9)
    flags = {1: ["--priors", "tau"], 2: [], 3: ["--priors", "all"]}[len(scaled)]
    ours = cenote.table("sensitivity", "fit.nc", *flags).set_index("parameter").loc[theirs.index]
    np.testing.assert_allclose(
        ours[["prior", "likelihood"]], theirs[["prior", "likelihood"]], atol=1e-7
    )
    assert list(ours.diagnosis == "fine") == list(theirs.diagnosis == "✓")


def test_a_prior_that_fights_the_data_is_named(cenote):
    cenote.fit_text("data y\nm ~ normal(0, 1)\ny ~ normal(m, 1)", "y\n9\n11")
    assert "For 'm', the prior and the data may pull" in cenote("sensitivity", "fit.nc").stdout


def test_a_sweep_has_each_priors_posterior(cenote):
    other = cenote.write("m.pool", "data heads\np ~ beta(1, 9)\nheads ~ bernoulli(p)")
    table = cenote.table("sensitivity", COIN[0], other, COIN[1], "--vary", "belief=1,5,50")
    assert list(table["mean"]) == pytest.approx([8 / 12, 12 / 20, 57 / 110, 8 / 20], abs=0.008)
    assert list(table.belief.fillna(0)) == [1, 5, 50, 0]
    assert "no model has a const" in cenote.error("sensitivity", *COIN, "--vary", "scale=1")


def test_fake_data_come_from_the_given_values_and_fit_back_to_them(cenote):
    source = """factor g
data x
data y with log
a[g] ~ flat()
s ~ half_normal(1)
y ~ normal(a[g] + x, s)
x ~ normal(0, 3)"""
    words = [
        "simulate",
        cenote.write("m.pool", source),
        cenote.write("d.csv", "g\n" + "p\nq\n" * 200),
    ]
    assert "--given a=0" in cenote.error(*words)
    assert "must be from 0 to inf" in cenote.error(*words, "--given", "a=0,s=-1")
    made = cenote.table(*words, "--given", "a=1,a[q]=2,s=0.1", "--seed", 1, "--parameters", "p.csv")
    assert made.equals(cenote.table(*words, "--given", "p.csv", "--seed", 1))
    means = cenote.fit("m.pool", cenote.write("t.csv", made.to_csv(index=False)))["mean"]
    assert dict(means) == pytest.approx({"a[p]": 1, "a[q]": 2, "s": 0.1}, abs=0.02)


def test_simulated_tables_have_the_beta_binomial_law(cenote):
    cenote.fit(*COIN)
    for words, law in [(COIN, stats.betabinom(10, 1, 1)), (["fit.nc"], stats.betabinom(10, 8, 4))]:
        made = cenote.table("simulate", *words, "--draws", 3000, "--seed", 1)
        shares = np.bincount(made.groupby("draw").heads.sum(), minlength=11) / 3000
        assert shares == pytest.approx(law.pmf(range(11)), abs=0.025)


@pytest.mark.parametrize("name", ["eight_schools", "timeouts", "slopes"])
def test_a_sound_model_is_calibrated(cenote, name):
    rows = pd.read_csv(EXAMPLES / name / f"{name}.csv")
    table = cenote.write(
        "t.csv", (rows.head(24) if name == "slopes" else rows[:: 1 + len(rows) // 20]).to_csv()
    )
    flags = ["--simulations", 60, "--chains", 1, "--strict"]
    assert (
        "Calibrated" in cenote("calibrate", EXAMPLES / name / f"{name}.pool", table, *flags).stdout
    )


def test_exported_draws_are_the_fits_to_the_last_digit(cenote):
    cenote.fit("partial_pooling", *ENCODER, "--draws", 50, "--chains", 2)
    fit = opened(cenote)
    cenote("export", "fit.nc", "-o", "draws.csv")
    tidy = pd.read_csv(cenote.folder / "draws.csv", float_precision="round_trip")
    chosen = tidy.query("parameter == 'beta[lecture,denoise]' and chain == 2").value
    assert list(chosen) == list(
        fit.posterior.beta.sel(setting="lecture", option="denoise", chain=1)
    )
    cenote("export", "fit.nc", "--format", "stan", "-o", "stan")
    stan = cmdstanpy.from_output_files(cenote.folder / "stan")
    assert list(stan.step_size) == list(fit.sample_stats.step_size.values[:, 0])
    assert (stan.stan_variable("beta") == fit.posterior.beta.values.reshape(100, 3, 4)).all()
    assert (fit.sample_stats.energy.values == stan.method_variables()["energy__"].T).all()
    assert 'beta.3.1,"beta[lecture,logging]"' in (cenote.folder / "stan/names.txt").read_text()


CHAIN = """factor g
data x
data y
data z
m ~ normal(0, 1e-6)
a[g] ~ normal(m, 1e-6)
y ~ normal(a[g] + x + mean(row, z), 1e-3)
x ~ normal(m, 1) censored above 0.5"""


@pytest.mark.parametrize("words", [["model.pool", "new.csv"], ["fit.nc", "new.csv"], ["fit.nc"]])
def test_a_response_reads_another_as_it_was_simulated_and_recorded(cenote, words):
    cenote.fit_text(CHAIN, "g,z,x,y\np,1,0,2\nq,3,0.5,2.5", "--draws", 100)
    cenote.write("new.csv", "g,z\np,7\nnew,7")
    made = cenote.table("simulate", *words, "--draws", 200, "--seed", 1)
    assert made.x.max() == 0.5
    assert list(made.y - made.x) == pytest.approx(
        [7 if "model.pool" in words else 2] * 400, abs=0.01
    )


@pytest.mark.parametrize(
    ("statement", "given", "said"),
    [
        ("p[k] ~ dirichlet(1)", "p[a]=0.9", "all its shares"),
        ("p ~ normal(0, 1) in (1, 2)", "p=7", "must be from 1 to 2"),
        ("p[k, k] ~ lkj(1)", "p=-0.9", "positive definite"),
        ("p[k, k] ~ lkj(1)", "p[a,b]=0.9", "for each pair"),
        ("p ~ normal(0, 1)\ny ~ normal(p + mean(row, y), 1)", "p=0", "depends on itself"),
    ],
)
def test_what_cannot_be_simulated_is_refused(cenote, statement, given, said):
    model = cenote.write("m.pool", f"dim k = a, b, c\ndata y\n{statement}")
    assert said in cenote.error("simulate", model, cenote.write("t.csv", "y\n1"), "--given", given)


def test_compare_names_no_winner_that_it_cannot_know(cenote):
    source, table = "data y\nm ~ normal(0, 3)\ny ~ normal(m, 1)", "y\n1\n2\n3\n-2"
    cenote.fit_text(source, table, "-o", "a.nc")
    cenote.fit_text(source + " censored above 2.5", table, "-o", "b.nc")
    assert "censor the rows differently" in cenote.error("compare", "a.nc", "b.nc")
    cenote.fit_text("data y\nm[row] ~ normal(0, 3)\ny ~ normal(m[row], 0.1)", table, "-o", "b.nc")
    result = cenote("compare", "a.nc", "b.nc")
    assert "No verdict" in result.stdout
    assert "'m' has a value for each row" in result.stderr
