"""HyPerf's findings on influences and workloads, from our own fits at three rows an option."""

import json
from pathlib import Path
from typing import Any

import pandas as pd
from accuracy import GIVEN_PEAK_MEMORY, with_authors_priors
from systems import binding, option_count, saved
from workbench import Workbench, print_header, print_row

SAMPLES = (1, 2, 3)
ESTIMATORS = ("hyperf", "normal-scores")
PAPERS_SETS = {
    "batik": (4, 7),
    "dconvert": (2, 6),
    "h2": (3, 6),
    "jump3r": (2, 3),
    "lrzip": (3, 4),
    "vp9": (3, 9),
    "x264": (2, 3),
    "x265": (3, 8),
    "xz": (3, 6),
    "z3": (3, 10),
}


def analyse(bench: Workbench, fit: Path, estimator: str) -> dict[str, Any]:
    cover = json.loads(bench.run("cenote", "coverage", fit, "--kld", estimator, "--format=json")[0])
    losses = [step["loss"] for step in cover["steps"]]
    influences = bench.table("influences", fit, "--kld", estimator)
    general = influences[influences.influence == "general"].astype({"outlier": bool})
    return {
        "estimator": estimator,
        "practical": len(cover["practical"]),
        "complete": len(cover["complete"]),
        "cut": 1 - losses[1] / losses[0] if len(losses) > 1 else None,
        "invariant": general.invariant.sum(),
        "options": len(general),
        "outliers": list(general.option[general.outlier]),
    }


def analyse_samples(bench: Workbench, system: Path) -> pd.DataFrame:
    rows, fit, found = pd.read_csv(system), bench.scratch / "fit.nc", []
    rows_a_workload = 3 * option_count(bench, rows)
    for seed in SAMPLES:
        sample = saved(bench, rows.groupby("workload").sample(rows_a_workload, random_state=seed))
        model = with_authors_priors("partial")
        bench.run("cenote", "fit", model, sample, *binding(rows), "-o", fit, "--seed", seed)
        found += [analyse(bench, fit, estimator) for estimator in ESTIMATORS]
    return pd.DataFrame(found)


def report(bench: Workbench, systems: list[Path]) -> None:
    """Medians over the samples, and the options that are outliers in most of them."""
    topics = [f"{topic}, {name}" for topic in ("Sets", "Invariant") for name in ESTIMATORS]
    print_header(["System", "Sets, paper", *topics, "Outliers"])
    medians = []
    for system in systems:
        found = analyse_samples(bench, system)
        medians.append(found.groupby("estimator").median(numeric_only=True))
        ours = list(medians[-1].itertuples())
        votes = found.outliers[found.estimator == ESTIMATORS[0]].explode().value_counts()
        print_row(
            [
                system.stem + "†" * (system.stem in GIVEN_PEAK_MEMORY),
                "{}, {}".format(*PAPERS_SETS[system.stem]),
                *(f"{each.practical:g}, {each.complete:g}" for each in ours),
                *(f"{each.invariant / each.options:.0%}" for each in ours),
                ", ".join(votes.index[2 * votes > len(SAMPLES)]),
            ]
        )
    print()
    for estimator, of_all in pd.concat(medians).groupby("estimator"):
        print(
            f"{estimator}: a second workload cuts the loss by {of_all.cut.mean():.0%}, and "
            f"{of_all.invariant.sum() / of_all.options.sum():.0%} of options are invariant."
        )
