"""Mixed models: Cenote beside CmdStan, lme4 and an earlier Cenote, in CPU seconds on one core."""

import os
import statistics
import subprocess
import tempfile
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from agreement import disagreements, draws_of_fit
from mixed_cases import CASES
from race import one_process_a_core
from samplers import CHAINS, DRAWS
from workbench import ONE_THREAD, ROOT, Workbench, cost_of, print_header, print_row


@dataclass
class Score:
    seconds: float
    ess: float  # the least, in the bulk
    rhat: float
    divergences: int
    agrees: bool = True

    @staticmethod
    def of(seconds: float, draws: list[np.ndarray], chains: int, divergences: int) -> "Score":
        from arviz_stats.base import array_stats

        columns = np.concatenate([values.reshape(chains, DRAWS, -1) for values in draws], axis=2)
        columns = columns[:, :, columns.std(axis=(0, 1)) > 1e-6]  # not a correlation's diagonal
        ess = array_stats.ess(columns, chain_axis=0, draw_axis=1).min()
        rhat = array_stats.rhat(columns, chain_axis=0, draw_axis=1).max() if chains > 1 else np.nan
        return Score(seconds, float(ess), float(rhat), divergences)

    def speed(self) -> float:
        return self.ess / self.seconds

    def __str__(self) -> str:
        figures = f"{self.speed():.4g} / {self.rhat:.3f} / {self.divergences}"
        return figures if self.agrees else f"**disagrees**: {figures}"


def child_seconds() -> float:
    return os.times().children_user + os.times().children_system


def fit_command(program: Path, words: list[object], seed: int, output: Path) -> list[object]:
    flags = f"--chains {CHAINS} --draws {DRAWS} --threads 1 --seed {seed} --quiet"
    return [program, "fit", *words, *flags.split(), "-o", output]


def cenote(program: Path, words: list[object], seed: int, reference: pd.DataFrame) -> Score:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "fit.nc")
        seconds = cost_of(*fit_command(program, words, seed, output)).cpu_seconds
        draws = draws_of_fit(output)
        with xr.open_dataset(output, group="sample_stats", engine="h5netcdf") as stats:
            score = Score.of(seconds, list(draws.values()), CHAINS, int(stats["diverging"].sum()))
    score.agrees = not disagreements(draws, reference)
    return score


def cmdstan(bench: Workbench, name: str, table: Path) -> Score:
    case, model = CASES[name], bench.stan_model("mixed")
    chains = 1 if case.is_too_long_for_stan else CHAINS
    data = case.stan_data(pd.read_csv(table))
    with tempfile.TemporaryDirectory() as folder:
        start = child_seconds()
        fit = model.sample(
            data,
            chains=chains,
            parallel_chains=1,
            iter_sampling=DRAWS,
            seed=1,
            show_progress=False,
            output_dir=folder,
        )
        seconds = child_seconds() - start
        return Score.of(
            seconds,
            case.stan_draws(fit),
            chains,
            int(np.sum(fit.method_variables()["divergent__"])),
        )


def lme4_seconds(name: str, table: Path) -> float:
    """Of the fit alone, without starting R or reading the table."""
    code = (
        "library(lme4); rows <- read.csv(commandArgs(TRUE)); "
        f"cat(sum(system.time({CASES[name].lme4_call()})[1:2]))"
    )
    command = ["Rscript", "-e", code, str(table)]
    result = subprocess.run(
        command, capture_output=True, text=True, check=True, env=os.environ | ONE_THREAD
    )
    return float(result.stdout.split()[-1])


