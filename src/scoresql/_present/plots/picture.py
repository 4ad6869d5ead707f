"""What all drawings share: the groups and their colours, the frame and the legend."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

from scoresql._metrics.request import Request, counted, group_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Row = dict[str, Any]

# Okabe and Ito's colours for the colour-blind, less the yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_FAINT: dict[str, Any] = {"color": "#C8C8C8", "linewidth": 0.7, "zorder": 1}
_MOST_FAINT = 200


@dataclass(frozen=True)
class Picture:
    ax: "Axes"
    request: Request
    rows: list[Row]
    threshold: float | None = None
    # The user's own name for the lines.
    label: str | None = None

    def groups(self, keys: Sequence[str] | None = None) -> dict[tuple[str, ...], list[Row]]:
        keys = self.request.groups if keys is None else keys
        groups: dict[tuple[str, ...], list[Row]] = {}
        for row in self.rows:
            # By repr, as NaN is not equal to itself.
            groups.setdefault(tuple(repr(row[key]) for key in keys), []).append(row)
        return groups

    def name(self, row: Row, keys: Sequence[str] | None = None) -> str:
        """The row's group, ready to be drawn."""
        keys = self.request.groups if keys is None else keys
        return ", ".join(plain(f"{key}=") + cell(row, key) for key in keys)

    def line_name(self, row: Row, keys: Sequence[str] | None = None) -> str:
        return ", ".join(filter(None, [plain(self.label or ""), self.name(row, keys)]))

    def first(self, most: int = len(COLOURS)) -> tuple[list[list[Row]], str]:
        """The groups that there is room for, and what a title says of the rest."""
        groups = list(self.groups().values())
        return groups[:most], first_of(most, len(groups), "groups")

    def lines(self, keys: Sequence[str] | None = None) -> Iterator[tuple[list[Row], Row]]:
        """Each group's rows and style. When the colours run out, the others are thin and grey."""
        groups = list(self.groups(keys).values())
        # Axes that hold another model's curve go on with the next colour.
        taken = {line.get_color() for line in self.ax.lines if isinstance(line.get_color(), str)}
        colours = sorted(COLOURS, key=taken.__contains__)
        for rows, colour in zip(groups, colours, strict=False):
            yield rows, {"color": colour, "linewidth": 1.8, "label": self.line_name(rows[0], keys)}
        others = groups[len(COLOURS) :]
        label = counted(len(others), "other group")
        label += first_of(_MOST_FAINT, len(others), "drawn")
        for place, rows in enumerate(others[:_MOST_FAINT]):
            yield rows, _FAINT | {"label": "" if place else label}

    def curves(self) -> Iterator[tuple[list[Row], Row]]:
        """A lone curve is named by its score, since another model's may join it."""
        score = plain(self.request.cases.column_text("score").strip("'\""))[:40]
        for rows, style in self.lines():
            yield rows, style if self.request.groups or self.label else style | {"label": score}


def interval(request: Request, name: str) -> tuple[tuple[str, str] | None, str]:
    """The columns that hold a value's interval, if any do, and what that is called."""
    if f"{name}_min" in request.columns:
        return (f"{name}_min", f"{name}_max"), "certain bounds"
    if f"{name}_low" not in request.columns:
        return None, ""
    coverage = 200 * NormalDist().cdf(request.options["z"]) - 100
    return (f"{name}_low", f"{name}_high"), f"{coverage:.4g}% confidence interval"


def compared_metric(request: Request) -> str:
    names = {"brier": "Brier score", "log_loss": "log loss"}
    return names.get(request.options.get("metric", ""), "AUC")


def guide(colour: str | None = None) -> Row:
    """The style of a line to compare with, such as chance."""
    return {"color": colour or "#444444", "linestyle": "--", "linewidth": 1}


def first_of(most: int, count: int, noun: str) -> str:
    return f" (first {most} of {count:,} {noun})" if count > most else ""


def plain(text: str) -> str:
    """Matplotlib would set what stands between dollar signs as mathematics."""
    return text.replace("$", r"\$")


def cell(row: Row, key: str) -> str:
    """A value as a label. A long one loses its middle, as names often differ only at the end."""
    text = group_name(row, [key]).removeprefix(f"{key}=")
    return plain(text if len(text) <= 32 else f"{text[:18]}…{text[-13:]}")


def column(rows: Sequence[Row], name: str) -> list[float]:
    """NULL becomes NaN, which leaves a gap."""
    return [math.nan if row[name] is None else row[name] for row in rows]


def frame(ax: "Axes", title: str, x: str, y: str, percent: str = "") -> None:
    """Name the axes, and write those in `percent`, such as "xy", as percentages."""
    from matplotlib.ticker import FuncFormatter

    ax.set_title(title, loc="left", fontweight="bold", fontsize="large")
    ax.set(xlabel=x, ylabel=y, axisbelow=True)
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(color="#EBEBEB")
    for name in percent:
        axis = ax.xaxis if name == "x" else ax.yaxis
        axis.set_major_formatter(FuncFormatter(lambda share, _: f"{round(share * 100, 8):g}%"))


def from_zero(ax: "Axes") -> None:
    """A limit turns scaling off, which would leave a later curve on these axes out of sight."""
    ax.autoscale(axis="y")
    ax.set_ylim(bottom=0)


def legend(ax: "Axes", place: Any = "best") -> None:
    """Each label once, and guides last. A long legend stands beside the axes."""
    # Matplotlib's own look-up would drop a group whose column begins with an underscore.
    lines = sorted(ax.lines, key=lambda line: line.get_linestyle() in ("--", ":"))
    labelled: list[Any] = [*ax.containers, *ax.patches, *lines]
    unnamed = ("_child", "_nolegend", "_container")
    entries = {
        label: artist
        for artist in labelled
        if (label := artist.get_label()) and not label.startswith(unnamed)
    }
    if not entries:
        return
    where: Row = {"loc": place}
    if len(entries) > 5:
        where = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}
    drawn = ax.legend(
        entries.values(), ["-"] * len(entries), fontsize="small", edgecolor="none", **where
    )
    for text, label in zip(drawn.get_texts(), entries, strict=True):
        text.set_text(label)


def panels(ax: "Axes", count: int, columns: int, **options: Any) -> list["Axes"]:
    """Divide the place of the axes, which become the first panel."""
    if count == 1:
        return [ax]
    box = ax.get_position()
    place = ax.get_subplotspec()
    if place is None:
        place = ax.figure.add_gridspec(left=box.x0, right=box.x1, bottom=box.y0, top=box.y1)[0]
    grid = place.subgridspec(math.ceil(count / columns), columns, **options)
    ax.set_subplotspec(grid[0])
    return [ax, *(ax.figure.add_subplot(grid[i]) for i in range(1, count))]
