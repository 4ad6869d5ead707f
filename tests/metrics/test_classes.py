import json
import warnings
from functools import cache
from itertools import permutations

import numpy as np
import pytest
from hypothesis import strategies as st
from sklearn import metrics

from scoresql import Classes, ScoreSqlError, run_job
from tests.support.cases import assert_rows, for_random

NAMES = ["a", "b", "c"]


def averages(y, guess, w):
    row = {
        "accuracy": metrics.accuracy_score(y, guess, sample_weight=w),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, guess, sample_weight=w),
        "mcc": metrics.matthews_corrcoef(y, guess, sample_weight=w),
        "kappa": metrics.cohen_kappa_score(y, guess, sample_weight=w),
    }
    for kind in ("macro", "weighted"):
        options = {"average": kind, "sample_weight": w, "zero_division": np.nan}
        values = metrics.precision_recall_fscore_support(y, guess, **options)
        row |= {
            f"{n}_{kind}": v for n, v in zip(("precision", "recall", "f1"), values, strict=False)
        }
    return row


@cache
def columns_and_summary(seed, is_weighted):
    """scikit-learn takes longer than any engine, and each plan gets the same seeds."""
    random = np.random.default_rng(seed)
    p = random.integers(1, 5, (40, 3))
    p = p / p.sum(axis=1, keepdims=True)
    y = np.array(NAMES * 2 + random.choice(NAMES, 14).tolist())[np.arange(40) % 20]
    w = random.uniform(0.1, 3, 40) if is_weighted else np.ones(40)
    columns = {name: [*p[:, i].tolist(), None] for i, name in enumerate(NAMES)}
    groups = ["one"] * 20 + [None] * 21
    columns |= {"y": [*y.tolist(), "a"], "w": [*w.tolist(), 1.0], "g": groups}
    wanted = []
    for excluded, part in enumerate([slice(20), slice(20, 40)]):
        given, weighed = (y[part], p[part]), {"sample_weight": w[part]}
        row = averages(y[part], np.array(NAMES)[p[part].argmax(axis=1)], w[part])
        for kind in ("macro", "weighted"):
            area = metrics.roc_auc_score(*given, multi_class="ovr", average=kind, **weighed)
            row[f"roc_auc_{kind}"] = area
        if not is_weighted:
            row["roc_auc_hand_till"] = metrics.roc_auc_score(*given, multi_class="ovo")
        row["average_precision_macro"] = metrics.average_precision_score(*given, **weighed)
        row["log_loss"] = metrics.log_loss(*given, **weighed)
        wanted.append(row | {"n": 20, "n_excluded": excluded})
    return columns, wanted


def test_probabilities_agree_with_scikit_learn(db):
    @for_random(db, st.integers(0, 10**6), st.booleans(), fixed=[7, True])
    def check(seed, is_weighted):
        columns, wanted = columns_and_summary(seed, is_weighted)
        options = {"probabilities": {n: n for n in NAMES}, "weight": "w" if is_weighted else None}
        classes = Classes(db.table(**columns), label="y", by="g", **options)
        assert_rows(db.rows(classes.summary()), wanted)


def test_a_class_that_is_never_predicted_or_never_observed(db):
    y, guess = [1, 1, 2, 2, 10], [1, 3, 2, 1, 2]
    classes = Classes(db.table(y=[*y, None], guess=[*guess, 1]), label="y", predicted="guess")
    assert [tuple(row.values()) for row in db.rows(classes.per_class())] == [
        (1, 2, 0.5, 0.5, 0.5),
        (2, 2, 0.5, 0.5, 0.5),
        (3, 0, 0, None, 0),
        (10, 1, None, 0, 0),
    ]
    with warnings.catch_warnings(action="ignore"):
        assert_rows(db.rows(classes.summary()), [averages(y, guess, None)])
    assert db.column(classes.confusion(), "total") == list(metrics.confusion_matrix(y, guess).flat)


def test_a_class_without_a_probability_is_refused(db):
    table = db.table(y=NAMES, a=[0.5] * 3, b=[0.5] * 3)
    query = Classes(table, label="y", probabilities={"a": "a", "b": "b"}).per_class()
    with pytest.raises(ScoreSqlError, match=r"holds 'a', 'b', 'c'.*only 'a', 'b'"):
        db.run(query)
    assert db.execute(query.sql(db.dialect)) == []


def test_logits_have_areas_but_no_log_loss(db):
    table = db.table(y=[0, 1], a=[2.0, -1.0], b=[0.5, 3.0])
    rows = db.rows(Classes(table, label="y", probabilities={0: "a", 1: "b"}).summary())
    assert_rows(rows, [{"accuracy": 1, "roc_auc_macro": 1, "log_loss": None}])


def test_with_predictions_a_missing_probability_leaves_no_row_out(db):
    y, guess, a = [*"aabbab"], [*"abbbab"], [0.9, None, 0.2, 0.3, 0.8, 0.4]
    table = db.table(y=y, guess=guess, a=a, b=[0.1, 1, 0.8, 0.7, 0.2, 0.6], g=[1] * 4 + [2] * 2)
    options = {"predicted": "guess", "probabilities": {"a": "a", "b": "b"}, "by": "g"}
    classes = Classes(table, label="y", **options)
    unknown = dict.fromkeys(["log_loss", "roc_auc_macro", "average_precision_macro"])
    loss = metrics.log_loss(y[4:], [[0.8, 0.2], [0.4, 0.6]])
    wanted = [
        averages(y[:4], guess[:4], None) | unknown | {"n": 4, "n_excluded": 0},
        {"log_loss": loss, "roc_auc_macro": 1},
    ]
    assert_rows(db.rows(classes.summary()), wanted)
    rows = db.rows(classes.per_class())
    assert [(row["support"], row["roc_auc"]) for row in rows] == [(2, None)] * 2 + [(1, 1)] * 2


