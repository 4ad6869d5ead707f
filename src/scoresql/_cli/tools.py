"""The commands that are not one metric."""

from importlib import resources

import scoresql
from scoresql import _formats
from scoresql._cli.app import app
from scoresql._cli.verbs import show


@app.command()
def demo() -> None:
    """Evaluate a real model's scores, on embedded DuckDB."""
    print(
        "A logistic regression's cross-validated scores for 569 tumours\n"
        "(Breast Cancer Wisconsin Diagnostic: Wolberg, Mangasarian, Street and Street; CC BY 4.0)"
    )
    with resources.as_file(resources.files("scoresql") / "data" / "demo.csv") as path:
        scores = scoresql.Scores(path, label="malignant", score="p_malignant")
        print("\nSummary")
        show(scores.summary().run())
        cells = scores.confusion(0.5).run().one()
        print("\nConfusion matrix at 0.5")
        matrix = [("malignant", cells["tp"], cells["fn"]), ("benign", cells["fp"], cells["tn"])]
        print(_formats.as_table(("actual", "flagged", "not flagged"), matrix))
        print(", ".join(f"{k} {cells[k]:.4f}" for k in ("accuracy", "precision", "recall", "f1")))
        print("\nLift by decile")
        show(scores.lift().run())
