"""When draws agree with a reference posterior: one rule for the tests and every sampler raced."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import xarray as xr

Draws = dict[str, np.ndarray]
"""For each element, such as `beta[cctv,threads]`, an array of chains by draws."""

# A mean may be this many reference sds from the reference's, and an sd this share of it.
BOUND = 0.15
# Or else each may be this many of its own Monte Carlo standard errors away.
STANDARD_ERRORS = 4

# A stuck chain has a huge standard error, which excuses much. The race charges for that through the
# ESS. A test asks for chains that mix, and place a mean to within half of the reference's sd.
LARGEST_RHAT = 1.05
LEAST_ESS = 100
LARGEST_ERROR_OF_MEAN = 0.5


def by_element(name: str, values: np.ndarray, labels: Sequence[Sequence[object]]) -> Draws:
    """`values` has chains, draws, and then an axis for each list of labels."""
    columns = values.reshape(*values.shape[:2], -1)
    names = [f"{name}[{','.join(map(str, each))}]" for each in itertools.product(*labels)]
    return dict(zip(names if labels else [name], np.moveaxis(columns, 2, 0), strict=True))


def draws_of_fit(path: Path) -> Draws:
    draws: Draws = {}
    with xr.open_dataset(path, group="posterior", engine="h5netcdf") as posterior:
        for name, array in posterior.data_vars.items():
            labels = [list(array[dimension].to_numpy()) for dimension in array.dims[2:]]
            draws |= by_element(str(name), array.to_numpy(), labels)
    return draws


def disagreements(draws: Draws, reference: pd.DataFrame) -> list[str]:
    """A line for each mean or sd that is off. `reference` has a `mean` and an `sd` by element."""
    lines = []
    for name, expected in reference.iterrows():
        chains = draws[name]
        for kind, found in {"mean": chains.mean(), "sd": chains.std(ddof=1)}.items():
            miss = abs(found - expected[kind])
            if not (
                miss <= BOUND * expected["sd"]
                or miss <= STANDARD_ERRORS * az.mcse(chains, method=kind)
            ):
                lines.append(f"the {kind} of {name} is {found:.4g}, not {expected[kind]:.4g}")
    return lines


def unsettled(draws: Draws, reference: pd.DataFrame) -> list[str]:
    """The elements whose draws are too poor for their agreement to show anything."""
    return [
        name
        for name, sd in reference["sd"].items()
        if not (
            az.rhat(draws[name]) <= LARGEST_RHAT
            and az.ess(draws[name]) >= LEAST_ESS
            and az.mcse(draws[name]) <= LARGEST_ERROR_OF_MEAN * sd
        )
    ]
