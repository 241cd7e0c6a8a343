"""Weights, increasing parameters, functions, optional factors and dimensions as numbers."""

import numpy as np
import pytest
from conftest import EXAMPLES
from scipy import special, stats


def assert_moments(row, law):
    assert abs(row["mean"] - law.mean()) < 4 * row.mcse_mean
    assert row.sd == pytest.approx(law.std(), rel=0.08)


Y, W = np.array([1, 4, 2, 9]), np.array([2.5, 1, 0.25, 0])
WEIGHTED = "y,w\n" + "".join(f"{y},{w}\n" for y, w in zip(Y, W, strict=True))


@pytest.mark.parametrize(
    ("source", "law"),
    [
        ("a ~ gamma(2, 1)\ny ~ poisson(a)", stats.gamma(2 + W @ Y, scale=1 / (1 + W.sum()))),
        ("a ~ flat()\ny ~ normal(a, 1)", stats.norm(W @ Y / W.sum(), W.sum() ** -0.5)),
        (
            "a ~ gamma(3, 1)\ny ~ lognormal(0, 1 / sqrt(a))",
            stats.gamma(3 + W.sum() / 2, scale=1 / (1 + W @ np.log(Y) ** 2 / 2)),
        ),
    ],
    ids=["count", "mean", "precision"],
)
def test_a_weight_is_a_power_of_a_rows_density(cenote, source, law):
    summary = cenote.fit_text(f"data y\ndata w\n{source} weighted by w", WEIGHTED)
    assert_moments(summary.loc["a"], law)


def test_fits_with_different_weights_are_not_compared(cenote):
    source = "data y\ndata w\na ~ normal(0, 1)\ny ~ normal(a, 1)"
    cenote.fit_text(source, WEIGHTED, "-o", "plain.nc")
    cenote.fit_text(source + " weighted by w", WEIGHTED)
    assert "weight the rows differently" in cenote.error("compare", "plain.nc", "fit.nc")


def test_weights_cannot_be_calibrated(cenote):
    model = cenote.write("m.pool", "data y\ndata w\na ~ gamma(2, 1)\ny ~ poisson(a) weighted by w")
    assert "nothing to calibrate" in cenote.error(
        "calibrate", model, cenote.write("d.csv", WEIGHTED)
    )


@pytest.mark.parametrize(
    ("table", "message"),
    [("y,w\n1,1\n2,-1\n", "zero or more, but it is -1 at d.csv, line 3"), ("y,w\n1,0\n", "no row")],
)
def test_weights_that_give_no_posterior_are_refused(cenote, table, message):
    model = cenote.write(
        "m.pool", "data y\ndata w\na ~ normal(0, 1)\ny ~ normal(a, 1) weighted by w"
    )
    assert message in cenote.error("fit", model, cenote.write("d.csv", table))


def test_an_increasing_parameter_has_the_order_statistics_of_its_distribution(cenote):
    summary = cenote.fit(cenote.write("m.pool", "dim k = 1 to 4\nu[k] ~ uniform(0, 1) increasing"))
    for k in range(1, 5):
        assert_moments(summary.loc[f"u[{k}]"], stats.beta(k, 5 - k))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("s ~ half_normal(1)\nu[k] ~ normal(k, s) increasing", "would depend on parameters"),
        ("u[k] ~ uniform(0, k) increasing", "the same bounds for all"),
        ("u[k] ~ lognormal(u[k - 1], 1) else normal(0, 1)", "need a lower bound if one has"),
    ],
)
def test_a_support_that_cannot_be_normalised_is_refused(cenote, source, message):
    assert message in cenote.error("fit", cenote.write("m.pool", "dim k = 1 to 3\n" + source))


def test_functions_and_labels_have_their_values(cenote):
    cenote.write("laws.pool", "function amdahl(p, n) = 1 / (1 - p + p / n)")
    source = """use "laws.pool"
        dim k = 2, 8, 4
        function total(b) = sum(k, b[k])
        a ~ normal(0, 1)
        speedup[k] = amdahl(0.9, k)
        all = total(speedup)
        before[k, k] = k < k_2
        waves = sin(1) + 10 * cos(2) + 100 * atan2(-1, -2) + erf(0.3) + normal_cdf(-1)"""
    mean = cenote.fit(cenote.write("m.pool", source))["mean"]
    speedups = [1 / (0.1 + 0.9 / n) for n in (2, 8, 4)]
    assert mean["speedup[8]"] == pytest.approx(speedups[1], rel=1e-5)
    assert mean["all"] == pytest.approx(sum(speedups), rel=1e-5)
    assert (mean["before[8,4]"], mean["before[4,8]"]) == (1, 0)
    waves = np.sin(1) + 10 * np.cos(2) + 100 * np.arctan2(-1, -2) + special.erf(0.3)
    assert mean["waves"] == pytest.approx(waves + stats.norm.cdf(-1), rel=1e-5)


def test_the_words_of_clauses_are_still_names(cenote):
    source = """factor ordered\ndim as = to, by\ndata optional\ndata weighted
        function ~ normal(0, 1)
        else[ordered] ~ normal(function, 1)
        increasing = function + 1
        sin[as] ~ normal(increasing, 1)
        optional ~ normal(else[ordered] + sin["to"], 1) censored above weighted"""
    summary = cenote.fit_text(source, "ordered,optional,weighted\na,1,5\nb,2,5\n")
    assert {"function", "else[a]", "increasing", "sin[by]"} <= set(summary.index)


def test_an_optional_factor_has_one_level_without_its_column(cenote):
    source = "factor g optional\ndata y\na[g] ~ flat()\ny ~ normal(a[g], 1)"
    assert list(cenote.fit_text(source, "g,y\nu,1\nv,3\n").index) == ["a[u]", "a[v]"]
    assert_moments(cenote.fit_text(source, "y\n1\n3\n").loc["a[all]"], stats.norm(2, 0.5**0.5))
    assert cenote.predict("x\n1\n")["mean"][0] == pytest.approx(2, abs=0.1)


def test_the_scalability_example_finds_the_best_number_of_threads(cenote):
    folder = EXAMPLES / "scalability"
    summary = cenote.fit(folder / "scalability.pool", folder / "scalability.csv", "--strict")
    for workload, best in {"reads": (0.98 / 4e-4) ** 0.5, "writes": 15}.items():
        row = summary.loc[f"best_threads[{workload}]"]
        assert abs(row["mean"] - best) < 3 * row.sd < 0.2 * best
