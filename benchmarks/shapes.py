"""The tables that are timed, as SQL that PostgreSQL and DuckDB both run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import sqlalchemy as sa

from scoresql import Scores


@dataclass(frozen=True)
class Shape:
    """`more` holds further columns, as SQL over the score p and `place`, which runs from 0 to 1."""

    name: str
    prevalence: float = 0.05
    score: str = "p"
    more: Mapping[str, str] = field(default_factory=dict)
    # Its share of the rows that were asked for.
    size: float = 1

    def select(self, rows: int) -> str:
        more = "".join(f", {sql} AS {name}" for name, sql in self.more.items())
        return f"""
            SELECT label, CAST({self.score} AS FLOAT8) AS score{more}
            FROM (
                SELECT *, 1 / (1 + exp(2 - 1.5 * label) * power(1 / u - 1, 0.6)) AS p
                FROM (
                    SELECT
                        CAST(i - 1 AS FLOAT8) / {rows} AS place,
                        CAST(random() < {self.prevalence} AS INT) AS label,
                        random() AS u
                    FROM generate_series(1, {rows}) s (i)
                ) drawn
            ) scored
        """

    def scores(self, **options: Any) -> Scores:
        return Scores(self.name, label="label", score="score", **options)


def _one_of(count: int) -> str:
    return f"CAST(floor(random() * {count}) AS INT)"


_DAY = {"d": "DATE '2026-01-01' + CAST(floor(place * 90) AS INT)"}
_FEATURES = {f"f{number}": "random()" for number in range(10)}

DISTINCT = Shape("distinct_scores")
BALANCED = Shape("balanced", prevalence=0.5)
DAYS = Shape("days", more=_DAY)
ROUNDED_DAYS = Shape("rounded_days", score="round(p * 1000) / 1000", more=_DAY)
TIMED = Shape(
    "timed",
    more={
        **_DAY,
        "event_at": f"CASE WHEN label = 1 THEN {_DAY['d']} + {_one_of(40)} END",
        "other": "p * (1 - random() / 2)",
    },
)
GROUPED = Shape(
    "grouped",
    more={
        "two_groups": _one_of(2),
        "ninety_groups": _one_of(90),
        "many_groups": _one_of(100_000),
        "one_large_group": f"CASE WHEN random() < 0.9 THEN 0 ELSE {_one_of(1000)} END",
    },
)
DRIFTING = Shape("drifting", more=_FEATURES, size=0.2)
BASELINE = Shape("baseline", more=_FEATURES, size=0.02)
SEGMENTED = Shape("segmented", more=_FEATURES, size=0.1)


def execute(engine: sa.Engine, sql: str) -> Any:
    with engine.begin() as connection:
        result = connection.exec_driver_sql(sql, execution_options={"no_parameters": True})
        return result.all() if result.returns_rows else None


def load(engine: sa.Engine, shape: Shape, rows: int) -> None:
    """Makes the table, unless it is there with the right number of rows."""
    rows = round(rows * shape.size)
    if sa.inspect(engine).has_table(shape.name):
        if execute(engine, f"SELECT COUNT(*) FROM {shape.name}") == [(rows,)]:
            return
        execute(engine, f"DROP TABLE {shape.name}")
    create(engine, shape.name, shape.select(rows))


def create(engine: sa.Engine, name: str, select: str) -> None:
    execute(engine, f"CREATE TABLE {name} AS {select}")
    analyze(engine, name)


def analyze(engine: sa.Engine, name: str) -> None:
    if engine.dialect.name == "postgresql":
        execute(engine.execution_options(isolation_level="AUTOCOMMIT"), f"VACUUM ANALYZE {name}")
