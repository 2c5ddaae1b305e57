"""A discrete model of the library's, with what it takes to give it rows and to name its results."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._data import Data
from ._engine import Floats, Indexes, Request, at_least_one, floats, threads_for
from ._labels import encode_labels
from ._steps import Column, Steps, encode
from ._table import Table, array_positions, read_table
from .errors import DataError
from .results import Forecast


class Compiled:
    """A model or a sketch. `n_used_up` rows at the head of a sequence go to its transform and lags."""

    def __init__(self, model: _core.Model) -> None:
        self.model = model
        self.states, columns, self.transform, self.n_used_up = model.outline()
        self.columns = [Column(*each) for each in columns]

    @property
    def array_order(self) -> Indexes:
        """The model's column for each of an array's."""
        return np.argsort(array_positions(tuple(column.name for column in self.columns)))

    def names_on(self, path: Indexes) -> NDArray[Any]:
        """-1 is None."""
        return np.array([*self.states, None], dtype=object).take(path)

    def prepare(self, data: Data, n_jobs: int | None, *, transforms: bool = True) -> tuple[Steps, Request]:
        """Log-likelihoods in a frame whose columns name the states go by those names."""
        columns, states = self.columns, self.states
        if (
            columns[0].kind == "log-likelihoods"
            and len(columns) == len(states)
            and set(states) <= set(data.table.names)
        ):
            columns = [column._replace(name=state) for column, state in zip(columns, states, strict=True)]
        steps = Steps(data.table, columns, self.transform if transforms else None)
        labels = None if data.labels is None else steps.of_steps(encode_labels(data.labels, states))
        return steps, Request(steps.values, steps.lengths, threads_for(n_jobs), None, labels, data.weights)

    def rows_from(self, covariates: Any, length: int | None = None) -> Floats:
        """Rows of the model's columns that have only its covariates."""
        wanted = [column for column in self.columns if column.kind == "covariates"]
        if covariates is None and wanted:
            raise DataError(f"this model needs its covariates: {', '.join(column.name for column in wanted)}")
        if covariates is None:
            return np.full((length or 0, len(self.columns)), np.nan)
        if not wanted:
            raise DataError("this model has no covariates")
        table = read_table(covariates, None, None, len(wanted))
        if isinstance(table.cells, np.ndarray):
            wanted = [column._replace(name=f"x{i + 1}") for i, column in enumerate(wanted)]
        given = floats(encode(Table(table.cells), wanted))
        return np.column_stack([np.full((len(given), len(self.columns) - len(wanted)), np.nan), given])

    def horizon(
        self, steps: int | None, level: float, future: Any, n_sequences: int
    ) -> tuple[int, float, Floats | None]:
        rows = None if future is None else self.rows_from(future)
        if steps is None:
            steps = 1 if rows is None else len(rows) // max(n_sequences, 1)
        if rows is not None and len(rows) != steps * n_sequences:
            raise DataError(f"future has {len(rows)} rows, not {steps} for each of {n_sequences} sequences")
        return at_least_one(steps, "steps"), level, rows

    def forecast_from(self, states: Floats, intervals: Floats) -> Forecast:
        result = Forecast(states, {}, {}, {}, {})
        for index, (name, kind, symbols) in enumerate(self.columns):
            if self.columns[index].is_numeric:
                result.mean[name], result.lower[name], result.upper[name] = np.moveaxis(intervals[..., index, :], -1, 0)
            elif kind == "symbols":
                result.symbols[name] = self.model.expect_symbols(states, index).reshape(
                    *states.shape[:-1], len(symbols)
                )
        return result
