"""The exceptions and warnings of markovia."""

import sys


class ModelError(ValueError):
    """A model's shape or numbers are not valid."""


class DataError(ValueError):
    """Data does not suit the model. `row` is where, counting from 0, if there is one such place."""

    row: int | None = None
    cause = ""

    def _place(self, row: int, cause: str) -> None:
        self.row, self.cause = row, cause

    def _move_to(self, row: int) -> None:
        self.row, self.args = row, (f"row {row} (counting from 0): {self.cause}",)


class ImpossibleError(DataError):
    """No path of the model, or no particle, can produce a sequence."""


class NotFittedError(ValueError, AttributeError):
    """A model was used before it had all its parameters."""


class FitWarning(UserWarning):
    """A fit ended, but something about it needs a look."""


class ParticleWarning(UserWarning):
    """A result rests on only a few particles."""


def not_fitted(message: str) -> Exception:
    """scikit-learn's own exception if that is loaded, since only then can a caller be catching it."""
    kind: type[Exception] = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", NotFittedError)
    return kind(message)
