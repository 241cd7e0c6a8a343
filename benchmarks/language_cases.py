"""Nine posteriors of posteriordb with time, hidden states and processes."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from cases import Case

PROGRAMS = Path(__file__).with_name("language")

# For each program: its data set, its name in posteriordb, and the columns that it reads.
POSTERIORS = {
    "ark": ("arK", "arK", "y"),
    "arma11": ("arma", "arma11", "y"),
    "garch11": ("garch", "garch11", "y"),
    "low_dim_gauss_mix": ("low_dim_gauss_mix", "low_dim_gauss_mix", "y"),
    "hmm_example": ("hmm_example", "hmm_example", "y"),
    "hmm_drive_0": ("bball_drive_event_0", "hmm_drive_0", "u v"),
    "gp_regr": ("gp_pois_regr", "gp_regr", "x y"),
    "gp_pois_regr": ("gp_pois_regr", "gp_pois_regr", "x k"),
    "accel_gp": ("mcycle_gp", "accel_gp", "x y"),
}


def reference_of(folder: Path, posterior: str) -> pd.DataFrame:
    """Each row of two transition probabilities is told by the chance to stay."""
    rows = pd.read_csv(folder / "reference.csv", index_col="parameter")
    rows = rows[rows.posterior == posterior].drop(["theta1[2]", "theta2[1]"], errors="ignore")
    return rows.rename({"theta1[1]": "stay[1]", "theta2[2]": "stay[2]"})


def language_case(shared: Path, name: str, scratch: Path) -> Case:
    folder = shared / "data" / "posteriordb" / "more"
    data_set, model, names = POSTERIORS[name]
    data = json.loads((folder / f"{data_set}.json").read_text())
    if "Xgp_1" in data:  # it has the first sines of the input, and not the input
        first, second = np.array(data["Xgp_1"])[:, :2].T
        data = {"x": 3 / np.pi * np.arccos(second / (2 * first)) - 1.5, "y": data["Y"]}
    columns = {column: np.array(data[column]) for column in names.split()}
    table = pd.DataFrame(columns)
    table.to_csv(scratch / f"{name}.csv", index_label="t")
    reference = reference_of(folder, f"{data_set}-{model}")
    labels: dict[str, list[str]] = {}
    for element in reference.index:
        parameter, _, label = element.removesuffix("]").partition("[")
        labels.setdefault(parameter, []).append(label)
    return Case(
        name,
        [str(PROGRAMS / f"{name}.pool"), str(scratch / f"{name}.csv")],
        name,
        {"N": len(table), **columns},
        list(labels),
        reference,
        {parameter: own for parameter, own in labels.items() if own != [""]},
    )
