"""What the general model's methods give back."""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from ._engine import Floats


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
