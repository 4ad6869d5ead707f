"""The page's conclusion and its findings, which word for a committee what `_judge` has found."""

from collections.abc import Mapping, Sequence
from typing import Any

from scoresql._judge.causes import OF_FEED
from scoresql._judge.checks.ranking import WEAKER
from scoresql._judge.diagnosis import Verdict
from scoresql._judge.findings import Status
from scoresql._present.kit.wording import fixed, listed, span
from scoresql._present.report.findings import Findings

_MOST_NAMED = 4
_LABELS = "Ask whoever supplies the labels"
# By cause, or else by check. Those of diagnose name commands and options.
_REMEDIES = {
    "model_worse": "Find out what has changed, and refit the model if the change is lasting.",
    "miscalibrated": "Recalibrate the scores before they are used as probabilities.",
    "mix_changed": "Decide whether the model is good enough for the cases that it now gets.",
    "population_shift": "Find out whether the cases have changed, or only their data.",
    "reversed": "Check whether the score or the label is reversed.",
    "labels_reversed": f"{_LABELS} whether they are reversed.",
    "labels_lost": f"{_LABELS} why they are missing.",
    "leakage": "Check whether the outcome has leaked into one of the model's inputs.",
    "new_category": "Check whether the model was built for the new value.",
    "ranking": "Check the model's inputs, and that each case is matched to its own outcome.",
    "challenger": "Consider putting it in this model's place.",
}


def status(found: Findings) -> Status:
    """Too little data is no pass."""
    if found.causes:
        return found.causes[0][0].verdict.finding.status
    return "ok" if _is_shown_to_work(found) else "warn"


def conclusion(found: Findings) -> str:
    """What to do with the model, in one sentence."""
    if (area := found.summary["roc_auc"]) is None:
        return "The rows hold one class only, so the ranking cannot be judged."
    if found.causes:
        return _advice(found)
    if _is_shown_to_work(found):
        return f"Keep using the model: its AUC is {fixed(area)}, and no check finds a fault."
    if found.young:
        return "The labels are too young to say whether the model works."
    cause = "There are too few cases" if found.evidence else "The weights are too extreme"
    return f"{cause} to say whether the model works."


def _advice(found: Findings) -> str:
    worst, *others = (own[0].verdict for own in found.causes)
    place, fault, finding = _where(found, worst), _fault(worst), worst.finding
    joint = f"{place}, where" if place else ":"
    if worst.check == "challenger":
        text = f"Keep using the model, but consider {worst.feature}, which ranks better"
    elif finding.status == "warn" or finding.until:
        text = f"Keep using the model, but watch it{joint} it {fault}"
    elif _cause(worst) == "miscalibrated":
        side = f"they are too {'low' if (finding.value or 0) > (finding.expected or 0) else 'high'}"
        text = f"Do not rely on the model's probabilities{joint} {side}"
    else:
        text = f"Do not rely on the model{joint} it {fault}"
    elsewhere = _elsewhere(found, worst)
    for other in others:
        if (further := _fault(other) + _where(found, other)) != fault + place:
            return f"{text}{elsewhere}{', but it' if elsewhere else '; it also'} {further}."
    return f"{text}{elsewhere}."


def _elsewhere(found: Findings, worst: Verdict) -> str:
    """It speaks only for the groups that are shown to rank well."""
    has_wider_fault = any(
        not one.verdict.group and (one.verdict.check == "ranking" or _cause(one.verdict) in OF_FEED)
        for own in found.causes
        if not found.is_group(own[0].verdict)
        for one in own
    )
    if has_wider_fault or not found.is_group(worst):
        return ""
    weak = {one.name for one in found.faults if one.check == "ranking"}
    named = {one.name for one in _alike(found, worst)}
    rest = [one for one in found.verdicts if one.check == "ranking" and found.is_group(one)]
    rest = [one for one in rest if one.name not in named]
    sound = [one for one in rest if one.finding.status == "ok" and one.name not in weak]
    if not sound:
        return ""
    place = " elsewhere" if len(sound) == len(rest) else _among(found, sound)
    return f";{place} it {'ranks as before' if worst.finding.since else 'ranks the cases soundly'}"


def figures(found: Findings) -> str:
    """How good the model is, and how sure that is."""
    summary = found.summary
    if summary["roc_auc"] is None:
        return ""
    has_interval = summary.get("roc_auc_low") is not None
    interval = f" (95% interval: {span(summary, 'roc_auc')})" if has_interval else ""
    return f"Over all rows, AUC is {fixed(summary['roc_auc'])}{interval}."


