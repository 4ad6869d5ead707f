"""Times calls side by side, and prints them as a Markdown table."""

import statistics
import time
from collections.abc import Callable
from typing import Any

Calls = dict[str, Callable[[], Any]]


def medians(calls: Calls, repeat: int) -> dict[str, float]:
    """The calls take turns, so that a slow spell of the machine falls on all of them."""
    seconds: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(repeat):
        for name, call in calls.items():
            started = time.perf_counter()
            call()
            seconds[name].append(time.perf_counter() - started)
    return {name: statistics.median(times) for name, times in seconds.items()}


def head(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    print(
        "|",
        " | ".join(f"{c:.2f}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )


def compare(title: str, calls: Calls, repeat: int) -> None:
    """Each call against the first."""
    seconds = medians(calls, repeat)
    first, reference = next(iter(seconds.items()))
    head(title, "call", "seconds", f"times as fast as {first}")
    for name, taken in seconds.items():
        row(name, taken, reference / taken)
