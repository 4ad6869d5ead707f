"""AUC on ClickHouse in process, and on a local Trino server."""

from functools import partial
from pathlib import Path

from benchmarks import timing
from benchmarks.shapes import DISTINCT
from tests.support.trino import server

SCORED = "SELECT label, 1 / (1 + exp(2 - 1.5 * label) * power(1 / u - 1, 0.6)) AS score"
AUC = DISTINCT.scores().auc()
# What an analyst would write: GROUP BY score and a running sum, with no checks.
OBVIOUS_SQL = f"""
    SELECT SUM(neg * (tp - pos / 2)) / SUM(pos) / SUM(neg)
    FROM (
        SELECT pos, neg, SUM(pos) OVER (ORDER BY score DESC) AS tp
        FROM (
            SELECT score, CAST(SUM(label) AS DOUBLE) AS pos, CAST(SUM(1 - label) AS DOUBLE) AS neg
            FROM {DISTINCT.name}
            GROUP BY score
        ) counts
    ) running
"""


def clickhouse(rows: int, repeat: int, folder: Path) -> None:
    from chdb.session import Session

    with Session(str(folder / "clickhouse")) as session:
        session.query(
            f"CREATE TABLE {DISTINCT.name} ENGINE = MergeTree ORDER BY tuple() AS {SCORED} FROM "
            f"(SELECT randCanonical(1) < 0.05 AS label, randCanonical(2) AS u FROM numbers({rows}))"
        )
        own = f"SELECT arrayROCAUC(groupArray(score), groupArray(label)) FROM {DISTINCT.name}"
        calls = {"`arrayROCAUC`": partial(session.query, own)}
        timing.compare("ClickHouse", calls | {"`auc()`": partial(AUC.run, session)}, repeat)


def trino(rows: int, repeat: int, folder: Path) -> None:
    from trino.dbapi import connect

    with server(folder / "trino", is_timed=True) as url:
        connection = connect(
            "127.0.0.1", int(url.rpartition(":")[2]), "me", catalog="memory", schema="default"
        )

        def execute(sql: str) -> None:
            connection.cursor().execute(sql).fetchall()

        execute(
            f"CREATE TABLE {DISTINCT.name} AS {SCORED} FROM (SELECT IF(RAND() < 0.05, 1, 0) AS"
            f" label, RAND() AS u FROM TABLE(SEQUENCE(START => 1, STOP => {rows})))"
        )
        calls = {"the obvious SQL": partial(execute, OBVIOUS_SQL)}
        timing.compare("Trino", calls | {"`auc()`": partial(AUC.run, connection)}, repeat)
