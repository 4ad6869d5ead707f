"""The charts over time: of a Period, and of groups that are times."""

from collections.abc import Callable
from typing import Any

from scoresql._judge.checks.shift import over_time
from scoresql._metrics.request import group_name
from scoresql._present.kit.axes import Chart, Point, Ticks, percent_ticks, ticks
from scoresql._present.kit.wording import period_label
from scoresql._present.report.findings import Findings, Row
from scoresql._present.report.order import in_natural_order, time_group

_MOST_LINES = 6


def of(found: Findings) -> dict[str, Chart]:
    return _of_periods(found) | _of_groups(found.groups, found.group_names)


def _of_periods(found: Findings) -> dict[str, Chart]:
    if not ((rows := found.periods) and (period := found.cases.period)):
        return {}
    places = [row["period"].toordinal() for row in rows]
    axis = _axis([(row["period"].toordinal(), period_label(row["period"], period)) for row in rows])

    def line(value: Callable[[Row], float | None]) -> list[Point]:
        pairs = zip(places, map(value, rows), strict=True)
        return [(place, y) for place, y in pairs if y is not None]

    areas = {
        "Realised": line(lambda row: row["summary"]["roc_auc"]),
        "Estimated": line(lambda row: row["estimate"]["roc_auc"]),
    }
    rates = {
        "Observed": line(lambda row: row["summary"]["prevalence"]),
        "Predicted": line(lambda row: row.get("backtest", {}).get("mean_score")),
    }
    sizes = {"Scored": line(lambda row: row["n"]), "Labelled": line(lambda r: r["summary"]["n"])}
    shifts: dict[str, list[Point]] = {
        feature or "The score": [(day.toordinal(), index) for day, index in series.items()]
        for feature, series in (over_time(found.evidence.whole) if found.evidence else {}).items()
        if series
    }
    shifts = dict(
        sorted(shifts.items(), key=lambda pair: -max(y for _, y in pair[1]))[:_MOST_LINES]
    )
    top = max(1.2 * found.brief.limits.score_shift, _extremes(shifts)[1])
    return ({"shift_trend": Chart(shifts, axis[0], ticks(0, top), axis[1])} if shifts else {}) | {
        "auc_trend": _areas(areas, axis, _intervals(places, [row["summary"] for row in rows])),
        "rate_trend": Chart(rates, axis[0], percent_ticks(_extremes(rates)[1]), axis[1]),
        "volume_trend": Chart(
            sizes, axis[0], ticks(0, max(5, _extremes(sizes)[1]), "{:,.0f}"), axis[1]
        ),
    }


def _of_groups(rows: list[Row], names: list[str]) -> dict[str, Chart]:
    if not (time := time_group(rows, names)):
        return {}
    rows = in_natural_order([row for row in rows if row[time] is not None], [time])
    places = {value: place for place, value in enumerate(dict.fromkeys(row[time] for row in rows))}
    lines: dict[str, list[Point]] = {}
    for row in (row for row in rows if row["roc_auc"] is not None):
        name = group_name(row, [other for other in names if other != time]) or "AUC"
        lines.setdefault(name, []).append((places[row[time]], row["roc_auc"]))
    if not 1 <= len(lines) <= _MOST_LINES:
        return {}
    intervals = _intervals([places[row[time]] for row in rows], rows) if len(lines) == 1 else []
    return {"group_trend": _areas(lines, _axis([(p, v) for v, p in places.items()]), intervals)}


def _areas(
    lines: dict[str, list[Point]],
    axis: tuple[Ticks, Point],
    intervals: list[tuple[float, float, float]],
) -> Chart:
    lowest = min([0.5, _extremes(lines)[0], *(low for _, low, _ in intervals)])
    return Chart(lines, axis[0], ticks(lowest, 1), axis[1], intervals)


def _intervals(places: list[int], rows: list[Row]) -> list[tuple[float, float, float]]:
    return [
        (place, row["roc_auc_low"], row["roc_auc_high"])
        for place, row in zip(places, rows, strict=True)
        if row.get("roc_auc_low") is not None
    ]


def _extremes(lines: dict[str, list[Point]]) -> Point:
    values = [y for line in lines.values() for _, y in line] or [1]
    return min(values), max(values)


def _axis(times: list[tuple[int, Any]]) -> tuple[Ticks, Point]:
    """Ticks at as many of the times as have room, and the range."""
    first, last = times[0][0], times[-1][0]
    room = (last - first) * max(len(str(time)[:10]) + 3 for _, time in times) / 50
    shown: Ticks = []
    for place, time in times:
        if not shown or place - shown[-1][0] >= room:
            shown.append((place, str(time)[:10]))
    margin = (last - first) / 25 or 1
    return shown, (first - margin, last + margin)
