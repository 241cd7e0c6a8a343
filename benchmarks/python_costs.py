"""What Python adds to a fit, and Dask to a task. Run it with ./dev python."""

import argparse
import statistics
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
from distributed import Client, LocalCluster

import cenote

ROOT = Path(__file__).resolve().parents[1]
TASKS = 200


def median_seconds(*jobs: Callable[[], object], runs: int) -> list[float]:
    """The jobs take turns, so that a drift in the machine's speed falls on all alike."""

    def seconds(job: Callable[[], object]) -> float:
        start = time.perf_counter()
        job()
        return time.perf_counter() - start

    rounds = [[seconds(job) for job in jobs] for _ in range(runs)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def report_call(table: Path, command: Path, output: Path) -> None:
    frame = pd.read_csv(table)
    bind = {"y": frame.columns[-1], "setting": frame.columns[0]}
    flags = ["--bind", "y={y},setting={setting}".format(**bind), "--seed", "1", "-o", str(output)]
    words = [str(command), "fit", "partial_pooling", str(table), *flags]
    theirs, ours = median_seconds(
        lambda: subprocess.run(words, check=True, capture_output=True),
        lambda: cenote.Model("partial_pooling").fit(frame, bind, seed=1, progress=False),
        runs=5,
    )
    print(f"{table.stem}: command {theirs:.3f} s, Python {ours:.3f} s, ratio {ours / theirs:.2f}")


def report_task() -> None:
    """One worker against one thread, on fits so small that the difference shows."""
    coin = ROOT / "examples" / "coin"
    calibrate = partial(
        cenote.Model(coin / "coin.pool").calibrate,
        coin / "coin.csv",
        simulations=TASKS,
        threads=1,
        progress=False,
    )
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        here, there = median_seconds(calibrate, partial(calibrate, client=client), runs=3)
    print(f"a task: {1000 * here / TASKS:.1f} ms here, {1000 * there / TASKS:.1f} ms through Dask")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+", help="tables: workload first, target last")
    parser.add_argument("--command", type=Path, default=ROOT / "build" / "bin" / "cenote")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", cenote.CenoteWarning)
    with tempfile.TemporaryDirectory() as scratch:
        for table in arguments.tables:
            report_call(table, arguments.command, Path(scratch, "fit.nc"))
    report_task()


if __name__ == "__main__":
    main()
