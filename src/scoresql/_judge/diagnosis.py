"""Every check on every group, worst first."""

import datetime as dt
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from scoresql._judge.checks import (
    calibration,
    decisions,
    duplicates,
    freshness,
    labels,
    missing,
    ranking,
    shift,
    values,
    volume,
)
from scoresql._judge.claims import Kind
from scoresql._judge.findings import SKIPPED, WORST_FIRST, Finding, Standard, Status
from scoresql._judge.history import Absent, History
from scoresql._judge.known import Known, applied
from scoresql._judge.limits import Limits
from scoresql._judge.maturity import on_mature_labels
from scoresql._judge.schedule import MOST_PERIODS
from scoresql._judge.segments import best_located
from scoresql._metrics.request import group_name

Groups = Sequence[tuple[Mapping[str, Any], History]]
_ON_MATURE_LABELS = ("ranking", "calibration")
_ALL_KNOWN = Kind("`known` leaves no rows to judge")


class Check(NamedTuple):
    name: str
    feature: str | None
    judged: Callable[[History, Standard], Finding]
    # Finds the faults of segments.
    inside: Callable[[History, Standard], Iterable[Finding]] = lambda *_: ()


class Terms(NamedTuple):
    """What to judge by. `skipped` maps the checks that cannot be made to the reason."""

    features: Sequence[str]
    limits: Limits
    skipped: Mapping[str, str]
    known: Sequence[Known] = ()
    has_threshold: bool = False
    # Up to this day rows are due, where the user has named none.
    yesterday: dt.date | None = None


@dataclass(frozen=True)
class Verdict:
    """A finding, with what it is about."""

    group: Mapping[str, Any]
    check: str
    feature: str | None
    finding: Finding
    # The check's further faults, in other segments or in all rows.
    others: Sequence[Finding] = ()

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


def judged(groups: Groups, terms: Terms) -> list[Verdict]:
    checks = list(_checks(terms))
    looks = len(groups) * sum(one.name not in terms.skipped for one in checks) or 1
    ends = [freshness.retired_since(one) if one.period else None for _, one in groups]
    verdicts = []
    for (group, history), end in zip(groups, ends, strict=True):
        recent = history.between(history.starts[-MOST_PERIODS:][0], history.days[-1] + 1)
        for check in checks:
            name, feature = check.name, check.feature
            standard = Standard(terms.limits.of(feature), looks)
            known = [one for one in terms.known if one.is_of(group) and one.concerns(name, feature)]
            if name in terms.skipped and not (feature and name == "missing"):
                found = [Finding("waiting", SKIPPED(reason=terms.skipped[name]))]
            elif end and not (name == "freshness" and freshness.stopped_with_all(end, ends)):
                found = [Finding("ok", freshness.RETIRED(last=end))]
            else:
                found = _made(check, recent, known, standard)
                if name == "freshness" and terms.yesterday and not found[0].is_fault:
                    found = [freshness.stale(recent, terms.yesterday, standard) or found[0]]
            verdicts.append(Verdict(group, name, feature, found[0], found[1:]))
    return sorted(verdicts, key=lambda verdict: verdict.finding.rank)


def of_absent(group: Mapping[str, Any], absent: Absent, as_of: dt.date) -> Verdict:
    return Verdict(group, "freshness", None, freshness.of_absent(absent, as_of))


def _made(
    check: Check, history: History, known: Sequence[Known], standard: Standard
) -> list[Finding]:
    """Worst first, and else those first that name a segment."""
    found = _with_known(check, history, known, standard)
    if deployments := [one.since for one in known if not one.until]:
        # The days since a deployment may be too few to show a fault that the earlier ones show.
        slack = dt.timedelta(7 * (check.name in _ON_MATURE_LABELS))
        whole = _with_known(check, history, [one for one in known if one.until], standard)
        found += [one for one in whole if one.since and one.since > max(deployments) + slack]
    return sorted(found, key=lambda one: (not one.is_fault, one.rank[0]))


def _with_known(
    check: Check, history: History, known: Sequence[Known], standard: Standard
) -> list[Finding]:
    def of_all_rows(history: History, standard: Standard) -> Finding:
        own = applied(known, history) if len(history.days) else history
        return check.judged(own, standard) if len(own.days) else Finding("waiting", _ALL_KNOWN())

    if check.name in _ON_MATURE_LABELS:
        whole = on_mature_labels(check.name, of_all_rows, history, standard)
    else:
        whole = of_all_rows(history, standard)
    own = applied(known, history)
    has_past = own.segments and len(own.days) > own.least_days and own.counts.total
    located = best_located(check.inside(own, standard)) if has_past else []
    return [*located, whole]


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


def _checks(terms: Terms) -> Iterator[Check]:
    def of_column(name: str, module: Any, feature: str | None) -> Check:
        return Check(
            name,
            feature,
            *(partial(one, feature=feature) for one in (module.judged, module.inside)),
        )

    yield Check("freshness", None, freshness.judged)
    yield Check("volume", None, volume.judged, volume.inside)
    yield Check("duplicates", None, duplicates.judged, duplicates.inside)
    for feature in (None, *terms.features):
        yield of_column("missing", missing, feature)
        yield of_column("values", values, feature)
    yield Check("labels", None, labels.judged, labels.inside)
    yield Check("ranking", None, ranking.judged, ranking.inside)
    yield Check("calibration", None, calibration.judged, calibration.inside)
    if terms.has_threshold:
        yield Check("decisions", None, decisions.judged)
    for feature in (None, *terms.features):
        yield of_column("feature_shift" if feature else "score_shift", shift, feature)
