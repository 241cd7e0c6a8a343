"""The command that `./dev arm` cross-compiled gives right posteriors under qemu."""

import io
import os
import shlex
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from scipy import stats

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture
def summary(tmp_path):
    def of(*words):
        command = [*shlex.split(os.environ["CENOTE_ARM"]), *map(str, words), "--format", "csv"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return pd.read_csv(io.StringIO(result.stdout), index_col="parameter")

    return of


def test_a_conjugate_posterior(summary, tmp_path):
    (tmp_path / "rate.pool").write_text("data y\nrate ~ gamma(2, 1)\ny ~ poisson(rate)\n")
    (tmp_path / "rate.csv").write_text("y\n" + "3\n5\n0\n" * 7)
    found = summary("fit", "rate.pool", "rate.csv", "--seed", 1).loc["rate"]
    exact = stats.gamma(2 + 56, scale=1 / (1 + 21))
    assert found["mean"] == pytest.approx(exact.mean(), abs=0.1 * exact.std())
    assert found["sd"] == pytest.approx(exact.std(), rel=0.1)


def test_eight_schools_agrees_with_posteriordb_and_its_fit_opens(summary):
    schools = EXAMPLES / "eight_schools/eight_schools"
    found = summary("fit", f"{schools}.pool", f"{schools}.csv", "--seed", 1)
    assert found.loc[["mu", "tau"], "mean"].tolist() == pytest.approx([4.41, 3.60], abs=0.3)
    pd.testing.assert_frame_equal(summary("summary", "fit.nc"), found)
