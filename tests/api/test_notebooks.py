"""A dict of arrays as the source, a result's columns, and classes with a table of labels."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from scoresql import Classes, Period, Scores, ScoreSqlError, run_job


def test_arrays_lists_and_series_pair_up_by_position():
    random = np.random.default_rng(0)
    y, p = random.integers(0, 2, 3000), random.random((3000, 2))[:, 1]
    shuffled = pd.Series(y, index=random.permutation(3000))
    for labels, scores in [(y, p), (y.tolist(), p.tolist()), (shuffled, pd.Series(p)), (y == 1, p)]:
        result = Scores({"y": labels, "p": scores}, label="y", score="p").auc().run()
        assert result["roc_auc"] == [pytest.approx(metrics.roc_auc_score(y, p))]


def test_a_dict_keeps_types_and_missing_values():
    columns = {
        "y": [1, 0, None, 1, 0],
        "p": np.ma.array(np.float32([0.7, 0.1, 0.5, 0.9, 0.9]), mask=[0, 0, 0, 0, 1]),
        "g": ["b", "b", "b", float("nan"), "b"],
        "d": np.array(["2026-01-31"] * 5, "datetime64[D]"),
    }
    result = Scores(columns, label="y", score="p", by=["g", Period("d")]).confusion(0.7).run()
    assert (result["g"], result["tp"], result.n_excluded) == (["b", None], [1, 1], 2)
    late = {"y": [0] * 50_001 + [1], "p": [0] * 50_001 + [0.4]}
    assert Scores(late, label="y", score="p").auc().run()["roc_auc"] == [1]


@pytest.mark.parametrize("last", [[], [None]])
@pytest.mark.parametrize("wrap", [dict, lambda columns: pd.DataFrame(columns, dtype=object)])
def test_numpy_scalars_in_a_list_are_numbers(wrap, last):
    given = {
        "y": np.array([True, False] * 2),
        "p": np.float32([0.7, 0.1] * 2),
        "g": np.array([10, 10, 2, 2]),
    }
    source = wrap({name: [*values, *last] for name, values in given.items()})
    result = Scores(source, label="y", score="p", by="g").confusion(0.7).run()
    assert (result["g"][:2], result["tp"][:2]) == ([2, 10], [1, 1])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"y": [1, 0], "p": [0.5]}, "equal length"),
        ({"y": [1, 0], "p": np.eye(2)}, r"shape is \(2, 2\)"),
        ({"y": 1, "p": 0.5}, "one value for each row"),
        ({}, "equal length"),
    ],
)
def test_a_dict_that_is_no_table(columns, message):
    with pytest.raises(ScoreSqlError, match=message):
        Scores(columns, label="y", score="p")


def test_a_column_that_a_result_lacks():
    result = Scores({"y": [1, 0], "p": [2, 1]}, label="y", score="p").auc().run()
    assert "n" in result
    for kind in (KeyError, ScoreSqlError):
        with pytest.raises(kind, match="Did you mean 'roc_auc'"):
            result["rocauc"]


def test_classes_with_a_table_of_labels(db):
    guesses, truth = [*"abcabcab"], [*"abbacca"]
    scored = db.table(id=list(range(8)), guess=guesses)
    labels = db.table(case_id=list(range(7)), kind=truth)
    classes = Classes.joined(scored, labels, on={"id": "case_id"}, label="kind", predicted="guess")
    found = db.one(classes.summary())
    assert found["n_excluded"] == 1
    assert found["kappa"] == pytest.approx(metrics.cohen_kappa_score(truth, guesses[:7]))


def test_joined_classes_in_the_command_and_a_job(cli, tmp_path):
    (tmp_path / "a.csv").write_text("id,guess\n1,cat\n2,dog\n3,cat\n4,dog\n")
    (tmp_path / "b.csv").write_text("id,kind\n1,cat\n2,dog\n3,dog\n")
    line = "classes summary a.csv --labels b.csv --on id --label kind --predicted guess"
    [row] = json.loads(cli(*line.split(), "--format=json").stdout)
    (tmp_path / "job.toml").write_text(
        'version = 1\n[classes]\nsource = "a.csv"\nlabels = "b.csv"\non = "id"\nlabel = "kind"\n'
        'predicted = "guess"\n[[metric]]\nname = "summary"\n'
    )
    assert (
        run_job(tmp_path / "job.toml").results["summary"]["accuracy"]
        == [row["accuracy"]]
        == [2 / 3]
    )
