"""Do labels still come? And which periods have all the labels that they will get?"""

import datetime as dt
from collections.abc import Mapping, Sequence
from itertools import permutations

from scoresql._judge.findings import Finding, Limits, Standard, graded, percent
from scoresql._judge.history import Counts, History, Sample, summed
from scoresql._model.period import shifted, start_of

# One look at a table cannot tell slow labels from labels that have stopped, so this is assumed.
_LONGEST_DELAY = {"day": 30, "week": 30, "month": 92, "quarter": 366, "year": 731}
# A period is ripe once it has this part of its group's final share of labels.
_RIPE = 0.9
_SURELY_DUE = 20


def judged(history: History, standard: Standard) -> Finding:
    assert history.period
    days = {day: counts for day, counts in sorted(history.days.items()) if counts.scored}
    if not any(counts.labelled for counts in days.values()):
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
    overdue = [day for day in days if (last - day).days > allowed]
    if found := _thinned(history, overdue, ripe[-1], usual, standard) or _of_one_class(
        history, standard
    ):
        return found
    waiting = f", and those of the last {gap} days still wait for theirs" if gap > 1 else ""
    return Finding("ok", f"{percent(usual)} of older rows have a label{waiting}.", gap, allowed)


def _thinned(
    history: History, overdue: list[dt.date], last_full: dt.date, usual: float, standard: Standard
) -> Finding | None:
    """Do the latest days that should have all their labels have far fewer than earlier ones?"""
    assert history.period
    counts = summed(history.days[day] for day in overdue[-7:] if day > last_full)
    due = usual * counts.scored
    if due < _SURELY_DUE or due - counts.labelled < max(due / 4, standard.bar() * (2 * due) ** 0.5):
        return None
    first = min(day for day in overdue if day > last_full)
    share, allowed = counts.labelled / counts.scored, longest_delay(history, standard.limits)
    sentence = (
        f"Only {percent(share)} of the rows since {first} have a label after {allowed:g} days, "
        f"against {percent(usual)} of earlier rows; check the feed of labels, or raise the limit "
        "if labels take longer."
    )
    size, since = 2 * (1 - share / usual), start_of(history.period, first)
    return Finding(graded(True, size), sentence, share, usual, since, size)


def _of_one_class(history: History, standard: Standard) -> Finding | None:
    """Such periods have no AUC, so the check of ranking would rest on older ones."""
    ripe = ripe_samples(history, standard.limits)
    ripe = [one for one in ripe if one.counts.positives + one.counts.negatives]
    for absent, other in permutations(("positives", "negatives")):
        end = max((n for n, one in enumerate(ripe, 1) if getattr(one.counts, absent)), default=0)
        before, lacking = summed(one.counts for one in ripe[:end]), ripe[end:]
        usual = getattr(before, absent) / (before.positives + before.negatives or 1)
        if usual * sum(one.counts.labelled for one in lacking) >= 2 * _SURELY_DUE:
            since = lacking[0].start
            sentence = (
                f"The labels since {since} are all {other}, where {percent(usual)} were {absent} "
                "before; check the feed of labels, and that an unknown label is NULL."
            )
            return Finding("fail", sentence, 0, usual, since, 2)
    return None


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
    # A period that has had its time will get no more labels, so half of them will do.
    due_by = max(history.days) - dt.timedelta(longest_delay(history, limits))
    return [
        sample
        for sample, share in zip(scored, fitted, strict=True)
        if share
        >= (0.5 if sample.start and shifted(history.period, sample.start, 1) <= due_by else _RIPE)
        * final
    ]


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
