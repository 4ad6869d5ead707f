"""Writes the dbt model. Run it again when scoresql or the metric changes, and review the diff."""

from pathlib import Path

from scoresql import Scores, Sql

source = Sql("SELECT * FROM {{ source('ml', 'churn_scores') }}")
query = Scores(source, label="churned", score="p_churn", by=["region"]).confusion(0.5)
Path(__file__).with_name("models").joinpath("churn_confusion.sql").write_text(
    query.sql("postgresql") + "\n"
)
