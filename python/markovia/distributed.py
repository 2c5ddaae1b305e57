"""Fitting, scoring and decoding data that lies in partitions on a Dask cluster.

The data is a Dask frame, or a list of partitions: futures, delayed values, or anything that `HMM.score` takes. Each
partition holds whole sequences. `sequence`, `labels` and `weights` name columns. It stays on the workers, and only
models and statistics travel.

The client is the one given, or that of the futures, or Dask's current one, or else `local_client()`.
"""

import math
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _core, _shape
from ._compiled import Compiled
from ._data import About, Data
from ._engine import FitOptions, Floats, Report, Request, Tree, compile_tree, warn
from ._partitions import Partitions, local_client
from ._steps import Steps, distinct_values
from .base import BaseHMM
from .errors import DataError, FitWarning, ImpossibleError
from .general import HMM
from .results import Path

__all__ = ["decode", "fit", "local_client", "score"]

# Partitions that are searched for a start, the steps that each start then takes on all the data, and how many go on.
_SEARCHED_PARTITIONS, _TRIAL_ITERATIONS, _FINALISTS = 8, 10, 2

_Prepared = tuple[Steps, Request]
_Fit = tuple[_core.Model, Report]


def _aligned(arrived: Any) -> Any:
    """Dask leaves an array wherever it lay in a message. This goes through named tuples."""
    if isinstance(arrived, tuple):
        return getattr(arrived, "_make", tuple)(map(_aligned, arrived))
    return np.require(arrived, requirements=["A", "C"]) if isinstance(arrived, np.ndarray) else arrived


# On the workers.


def _prepare(tree: Tree, n_jobs: int | None, data: Data) -> _Prepared:
    """Dask has threads of its own."""
    return Compiled(_core.Model(tree, [], True)).prepare(data, n_jobs or 1)


def _collect(first: _core.Model, numbers: Floats, prepared: _Prepared) -> Floats:
    with prepared[0]:
        return first.with_numbers(_aligned(numbers)).collect(_aligned(prepared[1]))


def _score(model: _core.Model, prepared: _Prepared) -> float:
    with prepared[0]:
        return model.score(_aligned(prepared[1]))[0]


def _decode(model: _core.Model, prepared: _Prepared) -> Path:
    with prepared[0]:
        each, path = model.decode(_aligned(prepared[1]))
    return Path(float(each.sum()), prepared[0].like_input(Compiled(model).names_on(path), None, ["state"]))


def _survey(data: Data) -> tuple[int, list[Any]]:
    return len(data.table.cells), [] if data.labels is None else distinct_values(data.labels.astype(object))[0]


def _search(tree: Tree, options: FitOptions, prepared: _Prepared) -> _core.Model | DataError:
    """One partition may be too poor to fit."""
    try:
        with prepared[0]:
            return _core.fit(_core.Model(tree, [], True), _aligned(prepared[1]), _aligned(options), None)[0]
    except DataError as error:
        return error


# At the client.


def _prepared(model: HMM | BaseHMM, data: Any, client: Any, about: About) -> tuple[_core.Model, Partitions]:
    compiled = (model if isinstance(model, HMM) else model.to_hmm())._compiled()
    parts = Partitions.of(data, client, len(compiled.columns), about)
    return compiled.model, parts.map(_prepare, compiled.model.tree(), model.n_jobs)


def score(model: HMM | BaseHMM, data: Any, *, client: Any = None, **about: Unpack[About]) -> float:
    """The log-likelihood of all the partitions."""
    compiled, parts = _prepared(model, data, client, about)
    return math.fsum(parts.map(_score, compiled).gather())


def decode(model: HMM | BaseHMM, data: Any, *, client: Any = None, **about: Unpack[About]) -> list[Any]:
    """A future for each partition, whose `result()` is its `Path`, as from `HMM.decode`."""
    compiled, parts = _prepared(model, data, client, about)
    return parts.map(_decode, compiled).futures


def _symbol_order(symbol: str) -> tuple[float, str]:
    try:
        return float(np.nan_to_num(float(symbol), nan=math.inf)), symbol
    except ValueError:
        return math.inf, symbol


