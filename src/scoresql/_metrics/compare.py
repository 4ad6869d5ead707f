"""The paired DeLong test."""

from dataclasses import replace
from typing import Annotated

from scoresql._metrics.cautions import perfect_area, reversed_area
from scoresql._model import arguments as check
from scoresql._model.cases import Cases, Columns
from scoresql._model.columns import ROW_COUNTS, inferences, intervals, names, rates
from scoresql._model.errors import ScoreSqlError
from scoresql._model.fragments import Sql
from scoresql._model.metric import Answer, Metric, Option
from scoresql._model.request import Checks, Request

DIFFERENCE = rates("difference") | intervals("difference") | inferences("z p_value")


def request(
    cases: Cases,
    /,
    other_score: Annotated[
        Columns, Option("The scores to compare with. May be repeated.", "columns", "COL")
    ],
    *,
    ci: Annotated[float, Option("The interval's coverage.")] = 0.95,
    other_higher_is_positive: Annotated[
        bool | None, Option("Their direction, if not that of --score.", "direction")
    ] = None,
) -> Request:
    """The paired DeLong test of this score's AUC less another's, on rows that have both.

    A list or mapping of others gives a row for each, on the rows that have every score, with
    Holm's correction of the p-values.
    """
    if cases.kind == "counts":
        raise ScoreSqlError("compare needs both scores of each case, which counts do not keep.")
    cases, listed = cases.reading("compare", "label", "score"), {}
    if isinstance(other_score, str | Sql):
        others = {"other_score": check.column("other_score", other_score)}
    else:
        listed = check.named_columns("other_score", other_score, 100)
        others = {f"other_score_{n}": column for n, column in enumerate(listed.values(), 1)}
    rises = dict.fromkeys(["score", *others], cases.higher_is_positive)
    if other_higher_is_positive is not None:
        rises |= dict.fromkeys(
            others, check.flag("other_higher_is_positive", other_higher_is_positive)
        )
    columns = ROW_COUNTS | rates("roc_auc other_roc_auc") | DIFFERENCE
    return Request(
        METRIC,
        "compare",
        replace(cases, columns={**cases.columns, **others}),
        names("other") | columns | inferences("p_value_holm") if listed else columns,
        {"z": check.normal_quantile(ci), "names": list(listed)},
        needs=("paired",),
        adds_groups=bool(listed),
        negated=tuple(role for role in rises if not rises[role]),
        checks=Checks(squares=True),
    )


METRIC = Metric(
    name="compare",
    purpose="The paired DeLong test of this score's AUC against others'.",
    example="loans.csv --label bad --score p --other-score pts --other-lower-is-positive",
    request=request,
    warnings=[reversed_area, perfect_area],
    variants=[
        {"other_score": "q"},
        {"other_score": "q", "ci": 0.9, "other_higher_is_positive": False},
        {"other_score": ["q", "w"]},
    ],
    plot="difference",
    is_exported=False,
    undefined="a class has too few cases, or the two scores rank all cases alike",
    answers=[
        Answer({"difference": [7 / 16]}, {"other_score": Sql("1 - p")}),
        Answer(
            {"other": ["same", "reversed"], "difference": [0, 7 / 16]},
            {"other_score": {"same": "p", "reversed": Sql("1 - p")}},
            title="several",
        ),
    ],
)
