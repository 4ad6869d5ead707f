"""What the plans share that find the curve only at the scores of positives."""

from scoresql._steps.checks import checked
from scoresql._steps.counts import count
from scoresql._steps.plans.portable import Plan
from scoresql._steps.rows import Rows
from scoresql._steps.step import Fragment, Measures, Step, Twice, fragment, step


class CornerPlan(Plan):
    """For unweighted rows, its pieces follow from its corners."""

    def pieces(self, rows: Rows, measures: Measures) -> Step:
        runs = step("plans/corners/runs", corners=self.corners(rows, measures), by=rows.by)
        return step("plans/corners/pieces", runs=Twice(runs), **_columns(rows, measures))

    @property
    def few_and_many(self) -> tuple[str, str]:
        """The smaller class, and the larger."""
        return ("negative", "positive") if self.is_mostly_positive else ("positive", "negative")


def group_totals(rows: Rows, measures: Measures, limit: Fragment | None = None) -> Step:
    comment = "The totals, in a pass that sorts nothing."
    return checked(count(rows.step, rows.by, measures, "group_counts", comment), rows, limit)


def with_totals(points: Step, totals: Step, rows: Rows, measures: Measures) -> Step:
    """A plan's corners. `points` has the groups, score, positives, negatives, tp and fp; `totals`
    has the groups, the measures and the verdict."""
    joined = fragment("plans/corners/joined_points", points=points, totals=totals, by=rows.by)
    return corners_of(totals, joined, rows, measures)


def corners_of(totals: Step, with_points: Fragment, rows: Rows, measures: Measures) -> Step:
    """`with_points` joins each group's points to its totals, under the name points."""
    own = _columns(rows, measures)
    return step("plans/corners/corners", totals=Twice(totals), with_points=with_points, **own)


def _columns(rows: Rows, measures: Measures) -> dict[str, object]:
    others = [name for name in measures if name not in ("positives", "negatives")]
    return {"by": rows.by, "verdict": rows.checks.columns, "others": others}
