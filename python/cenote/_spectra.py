"""Fourier learning."""

import json
import os
from collections.abc import Sequence
from typing import Any, Literal, TypedDict, Unpack

import pandas as pd

import cenote._core as core
from cenote._files import Scratch, replace
from cenote._model import Model
from cenote._running import listed, run
from cenote._tables import Data, as_table, frame_of, warn


class Learning(TypedDict, total=False):
    """The flags of `cenote fourier` that say how to learn."""

    method: Literal["sparse", "progressive"]
    error: float
    confidence: float
    growth: float
    budget: int
    seed: int


def _options(
    method: str = "sparse",
    error: float | None = None,
    confidence: float = 0.95,
    growth: float = 2,
    budget: int | None = None,
    seed: int = 1,
) -> core.FourierOptions:
    if method not in ("sparse", "progressive"):
        raise core.Error(f"error: method is 'sparse' or 'progressive', not {method!r}")
    return core.FourierOptions.of(method == "progressive", error, confidence, growth, budget, seed)


class Spectrum:
    """A model of performance over binary options."""

    def __init__(self, text: str, notes: Sequence[str] = ()) -> None:
        self._text, self.notes = text, list(notes)
        scratch = Scratch()
        scratch.file.write_text(text, encoding="utf-8")
        self._core = core.Predictor.read(scratch.file)
        self.details: dict[str, Any] = json.loads(text)
        """What the model's file holds, such as `certificate` and `errors`."""
        warn(notes)

    def terms(self) -> pd.DataFrame:
        return frame_of(self._core.terms())

    def predict(self, data: Data) -> pd.DataFrame:
        rows = as_table(data)
        return frame_of(self._core.predict(rows._core), rows)

    def to_model(self) -> Model:
        """It pools the largest terms across settings."""
        return Model(self._core.pool())

    def save(self, path: str | os.PathLike[str]) -> None:
        replace(path, lambda file: file.write_text(self._text, encoding="utf-8"))

    def __reduce__(self) -> tuple[type["Spectrum"], tuple[str, list[str]]]:
        return Spectrum, (self._text, self.notes)

    def __repr__(self) -> str:
        return "\n".join(self.notes) or f"<Spectrum of {self.details['target']!r}>"


def fourier(
    data: Data,
    target: str,
    *,
    options: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    range: tuple[float, float] | None = None,
    whole: bool = False,
    **learning: Unpack[Learning],
) -> Spectrum:
    """Learns from a table of measurements."""
    columns = core.TableColumns(target, listed(options), listed(ignore), whole)
    arguments = as_table(data)._core, columns, range, _options(**learning)
    return Spectrum(*run(lambda it: core.learn_table(*arguments, it), "", progress=False))


def measure(
    command: str,
    options: Sequence[str],
    *,
    log: str | os.PathLike[str],
    valid: "Data | None" = None,
    range: tuple[float, float] | None = None,
    read_output: bool = False,
    repeats: int = 5,
    time_limit: float = 600,
    retry_failed: bool = False,
    progress: bool | None = None,
    **learning: Unpack[Learning],
) -> Spectrum:
    """Learns by running a program. The same call goes on from the runs in `log`."""
    if repeats < 1 or time_limit <= 0:
        raise core.Error("error: repeats and time_limit must be positive")
    program = core.ProgramOptions(
        command, listed(options), read_output, time_limit, repeats, log, retry_failed
    )
    arguments = (
        program,
        None if valid is None else as_table(valid)._core,
        range,
        _options(**learning),
    )
    return Spectrum(*run(lambda it: core.learn_program(*arguments, it), "measuring", progress))
