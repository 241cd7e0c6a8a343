"""Chains start where the mass is, and a fit says so where they cannot be trusted."""

import json
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import ROOT
from scipy import stats

FAULTS = ROOT / "tests/faults"
NOISE = np.random.default_rng(1).normal(size=240)
LOCATION = "data y\nmu ~ student_t(7, 0, 1)\nsigma ~ half_cauchy(1)\ny ~ normal(mu, sigma)"
SQUARE = "data y\na ~ normal({}, 1)\ns ~ half_normal(1)\ny ~ normal(a * a, s)"


def fault(name):
    return FAULTS / name / "m.pool", FAULTS / name / "d.csv"


def csv(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def inputs(cenote, source, **columns):
    return cenote.write("m.pool", source), cenote.write("d.csv", csv(**columns))


def posterior(cenote):
    with xr.open_dataset(cenote.folder / "fit.nc", group="posterior", engine="h5netcdf") as draws:
        return draws.load()


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_mode_far_from_the_origin_is_found(cenote, seed):
    y = pd.read_csv(fault("far_mode")[1]).y
    summary = cenote.fit(*fault("far_mode"), "--strict", seed=seed)
    assert summary["mean"]["mu"] == pytest.approx(y.mean(), abs=0.02)
    assert summary["q50"]["sigma"] == pytest.approx(y.std(), rel=0.03)


GROUP = np.arange(240) % 24
X = np.linspace(-1, 1, 240)
FAR = {
    "slope": (
        "data x\ndata y\na ~ student_t(3, 0, 1)\nfar ~ student_t(3, 0, 1)\n"
        "s ~ half_cauchy(1)\ny ~ normal(a + far * x, s)",
        {"x": X, "y": 3 + 5000 * X + NOISE},
        5000,
    ),
    "heavy tails": (
        "data y\nfar ~ student_t(7, 0, 1)\ns ~ half_cauchy(1)\ny ~ student_t(4, far, s)",
        {"y": -1e6 + NOISE},
        -1e6,
    ),
    "positive": (
        "data y\nfar ~ half_student_t(7, 1)\ns ~ half_cauchy(1)\ny ~ normal(far, s)",
        {"y": 5e4 + NOISE},
        5e4,
    ),
    "sampled groups": (
        "factor g\ndata y\nfar ~ student_t(7, 0, 1)\nt ~ half_cauchy(1)\ns ~ half_cauchy(1)\n"
        "a[g] ~ normal(far, t)\ny ~ student_t(4, a[g], s)",
        {"g": GROUP, "y": 2000 + NOISE[GROUP] + NOISE[::-1]},
        2000,
    ),
    "integrated groups": (
        "factor g\ndata y\nfar ~ student_t(7, 0, 1)\nt ~ half_cauchy(1)\ns ~ half_cauchy(1)\n"
        "a[g] ~ normal(far, t)\ny ~ normal(a[g], s)",
        {"g": GROUP, "y": 2000 + NOISE[GROUP] + NOISE[::-1]},
        2000,
    ),
    "a robust slope": (
        "data x\ndata y\na ~ normal(0, 10)\nfar ~ student_t(7, 0, 1)\n"
        "s ~ half_cauchy(1)\ny ~ student_t(4, a + far * x, s)",
        {"x": X / 50, "y": 1e4 * X / 50 + NOISE / 10},
        1e4,
    ),
    "a bump on a plateau": (
        "data x\ndata y\nfar ~ uniform(-1, 1)\ns ~ half_normal(1)\n"
        "y ~ normal(20 * exp(-((x - far) / 0.1) ^ 2), s)",
        {"x": X, "y": 20 * np.exp(-(((X - 0.9) / 0.1) ** 2)) + NOISE},
        0.9,
    ),
}


@pytest.mark.parametrize("name", FAR)
def test_far_modes_of_other_models_are_found(cenote, name):
    source, columns, truth = FAR[name]
    far = cenote.fit(*inputs(cenote, source, **columns), "--strict").loc["far"]
    assert far["sd"] < 1
    assert far["mean"] == pytest.approx(truth, abs=4 * far["sd"])


def test_each_group_finds_its_own_far_mode(cenote):
    source = "factor g\ndata y\nm[g] ~ student_t(7, 0, 1)\ns[g] ~ half_cauchy(1)\n"
    means = np.array([1000, 0, -3000, 200, 5e4, -700, 3, 9000])
    group = np.arange(240) % 8
    words = inputs(cenote, source + "y ~ student_t(5, m[g], s[g])", g=group, y=means[group] + NOISE)
    for seed in (1, 2, 3):
        summary = cenote.fit(*words, "--strict", seed=seed)
        assert summary["mean"].filter(like="m[").values == pytest.approx(means, abs=0.8)


@pytest.mark.parametrize("mean", ["a * b * x", "(a - b) ^ 2"])
def test_modes_that_no_one_parameter_tells_apart_fail_strict(cenote, mean):
    source = "data x\ndata y\na ~ normal(0, 2)\nb ~ normal(0, 2)\n"
    y = 3 * X if "x" in mean else 4
    words = inputs(cenote, source + f"y ~ normal({mean}, 1)", x=X, y=y + NOISE)
    for seed in (1, 2, 3):
        cenote("fit", *words, "--seed", seed, "--strict", code=3)
        draws = posterior(cenote)
        side = draws.b > 0 if "x" in mean else draws.a > draws.b
        assert side.mean().item() == pytest.approx(0.5, abs=0.01)


def test_two_modes_with_mass_fail_strict_and_are_weighed(cenote):
    words = inputs(cenote, SQUARE.format(0.5), y=4 + 0.3 * NOISE[:60])
    said = cenote("fit", *words, "--seed", 1, "--strict", code=3).stderr
    assert "2 modes that lie apart" in said
    draws = posterior(cenote)
    assert draws.sizes["draw"] == 1000, "more draws could not help"
    with xr.open_dataset(cenote.folder / "fit.nc", engine="h5netcdf") as fit:
        modes = json.loads(fit.attrs["cenote_metadata"])["search"]["modes"]
    root = np.sqrt(4 + 0.3 * NOISE[:60].mean())
    odds = stats.norm(0.5, 1).pdf(root) / stats.norm(0.5, 1).pdf(-root)
    assert modes[0]["estimated_share"] == pytest.approx(odds / (1 + odds), abs=0.05)
    assert modes[0]["drawn_share"] == pytest.approx((draws.a > 0).mean().item())
    assert "2 modes that lie apart" in cenote("summary", "fit.nc", "--strict", code=3).stderr


def test_a_mode_that_no_chain_visited_is_named(cenote):
    words = inputs(cenote, SQUARE.format(0.75), y=4 + 0.3 * NOISE[:60])
    said = cenote("fit", *words, "--seed", 1, "--strict", code=3).stderr
    assert (posterior(cenote).a > 0).all(), "so R-hat cannot tell"
    assert "near a = -1.99" in said
    assert "not visited" in said
    assert "several modes" in cenote("predict", "fit.nc", "d.csv").stderr


def test_a_mode_that_is_left_easily_but_seldom_entered_is_not_lost(cenote):
    # By quadrature, 38% of the mass is near 100, in a funnel whose mouth leads to the origin.
    words = inputs(cenote, LOCATION.replace("7", "3"), y=[102.04, 97.44, 100.42])
    for seed in range(1, 9):
        flags = ["--seed", seed, "--strict"]
        assert "2 modes" in cenote("fit", *words, *flags, "--no-rewrite", "jump", code=3).stderr
        cenote("fit", *words, *flags)
        assert (posterior(cenote).mu > 50).mean().item() == pytest.approx(0.38, abs=0.06)


def test_a_mode_without_mass_gets_no_chain_and_no_warning(cenote):
    summary = cenote.fit(*inputs(cenote, SQUARE.format(2.5), y=4 + 0.3 * NOISE[:60]), "--strict")
    assert summary["q05"]["a"] > 1.9


def test_modes_that_the_chains_cross_need_no_warning(cenote):
    source = "x ~ mixture(0.3, normal(-2, 1), normal(2, 1))"
    cenote.fit(cenote.write("m.pool", source), "--strict")
    exact = 0.3 * stats.norm.cdf(2) + 0.7 * stats.norm.cdf(-2)
    assert (posterior(cenote).x < 0).mean().item() == pytest.approx(exact, abs=0.06)


def test_a_funnel_is_no_second_mode(cenote):
    words = ("interactions", FAULTS / "exclusive_labels/d.csv", "--prior-only", "--draws", 300)
    for seed in (1, 2, 3):
        assert "modes" not in cenote("fit", *words, "--seed", seed).stderr


def test_the_search_does_not_depend_on_threads_or_chains(cenote):
    words = inputs(cenote, SQUARE.format(0), y=4 + 0.3 * NOISE[:60])
    cenote.fit(*words, "--threads", 1, "--chains", 2)
    few = posterior(cenote).a.values
    cenote.fit(*words, "--threads", 3, "--chains", 5)
    assert np.array_equal(few, posterior(cenote).a.values[:2])


def test_a_constant_response_has_no_posterior(cenote):
    said = cenote.error("fit", *fault("improper"), "--seed", 1)
    assert "m.pool:4:1" in said
    assert "the noise of 'one' has no lower bound" in said


def test_one_group_without_noise_is_named_by_a_row(cenote):
    source = "factor g\ndata y\na[g] ~ normal(0, 5)\ns[g] ~ half_normal(1)\ny ~ normal(a[g], {})"
    group = np.arange(60) % 6
    columns = {"g": group, "y": np.where(group == 2, 1.5, NOISE[:60])}
    said = cenote.error("fit", *inputs(cenote, source.format("s[g]"), **columns), "--seed", 1)
    assert "no lower bound" in said
    assert "d.csv, line 4" in said
    advised = inputs(cenote, source.format("hypot(s[g], 0.01)"), **columns)
    assert cenote.fit(*advised)["mean"]["a[2]"] == pytest.approx(1.5, abs=1e-3)


def test_noise_that_depends_on_a_column_is_not_improper(cenote):
    priors = "".join(f"{name} ~ normal(0, 5)\n" for name in "abcd")
    source = f"data x\ndata y\n{priors}y ~ normal(a + b * x, exp(c + d * x))"
    x = 50 + 50 * X
    words = inputs(cenote, source, x=x, y=1 + 0.5 * x + np.exp(0.02 * x) * NOISE)
    for seed in (1, 2, 3):
        assert "lower bound" not in cenote("fit", *words, "--seed", seed, "--strict").stderr


def test_noise_on_a_huge_offset_is_no_exact_fit(cenote):
    source = "data y\nm ~ normal(1.7e15, 1e3)\ns ~ half_normal(5)\ny ~ normal(m, s)"
    y = 1.7e15 + NOISE
    summary = cenote.fit(*inputs(cenote, source, y=y))
    assert summary["q50"]["s"] == pytest.approx((y - 1.7e15).std(), rel=0.05)


def test_tied_values_under_heavy_tails_get_a_note(cenote):
    source = "data y\nm ~ normal(0, 20)\ns ~ half_normal(5)\nnu ~ gamma(2, 0.1)\n"
    words = inputs(cenote, source + "y ~ student_t(nu, m, s)", y=np.round(10 + 1.2 * NOISE))
    said = cenote("fit", *words, "--seed", 1, "--strict").stderr
    assert "note: strictly, the noise of 'y' has no lower bound" in said


def test_tiny_noise_and_vague_priors_are_not_improper(cenote):
    source = "data y\nm ~ normal(0, 5)\ns ~ {}\ny ~ normal(m, s)"
    y = 3e-9 + 1e-11 * NOISE
    summary = cenote.fit(*inputs(cenote, source.format("half_normal(1)"), y=y), "--strict")
    assert summary["q50"]["s"] == pytest.approx(y.std(), rel=0.03)
    summary = cenote.fit(*inputs(cenote, source.format("lognormal(0, 30)"), y=[1.5]))
    assert summary["q05"]["s"] < 1e-20


@pytest.mark.parametrize(("statistic", "value"), [("acceptance_rate", 0.3), ("irreversible", 1)])
def test_a_sick_chain_fails_strict_without_a_divergence(cenote, statistic, value):
    cenote.fit(cenote.write("m.pool", "x ~ normal(0, 1)"), "--strict")
    shutil.copy(cenote.folder / "fit.nc", cenote.folder / "sick.nc")
    with h5py.File(cenote.folder / "sick.nc", "r+") as file:
        file["sample_stats"][statistic][2, :850] = value
    said = cenote("summary", "sick.nc", "--strict", code=3).stderr
    assert "the step is too long for the posterior in 1 of 4 chains (chain 3" in said


def test_chains_that_stay_apart_are_not_run_longer(cenote):
    source = "data y\na ~ flat()\nb ~ flat()\ny ~ student_t(4, a + b, 1)"
    cenote("fit", *inputs(cenote, source, y=NOISE[:5]), "--seed", 1, "--strict", code=3)
    assert posterior(cenote).sizes["draw"] < 8000
