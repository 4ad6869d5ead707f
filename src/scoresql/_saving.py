"""Writes results into tables, inside the database."""

from collections.abc import Sequence
from contextlib import ExitStack
from uuid import uuid4

from scoresql import _runner, _table_fit
from scoresql._engines.session import Rows, Session, StatementError
from scoresql._errors import ScoreSqlError
from scoresql._result import Result
from scoresql._text.saves import SaveSql, Target

# Enough rows to warn from, and few enough to hold.
_SAMPLE_ROWS = 10_000


def save(
    targets: Sequence[Target], session: Session, plan: str, whole: Sequence[bool]
) -> list[Result]:
    """Make all the saves or none. Gives each result: all of it where `whole` asks, else its first
    rows, or none of them if that would mean computing it twice."""
    saves = [SaveSql(target, session.dialect, plan) for target in targets]
    is_oracle = session.dialect.name == "oracle"
    for target in targets:
        # Ahead of the transaction too, since on DuckDB the cause cannot be sought inside one.
        with _runner.explained(target.request, session):
            pass
    with session.transaction(), ExitStack() as cleanup:
        staged = [_stage(*pair, session, cleanup) for pair in zip(saves, whole, strict=True)]
        # On Oracle a table must exist to be locked, and creating one would end the locks.
        locks = sorted({statement for one in saves for statement in one.lock()})
        if locks and not is_oracle:
            session.fetch(*locks)
        for one, (stage, _) in zip(saves, staged, strict=True):
            _prepare_table(one, stage, session)
        if is_oracle:
            session.fetch(*locks)
        for one, (stage, _) in zip(saves, staged, strict=True):
            session.fetch(*one.replace(stage))
            _confirm(one, session)
    return [result for _, result in staged]


def _stage(save: SaveSql, whole: bool, session: Session, cleanup: ExitStack) -> tuple[str, Result]:
    """Check the input, and compute the result into a temporary table where there are such.

    PostgreSQL fills a new table with parallel workers, which it would not use for an INSERT.
    """
    request, stage = save.target.request, f"scoresql_{uuid4().hex}"
    most_rows = _runner.MAX_ROWS + 1 if whole else _SAMPLE_ROWS
    with _runner.explained(request, session):
        if _has_temporary_tables(session):
            session.fetch(session.dialect.staging(stage, save.select("run")))
            cleanup.push(lambda failed, *_: _unstage(stage, session, failed is not None))
            rows = session.fetch(f"SELECT * FROM {stage} LIMIT {most_rows}").rows
        elif whole:
            stage, rows = "", session.fetch(save.select("run", most_rows=most_rows)).rows
        else:
            # No rows, but the checks and the count of rows left out.
            return "", _runner.result_of(request, session, [])
        result = _runner.result_of(request, session, rows)
    if not rows:
        raise ScoreSqlError(f"{request.name} has no rows, as every weight is 0. Nothing was saved.")
    if whole and len(rows) == most_rows:
        raise _runner.too_many_rows(_runner.MAX_ROWS)
    return stage, result


def _has_temporary_tables(session: Session) -> bool:
    if session.dialect.name == "postgresql":
        return bool(
            session.fetch("SELECT HAS_DATABASE_PRIVILEGE(CURRENT_DATABASE(), 'TEMP')").rows[0][0]
        )
    return session.dialect.name != "oracle"


def _unstage(stage: str, session: Session, has_failed: bool) -> None:
    # Elsewhere the rollback removes it.
    if session.dialect.name == "spark":
        session.fetch(f"DROP VIEW {stage}")
    elif not has_failed:
        session.fetch(f"DROP TABLE {stage}")


def _prepare_table(save: SaveSql, stage: str, session: Session) -> None:
    def described() -> Rows | None:
        try:
            return session.fetch(f"SELECT * FROM {save.table} WHERE 1 = 0")
        except StatementError:
            return None

    # On DuckDB, looking for a table that is not there would abort the transaction.
    if session.dialect.name == "duckdb":
        session.fetch(save.create("IF NOT EXISTS ", stage))
    if not (table := described()):
        if session.dialect.name == "oracle" and session.is_in_callers_transaction:
            raise ScoreSqlError(
                f"Creating {save.table} would commit your open transaction on Oracle. "
                "Make the first save through an Engine, or commit before it."
            )
        try:
            session.fetch(save.create(stage=stage))
            return
        except StatementError as error:
            # Another save may have been quicker.
            if not (table := described()):
                raise ScoreSqlError(f"{save.table} cannot be read or created. {error}") from None
    _table_fit.check_columns(save.target, table, session)
    _table_fit.check_types(save.target, table, session)


def _confirm(save: SaveSql, session: Session) -> None:
    """A key that its column's type has changed would not be found and replaced on a retry."""
    count = f"SELECT COUNT(*) FROM {save.table} WHERE {save.of_key}"
    if save.of_key and not session.fetch(count).rows[0][0]:
        raise ScoreSqlError(
            f"No row of {save.table} has the key {save.of_key} after the save. "
            "Give each key value the type of its column."
        )
