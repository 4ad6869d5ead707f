"""Has a column changed its size, as it does with its unit?"""

from collections.abc import Iterator

import numpy as np

from scoresql._judge.bands import Array
from scoresql._judge.claims import Claim, Kind, about, broken
from scoresql._judge.findings import Finding, Standard, capped
from scoresql._judge.history import History
from scoresql._judge.segments import Departure, Segments, departures
from scoresql._judge.values import FEWEST_ROWS

# No population does this overnight: grow or shrink by such a factor, or move by so many of its own
# standard deviations. A smaller factor counts if it has moved the mean and the range alike.
_FACTOR, _EXACT_FACTOR, _DEVIATIONS = 3, 1.3, 2
_SWINGS = 5

_WHERE = "{segment:for} since {since}{part}"
_RESCALED = broken("{subject} is about {factor} its usual size" + _WHERE, "out_of_range")
_MOVED = broken(
    "{subject} has jumped from a mean of {was:number} to {now:number}" + _WHERE, "out_of_range"
)
_TIMES, _FRACTION = Kind("{factor:number} times"), Kind("1/{factor:number} of")
_PART = Kind(" ({share:%} of the rows)")


def changed(
    history: History, standard: Standard, feature: str | None, segments: Segments | None
) -> Iterator[Finding]:
    """In the segments, or else in all rows."""
    values = history.values[feature]
    profile = segments.profiles.get(str(feature)) if segments else values.profile
    if not (feature and profile and (deviation := values.deviation)):
        return
    with np.errstate(all="ignore"):
        filled = np.where(profile.filled > 0, profile.filled, np.nan)
        widths = np.where(filled >= 5, profile.highest - profile.lowest, np.nan)
        ranges = np.log(widths), 0.5 / filled
        # The angle keeps far values from drowning all else, and is a logarithm for those.
        middle = np.nanmedian(values.profile.means[: len(filled) // 2 + 1])
        is_positive = middle > 0 and np.median(values.lowest) >= 0
        means = np.arcsinh((profile.means - middle) / deviation / 3) * 3, 1 / filled
        if is_positive:
            means = np.log(profile.means), (deviation / middle) ** 2 / filled

    def found(figures: tuple[Array, Array], size: float) -> dict[int, Departure]:
        moved = departures(*figures, size, history.least_days, standard)
        return {
            one.column: one
            for one in moved
            if one.change.is_step and one.change.is_beyond_history(_SWINGS)
        }

    step = np.log(_EXACT_FACTOR)
    of_ranges = found(ranges, step)
    of_means = found(means, min(step, np.log1p(deviation / middle)) if is_positive else 1)
    for column in of_means | of_ranges:
        mean, width = of_means.get(column), of_ranges.get(column)
        change = (mean or of_ranges[column]).change
        was, now = (
            np.average(profile.means[one.places, column], weights=filled[one.places, column])
            for one in (change.usual, change.now)
        )
        growth = width.now - width.was if width else 0
        factor = now / was if is_positive and mean else np.exp(growth)
        is_exact = is_positive and mean and width and abs(np.log(factor) - growth) < abs(growth) / 4
        is_rescaled = is_exact or abs(np.log(factor)) >= np.log(_FACTOR)
        # A few strays widen the range, and move no mean.
        if growth > 0 and not mean:
            is_rescaled &= abs(now - was) > deviation / 2 or growth > 2 * np.log(_FACTOR)
        if not (is_rescaled or (mean and abs(now - was) >= _DEVIATIONS * deviation)):
            continue
        # One day may be a storm's or a holiday's.
        if change.periods == 1 and not (
            is_exact or (mean and abs(now - was) >= 3 * _DEVIATIONS * deviation)
        ):
            continue
        segment = segments.segment(column, change.now.places, change.shift) if segments else None
        since = history.start_of_day(change.first)
        where = {
            "segment": segment,
            "since": since,
            "part": _PART(share=segment.share) if segment else "",
        }
        claim = (_RESCALED if is_rescaled else _MOVED)(
            **about(feature), **where, factor=_times(factor), was=was, now=now
        )
        # A few rows a day may be the same few cases, of which one has changed.
        is_large = segment.is_large if segment else np.nanmedian(filled) >= FEWEST_ROWS
        status = capped("fail", is_large or abs(np.log10(factor)) > 1.3)
        yield Finding(status, claim, now, was, since, abs(change.shift), segment=segment)


def _times(factor: float) -> Claim:
    large = max(factor, 1 / factor)
    rounded = float(f"{large:.{1 if large > 20 else 2}g}")
    return (_TIMES if factor > 1 else _FRACTION)(factor=rounded)
