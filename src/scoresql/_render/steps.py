"""Collects the named steps of one statement while its templates run."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace


@dataclass
class Step:
    name: str
    comment: str
    body: str
    # May a later step compute it afresh? That must be cheap, and give the same rows.
    is_rereadable: bool = False
    is_stored: bool = False
    is_inlined: bool = False
    order: list[str] = field(default_factory=list)
    is_ordered: bool = True


@dataclass(frozen=True)
class Unwindowed:
    """The step that rolling windows repeat, and how it was read."""

    rows: str
    cases: object


@dataclass
class Steps:
    """`taken` holds the words of the user's SQL, which no step's name may hide."""

    taken: set[str]
    # Do the sources give the same rows at each read, as far as can be seen?
    is_steady: bool
    steps: list[Step] = field(default_factory=list)
    result: Step | None = None
    prefix: str = ""
    # The step that holds the metric's own cases.
    cases: str = ""
    windows: dict[str, Unwindowed] = field(default_factory=dict)

    def result_as_step(self) -> str:
        """Lets a further result read the one so far."""
        assert self.result
        self.steps.append(step := replace(self.result, name=self.free_name("group_metrics")))
        return step.name

    def free_name(self, name: str) -> str:
        name = self.prefix + name
        while name in self.taken:
            name += "_step"
        if name in (step.name for step in self.steps):
            raise ValueError(f"The statement has a step {name} already.")
        return name

    def settled(self) -> list[Step]:
        """Each step that is named twice is stored, so that both see the same rows, or is reread."""
        needless = self.windows.keys() - self._uses()
        self.steps = [step for step in self.steps if step.name not in needless]
        uses = self._uses()
        shared = [step for step in self.steps if uses.count(step.name) > 1]
        for step in shared:
            step.is_stored |= not step.is_rereadable
        rereads = any(step.is_rereadable for step in shared)
        for step in self.steps:
            step.is_inlined = rereads and step.is_rereadable
        return self.steps

    def _uses(self) -> list[str]:
        bodies = "\n".join(step.body for step in [*self.steps, *filter(None, [self.result])])
        return re.findall(r"\b(?:FROM|JOIN)\s+(\w+)", bodies)


_COLLECTED: ContextVar[Steps] = ContextVar("steps")


@contextmanager
def collecting(taken: set[str], is_steady: bool) -> Iterator[Steps]:
    token = _COLLECTED.set(steps := Steps(taken, is_steady))
    try:
        yield steps
    finally:
        _COLLECTED.reset(token)


def step(
    name: str,
    comment: str,
    *,
    rereadable: bool = False,
    stored: bool = False,
    caller: Callable[[], str],
) -> str:
    """{% call step(name, comment) %}SELECT ...{% endcall %} adds a step, and gives its name."""
    steps, body = _COLLECTED.get(), caller().strip()
    steps.steps.append(made := Step(steps.free_name(name), comment, body, rereadable, stored))
    return made.name


def result(
    comment: str,
    order: list[str] | None = None,
    *,
    is_ordered: bool = True,
    caller: Callable[[], str],
) -> str:
    """The statement's last SELECT, whose rows are ordered by the groups and then by `order`."""
    steps, body = _COLLECTED.get(), caller().strip()
    steps.result = Step(
        steps.free_name("metric"), comment, body, order=order or [], is_ordered=is_ordered
    )
    return ""


def prefixed(prefix: str, *, caller: Callable[[], str]) -> str:
    """Inside, each step's name begins with `prefix`."""
    steps = _COLLECTED.get()
    outer, steps.prefix = steps.prefix, steps.prefix + prefix
    name = caller().strip()
    steps.prefix = outer
    return name


def as_cases(name: str) -> str:
    """Gives the name back, and notes it if that step holds the metric's own cases."""
    steps = _COLLECTED.get()
    steps.cases = steps.cases if steps.prefix else name
    return name


def as_windows(name: str, rows: str, cases: object) -> str:
    """Gives the name back, and notes that this step only repeats `rows` for each window."""
    _COLLECTED.get().windows[name] = Unwindowed(rows, cases)
    return name


def before_windows(name: str) -> Unwindowed | None:
    return _COLLECTED.get().windows.get(name)


def may_read_twice() -> bool:
    return _COLLECTED.get().is_steady


def source_name() -> str:
    """What the steps that are being written read: the source or the baseline."""
    return _COLLECTED.get().prefix.partition("_")[0] or "source"
