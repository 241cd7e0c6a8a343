"""Nested, crossed and correlated effects: the draws of each solver and move."""

import signal

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import special, stats
from test_faults import draws_in, has_saved_draws, stop_when

CROSSED = """
factor g
factor h
data x
data y
b0 ~ normal({centre}, {unit} * 5)
slope ~ normal(0, {unit} * 2)
sd_g ~ half_normal({unit})
u[g] ~ normal(0, sd_g)
v[h] ~ normal(0, {unit} * 0.7)
"""
PREDICTOR = "b0 + slope * x + u[g] + v[h]"


def crossed_table(rows=100):
    rng = np.random.default_rng(1)
    g, h = np.arange(rows) % 14, rng.integers(10, size=rows)
    x = rng.normal(size=rows)
    y = 1 + 0.5 * x + rng.normal(size=14)[g] + 0.7 * rng.normal(size=10)[h] + rng.normal(size=rows)
    return pd.DataFrame({"g": g, "h": h, "x": x, "y": y})


PLANS = {"propose": [], "sparse": ["--no-rewrite", "propose"], "sweep": ["--no-rewrite", "sparse"]}


def has_fired(cenote, rewrite, *flags):
    return f"{rewrite} fired" in cenote("explain", "model.pool", "data.csv", *flags).stdout


def assert_moments(summary, name, mean, sd):
    row = summary.loc[name]
    assert abs(row["mean"] - mean) < 4.5 * row.mcse_mean, name
    assert row.sd == pytest.approx(sd, rel=0.08), name


@pytest.mark.parametrize(("unit", "centre"), [(1, 0), (1e-9, 0), (1e9, 0), (1, 1e9)])
@pytest.mark.parametrize("plan", PLANS)
def test_crossed_effects_have_the_posterior_of_dense_algebra(cenote, plan, unit, centre):
    table = crossed_table()
    design = np.column_stack(
        [np.ones(len(table)), table.x, np.eye(14)[table.g], np.eye(10)[table.h]]
    )
    grid = np.linspace(0.005, 5, 500)
    weights, means, squares = [], [], []
    for sd in grid:
        prior = np.array([25, 4, *[sd**2] * 14, *[0.49] * 10])
        marginal = design * prior @ design.T + np.eye(len(table))
        weights.append(stats.multivariate_normal(cov=marginal).logpdf(table.y) - sd**2 / 2)
        covariance = np.linalg.inv(design.T @ design + np.diag(1 / prior))
        mean = covariance @ design.T @ table.y
        means.append([*mean, sd])
        squares.append([*(mean**2 + covariance.diagonal()), sd**2])
    weights = special.softmax(weights)
    mean = weights @ means
    sd = np.sqrt(weights @ squares - mean**2)

    source = CROSSED.format(unit=unit, centre=centre) + f"y ~ normal({PREDICTOR}, {unit})"
    text = table.assign(y=centre + unit * table.y).to_csv(index=False)
    summary = cenote.fit_text(source, text, *PLANS[plan])
    assert has_fired(cenote, plan, *PLANS[plan])
    b0 = draws_in(cenote.folder / "fit.nc").b0
    summary.loc["b0", "mean"] = float((b0 - centre).mean())
    names = [
        "b0",
        "slope",
        *(f"u[{i}]" for i in range(14)),
        *(f"v[{i}]" for i in range(10)),
        "sd_g",
    ]
    for i, name in enumerate(names):
        assert_moments(summary, name, unit * mean[i], unit * sd[i])


LIKELIHOODS = {
    "poisson(exp(u[g]))": lambda y, eta: stats.poisson.logpmf(y, np.exp(eta)),
    "binomial_logit(9, u[g])": lambda y, eta: stats.binom.logpmf(y, 9, special.expit(eta)),
    "student_t(2, u[g], 0.7)": lambda y, eta: stats.t.logpdf(y, 2, eta, 0.7),
    "laplace(u[g], 1)": lambda y, eta: stats.laplace.logpdf(y, eta),
    "normal(u[g], 1) censored above 3": lambda y, eta: (
        stats.norm.logsf(3, eta) if y >= 3 else stats.norm.logpdf(y, eta)
    ),
}


