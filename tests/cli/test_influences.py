"""An influence is the change in the prediction, through every term and response that reads it."""

import itertools

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from scipy import special, stats

FAULTS = ROOT / "tests/faults"
FEW_DRAWS = ("--chains", 2, "--draws", 250)


def influences(cenote, kind, *flags):
    table = cenote.table("influences", "fit.nc", *flags)
    return table[table.influence == kind].set_index("option")


def draws_of(cenote):
    cenote("export", "fit.nc", "-o", "draws.csv")
    long = pd.read_csv(cenote.folder / "draws.csv")
    wide = long.pivot(index=["chain", "draw"], columns="parameter", values="value")
    return {name: values.to_numpy()[:, None] for name, values in wide.items()}


def contrast(cenote, rows, before, after, *flags):
    return cenote.table("contrast", "fit.nc", rows, "--from", before, "--to", after, *flags)


def test_parities_give_each_options_influence_with_its_sign(cenote):
    cenote.fit("fourier", FAULTS / "parity_sign/d.csv", *FEW_DRAWS)
    found = influences(cenote, "specific")["mean"]
    assert set(found.index) == {"logging", "cache"}
    np.testing.assert_allclose(found["logging"], 50, atol=1.5)
    np.testing.assert_allclose(found["cache"], -20, atol=1)
    assert influences(cenote, "general")["mean"]["logging"] == pytest.approx(50, abs=5)


def test_a_squared_term_is_part_of_the_influence(cenote):
    cenote.fit(FAULTS / "curved_option/m.pool", FAULTS / "curved_option/d.csv")
    for flags in [(), ("--effect", "beta")]:
        found = influences(cenote, "general", *flags)["mean"]
        assert dict(found) == pytest.approx({"cache": 3, "threads": 5.6}, abs=0.15)


@pytest.mark.parametrize("is_text", [True, False])
def test_a_label_is_compared_with_its_baseline_as_contrast_does(cenote, is_text):
    rows = pd.read_csv(FAULTS / "exclusive_labels/d.csv")
    label, baseline, ends = "preset=slow", "preset=fast", ("preset=fast", "preset=slow")
    if not is_text:
        rows = pd.get_dummies(rows, columns=["preset"], prefix="", prefix_sep="", dtype=int)
        label, baseline, ends = "slow", "fast", ("slow=0,medium=0", "slow=1,medium=0")
    cenote.fit("interactions", cenote.write("d.csv", rows.to_csv(index=False)), *FEW_DRAWS)
    found = influences(cenote, "specific")
    assert set(found.baseline[label]) == {baseline}
    assert found.baseline["cache"].isna().all()
    np.testing.assert_allclose(found["mean"][label], 201, atol=4)
    assert (found.hdi_high - found.hdi_low)[label].max() < 12
    for option, (before, after) in {label: ends, "cache": ("cache=0", "cache=1")}.items():
        ratios = contrast(cenote, "d.csv", before, after, "--by", "setting").ratio
        np.testing.assert_allclose(found["mean"][option], 100 * (ratios - 1), atol=0.4)


PRIORS = """factor g
columns x[option]
data load
data y
a[g] ~ normal(1, 0.3)
m[option] ~ normal(0.2, 0.1)
b[g, option] ~ normal(m[option], 0.1)
c ~ normal(0.3, 0.1)
eta[row] = a[g] + sum(option, b[g, option] * x[option])
"""


def linear(p, rows, g):
    return p[f"a[{g}]"] + sum(p[f"b[{g},{it}]"] * rows[it].to_numpy() for it in ("on", "n"))


def truncated_mean(mean, sd):
    return mean + sd * stats.norm.pdf(mean / sd) / stats.norm.cdf(mean / sd)


