"""The review of one model: what diagnose finds in all its rows and in its groups, and the checks
that compare its parts with each other."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from scoresql._judge import maturity
from scoresql._judge.causes import Fault, clustered, is_large_enough
from scoresql._judge.changes import pooled
from scoresql._judge.checks import bands, challengers, peers, ranking, spells
from scoresql._judge.claims import Kind
from scoresql._judge.diagnosis import Groups, Verdict
from scoresql._judge.findings import NEAR_CHANCE, Finding, Segment, Standard
from scoresql._judge.history import History
from scoresql._judge.limits import Limits

Row = Mapping[str, Any]
# The checks of spells, groups, bands, grades, and of segments twice.
_LOOKS = 6
_FEWEST_OF_CLASS = 10
_LATELY = Kind("Since {since}, {fault}", *ranking.BY_LEVEL)
_MOST_NAMED = 3
# A grade has one score by design, and its rows hardly any order.
_NOT_INSIDE_GRADES = ("ranking", "score_shift")


@dataclass(frozen=True)
class Evidence:
    """`verdicts` are those of diagnose. The rows are results of the metrics of those names."""

    whole: History
    groups: Groups
    verdicts: Sequence[Verdict]
    calibration: Sequence[Row] = ()
    grade_backtests: Sequence[tuple[Row, Row]] = ()
    segments: Sequence[Row] = ()
    compare: Sequence[Row] = ()
    # The young labels that those rows hold, where they could not be left out.
    young: maturity.Young | None = None


class Told(NamedTuple):
    """A fault, and the same one in further groups."""

    verdict: Verdict
    repeats: Sequence[Verdict] = ()


def reviewed(evidence: Evidence, limits: Limits) -> list[Verdict]:
    """All verdicts, worst first. A further check is silent where diagnose has named the fault."""
    standard, has_grades = Standard(limits, _LOOKS), are_score_bands(evidence.groups)
    found = [
        one
        for one in evidence.verdicts
        if not (has_grades and one.group and one.check in _NOT_INSIDE_GRADES)
    ]
    # Outcomes may take years, so late labels are a fault only against the user's own limit.
    if not (limits.labels or evidence.whole.horizon):
        found = [
            one for one in found if not (one.check == "labels" and (one.finding.value or 0) >= 1)
        ]
    named = {(one.check, one.name) for one in found if one.finding.is_fault}
    further = [*_of_challengers(evidence, standard)]
    if not has_grades:
        further += _ranking_of_groups(evidence.groups, standard)
    if ("ranking", "") not in named:
        # One group's collapse makes all rows seem to slide.
        is_explained = any(one.check == "ranking" and one.finding.since for one in further)
        spell = spells.judged(maturity.mature(evidence.whole, limits), standard)
        further += [Verdict({}, "ranking", None, spell)] if spell and not is_explained else []
        further += _ranking_of_segments(() if evidence.young else evidence.segments, standard)
    further += _calibration_of_parts(evidence, ("calibration", "") in named, standard)
    found += [
        replace(one, finding=maturity.doubted(one.check, one.finding, evidence.whole))
        for one in further
        if (one.check, one.name) not in named
    ]
    return sorted(found, key=precedence)


def by_cause(verdicts: Sequence[Verdict], evidence: Evidence) -> list[list[Told]]:
    """Each cause and what follows from it, worst first. The rule is that of diagnose, to which
    a group is here a segment of all rows."""
    whole = evidence.whole
    histories = {id(group): one for group, one in evidence.groups}
    shares = {key: one.counts.scored / whole.counts.scored for key, one in histories.items()}
    rest = [(one, _as_fault(one.verdict, shares)) for one in _told(verdicts, shares)]
    places = {(_place(one.verdict), one.verdict.check) for one, _ in rest}

    def follows(root: Told, cause: Fault, other: Told, effect: Fault) -> bool:
        here, there = _place(root.verdict), _place(other.verdict)
        if not here or here == there:
            return True
        is_part = bool(other.verdict.group and not effect.segment)
        if not cause.segment:
            # A grade, band or segment accounts only for the same fault, in others or in all rows.
            is_same = effect.finding.claim.fault == cause.finding.claim.fault
            return is_same and (is_part or not there)
        if is_part and (history := histories.get(id(root.verdict.group))):
            return _is_pulled_by(cause, history, effect)
        is_seen_there = (here, effect.check) in places or not root.verdict.group
        return is_seen_there and not (there or other.repeats) and is_large_enough(cause, effect)

    found = []
    while rest:
        first = min(rest, key=lambda pair: pair[1].precedence)
        near = [pair for pair in rest if pair is first or follows(*first, *pair)]
        cluster = clustered([fault for _, fault in near], whole.period_days)[0]
        own = [first, *(pair for pair in near if pair is not first and pair[1] in cluster)]
        found.append([told for told, _ in own])
        rest = [pair for pair in rest if not any(pair is one for one in own)]
    return sorted(found, key=lambda own: precedence(own[0].verdict))


def _told(verdicts: Sequence[Verdict], groups: Mapping[int, float]) -> Iterator[Told]:
    """A fault of most groups is told once, as that of all rows."""
    alike: dict[tuple[str, str | None], list[Verdict]] = {}
    for one in verdicts:
        for found in filter(lambda found: found.is_fault, (one.finding, *one.others)):
            alike.setdefault((one.check, one.feature), []).append(replace(one, finding=found))
    for own in alike.values():
        whole, parts = [one for one in own if not one.group], [one for one in own if one.group]
        if whole and sum(id(one.group) in groups for one in parts) > max(1, len(groups) / 2):
            yield from (Told(whole[0], parts), *map(Told, whole[1:]))
        else:
            *named, last = whole + parts[:_MOST_NAMED]
            yield from (*map(Told, named), Told(last, parts[_MOST_NAMED:]))


def _is_pulled_by(cause: Fault, group: History, part: Fault) -> bool:
    """A group that is ranked by chance has its own base rate in every grade, band and segment.
    Does that make over half of this part's error?"""
    blind, found, counts = cause.finding, part.finding, group.counts
    is_blind = cause.check == "ranking" and abs((blind.value or 0) - 0.5) < NEAR_CHANCE - 0.5
    if not (is_blind and blind.segment and part.check == "calibration"):
        return False
    rate, predicted = counts.positives / (counts.positives + counts.negatives), found.expected or 0
    return bool(blind.segment.share * (rate - predicted) / ((found.value or 0) - predicted) > 0.5)


