"""tune beside random search, Optuna and SMAC; the time to choose a batch; the runner's clock."""

import json
import statistics
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from systems import option_count
from workbench import Workbench, print_header, print_row

Values = dict[str, float]


@dataclass
class Replay:
    """A system's table as the program under test."""

    configurations: pd.DataFrame
    costs: pd.DataFrame  # a column for each workload; less is better
    runs_a_workload: int
    folder: Path

    @classmethod
    def of(cls, bench: Workbench, system: Path) -> "Replay":
        rows = pd.read_csv(system)
        outcome = rows.columns[-1]
        varies = rows.groupby("workload").nunique().max() > 1
        options = [name for name in rows.columns[1:-1] if varies[name]]
        wide = rows.pivot_table(outcome, options, "workload").dropna()
        costs = (1 / wide if outcome == "throughput" else wide).reset_index(drop=True)
        costs.columns = [f"w{number}" for number in range(costs.shape[1])]
        folder = bench.scratch / system.stem
        replay = cls(wide.index.to_frame(index=False), costs, option_count(bench, rows), folder)
        replay.write_space()
        return replay

    def write_space(self) -> None:
        """The command looks its cost up."""
        self.folder.mkdir(exist_ok=True)
        cells = self.configurations.astype(str)
        cells.to_csv(self.folder / "valid.csv", index=False)
        keys = ":" + cells.agg(",".join, axis=1) + ": "
        for workload, costs in self.costs.items():
            (self.folder / str(workload)).write_text("\n".join(keys + costs.astype(str)))
        key = ",".join(f"{{{name}}}" for name in cells)
        (self.folder / "space.toml").write_text(
            f'command = "grep -m1 -F :{key}: {{workload}}"\nconfigurations = "valid.csv"\n'
            f"settings.workload = {json.dumps(list(self.costs))}\n"
            "outcomes.cost.pattern = ': (.+)'\n"
        )

    def regret(self, found: dict[str, float]) -> float:
        """By how much the costs that were found exceed the least, on average over the workloads."""
        return float((pd.Series(found) / self.costs.min() - 1).mean())

    def program(self, workload: str) -> Callable[[Values], float]:
        """A peer knows no list of valid configurations, so it gets the nearest that is new."""
        ranks = self.configurations.rank(method="dense") - 1
        places = (ranks / ranks.max()).to_numpy()
        is_used = np.zeros(len(places), dtype=bool)

        def run(wanted: Values) -> float:
            place = np.array([wanted[name] for name in ranks]) / ranks.max().to_numpy()
            row = np.where(is_used, np.inf, np.abs(places - place).sum(axis=1)).argmin()
            is_used[row] = True
            return float(self.costs[workload].iloc[row])

        return run


def tune_flags(replay: Replay, output: Path, budget: int) -> list[object]:
    goal = ["--minimize", "cost", "--by", "workload", "--threads", 1]
    return ["tune", replay.folder / "space.toml", *goal, "--budget", budget, "-o", output]


def by_cenote(bench: Workbench, replay: Replay, seed: int) -> float:
    budget = replay.runs_a_workload * replay.costs.shape[1]
    flags = tune_flags(replay, replay.folder / f"runs-{seed}.csv", budget)
    best = bench.table(*flags, "--seed", seed)
    everything = pd.concat([replay.configurations, replay.costs], axis=1)
    chosen = best.merge(everything, on=list(replay.configurations))
    return replay.regret({row.workload: row[row.workload] for _, row in chosen.iterrows()})


def by_chance(replay: Replay) -> float:
    rng = np.random.default_rng(1)
    samples = (replay.costs.sample(replay.runs_a_workload, random_state=rng) for _ in range(1000))
    return statistics.mean(replay.regret(dict(sample.min())) for sample in samples)


def by_optuna(replay: Replay, workload: str, seed: int) -> float:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    run, counts = replay.program(workload), replay.configurations.nunique()

    def objective(trial: optuna.Trial) -> float:
        return run(
            {
                str(name): trial.suggest_categorical(name, [0, 1])
                if count == 2
                else trial.suggest_int(name, 0, count - 1)
                for name, count in counts.items()
            }
        )

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.optimize(objective, n_trials=replay.runs_a_workload)
    return float(study.best_value)


