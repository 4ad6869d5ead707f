"""Every check on every group, worst first."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from scoresql._judge.checks import calibration, freshness, labels, missing, ranking, shift, volume
from scoresql._judge.findings import SKIPPED, WORST_FIRST, Finding, Limits, Standard, Status
from scoresql._judge.history import History
from scoresql._judge.maturity import on_mature_labels
from scoresql._metrics.request import group_name

Check = Callable[[History, Standard], Finding]
# What changed before so many periods is the usual state of things.
_HORIZON = 366


@dataclass(frozen=True)
class Verdict:
    """A finding, with what it is about."""

    group: Mapping[str, Any]
    check: str
    feature: str | None
    finding: Finding

    @property
    def name(self) -> str:
        return group_name(self.group, list(self.group))

    @property
    def message(self) -> str:
        return f"{self.name}: {self.finding.sentence}" if self.group else self.finding.sentence

    @property
    def row(self) -> tuple[Any, ...]:
        found = self.finding
        figures = (None if one is None else float(one) for one in (found.value, found.expected))
        about = (self.check, self.feature, found.status, found.since)
        return (*self.group.values(), *about, *figures, self.message)


def judged(
    groups: Sequence[tuple[Mapping[str, Any], History]],
    features: Sequence[str],
    limits: Limits,
    skipped: Mapping[str, str],
) -> list[Verdict]:
    """`skipped` maps the checks that cannot be made to the reason."""
    checks = list(_checks(features))
    standard = Standard(limits, len(groups) * sum(name not in skipped for name, *_ in checks) or 1)
    ends = [freshness.retired_since(one) if one.period else None for _, one in groups]
    verdicts = []
    for (group, history), end in zip(groups, ends, strict=True):
        recent = history.between(history.starts[-_HORIZON:][0], history.days[-1] + 1)
        for name, feature, check in checks:
            if name in skipped and not (feature and name == "missing"):
                finding = Finding("waiting", SKIPPED(reason=skipped[name]))
            elif end and not (name == "freshness" and freshness.stopped_with_all(end, ends)):
                finding = Finding("ok", freshness.RETIRED(last=end))
            else:
                finding = check(recent, standard)
            verdicts.append(Verdict(group, name, feature, finding))
    return sorted(verdicts, key=lambda verdict: verdict.finding.rank)


def by_group(verdicts: Sequence[Verdict]) -> list[list[Verdict]]:
    """Each group's verdicts, in the given order of both."""
    found: dict[int, list[Verdict]] = {}
    for verdict in verdicts:
        found.setdefault(id(verdict.group), []).append(verdict)
    return list(found.values())


def status_of(verdicts: Sequence[Verdict]) -> Status:
    """Of one group. A check that was skipped is not one that the group waits for."""
    made = [one.finding.status for one in verdicts if not one.finding.is_skipped]
    return min(made, key=WORST_FIRST.index, default="waiting")


def _checks(features: Sequence[str]) -> Iterator[tuple[str, str | None, Check]]:
    yield "freshness", None, freshness.judged
    yield "volume", None, volume.judged
    for feature in (None, *features):
        yield "missing", feature, partial(missing.judged, feature=feature)
    yield "labels", None, labels.judged
    yield "ranking", None, partial(on_mature_labels, "ranking", ranking.judged)
    yield "calibration", None, partial(on_mature_labels, "calibration", calibration.judged)
    yield "score_shift", None, partial(shift.judged, feature=None)
    for feature in features:
        yield "feature_shift", feature, partial(shift.judged, feature=feature)
