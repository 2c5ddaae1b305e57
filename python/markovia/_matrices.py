"""From the matrices that a caller gives, in any shorthand, to the tree of a model file."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._engine import Floats, Tree, as_names, floats, numbered
from .errors import ModelError

# What each one's rows and columns count.
MATRICES = {
    "start_mean": ("states",),
    "start_covariance": ("states", "states"),
    "transition_matrix": ("states", "states"),
    "transition_offset": ("states",),
    "control_matrix": ("states", "controls"),
    "transition_covariance": ("states", "states"),
    "drift_matrix": ("states", "states"),
    "drift_offset": ("states",),
    "diffusion_covariance": ("states", "states"),
    "observation_matrix": ("columns", "states"),
    "observation_offset": ("columns",),
    "observation_covariance": ("columns", "columns"),
}

_PREFIXES = {"states": "s", "columns": "x", "controls": "u"}


def _as_array(key: str, value: Any) -> NDArray[Any]:
    """Numbers stay numbers beside the names of columns."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise ModelError(f"the rows of {key} differ in length") from None
    array = array if array.dtype.kind in "biuf" else np.asarray(value, dtype=object)
    if key == "start_mean" and array.shape[1:] == (1,):
        return array[:, 0]
    if array.ndim == 1 and key == "observation_matrix":
        return array[None]
    if array.ndim == 1 and key == "control_matrix":
        return array[:, None]
    return array


def _names(given: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> dict[str, list[str]]:
    counts = {"controls": 1} if "control_matrix" in arrays else {}
    for key, array in reversed(list(arrays.items())):
        counts |= dict(zip(MATRICES[key][::-1], array.shape[::-1], strict=False))
    names = {kind: numbered(prefix, counts.get(kind, kind != "controls")) for kind, prefix in _PREFIXES.items()}
    return names | {kind: as_names(given[kind]) for kind in names if given.get(kind) is not None}


def _by_columns(key: str, steps: Floats, per_step: dict[str, Floats]) -> NDArray[Any]:
    """Each entry that changes becomes a column of the data."""
    if key.startswith("start") or not len(steps):
        raise ModelError(f"{key} has shape {steps.shape}, but there is only one start, and at least one step")
    is_symmetric = key.endswith("covariance")
    if is_symmetric and not np.allclose(
        steps, steps.swapaxes(1, 2), 1e-8, 1e-8 * np.nanmax(abs(steps)), equal_nan=True
    ):
        raise ModelError(f"{key} must be symmetric at every step")
    entries, varies = np.array(steps[0], dtype=object), (steps != steps[0]).any(axis=0)
    for place in map(tuple, np.argwhere(varies | varies.T if is_symmetric else varies)):
        source = sorted(place, reverse=True) if is_symmetric else place
        entries[place] = name = key + "".join(f"[{i}]" for i in source)
        per_step[name] = steps[(slice(None), *source)]
    return entries


def in_full(key: str, array: NDArray[Any], shape: tuple[int, ...], per_step: dict[str, Floats]) -> Any:
    if array.ndim == len(shape) + 1 and array.dtype != object:
        return _by_columns(key, floats(array), per_step).tolist()
    if array.ndim < len(shape) and key.endswith("covariance"):
        full = np.zeros((len(array),) * 2 if array.ndim else shape, dtype=object)
        np.fill_diagonal(full, array.tolist())
        return full.tolist()
    if array.ndim == 0 and (len(shape) == 1 or math.prod(shape) == 1):
        return np.full(shape, array.item(), dtype=object).tolist()
    return array if array.dtype == np.float64 else array.tolist()


def tree_of(given: Mapping[str, Any]) -> tuple[Tree, dict[str, Floats]]:
    """The names and matrices of a tree, and the columns that it needs for those that differ at each step."""
    words = {key: given[key] for key in ("start_covariance",) if isinstance(given[key], str)}
    arrays = {key: _as_array(key, given[key]) for key in MATRICES if given[key] is not None and key not in words}
    names, per_step = _names(given, arrays), dict[str, Floats]()
    matrices = {
        key: in_full(key, array, tuple(len(names[kind]) for kind in MATRICES[key]), per_step)
        for key, array in arrays.items()
    }
    return {kind: each for kind, each in names.items() if each} | words | matrices, per_step
