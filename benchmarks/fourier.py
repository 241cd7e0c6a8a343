"""Fourier learning on its paper's hybrids, from small samples, and on generated functions."""

import itertools
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from sklearn.tree import DecisionTreeRegressor
from systems import saved
from workbench import Workbench, print_header, print_row

Model = dict[str, Any]

ERRORS, CONFIDENCE, RUNS = (0.2, 0.15, 0.1), 0.8, 10
PAPERS_SAMPLES_AND_ERRORS = {
    ("apache", "x264"): ((24236, 0.083), (43307, 0.081), (97440, 0.074)),
    ("llvm", "x264"): ((26332, 0.035), (46812, 0.026), (105326, 0.0068)),
    ("x264", "x264"): ((29289, 0.084), (52070, 0.084), (117156, 0.080)),
    ("llvm", "llvm"): ((23375, 0.074), (41555, 0.034), (93497, 0.024)),
}
# Rows and mean relative error, in percent: PerLasso's, and the better of DeepPerf's and DaL's.
PUBLISHED = {
    "apache": ((55, 8.2), (45, 6.09)),
    "x264": ((93, 2.76), (80, 0.87)),
    "llvm": ((62, 4.0), (55, 1.99)),
    "bdb-j": ((48, 6.2), (130, 1.48)),
    "bdb-c": ((191, 4.88), (90, 3.41)),
}


def learn(bench: Workbench, table: Path, *flags: object) -> tuple[Model, float]:
    words = [table, "--target", "PERF", "-o", bench.scratch / "model.json", "--format", "json"]
    printed, seconds = bench.run("cenote", "fourier", *words, *flags)
    return json.loads(printed), seconds


def signs(model: Model, rows: pd.DataFrame) -> np.ndarray:
    """A column for each term: the sign of those of its options that the rows have."""
    chosen = np.array([rows.columns.isin(term["options"]) for term in model["terms"]], float)
    return 1 - 2 * (rows.to_numpy(float) @ chosen.T % 2)


def predict(model: Model, rows: pd.DataFrame, others: pd.DataFrame | None = None) -> np.ndarray:
    """With `others`, a matrix: for each row with each of them."""
    weighted = signs(model, rows) * [term["coefficient"] for term in model["terms"]]
    sums = weighted.sum(1) if others is None else weighted @ signs(model, others).T
    return np.clip(np.exp(sums) if model["scale"] == "log" else sums, *model["range"])


def scaled_error(model: Model, misses: np.ndarray) -> float:
    return float(np.mean((2 * misses / np.ptp(model["range"])) ** 2))


def report_hybrids(bench: Workbench, folder: Path) -> None:
    """Samples / true error, as means over the runs."""
    print_header(["Hybrid", "Error", "Paper", "progressive", "sparse", "Fewer by", "Certified"])
    for names, paper in PAPERS_SAMPLES_AND_ERRORS.items():
        left, right = (pd.read_csv(folder / f"{name}.csv") for name in names)
        values = np.add.outer(left.pop("PERF").to_numpy(), right.pop("PERF").to_numpy())
        left, right = left.add_prefix("a_"), right.add_prefix("b_")
        table = saved(bench, left.merge(right, how="cross").assign(PERF=values.ravel()))
        for error, (samples, true_error) in zip(ERRORS, paper, strict=True):
            cells = [" + ".join(names), error, f"{samples:,} / {true_error}"]
            for method in (["--method", "progressive", "--growth", "1.2"], []):
                flags = ["--error", error, "--confidence", CONFIDENCE, *method]
                runs = [learn(bench, table, *flags, "--seed", seed + 1)[0] for seed in range(RUNS)]
                used = np.mean([run["samples"] for run in runs])
                errors = [scaled_error(run, predict(run, left, right) - values) for run in runs]
                cells.append(f"{used:,.0f} / {np.mean(errors):.2g}")
            certified = sum((run["certificate"] or {}).get("error", 4) <= error for run in runs)
            print_row([*cells, f"{samples / used:.0f}", f"{certified} of {RUNS}"])


