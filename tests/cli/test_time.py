"""Order, lags, walks, recurrences and forecasts, against closed forms and references."""

import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from conftest import EXAMPLES
from scipy import stats

SERIES = "factor t ordered\ndata y[t]\n"
AR1 = SERIES + "phi ~ normal(0, 1)\ny[t] ~ normal(phi * y[t - 1], 1) else flat()"
GARCH = (
    SERIES
    + """
mu ~ normal(0, 1)
alpha0 ~ lognormal(0, 0.5)
alpha1 ~ beta(2, 6)
beta1 ~ uniform(0, 1 - alpha1)
spread[t] = sqrt(alpha0 + alpha1 * (y[t - 1] - mu)^2 + beta1 * spread[t - 1]^2) else 0.5
y[t] ~ normal(mu, spread[t])
"""
)


def csv_of(**columns):
    return pd.DataFrame(columns).to_csv(index=False)


def series(y):
    """The rows run backwards, so that only the factor gives their order."""
    return csv_of(t=np.arange(1, len(y) + 1)[::-1], y=np.asarray(y)[::-1])


def autoregression(count, seed=1):
    noise = np.random.default_rng(seed).normal(size=count)
    return np.array([noise[: t + 1] @ 0.7 ** np.arange(t, -1, -1) for t in range(count)])


def group_of(cenote, group="posterior"):
    with xr.open_dataset(cenote.folder / "fit.nc", group=group, engine="h5netcdf") as draws:
        return draws.stack(sample=["chain", "draw"]).transpose("sample", ...).load()


def assert_normal(summary, means, sds):
    assert (abs(summary["mean"].to_numpy() - means) < 4.5 * summary.mcse_mean.to_numpy()).all()
    assert summary.sd.to_numpy() == pytest.approx(sds, rel=0.08)


def assert_forecast(predicted, means, sds):
    assert (abs(predicted["mean"].to_numpy() - means) < 0.08 * sds).all()
    width = (predicted.q95 - predicted.q05).to_numpy()
    assert width == pytest.approx(2 * 1.645 * sds, rel=0.07)


def kalman(y, drift, noise, first_sd):
    """The smoothed means and variances, and the log likelihood."""
    mean, variance, log_likelihood, filtered = 0, first_sd**2, 0, []
    for value in y:
        log_likelihood += stats.norm.logpdf(value, mean, np.sqrt(variance + noise**2))
        gain = variance / (variance + noise**2)
        mean, variance = mean + gain * (value - mean), variance * (1 - gain)
        filtered.append((mean, variance))
        variance = variance + drift**2
    smoothed = filtered[-1:]
    for mean, variance in filtered[-2::-1]:
        share = variance / (variance + drift**2)
        later_mean, later_variance = smoothed[0]
        change = share**2 * (later_variance - variance - drift**2)
        smoothed.insert(0, (mean + share * (later_mean - mean), variance + change))
    return [step[0] for step in smoothed], [step[1] for step in smoothed], log_likelihood


@pytest.mark.parametrize(
    ("unit", "flags"),
    [(1, []), (1e-9, []), (1e9, []), (1, ["--no-rewrite", "sparse"])],
    ids=["integrated", "nanoseconds", "bytes", "sampled"],
)
def test_a_local_level_is_the_kalman_smoother_and_forecasts_as_it_does(cenote, unit, flags):
    y = unit * (autoregression(25) + 3)
    source = (
        f"level[t] ~ normal(level[t - 1], {0.5 * unit}) else normal(0, {10 * unit})\n"
        f"y[t] ~ normal(level[t], {unit})"
    )
    summary = cenote.fit_text(SERIES + source, series(y), *flags)
    means, variances, _ = kalman(y, 0.5 * unit, unit, 10 * unit)
    assert_normal(summary, means, np.sqrt(variances))
    steps = np.array([3, 1, 2])  # lags count levels, whatever the gaps between them
    sds = np.sqrt(variances[-1] + steps * (0.5 * unit) ** 2 + unit**2)
    assert_forecast(cenote.predict("t\n100\n26\n30\n"), means[-1], sds)


def test_the_drift_of_a_walk_has_the_posterior_of_the_kalman_filter(cenote):
    y = autoregression(60).cumsum() / 3 + np.random.default_rng(2).normal(size=60)
    source = """drift ~ half_normal(1)
        level[t] ~ normal(level[t - 1], drift)
            else normal(0, 10)
        y[t] ~ normal(level[t], 1)"""
    summary = cenote.fit_text(SERIES + source, series(y))
    grid = np.linspace(0.001, 3, 1000)
    weights = np.exp(kalman(y, grid, 1, 10)[2] - grid**2 / 2)
    mean = np.average(grid, weights=weights)
    sd = np.sqrt(np.average((grid - mean) ** 2, weights=weights))
    assert_normal(summary.loc[["drift"]], [mean], [sd])
    assert "NUTS moves in 1 dimension: drift" in cenote("explain", "model.pool", "data.csv").stdout


