"""What the checks know of one group: its daily summary, and that of any baseline."""

import datetime as dt
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from scoresql._judge.bands import Array, Bands
from scoresql._judge.counts import Counts
from scoresql._judge.segments import Segments
from scoresql._judge.shares import Shares
from scoresql._judge.values import Values
from scoresql._model.horizon import Maturity
from scoresql._model.period import LENGTHS, Period
from scoresql._model.probabilities import are_probabilities

_FAR_ODDS, _TOP = 12, 0.03
EPOCH = dt.date(1970, 1, 1).toordinal()


def date_of(day: Any) -> dt.date:
    return dt.date.fromordinal(int(day))


class Absent(NamedTuple):
    """What is known of a group that has no rows to judge."""

    last: dt.date | None = None
    undated: float = 0
    is_in_baseline: bool = False


class Repeats(NamedTuple):
    """What only the rows themselves can tell of duplicates."""

    # By day, for the latest ones: the rows that repeat an id. It is None without an `id`.
    ids: Mapping[int, float] | None = None
    # The keys that the table of labels holds more than once.
    keys: float = 0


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
    # By numeric feature, and under None for the score.
    values: Mapping[str | None, Values] = field(default_factory=dict)
    # By categorical feature.
    segments: Mapping[str, Segments] = field(default_factory=dict)
    # For each day, the weight of each class under the threshold and from it.
    decisions: Array | None = None
    repeats: Repeats = field(default_factory=Repeats)
    # From `known`: the days that are left out, and whether the first day is one of a deployment.
    unjudged: Array = field(default_factory=lambda: np.zeros(0, int))
    is_restarted: bool = False

    @property
    def unit(self) -> str:
        return self.period.every if self.period else "period"

    @property
    def least_history(self) -> int:
        """So many periods show what is usual: a whole week of days, or three longer ones."""
        return 2 if self.is_restarted else 7 if self.unit == "day" and self.is_dense else 3

    @cached_property
    def is_dense(self) -> bool:
        """Does the model score on several days of a week, and not in batches?"""
        return len(self.days) < 3 or np.median(np.diff(self.days)) < 7

    @property
    def period_days(self) -> int:
        """The length of the latest period."""
        return int(np.ptp(self.first_day_of(self.number_of(self.days[-1]) + np.arange(2))))

    @property
    def least_days(self) -> int:
        """So many days with rows show what is usual."""
        return 2 if self.is_restarted else 7 if self.is_dense else 3

    @cached_property
    def has_probabilities(self) -> bool:
        """As most of the earlier days have, whatever has become of the later ones."""
        scored = self.daily[self.daily.scored > 0]
        early = scored[: len(scored) // 2 + 1]
        return 2 * sum(map(are_probabilities, early.lowest, early.highest)) >= len(early)

    def levels_at(self, places: Array) -> Array:
        """The scores at these places of the bands, as log odds if they are probabilities."""
        if self.has_probabilities:
            return np.asarray((places - 1000).clip(-_FAR_ODDS, _FAR_ODDS))
        return self.scores.values_at(places).clip(-1e30, 1e30)

    @cached_property
    def _early_scores(self) -> Bands:
        """Those of the first half of the days, which a fault has not reached."""
        return self.scores[self.scores.days <= np.median(self.scores.days)]

    @property
    def deviation_of_levels(self) -> float:
        early = self._early_scores
        return float(np.cov(self.levels_at(early.places), aweights=early.weights, ddof=0) ** 0.5)

    def is_in_top(self, places: Array) -> Array:
        """Do these places lie among the highest 3% of the earlier days' scores?"""
        sign = 1 if self.higher_is_positive else -1
        early = self._early_scores
        own, given = (sign * np.floor(one * early.coarsest) for one in (early.places, places))
        order = np.argsort(-own)
        edge = own[order][
            np.searchsorted(early.weights[order].cumsum(), _TOP * early.weights.sum())
        ]
        return np.asarray(given >= edge)

    def start_of_day(self, place: int) -> dt.date:
        return date_of(self.first_day_of(self.number_of(self.days[place])))

    def number_of(self, days: Any) -> Any:
        """That of each day's period. Neighbouring periods differ by 1."""
        unit, length = LENGTHS.get(self.unit, ("day", 1))
        if unit == "day":
            return (days - 1) // length
        return np.asarray(days - EPOCH).astype("M8[D]").astype("M8[M]").astype(int) // length

    def first_day_of(self, numbers: Any) -> Any:
        unit, length = LENGTHS.get(self.unit, ("day", 1))
        if unit == "day":
            return numbers * length + 1
        return np.asarray(numbers * length).astype("M8[M]").astype("M8[D]").astype(int) + EPOCH

    @cached_property
    def _firsts(self) -> Array:
        return np.unique(self.number_of(self.days), return_index=True)[1]

    def by_period(self, daily: Array) -> Array:
        return np.add.reduceat(daily, self._firsts)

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
    def period_of_bands(self) -> Array:
        return np.searchsorted(self.starts, self.scores.days, "right") - 1

    @cached_property
    def areas(self) -> Array:
        """Each period's AUC, or NaN."""
        return self._turned(self.scores.areas(self.period_of_bands, len(self.starts)))

    def area(self, places: Array) -> float:
        """The AUC of all rows of these periods together."""
        chosen = self.scores[np.isin(self.period_of_bands, places)]
        return float(self._turned(chosen.areas(np.zeros_like(chosen.days), 1))[0])

    def _turned(self, areas: Array) -> Array:
        return areas if self.higher_is_positive else 1 - areas

    def between(self, first: int, end: int) -> "History":
        """The days from `first` to just before `end`."""
        return self.on((first <= self.days) & (self.days < end))

    def on(self, kept: Array) -> "History":
        if kept.all():
            return self
        return replace(
            self,
            days=self.days[kept],
            daily=self.daily[kept],
            scores=self.scores[kept[np.searchsorted(self.days, self.scores.days)]],
            daily_shares={name: one[kept] for name, one in self.daily_shares.items()},
            values={name: one[kept] for name, one in self.values.items()},
            segments={name: one[kept] for name, one in self.segments.items()},
            decisions=None if self.decisions is None else self.decisions[kept],
        )
