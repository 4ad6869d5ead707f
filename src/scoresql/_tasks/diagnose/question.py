"""What `diagnose` is asked."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from scoresql._judge.diagnosis import Terms
from scoresql._judge.known import Known
from scoresql._judge.limits import Limits
from scoresql._model import arguments as check
from scoresql._model.cases import Cases, Column, Features, Group
from scoresql._model.errors import warn_caller
from scoresql._model.period import day_of


@dataclass(frozen=True)
class Question:
    # They end with the day `as_of`.
    cases: Cases
    as_of: dt.date | None
    baseline: Cases | None
    features: Features
    limits: Limits
    store: str | None = None
    threshold: float | None = None
    id: Column | None = None
    known: Sequence[Known] = ()

    @property
    def today(self) -> dt.date:
        return day_of("today", self.cases.period)

    @property
    def rows_due_until(self) -> dt.date | None:
        """Yesterday, unless the user has named a last day."""
        is_open = self.cases.period and not (self.cases.dates and self.cases.dates.end)
        return self.today - dt.timedelta(1) if is_open else None

    @cached_property
    def by_day(self) -> Cases:
        """The cases as the summary counts them: with features, and the day as the last group."""
        cases = self.counted(self.cases)
        days = {"scored_day": replace(period, every="day")} if (period := self.cases.period) else {}
        return replace(cases, by={**cases.by, **days})

    def counted(self, cases: Cases) -> Cases:
        """With the features, and with names for the groups that no other column has."""
        if self.features.columns:
            cases = check.with_features(cases, self.features.columns, self.features.categorical)
        by: dict[str, Group] = {f"by_{name}": one for name, one in cases.by_without_period.items()}
        return replace(cases, by=by)

    @property
    def terms(self) -> Terms:
        features = list(self.features.columns)
        return Terms(features, self.limits, self.skipped, self.known, self.threshold is not None)

    @property
    def skipped(self) -> Mapping[str, str]:
        """The checks that these cases do not allow, each with the reason."""
        cases, found = self.cases, {}
        if not cases.higher_is_positive:
            found["calibration"] = "the scores are not probabilities"
        if cases.kind == "counts":
            found["missing"] = "counts do not tell a missing score from a missing label"
        if "label" not in cases.labels:
            found |= dict.fromkeys(("labels", "ranking", "calibration"), "no `label` is named")
        if not cases.period:
            found |= dict.fromkeys(
                ("freshness", "volume", "labels", "decisions"), "there is no Period in `by`"
            )
        if not (cases.period or cases.label_table) and self.id is None:
            found["duplicates"] = "there is neither a Period in `by` nor an `id`"
        if not cases.period and not self.baseline:
            reason = "there is neither a Period in `by` nor a `baseline`"
            found |= dict.fromkeys(("values", "score_shift", "feature_shift"), reason)
        return found


def without_rolling(cases: Cases) -> Cases:
    if not (cases.period_name and cases.period and cases.period.rolling > 1):
        return cases
    warn_caller("`rolling` has no effect on diagnose, which pools periods by itself.")
    return replace(cases, by={**cases.by, cases.period_name: replace(cases.period, rolling=1)})
