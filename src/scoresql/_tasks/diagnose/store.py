"""The daily summary in a table, so that a night counts only the days that have changed.

Each entry holds the checksums of the rows that it was counted from. So an entry that a slower run
has put over a newer one, or that a kill has left out, is simply counted again the next night.
"""

import datetime as dt
import json
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import zip_longest
from pathlib import Path
from statistics import median
from typing import Any
from uuid import UUID
from zlib import crc32

from scoresql._engines.session import Session, StatementError
from scoresql._judge.history import date_of
from scoresql._judge.tracking import Record, tracked
from scoresql._metrics.daily_summary import SCORE, Part
from scoresql._metrics.target import Saved, Target
from scoresql._model.cases import Cases
from scoresql._model.columns import names
from scoresql._model.errors import ScoreSqlError
from scoresql._model.fragments import Sql
from scoresql._model.listing import Listing
from scoresql._model.period import without_time
from scoresql._model.sources import Frame
from scoresql._render.graph import statement
from scoresql._run import saving
from scoresql._steps.step import fragment
from scoresql._tasks.diagnose.counting import NAN, Counter
from scoresql._tasks.diagnose.entries import Entries, Entry, Group

VERSION = 1
# A stored format. `content` is a piece of the JSON document that has this `crc`.
_KEYS = {"part": "text", "group_values": "text", "scored_on": "date"}
_TYPES = _KEYS | {"crc": "integer", "piece": "integer", "content": "text"}
_ABOUT, _INCIDENTS = "about", "incidents"
# Oracle's text holds 4,000 bytes.
_PIECE = 3900
_ROWS_A_SAVE = 50_000
# For the values of groups that JSON holds as text.
_DECODERS: dict[str, Callable[[str], Any]] = {
    "date": dt.date.fromisoformat,
    "timestamp": dt.datetime.fromisoformat,
    "timestamptz": dt.datetime.fromisoformat,
    "decimal": Decimal,
    "integer": int,
    "uuid": UUID,
}


class Store:
    def __init__(self, table: str, cases: Cases, session: Session) -> None:
        self._table, self._session, self._dates = table, session, cases.dates
        self._described = _described(cases)
        self._fresh: list[tuple[Any, ...]] = []
        self._purged: dict[Group, set[int]] = {}
        self._exists = self._is_there()
        found = [document for *_, document in self._documents(_ABOUT)]
        for document in found:
            self._refuse_other(document)
        if not found:
            self._add(_ABOUT, "[]", None, {"version": VERSION, "of": self._described})

    def _is_there(self) -> bool:
        try:
            with self._session.attempt():
                columns = self._session.fetch(self._select(None)).names
        except StatementError:
            return False
        if not all(self._session.dialect.has_name(columns, name) for name in _TYPES):
            raise ScoreSqlError(
                f"The table {self._table} is no store of diagnose. Name another in `store`."
            )
        return True

    def _refuse_other(self, about: Mapping[str, Any]) -> None:
        if about["version"] > VERSION:
            raise ScoreSqlError(
                f"A later scoresql wrote the store {self._table}. Upgrade scoresql."
            )
        for name in {**self._described, **about["of"]}:
            ours, theirs = (one.get(name, "none") for one in (self._described, about["of"]))
            if ours != theirs:
                raise ScoreSqlError(
                    f"The store {self._table} was made for another `{name}`: {theirs}, not {ours}. "
                    "Name another table in `store`, or drop that one to start afresh."
                )

    def brought_up_to_date(
        self, part: Part, counter: Counter, days: Mapping[Group, Collection[int]], last: int
    ) -> dict[Group, Entries]:
        """The part's entries up to the day `last`. The score's must be asked for first."""
        name = str(part)
        first = self._dates.first.toordinal() if self._dates and self._dates.first else 0
        texts = {group: _encoded(group) for group in days}
        groups, stored = (
            {text: group for group, text in texts.items()},
            defaultdict[Group, Entries](dict),
        )
        for text, scored_on, document in self._documents(name):
            if text not in groups:
                groups[text] = self._group(text, counter.types.values())
            if first <= scored_on.toordinal() <= last and document["lines"]:
                stored[groups[text]][scored_on.toordinal()] = Entry(**document)
        if part == SCORE:
            self._purged = {
                group: _purged(own, counter.days.get(group, {})) for group, own in stored.items()
            }
        columns, wanted = part.checksums(counter.cases), {}
        for group, own in days.items():
            entries, purged = stored[group], self._purged.get(group, set())
            wanted[group] = [
                day
                for day in own
                if day not in entries
                or not (
                    day in purged or _agree(entries[day], counter.checksums(group, day, columns))
                )
            ]
            for day in entries.keys() - {*own} - purged:
                self._add(name, texts[group], day, entries.pop(day)._replace(lines=[])._asdict())
        for group, entries in counter.part(part, wanted, stored):
            kept = self._purged.get(group, set()) & stored[group].keys()
            for day, entry in entries.items():
                if first <= day <= last and day not in kept:
                    stored[group][day] = entry
                    self._add(name, texts[group], day, entry._asdict())
        return stored

    def followed(self, tonight: Sequence[Record], as_of: dt.date) -> list[Record]:
        """Against the latest earlier night, so that a retry tells what the first try did."""
        nights = {day: document for _, day, document in self._documents(_INCIDENTS)}
        earlier = [day for day in nights if day < as_of]
        before = [
            Record(**{**one, "since": dt.date.fromisoformat(one["since"])})
            for one in (nights[max(earlier)] if earlier else ())
        ]
        found = tracked(tonight, before, as_of)
        still_open = [
            one._asdict() | {"since": str(one.since)} for one in found if one.state != "resolved"
        ]
        if still_open or before or as_of in nights:
            self._add(_INCIDENTS, "[]", as_of.toordinal(), still_open)
        return found

    def _group(self, text: str, types: Collection[str]) -> Group:
        try:
            return _decoded(text, types)
        except (ValueError, ArithmeticError):
            raise ScoreSqlError(
                f"The store {self._table} holds the group {text}, but a `by` column has another "
                "type now. Name another table in `store`, or drop that one to start afresh."
            ) from None

    def save(self) -> Saved:
        """In several saves if there is much, each of which ends between two documents."""
        rows, start, replaced = self._fresh, 0, 0
        for end in range(1, len(rows) + 1):
            if end == len(rows) or (end - start >= _ROWS_A_SAVE and rows[end][-2] == 1):
                listing = Listing(list(_KEYS), names("crc piece content"), _TYPES, rows[start:end])
                target = Target.checked(listing, self._table, replace=list(_KEYS))
                replaced += saving.save_listing(listing, target, self._session, False).replaced
                start = end
        return Saved(len(rows), replaced)

    def _add(self, part: str, group: str, day: int | None, document: object) -> None:
        text = json.dumps(document, separators=(",", ":"), default=float)
        place = part, group, day and date_of(day), crc32(text.encode())
        for piece, start in enumerate(range(0, len(text), _PIECE), 1):
            self._fresh.append((*place, piece, text[start : start + _PIECE]))

    def _select(self, part: str | None) -> str:
        dialect = self._session.dialect
        asked = fragment(
            "statements/stored_part",
            table=dialect.table(self._table),
            part=part,
            columns=list(_TYPES)[1:],
        )
        return statement(asked, dialect)

    def _documents(self, part: str) -> Iterator[tuple[str, dt.date, Any]]:
        """Those that are whole. An engine without transactions may hold one twice, or in part."""
        pieces = defaultdict[tuple[Any, ...], dict[int, str]](dict)
        for row in self._session.fetch(self._select(part)).rows if self._exists else ():
            pieces[row[:3]][row[3]] = row[4]
        for (group, day, crc), own in pieces.items():
            text = "".join(own[piece] for piece in sorted(own))
            if crc32(text.encode()) == crc:
                yield group, without_time(day), json.loads(text)


