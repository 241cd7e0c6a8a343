"""Effective draws a second: Cenote beside its peers."""

import multiprocessing
import os
import statistics
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing.queues import Queue

from cases import Case
from samplers import CENOTE, CHAINS, DEFAULTS, DRAWS, PEERS, Run, Sampler, Settings
from workbench import Workbench, print_header, print_row

# A peer whose first run is this many times behind another's gets no more seeds.
OUT_OF_REACH = 3

# Every ratio is stated to this peer too, so it runs all seeds.
YARDSTICK = "cmdstan"

Entry = tuple[str, Settings]


def take_a_core(cores: "Queue[int]") -> None:
    os.sched_setaffinity(0, {cores.get()})


@contextmanager
def one_process_a_core(jobs: int) -> Iterator[ProcessPoolExecutor]:
    context = multiprocessing.get_context("spawn")
    cores: Queue[int] = context.Queue()
    for core in sorted(os.sched_getaffinity(0))[-jobs:]:
        cores.put(core)
    with ProcessPoolExecutor(jobs, context, take_a_core, (cores,)) as pool:
        yield pool


def score(run: Run) -> float:
    return run.ess_a_second


def median_run(runs: Sequence["Future[Run]"]) -> Run:
    return sorted((run.result() for run in runs), key=score)[(len(runs) - 1) // 2]


class Race:
    """All runs of one case. A peer scores the better of its settings."""

    def __init__(self, pool: ProcessPoolExecutor, bench: Workbench, case: Case) -> None:
        self.pool, self.bench, self.case = pool, bench, case
        self.ours: list[Future[Run]] = []
        self.theirs: dict[Entry, list[Future[Run]]] = {}

    def submit(
        self, sampler: Sampler, settings: Settings, seed: int, limit: float | None = None
    ) -> "Future[Run]":
        return self.pool.submit(sampler.run, self.bench, self.case, seed, settings, limit)

    def leading_score(self) -> float:
        return max((score(runs[0].result()) for runs in self.theirs.values()), default=0)

    def run_first_seed(self, peers: list[str], choices: list[Settings]) -> None:
        for peer in peers:
            # The least ESS here stays below the draws, so a run that takes longer cannot lead.
            leading = self.leading_score() if PEERS[peer].is_stopped_when_behind else 0
            limit = CHAINS * DRAWS / leading if leading else None
            for settings in choices:
                self.theirs[peer, settings] = [self.submit(PEERS[peer], settings, 1, limit)]

    def run_other_seeds(self, seeds: int) -> None:
        leading = self.leading_score()
        for (peer, settings), runs in self.theirs.items():
            first = runs[0].result()
            has_disagreed = score(first) == 0 and not first.was_stopped
            if peer == YARDSTICK or has_disagreed or OUT_OF_REACH * score(first) >= leading:
                runs += [self.submit(PEERS[peer], settings, seed) for seed in range(2, seeds + 1)]
        self.ours = [self.submit(CENOTE, DEFAULTS, seed) for seed in range(1, seeds + 1)]

    def result_of(self, peer: str) -> tuple[Run, int]:
        """With the number of its seeds."""
        entries = [runs for (name, _), runs in self.theirs.items() if name == peer]
        best = max(entries, key=lambda runs: score(median_run(runs)))
        return median_run(best), len(best)


def installed(peers: list[str]) -> list[str]:
    for peer in peers:
        if missing := PEERS[peer].missing_packages():
            print(f"{peer} does not run: {', '.join(missing)} could not be installed.")
    return [peer for peer in peers if not PEERS[peer].missing_packages()]


def cell(run: Run, is_one_of_several_seeds: bool = False) -> str:
    figures = f"{run.ess_a_second:.4g} / {run.rhat:.2f} / {run.divergences}"
    return "stopped" if run.was_stopped else figures + ("*" if is_one_of_several_seeds else "")


def run(
    bench: Workbench,
    cases: list[Case],
    peers: list[str],
    choices: list[Settings],
    seeds: int,
    jobs: int,
) -> None:
    peers = installed(peers)
    for program in {case.stan_program for case in cases if YARDSTICK in peers}:
        bench.stan_model(program)
    rivals = [YARDSTICK] * (YARDSTICK in peers) + ["the best"] * (peers != [YARDSTICK])
    print_header(["Case", "Cenote", *peers, *(f"Times {rival}" for rival in rivals)])
    ratios: dict[str, list[float]] = {rival: [] for rival in rivals}

    def started(case: Case) -> Race:
        race = Race(pool, bench, case)
        race.run_first_seed(peers, choices)
        race.run_other_seeds(seeds)
        return race

    with one_process_a_core(jobs) as pool, ThreadPoolExecutor(jobs) as starters:
        for race in starters.map(started, cases):
            ours, theirs = median_run(race.ours), {peer: race.result_of(peer) for peer in peers}
            scores = {peer: score(run) for peer, (run, _) in theirs.items()}
            cells = [cell(run, count < seeds) for run, count in theirs.values()]
            for rival in rivals:
                if pace := scores.get(rival, max(scores.values())):
                    ratios[rival].append(score(ours) / pace)
                cells.append(f"{ratios[rival][-1]:.1f}" if pace else "none agrees")
            print_row([race.case.name, cell(ours), *cells])
    for rival, values in ratios.items():
        if not values:
            continue
        median = statistics.median(values)
        print(f"\nBeside {rival}: median {median:.1f} times, least {min(values):.1f} times.")
