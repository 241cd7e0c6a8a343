"""Measure Cenote, and CmdStan beside it. Run nothing else meanwhile.

systems   convergence at the defaults on whole systems, and scaling with rows and threads
gradient  one gradient of partial_pooling beside CmdStan's, and with ten times the rows
latency   whole processes: source to first gradient, and eight schools from source to summary
race      the smallest effective sample size a second, warm-up and Cenote's compiling included
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import gradients
import race
import systems
from workbench import ROOT, Workbench

PARTS = ("systems", "gradient", "latency", "race")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "./dev bench", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", metavar="PART", help="all, if none is named")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument(
        "--shared", type=Path, default=ROOT.parent / "shared", help="the folder with bench/tables"
    )
    parser.add_argument("--tables", default="", help="names of tables, with commas (all)")
    parser.add_argument(
        "--peers", default="cmdstan", help=f"any of {','.join(race.PEERS)} (cmdstan)"
    )
    parser.add_argument(
        "--seeds", type=int, default=1, help="the race takes the median over this many (1)"
    )
    arguments = parser.parse_args()
    for given, known in ((arguments.parts, PARTS), (arguments.peers.split(","), tuple(race.PEERS))):
        if unknown := set(given) - set(known):
            parser.error(
                f"there is no {', '.join(sorted(unknown))}; choose from {', '.join(known)}"
            )
    return arguments


def main() -> None:
    arguments = parse_arguments()
    folder = arguments.shared.resolve() / "bench"
    tables = sorted(folder.glob("tables/*.csv"))
    tables = [
        table
        for table in tables
        if not arguments.tables or table.stem in arguments.tables.split(",")
    ]
    if not tables:
        sys.exit(f"skipped: no such tables in {folder}; they are other people's measurements")
    parts = arguments.parts or PARTS
    with tempfile.TemporaryDirectory() as scratch:
        bench = Workbench(arguments.build.resolve(), Path(scratch))
        if "systems" in parts:
            measured = sorted(arguments.shared.resolve().glob("data/systems/*.csv"))
            systems.report_convergence(bench, measured)
            systems.report_scaling(bench, measured)
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        if "gradient" in parts:
            gradients.compare_with_stan(bench, tables)
        if "latency" in parts:
            gradients.report_latency(bench, tables)
        if "race" in parts:
            race.run(
                bench, tables, folder / "reference.csv", arguments.peers.split(","), arguments.seeds
            )


if __name__ == "__main__":
    main()
