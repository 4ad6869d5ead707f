"""The thresholds that a report may show, which are its stops.

Whoever knows a person's score must not learn the label. So ten cases or more lie between any two
stops, or none, and no row has a stop as its score. Every table and chart cuts the scores at stops
only, so subtracting one from another finds no smaller step. The stops come from quantiles of the
scores and not from a curve, whose corners lie at the positives.

The rows are read twice: for the quantiles, and for the counts between the possible stops. Whatever
cuts at stops is then computed from those counts.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise, starmap

from scoresql._metrics.counts import COLUMNS
from scoresql._metrics.stops import counts_between, slices
from scoresql._model.cases import Cases
from scoresql._model.dialect import float32
from scoresql._present.report.findings import FEWEST_CASES, Row
from scoresql._render.templates import literal_table
from scoresql._tasks.report.queries import QueryRunner
from scoresql._tasks.report.rounding import between, decimals_of

TENTHS = tuple(tenth / 10 for tenth in range(1, 10))
# A step that holds one or two weighted cases of a class would show their weights, such as amounts.
_FEWEST_WEIGHTS = 3


@dataclass(frozen=True)
class Stops:
    # The cases that each stop flags. Of stops that flag the same cases, the preferred one is first.
    flagged: dict[float, float]
    # The points of the ROC curve from its origin, by the cases that they flag.
    points: dict[float, Row]
    # For the metrics that cut only at stops, which need not read the rows.
    ask: QueryRunner

    @property
    def roc(self) -> list[Row]:
        return list(self.points.values())

    def point(self, stop: float) -> Row:
        return self.points[self.flagged[stop]]

    def depth(self, point: Row) -> float:
        return float(_flagged(point) / _flagged(self.points[max(self.points)]))

    def at_depths(self, depths: Iterable[float]) -> list[Row]:
        """The points nearest to these shares of the weight, each once, and the last point."""
        points = self.roc[1:]
        nearest = [min(points, key=lambda row: abs(self.depth(row) - depth)) for depth in depths]
        return [row for row in points if row in nearest or row is points[-1]]


def unweighted(cases: Cases) -> Cases:
    """Each case counts once, unless its weight is 0."""
    if "positive_rows" not in cases.columns:
        return replace(cases, has_unit_weights=True)
    rows = {f"{side}s": cases.columns[f"{side}_rows"] for side in ("positive", "negative")}
    return replace(cases, columns={**cases.columns, **rows})


def unpublished(ask: QueryRunner) -> QueryRunner:
    """For results and statements that hold rows' own values, and so stay out of the report."""
    return replace(ask, sql={}, tables={})


def ranking_of(ask: QueryRunner, cases: Cases) -> list[Row]:
    return unpublished(ask).rows(slices(cases), "quantiles")


def gathered(
    ask: QueryRunner,
    cases: Cases,
    ranking: list[Row],
    title: str,
    *,
    depths: Sequence[float] = TENTHS,
    start: float | None = None,
    is_start_given: bool = False,
    edges: Sequence[float] = (),
    taken: Iterable[float] = (),
) -> Stops:
    """Stops at `start`, at `depths` and at `edges` are preferred, in that order.

    `taken` are the numbers of cases after which another table of the report cuts the scores.
    """
    if not ranking:
        return Stops({}, {}, ask)
    is_weighted = "weight" in cases.columns or any(r["total"] != r["case_rows"] for r in ranking)
    # Weights may follow the labels, and the stops must not.
    spread = ranking_of(ask, unweighted(cases)) if is_weighted else ranking
    scores = [row["last_score"] for row in spread]
    wanted = [start, *_at_depths(ranking, depths), *edges, *starmap(between, pairwise(scores))]
    candidates = _beside_rounded_scores([one for one in wanted if one is not None], scores, cases)
    everyone = -math.inf if cases.higher_is_positive else math.inf
    candidates = list(dict.fromkeys([*candidates, everyone]))
    counts = unpublished(ask).rows(counts_between(cases, candidates), "cases at thresholds")
    cells = {one: _flagged_cases(counts, one, cases) for one in candidates}
    # The user's own threshold tells nothing of the rows, whatever scores they have.
    exempt = {everyone, start} if is_start_given else {everyone}
    free = {one: row for one, row in cells.items() if one in exempt or not row["is_a_score"]}
    kept = _far_apart(free, cells[everyone], taken, is_weighted)
    ask = replace(ask, counts=_as_table(ask, counts, cases))
    preferred = {count: stop for stop, count in reversed(kept.items()) if count}
    preferred = dict(sorted(preferred.items()))
    rows = ask("confusion", cases, title, threshold=list(preferred.values()))
    last = rows[-1]
    origin = {"threshold": None, "tp": 0.0, "fp": 0.0, "fn": last["tp"], "tn": last["fp"]}
    origin |= {"recall": last["recall"] and 0.0, "specificity": 1.0 if last["fp"] else None}
    ask.tables[title] = [_point(row) for row in (origin, *rows)]
    return Stops(kept, dict(zip([0, *preferred], ask.tables[title], strict=True)), ask)


