"""Between data frames and the library's tables."""

import datetime
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
import pandas as pd

import cenote._core as core
from cenote._arguments import checked, finite, listed


class _Polars(Protocol):
    def lazy(self) -> Any: ...


Data: TypeAlias = (
    "pd.DataFrame | _Polars | Mapping[str, Any] | _FileName | Sequence[_FileName] | Table"
)
"""A pandas or polars frame, a mapping of columns, the paths of files, or a `Table`."""
_FileName: TypeAlias = str | os.PathLike[str]


class CenoteWarning(UserWarning):
    """What the command line would print as a warning."""


class CenoteNote(UserWarning):
    """What it would print as a note: something that was assumed, and is likely right."""


def _from_polars(column: Any) -> Any:
    """polars' own conversion would need pyarrow."""
    kind = str(column.dtype)
    if kind.startswith(("Categorical", "Enum")):
        return pd.Categorical(column.to_list())
    if kind.startswith(("Duration", "Datetime")):  # Python's own have no nanoseconds
        times, zone = pd.Series(column.to_numpy()), getattr(column.dtype, "time_zone", None)
        return (times.dt.tz_localize("UTC").dt.tz_convert(zone) if zone else times).array
    if column.dtype.is_nested() or kind in ("UInt64", "Int128", "UInt128"):
        return pd.Series(column.to_list(), dtype=object).array  # pandas has no type for all those
    return pd.array(column.to_list(), "Float32" if kind == "Float32" else None)


def _as_pandas(data: Any) -> pd.DataFrame:
    if type(data).__module__.startswith("polars"):
        return pd.DataFrame(
            {it.name: _from_polars(it) for it in data.lazy().collect().get_columns()}
        )
    is_one_row = isinstance(data, Mapping) and all(map(pd.api.types.is_scalar, data.values()))
    try:
        frame = pd.DataFrame([data] if is_one_row else data)
    except (TypeError, ValueError) as error:
        raise core.Error(f"error: the data are no table: {error}") from None
    if frame.columns.nlevels > 1:
        raise core.Error("error: the frame's columns have several levels of names; give each one")
    return frame


def _declared_labels(source: "_Source | None") -> list[str]:
    """The categorical columns, but for those of 0 and 1, which are their own indicators."""
    return [
        name
        for name, column in (source.items() if isinstance(source, pd.DataFrame) else [])
        if isinstance(column.dtype, pd.CategoricalDtype)
        and not set(column.cat.categories) <= {0, 1}
    ]


def spelt(value: object) -> str:
    """A value's cell. It depends on no other value, so a label is the same in every frame."""
    if isinstance(value, np.datetime64 | datetime.date):
        return str(pd.Timestamp(value)).removesuffix(" 00:00:00")
    if isinstance(value, np.timedelta64 | datetime.timedelta):
        return str(pd.Timedelta(value))
    return str(value).removesuffix(".0") if isinstance(value, float | np.floating) else str(value)


def spellings(values: pd.Index | pd.Series) -> list[str]:
    if isinstance(values.dtype, pd.CategoricalDtype):  # or a short float would be widened
        values = values.astype(values.dtype.categories.dtype)
    return [spelt(value) for value in values.array]


