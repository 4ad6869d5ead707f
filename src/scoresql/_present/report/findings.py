"""The results that a report shows."""

from dataclasses import dataclass, field
from typing import Any

from scoresql._model.cases import Cases
from scoresql._present.report.brief import Brief

# A class with fewer cases than this gives numbers that are mostly luck.
FEW = 30
# A p-value under this counts as clear.
LEVEL = 0.05
# Under this share of positives, all decisions lie in the first percents of the cases.
_RARE = 0.02
_CLEARLY_REVERSED = 0.45

Row = dict[str, Any]


@dataclass(frozen=True)
class Findings:
    brief: Brief
    engine: str
    summary: Row
    roc: list[Row]
    confusion: Row
    lift: list[Row]
    histogram: list[Row]
    is_close_up: bool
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
    sql: dict[str, str] = field(repr=False)

    @property
    def cases(self) -> Cases:
        return self.brief.cases

    @property
    def group_names(self) -> list[str]:
        return [name for name in self.cases.by if name != self.cases.period_name]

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

    def of_latest_period(self, title: str) -> list[Row]:
        last = self.periods[-1]["period"] if self.periods else None
        return [row for row in self.more.get(title, []) if last and row["period"] == last]

    def is_reversed(self, area: float | None) -> bool:
        """Does another score's AUC lie so far on the wrong side that its direction is in doubt?"""
        return (
            area is not None and area < _CLEARLY_REVERSED and (self.summary["roc_auc"] or 0) > 0.5
        )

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
