import random
from fractions import Fraction

from hypothesis import strategies as st

from tests.support.cases import FIXED_TABLE, assert_rows, for_random, ratio, tables


def lift(sample, sign, cuts, ties):
    """Hands the blocks of equal scores out to the bins, in exact fractions."""
    blocks = {}
    for y, s, w in sorted(zip(sample.y, sample.s, sample.w, strict=True), key=lambda r: -r[1]):
        blocks.setdefault(s, [0, 0])[y] += Fraction(str(w))
    all_negatives, all_positives = (sum(block[y] for block in blocks.values()) for y in (0, 1))
    whole, tp, fp = all_negatives + all_positives, 0, 0
    for number, (low, high) in enumerate(zip([0, *cuts], cuts, strict=False), 1):
        start, positives, negatives, threshold = 0, 0, 0, None
        for score, (no, yes) in blocks.items():
            end = start + no + yes
            share = (min(end, high * whole) - max(start, low * whole)) / (no + yes)
            if ties == "keep":
                share = int(low * whole <= start < high * whole)
            if share > 0:
                positives, negatives = positives + share * yes, negatives + share * no
                threshold = sign * score
            start = end
        if threshold is None:
            continue
        tp, fp, total = tp + positives, fp + negatives, positives + negatives
        base = all_positives / whole
        row = {
            **{"bin": number, "depth": (tp + fp) / whole, "threshold": threshold, "total": total},
            **{"positives": positives, "negatives": negatives, "base_rate": base},
            **{"response_rate": positives / total, "lift": ratio(positives / total, base)},
            "cumulative_gain": ratio(tp, all_positives),
            "cumulative_lift": ratio(tp / (tp + fp), base),
            "ks": abs(tp / all_positives - fp / all_negatives) if sample.has_both else None,
        }
        yield sample.key | {k: None if v is None else float(v) for k, v in row.items()}


def test_agrees_with_exact_fractions(db):
    cuttings = st.sampled_from([1, 3, 10, ["0.01", "0.25"], ["0.5", "1"]])

    @for_random(
        db,
        tables(),
        cuttings,
        st.sampled_from(["share", "keep"]),
        fixed=[FIXED_TABLE, 3, "share"],
    )
    def check(table, cutting, ties):
        if isinstance(cutting, int):
            query = table.on(db).lift(cutting, ties=ties)
            cuts = [Fraction(i + 1, cutting) for i in range(cutting)]
        else:
            query = table.on(db).lift(depths=map(float, cutting), ties=ties)
            cuts = sorted({*map(Fraction, cutting), 1})
        wanted = [row for s in table.samples() for row in lift(s, table.sign, cuts, ties)]
        assert_rows(db.rows(query), wanted)


def test_waterfall_is_each_bins_rate_beside_the_base_rate(db):
    rows = db.rows(db.scores([1, 1, 1, 0, 0, 0], [6, 5, 4, 3, 2, 1]).waterfall(3))
    wanted = [
        {"bin": i + 1, "response_rate": r, "base_rate": 0.5} for i, r in enumerate([1, 0.5, 0])
    ]
    assert_rows(rows, wanted)


def test_rounded_weights_leave_no_lift_bin_with_a_negative_count(db):
    draw = random.Random(1)
    label = [int(draw.random() < 0.03) for _ in range(2000)]
    score, weight = [draw.random() for _ in label], [draw.random() for _ in label]
    rows = db.rows(db.scores(label, score, weight=weight).lift(200))
    assert min(row["positives"] for row in rows) == 0
