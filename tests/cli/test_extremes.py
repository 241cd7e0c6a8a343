"""Extreme arguments, valid edges and expected values, against closed forms and quadrature."""

import io
import itertools

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import ROOT
from scipy import special, stats

import cenote as package

FAULTS = ROOT / "tests/faults"
INF = np.inf
GAUSS_POINTS, GAUSS_WEIGHTS = special.roots_legendre(40)


def fit_fault(cenote, name, *flags):
    return cenote.fit(FAULTS / name / "m.pool", FAULTS / name / "d.csv", "--strict", *flags)


def assert_posterior(summary, grid, log_density):
    weights = np.exp(log_density - log_density.max())
    mean = np.average(grid, weights=weights)
    assert abs(summary["mean"] - mean) < 4 * summary.mcse_mean
    assert summary.sd == pytest.approx(np.average((grid - mean) ** 2, weights=weights) ** 0.5, 0.1)


def test_a_huge_dispersion_has_the_posterior_of_quadrature(cenote):
    summary = fit_fault(cenote, "huge_dispersion")
    y = pd.read_csv(FAULTS / "huge_dispersion/d.csv").y.to_numpy()
    log_phi, mu = np.linspace(-2, 50, 500), np.linspace(5, 9, 100)[:, None]
    phi = np.exp(log_phi)
    rising = sum((y > j).sum() * np.log1p(j / phi) for j in range(y.max()))
    joint = rising + y.sum() * np.log(mu) - (y.sum() + len(y) * phi) * np.log1p(mu / phi) - mu / 10
    marginal = special.logsumexp(joint, axis=0) + stats.norm(0, 10).logpdf(log_phi)
    assert np.average(log_phi, weights=special.softmax(marginal)) == pytest.approx(11.29, abs=0.01)
    assert_posterior(summary.loc["log_phi"], log_phi, marginal)


def test_a_huge_freedom_leaves_the_prior_as_it_is(cenote):
    y = stats.norm.ppf(np.linspace(0.01, 0.99, 50))
    source = "data y\nlog_nu ~ normal(35, 10)\ny ~ student_t(exp(log_nu), 0, 1)"
    summary = cenote.fit_text(source, pd.DataFrame({"y": y}).to_csv(index=False), "--strict")
    grid = np.linspace(3, 80, 500)
    assert_posterior(summary.loc["log_nu"], grid, stats.norm(35, 10).logpdf(grid))


def test_a_narrow_window_of_a_wide_normal_is_flat(cenote):
    source = "data y\nlog_sd ~ normal(40, 5)\ny ~ normal(0.3, exp(log_sd)) in (0, 1)"
    summary = cenote.fit_text(source, "y\n0.1\n0.5\n0.95", "--strict", "--draws", 500)
    grid = np.linspace(10, 70, 500)
    assert_posterior(summary.loc["log_sd"], grid, stats.norm(40, 5).logpdf(grid))


@pytest.mark.parametrize("concentration", [1e-3, 1e-15, 1e15])
def test_dirichlet_draws_have_their_sum_and_spread(cenote, concentration):
    source = (FAULTS / "tiny_dirichlet/m.pool").read_text().replace("0.001", str(concentration))
    draws = cenote.table("simulate", cenote.write("m.pool", source), "--draws", 4000, "--seed", 1)
    shares = draws.value.to_numpy().reshape(4000, 4)
    np.testing.assert_allclose(shares.sum(axis=1), 1, rtol=1e-12)
    variance = 3 / 16 / (4 * concentration + 1)
    np.testing.assert_allclose(((shares - 0.25) ** 2).mean(axis=0), variance, rtol=0.1)


def test_a_tiny_dirichlet_has_whole_draws_in_a_fit(cenote):
    cenote.fit(FAULTS / "tiny_dirichlet/m.pool", "--draws", 200, "--chains", 1)
    totals = cenote.table("export", "fit.nc").groupby("draw").value.sum(skipna=False)
    np.testing.assert_allclose(totals, np.ones(200), rtol=1e-12)


def test_lkj_draws_have_their_spread(cenote):
    for shape in (1e-9, 1e15):
        source = f"dim k = a, b, c\nrho[k, k] ~ lkj({shape})\nz[k] ~ normal(0, 1) correlated by rho"
        words = ("simulate", cenote.write("m.pool", source), "--draws", 4000, "--seed", 1)
        squares = (cenote.table(*words).set_index("parameter").value ** 2).groupby("parameter")
        means = squares.mean(skipna=False)
        assert means["rho[b,c]"] == pytest.approx(1 / (2 * shape + 2), rel=0.1, abs=0)
        assert means["z[c]"] == pytest.approx(1, rel=0.1)


