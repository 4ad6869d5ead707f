"""The waterfall and the histogram."""

import math

from scoresql._present.plots.picture import COLOURS, Picture, column, frame, guide, legend


def waterfall(picture: Picture) -> None:
    ax = picture.ax
    groups, rest = picture.first()
    width = 0.8 / len(groups)
    for place, (rows, colour) in enumerate(zip(groups, COLOURS, strict=False)):
        centres = [row["bin"] - 0.4 + (place + 0.5) * width for row in rows]
        rates, name = column(rows, "response_rate"), picture.name(rows[0])
        bars = ax.bar(centres, rates, width, color=colour, label=name)
        ax.axhline(rows[0]["base_rate"], **guide(colour if name else None))
        if len(picture.rows) <= 12:
            backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
            labels = [f"{rate:.1%}" if rate >= 0.01 else f"{100 * rate:.2g}%" for rate in rates]
            ax.bar_label(bars, labels, padding=3, fontsize="small", bbox=backing)
    ax.plot([], [], label="Base rate", **guide())
    ax.locator_params(axis="x", integer=True, nbins=12)
    ax.set_xlim(0.4, max(row["bin"] for row in picture.rows) + 0.6)
    frame(ax, f"Response rate by bin{rest}", "Bin, best scores first", "Response rate", "y")
    ax.xaxis.grid(False)
    legend(ax)


def histogram(picture: Picture) -> None:
    ax, request = picture.ax, picture.request
    groups, rest = picture.first(4)
    edges = [groups[0][0]["low"], *column(groups[0], "high")]
    sides = [("positives", COLOURS[1], "-"), ("negatives", COLOURS[0], ":")]
    sides = [("total", COLOURS[0], "-")] if "total" in request.columns else sides
    for rows, colour in zip(groups, COLOURS, strict=False):
        name = picture.name(rows[0])
        for side, fill, dashes in sides:
            counts = column(rows, side)
            if len(groups) > 1:
                label = f"{name}: {side}"
                ax.stairs(counts, edges, color=colour, linestyle=dashes, linewidth=1.8, label=label)
            else:
                label = f"{name}: {side}" if name else side.capitalize()
                ax.stairs(counts, edges, fill=True, fc=(fill, 0.3), ec=fill, lw=1.5, label=label)
    threshold = picture.threshold
    is_unit = (edges[0], edges[-1]) == (0, 1) and not request.options["limits"]
    if threshold is None and is_unit and request.cases.higher_is_positive:
        threshold = 0.5
    if threshold is not None and math.isfinite(threshold):
        ax.axvline(threshold, label=f"Threshold {threshold!r}", **guide("black"))
    measure = "Weight" if "weight" in request.cases.columns else "Cases"
    peaks = [max(column(picture.rows, side)) for side, *_ in sides]
    # A rare class would not rise above the axis.
    if max(peaks) > 25 * min(peaks) > 0:
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter("{x:,.12g}")
        measure += " (log scale)"
    beyond = " (the end bins also hold any scores beyond them)" if request.options["limits"] else ""
    frame(
        ax, f"{'Scores by class' if len(sides) > 1 else 'Scores'}{rest}", f"Score{beyond}", measure
    )
    legend(ax)
