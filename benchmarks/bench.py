"""Measure Cenote, and its peers beside it. Run nothing else meanwhile.

systems   convergence at the defaults on whole systems, and scaling with rows and threads
gradient  one gradient of partial_pooling beside CmdStan's, and with ten times the rows
latency   whole processes: source to first gradient, and eight schools from source to summary
race      the smallest effective sample size a second on HyPerf's tables, beside every peer
programs  the same on five textbook models, beside CmdStan
language  the same on nine with time, hidden states and processes
walk      compiling a random walk of 10,000 and of 100,000 steps
threads   those tables on two threads beside one
mixed     nine mixed models of real data, beside CmdStan and lme4
noise     partial_pooling with Student-t noise, and with censored rows
crossed   two crossed factors in 100,000 and in 1,000,000 rows
wide      a gradient, memory and prediction on 12,368 options
paper     HyPerf's errors of prediction, with its authors' priors
findings  its sets of workloads, invariant options and outliers
models    the errors of our models and of the baselines
surface   the errors of surface, on the ten systems and on five with one workload
cost      its CPU time beside a prototype's, and on the longest table
normal    variational inference beside NUTS
suggest   suggested measurements beside random ones
recover   wide_pooling on 12,368 options, of which 20 matter
kernel    the same with options that are seldom changed, and in nearly equal families
tall      partial_pooling on 100 and 200 options, and 100,000 rows
pairs     interactions on three systems
jumps     50 fits at one row an option, and the rare mode of h2-3
settings  coverage and report with 1,000 settings
hybrids   Fourier learning on its paper's sums of two systems
samples   Fourier learning from a few rows, beside published errors and CART
false     how often its certificates are false, on dense and spiky functions
planted   whether it finds 20 terms among 200 options
calibrate simulation-based calibration of the standard models
sweep     the time of twenty priors
clock     the times that measure takes of a command, beside hyperfine's
regret    tune beside random search, Optuna and SMAC
batch     the time that tune takes to choose a batch
gate      gate beside a Mann-Whitney test, on generated suites
load      the same on real work, beside bursts of load
changes   changes beside Apache Otava, on generated histories
history   the time of changes on 60 and on 600 commits
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import accuracy
import cases
import criticism
import findings
import fourier
import gradients
import many
import mixed
import race
import regressions
import suggestions
import surface
import systems
import tuning
import wide
from language_cases import POSTERIORS, language_case
from mixed_cases import CASES
from samplers import DEFAULTS, HYPERF, PEERS
from workbench import ROOT, Workbench

OF_SYSTEMS = (
    "systems",
    "paper",
    "findings",
    "models",
    "surface",
    "cost",
    "suggest",
    "regret",
    "batch",
    "pairs",
    "jumps",
)
GENERATED: dict[str, Callable[[Workbench], None]] = {
    "wide": wide.report,
    "clock": tuning.report_clock,
    "gate": regressions.report_gate,
    "load": regressions.report_real_noise,
    "changes": regressions.report_changes,
    "history": regressions.report_long_history,
    "walk": gradients.report_walks,
    "crossed": mixed.report_scaling,
    "calibrate": criticism.report_calibration,
    "recover": many.report_linux,
    "kernel": many.report_kernel_like,
    "tall": many.report_tall,
    "settings": many.report_settings,
    "false": fourier.report_false_certificates,
    "planted": fourier.report_planted,
}
PARTS = (
    *OF_SYSTEMS,
    "gradient",
    "latency",
    "race",
    "programs",
    "threads",
    "language",
    "mixed",
    "noise",
    "normal",
    "hybrids",
    "samples",
    "sweep",
    *GENERATED,
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "./dev bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="all, if none is named")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument(
        "--shared", type=Path, default=ROOT.parent / "shared", help="the folder with bench/tables"
    )
    parser.add_argument(
        "--tables", default="", help="systems, tables or programs, with commas (all)"
    )
    parser.add_argument("--peers", default=",".join(PEERS), help="any of %(default)s (all)")
    parser.add_argument("--earlier", type=Path, help="another cenote, to race")
    parser.add_argument("--seeds", type=int, default=3, help="a race takes their median (3)")
    parser.add_argument(
        "--jobs", type=int, default=1, help="runs of a race at once, a core each (1)"
    )
    parser.add_argument("--trials", type=int, default=10, help="of each tuner on a system (10)")
    parser.add_argument("--tuners", default="optuna,smac", help="peers of tune (%(default)s)")
    arguments = parser.parse_args()
    for given, known in ((arguments.parts, PARTS), (arguments.peers.split(","), tuple(PEERS))):
        if unknown := set(given) - set(known):
            parser.error(
                f"there is no {', '.join(sorted(unknown))}; choose from {', '.join(known)}"
            )
    if arguments.seeds < 1 or not 1 <= arguments.jobs <= len(os.sched_getaffinity(0)):
        parser.error("--seeds and --jobs are at least 1, and --jobs at most the number of cores")
    return arguments


def run_on_systems(part: str, bench: Workbench, shared: Path, measured: list[Path]) -> None:
    if part == "systems":
        systems.report_convergence(bench, measured)
        systems.report_scaling(bench, measured)
    elif part == "paper":
        accuracy.report_replication(bench, shared, measured)
    elif part == "findings":
        findings.report(bench, measured)
    elif part == "models":
        accuracy.report_models(bench, shared, measured)
    elif part == "surface":
        surface.report_errors(bench, shared, measured)
        surface.report_one_workload(bench, shared / "data" / "single-workload")
    elif part == "cost":
        surface.report_cost(bench, shared, measured)
        surface.report_long_table(bench, shared / "data" / "systems" / "dconvert.csv")
    elif part == "batch":
        tuning.report_batch_time(bench, measured)
    elif part == "pairs":
        many.report_interactions(bench, measured)
    elif part == "jumps":
        many.report_few_rows(bench, measured)
        many.report_rare_mode(bench, shared / "bench" / "tables" / "h2-3.csv")
    else:
        suggestions.report(bench, measured)


def run_part(part: str, bench: Workbench, arguments: argparse.Namespace) -> None:
    def is_chosen(name: str) -> bool:
        return not arguments.tables or name in arguments.tables.split(",")

    shared = arguments.shared.resolve()
    tables = [table for table in sorted(shared.glob("bench/tables/*.csv")) if is_chosen(table.stem)]
    measured = [path for path in sorted(shared.glob("data/systems/*.csv")) if is_chosen(path.stem)]
    programs = list(filter(is_chosen, cases.PROGRAMS))
    if part in GENERATED:
        GENERATED[part](bench)
    elif not (shared / "data").exists():
        print(f"{part} is skipped: {shared} lacks other people's measurements", file=sys.stderr)
    elif part == "sweep":
        criticism.report_sweep(bench, shared / "bench" / "tables" / "jump3r-1.csv")
    elif part == "normal":
        surface.report_beside_nuts(bench, shared)
    elif part == "hybrids":
        fourier.report_hybrids(bench, shared / "data" / "single-workload")
    elif part == "samples":
        fourier.report_small_samples(bench, shared / "data" / "single-workload")
    elif part == "mixed":
        names = list(filter(is_chosen, CASES))
        mixed.report_race(bench, shared / "mixed", names, arguments.seeds, arguments.jobs)
    elif part == "language":
        raced = [language_case(shared, it, bench.scratch) for it in filter(is_chosen, POSTERIORS)]
        race.run(bench, raced, [race.YARDSTICK], [DEFAULTS], arguments.seeds, arguments.jobs)
    elif part == "noise":
        table = shared / "bench" / "tables" / "x264-3.csv"
        mixed.report_other_noise(bench, table, arguments.seeds, arguments.jobs)
    elif not (measured if part in OF_SYSTEMS else programs if part == "programs" else tables):
        print(f"{part} is skipped: --tables names none of its cases", file=sys.stderr)
    elif part == "regret":
        tuning.report_regret(bench, measured, arguments.trials, arguments.tuners.split(","))
    elif part in OF_SYSTEMS:
        run_on_systems(part, bench, shared, measured)
    elif part == "programs":
        raced = [cases.program_case(shared, name) for name in programs]
        race.run(bench, raced, [race.YARDSTICK], [DEFAULTS], arguments.seeds, arguments.jobs)
    elif part == "threads":
        systems.report_threads(bench, tables)
    elif part == "race":
        raced = [cases.pooling_case(table) for table in tables]
        peers = [peer for peer in PEERS if peer in arguments.peers.split(",")]
        race.run(bench, raced, peers, [DEFAULTS, HYPERF], arguments.seeds, arguments.jobs)
    else:
        report = gradients.compare_with_stan if part == "gradient" else gradients.report_latency
        with bench.on_one_core():
            report(bench, tables)


def main() -> None:
    arguments = parse_arguments()
    with tempfile.TemporaryDirectory() as scratch:
        for part in arguments.parts or PARTS:
            bench = Workbench(arguments.build.resolve(), Path(scratch), arguments.earlier)
            run_part(part, bench, arguments)


if __name__ == "__main__":
    main()
