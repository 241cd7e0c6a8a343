"""Errors of prediction on HyPerf's ten systems, beside those that its authors published."""

from pathlib import Path

import numpy as np
import pandas as pd
import random_forest
from systems import binding
from workbench import ROOT, Workbench, print_header, print_row

ALPHAS = (1, 3)
REPETITIONS = 10
GIVEN_PEAK_MEMORY = ("lrzip", "x264", "xz", "z3")
POOLINGS = ("no", "complete", "partial")
OUR_MODELS = ("interactions", "multiplicative")
BASELINES = ("lasso_no_pooling", "lasso_complete_pooling")


def with_authors_priors(pooling: str) -> Path:
    return ROOT / "benchmarks" / "hyperf_priors" / f"{pooling}_pooling.pool"


def published(shared: Path) -> pd.DataFrame:
    runs = pd.read_csv(shared / "data" / "hyperf-results" / "pmape.csv")
    return runs[runs.learner == "bayesian"].set_index(["system", "pooling", "alpha"])


def evaluate(bench: Workbench, system: Path, *words: object) -> pd.DataFrame:
    """The scores stay in the build folder, so that a sweep resumes."""
    flags = ["--alpha", ",".join(map(str, ALPHAS)), "--repetitions", REPETITIONS]
    flags += [*binding(pd.read_csv(system, nrows=0)), "--scores", bench.build / "scores"]
    return bench.table("evaluate", *words, system, *flags)


def report_replication(bench: Workbench, shared: Path, systems: list[Path]) -> None:
    """Ours / the paper's; bold where they differ by over 10% and over three standard errors."""
    paper = published(shared)
    print_header(["System", *(f"{name}, {alpha}" for name in POOLINGS for alpha in ALPHAS)])
    for system in systems:
        cells = []
        for pooling in POOLINGS:
            for ours in evaluate(bench, system, with_authors_priors(pooling)).itertuples():
                theirs = paper.loc[system.stem, pooling, ours.alpha]
                allowed = max(
                    0.1 * theirs.pmape, 3 * np.hypot(ours.pmape_se, theirs.standard_error)
                )
                cell = f"{ours.pmape:.1f} / {theirs.pmape:.1f}"
                cells.append(cell if abs(ours.pmape - theirs.pmape) <= allowed else f"**{cell}**")
        print_row([system.stem + "†" * (system.stem in GIVEN_PEAK_MEMORY), *cells])


def all_learners(bench: Workbench, system: Path) -> pd.DataFrame:
    splits = bench.scratch / "splits.csv"
    ours = evaluate(bench, system, *OUR_MODELS, *BASELINES, "--save-splits", splits)
    table = pd.read_csv(system)
    forests = random_forest.score(table, pd.read_csv(splits), table.columns[-1], "workload")
    return pd.concat([ours, forests]).assign(system=system.stem)


def report_models(bench: Workbench, shared: Path, systems: list[Path]) -> None:
    paper = published(shared).xs("partial", level="pooling").pmape
    scores = pd.concat([all_learners(bench, system) for system in systems])
    for alpha, of_alpha in scores.groupby("alpha"):
        models = of_alpha.model.unique()
        pmape = of_alpha.pivot(index="system", columns="model", values="pmape")[models]
        theirs = paper.xs(alpha, level="alpha")[pmape.index]
        print_header([f"pMAPE at alpha {alpha:g}", "Paper", *models])
        for system, row in pmape.iterrows():
            name = f"{system}{'†' * (system in GIVEN_PEAK_MEMORY)}"
            print_row([name, *(f"{figure:.1f}" for figure in (theirs[system], *row))])
        ratios = np.exp(np.log(pmape.div(theirs, axis=0)).mean())
        print_row(["Ratio", 1, *(f"{ratio:.2f}" for ratio in ratios)])
        covered = of_alpha.groupby("model").coverage90.mean()[models]
        print_row(
            ["Coverage", "", *("" if pd.isna(share) else f"{share:.1%}" for share in covered)]
        )
