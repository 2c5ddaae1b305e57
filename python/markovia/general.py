"""The general model."""

import copy
import dataclasses
import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _shape
from ._compiled import Compiled
from ._data import About, Data
from ._engine import (
    FORMAT,
    FitOptions,
    Floats,
    Lengths,
    Names,
    RandomSource,
    Report,
    Rule,
    Tree,
    as_names,
    compile_tree,
    filled,
    floats,
    numbered,
    read_only,
    search,
    seed_from,
)
from ._files import write_tree
from ._inference import Inference
from ._labels import as_observations, states_for
from ._statistics import Statistics
from ._stream import Settings, Stream
from ._table import is_pandas
from .errors import ModelError, not_fitted

_NAMING_KEYS = ("family", "columns", "symbols", "covariance", "covariates")

# A field of the chain goes by its name, and one of an emission by (index of the emission, name).
_Key = str | tuple[int, str]


class Prior(NamedTuple):
    """Made-up data for a field: each estimate is (sum + prior.sum) / (weight + prior.weight).

    For probabilities, `sum` is a pseudo-count. Both are broadcast to the shape of the field, except that one number
    is the diagonal of a covariance matrix.
    """

    sum: ArrayLike
    weight: ArrayLike = 0


class HMM(Inference):
    """A hidden Markov model with any mix of emissions.

    Numbers that the constructor is given are where a fit begins. If it has them all, the model is ready without one.

    Data may be an array or list of one or two dimensions, a list of sequences, or a pandas series or frame. None and
    NaN are missing. `lengths` cuts the rows into sequences; for a frame, `sequence` can name a column that does.
    `labels` has each row's known state, with None, NaN or -1 for unknown, and `weights` says how many times each
    sequence counts; both can name a column too. Results have a row for each row of the data, in a list for a list and
    in pandas for pandas.

    Parameters
    ----------
    n_states : The number of states, if `states` and `start` do not tell. The default is 2, or as many as there are
        labels. From a range, such as range(1, 7), the lowest BIC chooses, and `candidates_` has each one's report.
    emissions : By default numbers are jointly Gaussian and text is categorical. Otherwise one family for every column;
        or a dict from the columns to model to their families; or a list of dicts as in a model file, with any numbers.
    covariance : "full" (the default), "diag", "spherical" or "tied".
    components : Gaussians in each state, which makes them mixtures.
    covariates, lags : Make the Gaussian columns a regression on these columns, and on their own last values.
    trials : Of binomial columns: a number, or the name of a column.
    transform : "log", "difference" or "log-return", applied to the numeric columns.
    states, start, transitions : As in a model file. `start` may be "stationary", and `transitions` "left-to-right".
    end : True to model where sequences stop, or each state's chance of that.
    transition_covariates : Columns whose values on a row drive the move to the next; or a model file's "effects".
    transition_columns : K x K columns that hold each row's transitions outright.
    durations : "negative-binomial", "poisson" or "table" models the length of each stay; or a dict as in a model file.
    freeze : What a fit holds as it was given: "start", "transitions", "emissions", a field such as "means", or entries
        such as "transitions[s1][s2]".
    pseudocount, stickiness : Made-up counts for every possible outcome and move, and more for staying put.
    viterbi : Learn from the best path alone.
    priors : A `Prior` for any field, by its name or by (index of the emission, name).
    variational : Fit by variational Bayes. Every field then needs a prior; `strengths_` completes the posterior.
    starts : How many starts to try. By default the size of the job decides.
    max_iterations, tolerance : When a start stops climbing.
    seed : For the starts.
    n_jobs : Threads; all cores by default. Results are the same at any count.
    progress : Whether a long fit draws a bar. By default it does on a terminal or in a notebook.
    """

    n_states: int | Collection[int] | None
    emissions: _shape.Emissions
    covariance: str | None
    components: int | None
    covariates: Names
    lags: int
    trials: int | str | None
    transform: str | None
    states: Sequence[str] | None
    start: Any
    transitions: Any
    end: Any
    transition_covariates: Names | Mapping[str, Any]
    transition_columns: Names
    durations: str | Mapping[str, Any] | None
    freeze: Names
    pseudocount: float
    stickiness: float
    viterbi: bool
    priors: Mapping[_Key, Prior] | None
    variational: bool
    starts: int | None
    max_iterations: int
    tolerance: float
    seed: RandomSource
    n_jobs: int | None
    progress: bool | None

    report_: Report
    candidates_: dict[int, Report]
    strengths_: dict[_Key, Floats]

    def __init__(
        self,
        n_states: int | Collection[int] | None = None,
        emissions: _shape.Emissions = None,
        *,
        covariance: str | None = None,
        components: int | None = None,
        covariates: Names = (),
        lags: int = 0,
        trials: int | str | None = None,
        transform: str | None = None,
        states: Sequence[str] | None = None,
        start: ArrayLike | None = None,
        transitions: ArrayLike | Mapping[str, Mapping[str, float]] | None = None,
        end: bool | ArrayLike = False,
        transition_covariates: Names | Mapping[str, Any] = (),
        transition_columns: Names = (),
        durations: str | Mapping[str, Any] | None = None,
        freeze: Names = (),
        pseudocount: float = 0,
        stickiness: float = 0,
        viterbi: bool = False,
        priors: Mapping[_Key, Prior] | None = None,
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
        arguments = model.tree()
        del arguments["format"]
        arguments["start"] = arguments.pop("start_is", arguments["start"])
        self = cls(transition_covariates=arguments.pop("effects", ()), **arguments)
        self._given = Compiled(model)
        return self

    def to_dict(self) -> Tree:
        """The contents of its model file."""
        return self._compiled().model.tree()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a model file, which the markovia command reads too."""
        write_tree(self.to_dict(), path)

    def _told_states(self) -> int | None:
        given = (each for each in (self.states, self.start, self.transitions) if not isinstance(each, str | None))
        return next(map(len, given), None)

    def _states(self, n_states: int | None) -> list[str]:
        told = self._told_states()
        if told is not None and n_states not in (None, told):
            raise ModelError(f"n_states is {self.n_states}, but the other arguments have {told} states")
        count = told if told is not None else n_states or 2
        implied = self.transitions if isinstance(self.transitions, Mapping) else numbered("s", count)
        return list(map(str, implied if self.states is None else self.states))

    def _moves_that_vary(self) -> Tree:
        effects, columns = self.transition_covariates, as_names(self.transition_columns)
        if not isinstance(effects, Mapping):
            effects = {"covariates": names} if (names := as_names(effects)) else {}
        return {key: value for key, value in (("effects", dict(effects)), ("transition_columns", columns)) if value}

    def _tree(self, states: list[str], emissions: list[Tree]) -> Tree:
        optional = {
            "transform": self.transform,
            "start": _by_state(self.start, states),
            "transitions": _by_state(self.transitions, states),
            "end": "fit" if self.end is True else None if self.end is False else _by_state(self.end, states),
            "durations": {"family": self.durations} if isinstance(self.durations, str) else self.durations,
        }
        given = {key: value for key, value in optional.items() if value is not None}
        return {"format": FORMAT, "states": states, "emissions": emissions, **given, **self._moves_that_vary()}

    def _compiled(self) -> Compiled:
        compiled: Compiled | None = self.__dict__.get("_fitted") or self.__dict__.get("_given")
        if compiled is None:
            states = self._states(self._counts()[0])
            is_supplied = self.emissions == "log-likelihood"
            emissions = _shape.supplied(len(states)) if is_supplied else _shape.as_list(self.emissions)
            if emissions is None or self.start is None or (self.transitions is None and not self.transition_columns):
                raise not_fitted("this HMM has neither been fitted nor given all its numbers")
            compiled = self._given = Compiled(compile_tree(self._tree(states, emissions)))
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
        """The names of the columns, with any covariates last."""
        return [column.name for column in self._compiled().columns]

    @property
    def start_(self) -> Floats:
        """The probability of each state at a sequence's first step."""
        return read_only(self._compiled().model.start())

    @property
    def transitions_(self) -> Floats:
        """The matrix of moves, with a row for each state moved from."""
        return read_only(self._compiled().model.transitions())

    @property
    def emissions_(self) -> list[Tree]:
        """Each emission as in a model file, with its numbers as arrays."""
        return list(map(_with_arrays, self.to_dict()["emissions"]))

    @property
    def end_(self) -> Floats | None:
        """The chance that a sequence stops after each state, if the model has ends."""
        end = self.to_dict().get("end")
        return None if end is None else read_only(np.array(end))

    @property
    def effects_(self) -> Tree | None:
        """The transitions' `covariates`, `centres` and `slopes` [from][to][covariate], if they have any."""
        return _with_arrays(self.to_dict().get("effects", {})) or None

    @property
    def durations_(self) -> Tree | None:
        """The lengths of stay as in a model file, if the model has them."""
        return _with_arrays(self.to_dict().get("durations", {})) or None

    def _n_free(self) -> int:
        return self.report_.n_parameters if hasattr(self, "report_") else self._compiled().model.n_parameters(False)

    def _fit_options(self) -> FitOptions:
        return FitOptions(freeze=tuple(as_names(self.freeze)))

    def _rules(self, sketch: _core.Model) -> dict[_Key, Rule]:
        priors, rules = self.priors or {}, {}
        shapes = {name if index < 0 else (index, name): tuple(shape) for index, name, shape in sketch.field_shapes()}
        if unknown := priors.keys() - {*shapes, *(key[1] for key in shapes if isinstance(key, tuple))}:
            raise ModelError(f"the model has no field {unknown.pop()!r} to give a prior")
        for key, shape in shapes.items():
            index, name = (0, key) if isinstance(key, str) else key
            prior = priors.get(key, priors.get(name))
            if prior is not None and name == "covariances" and np.ndim(prior.sum) == 0:
                prior = prior._replace(sum=np.multiply(prior.sum, np.eye(shape[-1])))
            sums, weights = (
                (None, None) if prior is None else (filled(each, shape, f"the prior of {name}") for each in prior)
            )
            rules[key] = Rule(index, name, False, sums, weights, np.zeros(shape) if self.variational else None)
        return rules

    def _states_for(self, labels: NDArray[Any] | None, n_states: int | None) -> list[str]:
        if labels is None or self._told_states() is not None:
            return self._states(n_states)
        return states_for(labels, n_states, in_time_order=isinstance(self.transitions, str))

    def _sketch_tree(self, states: list[str], data: Data) -> Tree:
        moving = self._moves_that_vary()
        driving = [*moving.get("transition_columns", ()), *moving.get("effects", {}).get("covariates", ())]
        inputs = _shape.Inputs(self.covariance, self.components, self.trials, as_names(self.covariates), self.lags)
        others = [*driving, *(str(name) for name in (data.label_column, data.weight_column) if name is not None)]
        emissions = _shape.complete(self.emissions, data.table, inputs, others, data.label_column, states)
        return self._tree(states, emissions)

    def fit(self, X: Any = None, lengths: Lengths = None, **about: Unpack[About]) -> Self:
        """Searches for the best model. `report_` then says how it went. Labels alone give a plain Markov chain."""
        if X is None:
            return self._fit_chain(lengths, about)
        data = Data(X, lengths, _shape.declared_width(self.emissions), about)
        return self._fit(data)

    def _fit_chain(self, lengths: Lengths, about: About) -> Self:
        if about.get("labels") is None:
            raise TypeError("fit needs data, or labels")
        data = Data(about["labels"], lengths, 1, about)
        if data.labels is not None and isinstance(data.table.cells, np.ndarray):
            data.table = dataclasses.replace(data.table, cells=as_observations(data.labels))
        data.label_column = data.table.names[0]
        return self._fit(data)

    def _counts(self) -> list[Any]:
        counts = list(self.n_states) if isinstance(self.n_states, Collection) else [self.n_states]
        if not counts or any(count is not None and not 1 <= count <= _core.MAX_STATES for count in counts):
            raise ModelError(f"a model has from 1 to {_core.MAX_STATES:,} states, not {self.n_states}")
        return counts

    def _all_fit_options(self, sketch: _core.Model, rules: Mapping[_Key, Rule] | None = None) -> FitOptions:
        return self._fit_options()._replace(
            seed=seed_from(self.seed),
            starts=self.starts or 0,
            max_iterations=self.max_iterations,
            tolerance=self.tolerance,
            variational=self.variational,
            rules=tuple((rules or self._rules(sketch)).values()),
            pseudocount=self.pseudocount,
            stickiness=self.stickiness,
            by_viterbi=self.viterbi,
        )

    def _take_fit(self, model: _core.Model, reports: dict[int, Report], rules: Mapping[_Key, Rule]) -> Self:
        self._fitted = Compiled(model)
        self.candidates_, self.report_ = reports, reports[len(self._fitted.states)]
        self.strengths_ = {key: rule.strength for key, rule in rules.items() if rule.strength is not None}
        return self

    def _fit(self, data: Data) -> Self:
        counts = self._counts()
        states = self._states_for(data.labels, counts[0])
        sketch = Compiled(compile_tree(self._sketch_tree(states, data), is_sketch=True))
        steps, request = sketch.prepare(data, self.n_jobs)
        rules = self._rules(sketch.model)
        options = self._all_fit_options(sketch.model, rules)
        with steps:
            model, reports = search(
                sketch.model, request, options, self.progress, np.array(counts, np.intp) if len(counts) > 1 else None
            )
        return self._take_fit(
            model, dict(zip(counts if len(counts) > 1 else [len(states)], reports, strict=True)), rules
        )

    def updated(self, statistics: Statistics) -> Self:
        """A copy after the M-step from this model's `statistics`. It heeds what is frozen, and the priors."""
        model, stepped = self._compiled().model, copy.copy(self)
        stepped._fitted = Compiled(model.update(floats(statistics._values), self._all_fit_options(model)))
        for outdated in ("report_", "candidates_", "strengths_"):
            vars(stepped).pop(outdated, None)
        return stepped

    def stream(
        self,
        *,
        lag: int = 0,
        decode: bool = False,
        max_delay: int | None = None,
        learn: bool = False,
        memory: float | None = None,
    ) -> Stream:
        """A `Stream`, which takes rows as they arrive.

        lag : How far back `smoothed` reaches.
        decode : Keep the best path, whose states `take_path` gives as soon as they are certain.
        max_delay : Or else once this many rows have followed, by the best path so far.
        learn : Online EM, on the stream's own copy of the model. It heeds what is frozen, and the priors.
        memory : About how many steps that copy rests on, for data that drifts. It implies `learn`.
        """
        model = self._compiled().model
        options = self._all_fit_options(model) if learn or memory else FitOptions()
        return Stream(model, Settings(lag, decode, max_delay, learn, memory), options)


def _by_state(numbers: Any, states: list[str]) -> Any:
    """pandas labels that name the states put them in order."""
    if not is_pandas(numbers):
        return numbers
    orders = [list(map(str, labels)) for labels in numbers.axes]
    places = [
        list(map(order.index, states)) if sorted(order) == sorted(states) else range(len(order)) for order in orders
    ]
    return numbers.to_numpy()[np.ix_(*map(list, places))]


def _with_arrays(part: Tree) -> Tree:
    def convert(key: str, value: Any) -> Any:
        if key in _NAMING_KEYS or isinstance(value, str):
            return value
        return read_only(np.array(value)) if isinstance(value, list) else int(value)

    return {key: convert(key, value) for key, value in part.items()}
