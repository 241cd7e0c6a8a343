"""Optional columns and hurdles, against closed forms."""

import numpy as np
import pytest
from scipy import stats
from test_time import assert_forecast, assert_normal, csv_of, group_of

GAP = np.nan
IMPUTED = "data x optional\ndata y\nx ~ normal({0}, {0})\ny ~ normal(2 * x, {0})"


@pytest.mark.parametrize("unit", [1, 1e-9, 1e9])
def test_an_imputed_cell_has_its_conditional(cenote, unit):
    y = np.array([1, 5, 0.5, -2])
    table = csv_of(x=unit * np.array([0.2, GAP, 1, GAP]), y=unit * y)
    summary = cenote.fit_text(IMPUTED.format(unit), table)
    assert list(summary.index) == ["x_missing[2]", "x_missing[4]"]
    assert_normal(summary, unit * (1 + 2 * y[1::2]) / 5, [unit / 5**0.5] * 2)
    predicted = cenote.predict(csv_of(id=[1, 2], x=[3 * unit, GAP]))
    predicted = predicted.rename(columns=lambda name: name.removeprefix("y_"))
    assert_forecast(predicted, unit * np.array([6, 2]), unit * np.sqrt([1, 5]))


def test_a_new_row_may_lack_what_no_training_row_did(cenote):
    cenote.fit_text(IMPUTED.format(1) + "\nunused ~ normal(0, 1)", "x,y\n1,2\n")
    predicted = cenote.predict("id\n1\n").rename(columns=lambda name: name.removeprefix("y_"))
    assert_forecast(predicted, np.array([2]), np.sqrt([5]))


def test_a_gap_in_an_autoregression_lies_between_its_neighbours(cenote):
    source = """factor t ordered\ndata y[t] optional
        y[t] ~ normal(0.8 * y[t - 1], 1) else normal(0, 1)"""
    y = np.array([1, GAP, GAP, 3, GAP])
    summary = cenote.fit_text(source, csv_of(t=range(5), y=y))
    steps = np.eye(6) - 0.8 * np.eye(6, k=-1)
    precision, unknown = steps.T @ steps, [1, 2, 4, 5]
    covariance = np.linalg.inv(precision[np.ix_(unknown, unknown)])
    mean, sd = -covariance @ precision[np.ix_(unknown, [0, 3])] @ [1, 3], np.diag(covariance) ** 0.5
    assert_normal(summary, mean[:3], sd[:3])
    assert_forecast(cenote.predict("t\n5\n"), mean[3:], sd[3:])


def test_a_missing_yes_or_no_is_summed_out(cenote):
    source = "data x optional\ndata y\nx ~ bernoulli(0.3)\ny ~ normal(2 * x, 1)"
    summary = cenote.fit_text(source, "x,y\n1,2\nNA,1.5\n0,0\n")
    chance = 1 / (1 + 0.7 * stats.norm.pdf(1.5) / (0.3 * stats.norm.pdf(1.5, 2)))
    assert_normal(summary, [chance], [np.sqrt(chance * (1 - chance))])


def test_two_likelihoods_have_their_own_rows(cenote):
    source = """data a optional\ndata b with log optional\ndata w optional\nmu ~ normal(0, 1)
        a ~ normal(mu, 1)\nb ~ normal(mu * w, 1)"""
    table = csv_of(a=[1, 2, GAP, GAP], b=np.exp([GAP, 1, 3, GAP]), w=[GAP, 1, 2, GAP], run=range(4))
    summary = cenote.fit_text(source, table, "--log-likelihood", "--drop-missing")
    assert_normal(summary, [10 / 8], [8**-0.5])
    assert list(group_of(cenote, "log_likelihood").a.to_numpy()[0] == 0) == [
        False,
        False,
        True,
        True,
    ]
    assert list(cenote.table("simulate", "model.pool", "data.csv").b.isna()) == [1, 0, 0, 1]
    cenote("report", "fit.nc", "-o", "page.html")
    unknown = cenote.write("bad.csv", "a,b,w\n1,1,1\n1,1,\n")
    assert "has no distribution" in cenote.error("fit", "model.pool", unknown)
    assert "line 3" in cenote.error("fit", "model.pool", unknown)
    wrong = cenote.write("bad.csv", "a,b,w\n1,1,1\noops,1,1\n")
    assert "'oops' is not a finite number" in cenote.error("fit", "model.pool", wrong)


