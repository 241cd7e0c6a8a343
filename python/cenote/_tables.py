"""Between data frames and the library's tables."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from cenote._core import Error, Output, Table

Data: TypeAlias = Any
"""A pandas or polars frame, a mapping of columns, or the path of a CSV file."""


class CenoteWarning(UserWarning):
    """What the command line would print as a warning."""


def _as_pandas(data: Data) -> pd.DataFrame:
    if hasattr(data, "get_columns"):  # polars, whose own conversion would need pyarrow
        return pd.DataFrame(
            {column.name: pd.array(column.to_list()) for column in data.get_columns()}
        )
    return pd.DataFrame(data)


def _cells(column: pd.Series) -> np.ndarray | list[str]:
    """A missing value is an empty cell. Whole numbers keep every digit."""
    if pd.api.types.is_float_dtype(column.dtype):
        return np.ascontiguousarray(column.to_numpy(float, na_value=np.nan))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "ib":
        return np.ascontiguousarray(column, np.int64 if column.dtype.kind == "i" else bool)
    cells = zip(column.tolist(), column.isna().tolist(), strict=True)
    return ["" if missing else str(cell) for cell, missing in cells]


class _Text(NamedTuple):
    content: str
    origin: str


class Rows:
    """A user's data as the library reads them."""

    def __init__(self, data: Data) -> None:
        self.frame: pd.DataFrame | None = None
        self._data = data
        if isinstance(data, _Text):
            self.table = Table.parse(*data)
            return
        if data is None or isinstance(data, str | os.PathLike):
            self.table = Table() if data is None else Table.read(data)
            return
        self.frame = _as_pandas(data).rename(columns=str)
        if self.frame.empty:
            raise Error("error: the data frame has no rows")
        if (repeated := self.frame.columns[self.frame.columns.duplicated()]).size:
            raise Error(f"error: the data frame has two columns named {repeated[0]!r}")
        columns = [_cells(column) for _, column in self.frame.items()]
        self.table = Table.of(list(self.frame.columns), columns, len(self.frame))

    def __reduce__(self) -> tuple[type["Rows"], tuple[Data]]:
        """A file goes by its content, which another machine may not be able to read."""
        if isinstance(self._data, str | os.PathLike):
            return Rows, (_Text(Path(self._data).read_text("utf-8-sig"), str(self._data)),)
        return Rows, (self._data if self.frame is None else self.frame,)


def warn(notes: Iterable[str]) -> None:
    for note in notes:
        if "warning: " in note.partition("\n")[0]:
            warnings.warn(note.removeprefix("warning: "), CenoteWarning, stacklevel=4)


def _typed(cells: list[str]) -> pd.Series:
    """Text is taken for numbers unless one has leading zeros, as a label may."""
    text = pd.Series(cells, dtype=str)
    numbers = pd.to_numeric(text, errors="coerce")
    return text if numbers.isna().any() or text.str.match(r"0\d").any() else numbers


def frame_of(output: Output, rows: Rows | None = None) -> pd.DataFrame:
    """The user's columns keep their types and their index. `attrs["notes"]` has every note."""
    own = pd.DataFrame(output.rows, columns=output.names)
    for name, is_whole in zip(output.names, output.is_whole, strict=True):
        if is_whole and (own[name] % 1 == 0).all():
            own[name] = own[name].astype(int)
    given = pd.DataFrame(index=own.index)
    if output.input_names and rows is not None and rows.frame is not None:
        given = rows.frame.iloc[output.input_lines]
    inputs = {
        name: given[name].array if name in given else _typed(output.input_cells(name)).array
        for name in output.input_names
    }
    frame = pd.concat([pd.DataFrame(inputs, index=own.index), own], axis=1).set_axis(given.index)
    frame.attrs["notes"] = output.notes
    warn(output.notes)
    return frame