def stated(verdict: Verdict) -> str:
    """The finding without a remedy."""
    finding, place = verdict.finding, name_of(verdict.group)
    doubt = (
        finding.doubt and f", but only {finding.doubt.figures['share']:.0%} of rows have a label"
    )
    young = " Young labels are left out." if finding.omits_young_labels else ""
    return f"{place and f'For {place}: '}{finding.claim}{doubt or ''}.{young}"


def remedy(verdict: Verdict) -> str:
    if verdict.finding.doubt:
        return "Judge this again when more outcomes are known."
    if verdict.finding.until:
        return "Find out what happened then."
    source = verdict.feature if verdict.feature and not verdict.group else "the data"
    otherwise = _REMEDIES.get(verdict.check, f"Ask whoever supplies {source} what has changed.")
    return _REMEDIES.get(_cause(verdict), otherwise)


def section(found: Findings, verdict: Verdict) -> str:
    """The one that shows this finding."""
    if verdict.check == "challenger":
        return "challengers"
    if found.is_group(verdict):
        return "groups"
    if found.grades and verdict.group and verdict.feature == found.grades.name:
        return "grades"
    if verdict.feature or verdict.finding.segment:
        return "features"
    if found.periods and (verdict.finding.since or verdict.check in ("freshness", "labels")):
        return "periods"
    if found.brief.baseline and verdict.check in ("ranking", "score_shift"):
        return "baseline"
    if verdict.check in ("calibration", "values", "score_shift"):
        return "scores"
    return "headlines" if verdict.check == "ranking" else "audit"


def shown_in(found: Findings, name: str) -> list[Verdict]:
    return [one for one in found.faults if section(found, one) == name]


def sentences(found: Findings, *checks: str) -> str:
    """What these checks say of all rows, where they find no fault."""
    faults = {(one.check, one.feature) for one in found.faults if not one.group}
    return " ".join(
        stated(one)
        for one in found.verdicts
        if one.check in checks and not (one.group or one.finding.is_skipped)
        if (one.check, one.feature) not in faults
    )


def mark(found: Findings, group: Mapping[str, Any]) -> Status | None:
    """The status of the worst fault of a group, grade or segment, unless all rows share it."""
    told = (one for own in found.causes for one in own if one.verdict.group)
    own = [v.finding for one in told for v in (one.verdict, *one.repeats) if v.group == group]
    return min(own, key=lambda one: one.rank).status if own else None


def name_of(group: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} {'missing' if one is None else one}" for key, one in group.items())


def _is_shown_to_work(found: Findings) -> bool:
    own = [one for one in found.verdicts if one.check == "ranking" and not one.group]
    return any(one.finding.status == "ok" for one in own)


def _cause(verdict: Verdict) -> str:
    return verdict.finding.claim.cause


def _fault(verdict: Verdict) -> str:
    claim = verdict.finding.claim
    # A group may be weaker than its peers, but all rows only than their own past.
    has_fallen = not (verdict.group or verdict.finding.until) and claim.fault == WEAKER.fault
    return f"{claim.fault} than it did" if has_fallen else claim.fault


def _alike(found: Findings, verdict: Verdict) -> list[Verdict]:
    """The same fault, as grave, in its peers."""
    kind = list(verdict.group), verdict.finding.status, _fault(verdict)
    own = (one for one in found.verdicts if one.group and one.finding.is_fault)
    return [one for one in own if (list(one.group), one.finding.status, _fault(one)) == kind]


def _where(found: Findings, verdict: Verdict) -> str:
    if segment := verdict.finding.segment:
        return f" for {segment.feature} {segment.name}"
    return _among(found, _alike(found, verdict) or [verdict]) if verdict.group else ""


def _among(found: Findings, verdicts: Sequence[Verdict]) -> str:
    groups = {name_of(one.group): list(one.group.values()) for one in verdicts}
    is_group = found.is_group(verdicts[0])
    if len(groups) > _MOST_NAMED:
        kind = "groups" if is_group else f"values of {verdicts[0].feature}"
        return f" for {len(groups):,} {kind}"
    # A name such as Crewe speaks for itself, where 3 or B does not.
    names = [one[0] for one in groups.values() if len(one) == 1 and isinstance(one[0], str)]
    if is_group and len(names) == len(groups) and min(map(len, names)) > 2:
        return f" in {listed(sorted(names))}"
    return f" for {listed(sorted(groups))}"
