"""Several queries on one database, each saved or shown, and held to its gates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from scoresql import _runner, _saving, _warnings
from scoresql._engines.connect import connect
from scoresql._files import check_file, with_headers
from scoresql._gates import Gate
from scoresql._request import Request
from scoresql._result import Result
from scoresql._text.dialects import Dialect
from scoresql._text.saves import Target, job_script


@dataclass(frozen=True)
class Task:
    request: Request
    target: Target | None
    gates: Sequence[Gate]


def run(
    tasks: Sequence[Task],
    db: Any,
    timeout: float | None,
    plan: str = "auto",
    max_rows: int = _runner.MAX_ROWS,
) -> tuple[list[Result], list[str]]:
    """The results that are not saved, and the failures of all gates. Saves come last, together."""
    shown, saved = [t for t in tasks if not t.target], [t for t in tasks if t.target]
    files = [path for task in tasks for path in task.request.files]
    for path in files:
        check_file(path)
    # Rows saved into the embedded database would vanish.
    with connect(db, timeout, for_file=bool(files) and not saved) as session:
        results = [_runner.run(task.request, session, plan, max_rows) for task in shown]
        targets = [
            replace(t.target, request=with_headers(t.request, session)) for t in saved if t.target
        ]
        whole = [bool(task.gates) for task in saved]
        samples = _saving.save(targets, session, plan, whole) if saved else []
    failures = []
    for task, result in zip([*shown, *saved], [*results, *samples], strict=True):
        _warnings.warn(task.request, result, is_whole=not task.target)
        failures += [line for gate in task.gates for line in gate.failures(result)]
    return results, failures


def script(tasks: Sequence[Task], dialect: Dialect, plan: str = "auto") -> str:
    targets = [task.target for task in tasks if task.target]
    return job_script(targets, [task.request for task in tasks if not task.target], dialect, plan)
