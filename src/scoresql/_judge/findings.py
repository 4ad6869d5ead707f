"""A finding, and the rule that gives it a status: a fault must be both sure and large."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal, NamedTuple

from scoresql._judge.claims import Claim, Kind
from scoresql._judge.limits import Limits

Status = Literal["fail", "warn", "waiting", "ok"]
WORST_FIRST: tuple[Status, ...] = ("fail", "warn", "waiting", "ok")
# Of a check that cannot be made.
SKIPPED = Kind("Skipped: {reason}")
# The chance of any false claim in one run, however many groups and checks it has.
FALSE_ALARM = 0.05
# An AUC under this is hardly better than chance.
NEAR_CHANCE = 0.55


class Segment(NamedTuple):
    """The rows that have one value of a categorical feature."""

    feature: str
    name: str
    share: float
    # How much of a fault it accounts for, against the other segments that show the same one.
    explains: float

    @property
    def is_large(self) -> bool:
        """Smaller segments come, go and swing with the business, which is worth no page."""
        return self.share >= 0.03

    def __str__(self) -> str:
        return f"{self.feature}={self.name}"


@dataclass(frozen=True)
class Finding:
    status: Status
    claim: Claim
    value: float | None = None
    expected: float | None = None
    since: dt.date | None = None
    # As a multiple of the check's limit, which puts findings of one status in order.
    size: float = 0
    # The first day after a fault that is over.
    until: dt.date | None = None
    # Why its labels may be young, which takes the place of any advice.
    doubt: Claim | None = None
    omits_young_labels: bool = False
    segment: Segment | None = None

    @property
    def sentence(self) -> str:
        advice = self.claim.advice
        ending = f", but {self.doubt}" if self.doubt else advice and f"; {advice}"
        return f"{self.claim}{ending}.{' Young labels are left out.' * self.omits_young_labels}"

    @property
    def is_skipped(self) -> bool:
        return self.claim.kind is SKIPPED

    @property
    def rank(self) -> tuple[int, float]:
        return WORST_FIRST.index(self.status), -self.size

    @property
    def is_fault(self) -> bool:
        return self.status in ("fail", "warn")


def worst(findings: Iterable[Finding | None]) -> Finding:
    """Among faults of one status the first, and without a fault the first that could judge."""
    order = ("fail", "warn", "ok", "waiting")
    return min(filter(None, findings), key=lambda finding: order.index(finding.status))


@dataclass(frozen=True)
class Standard:
    """What a claim must meet in one run, which makes so many `looks` at groups and checks."""

    limits: Limits
    looks: int

    def bar(self, tries: float = 1) -> float:
        """The standard errors that make a claim sure, for a check that takes the best of so many
        tries. This is Bonferroni's correction."""
        return -NormalDist().inv_cdf(FALSE_ALARM / 2 / self.looks / tries)


def capped(status: Status, may_fail: bool) -> Status:
    return "warn" if status == "fail" and not may_fail else status


def graded(is_sure: bool, size: float, warns_from: float = 0.5) -> Status:
    """`size` is a multiple of the check's limit."""
    if not is_sure or size < warns_from:
        return "ok"
    return "fail" if size >= 1 - 1e-9 else "warn"
