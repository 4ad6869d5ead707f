"""The sums of the score and the label that the checks read."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from scoresql._judge.bands import Array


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
        """Those that are not given are 0."""
        zeros = np.zeros_like(arrays["positives"])
        return cls(np.array([arrays.get(name, zeros) for name in _FIELDS], float))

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