def test_an_autoregression_has_its_conjugate_posterior_and_runs_on_from_each_draw(cenote):
    y = autoregression(40)
    summary = cenote.fit_text(AR1, series(y))
    precision = 1 + y[:-1] @ y[:-1]
    mean = y[1:] @ y[:-1] / precision
    assert_normal(summary, [mean], [precision**-0.5])
    phi = np.random.default_rng(1).normal(mean, precision**-0.5, 200_000)
    means = [phi * y[-1], phi**2 * y[-1], phi * y[8]]
    variances = [1, 1 + phi**2, 1]
    sds = np.sqrt([np.var(m) + np.mean(v) for m, v in zip(means, variances, strict=True)])
    predicted = cenote.predict("t\n41\n42\n10\n1\n")
    assert_forecast(predicted[:3], np.mean(means, axis=1), sds)
    assert predicted.q05[3] == predicted.q95[3] == pytest.approx(y[0], rel=1e-5)


def test_a_recurrence_is_saved_and_scored_as_a_plain_loop_computes_it(cenote):
    y = autoregression(30)
    cenote.fit_text(GARCH, series(y), "--log-likelihood")
    draws = group_of(cenote)
    mu, alpha0, alpha1, beta1 = (draws[it].values for it in ("mu", "alpha0", "alpha1", "beta1"))
    spreads = [np.full_like(mu, 0.5)]
    for value in y[:-1]:
        spreads.append(np.sqrt(alpha0 + alpha1 * (value - mu) ** 2 + beta1 * spreads[-1] ** 2))
    np.testing.assert_allclose(draws.spread, np.transpose(spreads), rtol=1e-12)
    densities = stats.norm.logpdf(y, mu[:, None], np.transpose(spreads))
    np.testing.assert_allclose(group_of(cenote, "log_likelihood").y, densities[:, ::-1], rtol=1e-9)


CALIBRATED = {
    "recurrence": GARCH,
    "counts": """factor t ordered\ndata y\ndrift ~ half_normal(0.3)
        level[t] ~ normal(level[t - 1], drift) else normal(1, 0.5)
        y ~ poisson_log(level[t])""",
    "heavy steps": SERIES
    + """drift ~ lognormal(-1, 0.3)
        level[t] ~ laplace(level[t - 1], drift) else normal(0, 1)
        y[t] ~ normal(level[t], 0.5)""",
    "volatility": SERIES
    + """phi ~ beta(5, 2)
        h[t] ~ normal(phi * h[t - 1], 0.4) else normal(0, 1)
        y[t] ~ normal(0, exp(h[t] / 2))""",
    "censored lags": SERIES
    + """phi ~ normal(0.5, 0.3)
        y[t] ~ normal(phi * y[t - 1], 1) censored above 1 else flat()""",
    "increasing": """factor t ordered\ndata y
        mu[t] ~ normal(0, 2) increasing
        y ~ normal(mu[t], 1)""",
}


@pytest.mark.parametrize("name", CALIBRATED)
def test_fits_recover_what_was_simulated(cenote, name):
    words = [cenote.write("m.pool", CALIBRATED[name]), cenote.write("d.csv", series([0] * 10))]
    flags = ["--simulations", 60, "--chains", 1, "--draws", 400, "--seed", 1]
    assert cenote.table("calibrate", *words, *flags).p_value.min() > 1e-4


def test_a_long_series_is_simulated_in_order(cenote):
    words = [cenote.write("m.pool", AR1), cenote.write("d.csv", series([50] * 100_000))]
    rows = cenote.table("simulate", *words, "--given", "phi=0.7", "--seed", 1).sort_values("t")
    y = rows.y.to_numpy()
    assert y[0] == 50
    assert stats.kstest(y[1:] - 0.7 * y[:-1], "norm").pvalue > 1e-3


def test_a_fit_simulates_a_series_that_runs_freely(cenote):
    y = autoregression(2000)
    phi = cenote.fit_text(AR1, series(y))["mean"]["phi"]
    made = cenote.table("simulate", "fit.nc", "data.csv", "--seed", 1).sort_values("t").y.to_numpy()
    assert np.corrcoef(made[1:], made[:-1])[0, 1] == pytest.approx(phi, abs=0.08)
    assert abs(np.corrcoef(made, y)[0, 1]) < 0.15


