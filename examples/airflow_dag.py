"""Runs job.toml every night. The workers need scoresql on their PATH, and SCORESQL_DB set."""

import datetime as dt
from pathlib import Path

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG("churn_quality", schedule="@daily", start_date=dt.datetime(2026, 1, 1), catchup=False):
    # A retry replaces the day's rows. A failed gate exits with 3, which fails the task.
    BashOperator(
        task_id="evaluate",
        bash_command="scoresql run job.toml --set run_date={{ ds }} --timeout 3600",
        cwd=str(Path(__file__).parent),
        retries=2,
    )
