"""Results as pictures. Matplotlib is imported only when one is drawn."""

import io
import os
from collections.abc import Callable
from datetime import date
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scoresql._metrics import by_name
from scoresql._metrics.request import Request, Table
from scoresql._model.arguments import number
from scoresql._model.errors import ScoreSqlError
from scoresql._present.files import write_whole
from scoresql._present.plots import bins, curves, dots, matrices, trends
from scoresql._present.plots.picture import Picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DRAWINGS: dict[str, Callable[[Picture], None]] = {
    "roc": curves.roc,
    "pr": curves.pr,
    "lift": curves.lift,
    "calibration": curves.calibration,
    "waterfall": bins.waterfall,
    "histogram": bins.histogram,
    "confusion": matrices.confusion,
    "class_confusion": matrices.class_confusion,
    "auc": dots.auc,
    "features": dots.features,
    "segments": dots.segments,
    "difference": dots.difference,
    "fairness": dots.fairness,
    "backtest": dots.backtest,
    "cost_curve": curves.cost_curve,
    "net_benefit": curves.net_benefit,
    "vintage": curves.vintage,
}
_FIGURE: dict[str, Any] = {"figsize": (7.2, 5.2), "layout": "constrained"}


def check(request: Request, path: str | os.PathLike[str], label: str | None = None) -> None:
    """Refuse, before the query runs, what `save` could not do after it."""
    check_options(request, None, label)
    check_file(Path(path).expanduser())


def check_options(request: Request, threshold: float | None, label: str | None) -> None:
    drawing = _drawing(request)
    if threshold is not None and request.name != "histogram":
        raise ScoreSqlError("Only a histogram marks a `threshold`. Leave it out.")
    if label is not None and not (isinstance(label, str) and label):
        raise ScoreSqlError(f"The name of a curve must be a text, not {label!r}.")
    if label and drawing.__module__ not in (curves.__name__, trends.__name__):
        unless = " without a Period" if trends.shown(request) else ""
        raise ScoreSqlError(
            f"The picture of {request.title} has no curve to name{unless}. Leave the name out, "
            "and give the axes a title instead."
        )


def check_file(file: Path) -> None:
    if file.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ScoreSqlError(f"Cannot tell the format of {file}. End it in .png, .svg or .pdf.")
    if not file.parent.is_dir():
        raise ScoreSqlError(f"The folder {file.parent} does not exist. Create it first.")
    _matplotlib("figure")


def save(
    result: Table, path: str | os.PathLike[str], threshold: float | None, label: str | None
) -> None:
    check(result.request, path)
    write(Path(path).expanduser(), lambda ax: draw(result, ax, threshold, label))


def write(file: Path, draw_on: Callable[["Axes"], object]) -> None:
    """Without pyplot, so that no display is looked for."""
    figure = _matplotlib("figure").Figure(**_FIGURE)
    draw_on(figure.add_subplot())
    figure.savefig(picture := io.BytesIO(), format=file.suffix[1:].lower(), dpi=150)
    write_whole({file: picture.getvalue()})


def new_axes() -> "Axes":
    """A notebook and plt.show() see only the figures that pyplot made."""
    axes: Axes = _matplotlib("pyplot").figure(**_FIGURE).add_subplot()
    return axes


def draw(result: Table, ax: "Axes | None", threshold: float | None, label: str | None) -> "Axes":
    check_options(request := result.request, threshold, label)
    threshold = None if threshold is None else number("threshold", threshold)
    if not result.rows:
        raise ScoreSqlError(f"There is nothing to draw: {request.name} has no rows.")
    if ax is not None and not hasattr(ax, "plot"):
        raise ScoreSqlError("must be one Matplotlib Axes, such as axes[0].", option="ax")
    ax = ax or new_axes()
    picture = Picture(ax, request, result.to_dicts(), threshold, label)
    if request.metric.plot == "auc" and not request.period_name and (time := _dates(picture)):
        trends.over_time(picture, time)
    else:
        _drawing(request)(picture)
    return ax


def _dates(picture: Picture) -> str | None:
    """A group that can run along the axis, since each row has a place on it."""
    keys = [k for k in picture.request.groups if all(isinstance(r[k], date) for r in picture.rows)]
    return keys[0] if keys and len(picture.groups(keys[:1])) > 1 else None


def _drawing(request: Request) -> Callable[[Picture], None]:
    if request.period_name and trends.shown(request):
        return trends.by_period
    if not request.metric.plot or (request.average and request.metric.plot != "auc"):
        alike = by_name(is_multiclass=request.metric.is_multiclass).values()
        drawn = ", ".join(metric.name for metric in alike if metric.plot)
        unless = " without a Period" if trends.shown(request) else ""
        raise ScoreSqlError(f"{request.title} has no picture{unless}. These do: {drawn}.")
    return _DRAWINGS[request.metric.plot]


def _matplotlib(module: str) -> Any:
    try:
        import_module("matplotlib")
    except ImportError:
        raise ScoreSqlError(
            "Plots need Matplotlib. Install the extra `plot`: pip install '.[plot]'"
        ) from None
    return import_module(f"matplotlib.{module}")
