"""Completing what a caller says of the emissions, from the data."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from . import _core
from ._engine import Tree
from ._steps import symbol_for, symbols_in
from ._table import Table
from .errors import DataError, ModelError

Emissions: TypeAlias = str | Mapping[Any, str] | Sequence[Mapping[str, Any]] | None

DEFAULT_COMPONENTS = 2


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
    if not _core.observes(emission["family"])[1]:
        return 1
    numbers = emission.get("means", emission.get("probabilities", ()))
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
            each["columns"] = [f"x{n_named + i + 1}" for i in range(width)]
        if "symbols" not in each and _core.observes(each["family"])[0] == "symbols" and "probabilities" in each:
            each["symbols"] = range(_row_size(each["probabilities"]))
        if "weights" in each:
            each.setdefault("components", _row_size(each["weights"]))
        if isinstance(each.get("columns"), str):
            each["columns"] = [each["columns"]]
        each.update({key: list(map(symbol_for, each[key])) for key in ("columns", "symbols") if key in each})
        n_named += len(each.get("columns", ()))
    return listed


def _group(families: Mapping[str, str]) -> list[Tree]:
    """A joint family's columns become one emission."""
    groups: dict[tuple[str, str], Tree] = {}
    for name, family in families.items():
        key = (family, "" if _core.observes(family)[1] else name)
        groups.setdefault(key, {"family": family, "columns": []})["columns"].append(name)
    return list(groups.values())


def _from_table(emissions: Emissions, table: Table, components: int | None) -> list[Tree]:
    if isinstance(emissions, Mapping):
        return _group({str(name): family for name, family in emissions.items()})
    if len(set(table.names)) < len(table.names):
        raise DataError(f"the columns need distinct names, and have {table.names}")
    for_numbers = "gaussian-mixture" if components else "gaussian"
    return _group(
        {
            name: emissions if isinstance(emissions, str) else for_numbers if table.is_numeric(i) else "categorical"
            for i, name in enumerate(table.names)
        }
    )


def complete(emissions: Emissions, table: Table, covariance: str | None, components: int | None) -> list[Tree]:
    listed = as_list(emissions) or _from_table(emissions, table, components)
    if len(listed) == 1:
        listed[0].setdefault("columns", table.names)
    if not all("columns" in each for each in listed):
        raise ModelError('with several emissions, each needs its "columns"')
    names = tuple(name for each in listed for name in each["columns"])
    positions = dict(zip(names, table.positions(names), strict=True))
    for each in listed:
        kind, _ = _core.observes(each["family"])
        if kind == "symbols" and "symbols" not in each:
            each["symbols"] = symbols_in(table.column(positions[each["columns"][0]]))
        if kind == "reals" and covariance:
            each.setdefault("covariance", covariance)
        if each["family"] == "gaussian-mixture":
            each.setdefault("components", components or DEFAULT_COMPONENTS)
    for name, argument in (("components", components), ("covariance", covariance)):
        if argument and not any(name in each for each in listed):
            raise ModelError(f"{name}={argument!r} applies to none of the emissions")
    return listed
