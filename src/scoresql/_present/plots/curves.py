"""ROC, precision-recall, gain and lift, and calibration."""

import math
from typing import Any

from scoresql._present.plots.picture import (
    COLOURS,
    Picture,
    column,
    frame,
    from_zero,
    guide,
    legend,
    panels,
)

_UNIT = (-0.02, 1.02)
_MOST_NAMED = 16


def roc(picture: Picture) -> None:
    ax = picture.ax
    for rows, style in picture.curves():
        if rows[-1]["fpr"] is None or rows[-1]["tpr"] is None:
            style["label"] += " (one class only)"
        ax.plot(column(rows, "fpr"), column(rows, "tpr"), **style)
    ax.plot([0, 1], [0, 1], label="Chance", **guide())
    ax.set(xlim=_UNIT, ylim=_UNIT)
    frame(ax, "ROC curve", "False positive rate", "True positive rate", percent="xy")
    legend(ax, "lower right")


def pr(picture: Picture) -> None:
    ax = picture.ax
    for rows, style in picture.curves():
        recall, precision = column(rows, "recall"), column(rows, "precision")
        # Each precision holds back to the recall before it, as in average precision.
        ax.plot(recall, precision, drawstyle="steps-pre", **style)
        ax.plot([0, recall[0]], [precision[0]] * 2, **_unnamed(style))
        if style["color"] in COLOURS:
            # The last point flags every case.
            ax.axhline(precision[-1], **guide(style["color"] if picture.request.groups else None))
    ax.plot([], [], label="Prevalence", **guide())
    ax.set(xlim=_UNIT, ylim=_UNIT)
    frame(ax, "Precision-recall curve", "Recall", "Precision", percent="xy")
    legend(ax)


def lift(picture: Picture) -> None:
    above = picture.ax
    # Another model may have made the lower panel already.
    siblings = above.get_shared_x_axes().get_siblings(above)
    below = next((ax for ax in siblings if ax.get_label() == f"lift of {id(above)}"), None)
    if below is None:
        below = panels(above, 2, 1, height_ratios=[3, 2])[1]
        below.set_label(f"lift of {id(above)}")
        below.sharex(above)
    for rows, style in picture.curves():
        depth, gain = column(rows, "depth"), column(rows, "cumulative_gain")
        dots = _dots(style, len(rows))
        above.plot(depth, gain, **style, **dots)
        above.plot([0, depth[0]], [0, gain[0]], **_unnamed(style))
        below.plot(depth, column(rows, "cumulative_lift"), **style, **dots)
    above.plot([0, 1], [0, 1], label="Random targeting", **guide())
    below.axhline(1, **guide())
    above.set(xlim=_UNIT, ylim=(0, 1.04))
    below.set_ylim(0, below.dataLim.ymax * 1.1)
    frame(above, "Cumulative gain and lift", "", "Share of positives reached", percent="xy")
    frame(below, "", "Share of cases targeted, best scores first", "Cumulative lift", percent="x")
    legend(above, "lower right")


def calibration(picture: Picture) -> None:
    ax = picture.ax
    for rows, style in picture.curves():
        dots = _dots(style, len(rows))
        ax.plot(column(rows, "mean_score"), column(rows, "observed_rate"), **style, **dots)
        if dots and "observed_rate_low" in rows[0]:
            low, high = (column(rows, f"observed_rate_{end}") for end in ("low", "high"))
            ax.vlines(column(rows, "mean_score"), low, high, color=style["color"], linewidth=1)
    # Scores for a rare class would otherwise huddle in a corner.
    top = max(max(row["mean_score"], row["observed_rate"]) for row in picture.rows)
    top = 1.02 if top > 0.5 or not top else top * 1.1
    top = top if ax.get_autoscalex_on() else max(top, ax.get_xlim()[1])
    ax.plot([0, 1], [0, 1], label="Perfect calibration", **guide())
    ax.set(xlim=(-0.02 * top, top), ylim=(-0.02 * top, top))
    frame(ax, "Calibration", "Mean score", "Observed rate of positives", percent="xy")
    legend(ax, "upper left")


def cost_curve(picture: Picture) -> None:
    ax = picture.ax
    for rows, style in picture.curves():
        flagged = [row["tp"] + row["fp"] for row in rows]
        depths, savings = [amount / flagged[-1] for amount in flagged], column(rows, "saving")
        ax.plot(depths, savings, **style)
        if style["color"] in COLOURS:
            best = savings.index(max(savings))
            ax.plot(depths[best], savings[best], "o", color=style["color"])
    ax.plot([], [], "o", color="#444444", label="Best of the points drawn")
    ax.axhline(0, label="Flagging nobody", **guide())
    ax.yaxis.set_major_formatter("{x:,.12g}")
    frame(ax, "Saving by threshold", "Share of cases flagged", "Saving", percent="x")
    legend(ax)


def net_benefit(picture: Picture) -> None:
    ax = picture.ax
    for rows, style in picture.curves():
        rows = sorted(rows, key=lambda row: row["threshold"])
        thresholds, colour = column(rows, "threshold"), style["color"]
        ax.plot(thresholds, column(rows, "net_benefit"), **style, **_dots(style, len(rows)))
        if colour in COLOURS:
            ax.plot(thresholds, column(rows, "treat_all"), color=colour, linestyle=":")
    ax.plot([], [], color="#444444", linestyle=":", label="Treating all")
    ax.axhline(0, label="Treating none", **guide())
    # Treating all falls without bound.
    if (top := ax.dataLim.ymax) > 0:
        ax.set_ylim(-0.3 * top, 1.1 * top)
    frame(ax, "Decision curve", "Threshold", "Net benefit", percent="x")
    legend(ax)


def vintage(picture: Picture) -> None:
    """Every cohort has a colour, from dark to light, since they have an order and may be many."""
    from matplotlib import colormaps

    ax, cohorts = picture.ax, list(picture.groups().values())
    named_every = math.ceil(len(cohorts) / _MOST_NAMED)
    shades = colormaps["autumn" if ax.lines else "viridis"]
    for place, rows in enumerate(cohorts):
        colour = shades(0.9 * place / max(1, len(cohorts) - 1))
        is_named = (len(cohorts) - 1 - place) % named_every == 0
        label = picture.line_name(rows[0]) if is_named else ""
        # The rate of a cohort's few oldest cases would end its line with a jump.
        rows = [row for row in rows if row["n"] >= rows[0]["n"] / 2]
        ax.plot(column(rows, "age"), column(rows, "rate"), ".-", color=colour, label=label)
    from_zero(ax)
    frame(ax, "Vintages", "Days since the score", "Share whose event has come", percent="y")
    legend(ax)


def _unnamed(style: dict[str, Any]) -> dict[str, Any]:
    return style | {"label": ""}


def _dots(style: dict[str, Any], count: int) -> dict[str, Any]:
    return {"marker": "o", "markersize": 4} if style["color"] in COLOURS and count <= 40 else {}
