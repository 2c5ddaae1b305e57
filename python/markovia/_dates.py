"""Dates that a frame holds as numbers or as text. The rules for numbers are those of io/stamps.c."""

import re
import sys
import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._engine import Floats, floats

_TELLING_CELLS, _TELLING_DATES = 16, 500

_DATE_WORDS = {"dt", "day", "month", "period", "ym", "ymd", "timestamp", "datum", "fecha"}
_INSTANT_WORDS = {"date", "datetime", "timestamp", "ts", "unix", "epoch", "utc", "at", "datum", "fecha"}
_EVENT_WORDS = {"open", "close", "start", "end", "event", "trade"}
_ID_WORDS = {"id", "no", "nr", "number", "key", "code", "serial"}
_DURATION_WORDS = {"response", "reaction", "elapsed", "duration", "latency", "delay", "wait", "run", "cpu", "total"}

_WRITTEN_DATE = re.compile(
    r"""(?:[a-z]+,?\ )?
    (?: \d{4}[-/.]\d\d?[-/.]\d | \d\d?[-/.]\d\d?[-/.]\d\d | \d{8}(?:$|[T\ ]) | \d{4}(?:[-/]\d\d|-?Q\d)$ | \d\d?/\d{4}$
      | \d\d?\W*[a-z]{3,9}\W*\d\d | [a-z]{3,9}\W+(?:\d{4}|\d\d?[a-z]*\W+\d{4}) )""",
    re.IGNORECASE | re.VERBOSE,
)
_RESPELLINGS = [
    (r'^="(.*)"$', r"\1"),
    (r"[年月년월]\s*|\.\s+(?=\d)", "-"),
    (r"[日일]|\.$", ""),
    (r"^(\D{3}-\d\d)$", r"1-\1"),
]


def _words_of(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]+[a-z]*|[a-z]+", name)}


def _first_numbers(values: Any, count: int) -> Floats:
    numbers = np.asarray(values[:count] if values.dtype.kind in "iuf" else [], dtype=float)
    return floats(numbers[~np.isnan(numbers)])


def _runs_one_way(numbers: Floats) -> bool:
    fewer, more = sorted((np.sum(np.diff(numbers) > 0), np.sum(np.diff(numbers) < 0)))
    return bool(fewer + more > 1 and 4 * fewer <= more)


def _from_digits(numbers: Floats) -> NDArray[np.datetime64]:
    """From 202401, or 20240131 with any hours, minutes and seconds. What is no date gives NaT."""
    full = np.where((numbers == np.floor(numbers)) & (numbers > 0) & (numbers < 1e14), numbers, 0).astype(np.int64)
    is_unix = (full >= 10**9) & (full < 19 * 10**8)
    full = np.where(full < 10**6, 100 * full + 1, full)
    for _ in range(3):
        full = np.where(full < 10**12, 100 * full, full)
    year, (month, day, hour, minute, second) = full // 10**10, (full // 100**power % 100 for power in range(4, -1, -1))
    is_date = ~is_unix & (year >= 1800) & (year < 2100) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    is_date &= (hour <= 24) & (minute < 60) & (second <= 60)
    seconds = 86400 * (day - 1) + 3600 * hour + 60 * minute + second
    dates = (12 * (year - 1970) + month - 1).astype("M8[M]") + seconds.astype("m8[s]")
    return np.where(is_date, dates, np.datetime64("NaT", "s"))


def with_dates(name: str, values: Any, is_expected: bool = False) -> Any:
    """Numbers such as 20240131 as dates, if the name and the other cells agree; anything else as it is."""
    numbers = _first_numbers(values, _TELLING_DATES)
    if not len(numbers) or numbers.max() < 180001:
        return values
    words, n_others = _words_of(name), np.isnat(_from_digits(numbers)).sum()
    if re.search("date|yyyymm", name, re.IGNORECASE) or words & _DATE_WORDS:
        has_dates = 4 * n_others < len(numbers)
    else:
        may_be_count = numbers.max() < 1e6 and np.ptp(numbers) < 12
        is_telling = _runs_one_way(numbers) and not may_be_count and not words & _ID_WORDS
        has_dates = n_others == 0 and (is_expected or is_telling)
    return _from_digits(np.asarray(values, dtype=float)) if has_dates else values


def ticks_per_second(numbers: Floats) -> float:
    """No series lasts for 1e8 minutes, hours or days, or for 1e11 seconds, so such numbers are Unix time. Else 0."""
    greatest = np.fmax.reduce(np.abs(numbers), initial=0)
    return 0 if greatest < 1e8 else next((ticks for ticks in (1, 1e3, 1e6) if greatest < 1e11 * ticks), 1e9)


def holds_unix_times(name: str, values: Any) -> bool:
    """A "time" may be a duration in nanoseconds, but that would not run one way."""
    words, is_time = _words_of(name), re.search("time|date", name, re.IGNORECASE)
    is_instant = words & _INSTANT_WORDS or (is_time and words & _EVENT_WORDS)
    if not (is_time or is_instant) or words & (_ID_WORDS | _DURATION_WORDS):
        return False
    numbers = _first_numbers(values, _TELLING_CELLS)
    ticks = ticks_per_second(numbers)
    is_in_range = ticks > 0 and np.all((numbers >= 6e8 * ticks) & (numbers < 2.5e9 * ticks))
    return bool(is_in_range and (is_instant or _runs_one_way(numbers)))


def counts_down_days(name: str, values: Any) -> bool:
    """Any other numbers that are called dates, such as a spreadsheet's, tell only which way most rows run."""
    is_named = name.lower() in ("date", "datum", "fecha")
    return is_named and bool(np.sign(np.diff(_first_numbers(values, _TELLING_DATES))).sum() < 0)


def _respelled(text: object) -> str:
    plain = text.strip() if isinstance(text, str) else ""
    for pattern, replacement in _RESPELLINGS:
        plain = re.sub(pattern, replacement, plain)
    return plain


def is_written_in_dates(values: Any) -> bool:
    cells = values[:_TELLING_CELLS] if values.dtype.kind == "O" else []
    texts = [cell for cell in cells if isinstance(cell, str)]
    return 2 * sum(any(map(str.isdigit, text)) and bool(_WRITTEN_DATE.match(_respelled(text))) for text in texts) > len(
        texts
    )


def read_written_dates(values: Any, order: dict[str, bool]) -> NDArray[np.datetime64]:
    """`order` says what comes first where that is in doubt. It is slow, and gives NaT for what it cannot read."""
    with warnings.catch_warnings(action="ignore"):
        dates = sys.modules["pandas"].to_datetime(
            list(map(_respelled, values)), format="mixed", errors="coerce", utc=True, **order
        )
    return np.asarray(dates.tz_localize(None), dtype="M8[us]")