def test_one_class_against_the_rest_agrees_with_scikit_learn(db):
    columns, _ = columns_and_summary(7, True)
    table = db.table(**columns | {"y": ["unlisted", *columns["y"][1:]]})
    classes = Classes(table, label="y", probabilities={n: n for n in NAMES}, weight="w")
    given = np.array(columns["y"][:40]) == "b", columns["b"][:40]
    area = metrics.roc_auc_score(*given, sample_weight=columns["w"][:40])
    assert_rows(db.rows(classes.against_rest("b").auc()), [{"n": 40, "roc_auc": area}])
    with pytest.raises(ScoreSqlError, match=r"'d' has no probability.*a, b, c"):
        classes.against_rest("d")


def test_one_class_against_the_rest_in_a_file_a_command_and_a_job(cli, tmp_path):
    rows = ["EU,EU,.9,.1", "NA,EU,.8,.2", "EU,None,.7,.3", "None,NA,.1,.4"]
    (path := tmp_path / "t.csv").write_text("\n".join(["y,guess,eu,na", *rows]))
    classes = Classes(path, label="y", predicted="guess", probabilities={"EU": "eu", "NA": "na"})
    assert classes.against_rest("EU").auc().run().one()["roc_auc"] == 0.75
    cells = classes.against_rest("EU").confusion().run().one()
    assert [cells[name] for name in ("tp", "fp", "fn", "tn")] == [1, 1, 1, 1]
    (tmp_path / "job.toml").write_text(
        'version = 1\n[classes]\nsource = "t.csv"\nlabel = "y"\nagainst_rest = "EU"\n'
        'probabilities = { EU = "eu", NA = "na" }\n[[metric]]\nname = "auc"\n'
    )
    assert run_job(tmp_path / "job.toml").results["auc"].one()["roc_auc"] == 0.75
    printed = cli("auc", "t.csv", "--label=y", "--score=na", "--against-rest=NA", "--format=json")
    assert json.loads(printed.stdout)[0]["roc_auc"] == pytest.approx(1 / 3)


def test_a_misspelt_class_is_refused_and_a_rare_one_may_miss_the_chosen_rows(db):
    table = db.table(y=["cat", "Dog", "fox", "cat"], g=["cat", "cat", "fox", "fox"], d=[1, 2, 1, 1])
    classes = Classes(table, label="y", predicted="g", where={"d": 1})
    with pytest.raises(ScoreSqlError, match=r"class 'dog'.* holds 'Dog', 'cat', 'fox'"):
        classes.against_rest("dog").confusion().run(db.engine)
    with pytest.warns(match="undefined"):
        assert classes.against_rest("Dog").confusion().run(db.engine).one()["tn"] == 3


def test_one_class_of_arrays_and_what_a_job_says_of_a_switch_or_a_missing_class(tmp_path):
    columns = {"y": ["cat", "Dog", "fox", "Dog"], "g": ["cat", "cat", "fox", "Dog"]}
    cells = Classes(columns, label="y", predicted="g").against_rest("cat").confusion().run().one()
    assert (cells["tp"], cells["fp"]) == (1, 1)
    job = 'version = 1\nmetric = [{name = "auc"}]\n[classes]\nsource = "t"\nlabel = "y"\n'
    for key, cause in [("against_rest = false", "no switch"), ("", "only where `against_rest`")]:
        (tmp_path / "job.toml").write_text(f'{job}predicted = "g"\n{key}')
        with pytest.raises(ScoreSqlError, match=cause):
            run_job(tmp_path / "job.toml")


def test_top_k_accuracy_is_the_mean_over_all_ways_to_break_ties(db):
    columns, _ = columns_and_summary(7, True)
    classes = Classes(
        db.table(**columns), label="y", probabilities={n: n for n in NAMES}, weight="w"
    )
    y, w = columns["y"][:40], columns["w"][:40]
    p = np.array([columns[name][:40] for name in NAMES]).T
    for k in (1, 2):
        broken = (p + 1e-9 * np.array(order) for order in permutations(range(3)))
        wanted = np.mean([metrics.top_k_accuracy_score(y, q, k=k, sample_weight=w) for q in broken])
        assert_rows(db.rows(classes.summary(top_k=k)), [{"top_k_accuracy": wanted}])


def test_top_k_accuracy_needs_every_probability(db):
    table = db.table(y=[*"abab"], a=[0.9, None, 0.5, 0.7], b=[0.1, 1, 0.5, 0.3], g=[1, 1, 2, 2])
    options = {"label": "y", "predicted": "y", "by": "g"}
    classes = Classes(table, probabilities={"a": "a", "b": "b"}, **options)
    assert db.column(classes.summary(top_k=1), "top_k_accuracy") == [None, 0.25]
    with pytest.raises(ScoreSqlError, match="`top_k` needs `probabilities`"):
        Classes(table, **options).summary(top_k=1)
