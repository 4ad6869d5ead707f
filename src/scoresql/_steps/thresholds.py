"""Cutting the scores at thresholds that are given, and the rates of the confusion matrix."""

from collections.abc import Sequence

from scoresql._model.dialect import float32
from scoresql._steps.bins import bin_counts, every_bin, precision_source
from scoresql._steps.checks import verdict_on
from scoresql._steps.measures import class_sizes, class_weights
from scoresql._steps.reading import Source
from scoresql._steps.rows import Rows
from scoresql._steps.step import Fragment, Step, fragment, step

CELLS = ("tp", "fp", "fn", "tn")


def cut_rows(source: Source, threshold: float | None) -> tuple[Rows, float | str | None]:
    """The cases, and the number or the column from which a score is flagged."""
    if threshold is None:
        return source.read(), None
    is_exact = float32(threshold) == threshold
    rows = source.read(compares=not is_exact)
    cutoff = -threshold if rows.roles.is_negated else threshold
    if rows.roles.precision == "unknown" and not is_exact:
        return rows.at(step("steps/confusion/cut_rows", rows=rows.step, cutoff=cutoff)), "cutoff"
    return rows, float32(cutoff) if rows.roles.precision == "float32" else cutoff


def threshold_bins(rows: Rows, thresholds: Sequence[float]) -> Step:
    places = [[place, rows.dialect.number(one)] for place, one in enumerate([None, *thresholds])]
    return step(
        "steps/confusion/bins",
        rows=precision_source(rows),
        thresholds=step("steps/confusion/thresholds", thresholds=places),
        roles=rows.roles,
    )


def cells_at(rows: Rows, thresholds: Sequence[float], with_squares: bool = False) -> Step:
    """The thresholds cut the scores into bins, and the cells are sums of bins. Columns: those of
    `result_by`, place, threshold, the four cells, and `with_squares` tp_squares and so on."""
    bins = threshold_bins(rows, thresholds)
    measures, sums = class_weights(rows.roles), {"": ("positives", "negatives")}
    if with_squares:
        measures += class_sizes(rows.roles)
        sums["_squares"] = ("positive_squares", "negative_squares")
    summed = [name for pair in sums.values() for name in pair]
    counts = bin_counts(rows, bins, measures)
    filled = every_bin(counts, rows.result_by, bins, ["place", "threshold"], summed)
    return step("steps/confusion/cells", bins=filled, by=rows.result_by, sums=sums)


def confusion_matrix(
    cells: Step,
    rows: Rows,
    *,
    beta: float | None = None,
    z: float | None = None,
    threshold: str | None = None,
    has_places: bool = False,
    cost: str | Fragment | None = None,
) -> Step:
    """The result, from a step of the groups and the four cells.

    With a `threshold`, as a literal, the cells are plain counts that still lack the verdict.
    Otherwise they have that column, and with `has_places` the place by which they are ordered.
    """
    rates = step(
        "steps/confusion/rates",
        cells=cells,
        roles=rows.roles,
        has_intervals=bool(z),
        verdict=verdict_on(cells, rows) if threshold else None,
    )
    more = [
        cost,
        fragment("steps/confusion/fbeta", beta=beta) if beta else None,
        fragment("steps/confusion/intervals", z=z) if z else None,
    ]
    return step(
        "metrics/confusion",
        rates=rates,
        by=rows.result_by,
        roles=rows.roles,
        threshold=threshold,
        has_places=has_places,
        more=[columns for columns in more if columns],
    )
