"""The charts over time: of a Period, of groups that are times, of faults and of vintages."""

from collections.abc import Callable
from typing import Any

import numpy as np

from scoresql._judge.checks.calibration import TOP_OFF
from scoresql._judge.checks.shift import over_time
from scoresql._judge.checks.spells import SLID
from scoresql._judge.diagnosis import Verdict
from scoresql._judge.history import History, date_of
from scoresql._judge.maturity import mature
from scoresql._judge.schedule import calendar
from scoresql._metrics.request import group_name
from scoresql._present.kit.axes import Chart, Point, Ticks, percent_ticks, ticks
from scoresql._present.kit.wording import fixed, percent, period_label
from scoresql._present.report.findings import FEWEST_CASES, Findings, Row
from scoresql._present.report.order import in_natural_order, time_group

_MOST_LINES = 6
# What the chart of each check's fault shows.
MEASURES = {"ranking": "AUC", "calibration": "Share that is positive", "missing": "Share missing"}
MEASURES |= {"labels": "Share labelled"} | dict.fromkeys(
    ("freshness", "volume", "duplicates"), "Rows"
)


def of(found: Findings) -> dict[str, Chart]:
    return _of_periods(found) | _of_groups(found.groups, found.group_names) | _of_vintages(found)


def of_faults(found: Findings) -> list[tuple[Verdict, Chart]]:
    """The judged figure in each period, for each dated fault of those checks."""
    if not found.evidence:
        return []
    histories = {id(group): history for group, history in found.evidence.groups}
    return [
        (one, chart)
        for one in found.faults
        if one.finding.since and one.check in MEASURES
        if (history := histories.get(id(one.group), found.evidence.whole))
        if (
            chart := _of_fault(one, mature(history, found.brief.limits))
            if one.check in ("ranking", "calibration")
            else _of_feed(one, history)
        )
    ]


def _of_feed(verdict: Verdict, history: History) -> Chart | None:
    if not history.period:
        return None
    counts, filled = history.daily, history.daily.scored
    if verdict.feature:
        filled = np.diff(history.daily_shares[verdict.feature].tallies)[:, 0]
    if segment := verdict.finding.segment:
        segments = history.segments[segment.feature]
        column, profile = segments.names.index(segment.name), segments.profile(verdict.feature)
        counts = segments.counts_of(column)
        filled = np.nan_to_num(profile.filled[:, column]) if profile else counts.rows
    days, rows = history.starts, history.by_period(counts.rows)
    if verdict.check in ("missing", "labels"):
        part = counts.labelled if verdict.check == "labels" else counts.rows - filled
        is_shown = rows >= FEWEST_CASES
        days, values = days[is_shown], history.by_period(part)[is_shown] / rows[is_shown]
        y_ticks = percent_ticks(values.max(initial=0))
    else:
        # With the periods that have no rows.
        every = calendar(history).starts
        values = (every[:, None] == days) @ rows
        days, y_ticks = every, ticks(0, max(5, rows.max()), "{:,.0f}")
    if not len(days):
        return None
    axis = _axis([(day, period_label(date_of(day), history.period)) for day in days.tolist()])
    points = list(zip(days.tolist(), values.tolist(), strict=True))
    return Chart({verdict.feature or MEASURES[verdict.check]: points}, axis[0], y_ticks, axis[1])


def _of_fault(verdict: Verdict, history: History) -> Chart | None:
    finding, counts = verdict.finding, history.daily
    # The summary cannot give the top scores' figures by period without cutting between stops.
    if not (history.period and finding.since and len(counts)) or finding.claim.kind is TOP_OFF:
        return None
    areas = history.areas
    if segment := finding.segment:
        segments = history.segments[segment.feature]
        column = segments.names.index(segment.name)
        counts, daily = segments.counts_of(column), segments.areas[:, column]
        sizes = np.where(np.isfinite(daily), counts.labelled, 0)
        total = history.by_period(sizes)
        areas = history.by_period(np.nan_to_num(daily) * sizes) / np.where(total, total, np.nan)
    is_shown = history.by_period(counts.labelled) >= FEWEST_CASES
    if not (days := history.starts[is_shown].tolist()):
        return None

    def line(values: Any) -> list[Point]:
        pairs = zip(days, values[is_shown].tolist(), strict=True)
        return [(day, value) for day, value in pairs if np.isfinite(value)]

    axis = _axis([(day, period_label(date_of(day), history.period)) for day in days])
    first, end = finding.since.toordinal(), finding.until.toordinal() - 1 if finding.until else 1e9
    ends = [day for day in days if first <= day <= end] or [first]
    level = [(day, finding.value or 0) for day in (ends[0], ends[-1])]
    if finding.claim.kind is SLID:
        level[0] = ends[0], finding.expected or 0
    if verdict.check == "ranking":
        name = f"The finding: {fixed(finding.value, 2 if segment else 3)}"
        return _areas({"AUC": line(areas), name: level}, axis, [])
    weights = history.by_period(counts.positives + counts.negatives).clip(1e-300)
    rates = {
        "Observed": line(history.by_period(counts.positives) / weights),
        f"The finding: {percent(finding.value)}": level,
        "Predicted": line(history.by_period(counts.expected) / weights),
    }
    return Chart(rates, axis[0], percent_ticks(_extremes(rates)[1]), axis[1])


def _of_vintages(found: Findings) -> dict[str, Chart]:
    lines: dict[str, list[Point]] = {}
    for row in found.vintages:
        lines.setdefault(row["cohort"], []).append((row["age"], row["rate"]))
    if not lines:
        return {}
    ages = ticks(0, max(5, *(row["age"] for row in found.vintages)))
    return {"vintage": Chart(lines, ages, percent_ticks(_extremes(lines)[1]), (0, ages[-1][0]))}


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