def _place(verdict: Verdict) -> str:
    return verdict.name or str(verdict.finding.segment or "")


def _as_fault(verdict: Verdict, shares: Mapping[int, float]) -> Fault:
    found, group = verdict.finding, verdict.group
    if id(group) in shares:
        found = replace(found, segment=Segment("", verdict.name, shares[id(group)], 0))
    elif group:
        # A grade, a band or a segment comes after the same fault of all rows.
        found = replace(found, size=-1 / found.size)
    return Fault(verdict.check, None if group else verdict.feature, found)


def precedence(verdict: Verdict) -> tuple[int, bool, float]:
    """A model that does not rank has other faults too, which follow from that one."""
    found = verdict.finding
    is_useless = verdict.check == "ranking" and (found.value or 0) < NEAR_CHANCE
    is_useless &= not (found.until or verdict.feature)
    return found.rank[0], not is_useless, found.rank[1]


def are_score_bands(groups: Groups) -> bool:
    """Do the groups' scores not overlap, as those of rating grades?"""
    ends = sorted((one.counts.lowest, one.counts.highest) for _, one in groups if one.counts.scored)
    return len(ends) > 1 and all(a[1] <= b[0] and a[0] < b[1] for a, b in pairwise(ends))


def _of_challengers(evidence: Evidence, standard: Standard) -> Iterator[Verdict]:
    counts = evidence.whole.counts
    for row in evidence.compare:
        smaller = counts.smaller_class * row["n"] / (counts.labelled or 1)
        found = challengers.judged(row, smaller, standard)
        if evidence.young:
            found = Finding("waiting", challengers.TOO_YOUNG(name=row["other"]))
        yield Verdict({}, "challenger", row["other"], found)


