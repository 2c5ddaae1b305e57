"""The forward and backward lattices that hooks receive. Few read them, so they are worked out on first use."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ._engine import Floats


class LazyArray(NDArrayOperatorsMixin):
    def __init__(self, compute: Callable[[], Floats]) -> None:
        self._compute = compute

    @cached_property
    def _array(self) -> Floats:
        return self._compute()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self._array, dtype) if copy else np.asarray(self._array, dtype)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        return getattr(ufunc, method)(
            *(each._array if isinstance(each, LazyArray) else each for each in inputs), **options
        )

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._array, name)

    def __getitem__(self, key: Any) -> Any:
        return self._array[key]

    def __len__(self) -> int:
        return len(self._array)


def lattices(log_forward: Callable[[], Floats], posterior: Floats, in_logs: bool) -> tuple[LazyArray, LazyArray]:
    """Out of logs, forward rows sum to 1 and forward times backward is the posterior."""
    logs = LazyArray(log_forward)

    def scale() -> Any:
        return np.logaddexp.reduce(np.asarray(logs), axis=1, keepdims=True)

    def backward() -> Floats:
        with np.errstate(all="ignore"):
            ratio = np.where(posterior > 0, np.log(posterior) - np.asarray(logs), -np.inf)
            return np.asarray(ratio + scale()[-1] if in_logs else np.exp(ratio + scale()))

    return logs if in_logs else LazyArray(lambda: np.exp(np.asarray(logs) - scale())), LazyArray(backward)
