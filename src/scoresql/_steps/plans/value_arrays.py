"""Quantiles are read off each group's sorted values, and bins are found among sorted edges."""

from collections.abc import Mapping
from dataclasses import replace

from scoresql._steps.features import FeatureEdges, FeatureRows, FeatureSet, feature_values
from scoresql._steps.measures import total
from scoresql._steps.plans.group_arrays import ROWS_READ
from scoresql._steps.plans.portable import Plan, Values
from scoresql._steps.plans.tuning import TUNING
from scoresql._steps.rows import Rows
from scoresql._steps.step import Fragment, Measures, Step, Twice, fragment, macro, step

_VALUE_COUNTS = "plans/value_arrays/value_counts"
_CELL_COUNTS = "plans/value_arrays/cell_counts"


class SortedValues(Plan):
    """Each row that has a value must add as much to each measure."""

    header = "Plan: quantiles are read off a sorted array of each group's values."
    has_size_limit = gathers_groups = True

    def value_counts(
        self, values: Values, measures: Measures, bins: int | None
    ) -> tuple[Step, str]:
        shared = {"by": values.by_cell, "most": TUNING.gathered_values}
        lists = step(
            "plans/value_arrays/value_lists",
            rows=values.rows,
            value=values.value,
            measures=measures + ROWS_READ,
            **shared,
        )
        return step(_VALUE_COUNTS, lists=lists, measures=measures, bins=bins, **shared), "highest"

    def feature_value_counts(self, wide: FeatureRows, bins: int) -> tuple[Step, str]:
        rows, features = wide.rows, wide.features
        if not features.ranked:
            return super().feature_value_counts(wide, bins)
        most = TUNING.gathered_values
        lists = step(
            "plans/value_arrays/feature_lists",
            rows=rows.step,
            by=rows.by,
            roles=rows.roles,
            features=features.ranked,
            most=most,
        )
        shared = {"by": rows.by.plus("feature_number"), "most": most, "bins": bins}
        return step(_VALUE_COUNTS, lists=lists, measures=total(rows.roles), **shared), "highest"


class FeatureSets(Plan):
    header = "Plan: each row finds its bins of all features at once, at any size."

    def feature_bins(self, wide: FeatureRows, edges: FeatureEdges) -> Rows:
        rows, features = wide.rows, wide.features
        kept = [*rows.by.names, *rows.carried, *(feature.column for feature in features.each)]
        own = _bins(features, edges)
        with_bins = _with_bins(rows, features, edges, {n: n for n in kept} | own, is_sorted=True)
        bins = [fragment("plans/value_arrays/known_bin", bin=name) for name in own]
        values = feature_values(rows.at(with_bins), features, bins)
        placed = values.step.named("binned_values")
        return replace(values, step=placed, by=values.by.plus(*features.categories, "bin"))

    def feature_counts(self, wide: FeatureRows, edges: FeatureEdges, measures: Measures) -> Step:
        rows, features = wide.rows, wide.features
        kept = {name: name for name in [*rows.by.names, *rows.carried]}
        with_bins = _with_bins(rows, features, edges, kept | _cells(features, edges))
        sets = _grouping_sets(features)
        counts = step(_CELL_COUNTS, rows=with_bins, by=rows.by, measures=measures, **sets)
        return counts.named("bin_counts")


class FeatureArrays(Plan):
    """Over all groups at once, the planner would sort the rows again for each feature."""

    header = "Plan: each group's features are gathered into arrays, and binned."
    has_size_limit = gathers_groups = True

    def feature_counts(self, wide: FeatureRows, edges: FeatureEdges, measures: Measures) -> Step:
        rows, features = wide.rows, wide.features
        names = [*rows.carried, *(feature.column for feature in features.each)]
        shared = {"by": rows.by, "most": TUNING.gathered_values // len(names)}
        groups = step(
            "plans/value_arrays/lists_and_edges",
            edge_lists=_edge_lists(features, edges).stored(),
            groups=step("plans/value_arrays/group_lists", rows=rows.step, columns=names, **shared),
            matches=edges.matches,
        )
        columns = {name: name for name in rows.carried} | _cells(features, edges)
        with_bins = fragment("plans/value_arrays/group_bins", columns=columns, unnested=names)
        sets = _grouping_sets(features)
        cells = fragment(_CELL_COUNTS, rows=with_bins, by=None, measures=measures, **sets)
        return step("plans/value_arrays/bin_counts", groups=groups, cell_counts=cells, **shared)


def _edge_lists(features: FeatureSet, edges: FeatureEdges) -> Step:
    shared = {"edge": edges.column, "numbers": range(1, len(features.each) + 1)}
    if not edges.matches:
        read = Twice(edges.step) if len(features.each) > 1 else edges.step
        return step("plans/value_arrays/edge_lists", edges=read, **shared)
    lists = "plans/value_arrays/group_edge_lists"
    return step(lists, edges=edges.step, matches=list(edges.matches), **shared).stored()


def _with_bins(
    rows: Rows,
    features: FeatureSet,
    edges: FeatureEdges,
    columns: Mapping[str, str | Fragment],
    is_sorted: bool = False,
) -> Step:
    return step(
        "plans/value_arrays/feature_bins",
        rows=rows.step,
        edge_lists=_edge_lists(features, edges),
        matches=list(edges.matches),
        columns=columns,
        is_sorted=is_sorted,
    ).row_wise()


def _bins(features: FeatureSet, edges: FeatureEdges) -> dict[str, Fragment]:
    template = "plans/value_arrays/bin"
    return {
        f"bin_{number}": fragment(template, feature=feature, number=number, most_edges=edges.most)
        for number, feature in enumerate(features.each, 1)
    }


def _cells(features: FeatureSet, edges: FeatureEdges) -> dict[str, Fragment]:
    """Each feature has a bin, and perhaps a category."""
    return _bins(features, edges) | {
        f"category_{number}": macro("binning.category", feature=feature)
        for number, feature in enumerate(features.each, 1)
        if feature.has_categories
    }


def _grouping_sets(features: FeatureSet) -> dict[str, object]:
    sets = [
        [f"bin_{number}", f"category_{number}"] if feature.has_categories else [f"bin_{number}"]
        for number, feature in enumerate(features.each, 1)
    ]
    return {
        "bins": [names[0] for names in sets],
        "categories": [name for names in sets for name in names[1:]],
        "grouping_sets": sets,
    }
