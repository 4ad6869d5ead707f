"""Which algorithm a statement holds. The choice changes the speed, never the result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from scoresql._model.arguments import choice
from scoresql._model.cases import Cases
from scoresql._model.request import Need, Request
from scoresql._render.dialect import Dialect


@dataclass
class Tuning:
    # 16 bytes each, in every worker: far from the 1 GB that PostgreSQL allows an array.
    array_rows: int = 10_000_000
    # Beyond this many, searches in no order mostly miss the processor's cache.
    cached_rows: int = 1_500_000
    # With groups: the values that one process holds in all their arrays, 9 to 18 bytes each.
    gathered_values: int = 30_000_000
    sample_rows: int = 20_000
    # Above this share of different scores in the sample, GROUP BY would shrink little.
    many_scores: float = 0.6
    # Significant bits that the scores of one band share: in the bands plan, and on Spark.
    band_bits: int = 9
    partition_bits: int = 14


TUNING = Tuning()


def _has_many_scores(request: Request) -> bool:
    return ranked_cases(request).profile.has_many_scores


@dataclass(frozen=True)
class Plan:
    """A macro of sql_templates/plans/<name>.sql.j2. The portable plan has the rest."""

    name: str
    provides: Need | None = None
    # Can it give the right result?
    fits: Callable[[Request], bool] = lambda _: True
    # Is it likely to be the quicker?
    pays: Callable[[Request], bool] = _has_many_scores
    # Its macro, where that has not the name of what it provides.
    macro: str | None = None
    # The plan of a second part of the statement.
    beside: "Plan | None" = None

    @property
    def parts(self) -> list["Plan"]:
        return [plan for plan in (self, self.beside) if plan and plan.provides]

    @property
    def has_size_limit(self) -> bool:
        """Does it give no rows where the data passes a limit?"""
        return self.name == _WHOLE or self.gathers_groups

    @property
    def gathers_groups(self) -> bool:
        """Does one process hold the arrays of all groups?"""
        return any(part._kind in _GATHERING for part in self.parts)

    @property
    def _kind(self) -> str:
        macro = self.macro or self.provides or ""
        return macro if macro in _HEADERS else self.name

    @property
    def header(self) -> list[str]:
        described = [_HEADERS[plan._kind] for plan in self.parts or [self]]
        described = [text for text in dict.fromkeys(described) if text]
        if self.gathers_groups:
            described.append(_GATHERING_LIMITS)
        return "\n".join(described).format(**vars(TUNING)).splitlines()


PORTABLE = Plan("portable")
# The portable steps on one row for each label and score.
TALLIES = Plan("tallies")

_WHOLE, _GROUPED = "sorted_array/whole", "sorted_array/grouped"
_DISTRIBUTION = "sorted_array/distribution"

_GATHERING = {
    _GROUPED: "Plan: each group's scores are gathered into arrays, and found by binary search.",
    "value_rows": "Plan: quantiles are read off a sorted array of each group's values.",
    "feature_counts_by_group": "Plan: each group's features are gathered into arrays, and binned.",
}
_GATHERING_LIMITS = (
    "Limits: no rows if there are over {gathered_values:,} values to gather. One process holds up\n"
    "to 18 bytes for each number. With a work_mem under 128MB it may take twice as long."
)
_HEADERS = {
    **_GATHERING,
    "portable": "",
    "tallies": "Plan: equal rows are counted first, for few distinct scores.\nLimits: none.",
    _WHOLE: (
        "Plan: binary search of one class's scores among the sorted scores of the other.\n"
        "Limits: no rows if a sorted class has over {array_rows:,} cases. Each worker holds up to\n"
        "16 bytes for each. Written without a connection, it stores the rows, and so is slower."
    ),
    "feature_counts": "Plan: one read counts the bins of all features, at any size.",
    "first_rows": "Plan: only the rows with the highest scores are sorted.\nLimits: none.",
    "ranks": (
        "Plan: one sort of the rows, for their ranks.\n"
        "Limits: none, as the sort spills to disk. Few distinct scores suit the portable plan."
    ),
    "bands": (
        "Plan: bands of scores are counted, and only those that matter are sorted.\n"
        "Limits: none. Over 100 groups, or few distinct scores, suit the portable plan."
    ),
    "two_level": (
        "Plan: a window inside each band of scores, so that no partition holds them all.\n"
        "Limits: equal scores share a partition. It fails if two reads of the source differ."
    ),
}


def _is_unweighted(request: Request) -> bool:
    return not any(cases.is_weighted for cases in (request.cases, request.baseline) if cases)


def _is_whole(request: Request) -> bool:
    return not request.cases.by


def _is_plain(request: Request) -> bool:
    return _is_unweighted(request) and _is_whole(request) and not request.adds_groups


def _sorts(share: Callable[[float], float], fewest: bool = False) -> Callable[[Request], bool]:
    """An array pays if it fits, which a sample of one class does not tell. With `fewest`, it must
    also be too large for the cache."""

    def pays(request: Request) -> bool:
        profile, least = request.cases.profile, TUNING.cached_rows if fewest else 0
        if not (profile.has_many_scores and 0 < (profile.prevalence or 0) < 1):
            return False
        return least <= profile.rows * share(profile.prevalence or 0) < TUNING.array_rows

    return pays


def _is_probed(request: Request) -> bool:
    """Without a connection, the statement is the portable one."""
    return bool(request.cases.profile.types)


def _can_gather(cases: Cases) -> bool:
    """A view or a filter may leave few rows, so the arrays are tried."""
    values = cases.profile.rows * max(1, len(cases.features.columns))
    return cases.is_filtered or values <= TUNING.gathered_values


def _gathers(request: Request) -> bool:
    return _has_many_scores(request) and _can_gather(ranked_cases(request))


def _gathers_values(request: Request) -> bool:
    """One column without groups is counted sooner in bands, by parallel workers."""
    cases = ranked_cases(request)
    return _gathers(request) and bool(cases.by or cases.features.columns)


def _has_few_groups(request: Request) -> bool:
    return _has_many_scores(request) and not ranked_cases(request).profile.has_many_groups


def _smaller(share: float) -> float:
    return min(share, 1 - share)


_FAST = [
    Plan(_WHOLE, "pairs", _is_plain, _sorts(_smaller, fewest=True), "pairs_in_order"),
    Plan(_WHOLE, "pairs", _is_plain, _sorts(_smaller)),
    Plan(_WHOLE, "corners", _is_plain, _sorts(lambda share: 1 - share)),
    Plan(_WHOLE, "pieces", _is_plain, _sorts(lambda share: 1 - share)),
    Plan(_WHOLE, "paired", _is_plain, _sorts(lambda share: 1 - _smaller(share))),
    Plan(_GROUPED, "pairs", _is_unweighted, _gathers),
    Plan(_GROUPED, "corners", _is_unweighted, _gathers),
    Plan(_GROUPED, "pieces", _is_unweighted, _gathers),
    Plan(_DISTRIBUTION, "value_rows", _is_unweighted, _gathers_values),
    Plan(_DISTRIBUTION, "feature_counts", _is_whole, _is_probed),
    Plan(
        _DISTRIBUTION,
        "feature_counts",
        pays=lambda request: _is_probed(request) and _can_gather(request.cases),
        macro="feature_counts_by_group",
    ),
    Plan("ranks", "pairs", _is_unweighted),
    Plan("ranks", "corners"),
    Plan("ranks", "pieces", _is_unweighted),
    Plan("ranks", "first_rows", _is_whole, _is_probed),
    Plan("bands", "points_where", pays=_has_few_groups),
    Plan("bands", "value_counts", pays=_has_few_groups),
    Plan("two_level", "pairs", _is_unweighted),
    Plan("two_level", "corners"),
    Plan("two_level", "pieces"),
    Plan("two_level", "points_where"),
    Plan("two_level", "every_point"),
    Plan("two_level", "curve_of"),
    Plan("two_level", "paired"),
]


def ranked_cases(request: Request) -> Cases:
    """Those whose scores the plan sorts."""
    is_cut = request.baseline and "value_counts" in request.needs
    return request.baseline if request.baseline and is_cut else request.cases


def fitting(request: Request, dialect: Dialect) -> list[Plan]:
    return [
        plan
        for name in dialect.plans
        for need in request.needs
        for plan in _FAST
        if (plan.name.partition("/")[0], plan.provides) == (name, need) and plan.fits(request)
    ]


def _pays_to_tally(request: Request, dialect: Dialect) -> bool:
    cases, first = request.cases, request.cases.profile.first_rows
    is_large = first is not None and first.rows == TUNING.sample_rows
    is_plain = cases.numbers == ["score"] and not request.baseline and not cases.features.columns
    takes_weights = "first_rows" not in request.needs
    return is_large and is_plain and takes_weights and TALLIES.name in dialect.plans


@dataclass(frozen=True)
class Planned:
    """A request with all that is known of its cases, and the plans to try in turn."""

    request: Request
    plans: Sequence[Plan] = (PORTABLE,)


def planned(request: Request, dialect: Dialect, requested_plan: str) -> Planned:
    return Planned(request, _candidates(request, dialect, requested_plan))


def checked_plan(requested_plan: object) -> str:
    return choice("plan", requested_plan, ("auto", "portable", "fast"))


def _candidates(request: Request, dialect: Dialect, requested_plan: str) -> list[Plan]:
    """The plans to try in turn. Only the last is sure not to give up."""
    requested_plan = checked_plan(requested_plan)
    # A fast plan may read again where the portable one does not.
    is_changing = any(one.profile.picked_by for one in request.all_cases)
    if requested_plan == "portable" or (requested_plan == "auto" and is_changing):
        return [PORTABLE]
    if (
        requested_plan == "auto"
        and not _has_many_scores(request)
        and _pays_to_tally(request, dialect)
    ):
        return [TALLIES]

    def best(needs: tuple[Need, ...], may_give_up: bool) -> Plan | None:
        fit = fitting(replace(request, needs=needs), dialect)
        fit = [plan for plan in fit if may_give_up or not plan.has_size_limit]
        paying = [plan for plan in fit if plan.pays(request)]
        # A variant for a certain shape is never taken blindly.
        blind = [
            plan for plan in fit if plan.macro != "pairs_in_order" and requested_plan == "fast"
        ]
        return next(iter(paying or blind), None)

    first, sure = (
        replace(best(request.needs, risks) or PORTABLE, beside=best(request.also_needs, risks))
        for risks in (True, False)
    )
    return [first, sure] if first.has_size_limit else [sure]
