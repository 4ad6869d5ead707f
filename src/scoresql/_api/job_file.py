"""Reads a job file. Users store these, so every later release must read version 1."""

import inspect
import tomllib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Any

from scoresql._api import tasks as declared
from scoresql._api.classes import Classes, one_against_rest
from scoresql._api.job_values import Values
from scoresql._api.scores import Scores
from scoresql._engines import dialect_named
from scoresql._judge.gates import Gate
from scoresql._judge.limits import Limits
from scoresql._metrics import by_name
from scoresql._metrics.target import Target
from scoresql._model.arguments import choice, groups, refuse_url, several, where_of
from scoresql._model.cases import Cases
from scoresql._model.errors import ScoreSqlError, suggestion
from scoresql._model.fragments import looks_like_path
from scoresql._model.horizon import Horizon
from scoresql._model.metric import options_of
from scoresql._model.parameters import Parameter
from scoresql._model.period import Period, as_date
from scoresql._present.files import output_file
from scoresql._present.report.brief import Brief
from scoresql._tasks import diagnose, recalibrate
from scoresql._tasks.exports.open_job import OpenJob
from scoresql._tasks.job_run import Job
from scoresql._tasks.jobs import Task

_DESCRIPTIONS: dict[str, Callable[..., Any]] = {
    "scores": Scores,
    "counts": Scores.from_counts,
    "classes": Classes,
}


_TASKS = ["diagnose", "recalibrate", "report"]
_NEEDS_ONE_CLASS = (
    "needs one positive class, so it takes [classes] only where `against_rest` names that class, "
    'as in against_rest = "fraud".'
)
_OWN_ROWS = ["by", "period", "where"]
_DELIVERY = ["into", "key", "replace", "overwrite", "require"]


def read(path: Path, given: Mapping[str, Any]) -> Job:
    """The file's job, with these parameters. Nothing is sent to a database."""
    file = _loaded(path)
    with _inside(str(path)):
        values = Values({**_defaults(file), **given})
        job = _Reader(file, path.parent, values, _label_limit(file, values)).job()
        _refuse_unused(given, values)
    return job


def read_open(path: Path, given: Mapping[str, Any]) -> OpenJob:
    """The file's metrics, in which each parameter that can be an argument is left open."""
    file = _loaded(path)
    with _inside(str(path)):
        if not file.get("metric"):
            raise ScoreSqlError("the job has no [[metric]] to export.")
        left_out = [name for name in _TASKS if name in file]
        metrics = {name: section for name, section in file.items() if name not in left_out}
        defaults = _defaults(file)
        values = Values({**defaults, **given}, needs_no_days=True)
        limit = _label_limit(file, values)
        examples = _Reader(metrics, path.parent, values, limit).job().tasks
        if not left_out:
            _refuse_unused(given, values)
        known, opened = values.parameters, {}
        for name, uses in values.uses.items():
            value = as_date(name, known[name]) if "day" in uses else known[name]
            if "option" not in uses and Parameter.can_be(name, value):
                opened[name] = Parameter(name, value, has_default=name in defaults)
        tasks = _Reader(metrics, path.parent, Values(known | opened), limit).job().tasks
    fixed = {name: known[name] for name in values.uses if name not in opened}
    unused = [name for name in known if name not in values.uses]
    return OpenJob(tasks, examples, list(opened.values()), fixed, unused, left_out)


def _defaults(file: dict[str, Any]) -> dict[str, Any]:
    return _table("parameters", file.get("parameters", {}))


def _label_limit(file: dict[str, Any], values: Values) -> float | None:
    """The gates wait for labels as long as [diagnose] does."""
    with _inside("[diagnose]"):
        limits = _table("diagnose", file.get("diagnose", {})).get("limits")
        return Limits.checked(values(limits, "limits")).labels


