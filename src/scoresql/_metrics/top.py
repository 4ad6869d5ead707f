"""The first places of a ranking: a queue, or a list of recommendations."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

from scoresql._model import arguments as check
from scoresql._model.cases import Cases
from scoresql._model.columns import amounts, rates, scores, wholes
from scoresql._model.errors import ScoreSqlError
from scoresql._model.fragments import Sql
from scoresql._model.metric import Answer, Metric, Option
from scoresql._model.request import Request, Table

_COUNT_UNSCORED = Option("Count the positives that have no score in recall and NDCG.", "flag")


def request(
    cases: Cases,
    /,
    k: Annotated[int, Option("How many of the highest scores to judge.", "whole", "N")],
    *,
    count_unscored: Annotated[bool, _COUNT_UNSCORED] = False,
) -> Request:
    """Precision, recall and NDCG of the `k` top-ranked rows. Unlabelled rows count towards `k`.

    With `count_unscored`, the positives that have no score count in recall and NDCG, as in
    trec_eval. That is for `Scores.joined`, where the table of labels holds all the positives.
    """
    if cases.is_weighted:
        raise ScoreSqlError(
            "top gives each row one place, so it takes no `weight`, counts or estimated labels. "
            "For a budget of weight, use best_threshold with the goal 'top'."
        )
    if check.flag("count_unscored", count_unscored):
        cases = _with_unscored(cases)
    columns = wholes("n") | scores("threshold") | amounts("flagged unlabelled hits")
    return Request(
        METRIC,
        "top",
        replace(cases.reading("top", "label", "score"), keeps_unlabelled=True),
        columns | rates("precision recall ndcg"),
        {"k": check.whole("k", k, 1, 10**9), "count_unscored": count_unscored},
        needs=() if count_unscored else ("first_rows",),
    )


def _with_unscored(cases: Cases) -> Cases:
    """A label that has no score has only the columns of its own table, and the keys."""
    if not (table := cases.label_table):
        return cases
    groups = [cases.selected[key] for key in cases.group_keys]
    filters = [cases.where] if isinstance(cases.where, Sql) else list(cases.where or ())
    for column in [*groups, *filters]:
        if isinstance(column, Sql) or not (column in table.on or column.startswith("labels.")):
            raise ScoreSqlError(
                "With `count_unscored`, `by` and `where` can name only the keys in `on` and "
                f"columns written labels.name, not {getattr(column, 'text', column)!r}: a label "
                "that has no score has no other columns. Add the column to `on`, or filter the "
                "scores and the labels in queries of their own with Sql(...)."
            )
    return replace(cases, label_table=replace(table, keeps_unscored=True))


def _unscored_positives(result: Table) -> Iterator[str]:
    cases = result.request.cases.as_described
    if result.request.options["count_unscored"]:
        if not cases.label_table:
            yield (
                "With a single table, `count_unscored` counts only the positives whose score is "
                "missing. If some positives have no row at all, join a table of labels."
            )
    # Without a filter, a note has counted any labels that have no score.
    elif cases.label_table and (cases.is_filtered or result.notes):
        yield (
            "A positive in the table of labels that has no score is not counted, which makes "
            "recall and NDCG too high. Use `count_unscored` to count them."
        )


METRIC = Metric(
    name="top",
    purpose="Precision, recall and NDCG of the k rows with the highest scores.",
    example="alerts.csv --label fraud --score p --period day --k 200",
    request=request,
    warnings=[_unscored_positives],
    label_free=("n", "threshold", "flagged", "unlabelled"),
    variants=[{"k": 4}, {"k": 2, "count_unscored": True}],
    is_exported=False,
    undefined="a group has no positive, or no label among its first rows",
    answers=[
        # The places hold a positive, a negative, a positive, and half of one.
        Answer(
            {
                "hits": [2.5],
                "ndcg": [(1.5 + 0.5 / math.log2(5)) / (1.5 + 1 / math.log2(3) + 1 / math.log2(5))],
            },
            {"k": 4},
        ),
        Answer({"unlabelled": [1], "precision": [3 / 5]}, {"k": 6}, title="unlabelled"),
    ],
)
