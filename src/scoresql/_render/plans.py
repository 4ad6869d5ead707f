"""Which plan a statement holds. The choice changes the speed, never the result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from scoresql._metrics.request import Need, Request
from scoresql._model.arguments import choice
from scoresql._model.cases import Cases
from scoresql._model.dialect import Dialect
from scoresql._steps.plans.bands import Bands
from scoresql._steps.plans.group_arrays import GATHERING_LIMITS, GroupArrays
from scoresql._steps.plans.portable import Plan, Tallies
from scoresql._steps.plans.ranks import FirstRows, Ranks
from scoresql._steps.plans.sorted_array import SortedArray, SortedArrayInOrder
from scoresql._steps.plans.tuning import TUNING
from scoresql._steps.plans.two_level import TwoLevel
from scoresql._steps.plans.value_arrays import FeatureArrays, FeatureSets, SortedValues

PORTABLE = Plan()
_Test = Callable[[Request], bool]


def ranked_cases(request: Request) -> Cases:
    """Those whose scores the plan sorts."""
    is_cut = request.needs[:1] == ("value_rows",)
    return request.baseline if request.baseline and is_cut else request.cases


def _has_many_scores(request: Request) -> bool:
    return ranked_cases(request).profile.has_many_scores


def _is_unweighted(request: Request) -> bool:
    return not any(cases.is_weighted for cases in (request.cases, request.baseline) if cases)


def _is_whole(request: Request) -> bool:
    return not request.cases.by


def _is_plain(request: Request) -> bool:
    """A baseline, features and a list of challengers all become further groups."""
    cases = request.cases
    adds_groups = request.baseline or cases.features.columns or "other_score_1" in cases.columns
    return _is_unweighted(request) and _is_whole(request) and not adds_groups


def _sorts(share: Callable[[float], float], fewest: bool = False) -> _Test:
    """An array pays if it fits, which a sample of one class does not tell. With `fewest`, it must
    also be too large for the cache."""

    def pays(request: Request) -> bool:
        profile, least = request.cases.profile, TUNING.cached_rows if fewest else 0
        if not (profile.has_many_scores and 0 < (profile.prevalence or 0) < 1):
            return False
        return least <= profile.rows * share(profile.prevalence or 0) < TUNING.array_rows

    return pays


def _smaller(share: float) -> float:
    return min(share, 1 - share)


def _is_probed(request: Request) -> bool:
    """Without a connection, the statement is the portable one."""
    return bool(request.cases.profile.types)


def _can_gather(cases: Cases) -> bool:
    """A filter may leave few of a table's rows, so the arrays are tried."""
    values = cases.profile.rows * max(1, len(cases.features.columns))
    return (cases.is_filtered and cases.profile.is_table) or values <= TUNING.gathered_values


def _gathers(request: Request) -> bool:
    return _has_many_scores(request) and _can_gather(ranked_cases(request))


def _gathers_values(request: Request) -> bool:
    """One column without groups is counted sooner in bands, by parallel workers."""
    cases = ranked_cases(request)
    return _gathers(request) and bool(cases.by or cases.features.columns)


def _has_few_bins(request: Request) -> bool:
    """Without a binary search, a value is compared with each edge in turn."""
    return _is_probed(request) and request.options["bins"] <= TUNING.compared_edges


def _has_few_groups(request: Request) -> bool:
    return _has_many_scores(request) and not ranked_cases(request).profile.has_many_groups


@dataclass(frozen=True)
class _Offer:
    plan: type[Plan]
    serves: Sequence[Need]
    # Can it give the right result?
    fits: _Test = lambda _: True
    # Is it likely to be the quicker?
    pays: _Test = _has_many_scores


_CURVES: list[Need] = ["pairs", "corners", "pieces", "points_where", "every_point"]
# Under the names by which a dialect lists them, the best first.
_OFFERS = {
    "sorted_array": [
        _Offer(SortedArrayInOrder, ["pairs"], _is_plain, _sorts(_smaller, fewest=True)),
        _Offer(SortedArray, ["pairs"], _is_plain, _sorts(_smaller)),
        _Offer(SortedArray, ["corners", "pieces"], _is_plain, _sorts(lambda share: 1 - share)),
        _Offer(SortedArray, ["paired"], _is_plain, _sorts(lambda share: 1 - _smaller(share))),
        _Offer(GroupArrays, ["pairs", "corners", "pieces"], _is_unweighted, _gathers),
        _Offer(SortedValues, ["value_rows"], _is_unweighted, _gathers_values),
        _Offer(FeatureSets, ["feature_bins"], pays=_is_probed),
        _Offer(FeatureSets, ["feature_counts"], _is_whole, _is_probed),
        _Offer(
            FeatureArrays, ["feature_counts"], pays=lambda r: _is_probed(r) and _can_gather(r.cases)
        ),
    ],
    "feature_sets": [
        _Offer(FeatureSets, ["feature_bins", "feature_counts"], pays=_has_few_bins),
    ],
    "ranks": [
        _Offer(Ranks, ["pairs", "corners"]),
        _Offer(Ranks, ["pieces"], _is_unweighted),
        _Offer(FirstRows, ["first_rows"], _is_whole, _is_probed),
    ],
    "bands": [_Offer(Bands, ["points_where", "value_counts", "value_rows"], pays=_has_few_groups)],
    "two_level": [_Offer(TwoLevel, [*_CURVES, "curve_of", "paired"])],
}


