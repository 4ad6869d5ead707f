"""Sentences on what has changed: since the baseline, and over the periods."""

from scoresql._present.report.findings import FEW, LEVEL, Findings, Row
from scoresql._present.report.wording import amount, fixed, period_name

# The customary limits of the population stability index.
_STABLE, _LARGE_SHIFT = 0.1, 0.25
# With fewer rows on a side, chance alone gives ten bins a PSI of about 0.1.
_FEW_ROWS = 100


def change(found: Findings) -> str:
    [row], [baseline] = found.more["change"], found.more["baseline"]
    if row["difference"] is None:
        return "AUC cannot be compared with the baseline's, as one of them has one class only."
    if found.is_reversed(row["baseline_roc_auc"]):
        return "AUC is not compared with the baseline's, whose direction seems to be reversed."
    values = f"from {fixed(row['baseline_roc_auc'])} in the baseline to {fixed(row['roc_auc'])}"
    if row["p_value"] is None or min(baseline["smaller class"], *found.class_sizes) < FEW:
        return f"AUC went {values}, which cannot be tested on so few cases of a class."
    if row["p_value"] >= LEVEL:
        return f"AUC went {values}, a difference that chance can explain."
    return (
        f"AUC {'fell' if row['difference'] < 0 else 'rose'} {values}, by more than chance explains."
    )


def shift(found: Findings) -> str:
    [whole], [baseline] = found.more["stability"], found.more["baseline"]
    if (rows := min(whole["n"], baseline["n"])) < _FEW_ROWS:
        return f"With only {amount(rows)} rows on one side, a shift cannot be measured."
    if whole["psi"] is None:
        return "The baseline has one score only, so a shift cannot be measured."
    text = (
        f"{'Over all periods, the' if found.periods else 'The'} scores have shifted "
        f"{_size(whole['psi'])} from the baseline's (PSI {fixed(whole['psi'])})."
    )
    for row in filter(_is_measured, found.of_latest_period("stability of periods")):
        text += f" In {_name(found, row)} they shifted {_size(row['psi'])} ({fixed(row['psi'])})."
    return text


def drift(found: Findings) -> str:
    if "drift" not in found.more or found.more["baseline"][0]["n"] < _FEW_ROWS:
        return ""
    always = _shifted(found.more["drift"])
    latest = found.of_latest_period("drift of periods")
    lately = [name for name in _shifted(latest) if name not in always]
    sentences = [f"These features show a large shift: {', '.join(always)}."] * bool(always)
    if lately:
        sentences += [
            f"In {_name(found, latest[0])} there is a large shift in {', '.join(lately)}."
        ]
    return " ".join(sentences)


def trend(found: Findings) -> str:
    summaries = [row["summary"] for row in found.periods]
    sure = [r for r in summaries if r.get("roc_auc_low") is not None and r["smaller class"] >= FEW]
    if not sure:
        text = f"No period has the {FEW} cases of each class that a trend needs."
    else:
        *earlier, last = sure
        is_latest = last is [row for row in summaries if row["n"]][-1]
        text = (
            f"In {_name(found, last)}, the latest period with {'' if is_latest else 'enough '}"
            f"labels, AUC is {fixed(last['roc_auc'])}{_against_earlier(found, last, earlier)}."
        )
    newest = found.periods[-1]
    if not newest["summary"]["n"] and (area := newest["estimate"]["roc_auc"]):
        text += (
            f" For {_name(found, newest)}, which has no labels yet, the estimate is "
            f"{fixed(area)}, if each score still means what it did."
        )
    return text


def _against_earlier(found: Findings, last: Row, earlier: list[Row]) -> str:
    sides = [
        "below" * (last["roc_auc_high"] < row["roc_auc_low"])
        + "above" * (last["roc_auc_low"] > row["roc_auc_high"])
        for row in earlier
    ]
    for side in ("below", "above"):
        if 2 * sides.count(side) > len(sides):
            return f", clearly {side} that of most earlier periods"
    # A model that broke long ago is like most of its past.
    if sides and sides[0]:
        first = earlier[0]
        return f", clearly {sides[0]} the {fixed(first['roc_auc'])} of {_name(found, first)}"
    return ""


def _is_measured(row: Row) -> bool:
    return row["psi"] is not None and row["n"] >= _FEW_ROWS


def _shifted(rows: list[Row]) -> list[str]:
    return [row["feature"] for row in rows if _is_measured(row) and row["psi"] > _LARGE_SHIFT]


def _size(psi: float) -> str:
    return "little" if psi < _STABLE else "somewhat" if psi <= _LARGE_SHIFT else "a lot"


def _name(found: Findings, row: Row) -> str:
    assert found.cases.period
    return period_name(row["period"], found.cases.period)
