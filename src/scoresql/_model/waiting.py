"""How long a period waits for its labels."""

import datetime as dt
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from scoresql._model.cases import Cases
from scoresql._model.horizon import Maturity
from scoresql._model.period import Period, day_of, shifted

# One look at a table cannot tell slow labels from labels that have stopped, so this is assumed.
LONGEST_DELAY = {"day": 30, "week": 30, "month": 92, "quarter": 366, "year": 731}
# As parts of the usual share of labelled rows: nearly all labels, and too few once they are due.
RIPE, THIN = 0.9, 0.5
# For each period whose labels are not due yet, the rows that wait for theirs.
Waiting = Mapping[dt.date, int]


@dataclass(frozen=True)
class LabelWait:
    """A period's labels are due once all its cases are mature, or else after so many `days`."""

    period: Period
    days: int
    maturity: Maturity | None

    @classmethod
    def of(cls, cases: Cases, limit: float | None) -> "LabelWait":
        """`limit` is that of `diagnose` for labels."""
        period, maturity = cases.period, cases.maturity
        assert period
        horizon = (maturity and maturity.days) or 0
        if horizon and cases.columns["scored_at"] == period.column:
            return cls(period, horizon, maturity)
        # Another column's periods do not tell when a case is mature, so the limit comes on top.
        return cls(period, horizon + math.ceil(limit or LONGEST_DELAY[period.every]), None)

    def latest(self, starts: Iterable[dt.date | None]) -> dt.date:
        """A stray date in the future must not make all labels due."""
        today = day_of("today", self.period)
        return max((day for day in starts if day and day <= today), default=dt.date.min)

    def is_due(self, start: dt.date, latest: dt.date) -> bool:
        """Of the period that begins at `start`, where the source's last begins at `latest`."""
        if not self.maturity:
            return (latest - start).days >= self.days
        first_young_day = self.maturity.last_known_day - dt.timedelta(self.days - 1)
        return start <= first_young_day and shifted(self.period, start, 1) <= first_young_day

    def not_due(self, unlabelled: Mapping[dt.date, int]) -> Waiting:
        """Of the rows without a label in each period, those that may still get one in time."""
        latest = self.latest(unlabelled)
        return {day: n for day, n in unlabelled.items() if n and not self.is_due(day, latest)}

    def is_overdue(self, starts: Sequence[dt.date]) -> bool:
        """Of periods that have no label at all. Both ends count, so a job of 30 days sees that."""
        first = min(starts) - dt.timedelta(0 if self.maturity else 1)
        return self.is_due(first, self.latest(starts))

    @property
    def lateness(self) -> str:
        if self.maturity:
            return f"its labels are late, after the horizon of {self.days} days"
        return f"its labels are late, after {self.days} days. If they take longer, give a horizon"