def _cells(column: pd.Series) -> np.ndarray | tuple[list[str], np.ndarray]:
    """A missing value is an empty cell. Whole numbers keep every digit."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if pd.api.types.is_float_dtype(column.dtype):
        if column.dtype.itemsize < 8:  # 0.1, as a file would have it
            short = column.to_numpy(f"f{column.dtype.itemsize}", na_value=np.nan)
            return short.astype(str).astype(float)
        return np.ascontiguousarray(column.to_numpy(float, na_value=np.nan))
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "ib":
        return np.ascontiguousarray(column, np.int64 if column.dtype.kind == "i" else bool)
    if column.dtype == object and pd.api.types.infer_dtype(column) != "string":
        column = column.map(spelt, na_action="ignore")  # or 1 and True would be one value
    codes, distinct = pd.factorize(column)
    return spellings(distinct), np.ascontiguousarray(codes, np.int64)


class _File(NamedTuple):
    content: bytes
    origin: str
    real_path: str = ""  # which holds after a change of the working folder


_Source: TypeAlias = _File | pd.DataFrame


def _parts(data: Any) -> Sequence[Any]:
    """A list of paths stands for those files."""
    is_list = isinstance(data, list | tuple) and len(data) > 0
    return data if is_list and all(isinstance(it, str | os.PathLike) for it in data) else [data]


def _workbook(path: str) -> _File:
    """As CSV, so that it is read as any file is, and a line's number is its row's."""
    whole = os.path.realpath(path)
    sheets = pd.read_excel(whole, None, header=None, dtype=object, keep_default_na=False)
    filled = {name: sheet for name, sheet in sheets.items() if not sheet.empty}
    if len(filled) != 1:
        raise ValueError(f"its sheets with rows are {list(filled)}; read one with pandas")
    cells = filled.popitem()[1].map(spelt, na_action="ignore")
    return _File(cells.to_csv(header=False, index=False).encode(), path, whole)


def _parquet(path: str) -> pd.DataFrame:
    frame = pd.read_parquet(os.path.realpath(path))
    named = [name for name in frame.index.names if name not in (None, "index", *frame.columns)]
    return (frame.reset_index(named) if named else frame).rename(columns=str)


_PANDAS_READERS: dict[str, Callable[[str], _Source]] = {".xlsx": _workbook, ".parquet": _parquet}


def _file(path: str) -> _Source:
    """A file is read once: another machine may not see it, and it may change."""
    read = _PANDAS_READERS.get(Path(path).suffix.lower())
    if read is None:
        return _File(core.read_bytes(path), path, os.path.realpath(path))
    try:
        return read(path)
    except Exception as error:  # each of pandas' engines has errors of its own
        raise core.Error(f"error: cannot read {path!r}: {error}") from error


def _source(data: "Data | _File") -> _Source:
    if isinstance(data, _File):
        return data
    if isinstance(data, str | os.PathLike):
        return _file(os.fspath(data))
    return _as_pandas(data).rename(columns=str)


def _read(source: _Source, name: str, dialect: core.Dialect) -> core.Table:
    if isinstance(source, _File):
        return core.Table.parse(source.content, source.origin, dialect)
    if source.empty:
        raise core.Error(f"error: {name} has no rows")
    if (repeated := source.columns[source.columns.duplicated()]).size:
        raise core.Error(f"error: {name} has two columns named {repeated[0]!r}")
    columns = [_cells(column) for _, column in source.items()]
    return core.Table.of(name, list(source.columns), columns, len(source), dialect)


class Table:
    """Data, with the flags that say how to read them. Several stack, with a column `file`."""

    def __init__(
        self,
        *data: Data,
        join: "Data | None" = None,
        on: str | Sequence[str] = (),
        drop_missing: bool = False,
        fill_missing: float | None = None,
        categorical: str | Sequence[str] = (),
        separator: str | None = None,
        decimal: str | None = None,
        header_line: int | None = None,
        encoding: str | None = None,
        numeric: str | Sequence[str] = (),
        melt: str | Sequence[str] = (),
        into: Sequence[str] = (),
    ) -> None:
        self._sources = [_source(part) for each in data for part in _parts(each)]
        self._joined = None if join is None else _source(join)
        declared = [name for it in [*self._sources, self._joined] for name in _declared_labels(it)]
        self._dialect = {
            "separator": separator,
            "decimal": decimal,
            "header_line": None if header_line is None else checked("header_line", header_line),
            "encoding": encoding or "",
        }
        self._options = {
            "on": listed(on),
            "categorical": listed(categorical) + declared,
            "drop_missing": bool(drop_missing),
            "fill_missing": None if fill_missing is None else finite("fill_missing", fill_missing),
            "numeric": listed(numeric),
            "melt": listed(melt),
            "into": listed(into),
        }
        self._core = self._assemble() if data else core.Table()

    def _assemble(self) -> core.Table:
        dialect = core.Dialect.of(*self._dialect.values())
        parts = [
            _read(source, "the data frame" if len(self._sources) == 1 else f"frame {i}", dialect)
            for i, source in enumerate(self._sources)
        ]
        other = None if self._joined is None else _read(self._joined, "the joined frame", dialect)
        return core.Table.assemble(parts, other, *self._options.values())

    def _files(self) -> list[str]:
        return [it.real_path for it in [*self._sources, self._joined] if isinstance(it, _File)]

    def _frame(self) -> pd.DataFrame | None:
        """The one whose rows these are, if there is one."""
        is_one_frame = len(self._sources) == 1 and isinstance(self._sources[0], pd.DataFrame)
        return self._sources[0] if is_one_frame and not self._options["melt"] else None

    def _frame_columns(self, name: str) -> list[pd.Series]:
        """That column of each frame that has it."""
        sources = [*self._sources, self._joined]
        return [it[name] for it in sources if isinstance(it, pd.DataFrame) and name in it]

    def __reduce__(self) -> tuple["partial[Table]", tuple[_Source, ...]]:
        flags: dict[str, Any] = self._dialect | self._options | {"join": self._joined}
        return partial(Table, **flags), tuple(self._sources)


def as_table(data: "Data | None") -> Table:
    if isinstance(data, Table):
        return data
    return Table() if data is None else Table(data)


def warn(notes: Iterable[str]) -> None:
    """From the caller's line, however deep in the package this is."""
    level, frame = 1, sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__name__", "").startswith("cenote."):
        level, frame = level + 1, frame.f_back
    for note in notes:
        if "warning: " in note.partition("\n")[0]:
            warnings.warn(note.removeprefix("warning: "), CenoteWarning, stacklevel=level)
        elif note.startswith("note: "):
            warnings.warn(note.removeprefix("note: "), CenoteNote, stacklevel=level)


