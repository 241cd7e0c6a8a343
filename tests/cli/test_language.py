"""Truncation, censoring, mixtures and structured priors, against SciPy and closed forms."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import EXAMPLES
from scipy import stats

TABLE = "g,h,limit,y,k\na,u,9,1.5,2\na,v,4,4,3\nb,u,6,2.5,6\nb,v,6,7,4\nb,v,9,3.25,2"
ROWS = pd.DataFrame({"limit": [9, 4, 6, 6, 9], "y": [1.5, 4, 2.5, 7, 3.25], "k": [2, 3, 6, 4, 2]})
Y, K, LIMIT = (ROWS[name].to_numpy() for name in ("y", "k", "limit"))


def group(cenote, name):
    return xr.load_dataset(cenote.folder / "fit.nc", group=name, engine="h5netcdf")


def truncated(law, lower, upper):
    return law.logpdf(Y) - np.log(law.cdf(upper) - law.cdf(lower))


def censored(law):
    return np.where(Y >= LIMIT, law.logsf(LIMIT), law.logpdf(Y))


def mixed(m):
    return np.log(0.3 * stats.gamma(m).pdf(Y) + 0.7 * stats.uniform(3, 5).pdf(Y))


def counted(law):
    return law.logpmf(K) - np.log(law.cdf(6) - law.cdf(1))


CENTRE = np.log(Y).mean()
LIKELIHOODS = {
    "data y\ny ~ normal(m, 2) in (1, 8)": lambda m: truncated(stats.norm(m, 2), 1, 8),
    "data y\ny ~ gamma(m, 1) in (-inf, limit + 2)": lambda m: truncated(
        stats.gamma(m), 0, LIMIT + 2
    ),
    "data y with log, center\ny ~ normal(0, m) in (0, 8)": lambda m: truncated(
        stats.lognorm(m, scale=np.exp(CENTRE)), 0, 8
    ),
    "data y\ny ~ weibull(2, m) censored above limit": lambda m: censored(
        stats.weibull_min(2, scale=m)
    ),
    "data y with standardize\ny ~ student_t(m, 0, 1) censored above limit": lambda m: censored(
        stats.t(m, Y.mean(), Y.std())
    ),
    "data y\ny ~ normal(m, 1) censored below 2.5 censored above 7": lambda m: np.where(
        Y <= 2.5,
        stats.norm(m).logcdf(2.5),
        np.where(Y >= 7, stats.norm(m).logsf(7), stats.norm(m).logpdf(Y)),
    ),
    "data y\ny ~ normal(m, 3) in (1, inf) censored above limit": lambda m: (
        censored(stats.norm(m, 3)) - stats.norm(m, 3).logsf(1)
    ),
    "data y\ny ~ skew_normal(m, 2, 3) in (1, 8)": lambda m: truncated(
        stats.skewnorm(3, m, 2), 1, 8
    ),
    "data y\ny ~ skew_normal(6, 3, -m / 4) censored above limit": lambda m: censored(
        stats.skewnorm(-m / 4, 6, 3)
    ),
    "data y\ny ~ mixture(0.3, gamma(m, 1), uniform(3, 8))": mixed,
    "data k\nk ~ poisson(m) in (2, 6)": lambda m: counted(stats.poisson(m)),
    "data k\nk ~ neg_binomial(4, m) in (2, 6)": lambda m: counted(stats.nbinom(m, m / (m + 4))),
    "data k\nk ~ poisson(m) censored above 4": lambda m: np.where(
        K >= 4, stats.poisson(m).logsf(3), stats.poisson(m).logpmf(K)
    ),
    "data k\nk ~ mixture(0.2, poisson(0), poisson(m))": lambda m: (
        np.log(0.8) + stats.poisson(m).logpmf(K)
    ),
}


@pytest.mark.parametrize("likelihood", LIKELIHOODS)
def test_a_likelihood_has_scipys_pointwise_density_and_posterior(cenote, likelihood):
    source = f"data limit\nm ~ gamma(6, 2)\n{likelihood}"
    summary = cenote.fit_text(source, TABLE, "--log-likelihood", "--draws", 2000).loc["m"]
    draws = group(cenote, "posterior").m.values[..., None]
    (ours,) = group(cenote, "log_likelihood").values()
    np.testing.assert_allclose(ours, LIKELIHOODS[likelihood](draws), atol=1e-9)
    grid = np.linspace(0.05, 12, 2000)
    weights = np.exp(LIKELIHOODS[likelihood](grid[:, None]).sum(1)) * stats.gamma(6, scale=0.5).pdf(
        grid
    )
    assert abs(summary["mean"] - np.average(grid, weights=weights)) < 4 * summary.mcse_mean


def test_predictions_are_truncated_and_uncensored_but_simulations_are_censored(cenote):
    source = "data limit\ndata y with log\nm ~ normal(1, 1e-6)\n"
    source += "y ~ normal(m, 1) in (1, 8) censored above limit"
    cenote.fit_text(source, TABLE)
    law = stats.truncnorm(-1, np.log(8) - 1, loc=1)
    predicted = cenote.predict("g\na").iloc[0]
    assert predicted[["q05", "q50", "q95"]].tolist() == pytest.approx(
        np.exp(law.ppf([0.05, 0.5, 0.95])), rel=0.04
    )
    expected = cenote.table("predict", "fit.nc", "new.csv", "--no-noise")["mean"][0]
    assert expected == pytest.approx(law.expect(np.exp), rel=1e-5)
    for source in ("fit.nc", "model.pool"):
        made = (
            cenote.table("simulate", source, "data.csv", "--draws", 3000, "--seed", 1)
            .query("limit == 4")
            .y
        )
        assert 1 <= made.min() < made.max() == 4
        assert (made == 4).mean() == pytest.approx(law.sf(np.log(4)), abs=0.03)


PRIORS = """dim k = a, b, "c d"
const far = 6
tail ~ normal(0, 1) in (far, inf)
top ~ uniform(1, 2)
below ~ exponential(1) in (0, top)
either ~ mixture(0.25, normal(-1, 1), normal(1, 2))
share[k] ~ dirichlet(1 + 2 * (k == "a"))
rho[k, k] ~ lkj(2)
b[k] ~ normal(0, 1 + (k != "a")) correlated by rho
product = b["a"] * b["c d"] * rho["c d", "a"]
"""


def test_a_model_without_data_has_its_priors_in_fit_and_in_simulate(cenote):
    cenote.fit(cenote.write("m.pool", PRIORS), "--draws", 5000)
    fitted = cenote.table("export", "fit.nc").query("draw % 5 == 0")
    simulated = cenote.table("simulate", "m.pool", "--draws", 4000, "--seed", 1)
    correlation = stats.beta(2.5, 2.5, loc=-1, scale=2)
    expected = {
        "tail": stats.truncnorm(6, np.inf).cdf,
        "top": stats.uniform(1, 1).cdf,
        "either": lambda x: 0.25 * stats.norm.cdf(x, -1) + 0.75 * stats.norm.cdf(x, 1, 2),
        "share[a]": stats.beta(3, 2).cdf,
        "share[c d]": stats.beta(1, 4).cdf,
        "rho[a,b]": correlation.cdf,
        "rho[c d,b]": correlation.cdf,
        "b[c d]": stats.norm(0, 2).cdf,
    }
    for draws in (fitted, simulated):
        values = {name: rows.value.to_numpy() for name, rows in draws.groupby("parameter")}
        for name, cdf in expected.items():
            assert stats.kstest(values[name], cdf).pvalue > 1e-3, name
        assert (values["below"] < values["top"]).all()
        assert values["product"].mean() == pytest.approx(2 * correlation.var(), abs=0.06)


def test_correlated_effects_have_the_posterior_of_generalised_least_squares(cenote):
    folder = EXAMPLES / "slopes"
    known = ["mu ~ normal(10, 1e-6)", "sd ~ lognormal(0.5, 1e-6)", "sigma ~ lognormal(0, 1e-6)"]
    rows = (
        pd.read_csv(folder / "slopes.csv").head(12).eval("latency = latency / 10 + 10 + 10 * load")
    )
    table = cenote.write("t.csv", rows.to_csv(index=False))
    summary = cenote.fit(
        folder / "slopes.pool", table, *(f"--prior={it}" for it in known), "--draws", 4000
    )
    x, grid = np.c_[np.ones(6), np.arange(6)], np.linspace(-0.999, 0.999, 999)
    weights, means = (1 - grid**2), []
    for i, r in enumerate(grid):
        prior = np.e * np.array([[1, r], [r, 1]])
        marginal = x @ prior @ x.T + np.eye(6)
        misses = rows.latency.to_numpy().reshape(2, 6) - x @ [10, 10]
        weights[i] *= stats.multivariate_normal(cov=marginal).pdf(misses).prod()
        means.append([r, *(10 + prior @ x.T @ np.linalg.solve(marginal, misses[0]))])
    ours = summary.loc[["rho[intercept,slope]", "beta[m00,intercept]", "beta[m00,slope]"]]
    assert (abs(ours["mean"] - np.average(means, 0, weights)) < 4 * ours.mcse_mean).all()
    unseen = cenote.predict("machine,load\nnew,1").iloc[0]
    variance = 2 * np.e * (1 + ours["mean"].iloc[0]) + 1
    assert unseen.q95 - unseen.q05 == pytest.approx(3.29 * np.sqrt(variance), rel=0.05)
    assert group(cenote, "posterior").rho.dims == ("chain", "draw", "k", "k_2")


SKEWED = """factor g
data y
mu ~ normal(0, 2)
tau ~ gamma(4, 2)
skew_normal ~ normal(3, 1)
theta[g] ~ skew_normal(mu, tau, skew_normal)
y ~ normal(theta[g], 0.8)
"""


def test_a_skew_normal_as_a_hierarchical_prior_has_the_posterior_of_quadrature(cenote):
    """The shape takes the distribution's name, which is no reserved word."""
    y = np.array([0.3, 4.1, 1.2, -0.4, 2.2, 0.9, 6.0, 1.6])
    table = "g,y\n" + "\n".join(f"g{i},{value}" for i, value in enumerate(y))
    summary = cenote.fit_text(SKEWED, table, "--draws", 4000)
    rewrites = cenote("explain", "model.pool", "data.csv").stdout
    assert "noncentre fired: theta" in rewrites
    assert "marginalise did not fire" in rewrites

    # A skew normal plus a normal is a skew normal, and Tweedie's formula gives theta's mean.
    mu, tau, shape = np.meshgrid(
        np.linspace(-5, 6, 45), np.linspace(0.1, 8, 45), np.linspace(-2, 8, 31)
    )
    scale = np.hypot(tau, 0.8)
    slant = shape / np.hypot(1, shape) * tau / scale
    marginal = stats.skewnorm(slant / np.sqrt(1 - slant**2), mu, scale)
    weights = np.exp(sum(marginal.logpdf(value) for value in y))
    weights *= stats.norm.pdf(mu, 0, 2) * stats.gamma.pdf(tau, 4, scale=0.5)
    weights *= stats.norm.pdf(shape, 3)
    exact = {"mu": mu, "tau": tau, "skew_normal": shape}
    for i in (3, 6):
        slope = (marginal.logpdf(y[i] + 1e-5) - marginal.logpdf(y[i] - 1e-5)) / 2e-5
        exact[f"theta[g{i}]"] = y[i] + 0.8**2 * slope
    for name, values in exact.items():
        ours = summary.loc[name]
        assert abs(ours["mean"] - np.average(values, weights=weights)) < 4 * ours.mcse_mean, name


