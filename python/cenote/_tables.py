"""Between data frames and the library's tables."""

import os
import sys
import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

import cenote._core as core
from cenote._running import listed

Data: TypeAlias = Any
"""A pandas or polars frame, a mapping of columns, the path of a file, or a `Table`."""


class CenoteWarning(UserWarning):
    """What the command line would print as a warning."""


def _as_pandas(data: Data) -> pd.DataFrame:
    if hasattr(data, "get_columns"):  # polars, whose own conversion would need pyarrow
        return pd.DataFrame(
            {column.name: pd.array(column.to_list()) for column in data.get_columns()}
        )
    return pd.DataFrame(data)


def _cells(column: pd.Series) -> np.ndarray | tuple[list[str], np.ndarray]:
    """A missing value is an empty cell. Whole numbers keep every digit."""
    if pd.api.types.is_float_dtype(column.dtype):
        return np.ascontiguousarray(column.to_numpy(float, na_value=np.nan))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "ib":
        return np.ascontiguousarray(column, np.int64 if column.dtype.kind == "i" else bool)
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        column = column.map(str, na_action="ignore")  # or 1 and True would be one value
    codes, distinct = pd.factorize(column)
    return [str(cell) for cell in distinct], np.ascontiguousarray(codes, np.int64)


class _File(NamedTuple):
    content: bytes
    origin: str


def _source(data: Data) -> _File | Path | pd.DataFrame:
    if isinstance(data, _File):
        return data
    return (
        Path(data) if isinstance(data, str | os.PathLike) else _as_pandas(data).rename(columns=str)
    )


def _read(source: _File | Path | pd.DataFrame, name: str, dialect: core.Dialect) -> core.Table:
    if isinstance(source, _File):
        return core.Table.parse(*source, dialect)
    if isinstance(source, Path):
        return core.Table.read(source, dialect)
    if source.empty:
        raise core.Error(f"error: {name} has no rows")
    if (repeated := source.columns[source.columns.duplicated()]).size:
        raise core.Error(f"error: {name} has two columns named {repeated[0]!r}")
    columns = [_cells(column) for _, column in source.items()]
    return core.Table.of(name, list(source.columns), columns, len(source), dialect)


def _portable(source: _File | Path | pd.DataFrame | None) -> _File | pd.DataFrame | None:
    """A file goes by its content, since another machine may not be able to read it."""
    return _File(core.read_bytes(source), str(source)) if isinstance(source, Path) else source


class Table:
    """Data, with the flags that say how to read them. Several stack, with a column `file`."""

    def __init__(
        self,
        *data: Data,
        join: Data = None,
        on: str | Sequence[str] = (),
        drop_missing: bool = False,
        fill_missing: float | None = None,
        categorical: str | Sequence[str] = (),
        separator: str | None = None,
        decimal: str | None = None,
        header_line: int | None = None,
        encoding: str = "",
    ) -> None:
        if decimal not in (None, ".", ",") or (separator is not None and len(separator) != 1):
            raise core.Error("error: decimal is '.' or ',', and a separator is one character")
        if fill_missing is not None and not np.isfinite(fill_missing):
            raise core.Error("error: fill_missing must be a finite number")
        self._sources = [_source(part) for part in data]
        self._joined = None if join is None else _source(join)
        self._dialect = {
            "separator": separator,
            "decimal": decimal,
            "header_line": header_line,
            "encoding": encoding,
        }
        self._options = {
            "on": listed(on),
            "categorical": listed(categorical),
            "drop_missing": bool(drop_missing),
            "fill_missing": fill_missing,
        }
        self._core = self._assemble() if data else core.Table()

    def _assemble(self) -> core.Table:
        dialect = core.Dialect(*self._dialect.values())
        parts = [
            _read(source, "the data frame" if len(self._sources) == 1 else f"frame {i}", dialect)
            for i, source in enumerate(self._sources)
        ]
        other = None if self._joined is None else _read(self._joined, "the joined frame", dialect)
        return core.Table.assemble(parts, other, *self._options.values())

    def _frame(self) -> pd.DataFrame | None:
        """The one whose rows these are, if there is one."""
        is_one_frame = len(self._sources) == 1 and isinstance(self._sources[0], pd.DataFrame)
        return self._sources[0] if is_one_frame else None

    def __reduce__(self) -> tuple["partial[Table]", tuple[Data, ...]]:
        flags: dict[str, Any] = self._dialect | self._options
        return partial(Table, join=_portable(self._joined), **flags), tuple(
            map(_portable, self._sources)
        )


def as_table(data: Data) -> Table:
    if isinstance(data, Table):
        return data
    if isinstance(data, list | tuple) and all(isinstance(it, str | os.PathLike) for it in data):
        return Table(*data)
    return Table() if data is None else Table(data)


def warn(notes: Iterable[str]) -> None:
    """From the caller's line, however deep in the package this is."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("cenote."):
        level, frame = level + 1, frame.f_back
    for note in notes:
        if "warning: " in note.partition("\n")[0]:
            warnings.warn(note.removeprefix("warning: "), CenoteWarning, stacklevel=level)


def _typed(cells: list[str]) -> pd.Series:
    """Text is taken for numbers unless one has leading zeros, as a label may."""
    text = pd.Series(cells, dtype=str)
    numbers = pd.to_numeric(text, errors="coerce")
    return text if numbers.isna().any() or text.str.match(r"0\d").any() else numbers


def frame_of(output: core.Output, rows: Table | None = None) -> pd.DataFrame:
    """The user's columns keep their types and their index. `attrs["notes"]` has every note."""
    own = pd.DataFrame(output.rows, columns=output.names)
    for name, is_whole in zip(output.names, output.is_whole, strict=True):
        if is_whole and (own[name] % 1 == 0).all():
            own[name] = own[name].astype(int)
    given = pd.DataFrame(index=own.index)
    if output.input_names and rows is not None and (whole := rows._frame()) is not None:
        given = whole.iloc[output.input_lines]
    inputs = {
        name: given[name].array if name in given else _typed(output.input_cells(name)).array
        for name in output.input_names
    }
    frame = pd.concat([pd.DataFrame(inputs, index=own.index), own], axis=1).set_axis(given.index)
    frame.attrs["notes"] = output.notes
    warn(output.notes)
    return frame