def _refuse_unused(given: Mapping[str, Any], values: Values) -> None:
    for name in given.keys() - values.uses.keys():
        known = suggestion(name, values.uses) if values.uses else "There are none."
        raise ScoreSqlError(f"the job uses no parameter {name!r}. {known}")


def _loaded(path: Path) -> dict[str, Any]:
    try:
        refuse_url("the job file", path)
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ScoreSqlError(f"The job file {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise ScoreSqlError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise ScoreSqlError(
            f"{path} is not valid TOML: {error}. Text needs straight quotes around it, "
            "and a number a decimal point."
        ) from None


class _Reader:
    def __init__(
        self, file: dict[str, Any], folder: Path, values: Values, label_limit: float | None
    ) -> None:
        if type(version := file.get("version")) is not int or version != 1:
            raise ScoreSqlError("this scoresql reads job files that begin with `version = 1`.")
        _check_keys(file, ["version", "parameters", *_DESCRIPTIONS, "metric", *_TASKS])
        self._file, self._folder, self._values = file, folder, values
        self._label_limit = label_limit

    def job(self) -> Job:
        sections = [name for name in _DESCRIPTIONS if name in self._file]
        metrics, page = self._file.get("metric", []), self._file.get("report")
        asked, repair = self._file.get("diagnose"), self._file.get("recalibrate")
        has_work = metrics or page or asked is not None or repair is not None
        if len(sections) != 1 or not isinstance(metrics, list) or not has_work:
            raise ScoreSqlError(
                "a job needs one of [scores], [counts] and [classes], and a [[metric]], "
                "[diagnose], [recalibrate] or [report]."
            )
        with _inside(f"[{sections[0]}]"):
            cases = self._described(sections[0], self._file[sections[0]])
        tasks = []
        for number, metric in enumerate(metrics, 1):
            with _inside(f"[[metric]] {number}"):
                tasks.append(self._task(cases, _migrated(_table("metric", metric))))
        places = [
            (t.target.table.split(".")[-1].lower(), t.target.key)
            for t in tasks
            if t.target and (t.target.key or t.target.replace)
        ]
        for table, _ in (place for place in places if places.count(place) > 1):
            raise ScoreSqlError(f"two metrics would replace each other in {table}. Vary `key`.")
        with _inside("[report]"):
            brief = None if page is None else self._report(cases, _table("report", page))
        with _inside("[diagnose]"):
            diagnosis = None if asked is None else self._diagnosis(cases, _table("diagnose", asked))
            if diagnosis:
                diagnosis = replace(diagnosis, later_saves=[t for t in tasks if t.target])
        with _inside("[recalibrate]"):
            if repair is not None:
                repair = self._recalibration(cases, _table("recalibrate", repair))
        return Job(tasks, diagnosis, repair, brief)

    def _recalibration(self, scores: Any, table: dict[str, Any]) -> recalibrate.Task:
        cases, options, own = self._asked(declared.recalibrate, scores, table, "dialect out plot")
        task = declared.recalibrate(cases, **options).task
        return replace(
            task,
            plot=self._path(own, "plot") if "plot" in own else None,
            out=output_file(self._path(own, "out"), ".sql") if "out" in own else None,
            dialect=dialect_named(own["dialect"]) if "dialect" in own else None,
        )

    def _diagnosis(self, scores: Any, table: dict[str, Any]) -> diagnose.Task:
        cases, options, own = self._asked(declared.diagnose, scores, table, "into overwrite out")
        if cases.period and not cases.period.until:
            options.setdefault("as_of", "yesterday")
        question = declared.diagnose(cases, **options).task
        page = output_file(self._path(own, "out"), ".html", ".htm") if "out" in own else None
        return diagnose.Task(question, own.get("into"), page, own.get("overwrite", False))

    def _report(self, scores: Any, table: dict[str, Any]) -> tuple[Brief, Path]:
        cases, options, own = self._asked(declared.report, scores, table, "out")
        return declared.report(cases, path=self._path(own, "out"), **options).task

    def _asked(
        self, request: Callable[..., Any], scores: Any, table: dict[str, Any], own_keys: str
    ) -> tuple[Cases, dict[str, Any], dict[str, Any]]:
        """A task's cases, the options of its method, and the keys that only a job file has."""
        if not isinstance(scores, Scores):
            raise ScoreSqlError(f"{request.__name__} {_NEEDS_ONE_CLASS}")
        names = [name for name in options_of(request) if name != "path"]
        _check_keys(table, [*names, *own_keys.split(), *_OWN_ROWS])
        cases, baseline = self._own_rows(scores, table)._cases, table.pop("baseline", None)
        own = self._values(table)
        options = {name: own.pop(name) for name in names if name in own}
        if baseline is not None:
            options["baseline"] = self._other_scores("baseline", baseline)
        return cases, options, own

    def _path(self, options: dict[str, Any], name: str) -> Path:
        if not isinstance(text := options.get(name), str):
            raise ScoreSqlError(f"`{name}` must name the file to write.")
        return self._folder / text

    def _described(self, section: str, table: Any) -> Any:
        describe, options = _DESCRIPTIONS[section], self._values(_table(section, table))
        further = [] if section == "counts" else ["labels", "on", "against_rest"]
        _check_call(describe, options, ["period", *further])
        if "period" in options:
            options["by"] = _with_period(groups(options.get("by")), options.pop("period"))
        if "horizon" in options:
            with _inside("`horizon`"):
                options["horizon"] = _horizon(options["horizon"], groups(options.get("by")))
        for name in options.keys() & {"source", "labels"}:
            if isinstance(text := options[name], str) and looks_like_path(text, self._folder):
                options[name] = self._folder / options[name]
        if isinstance(one_class := options.pop("against_rest", None), bool):
            raise ScoreSqlError(
                "`against_rest` is no switch: it takes the name of the positive class, as in "
                'against_rest = "fraud".'
            )
        if options.keys() & {"labels", "on"}:
            labels, on = options.pop("labels", None), options.pop("on", ())
            kind: Any = Classes if section == "classes" else Scores
            made = kind.joined(options.pop("source"), labels, on=on, **options)
        else:
            made = describe(**options)
        return made if one_class is None else one_against_rest(made, one_class)

    def _other_scores(self, name: str, table: Any) -> Any:
        _table(name, table)
        with _inside(name):
            return self._described("scores", table)

    def _task(self, cases: Any, options: dict[str, Any]) -> Task:
        metrics = by_name(is_multiclass=isinstance(cases, Classes))
        if "name" not in options:
            raise ScoreSqlError(f"`name` is missing. Choose from: {', '.join(metrics)}.")
        if options["name"] == "estimated" and isinstance(cases, Scores):
            options |= {"name": "summary", "estimated": options.get("estimated", True)}
        if options["name"] in [*by_name(is_multiclass=False).keys() - metrics.keys()]:
            raise ScoreSqlError(f"{options['name']} {_NEEDS_ONE_CLASS}")
        metric = metrics[choice("name", options.pop("name"), metrics)]
        variations = ["average", "estimated"] if isinstance(cases, Scores) else ["average"]
        _check_call(
            getattr(cases, metric.name), options, ["name", *_OWN_ROWS, *variations, *_DELIVERY]
        )
        cases = self._own_rows(cases, options)
        if (estimated := options.pop("estimated", False)) is not False:
            with _inside("`estimated`"):
                cases = self._estimated(cases, estimated)
        for name, value in options.items():
            kind = metric.options[name].kind if name in metric.options else None
            is_described = isinstance(value, dict) and "parameter" not in value
            if kind == "baseline" and (is_described or not isinstance(self._values(value), float)):
                options[name] = self._other_scores(name, value)
            else:
                options[name] = self._values(value, name)
            # TOML has no None.
            if kind == "limit" and options[name] == "all":
                options[name] = None
        delivery = {name: options.pop(name) for name in _DELIVERY if name in options}
        into, gates = delivery.pop("into", None), delivery.pop("require", None)
        if into is None and delivery:
            raise ScoreSqlError(f"`{next(iter(delivery))}` needs `into`, the table to save into.")
        average = options.pop("average", None)
        query = getattr(cases, metric.name)(**options)
        if average is not None:
            with _inside("`average`"):
                average = average if isinstance(average, dict) else {"over": average}
                _check_call(query.average, average, [])
                query = query.average(**average)
        request = query._request
        with _inside("`into`"):
            target = None if into is None else Target.checked(request, into, **delivery)
        with _inside("`require`"):
            texts = () if gates is None else several(gates)
            return Task(
                request, target, [Gate.parsed(text, request, self._label_limit) for text in texts]
            )

    def _own_rows(self, described: Any, options: dict[str, Any]) -> Any:
        """With any `by`, `period` and `where` of a metric in the place of the job's."""
        own = {name: self._values(options.pop(name), name) for name in _OWN_ROWS if name in options}
        cases, changed = described._cases, copy(described)
        by = groups(own["by"]) if "by" in own else cases.by_without_period
        by = _with_period(by, own.get("period", cases.period or False))
        where = where_of(own["where"] or None) if "where" in own else cases.where
        changed._cases = replace(cases, where=where).grouped(by)
        return changed

    def _estimated(self, scores: Scores, given: Any) -> Scores:
        options = {} if given is True else dict(_table("estimated", given))
        _check_call(scores.estimated, options, [])
        if "baseline" in options:
            options["baseline"] = self._other_scores("baseline", options["baseline"])
        return scores.estimated(**self._values(options))