def _agree(entry: Entry, checksums: list[float]) -> bool:
    """A sum's last digits depend on the order of the rows."""
    pairs = zip_longest(entry.checksums, checksums, fillvalue=math.nan)
    return entry.checksums == checksums or all(math.isclose(*one, rel_tol=1e-11) for one in pairs)


def _purged(stored: Entries, present: Mapping[int, Mapping[str, Any]]) -> set[int]:
    """The oldest days, as far as each has lost most of its rows or labels, and the day in which
    that cut falls. Any other loss is a correction, and so is one of all labels or in every day. A
    few stray rows that stay do not end a purge."""
    few, found = median(entry.checksums[0] for entry in stored.values()) / 10, set()
    has_labels = any(now.get("labelled") for now in present.values())
    lost = {}
    for day, entry in sorted(stored.items()):
        (rows, labelled, *_), now = entry.checksums, present.get(day, {})
        of_labels = 1 - now.get("labelled", 0) / labelled if labelled and has_labels else 0
        lost[day] = max(1 - now.get("row_count", 0) / rows, of_labels)
    for day, following in zip_longest(lost, list(lost)[1:]):
        if lost[day] > 0.5:
            found.add(day)
        elif stored[day].checksums[0] > few:
            is_cut = lost[day] > 0 and following and lost[following] <= 0
            return found | {day} if is_cut else found
    return found - present.keys()


def _encoded(group: Group) -> str:
    def text(value: Any) -> str:
        is_zoned = isinstance(value, dt.datetime) and value.tzinfo
        return str(value.astimezone(dt.UTC) if is_zoned else value)

    return json.dumps(group, default=text)


def _decoded(text: str, types: Collection[str]) -> Group:
    pairs = zip(json.loads(text), types, strict=True)
    return tuple(
        _DECODERS.get(type_, str)(value)
        if isinstance(value, str) or (type_ == "text" and value is not None)
        else value
        if value == value
        else NAN
        for value, type_ in pairs
    )


def _described(cases: Cases) -> dict[str, str]:
    """What the entries depend on, under the names of the options."""
    joined, period, labels = cases.label_table, cases.period, cases.label_values
    found = {
        "source": cases.source,
        "labels": joined and joined.source,
        "on": joined and joined.on,
        "by": cases.by_without_period,
        "period": period and period.column,
        "timezone": period and period.timezone,
        "where": cases.where,
        "positive": labels.positive,
        "negative": labels.negatives if labels.rest is None else "all other classes",
        "horizon": cases.maturity and cases.maturity.days,
        **{role: column for role, column in cases.columns.items() if role != "predicted"},
    }
    return {name: _text(value) for name, value in found.items() if value not in (None, (), {})}


def _text(value: object) -> str:
    match value:
        case Sql():
            return " ".join([*value.text.split(), *(f"{k}={v}" for k, v in value.values.items())])
        case Frame():
            return "a frame"
        case Path():
            return str(value.resolve())
        case Mapping():
            return ", ".join(k if k == v else f"{k}={_text(v)}" for k, v in value.items())
    return " ".join(str(value).split())