def test_fits_with_different_lags_are_compared_on_the_terms_that_both_have(cenote):
    table = cenote.write("d.csv", series(autoregression(40)))
    for lag in (1, 3):
        model = cenote.write("m.pool", AR1.replace("t - 1", f"t - {lag}"))
        cenote.fit(model, table, "-o", f"lag{lag}.nc")
    assert "have a term in 2 rows" in cenote("compare", "lag1.nc", "lag3.nc").stderr
    rows = cenote.table("compare", "lag1.nc", "lag3.nc", "--pointwise")
    assert sorted(set(rows.row[rows.elpd == 0])) == [38, 39, 40]
    assert (rows.elpd == 0).sum() == 6


RUNS = """factor run\nfactor t ordered\ndata y[run, t]\nphi ~ normal(0, 1)
    y[run, t] ~ normal(phi * y[run, t - 1], 1) else flat()"""
SUMS = """factor run\nfactor t ordered\ndata y[run, t]\nphi ~ normal(0, 1)
    total[run, t] = total[run, t - 1] + (y[run, t - 1] > 0) else 0
    y[run, t] ~ normal(phi * total[run, t], 1)"""


def test_series_may_differ_in_length_and_a_repeated_cell_is_one_term(cenote):
    table = "run,t,y\na,1,1\na,2,2\na,3,1.5\nb,1,-1\nb,2,-3\nb,2,-3\n"
    assert_normal(cenote.fit_text(RUNS, table), [(2 + 3 + 3) / 7], [7**-0.5])
    assert cenote.predict("run,t,y\nc,1,7\nc,2,\n")["mean"][1] == pytest.approx(8, abs=0.3)
    assert "that no row has" in cenote.error(
        "predict", "fit.nc", cenote.write("new.csv", "run,t\nb,4\n")
    )
    assert "leaves out must be finite" in cenote.error(
        "predict", "fit.nc", cenote.write("new.csv", "run,t\nc,1\n")
    )


@pytest.mark.parametrize("source", [RUNS, SUMS], ids=["directly", "through a recurrence"])
def test_a_lag_to_an_absent_cell_is_an_error_at_its_row(cenote, source):
    table = cenote.write("d.csv", "run,t,y\na,1,1\na,2,2\na,3,1\nb,1,1\nb,3,2\n")
    message = cenote.error("fit", cenote.write("m.pool", source), table)
    assert "a cell that the table lacks" in message
    assert "line 6" in message


@pytest.mark.parametrize(
    ("order", "expected", "later", "earlier"),
    [
        ("ordered", "a b c", "d,0", "aa,99"),
        ("ordered by day", "b c a", "A,11", "z,9.5"),
        ("ordered by row", "c a b", "A,0", None),
        ("ordered as z, b, a, c, d", "b a c", "d,0", "z,99"),
    ],
)
def test_levels_are_in_the_order_that_is_asked_for(cenote, order, expected, later, earlier):
    source = f"factor t {order}\ndata y\nn[t] = n[t - 1] + 1 else 1\nsd ~ uniform(0.01, 0.02)\n"
    summary = cenote.fit_text(
        source + "y ~ normal(0 * n[t], 1)\ndata z\nz ~ normal(n[t], sd)",
        "t,day,y,z\n"
        + "".join(
            f"{t},{day},0,{expected.split().index(t) + 1}\n"
            for t, day in zip("cab", [9, 10, 2], strict=True)
        ),
    )
    assert [summary["mean"][f"n[{label}]"] for label in expected.split()] == [1, 2, 3]
    assert cenote.predict(f"t,day\n{later}\n").z_mean[0] == pytest.approx(4, abs=0.01)
    if earlier:
        new = cenote.write("new.csv", f"t,day\n{earlier}\n")
        assert "Only a later level" in cenote.error("predict", "fit.nc", new)


@pytest.mark.parametrize(
    ("order", "table", "message"),
    [
        ("ordered", "t,y\nrun2,1\nrun10,2\n", "'run10' comes before 'run2'"),
        ("ordered", "t,y\n12/31/2025,1\n01/01/2026,2\n", "not by their year first"),
        ("ordered", "t,y\nJan,1\nFeb,2\n", "not by their year first"),
        ("ordered", "t,y\n1.9,1\n1.10,2\n", "'1.10' looks like a version"),
        ("ordered by day", "t,day,y\na,1,1\nb,1,2\n", "their order is not known"),
        ("ordered by day", "t,day,y\na,1,1\na,2,1\n", "needs one value for each t"),
        ("ordered by day", "t,y\na,1\nb,2\n", "has no column 'day'"),
        ("ordered", "t,y\n1,1\n2,2\n2,3\n", "there is 3 here and 2 at"),
    ],
)
def test_a_doubtful_order_is_named(cenote, order, table, message):
    words = [cenote.write("m.pool", AR1.replace("ordered", order)), cenote.write("d.csv", table)]
    is_warning = any(label in table for label in ("run10", "2026", "Jan", "1.10"))
    assert message in cenote("check", *words, code=0 if is_warning else 2).stderr


