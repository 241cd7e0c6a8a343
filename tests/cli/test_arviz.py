"""The groups by which ArviZ checks a model."""

import io

import arviz
import numpy as np
import pandas as pd
import pytest
from conftest import SCHOOLS
from scipy import stats

import cenote as package

GROUPS = ("log_likelihood", "posterior_predictive", "log_prior", "prior", "prior_predictive")


def test_the_groups_have_the_models_own_values(cenote):
    cenote.fit(*SCHOOLS, "--for-arviz")
    fit = arviz.from_netcdf(cenote.folder / "fit.nc")
    mu, tau, theta = (fit.posterior[name].values for name in ("mu", "tau", "theta"))
    np.testing.assert_allclose(fit.log_prior["mu"], stats.norm(0, 5).logpdf(mu))
    np.testing.assert_allclose(fit.log_prior["tau"], stats.halfcauchy(0, 5).logpdf(tau))
    each = stats.norm(mu[..., None], tau[..., None]).logpdf(theta)
    np.testing.assert_allclose(fit.log_prior["theta"], each.sum(-1))
    rows = fit.constant_data
    noise = fit.posterior_predictive["effect"].values - theta[..., rows["school_index"].values]
    z = noise / rows["standard_error"].values
    assert stats.kstest(z.ravel(), "norm").pvalue > 0.001
    assert abs(np.corrcoef(z[..., 0].ravel(), z[..., 1].ravel())[0, 1]) < 0.06
    assert stats.kstest(fit.prior["tau"].values.ravel(), stats.halfcauchy(0, 5).cdf).pvalue > 0.001
    assert fit.prior["theta"].dims == fit.posterior["theta"].dims
    assert cenote("summary", "fit.nc").stdout.startswith("parameter")

    tidy = pd.read_csv(io.StringIO(cenote("export", "fit.nc", "--log-likelihood").stdout))
    third = tidy[tidy.parameter == "effect[3]"].pivot(index="chain", columns="draw", values="value")
    np.testing.assert_allclose(third, fit.log_likelihood["effect"].sel(row=3))


@pytest.mark.skipif(not hasattr(arviz, "psense_summary"), reason="this needs ArviZ 1")
def test_arviz_makes_its_checks_from_them(cenote):
    cenote.fit(*SCHOOLS, "--for-arviz")
    fit = arviz.from_netcdf(cenote.folder / "fit.nc")
    assert arviz.loo_pit(fit)["effect"].shape == (8,)
    assert len(arviz.psense_summary(fit, var_names=["mu", "tau"])) == 2


def test_python_adds_them_to_any_fit():
    model = package.Model(SCHOOLS[0])
    for options in ({}, {"log_likelihood": True}, {"for_arviz": True}):
        fit = model.fit(SCHOOLS[1], seed=1, **options)
        assert all(hasattr(fit.to_arviz(), group) for group in GROUPS)
    assert not hasattr(model.fit(SCHOOLS[1], seed=1).to_arviz(checks=False), "prior")


def test_a_group_that_cannot_be_had_is_named_and_loses_nothing(cenote):
    source = "factor model\ndata y\nm[model] ~ flat()\ny ~ normal(m[model], 1)"
    files = cenote.write("m.pool", source), cenote.write("t.csv", "model,y\na,1\nb,2\n")
    notes = cenote("fit", *files, "--for-arviz", "--seed", 1).stderr
    assert "ArviZ gets no 'prior'" in notes
    assert "a dimension named 'model'" in notes
    assert hasattr(arviz.from_netcdf(cenote.folder / "fit.nc"), "posterior_predictive")
    fit = package.Model(SCHOOLS[0]).fit(pd.read_csv(SCHOOLS[1]), keep="mu", seed=1)
    with pytest.warns(package.CenoteWarning, match="ArviZ gets no"):
        assert hasattr(fit.to_arviz(checks=True), "prior")


def test_stans_files_keep_a_name_that_ends_as_the_samplers_do(cenote):
    cenote.fit(cenote.write("m.pool", "b__ ~ normal(1, 0.01)\nb__own ~ normal(2, 0.01)"))
    cenote("export", "fit.nc", "--format", "stan", "-o", "stan")
    draws = pd.read_csv(cenote.folder / "stan/chain-1.csv", comment="#")
    assert draws[["b__own_own", "b__own"]].mean().to_numpy() == pytest.approx([1, 2], abs=0.01)
    assert "b__own_own" in (cenote.folder / "stan/names.txt").read_text()


def test_counts_are_integers_unless_one_is_too_large(cenote):
    for mean, kind in ((1, "i"), (60, "f")):
        source = f"data k\na ~ normal({mean}, 1e-12)\nk ~ poisson_log(a)"
        cenote.fit_text(source, "k\n2\n3\n", "--for-arviz", "--prior-only", "--draws", 100)
        fit = arviz.from_netcdf(cenote.folder / "fit.nc")
        assert fit.observed_data["k"].dtype.kind == "i"
        assert fit.posterior_predictive["k"].dtype.kind == kind
        assert fit.posterior_predictive["k"].mean() == pytest.approx(np.exp(mean), rel=0.1)
        fit.close()
