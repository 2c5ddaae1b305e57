"""A caller's data, with what else is known of it."""

from collections.abc import Hashable
from typing import Any, TypedDict

import numpy as np

from ._engine import Floats, Lengths, floats
from ._labels import one_for_each_row
from ._table import Table, is_pandas, read_table
from .errors import DataError


class About(TypedDict, total=False):
    """What a caller may say of the data. Each can name a column of a frame."""

    sequence: Hashable | None
    labels: Any
    weights: Any


class Data:
    """A caller's data as a table, with any labels and weights taken out of it."""

    def __init__(self, X: Any, lengths: Lengths, n_columns: int | None, about: About) -> None:
        if unknown := about.keys() - About.__annotations__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        labels, weights = about.get("labels"), about.get("weights")
        self.label_column = labels if _names_column(X, labels) else None
        self.weight_column = weights if _names_column(X, weights) else None
        self.table = read_table(X, lengths, about.get("sequence"), n_columns)
        self.labels = self.weights = None
        if labels is not None:
            self.labels = one_for_each_row(labels if self.label_column is None else X[labels], len(self.table.cells))
        if weights is not None:
            is_column = self.weight_column is not None
            self.weights = _weights_of_sequences(X[weights] if is_column else weights, self.table, is_column)


def _names_column(data: Any, value: Any) -> bool:
    """Whether `value` is meant as a column of the frame, and not as the values themselves."""
    if value is None or not isinstance(value, Hashable) or isinstance(value, tuple | range):
        return False
    if not is_pandas(data) or data.ndim != 2 or value not in data.columns:
        raise DataError(f"{value!r} is not a column of a pandas frame, nor a list of values")
    return True


def _weights_of_sequences(weights: Any, table: Table, is_column: bool) -> Floats:
    """A column has a weight for each row, which must be the same all through its sequence."""
    values, lengths = floats(weights), np.array([len(table.cells)]) if table.lengths is None else table.lengths
    if not is_column:
        if values.shape != lengths.shape:
            raise DataError(
                f"weights need one entry for each of the {len(lengths)} sequences, and have shape {values.shape}"
            )
        return values
    values = values if table.order is None else values[table.order]
    firsts = np.append(values, 0)[np.cumsum(lengths) - lengths]
    if lengths.sum() != len(values) or not np.array_equal(np.repeat(firsts, lengths), values):
        raise DataError("a column of weights must have one value all through each sequence")
    return firsts
