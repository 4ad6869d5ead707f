"""The portable plan: count by score, then one running sum. It is also the contract of all plans."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

from scoresql._steps.bins import Edges, binned
from scoresql._steps.checks import verdict_join, verdict_on
from scoresql._steps.counts import count
from scoresql._steps.delong import class_rows, paired_spreads
from scoresql._steps.features import FeatureEdges, FeatureRows
from scoresql._steps.groups import Groups, Match
from scoresql._steps.measures import total
from scoresql._steps.rolling import by_window
from scoresql._steps.rows import Rows
from scoresql._steps.step import Fragment, Measures, Step, Twice, macro, step

# Further columns of a curve, each with what it adds up in a group.
Totals = Mapping[str, str | Fragment]


@dataclass(frozen=True)
class Values:
    """What quantiles are found of: a value in each group, or where that is NULL, some cells."""

    rows: Step
    value: Fragment
    by: Groups
    cells: Sequence[str]

    @staticmethod
    def of(rows: Rows, value: str | Fragment, cells: Sequence[str] = ()) -> "Values":
        """A row that is left out has no value."""
        roles = rows.roles
        needed = [name for name in [*roles.required_labels, *roles.values] if name != value]
        usable = macro("measure.where_usable", roles=roles, value=value, columns=needed)
        return Values(rows.step, usable, rows.by, cells)

    @property
    def by_cell(self) -> Groups:
        return self.by.plus(*self.cells)


@dataclass(frozen=True)
class Plan:
    """A metric asks for the least that it needs, and a fast plan may answer with less detail.

    A curve has the columns of its groups, score, the measures, tp and fp at that score,
    total_positives and total_negatives, and the verdict. The measures must hold positives and
    negatives. A row in which both are 0 is no point: it is there for its other measures, and keeps
    its group.
    """

    # The lines that a statement opens with. They may name the fields of the tuning.
    header: ClassVar[str] = ""
    # Does it give no rows where the data passes a limit?
    has_size_limit: ClassVar[bool] = False
    # Does one process hold the arrays of all groups?
    gathers_groups: ClassVar[bool] = False

    # A guess, which may change the speed but never the result.
    is_mostly_positive: bool = False
    second: "Plan | None" = None

    @property
    def beside(self) -> "Plan":
        """The plan for a second part of the statement."""
        return self.second or Plan()

    @property
    def parts(self) -> list["Plan"]:
        return [self, *self.second.parts] if self.second else [self]

    def curve_of(
        self, rows: Rows, measures: Measures, totals: Totals | None = None, is_checked: bool = False
    ) -> Step:
        """The curve of any rows, at every distinct score. It has the verdict if it `is_checked`."""

        def score_counts(step_: Step | Fragment, counted: Measures) -> Step:
            return step("steps/score_counts", rows=step_, by=rows.by, measures=counted)

        counts = by_window(score_counts, rows.step, rows.by.plus("score"), measures)
        return cumulative(counts, rows, totals, is_checked)

    def every_point(self, rows: Rows, measures: Measures, totals: Totals | None = None) -> Step:
        return self.curve_of(rows, measures, totals, is_checked=True)

    def points_where(
        self,
        rows: Rows,
        measures: Measures,
        opens: Fragment,
        assured: Fragment | None = None,
        totals: Totals | None = None,
    ) -> Step:
        """Exact points, but one row may stand for a band of scores, at the lowest, unless the band
        meets `opens`. That condition may use start_depth, end_depth and assured: the highest value
        of that expression in the group."""
        return self.every_point(rows, measures, totals)

    def pieces(self, rows: Rows, measures: Measures) -> Step:
        """One row may stand for a run of negatives with no positive between them."""
        return self.every_point(rows, measures)

    def corners(self, rows: Rows, measures: Measures) -> Step:
        """Scores that no positive has may be left out, so negatives may lack some weight."""
        return self.every_point(rows, measures)

    def pairs(self, rows: Rows, measures: Measures) -> Step | None:
        """If the plan can count pairs instead of a curve: the measures and the verdict, and margin,
        the pairs in which the positive ranks higher minus those in which it ranks lower."""
        return None

    def paired(self, rows: Rows) -> Step:
        """For DeLong's paired test, one row a group: the measures of the checks and their verdict,
        roc_auc, other_roc_auc, and what `formula.standard_error` reads."""
        placements = step("steps/paired/placements", rows=class_rows(rows), by=rows.by)
        return paired_spreads(rows.at(placements))

    def first_rows(self, rows: Step, count: int, with_unscored: bool) -> Step | None:
        """If the plan can find them without sorting the others: the rows with the highest scores,
        and `with_unscored` the positives that have none."""
        return None

    def value_counts(
        self, values: Values, measures: Measures, bins: int | None
    ) -> tuple[Step, str]:
        """The groups, the cells, lowest and the measures of each value; and the column of a row's
        highest value. One row may stand for values that are far from each cut into `bins`."""
        counts = step(
            "steps/quantiles/value_counts",
            rows=values.rows,
            value=values.value,
            by=values.by_cell,
            measures=measures,
        )
        return counts, "lowest"

    def feature_value_counts(self, wide: FeatureRows, bins: int) -> tuple[Step, str]:
        """`value_counts` for the edges of features alone: the measure is total, and the rows
        without a value may be left out."""
        values = Values.of(wide.values, wide.features.ranked_value)
        return self.value_counts(values, total(wide.rows.roles), bins)

    def feature_bins(self, wide: FeatureRows, edges: FeatureEdges) -> Rows:
        """Each row once for each feature, with feature_value. The further groups are
        feature_number, any category, and bin."""
        values, features = wide.values, wide.features
        known = macro("binning.known_edges", bins=edges.step, edge=edges.column)
        matches = [*edges.matches, Match("feature_number", "feature_number", None)]
        own = Edges(known, edges.column, matches)
        placed = binned(values, features.ranked_value, own, bool(features.numbers_with_edges))
        return replace(values, step=placed, by=values.by.plus(*features.categories, "bin"))

    def feature_counts(self, wide: FeatureRows, edges: FeatureEdges, measures: Measures) -> Step:
        """The groups of `feature_bins`, and the measures."""
        placed = self.feature_bins(wide, edges)
        return count(placed.step, placed.by, measures, "bin_counts", "The counts in each bin.")


def cumulative(
    counts: Step,
    rows: Rows,
    totals: Totals | None = None,
    is_checked: bool = True,
    name: str = "cumulative",
) -> Step:
    """A curve, from a step of one row a score."""
    if not rows.dialect.joins_totals:
        return step(
            "steps/cumulative",
            counts=counts,
            by=rows.by,
            is_weighted=rows.roles.is_weighted,
            totals=dict(totals or {}),
            verdict=verdict_on(counts, rows) if is_checked else None,
        ).named(name)
    running = step("steps/cumulative/so_far", counts=counts, by=rows.by).named(f"{name}_so_far")
    return step(
        "steps/cumulative/joined",
        running=Twice(running),
        by=rows.by,
        totals=dict(totals or {}),
        verdict_columns=rows.checks.columns if is_checked else [],
        verdict_join=verdict_join(running, rows) if is_checked else None,
    ).named(name)


class Tallies(Plan):
    """The portable steps on one row for each label and score."""

    header = "Plan: equal rows are counted first, for few distinct scores.\nLimits: none."
