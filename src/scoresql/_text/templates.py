"""Finds the templates and fills them in."""

from functools import cache
from types import SimpleNamespace
from typing import Any

import jinja2

from scoresql._arguments import choice
from scoresql._text.dialects import Dialect, wrapped
from scoresql._text.tokens import without_blank_lines

# What the shared macros assume unless they are told otherwise.
_OFF: dict[str, Any] = {"binary": True, "counted": False, "higher_is_positive": True}


def fill(name: str, dialect: Dialect, plan: str = "auto", /, **context: Any) -> str:
    """The template's text. It sees the macros `d`, `x` and `f`, and finds steps with `step`."""
    environment = _environment(dialect)
    context = _OFF | context

    def macros(*names: str) -> SimpleNamespace:
        modules = [environment.get_template(f"{n}.sql.j2").make_module(context) for n in names]
        return SimpleNamespace(**{k: v for module in modules for k, v in vars(module).items()})

    context["d"] = macros("dialects/standard", f"dialects/{dialect.name}")
    context["x"] = macros("expressions")
    context["f"] = macros("formulas")
    plans = context["d"].plans if choice("plan", plan, ("auto", "portable")) == "auto" else []
    context["plans"] = plans
    folders = [*(f"plans/{plan}" for plan in plans), "steps"]
    context["step"] = lambda *names: [f"{at}/{n}.sql.j2" for n in names for at in folders]
    return without_blank_lines(environment.get_template(f"{name}.sql.j2").render(context), dialect)


def opening_comment(name: str, dialect: Dialect) -> str:
    """The first line of the comment with which a template opens."""
    environment = _environment(dialect)
    source = _LOADER.get_source(environment, f"{name}.sql.j2")[0]
    return source.splitlines()[0].strip("{#} ")


_LOADER = jinja2.PackageLoader("scoresql", "sql_templates")


@cache
def _environment(dialect: Dialect) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=_LOADER,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["number"] = dialect.number
    environment.filters["literal"] = dialect.literal
    environment.filters["name"] = dialect.identifier
    environment.filters["wrapped"] = lambda items, *separator: wrapped(list(items), *separator)
    environment.filters["suffix"] = lambda text, ending: text + ending
    return environment
