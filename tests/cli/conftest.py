"""End-to-end tests: they run the built command, as a user would."""

import io
import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("CENOTE", ROOT / "build" / "bin" / "cenote")).resolve()
IS_SANITIZED = "CENOTE_SANITIZED" in os.environ
PATIENCE = 3000 if IS_SANITIZED else 300  # seconds; instrumented kernels are tens of times slower
EXAMPLES = ROOT / "examples"
SCHOOLS = (
    EXAMPLES / "eight_schools/eight_schools.pool",
    EXAMPLES / "eight_schools/eight_schools.csv",
)
ENCODER = (EXAMPLES / "encoder/encoder.csv", "--bind", "y=time,setting=workload")
EARLIER_FIT = (ROOT / "tests/formats/1.nc").read_bytes()


class Cenote:
    """Runs the command in a folder of its own."""

    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *words, code=0, **options):
        command = [BINARY, *map(str, words)]
        result = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE, **options
        )
        assert result.returncode == code, result.stderr
        return result

    def error(self, *words):
        result = self(*words, code=2)
        assert result.stdout == ""
        return result.stderr

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return name

    def table(self, *words):
        return pd.read_csv(io.StringIO(self(*words, "--format", "csv").stdout))

    def fit(self, *words, seed=1):
        """Fits into fit.nc, and returns the summary."""
        return self.table("fit", *words, "--seed", seed).set_index("parameter")

    def fit_text(self, source, csv, *flags):
        return self.fit(self.write("model.pool", source), self.write("data.csv", csv), *flags)

    def predict(self, csv):
        return self.table("predict", "fit.nc", self.write("new.csv", csv))


@pytest.fixture
def cenote(tmp_path):
    return Cenote(tmp_path)


@pytest.fixture
def shared():
    folder = ROOT.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("other people's measurements are not in ../shared")
    return folder
