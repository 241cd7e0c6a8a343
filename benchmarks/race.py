"""Effective draws a second on HyPerf's partial pooling: one thread, four chains of 1,000 draws.

Cenote runs at its defaults and pays for compiling and for writing its fit. A peer's compiling is
not counted, and it scores the better of its defaults and the settings of HyPerf's authors.
"""

import io
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats.base import array_stats
from workbench import Workbench, print_header, print_row, stan_data

CHAINS, DRAWS, PEER_WARMUP = 4, 1000, 1000
PEER_ACCEPTANCE_RATES = (0.8, 0.9)
PARAMETERS = (
    "alpha_mu",
    "alpha_sd",
    "b",
    "beta_mu",
    "beta_sd",
    "sigma_mu",
    "alpha",
    "beta",
    "sigma",
)
# A run of ours counts only if each mean is within this many standard deviations of the reference,
# and each standard deviation within this share.
TOLERANCE = 0.15


@dataclass
class Run:
    ess_a_second: float
    rhat: float
    divergences: int

    @staticmethod
    def of(seconds: float, draws: list[np.ndarray], divergences: int) -> "Run":
        """Each array of draws has one chain after another along its leading axes."""
        columns = np.concatenate([values.reshape(CHAINS, DRAWS, -1) for values in draws], axis=2)
        ess = array_stats.ess(columns, chain_axis=0, draw_axis=1).min()
        rhat = array_stats.rhat(columns, chain_axis=0, draw_axis=1).max()
        return Run(float(ess) / seconds, float(rhat), divergences)

    def cells(self) -> list[str]:
        return [f"{self.ess_a_second:.4g}", f"{self.rhat:.3f}", str(self.divergences)]


def agrees(summary: str, reference: pd.DataFrame) -> bool:
    ours = pd.read_csv(io.StringIO(summary), index_col="parameter").loc[reference.index]
    shift = (ours["mean"] - reference["mean"]).abs() / reference.sd
    return bool(max(shift.max(), (ours.sd / reference.sd - 1).abs().max()) <= TOLERANCE)


def cenote(bench: Workbench, table: Path, seed: int, reference: pd.DataFrame) -> Run:
    output = bench.scratch / "fit.nc"
    flags = f"--chains {CHAINS} --draws {DRAWS} --threads 1 --seed {seed}"
    flags += " --set noise_floor=0 --format csv"
    summary, seconds = bench.run(
        "cenote", "fit", "partial_pooling", table, *flags.split(), "-o", output
    )
    with xr.open_datatree(output, engine="h5netcdf") as fit:
        draws = [fit["posterior"][name].to_numpy() for name in PARAMETERS]
        run = Run.of(seconds, draws, int(fit["sample_stats"]["diverging"].sum()))
    return run if agrees(summary, reference) else Run(0, run.rhat, run.divergences)


def cmdstan(bench: Workbench, table: Path, seed: int, acceptance: float) -> Run:
    model, data = bench.stan_model, stan_data(table)
    start = time.perf_counter()
    fit = model.sample(
        data,
        chains=CHAINS,
        parallel_chains=1,
        iter_warmup=PEER_WARMUP,
        iter_sampling=DRAWS,
        adapt_delta=acceptance,
        seed=seed,
        show_progress=False,
    )
    seconds = time.perf_counter() - start
    return Run.of(
        seconds, [fit.stan_variable(name) for name in PARAMETERS], int(fit.divergences.sum())
    )


PEERS: dict[str, Callable[[Workbench, Path, int, float], Run]] = {"cmdstan": cmdstan}


def score(run: Run) -> float:
    return run.ess_a_second


def median_run(runs: list[Run]) -> Run:
    return sorted(runs, key=score)[(len(runs) - 1) // 2]


def run(
    bench: Workbench, tables: list[Path], reference_file: Path, peers: list[str], seed_count: int
) -> None:
    references = pd.read_csv(reference_file, index_col="parameter")
    seeds = range(1, seed_count + 1)
    names = ["Table", "Cenote, ESS/s", "R-hat", "Divergences"]
    for peer in peers:
        names += [f"{peer}, ESS/s", "R-hat", "Divergences", "Faster by"]
    print_header(names)
    ratios: dict[str, list[float]] = {peer: [] for peer in peers}
    for table in tables:
        reference = references[references.table == table.stem]
        ours = median_run([cenote(bench, table, seed, reference) for seed in seeds])
        cells = [table.stem, *ours.cells()]
        for peer in peers:
            by_setting = [
                median_run([PEERS[peer](bench, table, seed, acceptance) for seed in seeds])
                for acceptance in PEER_ACCEPTANCE_RATES
            ]
            theirs = max(by_setting, key=score)
            ratios[peer].append(ours.ess_a_second / theirs.ess_a_second)
            cells += [*theirs.cells(), f"{ratios[peer][-1]:.1f}"]
        print_row(cells)
    for peer, values in ratios.items():
        median = statistics.median(values)
        print(f"\nBeside {peer}: median {median:.1f} times, least {min(values):.1f} times.")
