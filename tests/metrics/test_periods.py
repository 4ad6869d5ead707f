import datetime as dt

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from scoresql import Classes, Period, Scores, ScoreSqlError, Sql
from tests.support import frames
from tests.support.cases import assert_rows
from tests.support.databases import new_name

FREQUENCIES = {"day": "D", "week": "W-SUN", "month": "M", "quarter": "Q", "year": "Y"}
# The ends of years and of ISO weeks, a leap day, and gaps.
DAYS = ["2019-12-29", "2019-12-30", "2020-01-01", "2020-01-05", "2020-01-06", "2020-02-29"]
DAYS += ["2020-12-31", "2021-01-03", "2021-01-04", None]


def dated(size=120):
    frame = frames.scored(size)
    days = [day and dt.date.fromisoformat(day) for day in DAYS]
    frame["d"] = np.random.default_rng(1).choice(np.array(days), size)
    frame.loc[5:9, "p"] = None
    return frame


def windows(frame, every, rolling):
    """Each window's first day of its last period, with its rows."""
    known = frame[frame.d.notna()]
    periods = pd.PeriodIndex(pd.to_datetime(known.d), freq=FREQUENCIES[every])
    for last in pd.period_range(periods.min(), periods.max()):
        if len(rows := known[(periods > last - rolling) & (periods <= last)]):
            yield last.start_time.date(), rows
    yield None, frame[frame.d.isna()]


@pytest.mark.parametrize(
    ("every", "rolling"),
    [("day", 3), ("week", 1), ("week", 2), ("month", 3), ("quarter", 2), ("year", 1)],
)
def test_a_window_gives_the_auc_of_its_rows(db, every, rolling):
    frame = dated()
    by = Period("d", every, rolling=rolling)
    result = db.run(Scores(frames.load(db, frame), label="y", score="p", by=by).auc())
    wanted = [
        {"period": day, "n": rows.p.count(), "roc_auc": frames.auc(rows.dropna(subset="p"))}
        for day, rows in windows(frame, every, rolling)
    ]
    assert_rows(result.to_dicts(), wanted)
    assert result.n_excluded == 5


@pytest.mark.parametrize("db", ["pg", "pg-printed", "duck"], indirect=True)
def test_every_kind_of_metric_sees_just_the_rows_of_its_window(db):
    frame = dated().assign(q=lambda rows: rows.w / 3, guess=lambda rows: (rows.w > 2) * 1)
    table, last = frames.load(db, frame), dt.date(2021, 1, 4)
    base = Scores(table, label="y", score="q")

    def queries(**rows):
        s = Scores(table, label="y", score="p", **rows)
        classes = Classes(table, label="y", predicted="guess", **rows)
        return [
            *(
                s.summary(0.9),
                s.confusion([0.3, 0.5]),
                s.lift(2),
                s.roc(None),
                s.counts(),
                s.top(3),
            ),
            *(s.compare(["q"]), s.stability(base), s.drift("q", base), s.information("q", bins=2)),
            *(s.estimated(base).auc(), s.backtest(), s.segments("q", bins=2, min_cases=1)),
            *(s.calibration(2), s.volume(0.4), s.change(base), classes.summary()),
        ]

    rolling = queries(by=Period("d", "week", rolling=2))
    alone = queries(where=Sql("d >= :start", start=last - dt.timedelta(7)))
    for query, twin in zip(rolling, alone, strict=True):
        assert_rows([row for row in db.rows(query) if row["period"] == last], db.rows(twin))


def test_saved_counts_roll_like_the_rows(db):
    table, counts = frames.load(db, dated()), new_name()
    Scores(table, label="y", score="p", by=[Period("d"), "g"]).counts().save(db.engine, counts)
    direct = Scores(table, label="y", score="p", by=["g", Period("d", "month", rolling=2)])
    saved = Scores.from_counts(counts, by=["g", Period("period", "month", rolling=2)])
    assert_rows(db.rows(saved.summary()), db.rows(direct.summary()))


# Around the nights on which Berlin's clocks change, and midnight there.
INSTANTS = ["2026-03-28T22:59:59", "2026-03-28T23:00", "2026-03-29T21:59:59", "2026-03-29T22:00"]
INSTANTS += ["2026-10-24T22:00", "2026-10-25T22:59:59", "2026-10-25T23:00"]
IN_BERLIN = {"2026-03-28": 1, "2026-03-29": 2, "2026-03-30": 1, "2026-10-25": 2, "2026-10-26": 1}
IN_UTC = {"2026-03-28": 2, "2026-03-29": 2, "2026-10-24": 1, "2026-10-25": 2}


def counted(rows):
    return {str(row["period"]): row["n"] for row in rows}


