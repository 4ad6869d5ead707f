"""Groups in the order that a reader expects, and which of them are times."""

import datetime as dt
import re
from typing import Any

from scoresql._present.report.findings import Row

_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"


def in_natural_order(rows: list[Row], names: list[str]) -> list[Row]:
    """Month 2 comes before month 10, and January before April."""
    keys = {name: _keys([row[name] for row in rows]) for name in names}
    places = sorted(range(len(rows)), key=lambda place: [keys[name][place] for name in names])
    return [rows[place] for place in places]


def time_group(rows: list[Row], names: list[str]) -> str | None:
    """The first group whose values are all times, if it has several."""
    for name in names:
        values = {row[name] for row in rows} - {None}
        if len(values) > 1 and all(_is_time(name, value) for value in values):
            return name
    return None


def _is_time(name: str, value: Any) -> bool:
    if isinstance(value, str):
        return bool(
            _calendar(value, _MONTHS)
            or (re.fullmatch(r"\d{4}[-/ ]?[QW]?\d\d?(-\d\d)?", value) and not value.isdigit())
        )
    is_count = isinstance(value, int) and bool(
        re.search("(year|quarter|month|week)$", name.lower())
    )
    return is_count or isinstance(value, dt.date)


def _keys(values: list[Any]) -> list[Any]:
    """Missing values come last."""
    present = [value for value in values if value is not None]
    if not all(isinstance(value, str) for value in present):
        return [
            (value is None or value != value, value if value == value else None) for value in values
        ]
    names = next((n for n in (_MONTHS, _WEEKDAYS) if all(_calendar(v, n) for v in present)), None)
    return [
        (v is None, (v and (_calendar(v, names) if names else _words_and_numbers(v))) or ())
        for v in values
    ]


def _calendar(text: str, names: str) -> tuple[int, int] | None:
    """Any year, and the place of a name such as Jan, in text such as "Jan 2026" or "01/2026"."""
    if names == _MONTHS and (match := re.fullmatch(r"(0?[1-9]|1[0-2])[-/.](\d{4})", text.strip())):
        return int(match[2]), int(match[1]) - 1
    if not (match := re.fullmatch(r"([a-z]{3,})\.?[- ]?(\d\d|\d{4})?", text.strip().lower())):
        return None
    places = [place for place, name in enumerate(names.split()) if name.startswith(match[1])]
    return (int(match[2] or 0), places[0]) if places else None


def _words_and_numbers(text: str) -> tuple[Any, ...]:
    parts = re.split(r"(\d{1,30})", text.casefold())
    return tuple(int(part) if place % 2 else part for place, part in enumerate(parts))
