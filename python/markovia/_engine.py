"""The forms in which the binding takes its arguments."""

import enum
import operator
import os
import sys
import time
import traceback
import warnings
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from .errors import DataError, FitWarning

Floats: TypeAlias = NDArray[np.float64]
Indexes: TypeAlias = NDArray[np.intp]
Lengths: TypeAlias = ArrayLike | None
Names: TypeAlias = str | Collection[str]
Tree: TypeAlias = dict[str, Any]
RandomSource: TypeAlias = int | np.random.RandomState | np.random.Generator | None

FORMAT = "markovia/1"


class Request(NamedTuple):
    """An mkv_data and an mkv_options."""

    values: NDArray[Any]
    lengths: Indexes | None = None
    threads: int = 1
    progress: Callable[[float], object] | None = None
    labels: Indexes | None = None
    weights: Floats | None = None


class Trait(enum.IntFlag):
    """An mkv_family_trait."""

    COLUMNS = 1
    COVARIANCE = 2
    COMPONENTS = 4
    TRIALS = 8
    TRIALS_COLUMN = 16
    INPUTS = 32


class Surprise(enum.IntEnum):
    """A place in an mkv_surprises."""

    LOG_SCORES = 0
    PREDICTED = 1
    RESIDUALS = 2


class Rule(NamedTuple):
    """An mkv_rule."""

    emission: int
    field: str
    is_frozen: bool = False
    prior_sum: Floats | None = None
    prior_weight: Floats | None = None
    strength: Floats | None = None


class FitOptions(NamedTuple):
    """An mkv_fit_options."""

    seed: int = 0
    starts: int = 0
    max_iterations: int = _core.MAX_ITERATIONS
    tolerance: float = _core.TOLERANCE
    accelerate: bool = True
    variational: bool = False
    rules: tuple[Rule, ...] = ()
    watch: Callable[[float], object] | None = None
    freeze: tuple[str, ...] = ()
    pseudocount: float = 0
    stickiness: float = 0
    by_viterbi: bool = False


class Report(NamedTuple):
    """How a fit went. `iterations` are those of the start that won, and `passes` those of all of them."""

    log_likelihood: float
    aic: float
    bic: float
    n_parameters: int
    iterations: int
    converged: bool
    starts: int
    passes: int
    warnings: list[str]
    collapsed: bool


def floats(values: ArrayLike) -> Floats:
    """The array itself if the library can read it, or else a copy. Masked entries are missing."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    array = np.asarray(values)
    if array.dtype.kind in "cmM":
        raise DataError(f"values of type {array.dtype} cannot be modelled")
    array = np.asarray(array, dtype=np.float64, order="C")
    return array if array.flags.aligned else array.copy()


def observed(values: NDArray[Any]) -> NDArray[Any]:
    """The library reads observations as int64 too."""
    is_ready = type(values) is np.ndarray and values.dtype == np.int64 and values.flags.c_contiguous
    return values if is_ready and values.flags.aligned else floats(values)


def filled(values: ArrayLike, shape: tuple[int, ...], name: str) -> Floats:
    try:
        return np.array(np.broadcast_to(values, shape), dtype=np.float64, order="C")
    except ValueError:
        raise ValueError(f"{name} has shape {np.shape(values)}, which does not fit {shape}") from None


def read_only(copy: NDArray[Any]) -> NDArray[Any]:
    """So that an edit which could not reach the model is an error."""
    copy.flags.writeable = False
    return copy


def as_names(names: Names | None) -> list[str]:
    return [names] if isinstance(names, str) else list(map(str, () if names is None else names))


def numbered(prefix: str, count: int) -> list[str]:
    """The names that the library gives to what has none: x1, x2, ..."""
    return [f"{prefix}{i + 1}" for i in range(count)]


def at_least_one(count: int, name: str) -> int:
    if count < 1:
        raise ValueError(f"{name} must be at least 1")
    return count


def place_among(choices: tuple[str | None, ...], choice: str | None, name: str) -> int:
    if choice not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {choice!r}")
    return choices.index(choice)


def lengths_of(lengths: ArrayLike | None) -> Indexes | None:
    if lengths is None:
        return None
    given = np.atleast_1d(lengths)
    whole = np.array(given, dtype=np.intp)  # a copy, which no other thread can change under the library
    if given.ndim != 1 or (given.dtype.kind not in "iu" and np.any(whole != given)):
        raise DataError("lengths must be a list of whole numbers")
    return whole


def threads_for(n_jobs: int | None) -> int:
    """None and -1 are all cores, -2 all but one, and so on."""
    if n_jobs is None or n_jobs == -1:
        return 0
    if n_jobs == 0:
        raise ValueError("n_jobs cannot be 0")
    return n_jobs if n_jobs > 0 else max((os.cpu_count() or 1) + 1 + n_jobs, 1)


def generator_of(source: RandomSource) -> np.random.RandomState | np.random.Generator:
    """None follows NumPy's global seed, as it does in scikit-learn."""
    if isinstance(source, np.random.RandomState | np.random.Generator):
        return source
    return np.random.RandomState(np.random.randint(2**31) if source is None else source)  # noqa: NPY002


def seed_from(source: RandomSource) -> int:
    """None follows the global seed here too, but makes no generator, which costs more than a short call."""
    if source is None:
        return int(np.random.randint(2**63, dtype=np.int64))  # noqa: NPY002
    if isinstance(source, np.random.RandomState | np.random.Generator):
        return int.from_bytes(source.bytes(8), "little")
    return operator.index(source)


def _depth_of_caller() -> int:
    """The `stacklevel` at which a warning names the user's own line."""
    packages = (frame.f_globals.get("__package__") for frame, _ in traceback.walk_stack(sys._getframe(1)))
    return next((depth for depth, package in enumerate(packages, 1) if package != __package__), 1)


def warn(notes: list[str], kind: type[Warning] = UserWarning) -> None:
    for note in notes:
        warnings.warn(note, kind, stacklevel=_depth_of_caller())


def compile_tree(tree: Mapping[str, Any], is_sketch: bool = False) -> _core.Model:
    notes: list[str] = []
    model = _core.Model(tree, notes, is_sketch)
    warn(notes)
    return model


class ProgressBar:
    """Draws on standard error once work has taken a while. `wanted` None means on a terminal or in a notebook."""

    WIDTH = 30
    DELAY_SECONDS = 0.4

    def __init__(self, wanted: bool | None) -> None:
        is_watched = sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)
        self.callback = self._draw if (is_watched if wanted is None else wanted) else None
        self._began, self._drawn = time.monotonic(), ""

    def _draw(self, done: float) -> None:
        seconds = time.monotonic() - self._began
        if seconds >= self.DELAY_SECONDS:
            self._drawn = f"[{'#' * round(done * self.WIDTH):.<{self.WIDTH}}] about {int(99 * done)}%, {seconds:.0f} s"
            print("\r" + self._drawn, end="", file=sys.stderr, flush=True)

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *exception: object) -> None:
        if self._drawn:
            print("\r" + " " * len(self._drawn) + "\r", end="", file=sys.stderr, flush=True)


def search(
    sketch: _core.Model, request: Request, options: FitOptions, progress: bool | None, counts: Indexes | None = None
) -> tuple[_core.Model, list[Report]]:
    """Gives a report for each of the `counts` of states, or else one."""
    with ProgressBar(progress) as bar:
        model, numbers = _core.fit(sketch, request._replace(progress=bar.callback), options, counts)
    reports = [Report(*each) for each in numbers]
    if options.max_iterations:
        warn([warning for report in reports for warning in report.warnings], FitWarning)
    return model, reports
