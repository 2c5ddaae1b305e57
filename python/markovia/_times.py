"""The times of a model in continuous time: finding them in a frame, and counting them."""

import re
import sys
from collections.abc import Collection
from typing import Any

import numpy as np

from . import _core
from ._dates import holds_unix_times, ticks_per_second, with_dates
from ._engine import Floats, Indexes, Request, floats, warn
from ._table import is_date
from .errors import DataError, FitWarning

_TIME_NAME = re.compile(
    r"(t|time|timestamp|date|datetime|date_time|year|elapsed|seconds?|sec)(_(s|ms|us|ns|utc))?", re.I
)
_PERIOD_NAMES = ("quarter", "month", "week", "period")


def is_dated(values: Any) -> bool:
    return values.dtype.kind in "mM" or (
        values.dtype.kind in "OU" and len(values) > 0 and all(map(is_date, values[:100]))
    )


def _seconds_of(values: Any) -> Floats:
    """Dates count from 1970, and durations from zero."""
    if "pandas" not in sys.modules and values.dtype.kind not in "mM":
        values = values.astype("M8[us]")
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "mM":
        pandas = sys.modules["pandas"]
        index = pandas.Index(values)
        index = index.to_timestamp() if isinstance(index, pandas.PeriodIndex) else index
        values = (
            index if index.dtype.kind == "m" else pandas.to_datetime(index, utc=True).tz_localize(None)
        ).to_numpy()
    values = values.astype("M8[D]") if values.dtype in ("M8[M]", "M8[Y]") else values
    return floats((values - np.datetime64(0, "s") if values.dtype.kind == "M" else values) / np.timedelta64(1, "s"))


def in_units(name: str, values: Any, unit: float) -> Floats:
    """Plain numbers stay as they are. Dates and Unix time count in `unit`."""
    values = with_dates(name, values, is_expected=unit > 0)
    if is_dated(values):
        if not unit:
            raise DataError(f'"{name}" has dates, but the model counts in plain numbers (give it a time_unit)')
        return _seconds_of(values) / unit
    try:
        numbers = floats(values)
    except (TypeError, ValueError):
        raise DataError(
            f'"{name}" is not numbers or dates (convert it with pandas.to_datetime, or say time=False)'
        ) from None
    return numbers / ticks / unit if unit >= 1 and (ticks := ticks_per_second(numbers)) else numbers


def levels_of(frame: Any) -> dict[str, Any]:
    names = frame.index.names
    levels = (with_dates(str(name or ""), frame.index.get_level_values(i)) for i, name in enumerate(names))
    return {
        str(name or "time"): values
        for name, values in zip(names, levels, strict=True)
        if name is not None or is_dated(values)
    }


def candidates(cells: Any) -> dict[str, Any]:
    """A frame's index and its columns, by name."""
    return (
        {}
        if isinstance(cells, np.ndarray)
        else levels_of(cells) | {str(name): with_dates(str(name), column.array) for name, column in cells.items()}
    )


def find_time(cells: Any, taken: Collection[str]) -> str | None:
    """What has dates or, failing that, the name of a time."""
    spare = {name: values for name, values in candidates(cells).items() if name not in taken}
    named = (
        name
        for name, values in spare.items()
        if _TIME_NAME.fullmatch(name)
        or holds_unix_times(name, values)
        or (name.lower() in _PERIOD_NAMES and values.dtype.kind in "OU")
    )
    return next((name for name, values in spare.items() if is_dated(values)), next(named, None))


def unit_if_wanted(kind: str, name: str, values: Any, lengths: Indexes | None, was_asked_for: bool) -> float | None:
    """For a ready-made kind: the seconds in a unit of dates, 0 for numbers, or None if it should take even steps."""
    if kind == "stochastic-volatility" and not was_asked_for:
        return None
    notes: list[str] = []
    values = with_dates(name, values, is_expected=True)
    times = Request(in_units(name, values, 1)[:, None], lengths)
    unit = _core.System.wants_times(kind, name, times, is_dated(values), was_asked_for, notes)
    warn(notes, FitWarning)
    return 0 if unit is None and was_asked_for else unit
