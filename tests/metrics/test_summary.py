import numpy as np
from sklearn import metrics

from tests.support import expected
from tests.support.cases import FIXED_TABLE, assert_rows, for_random, ratio, tables


def summary(sample, is_probability):
    y, s, w = sample.y, sample.s, sample.w
    auc, ks, average_precision = expected.roc_auc(sample), None, None
    if sample.has_both:
        fpr, tpr, _ = metrics.roc_curve(y, sample.ranks, sample_weight=w)
        ks = np.abs(tpr - fpr).max()
    if y.any():
        average_precision = metrics.average_precision_score(y, sample.ranks, sample_weight=w)
    has_losses = is_probability and len(y)
    return sample.key | {
        "n": sample.n,
        "n_excluded": sample.n_excluded,
        "positives": w[y == 1].sum(),
        "negatives": w[y == 0].sum(),
        "prevalence": ratio(w[y == 1].sum(), w.sum()),
        "roc_auc": auc,
        "gini": None if auc is None else 2 * auc - 1,
        "average_precision": average_precision,
        "ks": ks,
        "brier": np.average((y - s) ** 2, weights=w) if has_losses else None,
        "log_loss": metrics.log_loss(y, s, sample_weight=w, labels=[0, 1]) if has_losses else None,
    }


def test_agrees_with_scikit_learn(db):
    @for_random(db, tables(), fixed=[FIXED_TABLE])
    def check(table):
        wanted = [summary(sample, table.is_probability) for sample in table.samples()]
        assert_rows(db.rows(table.on(db).summary()), wanted)
