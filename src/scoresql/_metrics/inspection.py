"""Requests for the input itself: to explain a failed check, or to copy it. They are no metrics."""

from dataclasses import replace
from functools import partial

from scoresql._metrics.layout import Layout
from scoresql._metrics.request import Request
from scoresql._model.cases import Cases, Features, LabelValues
from scoresql._model.columns import ROW_COUNTS, amounts, classes, scores, wholes
from scoresql._model.metric import Metric
from scoresql._model.period import Period
from scoresql._steps import outcomes
from scoresql._steps.checks import verdict as checks_verdict
from scoresql._steps.checks import with_checks
from scoresql._steps.conversions import spellings
from scoresql._steps.counts import count
from scoresql._steps.measures import maxima, measures, minima, total
from scoresql._steps.plans.portable import Plan
from scoresql._steps.reading import Source
from scoresql._steps.rows import Roles
from scoresql._steps.step import Step, step


def labels(cases: Cases) -> Request:
    """The commonest labels, with their unusable rows."""
    labels = cases.labels if cases.kind == "counts" else cases.label_columns
    counts = [f"missing_{role}" for role in cases.numbers]
    if cases.is_weighted:
        counts.append("bad_weight")
    columns = classes(" ".join(labels)) | wholes(" ".join(["row_count", *counts]))
    bare = replace(cases.pooled(), features=Features(), estimate=None)
    return Request(
        _LABELS, partial(_labels, labels=labels, columns=list(columns)), bare, Layout(columns)
    )


def verdict(request: Request) -> Request:
    """The outcome of a request's checks on its own cases."""
    columns = classes("fault") | ROW_COUNTS | amounts("total")
    columns |= scores("lowest_score highest_score" if request.checks_probabilities else "")
    cases, reference = request.cases, request.cases.reference
    # A reference's rates depend on its groups.
    cases = cases if reference and reference.by else cases.pooled()
    # A SELECT needs some column.
    cases = replace(cases, features=Features()) if cases.columns else cases
    layout = replace(request.layout, columns=columns, extras=())
    return Request(
        _VERDICT, _verdict, cases, layout, checks=request.checks, parallel=request.parallel
    )


def source_rows(cases: Cases) -> Request:
    """The groups are named group_1, group_2 and so on, and the other columns by their roles."""
    by = dict(zip(cases.group_keys, cases.by.values(), strict=True))
    return Request(_ROWS, _source_rows, replace(cases, by=by), Layout({}))


def horizon_dates(cases: Cases) -> Request:
    columns = classes("first_day") | wholes("early_events")
    return Request(_ROWS, _horizon_dates, cases.pooled(), Layout(columns))


def periods(cases: Cases, period: Period) -> Request:
    """A label that is neither the positive nor a negative one has come all the same."""
    values = cases.label_values
    if values.negatives:
        values = LabelValues(values.positive, rest=values.negatives)
    by = {"period": replace(period, rolling=1)}
    bare = replace(cases, by=by, features=Features(), label_values=values)
    return Request(_ROWS, _periods, bare, Layout({}))


def first_positive(cases: Cases) -> Request:
    """By its label alone, whatever a horizon says."""
    bare = replace(cases.pooled(), features=Features(), estimate=None, maturity=None)
    values = LabelValues(cases.label_values.positive)
    bare = replace(bare, columns={"label": cases.columns["label"]}, label_values=values)
    return Request(_ROWS, _first_positive, bare, Layout({}))


def merged_spellings(cases: Cases) -> Request:
    return Request(_LABELS, _merged_spellings, cases.pooled(), Layout(classes("spellings")))


def _labels(source: Source, plan: Plan, *, labels: list[str], columns: list[str]) -> Step:
    cases = source.cases
    rows = source.read().step if cases.kind == "counts" else source.source_rows()
    roles = Roles(labels, cases.numbers, is_counted=cases.kind == "counts")
    commonest = step("metrics/input/commonest_labels", rows=rows, roles=roles)
    return step("metrics/input/labels", commonest=commonest, columns=columns, labels=labels)


def _verdict(source: Source, plan: Plan) -> Step:
    rows = source.read()
    counted = with_checks(rows, total(rows.roles))
    if rows.checks.probabilities:
        counted += measures(
            "metrics/input/extremes", minima("lowest") | maxima("highest"), roles=rows.roles
        )
    comment = "The counts that the checks of the input need."
    return step(
        "metrics/input/verdict",
        counts=count(rows.step, rows.by, counted, "checked_counts", comment),
        verdict=checks_verdict(rows).given(column="fault"),
        has_extremes=rows.checks.probabilities,
    )


def _source_rows(source: Source, plan: Plan) -> Step:
    return step("metrics/input/source_rows", rows=source.source_rows())


def _horizon_dates(source: Source, plan: Plan) -> Step:
    days = {"event_day": None} | outcomes.days_of(source.cases)
    return step("metrics/input/horizon_dates", rows=source.chosen_rows(), **days)


def _periods(source: Source, plan: Plan) -> Step:
    rows, period = source.read(), source.cases.period_key
    return step("metrics/input/periods", rows=rows.step, roles=rows.roles, period=period)


def _first_positive(source: Source, plan: Plan) -> Step:
    return step("metrics/input/first_positive", rows=source.read().step)


def _merged_spellings(source: Source, plan: Plan) -> Step:
    return step(
        "metrics/input/merged_spellings", spellings=spellings(source.chosen_rows(), source.cases)
    )


_ROWS = Metric("rows", "The rows of the source.", "", source_rows, [])
_LABELS = Metric("labels", "The labels, and the rows that cannot be used.", "", labels, [])
_VERDICT = Metric("checks", "Which check fails, if a metric gives no rows.", "", verdict, [])
