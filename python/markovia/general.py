"""The general model."""

import os
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _shape
from ._engine import (
    FORMAT,
    FitOptions,
    Floats,
    RandomSource,
    Report,
    Request,
    Rule,
    Tree,
    compile_tree,
    filled,
    search,
    seed_from,
    threads_for,
)
from ._estimator import Estimator
from ._files import read_tree, write_tree
from ._plot import plot_states
from ._steps import Column, Steps, columns_of
from ._table import Table, array_positions, is_pandas, read_table
from .errors import ModelError, not_fitted

_CHAIN_FIELDS = ("start", "transitions")
_NAMING_KEYS = ("family", "columns", "symbols", "covariance")
_CELL = np.dtype(
    [("log_emission", "f8"), ("log_forward", "f8"), ("log_best", "f8"), ("came_from", np.intp)], align=True
)


class Prior(NamedTuple):
    """Made-up data for a field: each estimate is (sum + prior.sum) / (weight + prior.weight).

    For probabilities, `sum` is a pseudo-count. Both are broadcast to the shape of the field, except that one number
    is the diagonal of a covariance matrix.
    """

    sum: ArrayLike
    weight: ArrayLike = 0


class Path(NamedTuple):
    """The names of the states on the most likely path, and its log probability jointly with the data."""

    log_probability: float
    states: Any


class Sample(NamedTuple):
    """`observations` has a row for each step and the model's columns. `states` are names."""

    observations: NDArray[Any]
    states: NDArray[Any]


class Forecast(NamedTuple):
    """Arrays with a row for each step ahead, inside one for each sequence if the data had several.

    `states` has each state's probability. `mean`, `lower` and `upper` map each numeric column to its forecast, after
    any transform. `symbols` maps each other column to the probabilities of its symbols.
    """

    states: Floats
    mean: dict[str, Floats]
    lower: dict[str, Floats]
    upper: dict[str, Floats]
    symbols: dict[str, Floats]


class _Compiled:
    def __init__(self, model: _core.Model, tree: Tree) -> None:
        self.model, self.states, self.transform = model, list(tree["states"]), tree.get("transform")
        self.columns = columns_of(tree["emissions"])

    def names_on(self, path: NDArray[Any]) -> NDArray[Any]:
        return np.array(self.states, dtype=object).take(path)


def _steps_of(table: Table, columns: list[Column], states: list[str], transform: str | None) -> Steps:
    """Log-likelihoods in a frame whose columns name the states go by those names."""
    if (
        columns
        and columns[0].kind == "log-likelihoods"
        and len(columns) == len(states)
        and set(states) <= set(table.names)
    ):
        columns = [column._replace(name=state) for column, state in zip(columns, states, strict=True)]
    return Steps(table, columns, transform)


