"""The standard model surface: its errors and its costs; and variational inference beside NUTS."""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import GIVEN_PEAK_MEMORY, published
from systems import binding, option_count, saved
from workbench import ONE_THREAD, ROOT, Workbench, cost_of, print_header, print_row

ALPHAS = (1, 3)
LARGEST = ("vp9", "x265")
DEEPPERF = {"apache": 8.25, "x264": 2.13, "bdb-j": 1.73, "llvm": 2.54, "bdb-c": 13.1}


def scores(bench: Workbench, table: Path, *flags: object) -> pd.Series:
    return bench.table(
        "evaluate", "surface", table, *flags, "--scores", bench.build / "scores"
    ).iloc[0]


def report_errors(bench: Workbench, shared: Path, systems: list[Path]) -> None:
    paper = published(shared).xs("partial", level="pooling").pmape
    names = [f"{name}, {alpha}" for alpha in ALPHAS for name in ("Paper", "surface", "Coverage")]
    print_header(["System", *names])
    ratios, covered = [], []
    for system in systems:
        cells = []
        for alpha in ALPHAS:
            repetitions = 3 if alpha == 3 and system.stem in LARGEST else 10
            flags = binding(pd.read_csv(system, nrows=0))
            ours = scores(bench, system, *flags, "--alpha", alpha, "--repetitions", repetitions)
            theirs = paper[system.stem, alpha]
            cells += [f"{theirs:.1f}", f"{ours.pmape:.1f}", f"{ours.coverage90:.1%}"]
            ratios.append(ours.pmape / theirs)
            covered.append(ours.coverage90)
        print_row([system.stem + "†" * (system.stem in GIVEN_PEAK_MEMORY), *cells])
    means = [
        ("1", f"{np.exp(np.log(ratios[i::2]).mean()):.3f}", f"{np.mean(covered[i::2]):.1%}")
        for i in range(len(ALPHAS))
    ]
    print_row(["Ratio, and mean", *means[0], *means[1]])


def report_one_workload(bench: Workbench, folder: Path) -> None:
    """DeepPerf counts every column as an option, and evaluate only those that are not redundant."""
    print_header(["System", "Rows", "DeepPerf", "surface"])
    for name, theirs in DEEPPERF.items():
        table = folder / f"{name}.csv"
        rows = 3 * (len(pd.read_csv(table, nrows=0).columns) - 1)
        names = bench.table("check", "surface", table, "--bind", "y=PERF").set_index("name")
        options = names["size"]["x"] / names["size"]["y"]
        ours = scores(bench, table, "--bind", "y=PERF", "--alpha", (rows + 0.5) / options)
        print_row([name, rows, theirs, f"{ours.mape:.2f}"])


def report_cost(bench: Workbench, shared: Path, systems: list[Path]) -> None:
    """Ours is the whole process; the prototype's is its optimiser alone, without any draws."""

    def seconds(system: Path, alpha: int) -> str:
        rows = pd.read_csv(system)
        sample = rows.groupby("workload").sample(alpha * options[system], random_state=1)
        table = saved(bench, sample, f"{system.stem}-{alpha}")
        flags = [*binding(rows), "--threads", 1, "--quiet", "-o", table.with_suffix(".nc")]
        env = os.environ | ONE_THREAD
        ours = cost_of(bench.cenote, "fit", "surface", table, *flags, "--seed", 1, env=env)
        prototype = shared / "limit" / "surface_gp.py"
        printed = cost_of(sys.executable, prototype, system, alpha, 1, env=env).printed
        theirs = re.findall(r"fit ([\d.]+) s", printed)[0]
        return f"{len(sample)} | {ours.cpu_seconds:.2f} | {theirs}"

    options = {system: option_count(bench, pd.read_csv(system)) for system in systems}
    names = [f"{name}, {alpha}" for alpha in ALPHAS for name in ("Rows", "CPU s", "Prototype")]
    print_header(["System", *names])
    with ThreadPoolExecutor(2) as pool:
        runs = [[pool.submit(seconds, system, alpha) for alpha in ALPHAS] for system in systems]
        for system, own in zip(systems, runs, strict=True):
            print_row([system.stem, *(run.result() for run in own)])


def report_long_table(bench: Workbench, system: Path) -> None:
    rows = pd.read_csv(system).sample(frac=1, random_state=1)
    test, fit = saved(bench, rows[:2000], "test"), bench.scratch / "fit.nc"
    print_header(["Rows", "CPU s", "Peak MB", "Error on 2,000 others, %", "Coverage"])
    for training in (rows[2000:][: len(rows) // 10], rows[2000:], rows):
        flags = [*binding(rows), "--seed", 1, "--quiet", "-o", fit]
        cost = cost_of(bench.cenote, "fit", "surface", saved(bench, training), *flags)
        predicted = bench.table("predict", fit, test)
        error = 100 * (predicted.q50 / predicted.time - 1).abs().mean()
        covered = predicted.time.between(predicted.q05, predicted.q95).mean()
        figures = [f"{error:.2f}", f"{covered:.1%}"] if len(training) < len(rows) else ["", ""]
        print_row([len(training), f"{cost.cpu_seconds:.0f}", f"{cost.megabytes:.0f}", *figures])


def distance(exact: pd.DataFrame, approximate: pd.DataFrame) -> list[str]:
    """Of the medians, in sds of a normal with NUTS's interval; and the intervals' widths."""
    widths = (exact.q95 - exact.q05)[lambda width: width > 0]
    shifts = (3.29 * (approximate.q50 - exact.q50).abs() / widths).dropna()
    ratios = ((approximate.q95 - approximate.q05) / widths).dropna()
    return [f"{it:.2f}" for it in (shifts.median(), shifts.max(), ratios.median(), ratios.min())]


def report_beside_nuts(bench: Workbench, shared: Path) -> None:
    def compare(name: str, words: list[object], new_rows: Path | None = None) -> None:
        summaries, predictions = [], []
        for method in ("nuts", "variational"):
            fit = bench.scratch / "fit.nc"
            summaries.append(bench.table("fit", *words, "--method", method, "--seed", 1, "-o", fit))
            if new_rows:
                predictions.append(bench.table("predict", fit, new_rows, "--no-noise"))
        is_sampled = ~summaries[0].parameter.str.match(r"(shared|own|level|loading\w*)\[")
        print_row([name, *distance(*(summary[is_sampled] for summary in summaries))])
        if predictions:
            print_row([f"{name}, expected values", *distance(*predictions)])

    print_header(["Model", "Median shift", "Largest", "Median width", "Least"])
    for name in ("eight_schools", "slopes", "failures", "drift", "tail_latency"):
        files = [ROOT / "examples" / name / f"{name}.{ending}" for ending in ("pool", "csv")]
        compare(name, [*files])
    for system in ("batik", "h2"):
        rows = pd.read_csv(shared / "data" / "systems" / f"{system}.csv")
        table = saved(bench, rows.groupby("workload").sample(8, random_state=1))
        test = saved(bench, rows.sample(200, random_state=2), "test")
        compare(f"multiplicative, {system}", ["multiplicative", table, *binding(rows)])
        flags = ["--chains", 2, "--draws", 1000]
        compare(f"surface, {system}", ["surface", table, *binding(rows), *flags], test)
