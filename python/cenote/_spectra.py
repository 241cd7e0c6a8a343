"""Fourier learning."""

import json
import os
from collections.abc import Sequence
from typing import Any, Literal, TypedDict, Unpack

import pandas as pd

import cenote._core as core
from cenote._arguments import DEFAULT, as_text, checked, listed, seed_of, several
from cenote._files import Scratch
from cenote._model import Model
from cenote._running import run
from cenote._tables import Data, as_table, frame_of, warn


class Learning(TypedDict, total=False):
    """The flags of `cenote fourier` that say how to learn."""

    method: Literal["sparse", "progressive"]
    error: float
    confidence: float
    growth: float
    budget: int
    seed: int


def _options(learning: Learning) -> core.FourierOptions:
    options = core.FourierOptions()
    for name, value in learning.items():
        if name not in Learning.__annotations__:
            raise TypeError(f"there is no argument {name!r}")
        if name == "method":
            options.set_method(str(value))
        elif name == "seed":
            options.set_seed(seed_of(learning["seed"]))
        elif value is not None:
            setattr(options, name, checked(name, value))
    return options


def _bounds(given: tuple[float, float] | None) -> str | None:
    return None if given is None else ",".join(map(as_text, several(given)))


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
        core.save_spectrum(path, self._text)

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
    rows = as_table(data)
    columns = core.TableColumns(str(target), listed(options), listed(ignore), bool(whole))
    arguments = rows._core, columns, _bounds(range), _options(learning)
    text, notes = run(lambda it: core.learn_table(*arguments, it), "", progress=False)
    return Spectrum(text, notes)


def measure(
    command: str,
    options: Sequence[str],
    *,
    log: str | os.PathLike[str],
    valid: "Data | None" = None,
    range: tuple[float, float] | None = None,
    read_output: bool = False,
    repeats: int = DEFAULT["repeats"],
    time_limit: float = DEFAULT["time_limit"],
    retry_failed: bool = False,
    progress: bool | None = None,
    **learning: Unpack[Learning],
) -> Spectrum:
    """Learns by running a program. The same call goes on from the runs in `log`."""
    limits = checked("time_limit", time_limit), checked("repeats", repeats)
    program = core.ProgramOptions(
        command, listed(options), bool(read_output), *limits, log, bool(retry_failed)
    )
    rows = as_table(valid)
    arguments = program, None if valid is None else rows._core, _bounds(range), _options(learning)
    text, notes = run(lambda it: core.learn_program(*arguments, it), "measuring", progress)
    return Spectrum(text, notes)
