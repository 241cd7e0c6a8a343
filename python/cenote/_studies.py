"""What takes many fits of several models."""

import math
import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias, Unpack

import pandas as pd

import cenote._core as core
from cenote._arguments import (
    DEFAULT,
    Bindings,
    Constants,
    Sampling,
    as_text,
    bind_options,
    checked,
    finite,
    finite_values,
    fit_options,
    listed,
    several,
)
from cenote._cluster import conduct
from cenote._model import Model
from cenote._tables import Data, Table, as_table

Named: TypeAlias = str | os.PathLike[str] | Model
Models: TypeAlias = Named | Sequence[Named] | Mapping[str, Named]


def _by_name(models: Models, rows: Table | None, bind: Bindings | None) -> dict[str, Model | None]:
    """A baseline has no model, and a formula has the one that it writes for the rows."""
    if not isinstance(models, Mapping):
        given = [models] if isinstance(models, str | os.PathLike | Model) else models
        models = {it.name if isinstance(it, Model) else os.fspath(it): it for it in given}
        if len(models) < len(given):
            raise core.Error("error: two models have one name; give a dict of names and models")
    return {
        name: it._for(rows, bind)
        if isinstance(it, Model)
        else None
        if core.Learner.is_baseline(os.fspath(it))
        else Model(it)._for(rows, bind)
        for name, it in models.items()
    }


class _Learners(NamedTuple):
    """What a worker needs to make them."""

    named: dict[str, Model | None]
    bind: Bindings | None
    ignore: str | Sequence[str]
    constants: Constants | None
    no_rewrite: str | Sequence[str]

    def make(self) -> list[core.Learner]:
        models = [(name, it and it._core) for name, it in self.named.items()]
        binding = bind_options(self.bind, self.ignore)
        return list(core.Learner.of_each(models, binding, finite_values(self.constants)))


def _alphas(given: object) -> list[float]:
    texts = ["all" if it == math.inf else as_text(it) for it in several(given)]
    return list(core.read_alphas(",".join(texts)))


def evaluate(
    models: Models,
    data: Data,
    bind: Bindings | None = None,
    *,
    ignore: str | Sequence[str] = (),
    constants: Constants | None = None,
    no_rewrite: str | Sequence[str] = (),
    alpha: float | str | Sequence[float | str] = DEFAULT["alpha"],
    repetitions: int = DEFAULT["repetitions"],
    test: "Data | None" = None,
    scores: str | os.PathLike[str] = DEFAULT["scores"],
    client: Any = None,
    progress: bool | None = None,
    **sampling: Unpack[Sampling],
) -> pd.DataFrame:
    """Scores predictions from few rows of each setting. Finished fits are kept in `scores`."""
    alphas, repetitions = _alphas(alpha), checked("repetitions", repetitions)
    rows, test_rows = as_table(data), None if test is None else as_table(test)
    learners = _Learners(_by_name(models, rows, bind), bind, ignore, constants, no_rewrite)
    return conduct(
        partial(_evaluation, learners, rows, test_rows, alphas, repetitions, scores, sampling),
        client,
        progress,
    )


def _evaluation(
    learners: _Learners,
    rows: Table,
    test: Table | None,
    alpha: Sequence[float],
    repetitions: int,
    scores: str | os.PathLike[str],
    sampling: Sampling,
) -> core.Study:
    options = fit_options(sampling, learners.no_rewrite, core.FitOptions.of_evaluation)
    return core.Evaluation(
        learners.make(), rows._core, test and test._core, alpha, repetitions, scores, options
    )


def sensitivity(
    models: Models,
    data: "Data | None" = None,
    bind: Bindings | None = None,
    *,
    ignore: str | Sequence[str] = (),
    constants: Constants | None = None,
    no_rewrite: str | Sequence[str] = (),
    vary: Mapping[str, Sequence[float]] | None = None,
    keep: str | Sequence[str] = (),
    client: Any = None,
    progress: bool | None = None,
    **sampling: Unpack[Sampling],
) -> pd.DataFrame:
    """Fits each model under each combination of the values in `vary`."""
    values = {
        name: [finite(name, it) for it in several(choices)]
        for name, choices in (vary or {}).items()
    }
    rows = as_table(data)
    named = _by_name(models, None if data is None else rows, bind)
    learners = _Learners(named, bind, ignore, constants, no_rewrite)
    return conduct(
        partial(_sweep, learners, rows, values, sampling, listed(keep)), client, progress
    )


def _sweep(
    learners: _Learners,
    rows: Table,
    values: dict[str, list[float]],
    sampling: Sampling,
    keep: list[str],
) -> core.Study:
    options = fit_options(sampling, learners.no_rewrite, core.FitOptions.of_sweep, keep=keep)
    return core.Sweep(learners.make(), rows._core, values, options)