def _fitting(request: Request, need: Need, dialect: Dialect) -> list[_Offer]:
    offers = [offer for name in dialect.plans for offer in _OFFERS.get(name, ())]
    return [offer for offer in offers if need in offer.serves and offer.fits(request)]


def has_fast_plan(request: Request, dialect: Dialect) -> bool:
    return any(_fitting(request, need, dialect) for need in request.needs)


def depends_on_data(request: Request, dialect: Dialect, requested_plan: str) -> bool:
    """Of the fast plans, only one with a limit does: it sorts the smaller class."""
    offers = [one for need in request.needs[:1] for one in _fitting(request, need, dialect)]
    if requested_plan == "fast":
        return any(offer.plan.has_size_limit for offer in offers)
    return requested_plan == "auto" and bool(offers)


def header(plan: Plan) -> list[str]:
    described = [text for text in dict.fromkeys(part.header for part in plan.parts) if text]
    if any(part.gathers_groups for part in plan.parts):
        described.append(GATHERING_LIMITS)
    return "\n".join(described).format(**vars(TUNING)).splitlines()


def pays_to_compile(cases: Cases, statement: str) -> bool:
    is_read_whole = cases.profile.is_table and not cases.is_filtered
    return is_read_whole and cases.profile.rows >= TUNING.compiled_rows * len(statement)


def has_size_limit(plan: Plan) -> bool:
    return any(part.has_size_limit for part in plan.parts)


@dataclass(frozen=True)
class Planned:
    """A request with all that is known of its cases, and the plans to try in turn."""

    request: Request
    plans: Sequence[Plan] = (PORTABLE,)


def planned(request: Request, dialect: Dialect, requested_plan: str) -> Planned:
    return Planned(request, _candidates(request, dialect, checked_plan(requested_plan)))


def checked_plan(requested_plan: object) -> str:
    return choice("plan", requested_plan, ("auto", "portable", "fast"))


def _candidates(request: Request, dialect: Dialect, requested_plan: str) -> list[Plan]:
    """The plans to try in turn. Only the last is sure not to give up."""
    # A fast plan may read again where the portable one does not.
    is_changing = any(one.profile.picked_by for one in request.all_cases)
    if requested_plan == "portable" or (requested_plan == "auto" and is_changing):
        return [PORTABLE]
    if requested_plan == "auto" and _pays_to_tally(request, dialect):
        return [Tallies()]

    def best(needs: Sequence[Need], may_give_up: bool) -> Plan:
        if not needs:
            return PORTABLE
        fit = _fitting(request, needs[0], dialect)
        fit = [offer for offer in fit if may_give_up or not offer.plan.has_size_limit]
        paying = [offer.plan for offer in fit if offer.pays(replace(request, needs=tuple(needs)))]
        # A variant for a certain shape is never taken blindly.
        blind = [one.plan for one in fit if one.plan is not SortedArrayInOrder]
        chosen = next(iter(paying or (blind if requested_plan == "fast" else [])), Plan)
        # Edges that are given up leave one bin, unless this plan then gives no rows either.
        may_give_up &= chosen.has_size_limit or "value_rows" not in needs[1:]
        return chosen((request.cases.profile.prevalence or 0) > 0.5, best(needs[1:], may_give_up))

    first = best(request.needs, may_give_up=True)
    return [first, best(request.needs, may_give_up=False)] if has_size_limit(first) else [first]


def _pays_to_tally(request: Request, dialect: Dialect) -> bool:
    cases, first = request.cases, request.cases.profile.first_rows
    is_large = first is not None and first.rows == TUNING.sample_rows
    is_plain = cases.numbers == ["score"] and not request.baseline and not cases.features.columns
    is_offered = "first_rows" not in request.needs and "tallies" in dialect.plans
    return is_large and is_plain and is_offered and not _has_many_scores(request)
