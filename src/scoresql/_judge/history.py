"""What the checks know of one group: its daily summary, and that of any baseline."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from scoresql._judge.bands import Array, Bands
from scoresql._judge.shares import Shares
from scoresql._model.horizon import Maturity
from scoresql._model.period import LENGTHS, Period

_EPOCH = dt.date(1970, 1, 1).toordinal()


class _Field:
    """A number, or an array with one for each day or period."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._place = _FIELDS.setdefault(name, len(_FIELDS))

    def __get__(self, counts: "Counts", _: type) -> Any:
        return counts.values[self._place]


_FIELDS: dict[str, int] = {}


@dataclass(frozen=True)
class Counts:
    """Of some rows, or of each of some days. The first three count rows, and the rest weights."""

    values: Array

    rows, scored, labelled = _Field(), _Field(), _Field()
    total, positives, negatives = _Field(), _Field(), _Field()
    total_squares, positive_squares, negative_squares = _Field(), _Field(), _Field()
    # The labelled rows' sums of p and of p (1 - p), where p is the score, clipped to [0, 1].
    expected, expected_variance = _Field(), _Field()
    # The sums of the scores and their squares, and that of the labelled rows' scores.
    scores, squared_scores, labelled_scores = _Field(), _Field(), _Field()
    lowest, highest = _Field(), _Field()

    @classmethod
    def of(cls, **arrays: Array) -> Self:
        return cls(np.array([arrays[name] for name in _FIELDS], float))

    def __len__(self) -> int:
        return int(self.values.shape[1])

    def __getitem__(self, chosen: Array | slice) -> "Counts":
        return Counts(self.values[:, chosen])

    def sum(self) -> "Counts":
        sums = self.values.sum(1)
        sums[-2:] = self.lowest.min(initial=np.inf), self.highest.max(initial=-np.inf)
        return Counts(sums)

    def added(self, firsts: Array) -> "Counts":
        """The sum of each run that begins at one of `firsts`."""
        sums = np.add.reduceat(self.values[:-2], firsts, 1)
        ends = np.minimum.reduceat(self.lowest, firsts), np.maximum.reduceat(self.highest, firsts)
        return Counts(np.vstack([sums, *ends]))

    @property
    def effective_positives(self) -> Any:
        return effective_size(self.positives, self.positive_squares)

    @property
    def effective_negatives(self) -> Any:
        return effective_size(self.negatives, self.negative_squares)

    @property
    def effective_labelled(self) -> Any:
        squares = self.positive_squares + self.negative_squares
        return effective_size(self.positives + self.negatives, squares)

    @property
    def smaller_class(self) -> Any:
        return np.minimum(self.effective_positives, self.effective_negatives)


def effective_size(weight: Any, squares: Any) -> Any:
    return weight / (squares + (squares == 0)) * weight * (squares > 0)


def date_of(day: Any) -> dt.date:
    return dt.date.fromordinal(int(day))


@dataclass(frozen=True, eq=False)
class History:
    """Days are ordinal numbers, and those without rows are left out. Without a Period, all rows
    are of the day 1. The checks know a period by its place among those that have rows."""

    days: Array
    daily: Counts
    scores: Bands
    # By feature, and under None for the score.
    daily_shares: Mapping[str | None, Shares]
    higher_is_positive: bool = True
    baseline: "History | None" = None
    period: Period | None = None
    as_of: dt.date = dt.date.max
    horizon: Maturity | None = None

    @property
    def unit(self) -> str:
        return self.period.every if self.period else "period"

    @property
    def least_history(self) -> int:
        """So many periods show what is usual: a whole week of days, or three longer ones."""
        return 7 if self.unit == "day" else 3

    def number_of(self, days: Any) -> Any:
        """That of each day's period. Neighbouring periods differ by 1."""
        unit, length = LENGTHS.get(self.unit, ("day", 1))
        if unit == "day":
            return (days - 1) // length
        return np.asarray(days - _EPOCH).astype("M8[D]").astype("M8[M]").astype(int) // length

    def first_day_of(self, numbers: Any) -> Any:
        unit, length = LENGTHS.get(self.unit, ("day", 1))
        if unit == "day":
            return numbers * length + 1
        return np.asarray(numbers * length).astype("M8[M]").astype("M8[D]").astype(int) + _EPOCH

    @cached_property
    def _firsts(self) -> Array:
        return np.unique(self.number_of(self.days), return_index=True)[1]

    @cached_property
    def starts(self) -> Array:
        return np.asarray(self.first_day_of(self.number_of(self.days[self._firsts])))

    def start(self, place: int | None) -> dt.date | None:
        return date_of(self.starts[place]) if self.period and place is not None else None

    @cached_property
    def periods(self) -> Counts:
        return self.daily.added(self._firsts)

    @cached_property
    def counts(self) -> Counts:
        return self.daily.sum()

    def shares(self, feature: str | None) -> Shares:
        return self.daily_shares[feature].added(self._firsts)

    @cached_property
    def _period_of_bands(self) -> Array:
        return np.searchsorted(self.starts, self.scores.days, "right") - 1

    @cached_property
    def areas(self) -> Array:
        """Each period's AUC, or NaN."""
        return self._turned(self.scores.areas(self._period_of_bands, len(self.starts)))

    def area(self, places: Array) -> float:
        """The AUC of all rows of these periods together."""
        chosen = self.scores[np.isin(self._period_of_bands, places)]
        return float(self._turned(chosen.areas(np.zeros_like(chosen.days), 1))[0])

    def _turned(self, areas: Array) -> Array:
        return areas if self.higher_is_positive else 1 - areas

    def between(self, first: int, end: int) -> "History":
        """The days from `first` to just before `end`."""
        kept = (first <= self.days) & (self.days < end)
        if kept.all():
            return self
        return replace(
            self,
            days=self.days[kept],
            daily=self.daily[kept],
            scores=self.scores[(first <= self.scores.days) & (self.scores.days < end)],
            daily_shares={name: one[kept] for name, one in self.daily_shares.items()},
        )
