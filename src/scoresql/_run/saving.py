"""Writes results into tables, inside the database."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from uuid import uuid4

from scoresql._engines.session import Session
from scoresql._metrics.request import Request, Table
from scoresql._metrics.target import Saved, Target
from scoresql._model.arguments import MAX_ROWS
from scoresql._model.errors import NoLabelsError, ScoreSqlError
from scoresql._model.listing import Listing
from scoresql._render.plans import Planned
from scoresql._render.saves import ListingSave, Save
from scoresql._render.templates import fill
from scoresql._render.tokens import protected
from scoresql._run import losses, runner
from scoresql._run.faults import count_excluded, explained
from scoresql._run.row_limit import too_many_rows
from scoresql._run.session_saver import SessionSaver

# Enough rows to warn from, and few enough to hold.
_SAMPLE_ROWS = 10_000


def save(
    wanted: Sequence[tuple[Planned, Target, bool]],
    session: Session,
    may_wait: bool = False,
    is_trial: bool = False,
) -> list[tuple[Table, Saved] | None]:
    """Make all the saves or none. Each has a flag: if that is set, its
    whole result comes back; else its first rows, or none if that meant computing it twice.

    With `may_wait`, a request whose rows have no labels yet is passed over, and gives None.
    """
    saves = {
        Save(chosen, target, session.dialect, _stage_name(target, session)): whole
        for chosen, target, whole in wanted
    }
    saver = _MetricSaver(session, is_trial, saves, may_wait)
    saved = saver.run(list(saves))
    return [
        (saver.results[one], saved.get(one, Saved(0, 0))) if one in saver.results else None
        for one in saves
    ]


def save_listing(listing: Listing, target: Target, session: Session, is_trial: bool) -> Saved:
    one = ListingSave(listing, target, session.dialect, _stage_name(target, session))
    return _ListingSaver(session, is_trial).run([one])[one]


def _stage_name(target: Target, session: Session) -> str:
    return session.dialect.stage_name(target.table, uuid4().hex[:12])


class _MetricSaver(SessionSaver[Save]):
    """Where the session cannot stage, each statement that needs a result computes it again."""

    def __init__(
        self, session: Session, is_trial: bool, is_whole: Mapping[Save, bool], may_wait: bool
    ) -> None:
        super().__init__(session, is_trial)
        self._is_whole, self._may_wait = is_whole, may_wait
        self.results: dict[Save, Table] = {}

    def fill_stages(self, saves: Sequence[Save]) -> Sequence[Save]:
        for one in saves:
            try:
                self.results[one] = self._compute(one, self._is_whole[one])
            except NoLabelsError:
                if not self._may_wait:
                    raise
        return [one for one, table in self.results.items() if table.rows or not self._stages]

    def _compute(self, save: Save, whole: bool) -> Table:
        """Check the input, and put the result into a table of its own where that may be done.

        PostgreSQL fills a new table with parallel workers, which it would not use for an INSERT.
        """
        session, request = self._session, save.request
        if not self._stages and whole:
            return runner.fetched(save.chosen, session)
        if not self._stages:
            with explained(request, session):
                return Table(request, [], count_excluded(request, session), is_partial=True)
        most_rows = MAX_ROWS + 1 if whole else _SAMPLE_ROWS

        def staged(statement: str) -> runner.Rows:
            query = protected(statement, session.dialect)
            session.fetch(fill(self._sql.stage, save.stage, query), reads=save.reads)
            with ExitStack() as attempt:
                self._unstage_on_exit(save, attempt)
                if rows := session.fetch(fill(self._sql.first_staged, save.stage, most_rows)).rows:
                    self._cleanup.push(attempt.pop_all())
            return rows

        result = runner.computed(save.chosen, session, staged)
        if not result.rows and not request.layout.if_empty:
            raise _nothing_to_save(request)
        if len(result.rows) > MAX_ROWS:
            raise too_many_rows(MAX_ROWS)
        return result

    def refuse_fewer_rows(self, saves: Sequence[Save]) -> None:
        for one in saves:
            losses.refuse_fewer_rows(one, self._parts(one)[0], self._session)

    def replace(self, save: Save) -> None:
        super().replace(save)
        if not self._is_trial and not self._saved[save].written:
            count_excluded(save.request, self._session)
            raise _nothing_to_save(save.request)


class _ListingSaver(SessionSaver[ListingSave]):
    def fill_stages(self, saves: Sequence[ListingSave]) -> Sequence[ListingSave]:
        for one in saves if self._stages else ():
            self._session.fetch(fill(self._sql.empty_stage, one, one.example))
            self._unstage_on_exit(one, self._cleanup)
            for query in one.queries:
                self._session.fetch(fill(self._sql.add_to_stage, one, query))
        return saves

    def refuse_fewer_rows(self, saves: Sequence[ListingSave]) -> None:
        """A listing has no periods."""


def _nothing_to_save(request: Request) -> ScoreSqlError:
    reason = request.layout.if_empty or f"{request.name} has no rows, as {request.why_empty}."
    return ScoreSqlError(f"{reason} Nothing was saved.")