def _typed(cells: list[str], are_labels: bool) -> pd.Series:
    """Text is taken for numbers, unless that would change a label: `007`, or `1.10`."""
    given = pd.Series(cells, dtype=str)
    text = given.mask(given == "")
    numbers = pd.to_numeric(text, errors="coerce")
    if numbers.count() < text.count() or given.str.match(r"0\d").any():
        return text
    if are_labels:
        number_of = dict(zip(text.dropna(), numbers.dropna(), strict=True))
        is_kept = all(label in (str(it), spelt(it)) for label, it in number_of.items())
        if not is_kept or numbers.nunique() < len(number_of):
            return text
    return numbers


def values_of(labels: list[str], name: str, rows: Table) -> pd.Series:
    """Labels of a column, as the values that the user's frame has for them."""
    frame = rows._frame()
    if frame is not None and name in frame:
        distinct = frame[name].dropna().drop_duplicates()
        place_of = {cell: place for place, cell in enumerate(spellings(distinct))}
        if place_of.keys() >= set(labels):
            return distinct.iloc[[place_of[label] for label in labels]]
    return _typed(labels, are_labels=True)


def _input_column(output: core.Output, name: str, given: pd.DataFrame) -> pd.Series:
    return (
        given[name] if name in given else _typed(output.input_cells(name), output.has_labels(name))
    )


def frame_of(output: core.Output, rows: Table | None = None) -> pd.DataFrame:
    """The user's columns keep their types and their index. `attrs["notes"]` has every note."""
    own = pd.DataFrame(output.rows, columns=output.names)
    for name, is_whole in zip(output.names, output.is_whole, strict=True):
        if is_whole and (own[name] % 1 == 0).all():
            own[name] = own[name].astype(int)
    for name in own.columns[(own.dtypes == "object").to_numpy()]:
        if pd.api.types.infer_dtype(own[name].dropna()) == "boolean":
            own[name] = own[name].astype("boolean")
    given = pd.DataFrame(index=own.index)
    if output.input_names and rows is not None and (source := rows._frame()) is not None:
        given = source.iloc[output.input_lines]
    inputs = {name: _input_column(output, name, given).array for name in output.input_names}
    frame = pd.concat([pd.DataFrame(inputs, index=own.index), own], axis=1).set_axis(given.index)
    frame.attrs["notes"] = output.notes
    warn(output.notes)
    return frame
