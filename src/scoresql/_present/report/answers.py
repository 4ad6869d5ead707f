"""The answers with which the sections open, where no check gives them."""

import math
from itertools import pairwise

from scoresql._judge.checks.challengers import seems_reversed
from scoresql._judge.diagnosis import status_of
from scoresql._judge.findings import Status
from scoresql._judge.limits import CHECKS
from scoresql._present.kit.wording import exact, fixed, listed, percent
from scoresql._present.report.findings import Findings, Row
from scoresql._present.report.verdict import name_of

_FOUR_FIFTHS = 0.8
# Under this share of the cases on one side of the threshold, the other side's ratios are near 1.
_FEWEST_ON_A_SIDE = 0.05
_MOST_NAMED = 4


def baseline(found: Findings) -> str:
    limits, psi = found.brief.limits, found.more["stability"][0]["psi"]
    side = "past" if (psi or 0) >= limits.score_shift else "within"
    shift = f"The PSI of all scores is {fixed(psi)}, {side} the limit of {limits.score_shift:g}."
    if "change" not in found.more:
        return f"{shift} The baseline names no label, so AUC is not compared."
    [row] = found.more["change"]
    was, now, change = row["baseline_roc_auc"], row["roc_auc"], row["difference"]
    if change is None or seems_reversed(was, now):
        return f"AUC cannot be compared. {shift}"
    if row["p_value"] is None or row["p_value"] >= 0.05:
        return f"AUC has not clearly changed: it is {fixed(now)}, and was {fixed(was)}. {shift}"
    areas = f"by {fixed(abs(change))}, from {fixed(was)} to {fixed(now)}"
    if change > 0:
        return f"AUC has risen {areas}. {shift}"
    side = "past" if -change >= limits.ranking else "within"
    return f"AUC has fallen {areas}, which is {side} the limit of {limits.ranking:g}. {shift}"


def order_of_grades(found: Findings) -> str:
    rows = [row for row in (found.grades.rows if found.grades else []) if row["grade"] is not None]
    rated = [
        (row["grade"], row["test"]) for row in rows if row["test"]["observed_rate"] is not None
    ]
    if found.young or len(rated) < 2:
        return "Too few outcomes are known to say whether the grades are in order."
    turned = [
        f"grade {better} has a higher rate of positives than grade {worse} "
        f"({percent(a['observed_rate'])} against {percent(b['observed_rate'])}"
        f"{'' if _differ(a, b) else ', which may be chance'})"
        for (better, a), (worse, b) in pairwise(rated)
        if a["observed_rate"] > b["observed_rate"]
    ]
    if turned:
        return f"The grades are out of order: {_some(turned)}."
    return "The grades are in order: none has a higher rate of positives than the next riskier one."


def features(found: Findings) -> str:
    rows = [row for row in found.more["information"] if row["iv"] is not None]
    if not rows:
        return "No feature can be judged on these labels."
    best = max(rows, key=lambda row: row["iv"])
    return (
        f"Of the features shown, {best['feature']} best separates positives from negatives, with "
        f"an information value of {fixed(best['iv'])}."
    )


def fairness(found: Findings) -> str:
    """Either outcome may be the favourable one, and either value the favoured."""
    apart = [
        gap
        for name, rows in found.fairness.items()
        for row in rows
        for rate, done in (("flag_rate", "flagged"), ("pass_rate", "passed"))
        if (gap := _gap(row, name, rate, done))
    ]
    flagged, threshold = found.flagged_share, exact(found.confusion["threshold"])
    gaps = f"Against the largest group, {_some(apart)}. That calls for a closer look."
    if min(flagged, 1 - flagged) < _FEWEST_ON_A_SIDE:
        empty = (
            f"This is close to an empty test. The threshold {threshold} flags {percent(flagged)} "
            "of the cases, so nearly everyone is treated alike. Ask for the report at the "
            "threshold that is in use."
        )
        return f"{empty} {gaps}" if apart else empty
    if all(len(rows) < 2 for rows in found.fairness.values()):
        return "There is nothing to compare: no attribute has two values with enough cases."
    if apart:
        return f"Not at the threshold {threshold}. {gaps}"
    return f"Yes, at the threshold {threshold}: every group meets the four-fifths rule."


def checks(found: Findings) -> dict[str, Status]:
    """Those that ran, each with its worst result."""
    ran = [one for one in found.verdicts if not one.finding.is_skipped]
    results = {}
    for check in (*CHECKS, "challenger"):
        if own := [one for one in ran if one.check == check]:
            # One small group that must wait does not undo a check.
            judged = [one for one in own if one.finding.status != "waiting"]
            results[check] = status_of(judged)
    return results


def _gap(row: Row, name: str, rate: str, done: str) -> str:
    whose, ratio = name_of({name: next(iter(row.values()))}), row[f"{rate}_ratio"]
    if ratio is None:
        return f"{whose} is {done} while that group never is" if row[rate] else ""
    if _FOUR_FIFTHS <= ratio <= 1 / _FOUR_FIFTHS:
        return ""
    low, high = row.get(f"{rate}_ratio_low"), row.get(f"{rate}_ratio_high")
    doubt = " (which may be chance)" if low is None or high is None or low <= 1 <= high else ""
    return f"{whose} is {done} {fixed(ratio, 2)} times as often{doubt}"


def _differ(one: Row, other: Row) -> bool:
    rates = [(row["observed_rate"], row["n"]) for row in (one, other)]
    error = math.sqrt(sum(rate * (1 - rate) / size for rate, size in rates))
    return bool(rates[0][0] - rates[1][0] > 1.96 * error)


def _some(texts: list[str]) -> str:
    more = len(texts) - _MOST_NAMED
    return listed(texts[:_MOST_NAMED] + ([f"{more} more like these"] if more > 0 else []))