def by_smac(replay: Replay, workload: str, seed: int) -> float:
    from ConfigSpace import ConfigurationSpace
    from smac import HyperparameterOptimizationFacade, Scenario

    run, found = replay.program(workload), []
    counts = replay.configurations.nunique()
    ranges = {name: [0, 1] if count == 2 else (0, count - 1) for name, count in counts.items()}

    def objective(config: Values, seed: int = 0) -> float:
        found.append(run(config))
        return found[-1]

    with tempfile.TemporaryDirectory() as folder:
        scenario = Scenario(
            ConfigurationSpace(ranges),
            deterministic=True,
            n_trials=replay.runs_a_workload,
            seed=seed,
            output_directory=Path(folder),
        )
        HyperparameterOptimizationFacade(scenario, objective, logging_level=False).optimize()
    return min(found)


def by_peer(peer: Callable[[Replay, str, int], float], replay: Replay, seed: int) -> float:
    seeds = np.random.default_rng(seed).integers(1 << 30, size=replay.costs.shape[1])
    try:
        return replay.regret(
            {it: peer(replay, it, int(own)) for it, own in zip(replay.costs, seeds, strict=True)}
        )
    except ImportError:
        return np.nan


def report_regret(bench: Workbench, systems: list[Path], trials: int, peers: list[str]) -> None:
    tuners = {"optuna": by_optuna, "smac": by_smac}
    tuners = {name: tuner for name, tuner in tuners.items() if name in peers}
    print_header(["System", "Runs", "Random search, %", "tune", *tuners])
    ratios = []
    with ProcessPoolExecutor(2) as pool:
        for system in systems:
            replay = Replay.of(bench, system)
            seeds = range(1, trials + 1)
            runs = [[pool.submit(by_cenote, bench, replay, seed) for seed in seeds]]
            runs += [[pool.submit(by_peer, it, replay, s) for s in seeds] for it in tuners.values()]
            chance = by_chance(replay)
            ratios.append([np.mean([run.result() for run in own]) / chance for own in runs])
            budget = replay.runs_a_workload * replay.costs.shape[1]
            print_row(
                [system.stem, budget, f"{100 * chance:.1f}", *(f"{it:.2f}" for it in ratios[-1])]
            )
    print_row(["Mean", "", "", *(f"{it:.2f}" for it in np.mean(ratios, axis=0))])


def report_batch_time(bench: Workbench, systems: list[Path]) -> None:
    print_header(["System", "Seconds to choose a batch after 500 runs"])
    for system in systems:
        replay = Replay.of(bench, system)
        table = replay.folder / "500.csv"
        bench.run("cenote", "measure", replay.folder / "space.toml", "--budget", 500, "-o", table)
        flags = [*tune_flags(replay, table, 600), "--dry-run"]
        print_row([system.stem, f"{bench.run('cenote', *flags)[1]:.1f}"])


def report_clock(bench: Workbench) -> None:
    """The two take turns, so that a drift of the machine's speed meets both."""
    command, rounds, runs = "sleep 0.004", 10, 50
    space, table, theirs = (bench.scratch / name for name in ("sleep.toml", "t.csv", "t.json"))
    space.write_text(f'command = "{command}"\nrepeats = {runs}\nwarmup = 3\noptions.n = [1]\n')
    times: dict[str, list[float]] = {"cenote": [], "hyperfine": []}
    for _ in range(rounds):
        table.unlink(missing_ok=True)
        bench.run("cenote", "measure", space, "--budget", runs, "-o", table)
        times["cenote"] += list(pd.read_csv(table).time)
        flags = ["-N", "--warmup", "3", "--runs", str(runs), "--export-json", str(theirs)]
        subprocess.run(["hyperfine", *flags, command], check=True, capture_output=True)
        times["hyperfine"] += json.loads(theirs.read_text())["results"][0]["times"]
    print_header(["Runner", "Median, ms", "Standard deviation, ms"])
    for name, own in times.items():
        print_row([name, f"{1e3 * np.median(own):.3f}", f"{1e3 * np.std(own):.3f}"])
