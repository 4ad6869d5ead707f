"""Results as pictures. Matplotlib is imported only when one is drawn."""

import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scoresql._arguments import number
from scoresql._errors import ScoreSqlError
from scoresql._plots import areas, bins, curves, matrices
from scoresql._plots.picture import Picture
from scoresql._request import Request

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from scoresql._result import Result

_DRAWINGS: dict[str, Callable[[Picture], None]] = {
    "roc": curves.roc,
    "pr": curves.pr,
    "lift": curves.lift,
    "calibration": curves.calibration,
    "waterfall": bins.waterfall,
    "histogram": bins.histogram,
    "confusion": matrices.confusion,
    "best_threshold": matrices.confusion,
    "auc": areas.auc,
    "summary": areas.auc,
}
_FIGURE: dict[str, Any] = {"figsize": (7.2, 5.2), "layout": "constrained"}


def check(request: Request, path: str | os.PathLike[str]) -> None:
    """Refuse, before the query runs, what `save` could not do after it."""
    file = Path(path).expanduser()
    _drawing(request)
    if file.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ScoreSqlError(f"Cannot tell the format of {file}. End it in .png, .svg or .pdf.")
    if not file.parent.is_dir():
        raise ScoreSqlError(f"The folder {file.parent} does not exist. Create it first.")
    _matplotlib("figure")


def save(result: "Result", path: str | os.PathLike[str]) -> None:
    """Write the picture without pyplot, so that no display is looked for."""
    check(result._request, path)
    figure = _matplotlib("figure").Figure(**_FIGURE)
    draw(result, figure.add_subplot())
    figure.savefig(Path(path).expanduser(), dpi=150)


def draw(result: "Result", ax: "Axes | None", threshold: float | None = None) -> "Axes":
    request = result._request
    drawing = _drawing(request)
    if threshold is not None:
        if request.name != "histogram":
            raise ScoreSqlError("Only a histogram marks a `threshold`. Leave it out.")
        threshold = number("threshold", threshold)
    if not len(result):
        raise ScoreSqlError(f"There is nothing to draw: {request.name} has no rows.")
    if ax is None:
        # A notebook and plt.show() see only the figures that pyplot made.
        ax = _matplotlib("pyplot").figure(**_FIGURE).add_subplot()
    drawing(Picture(ax, request, result.to_dicts(), threshold))
    return ax


def _drawing(request: Request) -> Callable[[Picture], None]:
    if request.cases.kind == "classes":
        if request.name != "confusion":
            raise ScoreSqlError(f"{request.name} has no picture. Of Classes, confusion has one.")
        return matrices.class_confusion
    if request.name not in _DRAWINGS:
        raise ScoreSqlError(f"{request.name} has no picture. These do: {', '.join(_DRAWINGS)}.")
    return _DRAWINGS[request.name]


def _matplotlib(module: str) -> Any:
    try:
        import_module("matplotlib")
    except ImportError:
        raise ScoreSqlError(
            "Plots need Matplotlib. Install the extra `plot`: pip install '.[plot]'"
        ) from None
    return import_module(f"matplotlib.{module}")
