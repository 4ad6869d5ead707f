"""Where a good-looking number misleads. Each check gives a heading and its reason, or nothing."""

from scoresql._judge.checks.challengers import seems_reversed
from scoresql._present.kit.wording import amount, exact, fixed, percent
from scoresql._present.report.findings import FEW, FEWEST_CASES, Findings

Caution = tuple[str, str] | None

_MANY_EXCLUDED = 0.05
# Far above the 1% that may lie between points of the curve without a tie.
_HEAVY_TIE = 0.1


def of(found: Findings) -> list[tuple[str, str]]:
    checks = (
        _young,
        _one_class,
        moved_threshold,
        _other_rows,
        _reversed_others,
        _accuracy,
        _few,
        _excluded,
        _ties,
    )
    return [caution for check in checks if (caution := check(found))]


def _young(found: Findings) -> Caution:
    remedy = "If outcomes take time, the report's author should give it a Horizon."
    if found.left_out:
        return "Young labels are left out of every figure.", f"{found.left_out.claim}. {remedy}"
    return found.young and (
        "The figures rest on young labels, and may change much.",
        f"{found.young.claim}. Challengers, grades and segments are not judged yet. {remedy}",
    )


def _one_class(found: Findings) -> Caution:
    if found.summary["roc_auc"] is not None:
        return None
    lacking = "negatives" if found.summary["positives"] else "positives"
    return "Only one class.", f"There are no {lacking}, so the ranking cannot be judged."


def moved_threshold(found: Findings) -> Caution:
    given, shown = found.brief.threshold, found.confusion["threshold"]
    if given in (None, shown):
        return None
    return (
        "The threshold was moved.",
        f"The threshold {exact(given)} would set fewer than {FEWEST_CASES} cases apart, which "
        f"could give their labels away. The report uses {exact(shown)} instead.",
    )


def _other_rows(found: Findings) -> Caution:
    baseline = found.brief.baseline
    if not (baseline and found.cases.where and not baseline.where):
        return None
    return (
        "The baseline is not filtered as these rows are.",
        "A difference from the baseline may come from the filter, and not from a change. Give "
        "the baseline the same filter, unless this filter only chooses dates.",
    )


def _reversed_others(found: Findings) -> Caution:
    areas = {row["other"]: row["other_roc_auc"] for row in found.more.get("compare", [])}
    if "change" in found.more:
        areas["the baseline"] = found.more["change"][0]["baseline_roc_auc"]
    if not (
        named := [
            f"{n} ({fixed(area)})"
            for n, area in areas.items()
            if seems_reversed(area, found.summary["roc_auc"])
        ]
    ):
        return None
    return (
        "Another score's direction is probably reversed.",
        f"AUC is well under 0.5 for {' and '.join(named)}. A challenger takes this model's "
        "direction, so negate one that runs the other way. A baseline has its own direction.",
    )


def _accuracy(found: Findings) -> Caution:
    prevalence, accuracy = found.summary["prevalence"], found.confusion["accuracy"]
    larger = max(prevalence, 1 - prevalence)
    if found.is_rare:
        return (
            "Positives are rare, so accuracy says little.",
            f"The model is right for {percent(accuracy, 2)} of cases, and flagging nobody is right "
            f"for {percent(larger, 2)}. Judge it by precision, recall and lift instead.",
        )
    # The margin is for the rounding of the two sums.
    if found.summary["roc_auc"] is None or accuracy > larger + 1e-12:
        return None
    return (
        "Accuracy is no better than always guessing the larger class.",
        f"At the threshold {exact(found.confusion['threshold'])} the model is right for "
        f"{percent(accuracy)} of cases. Calling every case "
        f"{'positive' if prevalence > 0.5 else 'negative'} is right for {percent(larger)}. "
        "Judge it by precision, recall and lift instead.",
    )


def _few(found: Findings) -> Caution:
    if found.summary["roc_auc"] is None:
        return None
    positives, negatives = found.class_sizes
    size, side = (positives, "positives") if positives <= negatives else (negatives, "negatives")
    if size >= FEW:
        return None
    return (
        f"Very few {side}.",
        f"With only {amount(size)}, another sample could give quite different numbers.",
    )


def _excluded(found: Findings) -> Caution:
    rows = found.summary["n"] + found.summary["n_excluded"]
    excluded = round(found.summary["n_excluded"] - found.waiting_rows)
    if excluded < _MANY_EXCLUDED * rows:
        return None
    return (
        "Many rows were left out.",
        f"{excluded:,} of {rows:,} rows ({percent(excluded / rows)}) lack a usable label, score or "
        "weight. If they differ from the rest, these numbers do not hold for them.",
    )


def _ties(found: Findings) -> Caution:
    if (share := found.largest_tie) < _HEAVY_TIE:
        return None
    return (
        "One score holds much of the weight." if found.is_weighted else "Many scores are tied.",
        f"About {percent(share, 0)} of {'the weight has' if found.is_weighted else 'cases have'} "
        "one and the same score. No threshold can split such a block, so a cut inside it is as "
        "good as a random draw.",
    )
