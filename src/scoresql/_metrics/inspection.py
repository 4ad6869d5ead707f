"""Requests for the input itself: to explain a failed check, or to copy it. They are no metrics."""

from dataclasses import replace

from scoresql._model.cases import Cases, Features
from scoresql._model.columns import ROW_COUNTS, amounts, classes, scores, wholes
from scoresql._model.metric import Metric
from scoresql._model.request import Request


def labels(cases: Cases) -> Request:
    """The commonest labels, with their unusable rows."""
    counts = [f"missing_{role}" for role in cases.numbers]
    if cases.is_weighted:
        counts.append("bad_weight")
    columns = classes(" ".join(cases.labels)) | wholes(" ".join(["row_count", *counts]))
    bare = replace(cases.pooled(), features=Features(), estimate=None)
    return Request(_LABELS, "labels", bare, columns)


def verdict(request: Request) -> Request:
    """The outcome of a request's checks on its own cases."""
    columns = classes("fault") | ROW_COUNTS | amounts("total")
    columns |= scores("lowest_score highest_score" if request.checks_probabilities else "")
    cases, reference = request.cases, request.cases.reference
    # A reference's rates depend on its groups.
    cases = cases if reference and reference.by else cases.pooled()
    # A SELECT needs some column.
    cases = replace(cases, features=Features()) if cases.columns else cases
    alone = replace(request, cases=cases, baseline=None, average=None)
    alone = replace(alone, options={}, needs=(), also_needs=(), extras=())
    return replace(alone, metric=_VERDICT, template="verdict", columns=columns)


def source_rows(cases: Cases) -> Request:
    """The groups are named group_1, group_2 and so on, and the other columns by their roles."""
    by = dict(zip(cases.group_keys, cases.by.values(), strict=True))
    return Request(_ROWS, "source_rows", replace(cases, by=by), {})


def merged_spellings(cases: Cases) -> Request:
    return Request(_LABELS, "merged_spellings", cases.pooled(), classes("spellings"))


_ROWS = Metric("rows", "The rows of the source.", "", source_rows, [])
_LABELS = Metric("labels", "The labels, and the rows that cannot be used.", "", labels, [])
_VERDICT = Metric("checks", "Which check fails, if a metric gives no rows.", "", verdict, [])
