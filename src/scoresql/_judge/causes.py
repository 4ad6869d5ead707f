"""Which of a group's faults follow from which."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple

from scoresql._judge.claims import Kind
from scoresql._judge.findings import Finding

_OF_ROWS = ("no_rows", "stopped", "repeated_keys", "loaded_twice", "segment_lost")
_OF_COLUMNS = ("stuck_value", "missing_values", "out_of_range", "clipped")
_OF_LABELS = ("labels_reversed", "leakage", "reversed", "labels_lost")
_OF_MIX = ("new_category", "rows_lost", "surge", "mix_changed")
OF_FEED = (*_OF_ROWS, *_OF_COLUMNS, *_OF_LABELS)
OF_MODEL = ("model_worse", "miscalibrated")
# Upstream first.
CAUSES = (*OF_FEED, *_OF_MIX, *OF_MODEL, "population_shift", "unknown")
_NEED_LABELS = {"ranking", "calibration", "decisions"}
# An effect may seem to begin so many days before its cause, or more if it needs labels.
SLACK, _SLACK_OF_LABELS = 2, 7

_AS_FAULT = "{fault.fault}", "{fault.cause}"
_MOSTLY = Kind("{fault}, mostly{segment:for}", "{fault.advice}", *_AS_FAULT)
_WITH_FEATURE = Kind(
    "{fault}; {feature} has moved since then", "ask who feeds {feature}", *_AS_FAULT
)


class Fault(NamedTuple):
    check: str
    feature: str | None
    finding: Finding

    @property
    def cause(self) -> str:
        return self.finding.claim.cause

    @property
    def segment(self) -> str | None:
        return str(self.finding.segment) if self.finding.segment else None

    @property
    def precedence(self) -> tuple[Any, ...]:
        """A broken feature comes before the broken score, and a segment before all rows."""
        own = CAUSES.index(self.cause)
        place = len(_OF_ROWS) + (not self.feature) if self.cause in _OF_COLUMNS else own
        if (self.check, self.cause) == ("ranking", "unknown"):
            place = CAUSES.index("model_worse")
        status, size = self.finding.rank
        return status, place, not self.segment, own, not self.feature, size


def clustered(faults: Iterable[Fault], period_days: int) -> list[list[Fault]]:
    """Each cause, and after it the faults that follow from it."""
    clusters: list[list[Fault]] = []
    for fault in sorted(faults, key=lambda one: one.precedence):
        homes = [
            one for one in clusters if any(_is_its_part(part, fault, period_days) for part in one)
        ]
        homes += [one for one in clusters if _explains(one[0], fault, period_days)]
        if homes:
            homes[0].append(fault)
        else:
            clusters.append([fault])
    return [_with_feature(_with_segment(one), period_days) for one in clusters]


def _is_its_part(part: Fault, whole: Fault, period_days: int) -> bool:
    """Is it the same fault, seen once in its segment and once in all rows?"""
    days = part.finding.since, whole.finding.since
    is_alike = (part.check, part.feature, whole.segment) == (whole.check, whole.feature, None)
    return bool(
        is_alike
        and part.feature
        and days[0]
        and days[1]
        and abs((days[0] - days[1]).days) <= max(SLACK, period_days)
    )


def _explains(cause: Fault, other: Fault, period_days: int) -> bool:
    if "stopped" in (cause.cause, other.cause):
        return cause.cause == "stopped" and other.check == "volume"
    first, later = cause.finding.since, other.finding.since
    if not (first and later):
        # What has always been so follows from nothing new.
        is_same = (cause.check, cause.feature) == (other.check, other.feature)
        is_inflated = cause.cause == "repeated_keys" and other.check == "volume"
        return is_same or is_inflated or (not (first or later) and _reaches(cause, other))
    lag = (later - first).days
    slack = max(
        period_days, _SLACK_OF_LABELS if {cause.check, other.check} & _NEED_LABELS else SLACK
    )
    is_elsewhere = cause.segment and other.segment not in (None, cause.segment)
    if other.cause in OF_FEED and other.finding.status == "fail":
        if None not in (cause.feature, other.feature) and cause.feature != other.feature:
            # Two broken features have one cause only if they broke together and in the same rows.
            is_together = cause.cause == "segment_lost" or (
                cause.segment == other.segment and cause.cause in _OF_COLUMNS
            )
            return is_together and abs(lag) < period_days + (cause.cause == "segment_lost")
        is_reached = _reaches(cause, other) and (lag <= 0 or is_large_enough(cause, other))
        return is_reached and abs(lag) <= (period_days if is_elsewhere else slack)
    if other.finding.status == "fail" and lag > 0 and not is_large_enough(cause, other):
        return False
    if cause.cause in OF_FEED and cause.segment and cause.segment == other.segment:
        # The harm of a relapse is told as beginning with the first fault.
        lag = max(0, lag) if other.cause in OF_MODEL else lag
    has_moved_too = other.cause == "population_shift" and abs(lag) <= slack
    return has_moved_too or (lag >= -slack and _reaches(cause, other))


def is_large_enough(cause: Fault, other: Fault) -> bool:
    """Has its segment the rows for that effect? If not, something else has broken since."""
    segment, found = cause.finding.segment, other.finding
    if not segment or cause.segment == other.segment:
        return True
    if found.segment or other.check not in ("ranking", "calibration"):
        return (
            bool(found.segment and found.segment.feature != segment.feature)
            or other.check == "decisions"
        )
    return abs((found.value or 0) - (found.expected or 0)) < 1.5 * segment.share


def _reaches(cause: Fault, other: Fault) -> bool:
    """Could it have that effect?"""
    if cause.cause in (*_OF_ROWS, *_OF_MIX):
        is_of_rows = other.check == cause.check or other.cause == "segment_lost"
        return is_of_rows or other.cause not in OF_FEED
    if other.check == "volume":
        return bool(other.finding.segment and other.finding.segment.feature == cause.feature)
    if other.feature:
        return other.feature == cause.feature
    return other.check != "duplicates" and (other.check != "labels" or cause.cause in _OF_LABELS)


def _with_segment(faults: list[Fault]) -> list[Fault]:
    """A fault of all rows takes its segment from a milder one of the same column or check."""
    root, *others = faults
    for other in others if root.finding.since and not root.segment else ():
        is_alike = other.feature == root.feature and (root.feature or other.check == root.check)
        if not (is_alike and (segment := other.finding.segment)):
            continue
        if root.cause == "new_category" and segment.feature == root.feature:
            continue
        if other.cause == root.cause:
            return [other, *(one for one in faults if one is not other)]
        found = replace(
            root.finding, segment=segment, claim=_MOSTLY(fault=root.finding.claim, segment=segment)
        )
        return [root._replace(finding=found), *others]
    return faults


def _with_feature(faults: list[Fault], period_days: int) -> list[Fault]:
    """Harm takes its feature from one that moved at the same time and in the same rows."""
    root, *others = faults
    since = root.finding.since
    for other in others if root.cause in (*OF_MODEL, "reversed", "unknown") else ():
        lag = (other.finding.since - since).days if since and other.finding.since else None
        is_together = lag is not None and abs(lag) <= max(SLACK, period_days)
        if other.check == "feature_shift" and other.segment == root.segment and is_together:
            claim = _WITH_FEATURE(fault=root.finding.claim, feature=other.feature)
            return [
                Fault(root.check, other.feature, replace(root.finding, claim=claim, doubt=None)),
                *others,
            ]
    return faults
