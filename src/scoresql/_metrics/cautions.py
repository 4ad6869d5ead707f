"""Warnings that several metrics name in their `warnings`."""

from collections.abc import Iterator

from scoresql._metrics.request import Table

# Each AUC of a result, with whose it is and the argument that gives its direction.
_DIRECTIONS = {
    "roc_auc": ("An", "higher_is_positive"),
    "other_roc_auc": ("The other score's", "other_higher_is_positive"),
    "baseline_roc_auc": ("The baseline's", "higher_is_positive"),
}


def reversed_area(result: Table) -> Iterator[str]:
    """An AUC, over all groups, that is further under 0.5 than chance is likely to take it."""
    for name, (whose, argument) in _DIRECTIONS.items():
        rows = [row for row in result.to_dicts() if row.get(name) is not None and "n" in row]
        if name == "other_roc_auc" and "other" in result.request.columns and rows:
            lowest = min(rows, key=lambda row: row[name])["other"]
            rows = [row for row in rows if row["other"] == lowest]
        if not (n := sum(row["n"] for row in rows)):
            continue
        area = sum(row["n"] * row[name] for row in rows) / n
        if area < 0.5 - min(0.1, max(0.02, 3 / n**0.5)):
            yield (
                f"{whose} AUC of {area:.3f} is clearly under the 0.5 of chance. The likely causes "
                f"are the direction of the score (`{argument}`) and the label named as `positive`."
            )


def perfect_area(result: Table) -> Iterator[str]:
    areas = (row.get(name) for row in result.to_dicts() for name in _DIRECTIONS)
    is_perfect = any(area is not None and min(area, 1 - area) < 1e-12 for area in areas)
    if is_perfect and "difference_low" in result.request.columns:
        yield (
            "An AUC of exactly 0 or 1 has a standard error of 0 by DeLong's method, so on few "
            "cases the interval of the difference is too narrow, and its p-value too small."
        )


def effective_size(result: Table) -> Iterator[str]:
    request = result.request
    if request.checks.squares and "weight" in request.cases.columns:
        yield (
            "With weights, intervals and tests use the effective sample size: the squared sum of "
            "the weights over the sum of their squares. If the weights are counts, use from_counts."
        )
