"""Small charts of one group over time, as the paths of an SVG 100 units wide and 30 high."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass

from scoresql._judge.checks import shift
from scoresql._judge.history import History, date_of
from scoresql._judge.limits import Limits
from scoresql._judge.maturity import mature
from scoresql._judge.schedule import calendar

Span = tuple[dt.date, dt.date]
_FEWEST_OF_CLASS, _MOST_POINTS = 5, 400


@dataclass(frozen=True)
class Sparkline:
    title: str
    path: str
    latest: str
    # The height of a line to compare with.
    rule: float | None


def across(day: dt.date, span: Span) -> float:
    return round(100 * max(0, (day - span[0]).days) / max(1, (span[1] - span[0]).days), 1)


def of(history: History, span: Span, limits: Limits) -> list[Sparkline]:
    starts, sizes = (one[-_MOST_POINTS:] for one in calendar(history))
    rows = dict(zip(map(date_of, starts), sizes.tolist(), strict=True))
    old = mature(history, limits)
    large = old.periods.smaller_class >= _FEWEST_OF_CLASS
    areas = dict(zip(map(date_of, old.starts[large]), old.areas[large].tolist(), strict=True))
    shifts = _largest_shifts(history)
    widest = max([2 * limits.score_shift, *shifts.values()])
    return [
        _drawn("Rows", rows, span, (0, max([1, *rows.values()])), None, ",.0f"),
        _drawn("AUC", areas, span, (min([0.4, *areas.values()]), 1), 0.5, ".2f"),
        _drawn("Shift", shifts, span, (0, widest), limits.score_shift, ".2f"),
    ]


def _largest_shifts(history: History) -> dict[dt.date, float]:
    found: dict[dt.date, float] = {}
    for series in shift.over_time(history).values():
        found |= {day: max(found.get(day, 0), index) for day, index in series.items()}
    return found


def _drawn(
    title: str,
    values: Mapping[dt.date, float],
    span: Span,
    scale: tuple[float, float],
    rule: float | None,
    style: str,
) -> Sparkline:
    def height(value: float) -> float:
        return round(29 - 28 * (value - scale[0]) / (scale[1] - scale[0]), 1)

    days = sorted(day for day in values if day >= span[0])
    points = " ".join(f"{across(day, span):g},{height(values[day]):g}" for day in days)
    latest = format(values[days[-1]], style) if days else "too few rows"
    # The last step makes a dot of a single point.
    return Sparkline(title, points and f"M{points}h.01", latest, rule and height(rule))