@pytest.mark.parametrize("likelihood", LIKELIHOODS)
def test_effects_under_stand_ins_have_the_posterior_of_quadrature(cenote, likelihood):
    groups = [[0, 0], [1], [0, 2, 9], [4, 3, 5, 4], [0], [2, 1, 1]]
    sds, effects = np.linspace(0.02, 6, 300), np.linspace(-16, 16, 3201)
    prior = stats.norm.pdf(effects, 0, sds[:, None])
    joint = [
        prior * np.exp(sum(LIKELIHOODS[likelihood](y, effects) for y in group)) for group in groups
    ]
    weights = np.exp(-(sds**2) / 2) * np.prod([it.sum(axis=1) for it in joint], axis=0)
    weights /= weights.sum()

    rows = "".join(f"{g},{y}\n" for g, group in enumerate(groups) for y in group)
    source = f"factor g\ndata y\ns ~ half_normal(1)\nu[g] ~ normal(0, s)\ny ~ {likelihood}"
    summary = cenote.fit_text(source, "g,y\n" + rows, "--draws", 4000)
    assert has_fired(cenote, "stand-in")
    mean = weights @ sds
    assert_moments(summary, "s", mean, np.sqrt(weights @ sds**2 - mean**2))
    for g, of_group in enumerate(joint):
        density = weights @ (of_group / of_group.sum(axis=1, keepdims=True))
        mean = density @ effects
        assert_moments(summary, f"u[{g}]", mean, np.sqrt(density @ effects**2 - mean**2))


def test_sweeps_agree_with_one_factor_where_the_effects_dwarf_the_noise(cenote):
    table = crossed_table()
    table["y"] += 1e8 * (np.sin(table.g) + np.cos(table.h))
    source = CROSSED.format(unit=1e8, centre=0) + f"s ~ half_normal(3)\ny ~ normal({PREDICTOR}, s)"
    exact = cenote.fit_text(source, table.to_csv(), *PLANS["sparse"], "--draws", 4000)
    swept = cenote.fit_text(source, table.to_csv(), *PLANS["sweep"], "--strict")
    for name in ("s", "sd_g", "slope", "b0"):
        error = np.hypot(exact.mcse_mean[name], swept.mcse_mean[name])
        assert abs(swept["mean"][name] - exact["mean"][name]) < 4.5 * error, name
        assert swept.sd[name] == pytest.approx(exact.sd[name], rel=0.1), name


def test_large_crossed_factors_are_swept_with_no_flag_and_recover_their_scales(cenote):
    rng = np.random.default_rng(2)
    g, h, x = np.arange(8000) % 600, rng.integers(400, size=8000), rng.normal(size=8000)
    u, v = rng.normal(0, [0.5, 0.3], (600, 2)), rng.normal(0, [0.8, 0.2], (400, 2))
    y = 3 + x + u[g, 0] + v[h, 0] + (u[g, 1] + v[h, 1]) * x + rng.normal(size=8000)
    table = cenote.write("t.csv", pd.DataFrame({"g": g, "h": h, "x": x, "y": y}).to_csv())
    formula = "y ~ x + (1 + x | g) + (1 + x | h)"
    assert "Each iteration is one sweep" in cenote("explain", formula, table).stdout
    summary = cenote.fit(formula, table, "--strict")
    truth = {
        "sd_g[intercept]": 0.5,
        "sd_g[x]": 0.3,
        "sd_h[intercept]": 0.8,
        "sd_h[x]": 0.2,
        "sigma": 1,
    }
    for name, value in truth.items():
        assert abs(summary["mean"][name] - value) < 3.5 * summary.sd[name] < 0.4 * value, name


@pytest.mark.parametrize(("y_unit", "x_unit"), [(1e-9, 1), (1, 1e9)])
def test_sweeps_find_scales_that_are_far_below_one(cenote, y_unit, x_unit):
    table, formula = crossed_table(), "y ~ x + (1 + x | g) + (1 | h)"
    rescaled = table.assign(y=y_unit * table.y, x=x_unit * table.x)
    exact = cenote.fit(formula, cenote.write("t.csv", rescaled.to_csv()))
    swept = cenote.fit(formula, "t.csv", *PLANS["sweep"], "--strict")
    assert (abs(swept["mean"] - exact["mean"]) <= 0.2 * exact.sd).all()


