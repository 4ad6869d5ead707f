"""The calibration of a score, before and after a map."""

from collections.abc import Callable, Sequence

from scoresql._judge.recalibration.bands import Band, weight_of
from scoresql._present.plots.picture import COLOURS, Picture, Row, frame, guide, legend

_BINS = 12
_OfBand = Callable[[Band], float]


def before_and_after(picture: Picture) -> None:
    """Each row holds a group's `fit`. Points and logits have no "before" on these axes."""
    ax, (groups, rest) = picture.ax, picture.first(3)
    for [row], colour in zip(groups, COLOURS, strict=False):
        fit, name = row["fit"], picture.name(row)
        bins = _bins(fit.bands)
        rates = [_mean(bands, lambda band: band.positive_weight / band.weight) for bands in bins]
        sides: dict[str, tuple[_OfBand, Row]] = {"After": (fit.after, {"color": colour})}
        if fit.line.takes_logit:
            faint = {"color": colour if name else COLOURS[1], "linestyle": ":", "mfc": "white"}
            sides = {"Before": (lambda band: band.mean_score, faint), **sides}
        for side, (predicted, style) in sides.items():
            means = [_mean(bands, predicted) for bands in bins]
            ax.plot(
                means, rates, marker="o", label=f"{name}: {side.lower()}" if name else side, **style
            )
    top = min(1.02, 1.1 * max(ax.dataLim.xmax, ax.dataLim.ymax))
    ax.plot([0, 1], [0, 1], label="Perfect calibration", **guide())
    ax.set(xlim=(-0.02 * top, top), ylim=(-0.02 * top, top))
    title = f"Calibration on the rows of the fit{rest}"
    frame(ax, title, "Mean predicted probability", "Observed rate of positives", percent="xy")
    legend(ax, "upper left")


def _bins(bands: Sequence[Band]) -> list[list[Band]]:
    """Of about equal weight."""
    bins: dict[int, list[Band]] = {}
    total, below = weight_of(bands), 0.0
    for band in bands:
        bins.setdefault(int(_BINS * (below + band.weight / 2) / total), []).append(band)
        below += band.weight
    return list(bins.values())


def _mean(bands: Sequence[Band], value: _OfBand) -> float:
    return sum(band.weight * value(band) for band in bands) / weight_of(bands)
