"""Has the database count narrow bands of scores, and a map to probabilities fitted to them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from scoresql._engines.connect import Database
from scoresql._engines.session import Session
from scoresql._judge.limits import Limits
from scoresql._judge.maturity import Young, doubt, swaying_labels
from scoresql._judge.recalibration import CannotFit, Fit, fitted, takes_logit
from scoresql._judge.recalibration.bands import Band
from scoresql._judge.recalibration.logistic import CLIP
from scoresql._metrics import recalibration
from scoresql._metrics.request import Request, Table, for_groups, group_name
from scoresql._model.cases import Cases, Features
from scoresql._model.dialect import Dialect
from scoresql._model.errors import ScoreSqlError, warn_caller
from scoresql._model.period import Period
from scoresql._model.waiting import LabelWait, Waiting
from scoresql._present import plots
from scoresql._present.files import write_whole
from scoresql._present.plots.picture import Picture
from scoresql._present.plots.recalibration import before_and_after
from scoresql._render import score_maps
from scoresql._render.script import script
from scoresql._run import runner
from scoresql._run.warnings import warn_together
from scoresql._tasks.diagnose.gathering import gathered
from scoresql._tasks.diagnose.question import Question

Row = dict[str, Any]
# One CASE holds so many branches on every engine.
_MOST_GROUPS = 120
_WAYS_OUT = (
    "A Period in `by` lets recalibrate find any mature rows. If the labels are final, leave the "
    "Period out, and keep only the labelled rows with `where`."
)


@dataclass(frozen=True)
class Recalibrated:
    request: Request
    # Each group's values, its number of rows, and its fit if it has one.
    groups: Sequence[tuple[Mapping[str, Any], int, Fit | None]]
    # That of the engine which counted the bands.
    dialect: Dialect

    @property
    def table(self) -> Table:
        rows = [
            (*group.values(), n, fit and fit.line.intercept, fit and fit.line.slope)
            for group, n, fit in self.groups
        ]
        return Table(recalibration.fits(self.request), rows, 0)

    def expression(self, dialect: Dialect) -> str:
        maps = [(list(group.values()), fit.map) for group, _, fit in self.groups if fit]
        return score_maps.expression(self.request.cases, maps, dialect)

    def draw(self, ax: Any) -> None:
        rows = [{**group, "fit": fit} for group, _, fit in self.groups if fit]
        before_and_after(Picture(ax, self.request, rows))


@dataclass(frozen=True)
class Task:
    """A request for bands, with the files that its map goes to."""

    request: Request
    method: str
    dialect: Dialect | None = None
    out: Path | None = None
    plot: Path | None = None

    def __post_init__(self) -> None:
        if self.plot:
            plots.check_file(self.plot)

    def run(self, db: Database | None, timeout: float | None) -> Recalibrated:
        with runner.session_for([self.request], db, timeout) as session:
            found = recalibrated(self.request, self.method, session)
        if self.out:
            write_whole({self.out: f"{self.expression(found)}\n".encode()})
        if self.plot:
            plots.write(self.plot, found.draw)
        return found

    def expression(self, found: Recalibrated) -> str:
        return found.expression(self.dialect or found.dialect)


def statement(request: Request, dialect: Dialect) -> str:
    return script(runner.planned_for_printing([request], dialect, None, "auto")[0], dialect)


def recalibrated(request: Request, method: str, session: Session) -> Recalibrated:
    table = runner.run(request, session)
    keys, rises = request.groups, request.cases.higher_is_positive
    warn_together([(table, _waiting_rows(table, request.cases, session))])
    by_group = _by_group(table)
    if len(by_group) > _MOST_GROUPS:
        raise ScoreSqlError(
            f"recalibrate fits a map for each of up to {_MOST_GROUPS} groups, but there are "
            f"{len(by_group):,}. Group by fewer values."
        )
    young = _young_labels(request.cases, table.n_excluded, session)
    mature = by_group | _without_young_labels(request, young, session)
    all_bands = [[band for band in map(Band.of, mature[key]) if band.parts] for key in by_group]
    parts = [part for bands in all_bands for band in bands for part in band.parts]
    are_probabilities = rises and takes_logit(parts)
    groups, reasons = [], []
    for (key, rows), bands in zip(by_group.items(), all_bands, strict=True):
        try:
            if key in young and not bands:
                raise CannotFit(f"no labels are mature. {young[key].sentence} {_WAYS_OUT}")
            fit = fitted(bands, method, are_probabilities, rises)
        except CannotFit as reason:
            fit = None
            name = for_groups([group_name(rows[0], keys)])
            reasons.append(f"No map can be fitted{name}: {reason}")
        size = sum(row["n"] for row in mature[key])
        groups.append(({name: rows[0][name] for name in keys}, size, fit))
    if len(reasons) == len(groups):
        raise ScoreSqlError(reasons[0])
    for message in reasons:
        warn_caller(f"{message} The expression gives NULL for that group.")
    if are_probabilities and any(min(part.lowest, 1 - part.highest) < CLIP for part in parts):
        warn_caller(
            "Some scores lie within 2e-16 of 0 or 1, and count as log odds of -36 or 36. They can "
            "dominate the slope and the intercept, and a logistic map gives them all one value. "
            "Prefer the isotonic method, or fit the model's log odds."
        )
    return Recalibrated(table.request, groups, session.dialect)


def _waiting_rows(table: Table, cases: Cases, session: Session) -> Waiting:
    if not (table.n_excluded and cases.dates):
        return {}
    days = Period(cases.dates.column, timezone=cases.dates.timezone)
    wait = LabelWait.of(replace(cases, by={"day": days}), None)
    return runner.waiting_rows(cases, days, wait, session)


def _by_group(table: Table) -> dict[str, list[Row]]:
    keys = table.request.groups
    found = groupby(table.to_dicts(), lambda row: _key({key: row[key] for key in keys}))
    return {key: list(rows) for key, rows in found}


def _key(group: Mapping[str, Any]) -> str:
    """By repr, as NaN is not equal to itself."""
    return repr(list(group.values()))


def _young_labels(cases: Cases, excluded: int, session: Session) -> dict[str, Young]:
    """By group. It takes two more reads of the source, unless they can be ruled out."""
    if cases.maturity or not (cases.dates or excluded):
        return {}
    days = cases.dates and Period(cases.dates.column, timezone=cases.dates.timezone)
    by = {**cases.by, **({"day_of_score": days} if days else {})}
    question = Question(replace(cases, by=by), None, None, Features(), Limits())
    found = {}
    for group, history in gathered(question, session, lambda cases: cases).groups:
        if young := swaying_labels(history, question.limits):
            found[_key(group)] = young
        elif reason := doubt(history):
            name = for_groups([group_name(group, list(group))])
            warn_caller(f"The map{name} may rest on young labels, as {reason}.")
    return found


def _without_young_labels(
    request: Request, young: Mapping[str, Young], session: Session
) -> dict[str, list[Row]]:
    """The bands of these groups, up to the first day that is young in any of them."""
    found: dict[str, list[Row]] = {}
    dated = {key: one for key, one in young.items() if one.since}
    if dated and (dates := request.cases.dates):
        first = min(dated.values())
        cases = replace(request.cases, dates=replace(dates, end=first.since))
        found = _by_group(runner.run(replace(request, cases=cases), session))
        where = ", in each group that has young labels" if request.groups else ""
        warn_caller(f"recalibrate fits only the rows before {first.since}{where}. {first.sentence}")
    return {key: found.get(key, []) if key in dated else [] for key in young}
