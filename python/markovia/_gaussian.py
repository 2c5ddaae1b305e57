"""hmmlearn's compact covariances, and the library's fields for them."""

import numpy as np
from numpy.typing import ArrayLike

from ._engine import Floats, Tree, filled, floats, numbered
from .errors import ModelError

COVARIANCE_TYPES = frozenset(("full", "diag", "spherical", "tied"))


def spread_field(covariance_type: str) -> str:
    if covariance_type not in COVARIANCE_TYPES:
        raise ModelError(f"covariance_type must be full, diag, spherical or tied, not {covariance_type!r}")
    return "covariances" if covariance_type in ("full", "tied") else "variances"


def expanded_shape(covariance_type: str, outer: tuple[int, ...], width: int) -> tuple[int, ...]:
    """`outer` is the states, or the states and components. The library repeats tied and spherical values."""
    return (*outer, width, width) if spread_field(covariance_type) == "covariances" else (*outer, width)


def compact_shape(covariance_type: str, outer: tuple[int, ...], width: int) -> tuple[int, ...]:
    if covariance_type == "tied":
        return (*outer[:-1], width, width)
    return outer if covariance_type == "spherical" else expanded_shape(covariance_type, outer, width)


def expand(values: ArrayLike, covariance_type: str, outer: tuple[int, ...], width: int, name: str) -> Floats:
    """From exactly the compact shape; or, for spherical states, from one that repeats each variance."""
    array, shape = floats(values), compact_shape(covariance_type, outer, width)
    if array.shape != shape and not (covariance_type == "spherical" and array.shape == (*outer, width)):
        raise ModelError(f"{name} of type {covariance_type!r} must have shape {shape}, not {array.shape}")
    if covariance_type == "tied":
        array = array[..., None, :, :]
    elif array.ndim == len(outer):
        array = array[..., None]
    return filled(array, expanded_shape(covariance_type, outer, width), name)


def compact(field: Floats, covariance_type: str, outer: tuple[int, ...], width: int) -> Floats:
    array = field.reshape(expanded_shape(covariance_type, outer, width))
    if covariance_type == "tied":
        return array[..., 0, :, :].copy()
    return array[..., 0].copy() if covariance_type == "spherical" else array


def from_any_form(covars: ArrayLike, covariance_type: str) -> Floats:
    """A state's covariances, from the compact form or from the full matrices that `covars_` gives."""
    array = np.array(covars, dtype=np.float64)
    spread_field(covariance_type)
    if covariance_type == "spherical" and array.ndim and array.size == len(array):
        return array.ravel()
    if covariance_type == "full" or array.ndim != 3 or array.shape[1] != array.shape[2]:
        return array
    if covariance_type == "tied":
        if np.any(array != array[0]):
            raise ModelError("tied covars_ must be the same for every state")
        return np.array(array[0])
    variances = np.array(np.diagonal(array, axis1=1, axis2=2))
    if np.count_nonzero(array) != np.count_nonzero(variances):
        raise ModelError(f"{covariance_type} covars_ must be diagonal")
    return variances


def emission(family: str, covariance_type: str, width: int) -> Tree:
    return {"family": family, "columns": numbered("x", width), "covariance": covariance_type}