def test_a_zero_exposure_with_a_zero_count_adds_nothing(cenote):
    u = np.linspace(-2, 3, 1000)
    log_density = 10 * u - 3.5 * np.exp(u) + stats.norm(0, 3).logpdf(u)
    assert_posterior(fit_fault(cenote, "zero_exposure").loc["u"], u, log_density)
    assert cenote.predict("e\n0").loc[0, ["mean", "q95"]].tolist() == [0, 0]
    cenote("export", "fit.nc", "--format", "stan", "-o", "chains")
    assert np.isfinite(pd.read_csv(cenote.folder / "chains/chain-1.csv", comment="#")).all(
        axis=None
    )


EXPOSED = "y,e,x\n3,1,0\n5,2,1\n2,0.5,1\n7,3,0\n1,1,0\n"


@pytest.mark.parametrize(
    "likelihood",
    [
        "poisson_log(u + b * x + log(e))",
        "poisson_log(u + exp(b) * log(e))",
        "poisson(e * exp(u + b * x))",
        "poisson(exp(u + b * x + log(e))) in (0, 20)",
        "neg_binomial(exp(u + log(e)), exp(b))",
        "binomial_logit(10, u + b * x + log(e))",
        "mixture(inv_logit(b), poisson(0), poisson_log(u + log(e)))",
    ],
)
def test_rows_without_exposure_change_no_posterior(cenote, likelihood):
    source = f"data y\ndata e\ndata x\nu ~ normal(0, 1)\nb ~ normal(0, 1)\ny ~ {likelihood}"
    without = cenote.fit_text(source, EXPOSED)
    summary = cenote.fit_text(source, EXPOSED + "0,0,1\n0,0,0", "--strict", "--log-likelihood")
    error = np.hypot(summary.mcse_mean, without.mcse_mean)
    assert (abs(summary["mean"] - without["mean"]) < 4 * error).all()
    pointwise = xr.load_dataset(cenote.folder / "fit.nc", group="log_likelihood", engine="h5netcdf")
    np.testing.assert_allclose(pointwise.y[..., 5:], 0, atol=1e-12)


def test_a_count_without_exposure_is_an_error_at_its_line(cenote):
    table = cenote.write("d.csv", "y,e\n3,1\n0,0\n2,0")
    assert "d.csv, line 4" in cenote.error("fit", FAULTS / "zero_exposure/m.pool", table)


@pytest.mark.parametrize(
    ("likelihood", "law"),
    [
        ("gamma(1, m)", lambda m: stats.expon(scale=1 / m)),
        ("weibull(1, m)", lambda m: stats.expon(scale=m)),
        ("beta(1, m)", lambda m: stats.beta(1, m)),
    ],
)
def test_a_finite_density_at_the_end_of_a_support_counts(cenote, likelihood, law):
    source = f"data y\nm ~ gamma(4, 2)\ny ~ {likelihood}"
    summary = cenote.fit_text(source, "y\n0\n0.3\n0\n0.6", "--strict")
    m = np.linspace(0.01, 12, 2000)
    log_density = law(m[:, None]).logpdf([0, 0.3, 0, 0.6]).sum(1) + 3 * np.log(m) - 2 * m
    assert_posterior(summary.loc["m"], m, log_density)
    cenote.write("model.pool", source.replace("(1, m)", "(0.5, m)"))
    assert "data.csv, line 2" in cenote.error("fit", "model.pool", "data.csv")


def bounded_posterior(mu):
    law = stats.norm(mu[:, None])
    rows = law.logpdf([1.2, 0.4, 2.5]) - np.log(law.sf(0) - law.sf([3, INF, 3]))
    return rows.sum(1) + stats.norm(0, 3).logpdf(mu)


@pytest.mark.parametrize("flags", [(), ("--drop-missing",)])
def test_an_infinite_bound_is_none_in_a_fit_and_in_what_reads_it(cenote, flags):
    mu = np.linspace(-5, 7, 1000)
    summary = fit_fault(cenote, "infinite_bound", *flags)
    assert_posterior(summary.loc["mu"], mu, bounded_posterior(mu))
    draws = cenote.table("export", "fit.nc").value.to_numpy()
    new = cenote.write("new.csv", "cap\n3\ninf\n+Infinity")
    expected = cenote.table("predict", "fit.nc", new, "--no-noise", *flags)["mean"]
    below = stats.truncnorm.mean(-draws, 3 - draws, draws).mean()
    free = (draws + stats.norm.pdf(draws) / stats.norm.cdf(draws)).mean()
    assert expected.tolist() == pytest.approx([below, free, free], rel=1e-5)
    made = cenote.table("simulate", "fit.nc", "--draws", 500, "--seed", 1).groupby("cap").y.max()
    assert made[3] < 3 < made[INF]


