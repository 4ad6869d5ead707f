import csv
import datetime as dt
import json
import os
import re
import subprocess
import sys

import pandas as pd
import pytest
import typer
from sklearn.metrics import roc_auc_score

from scoresql import Scores, Sql
from scoresql._cli import built
from tests.support.cases import assert_rows
from tests.support.needs import ROOT

DEMO = ROOT / "src/scoresql/data/demo.csv"
COLUMNS = ["--label", "malignant", "--score", "p_malignant"]
WHOLE = Scores(DEMO, label="malignant", score="p_malignant")
BY_SIZE = Scores(DEMO, label="malignant", score="p_malignant", by="size")


def test_demo(cli):
    rows = pd.read_csv(DEMO)
    output = cli("demo").stdout
    assert f"{roc_auc_score(rows.malignant, rows.p_malignant):.4f}" in output
    assert "Confusion matrix" in output
    assert all(name in output for name in ("fpr", "precision-recall", "cumulative_lift"))


@pytest.mark.parametrize(
    ("line", "call"),
    [
        ("summary", lambda s: s.summary()),
        ("auc --ci .9 --max-fpr .2", lambda s: s.auc(0.9, max_fpr=0.2)),
        ("best-threshold --goal top --k 9", lambda s: s.best_threshold("top", k=9)),
        ("calibration --strategy quantile", lambda s: s.calibration(strategy="quantile")),
        ("compare --challengers malignant", lambda s: s.compare("malignant")),
        ("counts --decimals 1", lambda s: s.counts(1)),
        (f"stability --baseline {DEMO}", lambda s: s.stability(BY_SIZE)),
        (f"stability --baseline {DEMO} --pooled-baseline", lambda s: s.stability(WHOLE)),
        ("auc", lambda s: s.auc()),
        ("volume --threshold .3", lambda s: s.volume(0.3)),
        ("estimated", lambda s: s.estimated().summary()),
        (f"auc --estimated-from {DEMO}", lambda s: s.estimated(BY_SIZE).auc()),
        (
            f"drift --features p_malignant,size --baseline {DEMO}",
            lambda s: s.drift(["p_malignant", "size"], BY_SIZE),
        ),
        (
            "information --features sql:p_malignant>.5 --detail",
            lambda s: s.information(Sql("p_malignant>.5"), detail=True),
        ),
        (
            "segments --features p_malignant --min-cases 9",
            lambda s: s.segments("p_malignant", min_cases=9),
        ),
        ("backtest", lambda s: s.backtest()),
        (f"change --baseline {DEMO}", lambda s: s.change(BY_SIZE)),
        (
            "compare --challengers malignant,p_malignant",
            lambda s: s.compare(["malignant", "p_malignant"]),
        ),
        (
            "cost-curve --fp-cost 2 --fn-cost p_malignant",
            lambda s: s.cost_curve(fp_cost=2, fn_cost="p_malignant"),
        ),
        ("net-benefit --thresholds .1,.2", lambda s: s.net_benefit([0.1, 0.2])),
        (
            "top --k 5 --average size --average-weight rows",
            lambda s: s.top(5).average("size", weight="rows"),
        ),
        (
            "fairness --attribute malignant --threshold .5 --reference 1",
            lambda s: s.fairness("malignant", threshold=0.5, reference=1),
        ),
        ("confusion --threshold .3,.6 --beta 2", lambda s: s.confusion([0.3, 0.6], beta=2)),
        ("roc --points all", lambda s: s.roc(None)),
        ("pr --points 5", lambda s: s.pr(5)),
        ("lift --depths 0.1 --ties keep", lambda s: s.lift(depths=[0.1], ties="keep")),
        ("waterfall --bins 3", lambda s: s.waterfall(3)),
        ("histogram --bins 3 --range -1 2", lambda s: s.histogram(3, range=(-1, 2))),
    ],
)
def test_a_command_gives_what_its_method_gives(cli, line, call):
    name, *options = line.split()
    done = cli(name, DEMO, *COLUMNS, "--by", "size", *options, "--format", "json")
    scores = Scores(DEMO, label="malignant", score="p_malignant", by="size")
    assert_rows(json.loads(done.stdout), call(scores).run().to_dicts())
    assert "Example" in cli(name, "--help").stdout


def test_a_table_on_postgresql_with_every_option(cli, pg, postgresql_url):
    table = pg.table(y=list("bggob"), s=[1, 2, 3, 4, None], w=[1, 1, 3, 1, 1])
    options = "--label y --positive b --negative g --weight w --lower-is-positive --format csv"
    done = cli(
        *("auc", table, *options.split(), "--score", "sql:ABS(s - 2)", "--where", "w > 0"),
        SCORESQL_DB=postgresql_url,
    )
    assert list(csv.reader(done.stdout.splitlines()))[1] == ["3", "2", "0.375"]
    assert done.stderr.startswith("Warning: 2 rows were left out")


def test_parquet(cli, tmp_path):
    pd.DataFrame({"y": [True, False], "s": [0.9, 0.1]}).to_parquet(tmp_path / "a.parquet")
    done = cli("auc", "a.parquet", "--label", "y", "--score", "s", "--format", "json")
    assert json.loads(done.stdout) == [{"n": 2, "n_excluded": 0, "roc_auc": 1}]


def test_sql_needs_no_database(cli):
    query = Scores("ml.t", label="malignant", score="p_malignant").auc()
    printed = cli("auc", "ml.t", *COLUMNS, "--sql", "oracle", "--parallel", 8).stdout
    assert printed.endswith(f"{query.parallel(8).sql('oracle')};\n")
    assert "SELECT /*+ PARALLEL(8) */" in printed


