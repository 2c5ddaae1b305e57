"""hmmlearn's array helpers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


def normalize(a: NDArray[Any], axis: int | None = None) -> None:
    """Scales `a` in place to sum to 1 along `axis`. What sums to zero is left alone."""
    totals = a.sum(axis, keepdims=True)
    np.divide(a, totals, out=a, where=totals != 0)


def log_normalize(a: NDArray[Any], axis: int | None = None) -> None:
    """Shifts `a` in place so that its exponentials sum to 1 along `axis`. A lone entry becomes 0."""
    if axis is not None and a.shape[axis] == 1:
        a.fill(0)
    else:
        with np.errstate(under="ignore"):
            a -= np.logaddexp.reduce(a.ravel()) if axis is None else np.logaddexp.reduce(a, axis, keepdims=True)


def fill_covars(
    covars: ArrayLike, covariance_type: str = "full", n_components: int = 1, n_features: int = 1
) -> NDArray[Any]:
    """Compact covariances as a full matrix for each state."""
    compact = np.asarray(covars)
    if covariance_type == "full":
        return compact
    if covariance_type == "tied":
        return np.repeat(compact[None], n_components, axis=0)
    if covariance_type not in ("diag", "spherical"):
        raise ValueError(f"covariance_type must be full, diag, spherical or tied, not {covariance_type!r}")
    variances = compact.reshape(len(compact), -1)
    return np.asarray(variances[:, :, None] * np.eye(variances.shape[1] if covariance_type == "diag" else n_features))
