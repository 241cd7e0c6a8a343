"""partial_pooling at its defaults on whole systems: whether it converges, and how it scales."""

import io
import statistics
from pathlib import Path

import pandas as pd
import xarray as xr
from workbench import Workbench, print_header, print_row

ROWS_AN_OPTION = (1, 3, None)
SEEDS = (1, 2, 3)


def binding(rows: pd.DataFrame) -> list[str]:
    return ["--bind", f"y={rows.columns[-1]},setting=workload"]


def saved(bench: Workbench, rows: pd.DataFrame, name: str = "rows") -> Path:
    rows.to_csv(bench.scratch / f"{name}.csv", index=False)
    return bench.scratch / f"{name}.csv"


def option_count(bench: Workbench, rows: pd.DataFrame) -> int:
    """Those that drop_redundant leaves."""
    names = bench.table("check", "partial_pooling", saved(bench, rows), *binding(rows))
    return int(names.set_index("name")["size"]["beta_mu"])


def fit(bench: Workbench, rows: pd.DataFrame, *flags: object) -> tuple[pd.DataFrame, float]:
    words = ["partial_pooling", saved(bench, rows), *binding(rows), "-o", bench.scratch / "fit.nc"]
    summary, seconds = bench.run("cenote", "fit", *words, "--format", "csv", *flags)
    return pd.read_csv(io.StringIO(summary)), seconds


def verdict(bench: Workbench, rows: pd.DataFrame) -> str:
    summary, _ = fit(bench, rows, "--seed", 1)
    with xr.open_dataset(
        bench.scratch / "fit.nc", group="sample_stats", engine="h5netcdf"
    ) as stats:
        diverged = float(stats["diverging"].mean())
    rhat, ess = summary.rhat.max(), min(summary.ess_bulk.min(), summary.ess_tail.min())
    figures = f"{rhat:.3f} / {ess:.0f} / {diverged:.2%}"
    return figures if rhat <= 1.01 and ess >= 400 and diverged < 0.001 else f"**{figures}**"


def report_convergence(bench: Workbench, systems: list[Path]) -> None:
    print_header(["System", "1 row an option", "3 rows an option", "All rows"])
    for system in systems:
        rows = pd.read_csv(system)
        options = option_count(bench, rows)
        samples = [
            rows.groupby("workload").sample(share * options, random_state=2) if share else rows
            for share in ROWS_AN_OPTION
        ]
        print_row([system.stem, *(verdict(bench, sample) for sample in samples)])


def report_threads(bench: Workbench, tables: list[Path]) -> None:
    def seconds(table: Path, threads: int, seed: int) -> float:
        flags = f"--set noise_floor=0 --draws 1000 --threads {threads} --seed {seed}".split()
        return bench.run(
            "cenote", "fit", "partial_pooling", table, *flags, "-o", bench.scratch / "fit.nc"
        )[1]

    print_header(["Table", "One thread, s", "Two threads, s", "Faster by"])
    gains = []
    for table in tables:
        one, two = (statistics.median(seconds(table, n, seed) for seed in SEEDS) for n in (1, 2))
        gains.append(one / two)
        print_row([table.stem, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"])
    print(f"\nTwo threads: median {statistics.median(gains):.2f} times one.")


def report_scaling(bench: Workbench, systems: list[Path]) -> None:
    def seconds(rows: pd.DataFrame, threads: int) -> float:
        runs = [fit(bench, rows, "--threads", threads, "--seed", seed) for seed in SEEDS]
        return statistics.median(elapsed for _, elapsed in runs)

    print_header(["System", "Rows", "One thread, s", "Two threads, s", "Faster by"])
    longest = max(systems, key=lambda system: system.stat().st_size)
    gains = []
    for system in systems:
        rows = pd.read_csv(system)
        for sample in [rows.sample(frac=0.1, random_state=1)] * (system == longest) + [rows]:
            one, two = seconds(sample, 1), seconds(sample, 2)
            print_row([system.stem, len(sample), f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"])
        gains.append(one / two)
    print(f"\nTwo threads: median {statistics.median(gains):.2f} times one.")
