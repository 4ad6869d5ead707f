"""Finds a statement whose time grows much faster than its rows, as with a join in nested loops."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from scoresql._api.query import Query
from scoresql._api.scores import Scores
from scoresql._api.selftest import saves
from scoresql._api.selftest.answers import Check
from scoresql._api.selftest.rows import generated_rows
from scoresql._engines.session import Session
from scoresql._model.cases import Groups, Source
from scoresql._run import runner

# With eight times the rows a sort takes about ten times as long, and a quadratic join 64 times.
_FACTOR, _WORST_RATIO = 8, 24
# Shorter times are mostly noise.
_LEAST_SECONDS = 2


def _scores(source: Source, by: Groups = ()) -> Scores:
    return Scores(source, label="label", score="p", by=by)


_QUERIES: dict[str, Callable[[Source], Query]] = {
    "auc": lambda rows: _scores(rows).auc(),
    "summary by group": lambda rows: _scores(rows, "region").summary(),
    "calibration": lambda rows: _scores(rows).calibration(),
    "drift": lambda rows: _scores(rows).drift(["p", "region"], _scores(rows)),
    "stability by group": lambda rows: _scores(rows, "region").stability(_scores(rows, "region")),
}


def checks(session: Session, rows: int, scratch: str | None) -> Iterator[Check]:
    """Each statement runs on about that many generated rows, and on an eighth of them."""
    thousands = max(1, round(rows / _FACTOR / 1000))
    sources = [generated_rows(session.dialect, thousands * factor) for factor in (1, _FACTOR)]

    def run(query: Callable[[Source], Query], source: Source) -> None:
        runner.run(query(source)._request, session)

    def save(source: Source) -> None:
        assert scratch
        saves.save_twice(session, _scores(source, "region").auc()._request, scratch)

    for name, query in _QUERIES.items():
        yield f"growth of {name}", partial(_timed, partial(run, query), sources)
    if scratch:
        yield "growth of replace", partial(_timed, save, sources)


def _timed(work: Callable[[Source], None], sources: Sequence[Source]) -> str | None:
    seconds = []
    for source in sources:
        started = time.monotonic()
        work(source)
        seconds.append(time.monotonic() - started)
    return too_steep(*seconds)


def too_steep(few_rows_seconds: float, many_rows_seconds: float) -> str | None:
    if many_rows_seconds < max(_LEAST_SECONDS, _WORST_RATIO * few_rows_seconds):
        return None
    return (
        f"{_FACTOR} times the rows took {many_rows_seconds / few_rows_seconds:.0f} times as long "
        f"({few_rows_seconds:.2f} s, then {many_rows_seconds:.1f} s)"
    )
