"""Quality gates: conditions that the rows of a result must meet."""

import operator
import re
from dataclasses import dataclass
from typing import Any

from scoresql._model import period
from scoresql._model.columns import Kind
from scoresql._model.errors import ScoreSqlError, suggestion, warn_caller
from scoresql._model.request import Request, Table, group_name

Row = dict[str, Any]

_TESTS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    "=": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}
# What volume, top and fairness know without labels.
_LABEL_FREE = {
    *("n", "n_excluded", "mean_score", "labelled_share", "threshold", "flagged", "unlabelled"),
    *("flag_rate", "pass_rate", "flag_rate_ratio", "pass_rate_ratio", "group_count"),
}
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_GATE = re.compile(
    rf"""\s*(?P<column>\w+)\s*(?P<test>{"|".join(_TESTS)})\s*(?P<limit>
        [-+]?{_NUMBER}
        | (?:(?P<times>{_NUMBER})\s*\*\s*previous | previous(?:\s*\*\s*(?P<by>{_NUMBER}))?)
            (?P<plus>\s*[-+]\s*{_NUMBER})?
    )\s*""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Gate:
    """The limit is `offset`, plus any `factor` times the previous value."""

    text: str
    column: str
    test: str
    offset: float
    factor: float | None

    @classmethod
    def parsed(cls, text: object, request: Request) -> "Gate":
        if not (isinstance(text, str) and (match := _GATE.fullmatch(text.lower()))):
            raise ScoreSqlError(
                "A gate reads like 'roc_auc >= 0.75' or 'roc_auc >= previous - 0.03', "
                f"not {text!r}."
            )
        column, test, limit = match["column"], match["test"], match["limit"]
        known = [n for n, kind in request.columns.items() if kind not in (Kind.CLASS, Kind.NAME)]
        if column not in known:
            raise ScoreSqlError(
                f"{request.name} has no column {column!r} to require of. "
                + suggestion(column, known)
            )
        text = f"{column} {test} {limit}"
        if "previous" not in limit:
            return cls(text, column, test, float(limit), None)
        if not request.period_name:
            raise ScoreSqlError(
                f"The gate {text!r} compares with the previous period, but the result has none. "
                "Put a Period in `by`."
            )
        offset = float("".join((match["plus"] or "0").split()))
        return cls(text, column, test, offset, float(match["times"] or match["by"] or 1))

    def needs_labels(self, request: Request) -> bool:
        if request.cases.keeps_unlabelled:
            return bool(request.cases.labels) and self.column not in _LABEL_FREE
        return request.needs_labels

    def failures(self, result: Table) -> list[str]:
        """A line for each row that fails. An undefined value fails."""
        request = result.request
        keys = [*request.groups, *request.row_keys]
        rows = result.to_dicts() or [dict.fromkeys(request.names)]
        if (last := result.last_labelled) and self.needs_labels(request):
            # Later periods still wait for their labels.
            rows = [row for row in rows if (row[str(request.period_name)] or last) <= last]
        found = []
        for row, previous in self._judged(rows, request):
            value, limit = row[self.column], self.offset + (self.factor or 0) * (previous or 0)
            if value is None or not _TESTS[self.test](value, limit):
                found.append(
                    f"{self.text} fails{' for ' + group_name(row, keys) if keys else ''}: "
                    f"it is {'undefined (NULL)' if value is None else value}"
                    + f", and was {previous}"
                    * (previous is not None)
                )
        return found

    def _judged(self, rows: list[Row], request: Request) -> list[tuple[Row, float | None]]:
        """Each row to judge, with its value in the previous period if the gate needs that."""
        name, span = request.period_name, request.cases.period
        latest = name and max(filter(None, (row[name] for row in rows)), default=None)
        if self.factor is None or not (name and span):
            return [(row, None) for row in rows]
        if not latest:
            return [(dict.fromkeys(request.names), None)]
        others = [key for key in (*request.groups, *request.row_keys) if key != name]

        def identity(row: Row) -> str:
            return repr([row[key] for key in others])

        start = period.shifted(span, latest, -1)
        earlier = {identity(row): row for row in rows if row[name] == start}
        # A group that has vanished has no value now.
        now = {key: row | {name: latest, self.column: None} for key, row in earlier.items()}
        now |= {identity(row): row for row in rows if row[name] == latest}
        pairs = [(row, earlier.get(key, {}).get(self.column)) for key, row in now.items()]
        lacking = [row for row, was in pairs if was is None and row[self.column] is not None]
        if lacking:
            warn_caller(
                f"{self.text} was not judged for {group_name(lacking[0], [name, *others])}"
                f"{f' and {len(lacking) - 1:,} more' * (len(lacking) > 1)}: "
                f"the result has no value for {start}."
            )
        return [(row, was) for row, was in pairs if was is not None or row[self.column] is None]
