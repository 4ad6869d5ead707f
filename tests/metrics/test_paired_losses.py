import numpy as np
import pytest
from scipy import stats
from sklearn import metrics
from statsmodels.api import WLS
from statsmodels.stats.multitest import multipletests

from scoresql import Scores, ScoreSqlError
from tests.support import frames
from tests.support.cases import assert_rows

LOSSES = {"brier": metrics.brier_score_loss, "log_loss": metrics.log_loss}


def with_challengers(size):
    frame, random = frames.scored(size), np.random.default_rng(1)
    return frame.assign(
        p=frame.p.clip(0, 1), a=frame.p.clip(0, 1) ** 2, b=random.uniform(0.1, 0.9, size)
    )


def each_loss(metric, rows, score):
    hits = np.where(rows.y == 1, rows[score], 1 - rows[score])
    return (1 - hits) ** 2 if metric == "brier" else -np.log(hits.clip(2.0**-52, 1 - 2.0**-52))


@pytest.mark.parametrize("metric", LOSSES)
def test_several_challengers_agree_with_the_paired_t_test(db, metric):
    frame, wanted = with_challengers(90), []
    frame.loc[3, "b"] = None
    for key, rows in frames.groups(frame.dropna(subset="b"), "g"):
        tests = [stats.ttest_rel(*(each_loss(metric, rows, s) for s in ("p", o))) for o in "ab"]
        tails = [2 * stats.norm.sf(abs(test.statistic)) for test in tests]
        for other, test, holm in zip(
            "ab", tests, multipletests(tails, method="holm")[1], strict=True
        ):
            ours, theirs = (LOSSES[metric](rows.y, rows[s], labels=[0, 1]) for s in ("p", other))
            wanted.append(
                key
                | {"other": other, "n": len(rows), metric: ours, f"other_{metric}": theirs}
                | {"difference": ours - theirs, "z": test.statistic, "p_value_holm": holm}
            )
    scores = Scores(frames.load(db, frame), label="y", score="p", by="g")
    assert_rows(db.rows(scores.compare(["a", "b"], metric=metric)), wanted, 1e-7)


@pytest.mark.parametrize("metric", LOSSES)
def test_weights_give_the_robust_standard_error(db, metric):
    frame = with_challengers(90)
    gaps = each_loss(metric, frame, "p") - each_loss(metric, frame, "b")
    fit = WLS(gaps, np.ones(90), frame.w.to_numpy()).fit(cov_type="HC1")
    [[low, high]] = fit.conf_int(0.1)
    scores = Scores(frames.load(db, frame), label="y", score="p", weight="w")
    wanted = {"difference": fit.params[0], "difference_low": low, "difference_high": high}
    assert_rows(db.rows(scores.compare("b", metric=metric, ci=0.9)), [wanted], 1e-7)


def test_equal_scores_have_no_test_and_points_are_refused(db):
    scores = db.scores([1, 0, 1, 0], [0.9, 1e-200, 0.0, 1e-45], other=[0.9, 1e-200, 0.0, 7.0])
    assert_rows([db.one(scores.compare("score", metric="brier"))], [{"difference": 0, "z": None}])
    query = scores.compare("other", metric="log_loss")
    with pytest.raises(ScoreSqlError, match=r"needs probabilities, but 7\.0"):
        db.run(query)
    assert db.execute(query.sql(db.dialect)) == []
