"""`diagnose` night by night: its time beside the bare pull, and its memory on a large fleet."""

import datetime as dt
import re
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import sqlalchemy as sa

from benchmarks import fleet, pull, timing
from benchmarks.peers import Peer
from benchmarks.shapes import Shape, create, execute, load
from scoresql import Period, Scores

_LAST, _STORE = fleet.as_of(pull.FLEET_SEED), "benchmark_store"
_MODELS, _ROWS_A_DAY = 500, 25
_FEATURES = [f"f{number}" for number in range(10)]
_LARGE = Shape(
    "large_fleet",
    more={
        "model": f"CAST(floor(random() * {_MODELS}) AS INT)",
        "d": f"DATE '{_LAST}' - CAST(floor(place * {fleet.DAYS}) AS INT)",
        **dict.fromkeys(_FEATURES, "random()"),
    },
)


def _load_year(engine: sa.Engine) -> None:
    """The fleet, after copies of its first four weeks, in which no fault begins."""
    select = f"""
        SELECT * FROM (
            SELECT scored_on - CAST(28 * n AS INT) AS scored_on, y, p, income, age, model
            FROM fleet, generate_series(1, 9) s (n)
            WHERE scored_on <= DATE '{_LAST}' - {fleet.DAYS - 28}
            UNION ALL SELECT scored_on, y, p, income, age, model FROM fleet
        ) days
        WHERE scored_on > DATE '{_LAST}' - 365
        ORDER BY scored_on
    """
    if not sa.inspect(engine).has_table("fleet_year"):
        create(engine, "fleet_year", select)


def _turn_back(engine: sa.Engine) -> None:
    """Spoils the entries that a night changes: the last day's, and a month's with late labels."""
    first = f"CASE WHEN part = 'score' THEN DATE '{_LAST - dt.timedelta(30)}' ELSE '{_LAST}' END"
    execute(engine, f"UPDATE {_STORE} SET crc = 0 WHERE scored_on >= {first}")


def speed(engine: sa.Engine, rows: int, repeat: int) -> None:
    pull.load_fleet(engine)
    _load_year(engine)
    title = f"Nights of diagnose on {engine.dialect.name}"
    timing.head(title, "history", "night", "seconds", "the pull's seconds", "times as fast")
    for history, table in {"120 days": "fleet", "a year": "fleet_year"}.items():
        execute(engine, f"DROP TABLE IF EXISTS {_STORE}")
        stored = partial(pull.diagnose, engine, table, _STORE)
        calls = {
            "pull": partial(Peer(engine).table, table, "*"),
            "no store": partial(pull.diagnose, engine, table),
            "turn back": partial(_turn_back, engine),
            "ordinary, with a store": stored,
        }
        with warnings.catch_warnings(action="ignore"):
            seconds = timing.medians({"first, with a store": stored}, 1)
            seconds |= timing.medians(calls, repeat)
        pulled, _ = seconds.pop("pull"), seconds.pop("turn back")
        for night, taken in seconds.items():
            timing.row(history, night, taken, pulled, pulled / taken)


def _peak(url: sa.URL, store: str | None) -> tuple[float, int]:
    """The seconds of one night, and the most megabytes that this process has held."""
    scores = Scores(_LARGE.name, label="label", score="score", by=["model", Period("d")])
    started = time.perf_counter()
    with warnings.catch_warnings(action="ignore"):
        scores.diagnose(sa.create_engine(url), as_of=_LAST, features=_FEATURES, store=store)
    [kilobytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return time.perf_counter() - started, int(kilobytes) // 1024


def memory(engine: sa.Engine, rows: int, repeat: int) -> None:
    """Each night runs in a new process. On DuckDB that holds the engine too."""
    load(engine, _LARGE, _MODELS * fleet.DAYS * _ROWS_A_DAY)
    execute(engine, f"DROP TABLE IF EXISTS {_STORE}")
    title = f"{_MODELS} models, {fleet.DAYS} days and 10 features on {engine.dialect.name}"
    timing.head(title, "night", "seconds", "peak MB")
    nights = {"no store": None, "first, with a store": _STORE, "ordinary, with a store": _STORE}
    for night, store in nights.items():
        if sa.inspect(engine).has_table(_STORE):
            _turn_back(engine)
        # Only one process may open DuckDB's file.
        engine.dispose()
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            timing.row(night, *process.submit(_peak, engine.url, store).result())