def test_a_level_that_loses_all_its_rows_is_named(cenote):
    words = [cenote.write("m.pool", AR1), cenote.write("d.csv", "t,y\n1,1\n2,\n3,2\n4,1\n")]
    assert "no row of '2' is left" in cenote("check", *words, "--drop-missing").stderr


STEERED = (
    SERIES
    + """data x\nb ~ normal(1, 1e-4)
    y[t] ~ normal(y[t - 1] + b * x, 0.01) else flat()"""
)


def test_rows_without_a_term_do_not_dilute_an_influence(cenote):
    cenote.fit_text(STEERED, "t,x,y\n1,0,10\n2,1,11\n3,2,13\n")
    assert cenote.table("influences", "fit.nc")["mean"][0] == pytest.approx(2, abs=0.01)


def test_a_step_may_have_several_candidates_but_a_series_has_one_past(cenote):
    cenote.fit_text(STEERED, "t,x,y\n1,0,10\n2,1,11\n3,2,13\n")
    assert list(cenote.predict("t,x\n4,0\n4,2\n")["mean"]) == pytest.approx([13, 15], abs=0.01)
    assert "in two ways" in cenote.error("simulate", "fit.nc", "new.csv")
    assert cenote.predict("t,x\n4,2\n4,2\n5,1\n")["mean"][2] == pytest.approx(16, abs=0.01)
    for rows, message in {"4,0\n4,2\n5,0": "in two ways", "4,0\nlast,0": "Only a later"}.items():
        assert message in cenote.error("predict", "fit.nc", cenote.write("new.csv", "t,x\n" + rows))


def test_a_censored_value_that_lags_read_is_recorded_at_its_limit(cenote):
    model = cenote.write("m.pool", AR1.replace(" else", " censored above 4 else"))
    message = cenote.error("fit", model, cenote.write("d.csv", "t,y\n1,3\n2,40\n3,3\n"))
    assert "recorded as its limit, but it is 40 at d.csv, line 3" in message


def test_later_innovations_are_drawn_from_their_prior_and_a_sum_says_that_it_omits_them(cenote):
    source = (
        SERIES
        + """e[t] ~ normal(0, 1)\ntotal = sum(t, e[t])
        y[t] ~ normal(e[t] + 2 * e[t - 1], 1) else normal(e[t], 1)"""
    )
    cenote.fit_text(source, series([1, 2, 0]))
    assert_forecast(cenote.predict("t\n4\n5\n")[1:], 0, np.sqrt([6]))
    assert "leaves out the new ones" in cenote("predict", "fit.nc", "new.csv").stderr


def test_the_drifting_example_finds_its_saving_and_has_a_report(cenote):
    summary = cenote.fit(EXAMPLES / "drift/drift.pool", EXAMPLES / "drift/drift.csv")
    assert abs(summary["mean"]["saving"] - 0.05) < 3 * summary.sd["saving"] < 0.02
    cenote("report", "fit.nc", "-o", "page.html")
    assert "cannot be shown" not in (cenote.folder / "page.html").read_text()


def more_of(shared, name):
    return json.loads((shared / f"data/posteriordb/more/{name}.json").read_text())


def test_dogs_learn_more_from_avoiding_a_shock(cenote, shared):
    y = np.array(more_of(shared, "dogs")["y"])
    dog, trial = np.indices(y.shape).reshape(2, -1)
    source = """factor dog\nfactor trial ordered\ndata y[dog, trial]
        dim k = start, avoided, shocked
        b[k] ~ normal(0, 100)
        shocks[dog, trial] = shocks[dog, trial - 1] + y[dog, trial - 1] else 0
        y[dog, trial] ~ bernoulli_logit(b["start"] + b["avoided"] * (trial - shocks[dog, trial])
                                        + b["shocked"] * shocks[dog, trial])"""
    mean = cenote.fit_text(source, csv_of(dog=dog, trial=trial, y=y.ravel()), "--strict")["mean"]
    assert mean["b[avoided]"] < mean["b[shocked]"] < 0


def test_a_level_with_a_season_converges(cenote, shared):
    data = more_of(shared, "uk_drivers")
    source = """data x\ndata w\ndim k = 1 to 11\ndim part = level, season, noise
        sd[part] ~ half_student_t(4, 1)
        petrol ~ normal(0, 5)
        law ~ normal(0, 5)
        level[t] ~ normal(level[t - 1], sd["level"]) else normal(7, 5)
        season[t] ~ normal(-sum(k, season[t - k]), sd["season"]) else normal(0, 1)
        y[t] ~ normal(level[t] + season[t] + petrol * x + law * w, sd["noise"])"""
    table = csv_of(t=np.arange(data["n"]), x=data["x"], w=data["w"], y=data["y"])
    assert cenote.fit_text(SERIES + source, table, "--strict").q95["law"] < 0
