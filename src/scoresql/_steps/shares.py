"""Each bin's share of the source's weight, beside its share of the baseline's: what PSI is of."""

from collections.abc import Sequence
from dataclasses import dataclass

from scoresql._steps.bins import Edges, binned, compared_score
from scoresql._steps.checks import checked, with_checks
from scoresql._steps.counts import count
from scoresql._steps.features import FeatureEdges, FeatureRows, FeatureSet, feature_values
from scoresql._steps.groups import Groups
from scoresql._steps.measures import all_squares, maxima, merged, sums, total
from scoresql._steps.plans.portable import Plan
from scoresql._steps.quantiles import Quantiles
from scoresql._steps.rows import Rows
from scoresql._steps.step import Fragment, Measures, Step, Twice, fragment, macro, step


@dataclass(frozen=True)
class Comparison:
    """Of two sides' scores or features.

    Its steps have one row for each group, feature and bin that either side has. Columns: those of
    `result_by`, the cells, n, baseline_n, actual_share, baseline_share, and fewest_rows, which must
    be above 0.
    """

    ours: Rows
    theirs: Rows
    # Is Pearson's test made? The steps then have what `formula.chi_squared_tail` reads.
    is_tested: bool
    # Have the bins their low and high?
    has_ends: bool

    def of_given_bins(self, edges: Sequence[float]) -> Step:
        def counts(side: Rows, other: Rows) -> Step:
            value = compared_score(side.roles, other.roles)
            placed = step("steps/shares/given_bins", rows=side.step, value=value, edges=edges)
            return self._bin_counts(side, placed.named("binned_rows"))

        return self._shares(counts(self.ours, self.theirs), counts(self.theirs, self.ours), None)

    def of_scores(self, plan: Plan, bins: int) -> Step:
        ours, theirs = self.ours, self.theirs
        score = compared_score(theirs.roles, ours.roles)
        quantiles = Quantiles(theirs, score, self._measures(theirs), bins)
        cut = quantiles.with_edges(plan)
        known = macro("binning.known_edges", bins=cut, edge="low")
        edges = Edges(known, "low", ours.by.matches(theirs.by))
        placed = binned(ours, compared_score(ours.roles, theirs.roles), edges)
        their_counts = quantiles.with_both_ends(cut) if self.has_ends else cut
        return self._shares(self._bin_counts(ours, placed), their_counts, None)

    def of_features(self, plan: Plan, bins: int, features: FeatureSet) -> Step:
        """This step has kind_number too."""
        values = feature_values(self.theirs, features)
        quantiles = Quantiles(
            values,
            features.ranked_value,
            self._measures(values),
            bins,
            features.fixed_cells,
            closes_constant=True,
        )
        cut = quantiles.with_edges(plan)
        known = step("steps/shares/feature_edges", bins=Twice(cut), by=values.by)
        edges = FeatureEdges(known, "low", self.ours.by.matches(self.theirs.by), max(2, bins - 1))
        wide = FeatureRows(self.ours, features)
        counts = plan.beside.feature_counts(wide, edges, self._measures(self.ours))
        is_whole = self.has_ends or features.numbers_with_edges
        return self._shares(counts, quantiles.with_both_ends(cut) if is_whole else cut, features)

    def _measures(self, side: Rows) -> Measures:
        own = total(side.roles) + all_squares(side.roles) if self.is_tested else total(side.roles)
        return with_checks(side, own) if _needs_checks(side) else own

    def _bin_counts(self, side: Rows, placed: Step) -> Step:
        by = side.by.plus("bin")
        return count(placed, by, self._measures(side), "bin_counts", "The counts in each bin.")

    def _shares(self, our_counts: Step, their_counts: Step, features: FeatureSet | None) -> Step:
        by, excluded = self.ours.by, bool(self.ours.checks.diagnostics)
        by_feature = by.plus("feature_number") if features else by
        names = ["feature_number", *features.categories, "bin"] if features else ["bin"]
        ends = ["low", "high"] if self.has_ends else []
        theirs = _sound(their_counts, self.theirs, features)
        rows: Step | Fragment = self._both_sides(
            _sound(our_counts, self.ours, features), theirs, names, ends
        )
        cells: dict[str, str | Fragment] = {name: name for name in names}
        if features:
            rows = step(
                "steps/shares/kinds", both_sides=rows, features=features, by_cell=by.plus(*names)
            )
            cells = {"feature_number": "feature_number", "kind_number": "kind_number"}
            cells |= {name: fragment("steps/shares/seen", cell=name) for name in names[1:]}
        merges = maxima(*ends) | (sums("n", "baseline_n") if excluded else sums("n"))
        if self.is_tested:
            merges |= sums("total", "all_squares", "baseline_total", "baseline_all_squares")
        shares = step(
            "steps/shares/shares",
            both_sides=rows,
            grouped_baseline=theirs if self.theirs.by.keys else None,
            by=by,
            by_feature=by_feature,
            cells=cells,
            merged=merged(merges),
            counts_excluded=excluded,
        )
        return _tested(shares, by_feature) if self.is_tested else shares

    def _both_sides(
        self, ours: Step | Fragment, theirs: Step | Fragment, cells: list[str], ends: list[str]
    ) -> Fragment:
        """Each side has 0 in the other's sums."""
        by, no_end = self.ours.by, self.ours.dialect.number(None)
        names = ["n", "total", *(["all_squares"] if self.is_tested else [])]
        names += self.ours.checks.diagnostics

        def summed(side: Rows) -> list[str]:
            """Where a side counts nothing else, its total is its number of rows."""
            return names if _needs_checks(side) else ["total", *names[1:]]

        our_columns = {name: name for name in cells} | dict(
            zip(names, summed(self.ours), strict=True)
        )
        our_columns |= {f"baseline_{name}": "0" for name in names} | dict.fromkeys(ends, no_end)
        return fragment(
            "steps/shares/both_sides",
            theirs=theirs,
            ours=ours,
            our_groups=ours if by.keys else None,
            by=by,
            our_keys=[f"our_{key}" for key in by.keys],
            our_columns=our_columns,
            their_columns=[*cells, *("0" for _ in names), *summed(self.theirs), *ends],
            matches=by.matches(self.theirs.by),
            alias="sound" if isinstance(theirs, Fragment) else None,
        )


def _needs_checks(side: Rows) -> bool:
    """Can a check fail that the step `shares` does not make itself?"""
    return bool(side.checks.diagnostics or side.roles.is_weighted or side.checks.has_join)


def _sound(counts: Step, side: Rows, features: FeatureSet | None) -> Step | Fragment:
    """What follows FROM for the counts, if the input is sound."""
    if not _needs_checks(side):
        return counts
    if features:
        side = side.split_by("feature_number", copies=len(features.each))
    return fragment("steps/shares/sound", counts=checked(counts, side))


def _tested(shares: Step, by: Groups) -> Step:
    sizes = step("steps/chi_squared/sizes", shares=shares, by=by)
    statistics = step("steps/chi_squared/chi_squares", sizes=sizes, by=by)
    return step("steps/chi_squared/tail_terms", statistics=statistics, by=by)