def _at_depths(ranking: list[Row], depths: Sequence[float]) -> list[float | None]:
    """A number in the gap between two slices that is nearest to each depth."""
    *ends, total = accumulate(row["total"] for row in ranking)
    gaps = [between(one["last_score"], after["first_score"]) for one, after in pairwise(ranking)]
    found = dict(zip(ends, gaps, strict=True))
    return [found[min(ends, key=lambda end: abs(end / total - one))] for one in depths if ends]


def _beside_rounded_scores(wanted: list[float], scores: list[float], cases: Cases) -> list[float]:
    """Rounded scores take the round numbers. Half a last digit further, the same are flagged."""
    if (decimals := decimals_of(scores)) is None:
        return wanted
    half = (-0.5 if cases.higher_is_positive else 0.5) / 10**decimals
    return [
        one
        for number in wanted
        for one in (number, round(number + half, decimals + 1))
        if one == number or round(number, decimals) == number
    ]


def _flagged_cases(counts: list[Row], threshold: float, cases: Cases) -> Row:
    """Those of each class, and whether some case has the threshold as its score."""
    cut = float32(threshold) if counts[0]["score_bits"] == 32 else threshold
    sign = 1 if cases.higher_is_positive else -1
    flagged = [row for row in counts if sign * row["last_score"] >= sign * cut]
    return {
        "tp": sum(row["positive_rows"] for row in flagged),
        "fp": sum(row["negative_rows"] for row in flagged),
        "is_a_score": any(row["last_score"] == cut for row in flagged),
    }


def _as_table(ask: QueryRunner, counts: list[Row], cases: Cases) -> Cases:
    dialect, columns = ask.session.dialect, {name: name for name in COLUMNS}
    rows = [[dialect.number(row[name]) for name in columns] for row in counts]
    table = Cases(literal_table(dialect, list(columns), rows), columns, {}, None, kind="counts")
    return replace(table, higher_is_positive=cases.higher_is_positive)


def _far_apart(
    cells: dict[float, Row], everyone: Row, taken: Iterable[float], is_weighted: bool
) -> dict[float, float]:
    """Each threshold in turn with the cases that it flags, unless it would make a small step."""
    total, kept = _flagged(everyone), {}
    counts = {0, total, *taken}
    of_class = {cell: {0, everyone[cell]} for cell in ("tp", "fp") if is_weighted}
    for threshold, row in cells.items():
        count = _flagged(row)
        is_small = any(0 < abs(count - one) < FEWEST_CASES for one in counts) or any(
            0 < abs(row[cell] - one) < _FEWEST_WEIGHTS
            for cell in of_class
            for one in of_class[cell]
        )
        if count in (0, total) or not is_small:
            kept[threshold] = count
            counts.add(count)
            for cell, seen in of_class.items():
                seen.add(row[cell])
    return kept


def _flagged(cells: Row) -> float:
    return float(cells["tp"] + cells["fp"])


def _point(cells: Row) -> Row:
    """A row of `confusion`, with the columns of `roc`."""
    specificity = cells["specificity"]
    rates = {"fpr": None if specificity is None else 1 - specificity, "tpr": cells["recall"]}
    return {name: cells[name] for name in ("threshold", "tp", "fp", "fn", "tn")} | rates
