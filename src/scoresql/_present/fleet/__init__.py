"""Findings for people: as lines of text here, and as a web page in `page`."""

import datetime as dt
from collections import Counter
from collections.abc import Sequence

from scoresql._judge.diagnosis import Verdict, by_group, status_of
from scoresql._judge.tracking import Record
from scoresql._metrics.request import counted, printable


def as_text(incidents: Sequence[Record], verdicts: Sequence[Verdict], as_of: dt.date) -> str:
    """A line for each incident, and one that counts the groups and checks."""
    tags = ["OK" if one.state == "resolved" else one.status.upper() for one in incidents]
    heads = [" ".join(filter(None, [one.change, one.cause])) for one in incidents]
    width = max(map(len, heads), default=0)
    lines = [
        f"{tag:4}  {head:{width}}  {printable(one.message)}"
        for one, tag, head in zip(incidents, tags, heads, strict=True)
    ]
    return "\n".join([*lines, tally(verdicts, as_of)])


def tally(verdicts: Sequence[Verdict], as_of: dt.date) -> str:
    groups = Counter(map(status_of, by_group(verdicts)))
    checks = Counter(one.finding.status for one in verdicts)
    count = groups.total()
    return (
        f"As of {as_of}, of {counted(count, 'group')}: {groups['fail']:,} failing, "
        f"{groups['warn']:,} with a warning, {groups['waiting']:,} waiting for data and "
        f"{groups['ok']:,} fine. "
        f"Of the checks, {checks['ok']:,} ok and {checks['waiting']:,} waiting."
    )
