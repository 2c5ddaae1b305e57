"""The general model's questions of data, once it has all its numbers."""

from collections.abc import Callable
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._compiled import Compiled
from ._data import About, Data
from ._engine import FitOptions, Floats, Lengths, RandomSource, Request, Surprise, at_least_one, place_among, seed_from
from ._estimator import Estimator
from ._plot import plot_states
from ._statistics import Statistics
from ._steps import Steps
from .results import Forecast, Parameter, Path, Paths, Sample, parameters_by_name

_CELL = np.dtype([("log_emission", "f8"), ("log_forward", "f8"), ("log_best", "f8"), ("came_from", np.intp)])


class Inference(Estimator):
    n_jobs: int | None

    def _compiled(self) -> Compiled:
        raise NotImplementedError

    def _fit_options(self) -> FitOptions:
        raise NotImplementedError

    def _n_free(self) -> int:
        raise NotImplementedError

    def _prepare(self, X: Any, lengths: Lengths, about: About) -> tuple[Steps, Request]:
        compiled = self._compiled()
        return compiled.prepare(Data(X, lengths, len(compiled.columns), about), self.n_jobs)

    def _run(
        self, method: Callable[..., Any], X: Any, lengths: Lengths, about: About, *more: object
    ) -> tuple[Steps, Any]:
        steps, request = self._prepare(X, lengths, about)
        with steps:
            return steps, method(self._compiled().model, request, *more)

    def _per_state(self, method: Callable[..., Any], X: Any, lengths: Lengths, about: About, *more: object) -> Any:
        steps, cells = self._run(method, X, lengths, about, *more)
        return steps.like_input(cells, np.nan, self._compiled().states)

    def _named(self, steps: Steps, path: NDArray[Any]) -> Any:
        return steps.like_input(self._compiled().names_on(path), None, ["state"])

    def score(self, X: Any, lengths: Lengths = None, **about: Unpack[About]) -> float:
        """The log-likelihood. An impossible sequence scores minus infinity."""
        return float(self._run(_core.Model.score, X, lengths, about)[1][0])

    def score_each(self, X: Any, lengths: Lengths = None, **about: Unpack[About]) -> Floats:
        """The log-likelihood of each sequence, in the order of their first rows."""
        return np.asarray(self._run(_core.Model.score, X, lengths, about)[1][1])

    def decode(self, X: Any, lengths: Lengths = None, **about: Unpack[About]) -> Path:
        """The most likely path (Viterbi). A row that a transform or the lags use up has the state None."""
        steps, (each, path) = self._run(_core.Model.decode, X, lengths, about)
        return Path(float(each.sum()), self._named(steps, path))

    def predict(self, X: Any, lengths: Lengths = None, **about: Unpack[About]) -> Any:
        """The same path as indexes into `states_`, with -1 for None."""
        steps, (_, path) = self._run(_core.Model.decode, X, lengths, about)
        return steps.like_input(path, -1, ["state"])

    def best_paths(self, X: Any, lengths: Lengths = None, *, count: int, **about: Unpack[About]) -> Paths:
        """The `count` most likely paths through each sequence, best first."""
        steps, (each, paths) = self._run(_core.Model.paths, X, lengths, about, at_least_one(count, "count"), None)
        return Paths(each[0] if steps.table.lengths is None else each, [self._named(steps, path) for path in paths])

    def draw_paths(
        self, X: Any, lengths: Lengths = None, *, count: int = 1, seed: RandomSource = None, **about: Unpack[About]
    ) -> NDArray[np.intp]:
        """Paths drawn from the posterior: an array [count][row] of indexes, as from `predict`."""
        steps, (_, paths) = self._run(
            _core.Model.paths, X, lengths, about, at_least_one(count, "count"), seed_from(seed)
        )
        return steps.beside_rows(paths.T, -1).T

    def filter(self, X: Any, lengths: Lengths = None, **about: Unpack[About]) -> Any:
        """Each state's probability, given the data so far."""
        return self._per_state(_core.Model.filter, X, lengths, about)

    def smooth(self, X: Any, lengths: Lengths = None, **about: Unpack[About]) -> Any:
        """Each state's probability, given the whole sequence."""
        return self._per_state(_core.Model.smooth, X, lengths, about)

    predict_proba = smooth

    def anticipate(self, X: Any, lengths: Lengths = None, **about: Unpack[About]) -> Any:
        """Each state's probability, given only the earlier rows."""
        return self._per_state(_core.Model.predict_each, X, lengths, about, Surprise.PREDICTED)

    def log_scores(self, X: Any, lengths: Lengths = None, **about: Unpack[About]) -> Any:
        """The log probability of each row, given the earlier ones. They sum to the log-likelihood."""
        steps, scores = self._run(_core.Model.predict_each, X, lengths, about, Surprise.LOG_SCORES)
        return steps.like_input(scores[:, 0], np.nan, ["log_score"])

    def residuals(self, X: Any, lengths: Lengths = None, **about: Unpack[About]) -> Any:
        """One-step-ahead pseudo-residuals of the numeric columns. Under the right model they are standard normal."""
        steps, cells = self._run(_core.Model.predict_each, X, lengths, about, Surprise.RESIDUALS)
        columns = self._compiled().columns
        numeric = [index for index in self._compiled().array_order if columns[index].is_numeric]
        return steps.like_input(cells[:, numeric], np.nan, [columns[index].name for index in numeric])

    def log_densities(self, X: Any, lengths: Lengths = None, **about: Unpack[About]) -> Any:
        """The log probability of each row in each state."""
        return self._per_state(_core.Model.log_densities, X, lengths, about)

    def expected_moves(self, X: Any, lengths: Lengths = None, **about: Unpack[About]) -> Floats:
        """How often the data is expected to have moved from each state to each."""
        return np.asarray(self._run(_core.Model.expect_counts, X, lengths, about, True)[1][2])

    def statistics(self, X: Any, lengths: Lengths = None, **about: Unpack[About]) -> Statistics:
        """The E-step. Statistics of separate sequences add up, and `updated` takes the M-step from them."""
        return Statistics(self._compiled().model, self._run(_core.Model.collect, X, lengths, about)[1])

    def trellis(self, X: Any) -> NDArray[np.void]:
        """The working for one sequence, by step and state: `log_emission`, `log_forward`, `log_best`, `came_from`."""
        return np.asarray(self._run(_core.Model.trellis, X, None, {})[1]).view(_CELL)

    def gradient(self, X: Any, lengths: Lengths = None, **about: Unpack[About]) -> dict[str, float]:
        """The log-likelihood's derivative in each parameter. A probability's row is rescaled to 1 as it rises."""
        found, _ = self._run(_core.Model.parameters, X, lengths, about)[1]
        return {name: gradient for name, *_, gradient in found}

    def parameters(
        self, X: Any, lengths: Lengths = None, *, level: float = 0.95, **about: Unpack[About]
    ) -> dict[str, Parameter]:
        """Each parameter by its name, with a standard error and an interval. Give the data that it was fitted to."""
        return parameters_by_name(*self._run(_core.Model.parameters, X, lengths, about, self._fit_options(), level)[1])

    def forecast(
        self,
        X: Any,
        lengths: Lengths = None,
        *,
        steps: int | None = None,
        level: float = 0.95,
        future: Any = None,
        **about: Unpack[About],
    ) -> Forecast:
        """What follows each sequence, with central intervals that hold `level`.

        `future` has the covariates of the steps ahead: a row for each, one sequence after another. `steps` is as many
        as that gives, or else 1.
        """
        compiled = self._compiled()
        seen, request = self._prepare(X, lengths, about)
        horizon = compiled.horizon(steps, level, future, 1 if seen.lengths is None else len(seen.lengths))
        with seen:
            states, intervals = compiled.model.forecast(request, *horizon)
        if seen.table.lengths is None:
            states, intervals = states[0], intervals[0]
        return compiled.forecast_from(states, intervals)

    def sample(self, length: int | None = None, seed: RandomSource = None, *, covariates: Any = None) -> Sample:
        """Draws `length` steps or, for a model with covariates, a row for each row of those. It stops at an end.

        A transform is undone. It and any lags use up first rows, which are added to `length` and have no state.
        """
        compiled = self._compiled()
        if (length is None) == (covariates is None) or (length or 0) < 0:
            raise ValueError("give either a length that is not negative, or covariates")
        values = compiled.rows_from(covariates, (length or 0) + compiled.n_used_up)
        path = compiled.model.sample(values, seed_from(seed))
        values = values[: len(path)]
        observations: NDArray[Any] = values.astype(object) if any(each.symbols for each in compiled.columns) else values
        for index, column in enumerate(compiled.columns):
            if column.symbols:
                codes = np.nan_to_num(values[:, index], nan=-1).astype(int)
                observations[:, index] = np.array([*column.symbols, np.nan], dtype=object)[codes]
        return Sample(observations[:, compiled.array_order], compiled.names_on(path))

    def stationary(self) -> Floats:
        """The long-run share of time in each state."""
        return self._compiled().model.stationary()

    def mean_stays(self) -> Floats:
        """The expected steps in each state, each time that it is entered."""
        return self._compiled().model.mean_stays()

    def _criteria(self, X: Any, lengths: Lengths, about: About) -> tuple[float, float]:
        total, count = self._run(_core.Model.score_and_count, X, lengths, about)[1]
        return _core.criteria(total, self._n_free(), count)

    def aic(self, X: Any, lengths: Lengths = None, **about: Unpack[About]) -> float:
        """Akaike's information criterion; lower is better."""
        return self._criteria(X, lengths, about)[0]

    def bic(self, X: Any, lengths: Lengths = None, **about: Unpack[About]) -> float:
        """The Bayesian information criterion; lower is better."""
        return self._criteria(X, lengths, about)[1]

    def plot(self, X: Any, lengths: Lengths = None, *, column: str | None = None, **about: Unpack[About]) -> Any:
        """A matplotlib figure of one column, coloured by the most likely path, above the states' probabilities."""
        compiled = self._compiled()
        shown = place_among(tuple(each.name for each in compiled.columns), column, "column") if column else 0
        steps, request = self._prepare(X, lengths, about)
        with steps:
            (_, path), posterior = compiled.model.decode(request), compiled.model.smooth(request)
        own, index = compiled.columns[shown], steps.table.index
        cells = np.column_stack([steps.values[:, shown], np.where(path < 0, np.nan, path), posterior])
        has_times = steps.table.lengths is None and index is not None and index.dtype.kind in "iufM"
        cells = steps.beside_rows(cells, np.nan) if has_times else cells
        label = f"{compiled.transform} of {own.name}" if compiled.transform and own.is_numeric else own.name
        times = np.asarray(index) if has_times else np.arange(len(cells))
        return plot_states(times, cells[:, 0], label, own.symbols, cells[:, 1], cells[:, 2:], compiled.states)
