"""The summary as it is counted and stored, and as the arrays that the checks read."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from scoresql._judge.bands import NEGATIVE, POSITIVE, UNLABELLED, Array, Bands
from scoresql._judge.checks.duplicates import evidence
from scoresql._judge.counts import Counts, effective_size
from scoresql._judge.history import History
from scoresql._judge.segments import Segments
from scoresql._judge.shares import Bin, Shares
from scoresql._judge.values import Profile, Values

Group = tuple[Hashable, ...]
# Of a line, which holds the rows of one segment and label. Several lines may do so, and add up.
LINE = [
    "segment",
    "label",
    "row_count",
    "n",
    "total",
    "total_squares",
    "chances",
    "lowest",
    "highest",
    "bands",
]
# The chance that two rows of a day share a band of several values, from which bands are too wide.
_CROWDED_SCORES, _CROWDED_VALUES = 0.06, 0.2
_FEWEST_ROWS, _MOST_BANDS = 50, 200
_SMALLEST_SEGMENT, _MOST_SEGMENTS = 0.01, 25


class Entry(NamedTuple):
    """One part of the summary, of one group and day."""

    checksums: Sequence[float]
    resolution: int
    lines: Sequence[Sequence[Any]]


# By the day's ordinal number.
Entries = dict[int, Entry]


@dataclass(frozen=True)
class Lines:
    """One group's lines of one part, with an entry for each in every array."""

    days: Array
    segments: Sequence[str | None]
    classes: Array
    rows: Array
    filled: Array
    total: Array
    squares: Array
    chances: Array
    lowest: Array
    highest: Array
    bands: Bands
    line_of_bands: Array

    @classmethod
    def of(cls, entries: Mapping[int, Entry], is_score: bool) -> "Lines":
        found = [(day, one.resolution, *line) for day, one in entries.items() for line in one.lines]
        days, resolutions, segments, labels, *figures, texts = (
            zip(*found, strict=True) if found else [()] * 12
        )
        rows, filled, total, squares, chances, lowest, highest = np.array(figures, float)
        is_weighted = np.isfinite(squares)
        total, squares = (
            np.where(is_weighted, np.nan_to_num(one), rows) for one in (total, squares)
        )
        kinds = list(map(_class_of, labels))
        lines = np.repeat(np.arange(len(texts)), [(one.count(" ") + 1) // 2 for one in texts])
        # Oracle writes the session's decimal mark.
        text = " ".join(texts).replace(",", ".").strip()
        numbers = np.fromstring(text, float if is_weighted.any() else np.int64, sep=" ")
        codes, weights = numbers[::2].astype(np.int64), numbers[1::2].astype(float)
        places = (codes // 10 + 0.5) / 100 / np.array(resolutions)[lines]
        ordinals, classes = np.array(days, np.int32), np.array(kinds, np.int8)
        scale = max(resolutions, default=1), min(resolutions, default=1), is_score
        bands = Bands(ordinals[lines], classes[lines], places, weights, codes % 10 == 1, *scale)
        filled, chances = np.nan_to_num(filled), np.nan_to_num(chances)
        sums = rows, filled, total, squares, chances
        return cls(ordinals, segments, classes, *sums, lowest, highest, bands, lines)

    def _of_lines(self, values: Array) -> Array:
        return np.bincount(self.line_of_bands, values, len(self.days))

    def _of_days(self, days: Array, values: Array) -> Array:
        return _cells(days, self.days, np.zeros_like(self.days), 1, values)[:, 0]

    @property
    def _rows_per_weight(self) -> Array:
        return np.asarray(
            effective_size(self.total, self.squares) / (self.total + (self.total == 0))
        )

    @property
    def is_crowded(self) -> bool:
        """Would narrower bands show much more, without being too many?"""
        rows = self.bands.weights * self._rows_per_weight[self.line_of_bands]
        shared = self._of_lines(rows * (rows - 1).clip(0) * ~self.bands.is_one_value)
        sizes = self._of_lines(rows)
        pairs, limit = (
            sizes * (sizes - 1).clip(0),
            _CROWDED_SCORES if self.bands.is_score else _CROWDED_VALUES,
        )
        is_any = np.any((shared > 1.5 * limit * pairs) & (sizes >= _FEWEST_ROWS))
        is_few = len(rows) < _MOST_BANDS * len(sizes)
        return bool(is_few and (is_any or shared.sum() > limit * pairs.sum()))

    def counts(self, days: Array, columns: Array | None = None, width: int = 1) -> Counts:
        """Of the score, and with `columns` in the one that each line has. The sums that serve
        only as a spread or a sign come from the bands."""
        bands = self.bands
        values = bands.values_at(bands.places).clip(-1e50, 1e50)
        chances, total = values.clip(0, 1), self._of_lines(bands.weights)
        squares = self.squares * (total / (self.total + (self.total == 0)))
        scores, is_labelled = self._of_lines(bands.weights * values), self.classes != UNLABELLED
        sums = {
            "rows": self.rows,
            "scored": self.filled,
            "labelled": self.filled * is_labelled,
            "total": total,
            "total_squares": squares,
            "expected": self.chances * is_labelled,
            "expected_variance": self._of_lines(bands.weights * chances * (1 - chances))
            * is_labelled,
            "scores": scores,
            "squared_scores": self._of_lines(bands.weights * values**2),
            "labelled_scores": scores * is_labelled,
        }
        for name, kind in {"positive": POSITIVE, "negative": NEGATIVE}.items():
            sums[f"{name}s"] = total * (self.classes == kind)
            sums[f"{name}_squares"] = squares * (self.classes == kind)
        own = np.zeros_like(self.days) if columns is None else columns
        tables = {name: _cells(days, self.days, own, width, one) for name, one in sums.items()}
        counts = Counts.of(**tables, **self._extremes(days, own, width))
        return Counts(counts.values[..., 0]) if columns is None else counts

    def _extremes(self, days: Array, columns: Array, width: int) -> dict[str, Array]:
        lowest, highest = np.full((2, len(days), width), [[[np.inf]], [[-np.inf]]])
        kept = np.isin(self.days, days)
        cells = np.searchsorted(days, self.days[kept]), columns[kept]
        np.fmin.at(lowest, cells, self.lowest[kept])
        np.fmax.at(highest, cells, self.highest[kept])
        return {"lowest": lowest, "highest": highest}

    def values(self, days: Array) -> Values:
        bands = self.bands
        seen, columns = np.unique(np.floor(bands.places * bands.coarsest), return_inverse=True)
        rows = bands.weights * self._rows_per_weight[self.line_of_bands]

        def table(values: Array) -> Array:
            return _cells(days, bands.days, columns, len(seen) or 1, values)

        sizes = table(rows)
        means = table(rows * bands.values_at(bands.places).clip(-1e30, 1e30)) / (sizes + 1e-300)
        ends = self._extremes(days, np.zeros_like(self.days), 1).values()
        return Values(
            sizes.astype(np.float32),
            means.astype(np.float32 if bands.coarsest < 100 else float),
            (sizes > 0) & (table(1.0 * ~bands.is_one_value) == 0),
            *(end[:, 0].clip(-1e30, 1e30) for end in ends),
        )

    def in_segments(self, history: History, feature: str, profiles: Entries) -> Segments:
        """The largest, be it in all days or in the latest."""
        days, bands = history.days, self.bands
        names, columns = np.unique([name or "" for name in self.segments], return_inverse=True)
        rows = _cells(days, self.days, columns, len(names) or 1, self.rows)
        shares = np.maximum(*(one.sum(0) / (one.sum() or 1) for one in (rows, rows[-3:])))
        large = [
            one for one in np.argsort(-shares[: len(names)]) if shares[one] >= _SMALLEST_SEGMENT
        ]
        places = {
            str(names[one]): n
            for n, one in enumerate([one for one in large if names[one]][:_MOST_SEGMENTS])
        }
        width = len(places) + 1
        columns = np.array([places.get(name, width - 1) for name in names], int)[columns]
        counts, own = self.counts(days, columns, width), columns[self.line_of_bands]
        kept = np.isin(bands.days, days)
        cells = np.searchsorted(days, bands.days[kept]) * width + own[kept]
        areas = bands[kept].areas(cells, len(days) * width).reshape(-1, width)
        levels = _cells(
            days, bands.days, own, width, bands.weights * history.levels_at(bands.places)
        )
        return Segments(
            feature,
            list(places),
            counts,
            areas if history.higher_is_positive else 1 - areas,
            levels / np.where(counts.total, counts.total, np.nan),
            evidence(bands.weights[kept], cells, len(days) * width).reshape(-1, width),
            _profiles(days, places, profiles),
        )

    def in_bins(self, days: Array, bins: Sequence[Bin], edges: Array) -> Shares:
        bands = self.bands
        places = np.searchsorted(edges, bands.places)
        weights = _cells(days, bands.days, places, len(bins), bands.weights)
        return self._shares(days, bins, weights, self.rows - self.filled)

    def by_segment(self, days: Array, categories: Sequence[str]) -> Shares:
        numbers = {name: place for place, name in enumerate(categories)}
        places = np.array([numbers.get(name or "", 0) for name in self.segments], int)
        is_missing = np.array([name is None for name in self.segments], bool)
        bins = [Bin(category=name) for name in categories] or [Bin()]
        weights = _cells(days, self.days, places, len(bins), self.total * ~is_missing)
        return self._shares(days, bins, weights, self.rows * is_missing)

    def _shares(self, days: Array, bins: Sequence[Bin], weights: Array, missing: Array) -> Shares:
        total, squares = self._of_days(days, self.total), self._of_days(days, self.squares)
        per_weight = total / (squares + (squares == 0))
        tallies = np.column_stack([self._of_days(days, missing), self._of_days(days, self.rows)])
        return Shares(bins, weights * per_weight[:, None], tallies)


def _profiles(days: Array, columns: Mapping[str, int], entries: Entries) -> dict[str, Profile]:
    """Of each feature. They are NaN on the days that were counted without it."""
    alike: dict[tuple[str, ...], list[Sequence[Any]]] = {}
    for place, day in enumerate(days.tolist()):
        for segment, features, *figures in entries[day].lines if day in entries else ():
            if segment in columns:
                alike.setdefault(tuple(features), []).append([place, columns[segment], *figures])
    found: dict[str, Array] = {}
    for features, lines in alike.items():
        table = np.array(lines, float).T
        for number, name in enumerate(features):
            own = found.setdefault(name, np.full((4, len(days), len(columns) + 1), np.nan))
            own[:, table[0].astype(int), table[1].astype(int)] = table[2 + 4 * number :][:4]
    return {name: Profile(*tables) for name, tables in found.items()}


def decisions(days: Array, entries: Entries) -> Array:
    found = np.zeros((len(days), 2, 3))
    for place, day in enumerate(days.tolist()):
        for is_flagged, label, weight in entries[day].lines if day in entries else ():
            found[place, int(is_flagged), _class_of(label)] += float(weight or 0)
    return found


def _class_of(label: Any) -> int:
    return UNLABELLED if label is None else POSITIVE if label == 1 else NEGATIVE


def _cells(days: Array, own_days: Array, columns: Array, width: int, values: Array) -> Array:
    """The sums of the values in a row for each of `days`. Those of other days are left out."""
    rows = np.searchsorted(days, own_days).clip(max=len(days) - 1)
    sums = np.bincount(rows * width + columns, values * (days[rows] == own_days), len(days) * width)
    return sums.reshape(-1, width)