class HMM(Estimator):
    """A hidden Markov model with any mix of emissions.

    Numbers that the constructor is given are where a fit begins. If it has them all, the model is ready without one.

    Data may be an array or list of one or two dimensions, a list of sequences, or a pandas series or frame. None and
    NaN are missing. `lengths` cuts the rows into sequences; for a frame, `sequence` can name a column that does.
    Results have a row for each row of the data, in a list for a list and in pandas for pandas.

    Parameters
    ----------
    n_states : The number of states, if `states` and `start` do not tell. The default is 2.
    emissions : By default numbers are jointly Gaussian and text is categorical. Otherwise one family for every column;
        or a dict from the columns to model to their families; or a list of dicts as in a model file, with any numbers.
    covariance : "full" (the default), "diag", "spherical" or "tied".
    components : Gaussians in each state, which makes them mixtures.
    transform : "log", "difference" or "log-return", applied to the numeric columns.
    states, start, transitions : As in a model file.
    freeze : What a fit holds fixed: "start", "transitions", "emissions", or the name of a field such as "means".
    priors : A `Prior` for any field, by its name or by (index of the emission, name).
    variational : Fit by variational Bayes. Every field then needs a prior; `strengths_` completes the posterior.
    starts : How many starts to try. By default the size of the job decides.
    max_iterations, tolerance : When a start stops climbing.
    seed : For the starts.
    n_jobs : Threads; all cores by default. Results are the same at any count.
    progress : Whether a long fit draws a bar. By default it does on a terminal or in a notebook.
    """

    n_states: int | None
    emissions: _shape.Emissions
    covariance: str | None
    components: int | None
    transform: str | None
    states: Sequence[str] | None
    start: Any
    transitions: Any
    freeze: str | Collection[str]
    priors: Mapping[str | tuple[int, str], Prior] | None
    variational: bool
    starts: int | None
    max_iterations: int
    tolerance: float
    seed: RandomSource
    n_jobs: int | None
    progress: bool | None

    report_: Report
    strengths_: dict[str | tuple[int, str], Floats]

    def __init__(
        self,
        n_states: int | None = None,
        emissions: _shape.Emissions = None,
        *,
        covariance: str | None = None,
        components: int | None = None,
        transform: str | None = None,
        states: Sequence[str] | None = None,
        start: ArrayLike | None = None,
        transitions: ArrayLike | Mapping[str, Mapping[str, float]] | None = None,
        freeze: str | Collection[str] = (),
        priors: Mapping[str | tuple[int, str], Prior] | None = None,
        variational: bool = False,
        starts: int | None = None,
        max_iterations: int = _core.MAX_ITERATIONS,
        tolerance: float = _core.TOLERANCE,
        seed: RandomSource = 0,
        n_jobs: int | None = None,
        progress: bool | None = None,
    ) -> None:
        self._keep_arguments(locals())

    def __setattr__(self, name: str, value: object) -> None:
        """A new argument outdates the model that was made from the old ones, though not a fitted one."""
        self.__dict__.pop("_given", None)
        super().__setattr__(name, value)

    @classmethod
    def from_dict(cls, tree: Mapping[str, Any]) -> Self:
        """The model in the contents of a model file."""
        model = compile_tree(tree)
        self = cls(**{key: value for key, value in model.tree().items() if key != "format"})
        self._given = _Compiled(model, dict(tree))
        return self

    def to_dict(self) -> Tree:
        """The contents of its model file."""
        return self._compiled().model.tree()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a model file, which the markovia command reads too."""
        write_tree(self.to_dict(), path)

    def _tree(self, emissions: list[Tree]) -> Tree:
        told = next((len(each) for each in (self.states, self.start, self.transitions) if each is not None), None)
        if told is not None and self.n_states not in (None, told):
            raise ModelError(f"n_states is {self.n_states}, but the other arguments have {told} states")
        n_states = told if told is not None else 2 if self.n_states is None else self.n_states
        if not 1 <= n_states <= 1_000_000:
            raise ModelError(f"a model has from 1 to 1,000,000 states, not {n_states}")
        implied = self.transitions if isinstance(self.transitions, Mapping) else [f"s{k + 1}" for k in range(n_states)]
        states = list(map(str, implied if self.states is None else self.states))
        optional = {
            "transform": self.transform,
            "start": _by_state(self.start, states),
            "transitions": _by_state(self.transitions, states),
        }
        return {
            "format": FORMAT,
            "states": states,
            "emissions": emissions,
            **{key: value for key, value in optional.items() if value is not None},
        }

    def _compiled(self) -> _Compiled:
        compiled: _Compiled | None = self.__dict__.get("_fitted") or self.__dict__.get("_given")
        if compiled is None:
            if self.emissions == "log-likelihood" and self.start is not None:
                emissions: list[Tree] | None = [
                    {"family": self.emissions, "columns": [f"x{k + 1}" for k in range(len(self.start))]}
                ]
            else:
                emissions = _shape.as_list(self.emissions)
            if emissions is None or self.start is None or self.transitions is None:
                raise not_fitted("this HMM has neither been fitted nor given all its numbers")
            tree = self._tree(emissions)
            compiled = self._given = _Compiled(compile_tree(tree), tree)
        return compiled

    def __sklearn_is_fitted__(self) -> bool:
        try:
            return bool(self._compiled())
        except ValueError:
            return False

    @property
    def states_(self) -> list[str]:
        """The names of the states."""
        return list(self._compiled().states)

    @property
    def columns_(self) -> list[str]:
        """The names of the columns."""
        return [column.name for column in self._compiled().columns]

    @property
    def start_(self) -> Floats:
        """The probability of each state at a sequence's first step."""
        return _read_only(self._compiled().model.start())

    @property
    def transitions_(self) -> Floats:
        """The matrix of moves, with a row for each state moved from."""
        return _read_only(self._compiled().model.transitions())

    @property
    def emissions_(self) -> list[Tree]:
        """Each emission as in a model file, with its numbers as arrays."""
        return _with_arrays(self.to_dict()["emissions"])

    def _request(self, steps: Steps) -> Request:
        return steps.values, steps.lengths, threads_for(self.n_jobs), None

    def _rules(self, tree: Tree, steps: Steps) -> dict[str | tuple[int, str], Rule]:
        frozen = {self.freeze} if isinstance(self.freeze, str) else set(self.freeze)
        priors = self.priors or {}
        if not frozen and not priors:
            return {}
        # Only the library knows a family's fields, so a fit of no iterations shows them.
        sketch, _ = _core.fit(tree, self._request(steps), FitOptions(starts=1, max_iterations=0))
        n = len(tree["states"])
        shapes: dict[str | tuple[int, str], tuple[int, ...]] = {"start": (n,), "transitions": (n, n)}
        for index, emission in enumerate(_with_arrays(sketch.tree()["emissions"])):
            shapes |= {(index, name): value.shape for name, value in emission.items() if isinstance(value, np.ndarray)}
        if unknown := (frozen - {"emissions"} | priors.keys()) - {
            *shapes,
            *(key[1] for key in shapes if isinstance(key, tuple)),
        }:
            raise ModelError(f"the model has no field {unknown.pop()!r} to freeze or give a prior")
        rules = {}
        for key, shape in shapes.items():
            index, name = (0, key) if isinstance(key, str) else key
            is_frozen = name in frozen or (name not in _CHAIN_FIELDS and "emissions" in frozen)
            if is_frozen and name not in (tree if name in _CHAIN_FIELDS else tree["emissions"][index]):
                raise ModelError(f'"{name}" cannot be frozen, because it was not given')
            prior = priors.get(key, priors.get(name))
            if prior is not None and name == "covariances" and np.ndim(prior.sum) == 0:
                prior = prior._replace(sum=np.multiply(prior.sum, np.eye(shape[-1])))
            sums, weights = (
                (None, None) if prior is None else (filled(each, shape, f"the prior of {name}") for each in prior)
            )
            rules[key] = Rule(index, name, is_frozen, sums, weights, np.zeros(shape) if self.variational else None)
        return rules

    def fit(self, X: Any, lengths: ArrayLike | None = None, *, sequence: Hashable | None = None) -> Self:
        """Searches for the best model. `report_` then says how it went."""
        table = read_table(X, lengths, sequence, _shape.declared_width(self.emissions))
        tree = self._tree(_shape.complete(self.emissions, table, self.covariance, self.components))
        steps = _steps_of(table, columns_of(tree["emissions"]), tree["states"], self.transform)
        with steps:
            rules = self._rules(tree, steps)
            options = FitOptions(
                seed_from(self.seed),
                self.starts or 0,
                self.max_iterations,
                self.tolerance,
                variational=self.variational,
                rules=tuple(rules.values()),
            )
            model, self.report_ = search(tree, self._request(steps), options, self.progress)
        self._fitted = _Compiled(model, tree)
        self.strengths_ = {key: rule.strength for key, rule in rules.items() if rule.strength is not None}
        return self

    def _run(
        self, method: Callable[..., Any], X: Any, lengths: ArrayLike | None, sequence: Hashable | None, *more: object
    ) -> tuple[Steps, Any]:
        compiled = self._compiled()
        steps = _steps_of(
            read_table(X, lengths, sequence, len(compiled.columns)),
            compiled.columns,
            compiled.states,
            compiled.transform,
        )
        with steps:
            return steps, method(compiled.model, self._request(steps), *more)

    def _per_state(
        self, method: Callable[..., Any], X: Any, lengths: ArrayLike | None, sequence: Hashable | None
    ) -> Any:
        steps, cells = self._run(method, X, lengths, sequence)
        return steps.like_input(cells, np.nan, self._compiled().states)

    def score(self, X: Any, lengths: ArrayLike | None = None, *, sequence: Hashable | None = None) -> float:
        """The log-likelihood. An impossible sequence scores minus infinity."""
        return float(self._run(_core.Model.score, X, lengths, sequence)[1][0])

    def score_each(self, X: Any, lengths: ArrayLike | None = None, *, sequence: Hashable | None = None) -> Floats:
        """The log-likelihood of each sequence, in the order of their first rows."""
        return np.asarray(self._run(_core.Model.score, X, lengths, sequence)[1][1])

    def decode(self, X: Any, lengths: ArrayLike | None = None, *, sequence: Hashable | None = None) -> Path:
        """The most likely path (Viterbi). A row that a transform uses up has the state None."""
        steps, (each, path) = self._run(_core.Model.decode, X, lengths, sequence)
        return Path(float(each.sum()), steps.like_input(self._compiled().names_on(path), None, ["state"]))

    def predict(self, X: Any, lengths: ArrayLike | None = None, *, sequence: Hashable | None = None) -> Any:
        """The same path as indexes into `states_`, with -1 for None."""
        steps, (_, path) = self._run(_core.Model.decode, X, lengths, sequence)
        return steps.like_input(path, -1, ["state"])

    def filter(self, X: Any, lengths: ArrayLike | None = None, *, sequence: Hashable | None = None) -> Any:
        """Each state's probability, given the data so far."""
        return self._per_state(_core.Model.filter, X, lengths, sequence)

    def smooth(self, X: Any, lengths: ArrayLike | None = None, *, sequence: Hashable | None = None) -> Any:
        """Each state's probability, given the whole sequence."""
        return self._per_state(_core.Model.smooth, X, lengths, sequence)

    predict_proba = smooth

    def log_densities(self, X: Any, lengths: ArrayLike | None = None, *, sequence: Hashable | None = None) -> Any:
        """The log probability of each row in each state."""
        return self._per_state(_core.Model.log_densities, X, lengths, sequence)

    def expected_moves(self, X: Any, lengths: ArrayLike | None = None, *, sequence: Hashable | None = None) -> Floats:
        """How often the data is expected to have moved from each state to each."""
        return np.asarray(self._run(_core.Model.expect_counts, X, lengths, sequence, True)[1][2])

    def trellis(self, X: Any) -> NDArray[np.void]:
        """The working for one sequence, by step and state: `log_emission`, `log_forward`, `log_best`, `came_from`."""
        return np.asarray(self._run(_core.Model.trellis, X, None, None)[1]).view(_CELL)

    def forecast(
        self,
        X: Any,
        lengths: ArrayLike | None = None,
        *,
        sequence: Hashable | None = None,
        steps: int = 1,
        level: float = 0.95,
    ) -> Forecast:
        """What follows each sequence, with central intervals that hold `level`."""
        if steps < 1:
            raise ValueError("steps must be at least 1")
        seen, states = self._run(_core.Model.forecast, X, lengths, sequence, steps)
        result = Forecast(states[0] if seen.table.lengths is None else states, {}, {}, {}, {})
        for index, column in enumerate(self._compiled().columns):
            if column.kind == "log-likelihoods":
                continue
            expected = self._compiled().model.expect(states, index, level).reshape(*result.states.shape[:-1], -1)
            if column.is_numeric:
                result.mean[column.name], result.lower[column.name], result.upper[column.name] = np.moveaxis(
                    expected, -1, 0
                )
            else:
                result.symbols[column.name] = expected
        return result

    def sample(self, length: int, seed: RandomSource = None) -> Sample:
        """Draws a sequence. A transform is undone, from an extra first row if it needs one."""
        if length < 0:
            raise ValueError("the length cannot be negative")
        compiled = self._compiled()
        values, path = compiled.model.sample(length, seed_from(seed))
        lag = len(values) - length
        observations: NDArray[Any] = values.astype(object) if any(each.symbols for each in compiled.columns) else values
        for index, column in enumerate(compiled.columns):
            if column.symbols:
                observations[lag:, index] = np.array(column.symbols, dtype=object)[values[lag:, index].astype(int)]
        observations = observations[:, np.argsort(array_positions(tuple(self.columns_)))]
        return Sample(observations, np.concatenate([np.full(lag, None), compiled.names_on(path)]))

    def stationary(self) -> Floats:
        """The long-run share of time in each state."""
        return self._compiled().model.stationary()

    def _criteria(self, X: Any, lengths: ArrayLike | None, sequence: Hashable | None) -> tuple[float, float]:
        steps, (total, _) = self._run(_core.Model.score, X, lengths, sequence)
        n_free = self.report_.n_parameters if hasattr(self, "report_") else self._compiled().model.n_parameters(False)
        return _core.criteria(total, n_free, int((~np.isnan(steps.values)).any(axis=1).sum()))

    def aic(self, X: Any, lengths: ArrayLike | None = None, *, sequence: Hashable | None = None) -> float:
        """Akaike's information criterion; lower is better."""
        return self._criteria(X, lengths, sequence)[0]

    def bic(self, X: Any, lengths: ArrayLike | None = None, *, sequence: Hashable | None = None) -> float:
        """The Bayesian information criterion; lower is better."""
        return self._criteria(X, lengths, sequence)[1]

    def plot(
        self, X: Any, lengths: ArrayLike | None = None, *, sequence: Hashable | None = None, column: str | None = None
    ) -> Any:
        """A matplotlib figure of one column, coloured by the most likely path, above the states' probabilities."""
        compiled = self._compiled()
        steps, (_, path) = self._run(_core.Model.decode, X, lengths, sequence)
        shown = self.columns_.index(column) if column else 0
        about, index = compiled.columns[shown], steps.table.index
        cells = np.column_stack([steps.values[:, shown], path, compiled.model.smooth(self._request(steps))])
        has_times = steps.table.lengths is None and index is not None and index.dtype.kind in "iufM"
        cells = steps.beside_rows(cells, np.nan) if has_times else cells
        label = f"{compiled.transform} of {about.name}" if compiled.transform and about.is_numeric else about.name
        times = np.asarray(index) if has_times else np.arange(len(cells))
        return plot_states(times, cells[:, 0], label, about.symbols, cells[:, 1], cells[:, 2:], compiled.states)


def _read_only(copy: Floats) -> Floats:
    """So that an edit which could not reach the model is an error."""
    copy.flags.writeable = False
    return copy


def _by_state(numbers: Any, states: list[str]) -> Any:
    """pandas labels that name the states put them in order."""
    if not is_pandas(numbers):
        return numbers
    orders = [list(map(str, labels)) for labels in numbers.axes]
    places = [
        list(map(order.index, states)) if sorted(order) == sorted(states) else range(len(order)) for order in orders
    ]
    return numbers.to_numpy()[np.ix_(*map(list, places))]


def _with_arrays(emissions: list[Tree]) -> list[Tree]:
    return [
        {
            key: value
            if key in _NAMING_KEYS
            else _read_only(np.array(value))
            if isinstance(value, list)
            else int(value)
            for key, value in each.items()
        }
        for each in emissions
    ]


def load(path: str | os.PathLike[str]) -> HMM:
    """Reads a model file, whether Python or the markovia command wrote it."""
    try:
        return HMM.from_dict(read_tree(path))
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from None