TWO_FACTORS = "factor g\nfactor h\ndata y\nu[g] ~ normal(0, sg)\nv[h] ~ normal(0, sh)\n"


def test_sweeps_warn_where_either_factor_could_take_up_an_offset(cenote):
    source = TWO_FACTORS + (
        "sg ~ half_cauchy(1)\nsh ~ half_cauchy(1)\nm ~ normal(0, 5)\ny ~ normal(m + u[g] + v[h], 1)"
    )
    table = crossed_table().eval("y = y + 1000").to_csv()
    files = cenote.write("m.pool", source), cenote.write("t.csv", table)
    result = cenote("fit", *files, *PLANS["sweep"], "--seed", 1, "--draws", 300)
    assert "the chains disagree" in result.stderr


def test_sweeps_find_a_scale_in_bytes_that_both_factors_share(cenote):
    source = TWO_FACTORS + (
        "sg ~ half_cauchy(1e9)\nsh = sg\ns ~ half_cauchy(1e9)\nm ~ normal(0, 5e9)\n"
        "y ~ normal(m + u[g] + v[h], s)"
    )
    table = crossed_table().eval("y = y * 1e9").to_csv()
    exact = cenote.fit_text(source, table)
    swept = cenote.fit_text(source, table, *PLANS["sweep"], "--strict")
    assert (abs(swept["mean"] - exact["mean"]) <= 0.2 * exact.sd).all()


def test_stand_ins_need_few_steps_for_counts_of_millions_and_for_a_product(cenote):
    table = crossed_table()
    table["y"] = np.random.default_rng(1).poisson(1e6 * np.exp(np.sin(table.g) + np.cos(table.h)))
    source = (
        "factor g\nfactor h\ndata y\nm ~ normal(10, 5)\ns ~ half_normal(1)\n"
        "a[g] ~ lognormal(m, s)\nb[h] ~ lognormal(0, s)\ny ~ poisson(a[g] * b[h])"
    )
    cenote.fit_text(source, table.to_csv(), "--strict")
    with xr.open_dataset(cenote.folder / "fit.nc", group="sample_stats") as it:
        assert it.n_steps.mean() < 8


@pytest.mark.parametrize("offset", ["log(hours)", "power * log(hours)", "log(power * hours)"])
def test_rows_with_no_exposure_change_nothing_under_stand_ins(cenote, offset):
    source = (
        "factor g\ndata y\ndata hours\ns ~ half_normal(1)\nz[g] ~ normal(0, 1)\n"
        f"power ~ lognormal(0, 0.2)\ny ~ poisson_log(s * z[g] + {offset})"
    )
    table = "g,y,hours\n" + "".join(f"{i % 6},{i * i % 7},{1 + i % 3}\n" for i in range(24))
    without = cenote.fit_text(source, table)
    summary = cenote.fit_text(source, table + "0,0,0\n3,0,0\n", "--strict")
    assert has_fired(cenote, "stand-in")
    error = np.hypot(without.mcse_mean, summary.mcse_mean)
    assert (abs(summary["mean"] - without["mean"]) < 4.5 * error).all()


def test_lognormal_effects_are_centred_as_their_normal_logarithms_are(cenote):
    head = "factor g\ndata y\nm ~ normal(0, 1)\ns ~ half_normal(1)\n"
    table = "g,y\n" + "".join(f"{g},{y}\n" for g, y in enumerate([1, 2, 1, 0, 3, 1, 2, 1]))
    by_hand = cenote.fit_text(head + "u[g] ~ normal(m, s)\ny ~ poisson(exp(u[g]))", table)
    summary = cenote.fit_text(head + "r[g] ~ lognormal(m, s)\ny ~ poisson(r[g])", table, "--strict")
    assert has_fired(cenote, "stand-in")
    for name in ("m", "s"):
        error = np.hypot(by_hand.mcse_mean[name], summary.mcse_mean[name])
        assert abs(summary["mean"][name] - by_hand["mean"][name]) < 4.5 * error