def test_python_takes_an_infinite_bound(tmp_path):
    frame = pd.read_csv(FAULTS / "infinite_bound/d.csv")
    fit = package.Model(FAULTS / "infinite_bound/m.pool").fit(frame, seed=1)
    mu = np.linspace(-5, 7, 1000)
    assert_posterior(fit.summary().loc["mu"], mu, bounded_posterior(mu))
    fit.save(tmp_path / "fit.nc")
    expected = package.load(tmp_path / "fit.nc").predict(frame, noise=False)["mean"]
    assert expected[0] == expected[2] < expected[1]


@pytest.mark.parametrize(
    ("statements", "log_likelihood"),
    [
        (
            "y ~ normal(m, 1) censored above cap",
            lambda m: stats.norm(m).logpdf([1, 5]).sum(1) + stats.norm(m[:, 0]).logsf(2),
        ),
        (
            "top[row] = cap * (1 + m)\ny ~ exponential(1) in (-cap, top[row])",
            lambda m: -np.log(-np.expm1(-np.array([3, 2]) * (1 + m))).sum(1),
        ),
    ],
)
def test_an_infinite_limit_is_none(cenote, statements, log_likelihood):
    source = f"data y\ndata cap\nm ~ gamma(2, 2)\n{statements}"
    summary = cenote.fit_text(source, "y,cap\n1,3\n5,Inf\n2,2", "--strict")
    m = np.linspace(0.001, 9, 2000)
    assert_posterior(summary.loc["m"], m, log_likelihood(m[:, None]) + np.log(m) - 2 * m)


def test_a_parameter_may_have_a_bound_in_some_levels_only(cenote):
    source = "factor g\ndata low[g]\ndata top[g]\nm[g] ~ normal(0, 1) in (low[g], top[g])"
    ends = np.array([[0, 1], [0, INF], [-INF, 1], [-INF, INF]])
    table = pd.DataFrame({"g": list("abcd"), "low": ends[:, 0], "top": ends[:, 1]})
    summary = cenote.fit_text(source, table.to_csv(index=False), "--strict")
    assert (abs(summary["mean"] - stats.truncnorm.mean(*ends.T)) < 4 * summary.mcse_mean).all()


def test_an_infinity_is_no_value_of_a_predictor(cenote):
    source = "data y\ndata cap\nm ~ normal(0, 1)\ny ~ normal(m * cap, 1) in (0, cap)"
    message = cenote.error("fit", cenote.write("m.pool", source), FAULTS / "infinite_bound/d.csv")
    assert "line 3, column 'cap': 'Inf' is not a finite number" in message


def test_decisions_rest_on_the_mean_of_a_long_truncated_tail(cenote):
    summary = fit_fault(cenote, "truncated_mean")
    new = FAULTS / "truncated_mean/new.csv"
    exact = summary.loc[["exact[old]", "exact[new]"], "mean"].tolist()
    assert exact == pytest.approx([452.6, 859.4], rel=0.03)
    predicted = cenote.table("predict", "fit.nc", new, "--no-noise")
    assert predicted["mean"].tolist() == pytest.approx(exact, rel=1e-5)
    contrast = cenote.table("contrast", "fit.nc", new, "--from=version=old", "--to=version=new")
    assert contrast.ratio[0] == pytest.approx(summary.q50["exact_ratio"], rel=1e-5)
    best = cenote.table("best", "fit.nc", new, "--minimize")
    assert best["mean"].tolist() == pytest.approx(exact, rel=1e-5)
    assert cenote.table("suggest", "fit.nc", new, "-n", 1).version[0] == "new"


def between(laws, lower, upper, of=lambda x: x):
    """E[of(x)] of weighted laws, as a sum or as an integral over the quantiles."""
    total = mass = 0
    for weight, law in laws:
        if hasattr(law, "pmf"):
            counts = np.arange(lower, min(upper, law.isf(1e-14)) + 1)
            total += weight * law.pmf(counts) @ of(counts)
            mass += weight * law.pmf(counts).sum()
            continue
        ends = law.sf(upper), law.sf(lower)
        share = np.geomspace(1e-13, 0.5, 14)
        knots = ends[0] + (ends[1] - ends[0]) * np.concatenate([share, 1 - share[-2::-1]])
        for start, end in itertools.pairwise(knots):
            chances = (start + end) / 2 + (end - start) / 2 * GAUSS_POINTS
            total += weight * (end - start) / 2 * GAUSS_WEIGHTS @ of(law.isf(chances))
        mass += weight * (ends[1] - ends[0])
    return total / mass


