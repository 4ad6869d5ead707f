"""What the team already knows: a holiday or an outage to leave out, or a deployment to accept."""

import datetime as dt
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from scoresql._judge.history import History
from scoresql._judge.limits import CHECKS
from scoresql._metrics.request import group_name
from scoresql._model import arguments as check
from scoresql._model.errors import ScoreSqlError
from scoresql._model.period import as_date

# These have no level that a deployment could change.
_WITHOUT_LEVEL = ("freshness", "duplicates", "labels")


@dataclass(frozen=True)
class Known:
    since: dt.date
    until: dt.date | None = None
    # The values of some `by` columns; or a group's name as in the messages, or its one value.
    group: Any = None
    check: str | None = None
    feature: str | None = None
    note: str | None = None

    @classmethod
    def checked(cls, given: Any, by: Sequence[str], features: Sequence[str]) -> Self:
        if not isinstance(given, Mapping) or not given.get("since"):
            raise ScoreSqlError(
                f"must list mappings that each have `since`, not {given!r}.", option="known"
            )
        for name in given:
            check.choice("key in `known`", name, [one.name for one in fields(cls)])
        days = {
            key: as_date(f"known.{key}", given[key]) for key in ("since", "until") if given.get(key)
        }
        found = cls(**{**given, **days})
        if found.until and found.until < found.since:
            raise ScoreSqlError(
                f"has an `until` before its `since`, {found.since}.", option="known"
            )
        if found.check is not None:
            check.choice("check in `known`", found.check, CHECKS)
        if found.feature is not None and found.feature not in features:
            raise ScoreSqlError(f"`known` names {found.feature!r}. Add it to `features`.")
        for name in found.group if isinstance(found.group, Mapping) else ():
            check.choice("`by` column in `known`", name, by)
        return found

    def is_of(self, group: Mapping[str, Any]) -> bool:
        if isinstance(self.group, Mapping):
            return all(str(group[name]) == str(value) for name, value in self.group.items())
        names = [group_name(group, list(group)), *(group_name(group, [one]) for one in group)]
        return self.group is None or str(self.group) in (*names, *map(str, group.values()))

    def concerns(self, name: str, feature: str | None) -> bool:
        is_meant = self.check == name or not (
            self.check or (name in _WITHOUT_LEVEL and not self.until)
        )
        return is_meant and self.feature in (None, feature)


def applied(known: Iterable[Known], history: History) -> History:
    days = history.days
    for one in known:
        first = one.since.toordinal()
        if one.until:
            left_out = np.arange(max(first, days[0]), min(one.until, history.as_of).toordinal() + 1)
            kept = history.on(~np.isin(history.days, left_out))
            history = replace(kept, unjudged=np.union1d(history.unjudged, left_out))
        elif first <= history.as_of.toordinal():
            history = replace(history.on(history.days >= first), baseline=None, is_restarted=True)
    return history
