"""Many options: the draws of sweeps over columns, and of jumps between explanations."""

import itertools
import signal

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import special, stats
from test_faults import draws_in, has_saved_draws, stop_when
from test_mixed import assert_moments, has_fired

# With nothing else left to remove the funnels, even two columns are swept.
SWEPT = ["--no-rewrite", "marginalise,stand-in,noncentre"]
PREDICTOR = "a + sum(j, beta[j] * x[j])"
HORSESHOE = """
columns x[j]
data y
a ~ normal(0, 2)
tau ~ half_normal(0.3)
lambda[j] ~ half_cauchy(1)
z[j] ~ normal(0, 1)
beta[j] = z[j] * tau * lambda[j] / sqrt(1 + (tau * lambda[j])^2)
"""


def options(rng, rows, count):
    return pd.DataFrame(rng.integers(2, size=(rows, count))).add_prefix("o")


def assert_same_means(one, other):
    error = np.hypot(one.mcse_mean, other.mcse_mean)
    assert (abs(one["mean"] - other["mean"]) < 4.5 * error).all()


@pytest.mark.parametrize(("unit", "centre"), [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e9)])
@pytest.mark.parametrize("rows", [9, 60])
def test_a_spike_and_slab_with_twins_has_the_posterior_of_enumeration(cenote, rows, unit, centre):
    rng = np.random.default_rng(1)
    x = options(rng, rows, 7)
    x["o1"], x["o2"] = x.o0, 1 - x.o0
    x.loc[0, "o1"] = 1 - x.o1[0]
    y = 4 * x.o0 + 0.4 * x.o4 + rng.normal(size=rows)
    design = np.column_stack([np.ones(rows), x])
    weights, means, squares = [], [], []
    for chosen in itertools.product([0, 1], repeat=7):
        prior = np.array([25, *np.where(chosen, 9, 1e-4)])
        marginal = stats.multivariate_normal(cov=design * prior @ design.T + np.eye(rows))
        weights.append(marginal.logpdf(y) + special.betaln(1 + sum(chosen), 11 - sum(chosen)))
        covariance = np.linalg.inv(design.T @ design + np.diag(1 / prior))
        means.append(covariance @ design.T @ y)
        squares.append(means[-1] ** 2 + covariance.diagonal())
    weights = special.softmax(weights)
    mean = weights @ means
    sd = np.sqrt(weights @ squares - mean**2)

    source = f"""
        columns x[j]
        data y
        a ~ normal({centre}, {5 * unit})
        w ~ beta(1, 4)
        beta[j] ~ mixture(w, normal(0, {3 * unit}), normal(0, {0.01 * unit}))
        y ~ normal({PREDICTOR}, {unit})"""
    text = x.assign(y=centre + unit * y).to_csv(index=False)
    flags = SWEPT if rows == 60 else [*SWEPT, "--no-rewrite", "fold"]
    summary = cenote.fit_text(source, text, *flags, "--draws", 10000, "--strict")
    assert has_fired(cenote, "shrink", *flags)
    assert has_fired(cenote, "fold", *flags) == (rows == 60)
    for j in (0, 1, 2, 4):
        assert_moments(summary, f"beta[o{j}]", unit * mean[j + 1], unit * sd[j + 1])


@pytest.mark.parametrize("model", ["partial_pooling", "no_pooling", "interactions"])
@pytest.mark.parametrize("rows", [24, 400])
def test_sweeps_agree_with_integrating_out(cenote, model, rows):
    rng = np.random.default_rng(2)
    x = options(rng, rows, 4).assign(setting=np.arange(rows) % 3)
    y = 10 + x.o0 * (2 + x.setting / 3) - x.o1 * x.o2 + rng.normal(0, 1, rows)
    table = cenote.write("t.csv", x.assign(y=y).to_csv(index=False))
    assert "shrink fired" in cenote("explain", model, table, *SWEPT).stdout
    swept = cenote.fit(model, table, *SWEPT, "--draws", 3000)
    assert swept.rhat.max() < 1.01
    assert_same_means(swept, cenote.fit(model, table, "--draws", 3000))


