"""The posteriors that are raced, each as Cenote and as Stan take it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

StanData = dict[str, Any]

POOLING_PARAMETERS = "alpha_mu alpha_sd b beta_mu beta_sd sigma_mu alpha beta sigma"


@dataclass
class Case:
    name: str
    words: list[str]  # for `cenote fit`
    stan_program: str
    stan_data: StanData
    parameters: list[str]
    reference: pd.DataFrame  # a mean and an sd by parameter; it may be empty
    labels: dict[str, list[str]]  # of each array in the reference, in the order of Stan's data


def pooling_data(table: Path) -> StanData:
    """The tables are balanced, sorted by setting, and already scaled."""
    rows = pd.read_csv(table)
    x, settings = rows.iloc[:, 1:-1].to_numpy(float), rows.setting.nunique()
    starts = np.arange(settings + 1) * (len(rows) // settings) + 1
    sizes = {"N": len(rows), "S": settings, "O": x.shape[1]}
    return {**sizes, "x": x, "y": rows.y.to_numpy(), "start": starts}


def pooling_case(table: Path) -> Case:
    references = pd.read_csv(table.parent.parent / "reference.csv", index_col="parameter")
    rows = pd.read_csv(table, dtype={"setting": str})
    options = list(rows.columns[1:-1])
    return Case(
        table.stem,
        ["partial_pooling", str(table), "--set", "noise_floor=0"],
        "partial_pooling",
        pooling_data(table),
        POOLING_PARAMETERS.split(),
        references[references.table == table.stem],
        {"beta_mu": options, "beta_sd": options, "sigma": list(rows.setting.unique())},
    )


def numbered(column: pd.Series) -> np.ndarray:
    return np.asarray(pd.factorize(column, sort=True)[0] + 1)


def radon(rows: pd.DataFrame) -> StanData:
    return {
        "J": rows.county.nunique(),
        "county": numbered(rows.county),
        "floor_of_home": rows.floor.to_numpy(),
        "log_radon": rows.log_radon.to_numpy(),
        "log_uranium": rows.groupby("county").log_uranium.first().to_numpy(),
    }


def diamonds(rows: pd.DataFrame) -> StanData:
    x = rows.drop(columns="y")
    return {"K": x.shape[1], "x": (x - x.mean()).to_numpy(), "y": rows.y.to_numpy()}


def kilpisjarvi(rows: pd.DataFrame) -> StanData:
    return {"x": rows[["x"]].to_numpy(), "y": rows.y.to_numpy()}


def surgical(rows: pd.DataFrame) -> StanData:
    return {"operations": rows.operations.to_numpy(), "deaths": rows.deaths.to_numpy()}


def election88(rows: pd.DataFrame) -> StanData:
    states = rows.groupby("state").first()
    return {
        "R": rows.region.nunique(),
        "S": len(states),
        "A": rows.age.nunique(),
        "E": rows.edu.nunique(),
        "region": numbered(states.region),
        "state": numbered(rows.state),
        "cell": numbered(rows.age) + rows.age.nunique() * (numbered(rows.edu) - 1),
        "v_prev": states.v_prev.to_numpy(),
        "black_and_female": rows[["black", "female"]].to_numpy(),
        "y": rows.y.to_numpy(),
    }


PROGRAMS: dict[str, tuple[Callable[[pd.DataFrame], StanData], str]] = {
    "radon": (radon, "g0 g1 slope_mu level_sd slope_sd sigma level slope"),
    "diamonds": (diamonds, "b intercept sigma"),
    "kilpisjarvi": (kilpisjarvi, "alpha beta sigma"),
    "election88": (
        election88,
        "b0 b_black b_female b_prev region_sd state_sd age_sd edu_sd cell_sd"
        " by_region by_state by_age by_edu by_cell",
    ),
    "surgical": (surgical, "mu tau log_odds"),
}


def program_case(shared: Path, name: str) -> Case:
    table = shared / "data" / "posteriordb" / f"{name}.csv"
    rows = pd.read_csv(table)
    references = pd.read_csv(table.with_name("reference.csv"), index_col="parameter")
    to_stan, parameters = PROGRAMS[name]
    return Case(
        name,
        [str(shared / "programs" / f"{name}.pool"), str(table)],
        name,
        {"N": len(rows), **to_stan(rows)},
        parameters.split(),
        references[references.case == name],
        {"b": list(rows.columns.drop("y"))} if name == "diamonds" else {},
    )
