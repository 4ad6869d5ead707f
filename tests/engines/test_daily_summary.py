"""The daily summary on the other engines. H2, ZetaSQL and fakesnow stand in for three of them."""

import numpy as np
import pandas as pd
import pytest

from scoresql import Period, Scores
from scoresql._engines import ENGINES
from tests.support.databases import new_name
from tests.support.histories import LAST, ago, history, lately, row_of

TYPES = dict.fromkeys("ypxw", "float64") | {"m": "text", "c": "text", "d": "date"}
OPTIONS = {"features": ["x", "c"], "id": "w", "threshold": 0.3}


def awkward_rows():
    """One model has no name, and the other's feature is so crowded that it is counted again."""
    frame = history(5, 16)
    frame["w"] = np.random.default_rng(0).gamma(4, size=len(frame))
    frame["c"] = np.where(frame.index % 3, "web", "R&D's ${x}")
    frame.loc[frame.m == "a", "x"] += 20
    frame.loc[lately(frame, 2), "x"] = np.nan
    frame.loc[:7, "p"] = frame.loc[:7, "x"] = [0, 0, 1, 5e-300, np.nan, np.inf, -2, -np.inf]
    frame.loc[8:12, ["y", "c"]] = frame.loc[13, "w"] = frame.loc[frame.m == "b", "m"] = None
    return {name: [None if v != v else v for v in frame[name].tolist()] for name in TYPES}


@pytest.mark.parametrize(
    "engine", ["oracle", "spark", "trino", "clickhouse", "bigquery", "snowflake"]
)
def test_the_findings_are_those_of_duckdb_with_a_store_and_without(request, duck, engine):
    """With weights. tests/diagnose has the same without."""

    def nights(db, *stores_and_days):
        table = db.table(TYPES, **awkward_rows())
        scores = Scores(table, label="y", score="p", weight="w", by=["m", Period("d")])
        return [
            scores.diagnose(db.engine, **OPTIONS, store=store, as_of=day)
            for store, day in stores_and_days
        ]

    [wanted] = nights(duck, (None, LAST))
    assert row_of(wanted, "ranking")["value"] > 0.7
    # ZetaSQL cannot save.
    store = new_name()
    with_store = [] if engine == "bigquery" else [(store, ago(1)), (store, LAST)]
    for found in nights(request.getfixturevalue(engine), *with_store, (None, LAST))[-2:]:
        pd.testing.assert_frame_equal(found.to_pandas(), wanted.to_pandas(), rtol=1e-6)


@pytest.mark.parametrize("dialect", ENGINES)
def test_the_printed_statements_are_short_enough_to_read(cli, dialect):
    options = "--label y --score p --by model --period scored_on --features income --features age"
    lines = cli("diagnose", "fleet", *options.split(), "--sql", dialect).stdout.splitlines()
    assert len(lines) < 270
    assert [line for line in lines if len(line) > 120] == []
