"""Has a column got values that it should not have? A broken feed looks unlike a moving population:
its values leave their range or their size at a stroke, or one value takes over."""

from collections.abc import Iterator

from scoresql._judge.checks.values import categories, ranges, sizes, stuck
from scoresql._judge.claims import Kind, about
from scoresql._judge.findings import Finding, Standard, worst
from scoresql._judge.history import History
from scoresql._judge.values import FEWEST_ROWS

_USUAL = Kind("{subject} has its usual values")
_TOO_FEW = Kind("There are too few earlier rows to show what is usual")


def judged(history: History, standard: Standard, feature: str | None) -> Finding:
    values = history.values.get(feature)
    if values and values.sizes.sum() < FEWEST_ROWS:
        return Finding("waiting", _TOO_FEW())
    if values:
        found = [
            None if feature else ranges.improbable(history, standard),
            stuck.in_all_rows(history, standard, feature),
            *sizes.changed(history, standard, feature, None),
            ranges.in_all_rows(history, standard, feature),
            *ranges.clipped(history, feature, None),
            ranges.against_baseline(history, standard, feature),
        ]
    else:
        found = [
            check(history, str(feature)) for check in (categories.taken_over, categories.respelled)
        ]
    if len(history.days) > history.least_days or history.baseline:
        found.append(Finding("ok", _USUAL(**about(feature)), 0, 0))
    return worst([*found, Finding("waiting", _TOO_FEW())])


def inside(history: History, standard: Standard, feature: str | None) -> Iterator[Finding]:
    for segments in history.segments.values():
        if segments.feature == feature and not categories.taken_over(history, feature):
            yield from categories.lost_and_new(history, segments)
        yield from stuck.inside(history, segments, feature)
        if feature in history.values and history.values[feature].sizes.any():
            yield from sizes.changed(history, standard, feature, segments)
            yield from ranges.inside(history, segments, standard, feature)
            yield from ranges.clipped(history, feature, segments)
