"""Incidents from night to night: which are new, which go on and which are resolved."""

import datetime as dt
from collections.abc import Sequence
from hashlib import sha256
from typing import NamedTuple

from scoresql._judge.causes import OF_FEED
from scoresql._judge.findings import Status
from scoresql._judge.incidents import Incident


class Record(NamedTuple):
    """An incident as it is told. As JSON, it is a stored format."""

    incident: str
    state: str | None
    status: Status
    since: dt.date | None
    cause: str
    feature: str | None
    segment: str | None
    message: str
    # Its groups' names, and each finding's check and feature. A later night knows it by these.
    groups: Sequence[str]
    checks: Sequence[str]
    has_failed: bool
    # Did it fail tonight for the first time, after nights as a warning?
    is_worse: bool = False

    @property
    def change(self) -> str | None:
        return "worsened" if self.is_worse else self.state

    @property
    def pages(self) -> bool:
        return self.status == "fail" and self.change in ("new", "worsened")

    def shares_rows_with(self, other: "Record") -> bool:
        # One model's incident does not cover the night on which all others break.
        is_as_wide = len(self.groups) > 1 or len(other.groups) == 1
        return is_as_wide and not {*self.groups}.isdisjoint(other.groups)

    def is_continued_by(self, other: "Record") -> bool:
        """The cause may get clearer as the days pass, and its effects may outlast it. But what
        begins later, or in another segment, is a new incident."""
        if not self.shares_rows_with(other):
            return False
        if (self.cause, self.feature, self.segment) == (other.cause, other.feature, other.segment):
            return True
        is_elsewhere = self.segment and other.segment not in (None, self.segment)
        is_later = self.since and other.since and other.since > self.since
        is_effect = other.cause not in OF_FEED and other.segment == self.segment
        is_known = other.checks[0] in self.checks or self.checks[0] in other.checks
        return (
            is_known
            and not is_elsewhere
            and (not is_later or (is_effect and other.checks[0] in self.checks))
        )


def record_of(incident: Incident) -> Record:
    root = incident.root
    checks = dict.fromkeys(f"{one.check} {one.feature or ''}".strip() for one in incident.faults)
    told = (
        incident.status,
        root.finding.since,
        root.cause,
        root.feature,
        root.segment,
        incident.message,
    )
    return Record(
        incident.id, None, *told, incident.groups, list(checks), incident.status == "fail"
    )


def tracked(tonight: Sequence[Record], before: Sequence[Record], as_of: dt.date) -> list[Record]:
    """Tonight's incidents with their states, and then those that are over."""
    found: dict[str, Record] = {}
    earlier = {old.incident for old in before}
    for one in tonight:
        alike = [old for old in before if old.is_continued_by(one)]
        old = min(
            alike,
            key=lambda old: (old.incident in found, old.incident != one.incident),
            default=None,
        )
        # An incident of many groups may linger in a few, each of which then needs its own id.
        name = old.incident if old and old.incident not in found else one.incident
        while name in found or (name in earlier and not (old and name == old.incident)):
            name = sha256(f"{name} {as_of}".encode()).hexdigest()[: len(name)]
        if old:
            found[name] = one._replace(
                incident=name,
                state="ongoing",
                since=old.since,
                checks=list(dict.fromkeys([*one.checks, *old.checks])),
                has_failed=one.has_failed or old.has_failed,
                is_worse=one.has_failed and not old.has_failed,
            )
        else:
            found[name] = one._replace(incident=name, state="new", since=one.since or as_of)
    for old in before:
        # A wider fault of the same column hides whether this one has been mended.
        is_hidden = any(
            one.status == "fail"
            and not one.segment
            and one.checks[0] == old.checks[0]
            and old.shares_rows_with(one)
            for one in tonight
        )
        found.setdefault(
            old.incident,
            old._replace(
                state="ongoing" if is_hidden and old.segment else "resolved", is_worse=False
            ),
        )
    return list(found.values())
