"""All that the metrics need of the rows, as a table to keep."""

from typing import Annotated

from scoresql._metrics.shared import NORTH
from scoresql._model import arguments as check
from scoresql._model.cases import Cases
from scoresql._model.columns import ROW_COUNTS, amounts, scores, wholes
from scoresql._model.metric import Answer, Metric, Option
from scoresql._model.request import Checks, GroupSize, Request

# A stored format: from_counts must read these columns for ever.
COLUMNS = scores("score") | amounts("positives negatives") | ROW_COUNTS
COLUMNS |= wholes("positive_rows negative_rows") | amounts("positive_squares negative_squares")
COLUMNS |= wholes("score_bits")


def request(
    cases: Cases,
    /,
    decimals: Annotated[
        int | None,
        Option("Round the scores to this many decimals before counting them.", "whole", "N"),
    ] = None,
) -> Request:
    """The weight of each class at each score, to save and to read back with `from_counts`.

    `decimals` rounds the scores, which bounds the table's size but merges near ones into ties.
    """
    return Request(
        METRIC,
        "counts",
        cases.reading("counts", "label", "score"),
        COLUMNS,
        {"decimals": None if decimals is None else check.whole("decimals", decimals, 0, 15)},
        negated=(),
        row_key_columns=("score",),
        checks=Checks(squares=True),
        size=GroupSize(roles=("score",) if decimals is None else ()),
    )


METRIC = Metric(
    name="counts",
    purpose="Count each class at each score. Other metrics can read the counts with --from-counts.",
    example="ml.scores --label churned --score p --into ml.counts --key day=2026-01-31",
    request=request,
    variants=[{}, {"decimals": 1}],
    answers=[Answer({"score": [0, 1, None], "negatives": [2, 4, 0]}, {"decimals": 0}, NORTH)],
)