def median_score(runs: "list[Future[Score]]") -> Score:
    return sorted((run.result() for run in runs), key=Score.speed)[(len(runs) - 1) // 2]


def beside(ours: Score, theirs: "Future[Score] | None") -> list[str]:
    if theirs is None:
        return ["", ""]
    return [str(theirs.result()), f"{ours.speed() / theirs.result().speed():.1f}"]


def report_race(bench: Workbench, folder: Path, names: list[str], seeds: int, jobs: int) -> None:
    bench.stan_model("mixed")
    references = pd.read_csv(folder / "reference.csv", index_col="parameter")
    tables = {name: folder / "data" / f"{name}.csv" for name in names}
    with one_process_a_core(jobs) as pool:

        def fit(program: Path, name: str, seed: int) -> "Future[Score]":
            words: list[object] = [folder / "programs" / f"{name}.pool", tables[name]]
            return pool.submit(cenote, program, words, seed, references[references.case == name])

        longest_first = sorted(names, key=lambda name: -tables[name].stat().st_size)
        stan = {name: pool.submit(cmdstan, bench, name, tables[name]) for name in longest_first}
        earlier = {name: fit(bench.earlier, name, 1) for name in longest_first if bench.earlier}
        lme4 = {name: pool.submit(lme4_seconds, name, tables[name]) for name in names}
        ours = {name: [fit(bench.cenote, name, i + 1) for i in range(seeds)] for name in names}

        peers = ["CmdStan", "Times CmdStan", "Earlier", "Times earlier"]
        print_header(["Case", "Cenote", "ESS", *peers, "Cenote, s", "lme4, s", "Times as long"])
        ratios = []
        for name in names:
            own, point = median_score(ours[name]), lme4[name].result()
            ratios.append(own.speed() / stan[name].result().speed() if own.agrees else 0)
            speeds = [*beside(own, stan[name]), *beside(own, earlier.get(name))]
            times = [f"{own.seconds:.2f}", f"{point:.2f}", f"{own.seconds / point:.1f}"]
            print_row([name, own, f"{own.ess:.0f}", *speeds, *times])
    print(f"\nBeside CmdStan: median {statistics.median(ratios):.0f} times.")


def other_noise(bench: Workbench, table: Path) -> dict[str, list[object]]:
    """partial_pooling with another likelihood. The table is scaled already."""
    source = (ROOT / "stdlib_models" / "partial_pooling.pool").read_text()
    source = source.replace(" with standardize(setting)", "").strip()
    rows = pd.read_csv(table)
    limit = float(rows.y.quantile(0.9))
    variants = {
        "Student's t": (source.replace("y ~ normal(", "y ~ student_t(4, "), rows),
        "a tenth censored": (
            f"{source} censored above {limit}",
            rows.assign(y=rows.y.clip(upper=limit)),
        ),
    }
    words: dict[str, list[object]] = {}
    for number, (name, (program, data)) in enumerate(variants.items()):
        path = bench.scratch / f"noise{number}.pool"
        path.write_text(program)
        data.to_csv(path.with_suffix(".csv"), index=False)
        words[name] = [path, path.with_suffix(".csv")]
    return words


def report_other_noise(bench: Workbench, table: Path, seeds: int, jobs: int) -> None:
    cases, no_reference = other_noise(bench, table), pd.DataFrame()
    with one_process_a_core(jobs) as pool:

        def fit(program: Path, name: str, seed: int) -> "Future[Score]":
            return pool.submit(cenote, program, cases[name], seed, no_reference)

        earlier = {name: fit(bench.earlier, name, 1) for name in cases if bench.earlier}
        ours = {name: [fit(bench.cenote, name, i + 1) for i in range(seeds)] for name in cases}
        print_header([table.stem, "Cenote", "ESS", "Earlier", "Times earlier"])
        for name in cases:
            own = median_score(ours[name])
            print_row([name, own, f"{own.ess:.0f}", *beside(own, earlier.get(name))])


def crossed_rows(count: int) -> pd.DataFrame:
    """In the proportions of insteval, with raters and items paired at random."""
    rng = np.random.default_rng(1)
    raters, items = count // 25, count // 65
    rows = pd.DataFrame(
        {"rater": np.arange(count) % raters, "item": rng.integers(items, size=count)}
    )
    rows["x"] = rng.integers(2, size=count)
    effects = rng.normal(0, 0.3, raters)[rows.rater] + rng.normal(0, 0.5, items)[rows["item"]]
    return rows.assign(y=(0.2 * rows.x + effects + rng.normal(size=count)).round(4))


def report_scaling(bench: Workbench) -> None:
    print_header(["Rows", "CPU s", "ms a draw", "Times the first", "Peak MB", "Least ESS"])
    table, output = bench.scratch / "crossed.csv", bench.scratch / "crossed.nc"
    times = []
    for count in (100_000, 1_000_000):
        crossed_rows(count).to_csv(table, index=False)
        words: list[object] = ["y ~ x + (1 | rater) + (1 | item)", table]
        cost = cost_of(*fit_command(bench.cenote, words, 1, output))
        seconds = cost.cpu_seconds
        times.append(seconds)
        ess = bench.table("summary", output).ess_bulk.min()
        figures = [
            f"{seconds:.1f}",
            f"{1e3 * seconds / (CHAINS * DRAWS):.2f}",
            f"{seconds / times[0]:.1f}",
        ]
        print_row([count, *figures, f"{cost.megabytes:.0f}", f"{ess:.0f}"])
