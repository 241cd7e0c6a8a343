"""What takes many fits of several models."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias, Unpack

import pandas as pd

import cenote._core as core
from cenote._cluster import conduct
from cenote._running import Bindings, Sampling, bind_options, fit_options, listed
from cenote._tables import Data, Rows
from cenote.model import Constants, Model

Named: TypeAlias = str | os.PathLike[str] | Model
Models: TypeAlias = Named | Sequence[Named] | Mapping[str, Named]

BASELINES = ("lasso_no_pooling", "lasso_complete_pooling")


def _by_name(models: Models) -> dict[str, Model | None]:
    """A baseline has no model."""
    if not isinstance(models, Mapping):
        several = [models] if isinstance(models, str | os.PathLike | Model) else models
        models = {it.name if isinstance(it, Model) else os.fspath(it): it for it in several}
        if len(models) < len(several):
            raise core.Error("error: two models have one name; give a dict of names and models")
    return {
        name: it if isinstance(it, Model) else None if it in BASELINES else Model(it)
        for name, it in models.items()
    }


def _learners(
    named: dict[str, Model | None],
    bind: Bindings | None,
    ignore: str | Sequence[str],
    constants: Constants | None,
) -> list[core.Learner]:
    """Each model takes the names that it has. One that none has stays with all, to be refused."""

    def has(model: Model | None, name: str) -> bool:
        return name in ("setting", "x", "y") if model is None else bool(model._core.has(name))

    def own(model: Model | None, values: Mapping[str, Any] | None) -> dict[str, Any]:
        return {
            name: value
            for name, value in (values or {}).items()
            if has(model, name) or not any(has(other, name) for other in named.values())
        }

    return [
        core.Learner.of(
            name, it and it._core, bind_options(own(it, bind), ignore), own(it, constants)
        )
        for name, it in named.items()
    ]


def evaluate(
    models: Models,
    data: Data,
    bind: Bindings | None = None,
    *,
    ignore: str | Sequence[str] = (),
    constants: Constants | None = None,
    alpha: Sequence[float] = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 1, 2, 3),
    repetitions: int = 30,
    test: Data = None,
    scores: str | os.PathLike[str] = "cenote-scores",
    client: Any = None,
    progress: bool | None = None,
    **sampling: Unpack[Sampling],
) -> pd.DataFrame:
    """Scores predictions from few rows of each setting. Finished fits are kept in `scores`."""
    if repetitions < 1 or not all(share > 0 for share in alpha):
        raise core.Error("error: repetitions and each alpha must be positive")
    learners, tables = (
        (_by_name(models), bind, ignore, constants),
        (Rows(data), None if test is None else Rows(test)),
    )
    options = {"chains": 2, "draws": 500, "seed": 1, **sampling}
    return conduct(
        partial(_evaluation, learners, *tables, (alpha, repetitions, scores), options),
        client,
        progress,
    )


def _evaluation(
    learners: Any, rows: Rows, test: Rows | None, design: Any, sampling: Any
) -> core.Study:
    return core.Evaluation(
        _learners(*learners), rows.table, test and test.table, *design, fit_options(sampling)
    )


def sensitivity(
    models: Models,
    data: Data = None,
    bind: Bindings | None = None,
    *,
    ignore: str | Sequence[str] = (),
    constants: Constants | None = None,
    vary: Mapping[str, Sequence[float]] | None = None,
    keep: str | Sequence[str] = (),
    client: Any = None,
    progress: bool | None = None,
    **sampling: Unpack[Sampling],
) -> pd.DataFrame:
    """Fits each model under each combination of the values in `vary`."""
    values = {name: [float(value) for value in choices] for name, choices in (vary or {}).items()}
    learners = _by_name(models), bind, ignore, constants
    options = {"chains": 2, "draws": 1500, "seed": 1, **sampling}
    return conduct(
        partial(_sweep, learners, Rows(data), values, options, listed(keep)), client, progress
    )


def _sweep(learners: Any, rows: Rows, values: Any, sampling: Any, keep: list[str]) -> core.Study:
    return core.Sweep(_learners(*learners), rows.table, values, fit_options(sampling, keep=keep))