@pytest.mark.parametrize(
    ("likelihood", "plan"),
    [("normal({}, 1)", "propose"), ("normal({}, 1)", "sweep"), ("bernoulli_logit({})", "sparse")],
)
def test_crossed_effects_are_calibrated(cenote, likelihood, plan):
    source = CROSSED.format(unit=0.5, centre=0) + "y ~ " + likelihood.format(PREDICTOR)
    files = cenote.write("m.pool", source), cenote.write("t.csv", crossed_table().to_csv())
    flags = ["--simulations", 60, "--chains", 1, "--seed", 1, "--strict", *PLANS[plan]]
    assert "Calibrated" in cenote("calibrate", *files, *flags).stdout


def test_dependent_flat_effects_beside_crossed_ones_are_refused(cenote):
    source = CROSSED.format(unit=1, centre=0) + (
        f"a ~ flat()\nb ~ flat()\ny ~ normal({PREDICTOR} + a * x + b * 2 * x, 1)"
    )
    files = cenote.write("m.pool", source), cenote.write("t.csv", crossed_table().to_csv())
    assert "cannot tell 'b' from the other effects" in cenote.error("fit", *files)


@pytest.mark.parametrize("plan", PLANS)
def test_crossed_effects_that_fit_exactly_are_refused(cenote, plan):
    source = CROSSED.format(unit=1, centre=0) + f"s ~ half_normal(1)\ny ~ normal({PREDICTOR}, s)"
    # Only the search for modes finds an exact fit that is as far from the priors as the second.
    table = crossed_table().eval("y = sin(g) + cos(h)" if plan == "sweep" else "y = g + 2 * h")
    files = cenote.write("m.pool", source), cenote.write("t.csv", table.to_csv())
    assert "has no lower bound" in cenote.error("fit", *files, "--seed", 1, *PLANS[plan])


@pytest.mark.parametrize(
    ("law", "flags"),
    [
        ("student_t(4, ", []),
        ("student_t(4, ", ["--no-rewrite", "stand-in"]),
        *(("normal(", flags) for flags in PLANS.values()),
    ],
)
def test_a_checkpoint_resumes_under_the_plan_that_wrote_it(cenote, law, flags):
    source = CROSSED.format(unit=1, centre=0) + f"y ~ {law}{PREDICTOR}, 1)"
    files = cenote.write("m.pool", source), cenote.write("t.csv", crossed_table().to_csv())
    words = [*files, "--chains", 2, "--warmup", 2000, "--draws", 3000, "--seed", 3]
    cenote("fit", *words, *flags, "-o", "unbroken.nc")
    is_warming_up = (cenote.folder / "fit.nc.checkpoint/1.state").exists
    for moment in (is_warming_up, lambda: has_saved_draws(cenote)):
        stop_when(cenote, moment, signal.SIGKILL, *words, *flags, "--resume")
    cenote("fit", *words, "--resume")
    xr.testing.assert_equal(*(draws_in(cenote.folder / it) for it in ("fit.nc", "unbroken.nc")))


@pytest.mark.parametrize("name", ["sleepstudy", "scotssec", "contraception", "grouseticks"])
def test_a_mixed_model_of_real_data_agrees_with_its_reference(cenote, shared, name):
    folder = shared / "mixed"
    if not (folder / f"data/{name}.csv").exists():
        pytest.skip("the data of lme4 and mlmRev are not in ../shared")
    summary = cenote.fit(folder / f"programs/{name}.pool", folder / f"data/{name}.csv", "--strict")
    reference = pd.read_csv(folder / "reference.csv").query("case == @name")
    assert len(reference) > 0
    for row in reference.itertuples():
        own = summary.loc[row.parameter]
        error = np.hypot(own.mcse_mean, row.sd / np.sqrt(row.ess))
        assert abs(own["mean"] - row.mean) < 4.5 * error, row.parameter
        assert own.sd == pytest.approx(row.sd, rel=0.1), row.parameter
