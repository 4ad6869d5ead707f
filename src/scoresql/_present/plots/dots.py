"""One value a row, as a dot with its interval."""

import math
from collections.abc import Callable

from scoresql._present.plots.picture import (
    COLOURS,
    Picture,
    Row,
    cell,
    column,
    compared_metric,
    first_of,
    frame,
    guide,
    interval,
    legend,
)

_MOST_ROWS = 24


def auc(picture: Picture) -> None:
    rows, title = picture.rows, "AUC by group" if picture.request.groups else "AUC"
    if len(rows) > _MOST_ROWS:
        defined = [row for row in rows if row["roc_auc"] is not None]
        rows, half = sorted(defined, key=lambda row: -row["roc_auc"]), _MOST_ROWS // 2
        title = f"AUC where it is defined: {len(rows)} of {len(picture.rows):,} groups"
        if len(rows) > _MOST_ROWS:
            rows = rows[:half] + rows[-half:]
            title = f"AUC: top and bottom {half} of {len(picture.rows):,} groups"
            picture.ax.axhline(half - 0.5, color="#999999", linewidth=0.8)
    _areas(picture, rows, title, picture.name)


def segments(picture: Picture) -> None:
    def name(row: Row) -> str:
        return _joined(picture.name(row), f"{cell(row, 'feature')}: {cell(row, 'segment')}")

    _areas(
        picture, picture.rows[:_MOST_ROWS], f"AUC by segment, weakest first{_rest(picture)}", name
    )


def difference(picture: Picture) -> None:
    def name(row: Row) -> str:
        return _joined(picture.name(row), cell(row, "other") if "other" in row else "")

    other = "the baseline's" if picture.request.metric.name == "change" else "the other score's"
    ends = _dots(picture, picture.rows[:_MOST_ROWS], "difference", name, 0)
    metric = compared_metric(picture.request)
    axis = f"{metric[0].upper()}{metric[1:]} less {other}{ends}"
    frame(picture.ax, f"Difference in {metric}{_rest(picture)}", axis, "")


def features(picture: Picture) -> None:
    """In detail, a row is a bin."""
    value = "psi" if "psi" in picture.request.columns else "iv"
    title = "Population stability index" if value == "psi" else "Information value"
    rows = sorted(picture.rows, key=lambda row: -(row[value] or 0))[:_MOST_ROWS]

    def name(row: Row) -> str:
        return _joined(
            picture.name(row), cell(row, "feature"), f"bin {row['bin']}" if "bin" in row else ""
        )

    _dots(picture, rows, value, name, 0)
    frame(picture.ax, f"{title}, highest first{_rest(picture)}", title, "")


def fairness(picture: Picture) -> None:
    ax, rows = picture.ax, picture.rows[:_MOST_ROWS]
    titles = {"flag_rate": "Flag rate", "tpr": "True positive rate", "fpr": "False positive rate"}
    ends, interval_name = interval(picture.request, "flag_rate_ratio")
    for number, (rate, title) in enumerate(titles.items()):
        if any(row[f"{rate}_ratio"] is not None for row in rows):
            # Intervals would hide each other on one line.
            places = [place + (0.2 * (number - 1) if ends else 0) for place in range(len(rows))]
            colour, ratios = COLOURS[number], column(rows, f"{rate}_ratio")
            ax.plot(ratios, places, "os^"[number], color=colour, label=title)
            if ends:
                low, high = (column(rows, f"{rate}_ratio_{end}") for end in ("low", "high"))
                ax.hlines(places, low, high, color=colour)
    ax.axvline(1, **guide())
    ax.set_yticks(range(len(rows)), [picture.name(row) for row in rows])
    ax.set_ylim(len(rows) - 0.4, -0.6)
    axis = f"Ratio to the reference group{f', with {interval_name}' if ends else ''}"
    frame(ax, f"Rates by group{_rest(picture)}", axis, "")
    legend(ax)


def backtest(picture: Picture) -> None:
    ax, rows = picture.ax, picture.rows[:_MOST_ROWS]
    places = range(len(rows))
    ax.plot(
        column(rows, "mean_score"), places, "|", markersize=14, color="black", label="Predicted"
    )
    ax.plot(column(rows, "observed_rate"), places, "o", color=COLOURS[0], label="Observed")
    for place, row in enumerate(rows):
        text = "" if row["jeffreys_p"] is None else f"p = {row['jeffreys_p']:.3f}"
        ax.text(1.02, place, text, va="center", transform=ax.get_yaxis_transform())
    ax.set_yticks(places, [picture.name(row) or "All cases" for row in rows])
    ax.set_ylim(len(rows) - 0.4, -0.6)
    frame(ax, f"Backtest, with Jeffreys' p-values{_rest(picture)}", "Rate of positives", "", "x")
    legend(ax)


def _areas(picture: Picture, rows: list[Row], title: str, name: Callable[[Row], str]) -> None:
    ends = _dots(picture, rows, "roc_auc", name, 0.5)
    picture.ax.set_xlim(min(0.47, picture.ax.get_xlim()[0]), 1)
    frame(picture.ax, title, f"AUC{ends} (0.5 is chance)", "")


def _dots(
    picture: Picture, rows: list[Row], value: str, name: Callable[[Row], str], neutral: float
) -> str:
    """Gives what the axis should say of any intervals."""
    ax, places, values = picture.ax, range(len(rows)), column(rows, value)
    ends, interval_name = interval(picture.request, value)
    ax.plot(values, places, "o", color=COLOURS[0], zorder=3, clip_on=False)
    if ends:
        ax.hlines(places, column(rows, ends[0]), column(rows, ends[1]), color=COLOURS[0])
    for place, number in enumerate(values):
        text = "undefined" if math.isnan(number) else f"{number:.3f}"
        ax.text(1.02, place, text, va="center", transform=ax.get_yaxis_transform())
    ax.axvline(neutral, **guide())
    ax.set_yticks(places, [name(row) or "All cases" for row in rows])
    ax.set_ylim(max(len(rows), 1) - 0.4, -0.6)
    return f", with {interval_name}" if ends else ""


def _joined(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def _rest(picture: Picture) -> str:
    return first_of(_MOST_ROWS, len(picture.rows), "rows")
