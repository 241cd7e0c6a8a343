"""What takes many fits of several models."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, Unpack

import pandas as pd

import cenote._core as core
from cenote._running import Bindings, Sampling, bind_options, fit_options, listed, run
from cenote._tables import Data, Rows, frame_of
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
    models: Models, bind: Bindings | None, ignore: str | Sequence[str], constants: Constants | None
) -> list[core.Learner]:
    """Each model takes the names that it has. One that none has stays with all, to be refused."""
    named = _by_name(models)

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
    progress: bool | None = None,
    **sampling: Unpack[Sampling],
) -> pd.DataFrame:
    """Scores predictions from few rows of each setting. Finished fits are kept in `scores`."""
    if repetitions < 1 or not all(share > 0 for share in alpha):
        raise core.Error("error: repetitions and each alpha must be positive")
    tables = Rows(data).table, None if test is None else Rows(test).table
    options = fit_options({"chains": 2, "draws": 500, "seed": 1, **sampling})
    arguments = (
        _learners(models, bind, ignore, constants),
        *tables,
        alpha,
        repetitions,
        scores,
        options,
    )
    return frame_of(run(lambda it: core.evaluate(*arguments, it), "fits", progress))


def sensitivity(
    models: Models,
    data: Data = None,
    bind: Bindings | None = None,
    *,
    ignore: str | Sequence[str] = (),
    constants: Constants | None = None,
    vary: Mapping[str, Sequence[float]] | None = None,
    keep: str | Sequence[str] = (),
    progress: bool | None = None,
    **sampling: Unpack[Sampling],
) -> pd.DataFrame:
    """Fits each model under each combination of the values in `vary`."""
    values = {name: [float(value) for value in choices] for name, choices in (vary or {}).items()}
    options = fit_options({"chains": 2, "draws": 1500, "seed": 1, **sampling}, keep=listed(keep))
    arguments = _learners(models, bind, ignore, constants), Rows(data).table, values, options
    return frame_of(run(lambda it: core.sweep(*arguments, it), "fits", progress))
