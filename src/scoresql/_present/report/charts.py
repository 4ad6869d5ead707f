"""The charts of all rows together."""

import math

from scoresql._present.kit.axes import Chart, Point, log_ticks, percent_ticks, round_step
from scoresql._present.report.findings import Findings, Row

# A bar's height is its share of the class if the bar is as wide as one of so many.
_USUAL_BARS = 20


def of(found: Findings) -> dict[str, Chart]:
    """The charts that these findings allow. With one class there are no curves."""
    bins = [(row["bin"], row["response_rate"]) for row in found.lift]
    charts = {
        "histogram": _histogram(found),
        "waterfall": Chart(
            {"bars": bins},
            x_ticks=[(row["bin"], _short_percent(row["depth"])) for row in found.lift],
            y_ticks=percent_ticks(max(rate for _, rate in bins)),
            x_range=(0.4, bins[-1][0] + 0.6),
        ),
    }
    if found.summary["roc_auc"] is not None:
        charts |= _curves(found)
    if found.calibration:
        rates = [(row["mean_score"], row["observed_rate"]) for row in found.calibration]
        ends = [
            (row["mean_score"], row["observed_rate_low"], row["observed_rate_high"])
            for row in found.calibration
            if row.get("observed_rate_low") is not None
        ]
        highest = max(map(max, [*rates, *ends]))
        ticks = percent_ticks(highest)
        if found.score_axis == "logarithmic":
            ticks = log_ticks(max(1e-6 * highest, min(score for score, _ in rates)), highest)
        charts["calibration"] = Chart({"line": rates}, ticks, ticks, (0, ticks[-1][0]), ends)
    return charts


def _short_percent(share: float) -> str:
    return f"{100 * share:.0f}" if share >= 0.1 else f"{100 * share:.2g}"


def _curves(found: Findings) -> dict[str, Chart]:
    shares = log_ticks(1e-4, 1) if found.is_rare else percent_ticks()
    total = found.summary["positives"] + found.summary["negatives"]
    steps = [
        (recall, row["tp"] / (row["tp"] + row["fp"]))
        for before, row in zip(found.roc, found.roc[1:], strict=False)
        for recall in (before["tpr"], row["tpr"])
    ]
    others = {name: _roc(found.more[f"roc of {name}"]) for name in found.brief.challengers}
    return {
        "gain": Chart(
            {"line": [((r["tp"] + r["fp"]) / total, r["tpr"]) for r in found.roc]}, shares
        ),
        "roc": Chart({"line": _roc(found.roc)}, shares),
        "pr": Chart({"line": steps}, y_ticks=percent_ticks(max(y for _, y in steps))),
        "challengers": Chart({"This model": _roc(found.roc), **others}, shares),
    }


def _roc(rows: list[Row]) -> list[Point]:
    return [(row["fpr"], row["tpr"]) for row in rows if None not in (row["fpr"], row["tpr"])]


def marks(charts: dict[str, Chart], row: Row) -> dict[str, Point]:
    """Where a threshold lies on each chart that has a place for it."""
    placed: dict[str, Point] = {}
    tp, fp, fn, tn = (row[cell] for cell in ("tp", "fp", "fn", "tn"))
    low, high = charts["histogram"].x_range
    if row["threshold"] is not None and low <= row["threshold"] <= high:
        placed["histogram"] = charts["histogram"].x(row["threshold"]), 0
    if "roc" in charts:
        roc, recall = charts["roc"], tp / (tp + fn)
        placed["roc"] = roc.x(fp / (fp + tn)), roc.y(recall)
        if tp + fp:
            placed["pr"] = charts["pr"].x(recall), charts["pr"].y(tp / (tp + fp))
    return placed


def _histogram(found: Findings) -> Chart:
    """Each class as shares of itself, so that a rare one shows. A wider bar is lower."""
    low, high = found.histogram[0]["low"], found.histogram[-1]["high"]
    scale = math.log if found.score_axis == "logarithmic" else float
    usual = (scale(high) - scale(low)) / _USUAL_BARS
    series = {}
    for side in ("negatives", "positives"):
        total = found.summary[side] or 1
        tops = [
            (row[end], row[side] / total * usual / (scale(row["high"]) - scale(row["low"])))
            for row in found.histogram
            for end in ("low", "high")
        ]
        series[side] = [(low, 0.0), *tops, (high, 0.0)]
    ticks = [(low, f"{low:g}"), (high, f"{high:g}")]
    if 1e-4 * max(abs(low), abs(high)) < high - low < math.inf:
        step = round_step((high - low) / 1.2)
        places = range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)
        ticks = [(i * step, f"{i * step:g}") for i in places]
    if found.score_axis == "logarithmic":
        ticks = log_ticks(low, high, "{:g}", 1)
    highest = max(share for outline in series.values() for _, share in outline)
    return Chart(series, ticks, percent_ticks(highest), (low, high))
