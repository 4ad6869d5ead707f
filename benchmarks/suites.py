"""What is timed. Each `run` is a whole call, its checks included."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import adbc_driver_postgresql.dbapi as adbc
import pandas as pd
import sqlalchemy as sa
from rapidstats.metrics import roc_auc as rapid_auc
from sklearn.metrics import roc_auc_score

from benchmarks import timing
from benchmarks.shapes import DISTINCT, OTHERS, Shape
from scoresql import Query
from tests.support.spark import session

EVERY_ROW = f"SELECT label, score FROM {DISTINCT.name}"


def execute(engine: sa.Engine, sql: str) -> Any:
    with engine.begin() as connection:
        result = connection.exec_driver_sql(sql, execution_options={"no_parameters": True})
        return result.all() if result.returns_rows else None


def load(engine: sa.Engine, shape: Shape, rows: int) -> None:
    """Make the table, unless it is there with that many rows."""
    if sa.inspect(engine).has_table(shape.name):
        if execute(engine, f"SELECT COUNT(*) FROM {shape.name}") == [(rows,)]:
            return
        execute(engine, f"DROP TABLE {shape.name}")
    execute(engine, shape.create(rows))
    if engine.dialect.name == "postgresql":
        execute(
            engine.execution_options(isolation_level="AUTOCOMMIT"), f"VACUUM ANALYZE {shape.name}"
        )


def runs(db: Any, queries: dict[str, Query]) -> timing.Calls:
    return {name: partial(query.run, db) for name, query in queries.items()}


def usual(shape: Shape, *names: str) -> dict[str, Query]:
    return {f"`{name}()`": getattr(shape.scores(), name)() for name in names}


def postgresql(engine: sa.Engine, rows: int, repeat: int) -> None:
    load(engine, DISTINCT, rows)
    scores = DISTINCT.scores()

    def pandas_pull() -> None:
        frame = pd.read_sql(EVERY_ROW, engine)
        roc_auc_score(frame["label"], frame["score"])

    def adbc_pull() -> None:
        url = engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
        with adbc.connect(url) as connection, connection.cursor() as cursor:
            cursor.execute(EVERY_ROW)
            table = cursor.fetch_arrow_table()
        rapid_auc(table["label"].to_numpy(), table["score"].to_numpy())

    queries = usual(DISTINCT, "auc", "summary", "roc", "pr", "lift", "confusion")
    queries["`auc(bins=10_000)`"] = scores.auc(bins=10_000)
    calls = {
        "the baseline": partial(execute, engine, DISTINCT.baseline()),
        "`pandas.read_sql`, scikit-learn": pandas_pull,
        "ADBC pull, rapidstats": adbc_pull,
        "a plain scan": partial(execute, engine, f"SELECT SUM(score * label) FROM {DISTINCT.name}"),
        **runs(engine, queries),
        "`auc()`, exported": partial(execute, engine, scores.auc().sql("postgresql")),
    }
    timing.compare("PostgreSQL", calls, repeat)
    binned = scores.auc(bins=10_000).run(engine).one()
    print(f"\nThe binned bounds lie {binned['roc_auc_max'] - binned['roc_auc_min']:.1e} apart.")


def decisions(engine: sa.Engine, rows: int, repeat: int) -> None:
    shape = Shape("two_scores", other=True)
    load(engine, shape, rows)
    scores = shape.scores()
    queries = {
        '`best_threshold("f1")`': scores.best_threshold("f1"),
        "`auc(ci=0.95)`": scores.auc(0.95),
        "`compare()`": scores.compare("other"),
        "`summary()`": scores.summary(),
        "`auc()`": scores.auc(),
    }
    execute(engine, "DROP TABLE IF EXISTS saved_auc")
    with tempfile.TemporaryDirectory() as folder:
        calls = {
            "the baseline": partial(execute, engine, shape.baseline()),
            **runs(engine, queries),
            "`auc().save()`": partial(scores.auc().save, engine, "saved_auc"),
            "`auc()` as INSERT ... SELECT": partial(
                execute, engine, f"INSERT INTO saved_auc {scores.auc().sql('postgresql')}"
            ),
            "`report()`": partial(scores.report, engine, Path(folder, "report.html")),
        }
        timing.compare("Decisions, saves and the report on PostgreSQL", calls, repeat)


def duckdb(engine: sa.Engine, rows: int, repeat: int) -> None:
    load(engine, DISTINCT, rows)
    with engine.connect() as connection:
        arrays = connection.connection.driver_connection.execute(EVERY_ROW).fetchnumpy()
    calls = {
        "the baseline": partial(execute, engine, DISTINCT.baseline()),
        "rapidstats, in memory": partial(rapid_auc, arrays["label"], arrays["score"]),
        **runs(engine, usual(DISTINCT, "auc", "summary", "roc", "lift")),
    }
    timing.compare("DuckDB", calls, repeat)


def shapes(engine: sa.Engine, rows: int, repeat: int) -> None:
    names = ("auc", "summary", "roc", "lift")
    title = f"Other shapes on {engine.dialect.name}: time over the baseline's"
    timing.head(title, "shape", "baseline, seconds", *names)
    for shape in OTHERS:
        load(engine, shape, rows)
        queries = usual(shape, *names)
        if shape.groups > 1000:
            # 1,000 points for each of so many groups would be the whole table.
            queries["`roc()`"] = shape.scores().roc(20)
        calls = {"baseline": partial(execute, engine, shape.baseline()), **runs(engine, queries)}
        baseline, *others = timing.medians(calls, repeat).values()
        timing.row(shape.name, baseline, *(taken / baseline for taken in others))


def scaling(engine: sa.Engine, rows: int, repeat: int) -> None:
    names = ("auc", "summary", "roc", "lift")
    timing.head(f"Growth on {engine.dialect.name}: seconds", "rows", *names, "client's peak MB")
    for size in (rows // 10, rows, rows * 10):
        shape = Shape(f"rows_{size}")
        load(engine, shape, size)
        engine.dispose()
        url = engine.url.render_as_string(hide_password=False)
        line = [sys.executable, "-m", "benchmarks.client", shape.name, *names]
        *seconds, peak = subprocess.check_output(line, input=url, text=True).split()
        timing.row(f"{size:,}", *map(float, seconds), peak)
        execute(engine, f"DROP TABLE {shape.name}")


def spark(engine: sa.Engine, rows: int, repeat: int, folder: Path) -> None:
    from pyspark.ml.evaluation import BinaryClassificationEvaluator

    load(engine, DISTINCT, rows)
    path = folder / "scores.parquet"
    execute(engine, f"COPY {DISTINCT.name} TO '{path}'")
    with session(folder, {"spark.driver.memory": "8g"}) as local:
        frame = local.read.parquet(str(path))
        frame.createOrReplaceTempView(DISTINCT.name)
        local.sql("SELECT COUNT(*) FROM distinct_scores").collect()
        exact = BinaryClassificationEvaluator(rawPredictionCol="score", numBins=0)
        calls = {
            "MLlib, exact": partial(exact.evaluate, frame),
            "the baseline": lambda: local.sql(
                DISTINCT.baseline().replace("FLOAT8", "DOUBLE")
            ).collect(),
            **runs(local, usual(DISTINCT, "auc")),
        }
        timing.compare("Spark, local[2], Parquet", calls, repeat)
