"""A stream of continuous states."""

import base64
import operator
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ._engine import Floats, Request, Tree
from ._functions import Method
from ._rows import Source, like_source
from ._steps import Steps
from ._stream import FORMAT, Stream
from ._table import is_pandas
from .errors import DataError
from .results import Belief, Projection

if TYPE_CHECKING:
    from .continuous import StateSpace


class Tracker(Stream):
    """The stream of a `StateSpace`. Its beliefs are means with covariances, and it has no path to take.

    A row has the model's `columns_`: the observed ones, then any controls, then any time.
    """

    def __init__(self, model: "StateSpace", lag: int, method: Method) -> None:
        if operator.index(lag) < 0:
            raise ValueError("lag cannot be negative")
        self._source, self._lag, self._method, self._outline = model, lag, method, model._compiled()
        if self._outline.per_step:
            raise ValueError(
                "a stream has no arrays of steps to look in: name columns in the matrices' entries instead"
            )
        self._n_states = len(self._outline.states)
        self._begin_system(
            self._outline.system, tuple((c, None) for c in range(len(self._outline.columns))), lag, method
        )

    def _encode(self, row: Any) -> list[float]:
        outline = self._outline
        names = [column.name for column in outline.columns]
        row = row._asdict() if hasattr(row, "_asdict") else row
        if isinstance(row, Mapping) or is_pandas(row):
            named = {str(key): value for key, value in row.items()}
            if absent := [name for name in names if name not in named]:
                raise DataError(f'the row needs "{absent[0]}", and has {list(named)}')
            row = [named[name] for name in names]
        cells = np.array(row, dtype=object).reshape(1, -1)
        if cells.size != len(names):
            raise DataError(f"push takes one row of {len(names)}, not {cells.size} values (extend takes a block)")
        source = (
            Source(cells[:, :-1], None, None, {"times": [cells[0, -1]]})
            if outline.time
            else Source(cells, None, None, {})
        )
        try:
            return list(map(float, outline.rows(source)[0]))
        except DataError as error:
            raise DataError(error.cause or str(error)) from None

    def _unpacked(self, packed: Floats) -> Belief:
        n = self._n_states
        return Belief(packed[..., :n], packed[..., n:].reshape(*packed.shape[:-1], n, n))

    @property
    def belief(self) -> Belief:  # type: ignore[override]
        """The state at the last row, given the rows so far."""
        return self._unpacked(super().belief)

    @property
    def smoothed(self) -> Belief:  # type: ignore[override]
        """The state at the last lag + 1 rows, oldest first, given the rows so far."""
        return self._unpacked(super().smoothed)

    def extend(  # type: ignore[override]
        self,
        X: Any,
        *,
        controls: Any = None,
        times: Any = None,
        give: Literal["beliefs", "surprises", "smoothed"] | None = "beliefs",
    ) -> Any:
        """As for any stream. `controls` and `times` are for data that does not hold them."""
        outline, n = self._outline, self._n_states
        source = Source(X, None, len(outline.columns), {"controls": controls, "times": times})
        if source.table.lengths is not None:
            raise DataError("a stream takes one sequence at a time (call end between them)")
        try:
            steps = Steps(source.table, outline.columns, None, outline.rows(source))
        except DataError as error:
            if error.row:
                controls, times = (
                    None if each is None else each[: error.row] for each in (source.controls, source.times)
                )
                self.extend(source.table.head(error.row), controls=controls, times=times, give=None)
            raise
        results = self._take_runs(Request(steps.values), give, n + n * n)
        if results is None or give == "surprises":
            return None if results is None else like_source(source, steps, results, ["surprise"])
        return Belief(*(like_source(source, steps, each, outline.states) for each in self._unpacked(results)))

    def take_path(self) -> list[Any]:
        """Continuous states have none."""
        raise ValueError("continuous states have no path to settle (a lag gives `smoothed`)")

    def forecast(  # type: ignore[override]
        self, steps: int | None = None, *, level: float = 0.95, future: Any = None, times: Any = None
    ) -> Projection:
        """What follows the rows so far, as from a model's `forecast`."""
        steps, rows = self._outline.horizon(steps, future, times, 1, 0)
        states, intervals = self._forecast(steps, level, rows)
        return self._outline.projection(self._unpacked(states[0]), intervals[0])

    @property
    def model(self) -> "StateSpace":  # type: ignore[override]
        """The model that it was made from."""
        return self._source

    def __getstate__(self) -> Tree:
        return {
            "format": FORMAT,
            "model": self._outline.system.tree(),
            "lag": self._lag,
            "method": list(self._method[:-1]),
            "state": base64.b64encode(self._save()).decode(),
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return Stream.__new__, (type(self),), self.__getstate__() | {"functions": self._source._functions()}

    def __setstate__(self, saved: Tree) -> None:
        from .continuous import StateSpace

        model = StateSpace.from_dict(saved["model"], **saved.get("functions", {}))
        Tracker.__init__(self, model, saved["lag"], Method(*saved["method"]))
        self._restore(base64.b64decode(saved["state"]))
