"""Inference on rows as they arrive."""

import base64
import operator
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from . import _core
from ._compiled import Compiled
from ._data import Data
from ._engine import FitOptions, Floats, Request, Rule, Tree, compile_tree, floats
from ._files import read_tree, write_tree
from ._steps import encode
from ._table import Table, array_positions, is_pandas
from .errors import DataError, ModelError
from .results import Forecast

if TYPE_CHECKING:
    from .general import HMM

FORMAT = "markovia-stream/1"

# In the order of an mkv_stream_results.
_RESULTS = ("beliefs", "surprises", "smoothed")

# Ctrl-C is heard between runs of this many rows.
_RUN = 1 << 16


class Settings(NamedTuple):
    lag: int = 0
    decode: bool = False
    max_delay: int | None = None
    learn: bool = False
    memory: float | None = None
    is_numbered: bool = False  # states go by their indexes, as in hmmlearn


def _codes_of(symbols: list[str]) -> dict[object, float]:
    codes: dict[object, float] = {symbol: float(code) for code, symbol in enumerate(symbols)}
    return codes | {int(each): codes[each] for each in symbols if each.isdecimal() and str(int(each)) == each}


class Stream(_core.Stream):
    """Takes one sequence a row or a block at a time, in constant memory. A model's `stream` makes one.

    Rows that a transform or the lags use up have NaN for probabilities, and no state.
    """

    def __init__(self, model: _core.Model, settings: Settings, options: FitOptions) -> None:
        lag, delay = (
            operator.index(settings.lag),
            None if settings.max_delay is None else operator.index(settings.max_delay),
        )
        if lag < 0 or (delay or 0) < 0 or not (settings.memory is None or settings.memory > 0):
            raise ValueError("lag and max_delay cannot be negative, and memory must be above 0")
        self._settings = settings = settings._replace(
            lag=lag,
            max_delay=delay,
            decode=bool(settings.decode or delay is not None),
            learn=bool(settings.learn or settings.memory),
            memory=float(settings.memory) if settings.memory else None,
        )
        self._compiled, self._options = Compiled(model), options
        columns = self._compiled.columns
        codes = (_codes_of(list(column.symbols)) if column.kind == "symbols" else None for column in columns)
        layout = tuple(zip(array_positions(tuple(column.name for column in columns)), codes, strict=True))
        delay = -1 if delay is None else delay
        self._begin(model, layout, lag, settings.decode, delay, settings.learn, settings.memory or 0, options)

    def _encode(self, row: Any) -> list[float]:
        """A dict, a named tuple or a pandas row may have other columns too."""
        names = [column.name for column in self._compiled.columns]
        row = row._asdict() if hasattr(row, "_asdict") else row
        if isinstance(row, Mapping) or (is_pandas(row) and row.ndim == 1):
            named = {str(key): value for key, value in row.items()}
            is_anonymous = len(named) == len(names) and all(name[:1] == "x" and name[1:].isdigit() for name in names)
            if absent := [name for name in names if name not in named]:
                if not is_anonymous:
                    raise DataError(f'the row needs "{absent[0]}", and has {list(named)}')
                row = list(named.values())
            else:
                row = [named[names[index]] for index in self._compiled.array_order]
        cells = np.array(row.tolist() if isinstance(row, np.ndarray) else row, dtype=object)
        if cells.size != len(names):
            raise DataError(f"push takes one row of {len(names)}, not {cells.size} values (extend takes a block)")
        try:
            return list(map(float, encode(Table(cells.reshape(1, -1)), self._compiled.columns)[0]))
        except DataError as error:
            raise DataError(error.cause or str(error)) from None

    def extend(
        self, X: Any, *, labels: Any = None, give: Literal["beliefs", "surprises", "smoothed"] | None = "beliefs"
    ) -> Any:
        """Takes a block of rows, and gives what each would have shown had it been pushed alone.

        For "smoothed", that is of the row `lag` earlier. If a row is refused, those before the error's `row` have
        been taken.
        """
        data = Data(X, None, len(self._compiled.columns), {"labels": labels})
        if data.table.is_list:
            raise DataError("a stream takes one sequence at a time (call end between them)")
        try:
            steps, request = self._compiled.prepare(data, 1, transforms=False)
        except DataError as error:
            if error.row:
                known = None if data.labels is None else data.labels[: error.row]
                self.extend(data.table.head(error.row), labels=known, give=None)
            raise
        states = self._compiled.states
        results = self._take_runs(request, give, len(states))
        return (
            None
            if results is None
            else steps.like_input(results, np.nan, ["surprise"] if give == "surprises" else states)
        )

    def _take_runs(self, request: Request, give: str | None, width: int) -> Floats | None:
        if give not in (*_RESULTS, None):
            raise ValueError(f"give must be one of {_RESULTS} or None, not {give!r}")
        n_rows = len(request.values)
        results = None if give is None else np.empty(n_rows if give == "surprises" else (n_rows, width))
        for first in range(0, n_rows, _RUN):
            run = slice(first, first + _RUN)
            part = request._replace(
                values=request.values[run], labels=None if request.labels is None else request.labels[run]
            )
            try:
                self._push_rows(part, _RESULTS.index(give or "beliefs"), None if results is None else results[run])
            except DataError as error:
                if error.row is not None:
                    error._move_to(first + error.row)
                raise
        return results

    def take_path(self) -> list[Any]:
        """The states that have been settled since the last call, one for each row in turn."""
        if not self._settings.decode:
            raise ValueError("this stream keeps no path (make it with decode=True)")
        states = self._compiled.states
        path = self._take_path()
        return path if self._settings.is_numbered else [None if state < 0 else states[state] for state in path]

    def forecast(self, steps: int | None = None, *, level: float = 0.95, future: Any = None) -> Forecast:
        """What follows the rows so far, as from a model's `forecast`."""
        states, intervals = self._forecast(*self._compiled.horizon(steps, level, future, 1))
        now = Compiled(self._model()) if self._settings.learn else self._compiled
        return now.forecast_from(states[0], intervals[0])

    @property
    def model(self) -> "HMM":
        """A copy of the model as it now stands."""
        from .general import HMM

        return HMM.from_dict(self._model().tree())

    def __getstate__(self) -> Tree:
        options = self._options
        rules = [
            [*rule[:3], *(None if each is None else each.tolist() for each in rule[3:5])] for rule in options.rules
        ]
        return {
            "format": FORMAT,
            "model": self._model().tree(),
            "initial": self._compiled.model.tree() if self._settings.learn else None,
            "settings": self._settings._asdict(),
            "learning": [list(options.freeze), float(options.pseudocount), float(options.stickiness), rules],
            "state": base64.b64encode(self._save()).decode(),
        }

    def __setstate__(self, saved: Tree) -> None:
        freeze, pseudocount, stickiness, listed = saved["learning"]
        rules = tuple(
            Rule(*rule[:3], *(None if each is None else floats(each) for each in rule[3:])) for rule in listed
        )
        options = FitOptions(rules=rules, freeze=tuple(freeze), pseudocount=pseudocount, stickiness=stickiness)
        Stream.__init__(self, compile_tree(saved["initial"] or saved["model"]), Settings(**saved["settings"]), options)
        self._restore(base64.b64decode(saved["state"]))

    def __reduce__(self) -> tuple[Any, ...]:
        return Stream.__new__, (type(self),), self.__getstate__()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the stream, with its model, for `Stream.load` to go on from. It can be pickled too."""
        write_tree(self.__getstate__(), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str], **functions: Any) -> "Stream":
        """Goes on from `save`, under the same version of markovia. A nonlinear model needs its `functions` again."""
        from ._tracker import Tracker

        try:
            saved = read_tree(path)
            if saved["format"] != FORMAT:
                raise KeyError(FORMAT)
            stream = Stream.__new__(Tracker if "kind" in saved["model"] else cls)
            stream.__setstate__(saved | {"functions": functions})
        except (KeyError, TypeError):
            raise ModelError(f"{path}: this is not a saved stream") from None
        except ValueError as error:
            raise ModelError(f"{path}: {error}") from None
        return stream
