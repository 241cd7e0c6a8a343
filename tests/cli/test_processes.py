"""Gaussian processes and bases, against their textbook formulas."""

import numpy as np
import pytest
from agreement import disagreements, draws_of_fit, unsettled
from conftest import EXAMPLES
from language_cases import POSTERIORS, language_case
from scipy import interpolate, stats
from test_time import assert_forecast, assert_normal, csv_of, group_of

X = np.array([0.1, 0.5, 0.5, 1.3, 2.0, 2.2, 3.4, 4.1])
Y = np.array([0.4, 1.2, 0.9, 1.9, 0.3, -0.2, -1.1, 0.6])
NEW = np.array([0.9, 2.2, 2.8, 6.0])

KERNELS = {
    "rbf(x)": lambda d: np.exp(-(d**2) / 2),
    "matern12(x)": lambda d: np.exp(-d),
    "matern32(x)": lambda d: (1 + 3**0.5 * d) * np.exp(-(3**0.5) * d),
    "matern52(x)": lambda d: (1 + 5**0.5 * d + 5 * d**2 / 3) * np.exp(-(5**0.5) * d),
    "periodic(x, 3) * rbf(x / 4)": lambda d: np.exp(-2 * np.sin(np.pi * d / 3) ** 2 - d**2 / 32),
}


def conditional(covariance, y, noise):
    """Of all points, given the first ones with noise."""
    seen = covariance[:, : len(y)]
    gain = seen @ np.linalg.inv(seen[: len(y)] + noise**2 * np.eye(len(y)))
    return gain @ y, covariance - gain @ seen.T


def distances(*columns):
    return np.sqrt(sum(np.subtract.outer(it, it) ** 2 for it in columns))


@pytest.mark.parametrize(
    ("kernel", "unit", "flags"),
    [
        *((kernel, 1, []) for kernel in KERNELS),
        ("rbf(x)", 1e-9, []),
        ("rbf(x)", 1e9, []),
        ("rbf(x)", 1, ["--no-rewrite", "dense"]),
        ("rbf(x)", 1, ["--no-rewrite", "all"]),
    ],
)
def test_a_process_and_its_predictions_are_the_textbooks(cenote, kernel, unit, flags):
    source = f"""data x\ndata y\nlevel ~ normal(0, {3 * unit})
        f[row] ~ normal(level, {1.5 * unit}) correlated by {kernel}
        y ~ normal(f[row], {0.3 * unit})"""
    summary = cenote.fit_text(source, csv_of(x=X, y=unit * Y), *flags)
    mean, covariance = conditional(9 + 2.25 * KERNELS[kernel](distances([*X, *NEW])), Y, 0.3)
    variances = np.diag(covariance)
    assert_normal(summary[1:], unit * mean[:8], unit * np.sqrt(variances[:8]))
    assert (group_of(cenote).f.sel(row=2) == group_of(cenote).f.sel(row=3)).all()
    predicted = cenote.predict(csv_of(x=NEW))
    assert_forecast(predicted, unit * mean[8:], unit * np.sqrt(variances[8:] + 0.09))


def test_several_processes_in_several_inputs_are_drawn_jointly_for_new_rows(cenote):
    z, group = np.arange(12) % 3 * 0.7, np.array(list("aabbabab" + "abcc"))
    x = np.concatenate([X, NEW])
    source = """factor group\ncolumns x[option]\ndata y
        f[row] ~ normal(0, 1) correlated by rbf(option, x[option] * if(option == "x", 1, 0.5))
        g[row] ~ normal(0, 0.5) correlated by matern32(x["x"]) within group
        y ~ normal(f[row] + x["z"] * g[row], 0.05)"""
    cenote.fit_text(source, csv_of(group=group[:8], x=X, z=z[:8], y=Y))
    own = 0.25 * KERNELS["matern32(x)"](distances(x)) * np.equal.outer(group, group)
    prior = KERNELS["rbf(x)"](distances(x, z / 2)) + np.outer(z, z) * own
    mean, covariance = conditional(prior, Y, 0.05)
    new = cenote.write("new.csv", csv_of(group=group[8:], x=NEW, z=z[8:]))
    drawn = cenote.table("simulate", "fit.nc", new, "--draws", 4000, "--seed", 1)
    y = drawn.y.to_numpy().reshape(-1, 4)
    assert y.mean(axis=0) == pytest.approx(mean[8:], abs=0.07)
    assert np.cov(y.T) == pytest.approx(covariance[8:, 8:] + 0.0025 * np.eye(4), abs=0.06, rel=0.08)


