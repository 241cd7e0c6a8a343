"""What the parts of the benchmark share: the programs under test, and printing."""

import io
import logging
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cmdstanpy
import pandas as pd

ROOT = Path(__file__).resolve().parent.parent
STAN_PROGRAMS = ROOT / "benchmarks" / "stan"
STAN_TUNING = {
    "STAN_CPP_OPTIMS": True,
    "STAN_NO_RANGE_CHECKS": True,
    "CXXFLAGS_OPTIM": "-march=native",
}
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


@dataclass
class Workbench:
    build: Path
    scratch: Path
    earlier: Path | None = None  # the command of an earlier release

    @property
    def cenote(self) -> Path:
        return self.build / "bin" / "cenote"

    def run(
        self, program: str, *words: object, env: dict[str, str] | None = None
    ) -> tuple[str, float]:
        """What one of our programs prints, and the seconds that its whole process takes."""
        command = [str(self.build / "bin" / program), *map(str, words)]
        start = time.perf_counter()
        result = subprocess.run(command, check=True, capture_output=True, text=True, env=env)
        return result.stdout, time.perf_counter() - start

    def table(self, *words: object) -> pd.DataFrame:
        return pd.read_csv(io.StringIO(self.run("cenote", *words, "--format", "csv")[0]))

    @contextmanager
    def on_one_core(self) -> Iterator[None]:
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {max(cores)})
        try:
            yield
        finally:
            os.sched_setaffinity(0, cores)

    def stan_model(self, program: str) -> cmdstanpy.CmdStanModel:
        """Compiled once, into the build folder."""
        logging.getLogger("cmdstanpy").disabled = True
        source = self.build / "stan" / f"{program}.stan"
        source.parent.mkdir(exist_ok=True)
        if not source.exists() or source.read_text() != (STAN_PROGRAMS / source.name).read_text():
            shutil.copy(STAN_PROGRAMS / source.name, source)
        return cmdstanpy.CmdStanModel(
            stan_file=source, stanc_options={"O1": True}, cpp_options=STAN_TUNING
        )


@dataclass
class Cost:
    printed: str
    wall_seconds: float
    cpu_seconds: float
    megabytes: float  # at the peak


def cost_of(*words: object, env: dict[str, str] | None = None) -> Cost:
    """Of a whole process. GNU time starts it, since a child's peak starts at its parent's size."""
    with tempfile.NamedTemporaryFile("r") as peak, tempfile.TemporaryFile("w+") as errors:
        command = ["time", "--format=%M", f"--output={peak.name}", *map(str, words)]
        start = time.perf_counter()
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, text=True, env=env
        ) as child:
            printed = child.stdout.read() if child.stdout else ""
            _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            errors.seek(0)
            raise RuntimeError(f"{words} failed: {errors.read()}")
        return Cost(printed, seconds, usage.ru_utime + usage.ru_stime, int(peak.read()) / 1024)


def print_row(cells: Sequence[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(names: Sequence[str]) -> None:
    print()
    print_row(names)
    print("|---" + "|--:" * (len(names) - 1) + "|")
