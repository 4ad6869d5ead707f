"""Pins what programs may rely on. surface.txt may gain names and options, but never lose one."""

import inspect

import typer

import scoresql
from scoresql._cli import built
from tests.support import catalogue
from tests.support.needs import ROOT


def python_lines():
    for name in scoresql.__all__:
        yield name
        kind = getattr(scoresql, name)
        if inspect.isfunction(kind):
            yield from (
                f"{name} {p.replace(annotation=p.empty)}"
                for p in inspect.signature(kind).parameters.values()
            )
        if not inspect.isclass(kind) or issubclass(kind, Exception):
            continue
        # Queries and results are made by the library alone.
        made = (
            []
            if name in ("Findings", "JobResult", "Query", "Recalibration", "Result", "Saved")
            else [("__init__", kind.__init__)]
        )
        members = [pair for pair in inspect.getmembers(kind, callable) if pair[0][0] != "_"]
        for member, function in made + members:
            yield f"{name}.{member}"
            given = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
            for place, parameter in enumerate(given):
                where = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else place
                yield f"{name}.{member} {where} {parameter.replace(annotation=parameter.empty)}"


def command_lines(command, path):
    names = [name for p in command.params for name in (*p.opts, *p.secondary_opts)]
    yield f"{path}: {' '.join(sorted(names))}"
    for name, below in getattr(command, "commands", {}).items():
        yield from command_lines(below, f"{path} {name}")


def column_lines():
    for _, query in catalogue.queries("t"):
        yield f"columns of {query._request.name}: {' '.join(query._request.columns)}"


def surface():
    commands = command_lines(typer.main.get_command(built()), "scoresql")
    return sorted({*python_lines(), *commands, *column_lines()})


def test_the_public_surface_is_as_pinned():
    assert surface() == (ROOT / "tests" / "surface.txt").read_text().splitlines()
