"""A command takes its options from the signatures of functions, and passes them back to those.

An argument is an option if it is Annotated: in the library with an Option, and here with `option`.
"""

import inspect
import re
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import typer

from scoresql._cli import values
from scoresql._model.metric import Option, options_of

# What the parser found, by the names of the arguments.
Given = dict[str, Any]
_Result = TypeVar("_Result")
_PARSED_AS: dict[Any, str] = {
    float: "number",
    int: "whole",
    bool: "flag direction opposite",
    Path: "file",
    tuple[float, float]: "range",
    str: "text column cost limit baseline",
    list[str]: "texts names columns groups numbers numbers_by_feature limits conditions "
    "columns_by_class records",
}
_TYPES = {kind: type_ for type_, kinds in _PARSED_AS.items() for kind in kinds.split()}


def option(help: str, *names: str, metavar: str | None = None, **limits: Any) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, **limits)


def command(
    *functions: Callable[..., Any], omitted: Collection[str] = ()
) -> Callable[[Callable[..., _Result]], Callable[..., _Result]]:
    """Makes a command that has these functions' options and then its own. All that is given comes
    as its first argument. The `omitted` options keep their defaults."""

    def made(body: Callable[..., _Result]) -> Callable[..., _Result]:
        def run(**given: Any) -> _Result:
            return call(body, given, given)

        found = {name: p for one in (*functions, body) for name, p in _parameters(one).items()}
        listed = [parameter for name, parameter in found.items() if name not in omitted]
        run.__signature__ = inspect.Signature(listed)  # type: ignore[attr-defined]
        run.__name__, run.__doc__ = body.__name__, body.__doc__
        return run

    return made


def call(function: Callable[..., _Result], given: Given, /, *first: Any, **own: Any) -> _Result:
    return function(*first, **arguments(function, given) | own)


def arguments(function: Callable[..., Any], given: Given) -> dict[str, Any]:
    """The function's options that do not have their defaults, as the function takes them."""
    declared = options_of(function)
    return {
        name: _value(name, declared[name], given[name]) if name in declared else given[name]
        for name, parameter in _parameters(function).items()
        if given.get(name, parameter.default) != parameter.default
    }


def flag_of(name: str, about: Option) -> str:
    return about.flag or f"--{name.replace('_', '-')}"


@cache
def _parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    declared = options_of(function)
    return {
        name: _parameter(name, declared[name], one.default)
        if name in declared
        else one.replace(kind=one.KEYWORD_ONLY)
        for name, one in inspect.signature(function).parameters.items()
        if name in declared or hasattr(one.annotation, "__metadata__")
    }


def _parameter(name: str, about: Option, default: Any) -> inspect.Parameter:
    flag = flag_of(name, about)
    match about.kind:
        case "direction":
            flag += f"/{flag.replace('higher', 'lower')}"
        case "flag" if default is None:
            flag += f"/--no-{flag[2:]}"
        case "opposite":
            default = False
        case "limit":
            default = str(default)
        case _ if default == ():
            default = None
    kind = Literal[tuple(about.choices)] if about.choices else _TYPES[about.kind]
    parsed = kind | None if default is None else kind
    annotation = Annotated[parsed, option(about.help, flag, metavar=about.metavar)]  # type: ignore[valid-type]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def _value(name: str, about: Option, given: Any) -> Any:
    match about.kind:
        case "opposite":
            return not given
        case "column":
            return values.column(given)
        case "groups":
            return [values.column(text) for text in given]
        case "columns":
            found = values.columns(given)
            return found[0] if len(found) == 1 else found
        case "columns_by_class":
            return values.once(flag_of(name, about), list(map(values.class_and_column, given)))
        case "names":
            return values.names(given)
        case "conditions":
            return values.all_of(given)
        case "numbers":
            return values.numbers(flag_of(name, about), given)
        case "numbers_by_feature":
            return values.numbers_by_feature(flag_of(name, about), given)
        case "cost":
            return values.number_or_column(given)
        case "records":
            return [values.named_values(re.split(r",(?=\s*\w+=)", text)) for text in given]
        case "limits":
            return values.limits_of(given)
        case "limit" if given.lower() in ("all", "none"):
            return None
        case "limit":
            # Other text is passed on, for the metric to refuse by name.
            return int(given) if given.isdecimal() else given
    return given
