"""Sessions on Spark, classic or Connect."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any
from uuid import uuid4

from scoresql._engines.session import Rows, Session, StatementError, type_kind
from scoresql._errors import ScoreSqlError
from scoresql._text.dialects import DIALECTS


def is_spark(db: object) -> bool:
    return any(kind.__name__ == "SparkSession" for kind in type(db).__mro__)


@contextmanager
def remote(url: str) -> Iterator[Any]:
    """A SparkSession of our own on a Spark Connect server."""
    try:
        import grpc
        from pyspark.sql.connect.client import DefaultChannelBuilder
        from pyspark.sql.connect.session import SparkSession
    except ImportError:
        raise ScoreSqlError("Spark needs the extra `spark`: pip install '.[spark]'") from None
    try:
        # Spark itself would retry an absent server for ten minutes.
        with DefaultChannelBuilder(url).toChannel() as channel:
            grpc.channel_ready_future(channel).result(timeout=10)
        spark = SparkSession.builder.remote(url).create()
    except Exception as error:
        # Only its kind, because its text may quote the URL with a token.
        raise ScoreSqlError(
            f"Cannot connect to Spark ({type(error).__name__}). "
            "Check that the server is running, and that the URL is like sc://host:15002."
        ) from None
    try:
        yield spark
    finally:
        spark.stop()


class SparkSession(Session):
    def __init__(self, spark: Any, timeout: float | None) -> None:
        super().__init__(DIALECTS["spark"], timeout)
        self._spark = spark
        self._tag = f"scoresql-{uuid4().hex}"
        if ".connect." in type(spark).__module__:
            self._add, self._remove, self._stop = spark.addTag, spark.removeTag, spark.interruptTag
        else:
            # A classic session's own tags do not reach the jobs of subqueries.
            jobs = spark.sparkContext
            self._add, self._remove = jobs.addJobTag, jobs.removeJobTag
            self._stop = jobs.cancelJobsWithTag

    def snapshot(self) -> AbstractContextManager[None]:
        return nullcontext()

    def transaction(self) -> AbstractContextManager[None]:
        return nullcontext()

    def version(self) -> str:
        return str(self._spark.version)

    def _execute(self, statements: Sequence[str]) -> Rows:
        # A tag belongs to its thread, which ends with the statement.
        self._add(self._tag)
        try:
            for sql in statements:
                frame = self._spark.sql(sql)
                rows = [tuple(row) for row in frame.collect()]
        except Exception as error:
            words = str(error).strip().split("\n: ", 1)[-1]
            reason = re.split(r"\s*SQLSTATE|\n", words)[0]
            raise StatementError(f"Spark refused the query: {reason[:600]}") from None
        finally:
            self._remove(self._tag)
        return Rows(frame.columns, [type_kind(name) for _, name in frame.dtypes], rows)

    def _cancel(self) -> None:
        self._stop(self._tag)
