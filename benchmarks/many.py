"""Many options: sweeps over their columns, and jumps between explanations."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import systems
import wide
import xarray as xr
from workbench import Workbench, cost_of, print_header, print_row

SETTINGS = 10


def tall_table(options: int, is_dense: bool, rows: int = 100_000) -> pd.DataFrame:
    """Every option matters, or one in twenty. Effects differ by a fifth between settings."""
    rng = np.random.default_rng(1)
    x, setting = rng.integers(0, 2, (rows, options)), np.arange(rows) % SETTINGS
    means = rng.normal(0, 1, options) * (is_dense or np.arange(options) % 20 == 0)
    effects = means * rng.normal(1, 0.2, (SETTINGS, options))
    y = (x * effects[setting]).sum(1) + rng.normal(0, 1, rows)
    return pd.DataFrame(x).add_prefix("o").assign(setting=[f"s{i}" for i in setting], y=y)


def kernel_like_table(options: int) -> tuple[pd.DataFrame, pd.Series]:
    """With the true mean effects on the standardised response.

    Most options are nearly always on or off, and half are in families that differ in few rows.
    """
    rng = np.random.default_rng(2)
    rows = wide.VERSIONS * wide.ROWS_A_VERSION
    x = rng.random((rows, options)) < rng.beta(0.3, 0.3, options).clip(0.01, 0.99)
    for column in np.flatnonzero(rng.random(options) < 0.5)[1:]:
        x[:, column] = x[:, column - 1] ^ (rng.random(rows) < 0.005)
    means = np.zeros(options)
    means[rng.choice(options, wide.OPTIONS_THAT_MATTER, replace=False)] = rng.normal(
        0, 5, wide.OPTIONS_THAT_MATTER
    )
    version = np.repeat(np.arange(wide.VERSIONS), wide.ROWS_A_VERSION)
    effects = means * rng.normal(1, 0.2, (wide.VERSIONS, options))
    y = 100 + (x * effects[version]).sum(1) + rng.normal(0, 2, rows)
    table = pd.DataFrame(x.astype(int)).add_prefix("o")
    scale = np.mean(1 / y.reshape(wide.VERSIONS, -1).std(1, ddof=1))
    truth = pd.Series(means * scale, [f"beta_mu[{name}]" for name in table.columns])
    return table.assign(setting=[f"v{i}" for i in version], y=y), truth


def measured_fit(
    bench: Workbench, program: Path, *words: object
) -> tuple[pd.DataFrame, float, float]:
    """The summary, the CPU seconds and the peak MB."""
    output = bench.scratch / "many.nc"
    cost = cost_of(program, "fit", *words, "--seed", 1, "-o", output)
    return bench.table("summary", output).set_index("parameter"), cost.cpu_seconds, cost.megabytes


def verdict(summary: pd.DataFrame) -> str:
    return f"{summary.rhat.max():.3f} / {summary.ess_bulk.min():.0f} / {summary.ess_tail.min():.0f}"


def report_linux(bench: Workbench) -> None:
    table, new = bench.scratch / "wide.csv", bench.scratch / "new.csv"
    wide.write_table(table, wide.ROWS_A_VERSION, seed=1)
    _, y = wide.write_table(new, wide.ROWS_A_VERSION, seed=2)
    summary, seconds, megabytes = measured_fit(bench, bench.cenote, "wide_pooling", table)
    misses = y - bench.table("predict", bench.scratch / "many.nc", new)["mean"].to_numpy()
    print_header(["CPU s", "Peak MB", "R-hat / bulk / tail", "ESS a second", "Held-out R²"])
    speed, explained = summary.ess_bulk.min() / seconds, 1 - (misses**2).mean() / y.var()
    print_row(
        [f"{seconds:.0f}", f"{megabytes:.0f}", verdict(summary), f"{speed:.2f}", f"{explained:.3f}"]
    )
    print(f"\n{summary.nsmallest(4, 'ess_bulk').to_string()}")


def report_kernel_like(bench: Workbench, options: int = wide.OPTIONS) -> None:
    rows, truth = kernel_like_table(options)
    table = systems.saved(bench, rows)
    summary, seconds, _ = measured_fit(bench, bench.cenote, "wide_pooling", table, "--draws", 1000)
    truth = truth[truth.index.isin(summary.index)]  # not the columns that were dropped
    is_covered = truth.between(summary.q05[truth.index], summary.q95[truth.index])
    print_header(
        ["CPU s", "R-hat / bulk / tail", "90% intervals that cover", "of those that matter"]
    )
    matter = is_covered[truth != 0]
    print_row(
        [
            f"{seconds:.0f}",
            verdict(summary),
            f"{is_covered.mean():.1%}",
            f"{matter.sum()} of {len(matter)}",
        ]
    )
    print(f"\n{summary.nsmallest(4, 'ess_bulk').to_string()}")


def report_tall(bench: Workbench) -> None:
    """An earlier release runs one chain of the four, at 200 options."""
    print_header(["Truth", "Options", "CPU s", "R-hat / bulk / tail"])
    largest = {}
    for truth in ("sparse", "dense"):
        largest[truth] = bench.scratch / f"{truth}.csv"
        for options in (100, 200):
            tall_table(options, truth == "dense").to_csv(largest[truth], index=False)
            summary, seconds, _ = measured_fit(
                bench, bench.cenote, "partial_pooling", largest[truth]
            )
            print_row([truth, options, f"{seconds:.1f}", verdict(summary)])
    if not bench.earlier:
        return

    def one_chain(table: Path) -> float:
        flags = ["--chains", 1, "--draws", 1000, "--seed", 1, "-o", table.with_suffix(".nc")]
        return cost_of(bench.earlier, "fit", "partial_pooling", table, *flags).cpu_seconds

    print_header(["Truth", "Earlier, one chain, CPU s"])
    with ThreadPoolExecutor(len(largest)) as pool:
        for truth, seconds in zip(largest, pool.map(one_chain, largest.values()), strict=True):
            print_row([truth, f"{seconds:.0f}"])


def report_settings(bench: Workbench) -> None:
    rng, settings = np.random.default_rng(1), 1000
    x, setting = rng.integers(0, 2, (20 * settings, 10)), np.arange(20 * settings) % settings
    effects = rng.normal(0, 1, 10) * rng.normal(1, 0.5, (settings, 10))
    y = (x * effects[setting]).sum(1) + rng.normal(0, 0.5, len(x))
    rows = pd.DataFrame(x).add_prefix("o").assign(setting=[f"s{i}" for i in setting], y=y)
    fit = bench.scratch / "settings.nc"
    bench.run(
        "cenote",
        "fit",
        "partial_pooling",
        systems.saved(bench, rows),
        "--draws",
        1000,
        "--seed",
        1,
        "-o",
        fit,
    )
    print_header(["With 1,000 settings", "Seconds"])
    for words in (["coverage", fit], ["report", fit, "-o", bench.scratch / "page.html"]):
        print_row([words[0], f"{bench.run('cenote', *words)[1]:.1f}"])


def sample_of(bench: Workbench, system: Path, rows_an_option: int, seed: int) -> list[object]:
    rows = pd.read_csv(system)
    count = rows_an_option * systems.option_count(bench, rows)
    sample = rows.groupby("workload").sample(count, random_state=seed)
    return [systems.saved(bench, sample), *systems.binding(rows)]


def report_interactions(bench: Workbench, measured: list[Path]) -> None:
    print_header(["interactions", "ESS a second", "R-hat / bulk / tail", "Times earlier"])
    for system in (path for path in measured if path.stem in ("x264", "xz", "vp9")):
        words = ["interactions", *sample_of(bench, system, 3, seed=2), "--draws", 1000]
        runs = [measured_fit(bench, it, *words) for it in (bench.cenote, bench.earlier) if it]
        ours, *earlier = (summary.ess_bulk.min() / seconds for summary, seconds, _ in runs)
        print_row(
            [
                system.stem,
                f"{ours:.0f}",
                verdict(runs[0][0]),
                *(f"{ours / it:.1f}" for it in earlier),
            ]
        )


def report_few_rows(bench: Workbench, measured: list[Path]) -> None:
    print_header(["One row an option", "Fits of five without a warning"])
    for system in measured:
        passed = 0
        for seed in range(1, 6):
            words = [
                "fit",
                "partial_pooling",
                *sample_of(bench, system, 1, seed),
                "--seed",
                1,
                "--strict",
            ]
            command = [bench.cenote, *words, "-o", bench.scratch / "many.nc"]
            passed += (
                subprocess.run(list(map(str, command)), capture_output=True, check=False).returncode
                == 0
            )
        print_row([system.stem, passed])


def report_rare_mode(bench: Workbench, table: Path) -> None:
    """In h2-3, where the spread of RECOMPILE_ALWAYS may explain what its mean usually does."""

    def shares(*flags: object) -> np.ndarray:
        fit = bench.scratch / "many.nc"
        bench.run(
            "cenote",
            "fit",
            "partial_pooling",
            table,
            "--set",
            "noise_floor=0",
            "--keep",
            "beta_mu",
            *flags,
            "-o",
            fit,
        )
        with xr.open_dataset(fit, group="posterior", engine="h5netcdf") as draws:
            return np.asarray((draws.beta_mu.sel(option="RECOMPILE_ALWAYS") > -0.3).mean("draw"))

    long = ["--chains", 12, "--draws", 50_000, "--no-rewrite", "jump", "--no-rewrite", "shorten"]
    runs = {
        "12 seeds": np.array([shares("--seed", seed).mean() for seed in range(1, 13)]),
        "12 long chains of plain NUTS": shares("--seed", 100, *long),
    }
    print_header(["Rare mode", "Share", "Standard error", "Least", "Most"])
    for name, run in runs.items():
        figures = (run.mean(), run.std(ddof=1) / np.sqrt(len(run)), run.min(), run.max())
        print_row([name, *(f"{figure:.2%}" for figure in figures)])
