"""Tables as people have them, and the limits on what comes back."""

import datetime as dt

import pytest
import sqlalchemy as sa

from scoresql import Classes, Scores, ScoreSqlError, Sql
from tests.support import catalogue
from tests.support.databases import new_name


@pytest.mark.parametrize(
    "names",
    [
        ("tp", "n", "score", "threshold"),
        ("Label", "order", "größe", "select"),
        ("score", "label", "weight", "group_1"),
        ("input_error", "row_count", "bin", "all_excluded"),
    ],
)
def test_names_like_ours_reserved_or_not_ascii(db, names):
    label, score, weight, group = names
    columns = dict(zip(names, ([1, 0, 1, 0], [4, 3, 2, 1], [1, 1, 3, 1], ["a"] * 4), strict=True))
    scores = Scores(db.table(**columns), label=label, score=score, weight=weight, by=group)
    assert db.rows(scores.auc()) == [{group: "a", "n": 4, "n_excluded": 0, "roc_auc": 0.625}]


@pytest.mark.parametrize("engine", ["pg", "duck"])
def test_views_and_other_types(request, engine):
    db, name = request.getfixturevalue(engine), new_name()
    db.execute(f"CREATE TYPE {name}_kind AS ENUM ('no', 'yes')")
    db.execute(f"CREATE TABLE {name} (kind {name}_kind, flag CHAR(1), ok BOOLEAN, day DATE, p INT)")
    db.execute(
        f"INSERT INTO {name} VALUES ('yes', 'Y', TRUE, '2026-01-31', 2),"
        " ('no', 'N', FALSE, '2026-01-31', 1), (NULL, NULL, NULL, NULL, 0)"
    )
    db.execute(f'CREATE VIEW "{name} View" AS SELECT *, p > 0 AS scored FROM {name}')
    for label, positive in [("kind", "yes"), ("flag", "Y"), ("ok", None)]:
        scores = Scores(
            f"{name} View", label=label, positive=positive, score="p", by=["day", "scored"]
        )
        assert [tuple(row.values()) for row in db.rows(scores.auc())] == [
            (dt.date(2026, 1, 31), True, 2, 0, 1),
            (None, False, 0, 1, None),
        ]


def test_a_partitioned_table_and_sqlalchemy_sources(pg):
    name = new_name()
    pg.execute(
        f"CREATE TABLE {name} (y INT, p REAL) PARTITION BY LIST (y);"
        f"CREATE TABLE {name}_1 PARTITION OF {name} FOR VALUES IN (1);"
        f"CREATE TABLE {name}_0 PARTITION OF {name} DEFAULT;"
        f"INSERT INTO {name} VALUES (1, 4), (0, 3), (1, 2), (0, 1)"
    )
    table = sa.Table(name, sa.MetaData(), autoload_with=pg.engine)
    for source, area in [(name, 0.75), (table, 0.75), (table.select().where(table.c.p > 1), 0.5)]:
        assert pg.one(Scores(source, label="y", score="p").auc())["roc_auc"] == area


def test_a_table_named_like_a_step(duck):
    duck.table(name="cases", y=[1, 0], p=[2, 1])
    duck.table(name="source_rows", y=[1, 0], p=[1, 2])
    areas = [duck.one(Scores(t, label="y", score="p").auc()) for t in ("cases", "source_rows")]
    assert [row["roc_auc"] for row in areas] == [1, 0]


def test_too_many_rows_are_refused(db):
    query = Scores(db.table(**catalogue.ROWS), label="guess", score="p", where=Sql("y < 2")).roc()
    assert len(query.run(db.engine, max_rows=10)) == 10
    with pytest.raises(ScoreSqlError, match=r"more than 9 rows.*`max_rows`"):
        query.run(db.engine, max_rows=9)


def test_a_case_id_or_a_whole_curve_is_refused_before_the_table_is_read(duck):
    endless = Sql("SELECT range AS id, range % 2 AS y, range AS p FROM RANGE(10000000000000)")
    options = {"label": "y", "score": "p"}
    for query in (Scores(endless, by="id", **options).auc(), Scores(endless, **options).roc(None)):
        with pytest.raises(ScoreSqlError, match="max_rows"):
            query.run(duck.engine, timeout=60)


def test_many_bins_or_classes_are_refused_as_early(duck):
    rows = "range // 3 AS id, range % 2 AS y, range AS p"
    endless = Sql(f"SELECT {rows} FROM RANGE(10000000000000)")
    by_id = Scores(endless, by="id", label="y", score="p")
    for query in (
        by_id.histogram(5000),
        by_id.lift(),
        Classes(endless, label="y", predicted="p").confusion(),
    ):
        with pytest.raises(ScoreSqlError, match="max_rows"):
            query.run(duck.engine, timeout=60)


@pytest.mark.parametrize("cast", ["CAST(g AS BIT(2))", "CAST(g AS MONEY)"])
def test_groups_that_cannot_be_hashed(pg, cast):
    table = pg.table(y=[1, 0, 1, 0], p=[0.9, 0.1, 0.2, 0.8], g=[1, 1, 2, 2])
    scores = Scores(table, label="y", score="p", by={"g": Sql(cast)})
    for plan in ("fast", "portable"):
        for query in (scores.auc(), scores.summary(), scores.auc(0.9)):
            assert [row["roc_auc"] for row in query.run(pg.engine, plan=plan).to_dicts()] == [1, 0]


def test_what_an_engine_would_match_wrongly_is_refused(pg, duck):
    table = duck.table(id=[7], y=[1], p=[0.5])
    labels = duck.table(id=["7", "007"], y=[1, 0])
    with pytest.raises(ScoreSqlError, match="7 and 007"):
        duck.run(Scores.joined(table, labels, on="id", label="y", score="p").auc())
    with pytest.raises(ScoreSqlError, match="cannot hold the label"):
        duck.run(Scores(table, label="y", score="p", positive=0.6).auc())
    name = pg.table(y=[1], p=[0.5])
    with pytest.raises(ScoreSqlError, match="is an array"):
        pg.run(Scores(name, label="y", score="p", by=Sql("ARRAY[1]")).auc())
    translating = pg.engine.execution_options(schema_translate_map={None: "other"})
    with pytest.raises(ScoreSqlError, match="schema_translate_map"):
        Scores(sa.table(name), label="y", score="p").auc().run(translating)


def test_a_selects_own_types_convert_its_values(pg):
    class Percent(sa.TypeDecorator):
        impl, cache_ok = sa.Float, True

        def process_bind_param(self, value, dialect):
            return value / 100

    name = pg.table(y=[1, 0, 1], p=[0.9, 0.6, 0.1])
    table = sa.table(name, sa.column("y"), sa.column("p", Percent))
    assert (
        pg.one(Scores(table.select().where(table.c.p > 50), label="y", score="p").auc())["n"] == 2
    )
