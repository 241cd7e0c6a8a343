"""Whether the measurements that `suggest` asks for teach more than as many random ones."""

from pathlib import Path

import numpy as np
import pandas as pd
from accuracy import REPETITIONS
from systems import binding, option_count, saved
from workbench import Workbench, print_header, print_row

MODEL = "multiplicative"
MOST_CANDIDATES = MOST_TEST_ROWS = 3000


def scores(bench: Workbench, train: pd.DataFrame, test: pd.DataFrame) -> pd.Series:
    flags = ["--alpha", "all", "--repetitions", 1, "--scores", bench.scratch / "scores"]
    flags += ["--test", saved(bench, test, "test"), *binding(train)]
    return bench.table("evaluate", MODEL, saved(bench, train), *flags).iloc[0]


def suggested(bench: Workbench, first: pd.DataFrame, pool: pd.DataFrame, seed: int) -> pd.DataFrame:
    fit = bench.scratch / "fit.nc"
    flags = ["--chains", 2, "--draws", 1000, "--seed", seed, "-o", fit, *binding(first)]
    bench.run("cenote", "fit", MODEL, saved(bench, first), *flags)
    unmeasured = saved(bench, pool.iloc[:, :-1].assign(number=pool.index))
    return pool.loc[bench.table("suggest", fit, unmeasured, "-n", len(first)).number]


def trial(bench: Workbench, rows: pd.DataFrame, batch: int, seed: int) -> tuple[float, float]:
    """Each workload starts with `batch` rows, and both ways then double the whole."""
    rows = rows.sample(frac=1, random_state=seed)
    first = rows.groupby("workload").head(batch)
    rest = rows.drop(first.index)
    pool, test = rest.iloc[::2][:MOST_CANDIDATES], rest.iloc[1::2][:MOST_TEST_ROWS]
    random, chosen = pool.groupby("workload").head(batch), suggested(bench, first, pool, seed)
    by_chance, by_choice = (scores(bench, pd.concat([first, it]), test) for it in (random, chosen))
    return by_chance.pmape, by_choice.pmape


def report(bench: Workbench, systems: list[Path]) -> None:
    print_header(["System", "pMAPE, random", "Suggested", "Ratio", "Trials won"])
    ratios = []
    for system in systems:
        rows = pd.read_csv(system)
        batch = option_count(bench, rows) // 2
        trials = np.array([trial(bench, rows, batch, seed) for seed in range(1, REPETITIONS + 1)])
        random, chosen = trials.mean(0)
        ratios.append(chosen / random)
        won = f"{(trials[:, 1] < trials[:, 0]).sum()} of {len(trials)}"
        print_row([system.stem, f"{random:.1f}", f"{chosen:.1f}", f"{ratios[-1]:.2f}", won])
    print(f"\nGeometric mean of the ratios: {np.exp(np.log(ratios).mean()):.2f}.")