def test_a_sparse_logistic_regression_has_the_posterior_of_importance_sampling(cenote):
    rng = np.random.default_rng(3)
    x = options(rng, 14, 3)
    y = rng.random(14) < special.expit(3 * x.o0 - 1.5)
    size = 1_000_000
    scale = abs(rng.normal(0, 0.3, (size, 1)) * rng.standard_cauchy((size, 3)))
    beta, a = rng.normal(size=(size, 3)) * scale / np.hypot(1, scale), rng.normal(0, 2, (size, 1))
    weights = special.softmax(
        special.log_expit((a + beta @ x.T.values) * (2 * y.values - 1)).sum(1)
    )
    source = HORSESHOE + f"y ~ bernoulli_logit({PREDICTOR})"
    summary = cenote.fit_text(
        source, x.assign(y=1 * y).to_csv(index=False), *SWEPT, "--draws", 2000
    )
    assert has_fired(cenote, "shrink", *SWEPT)
    assert 1 / (weights @ weights) > 20_000  # well above the fit's own ESS
    for name, values in {"a": a[:, 0], "beta[o0]": beta[:, 0], "beta[o1]": beta[:, 1]}.items():
        mean = weights @ values
        assert_moments(summary, name, mean, np.sqrt(weights @ (values - mean) ** 2))


@pytest.mark.parametrize(
    "likelihood", ["normal({}, 1)", "bernoulli_logit({})", "poisson_log({})", "student_t(3, {}, 1)"]
)
def test_sweeps_over_columns_are_calibrated(cenote, likelihood):
    x = options(np.random.default_rng(4), 20, 5).assign(o4=lambda rows: rows.o3, y=0)
    source = HORSESHOE.replace("(0, 2)", "(0, 1)") + "y ~ " + likelihood.format(PREDICTOR)
    files = cenote.write("model.pool", source), cenote.write("data.csv", x.to_csv(index=False))
    assert has_fired(cenote, "shrink", *SWEPT)
    flags = ["--simulations", 60, "--chains", 1, "--seed", 1, "--strict", *SWEPT]
    assert "Calibrated" in cenote("calibrate", *files, *flags).stdout


@pytest.mark.parametrize(
    ("prior", "is_swept"),
    [
        ("tau ~ half_cauchy(1)\nl[j] ~ half_cauchy(tau)\nbeta[j] ~ normal(0, l[j])", True),
        ("tau ~ half_cauchy(1)\nbeta[j] ~ cauchy(0, tau)", True),
        ("beta[j] ~ mixture(0.1, normal(0, 1), normal(0, 0.01))", True),
        (
            "r ~ beta(1, 1)\nphi[j] ~ dirichlet(0.01)\n"
            "beta[j] ~ normal(0, sqrt(phi[j] * r / (1 - r)))",
            True,
        ),
        # Under light tails all 600 effects are in use, and 60 rows pin each.
        ("tau ~ half_cauchy(1)\nbeta[j] ~ laplace(0, tau)", False),
        ("tau ~ half_cauchy(1)\nbeta[j] ~ normal(0, tau)", False),
    ],
)
def test_a_wide_regression_is_swept_if_its_prior_favours_few_effects(cenote, prior, is_swept):
    rng = np.random.default_rng(5)
    x = options(rng, 60, 600)
    table = x.assign(y=3 * x.o17 - 2 * x.o99 + rng.normal(0, 0.3, 60)).to_csv(index=False)
    source = f"columns x[j]\ndata y\na ~ flat()\n{prior}\ny ~ normal({PREDICTOR}, 0.3)"
    files = cenote.write("model.pool", source), cenote.write("data.csv", table)
    assert has_fired(cenote, "shrink") == is_swept
    if is_swept:
        means = cenote.fit(*files, "--chains", 1, "--warmup", 100, "--draws", 200)["mean"]
        assert means[["beta[o17]", "beta[o99]"]].tolist() == pytest.approx([3, -2], abs=0.35)


