"""The cost of one gradient, and of getting to the first."""

import os
import statistics
from pathlib import Path

import numpy as np
import pandas as pd
from cases import pooling_data
from workbench import ROOT, Workbench, print_header, print_row

REPEATS = 3
LAUNCHES = 15


def our_microseconds(bench: Workbench, table: Path, *rewrites_off: str) -> float:
    runs = [
        bench.run("time_gradient", "partial_pooling", table, *rewrites_off) for _ in range(REPEATS)
    ]
    return 1e6 * statistics.median(float(output) for output, _ in runs)


def stan_microseconds(bench: Workbench, table: Path) -> float:
    """By CmdStan's own clock, over trees so deep that little but gradients is timed."""

    def once() -> float:
        fit = bench.stan_model("partial_pooling").sample(
            pooling_data(table),
            chains=1,
            iter_warmup=0,
            iter_sampling=10,
            adapt_engaged=False,
            step_size=1e-7,
            inits=1,
            seed=1,
            show_progress=False,
        )
        return 1e6 * fit.time[0]["sampling"] / float(fit.method_variables()["n_leapfrog__"].sum())

    return statistics.median(once() for _ in range(REPEATS))


def with_ten_times_the_rows(bench: Workbench, table: Path) -> Path:
    """Each copy has another response, so that no two rows are alike."""
    rows = pd.read_csv(table)
    longer = bench.scratch / table.name
    pd.concat(rows.assign(y=rows.y * (1 + copy / 100)) for copy in range(10)).to_csv(
        longer, index=False
    )
    return longer


def compare_with_stan(bench: Workbench, tables: list[Path]) -> None:
    print_header(
        [
            "Table",
            "CmdStan, µs",
            "Same parameters, µs",
            "Faster by",
            "With 10 times the rows",
            "Integrated, µs",
            "With 10 times the rows",
        ]
    )
    for table in tables:
        data = pooling_data(table)
        has_more_rows_than_options = data["N"] // data["S"] > data["O"] + 1
        longer = with_ten_times_the_rows(bench, table)
        stan = stan_microseconds(bench, table)
        cells = [table.stem, f"{stan:.1f}"]
        for rewrites_off in (["marginalise"], []):
            ours = our_microseconds(bench, table, *rewrites_off)
            cells += [f"{ours:.2f}", *([f"{stan / ours:.1f}"] if rewrites_off else [])]
            growth = (
                our_microseconds(bench, longer, *rewrites_off) / ours
                if has_more_rows_than_options
                else None
            )
            cells.append(f"{growth:.2f}" if growth else "")
        print_row(cells)


def report_latency(bench: Workbench, tables: list[Path]) -> None:
    def milliseconds(program: str, *words: object) -> str:
        env = {**os.environ, "CENOTE_FIRST_GRADIENT": "1"}
        seconds = [bench.run(program, *words, env=env)[1] for _ in range(LAUNCHES)]
        return f"{1e3 * statistics.median(seconds):.0f}"

    print_header(["Whole process", "ms"])
    for table in tables:
        print_row(
            [
                f"first gradient, {table.stem}",
                milliseconds("time_gradient", "partial_pooling", table),
            ]
        )
    schools = ROOT / "examples" / "eight_schools" / "eight_schools"
    files = [
        schools.with_suffix(".pool"),
        schools.with_suffix(".csv"),
        "-o",
        bench.scratch / "fit.nc",
    ]
    print_row(
        ["eight schools, source to summary", milliseconds("cenote", "fit", *files, "--seed", 1)]
    )


def report_walks(bench: Workbench) -> None:
    """A local level over ten times the steps: compiling it, and one gradient."""
    model = ROOT / "benchmarks" / "language" / "walk.pool"
    env = {**os.environ, "CENOTE_FIRST_GRADIENT": "1"}
    print_header(["Steps", "Compiling, ms", "Whole process, ms", "A gradient, ms"])
    for steps in (10_000, 100_000):
        rng = np.random.default_rng(1)
        y = np.cumsum(rng.normal(0, 0.1, steps)) + rng.normal(0, 0.5, steps)
        table = bench.scratch / "walk.csv"
        pd.DataFrame({"t": np.arange(steps), "y": y}).to_csv(table, index=False)
        with bench.on_one_core():
            runs = [bench.run("time_gradient", model, table, env=env) for _ in range(LAUNCHES)]
            gradient = float(bench.run("time_gradient", model, table)[0])
        compiling = statistics.median(float(output) for output, _ in runs)
        whole = statistics.median(seconds for _, seconds in runs)
        print_row([str(steps), *(f"{1e3 * it:.1f}" for it in (compiling, whole, gradient))])