# The likelihood, the unit, and the prediction from eta, the draws of c, and the columns.
FORMS = {
    "product": (
        'normal(eta[row] + c * x["n"] * load, 5)',
        "y",
        lambda eta, c, on, n, load: eta + c * n * load,
    ),
    "squares": (
        "normal(eta[row] + c * sum(option, (x[option] - mean(row, x[option]))^2), 5)",
        "y",
        lambda eta, c, on, n, load: eta + c * ((on - 0.5) ** 2 + (n - 7 / 3) ** 2),
    ),
    "nested sums": (
        'normal(a[g] + sum(option, b[g, option] * x[option] * (1 + c * x["on"])) + load, 5)',
        "y",
        None,
    ),
    "softplus": (
        "normal(softplus(eta[row] - load) + c, 5)",
        "y",
        lambda eta, c, on, n, load: np.logaddexp(0, eta - load) + c,
    ),
    "step": (
        'poisson(load * exp(eta[row] + c * (x["n"] > 2) * x["on"]))',
        "%",
        lambda eta, c, on, n, load: load * np.exp(eta + c * (n > 2) * on),
    ),
    "noise": (
        'lognormal(eta[row] + load, 1 + c^2 * x["on"])',
        "%",
        lambda eta, c, on, n, load: np.exp(eta + load + (1 + c**2 * on) ** 2 / 2),
    ),
    "log odds": (
        'binomial_logit(9, eta[row] - c * load / x["n"])',
        "log odds",
        lambda eta, c, on, n, load: eta - c * load / n,
    ),
    "mixture": (
        "mixture(inv_logit(c), normal(eta[row], 5), normal(load, 5))",
        "y",
        lambda eta, c, on, n, load: special.expit(c) * eta,
    ),
    "bounded": (
        "normal(eta[row] - c - load, 3) in (0, inf)",
        "y",
        lambda eta, c, on, n, load: truncated_mean(eta - c - load, 3),
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_an_influence_is_the_mean_change_of_the_prediction(cenote, form):
    likelihood, unit, prediction = FORMS[form]
    cells = list(itertools.product([0, 1], [1, 2, 4])) * 2
    rows = pd.DataFrame(cells, columns=["on", "n"]).assign(
        g=list("ppqpqqpppqpp"), load=[1, 2, 3, 1, 1, 2, 1, 3, 3, 2, 1, 1], y=[3, 5, 8] * 4
    )
    cenote.fit_text(f"{PRIORS}y ~ {likelihood}", rows.to_csv(index=False), *FEW_DRAWS)
    p = draws_of(cenote)

    def predicted(own, g):
        eta, columns = linear(p, own, g), [own[it].to_numpy() for it in ("on", "n", "load")]
        if prediction is None:
            return ((eta - p[f"a[{g}]"]) * (1 + p["c"] * columns[0])).mean(axis=1)
        return prediction(eta, p["c"], *columns).mean(axis=1)

    found = influences(cenote, "specific")
    assert set(found.unit) == {unit}
    for option, (g, own) in itertools.product(("on", "n"), rows.groupby("g")):
        low, high = (
            predicted(own.assign(**{option: it}), g) for it in rows[option].agg(["min", "max"])
        )
        change = 100 * (high / low - 1) if unit == "%" else high - low
        mean = found[found.setting == g]["mean"][option]
        assert mean == pytest.approx(change.mean(), rel=1e-3 if form == "bounded" else 1e-5)


def test_a_general_influence_has_the_population_and_the_shared_terms(cenote):
    """The intercepts have no population, and need none."""
    rows = "g,on,n,load,y\n" + "p,0,1,1,0\np,1,3,2,0\nq,1,1,3,0\nq,0,3,2,0\n"
    source = PRIORS + 'y ~ normal(eta[row] + c * x["n"]^2 + 0 * load, 1e6)'
    cenote.fit_text(source, rows)
    found = influences(cenote, "general").loc["n"]
    mean, sd = 2 * 0.2 + 8 * 0.3, np.sqrt(4 * 0.02 + 64 * 0.01)
    assert found["mean"] == pytest.approx(mean, abs=0.08)
    assert found.hdi_high - found.hdi_low == pytest.approx(2 * 1.96 * sd, rel=0.08)


def test_an_unseen_setting_takes_an_intercept_that_is_not_pooled_from_the_seen_ones(cenote):
    rng = np.random.default_rng(1)
    rows = pd.DataFrame({"g": list("ppqq") * 20, "on": [0, 1] * 40})
    rows["y"] = rng.gamma(400, 10 * 1.5**rows.on / 400)
    source = """factor g
        columns x[option]
        data y
        a[g] ~ normal(0, 10)
        m ~ normal(0, 1)
        b[g, option] ~ normal(m, 0.01)
        shape ~ lognormal(5, 1)
        y ~ gamma(shape, shape / exp(a[g] + sum(option, b[g, option] * x[option])))"""
    cenote.fit_text(source, rows.to_csv(index=False), *FEW_DRAWS)
    assert influences(cenote, "general")["mean"]["on"] == pytest.approx(5, abs=0.4)


def test_noise_that_another_option_sets_weighs_the_rows_of_a_log_model(cenote):
    source = """columns x[option]
        data y with log
        b[option] ~ normal(0, 1e-6)
        y ~ normal(sum(option, b[option] * x[option]) + x["p"] * x["q"], 1 + x["q"])"""
    cenote.fit_text(source, "p,q,y\n0,0,1\n0,1,2\n1,0,3\n1,1,4\n", *FEW_DRAWS)
    ratio = (np.exp(0.5) + np.exp(3)) / (np.exp(0.5) + np.exp(2))
    assert influences(cenote, "general")["mean"]["p"] == pytest.approx(100 * (ratio - 1), rel=1e-4)


def test_settings_do_not_differ_by_the_rows_that_they_were_measured_in(cenote):
    rng = np.random.default_rng(1)
    rows = pd.DataFrame({"setting": np.repeat(list("pqrs"), 40), "a": [0, 1] * 80})
    rows["b"] = (rng.random(160) < np.repeat([0.2, 0.4, 0.6, 0.8], 40)).astype(int)
    rows["y"] = np.exp(rows.a * rows.b + rng.normal(0, 0.02, 160))
    cenote.fit("interactions", cenote.write("d.csv", rows.to_csv(index=False)), *FEW_DRAWS)
    found = influences(cenote, "specific").loc["a"]
    np.testing.assert_allclose(
        found["mean"], 100 * (np.e - 1) * rows.groupby("setting").b.mean(), atol=4
    )
    assert found.kld.max() < 5
    assert cenote.table("coverage", "fit.nc").loss[0] < 30


def test_a_fit_that_kept_the_coefficients_alone_says_that_they_are_a_part(cenote):
    files = FAULTS / "curved_option/m.pool", FAULTS / "curved_option/d.csv"
    cenote.fit(*files, "--keep", "beta")
    assert "only a part of each influence" in cenote("influences", "fit.nc").stderr


def test_a_fit_that_kept_the_coefficients_of_parities_shows_them_with_their_signs(cenote):
    cenote.fit(
        "fourier", FAULTS / "parity_sign/d.csv", *FEW_DRAWS, "--keep", "beta,beta_mu,beta_sd"
    )
    assert "only a part of each influence" in cenote("coverage", "fit.nc").stderr
    np.testing.assert_allclose(influences(cenote, "specific")["mean"]["logging"], 50, atol=1.5)


def test_a_column_outside_the_block_is_listed_or_named(cenote):
    rows = "g,on,n,load,y\n" + "p,0,1,1,1\np,1,3,2,1\nq,1,1,4,1\nq,0,3,2,1\n"
    cenote.fit_text(PRIORS + "y ~ normal(eta[row] + c / load, 1e6)", rows, *FEW_DRAWS)
    change = -0.75 * draws_of(cenote)["c"].mean()
    np.testing.assert_allclose(influences(cenote, "specific")["mean"]["load"], change, rtol=1e-5)
    assert "leaves out 'load'" in cenote("coverage", "fit.nc").stderr
    rows = rows.replace("p,0,1,1,1", "p,0,1,0,0")
    cenote.fit_text(PRIORS + "y ~ poisson(load * exp(eta[row] + c))", rows, *FEW_DRAWS)
    assert "leaves out 'load'" in cenote("influences", "fit.nc").stderr


@pytest.mark.parametrize("levels", [[1], [1, 5, 9]])
def test_options_that_get_no_pair_are_not_turned_on_together(cenote, levels):
    rng = np.random.default_rng(1)
    which = np.arange(36) % 3
    rows = pd.DataFrame({"setting": np.repeat(["p", "q"], 18), "cache": np.arange(36) % 2})
    rows["gzip"] = (which == 1) * rng.choice(levels, 36)
    rows["xz"] = (which == 2) * rng.choice(levels, 36)
    rows["y"] = rng.lognormal(0.1 * rows.gzip + 0.2 * rows.xz, 0.01)
    cenote.fit("interactions", cenote.write("d.csv", rows.to_csv(index=False)), *FEW_DRAWS)
    assert list(influences(cenote, "general").baseline[["gzip", "xz"]]) == ["no xz", "no gzip"]


def test_a_change_is_carried_through_a_second_response(cenote):
    folder = FAULTS / "second_response"
    cenote.fit(folder / "m.pool", folder / "d.csv")
    for rows in (folder / "d.csv", cenote.write("new.csv", "new\n0\n1\n")):
        assert contrast(cenote, rows, "new=0", "new=1").ratio[0] == pytest.approx(1.68, abs=0.02)
    assert influences(cenote, "general")["mean"]["new"] == pytest.approx(8, abs=0.3)
    misleading = cenote.write("c.csv", "new,misses\n1,0\n0,9\n")
    leader = cenote.table("best", "fit.nc", misleading, "--minimize").iloc[0]
    assert (leader.new, leader.probability_best) == (0, pytest.approx(1))
    assert sorted(cenote.table("suggest", "fit.nc", "new.csv", "-n", 2).new) == [0, 1]


# The other statements, where k is 1; and the expected time without and with `new`.
CHAINS = {
    "square": ("time ~ normal(k * m^2, 1)\nm ~ normal(1 + new, 2)", (5, 8)),
    "step": (
        "time ~ normal(k + 4 * (m > 2), 1)\nm ~ normal(1 + new, 1)",
        (1 + 4 * stats.norm.sf(1), 3),
    ),
    "counts": ("time ~ normal(k * m^2, 1)\nm ~ poisson(1 + 2 * new)", (2, 12)),
    "rare": ("time ~ normal(k + 100 * m, 1)\nm ~ bernoulli(0.01 + 0.02 * new)", (2, 4)),
    "two outcomes": (
        "time ~ normal(k * exp(m), 1)\nm ~ bernoulli(0.2 + 0.5 * new)",
        1 + (np.e - 1) * np.array([0.2, 0.7]),
    ),
    "large counts": ("time ~ normal(k * m^2, 1)\nm ~ poisson(40 + 20 * new)", (1640, 3660)),
    "censored": (
        "time ~ normal(k * m, 1)\nm ~ normal(2 + 6 * new, 1) censored below 2 censored above 8",
        (2 + stats.norm.pdf(0), 8 - stats.norm.pdf(0)),
    ),
    "censored counts": (
        "time ~ normal(k * m, 1)\nm ~ poisson(1 + 2 * new) censored above 1.5",
        (2 - 3 * np.exp(-1), 2 - 5 * np.exp(-3)),
    ),
    "chain": (
        "data w\ntime ~ normal(k * m * w, 1)\nm ~ normal(2 * w, 1)\nw ~ normal(1 + new, 1)",
        (4, 10),
    ),
    "latent": (
        "time ~ normal(k * exp(u[row]) + 0 * m, 1)\nm ~ normal(new, 1)\nu[row] ~ normal(m, 0.5)",
        (np.exp(0.625), np.exp(1.625)),
    ),
}


@pytest.mark.parametrize("form", CHAINS)
def test_a_response_that_is_read_in_any_way_is_integrated_over(cenote, form):
    statements, (before, after) = CHAINS[form]
    source = f"data new\ndata m\ndata time\nk ~ normal(1, 1e-6)\n{statements}"
    cenote.fit_text(source, "new,m,w,time\n0,1,1,2\n1,0,2,3\n", *FEW_DRAWS)
    rows = cenote.write("new.csv", "new\n0\n1\n")
    ratio = contrast(cenote, rows, "new=0", "new=1").iloc[0]
    assert ratio.ratio == pytest.approx(after / before, rel=0.015)
    assert ratio.q95 - ratio.q05 < 0.25 * after / before
    leaders = cenote.table("best", "fit.nc", rows, "--minimize")
    assert list(leaders["mean"]) == pytest.approx([before, after], rel=0.015)
    found = influences(cenote, "general")["mean"]["new"]
    assert found == pytest.approx(after - before, rel=0.015)


def test_a_response_that_the_change_does_not_reach_is_read_from_the_table(cenote):
    source = "data new\ndata m\ndata time\nk ~ normal(1, 1e-6)\n"
    source += "time ~ normal(k * m + new, 1)\nm ~ normal(k, 1)"
    cenote.fit_text(source, "new,m,time\n0,1,2\n1,0,3\n", *FEW_DRAWS)
    for rows, ratio in [("new,m\n0,4\n", 1.25), ("new\n0\n", 2)]:
        found = contrast(cenote, cenote.write("new.csv", rows), "new=0", "new=1")
        assert found.ratio[0] == pytest.approx(ratio, rel=1e-4)


def test_a_second_response_stops_at_the_limit_that_each_row_has(cenote):
    source = "data new\ndata cap\ndata m with log, center\ndata time\nk ~ normal(1, 1e-6)\n"
    source += "time ~ normal(k * exp(m), 1)\nm ~ normal(3 * new, 1e-3) censored above cap"
    cenote.fit_text(source, "new,cap,m,time\n0,8,2,1\n1,8,2,3\n", *FEW_DRAWS)
    # In original units m is 2 without new, and 2 exp(3) with it.
    for rows, after in [("new\n0\n", 8), ("cap\n4\n4\n4\nInf\n", (12 + 2 * np.exp(3)) / 4)]:
        found = contrast(cenote, cenote.write("new.csv", rows), "new=0", "new=1")
        assert found.ratio[0] == pytest.approx(after / 2, rel=1e-3)


@pytest.mark.parametrize("law", ["poisson(load + new)", "gamma(load + new, 1)"])
def test_many_rows_take_few_samples_each_and_their_mean_stays_steady(cenote, law):
    source = "data new\ndata load\ndata m\ndata time\nk ~ normal(1, 1e-6)\n"
    source += f"time ~ normal(k * m^2, 1)\nm ~ {law}"
    cenote.fit_text(source, "new,load,m,time\n0,1,1,2\n1,2,3,3\n", "--chains", 2, "--draws", 50)
    load = np.linspace(1, 2, 400)
    rows = cenote.write("new.csv", pd.DataFrame({"load": load}).to_csv(index=False))
    found = contrast(cenote, rows, "new=0", "new=1").iloc[0]
    expected = ((load + 1) * (load + 2)).mean() / (load * (load + 1)).mean()
    assert found.ratio == pytest.approx(expected, rel=0.01)
    assert found.q95 - found.q05 < (0.02 if "poisson" in law else 0.1) * expected