def test_a_transform_learns_from_the_cells_that_are_there(cenote):
    source = "data y with standardize optional\nmu ~ normal(0, 0.001)\ny ~ normal(mu, 1)"
    cenote.fit_text(source, "id,y\n1,10\n2,\n3,14\n")
    assert_forecast(cenote.predict("id\n1\n"), np.array([12]), np.array([2]))


def test_imputation_is_calibrated(cenote):
    source = "data x optional\ndata y\nb ~ normal(1, 0.3)\nx ~ normal(b, 1)\ny ~ normal(b * x, 1)"
    table = cenote.write("d.csv", "x,y\n1,1\n,1\n,1\n2,1\n")
    cenote("calibrate", cenote.write("m.pool", source), table, "--simulations", 60)


def test_a_hurdle_has_the_posteriors_of_its_two_parts(cenote):
    source = """data y\np ~ beta(1, 1)\nmu ~ normal(0, 1)
        y ~ mixture(p, point(0), lognormal(mu, 1))"""
    logs = np.array([0.5, 1, 2, -0.3, 1.4])
    summary = cenote.fit_text(source, csv_of(y=[0, 0, 0, *np.exp(logs)]))
    assert_normal(summary, [0.4, logs.sum() / 6], [stats.beta.std(4, 6), 6**-0.5])
    drawn = cenote.table("simulate", "fit.nc", "--draws", 500, "--seed", 1).y
    assert (drawn == 0).mean() == pytest.approx(0.4, abs=0.04)
    expected = cenote.table("predict", "fit.nc", "data.csv", "--no-noise")["mean"][0]
    assert expected == pytest.approx(0.6 * np.exp(logs.sum() / 6 + 7 / 12), rel=0.04)


def test_a_mass_outweighs_a_density_and_adds_to_a_count(cenote):
    source = "data y\np ~ beta(1, 1)\ny ~ mixture(p, point(0), {})"
    assert_normal(
        cenote.fit_text(source.format("normal(0, 0.001)"), "y\n0\n0\n0.001\n"), [0.6], [0.2]
    )
    grid = np.linspace(0, 1, 2001)
    weights = (grid + (1 - grid) / np.e) ** 2 * (1 - grid)
    found = cenote.fit_text(source.format("poisson(1)"), "y\n0\n0\n2\n")
    assert abs(found["mean"].p - np.average(grid, weights=weights)) < 4.5 * found.mcse_mean.p


def test_decisions_are_about_the_response_and_not_the_imputed_column(cenote):
    rng = np.random.default_rng(1)
    x = rng.uniform(1, 5, 60)
    y = 2 * x + rng.normal(0, 0.1, 60)
    x[::4] = GAP
    source = """data x optional\ndata y\nm ~ normal(3, 2)\nb ~ normal(0, 5)
        x ~ normal(m, 1.2)\ny ~ normal(b * x, 0.1)"""
    cenote.fit_text(source, csv_of(x=x, y=y))
    candidates = cenote.write("candidates.csv", "x\n2\n4.5\n3\n")
    best = cenote.table("best", "fit.nc", candidates, "--maximize")
    assert (best.x[0], best["mean"][0]) == (4.5, pytest.approx(9, abs=0.1))
    contrast = cenote.table("contrast", "fit.nc", candidates, "--from", "x=2", "--to", "x=3")
    assert contrast.ratio[0] == pytest.approx(1.5)
