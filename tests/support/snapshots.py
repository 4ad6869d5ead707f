"""The SQL of each metric as files, so that a diff shows what a change does to it.

`make snapshots` writes them, and the printed examples too.
"""

from scoresql import Classes, Scores
from scoresql._engines import ENGINES, dialect_named
from scoresql._metrics import METRICS
from scoresql._render.plans import Planned
from scoresql._render.script import script
from tests.support.needs import ROOT

FOLDER = ROOT / "tests" / "render" / "snapshots"
IN_FULL = ("postgresql", "oracle")
# Between them they use most of what differs on the other engines.
FEW = ("auc", "lift", "drift")


def query(metric):
    if metric.is_multiclass:
        cases = Classes("scores", label="y", probabilities={"a": "p_a", "b": "p_b"})
    else:
        cases = Scores("scores", label="y", score="p")
    options = {
        name: Scores("baseline", **value) if metric.options[name].kind == "baseline" else value
        for name, value in metric.variants[0].items()
    }
    return getattr(cases, metric.name)(**options)


def texts():
    found = {}
    example = Scores("ml.churn_scores", label="churned", score="p_churn").auc()._request
    for dialect in ENGINES:
        found[ROOT / "examples" / "sql" / f"auc.{dialect}.sql"] = script(
            Planned(example), dialect_named(dialect)
        )
        for metric in METRICS if dialect in IN_FULL else [m for m in METRICS if m.name in FEW]:
            stem = FOLDER / dialect / f"{'classes_' * metric.is_multiclass}{metric.name}"
            portable, fast = (
                query(metric).sql(dialect, plan=plan) for plan in ("portable", "fast")
            )
            found[stem.with_suffix(".sql")] = f"{portable}\n"
            if fast != portable:
                found[stem.with_suffix(".fast.sql")] = f"{fast}\n"
    return found


if __name__ == "__main__":
    for old in FOLDER.glob("*/*.sql"):
        old.unlink()
    for path, text in texts().items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
