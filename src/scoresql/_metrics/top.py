"""The first places of a ranking: a queue, or a list of recommendations."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

from scoresql._model import arguments as check
from scoresql._model.cases import Cases
from scoresql._model.columns import amounts, rates, scores, wholes
from scoresql._model.errors import ScoreSqlError
from scoresql._model.metric import Answer, Metric, Option
from scoresql._model.request import Request, Table


def request(
    cases: Cases, /, k: Annotated[int, Option("The length of the queue.", "whole", "N")]
) -> Request:
    """How good a queue of the `k` first rows is. Rows without a label take places too."""
    if cases.is_weighted:
        raise ScoreSqlError(
            "top gives each row one place, so it takes no `weight`, counts or estimated labels. "
            "For a budget of weight, use best_threshold with the goal 'top'."
        )
    columns = wholes("n") | scores("threshold") | amounts("flagged unlabelled hits")
    return Request(
        METRIC,
        "top",
        replace(cases.reading("top", "label", "score"), keeps_unlabelled=True),
        columns | rates("precision recall ndcg"),
        {"k": check.whole("k", k, 1, 10**9)},
        needs=("first_rows",),
    )


def _unscored_positives(result: Table) -> Iterator[str]:
    cases = result.request.cases.as_described
    # Without a filter, a note has counted any labels that have no score.
    if cases.label_table and (cases.is_filtered or result.notes):
        yield (
            "A positive in the table of labels that has no score is not counted, which makes "
            "recall and NDCG too high."
        )


METRIC = Metric(
    name="top",
    purpose="Precision, recall and NDCG of the first k rows, labelled or not.",
    example="alerts.csv --label fraud --score p --period day --k 200",
    request=request,
    warnings=[_unscored_positives],
    label_free=("n", "threshold", "flagged", "unlabelled"),
    variants=[{"k": 4}],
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
