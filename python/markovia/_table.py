"""Whatever a caller passes as data, as named columns cut into sequences."""

import datetime
import functools
import numbers
import re
import sys
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._dates import counts_down_days, holds_unix_times, is_written_in_dates, read_written_dates, with_dates
from ._engine import Indexes, lengths_of, numbered
from .errors import DataError

_SAMPLED_ROWS = 100


def is_pandas(data: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, pandas.DataFrame | pandas.Series)


def is_missing(value: object) -> bool:
    if isinstance(value, str | numbers.Real):
        return value != value or value == ""
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and value is pandas.NA)


@dataclass
class Table:
    """`cells` is an array of two dimensions or a pandas frame."""

    cells: Any
    lengths: Indexes | None = None
    order: Indexes | None = None  # the caller's row for each row here, if sequences were interleaved
    index: Any = None  # the caller's pandas index
    is_list: bool = False  # of sequences, so results are lists too

    @property
    def names(self) -> list[str]:
        if isinstance(self.cells, np.ndarray):
            return numbered("x", self.cells.shape[1])
        return [str(name) for name in self.cells.columns]

    def column(self, position: int) -> NDArray[Any]:
        return np.asarray(
            self.cells[:, position] if isinstance(self.cells, np.ndarray) else self.cells.iloc[:, position]
        )

    def head(self, n_rows: int) -> Any:
        return getattr(self.cells, "iloc", self.cells)[:n_rows]

    def is_numeric(self, position: int) -> bool:
        """Refuses to guess at a column that could be either, or that only labels the rows."""
        if not isinstance(self.cells, np.ndarray) and self.cells.dtypes.iloc[position].name == "category":
            return False
        values = self.column(position)
        if values.dtype.kind not in "OSU":
            return values.dtype.kind != "b"
        present, name = [value for value in values[:2000] if not is_missing(value)], self.names[position]
        # A few stray words among numbers are a fault to report, not symbols.
        if 2 * sum(isinstance(value, numbers.Number) and not isinstance(value, bool) for value in present) >= len(
            present
        ):
            return True
        if len(present) > 2 and len(set(present)) == len(present):
            raise DataError(
                f'column "{name}" never repeats, so it labels the rows (leave it out, or name its family in emissions)'
            )
        if 2 * sum(re.fullmatch(r"[^A-Za-z]*\d[^A-Za-z]*", str(value)) is not None for value in present) >= len(
            present
        ):
            raise DataError(
                f'column "{name}" is text that looks like numbers (convert it, or name its family in emissions)'
            )
        return False

    def positions(self, wanted: tuple[str, ...]) -> tuple[int, ...]:
        """A frame's columns are found by name, and an array's by position."""
        if not isinstance(self.cells, np.ndarray):
            names = self.names
            if all(names.count(name) == 1 for name in wanted):
                return tuple(map(names.index, wanted))
            if len(names) != len(wanted) or not (
                names == ["x1"] or all(re.fullmatch(r"x\d+", name) for name in wanted)
            ):
                absent = next(name for name in wanted if names.count(name) != 1)
                raise DataError(f'the data needs exactly one column "{absent}", and has {names}')
        if self.cells.shape[1] != len(wanted):
            raise DataError(f"the data has {self.cells.shape[1]} columns, but the model has {len(wanted)}")
        return array_positions(wanted)


@functools.lru_cache
def array_positions(names: tuple[str, ...]) -> tuple[int, ...]:
    """Where an array has each of a model's columns. A fit may regroup x1, x2, ..., but they keep their places."""
    places = [int(name[1:]) - 1 for name in names if re.fullmatch(r"x\d+", name)]
    return tuple(places if sorted(places) == list(range(len(names))) else range(len(names)))


def _cells_of(data: Any) -> Any:
    if is_pandas(data):
        return data if data.ndim == 2 else data.to_frame("x1" if data.name is None else data.name)
    if isinstance(data, str | Mapping):
        raise DataError("pass text as list(text), and a dict of columns as pandas.DataFrame(columns)")
    if isinstance(data, np.ma.MaskedArray):
        data = np.where(np.ma.getmaskarray(data), np.nan, data.data)
    array = np.asarray(data)
    if array.dtype.kind == "U" and not isinstance(data, np.ndarray):
        array = np.asarray(data, dtype=object)  # so that numbers and NaN beside text stay as they are
    if array.ndim not in (1, 2):
        raise DataError(f"a sequence needs one or two dimensions, not {array.ndim}")
    return array if array.ndim == 2 else array[:, None]


def _holds_sequences(data: Any, n_columns: int | None) -> bool:
    if not isinstance(data, list | tuple) or not data or not hasattr(data[0], "__len__") or isinstance(data[0], str):
        return False
    sizes = {len(each) for each in data}
    if len(sizes) > 1 or is_pandas(data[0]) or np.ndim(data[0]) > 1:
        return True
    if n_columns is None and sizes != {1}:
        raise DataError(
            "a list of equally long lists could be rows or sequences "
            "(pass np.array(data) for rows, or np.concatenate(data) with lengths for sequences)"
        )
    return n_columns == 1 and sizes != {1}


