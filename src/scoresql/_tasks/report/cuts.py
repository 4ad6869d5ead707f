"""Where the report cuts the model's scores: at the starting threshold, for lift and calibration."""

from collections.abc import Sequence
from dataclasses import replace

from scoresql._model.cases import Cases
from scoresql._present.report.brief import Brief
from scoresql._present.report.findings import Row, is_rare
from scoresql._tasks.report.queries import QueryRunner
from scoresql._tasks.report.stops import TENTHS, Stops, gathered

_RARE_DEPTHS = (0.001, 0.005, 0.01, 0.05, 0.1, 0.25, 0.5)


def stops_of_model(
    ask: QueryRunner,
    brief: Brief,
    summary: Row,
    ranking: list[Row],
    edges: Sequence[float],
    taken: Sequence[float],
) -> Stops:
    return gathered(
        ask,
        replace(brief.cases, by={}),
        ranking,
        "roc",
        depths=[*_RARE_DEPTHS, *TENTHS] if is_rare(summary) else TENTHS,
        start=_wanted_threshold(brief, summary),
        is_start_given=brief.threshold is not None,
        edges=edges,
        taken=taken,
    )


def starting_threshold(brief: Brief, summary: Row, stops: Stops) -> float:
    wanted, points = _wanted_threshold(brief, summary), stops.roc[1:]
    inner = [row["threshold"] for row in points[:-1]] or [points[-1]["threshold"]]
    if brief.threshold in stops.flagged:
        return brief.threshold
    if wanted is not None and (brief.threshold is not None or min(inner) <= wanted <= max(inner)):
        return float(min(inner, key=lambda stop: abs(stop - wanted)))
    if is_rare(summary):
        return float(stops.at_depths([0.01])[0]["threshold"])
    # Where 0.5 means nothing or flags nobody, start where the classes part most.
    widest = max(points, key=lambda row: abs((row["tpr"] or 0) - (row["fpr"] or 0)))
    return float(widest["threshold"])


def _wanted_threshold(brief: Brief, summary: Row) -> float | None:
    if brief.threshold is None and summary["brier"] is not None and not is_rare(summary):
        return 0.5
    return brief.threshold


def lift(whole: Cases, summary: Row, stops: Stops) -> list[Row]:
    ends = stops.at_depths(_RARE_DEPTHS if is_rare(summary) else TENTHS)
    # Just short of a stop, so that the rounding of a sum cannot take in the next case.
    depths = [stops.depth(end) * (1 - 1e-10) for end in ends[:-1]]
    rows = stops.ask("lift", whole, depths=sorted({*depths, 1.0} - {0.0}), ties="keep")
    # Lift's own threshold is the score of a bin's last case.
    for row in rows:
        row["threshold"] = stops.at_depths([row["depth"]])[0]["threshold"]
    stops.ask.tables["lift"] = rows
    return rows


def calibration(whole: Cases, stops: Stops, ci: float | None) -> list[Row]:
    """In tenths, since in bins of equal width a dot of ten cases looks like one of thousands."""
    edges = sorted(end["threshold"] for end in stops.at_depths(TENTHS)[:-1])
    return stops.ask("calibration", whole, edges=edges or [0], ci=ci)
