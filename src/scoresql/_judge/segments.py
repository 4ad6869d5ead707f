"""The segments of a categorical feature, and the search for the one that has left the others."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self, SupportsIndex

import numpy as np

from scoresql._judge.bands import Array
from scoresql._judge.changes import Change, Series, changes, pooled
from scoresql._judge.counts import Counts
from scoresql._judge.findings import Finding, Segment, Standard
from scoresql._judge.values import Profile

# A fault is confined to a segment if the other rows have moved by less than this part of it.
_SPILL = 0.35
# Segments that hold more of the rows between them are the whole.
_MOST_ROWS = 0.85
_LATEST_DAYS = 120
# The effects of faults that mark their segment beyond doubt, where others count by their size.
GONE, STUCK, FAR = 1e9, 1e6, 1e3


@dataclass(frozen=True)
class Segments:
    """The arrays have a row for each day, and a column for each name. A last column holds the rows
    of small segments, and those that lack the feature."""

    feature: str
    names: Sequence[str]
    counts: Counts
    # AUC, or NaN; and the mean of the scores, or of their log odds if they are probabilities.
    areas: Array
    levels: Array
    # See `duplicates.evidence`.
    evenness: Array
    profiles: Mapping[str, Profile]

    def __getitem__(self, chosen: Array) -> Self:
        return replace(
            self,
            counts=self.counts[chosen],
            areas=self.areas[chosen],
            levels=self.levels[chosen],
            evenness=self.evenness[chosen],
            profiles={
                name: Profile(*(table[chosen] for table in one))
                for name, one in self.profiles.items()
            },
        )

    def counts_of(self, column: SupportsIndex) -> Counts:
        return Counts(self.counts.values[..., int(column)])

    def profile(self, feature: str | None) -> Profile | None:
        """Of another feature, or of the score."""
        if feature:
            return self.profiles.get(feature)
        return Profile(self.counts.scored, self.levels, self.counts.lowest, self.counts.highest)

    def segment(self, column: SupportsIndex, days: Array | slice, effect: float = 1) -> Segment:
        rows = self.counts.rows[days]
        share = float(rows[:, int(column)].sum() / rows.sum())
        return Segment(self.feature, self.names[int(column)], share, share * effect**2)


class Departure(NamedTuple):
    column: int
    # Of the segment's gap to the other rows.
    change: Change
    # The segment's own figure.
    was: float
    now: float


def departures(
    figures: Array, variances: Array, least_size: float, least_days: int, standard: Standard
) -> Iterator[Departure]:
    """The segments whose figure has surely changed against that of the other rows on the same day.
    Weather and seasons move all segments together, and cancel in that gap.

    A single column stands for all rows, and is compared with its own past alone.
    """
    is_known, is_whole = np.isfinite(figures) & np.isfinite(variances), figures.shape[1] == 1
    is_known[:-_LATEST_DAYS] = False
    weights = is_known / np.where(is_known, np.maximum(1e-12, variances), 1)
    figures = np.where(is_known, figures, 0)
    # Each segment has its own usual level, so that the mix of the others does not matter.
    ordered = np.sort(np.where(is_known, figures, np.inf), 0)
    usual = np.nan_to_num(
        ordered[is_known.sum(0) // 2 % len(ordered), np.arange(len(ordered.T))], posinf=0
    )
    sums = weights * (figures - usual)
    of_rest = np.maximum(0, weights.sum(1, keepdims=True) - weights)
    has_rest = of_rest > 1e-9 * weights
    of_rest = np.where(has_rest, of_rest, np.inf)
    gaps = figures - (sums.sum(1, keepdims=True) - sums) / of_rest
    is_known &= has_rest | is_whole
    noise = 1 / np.where(is_known, weights, 1) + 1 / of_rest
    columns = figures.shape[1] - (not is_whole)
    for column in np.flatnonzero(_may_have_changed(gaps, is_known / noise, least_size)[:columns]):
        days = np.flatnonzero(is_known[:, column])
        series = Series(days, gaps[days, column], noise[days, column])
        for change in changes(series, least_days, standard, columns):
            was, now = (
                float(figures[one.places, column] @ (1 / one.variances) * pooled(one)[1])
                for one in (change.usual, change.now)
            )
            spill = now - was - change.shift
            if abs(change.shift) >= least_size and abs(spill) < _SPILL * abs(now - was):
                yield Departure(int(column), change, was, now)
                break


def _may_have_changed(gaps: Array, weights: Array, least_size: float) -> Array:
    """A quick test of all columns, which spares most of them the slow one."""
    after, sums = (one[::-1].cumsum(0) for one in (weights, weights * gaps))
    before = after[-1] - after
    with np.errstate(divide="ignore", invalid="ignore"):
        shifts = np.abs(sums / after - (sums[-1] - sums) / before)
        is_sure = shifts**2 > 12 * (1 / after + 1 / before)
    return np.asarray(((shifts > 0.7 * least_size) & is_sure & (before > 0)).any(0))


def best_located(findings: Iterable[Finding | None]) -> list[Finding]:
    """A fault in one segment also shows, more faintly, in those of other features that overlap it.
    So only the feature whose segment explains the most keeps its faults."""
    faults = [(one, one.segment) for one in findings if one and one.segment and one.is_fault]
    faults.sort(key=lambda pair: (pair[0].rank[0], -pair[1].explains))
    own = [pair for pair in faults if pair[1].feature == faults[0][1].feature]
    shares = {segment.name: segment.share for _, segment in own}
    return [one for one, _ in own] if sum(shares.values()) < _MOST_ROWS else []
