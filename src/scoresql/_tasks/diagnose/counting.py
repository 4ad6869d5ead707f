"""Has the database count the summary of one source: its days first, and then each part."""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import Any

from scoresql._engines.session import Session
from scoresql._metrics import daily_summary
from scoresql._metrics.daily_summary import Part
from scoresql._metrics.request import Request
from scoresql._model.cases import Cases, Column
from scoresql._model.errors import NoRowsError, ScoreSqlError, TooManyRowsError
from scoresql._model.period import DateRange, without_time
from scoresql._render.statements import render
from scoresql._run import runner
from scoresql._run.faults import explained
from scoresql._tasks.diagnose.entries import LINE, Entries, Entry, Group, Lines

MOST_GROUPS, MOST_CATEGORIES = 10_000, 1_000
# Of groups times days times parts: 500 models with 10 features for a year.
MOST_ENTRIES = 2_500_000
_MOST_LINES = 1_000_000
_FINER, _FINEST = 8, 8**9
# The types whose values every engine finds again by a literal, and how many one list may hold.
_PLAIN_TYPES, _MOST_LISTED = ("text", "integer"), 1000
# The ordinal number of the one day of rows that have no Period, and of those that lack their date.
UNDATED, NO_DATE = 1, 0
# Not every engine takes an earlier date as a literal.
_YEAR_1000 = dt.date(1000, 1, 1).toordinal()