def test_errors_are_short_and_set_the_status(cli, pg):
    assert "p_malignant" in cli("auc", DEMO, *COLUMNS[:3], "p_malign", status=1).stderr
    assert "needs a score" in cli("auc", DEMO, *COLUMNS[:2], status=2).stderr
    assert "--bins" in cli("lift", DEMO, *COLUMNS, "--bins", "x", status=2).stderr
    url = pg.engine.url.set(password="hunter2").render_as_string(hide_password=False)
    done = cli("auc", "t", *COLUMNS, "--db", url, status=1)
    assert "hunter2" not in done.stderr
    assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)


def test_a_spinner_shows_on_a_terminal_only(cli):
    pty = pytest.importorskip("pty")
    screen, terminal = pty.openpty()
    line = [sys.executable, "-m", "scoresql", "auc", DEMO, *COLUMNS]
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run(line, stderr=terminal, stdout=subprocess.DEVNULL, check=True, env=environment)
    shown = os.read(screen, 10_000).decode(errors="ignore")
    assert "Computing auc" in shown
    assert "0:00:0" in shown
    assert cli("auc", DEMO, *COLUMNS).stderr == ""


def test_classes_in_a_file_keep_their_spelling(cli, tmp_path):
    (tmp_path / "a.csv").write_text(
        "y,guess,Cat,Dog\nCat,cat ,.9,.1\nDog,Cat,.4,.6\nDog,Dog,.2,.8\n"
    )
    line = ["classes", "per-class", "a.csv", "--label", "y", "--format", "json"]
    rows = json.loads(cli(*line, "--predicted", "guess").stdout)
    assert [(row["label"], row["recall"]) for row in rows] == [("Cat", 1), ("Dog", 0.5)]
    rows = json.loads(cli(*line, "--probability", "Dog", "--probability", "Cat=Cat").stdout)
    assert [(row["label"], row["recall"]) for row in rows] == [("Dog", 1), ("Cat", 1)]


def test_csv_and_json_output_are_safe(cli, tmp_path):
    (tmp_path / "a.csv").write_text("y,p,g\n1,inf,=1+1\n0,-2,=1+1\n")
    line = ["pr", "a.csv", "--label", "y", "--score", "p", "--by", "g", "--format"]
    rows = list(csv.reader(cli(*line, "csv").stdout.splitlines()))
    assert rows[2][:2] == ["'=1+1", "-2.0"]
    rows = json.loads(cli(*line, "json").stdout, parse_constant=pytest.fail)
    assert [row["threshold"] for row in rows] == ["Infinity", -2]


def test_messages_name_options_as_they_are_typed(cli):
    line = ["confusion", DEMO, *COLUMNS]
    assert "needs a --threshold" in cli(*line, "--lower-is-positive", status=2).stderr
    assert "raise --max-rows" in cli("roc", *line[1:], "--max-rows", 3, status=1).stderr
    assert "--predicted" in cli("report", *line[1:], "--predicted", "malignant", status=2).stderr


def listed_options(text):
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", text.partition("Arguments:")[2], re.MULTILINE)


def test_the_help_lists_each_command_under_a_task(cli):
    text = cli("--help").stdout.partition("Start here:")[2]
    names = re.findall(r"^  ([\w-]+)", text, re.MULTILINE)
    assert names[:3] == ["diagnose", "report", "summary"]
    assert sorted(names) == sorted(typer.main.get_command(built()).commands)
    assert "Other commands" not in text


@pytest.mark.parametrize("name", ["auc", "stability", "best-threshold", "report", "export"])
def test_a_commands_help_is_short_and_help_all_is_whole(cli, name):
    short, whole = (listed_options(cli(name, flag).stdout) for flag in ("--help", "--help-all"))
    assert len(short) <= 20
    assert {"--label", "--score", "--db", "--help-all"} <= set(short)
    command = typer.main.get_command(built()).commands[name]
    assert sorted(whole) == sorted(max(p.opts, key=len) for p in command.params[1:])


def test_a_histogram_marks_a_threshold(cli, tmp_path):
    cli("histogram", DEMO, *COLUMNS, "--threshold", 0.37, "--plot", "a.svg")
    assert "Threshold 0.37" in (tmp_path / "a.svg").read_text()
    assert "needs --plot" in cli("histogram", DEMO, *COLUMNS, "--threshold", 0.3, status=2).stderr


def test_periods_are_saved_and_gated(cli, pg, postgresql_url):
    days = [dt.date(2026, 1, day) for day in (5, 6, 12, 13)]
    table = pg.table(y=[1, 0, 0, 1], p=[2, 1, 2, 1], d=days)
    line = f"auc {table} --label y --score p --period d --every week"
    line += f" --into {table}_auc --replace period"
    cli(*line.split(), SCORESQL_DB=postgresql_url)
    done = cli(
        *line.split(), "--require", "roc_auc >= previous", SCORESQL_DB=postgresql_url, status=3
    )
    assert "Rows written: 2; replaced: 2." in done.stderr
    assert "fails for period=2026-01-12" in done.stderr
    assert "--every needs --period" in cli("auc", table, "--every", "week", status=2).stderr


@pytest.mark.parametrize(
    ("line", "status"),
    [("run --sql duckdb job.toml", 1), ("export --dialect duckdb --out sql job.toml", 2)],
)
def test_a_fault_of_a_job_names_its_key_wherever_the_file_stands(cli, tmp_path, line, status):
    scores = '[scores]\nsource = "t"\nlabel = "y"\nscore = "p"'
    (tmp_path / "job.toml").write_text(
        f'version = 1\n{scores}\n[[metric]]\nname = "lift"\nbins = 0'
    )
    assert "`bins` must be" in cli(*line.split(), status=status).stderr
