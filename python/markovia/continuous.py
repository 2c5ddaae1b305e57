"""The model of continuous states."""

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._engine import (
    FORMAT,
    FitOptions,
    Floats,
    Lengths,
    Names,
    ProgressBar,
    RandomSource,
    Report,
    Surprise,
    Tree,
    as_names,
    floats,
    numbered,
    place_among,
    read_only,
    seed_from,
    warn,
)
from ._estimator import Estimator
from ._files import write_tree
from ._functions import FUNCTIONS, Function, Method, joined, method_of
from ._matrices import MATRICES, in_full, tree_of
from ._plot import plot_beliefs
from ._rows import Given, Outline, Source, like_source, outline_of
from ._steps import Steps
from ._times import find_time, unit_if_wanted
from ._tracker import Tracker
from .errors import DataError, FitWarning, ModelError, not_fitted
from .results import Belief, Parameter, Projection, Sample, parameters_by_name

_PLAIN_KEYS = ("time", "time_unit", "transform", "sensor", "angles", "bearing_from", "periods")
_READY_MADE = ("local-level", "local-trend", "constant-velocity", "stochastic-volatility", "range-bearing")

_SECONDS_IN = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400}


class StateSpace(Estimator):
    """A model whose hidden state is a vector of real numbers, for Kalman and particle filters.

        state[t + 1] = transition_matrix @ state[t] + transition_offset + control_matrix @ controls[t] + noise
        columns[t] = observation_matrix @ state[t] + observation_offset + noise

    Data and results are as for `HMM`. An array of three dimensions holds equally long sequences. Controls and times
    may be further columns of the data, or come as `controls=` and `times=`.

    Parameters
    ----------
    kind : "local-level", "local-trend", "constant-velocity", "stochastic-volatility" or "range-bearing" is ready to
        fit, and takes a known `observation_covariance`. The last two may be given all their numbers instead.
        By default the model is made from the arguments.
    states, columns, controls : Their names.
    start_mean, start_covariance : At the first row. The second may be "diffuse", which is the default, or "stationary".
    transition_matrix, transition_offset, control_matrix, transition_covariance, observation_matrix,
    observation_offset, observation_covariance : A covariance may be just its diagonal, or one variance. An entry may
        name a column of the data. With one more dimension, there is a matrix for each row.
    drift_matrix, drift_offset, diffusion_covariance : In the place of the transition's, for continuous time.
    time, time_unit : The column or index that says how long each move takes and, if it has dates, their unit:
        "seconds", "minutes", "hours" or "days". A ready-made kind finds it itself, unless `time` is False.
    transform : "log", "difference" or "log-return", applied to the columns.
    covariance : Of a ready-made kind's columns: "full" (the default) or "diag".
    sensor, angles, bearing_from : For range and bearing: (east, north); "degrees" or "radians"; and "north"
        (clockwise, the default) or "east" (anticlockwise).
    move, observe : `function(points, step)` gives the mean of the next state, or of the columns, for each row of
        `points`. `step` is a `Step`.
    move_slopes, observe_slopes : `function(point, step)` gives their Jacobians, for the extended filter.
    periods : For each column, the period after which `observe`'s angle repeats, or 0.
    log_density, draw, log_move_density : For any other noise: `log_density(points, step)` of `step.row`,
        `draw(points, step)` with `step.rng`, and `log_move_density(points, next_points, step)` for smoothing.
    method : "kalman", "extended", "unscented" or "particle". By default, the first of Kalman, unscented and particle
        that the model allows.
    particles, resampling, resample_below : 10,000 by default; "systematic", "stratified" or "residual"; and the
        effective share of the particles at which to resample, by default a half.
    freeze : What a fit holds: matrices such as "transition_matrix", or entries such as "observation_matrix[x1][s1]".
        Zeros are always held.
    starts, max_iterations, tolerance, seed, n_jobs, progress : As for `HMM`. The seed serves the particles too.
    """

    kind: str | None
    columns: Any
    controls: Any
    time: Any
    time_unit: Any
    transform: str | None
    covariance: str
    observation_covariance: Any
    sensor: Any
    angles: str | None
    bearing_from: str | None
    method: str | None
    particles: int | None
    resampling: str
    resample_below: float | None
    freeze: Names
    starts: int | None
    max_iterations: int
    tolerance: float
    seed: RandomSource
    n_jobs: int | None
    progress: bool | None

    report_: Report

    def __init__(
        self,
        kind: str | None = None,
        *,
        states: Sequence[str] | None = None,
        columns: str | Sequence[str] | None = None,
        controls: str | Sequence[str] | None = None,
        start_mean: ArrayLike | None = None,
        start_covariance: ArrayLike | None = None,
        transition_matrix: ArrayLike | None = None,
        transition_offset: ArrayLike | None = None,
        control_matrix: ArrayLike | None = None,
        transition_covariance: ArrayLike | None = None,
        observation_matrix: ArrayLike | None = None,
        observation_offset: ArrayLike | None = None,
        observation_covariance: ArrayLike | None = None,
        drift_matrix: ArrayLike | None = None,
        drift_offset: ArrayLike | None = None,
        diffusion_covariance: ArrayLike | None = None,
        time: str | Literal[False] | None = None,
        time_unit: str | float | None = None,
        transform: str | None = None,
        covariance: str = "full",
        sensor: Sequence[float] | None = None,
        angles: str | None = None,
        bearing_from: str | None = None,
        move: Function | None = None,
        observe: Function | None = None,
        move_slopes: Function | None = None,
        observe_slopes: Function | None = None,
        periods: Sequence[float] | None = None,
        log_density: Function | None = None,
        draw: Function | None = None,
        log_move_density: Function | None = None,
        method: str | None = None,
        particles: int | None = None,
        resampling: str = "systematic",
        resample_below: float | None = None,
        freeze: Names = (),
        starts: int | None = None,
        max_iterations: int = _core.MAX_ITERATIONS,
        tolerance: float = _core.TOLERANCE,
        seed: RandomSource = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._keep_arguments(locals())

    def __setattr__(self, name: str, value: object) -> None:
        """A new argument outdates what was made from the old ones, though not a fit."""
        self.__dict__.pop("_outline", None)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_outline"}

    @classmethod
    def from_dict(cls, tree: Mapping[str, Any], **arguments: Any) -> Self:
        """The model in the contents of a model file. `arguments` are any functions that it needs, and a method."""
        functions = {name: function for name, function in arguments.items() if name in FUNCTIONS and function}
        own = _core.System(tree, *joined(functions)).tree()
        shown = ("transition_matrix", "transition_covariance") if "diffusion_covariance" in own else ()
        kept = {
            "freeze" if key == "frozen" else key: value for key, value in own.items() if key not in ("format", *shown)
        }
        return cls(**kept | arguments)

    def to_dict(self) -> Tree:
        """The contents of its model file, which cannot hold functions or arrays of steps."""
        return self._compiled().system.tree()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a model file, which the markovia command reads too."""
        if self._compiled().per_step:
            raise ModelError(
                "a file cannot hold a matrix for each step: name columns of the data in its entries instead"
            )
        write_tree(self.to_dict(), path)

    def _functions(self) -> dict[str, Function]:
        return {name: function for name in FUNCTIONS if (function := getattr(self, name)) is not None}

    def _is_ready_made(self) -> bool:
        return self.kind in _READY_MADE and all(
            getattr(self, key) is None for key in MATRICES.keys() - {"observation_covariance"}
        )

    def _given_tree(self) -> tuple[Tree, dict[str, Floats]]:
        if self.kind in _READY_MADE[:3]:
            raise ModelError(f"{self.kind} takes no numbers but observation_covariance: leave out `kind` to give more")
        if self.kind not in (None, "linear-gaussian", "nonlinear", *_READY_MADE):
            raise ModelError(f"kind must be None or one of {', '.join(_READY_MADE)}, not {self.kind!r}")
        given = vars(self) | (
            {"columns": ["range", "bearing"]} if self.kind == "range-bearing" and self.columns is None else {}
        )
        tree, per_step = tree_of(given)
        plain = {key: value for key in _PLAIN_KEYS if (value := getattr(self, key)) is not None and value is not False}
        frozen = {"frozen": names} if (names := as_names(self.freeze)) else {}
        start = {} if self._functions() else {"start_covariance": "diffuse"}
        return {"format": FORMAT, "kind": self.kind or "linear-gaussian"} | start | tree | plain | frozen, per_step

    def _compiled(self) -> Outline:
        if "_outline" not in self.__dict__:
            if self._is_ready_made() and "_fitted" not in self.__dict__:
                raise not_fitted(f"this {self.kind} model has not been fitted")
            tree, per_step = self.__dict__.get("_fitted") or self._given_tree()
            self.__dict__["_outline"] = outline_of(tree, joined(self._functions()), per_step)
        outline: Outline = self.__dict__["_outline"]
        return outline

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in self.__dict__ or not self._is_ready_made()

    @property
    def states_(self) -> list[str]:
        """The names of the state's coordinates."""
        return list(self._compiled().states)

    @property
    def columns_(self) -> list[str]:
        """The names of the observed columns, then of any controls and other inputs, then of any time."""
        return [column.name for column in self._compiled().columns]

    def __getattr__(self, name: str) -> Any:
        """Each matrix as it now stands, such as `transition_covariance_`; None if the model has no such one."""
        if not name.endswith("_") or name[:-1] not in MATRICES:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        is_per_step = any(each.startswith(f"{name[:-1]}[") for each in self._compiled().per_step)
        value = np.asarray(getattr(self, name[:-1])).tolist() if is_per_step else self.to_dict().get(name[:-1])
        if not isinstance(value, list):
            return value
        array = np.array(value)
        return read_only(array if array.dtype.kind == "f" else np.array(value, dtype=object))

    def _choose_time(self, source: Source, taken: list[str]) -> tuple[str | None, str | None, float]:
        """The name of the data's time, the same if the model is to follow it, and its unit."""
        is_named = isinstance(self.time, str)
        name = self.time if is_named else "time" if source.times is not None else find_time(source.table.cells, taken)
        if name is None or self.time is False:
            return name, None, 0
        if (values := source.clock(name)) is None and not isinstance(source.table.cells, np.ndarray):
            raise DataError(f'the data has no column or index "{name}"')
        was_asked_for = is_named or source.times is not None
        unit = (
            0 if values is None else unit_if_wanted(str(self.kind), name, values, source.table.lengths, was_asked_for)
        )
        if unit is None:
            return name, None, 0
        if isinstance(self.time_unit, str):
            place_among(tuple(_SECONDS_IN), self.time_unit, "time_unit")
        return name, name, _SECONDS_IN.get(self.time_unit, self.time_unit or unit)

    def _sketch(self, source: Source) -> Outline:
        kind, n_given = str(self.kind), 0 if source.controls is None else source.controls.shape[1]
        if self._functions() or (kind == "range-bearing" and self.angles is None):
            raise ModelError(
                'a ready-made kind takes no functions, and range-bearing needs angles="degrees" or "radians"'
            )
        controls = numbered("u", n_given) if self.controls is None else as_names(self.controls)
        clock, time, unit = self._choose_time(source, [*controls, *as_names(self.columns)])
        spare = source.unclaimed([*controls, clock])
        if isinstance(source.table.cells, np.ndarray):
            spare = spare[: len(spare) - (len(controls) - n_given) - (time is not None and source.times is None)]
        sensor = (
            *((0, 0) if self.sensor is None else self.sensor),
            place_among(("degrees", "radians"), self.angles or "degrees", "angles"),
            place_among(("north", "east"), self.bearing_from or "north", "bearing_from"),
        )
        columns = spare if self.columns is None else as_names(self.columns)
        noise = self.observation_covariance
        noise = (
            None
            if noise is None
            else floats(in_full("observation_covariance", np.asarray(noise), (len(columns),) * 2, {}))
        )
        is_correlated = bool(place_among(("diag", "full"), self.covariance, "covariance"))
        sketch = _core.System.sketch(
            kind, tuple(columns), tuple(controls), time, unit, self.transform or "none", sensor, is_correlated, noise
        )
        return Outline(sketch, len(controls), {})

    def _fit_options(self) -> FitOptions:
        return FitOptions(
            seed_from(self.seed),
            self.starts or 0,
            self.max_iterations,
            self.tolerance,
            freeze=tuple(as_names(self.freeze)),
        )

    def fit(self, X: Any, lengths: Lengths = None, **given: Unpack[Given]) -> Self:
        """Maximises the likelihood over all that is neither frozen nor zero. `report_` then says how it went."""
        if self._is_ready_made():
            source = Source(X, lengths, None if self.columns is None else len(as_names(self.columns)), given)
            outline = self._sketch(source)
        else:
            tree, per_step = self._given_tree()
            outline = outline_of(tree, joined(self._functions()), per_step)
            source = Source(X, lengths, len(outline.observed), given)
        steps, request = outline.prepare(source, self.n_jobs)
        with steps, ProgressBar(self.progress) as bar:
            tree, report = outline.system.fit(request._replace(progress=bar.callback), self._fit_options())
        self._fitted, self.report_ = (tree, outline.per_step), Report(*report)
        warn(self.report_.warnings, FitWarning)
        return self

    def _method(self) -> Method:
        return method_of(self.method, self.particles, self.resampling, self.resample_below, self.seed)

    def _run(
        self, call: Callable[..., Any], X: Any, lengths: Lengths, given: Given, *more: object
    ) -> tuple[Source, Steps, Any]:
        outline = self._compiled()
        source = Source(X, lengths, len(outline.observed), given)
        steps, request = outline.prepare(source, self.n_jobs)
        with steps:
            return source, steps, call(outline.system, request, *more)

    def _beliefs(self, X: Any, lengths: Lengths, given: Given, smooths: bool) -> Belief:
        source, steps, arrays = self._run(_core.System.beliefs, X, lengths, given, self._method(), smooths, True)
        return Belief(*(like_source(source, steps, each, self._compiled().states) for each in arrays))

    def _each(self, X: Any, lengths: Lengths, given: Given, which: Surprise) -> Any:
        source, steps, cells = self._run(_core.System.predict_each, X, lengths, given, self._method(), which)
        if which == Surprise.LOG_SCORES:
            return like_source(source, steps, cells[:, 0], ["log_score"])
        return like_source(source, steps, cells, self._compiled().observed)

    def score(self, X: Any, lengths: Lengths = None, **given: Unpack[Given]) -> float:
        """The log-likelihood, or a particle filter's estimate of it."""
        return float(self._run(_core.System.score, X, lengths, given, self._method())[2][0])

    def score_each(self, X: Any, lengths: Lengths = None, **given: Unpack[Given]) -> Floats:
        """The log-likelihood of each sequence, in the order of their first rows."""
        return np.asarray(self._run(_core.System.score, X, lengths, given, self._method())[2][1])

    def filter(self, X: Any, lengths: Lengths = None, **given: Unpack[Given]) -> Belief:
        """The state at each row, given the data so far."""
        return self._beliefs(X, lengths, given, smooths=False)

    def smooth(self, X: Any, lengths: Lengths = None, **given: Unpack[Given]) -> Belief:
        """The state at each row, given the whole sequence."""
        return self._beliefs(X, lengths, given, smooths=True)

    def predict(self, X: Any, lengths: Lengths = None, **given: Unpack[Given]) -> Any:
        """The smoothed means alone. In a linear model they are the most likely path."""
        source, steps, (means, _) = self._run(_core.System.beliefs, X, lengths, given, self._method(), True, False)
        return like_source(source, steps, means, self._compiled().states)

    def anticipate(self, X: Any, lengths: Lengths = None, **given: Unpack[Given]) -> Any:
        """Each column's mean, given only the earlier rows."""
        return self._each(X, lengths, given, Surprise.PREDICTED)

    def log_scores(self, X: Any, lengths: Lengths = None, **given: Unpack[Given]) -> Any:
        """The log density of each row, given the earlier ones. They sum to the log-likelihood."""
        return self._each(X, lengths, given, Surprise.LOG_SCORES)

    def residuals(self, X: Any, lengths: Lengths = None, **given: Unpack[Given]) -> Any:
        """One-step-ahead residuals of each column. Under the right model they are standard normal."""
        return self._each(X, lengths, given, Surprise.RESIDUALS)

    def parameters(
        self, X: Any, lengths: Lengths = None, *, level: float = 0.95, **given: Unpack[Given]
    ) -> dict[str, Parameter]:
        """Each free entry by its name, with a standard error and an interval. Give the data that it was fitted to."""
        return parameters_by_name(*self._run(_core.System.parameters, X, lengths, given, self._fit_options(), level)[2])

    def forecast(
        self,
        X: Any,
        lengths: Lengths = None,
        *,
        steps: int | None = None,
        level: float = 0.95,
        future: Any = None,
        future_times: Any = None,
        **given: Unpack[Given],
    ) -> Projection:
        """What follows each sequence, with central intervals that hold `level`.

        `future` has the controls of the steps ahead, and `future_times` their times: a row for each, one sequence
        after another. `steps` is as many as they give, or else 1. With no times, steps are the mean gap apart.
        """
        outline = self._compiled()
        source = Source(X, lengths, len(outline.observed), given)
        seen, request = outline.prepare(source, self.n_jobs)
        n_sequences = 1 if seen.lengths is None else len(seen.lengths)
        steps, rows = outline.horizon(steps, future, future_times, n_sequences, len(source.table.cells))
        with seen:
            states, intervals = outline.system.forecast(request, self._method(), steps, level, rows)
        outer = (steps,) if source.table.lengths is None else (n_sequences, steps)
        belief = Belief(*(each.reshape(*outer, *each.shape[1:]) for each in states))
        return outline.projection(belief, intervals.reshape(*outer, *intervals.shape[2:]))

    def sample(
        self, length: int | None = None, seed: RandomSource = None, *, controls: Any = None, times: Any = None
    ) -> Sample:
        """Draws `length` steps, or one for each row of `controls` or `times`. `states` are rows of numbers.

        A transform is undone. It may use up a first row, which is added to `length` and has no state.
        """
        outline = self._compiled()
        if (length is None) == (controls is None and times is None) or (length or 0) < 0:
            raise ValueError("give either a length that is not negative, or controls or times")
        rows = outline.inputs(controls, None if length is None else length + outline.n_used_up, 0, times)
        states = outline.system.sample(rows, seed_from(seed))
        absent = np.full((len(rows) - len(states), states.shape[1]), np.nan)
        return Sample(rows[:, : len(outline.observed)], np.concatenate([absent, states]))

    def stream(self, *, lag: int = 0) -> Tracker:
        """Takes one sequence a row at a time. With a `lag`, its `smoothed` looks that many rows back."""
        return Tracker(self, lag, self._method())

    def plot(self, X: Any, lengths: Lengths = None, *, level: float = 0.95, **given: Unpack[Given]) -> Any:
        """A matplotlib figure of each smoothed coordinate, in a band that holds `level`, over its readings."""
        outline = self._compiled()
        source, steps, arrays = self._run(_core.System.beliefs, X, lengths, given, self._method(), True, True)
        values, index, shown = steps.values, source.table.index, self.to_dict()
        is_indexed = index is not None and index.dtype.kind in "iufM" and source.table.lengths is None
        times = steps.of_steps(np.asarray(index)) if is_indexed else np.arange(len(values))
        times = values[:, -1] if outline.time and source.table.lengths is None and times.dtype.kind != "M" else times
        rows = shown.get("observation_matrix", ()) if shown["kind"] != "stochastic-volatility" else ()
        units, offsets = np.eye(len(outline.states)).tolist(), shown.get("observation_offset")
        readings = {
            units.index(row): (outline.observed[c], values[:, c])
            for c, row in enumerate(rows)
            if row in units and not (offsets and offsets[c])
        }
        return plot_beliefs(times, Belief(*arrays), outline.states, readings, level)
