"""The draws that a user gets, where columns are in bytes or nanoseconds."""

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT
from scipy import stats

FAULT = ROOT / "tests/faults/large_predictor"


def exact_rates(table, unit):
    """Each tool's rate, by quadrature over the noise of regressions in well-scaled units."""
    sigmas = np.linspace(0.03, 0.3, 500)
    log_weights = stats.halfnorm.logpdf(sigmas)
    moments = {}
    for tool, rows in table.groupby("tool"):
        x = np.column_stack([rows.bytes / unit, np.ones(len(rows))])
        prior = np.diag([unit**-2.0, 1])
        precision = prior + x.T @ x / sigmas[:, None, None] ** 2
        covariance = np.linalg.inv(precision)
        mean = covariance @ (x.T @ rows.seconds.to_numpy()) / sigmas[:, None] ** 2
        misfit = ((rows.seconds.to_numpy() - mean @ x.T) ** 2).sum(axis=1) / sigmas**2
        squares = misfit + (mean**2 * prior.diagonal()).sum(axis=1)
        log_weights -= len(rows) * np.log(sigmas) + (np.linalg.slogdet(precision)[1] + squares) / 2
        moments[tool] = mean[:, 0], covariance[:, 0, 0]
    weights = np.exp(log_weights - log_weights.max())
    for tool, (mean, variance) in moments.items():
        overall = np.average(mean, weights=weights)
        spread = np.average(variance + (mean - overall) ** 2, weights=weights)
        yield tool, overall / unit, np.sqrt(spread) / unit


@pytest.mark.parametrize("times", [1, 1e6])
@pytest.mark.parametrize(
    "mean", ["rate[tool] * bytes + start[tool]", "start[tool] + rate[tool] * bytes"]
)
def test_a_large_predictor_keeps_its_effects_digits(cenote, mean, times):
    table = pd.read_csv(FAULT / "d.csv")
    table["bytes"] *= times
    source = (FAULT / "m.pool").read_text().replace("rate[tool] * bytes + start[tool]", mean)
    summary = cenote.fit_text(source, table.to_csv(index=False), "--strict")
    for tool, rate, sd in exact_rates(table, 1e9 * times):
        assert summary["mean"][f"rate[{tool}]"] == pytest.approx(rate, abs=0.1 * sd)
        assert summary["sd"][f"rate[{tool}]"] == pytest.approx(sd, rel=0.06, abs=0)
