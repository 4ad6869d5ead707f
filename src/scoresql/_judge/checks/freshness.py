"""Has the model stopped scoring?"""

import datetime as dt
from itertools import pairwise
from statistics import median

from scoresql._judge.checks.volume import Series, earlier_peers, series_of
from scoresql._judge.findings import Finding, Standard
from scoresql._judge.history import History

# Where so many rows were due, none at all is beyond chance.
_SURELY_DUE = 12
_RETIRED_DAYS, _RETIRED_PERIODS = 30, 3


def judged(history: History, standard: Standard) -> Finding:
    series, last, unit = series_of(history), max(history.days), history.unit
    silent = _silence(series)
    active = series[: len(series) - len(silent)]
    if not silent:
        return Finding("ok", f"The latest rows are from {last}.", 0, 0)
    usual = {}
    for start, _ in silent:
        peers = earlier_peers(active, start, unit, 8)
        if len(peers) >= 2 and sum(map(bool, peers)) >= 0.85 * len(peers):
            usual[start] = median(peers)
    places = [place for place, (_, rows) in enumerate(active) if rows]
    longest_pause = max((b - a - 1 for a, b in pairwise(places)), default=0)
    # Some models score in bursts, or are too new to have a rhythm.
    is_overdue = len(places) >= 3 and len(silent) > max(2, 2 * longest_pause)
    if sum(usual.values()) < _SURELY_DUE and not is_overdue:
        if len(active) < 2 * history.least_history:
            return Finding("waiting", f"No rows since {last}, but it is too new to be overdue.", 0)
        return Finding("ok", f"No rows since {last}, which is a usual pause.", 0, 0)
    missed, since = len(usual) or len(silent), min(usual, default=silent[0][0])
    size = missed / standard.limits.freshness
    sentence = (
        f"No rows have come since {last}, for {missed} {unit}{'s' if missed > 1 else ''} in which "
        "it usually scores; check the scoring job and the load of this table."
    )
    return Finding("fail" if size >= 1 else "warn", sentence, missed, 0, since, max(10, size))


def retired_since(history: History) -> dt.date | None:
    """The day of its last rows, if that is so long ago that nobody still waits for more."""
    last = max(history.days)
    is_long = (history.as_of - last).days > _RETIRED_DAYS
    return last if is_long and len(_silence(series_of(history))) > _RETIRED_PERIODS else None


def _silence(series: Series) -> Series:
    places = [place for place, (_, rows) in enumerate(series) if rows]
    return series[places[-1] + 1 :] if places else []
