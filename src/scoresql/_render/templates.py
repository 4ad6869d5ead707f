"""The Jinja environment of each dialect. docs/development.md says what a template sees."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from types import SimpleNamespace
from typing import Any

import jinja2
from jinja2.ext import Extension
from jinja2.runtime import Context, Macro

from scoresql._model.parameters import Parameter
from scoresql._model.period import LENGTHS
from scoresql._render import filters, steps
from scoresql._render.dialect import Dialect
from scoresql._render.plans import TUNING
from scoresql._render.tokens import finished
from scoresql._version import __version__


def macros(dialect: Dialect, *files: str) -> Any:
    """What these templates define, each overriding those before it."""
    return _macros(_environment(dialect), files)


def dialect_macros(dialect: Dialect) -> Any:
    return _environment(dialect).globals["d"]


def save_macros(dialect: Dialect) -> Any:
    environment = _environment(dialect)
    found = environment.globals["s"]
    # Loaded on first use, since most statements only read.
    if not vars(found):
        files = ["statements/save/standard", f"statements/save/{dialect.name}"]
        vars(found).update(vars(_macros(environment, files)))
    return found


def value_of(macro: Macro, *arguments: Any, **options: Any) -> Any:
    """What a macro returns, or else its text."""
    try:
        return macro(*arguments, **options).strip()
    except _Returned as returned:
        return returned.args[0]


def fill(macro: Macro, *arguments: Any, **options: Any) -> str:
    """A macro's text as a whole statement."""
    return finished(value_of(macro, *arguments, **options))


def fill_all(macro: Macro, *arguments: Any) -> list[str]:
    return [finished(statement) for statement in value_of(macro, *arguments)]


class _Returned(Exception):
    pass


def _returns(value: Any) -> None:
    raise _Returned(value)


class _Context(Context):
    def call(self, function: Any, /, *arguments: Any, **options: Any) -> Any:
        if not isinstance(function, Macro):
            return super().call(function, *arguments, **options)
        try:
            return str(super().call(function, *arguments, **options)).strip()
        except _Returned as returned:
            return returned.args[0]


class _Indenting(Extension):
    """Each further line of what {{ }} writes is indented like the line that it stands in."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        def nested(match: re.Match[str]) -> str:
            line = source[source.rfind("\n", 0, match.start()) + 1 :]
            return f"{{{{ ({match[1]}) | nested({len(line) - len(line.lstrip(' '))}) }}}}"

        return re.sub(r"\{\{ (.*?) \}\}", nested, source, flags=re.DOTALL)


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def _compiled_templates() -> jinja2.BytecodeCache | None:
    """In the user's temporary folder, if any. Compiling would be half of a small run's time."""
    with suppress(OSError, RuntimeError):
        return _CompiledTemplates(pattern=f"scoresql-{__version__}-%s.cache")
    return None


def _macros(environment: jinja2.Environment, files: Iterable[str]) -> SimpleNamespace:
    modules = [environment.get_template(f"{file}.sql.j2").module for file in files]
    return SimpleNamespace(**{k: v for module in modules for k, v in vars(module).items()})


@cache
def _environment(dialect: Dialect) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("scoresql", "sql_templates"),
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.do", _Indenting],
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_compiled_templates(),
    )
    environment.context_class = _Context
    environment.filters |= filters.of(dialect)
    environment.filters["apply"] = lambda item, macro: value_of(macro, item)
    environment.filters["length_of_period"] = LENGTHS.get
    environment.tests["number_text"] = filters.is_number_text
    environment.tests["score_role"] = lambda role: role.startswith(("score", "other_score"))
    environment.tests["parameter"] = lambda value: isinstance(value, Parameter)
    environment.globals |= {"step": steps.step, "result": steps.result, "prefixed": steps.prefixed}
    environment.globals |= {
        "as_cases": steps.as_cases,
        "as_windows": steps.as_windows,
        "before_windows": steps.before_windows,
        "may_read_twice": steps.may_read_twice,
        "source_name": steps.source_name,
        "returns": _returns,
        "tuning": TUNING,
        "infinity": math.inf,
    }
    environment.globals |= {"d": (own := SimpleNamespace()), "s": SimpleNamespace()}
    vars(own).update(vars(_macros(environment, ["dialects/standard", f"dialects/{dialect.name}"])))
    return environment