def relative_errors(bench: Workbench, rows: pd.DataFrame, count: int, seed: int) -> list[float]:
    """Ours and CART's, in percent, on the rows that are not in the sample."""
    train = rows.sample(count, random_state=seed)
    test = rows.drop(train.index)
    model, _ = learn(bench, saved(bench, train))
    tree = DecisionTreeRegressor(random_state=seed).fit(train.drop(columns="PERF"), train.PERF)
    options = test.drop(columns="PERF")
    both = (predict(model, options), tree.predict(options))
    return [100 * np.mean(np.abs(predicted / test.PERF - 1)) for predicted in both]


def report_small_samples(bench: Workbench, folder: Path, samples: int = 30) -> None:
    header = ["System"]
    for peer in ("PerLasso", "Best published"):
        header += ["Rows", peer, "sparse", "CART"]
    print_header(header)
    for name, published in PUBLISHED.items():
        rows, cells = pd.read_csv(folder / f"{name}.csv"), [name]
        for count, theirs in published:
            errors = np.array([relative_errors(bench, rows, count, s) for s in range(samples)])
            ours, cart = errors.mean(0)
            margin = errors[:, 0].std(ddof=1) / np.sqrt(samples)
            cells += [str(count), str(theirs), f"{ours:.2f} ± {margin:.2f}", f"{cart:.2f}"]
        print_row(cells)


def hard_function(rng: np.random.Generator, rows: pd.DataFrame, trial: int) -> np.ndarray:
    """No few terms fit these to much less than 0.2, so a false certificate is within reach."""
    least_error = rng.uniform(0.15, 0.3)
    if trial % 3 == 0:  # spiky
        return np.where(rng.random(len(rows)) < least_error / 4, 1.0, -1.0)
    dense = np.sqrt(least_error) * rng.choice([-1, 1], len(rows))
    return dense + (trial % 3 - 1) * 0.2 * (rows.o0 + rows.o1 * rows.o2).to_numpy()


def report_false_certificates(bench: Workbench, trials: int = 200) -> None:
    rows = pd.DataFrame(itertools.product([0, 1], repeat=13)).add_prefix("o")
    certified = false = 0
    for trial in range(trials):
        values = hard_function(np.random.default_rng(trial), rows, trial)
        flags = ["--error", 0.2, "--confidence", CONFIDENCE, "--range=-1,1", "--budget", 400]
        model, _ = learn(bench, saved(bench, rows.assign(PERF=values)), *flags, "--seed", trial)
        if model["certificate"]:
            certified += 1
            true_error = scaled_error(model, predict(model, rows) - values)
            false += true_error > model["certificate"]["error"]
    test = binomtest(false, trials, 1 - CONFIDENCE, alternative="greater")
    print(f"\n{trials} trials: {certified} certificates, {false} false; p = {test.pvalue:.2f}.")


def report_planted(bench: Workbench) -> None:
    print_header(["Noise", "Terms found", "Other terms", "Worst coefficient off by", "Seconds"])
    for seed, noise in enumerate((0, 0.1, 0.5)):
        rng = np.random.default_rng(seed)
        rows = pd.DataFrame(rng.integers(0, 2, (1000, 200))).add_prefix("o")
        alone = rng.choice(rows.columns, 10, replace=False)
        planted = {frozenset([option]) for option in alone}
        while len(planted) < 20:
            planted.add(frozenset(rng.choice(alone, 2 + len(planted) % 2, replace=False)))
        truth = {
            it: rng.choice([-1, 1]) * rng.uniform(0.5, 2) for it in sorted(planted, key=sorted)
        }
        terms = [{"options": list(options)} for options in truth]
        values = 50 + signs({"terms": terms}, rows) @ list(truth.values())
        values += rng.normal(0, noise, len(rows))
        model, seconds = learn(bench, saved(bench, rows.assign(PERF=values)))
        found = {frozenset(term["options"]): term["coefficient"] for term in model["terms"][1:]}
        worst = max(abs(found.get(it, 0) - truth.get(it, 0)) for it in found.keys() | planted)
        counts = [f"{len(planted & found.keys())} of {len(planted)}", len(found.keys() - planted)]
        print_row([noise, *counts, f"{worst:.1g}", f"{seconds:.1f}"])