def _join(sequences: Sequence[Any]) -> Table:
    parts = [_cells_of(each) for each in sequences]
    filled = [part for part in parts if len(part)] or parts[:1]
    if len({(type(part), part.shape[1]) for part in filled}) > 1:
        raise DataError("the sequences do not all have the same columns")
    if isinstance(filled[0], np.ndarray):
        cells = np.concatenate(filled)
    else:
        cells = sys.modules["pandas"].concat(filled)
        if cells.shape[1] != filled[0].shape[1]:
            raise DataError("the sequences do not all have the same columns")
    return Table(cells, np.array([len(part) for part in parts], dtype=np.intp), is_list=True)


def _group(frame: Any, sequence: Hashable) -> Table:
    if not is_pandas(frame) or frame.ndim != 2 or sequence not in frame.columns:
        raise DataError(f"sequence={sequence!r} needs a pandas frame with that column")
    numbers, _ = frame[sequence].factorize()
    if np.any(numbers < 0):
        raise DataError(f"row {numbers.argmin()} has no {sequence!r}, so it belongs to no sequence")
    order = np.argsort(numbers, kind="stable")
    return Table(frame.drop(columns=[sequence]).iloc[order], np.bincount(numbers), order, frame.index)


def is_date(value: object) -> bool:
    if isinstance(value, str):
        return re.match(r"\d{4}-\d\d-\d\d", value) is not None
    return isinstance(
        value, datetime.date | np.datetime64 | getattr(sys.modules.get("pandas"), "Period", datetime.date)
    )


def _falls_in(dates: Any, lengths: Indexes | None) -> Indexes:
    """The rows whose date is before that of the row above, in the same sequence."""
    try:
        falls = np.flatnonzero(sys.modules["pandas"].array(dates[1:] < dates[:-1], "boolean").fillna(False)) + 1
    except TypeError:  # of several kinds, which have no order
        return np.empty(0, np.intp)
    return falls if lengths is None else np.setdiff1d(falls, np.cumsum(lengths))


def _falls_in_text(texts: Any, lengths: Indexes | None) -> Indexes:
    """Among the first rows and an even sample of the rest, unless some order of day, month and year has none."""
    n_rows = min(len(texts), _SAMPLED_ROWS)
    rows = np.union1d(np.arange(n_rows), np.linspace(0, len(texts) - 1, n_rows).astype(np.intp))
    sequences = np.searchsorted([] if lengths is None else np.cumsum(lengths), rows, side="right")
    ways: list[Indexes] = []
    for order in {}, {"dayfirst": True}, {"yearfirst": True}:
        dates = read_written_dates(texts[rows], order)
        is_read = ~np.isnat(dates)
        days = np.diff(dates[is_read]) / np.timedelta64(1, "D")
        # A two-digit year may be put in the wrong century.
        ways.append(rows[is_read][1:][(days < 0) & (days > -90 * 365) & (np.diff(sequences[is_read]) == 0)])
        if not len(ways[-1]):
            break
    return min(ways, key=len)


def _falls_in_time(frame: Any, lengths: Indexes | None) -> Any:
    """By the dates of the index or else of a column, and failing those by numbers that stand for dates."""
    found = [(str(name or ""), frame.index.get_level_values(i)) for i, name in enumerate(frame.index.names)]
    found += [(str(name), column.array) for name, column in frame.items()]
    for _, values in found:
        if values.dtype.kind in "MO" and all(map(is_date, values[:100])):
            return _falls_in(values, lengths)
    for name, values in found:
        if is_written_in_dates(values):
            return _falls_in_text(values, lengths)
        if with_dates(name, values) is not values or holds_unix_times(name, values) or counts_down_days(name, values):
            return _falls_in(values, lengths)
    return []


def _in_time_order(table: Table) -> Table:
    """Refuses a frame whose dates go back within a sequence."""
    if isinstance(table.cells, np.ndarray) or len(table.cells) < 2:
        return table
    if len(falls := _falls_in_time(table.cells, table.lengths)):
        row = falls[0] if table.order is None else table.order[falls[0]]
        raise DataError(
            f"row {row} (counting from 0): the dates go back here, or run newest first (sort the data from oldest to "
            "newest, name its sequences or, if these are not the times of the rows, leave them out)"
        )
    return table


def read_table(data: Any, lengths: ArrayLike | None, sequence: Hashable | None, n_columns: int | None) -> Table:
    """`n_columns` is what the model expects, if that is known."""
    if type(data) is np.ndarray and sequence is None and data.ndim in (1, 2):
        return Table(data if data.ndim == 2 else data[:, None], lengths_of(lengths))
    is_list = _holds_sequences(data, n_columns)
    if (lengths is not None) + (sequence is not None) + is_list > 1:
        raise DataError("give only one of lengths, sequence and a list of sequences")
    if is_list:
        return _in_time_order(_join(data))
    if sequence is not None:
        return _in_time_order(_group(data, sequence))
    return _in_time_order(Table(_cells_of(data), lengths_of(lengths), index=data.index if is_pandas(data) else None))
