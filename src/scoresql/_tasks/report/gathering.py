"""What the report asks the database, on one snapshot. A result serves all that it can."""

from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate

from scoresql._engines.connect import Database
from scoresql._engines.session import Session
from scoresql._judge.diagnosis import Groups
from scoresql._judge.maturity import swaying_labels
from scoresql._judge.review import Evidence, are_score_bands
from scoresql._metrics.request import Request
from scoresql._model.cases import Cases, Estimate
from scoresql._model.errors import ExtremeWeightsError, ScoreSqlError
from scoresql._present.report.brief import Brief
from scoresql._present.report.findings import Findings, Grades, Row
from scoresql._present.report.order import in_natural_order
from scoresql._run import runner
from scoresql._tasks.copies import copied
from scoresql._tasks.report import (
    cuts,
    histograms,
    rating,
    reviewing,
    segments,
    small_parts,
    stops,
    vintages,
)
from scoresql._tasks.report.queries import QueryRunner, request_of
from scoresql._tasks.report.strays import refuse_strays


def gather(
    brief: Brief, db: Database | None, timeout: float | None, progress: Callable[[str], None]
) -> Findings:
    # Made first, so that a fault in the brief shows before any work is done.
    requests = [request_of("summary", brief.cases), *_further_requests(brief).values()]
    with runner.session_for(requests, db, timeout) as session, session.snapshot():
        return found_in(session, brief, progress)


def found_in(session: Session, brief: Brief, progress: Callable[[str], None]) -> Findings:
    """Inside the session's snapshot."""
    further = _further_requests(brief)
    wanted = [brief.cases, replace(brief.cases, by={}), *(r.cases for r in further.values())]
    wanted += [*reviewing.read_by(brief), *rating.read_by(brief), *_challengers(brief).values()]
    wanted += [stops.unweighted(replace(brief.cases, by={}))]
    wanted += [replace(brief.cases, by={name: one}) for name, one in brief.attributes.items()]
    with copied(wanted, session) as on_copy:
        return _found(QueryRunner(session, on_copy, progress), brief)


def _further_requests(brief: Brief) -> dict[str, Request]:
    whole, baseline, requests = replace(brief.cases, by={}), brief.baseline, {}
    features = {"features": brief.features, "categorical": brief.categorical}
    if baseline:
        requests["stability"] = request_of("stability", whole, baseline=baseline)
    if baseline and baseline.labels:
        requests["change"] = request_of("change", whole, baseline=baseline)
    if brief.challengers:
        requests["compare"] = request_of("compare", whole, challengers=brief.challengers)
    if brief.features:
        requests |= {
            name: request_of(name, whole, **features) for name in ("information", "segments")
        }
    if brief.features and baseline:
        requests["drift"] = request_of("drift", whole, baseline=baseline, **features)
    return requests


def _challengers(brief: Brief) -> dict[str, Cases]:
    return {
        name: replace(brief.cases, by={}, columns={**brief.cases.columns, "score": column})
        for name, column in brief.challengers.items()
    }


def _class_sizes(cells: Row) -> tuple[float, float]:
    return cells["tp"] + cells["fn"], cells["fp"] + cells["tn"]


def _summaries(ask: QueryRunner, cases: Cases, title: str, ci: float | None) -> list[Row]:
    return _with_class_sizes(
        ask, cases, small_parts.by_group(ask, "summary", cases, title, ci=ci), title
    )


def _with_class_sizes(
    ask: QueryRunner, cases: Cases, summaries: list[Row], title: str
) -> list[Row]:
    sizes = [(row["positives"] or 0, row["negatives"] or 0) for row in summaries]
    if "weight" in cases.columns:
        title = f"class sizes of {title}"
        rows = stops.unpublished(ask)("confusion", stops.unweighted(cases), title, threshold=0)
        sizes = list(map(_class_sizes, rows))
    pairs = zip(summaries, sizes, strict=True)
    return [row | {"class sizes": size, "smaller class": min(size)} for row, size in pairs]


