"""Simulation-based calibration of every standard model, and the time of a sweep over priors."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
from systems import saved
from workbench import ROOT, Workbench, print_header, print_row


def report_calibration(bench: Workbench) -> None:
    cells = list(itertools.product("abcd", (1, 2))) * 5
    options = pd.DataFrame(np.random.default_rng(1).integers(0, 2, (len(cells), 3))).add_prefix("o")
    design = pd.DataFrame(cells, columns=["setting", "version"]).join(options)
    print_header(["Model", "Quantities", "Failed", "Least p", "Mean coverage"])
    # The steps of the first two may overflow a time, and the last is approximated.
    for model in sorted(set(bench.table("models").model) - {"changes", "gate", "surface"}):
        found = bench.table("calibrate", model, saved(bench, design), "--bind", "x=o*")
        figures = [f"{found.p_value.min():.2g}", f"{found.coverage90.mean():.1%}"]
        print_row([f"`{model}`", len(found), found.failed.sum(), *figures])


def report_sweep(bench: Workbench, table: Path) -> None:
    scales = ",".join(f"{scale:.3g}" for scale in np.geomspace(0.01, 10, 20))
    words = [ROOT / "examples/priors/student_t.pool", table, "--vary", f"scale={scales}"]
    _, seconds = bench.run("cenote", "sensitivity", *words)
    worst = bench.table("sensitivity", *words).groupby("scale").rhat.max()
    print(f"\nTwenty priors on {table.stem}: {seconds:.1f} s.", end=" ")
    print(f"R-hat is above 1.01 for the scales {list(worst.index[worst > 1.01])}.")
