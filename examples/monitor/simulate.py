"""Ninety days of made-up loans and three nights of nightly.toml, in the database SCORESQL_DB.

Labels come a week late. The model "cards" decays from day 86, and the branches' ages of
mortgages are missing on days 91 and 92.
It makes tables whose names begin with loan_ and daily_, so give it a scratch database.
"""

import datetime as dt
import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import sqlalchemy

import scoresql

JOB = Path(__file__).with_name("nightly.toml")
ROWS_A_DAY, LABEL_DELAY = 2000, 7


def date_of(day):
    return dt.date(2026, 1, 1) + dt.timedelta(day - 1)


def loans(day):
    random = np.random.default_rng(day)
    is_cards = np.arange(ROWS_A_DAY) % 2 == 0
    income, age = random.normal(0, 1, (2, ROWS_A_DAY))
    channel = random.choice(["branch", "web"], ROWS_A_DAY)
    is_lost = ~is_cards & (channel == "branch") & (day in (91, 92))
    risk = -1 - 1.2 * income - 0.6 * age
    true_risk = np.where(is_cards & (day >= 86), -1 - 0.6 * age, risk)
    midnight = pd.Timestamp(date_of(day), tz="America/New_York")
    return pd.DataFrame(
        {
            "id": day * ROWS_A_DAY + np.arange(ROWS_A_DAY),
            "model": np.where(is_cards, "cards", "mortgages"),
            "scored_at": midnight + pd.to_timedelta(random.uniform(0, 23, ROWS_A_DAY), "h"),
            "income": income,
            "age": np.where(is_lost, np.nan, age),
            "channel": channel,
            "p": 1 / (1 + np.exp(-risk)),
            "defaulted": random.random(ROWS_A_DAY) < 1 / (1 + np.exp(-true_risk)),
        }
    )


def arrive(engine, days):
    """The scores of these days, and the labels of a week before."""
    scored = pd.concat(map(loans, days)).drop(columns="defaulted")
    labelled = pd.concat(loans(day - LABEL_DELAY) for day in days if day > LABEL_DELAY)
    scored.to_sql("loan_scores", engine, if_exists="append", index=False)
    labelled[["id", "defaulted"]].to_sql("loan_outcomes", engine, if_exists="append", index=False)


def simulate(engine):
    """Gives the outcome of the backfill, and then that of each night."""
    arrive(engine, range(1, 91))
    yield scoresql.run_job(JOB, engine, since=date_of(1), as_of=date_of(90))
    for day in (91, 92, 93):
        arrive(engine, [day])
        # Far enough back for the day whose labels have just come.
        yield scoresql.run_job(JOB, engine, since=date_of(day - LABEL_DELAY), as_of=date_of(day))


if __name__ == "__main__":
    url = sqlalchemy.make_url(os.environ["SCORESQL_DB"]).set(drivername="postgresql+psycopg")
    names = ["Backfill", "Night 1", "Night 2", "Night 3"]
    engine = sqlalchemy.create_engine(url)
    if sqlalchemy.inspect(engine).has_table("loan_scores"):
        raise SystemExit("It has run here before. Drop the tables loan_* and daily_* first.")
    # Each run warns of the days that wait for their labels.
    warnings.simplefilter("ignore", scoresql.ScoreSqlWarning)
    for name, run in zip(names, simulate(engine), strict=True):
        print(f"{name}: {'' if run.failures else 'nothing fails'}".strip())
        for row in run.results["diagnose"].incidents.to_dicts():
            print(f"  {row['state']}: {row['message']}")
