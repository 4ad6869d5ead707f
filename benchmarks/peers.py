"""Pulling the rows out, and computing in memory with rapidstats and NumPy."""

from collections.abc import Sequence
from typing import Any

import adbc_driver_postgresql.dbapi as adbc
import numpy as np
import pyarrow as pa
import sqlalchemy as sa
from rapidstats import metrics


class Peer:
    """`megabytes` is the size in memory of all that it has pulled."""

    def __init__(self, engine: sa.Engine) -> None:
        self._engine, self.megabytes = engine, 0.0

    def table(self, name: str, *columns: str) -> pa.Table:
        query = f"SELECT {', '.join(columns)} FROM {name}"
        if self._engine.dialect.name == "duckdb":
            with self._engine.connect() as connection:
                found = connection.connection.driver_connection.execute(query).to_arrow_table()
        else:
            with self._connected() as connection, connection.cursor() as cursor:
                cursor.execute(query)
                found = cursor.fetch_arrow_table()
        self.megabytes += found.nbytes / 1e6
        return found

    def store(self, name: str, frame: Any) -> None:
        rows = pa.Table.from_pandas(frame, preserve_index=False)
        if self._engine.dialect.name == "duckdb":
            with self._engine.connect() as connection:
                connection.connection.driver_connection.from_arrow(rows).create(name)
        else:
            with self._connected() as connection, connection.cursor() as cursor:
                cursor.adbc_ingest(name, rows)
                connection.commit()

    def _connected(self) -> adbc.Connection:
        return adbc.connect(self._engine.url.set(drivername="postgresql").render_as_string(False))

    def arrays(self, name: str, *columns: str) -> list[Any]:
        found = self.table(name, *columns).columns
        return [(c.cast("int32") if c.type == pa.date32() else c).to_numpy() for c in found]

    def auc(self, name: str) -> None:
        metrics.roc_auc(*self.arrays(name, "label", "score"))

    def auc_by_pandas(self, name: str) -> None:
        """What most people do: it is far slower than the other ways here."""
        import pandas as pd
        from sklearn.metrics import roc_auc_score

        frame = pd.read_sql(f"SELECT label, score FROM {name}", self._engine)
        self.megabytes += frame.memory_usage().sum() / 1e6
        roc_auc_score(frame.label, frame.score)

    def summary(self, name: str) -> None:
        label, score = self.arrays(name, "label", "score")
        for metric in (metrics.roc_auc, metrics.average_precision, metrics.max_ks):
            metric(label, score)

    def top(self, name: str, k: int) -> None:
        label, score = self.arrays(name, "label", "score")
        label[np.argpartition(score, -k)[-k:]].sum()

    def auc_by(self, name: str, group: str, rolling: int = 1) -> None:
        _areas(*self.arrays(name, "label", "score", group), rolling)

    def drift(self, name: str, baseline: str, features: Sequence[str]) -> None:
        sides = (self.arrays(side, *features) for side in (name, baseline))
        for now, then in zip(*sides, strict=True):
            edges = np.quantile(then, np.arange(1, 10) / 10)
            a, b = (np.bincount(np.searchsorted(edges, x, "right")) / len(x) for x in (now, then))
            np.sum((a - b) * np.log(a / b))

    def segments(self, name: str, features: Sequence[str]) -> None:
        label, score, *columns = self.arrays(name, "label", "score", *features)
        for values in columns:
            edges = np.quantile(values, np.arange(1, 5) / 5)
            _areas(label, score, np.searchsorted(edges, values, "right"))


def _areas(label: Any, score: Any, group: Any, rolling: int = 1) -> None:
    order = np.argsort(group, kind="stable")
    label, score = label[order], score[order]
    ends = [0, *(np.flatnonzero(np.diff(group[order])) + 1), len(group)]
    for place, end in enumerate(ends[1:], 1):
        start = ends[max(0, place - rolling)]
        metrics.roc_auc(label[start:end], score[start:end])
