"""The timings that have no pull beside them."""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from benchmarks import memory, timing
from benchmarks.shapes import DISTINCT, TIMED, create, execute, load
from scoresql import Horizon
from tests.support.spark import session


def scans(engine: sa.Engine, rows: int, repeat: int) -> None:
    load(engine, DISTINCT, rows)
    scores = DISTINCT.scores()
    with tempfile.TemporaryDirectory() as folder:
        calls = {
            "a plain scan": partial(
                execute, engine, f"SELECT SUM(score * label) FROM {DISTINCT.name}"
            ),
            "`confusion()`": partial(scores.confusion().run, engine),
            "`roc()`": partial(scores.roc().run, engine),
            "`lift()`": partial(scores.lift().run, engine),
            "`report()`": partial(scores.report, engine, Path(folder, "report.html")),
        }
        timing.compare(f"Against a scan on {engine.dialect.name}", calls, repeat)


def options(engine: sa.Engine, rows: int, repeat: int) -> None:
    load(engine, TIMED, rows)
    plain = TIMED.scores()
    horizon = Horizon("d", 30, event_at="event_at", as_of="2026-04-01")
    mature = TIMED.scores(horizon=horizon)
    calls = {
        "`auc()`": partial(plain.auc().run, engine),
        "`auc()` with a horizon": partial(mature.auc().run, engine),
        "`confusion()`": partial(plain.confusion().run, engine),
        "`confusion()` with a horizon": partial(mature.confusion().run, engine),
        "`recalibrate()`": partial(plain.recalibrate, engine),
        **{
            f"`compare()` by `{metric}`": partial(plain.compare("other", metric=metric).run, engine)
            for metric in ("brier", "log_loss", "roc_auc")
        },
    }
    with warnings.catch_warnings(action="ignore"):
        timing.compare(f"Options on {engine.dialect.name}", calls, repeat)


def growth(engine: sa.Engine, rows: int, repeat: int) -> None:
    names = ("auc", "summary")
    title = f"Growth on {engine.dialect.name}: seconds"
    timing.head(title, "rows", *names, "client's peak MB", "server's peak MB")
    load(engine, DISTINCT, rows)
    # Each row ten times with its score nudged, which is quicker than drawing new rows.
    nudged = "label, score * (1 - random() / 1000) AS score"
    create(engine, "ten_times", f"SELECT {nudged} FROM generate_series(1, 10) s, {DISTINCT.name}")
    for table, size in [(DISTINCT.name, rows), ("ten_times", 10 * rows)]:
        engine.dispose()
        url = engine.url.render_as_string(hide_password=False)
        line = [sys.executable, "-m", "benchmarks.client", table, str(repeat), *names]
        with memory.server_peak() as readings:
            *seconds, peak = subprocess.check_output(line, input=url, text=True).split()
        timing.row(f"{size:,}", *map(float, seconds), peak, max(readings))
    execute(engine, "DROP TABLE ten_times")


def startup(repeat: int, folder: Path) -> None:
    (folder / "four.csv").write_text("y,p\n1,0.9\n0,0.8\n1,0.7\n0,0.1\n")
    lines = {
        "Python with DuckDB alone": [
            "-c",
            "import duckdb; duckdb.sql(\"FROM 'four.csv'\").fetchall()",
        ],
        "`scoresql auc` on four rows": [
            "-m",
            "scoresql",
            "auc",
            "four.csv",
            "--label=y",
            "--score=p",
        ],
        "`scoresql --help`": ["-m", "scoresql", "--help"],
    }
    calls = {
        name: partial(subprocess.check_output, [sys.executable, *line], cwd=folder)
        for name, line in lines.items()
    }
    timing.compare("Starting the command", calls, repeat)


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
            "`auc()`": partial(DISTINCT.scores().auc().run, local),
        }
        timing.compare("Spark, local[2], Parquet", calls, repeat)
