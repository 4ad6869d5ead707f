"""One self-contained web page with a row for each group, worst first."""

import datetime as dt
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2

from scoresql._judge.diagnosis import Verdict, by_group, status_of
from scoresql._judge.findings import WORST_FIRST
from scoresql._judge.history import History, date_of
from scoresql._judge.limits import Limits
from scoresql._judge.tracking import Record
from scoresql._model.cases import Cases
from scoresql._present.fleet import sparklines, tally
from scoresql._version import __version__

# Older periods would squeeze the recent ones out of sight.
_PERIODS_SHOWN = 120


def page(
    groups: Sequence[tuple[Mapping[str, Any], History]],
    verdicts: Sequence[Verdict],
    incidents: Sequence[Record],
    cases: Cases,
    as_of: dt.date,
    limits: Limits,
) -> str:
    histories = {id(group): history for group, history in groups}
    starts = sorted({day for _, one in groups if one.period for day in one.starts.tolist()})
    span = date_of(starts[-_PERIODS_SHOWN:][0]) if starts else as_of, as_of
    rows = []
    for own in sorted(by_group(verdicts), key=lambda own: WORST_FIRST.index(status_of(own))):
        history, since = histories[id(own[0].group)], own[0].finding.since
        rows.append(
            {
                "name": own[0].name or "All rows",
                "status": status_of(own),
                "faults": [one for one in own if one.finding.is_fault],
                "others": [one for one in own if not one.finding.is_fault],
                "charts": sparklines.of(history, span, limits) if cases.period else [],
                "onset": since and sparklines.across(since, span),
            }
        )
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("scoresql._present", "fleet"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html.j2").render(
        rows=rows,
        incidents=incidents,
        tally=tally(verdicts, as_of),
        span=span,
        period=cases.period,
        version=__version__,
    )
