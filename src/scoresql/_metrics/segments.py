"""Where the model is weak."""

from collections.abc import Iterable
from functools import partial
from typing import Annotated

from scoresql._metrics.cautions import reversed_area
from scoresql._metrics.distributions import (
    OWN_BINS,
    Edges,
    Special,
)
from scoresql._metrics.layout import Layout
from scoresql._metrics.request import Checks, Request
from scoresql._metrics.shared import BINS, CATEGORICAL, FEATURES
from scoresql._model import arguments as check
from scoresql._model.cases import Cases, Columns
from scoresql._model.columns import amounts, intervals, names, rates, wholes
from scoresql._model.errors import ScoreSqlWarning
from scoresql._model.metric import Answer, Metric, Option
from scoresql._steps import delong
from scoresql._steps.checks import with_checks
from scoresql._steps.features import FeatureEdges, FeatureRows
from scoresql._steps.groups import Match
from scoresql._steps.measures import maxima, measures, merged, minima, sums, total
from scoresql._steps.plans.portable import Plan
from scoresql._steps.quantiles import Quantiles
from scoresql._steps.reading import Source
from scoresql._steps.step import Step, step


def request(
    cases: Cases,
    /,
    features: Annotated[Columns, FEATURES],
    *,
    bins: Annotated[int, BINS] = 5,
    categorical: Annotated[str | Iterable[str], CATEGORICAL] = (),
    min_cases: Annotated[
        int, Option("Leave out segments that have fewer rows than this.", "whole", "N")
    ] = 100,
    edges: Edges = None,
    special: Special = None,
) -> Request:
    """AUC and its 95% interval in each bin of each feature, with the clearly weakest first.

    `edges` and `special` work as in `drift`.
    """
    cases = check.with_features(
        cases.reading("segments", "label", "score"), features, categorical, edges, special
    )
    columns = names("feature segment") | wholes("n") | amounts("positives")
    statement = partial(
        _statement,
        bins=check.whole("bins", bins, 2, 1000),
        min_cases=check.whole("min_cases", min_cases, 1, 10**15),
        z=check.normal_quantile(0.95),
    )
    return Request(
        METRIC,
        statement,
        cases,
        Layout(
            columns | rates("prevalence mean_score roc_auc") | intervals("roc_auc"),
            if_empty=ScoreSqlWarning(f"No segment has {min_cases} usable rows. Lower `min_cases`."),
        ),
        needs=("pieces", "value_rows", "feature_bins"),
        checks=Checks(squares=True),
    )


def _statement(source: Source, plan: Plan, *, bins: int, min_cases: int, z: float) -> Step:
    rows, features, folder = source.read(), source.features, "metrics/validation/segments"
    wide, roles = FeatureRows(rows, features), rows.roles
    quantiles = Quantiles(wide.values, features.ranked_value, total(roles), bins)
    cut = quantiles.of_counts(*plan.beside.feature_value_counts(wide, bins), "lowest")
    matches = [Match(key, key, rows.by.types.get(key)) for key in rows.by.keys]
    edges = FeatureEdges(cut, "lowest", matches, bins)
    each = plan.beside.beside.feature_bins(wide, edges)
    ends = minima("lowest") | maxima("highest") | sums("score_sum", "infinite")
    counted = delong.area_measures(roles) + measures(f"{folder}/ends", ends, roles=roles)
    return step(
        f"{folder}/result",
        areas=delong.areas(plan.pieces(each, with_checks(each, counted)), each, [merged(ends)]),
        by=rows.result_by,
        roles=roles,
        features=features,
        min_cases=min_cases,
        # With fewer cases of a class, a segment comes last.
        fewest_of_class=5,
        z=z,
    )


METRIC = Metric(
    name="segments",
    purpose="Find weak segments: AUC in each bin of each feature, with the clearly low ones first.",
    example="loans.csv --label bad --score p --features age,region",
    request=request,
    warnings=[reversed_area],
    variants=[
        {"features": ["q", "guess"], "bins": 2, "categorical": ["guess"], "min_cases": 1},
        {"features": ["q", "p"], "min_cases": 1, **OWN_BINS},
    ],
    is_exported=False,
    plot="segments",
    undefined="a class has too few cases in a segment",
    answers=[
        Answer(
            {"segment": ["north", "0.6 to 0.9", "0.1 to 0.3"], "roc_auc": [5.5 / 9, 3.5 / 6, 1]},
            {"features": ["region", "p"], "bins": 2, "min_cases": 3},
        )
    ],
)