def one(law):
    return [(1, law)]


MEANS = {
    "normal(3, 1e-6)": (one(stats.norm(3, 1e-6)), 0, 1e6),
    "gamma(0.05, 0.01)": (one(stats.gamma(0.05, scale=100)), 0, 50),
    "beta(0.1, 0.2)": (one(stats.beta(0.1, 0.2)), 0, 0.999),
    "lognormal(0, 3)": (one(stats.lognorm(3)), 1, INF),
    "weibull(0.2, 1)": (one(stats.weibull_min(0.2)), 0.5, INF),
    "student_t(1.5, 0, 1)": (one(stats.t(1.5)), 0, INF),
    "cauchy(0, 1)": (one(stats.cauchy()), 0, 1e8),
    "inv_gamma(0.5, 1)": (one(stats.invgamma(0.5)), 0, 1e6),
    "neg_binomial(300, 0.05)": (one(stats.nbinom(0.05, 0.05 / 300.05)), 1, 20000),
    "mixture(0.999, normal(1, 0.001), normal(10000, 1))": (
        [(0.999, stats.norm(1, 0.001)), (0.001, stats.norm(10000, 1))],
        0,
        10000,
    ),
    "mixture(0.5, poisson(0), mixture(0.9, poisson(2), poisson(50000)))": (
        [(0.45, stats.poisson(2)), (0.05, stats.poisson(50000))],
        1,
        INF,
    ),
}
MEANS_OF_EXP = {
    "normal(0, 4)": (one(stats.norm(0, 4)), 0, 1e6),
    "student_t(3, 0, 0.1)": (one(stats.t(3, 0, 0.1)), 0, 1e4),
    "cauchy(0, 1)": (one(stats.cauchy()), 0, 100),
    "laplace(0, 2)": (one(stats.laplace(0, 2)), 0.5, 1e4),
    "mixture(0.99, normal(0, 0.01), logistic(6, 0.3))": (
        [(0.99, stats.norm(0, 0.01)), (0.01, stats.logistic(6, 0.3))],
        0.5,
        INF,
    ),
}


def predict_mean(cenote, declaration, law, lower, upper):
    """The one row is censored, so that it suits every distribution."""
    source = f"{declaration}\nm ~ normal(0, 1)\ny ~ {law} in ({lower}, {upper})"
    source += f" censored above {max(lower, 0.75)}"
    cenote.fit_text(source, "y\n1", "--chains", 1, "--draws", 20, "--warmup", 20)
    result = cenote("predict", "fit.nc", "data.csv", "--no-noise", "--format", "json")
    return pd.read_json(io.StringIO(result.stdout), precise_float=True)["mean"][0], result.stderr


@pytest.mark.parametrize("law", MEANS)
def test_an_expected_value_between_bounds(cenote, law):
    laws, lower, upper = MEANS[law]
    mean, notes = predict_mean(cenote, "data y", law, lower, upper)
    assert mean == pytest.approx(between(laws, lower, upper), rel=1e-3)
    assert "median" not in notes


@pytest.mark.parametrize("law", MEANS_OF_EXP)
def test_an_expected_value_between_bounds_on_a_log_scale(cenote, law):
    laws, lower, upper = MEANS_OF_EXP[law]
    mean, notes = predict_mean(cenote, "data y with log", law, lower, upper)
    ends = (np.log(lower) if lower else -INF), np.log(upper)
    assert mean == pytest.approx(between(laws, *ends, np.exp), rel=1e-3)
    assert "median" not in notes


@pytest.mark.parametrize(
    ("declaration", "law", "median"),
    [
        ("data y", "cauchy(0, 2)", 2),
        ("data y", "mixture(0.5, half_cauchy(2), uniform(1, 3))", 2),
        ("data y with log", "student_t(4, 1, 1)", np.e),
    ],
)
def test_the_median_stands_in_for_an_infinite_mean_with_a_note(cenote, declaration, law, median):
    mean, notes = predict_mean(cenote, declaration, law, 0, INF)
    assert mean == pytest.approx(median, rel=1e-5)
    assert "median stands in" in notes
