"""What a metric's module declares. Commands, job files, export, selftest and the tests read it."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal


@dataclass(frozen=True)
class Option:
    """An argument of Scores, a metric or a task, as the command line and job files take it."""

    help: str
    # The kinds are read from the command line in _cli/options.py. `limit` is a whole number or
    # "all", `direction` a flag named ..._higher_is_positive, and `opposite` a flag that is on
    # until the command's flag turns it off.
    kind: Literal[
        "number", "numbers", "whole", "limit", "range", "flag", "direction", "opposite", "choice",
        "column", "columns", "groups", "names", "text", "texts", "file", "conditions", "cost",
        "baseline", "numbers_by_feature", "limits", "columns_by_class", "records",
    ] = "number"  # fmt: skip
    metavar: str | None = None
    choices: Sequence[str] = ()
    # Where the command does not call it by the argument's name.
    flag: str | None = None


def options_of(function: Callable[..., Any]) -> dict[str, Option]:
    """The arguments that are Annotated with an Option."""
    return {
        name: note
        for name, annotation in function.__annotations__.items()
        for note in getattr(annotation, "__metadata__", ())
        if isinstance(note, Option)
    }


@dataclass(frozen=True)
class Answer:
    """Values worked out on paper for the self-test's rows, which _api/selftest/rows.py lists."""

    values: Mapping[str, Sequence[Any]]
    options: Mapping[str, Any] = field(default_factory=dict)
    # Arguments of Scores or Classes, besides the label and the score or prediction.
    cases: Mapping[str, Any] = field(default_factory=dict)
    title: str = ""
    # The arguments of `estimated` and of `average`, if the answer is of those.
    estimated: Mapping[str, Any] | None = None
    average: Mapping[str, Any] | None = None


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    purpose: str
    # What follows the command's name in its help.
    example: str
    # Takes the cases and the options, checks those, and gives a Request. Its signature, in which
    # each option is Annotated with an Option, and its docstring become those of the method.
    request: Callable[..., Any]
    answers: Sequence[Answer]
    # Sets of options that between them reach all its SQL. The first is what it gets by default.
    variants: Sequence[Mapping[str, Any]] = ({},)
    is_multiclass: bool = False
    # Does `export` write it unasked?
    is_exported: bool = True
    # The name of its drawing in _present/plots.
    plot: str | None = None
    # Each takes a result, and gives the warnings that are particular to this metric.
    warnings: Sequence[Callable[[Any], Iterable[str]]] = ()
    # Where rows without a label are used too, the columns that need no labels.
    label_free: Collection[str] = ()
    # If it has a meaning without labels, what makes that request of one with labels.
    without_labels: Callable[[Any], Any] | None = None
    # Why a value may be NULL, and for columns that can be NULL in all groups at once, why they are.
    undefined: str = "a class has too few cases, or a threshold flags all cases or none"
    undefined_everywhere: Mapping[tuple[str, ...], str] = field(default_factory=dict)

    @cached_property
    def options(self) -> dict[str, Option]:
        return options_of(self.request)
