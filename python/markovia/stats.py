"""hmmlearn's density helper."""

import numpy as np
from numpy.typing import ArrayLike

from . import _core, _gaussian
from ._engine import FORMAT, Floats, Request, floats


def log_multivariate_normal_density(
    X: ArrayLike, means: ArrayLike, covars: ArrayLike, covariance_type: str = "diag"
) -> Floats:
    """The log density of each row of `X` under each Gaussian, whose `covars` are in the compact form of their type."""
    count, width = np.shape(means)
    spreads = _gaussian.expand(
        _gaussian.from_any_form(covars, covariance_type), covariance_type, (count,), width, "covars"
    )
    emission = _gaussian.emission("gaussian", covariance_type, width) | {
        "means": floats(means),
        _gaussian.spread_field(covariance_type): spreads,
    }
    states = [str(k) for k in range(count)]
    chain = {
        "states": states,
        "start": np.full(count, 1 / count),
        "transitions": {state: {state: 1} for state in states},
    }
    return _core.Model({"format": FORMAT, **chain, "emissions": [emission]}).log_densities(Request(floats(X)))
