"""A caller's data as the rows that a system takes: its columns, then controls and other inputs, then the time."""

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._data import Data
from ._engine import Floats, Request, Tree, at_least_one, floats, threads_for
from ._steps import Column, Steps, encode_numbers
from ._table import is_pandas
from ._times import candidates, in_units, is_dated, levels_of
from .errors import DataError
from .results import Belief, Projection


class Given(TypedDict, total=False):
    """What a caller may say of the data. The first two can name a column of a frame."""

    sequence: Hashable | None
    weights: Any
    controls: Any
    times: Any


class Source:
    """A table, with whatever else the caller gave for its rows."""

    def __init__(self, X: Any, lengths: ArrayLike | None, n_columns: int | None, given: Given) -> None:
        if unknown := given.keys() - Given.__annotations__:
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        self.shape = X.shape[:2] if isinstance(X, np.ndarray) and X.ndim == 3 and lengths is None else None
        if self.shape:
            X, lengths = X.reshape(-1, X.shape[2]), np.full(X.shape[0], X.shape[1])
        data = Data(X, lengths, n_columns, {"sequence": given.get("sequence"), "weights": given.get("weights")})
        self.table, self.weights, self.weight_column = data.table, data.weights, data.weight_column
        controls, times = given.get("controls"), given.get("times")
        self.controls = (
            None if controls is None else self._beside(controls, "controls").reshape(len(data.table.cells), -1)
        )
        self.times = None if times is None else self._beside(times, "times").reshape(-1)

    def _beside(self, values: Any, name: str) -> NDArray[Any]:
        array = np.concatenate(values) if self.table.is_list else np.asarray(values)
        if self.shape and array.shape[:2] == self.shape:
            array = array.reshape(-1, *array.shape[2:])
        if name == "controls" and self.table.lengths is None and array.shape[:1] == (len(self.table.cells) - 1,):
            array = np.concatenate([array, np.full((1, *array.shape[1:]), np.nan)])
        if array.shape[:1] != (len(self.table.cells),):
            raise DataError(
                f"{name} needs an entry for each of the {len(self.table.cells)} rows, and has shape {array.shape}"
            )
        return array if self.table.order is None else array[self.table.order]

    def clock(self, name: str) -> Any:
        """A model's times: those given, those of this name, or an index of dates; or None."""
        if self.times is not None or isinstance(self.table.cells, np.ndarray):
            return self.times
        found = candidates(self.table.cells)
        return found.get(name, next((each for each in levels_of(self.table.cells).values() if is_dated(each)), None))

    def unclaimed(self, claimed: Sequence[object]) -> list[str]:
        """The names of the columns that have no other part."""
        taken = {*map(str, claimed), str(self.weight_column)}
        return [name for name in self.table.names if name not in taken]