def test_columns_that_the_intercept_reproduces_but_for_rounding_give_a_warning(cenote):
    rng = np.random.default_rng(6)
    x = options(rng, 10, 8) + 1e9
    source = (
        f"columns x[j]\ndata y\na ~ flat()\nbeta[j] ~ laplace(0, 1)\ny ~ normal({PREDICTOR}, 1)"
    )
    table = x.assign(y=rng.normal(size=10)).to_csv(index=False)
    files = cenote.write("model.pool", source), cenote.write("data.csv", table)
    assert "diverged" in cenote("fit", *files, *SWEPT, "--draws", 200, "--strict", code=3).stderr


@pytest.mark.parametrize(
    "priors",
    [
        "p ~ normal(5, 1)\nl[j] ~ half_cauchy(1)\nbeta[j] ~ normal(0, l[j] / abs(p))\ns = 1",
        "p ~ half_normal(1)\nl[j] ~ normal(1, 0.2)\n"
        "beta[j] ~ normal(0, p * abs(l[j] - 0.6))\ns = 1",
        "p ~ mixture(0.5, normal(0, 0.5), normal(0, 2))\nbeta[j] ~ laplace(0, 1)\ns = exp(p)",
        "p ~ normal(0, 1)\nt ~ half_normal(1)\nbeta[j] ~ student_t(4, p, t)\ns = 0.01",
    ],
    ids=["infinite at 0", "zero at a usual scale", "a mixture that is no effect", "a location"],
)
def test_awkward_priors_agree_with_integrating_out(cenote, priors):
    rng = np.random.default_rng(9)
    x = options(rng, 40, 4)
    table = x.assign(y=x.o0 + rng.normal(size=40)).to_csv(index=False)
    source = f"columns x[j]\ndata y\na ~ normal(0, 1)\n{priors}\ny ~ normal({PREDICTOR}, s)"
    swept = cenote.fit_text(source, table, *SWEPT, "--draws", 2000)
    plan = cenote("explain", "model.pool", "data.csv", *SWEPT).stdout
    assert "shrink fired" in plan
    assert "component" not in plan
    assert swept.rhat.max() < 1.01
    names = ["a", "p", "beta[o0]", "beta[o1]"]
    assert_same_means(swept.loc[names], cenote.fit_text(source, table).loc[names])


def test_a_count_model_starts_though_a_column_is_in_bytes(cenote):
    rng = np.random.default_rng(10)
    x = options(rng, 60, 4)
    table = x.assign(y=rng.poisson(np.exp(1 + x.o0)), o0=1e9 * x.o0).to_csv(index=False)
    summary = cenote.fit_text(HORSESHOE + f"y ~ poisson_log({PREDICTOR})", table, *SWEPT)
    assert summary["mean"]["beta[o0]"] == pytest.approx(1e-9, rel=0.3)


def test_an_intercept_without_events_keeps_its_long_tail(cenote):
    table = options(np.random.default_rng(11), 60, 2).assign(y=0).to_csv(index=False)
    source = "columns x[j]\ndata y\na ~ normal(0, 5)\nbeta[j] ~ laplace(0, 1e-4)\n"
    summary = cenote.fit_text(source + f"y ~ bernoulli_logit({PREDICTOR})", table, *SWEPT)
    grid = np.linspace(-40, 5, 2000)
    weights = special.softmax(60 * special.log_expit(-grid) - grid**2 / 50)
    mean = weights @ grid
    assert_moments(summary, "a", mean, np.sqrt(weights @ (grid - mean) ** 2))