def test_a_skew_normal_predicts_its_mean_and_not_its_location(cenote):
    source = "data y\nm ~ normal(1, 1e-6)\ny ~ skew_normal(m, 2, 4)"
    cenote.fit_text(source, TABLE)
    law = stats.skewnorm(4, 1, 2)
    assert cenote.predict("g\na").q50[0] == pytest.approx(law.median(), abs=0.1)
    expected = cenote.table("predict", "fit.nc", "new.csv", "--no-noise")["mean"][0]
    assert expected == pytest.approx(law.mean(), rel=1e-5)


def test_a_combined_factor_has_the_cells_that_occur_and_predicts_a_new_one(cenote):
    source = """factor g
factor h
factor cell = g:h
data y
a[g] ~ normal(10 * (g == "b"), 1e-6)
s ~ lognormal(0, 1e-6)
c[cell] ~ normal(a[g] + 100 * (h == "v"), s)
gap = c["b:u"] - c["a:u"]
y ~ normal(c[cell], 1)"""
    summary = cenote.fit_text(source, "g,h,y\nb,u,12\na,u,4\na,v,100")["mean"]
    expected = {"c[a:u]": 2, "c[a:v]": 100, "c[b:u]": 11, "gap": 9}
    assert dict(summary.drop(["a[a]", "a[b]", "s"])) == pytest.approx(expected, abs=0.06)
    assert list(cenote.predict("h,g\nv,b\nu,a")["mean"]) == pytest.approx([110, 2], abs=0.1)
    assert "g has no label 'b'" in cenote.error(
        "fit", "model.pool", cenote.write("t.csv", "g,h,y\na,u,1")
    )