def test_a_zone_applies_to_timestamps_that_have_one_and_the_sessions_never_does(db):
    plain = [dt.datetime.fromisoformat(text) for text in INSTANTS]
    zoned = [time.replace(tzinfo=dt.UTC) for time in plain]
    table = db.table({"zoned": "timestamptz"}, plain=plain, zoned=zoned, p=[0.5] * 7)
    with db.in_zone("Pacific/Auckland") as connection:
        for column, zone, wanted in [
            ("zoned", "Europe/Berlin", IN_BERLIN),
            ("zoned", "UTC", IN_UTC),
            # Every timestamp of ClickHouse is an instant.
            ("plain", "Europe/Berlin", IN_BERLIN if db.dialect == "clickhouse" else IN_UTC),
        ]:
            query = Scores(table, score="p", by=Period(column, timezone=zone)).volume()
            assert counted(query.run(connection, plan=db.plan).to_dicts()) == wanted


@pytest.mark.parametrize(
    ("ending", "wanted"), [("Z", IN_BERLIN), ("+00:00", IN_BERLIN), ("", IN_UTC)]
)
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_in_files(tmp_path, name, ending, wanted):
    times = [dt.datetime.fromisoformat(text).isoformat() + ending for text in INSTANTS]
    frame, path = pd.DataFrame({"t": times, "p": 0.5}), tmp_path / name
    frame.to_csv(path, index=False) if name == "a.csv" else frame.to_json(
        path, orient="records", lines=True
    )
    query = Scores(path, score="p", by=Period("t", timezone="Europe/Berlin")).volume()
    assert counted(query.run().to_dicts()) == wanted


@pytest.mark.parametrize("db", ["pg", "duck", "oracle", "spark"], indirect=True)
def test_a_column_that_is_no_date_is_refused(db):
    table = db.table(p=[0.5], d=[20260131], t=["2026-01-31"])
    for column in "dt":
        with pytest.raises(ScoreSqlError, match=f"needs dates or timestamps, but '{column}'"):
            Scores(table, score="p", by=Period(column)).volume().run(db.engine)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"every": "weekly"}, "Did you mean 'week'"),
        ({"since": "31/01/2026"}, "`since` must be a date"),
        ({"until": dt.datetime(2026, 1, 1, 12)}, "no time of day"),
        ({"since": "2026-02-01", "until": "2026-01-31"}, "after `until`"),
        ({"rolling": 0}, "`rolling`"),
        ({"rolling": True}, "`rolling`"),
        ({"timezone": "Europe/Berln"}, "Did you mean 'Europe/Berlin'"),
        ({"timezone": "CET"}, "Unknown time zone"),
        ({"timezone": "../etc/passwd"}, "Unknown time zone"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ScoreSqlError, match=message):
        Period("d", **options)


def test_a_file_with_a_zone_in_some_values_is_refused(tmp_path):
    (path := tmp_path / "a.csv").write_text("d,p\n2026-03-10,1\n2026-03-10 01:00:00Z,1\n")
    with pytest.raises(ScoreSqlError, match="some values only"):
        Scores(path, score="p", by=Period("d", timezone="America/New_York")).volume().run()


@pytest.mark.parametrize(("every", "rolling"), [("day", 1), ("week", 2), ("quarter", 3)])
def test_since_and_until_give_whole_periods_with_their_whole_windows(db, every, rolling):
    frame, since, until = dated(), dt.date(2020, 1, 1), dt.date(2020, 12, 31)
    by = Period("d", every, rolling=rolling, since=since, until=until)
    first, last = (pd.Period(day, FREQUENCIES[every]).start_time.date() for day in (since, until))
    wanted = [
        {"period": day, "n": rows.p.count(), "roc_auc": frames.auc(rows.dropna(subset="p"))}
        for day, rows in windows(frame, every, rolling)
        if day and first <= day <= last
    ]
    assert_rows(db.rows(Scores(frames.load(db, frame), label="y", score="p", by=by).auc()), wanted)


def test_since_and_until_are_days_of_the_periods_own_zone(db):
    zoned = [dt.datetime.fromisoformat(text).replace(tzinfo=dt.UTC) for text in INSTANTS]
    table = db.table({"t": "timestamptz"}, t=zoned, p=[0.5] * 7)
    by = Period("t", timezone="Europe/Berlin", since="2026-03-29", until="2026-10-25")
    with db.in_zone("Pacific/Auckland") as connection:
        found = Scores(table, score="p", by=by).volume().run(connection, plan=db.plan)
    assert counted(found.to_dicts()) == {"2026-03-29": 2, "2026-03-30": 1, "2026-10-25": 2}


@pytest.mark.parametrize("is_connected", [True, False])
def test_an_index_serves_since(pg, is_connected):
    table = new_name()
    pg.execute(
        f"CREATE TABLE {table} AS SELECT TIMESTAMPTZ '2020-01-01' + i * INTERVAL '1 hour' AS t,"
        f" 0.5 AS p FROM GENERATE_SERIES(1, 30000) i; CREATE INDEX ON {table} (t); ANALYZE {table}"
    )
    query = Scores(table, score="p", by=Period("t", since="2023-06-01")).volume()
    text = query.sql("postgresql", db=pg.engine if is_connected else None)
    assert "Index Cond" in str(pg.execute(f"EXPLAIN {text}"))


