"""The models that pool relative influences find what the settings have in common."""

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

ZSTD = (ROOT / "tests/faults/zstd/d.csv", "--bind", "y=size,setting=workload", "--ignore", "time")
FEW_DRAWS = ("--chains", 2, "--draws", 500)


def general_influences(cenote):
    table = cenote.table("influences", "fit.nc")
    return table[table.influence == "general"].set_index("option")


def one_option_matters(effects, options):
    """In each setting `o0` has one of the effects on the log scale, and the others have none."""
    rng = np.random.default_rng(1)
    setting = np.repeat(np.arange(len(effects)), 32)
    rows = pd.DataFrame(rng.integers(0, 2, (len(setting), options))).add_prefix("o")
    level = rng.normal(size=len(effects))[setting] + np.array(effects)[setting] * rows.o0
    return rows.assign(setting=setting, version=rows.index % 2, y=rng.lognormal(level, 0.02))


@pytest.mark.parametrize("model", ["multiplicative", "interactions"])
def test_a_higher_level_of_zstd_makes_smaller_files_in_general(cenote, model):
    """The five workloads have -23, -51, 0, -26 and -26%, whose mean is -25%."""
    means = cenote.fit(model, *ZSTD, *FEW_DRAWS)
    assert general_influences(cenote)["mean"]["level"] == pytest.approx(-25, abs=5)
    assert means.q95["beta_mu[level]"] < 0


@pytest.mark.parametrize(
    ("model", "options"),
    [("multiplicative", 12), ("interactions", 6), ("two_factor", 8), ("fourier", 4)],
)
@pytest.mark.parametrize("effects", [(-0.2, -0.3, -0.5, -0.6), (0.5, 0.51, 0.49)])
def test_one_option_that_matters_keeps_its_mean_among_many_that_do_not(
    cenote, model, options, effects
):
    rows = one_option_matters(effects, options).to_csv(index=False)
    cenote.fit(model, cenote.write("d.csv", rows), "--bind", "x=o*", *FEW_DRAWS)
    general = general_influences(cenote)
    truth = 100 * np.expm1(effects)
    assert general["mean"]["o0"] == pytest.approx(truth.mean(), abs=4)
    assert general.hdi_low["o0"] < truth.mean() < general.hdi_high["o0"]
    assert general.hdi_low["o0"] * general.hdi_high["o0"] > 0
    assert general["mean"].drop("o0").abs().max() < 2


def test_a_new_setting_is_predicted_with_the_general_influence(cenote):
    rows = one_option_matters((0.5, 0.51, 0.49), 12).drop(columns="version")
    cenote.fit("multiplicative", cenote.write("d.csv", rows.to_csv(index=False)), *FEW_DRAWS)
    new = cenote.write("new.csv", rows[:1].assign(setting="new").to_csv(index=False))
    change = cenote.table("contrast", "fit.nc", new, "--from", "o0=0", "--to", "o0=1")
    assert change.ratio[0] == pytest.approx(np.exp(0.5), rel=0.02)
