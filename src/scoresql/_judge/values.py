"""One column's rows by day and narrow band, in which the checks look for a broken feed."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from scoresql._judge.bands import Array

# Fewer rows than this bear no claim about a column's values.
FEWEST_ROWS = 20


class Profile(NamedTuple):
    """Of a feature. Each array has a row for each day, and a column for each segment."""

    filled: Array
    means: Array
    lowest: Array
    highest: Array


@dataclass(frozen=True)
class Values:
    """The tables have a row for each day, and a column for each band that ever had rows."""

    # The effective number of rows, their mean value, and whether they all have that value.
    rows: Array
    means: Array
    is_one_value: Array
    lowest: Array
    highest: Array

    def __getitem__(self, chosen: Array) -> Self:
        return replace(
            self, **{name: getattr(self, name)[chosen] for name in self.__dataclass_fields__}
        )

    @cached_property
    def sizes(self) -> Array:
        return np.asarray(self.rows.sum(1, float))

    @property
    def shares(self) -> Array:
        return np.asarray(self.rows / np.maximum(1e-30, self.sizes)[:, None])

    def quantiles(self, *shares: float) -> Array:
        """A row for each share, with each day's value."""
        reached = self.shares.cumsum(1) >= np.array(shares)[:, None, None] - 1e-9
        found = self.means[np.arange(len(self.rows)), reached.argmax(2)]
        return np.asarray(np.minimum(np.maximum(found, self.lowest), self.highest))

    def share_near(self, value: float, end: int) -> float:
        """That of the value's band, in the days before that place."""
        rows = self.rows[:end].sum(0)
        means = (self.rows * self.means).sum(0) / self.rows.sum(0).clip(1e-30)
        gaps = np.where(self.rows.any(0), np.abs(means - value), np.inf)
        return float(rows[gaps.argmin()] / (rows.sum() or 1))

    @property
    def profile(self) -> Profile:
        """Of all rows as one segment."""
        means = (self.shares * self.means).sum(1)
        return Profile(*(one[:, None] for one in (self.sizes, means, self.lowest, self.highest)))

    @cached_property
    def deviation(self) -> float:
        """The standard deviation inside a usual day, or over the days if that is far more."""
        shares, means = self.shares[self.sizes > 0], self.means[self.sizes > 0].astype(float)
        if not len(shares):
            return 0
        middles = (shares * means).sum(1)
        inside = np.sqrt((shares * (means - middles[:, None]) ** 2).sum(1))
        # The earlier days, which a fault has not reached.
        early = slice(len(shares) // 2 + 1)
        return float(
            max(
                np.median(inside[early]),
                np.median(np.abs(np.diff(middles, prepend=middles[0]))[early]),
            )
        )
