"""NannyML's default alerts on the simulated fleet. Its pins need an environment of their own:

pip install nannyml statsmodels . && python -m benchmarks.beside_nannyml 3
"""

import logging
import sys
import warnings

import nannyml
import pandas as pd

from benchmarks import fleet

# No fault of the fleet but a slow decay is older than this.
REFERENCE_DAYS = 60


def latest_alerts(calculator, reference, analysis):
    """Does any alert stand on the last day that has rows?"""
    if reference.empty or analysis.empty:
        return False
    found = calculator.fit(reference).calculate(analysis).filter(period="analysis").to_df()
    return any(found[column].iloc[-1] == 1 for column in found if column[-1] == "alert")


def is_named(rows, last_day):
    """By drift, missing values or AUC, each in daily chunks."""
    is_old = rows.scored_on <= pd.Timestamp(last_day) - pd.Timedelta(
        days=fleet.DAYS - REFERENCE_DAYS
    )
    daily = {"timestamp_column_name": "scored_on", "chunk_period": "D"}
    columns, labelled = ["p", "income", "age"], rows.y.notna() & rows.p.notna()
    calculators = [
        (nannyml.UnivariateDriftCalculator(column_names=columns, **daily), rows),
        (nannyml.MissingValuesCalculator(column_names=columns, **daily), rows),
        (
            nannyml.PerformanceCalculator(
                metrics=["roc_auc"],
                y_true="y",
                y_pred_proba="p",
                problem_type="classification_binary",
                **daily,
            ),
            rows[labelled],
        ),
    ]
    return any(
        latest_alerts(one, own[is_old[own.index]].copy(), own[~is_old[own.index]].copy())
        for one, own in calculators
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    nannyml.disable_usage_logging()
    named = {True: [], False: []}
    for seed in range(1000, 1000 + int(sys.argv[1])):
        rows, truth = fleet.fleet(seed)
        for name, own in rows.groupby("model"):
            named[truth[name][0] in fleet.FAULTS].append(is_named(own, fleet.as_of(seed)))
    for is_faulty, found in named.items():
        print(f"{'Faulty' if is_faulty else 'Sound'} models named: {sum(found)} of {len(found)}")
