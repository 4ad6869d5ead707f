"""The results that a report shows."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from scoresql._judge.diagnosis import Verdict
from scoresql._judge.history import date_of
from scoresql._judge.maturity import Young, young_labels
from scoresql._judge.review import Evidence, Told, by_cause, reviewed
from scoresql._model.cases import Cases
from scoresql._model.period import later
from scoresql._present.report.brief import Brief

# A class with fewer cases than this gives numbers that are mostly luck.
FEW = 30
# No step between thresholds covers fewer cases, lest a person's score give the label away.
FEWEST_CASES = 10
# Under this share of positives, all decisions lie in the first percents of the cases.
_RARE = 0.02

Row = dict[str, Any]
ScoreAxis = Literal["whole", "close-up", "logarithmic"]


@dataclass(frozen=True)
class Grades:
    name: str
    order: Sequence[str]
    # In order of risk: each "grade" with its rows "scored", its "typical" score and its "test".
    rows: list[Row]
    # For the verdict, which also judges the grades whose figures are withheld.
    backtests: list[tuple[Row, Row]]
    # The labelled cases of each grade in that order. Grades that are withheld together are one.
    published_sizes: list[float]
    concentration: Row
    # Of drift and of migration, in detail. Each is empty unless there is something to compare with.
    shares: list[Row]
    migration: Row | None
    matrix: list[Row]


@dataclass(frozen=True)
class Findings:
    brief: Brief
    engine: str
    summary: Row
    roc: list[Row]
    # The largest share of the weight that has one score.
    largest_tie: float
    confusion: Row
    lift: list[Row]
    histogram: list[Row]
    score_axis: ScoreAxis
    calibration: list[Row]
    backtest: Row | None
    # Each also has the cases of its "smaller class", and for probabilities its "own backtest".
    groups: list[Row]
    # The cases of each class, whatever they weigh.
    class_sizes: tuple[float, float]
    # Each period's volume, with its "summary", its "estimate" and any "backtest".
    periods: list[Row]
    rows_without_period: int
    # The rows of the brief's further queries, by their titles, and the size of the "baseline".
    more: dict[str, list[Row]]
    grades: Grades | None
    # Each "cohort" with its "n", and the "rate" at an "age" that all its cases have reached.
    vintages: list[Row]
    # By attribute.
    fairness: dict[str, list[Row]]
    # None if the weights allow no test.
    evidence: Evidence | None
    # The labels that the figures leave out.
    left_out: Young | None
    # Each query's rows and statement, by its title.
    tables: dict[str, list[Row]] = field(repr=False)
    sql: dict[str, str] = field(repr=False)

    @cached_property
    def verdicts(self) -> list[Verdict]:
        return reviewed(self.evidence, self.brief.limits) if self.evidence else []

    @cached_property
    def causes(self) -> list[list[Told]]:
        return by_cause(self.verdicts, self.evidence) if self.evidence else []

    @cached_property
    def faults(self) -> list[Verdict]:
        """Those that the verdict names, in its order."""
        return [one.verdict for own in self.causes for one in own]

    def is_group(self, verdict: Verdict) -> bool:
        """Is it about a group, and not a grade, a band or a segment?"""
        is_own = bool(verdict.group) and list(verdict.group) == self.group_names
        return is_own and not verdict.feature

    @property
    def flagged_share(self) -> float:
        tp, fp, fn, tn = (self.confusion[cell] for cell in ("tp", "fp", "fn", "tn"))
        return float((tp + fp) / (tp + fp + fn + tn))

    @property
    def last_mature_day(self) -> dt.date | None:
        horizon = self.cases.maturity
        return later(horizon.last_known_day, -(horizon.days or 0)) if horizon else None

    @property
    def days(self) -> list[dt.date]:
        """Those that have rows."""
        whole = self.evidence and self.evidence.whole
        return list(map(date_of, whole.days)) if whole and whole.period else []

    @cached_property
    def waiting_rows(self) -> float:
        """The scored rows that lack a label because they are recent."""
        if not (self.evidence and self.evidence.whole.period):
            return 0
        whole = self.evidence.whole
        if whole.horizon and (own := self.cases.maturity):
            since = later(own.last_known_day, 1 - (own.days or 0))
        elif young := young_labels(whole, self.brief.limits):
            since = young.since or dt.date.min
        else:
            return 0
        recent = whole.daily[whole.days >= since.toordinal()].sum()
        return float(recent.scored - (0 if self.left_out else recent.labelled))

    @property
    def young(self) -> Young | None:
        """The young labels that the figures hold."""
        return self.evidence.young if self.evidence else None

    @property
    def cases(self) -> Cases:
        return self.brief.cases

    @property
    def group_names(self) -> list[str]:
        return list(self.cases.by_without_period)

    @property
    def is_weighted(self) -> bool:
        return "weight" in self.cases.columns

    @property
    def is_rare(self) -> bool:
        return is_rare(self.summary)

    @property
    def first_cases(self) -> Row:
        """The row of `lift` for the first 1% where positives are rare, and else the first 20%."""
        return min(self.lift, key=lambda row: abs(row["depth"] - (0.01 if self.is_rare else 0.2)))

    def stops(self) -> tuple[list[Row], int]:
        """The curve's points and the report's threshold, lowest first, and the place of that."""
        chosen, rises = self.confusion, self.cases.higher_is_positive
        origin, *points = self.roc
        points = [row for row in points if row["threshold"] != chosen["threshold"]]
        points = sorted([*points, chosen], key=lambda row: row["threshold"])
        points = [*points, origin] if rises else [origin, *points]
        return points, points.index(chosen)


def is_rare(summary: Row) -> bool:
    return bool(0 < summary["prevalence"] < _RARE)