def test_chains_start_where_spreads_explain_a_few_options(cenote):
    # The shared effects could explain them too, with b near 0.05, but that has far less mass.
    rng = np.random.default_rng(7)
    x = options(rng, 20_000, 70).assign(setting=np.arange(20_000) % 10)
    effects = (np.arange(70) % 10 == 0) * rng.normal(1, 0.3, (10, 70))
    y = (x.iloc[:, :70] * effects[x.setting]).sum(axis=1) + rng.normal(size=20_000)
    table = cenote.write("t.csv", x.assign(y=y).to_csv(index=False))
    cenote.fit("partial_pooling", table, "--warmup", 100, "--draws", 100, "--keep", "b")
    assert draws_in(cenote.folder / "fit.nc").b.max() < 0.01


@pytest.mark.parametrize("likelihood", ["normal({}, 1)", "student_t(4, {}, 1)"])
def test_a_sweep_resumes_from_its_checkpoint(cenote, likelihood):
    rng = np.random.default_rng(8)
    x = options(rng, 30, 10)
    table = x.assign(y=2 * x.o0 + rng.normal(size=30)).to_csv(index=False)
    source = HORSESHOE + "y ~ " + likelihood.format(PREDICTOR)
    files = cenote.write("m.pool", source), cenote.write("t.csv", table)
    words = [*files, "--chains", 2, "--warmup", 2000, "--draws", 3000, "--seed", 3, *SWEPT]
    cenote("fit", *words, "-o", "unbroken.nc")
    is_warming_up = (cenote.folder / "fit.nc.checkpoint/1.state").exists
    for moment in (is_warming_up, lambda: has_saved_draws(cenote)):
        stop_when(cenote, moment, signal.SIGKILL, *words, "--resume")
    cenote("fit", *words, "--resume")
    xr.testing.assert_equal(*(draws_in(cenote.folder / it) for it in ("fit.nc", "unbroken.nc")))


MEAN_OR_SPREAD = """
factor g
columns x[j]
data y
size[j] ~ lognormal(-3, 0.75)
spread[j] ~ lognormal(-2, 0.8)
m[j] ~ normal(0, size[j])
beta[g, j] ~ normal(m[j], spread[j])
y ~ normal(sum(j, beta[g, j] * x[j]), 0.1)
"""


def one_row_a_cell(first_effects):
    x = pd.DataFrame(np.tile(np.eye(3, dtype=int), (len(first_effects), 1))).add_prefix("o")
    return x.assign(g=x.index // 3, y=x.o0 * np.repeat(first_effects, 3)).to_csv(index=False)


def test_jumps_weigh_a_mean_against_a_spread_as_quadrature_does(cenote):
    effects = np.array([2.9, 3.1, 3.0])
    size, spread = np.exp(np.meshgrid(*[np.linspace(-9, 4, 400)] * 2))
    within = spread**2 + 0.01
    of_mean = size**2 + within / 3
    log_mass = (
        stats.norm(-3, 0.75).logpdf(np.log(size))
        + stats.norm(-2, 0.8).logpdf(np.log(spread))
        + stats.norm(0, np.sqrt(of_mean)).logpdf(effects.mean())
        - np.log(within)
        - 3 * effects.var() / (2 * within)
    )
    exact = special.softmax(log_mass)[spread > size].sum()
    assert 0.02 < exact < 0.98
    cenote.fit_text(MEAN_OR_SPREAD, one_row_a_cell(effects), "--strict", "--draws", 4000)
    draws = draws_in(cenote.folder / "fit.nc").sel(j="o0")
    by_spread = (draws.spread > draws["size"]).to_numpy()
    assert by_spread.mean() == pytest.approx(exact, abs=0.015)
    assert (by_spread[:, 1:] != by_spread[:, :-1]).mean() > min(exact, 1 - exact) / 2


def test_jumps_are_calibrated(cenote):
    source = MEAN_OR_SPREAD.replace("(-3, 0.75)", "(-3, 2.5)").replace("(-2, 0.8)", "(-3, 2.5)")
    files = cenote.write("model.pool", source), cenote.write("data.csv", one_row_a_cell([0, 0]))
    assert has_fired(cenote, "jump")
    flags = ["--simulations", 100, "--chains", 1, "--seed", 1, "--strict"]
    assert "Calibrated" in cenote("calibrate", *files, *flags).stdout
