"""One column's rows in the narrow bands of the daily summary, and the AUC that those give."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
NEGATIVE, POSITIVE, UNLABELLED = range(3)


@dataclass(frozen=True)
class Bands:
    """Each array has an entry for each day, class and band that has rows."""

    days: Array
    classes: Array
    # The mean place of the rows on the scale of metrics/monitoring/summary/places.
    places: Array
    weights: Array
    is_one_value: Array
    # Bands to a unit of the scale. Days that could not be counted again may have fewer.
    finest: int
    coarsest: int
    is_score: bool

    def __getitem__(self, chosen: Array) -> Self:
        arrays = self.days, self.classes, self.places, self.weights, self.is_one_value
        days, classes, places, weights, is_one_value = (one[chosen] for one in arrays)
        scale = self.finest, self.coarsest, self.is_score
        return type(self)(days, classes, places, weights, is_one_value, *scale)

    def values_at(self, places: Array) -> Array:
        with np.errstate(over="ignore", divide="ignore"):
            values = np.sign(places) * np.exp(np.abs(places) - 1000)
            if not self.is_score:
                return np.asarray(values)
            ranges = [places >= 2000, places > 1400, places > 0]
            return np.select(ranges, [np.exp(places - 2000), 1, 1 / (1 + 1 / values)], values)

    def areas(self, keys: Array, count: int) -> Array:
        """The AUC of the entries that have each key from 0 up, or NaN.

        Inside one band, the gap between the classes' mean places says which is ahead.
        """
        is_labelled = self.classes != UNLABELLED
        own, keys = self[is_labelled], keys[is_labelled]
        totals = np.bincount(2 * keys + own.classes, own.weights, 2 * count).reshape(count, 2)
        if not len(keys):
            return np.full(count, np.nan)
        bands, offsets = np.divmod(own.places * own.finest, 1)
        bands = (bands - bands.min()).astype(np.int64)
        width = bands.max() + 1
        cells, entries = np.unique(keys * width + bands, return_inverse=True)
        shares = own.weights / totals[keys, own.classes]

        def summed(values: Array) -> Array:
            sums = np.bincount(2 * entries + own.classes, values, 2 * len(cells))
            return sums.reshape(-1, 2).T

        sizes = summed(shares)
        means = summed(shares * offsets) / (sizes + 1e-300)
        squares = summed(shares * (offsets**2 + ~own.is_one_value / 12)) / (sizes + 1e-300)
        spread = np.sqrt(6 * np.maximum(1e-9, (squares - means**2).sum(0)))
        ahead = np.clip(0.5 + (means[POSITIVE] - means[NEGATIVE]).round(9) / spread, 0, 1)
        keys, (negatives, positives) = cells // width, sizes
        below = np.cumsum(negatives) - negatives
        below -= below[np.searchsorted(keys, keys)]
        areas = np.bincount(keys, positives * (below + ahead * negatives), count)
        return np.where(totals.all(1), np.clip(areas, 0, 1), np.nan)
