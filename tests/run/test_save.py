import datetime as dt

import pytest

from scoresql import Period, Saved, Scores, ScoreSqlError, ScoreSqlWarning
from tests.support.databases import new_name

DAY = dt.date(2026, 1, 31)


@pytest.fixture(params=["pg", "duck", "oracle", "spark", "trino", "clickhouse"])
def db(request):
    return request.getfixturevalue(request.param)


def auc(db, label=(1, 0, 1, 0), **options):
    return db.scores(list(label), [4, 3, 2, 1], **options).auc()


def saved(db, table, columns="model, roc_auc"):
    return sorted(db.execute(f"SELECT {columns} FROM {table}"))


def test_a_key_replaces_its_own_rows_and_no_others(db):
    table = new_name()
    auc(db).save(db.engine, table, key={"model": "a", "run_date": DAY})
    auc(db).save(db.engine, table, key={"model": "it's longer", "run_date": DAY})
    auc(db, [1, 1, 0, 0]).save(db.engine, table, key={"run_date": DAY, "model": "a"})
    assert saved(db, table) == [("a", 1), ("it's longer", 0.75)]


def test_without_a_key_it_appends_and_warns_as_run_does(db):
    table, query = new_name(), auc(db, [1, 0, 1, None])
    for _ in range(2):
        with pytest.warns(ScoreSqlWarning, match="1 row was left out"):
            query.save(db.engine, table)
    assert saved(db, table, "n, n_excluded, roc_auc") == [(3, 1, 0.5)] * 2


def test_a_refused_save_loses_nothing(db):
    table, key = new_name(), {"model": "a", "run_date": DAY}
    auc(db).save(db.engine, table, key=key)
    grouped = Scores(db.table(y=[1], p=[1], model=["b"]), label="y", score="p", by="model")
    for query, given, message in [
        (auc(db, [1, 2, 1, 2]), key, "`positive`"),
        (auc(db), {"run_date": DAY}, "leaves out model"),
        (auc(db), None, "leaves out model, run_date"),
        (grouped.auc(), {"run_date": DAY}, "leaves out model"),
        (grouped.summary(), None, "Only in the table: run_date.* Missing from it: positives"),
    ]:
        with pytest.raises(ScoreSqlError, match=message):
            query.save(db.engine, table, key=given)
    assert saved(db, table) == [("a", 0.75)]


def test_it_refuses_its_own_source(db):
    table = db.table(score=[0.5], positives=[1], negatives=[1])
    with pytest.raises(ScoreSqlError, match="own source"):
        Scores.from_counts(table).counts().save(db.engine, table)


def test_values_that_the_table_would_round_are_refused(pg):
    table = new_name()
    auc(pg).save(pg.engine, table, key={"model": 1})
    with pytest.raises(ScoreSqlError, match="type of its column"):
        auc(pg).save(pg.engine, table, key={"model": 1.5})
    assert saved(pg, table) == [(1, 0.75)]
    with pytest.raises(ScoreSqlError, match="of type integer"):
        auc(pg).save(pg.engine, pg.table(n=[], n_excluded=[], roc_auc=[]))


@pytest.mark.parametrize("engine", ["pg", "duck"])
def test_it_joins_a_callers_transaction(request, engine):
    db, table = request.getfixturevalue(engine), new_name()
    first, second = auc(db), auc(db, [1, 1, 0, 0])
    with db.engine.connect() as connection:
        first.save(connection, table, key={"model": "a"})
        connection.commit()
        second.save(connection, table, key={"model": "a"})
        second.save(connection, table, key={"model": "b"})
        connection.rollback()
    assert saved(db, table) == [("a", 0.75)]


def test_an_autocommit_engine_still_saves_in_one_transaction(pg):
    table, engine = new_name(), pg.engine.execution_options(isolation_level="AUTOCOMMIT")
    auc(pg).save(engine, table, key={"model": "a"})
    pg.execute(f"ALTER TABLE {table} ADD CHECK (roc_auc < 1)")
    with pytest.raises(ScoreSqlError, match="check constraint"):
        auc(pg, [1, 1, 0, 0]).save(engine, table, key={"model": "a"})
    assert saved(pg, table) == [("a", 0.75)]


