"""One cause is one incident, which tells the findings that follow from it."""

import datetime as dt
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256

import numpy as np

from scoresql._judge.causes import OF_FEED, OF_MODEL, SLACK, Fault, clustered
from scoresql._judge.checks.calibration import TOP_OFF
from scoresql._judge.claims import Claim, Kind
from scoresql._judge.diagnosis import Groups, Verdict, by_group
from scoresql._judge.findings import WORST_FIRST, Finding, Status
from scoresql._judge.history import History
from scoresql._judge.values import FEWEST_ROWS

_MEAN_SCORE = Kind("{whose} mean score {moved} from {was:chance} to {now:chance}")
_MEAN_POINTS = Kind("{whose} mean score {moved} from {was:number} to {now:number}")
_EFFECTS = {
    "ranking": Kind("{whose} AUC is {value:.2f}, against {expected:.2f}"),
    "calibration": Kind("{whose} rate of positives is {value:%} where {expected:%} is predicted"),
}
_SUBJECTS = dict.fromkeys(("freshness", "volume", "duplicates"), "the number of rows")
_SUBJECTS |= dict.fromkeys(("missing", "values"), "the scores")
_SUBJECTS |= {name: f"the {name}" for name in ("labels", "ranking", "calibration", "decisions")}
_ALSO = Kind("it also shows in {names}")
_FEED_FIRST = Kind("a feed is broken, which is to be mended first")
_INPUT_FIRST = Kind("{feature} moved at the same time, so first ask who feeds {feature}")
_IN_SEGMENT = Kind("the fault lies in {segment}")


@dataclass(frozen=True)
class Incident:
    # The names of its groups.
    groups: Sequence[str]
    # The cause comes first.
    faults: Sequence[Fault]
    effects: Sequence[Claim]

    @property
    def root(self) -> Fault:
        return self.faults[0]

    @property
    def status(self) -> Status:
        return min((one.finding.status for one in self.faults), key=WORST_FIRST.index)

    @property
    def kind(self) -> tuple[str | None, ...]:
        return self.root.cause, self.root.feature, self.root.segment

    @property
    def id(self) -> str:
        group = None if self.groups[1:] else self.groups[0]
        return sha256(repr((group, *self.kind)).encode()).hexdigest()[:10]

    @property
    def message(self) -> str:
        found, [first, *others] = self.root.finding, self.groups
        text, advice = "; ".join(map(str, [found.claim, *self.effects])), found.claim.advice
        if found.doubt:
            text += f", but {found.doubt}"
        elif advice:
            text += f". {advice[0].upper()}{advice[1:]}"
        name = f"{len(self.groups):,} groups at once, such as {first}" if others else first
        return f"{name}: {text}." if name else f"{text}."


def without_idle_advice(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """Nobody is to retrain a model whose feed is broken, or whose fault lies in one segment."""
    doubts: dict[tuple[int, str], Claim] = {}
    for own in by_group(verdicts):
        for fault in reversed(list(_faults(own))):
            is_broken = fault.finding.status == "fail" and fault.cause in OF_FEED
            if is_broken and fault.check != "freshness":
                doubts |= {(id(own[0].group), one.check): _FEED_FIRST() for one in own}
            elif fault.check == "feature_shift" and (moved := fault.finding.since):
                for one in own:
                    if one.finding.since and abs((one.finding.since - moved).days) <= SLACK:
                        doubts.setdefault(
                            (id(one.group), one.check), _INPUT_FIRST(feature=fault.feature)
                        )
            elif fault.segment:
                doubts.setdefault(
                    (id(own[0].group), fault.check), _IN_SEGMENT(segment=fault.segment)
                )

    def doubted(found: Finding, verdict: Verdict) -> Finding:
        doubt = doubts.get((id(verdict.group), verdict.check))
        advises = found.claim.cause in OF_MODEL and not (found.segment or found.doubt)
        return replace(found, doubt=doubt) if advises else found

    return [replace(one, finding=doubted(one.finding, one)) for one in verdicts]


def incidents(verdicts: Sequence[Verdict], groups: Groups) -> list[Incident]:
    """Worst first."""
    histories, found = {id(group): history for group, history in groups}, []
    for own in (every := by_group(verdicts)):
        history = histories.get(id(own[0].group))
        for faults in clustered(_faults(own), history.period_days if history else 1):
            found.append(Incident([own[0].name], faults, list(_effects(faults, history))))
    return sorted(
        _of_fleet(found, len(every)),
        key=lambda one: (WORST_FIRST.index(one.status), -len(one.groups), one.root.precedence),
    )


def _faults(verdicts: Sequence[Verdict]) -> Iterator[Fault]:
    for one in verdicts:
        for found in filter(lambda found: found.is_fault, (one.finding, *one.others)):
            yield Fault(one.check, one.feature, found)


def _effects(faults: Sequence[Fault], history: History | None) -> Iterator[Claim]:
    root, *others = faults
    if history and root.feature and (moved := _mean_score(root.finding, history)):
        yield moved
    told, rest = {root.check, "score_shift"}, dict[str, None]()
    for one in others:
        if one.finding.claim.kind is TOP_OFF or not one.finding.since:
            continue
        if one.check in _EFFECTS.keys() - told and one.segment in (None, root.segment):
            told.add(one.check)
            whose, found = "their" if one.segment else "the model's", one.finding
            yield _EFFECTS[one.check](whose=whose, value=found.value, expected=found.expected)
        elif one.feature not in (None, root.feature) or not (one.feature or one.check in told):
            rest[one.feature or _SUBJECTS[one.check]] = None
    if names := list(rest):
        yield _ALSO(names=", ".join(names[:4]) + (" and more" if names[4:] else ""))


def _mean_score(found: Finding, history: History) -> Claim | None:
    """That of the rows at fault, if it has moved by over a tenth."""
    if not found.since:
        return None
    counts, ages = history.daily, history.days - found.since.toordinal()
    if segment := found.segment:
        segments = history.segments[segment.feature]
        counts = segments.counts_of(segments.names.index(segment.name))
    before, after = counts[np.flatnonzero(ages < 0)[-28:]].sum(), counts[ages >= 0].sum()
    if min(before.scored, after.scored) < FEWEST_ROWS or not (before.total and after.total):
        return None
    was, now = before.scores / before.total, after.scores / after.total
    kind = _MEAN_SCORE if history.has_probabilities else _MEAN_POINTS
    words = {"whose": "their" if segment else "the", "moved": "rose" if now > was else "fell"}
    return kind(**words, was=was, now=now) if abs(now - was) > abs(was) / 10 else None


def _of_fleet(found: Sequence[Incident], groups: int) -> Iterator[Incident]:
    """What hits most groups within a day or two is one incident."""
    alike: dict[tuple[str | None, ...], list[Incident]] = {}
    for one in found:
        alike.setdefault(one.kind, []).append(one)
    for own in alike.values():
        days = np.array([(one.root.finding.since or dt.date.min).toordinal() for one in own])
        is_near = np.abs(days - np.sort(days)[len(days) // 2]) <= SLACK
        near = [own[place] for place in np.flatnonzero(is_near)]
        if len(near) > max(1, groups / 2):
            near.sort(key=lambda one: WORST_FIRST.index(one.status))
            faults = [fault for one in near for fault in one.faults]
            yield Incident([one.groups[0] for one in near], faults, near[0].effects)
            own = [own[place] for place in np.flatnonzero(~is_near)]
        yield from own