def _found(ask: QueryRunner, asked: Brief) -> Findings:
    mature, left_out = reviewing.mature_cases(ask, asked)
    brief = replace(asked, cases=mature)
    cases, whole = brief.cases, replace(brief.cases, by={})
    ci: float | None = 0.95
    try:
        [summary] = ask("summary", whole, ci=ci)
    except ExtremeWeightsError:
        ci = None
        [summary] = ask("summary", whole)
    if not (ranking := stops.ranking_of(ask, whole)):
        raise ScoreSqlError("There is nothing to report: every weight is 0.")
    are_probabilities = summary["brier"] is not None
    if whole.higher_is_positive and not are_probabilities:
        refuse_strays(ask, whole)
    is_tested = are_probabilities and bool(ci)
    grouped = replace(cases, by=cases.by_without_period)
    groups = _groups(ask, grouped, ci, is_tested) if grouped.by else []
    [sized] = _with_class_sizes(ask, whole, [summary], "all")
    periods = _periods(ask, cases, ci, are_probabilities)
    dated = [row for row in periods if row["period"] is not None]
    backtest = ask("backtest", whole)[0] if is_tested else None
    more = {title: ask.rows(request, title) for title, request in _further_requests(brief).items()}
    if brief.baseline:
        uncopied = replace(ask, on_copy=lambda cases: cases)
        more["baseline"] = uncopied("volume", brief.baseline, "size of the baseline")
    if "segments" in more:
        more["segments"] = segments.renamed(ask, brief, whole, more["segments"])
        ask.tables["segments"] = more["segments"]
    grades = rating.gathered(ask, brief, is_tested)
    # Weights too extreme for an interval are so for the checks too.
    diagnosed = reviewing.diagnosed(ask, asked, len(groups), bool(dated)) if ci else None
    taken = _cuts_of_bands(brief, grades, diagnosed[1] if diagnosed else [], more)
    edges, score_axis = histograms.round_edges(ranking, summary)
    own = cuts.stops_of_model(ask, brief, summary, ranking, edges, taken)
    ask.tables["histogram"] = histograms.bars(own, edges, cases.higher_is_positive)
    threshold = cuts.starting_threshold(brief, summary, own)
    [confusion] = own.ask("confusion", whole, threshold=threshold, ci=ci)
    lift = cuts.lift(whole, summary, own)
    calibration = cuts.calibration(whole, own, ci) if are_probabilities else []
    more |= _curves_of_challengers(ask, brief, more.get("compare", []), own)
    fairness = {
        name: small_parts.fairness(ask, whole, name, one, threshold, ci)
        for name, one in brief.attributes.items()
    }
    evidence = None
    if diagnosed:
        evidence = Evidence(
            *diagnosed,
            calibration=calibration,
            grade_backtests=grades.backtests if grades and is_tested else (),
            segments=[
                row for row in more.get("segments", []) if [row["feature"]] != list(grouped.by)
            ],
            compare=more.get("compare", []),
            young=None if left_out else swaying_labels(diagnosed[0], brief.limits),
        )
    return Findings(
        brief=asked,
        engine=f"{ask.session.dialect.title} {ask.session.version()}",
        summary=summary,
        roc=own.roc,
        largest_tie=_largest_tie(ranking),
        confusion=confusion,
        lift=lift,
        histogram=ask.tables["histogram"],
        score_axis=score_axis,
        calibration=calibration,
        backtest=backtest,
        groups=groups,
        class_sizes=sized["class sizes"],
        periods=dated,
        rows_without_period=sum(row["n"] for row in periods if row["period"] is None),
        more=more,
        grades=grades,
        vintages=vintages.gathered(ask, asked.cases),
        fairness=fairness,
        evidence=evidence,
        left_out=left_out,
        tables=ask.tables,
        sql=ask.sql,
    )


def _groups(ask: QueryRunner, cases: Cases, ci: float | None, is_tested: bool) -> list[Row]:
    groups = _summaries(ask, cases, "groups", ci)
    if is_tested:
        tests = small_parts.by_group(ask, "backtest", cases, "backtest of groups")
        for row, test in zip(groups, tests, strict=True):
            row["own backtest"] = test
    return in_natural_order(groups, list(cases.by))


def _periods(
    ask: QueryRunner, cases: Cases, ci: float | None, are_probabilities: bool
) -> list[Row]:
    if not cases.period:
        return []
    whole, cases = replace(cases, by={}), replace(cases, by={"period": cases.period})
    # The model's own labelled rows say what a score means, whether it is a probability or not.
    estimated = replace(cases, estimate=Estimate(whole))
    parts = {
        "summary": _summaries(ask, cases, "periods", ci),
        "estimate": small_parts.by_group(ask, "auc", estimated, "estimate of periods"),
    }
    if are_probabilities and ci:
        parts["backtest"] = small_parts.by_group(ask, "backtest", cases, "backtest of periods")
    rows = small_parts.by_group(ask, "volume", cases, "volume")
    for name, found in parts.items():
        for row, part in zip(rows, found, strict=True):
            row[name] = part
    return rows


def _cuts_of_bands(
    brief: Brief, grades: Grades | None, groups: Groups, more: dict[str, list[Row]]
) -> list[float]:
    """Grades, groups and segments may be bands of the score. The cases up to each band's end."""
    sign, bands = -1 if brief.cases.higher_is_positive else 1, []
    if grades:
        bands.append(grades.published_sizes[::-1])
    if are_score_bands(groups):
        counts = sorted((one.counts for _, one in groups), key=lambda one: sign * one.lowest)
        bands.append([one.labelled for one in counts])
    for name, column in brief.features.items():
        if column == brief.cases.columns["score"]:
            rows = [row for row in more["segments"] if row["feature"] == name]
            rows.sort(key=lambda row: sign * (row["mean_score"] or 0))
            bands.append([row["n"] for row in rows])
    return [count for sizes in bands for count in accumulate(sizes)]


def _curves_of_challengers(
    ask: QueryRunner, brief: Brief, compare: list[Row], own: stops.Stops
) -> dict[str, list[Row]]:
    """A challenger that ranks as the model does cuts the same ranking, so it heeds its stops."""
    alike = {row["other"] for row in compare if abs(row["difference"] or 0) < 1e-4}
    return {
        f"roc of {name}": stops.gathered(
            ask,
            cases,
            stops.ranking_of(ask, cases),
            f"roc of {name}",
            taken=own.points if name in alike else (),
        ).roc
        for name, cases in _challengers(brief).items()
    }


def _largest_tie(ranking: list[Row]) -> float:
    # One row alone can be a large share, if it is heavy or the table is tiny.
    ties = [r for r in ranking if r["first_score"] == r["last_score"] and r["case_rows"] > 1]
    return float(max((r["total"] for r in ties), default=0) / sum(r["total"] for r in ranking))
