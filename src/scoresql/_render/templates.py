"""The Jinja environment of each dialect. sql_templates/README.md says what a template sees."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import jinja2
from jinja2.ext import Extension
from jinja2.lexer import Token, TokenStream
from jinja2.runtime import Macro

from scoresql._model.dialect import Dialect
from scoresql._model.fragments import Sql
from scoresql._model.parameters import Parameter
from scoresql._render import filters
from scoresql._render.tokens import finished
from scoresql._version import __version__

# The files in macros/, which templates see under these names.
_LIBRARIES = ("array", "binning", "check", "csv", "formula", "measure", "quantile", "source")


def rendered(dialect: Dialect, template: str, /, **arguments: Any) -> str:
    """A template's text, fit to stand inside another statement."""
    return _environment(dialect).get_template(f"{template}.sql.j2").render(arguments).strip()


def called(dialect: Dialect, name: str, /, **arguments: Any) -> str:
    """The text of a macro or of a named expression, such as "formula.roc_auc"."""
    found = attrgetter(name)(SimpleNamespace(**_environment(dialect).globals))
    return str(found(**arguments) if callable(found) else found)


def literal_table(dialect: Dialect, names: Sequence[str], rows: list[list[str]]) -> Sql:
    return Sql(finished(called(dialect, "literal_rows", names=names, rows=rows)))


def macros(dialect: Dialect, *files: str) -> Any:
    """What these templates define, each overriding those before it."""
    return _Macros(_environment(dialect), files)


def dialect_macros(dialect: Dialect) -> Any:
    return _environment(dialect).globals["dialect"]


def save_macros(dialect: Dialect) -> Any:
    return _environment(dialect).globals["s"]


def fill(macro: Callable[..., str], *arguments: Any, **options: Any) -> str:
    """A macro's text as a whole statement."""
    return finished(macro(*arguments, **options))


class _Macros:
    """What some templates define. They are loaded on first use, since few statements need all."""

    def __init__(self, environment: jinja2.Environment, files: Sequence[str]) -> None:
        self._environment, self._files = environment, files

    @cached_property
    def defined(self) -> dict[str, Any]:
        modules = [self._environment.get_template(f"{file}.sql.j2").module for file in self._files]
        return {
            name: _stripped(value) if isinstance(value, Macro) else value
            for module in modules
            for name, value in vars(module).items()
            if not name.startswith("_")
        }

    def __getattr__(self, name: str) -> Any:
        if name not in self.defined:
            raise AttributeError(f"{self._files[-1]}.sql.j2 defines no {name}")
        return self.defined[name]


def _stripped(macro: Macro) -> Callable[..., str]:
    return lambda *arguments, **options: macro(*arguments, **options).strip()


class _Holes(Extension):
    """Lays out what {{ }} writes: each further line is indented like the line that the hole stands
    in, and an empty hole leaves no second space."""

    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        line, has_gap = "", False
        for token in stream:
            number = token.lineno
            if token.type == "data":
                line = (line + token.value).rpartition("\n")[2]
                yield Token(number, "data", token.value[has_gap:])
            elif token.type == "variable_begin":
                yield from (token, Token(number, "lparen", "("))
            elif token.type == "variable_end":
                follows = stream.current.value if stream.current.type == "data" else ""
                has_gap = line[-1:] in ("", " ", "(") and follows.startswith(" ")
                yield from _filtered(number, len(line) - len(line.lstrip(" ")), " " * has_gap)
                yield token
                line += "{}"
                continue
            else:
                line = "" if token.type == "block_end" else line
                yield token
            has_gap = False


def _filtered(line: int, indent: int, gap: str) -> Iterator[Token]:
    """The tokens of `) | nested(indent, gap)`."""
    kinds = ["rparen", "pipe", "name", "lparen", "integer", "comma", "string", "rparen"]
    values: list[Any] = [")", "|", "nested", "(", indent, ",", gap, ")"]
    return (Token(line, kind, value) for kind, value in zip(kinds, values, strict=True))


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def _compiled_templates() -> jinja2.BytecodeCache | None:
    """In the user's temporary folder, if any. Compiling would be half of a small run's time."""
    with suppress(OSError, RuntimeError):
        return _CompiledTemplates(pattern=f"scoresql-{__version__}-%s.cache")
    return None


@cache
def _environment(dialect: Dialect) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("scoresql", "sql_templates"),
        undefined=jinja2.StrictUndefined,
        extensions=[_Holes],
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=_compiled_templates(),
    )
    environment.filters |= filters.of(dialect)
    environment.tests["number_text"] = filters.is_number_text
    environment.tests["parameter"] = lambda value: isinstance(value, Parameter)
    files = {name: [f"macros/{name}"] for name in _LIBRARIES}
    files["dialect"] = ["dialects/standard", f"dialects/{dialect.name}"]
    files["s"] = ["statements/save/standard", f"statements/save/{dialect.name}"]
    environment.globals |= {name: _Macros(environment, own) for name, own in files.items()}
    environment.globals["all_of"] = filters.all_of
    environment.globals |= _Macros(environment, ("macros/expressions",)).defined
    return environment
