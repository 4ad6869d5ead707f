"""The page's conclusion and its list of findings, which word what `_judge` has found."""

from collections.abc import Sequence
from dataclasses import dataclass

from scoresql._judge.checks.ranking import WEAKER
from scoresql._judge.diagnosis import Verdict
from scoresql._judge.findings import Status
from scoresql._judge.review import precedence
from scoresql._present.kit.wording import first_cases, fixed, listed, percent, span
from scoresql._present.report.findings import Findings

_MOST_NAMED = 3


@dataclass(frozen=True)
class Item:
    """A finding, the section with its evidence, and the same fault in further groups."""

    verdict: Verdict
    section: str
    others: Sequence[Verdict]


def status(found: Findings) -> Status:
    """Too little data is no pass."""
    if faults := items(found):
        return min((one.verdict.finding for one in faults), key=lambda one: one.rank).status
    return "ok" if _is_shown_to_work(found) else "warn"


def items(found: Findings) -> list[Item]:
    """Worst first. A fault of most groups is told once, as that of all rows."""
    alike: dict[tuple[str, str | None], list[Verdict]] = {}
    for one in (one for one in found.verdicts if one.finding.is_fault):
        alike.setdefault((one.check, one.feature), []).append(one)
    chosen: list[tuple[Verdict, Sequence[Verdict]]] = []
    for verdicts in alike.values():
        whole, parts = (
            [one for one in verdicts if not one.group],
            [one for one in verdicts if one.group],
        )
        if whole and len(parts) > len(found.groups) / 2:
            chosen.append((whole[0], parts))
            continue
        named = whole + parts[:_MOST_NAMED]
        chosen += [(one, parts[_MOST_NAMED:] if one is named[-1] else ()) for one in named]
    chosen.sort(key=lambda pair: precedence(pair[0]))
    return [Item(one, _section(found, one), others) for one, others in chosen]


def conclusion(found: Findings) -> str:
    area, faults = found.summary["roc_auc"], items(found)
    if area is None:
        return "The rows hold one class only, so the ranking cannot be judged."
    if not faults and _is_shown_to_work(found):
        return (
            f"The model works: it ranks with an AUC of {fixed(area)}, and no check finds a fault."
        )
    if not faults and found.young:
        return "The labels are too young to say whether the model works."
    if not faults:
        cause = "There are too few cases" if found.evidence else "The weights are too extreme"
        return f"{cause} to say whether the model works."
    worst = faults[0].verdict
    fault = _fault(worst)
    if not _is_group(found, worst):
        where = f" where {worst.name.replace('=', ' is ', 1)}" if worst.group else ""
        if worst.check == "ranking" and not where:
            return f"The model {fault}."
        return f"The model ranks with an AUC of {fixed(area)}, but {fault}{where}."
    of_groups = [one for one in found.verdicts if _is_group(found, one)]
    same = [one for one in of_groups if one.finding.is_fault and _fault(one) == fault]
    troubled = {
        one.name
        for one in of_groups
        if one.finding.is_fault and one.check in (worst.check, "ranking")
    }
    sound = [
        one
        for one in of_groups
        if one.check == "ranking" and one.finding.status == "ok" and one.name not in troubled
    ]
    groups = [one.group for one in same]
    rows = sum(row["n"] for row in found.groups if {k: row[k] for k in worst.group} in groups)
    place = f"{fault} in {_names(same)}, {percent(rows / found.summary['n'], 0)} of the cases"
    return f"The model works in {_names(sound)}, but {place}." if sound else f"The model {place}."


def figures(found: Findings) -> str:
    """How good the model is, and how sure that is."""
    summary = found.summary
    if summary["roc_auc"] is None:
        return ""
    interval = (
        f" (95% interval: {span(summary, 'roc_auc')})"
        if summary.get("roc_auc_low") is not None
        else ""
    )
    ranking, first = (
        f"Over all rows, AUC is {fixed(summary['roc_auc'])}{interval}.",
        found.first_cases,
    )
    if len(found.lift) == 1:
        return ranking
    return (
        f"{ranking} {first_cases(first['depth'], found.cases)} catches "
        f"{percent(first['cumulative_gain'], 0)} of all positives."
    )


def sentences(found: Findings, *checks: str) -> str:
    """What these checks say of all rows, whatever their status."""
    own = [one for one in found.verdicts if one.check in checks and not one.group]
    has_fault = {(one.check, one.feature) for one in own if one.finding.is_fault}
    return " ".join(
        one.finding.sentence
        for one in own
        if one.finding.is_fault or (one.check, one.feature) not in has_fault
    )


def mark(found: Findings, group: dict[str, object]) -> Status | None:
    """The status of the worst fault of a group, grade or segment, unless all rows share it."""
    own = (
        one for item in items(found) if item.verdict.group for one in (item.verdict, *item.others)
    )
    return next((one.finding.status for one in own if one.group == group), None)


def _is_shown_to_work(found: Findings) -> bool:
    own = [one for one in found.verdicts if one.check == "ranking" and not one.group]
    return any(one.finding.status == "ok" for one in own)


def _is_group(found: Findings, verdict: Verdict) -> bool:
    return bool(verdict.group) and not verdict.feature and list(verdict.group) == found.group_names


def _fault(verdict: Verdict) -> str:
    claim = verdict.finding.claim
    # A group may be weaker than its peers, but all rows only than their own past.
    has_fallen = not (verdict.group or verdict.finding.until) and claim.fault == WEAKER.fault
    return f"{claim.fault} than it did" if has_fallen else claim.fault


def _names(verdicts: Sequence[Verdict]) -> str:
    if len(verdicts) > _MOST_NAMED + 1:
        return f"{len(verdicts):,} groups"
    values = [list(one.group.values()) for one in verdicts]
    is_plain = all(len(one) == 1 and isinstance(one[0], str) and len(one[0]) > 2 for one in values)
    return listed(
        sorted(one[0] for one in values) if is_plain else sorted(one.name for one in verdicts)
    )


def _section(found: Findings, verdict: Verdict) -> str:
    if verdict.check == "challenger":
        return "challengers"
    if found.grades and verdict.group and verdict.feature == found.grades.name:
        return "grades"
    if verdict.finding.since and not verdict.group:
        return "periods"
    if verdict.feature:
        return "features"
    if _is_group(found, verdict):
        return "groups"
    if verdict.check == "calibration":
        return "scores"
    if found.brief.baseline and verdict.check in ("ranking", "score_shift"):
        return "baseline"
    return "audit" if verdict.check == "missing" else "headlines"
