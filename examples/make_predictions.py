"""Writes predictions.csv: twelve weeks of made-up scores from four models, with late labels.

Two models are sound. From 2 March on, the strongest input of the model for cards is noisy. From
27 March on, the partner sends the incomes of mortgages in cents.
"""

import csv
import datetime as dt
import math
import random
from statistics import NormalDist

FIRST_DAY, BREAKDOWN, LAST_LABEL = dt.date(2026, 1, 5), dt.date(2026, 3, 2), dt.date(2026, 3, 22)
CENTS = dt.date(2026, 3, 27)
draw = random.Random(1).random


def prediction(model, day):
    income, age, noise = (NormalDist().inv_cdf(draw()) for _ in range(3))
    risk = -1.5 - 1.2 * income - 0.5 * age
    seen_income = 0.5 * income + 0.87 * noise if model == "cards" and day >= BREAKDOWN else income
    channel = "partner" if draw() < 0.15 else "app" if draw() < 0.5 else "web"
    if (model, channel) == ("mortgages", "partner") and day >= CENTS:
        seen_income += 2 * math.log(100)
    p = 1 / (1 + math.exp(1.5 + 1.2 * seen_income + 0.5 * age))
    defaulted = int(draw() < 1 / (1 + math.exp(-risk)))
    amount = round(40_000 * math.exp(seen_income / 2))
    return model, day, channel, amount, f"{p:.4g}", defaulted if day <= LAST_LABEL else None


with open("predictions.csv", "w", newline="") as file:
    writer = csv.writer(file)
    writer.writerow(["model", "scored_on", "channel", "income", "p", "defaulted"])
    for day in (FIRST_DAY + dt.timedelta(number) for number in range(84)):
        for model in ("cards", "cars", "mortgages", "overdrafts"):
            writer.writerows(prediction(model, day) for _ in range(400))
