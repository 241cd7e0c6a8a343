"""Suites of benchmarks and histories of them, generated with known steps."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

BENCHMARKS = 200
REPEATS = 5
BETWEEN_RUNS = 0.005
MACHINES = {"m0": 0.0, "m1": 0.04, "m2": 0.08}  # how much slower each is, as a logarithm
UNDONE_AFTER = 3
# The sd of the noise's logarithm. 19 benchmarks in 20 have from 1.5% to 2.7%, or 1.1% to 3.6%.
NEAR, WIDE = 0.15, 0.3


@dataclass(frozen=True)
class Step:
    benchmark: str
    commit: int  # the first at the new level
    size: float  # as a logarithm


class Suite:
    """Benchmarks from a microsecond to a second, each with its own noise and share of outliers."""

    def __init__(
        self, rng: np.random.Generator, spread: float = NEAR, size: int = BENCHMARKS
    ) -> None:
        self.rng = rng
        self.names = [f"b{i:03d}" for i in range(size)]
        self.base = rng.uniform(np.log(1e-6), 0, size)
        self.noise = 0.02 * np.exp(rng.normal(0, spread, size))
        self.outliers = rng.uniform(0.02, 0.1, size)

    def run(self, change: np.ndarray | float = 0.0) -> pd.DataFrame:
        """One run of every benchmark, slower by `change`. An outlier is 5% to 50% slower."""
        rng, shape = self.rng, (len(self.names), REPEATS)
        level = self.base + change + rng.normal(0, BETWEEN_RUNS, shape[0])
        is_slow = rng.random(shape) < self.outliers[:, None]
        noise = self.noise[:, None] * rng.normal(size=shape)
        time = np.exp(level[:, None] + noise) * (1 + is_slow * rng.uniform(0.05, 0.5, shape))
        return pd.DataFrame({"benchmark": np.repeat(self.names, REPEATS), "time": time.ravel()})


def planted_steps(suite: Suite, commits: int) -> list[Step]:
    """Ten, of 3% to 30%. The second undoes the first, and two are at the last commit."""
    rng = suite.rng
    names = rng.choice(suite.names, 9, replace=False)
    sizes = np.log1p(np.exp(rng.uniform(np.log(0.03), np.log(0.3), 9))) * rng.choice([-1, 1, 1], 9)
    at = [*rng.integers(2, commits - UNDONE_AFTER - 1, 7), commits - 1, commits - 1]
    steps = [Step(str(n), int(t), float(s)) for n, t, s in zip(names, at, sizes, strict=True)]
    first = steps[0]
    return [first, Step(first.benchmark, first.commit + UNDONE_AFTER, -first.size), *steps[1:]]


def history(suite: Suite, commits: int, steps: list[Step]) -> pd.DataFrame:
    """Each commit is run once, on a machine drawn at random. `shift` is that run's common shift."""
    change = np.zeros((commits, len(suite.names)))
    for step in steps:
        change[step.commit :, suite.names.index(step.benchmark)] += step.size
    runs = []
    for commit in range(commits):
        machine = str(suite.rng.choice(list(MACHINES)))
        shift = MACHINES[machine] + suite.rng.normal(0, BETWEEN_RUNS)
        run = suite.run(change[commit] + shift)
        runs.append(run.assign(commit=f"c{commit:03d}", machine=machine, shift=shift))
    return pd.concat(runs, ignore_index=True)
