"""Where values go on a chart's axes. charts.html.j2 draws them as SVG."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar

Point = tuple[float, float]
Ticks = list[tuple[float, str]]


class LogTicks(list[tuple[float, str]]):
    """The ticks of a logarithmic axis, which runs from the first to the last."""


def log_ticks(low: float, high: float, form: str = "{:g}%", scale: float = 100) -> LogTicks:
    """At powers of ten, which reach at least from `low` to `high`."""
    last = math.ceil(math.log10(high) - 1e-9)
    first = min(last - 1, math.floor(math.log10(low) + 1e-9))
    return LogTicks((10.0**n, form.format(10.0**n * scale)) for n in range(first, last + 1))


def ticks(low: float, high: float, form: str = "{:g}", scale: float = 1) -> Ticks:
    """At round numbers, which reach at least from `low` to `high`."""
    step = round_step(high - low or abs(high) or 1)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    return [
        (i * step, form.format(i * step * scale)) for i in range(first, max(last, first + 1) + 1)
    ]


def percent_ticks(highest: float = 1) -> Ticks:
    return ticks(0, highest or 1, "{:g}%", 100)


def round_step(span: float) -> float:
    power = 10.0 ** math.floor(math.log10(max(span / 5, 1e-300)))
    return next(step * power for step in (1, 2, 5, 10) if step * power * 5.000001 >= span)


@dataclass(frozen=True)
class Chart:
    """Two axes, and the data that goes on them. Without `x_range`, x runs from 0 to 1."""

    WIDTH: ClassVar = 420
    HEIGHT: ClassVar = 290
    LEFT: ClassVar = 64
    RIGHT: ClassVar = 396
    TOP: ClassVar = 16
    BOTTOM: ClassVar = 244

    series: dict[str, list[Point]]
    x_ticks: Ticks = field(default_factory=percent_ticks)
    y_ticks: Ticks = field(default_factory=percent_ticks)
    x_range: Point = (0, 1)
    # An interval at each x, as its two ends.
    intervals: list[tuple[float, float, float]] = field(default_factory=list)

    @property
    def is_log(self) -> bool:
        return isinstance(self.x_ticks, LogTicks)

    @property
    def is_log_y(self) -> bool:
        return isinstance(self.y_ticks, LogTicks)

    @property
    def chance(self) -> list[Point]:
        """The line on which y equals x."""
        if self.is_log:
            low, high = self.x_ticks[0][0], self.x_ticks[-1][0]
            return [(low * (high / low) ** (step / 40),) * 2 for step in range(41)]
        return [(0, 0), (self.x_range[1],) * 2]

    def x(self, value: float) -> float:
        if self.is_log:
            return _log_place(value, self.x_ticks, self.LEFT, self.RIGHT)
        return _place(value, *self.x_range, self.LEFT, self.RIGHT)

    def y(self, value: float) -> float:
        if self.is_log_y:
            return _log_place(value, self.y_ticks, self.BOTTOM, self.TOP)
        return _place(value, self.y_ticks[0][0], self.y_ticks[-1][0], self.BOTTOM, self.TOP)

    def points(self, points: Iterable[Point]) -> str:
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in points)


def _log_place(value: float, axis: Ticks, start: int, end: int) -> float:
    low, high = axis[0][0], axis[-1][0]
    return _place(math.log(max(value, low)), math.log(low), math.log(high), start, end)


def _place(value: float, low: float, high: float, start: int, end: int) -> float:
    # Halved, so that the span of the widest scores does not overflow.
    share = (value / 2 - low / 2) / (high / 2 - low / 2 or 1)
    return round(start + min(1, max(0, share)) * (end - start), 1)
