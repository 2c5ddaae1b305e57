"""A system's Python functions, and its method, as the binding takes them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ._engine import Floats, RandomSource, floats, place_among, seed_from, warn
from .errors import ModelError, ParticleWarning

# In the order of an mkv_functions.
FUNCTIONS = ("move", "observe", "move_slopes", "observe_slopes", "log_density", "draw", "log_move_density")

Function = Callable[..., Any]


@dataclass
class Step:
    """What a model's function may want to know besides its points.

    `row` is the one that a move leaves, or that is observed: the columns, then any controls, then any time. `index`
    is its place in its sequence, and `gap` the time that the move takes.
    """

    row: Floats
    index: int
    gap: float
    _seed: int

    @cached_property
    def rng(self) -> np.random.Generator:
        """For `draw`, which must take all its random numbers from here."""
        return np.random.default_rng(self._seed)


def _answer(
    functions: Mapping[str, Function], which: int, n_out: int, points: Floats, to: Floats | None, *about: Any
) -> Floats:
    name, step = FUNCTIONS[which], Step(*about)
    is_slopes = name.endswith("slopes")
    shape = (n_out, len(points)) if is_slopes else (points.shape[1], n_out)
    given = (points[:, 0] if is_slopes else points.T, *(() if to is None else (to.T,)))
    result = np.asarray(functions[name](*given, step))
    if result.shape != shape and not (n_out == 1 and result.shape == (shape[0] * shape[1],)):
        raise ModelError(f"{name} gave an array of shape {result.shape}, where {shape} belongs")
    return floats(result if is_slopes else result.T)


def joined(functions: Mapping[str, Function]) -> tuple[Function, int]:
    """One callable for them all, and a bit for each that is there."""
    if wrong := [name for name, function in functions.items() if not callable(function)]:
        raise TypeError(f"{wrong[0]} must be a function")
    return partial(_answer, functions), sum(1 << FUNCTIONS.index(name) for name in functions)


def _warn_of_particles(note: str) -> None:
    warn([note], ParticleWarning)


class Method(NamedTuple):
    """An mkv_track_options."""

    method: int = 0
    particles: int = 0
    resampling: int = 0
    resample_below: float = 0
    seed: int = 0
    listener: Callable[[str], None] = _warn_of_particles


def method_of(
    method: str | None, particles: int | None, resampling: str, resample_below: float | None, seed: RandomSource
) -> Method:
    if particles == 0 or resample_below == 0:
        raise ValueError("particles and resample_below cannot be 0")
    return Method(
        place_among((None, "kalman", "extended", "unscented", "particle"), method, "method"),
        particles or 0,
        place_among(("systematic", "stratified", "residual"), resampling, "resampling"),
        resample_below or 0,
        seed_from(seed),
    )
