"""Any result by period, as lines over time."""

from dataclasses import replace
from datetime import date
from typing import Any

from scoresql._present.plots.picture import (
    COLOURS,
    Picture,
    Row,
    column,
    compared_metric,
    frame,
    from_zero,
    guide,
    interval,
    legend,
    panels,
    plain,
)

# What is drawn of each result, a panel each, with its title.
_SHOWN = {
    "auc": {"roc_auc": "AUC"},
    "summary": {"roc_auc": "AUC"},
    "confusion": {"precision": "Precision", "recall": "Recall"},
    "best_threshold": {"threshold": "Best threshold"},
    "volume": {"n": "Scored rows", "mean_score": "Mean score", "labelled_share": "Share labelled"},
    "stability": {"psi": "Population stability index"},
    "drift": {"psi": "Population stability index"},
    "information": {"iv": "Information value"},
    "backtest": {"observed_to_expected": "Observed over expected"},
    "change": {"difference": "Change in AUC"},
    "top": {"precision": "Precision", "recall": "Recall", "ndcg": "NDCG"},
    "fairness": {"flag_rate_ratio": "Flag rate over the reference's"},
}
_GUIDES = {"roc_auc": (0.5, "Chance"), "difference": (0, "No difference")}
_GUIDES |= dict.fromkeys(["observed_to_expected", "flag_rate_ratio"], (1, "Equal"))


def shown(request: Any) -> dict[str, str]:
    """The columns that have a line. A result in bins has none."""
    wanted = (
        {"accuracy": "Accuracy"} if request.metric.is_multiclass else _SHOWN.get(request.name, {})
    )
    if request.name == "compare":
        wanted = {"difference": f"Difference in {compared_metric(request)}"}
    drawable = set(request.columns) - set(request.layout.not_requested)
    return {n: title for n, title in wanted.items() if n in drawable and "bin" not in drawable}


def by_period(picture: Picture) -> None:
    over_time(picture, str(picture.request.period_name))


def over_time(picture: Picture, time: str) -> None:
    from matplotlib import dates

    titles, first = shown(picture.request), picture.ax
    # An estimate drawn on the same axes finds the panels that are there.
    axes = getattr(first, "scoresql_panels", None) or panels(first, len(titles), 1)
    first.scoresql_panels = axes  # type: ignore[attr-defined]
    keys = [key for key in (*picture.request.groups, *picture.request.row_keys) if key != time]
    rows = [row for row in picture.rows if isinstance(row[time], date)]
    for ax, (name, title) in zip(axes, titles.items(), strict=False):
        _lines(replace(picture, ax=ax, rows=rows), time, keys, name)
        locator = dates.AutoDateLocator(minticks=3)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        if ax is not first:
            ax.set_xlim(first.get_xlim())
        frame(
            ax,
            f"{title} over time",
            _axis_name(picture, time) if ax is axes[-1] else "",
            title if len(axes) == 1 else "",
        )
    legend(first)


def _lines(picture: Picture, time: str, keys: list[str], name: str) -> None:
    ax, request = picture.ax, picture.request
    ends, interval_name = interval(request, name)
    for rows, style in picture.lines(keys):
        days: Any = [row[time] for row in rows]
        is_named = style["color"] in COLOURS
        more: Row = {"marker": "o", "markersize": 4 if len(rows) <= 60 else 1.5} if is_named else {}
        if request.cases.estimate and is_named:
            more = {
                "linestyle": ":",
                "label": ", ".join(filter(None, ["Estimated", style["label"]])),
            }
        elif not style["label"] and request.needs_labels:
            more["label"] = "Realised"
        ax.plot(days, column(rows, name), **style | more)
        if ends and is_named:
            low, high = (column(rows, end) for end in ends)
            ax.fill_between(days, low, high, color=style["color"], alpha=0.15, linewidth=0)
    if ends:
        ax.plot([], [], color="#DDDDDD", linewidth=8, label=interval_name.capitalize())
    if name in _GUIDES:
        ax.axhline(_GUIDES[name][0], label=_GUIDES[name][1], **guide())
    if name in ("n", "psi", "iv", "labelled_share"):
        from_zero(ax)


def _axis_name(picture: Picture, time: str) -> str:
    period = picture.request.cases.period
    if not period or time != picture.request.period_name:
        return plain(time)
    if period.rolling > 1:
        return f"Last {period.every} of {period.rolling}"
    return period.every.capitalize()