def _united(trees: list[Tree]) -> Tree:
    """A sketch with the symbols of them all."""
    outlines = [[(each["family"], each["columns"]) for each in tree["emissions"]] for tree in trees]
    if (odd := next((outline for outline in outlines if outline != outlines[0]), None)) is not None:
        raise DataError(f"the partitions suggest both {outlines[0]} and {odd} (say which with emissions=)")
    for first, *others in zip(*(tree["emissions"] for tree in trees), strict=True):
        if any(other.get("symbols") != first.get("symbols") for other in others):
            first["symbols"] = sorted(
                {symbol for each in (first, *others) for symbol in each["symbols"]}, key=_symbol_order
            )
    return trees[0]


def _climb(start: _core.Model, parts: Partitions, options: FitOptions) -> _Fit:
    def gather(numbers: Floats) -> list[Floats] | str:
        try:
            return list(map(_aligned, parts.map(_collect, start, numbers).gather()))
        except ImpossibleError as error:
            return str(error)

    model, (report,) = start.fit_in_parts(gather, options)
    return model, Report(*report)


def _merit(fit: _Fit) -> tuple[bool, float]:
    return not fit[1].collapsed, fit[1].log_likelihood


def _race(tree: Tree, parts: Partitions, largest: list[int], options: FitOptions) -> _Fit:
    """A made-up count keeps what one partition lacks from being impossible in the others."""
    found = parts.map(_search, tree, options._replace(pseudocount=options.pseudocount or 0.5), only=largest).gather()
    starts = [each for each in found if isinstance(each, _core.Model)]
    if not starts:
        raise found[0]
    brief = options._replace(max_iterations=min(options.max_iterations, _TRIAL_ITERATIONS))
    trials = sorted((_climb(start, parts, brief) for start in starts), key=_merit, reverse=True)
    finals = [_climb(model, parts, options) for model, _ in trials[:_FINALISTS]]
    model, report = max(finals, key=_merit)
    return model, report._replace(starts=len(starts), passes=sum(each.passes for _, each in trials + finals))


def _fit_count(model: HMM, parts: Partitions, states: list[str], sizes: list[int]) -> _Fit:
    filled = [int(number) for number in np.argsort(np.negative(sizes), kind="stable") if sizes[number]]
    tree = _united(parts.map(HMM._sketch_tree, model, states, only=filled).gather())
    sketch = compile_tree(tree, is_sketch=True)
    options = model._all_fit_options(sketch)
    prepared = parts.map(_prepare, tree, model.n_jobs)
    if sketch.is_whole():
        return _climb(sketch, prepared, options)
    return _race(tree, prepared, filled[:_SEARCHED_PARTITIONS], options)


def fit(model: HMM, data: Any, *, client: Any = None, **about: Unpack[About]) -> HMM:
    """As `model.fit` on all the partitions together, but not for variational or Viterbi training.

    From a model that was given all its numbers, it climbs as the local fit does. Otherwise the largest partitions are
    each searched where they lie, and their best models then race on all the data.
    """
    if not isinstance(model, HMM):
        raise TypeError("distributed.fit takes a markovia.HMM (an estimator's to_hmm gives one)")
    if model.variational or model.viterbi:
        raise ValueError("distributed.fit cannot do variational or Viterbi training")
    parts = Partitions.of(data, client, _shape.declared_width(model.emissions), about)
    sizes, labels = zip(*parts.map(_survey).gather(), strict=True)
    if not any(sizes):
        raise DataError("there are no observations to fit")
    known: NDArray[Any] | None = np.array([label for each in labels for label in each], object) if any(labels) else None
    fits = [_fit_count(model, parts, model._states_for(known, count), list(sizes)) for count in model._counts()]
    best, report = min(fits, key=lambda each: (each[1].collapsed, each[1].bic))
    warn(report.warnings, FitWarning)
    return model._take_fit(best, {len(each.outline()[0]): own for each, own in fits}, {})
