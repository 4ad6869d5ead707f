"""The headline numbers of several classes."""

from functools import partial
from typing import Annotated

from scoresql._metrics.layout import Layout
from scoresql._metrics.request import Request
from scoresql._metrics.shared import LACKING_PROBABILITY
from scoresql._model import arguments as check
from scoresql._model.cases import Cases
from scoresql._model.columns import ROW_COUNTS, rates
from scoresql._model.errors import ScoreSqlError
from scoresql._model.fragments import Sql
from scoresql._model.metric import Answer, Metric, Option
from scoresql._steps import classes as multiclass
from scoresql._steps.measures import NONE, measures, sums
from scoresql._steps.plans.portable import Plan
from scoresql._steps.reading import Source
from scoresql._steps.step import Step, fragment, step

_OF_PROBABILITIES = rates(
    "log_loss roc_auc_macro roc_auc_weighted roc_auc_hand_till average_precision_macro"
)


def request(
    cases: Cases,
    /,
    top_k: Annotated[
        int | None,
        Option("Add the share of cases whose class is among the K likeliest.", "whole", "K"),
    ] = None,
) -> Request:
    """Accuracy, agreement and averages over the classes, for each group.

    `top_k` adds `top_k_accuracy`, the share of cases whose class is among the k likeliest. A tie
    at the cut counts pro rata.
    """
    columns = ROW_COUNTS | rates("accuracy balanced_accuracy mcc kappa")
    for name in ("precision", "recall", "f1"):
        columns |= rates(f"{name}_macro {name}_weighted")
    if not (classes := cases.label_values.classes):
        if top_k is not None:
            raise ScoreSqlError("needs `probabilities`, which rank the classes.", option="top_k")
        return Request(METRIC, partial(_statement, top_k=None), cases, Layout(columns))
    top_k = None if top_k is None else check.whole("top_k", top_k, 1, len(classes))
    columns |= _OF_PROBABILITIES | rates("top_k_accuracy" if top_k else "")
    statement = partial(_statement, top_k=top_k)
    return Request(METRIC, statement, cases, Layout(columns), needs=("curve_of",))


def _statement(source: Source, plan: Plan, *, top_k: int | None) -> Step:
    rows, probabilities = multiclass.predictions(source), multiclass.probabilities(source.cases)
    own = sums("improbable", "log_losses")
    losses = measures("metrics/classes/losses", own, roles=rows.roles, probabilities=probabilities)
    losses = losses if probabilities else NONE
    if probabilities and "predicted" in rows.roles.labels:
        losses += measures("metrics/classes/incomplete", sums("incomplete"), roles=rows.roles)
    if top_k:
        ranked = {"roles": rows.roles, "probabilities": probabilities, "k": top_k}
        losses += measures("metrics/classes/top_k", sums("top_hits"), **ranked)
    precision, recall, f1, roc_auc = (
        fragment("metrics/classes/averages", rate=rate, roles=rows.roles)
        for rate in ("precision", "recall", "f1", "roc_auc")
    )
    return step(
        "metrics/classes/summary",
        rates=multiclass.class_rates(
            rows, plan, probabilities, losses, ["n", "row_count", *losses]
        ),
        by=rows.result_by,
        may_lack="incomplete" in losses,
        has_top_k=bool(top_k),
        averages=[precision, recall, f1],
        areas=roc_auc if probabilities else None,
    )


METRIC = Metric(
    name="summary",
    purpose="Accuracy, agreement, and averages over the classes.",
    example="pets.csv --label kind --probability cat=p1 --probability dog=p2",
    request=request,
    is_multiclass=True,
    undefined_everywhere={
        ("log_loss",): "the scores are not probabilities",
        tuple(_OF_PROBABILITIES): LACKING_PROBABILITY,
        (*_OF_PROBABILITIES, "top_k_accuracy"): LACKING_PROBABILITY,
    },
    answers=[
        Answer({"kappa": [1 / 2], "n_excluded": [3]}, cases={"predicted": "guess"}),
        Answer(
            {"accuracy": [5 / 8], "roc_auc_hand_till": [11.5 / 16], "top_k_accuracy": [1]},
            {"top_k": 2},
            cases={"probabilities": {0: Sql("1 - p"), 1: "p"}},
            title="probabilities",
        ),
    ],
)
