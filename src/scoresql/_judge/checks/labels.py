"""Do labels still come? And which periods have all the labels that they will get?"""

import datetime as dt
from collections.abc import Mapping, Sequence

from scoresql._judge.findings import Finding, Limits, Standard, percent
from scoresql._judge.history import Counts, History, Sample, summed
from scoresql._model.period import start_of

# One look at a table cannot tell slow labels from labels that have stopped, so this is assumed.
_LONGEST_DELAY = {"day": 30, "week": 30, "month": 92, "quarter": 366, "year": 731}
# A period is ripe once it has this part of its group's final share of labels.
_RIPE = 0.9
_SURELY_DUE = 20


def judged(history: History, standard: Standard) -> Finding:
    assert history.period
    days = {day: counts for day, counts in sorted(history.days.items()) if counts.scored}
    if not history.counts.labelled or not days:
        return Finding("waiting", "No row has a label yet.")
    fitted, allowed = _falling_shares(list(days.values())), longest_delay(history, standard.limits)
    usual, last = _final_share(fitted), max(days)
    dry = [day for day, share in zip(days, fitted, strict=True) if share < 0.03 * usual]
    ripe = [day for day, share in zip(days, fitted, strict=True) if share >= _RIPE * usual]
    gap, ripening = (last - dry[0]).days + 1 if dry else 0, (last - ripe[-1]).days
    is_sure = usual * summed(days[day] for day in dry).scored >= _SURELY_DUE
    # Labels that trickle in over weeks do not all wait for weeks more.
    if is_sure and (gap > allowed or (gap > allowed / 2 and ripening > 1.25 * allowed)):
        sentence = (
            f"The rows of the last {gap} days, since {dry[0]}, have next to no labels, against "
            f"{percent(usual)} of earlier rows; check the feed of labels, or raise the limit if "
            f"labels take more than {allowed:g} days."
        )
        since = start_of(history.period, dry[0])
        return Finding("fail", sentence, gap, allowed, since, max(1, gap / allowed))
    waiting = f", and those of the last {gap} days still wait for theirs" if gap > 1 else ""
    return Finding("ok", f"{percent(usual)} of older rows have a label{waiting}.", gap, allowed)


def longest_delay(history: History, limits: Limits) -> float:
    return limits.labels or _LONGEST_DELAY[history.unit]


def ripe_samples(history: History, limits: Limits) -> list[Sample]:
    """Positives are often known sooner than negatives, so other periods have too many of them."""
    scored = [sample for sample in history.samples if sample.counts.scored]
    if not history.period or not history.counts.labelled:
        return scored
    fitted = _falling_shares([sample.counts for sample in scored])
    final, age = _final_share(fitted), _age(history.days)
    # A young model's oldest periods may not be ripe either.
    if final < _RIPE and age < 1.5 * longest_delay(history, limits):
        return []
    return [sample for sample, share in zip(scored, fitted, strict=True) if share >= _RIPE * final]


def _age(days: Mapping[dt.date, Counts]) -> int:
    return (max(days) - min(days)).days


def _falling_shares(periods: Sequence[Counts]) -> list[float]:
    """The labelled shares, smoothed so that they never rise, by pooling adjacent violators."""
    blocks: list[tuple[float, float, int]] = []
    for counts in periods:
        labelled, rows, length = counts.labelled, counts.scored, 1
        while blocks and blocks[-1][0] / blocks[-1][1] <= labelled / rows:
            earlier = blocks.pop()
            labelled, rows, length = labelled + earlier[0], rows + earlier[1], length + earlier[2]
        blocks.append((labelled, rows, length))
    return [labelled / rows for labelled, rows, length in blocks for _ in range(length)]


def _final_share(fitted: Sequence[float]) -> float:
    """That of old periods, though not of the very first, which the smoothing leaves noisy."""
    labelled = [share for share in fitted if share > 0.03 * fitted[0]]
    return labelled[len(labelled) // 6]
