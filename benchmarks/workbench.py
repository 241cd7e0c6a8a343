"""What the parts of the benchmark share: the programs under test, and printing."""

import logging
import shutil
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cmdstanpy
import numpy as np
import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
STAN_SOURCE = ROOT / "benchmarks" / "partial_pooling.stan"
STAN_TUNING = {
    "STAN_CPP_OPTIMS": True,
    "STAN_NO_RANGE_CHECKS": True,
    "CXXFLAGS_OPTIM": "-march=native",
}


@dataclass
class Workbench:
    build: Path
    scratch: Path

    def run(
        self, program: str, *words: object, env: dict[str, str] | None = None
    ) -> tuple[str, float]:
        """What one of our programs prints, and the seconds that its whole process takes."""
        command = [str(self.build / "bin" / program), *map(str, words)]
        start = time.perf_counter()
        result = subprocess.run(command, check=True, capture_output=True, text=True, env=env)
        return result.stdout, time.perf_counter() - start

    @cached_property
    def stan_model(self) -> cmdstanpy.CmdStanModel:
        """Compiled once, into the build folder."""
        logging.getLogger("cmdstanpy").disabled = True
        source = self.build / "stan" / STAN_SOURCE.name
        source.parent.mkdir(exist_ok=True)
        shutil.copy2(STAN_SOURCE, source)
        return cmdstanpy.CmdStanModel(
            stan_file=source, stanc_options={"O1": True}, cpp_options=STAN_TUNING
        )


def stan_data(table: Path) -> dict[str, Any]:
    """The tables are balanced, sorted by setting, and already scaled."""
    rows = pd.read_csv(table)
    x, settings = rows.iloc[:, 1:-1].to_numpy(float), rows.setting.nunique()
    starts = np.arange(settings + 1) * (len(rows) // settings) + 1
    return {
        "N": len(rows),
        "S": settings,
        "O": x.shape[1],
        "x": x,
        "y": rows.y.to_numpy(),
        "start": starts,
    }


def print_row(cells: Sequence[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(names: Sequence[str]) -> None:
    print()
    print_row(names)
    print("|---" + "|--:" * (len(names) - 1) + "|")
