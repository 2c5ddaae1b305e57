"""Between a table and the library's array of steps, and back."""

import numbers
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._engine import Floats, Indexes, Request, floats, observed
from ._table import Table, is_missing
from .errors import DataError


class Column(NamedTuple):
    name: str
    kind: str  # reals, counts, symbols, log-likelihoods, covariates or times
    symbols: Sequence[str] = ()

    @property
    def is_numeric(self) -> bool:
        return self.kind in ("reals", "counts")


def symbol_for(value: object) -> str:
    """1.0 is the symbol "1", since a column of whole numbers turns to floats when one is missing."""
    if isinstance(value, bytes):
        return value.decode()
    return str(int(value)) if isinstance(value, float | np.floating) and float(value).is_integer() else str(value)


def distinct_values(values: NDArray[Any]) -> tuple[list[Any], Indexes]:
    """The distinct values, and which of them each row has."""
    if (
        values.dtype.kind in "iu"
        and len(values) > 64
        and values.min() >= 0
        and (top := int(values.max())) < len(values)
    ):
        # Small whole numbers need no sorting.
        is_present = np.bincount(values.astype(np.intp, copy=False), minlength=top + 1) > 0
        return np.flatnonzero(is_present).tolist(), (np.cumsum(is_present) - 1)[values]
    if values.dtype != object:
        distinct, codes = np.unique(values, return_inverse=True)
        return distinct.tolist(), codes
    seen: dict[Any, int] = {}
    codes = np.fromiter((seen.setdefault(value, len(seen)) for value in values), np.intp, len(values))
    return list(seen), codes


def symbols_in(values: NDArray[Any]) -> list[str]:
    """Numbers come in numeric order, before any text."""
    present = [value for value in distinct_values(values)[0] if not is_missing(value)]
    present.sort(key=lambda value: (0, value, "") if isinstance(value, numbers.Real) else (1, 0, str(value)))
    return list(dict.fromkeys(map(symbol_for, present)))


def _refusal(table: Table, row: int, cause: str) -> DataError:
    error = DataError()
    error.cause = cause
    error._move_to(row if table.order is None else int(table.order[row]))
    return error


def _encode_symbols(table: Table, values: NDArray[Any], column: Column) -> Floats:
    known = {symbol: float(code) for code, symbol in enumerate(column.symbols)}
    distinct, codes = distinct_values(values)
    encoded = np.array([np.nan if is_missing(value) else known.get(symbol_for(value), -1) for value in distinct])[codes]
    if np.any(unknown := encoded == -1):
        row, listed = int(unknown.argmax()), ", ".join([*column.symbols[:20], "..."][: len(column.symbols)])
        raise _refusal(
            table, row, f'column "{column.name}": unknown symbol "{symbol_for(values[row])}" (the model has {listed})'
        )
    return floats(encoded)


def encode_numbers(table: Table, values: NDArray[Any], column: Column) -> Floats:
    if values.dtype.kind in "cmM":
        raise DataError(f'column "{column.name}" is of type {values.dtype}, which cannot be modelled (leave it out)')
    if values.dtype.kind in "biuf":
        return floats(values)
    encoded = np.empty(len(values))
    for row, value in enumerate(values):
        try:
            encoded[row] = np.nan if is_missing(value) else float(value)
        except (TypeError, ValueError):
            raise _refusal(table, row, f'column "{column.name}": "{value}" is not a number') from None
    return encoded


def _is_numbered(cells: NDArray[Any], column: Column) -> bool:
    """Whole numbers are their own codes if the symbols are 0, 1, 2, ..."""
    return cells.dtype.kind in "iu" and list(column.symbols) == list(map(str, range(len(column.symbols))))


def encode(table: Table, columns: Sequence[Column]) -> Floats:
    positions = table.positions(tuple([column.name for column in columns]))
    is_ready = (
        isinstance(table.cells, np.ndarray)
        and table.cells.dtype.kind in "biuf"
        and list(positions) == sorted(positions)
    )
    if is_ready and all(column.kind != "symbols" or _is_numbered(table.cells, column) for column in columns):
        return observed(table.cells)
    values = np.empty((len(table.cells), len(columns)))
    for i, (position, column) in enumerate(zip(positions, columns, strict=True)):
        values[:, i] = (_encode_symbols if column.kind == "symbols" else encode_numbers)(
            table, table.column(position), column
        )
    return values


class Steps:
    """A table as the library takes it. A transform may use up the first row of each sequence.

    As a context, it makes an error name the caller's row where that differs from the step.
    """

    def __init__(
        self, table: Table, columns: Sequence[Column], transform: str | None, values: Floats | None = None
    ) -> None:
        self.table, self.lengths = table, table.lengths
        self.values = encode(table, columns) if values is None else values
        self._rows: Indexes | None = table.order  # the caller's row for each step, unless it is the same
        if transform is None:
            return
        about = tuple((column.name, column.is_numeric) for column in columns)
        with self:
            self.values, self.lengths = _core.transform(transform, about, Request(self.values, self.lengths))
        if len(self.values) < len(table.cells):
            sizes = np.array([len(table.cells)]) if table.lengths is None else table.lengths
            rows = np.arange(len(table.cells)) if table.order is None else table.order
            self._rows = np.delete(rows, (np.cumsum(sizes) - sizes)[sizes > 0])

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, DataError) and error.row is not None and self._rows is not None:
            error._move_to(int(self._rows[error.row]))

    def of_steps(self, per_row: NDArray[Any]) -> NDArray[Any]:
        """Something for each of the caller's rows, as one for each step."""
        return per_row if self._rows is None else per_row[self._rows]

    def beside_rows(self, result: NDArray[Any], filler: object) -> NDArray[Any]:
        """A result for each step, as one for each of the caller's rows."""
        if self._rows is None:
            return result
        placed = np.full((len(self.table.cells), *result.shape[1:]), filler, dtype=result.dtype)
        placed[self._rows] = result
        return placed

    def like_input(self, result: NDArray[Any], filler: object, names: Sequence[str]) -> Any:
        """The same, as a list of arrays for a list of sequences, or in pandas for pandas."""
        result, table = self.beside_rows(result, filler), self.table
        if table.is_list and table.lengths is not None:
            return np.split(result, np.cumsum(table.lengths)[:-1])
        if table.index is None:
            return result
        pandas = sys.modules["pandas"]
        if result.ndim == 1:
            return pandas.Series(result, table.index, name=names[0])
        return pandas.DataFrame(result, table.index, list(names), copy=False)
