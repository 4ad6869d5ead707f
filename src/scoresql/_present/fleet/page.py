"""One self-contained web page: the incidents with their evidence, and then a row for each group."""

import datetime as dt
from collections.abc import Mapping, Sequence
from typing import Any

from scoresql._judge.checks.freshness import RETIRED
from scoresql._judge.diagnosis import Groups, Verdict, by_group, status_of
from scoresql._judge.findings import SKIPPED, WORST_FIRST
from scoresql._judge.history import History, date_of
from scoresql._judge.limits import Limits
from scoresql._judge.tracking import Record
from scoresql._present import kit
from scoresql._present.fleet import evidence, tally
from scoresql._present.kit.wording import CHECK_NAMES
from scoresql._version import __version__

# So that the page stays small: further incidents have no charts, and more groups list only the
# checks that are not fine.
_MOST_WITH_EVIDENCE, _MOST_WITH_ALL_CHECKS = 40, 50


def page(
    groups: Groups,
    verdicts: Sequence[Verdict],
    incidents: Sequence[Record],
    as_of: dt.date,
    limits: Limits,
) -> str:
    by_id = {id(group): history for group, history in groups}
    owns = sorted(by_group(verdicts), key=lambda own: WORST_FIRST.index(status_of(own)))
    histories = {own[0].name: by_id.get(id(own[0].group)) for own in owns}
    names = {own[0].name: _name(own[0].group) for own in owns}
    told = []
    for place, one in enumerate(sorted(incidents, key=_urgency)):
        history = histories.get(one.groups[0]) if place < _MOST_WITH_EVIDENCE else None
        told.append(
            {
                "record": one,
                "names": [names.get(name, name) for name in one.groups],
                # The page names the groups itself.
                "text": one.message.split(f"{one.groups[0]}: ", 1)[-1]
                if one.groups[0]
                else one.message,
                "evidence": history and evidence.of(one, history, limits),
            }
        )
    rows = [_row(own, histories[own[0].name], len(owns) <= _MOST_WITH_ALL_CHECKS) for own in owns]
    return (
        kit.environment("fleet")
        .get_template("page.html.j2")
        .render(
            incidents=told,
            rows=rows,
            heading=", ".join(owns[0][0].group) or "Rows",
            check_names=CHECK_NAMES,
            tally=tally(verdicts, as_of),
            as_of=as_of,
            version=__version__,
        )
    )


def _urgency(incident: Record) -> tuple[Any, ...]:
    """Worst first, and then newest first."""
    since = (incident.since or dt.date.min).toordinal()
    return (
        incident.state == "resolved",
        WORST_FIRST.index(incident.status),
        not incident.pages,
        -since,
    )


def _name(group: Mapping[str, Any]) -> str:
    return (
        ", ".join("NULL" if value is None else str(value) for value in group.values()) or "All rows"
    )


def _row(verdicts: Sequence[Verdict], history: History | None, lists_all: bool) -> dict[str, Any]:
    """Its figures are dated, or else those of the checks themselves."""
    is_dated = history and history.period
    return {
        "name": _name(verdicts[0].group),
        "status": status_of(verdicts),
        "is_retired": all(one.finding.claim.kind in (RETIRED, SKIPPED) for one in verdicts),
        "last_day": date_of(history.days[-1]) if history and is_dated else None,
        "rows": history.daily.rows[-1] if history else 0,
        "checks": [
            one
            for one in verdicts
            if lists_all or (one.finding.status != "ok" and not one.finding.is_skipped)
        ],
        "count": len(verdicts),
    }