class Counter:
    """`days` holds the result of the statement of that name, by group and day."""

    def __init__(self, cases: Cases, session: Session, parts: int, has_checksums: bool) -> None:
        self.cases, self._session = cases, session
        self._keys = cases.group_keys[: len(cases.by_without_period)]
        self.days: dict[Group, dict[int, Mapping[str, Any]]] = defaultdict(dict)
        most = MOST_ENTRIES // max(parts, 5)
        chosen = runner.prepared(daily_summary.days(cases, has_checksums), session, "auto")
        self.types = {key: chosen.request.cases.profile.types.get(key, "") for key in self._keys}
        try:
            table = runner.fetched(chosen, session, most)
        except TooManyRowsError:
            raise _too_large(f"over {most:,} pairs of group and day") from None
        except NoRowsError:
            return
        if not all(isinstance(value, Hashable) for value in table.rows[0]):
            raise ScoreSqlError(
                "A `by` column holds lists or records. Cast it to text with Sql(...)."
            )
        for (group, day), row in zip(self._placed(table.rows), table.to_dicts(), strict=True):
            if row["row_count"]:
                self.days[group][day] = row
        if len(self.days) > MOST_GROUPS:
            raise _too_large(f"{len(self.days):,} groups, where it takes {MOST_GROUPS:,}")

    def _placed(self, rows: Sequence[tuple[Any, ...]]) -> Iterator[tuple[Group, int]]:
        count, is_dated = len(self._keys), self.cases.period
        for row in rows:
            group = row[:count]
            if any(value != value for value in group):
                group = tuple(NAN if value != value else value for value in group)
            day = row[count] if is_dated else dt.date.min
            yield group, without_time(day).toordinal() if day else NO_DATE

    def part(
        self, part: Part, wanted: Mapping[Group, Collection[int]], kept: Mapping[Group, Entries]
    ) -> Iterator[tuple[Group, Entries]]:
        """The `wanted` days of each group. Where their values are crowded, all days of the group
        that can be counted again are so, in narrower bands. `kept` says how narrow they were."""
        wanted = {group: days for group, days in wanted.items() if days}
        if wanted and part.kind == "segments":
            self._refuse_identifier(str(part.feature), wanted)
        resolutions = {
            group: max(
                (one.resolution for one in kept.get(group, {}).values()), default=part.resolution
            )
            for group in wanted
        }
        while resolutions:
            resolution = min(resolutions.values())
            alike = {
                group: wanted[group] for group, own in resolutions.items() if own == resolution
            }
            for group, entries in self._entries(part, resolution, alike).items():
                del resolutions[group]
                may_refine = part.kind in ("score", "values") and resolution < _FINEST
                if may_refine and Lines.of(entries, part.kind == "score").is_crowded:
                    resolutions[group], wanted[group] = resolution * _FINER, self.days[group]
                else:
                    yield group, entries

    def _entries(
        self, part: Part, resolution: int, wanted: Mapping[Group, Collection[int]]
    ) -> dict[Group, Entries]:
        cases, only = self._narrowed(wanted)
        names, rows = self._fetch(daily_summary.counts_of(cases, part, resolution, only))
        if len(rows) > _MOST_LINES:
            raise _too_large(
                f"too many values of {part.feature or 'the score'} for each group and day"
            )
        lines, checksums = defaultdict[tuple[Group, int], list[Any]](list), part.checksums(cases)
        line_of = _line_of(part, cases, names)
        for place, row in zip(self._placed(rows), rows, strict=True):
            lines[place].append(line_of(row))
        return {
            group: {
                day: Entry(self.checksums(group, day, checksums), resolution, lines[group, day])
                for day in days
            }
            for group, days in wanted.items()
        }

    def repeats(self, source: Cases, id: Column, first: int) -> dict[tuple[Group, int], float]:
        """The rows that repeat an id, from that day on. `source` is no copy, which has no ids."""
        if (period := source.period) and first > _YEAR_1000:
            end = source.dates.end if source.dates else None
            dates = DateRange(period.column, period.timezone, dt.date.fromordinal(first), end)
            source = replace(source, dates=dates)
        rows = self._fetch(daily_summary.repeats(source, id))[1]
        return dict(zip(self._placed(rows), (float(row[-1]) for row in rows), strict=True))

    def outside(self, source: Cases) -> Iterator[tuple[Group, int, float]]:
        """Each group's last day before the range of dates, and its rows that have no date."""
        rows = self._fetch(daily_summary.outside(source))[1] if source.dates else []
        for (group, day), row in zip(self._placed(rows), rows, strict=True):
            if day or row[-1]:
                yield group, day, float(row[-1])

    def checksums(self, group: Group, day: int, names: Sequence[str]) -> list[float]:
        row = self.days[group][day]
        return [row.get(name) or 0 for name in names]

    def _narrowed(
        self, wanted: Mapping[Group, Collection[int]]
    ) -> tuple[Cases, dict[str, list[Any]]]:
        """A range of dates that an index serves, and lists of values. They may let more pass."""
        cases, only = self.cases, dict[str, list[Any]]()
        for place, key in enumerate(self._keys if len(wanted) < len(self.days) else ()):
            values = {group[place] for group in wanted}
            if (
                self.types[key] in _PLAIN_TYPES
                and None not in values
                and len(values) < _MOST_LISTED
            ):
                only[key] = sorted(values, key=str)
        days = sorted({day for own in wanted.values() for day in own})
        others = {day for group in wanted for day in self.days[group] if day < days[-1]} - {
            *days,
            NO_DATE,
        }
        if others and (period := cases.period):
            dates = [dt.date.fromordinal(day) for day in days]
            if len(dates) < _MOST_LISTED and max(others) > days[0]:
                only[str(cases.period_key)] = dates
            if days[0] > _YEAR_1000:
                end = cases.dates.end if cases.dates else None
                cases = replace(
                    cases, dates=DateRange(period.column, period.timezone, dates[0], end)
                )
        return cases, only

    def _refuse_identifier(self, feature: str, wanted: Mapping[Group, Collection[int]]) -> None:
        request = daily_summary.categories(self._narrowed(wanted)[0], feature, MOST_CATEGORIES + 2)
        if self._fetch(request)[1][0][0] > MOST_CATEGORIES + 1:
            raise ScoreSqlError(
                f"The feature {feature!r} has over {MOST_CATEGORIES:,} categories, as a case id "
                "would. Leave it out of `features`, or merge its values with Sql(...)."
            )

    def _fetch(self, request: Request) -> tuple[list[str], list[tuple[Any, ...]]]:
        session = self._session
        request = runner.prepared(request, session, "portable").request
        with explained(request, session), session.gathering():
            text = render(request, session.dialect, most_rows=_MOST_LINES + 1)
            found = session.fetch(text, reads=request.all_cases)
        return [name.lower() for name in found.names], found.rows


def _line_of(part: Part, cases: Cases, names: Sequence[str]) -> Callable[[Any], Sequence[Any]]:
    """From a row of the part's statement to a line of its entry."""
    first = len(cases.by)
    if part.kind == "profiles":
        # A line names its features, since a later night may have others.
        others = [name for name in cases.features.columns if name != part.feature]
        return lambda row: (row[first], others, *row[first + 1 :])
    if not part.has_bands:
        return itemgetter(slice(first, None))
    names = ["segment" if name == "feature_1" else name for name in names]
    figures = itemgetter(*(names.index(name) if name in names else -1 for name in LINE[:-1]))
    return lambda row: (*figures((*row, None)), row[-1] or "")


# NaN equals nothing, but a tuple that holds this very one equals itself.
NAN = float("nan")


def _too_large(what: str) -> ScoreSqlError:
    return ScoreSqlError(
        f"The summary would be too large: the rows have {what}. Name fewer columns in `by` or "
        "`features`, or keep fewer rows with `where` or the period's `since`."
    )
