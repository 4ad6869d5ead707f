"""The commands that are not one metric."""

import os
import platform
from importlib import resources
from pathlib import Path
from typing import Annotated

import typer

import scoresql
from scoresql._cli.cases import Db
from scoresql._cli.options import option
from scoresql._cli.running import show
from scoresql._present import formats


def demo(
    report: Annotated[Path | None, option("Also write the HTML report.", metavar="FILE")] = None,
) -> None:
    """Evaluate a real model's scores, on embedded DuckDB."""
    print(
        "A logistic regression's cross-validated scores for 569 tumours\n"
        "(Breast Cancer Wisconsin Diagnostic: Wolberg, Mangasarian, Street and Street; CC BY 4.0)"
    )
    with resources.as_file(resources.files("scoresql") / "data" / "demo.csv") as path:
        scores = scoresql.Scores(path, label="malignant", score="p_malignant")
        print("\nSummary")
        show(scores.summary().run()._table)
        cells = scores.confusion(0.5).run().one()
        print("\nConfusion matrix at 0.5")
        tp, fp, fn, tn = (f"{cells[name]:.0f}" for name in ("tp", "fp", "fn", "tn"))
        matrix = [["actual", "flagged", "not flagged"], ["malignant", tp, fn], ["benign", fp, tn]]
        print("\n".join(formats.aligned(matrix, [True, False, False])))
        print(", ".join(f"{k} {cells[k]:.4f}" for k in ("accuracy", "precision", "recall", "f1")))
        for title, curve in {"ROC": scores.roc, "precision-recall": scores.pr}.items():
            print(f"\nSome points of the {title} curve")
            show(curve(6).run()._table)
        print("\nLift by decile")
        show(scores.lift().run()._table)
        if report:
            scores.report(None, report, title="Finding malignant tumours")
            print(f"\nReport: {report.expanduser().resolve()}")


def selftest(
    db: Db = None,
    scratch: Annotated[
        str | None,
        option("Also check saves, in a new table that is then dropped.", metavar="TABLE"),
    ] = None,
    growth: Annotated[
        int | None,
        option(
            "Also time statements on this many generated rows, such as 200000, and on an eighth "
            "of them. A statement fails if its time grows much faster than its rows.",
            metavar="ROWS",
            min=8000,
        ),
    ] = None,
) -> None:
    """Check every metric on your own server, which needs no table and no special rights.

    \b
    Example:
      scoresql selftest --db "oracle://user@host:1521?service_name=FREEPDB1"
    """
    from scoresql._api.selftest import run
    from scoresql._engines.connect import connect

    outcomes, is_embedded = {}, not os.environ.get("SCORESQL_DB")
    with connect(db, None, is_embedded=is_embedded, writes=bool(scratch)) as session:
        subject = f"scoresql {scoresql.__version__} on {session.dialect.title} {session.version()}"
        print(subject)
        for name, fault in run(session, scratch, growth):
            print(f"FAIL  {name}: {fault}" if fault else f"pass  {name}", flush=True)
            outcomes[name] = fault
        driver = session.driver
    failed = [name for name, fault in outcomes.items() if fault]
    passed = len(outcomes) - len(failed)
    print(
        f"{'FAIL' if failed else 'pass'}  Summary: {passed} of {len(outcomes)} "
        f"checks passed{'' if scratch else ', saves not tried'}; {subject}, {driver}, "
        f"Python {platform.python_version()} on {platform.system()}."
        + (f" Failed: {'; '.join(failed)}." if failed else "")
    )
    raise typer.Exit(min(len(failed), 1))