def test_prior_only_ignores_the_data_and_what_they_require(cenote):
    source = "data y\ntop ~ uniform(0, 10)\ny ~ uniform(0, top)"
    summary = cenote.fit_text(source, TABLE, "--prior-only").loc["top"]
    assert abs(summary["mean"] - 5) < 4 * summary.mcse_mean
    assert "prior alone" in cenote.error("compare", "fit.nc")
    assert "flat prior" in cenote.error(
        "fit", "model.pool", "data.csv", "--prior-only", "--prior", "top ~ half_flat()"
    )


@pytest.mark.parametrize(
    ("name", "truth"),
    [
        ("timeouts", {"speedup": 2, "growth": 1.5, "sigma": 0.5}),
        ("slopes", {"rho[intercept,slope]": 0.7, "mu[slope]": 3, "sigma": 1}),
        ("failures", {"rate[a]": 0.05, "rate[e]": 0.4, "dispersion": 5}),
        ("measurement_error", {"slope": 4, "load_sd": 1.5}),
    ],
)
def test_an_example_finds_what_made_its_table(cenote, name, truth):
    files = [EXAMPLES / name / f"{name}.{ending}" for ending in ("pool", "csv")]
    found = cenote.fit(*files, "--strict").loc[list(truth)]
    assert (abs(found["mean"] - pd.Series(truth)) < 3 * found.sd).all()
