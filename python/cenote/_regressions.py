"""Which benchmarks changed, between two runs or over a history."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Unpack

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
    finite_values,
    fit_options,
    listed,
)
from cenote._running import run
from cenote._tables import Data, as_table, frame_of


@dataclass(frozen=True, repr=False, eq=False)
class Changes:
    """`table` has the command's columns, and `markdown` suits a pull request."""

    table: pd.DataFrame
    text: str
    markdown: str

    def __repr__(self) -> str:
        return self.text

    def _repr_markdown_(self) -> str:
        return self.markdown


@dataclass(frozen=True, repr=False, eq=False)
class Gate(Changes):
    """It has `failed` if any benchmark is slower."""

    failed: bool


def _options(
    bind: Bindings | None,
    threshold: float | str,
    priors: str | Sequence[str],
    constants: Constants | None,
    sampling: dict[str, Any],
) -> core.SuiteOptions:
    start = core.SuiteOptions.default_fit
    fit = fit_options(sampling, (), start, constants=finite_values(constants))
    return core.SuiteOptions(bind_options(bind, ()), as_text(threshold), listed(priors), fit)


def gate(
    old: Data,
    new: Data,
    bind: Bindings | None = None,
    *,
    threshold: float | str = DEFAULT["least_change"],
    same_machine: bool = False,
    exact: bool = False,
    fail_above: float | str = DEFAULT["gate_probability"],
    priors: str | Sequence[str] = (),
    constants: Constants | None = None,
    progress: bool | None = None,
    **sampling: Unpack[Sampling],
) -> Gate:
    """Says which benchmarks differ between two runs of a suite."""
    sides = as_table(old)._core, as_table(new)._core
    options = _options(bind, threshold, priors, constants, dict(sampling))
    probability = checked("gate_probability", fail_above)
    report = run(
        lambda monitor: core.gate(
            *sides, options, bool(same_machine), probability, bool(exact), monitor
        ),
        "sampling",
        progress,
    )
    return Gate(frame_of(report.output), report.text, report.markdown, report.has_failed)


def changes(
    history: Data,
    bind: Bindings | None = None,
    *,
    order: str = "commit",
    series: str | Sequence[str] | None = None,
    runner: str | None = None,
    date: str | None = None,
    threshold: float | str = DEFAULT["least_change"],
    fdr: float | str = DEFAULT["false_discoveries"],
    plot: str | os.PathLike[str] | None = None,
    priors: str | Sequence[str] = (),
    constants: Constants | None = None,
    progress: bool | None = None,
    **sampling: Unpack[Sampling],
) -> Changes:
    """Finds the commits at which benchmarks changed."""
    rows = as_table(history)._core
    if series is not None:
        bind = {**(bind or {}), "benchmark": series}
    options = _options(bind, threshold, priors, constants, dict(sampling))
    columns = str(order), str(runner or ""), str(date or "")
    rate, file = checked("false_discoveries", fdr), os.fspath(plot or "")
    report = run(
        lambda monitor: core.changes(rows, options, *columns, rate, file, monitor),
        "sampling",
        progress,
    )
    return Changes(frame_of(report.output), report.text, report.markdown)
