"""The rule by which draws agree with a reference must excuse chance, and no fault."""

import numpy as np
import pandas as pd
import pytest
from agreement import BOUND, disagreements, draws_of_fit, unsettled

COUNTS = "n\n1\n0\n2\n"
GAMMA_POISSON = "data n\nrate ~ gamma(2, 1)\nn ~ poisson(rate)"
# The posterior is gamma(2 + 3, 1 + 3).
EXACT = pd.DataFrame({"mean": [5 / 4], "sd": [np.sqrt(5) / 4]}, index=["rate"])


def faults_of(cenote, source):
    cenote.fit_text(source, COUNTS, "--draws", 1000)
    return disagreements(draws_of_fit(cenote.folder / "fit.nc"), EXACT)


def test_the_right_posterior_agrees(cenote):
    assert faults_of(cenote, GAMMA_POISSON) == []


@pytest.mark.parametrize(
    ("prior", "fault"),
    [
        # Sampling log(rate) without the Jacobian divides the density by the rate.
        ("gamma(1, 1)", "the mean of rate"),
        # This prior leaves the posterior's mean where it was, and makes its sd 29% too small.
        ("gamma(7, 5)", "the sd of rate"),
    ],
    ids=["no Jacobian", "wrong prior"],
)
def test_a_wrong_posterior_is_caught(cenote, prior, fault):
    faults = faults_of(cenote, GAMMA_POISSON.replace("gamma(2, 1)", prior))
    assert any(line.startswith(fault) for line in faults)


@pytest.mark.parametrize(
    ("stuck", "place"), [(1000, 3), (1000, 100), (200, 20), (30, 200)], ids=str
)
def test_a_stuck_chain_is_unsettled(stuck, place):
    chains = np.random.default_rng(1).gamma(5, 1 / 4, (4, 1000))
    assert unsettled({"rate": chains}, EXACT) == []
    chains[0, :stuck] = place
    assert unsettled({"rate": chains}, EXACT) == ["rate"]


def test_draws_that_are_no_numbers_agree_with_nothing():
    assert len(disagreements({"rate": np.full((4, 1000), np.nan)}, EXACT)) == 2


def test_exact_draws_of_a_heavy_tail_agree_where_the_bound_alone_refuses_them():
    """One draw in 400 is from a component 20 times as wide, which has half of the variance."""
    rng = np.random.default_rng(1)
    reference = pd.DataFrame({"mean": [0], "sd": [np.sqrt(0.9975 + 0.0025 * 400)]}, index=["a"])
    runs = rng.normal(size=(200, 4, 1000)) * np.where(rng.random((200, 4, 1000)) < 0.0025, 20, 1)
    past_bound = sum(abs(run.std() / reference.sd["a"] - 1) > BOUND for run in runs)
    refused = sum(bool(disagreements({"a": run}, reference)) for run in runs)
    assert past_bound > 30
    assert refused < past_bound / 2
