"""No backfill, purge or crash loses what has been saved."""

import datetime as dt
import re
import runpy
import uuid
from dataclasses import replace
from decimal import Decimal

import pytest
import sqlalchemy as sa

from scoresql import Period, Saved, Scores, ScoreSqlError, Sql, run_job
from scoresql._api.query import Query
from scoresql._engines.session import Session
from tests.support import catalogue
from tests.support.databases import new_name
from tests.support.needs import ROOT

pytestmark = pytest.mark.filterwarnings("ignore::scoresql.ScoreSqlWarning")
DAYS = [dt.date(2026, 3, day) for day in range(1, 5)]
ENGINES = ["pg", "duck", "oracle", "spark", "trino", "clickhouse"]


@pytest.fixture(params=ENGINES)
def db(request):
    return request.getfixturevalue(request.param)


def loans(db, days=DAYS, labelled=DAYS, models=("a", None)):
    """Each model has a positive and a negative on each day."""
    rows = [(m, d, y if d in labelled else None) for m in models for d in days for y in (0, 1)]
    model, day, label = map(list, zip(*rows, strict=True))
    return db.table({"model": "text"}, model=model, d=day, y=label, p=[0.2, 0.7] * (len(rows) // 2))


def scores(table, every="month", where=None, **period):
    by = [Period("d", every, **period), "model"]
    return Scores(table, label="y", score="p", by=by, where=where)


def contents(db, table):
    return sorted(db.execute(f"SELECT * FROM {table}"), key=repr)


def test_a_month_that_is_written_as_text_is_a_period_too(duck):
    def save(days):
        by = {"loan_month": Sql("STRFTIME(d, '%Y-%m')")}
        query = Scores(loans(duck, days), label="y", score="p", by=by).auc()
        return query.save(duck.engine, table, replace="loan_month")

    table = new_name()
    save(DAYS)
    with pytest.raises(ScoreSqlError, match="loan_month=2026-03 rests on 16 usable rows"):
        save(DAYS[:1])


@pytest.mark.parametrize("metric", ["auc", "lift"])
def test_a_month_is_not_replaced_by_a_part_of_it(db, metric):
    def save(rows, **options):
        query = getattr(scores(rows), metric)()
        return query.save(db.engine, table, key={"run": 1}, replace="period", **options)

    table = new_name()
    save(loans(db, labelled=DAYS[:3]))
    assert save(loans(db)).replaced
    before, part = contents(db, table), loans(db, DAYS[:1])
    message = rf"in {table}, period=2026-03-01, model=(a|NULL) rests on 8 usable rows, .* on 2\."
    with pytest.raises(ScoreSqlError, match=f"{message}.*overwrite=True"):
        save(part)
    assert contents(db, table) == before
    save(part, overwrite=True)
    assert contents(db, table) != before


def monthly(query, table):
    """The catalogue's query by month, with its own source exchanged for this table."""
    request = query._request
    cases = replace(request.cases, source=table)
    by = {**cases.by, "period": Period("scored_on", "month")}
    return Query(replace(request, cases=cases.grouped(by)))


@pytest.mark.slow
def test_every_metric_takes_a_retry_and_refuses_fewer_rows(duck):
    rows = catalogue.ROWS | {"scored_on": [dt.date(2026, 1, 1)] * 12}
    rows["guess"] = [min(1, guess) for guess in rows["guess"]]
    # Segments need 30 cases, and a purge takes rows of each kind, but not evenly.
    whole = duck.table(**{name: values * 40 for name, values in rows.items()})
    part = duck.table(**{name: (values * 40)[7:] for name, values in rows.items()})
    seen = set()
    for name, query in catalogue.queries(whole):
        request = query._request
        kind = (request.title, tuple(request.columns), request.cases.is_weighted)
        if kind in seen or request.cases.period or request.cases.label_table:
            continue
        seen.add(kind)
        table = new_name()
        first, retry = (monthly(query, whole).save(duck.engine, table, key={"k": 1}) for _ in "12")
        assert retry == Saved(first.written, first.written), name
        before = contents(duck, table)
        with pytest.raises(ScoreSqlError, match="overwrite=True"):
            monthly(query, part).save(duck.engine, table, key={"k": 1})
        assert contents(duck, table) == before, name
    assert len(seen) > 60


@pytest.mark.parametrize(
    ("metric", "cause"),
    [
        (lambda s: s.auc(), "8 usable rows, .* on 0"),
        (lambda s: s.confusion(), "8 usable rows, .* on 0"),
        (lambda s: s.top(3), "8 usable rows, .* on 5"),
        (lambda s: s.volume(), "would come to have none"),
        (lambda s: s.fairness("p", threshold=0.5), "would come to have none"),
        (lambda s: s.auc().average("model"), "would change"),
    ],
)
def test_labels_may_come_but_not_go(pg, metric, cause):
    def save(labelled):
        rows = loans(pg, [*DAYS, april], [*labelled, april])
        return metric(scores(rows)).save(pg.engine, table, replace="period")

    table, april = new_name(), dt.date(2026, 4, 1)
    save([])
    save(DAYS)
    with pytest.raises(ScoreSqlError, match=cause):
        save([])


@pytest.mark.parametrize("may_stage", [True, False])
def test_a_rolling_window_is_not_cut_by_where(pg, may_stage, monkeypatch):
    monkeypatch.setattr("scoresql._engines.postgresql.Session.can_stage", lambda _: may_stage)
    table, rows = new_name(), loans(pg)
    scores(rows, "day", rolling=3).roc().save(pg.engine, table, replace="period")
    scores(rows, "day", rolling=3, since=DAYS[2]).roc().save(pg.engine, table, replace="period")
    cut = scores(rows, "day", Sql("d >= :day", day=DAYS[2]), rolling=3)
    with pytest.raises(ScoreSqlError, match=r"period=2026-03-03, model=a rests on 6 .* on 2\."):
        cut.roc().save(pg.engine, table, replace="period")


def test_a_column_of_dates_is_a_period_and_other_groups_may_shrink(duck):
    def save(by, where):
        query = Scores(rows, score="p", by=by, where=where).volume()
        return query.save(duck.engine, f"{rows}_{by}", replace=by)

    rows = loans(duck)
    save("model", None), save("d", None)
    assert save("model", {"y": 1}) == Saved(2, 2)
    with pytest.raises(ScoreSqlError, match="d=2026-03-01 rests on 4"):
        save("d", {"y": 1})


def test_a_refusal_stops_all_saves_of_a_job(db, tmp_path):
    first, second, job = new_name(), new_name(), tmp_path / "job.toml"
    job.write_text(f"""
        version = 1
        [scores]
        source = {{ parameter = "rows" }}
        label = "y"
        score = "p"
        period = {{ column = "d", every = "month" }}
        [[metric]]
        name = "volume"
        into = "{first}"
        replace = "period"
        [[metric]]
        name = "auc"
        into = "{second}"
        replace = "period"
        overwrite = {{ parameter = "overwrite" }}
    """)
    run_job(job, db.engine, rows=loans(db), overwrite=False)
    before, purged = contents(db, first), loans(db, labelled=DAYS[:1])
    with pytest.raises(ScoreSqlError, match=f"in {second}"):
        run_job(job, db.engine, rows=purged, overwrite=False)
    assert contents(db, first) == before
    run_job(job, db.engine, rows=purged, overwrite=True)
    assert db.execute(f"SELECT n FROM {second}") == [(4,)]


def test_the_command_takes_overwrite(pg, postgresql_url, cli):
    def save(rows, *more, status=0):
        words = ["--label", "y", "--score", "p", "--by", "d", "--into", table, "--replace", "d"]
        return cli("auc", rows, *words, *more, status=status, SCORESQL_DB=postgresql_url).stderr

    table, part = new_name(), loans(pg, models="a")
    save(loans(pg))
    assert "--overwrite" in save(part, status=1)
    assert "replaced: 4" in save(part, "--overwrite")


@pytest.mark.slow
def test_the_monitor_loses_no_row_in_any_backfill(pg, tmp_path):
    example = runpy.run_path(ROOT / "examples" / "monitor" / "simulate.py")
    example["loans"].__globals__["ROWS_A_DAY"] = 100
    date_of, schema = example["date_of"], new_name()
    pg.execute(f"CREATE SCHEMA {schema}")
    url = pg.engine.url.update_query_dict({"options": f"-csearch_path={schema}"})
    own = replace(pg, engine=sa.create_engine(url, poolclass=sa.NullPool))

    def backfill(old='source = "loan_scores"', new=None, since=1):
        # The store would refuse another source or filter before any save is tried.
        text = example["JOB"].read_text().replace('store = "daily_summary"', "")
        assert old in text
        (job := tmp_path / "job.toml").write_text(text.replace(old, new or old))
        run_job(job, own.engine, since=date_of(since), as_of=date_of(20))

    def saved():
        areas = "SELECT period, model, n, n_excluded, ROUND(roc_auc::NUMERIC, 9) FROM daily_auc"
        findings = 'SELECT as_of, model, "check", feature, status, message FROM daily_findings'
        return [sorted(own.execute(query), key=repr) for query in (areas, findings)]

    def refused(counts, *change):
        with pytest.raises(ScoreSqlError, match=f"in daily_auc, period=.* rests on {counts}"):
            backfill(*change)
        assert saved() == history

    example["arrive"](own.engine, range(1, 21))
    backfill()
    history = saved()
    assert len(history[0]) == 40
    assert {row[1] for row in history[1]} == {"cards", "mortgages"}
    cards = "SELECT * FROM loan_scores WHERE model = 'cards'"
    own.execute(f"CREATE VIEW card_scores AS {cards}")
    for source in ('"card_scores"', f'{{ sql = "{cards}" }}'):
        backfill(new=f"source = {source}")
        assert saved() == history
    noon = "TIMESTAMPTZ '2026-01-03 12:00-05'"
    refused("50 usable", 'on = "id"', f'on = "id"\nwhere = {{ sql = "scored_at >= {noon}" }}')
    own.execute(f"DELETE FROM loan_scores WHERE scored_at < {noon}")
    refused("50 usable")
    own.execute("DELETE FROM loan_outcomes WHERE id < 600")
    own.execute("DELETE FROM loan_scores WHERE id < 400")
    refused(r"50 usable rows, and would come to rest on 0\.")
    backfill(since=6)
    assert saved()[0] == history[0]
    assert [row[:4] for row in saved()[1]] == [row[:4] for row in history[1]]
    pg.execute(f"DROP SCHEMA {schema} CASCADE")


def findings(table):
    return Scores(table, label="y", score="p", by=["model", Period("d")])


def test_findings_replace_only_their_own_groups_unless_they_overwrite(pg, postgresql_url, cli):
    table, rows = new_name(), loans(pg, models="ab")
    written = findings(rows).diagnose(pg.engine).save(pg.engine, table).written
    one = findings(Sql(f"SELECT * FROM {rows} WHERE model = 'a'")).diagnose(pg.engine)
    assert one.save(pg.engine, table) == Saved(written // 2, written // 2)
    assert one.save(pg.engine, table, overwrite=True) == Saved(written // 2, written)
    words = ["--label", "y", "--score", "p", "--by", "model", "--period", "d", "--into", table]
    cli("diagnose", loans(pg, models="c"), *words, "--overwrite", SCORESQL_DB=postgresql_url)
    assert pg.execute(f"SELECT DISTINCT model FROM {table}") == [("c",)]


@pytest.mark.parametrize("engine", ["pg", "duck"])
@pytest.mark.parametrize(
    ("type_", "text", "value"),
    [
        ("UUID", str(uuid.UUID(int=7)), str(uuid.UUID(int=7))),
        ("INTEGER", "7", 7),
        ("FLOAT8", "0.1", 0.1),
        ("DECIMAL(9, 2)", "1234.25", Decimal("1234.25")),
        ("BOOLEAN", "true", True),
        ("DATE", "2026-01-02", dt.date(2026, 1, 2)),
        ("TIMESTAMP", "2026-01-02 03:04:05", dt.datetime(2026, 1, 2, 3, 4, 5)),
        ("JSONB", '{"a": [1]}', '{"a": [1]}'),
    ],
)
def test_findings_are_saved_night_after_night_by_a_group_of_any_type(
    request, engine, type_, text, value
):
    db, table = request.getfixturevalue(engine), new_name()
    rows, type_ = loans(db, models="a"), type_.removesuffix("B" * (engine == "duck"))
    for literal in ("NULL", f"'{text}'", f"'{text}'"):
        source = Sql(f"SELECT CAST({literal} AS {type_}) AS model, d, y, p FROM {rows}")
        last = findings(source).diagnose(db.engine).save(db.engine, table)
    assert last.replaced == last.written
    listing = f"SELECT model, COUNT(*) FROM {table} GROUP BY model ORDER BY model NULLS LAST"
    assert db.execute(listing) == [(value, last.written), (None, last.written)]


def test_findings_by_a_record_are_refused(duck):
    with pytest.raises(ScoreSqlError, match="Cast it to text"):
        findings(Sql(f"SELECT {{'a': 1}} AS model, d, y, p FROM {loans(duck)}")).diagnose(
            duck.engine
        )


class Crash(BaseException):
    pass


def crash_at(patch, start, instead=None, is_dead=True):
    """The statement that begins so is not sent. If the process `is_dead`, no later one is."""
    fetch, crashed = Session.fetch, []

    def failing(session, *statements, **options):
        for statement in statements:
            if (crashed and is_dead) or (not crashed and re.match(start, statement)):
                if instead and not crashed:
                    fetch(session, instead(statement))
                crashed.append(statement)
                raise Crash
            rows = fetch(session, statement, **options)
        return rows

    patch.setattr(Session, "fetch", failing)


# The statement at which the process dies, any that is sent instead, and whether a retry is refused.
CRASHES = {
    "before the backup": (r"CREATE TABLE \w+_backup_", None, False),
    "before the overwrite": ("INSERT OVERWRITE", None, True),
    # An overwrite removes the old rows first.
    "in the overwrite": ("INSERT OVERWRITE", lambda statement: f"{statement} LIMIT 0", True),
    "after the overwrite": (r"DROP TABLE \w+_backup_", None, True),
    "at the end": (r"DROP TABLE \w+_scoresql_[0-9a-f]{12}$", None, False),
}


@pytest.mark.parametrize(
    ("key", "moments"),
    # A key changes what the backup holds, but not the order of the statements.
    [({"run": 1}, list(CRASHES)), (None, ["in the overwrite"])],
)
def test_a_crash_on_spark_leaves_every_row_recoverable(spark, monkeypatch, key, moments):
    def save(rows):
        return scores(rows).volume().save(spark.engine, table, key=key, replace="period")

    table = new_name()
    save(loans(spark, DAYS[:1], models="ab"))
    for copies, moment in enumerate(moments, 1):
        (start, instead, is_refused), new = CRASHES[moment], loans(spark, models="a" * copies)
        with monkeypatch.context() as patch:
            crash_at(patch, start, instead)
            with pytest.raises(Crash):
                save(new)
        if is_refused:
            with pytest.raises(ScoreSqlError, match="has not finished") as refusal:
                save(new)
            for statement in str(refusal.value).partition("save again: ")[2].split(";")[:-1]:
                spark.execute(statement)
        save(new)
        saved = sorted(spark.execute(f"SELECT model, n FROM {table}"))
        assert saved == [("a", 8 * copies), ("b", 2)], moment


@pytest.mark.parametrize("engine", ["trino", "clickhouse"])
def test_ctrl_c_between_the_delete_and_the_insert_keeps_the_new_rows(request, engine, monkeypatch):
    db, table = request.getfixturevalue(engine), new_name()
    scores(loans(db, models="ab")).volume().save(db.engine, table, replace="period")
    query = scores(loans(db, models="a")).volume()
    with monkeypatch.context() as patch:
        crash_at(patch, f"INSERT INTO {table} ", is_dead=False)
        with pytest.raises(Crash):
            query.save(db.engine, table, replace="period")
    [[stage]] = db.execute(f"SHOW TABLES LIKE '{table}_scoresql%'")
    assert [db.execute(f"SELECT model FROM {one}") for one in (stage, table)] == [
        [("a",)],
        [("b",)],
    ]
    assert query.save(db.engine, table, replace="period") == Saved(1, 0)