def _migrated(metric: dict[str, Any]) -> dict[str, Any]:
    """A [[metric]] with the keys that earlier releases wrote under their present names."""

    def renamed(table: dict[str, Any], old: str, new: str) -> dict[str, Any]:
        return {new if key == old and new not in table else key: table[key] for key in table}

    metric = renamed(metric, "other_score", "challengers")
    if isinstance(metric.get("estimated"), dict):
        metric["estimated"] = renamed(metric["estimated"], "reference", "baseline")
    return metric


@contextmanager
def _inside(place: str) -> Iterator[None]:
    try:
        yield
    except ScoreSqlError as error:
        raise ScoreSqlError(f"{place}: {error}") from None


def _with_period(by: dict[str, Any], given: Any) -> dict[str, Any]:
    """`given` is a column's name, the arguments of Period, or false for none."""
    if given is False:
        return by
    if isinstance(given, dict):
        _check_call(Period, given, [])
        given = Period(**given)
    if "period" in by:
        raise ScoreSqlError("`by` has a column named period, as `period` would. Rename it.")
    return groups({"period": given if isinstance(given, Period) else Period(given), **by})


def _horizon(given: Any, by: dict[str, Any]) -> Horizon:
    """`given` is the days, or the arguments of Horizon. `scored_at` may be the period's column."""
    options: dict[str, Any] = dict(given) if isinstance(given, dict) else {"days": given}
    for period in (one for one in by.values() if isinstance(one, Period)):
        options.setdefault("scored_at", period.column)
    _check_call(Horizon, options, [])
    return Horizon(**options)


def _table(name: str, value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ScoreSqlError(f"`{name}` must be a table, not {value!r}.")
    return value


def _check_keys(table: Iterable[str], known: list[str]) -> None:
    for name in table:
        if name not in known:
            raise ScoreSqlError(f"unknown key {name!r}. {suggestion(name, known)}")


def _check_call(function: Callable[..., Any], options: dict[str, Any], more: list[str]) -> None:
    parameters = inspect.signature(function).parameters
    _check_keys(options, [*parameters, *more])
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in options:
            raise ScoreSqlError(f"`{name}` is missing.")
