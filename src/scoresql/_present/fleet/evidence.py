"""What a reader needs to check an incident: its figure over time, and its column's distribution."""

import datetime as dt
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from scoresql._judge.bands import Array
from scoresql._judge.checks.shift import over_time
from scoresql._judge.counts import Counts
from scoresql._judge.history import History, date_of
from scoresql._judge.limits import Limits
from scoresql._judge.maturity import mature
from scoresql._judge.schedule import calendar
from scoresql._judge.segments import Segments
from scoresql._judge.tracking import Record
from scoresql._present.kit import wording
from scoresql._present.kit.axes import Chart, log_ticks, percent_ticks, ticks

# Before the onset, and in all.
_USUAL_POINTS, _MOST_POINTS = 42, 130
_MOST_BARS = 12


class Figure(NamedTuple):
    name: str
    days: Array
    # The first is the one that was judged.
    lines: dict[str, Array]
    write: Callable[[float], str] = wording.amount
    # Does the axis begin at 0, whatever the values?
    is_count: bool = False


@dataclass(frozen=True)
class Evidence:
    name: str
    chart: Chart
    # Nine in ten of the points before the onset lie in this range.
    usual: tuple[float, float] | None
    # Between the last sound point and the first faulty one.
    onset: float | None
    # Each point's place across the chart, and its date and values in words.
    readings: list[tuple[float, str]]
    # Each bin's words, and its share of the rows before the onset and since.
    bars: list[tuple[str, float, float]]


def of(incident: Record, history: History, limits: Limits) -> Evidence | None:
    if not history.period:
        return None
    if incident.checks[0] in ("ranking", "calibration") and not incident.segment:
        # As they were judged. Young labels would show a change that is none.
        ripe = mature(history, limits)
        history = ripe if ripe.counts.labelled else history
    with np.errstate(divide="ignore", invalid="ignore"):
        figure = _figure(incident, history)
    is_known = np.isfinite(list(figure.lines.values())).any(0)
    since = incident.since.toordinal() if incident.since else None
    start = np.count_nonzero(is_known & (figure.days < since)) - _USUAL_POINTS if since else 0
    shown = np.flatnonzero(is_known)[max(0, start) :][-_MOST_POINTS:]
    if not len(shown):
        return None
    days, lines = figure.days[shown], {name: one[shown] for name, one in figure.lines.items()}
    chart, judged = _chart(days, lines, figure), next(iter(lines.values()))
    before = judged[(days < (since or 0)) & np.isfinite(judged)]
    usual = np.quantile(before, [0.05, 0.95]) if len(before) > 2 else None

    def reading(place: int) -> str:
        values = [(name, one[place]) for name, one in lines.items() if np.isfinite(one[place])]
        said = ", ".join(f"{name} {figure.write(value)}" for name, value in values)
        return f"{date_of(days[place])}: {said}"

    return Evidence(
        figure.name,
        chart,
        None if usual is None else (usual[0], usual[1]),
        chart.x(since - np.diff(days).min(initial=31) / 2) if since and len(days) > 1 else None,
        [(chart.x(day), reading(place)) for place, day in enumerate(days.tolist())],
        _bars(history, incident.feature, since) if since and not figure.is_count else [],
    )


def _figure(incident: Record, history: History) -> Figure:
    check, feature = incident.checks[0].partition(" ")[0], incident.feature
    for segments in history.segments.values():
        names = [f"{segments.feature}={name}" for name in segments.names]
        if incident.segment in names:
            is_own = np.arange(len(names) + 1) == names.index(incident.segment)
            if found := _of_segment(check, feature, history, segments, is_own):
                return found
            rows = segments.counts.rows
            lines = {
                segments.names[int(is_own.argmax())]: rows @ is_own,
                "the other rows": rows @ ~is_own,
            }
            return Figure("Rows a day", history.days, lines, is_count=True)
    if check in ("freshness", "volume", "duplicates"):
        daily = (
            replace(history, period=replace(history.period, every="day"))
            if history.period and history.is_dense
            else history
        )
        days, rows = calendar(daily)
        return Figure(f"Rows a {daily.unit}", days, {"rows": rows}, is_count=True)
    return _of_all_rows(check, feature, history)


def _of_all_rows(check: str, feature: str | None, history: History) -> Figure:
    counts, starts, subject = history.periods, history.starts, feature or "the score"
    if check == "ranking":
        return Figure("AUC", starts, {"AUC": history.areas}, wording.fixed)
    if check == "decisions" and history.decisions is not None:
        cells = history.by_period(history.decisions)
        lines = {"flagged": cells[:, 1].sum(1) / cells.sum((1, 2))}
        lines["precision"], lines["recall"] = (
            cells[:, 1, 1] / whole for whole in (cells[:, 1, :2].sum(1), cells[:, :, 1].sum(1))
        )
        return Figure("Decisions at the threshold", starts, lines, wording.percent)
    if found := _of_labels(check, starts, counts):
        return found
    if check == "missing":
        lines = {"missing": np.divide(*history.shares(feature).tallies.T)}
        return Figure(f"Rows that lack {subject}", starts, lines, wording.percent)
    if check == "values" and (values := history.values.get(feature)):
        ends = {
            "mean": values.profile.means[:, 0],
            "lowest": values.lowest,
            "highest": values.highest,
        }
        lines = {name: np.where(values.sizes > 0, one, np.nan) for name, one in ends.items()}
        return Figure(f"Values of {subject}", history.days, lines)
    shifts = over_time(history).get(feature, {})
    days = np.array([day.toordinal() for day in shifts], int)
    lines = {"PSI": np.array([*shifts.values()])}
    usual = "the baseline" if history.baseline else "the first third of the periods"
    return Figure(f"Shift of {subject} from {usual}", days, lines, wording.fixed)


