"""Tables of counts, and labels in a second table."""

from dataclasses import replace

import numpy as np
import pytest

from scoresql import Scores, ScoreSqlError
from tests.support.cases import FIXED_TABLE, assert_rows, for_random, tables
from tests.support.databases import new_name


def assert_same(db, ours, theirs, *calls):
    for call in calls:
        result, wanted = db.run(call(ours)), db.run(call(theirs))
        assert_rows(result.to_dicts(), wanted.to_dicts())
        assert result.n_excluded == wanted.n_excluded


@pytest.mark.parametrize("db", ["pg", "pg-printed", "duck"], indirect=True)
def test_saved_counts_give_the_metrics_of_the_rows(db):
    @for_random(replace(db, examples=10), tables(), fixed=[FIXED_TABLE])
    def check(table):
        raw, name = table.on(db), new_name()
        raw.counts().save(db.engine, name)
        options = {"by": ["g"] * bool(table.by), "higher_is_positive": table.higher_is_positive}
        assert_same(
            *(db, Scores.from_counts(name, **options), raw),
            *(Scores.summary, Scores.lift, Scores.counts),
            *(lambda s: s.auc(0.95), lambda s: s.confusion(0.7)),
        )


def test_days_of_counts_merge(db):
    random, days = np.random.default_rng(0), 30 if db.dialect in ("postgresql", "duckdb") else 2
    label, size = random.choice([0, 0, 1, None], days * 20).tolist(), days * 20
    source = db.table(
        {"p": "float32"},
        y=label,
        p=(random.integers(0, 11, size) / 10).tolist(),
        w=(random.integers(0, 9, size) / 3).tolist(),
        d=[i // 20 for i in range(size)],
    )
    name, columns = new_name(), {"label": "y", "score": "p", "weight": "w"}
    for day in range(days):
        Scores(source, where={"d": day}, **columns).counts().save(db.engine, name, key={"d": day})
    calls = [Scores.summary, lambda s: s.auc(0.95), lambda s: s.confusion(0.7)]
    assert_same(db, Scores.from_counts(name), Scores(source, **columns), *calls)


def test_the_first_stored_format_is_still_read(db):
    table = db.table(
        score=[0.25, 0.75, None],
        positives=[1.0, 3.0, 0.0],
        negatives=[4.0, 0.0, 0.0],
        n=[4, 2, 0],
        n_excluded=[0, 0, 5],
        positive_rows=[1, 2, 0],
        negative_rows=[2, 0, 0],
        positive_squares=[1.0, 5.0, 0.0],
        negative_squares=[8.0, 0.0, 0.0],
        score_bits=[64, 64, 64],
    )
    error = ((0.375**2 + 5 * 0.125**2) / 16 * 3 / 2) ** 0.5
    wanted = {"n": 6, "n_excluded": 5, "roc_auc": 0.875, "roc_auc_se": error}
    assert_rows(db.rows(Scores.from_counts(table).auc(0.95)), [wanted])


def test_bare_counts_are_frequencies(db):
    table = db.table(band=[500, 600, 700], bad=[3, 1, 0], good=[1, 2, 4])
    options = {"higher_is_positive": False}
    counted = Scores.from_counts(table, score="band", positives="bad", negatives="good", **options)
    raw = db.scores([1] * 4 + [0] * 7, [500] * 3 + [600, 500, 600, 600] + [700] * 4, **options)
    assert_same(db, counted, raw, Scores.summary, Scores.roc, lambda s: s.auc(0.95))
    with pytest.raises(ScoreSqlError, match="name `positives` and `negatives`"):
        db.run(Scores.from_counts(table).auc())


def test_decimals_round_the_scores(db):
    rows = db.rows(db.scores([1, 0, 1], [0.26, 0.31, -0.04]).counts(1))
    assert_rows(rows, [{"score": 0, "n": 1}, {"score": 0.3, "positives": 1, "negatives": 1}])


def test_labels_in_another_table(db):
    scores = db.table(id=[1, 2, 3, 4], p=[0.9, 0.8, 0.7, 0.1], y=[0, 0, 0, 0])
    labels = db.table(case_id=[1, 2, 3, 9, None, None], y=[1, 0, 1, 0, 0, 0], kind=list("aaabbb"))
    options = {"on": {"id": "case_id"}, "label": "y", "score": "p"}
    rows = db.rows(Scores.joined(scores, labels, **options).auc())
    assert rows == [{"n": 3, "n_excluded": 1, "roc_auc": 0.5}]
    grouped = Scores.joined(scores, labels, by={"kind": "labels.kind"}, **options)
    assert db.column(grouped.auc(), "kind") == ["a", None]
    with pytest.raises(ScoreSqlError, match="table of labels has no column 'id'"):
        db.run(Scores.joined(scores, labels, **options | {"on": "id"}).auc())
    twice = Scores.joined(scores, db.table(case_id=[1, 2, 2], y=[1, 0, 0]), **options).auc()
    with pytest.raises(ScoreSqlError, match="duplicate keys"):
        db.run(twice)
    assert db.execute(twice.sql(db.dialect)) == []
