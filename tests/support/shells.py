"""The tools that a DBA runs scripts with. Each gives the rows it printed, as text."""

import csv
import datetime as dt
import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support import postgresql
from tests.support.needs import missing


def psql(db, script):
    program = postgresql.program("psql") or missing("psql", "apt-get install postgresql-client")
    url = db.engine.url.set(drivername="postgresql").render_as_string(hide_password=False)
    return _rows([program, "-X", "-q", "--csv", url], script)


def duckdb(path, script):
    program = shutil.which("duckdb", path=f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}")
    program = program or missing("The DuckDB shell", "pip install duckdb-cli")
    return _rows([program, "-csv", "-nullvalue", "", path], script)


def _rows(line, script):
    done = subprocess.run(line, input=script.encode(), capture_output=True)
    if done.returncode:
        error = subprocess.CalledProcessError(done.returncode, line, done.stdout, done.stderr)
        error.add_note(done.stderr.decode())
        raise error
    return list(csv.DictReader(io.StringIO(done.stdout.decode(), newline="")))


def as_values(rows):
    def value(name, text):
        try:
            if name == "period":
                return dt.date.fromisoformat(text)
            return text or None if name in ("segment", "category") else float(text)
        except ValueError:
            return text or None

    return [{name: value(name, text) for name, text in row.items()} for row in rows]
