"""Reference values that several tests need, from scikit-learn and plain counting."""

import warnings

import numpy as np
from sklearn import metrics

from tests.support.cases import ratio


def roc_auc(sample):
    if sample.has_both:
        return metrics.roc_auc_score(sample.y, sample.ranks, sample_weight=sample.w)
    return None


def curve(sample):
    """The cells at every distinct score, strictest first."""
    return [{"score": s, **sample.cells(sample.s >= s)} for s in np.unique(sample.s)[::-1]]


def confusion(sample, flagged, beta=None):
    cells = sample.cells(flagged)
    tp, fp, fn, tn = cells.values()

    def sklearn(name, is_defined, **options):
        with warnings.catch_warnings(action="ignore"):
            arguments = {"sample_weight": sample.w, **options}
            return (
                getattr(metrics, name)(sample.y, flagged * 1, **arguments) if is_defined else None
            )

    return cells | {
        "accuracy": sklearn("accuracy_score", len(sample.y)),
        "balanced_accuracy": sklearn("balanced_accuracy_score", sample.has_both),
        "precision": sklearn("precision_score", tp + fp),
        "recall": sklearn("recall_score", tp + fn),
        "specificity": ratio(tn, tn + fp),
        "npv": ratio(tn, tn + fn),
        "f1": sklearn("f1_score", tp + fp + fn),
        "mcc": sklearn("matthews_corrcoef", sample.has_both and tp + fp and tn + fn),
        "kappa": sklearn("cohen_kappa_score", fp + fn or (tp and tn)),
        **({"fbeta": sklearn("fbeta_score", tp + fp + fn, beta=beta)} if beta else {}),
    }


def delong(sample, *scores):
    """The AUC of the first scores less that of any second, and its standard error, pair by pair."""
    is_positive = sample.y == 1
    wins = sum(
        sign
        * ((s[is_positive, None] > s[~is_positive]) + (s[is_positive, None] == s[~is_positive]) / 2)
        for sign, s in zip((1, -1), scores, strict=False)
    )
    if not sample.has_both:
        return None, None
    u, v = (w / w.sum() for w in (sample.w[is_positive], sample.w[~is_positive]))
    area = u @ wins @ v
    if min(len(u), len(v)) < 2:
        return area, None
    sides = [(u, wins @ v), (v, u @ wins)]
    variance = sum(
        (w**2 * (placed - area) ** 2).sum() * len(w) / (len(w) - 1) for w, placed in sides
    )
    return area, variance**0.5
