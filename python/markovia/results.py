"""What the models' methods give back."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._engine import Floats, warn
from .errors import FitWarning


class Path(NamedTuple):
    """The names of the states on the most likely path, and its log probability jointly with the data."""

    log_probability: float
    states: Any


class Sample(NamedTuple):
    """`observations` has a row for each step and the model's columns. `states` are names, or continuous states."""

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


class Belief(NamedTuple):
    """A continuous state: its mean and its covariance matrix, or those for each row."""

    mean: Any
    covariance: Any

    @property
    def sd(self) -> Any:
        """Each coordinate's standard deviation, in the form of the mean."""
        if isinstance(self.mean, list):
            return [Belief(*each).sd for each in zip(*self, strict=True)]
        return 0 * self.mean + np.sqrt(np.diagonal(self.covariance, axis1=-2, axis2=-1))


class Projection(NamedTuple):
    """A `Forecast` of continuous states. `times` are those of its steps, in the model's unit, if it has times."""

    states: Belief
    mean: dict[str, Floats]
    lower: dict[str, Floats]
    upper: dict[str, Floats]
    times: Floats | None


class Paths(NamedTuple):
    """`states` has an entry for each path, in the form of `Path.states`.

    `log_probability` has one too, jointly with the data, inside one for each sequence if there were several. Where a
    sequence has no more paths, its states are None and its log probability is minus infinity.
    """

    log_probability: Floats
    states: list[Any]


class Parameter(NamedTuple):
    """`standing` is "estimated", "frozen", "boundary" or "unidentified". Only the first has an interval."""

    name: str
    value: float
    standard_error: float
    lower: float
    upper: float
    standing: str
    gradient: float


def parameters_by_name(found: list[tuple[Any, ...]], warnings: list[str]) -> dict[str, Parameter]:
    warn(warnings, FitWarning)
    return {each[0]: Parameter(*each) for each in found}
