"""How well gate and changes find what was planted, beside benchstat's test and Apache Otava."""

import hashlib
import io
import itertools
import json
import lzma
import multiprocessing
import re
import subprocess
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import pandas as pd
from histories import MACHINES, NEAR, REPEATS, WIDE, Step, Suite, history, planted_steps
from scipy import stats
from workbench import Workbench, print_header, print_row

SUITES = 100
HISTORIES = 20
COMMITS = 60
THRESHOLD = 0.02
WITHIN = 2  # a step is found if it is listed within this many commits
Found = list[tuple[str, int, float]]


def by_gate(bench: Workbench, old: pd.DataFrame, new: pd.DataFrame) -> tuple[set[str], float]:
    """The benchmarks that fail, and the seconds."""
    files = [bench.scratch / "old.csv", bench.scratch / "new.csv"]
    for side, file in zip((old, new), files, strict=True):
        side.to_csv(file, index=False)
    start = time.perf_counter()
    command = [str(bench.cenote), "gate", *map(str, files), "--format", "csv"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    table = pd.read_csv(io.StringIO(result.stdout))
    return set(table.benchmark[table.verdict == "slower"]), seconds


def by_ranks(old: pd.DataFrame, new: pd.DataFrame) -> set[str]:
    """Mann and Whitney's test at 5%, as benchstat has it, and medians beyond the threshold."""
    before, after = (np.stack(it.groupby("benchmark").time.apply(np.array)) for it in (old, new))
    differs = stats.mannwhitneyu(before, after, axis=1, method="exact").pvalue < 0.05
    is_slower = np.median(after, axis=1) > (1 + THRESHOLD) * np.median(before, axis=1)
    return set(np.unique(old.benchmark)[differs & is_slower])


def report_gate(bench: Workbench) -> None:
    methods = ["gate catches", "blames another", "Mann-Whitney catches", "blames another"]
    print_header([f"{SUITES} suites", *methods, "longest s"])
    cases = {
        "unchanged": (0, False, NEAR),
        "unchanged, slower runner": (0, True, NEAR),
        "one 10% slower, any runner": (0.1, True, NEAR),
        "the same, with noise that differs more": (0.1, True, WIDE),
    }
    for number, (name, (slowdown, may_differ, spread)) in enumerate(cases.items()):
        rows = []
        for seed in range(SUITES):
            suite = Suite(np.random.default_rng([number, seed]), spread)
            shifts = list(MACHINES.values())[0 if slowdown else 1 :]
            change = np.full(len(suite.names), suite.rng.choice(shifts) if may_differ else 0.0)
            change[0] += np.log1p(slowdown)
            planted = {suite.names[0]} if slowdown else set()
            old, new = suite.run(), suite.run(change)
            ours, seconds = by_gate(bench, old, new)
            theirs = by_ranks(old, new)
            outcomes = [ours & planted, ours - planted, theirs & planted, theirs - planted]
            rows.append([*map(bool, outcomes), seconds])
        shares = [f"{it:.0%}" for it in np.mean(rows, axis=0)[:4]]
        print_row([name, *shares, f"{np.max(rows, axis=0)[4]:.1f}"])


def by_changes(bench: Workbench, runs: pd.DataFrame) -> tuple[Found, float]:
    file = bench.scratch / "history.csv"
    runs.drop(columns="shift").to_csv(file, index=False)
    text, seconds = bench.run("cenote", "changes", file, "--runner", "machine", "--format", "csv")
    table = pd.read_csv(io.StringIO(text))
    return [(it.benchmark, int(it.commit[1:]), it.change) for it in table.itertuples()], seconds


def by_otava(runs: pd.DataFrame) -> Found:
    """At its defaults, on each run's median, with the same threshold."""
    from otava.analysis import compute_change_points

    found = []
    for name, series in runs.groupby(["benchmark", "commit"]).time.median().groupby(level=0):
        points, _ = compute_change_points(
            list(series), window_len=50, max_pvalue=0.001, min_magnitude=THRESHOLD
        )
        found += [(str(name), it.index, it.stats.mean_2 - it.stats.mean_1) for it in points]
    return found


def score(found: Found, steps: list[Step]) -> tuple[int, int]:
    """How many are true, and how many false."""
    true = sum(
        any(
            name == it.benchmark and abs(commit - it.commit) <= WITHIN and size * it.size > 0
            for name, commit, size in found
        )
        for it in steps
    )
    return true, len(found) - true


def planted_history(seed: int, commits: int) -> tuple[pd.DataFrame, list[Step]]:
    suite = Suite(np.random.default_rng([commits, seed]))
    steps = planted_steps(suite, commits)
    return history(suite, commits, steps), steps


def report_changes(bench: Workbench) -> None:
    print_header([f"{HISTORIES} histories of ten steps", "true steps", "false steps"])
    scores, times = [], []
    for seed in range(HISTORIES):
        runs, steps = planted_history(seed, COMMITS)
        ours, seconds = by_changes(bench, runs)
        unshifted = runs.assign(time=runs.time / np.exp(runs["shift"]))
        scores.append([score(it, steps) for it in (ours, by_otava(runs), by_otava(unshifted))])
        times.append(seconds)
    methods = ("changes", "Otava", "Otava, given each run's shift")
    for method, counts in zip(methods, np.sum(scores, axis=0), strict=True):
        print_row([method, *counts])
    print(f"\nchanges took from {min(times):.1f} to {max(times):.1f} s.")


def report_long_history(bench: Workbench) -> None:
    print_header(["commits", "s", "true steps", "false steps"])
    for commits in (COMMITS, 10 * COMMITS):
        runs, steps = planted_history(0, commits)
        found, seconds = by_changes(bench, runs)
        print_row([commits, f"{seconds:.1f}", *score(found, steps)])


def real_suite() -> dict[str, Callable[[], object]]:
    """Forty small pieces of work, from a fraction of a millisecond to some milliseconds."""
    rng = np.random.default_rng(1)
    works: dict[str, Callable[[], object]] = {}
    for size in (2000, 4000, 8000, 16000, 32000):
        numbers = rng.random(size)
        text = json.dumps(list(numbers[: size // 4]))
        square = rng.random((int(size**0.5),) * 2)
        kinds: dict[str, Callable[[], object]] = {
            "sort": partial(sorted, list(numbers)),
            "parse": partial(json.loads, text),
            "deflate": partial(zlib.compress, text.encode()),
            "lzma": partial(lzma.compress, text.encode()[: size // 2], preset=1),
            "hash": partial(hashlib.sha512, text.encode() * 10),
            "match": partial(re.findall, r"\d*7\d", text),
            "fft": partial(np.fft.fft, np.tile(numbers, 8)),
            "product": partial(np.einsum, "ij,jk", square, square),
        }
        works |= {f"{kind}/{size}": work for kind, work in kinds.items()}
    return works


def keep_busy(seed: int) -> None:
    """In bursts of up to a second, with pauses as long."""
    rng = np.random.default_rng(seed)
    memory = rng.random(4_000_000)
    while True:
        end = time.perf_counter() + rng.uniform(0, 1)
        while time.perf_counter() < end:
            np.sort(memory[: rng.integers(len(memory))])
        time.sleep(rng.uniform(0, 1))


@contextmanager
def varying_load() -> Iterator[None]:
    loads = [multiprocessing.Process(target=keep_busy, args=(seed,)) for seed in range(2)]
    for load in loads:
        load.start()
    try:
        yield
    finally:
        for load in loads:
            load.kill()


def run_real_suite(is_interleaved: bool, slowed: str = "") -> pd.DataFrame:
    """A repeat is three calls. The benchmark that is `slowed` makes six."""
    works = real_suite()
    order = list(works) * REPEATS if is_interleaved else np.repeat(list(works), REPEATS)
    rows = []
    for name in order:
        works[name]()
        start = time.perf_counter()
        for _ in range(6 if name == slowed else 3):
            works[name]()
        rows.append((name, time.perf_counter() - start))
    return pd.DataFrame(rows, columns=["benchmark", "time"])


def report_real_noise(bench: Workbench) -> None:
    runs_in_all = 20
    print_header(
        ["repeats", "gate fails", "Mann-Whitney fails", "gate catches 2x", "Mann-Whitney catches"],
    )
    slowed = list(real_suite())[::4]
    for name, is_interleaved in (("one after another", False), ("interleaved", True)):
        with varying_load():
            runs = [run_real_suite(is_interleaved) for _ in range(runs_in_all)]
            planted = [run_real_suite(is_interleaved, it) for it in slowed]
        pairs = list(itertools.pairwise(runs))
        trials = list(zip(slowed, runs[-len(slowed) :], planted, strict=True))
        outcomes = (
            [bool(by_gate(bench, *pair)[0]) for pair in pairs],
            [bool(by_ranks(*pair)) for pair in pairs],
            [it in by_gate(bench, old, new)[0] for it, old, new in trials],
            [it in by_ranks(old, new) for it, old, new in trials],
        )
        print_row([name, *(f"{sum(it)} of {len(it)}" for it in outcomes)])
