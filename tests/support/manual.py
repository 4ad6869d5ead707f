"""The examples in the docs, and what they print. `make docs-output` writes that into the pages."""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import warnings
from contextlib import chdir, contextmanager, redirect_stdout
from pathlib import Path
from unittest import mock

import pandas as pd
import pytest
import sqlalchemy as sa

from scoresql._cli import main
from tests.support import postgresql
from tests.support.databases import new_name
from tests.support.needs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# An example, and the block after it that shows its output, if there is one.
EXAMPLE = re.compile(
    r"^```(python|sh)\n((?:(?!```).*\n)*)```\n(?:\n```(text|sql)\n((?:(?!```).*\n)*)```\n)?",
    re.MULTILINE,
)


def make_files(folder):
    shutil.copytree(ROOT / "examples", folder / "examples")
    subprocess.run([sys.executable, "examples/make_loans.py"], cwd=folder, check=True)


@contextmanager
def database(url, folder):
    """The URL of a new schema that holds the files as the tables loans and development."""
    server, schema = sa.create_engine(url, poolclass=sa.NullPool), new_name()
    url = sa.make_url(url).update_query_dict({"options": f"-csearch_path={schema}"})
    with server.begin() as connection:
        connection.exec_driver_sql(f"CREATE SCHEMA {schema}")
        for name in ("loans", "development"):
            rows = pd.read_csv(folder / f"{name}.csv", nrows=50)
            rows[:0].to_sql(
                name, connection, schema=schema, index=False, dtype={"scored_on": sa.Date}
            )
            cursor = connection.connection.cursor()
            with cursor.copy(f"COPY {schema}.{name} FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write((folder / f"{name}.csv").read_bytes())
    yield url.render_as_string(hide_password=False)
    with server.begin() as connection:
        connection.exec_driver_sql(f"DROP SCHEMA {schema} CASCADE")


def _run_commands(block):
    for line in block.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        # A line that names a server of its own cannot be run here.
        if words[:1] == ["scoresql"] and "://" not in line:
            with mock.patch.object(sys, "argv", words), pytest.raises(SystemExit) as stop:
                main()
            assert (stop.value.code or 0) == (3 if "# exits with 3" in line else 0), line
        elif words[:1] == ["python"] and "make_loans" not in line:
            print(subprocess.check_output([sys.executable, *words[1:]], text=True), end="")


def with_output(page, folder, url):
    """The page's text, with what each example prints now in the place of what it shows."""
    names = {}

    def run(example):
        language, code, output_language, _ = example.groups()
        with redirect_stdout(printed := io.StringIO()), warnings.catch_warnings(action="ignore"):
            exec(code, names) if language == "python" else _run_commands(code)
        shown = f"\n```{output_language}\n{printed.getvalue()}```\n" if output_language else ""
        return f"```{language}\n{code}```\n{shown}"

    settings = {"COLUMNS": "100", "MPLBACKEND": "agg", "MLFLOW_DISABLE_TELEMETRY": "true"}
    with chdir(folder), mock.patch.dict(os.environ, settings, SCORESQL_DB=url):
        return EXAMPLE.sub(run, page.read_text("utf-8"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, postgresql.cluster() as address:
        make_files(folder := Path(name))
        for page in [Path(given).resolve() for given in sys.argv[1:]] or PAGES:
            with database(address, folder) as url:
                page.write_text(with_output(page, folder, url), "utf-8")
