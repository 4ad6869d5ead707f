"""The rule for what either is so on a day or is not, such as a feature that has one value."""

from typing import NamedTuple

import numpy as np

from scoresql._judge.bands import Array
from scoresql._judge.findings import Status

# After so many days, a new state is the usual one.
LONGEST_RUN = 90
# What is so on a larger share of the days belongs to the model's ways.
_COMMON = 0.1
_RARE = 0.002


class Run(NamedTuple):
    """The latest days in a row that are odd, and those before them, by their places."""

    days: Array
    earlier: Array
    status: Status


def spells_of(flags: Array) -> Array:
    """A row for each spell of true flags: its first place, and the one after its last."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def odd_run(is_odd: Array, is_judged: Array, least_days: int, is_plain: Array) -> Run | None:
    """It fails if the earlier days make it very unlikely, which as a rule takes two days in a row.
    One is enough if that day `is_plain`: beyond doubt, and no earlier day was odd."""
    places = np.flatnonzero(is_judged)
    flags = is_odd[places]
    if flags.all() or not flags[-1]:
        return None
    first = np.flatnonzero(~flags)[-1] + 1
    if first < least_days or len(flags) - first > LONGEST_RUN:
        return None
    lengths = np.sort(np.diff(spells_of(flags[:first]))[:, 0])
    # One old outage is no rhythm.
    count = lengths[:-1].sum()
    if count > _COMMON * first or lengths.sum() > first / 2:
        return None
    # Odd days come in spells, so a further day counts as much as the earlier spells say.
    enters = (len(lengths) + 0.5) / (first + 1)
    stays = max(enters, (count - len(lengths[:-1])) / (count + 1))
    is_rare = enters * stays ** (len(flags) - first - 1) < _RARE
    is_rare |= len(lengths) <= (len(flags) - first > 1) and is_plain[places[first:]].any()
    return Run(places[first:], places[:first][~flags[:first]], "fail" if is_rare else "warn")
