"""Known states: naming the states after them, and finding their indexes."""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._engine import Indexes
from ._steps import distinct_values, symbol_for, symbols_in
from ._table import is_missing, is_pandas
from .errors import DataError, ModelError


def one_for_each_row(labels: Any, n_rows: int) -> NDArray[Any]:
    """Labels may come as a list for each sequence."""
    if isinstance(labels, list | tuple) and len(labels) and np.ndim(labels[0]) == 1:
        labels = [label for each in labels for label in each]
    array = (
        np.asarray(labels) if isinstance(labels, np.ndarray) or is_pandas(labels) else np.array(labels, dtype=object)
    )
    if array.shape not in ((n_rows,), (n_rows, 1)):
        raise DataError(f"labels need one entry for each of the {n_rows} rows, and have shape {array.shape}")
    return array.ravel()


def _is_unknown(label: object) -> bool:
    return is_missing(label) or (isinstance(label, numbers.Real) and label == -1)


def states_for(labels: NDArray[Any], n_states: int | None, *, in_time_order: bool = False) -> list[str]:
    """The labels name the states. Whole numbers that are below `n_states` keep their places."""
    distinct = distinct_values(labels)[0]
    known = symbols_in(np.array([each for each in distinct if not _is_unknown(each)], dtype=object))
    if not known:
        raise DataError("every label is unknown")
    if n_states is None and len(known) == 1 and any(_is_unknown(each) and not is_missing(each) for each in distinct):
        raise DataError(f"the only label is {known[0]}, since -1 means unknown: recode it, or give n_states")
    # With one state there would be nothing to learn of the rows that have no label.
    fewest = 2 if any(_is_unknown(each) for each in distinct) else 1
    count = max(len(known), fewest) if n_states is None else n_states
    if count < len(known):
        raise ModelError(f"there are {len(known)} different labels, which is too many for {count} states")
    if in_time_order and count == len(known):
        return list(dict.fromkeys(symbol_for(each) for each in dict.fromkeys(labels.tolist()) if not _is_unknown(each)))
    if set(known) <= set(numbered := [str(k) for k in range(count)]):
        return numbered
    if in_time_order:
        raise ModelError("a state with no label has no known place from left to right: list them all in `states`")
    return known + [f"unlabelled{k + 1}" for k in range(count - len(known))]


def as_observations(labels: NDArray[Any]) -> NDArray[Any]:
    """A column of the labels, in which the unknown ones are missing."""
    distinct, which = distinct_values(labels)
    return np.array([None if _is_unknown(each) else each for each in distinct], dtype=object)[which, None]


def encode_labels(labels: NDArray[Any], states: Sequence[str]) -> Indexes:
    """A label is a state's name or, if no state is named by a number, its index."""
    codes = {name: k for k, name in enumerate(states)}
    if not any(name.isdigit() for name in states):
        codes |= {str(k): k for k in range(len(states))}
    distinct, which = distinct_values(labels)
    for index, label in enumerate(distinct):
        if symbol_for(label) not in codes and not _is_unknown(label):
            raise DataError(
                f'row {np.argmax(which == index)} (counting from 0): the label "{symbol_for(label)}" is not a state'
            )
    indexes = [-1 if is_missing(label) else codes.get(symbol_for(label), -1) for label in distinct]
    return np.array(indexes, dtype=np.intp)[which]
