"""The two requests from which a report finds its stops, which are no metrics."""

from functools import partial

from scoresql._metrics import counts
from scoresql._metrics.layout import Layout
from scoresql._metrics.request import Request
from scoresql._model.cases import Cases
from scoresql._model.columns import amounts, scores
from scoresql._model.metric import Metric
from scoresql._steps.bins import bin_counts
from scoresql._steps.checks import with_checks
from scoresql._steps.measures import (
    NONE,
    class_sizes,
    class_weights,
    maxima,
    measures,
    merged,
    minima,
    sums,
)
from scoresql._steps.plans.portable import Plan
from scoresql._steps.reading import Source
from scoresql._steps.step import Step, fragment, macro, step
from scoresql._steps.thresholds import threshold_bins

_CALIBRATION = "metrics/calibration/curve"


def slices(cases: Cases) -> Request:
    """About 400 slices of equal weight. Where there are many cases, a fast plan ends them at its
    bands, and so need not sort."""
    layout = Layout(scores("first_score last_score") | amounts("total case_rows"))
    cases = cases.reading("report", "label", "score")
    return Request(_STOPS, _slices, cases, layout, ("points_where",))


def counts_between(cases: Cases, thresholds: list[float]) -> Request:
    """Counts on which a metric that cuts only at these thresholds gives what the rows give."""
    # Counts that a user made may hold fractions of rows.
    layout = Layout(
        counts.COLUMNS | amounts("n positive_rows negative_rows") | scores("last_score")
    )
    statement = partial(_counts, thresholds=thresholds)
    return Request(_STOPS, statement, cases.reading("report", "label", "score"), layout)


def _slices(source: Source, plan: Plan) -> Step:
    rows = source.read()
    roles = rows.roles
    ranks = measures(f"{_CALIBRATION}/ranks", maxima("highest") | sums("case_rows"), roles=roles)
    curve = plan.points_where(
        rows,
        with_checks(rows, class_weights(roles)) + ranks,
        fragment("metrics/stops/is_wide"),
        totals={"case_count": "case_rows"},
    )
    points = step("metrics/stops/sliced", curve=curve)
    return step("metrics/stops/slices", points=points, by=rows.result_by, roles=roles)


def _counts(source: Source, plan: Plan, *, thresholds: list[float]) -> Step:
    rows = source.read(compares=True)
    roles, bits = rows.roles, {"float32": 32, "float64": 64}.get(rows.roles.precision)
    score, ends = macro("measure.point_score", roles=roles), minima("lowest") | maxima("highest")
    counted = class_weights(roles) + class_sizes(roles)
    counted += measures("plans/bands/ends", ends, value=score, ends=list(ends))
    counted += measures(f"{_CALIBRATION}/score_sum", sums("score_sum"), roles=roles)
    counted += NONE if bits else merged(maxima("is_float32"))
    found = bin_counts(rows, threshold_bins(rows, thresholds), counted)
    return step("metrics/stops/counts", counts=found, by=rows.result_by, roles=roles, bits=bits)


_STOPS = Metric("report", "Counts along the ranking, to find a report's stops.", "", slices, [])