def test_a_bad_label_in_the_earlier_rows_of_a_window_is_named(duck):
    table = duck.table(d=[dt.date(2026, 1, day) for day in (1, 2, 2)], y=[7, 1, 0], p=[1, 2, 3])
    by = Period("d", rolling=2, since="2026-01-02")
    with pytest.raises(ScoreSqlError, match="holds '0', '1', '7'"):
        duck.run(Scores(table, label="y", score="p", by=by).auc())


def test_a_report_covers_just_the_periods_asked_for(tmp_path):
    dated().dropna(subset="p").to_csv(path := tmp_path / "a.csv", index=False)
    frame = pd.read_csv(path)
    by = Period("d", "year", rolling=2, since="2021-01-01")
    Scores(path, label="y", score="p", by=by).report(None, page := tmp_path / "a.html")
    assert f"{(frame.d >= '2021').sum()} cases" in page.read_text()


@pytest.mark.parametrize("is_printed", [False, True])
@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Tokyo"])
@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_each_unit_of_time_keeps_the_last_instant_in_its_day(tmp_path, unit, zone, is_printed):
    midnight = pd.Timestamp("2026-03-01", tz=zone and "Europe/Paris").as_unit(unit)
    times = pd.Series([midnight - pd.Timedelta(1, unit).as_unit(unit), midnight])
    frame = pd.DataFrame({"t": times.dt.tz_convert(zone) if zone else times, "p": 0.5})
    frame.to_parquet(path := tmp_path / "a.parquet")
    by = Period("t", timezone="Europe/Paris", since="2026-02-28", until="2026-03-01")
    if is_printed:
        text = Scores(path, score="p", by=by).volume().sql("duckdb")
        assert [(day.day, n) for day, n, *_ in duckdb.sql(text).fetchall()] == [(28, 1), (1, 1)]
        return
    for source in (frame, path, pa.table(frame), pl.from_pandas(frame)):
        rows = Scores(source, score="p", by=by).volume().run().to_dicts()
        assert counted(rows) == {"2026-02-28": 1, "2026-03-01": 1}


LAST_INSTANT = "2026-02-28 23:59:59"
# For each engine, further types of time at the end of February, in Paris if they have a zone.
TIMES = {
    "pg": [f"TIMESTAMP '{LAST_INSTANT}.999999'", f"TIMESTAMPTZ(0) '{LAST_INSTANT}+01'"],
    "spark": [f"TIMESTAMP_NTZ '{LAST_INSTANT}.999999'", f"TIMESTAMP '{LAST_INSTANT}.999999+01:00'"],
    "trino": [f"TIMESTAMP '{LAST_INSTANT}.{'9' * 12}{zone}'" for zone in ("", " +01:00")],
    "clickhouse": [
        "toDate32('2026-02-28')",
        f"toDateTime('{LAST_INSTANT}', 'Europe/Paris')",
        f"toTimeZone(toDateTime64('{LAST_INSTANT}.999999999', 9, 'Europe/Paris'), 'Asia/Tokyo')",
    ],
    "oracle": [f"TIMESTAMP '{LAST_INSTANT}.999999999{zone}'" for zone in ("", " +01:00")],
}


@pytest.mark.parametrize("engine", TIMES)
def test_each_engines_types_of_time(request, engine):
    db, by = request.getfixturevalue(engine), Period("t", timezone="Europe/Paris")
    for literal in TIMES[engine]:
        source = Sql(f"SELECT {literal} AS t, 1 AS p{' FROM DUAL' * (engine == 'oracle')}")
        query = Scores(source, score="p", by=by).volume()
        assert counted(db.rows(query)) == {"2026-02-28": 1}, literal
        assert str(db.execute(query.sql(db.dialect))[0][0])[:10] == "2026-02-28", literal


@pytest.mark.parametrize(
    ("value", "advice", "conversion"),
    [
        (1772323200, r"TO_TIMESTAMP\(d\)", "TO_TIMESTAMP(d)"),
        (46082.75, "a spreadsheet's", "DATE '1899-12-30' + CAST(FLOOR(d) AS INTEGER)"),
    ],
)
def test_the_advice_for_a_number_of_seconds_or_days_reads_it(tmp_path, value, advice, conversion):
    (path := tmp_path / "a.csv").write_text(f"d,p\n{value},1\n")
    with pytest.raises(ScoreSqlError, match=advice):
        Scores(path, score="p", by=Period("d")).volume().run()
    rows = Scores(path, score="p", by=Period(Sql(conversion))).volume().run().to_dicts()
    assert counted(rows) == {"2026-03-01": 1}


def test_rolling_windows_reach_until_over_days_without_rows(duck):
    table = duck.table(d=[dt.date(2026, 3, day) for day in (5, 6, 9)], p=[0.5] * 3)
    by = Period("d", rolling=7, since="2026-03-07", until="2026-03-08")
    rows = duck.rows(Scores(table, score="p", by=by).volume())
    assert counted(rows) == {"2026-03-07": 2, "2026-03-08": 2}
