"""A column's rows in about ten bins, or by category, as the checks of shifts compare them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from scoresql._judge.bands import Array, Bands

# The bins are cut on a group's first days, and on its latest only once the values have left them.
_FIRST_DAYS, _LATEST_DAYS = 28, 90


class Bin(NamedTuple):
    low: float | None = None
    high: float | None = None
    category: str | None = None

    @property
    def label(self) -> str:
        if self.category is not None:
            return self.category
        low, high = (None if end is None else f"{end + 0:,.10g}" for end in (self.low, self.high))
        if low and high:
            return f"{low} to {high}"
        return f"{low} or more" if low else f"under {high}" if high else "any value"

    def __str__(self) -> str:
        """It completes "These rows ..." in a finding."""
        if self.category is not None:
            return f"are {self.category!r}"
        if self.low is None and self.high is None:
            return "have a value"
        is_between = None not in (self.low, self.high)
        return (
            f"lie between {self.label.replace(' to ', ' and ')}"
            if is_between
            else f"are {self.label}"
        )


@dataclass(frozen=True)
class Shares:
    """The arrays have a row for each day or period."""

    bins: Sequence[Bin]
    # The effective number of rows in each bin.
    rows: Array
    # The rows that lack the value, and all rows.
    tallies: Array

    def __getitem__(self, chosen: Array | slice) -> Self:
        return replace(self, rows=self.rows[chosen], tallies=self.tallies[chosen])

    def added(self, firsts: Array) -> Self:
        """With a row for each run of rows that begins at one of `firsts`."""
        rows, tallies = (np.add.reduceat(one, firsts) for one in (self.rows, self.tallies))
        return replace(self, rows=rows, tallies=tallies)


def cut(own: Bands, baseline: Bands | None) -> tuple[list[Bin], Array]:
    """The bins, and the places of the edges between them."""
    sides = [own, baseline] if baseline else [own]
    resolution = min(side.coarsest for side in sides)
    every = np.floor(np.concatenate([side.places for side in sides]) * resolution)
    seen, entries = np.unique(every, return_inverse=True)
    if len(seen) < 2:
        return [Bin()], np.zeros(0)
    ours, theirs = np.split(entries, [len(own.places)])

    def shares(chosen: Array) -> Array:
        return _shares(ours[chosen], own.weights[chosen], len(seen))

    if baseline and len(theirs):
        firsts = _tenths(_shares(theirs, baseline.weights, len(seen)))
    else:
        days = np.unique(own.days)
        first = shares(own.days <= days[:_FIRST_DAYS][-1])
        latest = shares(own.days >= days[-_LATEST_DAYS:][0])
        firsts = _tenths(first)
        then, now = (np.add.reduceat(one, [0, *firsts]) for one in (first, latest))
        if np.any((now > 0.5) & (now > 3 * then)):
            firsts = _tenths(latest)
    edges = seen[firsts] / resolution
    ends = [None, *_rounded(own.values_at(edges)), None]
    return [Bin(low, high) for low, high in pairwise(ends)], edges


def _shares(entries: Array, weights: Array, count: int) -> Array:
    return np.asarray(np.bincount(entries, weights, count) / weights.sum())


def _tenths(shares: Array) -> Array:
    """The first band of each bin but the lowest. A heavy band is a bin of its own."""
    below = np.cumsum(shares) - shares
    nearest = np.searchsorted(below + shares / 2, np.arange(1, 10) / 10)
    heavy = np.flatnonzero(shares > 0.2)
    firsts = np.unique(np.concatenate([nearest, heavy, heavy + 1]))
    return firsts[(firsts > 0) & (firsts < len(shares))]


def _rounded(values: Array) -> list[float]:
    """To four digits, or to as many more as tell them apart."""
    tries = ([float(f"{value:.{digits}g}") for value in values] for digits in range(4, 11))
    return next((one for one in tries if len(set(one)) == len(one)), values.tolist())
