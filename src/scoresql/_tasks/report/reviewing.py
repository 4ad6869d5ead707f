"""Runs diagnose on all of a report's rows and on its groups, for the verdict."""

import datetime as dt
from dataclasses import replace

from scoresql._judge.diagnosis import Groups, Verdict
from scoresql._judge.history import History
from scoresql._judge.maturity import Young, swaying_labels
from scoresql._model.cases import Cases, Features, Group
from scoresql._model.horizon import Maturity
from scoresql._model.period import Period
from scoresql._present.report.brief import Brief
from scoresql._run.baselines import with_present_groups
from scoresql._tasks.diagnose import Diagnosed, gathering, judged_from
from scoresql._tasks.diagnose.question import Question
from scoresql._tasks.report.queries import QueryRunner

# More groups are judged without their periods, which would make a result too long.
_MOST_WITH_PERIODS = 50


def read_by(brief: Brief) -> list[Cases]:
    """The source's rows as these runs read them, so that they can share the report's copy."""
    whole = _of_whole(brief, True)
    own = gathering.read_by(replace(whole, cases=replace(brief.cases, by=_by(brief.cases, True))))
    return [*own, _with_labels_before(brief.cases, dt.date.min)]


def mature_cases(ask: QueryRunner, brief: Brief) -> tuple[Cases, Young | None]:
    """The cases without their young labels, if those matter and leave others, and those labels."""
    if not brief.cases.period or brief.cases.maturity:
        return brief.cases, None
    for _, history in _gathered(ask, _of_whole(brief, True), "all rows").groups:
        young = swaying_labels(history, brief.limits)
        if young and young.since and brief.cases.kind != "counts":
            return _with_labels_before(brief.cases, young.since), young
    return brief.cases, None


def _with_labels_before(cases: Cases, day: dt.date) -> Cases:
    """By a horizon of one day, which keeps the later rows and their scores."""
    if not cases.period or cases.maturity or cases.kind == "counts":
        return cases
    columns = {**cases.columns, "scored_at": cases.period.column}
    return replace(cases, columns=columns, maturity=Maturity(1, day, cases.period.timezone))


def diagnosed(
    ask: QueryRunner, brief: Brief, group_count: int, has_dates: bool
) -> tuple[History, Groups, list[Verdict]]:
    """The history of all rows, those of the groups, and the verdicts of both."""
    whole = _run(ask, _of_whole(brief, has_dates), "all rows")
    [(_, history)] = whole.groups
    if not group_count:
        return history, [], list(whole.verdicts)
    by = _by(brief.cases, has_dates and group_count <= _MOST_WITH_PERIODS)
    baseline = brief.baseline_of_groups
    baseline = baseline and with_present_groups(baseline, ask.session)
    # A group differs from a baseline of all groups by nature, so it is not held to one.
    baseline = baseline if baseline and baseline.by else None
    cases = replace(brief.cases, by=by)
    question = Question(cases, brief.as_of, baseline, Features(), brief.limits)
    groups = _run(ask, question, "groups")
    return history, groups.groups, [*whole.verdicts, *groups.verdicts]


def _by(cases: Cases, has_periods: bool) -> dict[str, Group]:
    by: dict[str, Group] = {
        name: replace(one, rolling=1) if isinstance(one, Period) else one
        for name, one in cases.by.items()
    }
    return {name: one for name, one in by.items() if has_periods or not isinstance(one, Period)}


def _of_whole(brief: Brief, has_dates: bool) -> Question:
    by = {name: one for name, one in _by(brief.cases, has_dates).items() if isinstance(one, Period)}
    features = Features(brief.features, brief.categorical)
    return Question(
        replace(brief.cases, by=by), brief.as_of, brief.baseline, features, brief.limits
    )


def _run(ask: QueryRunner, question: Question, title: str) -> Diagnosed:
    return judged_from(_gathered(ask, question, title), question)


def _gathered(ask: QueryRunner, question: Question, title: str) -> gathering.Gathered:
    """The summary holds rows' own values, so it stays out of the report."""

    def gathered() -> gathering.Gathered:
        ask.progress(f"Computing the daily summary of {title}")
        return gathering.gathered(question, ask.session, ask.on_copy)

    found: gathering.Gathered = ask.session.remembered((title, *question.cases.by), gathered)
    return found
