"""Runs the report's queries, on one copy of the source where that pays, and keeps their SQL."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from scoresql._engines.session import Session
from scoresql._metrics import by_name
from scoresql._metrics.request import Request
from scoresql._model.arguments import MAX_ROWS
from scoresql._model.cases import Cases
from scoresql._present.report.findings import Row
from scoresql._render.statements import select
from scoresql._run import runner
from scoresql._tasks.copies import Pointer


def request_of(metric: str, cases: Cases, **options: Any) -> Request:
    request: Request = by_name(is_multiclass=False)[metric].request(cases, **options)
    return request


@dataclass
class QueryRunner:
    session: Session
    on_copy: Pointer
    progress: Callable[[str], None]
    sql: dict[str, str] = field(default_factory=dict)
    tables: dict[str, list[Row]] = field(default_factory=dict)
    # A small table that gives the same answers as the rows, and is read in their place.
    counts: Cases | None = None

    def __call__(self, metric: str, cases: Cases, title: str = "", **options: Any) -> list[Row]:
        return self.rows(request_of(metric, cases, **options), title)

    def rows(self, request: Request, title: str = "") -> list[Row]:
        title = title or request.name
        self.progress(f"Computing {title} (query {len(self.sql) + 1})")
        request = replace(request, cases=self.on_copy(request.cases))
        chosen = runner.prepared(request, self.session, "auto", MAX_ROWS)
        if self.counts:
            table = runner.run(replace(request, cases=self.counts), self.session, "portable")
        else:
            table = runner.fetched(chosen, self.session)
        ran = chosen.request
        shown = replace(ran, cases=_on_source(ran.cases))
        self.sql[title] = select(replace(chosen, request=shown), self.session.dialect)
        self.tables[title] = table.to_dicts()
        return table.to_dicts()


def _on_source(ran: Cases) -> Cases:
    """The page shows the statement that gives the same from the source itself."""
    if (own := ran.as_described) is ran:
        return ran
    types = {key: type_ for key, type_ in ran.profile.types.items() if key != ran.period_key}
    profile = replace(ran.profile, types=types, is_table=False, files=own.profile.files)
    return replace(own, estimate=ran.estimate).probed(profile)