@pytest.mark.parametrize(("first", "second"), [("1.10", 1.1), (1, "1.4")])
def test_a_key_of_another_type_is_refused(db, first, second):
    table = new_name()
    auc(db).save(db.engine, table, key={"model": first})
    with pytest.raises(ScoreSqlError, match="type of its column"):
        auc(db, [1, 1, 0, 0]).save(db.engine, table, key={"model": second})
    assert saved(db, table, "roc_auc") == [(0.75,)]


def test_groups_and_metrics_are_not_rounded_to_fit(pg):
    table, narrow = new_name(), new_name()
    auc(pg, by=[1] * 4).save(pg.engine, table)
    pg.execute(f"CREATE TABLE {narrow} (n INT, n_excluded INT, roc_auc NUMERIC(5, 0))")
    for query, name in [(auc(pg, by=[0.5] * 4), table), (auc(pg), narrow)]:
        with pytest.raises(ScoreSqlError, match="of type integer"):
            query.save(pg.engine, name)


@pytest.mark.parametrize("engine", ["pg", "duck"])
def test_a_callers_autocommit_connection_keeps_the_save(request, engine):
    db, table = request.getfixturevalue(engine), new_name()
    query = auc(db)
    with db.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        query.save(connection, table, key={"model": "a"})
    assert saved(db, table) == [("a", 0.75)]


@pytest.mark.parametrize("key", [{"model": "a"}, None])
def test_replace_refreshes_just_the_periods_of_the_result(db, key):
    def save(days, label, key=key):
        source = db.table(
            {"d": "date"},
            d=[d and DAY.replace(day=d) for d in days] * 2,
            y=[label] * len(days) + [1 - label] * len(days),
            p=[2] * len(days) + [1] * len(days),
        )
        query = Scores(source, label="y", score="p", by=Period("d")).auc()
        return query.save(db.engine, table, key=key, replace=["period"])

    table = new_name()
    assert save([1, 2, None], 1) == Saved(written=3, replaced=0)
    others = [1] if key and save([2], 1, {"model": "b"}) else []
    assert save([2, 3, None], 0) == Saved(written=3, replaced=2)
    assert [area for [area] in saved(db, table, "roc_auc")] == [0, 0, 0, 1, *others]


def test_replace_names_a_group():
    with pytest.raises(ScoreSqlError, match="not a `by` column of the result"):
        Scores("t", label="y", score="p", by="region").auc().save(None, "r", replace="regions")


@pytest.mark.parametrize("engine", ["pg", "duck", "oracle"])
def test_a_table_with_columns_of_its_own_takes_saves(request, engine):
    db, table = request.getfixturevalue(engine), new_name()
    identity = "DEFAULT 1" if engine == "duck" else "GENERATED ALWAYS AS IDENTITY"
    db.execute(
        f"CREATE TABLE {table} (id INT {identity}, model VARCHAR(9), roc_auc DOUBLE PRECISION,"
        " saved_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP, n INT, note VARCHAR(9), n_excluded INT,"
        " g VARCHAR(9))"
    )
    for model, label in [("a", (1, 1, 0, 0)), ("b", (1, 1, 0, 0)), ("a", (1, 0, 1, 0))]:
        auc(db, label, by=["x"] * 4).save(db.engine, table, key={"model": model})
    assert saved(db, f"{table} WHERE saved_at IS NOT NULL") == [("a", 0.75), ("b", 1)]
    with pytest.raises(ScoreSqlError, match="leaves out model"):
        auc(db, by=["x"] * 4).save(db.engine, table)


def test_a_group_that_holds_null_cannot_be_left_out(duck):
    table, source = new_name(), duck.table(y=[1, 0], p=[2, 1], d=[1, 1], g=["a", None])
    Scores(source, label="y", score="p", by=["d", "g"]).auc().save(duck.engine, table)
    with pytest.raises(ScoreSqlError, match="leaves out g"):
        Scores(source, label="y", score="p", by="d").auc().save(duck.engine, table, replace="d")