def test_a_length_has_the_posterior_of_its_marginal_likelihood_over_repeated_rows(cenote):
    x = np.repeat(np.arange(12.0), 40) + 1.7e9  # as a time in seconds
    y = np.sin(x / 2) + np.random.default_rng(1).normal(0, 2, len(x))
    source = """data x\ndata y\nlength ~ lognormal(1, 0.5)
        f[row] ~ normal(0, 1) correlated by rbf(x / length)\ny ~ normal(f[row], 2)"""
    summary = cenote.fit_text(source, csv_of(x=x, y=y))
    grid, means = np.linspace(0.3, 20, 400), y.reshape(12, 40).mean(axis=1)
    weights = stats.lognorm.pdf(grid, 0.5, scale=np.e) * [
        stats.multivariate_normal.pdf(
            means, cov=KERNELS["rbf(x)"](distances(np.arange(12)) / it) + 0.1 * np.eye(12)
        )
        for it in grid
    ]
    mean = np.average(grid, weights=weights)
    assert_normal(summary[:1], [mean], [np.average((grid - mean) ** 2, weights=weights) ** 0.5])
    assert "covariance of 12 distinct rows" in cenote("explain", "model.pool", "data.csv").stdout


def test_an_effect_with_heavy_tails_is_integrated_out_beside_a_process(cenote):
    source = """data x\ndata y\nlevel ~ student_t(3, 0, 0.3)
        f[row] ~ normal(0, 1) correlated by rbf(x)\ny ~ normal(level + f[row], 0.5)"""
    summary = cenote.fit_text(source, csv_of(x=X, y=Y + 3))
    grid, covariance = np.linspace(-3, 8, 1000), KERNELS["rbf(x)"](distances(X)) + np.eye(8) / 4
    weights = stats.multivariate_normal.pdf(Y + 3 - grid[:, None], cov=covariance)
    mean = np.average(grid, weights=weights * stats.t.pdf(grid, 3, 0, 0.3))
    assert abs(summary["mean"].level - mean) < 4.5 * summary.mcse_mean.level


def test_a_process_over_time_is_forecast_beside_a_lag(cenote):
    source = """factor t ordered\ndata y[t]
        f[t] ~ normal(0, 1) correlated by rbf(t / 2)
        y[t] ~ normal(0.5 * y[t - 1] + f[t], 0.3) else normal(f[t], 0.3)"""
    cenote.fit_text(source, csv_of(t=range(8), y=Y))
    surprises = Y - 0.5 * np.concatenate([[0], Y[:-1]])
    mean, covariance = conditional(KERNELS["rbf(x)"](distances(np.arange(9) / 2)), surprises, 0.3)
    sd = np.sqrt(np.diag(covariance)[8:] + 0.09)
    assert_forecast(cenote.predict("t\n8\n"), mean[8:] + 0.5 * Y[-1], sd)


def test_a_process_is_calibrated_compared_and_given_whole(cenote):
    source = """data x\ndata y\nlength ~ lognormal(0, 0.5)
        f[row] ~ normal(0, 1) correlated by matern52(x / length)\ny ~ normal(f[row], 0.5)"""
    cenote.fit_text(source, csv_of(x=X, y=Y))
    cenote("calibrate", "model.pool", "data.csv", "--simulations", 40)
    cenote("sensitivity", "fit.nc")
    assert np.isfinite(cenote.table("compare", "fit.nc").elpd[0])
    words = "simulate", "model.pool", "data.csv", "--given"
    assert cenote.table(*words, "f=100").y.to_numpy() == pytest.approx(100, abs=3)
    assert "given whole" in cenote.error(*words, "f[1]=100")
    ends = (group_of(cenote).f.sel(row=8) - group_of(cenote).f.sel(row=1)).values
    assert cenote.table("influences", "fit.nc")["mean"][0] == pytest.approx(ends.mean(), abs=0.1)
    many = cenote.write("many.csv", csv_of(x=range(4001), y=0))
    assert "limit of an exact process is 4000" in cenote.error("fit", "model.pool", many)


