"""Bins of equal weight, and the edges between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from scoresql._steps.measures import merged
from scoresql._steps.plans.portable import Plan, Values
from scoresql._steps.rows import Rows
from scoresql._steps.step import Fragment, Measures, Step, step

Ends = Literal["lowest", "edges"] | None


@dataclass(frozen=True)
class Quantiles:
    """The bins of `value` in each group, and a row for each of the `cells` where it is NULL."""

    rows: Rows
    value: str | Fragment
    # They must hold `total`.
    measures: Measures
    # None stands for narrow bands.
    bins: int | None
    cells: Sequence[str] = ()
    # Has each value a bin of its own, if there are no more values than bins?
    few_apart: bool = True
    # Is the only value of a group bin 2, and closed at both ends?
    closes_constant: bool = False

    def counts(self, plan: Plan, ends: Ends = None) -> Step:
        """Columns: the groups, the cells, quantile and the measures. `ends` adds lowest, or all
        that the edges follow from."""
        values = Values.of(self.rows, self.value, self.cells)
        return self.of_counts(*plan.value_counts(values, self.measures, self.bins), ends)

    def of_counts(self, counts: Step, highest: str, ends: Ends) -> Step:
        """The same, from what a plan's `value_counts` gives."""
        by = self.rows.by
        ranked = step(
            "steps/quantiles/ranked_values",
            counts=counts,
            by=by,
            bins=self.bins,
            few_apart=self.few_apart,
        )
        return step(
            "steps/quantiles/quantiles",
            ranked=ranked,
            by=by,
            by_cell=by.plus(*self.cells),
            measures=merged(dict(self.measures.merges)),
            highest=highest,
            ends=ends,
            few_apart=self.few_apart,
        )

    def with_edges(self, plan: Plan) -> Step:
        """The counts, with bin, from 1 up, and low, which is NULL at the open end."""
        gaps = step(
            "steps/quantiles/gaps",
            quantiles=self.counts(plan, "edges"),
            by=self.rows.by,
            bins=self.bins,
            few_apart=self.few_apart,
            is_weighted=self.rows.roles.is_weighted,
        )
        return step(
            "steps/quantiles/bins", gaps=gaps, by=self.rows.by, closes_constant=self.closes_constant
        )

    def with_both_ends(self, bins: Step) -> Step:
        """From `with_edges`. Columns: the groups, any category, bin, low, high and the measures."""
        return step(
            "steps/quantiles/whole_bins",
            bins=bins,
            by=self.rows.by,
            kept=[name for name in [*self.cells, *self.measures] if name != "given_bin"],
            has_given="given_bin" in self.cells,
            closes_constant=self.closes_constant,
        )
