"""HyPerf's whole experiment: ten systems, three poolings, seven sample sizes and 30 repetitions.

It prints one CSV table. Finished fits are kept, so it can be stopped and started again.
"""

import argparse
import sys
import time
from pathlib import Path

import pandas as pd
from distributed import Client

import cenote

PRIORS = Path(__file__).resolve().parent / "hyperf_priors"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", type=Path, nargs="+", help="tables: workload first, target last")
    parser.add_argument("--repetitions", type=int, default=30)
    parser.add_argument("--scores", default="cenote-scores", help="where finished fits are kept")
    parser.add_argument("--scheduler", help="the address of a Dask scheduler (local threads)")
    arguments = parser.parse_args()
    client = Client(arguments.scheduler) if arguments.scheduler else None
    models = {path.stem: path for path in sorted(PRIORS.glob("*.pool"))}
    options = {"repetitions": arguments.repetitions, "scores": arguments.scores, "client": client}
    start, tables = time.perf_counter(), {}
    for system in arguments.systems:
        columns = pd.read_csv(system, nrows=0).columns
        bind = {"setting": columns[0], "y": columns[-1]}
        tables[system.stem] = cenote.evaluate(models, system, bind, **options)
    pd.concat(tables, names=["system"]).droplevel(1).to_csv(sys.stdout)
    print(f"{time.perf_counter() - start:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
