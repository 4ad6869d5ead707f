"""diagnose as a command and in a job file, and the summary of a run."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import duckdb
import pytest

from scoresql import run_job
from tests.support.histories import history, lately
from tests.support.needs import ROOT

COMMAND = ["diagnose", "s.csv", "--label", "y", "--score", "p", "--by", "m", "--period", "d"]
JOB = """
version = 1
[scores]
source = "s.csv"
label = "y"
score = "p"
by = ["m"]
period = "d"
[diagnose]
as_of = { parameter = "day" }
out = "fleet.html"
[[metric]]
name = "auc"
period = false
require = ["roc_auc >= 0.6", "n >= 1500"]
"""


@pytest.fixture(autouse=True)
def files(tmp_path):
    frame = history(days=30, rows=50)
    frame[~lately(frame, 3)].to_csv(tmp_path / "s.csv", index=False)
    (tmp_path / "job.toml").write_text(JOB)


def test_it_prints_the_faults_and_counts_the_rest(cli):
    done = cli(*COMMAND, status=3)
    fault, stale, count = done.stdout.splitlines()
    assert fault.startswith("FAIL  stopped  m=a: No rows have come since 2026-04-30")
    assert stale.startswith("WARN  stopped  m=b: The latest rows are from 2026-05-03")
    assert "of 2 groups: 1 failing" in count
    assert len(cli(*COMMAND, "--as-of", "2026-04-30").stdout.splitlines()) == 1
    assert cli(*COMMAND, "--limits", "freshness=4.0,ranking=.10").stdout.startswith("WARN")
    assert cli(*COMMAND, "--as-of", "yesterday", status=3).stdout.count("FAIL  stopped") == 2


def test_json_is_one_document_of_all_rows(cli):
    rows = json.loads(cli(*COMMAND, "--format", "json", status=3).stdout)
    assert len(rows) == 2 * 9
    assert list(rows[0]) == [
        "m",
        "check",
        "feature",
        "status",
        "since",
        "value",
        "expected",
        "message",
    ]
    assert rows[0]["since"] == "2026-05-01"


def test_the_printed_statements_run(cli, pg):
    table = pg.table({"d": "date"}, **history(days=3, rows=20).to_dict("list"))
    script = cli("diagnose", table, *COMMAND[2:], "--features", "x", "--sql", "postgresql").stdout
    statements = [one for one in script.split(";\n") if "SELECT" in one]
    assert [len(pg.execute(one)) > 0 for one in statements] == [True] * 3


def test_a_summary_holds_all_that_a_run_came_to(cli, tmp_path):
    cli("run", "job.toml", "--set", "day=2026-05-03", "--summary", "run.json", status=3)
    summary = json.loads((tmp_path / "run.json").read_text())
    assert (summary["version"], summary["status"], summary["as_of"]) == (1, "fail", "2026-05-03")
    assert [row["n"] for row in summary["results"]["auc"]] == [1350, 1500]
    assert [gate["status"] for gate in summary["gates"]] == ["ok", "ok", "fail", "ok"]
    assert summary["gates"][2] == {
        "result": "auc",
        "gate": "n >= 1500",
        "group": {"m": "a"},
        "value": 1350,
        "limit": 1500,
        "status": "fail",
    }
    assert summary["findings"][0]["check"] == "freshness"
    assert "<b>a:</b>" in (tmp_path / "fleet.html").read_text()


def test_the_command_and_a_job_share_a_store_and_say_what_they_saved(cli, tmp_path):
    with duckdb.connect(tmp_path / "d.duckdb") as connection:
        connection.sql(f"CREATE TABLE s AS FROM '{tmp_path / 's.csv'}'")
    db = ["--db", "duckdb:///d.duckdb"]
    done = cli("diagnose", "s", *COMMAND[2:], *db, "--store", "kept", "--as-of", "2026-04-30")
    assert "Saved the daily summary in kept. Rows written: 55; replaced: 0." in done.stderr
    job = JOB.replace("s.csv", "s").replace('out = "fleet.html"', 'store = "kept"')
    (tmp_path / "job.toml").write_text(job)
    done = cli("run", "job.toml", *db, "--set", "day=2026-05-03", "--summary", "run.json", status=3)
    assert "Saved the daily summary in kept. Rows written: 4; replaced: 0." in done.stderr
    assert json.loads((tmp_path / "run.json").read_text())["saves"] == [
        {"result": "store", "table": "kept", "written": 4, "replaced": 0}
    ]


def test_the_store_cannot_be_the_table_of_findings(cli):
    assert "same table" in cli(*COMMAND, "--store", "t", "--into", "t", status=2).stderr


def test_a_broken_run_leaves_no_old_summary(cli, tmp_path):
    (tmp_path / "run.json").write_text('{"status": "ok"}')
    cli("run", "job.toml", "--summary", "run.json", status=1)
    summary = json.loads((tmp_path / "run.json").read_text())
    assert summary["status"] == "error"
    assert "'day' has no value" in summary["error"]


def test_run_job_gives_findings_beside_the_gates(tmp_path):
    results, failures = run_job(tmp_path / "job.toml", day="2026-05-03")
    assert len(results["diagnose"]) == 18
    assert [line[:12] for line in failures] == ["n >= 1500 fa", "m=a: No rows"]


def test_the_example_posts_what_failed_to_a_webhook(cli, tmp_path):
    posted = []

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self):
            posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

    cli("run", "job.toml", "--set", "day=2026-05-03", "--summary", "run.json", status=3)
    with HTTPServer(("127.0.0.1", 0), Webhook) as server:
        Thread(target=server.handle_request, daemon=True).start()
        address = {"CHAT_WEBHOOK": f"http://127.0.0.1:{server.server_port}", "no_proxy": "*"}
        notify = [sys.executable, ROOT / "examples/monitor/notify.py", tmp_path / "run.json"]
        subprocess.run(notify, env=os.environ | address, check=True)
    finding, gate = posted[0]["text"].splitlines()
    assert re.match(r"failing \(\w+\): m=a: No rows have come", finding)
    assert gate == "n &gt;= 1500 fails: {'m': 'a'}"


def test_a_summary_keeps_the_findings_when_a_metric_has_no_rows(cli, tmp_path):
    (tmp_path / "job.toml").write_text(JOB + 'where = { m = "c" }')
    cli("run", "job.toml", "--set", "day=2026-05-03", "--summary", "run.json", status=1)
    summary = json.loads((tmp_path / "run.json").read_text())
    assert (summary["status"], summary["findings"][0]["status"]) == ("error", "fail")


@pytest.mark.parametrize(
    "line",
    [
        "run job.toml --summary run.json --frmat csv",
        "run --summary=run.json",
        "run job.toml --set day --summary run.json",
        "run job.toml --summary run.json --bare",
        "run job.toml --summary run.json --timeout 5 --timeout 6",
        "run job.toml postgresql://me:secret@host/db --summary run.json",
    ],
)
def test_wrong_usage_leaves_no_old_summary(cli, tmp_path, line):
    (tmp_path / "run.json").write_text('{"status": "ok"}')
    cli(*line.split(), status=2)
    text = (tmp_path / "run.json").read_text()
    assert json.loads(text)["status"] == "error"
    assert "used wrongly" in text
    assert "secret" not in text


def test_wrong_usage_overwrites_no_other_file(cli, tmp_path):
    before = (tmp_path / "s.csv").read_text()
    cli("auc", "--summary", "s.csv", status=2)
    assert "would overwrite job.toml" in cli("run", "--summary", "job.toml", status=1).stderr
    assert ((tmp_path / "s.csv").read_text(), (tmp_path / "job.toml").read_text()) == (before, JOB)


def test_a_summary_lists_what_was_saved_before_an_error(cli, tmp_path):
    with duckdb.connect(tmp_path / "d.duckdb") as connection:
        connection.sql("CREATE TABLE s AS SELECT 1 AS id, 0.5 AS p")
        connection.sql("CREATE TABLE l AS SELECT 1 AS id, y FROM (VALUES (0), (1)) v(y)")
    scores = '[scores]\nsource = "s"\nlabels = "l"\non = "id"\nlabel = "y"\nscore = "p"\n'
    metrics = [f'[[metric]]\nname = "{name}"\ninto = "{name}"\n' for name in ("auc", "volume")]
    (tmp_path / "job.toml").write_text("".join(["version = 1\n", scores, *metrics]))
    cli("run", "job.toml", "--db", "duckdb:///d.duckdb", "--summary", "run.json", status=1)
    summary = json.loads((tmp_path / "run.json").read_text())
    assert "duplicate keys" in summary["error"]
    assert summary["saves"] == [
        {"result": "volume", "table": "volume", "written": 1, "replaced": 0}
    ]


def test_a_summary_keeps_the_saved_findings_after_sigterm(tmp_path):
    duckdb.connect(tmp_path / "d.duckdb").close()
    endless = 'where = { sql = "p < (SELECT SUM(HASH(i)) FROM RANGE(1000000000000) t(i))" }'
    job = JOB.replace('out = "fleet.html"', 'into = "findings"') + endless
    (tmp_path / "job.toml").write_text(job)
    line = (
        "-m scoresql run job.toml --set day=2026-05-03 --db duckdb:///d.duckdb --summary run.json"
    )
    file, deadline = tmp_path / "run.json", time.monotonic() + 120
    with subprocess.Popen([sys.executable, *line.split()], cwd=tmp_path) as process:
        while process.poll() is None and time.monotonic() < deadline:
            if file.exists() and json.loads(file.read_text())["saves"]:
                break
            time.sleep(0.05)
        process.terminate()
    summary = json.loads(file.read_text())
    assert (process.returncode, summary["status"]) == (-signal.SIGTERM, "error")
    assert [save["table"] for save in summary["saves"]] == ["findings"]
    assert summary["findings"][0]["check"] == "freshness"
