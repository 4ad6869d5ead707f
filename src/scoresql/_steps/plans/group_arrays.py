"""For unweighted rows with groups. One read gathers each group's scores into arrays, and each group
is then sorted and searched alone, mostly in the processor's cache. No join is made for each row, so
the time does not depend on the planner's statistics.

Arrays are searched inside lateral subqueries, so that no later sort copies one with each row."""

from dataclasses import replace

from scoresql._steps.checks import checked, with_checks
from scoresql._steps.counts import count
from scoresql._steps.measures import class_weights, maxima
from scoresql._steps.measures import measures as measured
from scoresql._steps.plans.corners import CornerPlan, corners_of
from scoresql._steps.plans.tuning import TUNING
from scoresql._steps.rolling import WindowRows
from scoresql._steps.rows import Rows
from scoresql._steps.step import Fragment, Measures, Step, Twice, fragment, macro, step

GATHERING_LIMITS = (
    "Limits: no rows if there are over {gathered_values:,} values to gather. One process holds up\n"
    "to 18 bytes for each number. With a work_mem under 128MB it may take twice as long."
)
ROWS_READ = measured("plans/group_arrays/rows_read", maxima("rows_read"))
# No step merges these as it would counts.
_ARRAYS = {"positive_scores": "", "negative_scores": ""}


class GroupArrays(CornerPlan):
    header = "Plan: each group's scores are gathered into arrays, and found by binary search."
    has_size_limit = gathers_groups = True

    def pairs(self, rows: Rows, measures: Measures) -> Step:
        few, many = self.few_and_many
        counts = step(
            "plans/group_arrays/pair_counts",
            gathered=_class_scores(rows, measures),
            by=rows.by,
            measures=[*measures, *ROWS_READ],
            few=few,
            many=many,
        )
        return checked(counts, rows, _is_beyond())

    def corners(self, rows: Rows, measures: Measures) -> Step:
        totals = checked(_class_scores(rows, measures), rows, _is_beyond())
        points = fragment("plans/sorted_array/positive_points", sorted=None, positives=None)
        with_points = fragment("plans/group_arrays/positive_points", points=points)
        return corners_of(totals, with_points, rows, measures)


def _is_beyond() -> Fragment:
    return fragment("plans/group_arrays/is_beyond", most=TUNING.gathered_values)


def _within_limit(rows: Rows) -> Fragment:
    """What follows FROM, so that no more than the limit is ever gathered."""
    most, is_parallel = TUNING.gathered_values, rows.step.is_rereadable and rows.checks.copies == 1
    if is_parallel and all(cases.profile.gathers_in_parallel for cases in rows.step.sources):
        return fragment("plans/group_arrays/all_or_none", rows=Twice(rows.step), most=most)
    return macro("array.limited", rows=rows.step, most=most)


def _class_scores(rows: Rows, measures: Measures) -> Step:
    """The groups, the measures, rows_read, positive_scores and negative_scores."""
    if not isinstance(repeated := rows.step, WindowRows):
        return _gathered(rows, measures, None).named("class_scores")
    periods = _gathered(rows, measures, repeated).named("period_class_scores")
    parts = measured("plans/group_arrays/window_parts", _ARRAYS)
    windows = repeated.windows.merged(periods, rows.by, measures + ROWS_READ, parts)
    return step(
        "plans/group_arrays/window_scores",
        windows=windows.named("window_parts"),
        by=rows.by,
        measures=[*measures, *ROWS_READ],
    ).named("class_scores")


def _gathered(rows: Rows, measures: Measures, repeated: WindowRows | None) -> Step:
    """Measures that only count rows are worked out for each label, and not for each row."""
    counted = replace(rows, roles=replace(rows.roles, is_counted=True))
    row_counts = with_checks(counted, class_weights(counted.roles))
    # On sound input a class must then be one array, and so have one period and one spelling.
    is_split = rows.checks.rolling_period and not repeated
    is_split = is_split or any(label.is_untyped for label in rows.checks.labels)
    only_counts = not is_split and not rows.checks.probabilities and {*measures} <= {*row_counts}
    measures = row_counts if only_counts else measures
    once = _within_limit(rows.at(repeated.once) if repeated else rows)
    measures = repeated.windows.of_own_period(measures) if repeated else measures
    if not only_counts:
        return count(
            once,
            rows.by,
            measures
            + ROWS_READ
            + measured("plans/group_arrays/class_arrays", _ARRAYS, roles=rows.roles),
            "class_scores",
            "The counts of each group, and the scores of each class as an array.",
        )
    keys = [name for name in rows.carried if name not in ("score", "own_period")]
    return step(
        "plans/group_arrays/class_scores",
        lists=step("plans/group_arrays/label_scores", rows=once, by=rows.by.plus(*keys)),
        by=rows.by,
        roles=rows.roles,
        measures=measures,
    )
