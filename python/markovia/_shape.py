"""Completing what a caller says of the emissions, from the data."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _core
from ._engine import Trait, Tree, numbered
from ._steps import symbol_for, symbols_in
from ._table import Table
from .errors import DataError, ModelError

Emissions: TypeAlias = str | Mapping[Any, str] | Sequence[Mapping[str, Any]] | None

DEFAULT_COMPONENTS = 2


class Inputs(NamedTuple):
    """Keys for each emission that takes them."""

    covariance: str | None
    components: int | None
    trials: int | str | None
    covariates: list[str]
    lags: int


_TRAITS = Inputs._fields, (Trait.COVARIANCE, Trait.COMPONENTS, Trait.TRIALS, Trait.INPUTS, Trait.INPUTS)


def supplied(n_states: int) -> list[Tree]:
    """The emissions of a model whose data are each state's log-likelihood."""
    return [{"family": "log-likelihood", "columns": numbered("x", n_states)}]


def _is_joint(family: str) -> bool:
    return bool(_core.observes(family)[1] & Trait.COLUMNS)


def declared_width(emissions: Emissions) -> int | None:
    """How many columns the emissions take, if they say."""
    if isinstance(emissions, Mapping) and "family" not in emissions:
        return len(emissions)
    listed = as_list(emissions)
    return (
        None
        if listed is None or not all("columns" in each for each in listed)
        else sum(len(each["columns"]) for each in listed)
    )


def _row_size(numbers: Any) -> int:
    """Of the first row, so that ragged rows reach the library, which names the state."""
    while (
        hasattr(numbers, "__len__")
        and len(numbers)
        and hasattr(numbers[0], "__len__")
        and not isinstance(numbers[0], str)
    ):
        numbers = numbers[0]
    return len(numbers) if hasattr(numbers, "__len__") else 1


def _implied_width(emission: Tree) -> int | None:
    if not _is_joint(emission["family"]):
        return 1
    numbers = next((emission[key] for key in ("means", "intercepts", "probabilities") if key in emission), ())
    return _row_size(numbers) or None


def as_list(emissions: Emissions) -> list[Tree] | None:
    """Emissions in the form of a model file, with the names that their own numbers imply."""
    if (
        emissions is None
        or isinstance(emissions, str)
        or (isinstance(emissions, Mapping) and "family" not in emissions)
    ):
        return None
    if not isinstance(emissions, Mapping) and not all(isinstance(each, Mapping) for each in emissions):
        raise ModelError('a list of emissions holds dicts; to give each column a family, write {"column": "family"}')
    listed, n_named = [dict(each) for each in ([emissions] if isinstance(emissions, Mapping) else emissions)], 0
    for each in listed:
        if "family" not in each:
            raise ModelError('each emission needs a "family"')
        if "columns" not in each and (width := _implied_width(each)):
            each["columns"] = numbered("x", n_named + width)[n_named:]
        if "symbols" not in each and _core.observes(each["family"])[0] == "symbols" and "probabilities" in each:
            each["symbols"] = range(_row_size(each["probabilities"]))
        if "weights" in each:
            each.setdefault("components", _row_size(each["weights"]))
        each.update({key: [each[key]] for key in ("columns", "covariates") if isinstance(each.get(key), str)})
        each.update({key: list(map(symbol_for, each[key])) for key in ("columns", "symbols") if key in each})
        n_named += len(each.get("columns", ()))
    return listed


def _group(families: Mapping[str, str]) -> list[Tree]:
    """A joint family's columns become one emission."""
    groups: dict[tuple[str, str], Tree] = {}
    for name, family in families.items():
        key = (family, "" if _is_joint(family) else name)
        groups.setdefault(key, {"family": family, "columns": []})["columns"].append(name)
    return list(groups.values())


def _families(emissions: Emissions, table: Table, inputs: Inputs, others: list[str]) -> dict[str, str]:
    if isinstance(emissions, Mapping):
        return {str(name): family for name, family in emissions.items()}
    if len(set(table.names)) < len(table.names):
        raise DataError(f"the columns need distinct names, and have {table.names}")
    for_numbers = "gaussian-mixture" if inputs.components else "gaussian"
    return {
        name: emissions if isinstance(emissions, str) else for_numbers if table.is_numeric(i) else "categorical"
        for i, name in enumerate(table.names)
        if name not in others
    }


def _add_keys(listed: list[Tree], inputs: Inputs) -> None:
    for each in listed:
        if each["family"] == "gaussian" and (inputs.covariates or inputs.lags):
            each["family"] = "regression"
        if each["family"] == "gaussian-mixture":
            each.setdefault("components", inputs.components or DEFAULT_COMPONENTS)
    for key, trait, value in zip(*_TRAITS, inputs, strict=True):
        takers = [each for each in listed if _core.observes(each["family"])[1] & trait]
        if value and not takers:
            raise ModelError(f"{key}={value!r} applies to none of the emissions")
        for each in takers if value else ():
            each.setdefault(key, value)


def complete(
    emissions: Emissions, table: Table, inputs: Inputs, others: list[str], label_column: Any, states: list[str]
) -> list[Tree]:
    """`others` are columns with another role. Labels that are modelled themselves show their state for certain."""
    listed = as_list(emissions)
    mentioned = [
        name
        for each in [inputs._asdict(), *(listed or ())]
        for name in (*each.get("covariates", ()), each.get("trials"))
    ]
    others = [
        *others,
        *(name for name in mentioned if isinstance(name, str)),
        *([] if label_column is None else [str(label_column)]),
    ]
    listed = listed or _group(_families(emissions, table, inputs, others))
    if not listed and label_column is not None:
        listed = [{"family": "categorical", "columns": [str(label_column)]}]
    if len(listed) == 1:
        listed[0].setdefault("columns", [name for name in table.names if name not in others])
    if not all("columns" in each for each in listed):
        raise ModelError('with several emissions, each needs its "columns"')
    names = tuple(dict.fromkeys([*(name for each in listed for name in each["columns"]), *others]))
    positions = dict(zip(names, table.positions(names), strict=True))
    for each in listed:
        if _core.observes(each["family"])[0] != "symbols" or "symbols" in each:
            continue
        if each["columns"] == [str(label_column)]:
            each |= {"symbols": states, "probabilities": np.eye(len(states))}
        else:
            each["symbols"] = symbols_in(table.column(positions[each["columns"][0]]))
    _add_keys(listed, inputs)
    return listed
