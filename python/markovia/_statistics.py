"""What an E-step learns from some data, in a form that adds up."""

from dataclasses import dataclass

from . import _core
from ._engine import Floats, floats


@dataclass(frozen=True, eq=False)
class Statistics:
    """From a model's `statistics`, for its `updated`. They are of one size for any data, and can be pickled.

    Those of separate sequences under one model can be added, and so given to `sum`.
    """

    _model: _core.Model
    _values: Floats

    @property
    def log_likelihood(self) -> float:
        """Of the data that they come from."""
        return float(self._values[0])

    def __add__(self, other: "Statistics") -> "Statistics":
        if not isinstance(other, Statistics):
            return NotImplemented
        return Statistics(self._model, self._model.merge([floats(self._values), floats(other._values)]))

    def __radd__(self, other: object) -> "Statistics":
        return self if isinstance(other, int) and other == 0 else NotImplemented

    def __repr__(self) -> str:
        return f"Statistics(log_likelihood={self.log_likelihood!r})"