def _ranking_of_groups(groups: Groups, standard: Standard) -> Iterator[Verdict]:
    """In all periods, or else in the latest, as a few periods show no group's own usual level."""
    sized = [
        (group, mature, series)
        for group, history in groups
        if history.counts.smaller_class >= _FEWEST_OF_CLASS
        if (series := ranking.series_of(mature := maturity.mature(history, standard.limits)))
    ]
    if not sized:
        return

    def judged(first: int) -> list[Finding]:
        figures = [(one.area(own[first:].places), pooled(own[first:])[1]) for _, one, own in sized]
        areas, variances = np.array(figures).T
        return peers.judged(areas, variances, "groups", peers.GROUP_GAP, standard)

    for (group, history, series), always, lately in zip(sized, judged(0), judged(-1), strict=True):
        is_short = 1 < len(series) <= 2 * history.least_history
        if is_short and lately.status == "fail" and always.status != "fail":
            since = history.start(series.places[-1])
            claim = _LATELY(fault=lately.claim, since=since, **lately.claim.figures)
            yield Verdict(group, "ranking", None, replace(lately, claim=claim, since=since))
        elif always.is_fault:
            yield Verdict(group, "ranking", None, always)


def _ranking_of_segments(segments: Sequence[Row], standard: Standard) -> Iterator[Verdict]:
    for feature in dict.fromkeys(row["feature"] for row in segments):
        rows = [
            row
            for row in segments
            if row["feature"] == feature and row["roc_auc_low"] is not None
            if row["n"] * min(row["prevalence"], 1 - row["prevalence"]) >= 3 * _FEWEST_OF_CLASS
        ]
        if not rows:
            continue
        errors = np.array([(row["roc_auc_high"] - row["roc_auc_low"]) / 3.92 for row in rows])
        areas = np.array([row["roc_auc"] for row in rows])
        found = peers.judged(areas, errors**2, "segments", peers.SEGMENT_GAP, standard)
        for row, finding in zip(rows, found, strict=True):
            if finding.is_fault:
                yield Verdict({feature: row["segment"]}, "ranking", feature, finding)


def _calibration_of_parts(evidence: Evidence, is_named: bool, standard: Standard) -> list[Verdict]:
    """Each grade that is off, and unless the whole is off, the worst band and the worst segment."""
    counts = evidence.whole.counts
    if evidence.young or not evidence.calibration:
        return []
    weight, size = counts.positives + counts.negatives, counts.effective_labelled
    per_row = size / counts.labelled

    def judged(parts: list[tuple[Row, str | None, bands.Band]]) -> list[Verdict]:
        found = [
            Verdict(group, "calibration", feature, bands.judged(band, len(parts), standard))
            for group, feature, band in parts
        ]
        return sorted(
            (one for one in found if one.finding.is_fault), key=lambda one: one.finding.rank
        )

    grades = judged(
        [
            (
                grade,
                next(iter(grade)),
                bands.Band(row["n"] * per_row, row["mean_score"], row["observed_rate"]),
            )
            for grade, row in evidence.grade_backtests
            if row["mean_score"] is not None
        ]
    )
    tenths = judged(
        [
            (
                {"score": f"{row['low']:.3g} to {row['high']:.3g}"},
                None,
                bands.Band(row["total"] * size / weight, row["mean_score"], row["observed_rate"]),
            )
            for row in evidence.calibration
            if row["total"]
        ]
    )
    segments = judged(
        [
            (
                {row["feature"]: row["segment"]},
                row["feature"],
                bands.Band(row["n"] * per_row, row["mean_score"], row["prevalence"]),
            )
            for row in evidence.segments
            if row["prevalence"] is not None
        ]
    )
    return grades if is_named else [*(grades or tenths[:1]), *segments[:1]]
