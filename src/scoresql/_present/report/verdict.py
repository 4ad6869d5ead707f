"""The page's opening sentences. Each says no more than its result supports."""

from collections.abc import Iterator

from scoresql._model.request import group_name
from scoresql._present.report import changes
from scoresql._present.report.findings import FEW, LEVEL, Findings, Row
from scoresql._present.report.wording import amount, first_cases, fixed, percent, span

_MOST_NAMED = 3


def of(found: Findings) -> dict[str, str]:
    parts = {
        "How good": _how_good(found),
        "How sure": _how_sure(found),
        "What changed": _what_changed(found),
        "What to look at": _what_to_look_at(found),
    }
    return {heading: text for heading, part in parts.items() if (text := " ".join(part))}


def _how_good(found: Findings) -> Iterator[str]:
    if (area := found.summary["roc_auc"]) is None:
        yield "The rows hold one class only, so the ranking cannot be judged."
        return
    yield (
        f"The model ranks a positive ahead of a negative {percent(area)} of the time, where a "
        "coin toss gets 50%."
    )
    first = found.first_cases
    yield (
        f"{first_cases(first['depth'], found.cases)} catches "
        f"{percent(first['cumulative_gain'], 0)} of all positives."
    )
    if "compare" in found.more:
        yield winner(found)


def _how_sure(found: Findings) -> Iterator[str]:
    summary = found.summary
    if summary.get("roc_auc_low") is not None:
        yield f"The 95% interval for AUC runs from {span(summary, 'roc_auc')}."
        if summary["roc_auc_low"] <= 0.5 <= summary["roc_auc_high"]:
            yield "That includes 0.5, so these rows do not show that the model beats chance."
    if summary["roc_auc"] is not None and min(found.class_sizes) < FEW:
        yield "One class has so few cases that any interval may be too narrow."


def _what_changed(found: Findings) -> Iterator[str]:
    if "change" in found.more:
        yield changes.change(found)
    if "stability" in found.more:
        yield changes.shift(found)
    if found.periods:
        yield changes.trend(found)


def _what_to_look_at(found: Findings) -> Iterator[str]:
    if found.backtest and (bias := _bias(found.backtest)):
        yield f"The scores are too {bias} as probabilities: {_against(found.backtest)}."
    elif found.backtest and (p := found.backtest["spiegelhalter_p"]) is not None and p < LEVEL:
        yield "The scores fit the total, but fail Spiegelhalter's test as probabilities."
    yield from filter(None, [_weakest_groups(found), changes.drift(found)])
    for feature in (name for name in found.brief.features if [name] != found.group_names):
        segments = {
            f"{feature} {'missing' if row['segment'] is None else row['segment'] or 'empty'}": row
            | {"smaller class": _smaller_class(row["n"], row["prevalence"] or 0)}
            for row in found.more["segments"]
            if row["feature"] == feature
        }
        yield from filter(None, [_weakest(list(segments.items()), f"segments of {feature}")])


def winner(found: Findings) -> str:
    rows = [row for row in found.more["compare"] if not found.is_reversed(row["other_roc_auc"])]
    if not rows:
        return "No challenger is compared, as the direction of each seems to be reversed."
    n, whole = rows[0]["n"], found.summary["n"]
    if min(found.class_sizes) * n / whole < FEW:
        return f"The {amount(n)} rows that have every score are too few to name a winner."
    clear = [r for r in rows if r["p_value_holm"] is not None and r["p_value_holm"] < LEVEL]
    better = sorted((row for row in clear if row["difference"] < 0), key=lambda r: r["difference"])
    worse = [row for row in clear if row["difference"] > 0]
    if better:
        verb = "ranks" if len(better) == 1 else "rank"
        text = f"{_names(better)} {verb} clearly better than this model, {_leads(better)}"
    elif len(worse) == len(rows):
        text = f"This model ranks clearly better than {_names(worse)}, {_leads(worse)}"
    else:
        text = "No challenger is shown to rank better"
        text += f", and this model beats {_names(worse)} {_leads(worse)}" if worse else ""
    return f"{text}, on the {amount(n)} rows that have every score." if n < whole else f"{text}."


def _names(rows: list[Row]) -> str:
    return " and ".join(row["other"] for row in rows)


def _leads(rows: list[Row]) -> str:
    leads = " and ".join(f"{abs(row['difference']):.2g}" for row in rows)
    return f"by {leads} in AUC"


def backtest(row: Row) -> str:
    bias = _bias(row)
    ending = f"so they are too {bias}" if bias else "a difference that chance can explain"
    return f"{_against(row).replace('they', 'The scores', 1)}, {ending}."


def weakest_group(found: Findings) -> str:
    unclear = "No one group is clearly the weakest, given the width of the intervals."
    return _weakest_groups(found) or unclear


def _bias(row: Row) -> str | None:
    p = row["jeffreys_p"]
    return "low" if p < LEVEL / 2 else "high" if p > 1 - LEVEL / 2 else None


def _against(row: Row) -> str:
    return (
        f"they predict {amount(row['expected'])} positives, and {amount(row['positives'])} occurred"
    )


def _smaller_class(rows: int, prevalence: float) -> float:
    return rows * min(prevalence, 1 - prevalence)


def _weakest_groups(found: Findings) -> str | None:
    return _weakest([(group_name(row, found.group_names), row) for row in found.groups], "groups")


def _weakest(named: list[tuple[str, Row]], peers: str) -> str | None:
    """Names the few whose intervals lie wholly below those of all others that have enough cases."""
    sure = [
        p for p in named if p[1].get("roc_auc_low") is not None and p[1]["smaller class"] >= FEW
    ]
    sure.sort(key=lambda pair: pair[1]["roc_auc_high"])
    for count in range(1, min(_MOST_NAMED, len(sure) // 2) + 1):
        highest = sure[count - 1][1]["roc_auc_high"]
        if all(highest < row["roc_auc_low"] for _, row in sure[count:]):
            weak = ", and for ".join(
                f"{name}, with an AUC of {fixed(row['roc_auc'])} ({span(row, 'roc_auc')})"
                for name, row in sure[:count]
            )
            enough = " with enough cases" * (len(sure) < len(named))
            return f"Among the {peers}{enough}, the ranking is weakest for {weak}."
    return None