class Outline:
    """A system or a sketch of the library's, with what it takes to give it rows."""

    def __init__(self, system: _core.System, n_controls: int, per_step: Mapping[str, Floats]) -> None:
        self.system, self.per_step = system, per_step
        self.states, columns, self.transform, self.n_used_up, self.time_unit = system.outline()
        self.columns = [Column(*each) for each in columns]
        self.observed = [column.name for column in self.columns if column.kind == "reals"]
        self.controls = [column.name for column in self.columns[len(self.observed) :][:n_controls]]
        self.time = self.columns[-1].name if self.columns[-1].kind == "times" else None

    def _beside_table(self, source: Source, first_step: int) -> dict[str, Floats]:
        """A transition's arrays may end one step early, since the last row drives no move."""
        table, found = source.table, {}
        for name, steps in self.per_step.items():
            own = steps[first_step : first_step + len(table.cells)]
            if len(own) + (not name.startswith("observation")) < len(table.cells):
                raise DataError(
                    f"{name.partition('[')[0]} has {len(steps)} steps, too few for {first_step + len(table.cells)} rows"
                )
            own = own if len(own) == len(table.cells) else np.append(own, np.nan)
            found[name] = own if table.order is None else own[table.order]
        if source.controls is not None:
            if source.controls.shape[1] != len(self.controls):
                raise DataError(f"the model has {len(self.controls)} controls, not {source.controls.shape[1]}")
            found |= dict(zip(self.controls, floats(source.controls).T, strict=True))
        if self.time is None and source.times is not None:
            raise DataError("this model takes even steps, so it has no use for times (give it time='t', and rates)")
        if self.time is not None and (clock := source.clock(self.time)) is not None:
            found[self.time] = in_units(self.time, clock, self.time_unit)
        return found

    def _from_table(self, source: Source, wanted: list[Column]) -> dict[str, Floats]:
        """A frame's columns go by name, unless the model's have only their numbers."""
        table, names = source.table, source.table.names
        if not isinstance(table.cells, np.ndarray) and all(names.count(column.name) == 1 for column in wanted):
            positions = [names.index(column.name) for column in wanted]
        else:
            dated = [name for name, values in candidates(table.cells).items() if is_dated(values)]
            spare = source.unclaimed([*dated, self.time])
            is_anonymous = spare == ["x1"] or all(re.fullmatch(r"[xu]\d+", column.name) for column in wanted)
            if len(spare) != len(wanted) or not (isinstance(table.cells, np.ndarray) or is_anonymous):
                present = len(names) if isinstance(table.cells, np.ndarray) else names
                raise DataError(
                    f"the model needs the columns {[each.name for each in wanted]}, and the data has {present}"
                )
            positions = list(map(names.index, spare))
        return {
            column.name: encode_numbers(table, table.column(position), column)
            for column, position in zip(wanted, positions, strict=True)
        }

    def rows(self, source: Source, columns: list[Column] | None = None, first_step: int = 0) -> Floats:
        """Of all the model's columns, with NaN in any that are not among `columns`."""
        table, found = source.table, self._beside_table(source, first_step)
        cells = table.cells
        if (
            not found
            and not columns
            and isinstance(cells, np.ndarray)
            and cells.dtype.kind in "biuf"
            and cells.shape[1] == len(self.columns)
        ):
            return floats(cells)
        if wanted := [column for column in columns or self.columns if column.name not in found]:
            found |= self._from_table(source, wanted)
        return np.column_stack([found.get(column.name, np.full(len(cells), np.nan)) for column in self.columns])

    def prepare(self, source: Source, n_jobs: int | None) -> tuple[Steps, Request]:
        steps = Steps(source.table, self.columns, self.transform, self.rows(source))
        return steps, Request(steps.values, steps.lengths, threads_for(n_jobs), weights=source.weights)

    def inputs(self, table: Any, n_rows: int | None, first_step: int, times: Any = None) -> Floats:
        """Rows with all but the observed columns, from a table of them or from nothing. The time may be left out."""
        wanted = self.columns[len(self.observed) :]
        if table is None:
            n_rows = len(times) if n_rows is None and times is not None else n_rows
            wanted = [column for column in wanted if column.name in self.per_step]
        elif not wanted:
            raise DataError("this model has no controls or times")
        source = Source(np.empty((n_rows or 0, 0)) if table is None else table, None, len(wanted), {"times": times})
        n_inputs = sum(column.name not in self.per_step for column in wanted)
        if (
            self.time
            and source.clock(self.time) is None
            and (is_pandas(table) or source.table.cells.shape[1] < n_inputs)
        ):
            wanted = [column for column in wanted if column.name != self.time]
        if wanted or times is not None:
            return self.rows(source, wanted or self.columns[-1:], first_step)
        return np.full((len(source.table.cells), len(self.columns)), np.nan)

    def horizon(
        self, steps: int | None, future: Any, times: Any, n_sequences: int, first_step: int
    ) -> tuple[int, Floats]:
        is_bare = future is None and times is None
        if steps is not None:
            at_least_one(steps, "steps")
        rows = self.inputs(future, (steps or 1) * n_sequences if is_bare else None, first_step, times)
        steps = steps or max(len(rows) // max(n_sequences, 1), 1)
        if len(rows) != steps * n_sequences:
            raise DataError(f"the future has {len(rows)} rows, not {steps} for each of {n_sequences} sequences")
        return steps, rows

    def projection(self, states: Belief, intervals: Floats) -> Projection:
        mean, lower, upper = (
            {name: intervals[..., c, part] for c, name in enumerate(self.observed)} for part in range(3)
        )
        return Projection(states, mean, lower, upper, intervals[..., -1, 0] if self.time else None)


def outline_of(tree: Tree, functions: tuple[Any, int], per_step: Mapping[str, Floats]) -> Outline:
    return Outline(_core.System(tree, *functions), len(tree.get("controls", ())), per_step)


def like_source(source: Source, steps: Steps, result: Floats, names: Sequence[str]) -> Any:
    """A result for each step, in the form of the caller's data. pandas has no form for a matrix in each row."""
    if source.shape:
        return steps.beside_rows(result, np.nan).reshape(*source.shape, *result.shape[1:])
    if result.ndim > 2 and not source.table.is_list:
        return steps.beside_rows(result, np.nan)
    return steps.like_input(result, np.nan, names)