def _of_labels(check: str, days: Array, counts: Counts) -> Figure | None:
    weights = counts.positives + counts.negatives
    if check == "calibration":
        lines = {"occurred": counts.positives / weights, "predicted": counts.expected / weights}
        return Figure("Share of positives", days, lines, wording.percent)
    lines = {"labelled": counts.labelled / counts.scored, "positive": counts.positives / weights}
    return Figure("Share of the rows", days, lines, wording.percent) if check == "labels" else None


def _of_segment(
    check: str, feature: str | None, history: History, segments: Segments, is_own: Array
) -> Figure | None:
    """Beside the other rows. It is None where the number of rows says the most."""
    counts, subject = segments.counts, feature or "the score"

    def beside(name: str, values: Array, weights: Array, write: Callable[[float], str]) -> Figure:
        weights = np.where(np.isfinite(values * weights), weights, 0)
        own, rest = (
            np.nan_to_num(values * weights) @ one / (weights @ one) for one in (is_own, ~is_own)
        )
        return Figure(
            name,
            history.days,
            {segments.names[int(is_own.argmax())]: own, "the other rows": rest},
            write,
        )

    labelled, profile = counts.positives + counts.negatives, segments.profile(feature)
    if check == "ranking":
        return beside("AUC", segments.areas, counts.smaller_class, wording.fixed)
    if check == "calibration":
        errors = (counts.positives - counts.expected) / labelled
        return beside(
            "Positives that occurred, less those predicted", errors, labelled, wording.percent
        )
    if check == "labels":
        return beside(
            "Rows with a label", counts.labelled / counts.scored, counts.scored, wording.percent
        )
    if check == "missing" and profile:
        return beside(
            f"Rows that lack {subject}",
            1 - profile.filled / counts.rows,
            counts.rows,
            wording.percent,
        )
    if check in ("volume", "duplicates") or not profile or feature not in history.values:
        return None
    means, weights = (
        (profile.means, profile.filled) if feature else (counts.scores / counts.total, counts.total)
    )
    return beside(f"Mean of {subject}", means, weights, wording.amount)


def _chart(days: Array, lines: dict[str, Array], figure: Figure) -> Chart:
    series = {
        name: [
            (day, y) for day, y in zip(days.tolist(), one.tolist(), strict=True) if np.isfinite(y)
        ]
        for name, one in lines.items()
    }
    values = [y for points in series.values() for _, y in points]
    low, high = min(values), max(values)
    if figure.write is wording.percent:
        y_ticks = percent_ticks(high) if low >= 0 else ticks(low, high, "{:g}%", 100)
    elif (
        0 < 30 * low < high < 1e12 * low and figure.write is wording.amount and not figure.is_count
    ):
        y_ticks = log_ticks(low, high, "{:g}", 1)
    else:
        y_ticks = ticks(0 if 0 < 2 * low < high or figure.is_count else low, high)
    y_ticks[:] = [(y, text if text.endswith("%") else _short(y)) for y, text in y_ticks]
    marks = np.unique(days[np.linspace(0, len(days) - 1, 4).round().astype(int)])
    margin = max(1, np.ptp(days) / 25)
    x_ticks = [(float(day), _day(date_of(day), np.ptp(days))) for day in marks]
    return Chart(series, x_ticks, y_ticks, (days[0] - margin, days[-1] + margin))


def _short(value: float) -> str:
    """For an axis, which has room for seven characters."""
    if 1e6 <= abs(value) < 1e9:
        return f"{value / 1e6:g}M"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e6 else f"{value:.4g}"


def _day(day: dt.date, span: int) -> str:
    return f"{day:%b} {day.year}" if span > 300 else f"{day.day} {day:%b}"


def _bars(history: History, feature: str | None, since: int) -> list[tuple[str, float, float]]:
    shares = history.daily_shares[feature]
    is_since = history.days >= since
    sides = np.flatnonzero(~is_since)[-_USUAL_POINTS:], is_since
    before, after = (shares.rows[days].sum(0) for days in sides)
    if not (before.any() and after.any()):
        return []
    before, after = before / before.sum(), after / after.sum()
    moved = np.sort(np.argsort(-np.abs(after - before))[:_MOST_BARS])
    return [(shares.bins[one].label, before[one], after[one]) for one in moved]
