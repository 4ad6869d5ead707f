"""The vintages of a report that has a horizon and the dates of events."""

import datetime as dt
import math
from dataclasses import replace

from scoresql._model.cases import Cases
from scoresql._model.horizon import MOST_DAYS
from scoresql._model.period import Period
from scoresql._present.kit.wording import period_label
from scoresql._present.report.findings import FEWEST_CASES, Row
from scoresql._tasks.report.queries import QueryRunner
from scoresql._tasks.report.stops import unweighted

_MOST_COHORTS = 6


def gathered(ask: QueryRunner, cases: Cases) -> list[Row]:
    """Neighbouring periods are pooled, and each cohort has only the ages that all its cases have
    reached. The step to a part of the cohort, like a weight, could give one case away."""
    if not (cases.maturity and cases.maturity.days and "event_at" in cases.columns):
        return []
    period = replace(cases.period or Period(cases.columns["scored_at"], "month"), rolling=1)
    # Half as far again as the horizon, to show whether events still come after it.
    ages = sorted({min(MOST_DAYS, round(cases.maturity.days * step / 4)) for step in range(7)})
    # The report's copy holds the labels as of the horizon.
    uncopied = replace(ask, on_copy=lambda cases: cases)
    by_period = unweighted(replace(cases, by={"period": period}))
    rows = uncopied("vintage", by_period, "vintages", ages=ages)
    starts = sorted({row["period"] for row in rows if row["n"]} - {None})
    length, found = math.ceil(len(starts) / _MOST_COHORTS) or 1, []
    for first in range(0, len(starts), length):
        cohort = starts[first : first + length]
        # A week is known by its first day, but the cohort goes on to its last.
        ends = cohort[0], cohort[-1] + dt.timedelta(6 * (period.every == "week"))
        name = " to ".join(dict.fromkeys(period_label(day, period) for day in ends))
        own = [row for row in rows if row["period"] in cohort and row["n"]]
        size = sum(row["n"] for row in own if row["age"] == 0)
        for age in ages if size >= FEWEST_CASES else ():
            aged = [row for row in own if row["age"] == age]
            if sum(row["n"] for row in aged) == size:
                rate = sum(row["positives"] for row in aged) / size
                found.append({"cohort": name, "n": size, "age": age, "rate": rate})
    ask.tables["vintages"] = found
    return found