def basis_at(cenote, declarations, training, new):
    """Each column is predicted as a response whose coefficients pick it out."""
    source = f"{declarations}\ndata y\ndata which\nw[k] ~ normal(0, 1)\n"
    labels = cenote.fit_text(source + "y ~ normal(0, 1)", training).index
    picks = " + ".join(f'(which == {i}) * s["{it[2:-1]}"]' for i, it in enumerate(labels))
    cenote.fit_text(source + f"y ~ normal({picks}, 1)", training)
    rows = {name: np.repeat(values, len(labels)) for name, values in new.items()}
    table = csv_of(**rows, which=np.resize(range(len(labels)), len(next(iter(rows.values())))))
    values = cenote.table("predict", "fit.nc", cenote.write("new.csv", table), "--no-noise")
    return [it[2:-1] for it in labels], values["mean"].to_numpy().reshape(-1, len(labels))


@pytest.mark.parametrize("unit", [1, 1e-9, 1e12])
def test_a_spline_is_natural_and_its_coefficients_are_its_roughness(cenote, unit):
    knots = np.array([1, 2, 4, 8, 16, 64])
    points = np.concatenate([knots, [3, 40, 100, 200]])
    training = csv_of(x=unit * knots, y=0, which=0)
    _, basis = basis_at(
        cenote, "data x\ncolumns s[k] = spline(x, 5)", training, {"x": unit * points}
    )
    exact = interpolate.CubicSpline(knots, basis[:6], bc_type="natural")
    assert basis[6:8] == pytest.approx(exact(points[6:8]), abs=1e-8)
    assert basis[8:] == pytest.approx(exact(64) + np.outer([36, 136], exact(64, 1)), abs=1e-7)
    bends = exact(np.linspace(1, 64, 63001), 2)
    roughness = bends.T @ bends
    assert roughness / roughness[1, 1] == pytest.approx(np.diag([0, 1, 1, 1, 1]), abs=1e-3)
    assert (basis[:6, 1:] ** 2).mean(axis=0).sum() == pytest.approx(1)


def test_steps_are_ranks_thresholds_and_every_label(cenote):
    level = [1, 2, 3, 5, 10, 20]
    training = csv_of(level=level, on=[0, 1] * 3, codec=list("abcabc"), y=0, which=0)
    new = {"level": [1, 4, 50], "on": [1, 0, 1], "codec": list("acb")}
    labels, values = basis_at(cenote, "columns x[j]\ncolumns s[k] = steps(x, 3)", training, new)
    assert " ".join(labels) == "level level>=2 level>=5 level>=20 on codec=a codec=b codec=c"
    part = np.log(4 / 3) / np.log(5 / 3)  # the levels are about evenly spaced in their logarithms
    between = [(2 + part) / 5, 1, part, 0, 0, 0, 0, 1]
    expected = [[0, 0, 0, 0, 1, 1, 0, 0], between, [1, 1, 1, 1, 1, 0, 1, 0]]
    assert values == pytest.approx(np.array(expected))


@pytest.mark.parametrize("name", POSTERIORS)
def test_posteriordb_reference(cenote, shared, name):
    case = language_case(shared, name, cenote.folder)
    cenote.fit(*case.words)
    draws = draws_of_fit(cenote.folder / "fit.nc")
    assert len(case.reference) > 0
    assert disagreements(draws, case.reference) == unsettled(draws, case.reference) == []


def test_the_tail_latency_follows_its_curve(cenote):
    folder = EXAMPLES / "tail_latency"
    cenote.fit(folder / "tail_latency.pool", folder / "tail_latency.csv", "--strict")
    rows = cenote.table("predict", "fit.nc", folder / "loads.csv")
    assert rows.q50.to_numpy() == pytest.approx(8 / (1 - rows.load / 1000), rel=0.1)
