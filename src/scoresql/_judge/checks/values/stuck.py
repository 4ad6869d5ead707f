"""Has one value taken over, in a part of all rows or in a whole segment?"""

from collections.abc import Iterator

import numpy as np

from scoresql._judge.bands import Array
from scoresql._judge.changes import angles, changes, share_series
from scoresql._judge.claims import about, broken
from scoresql._judge.findings import Finding, Standard, capped
from scoresql._judge.history import History
from scoresql._judge.runs import LONGEST_RUN, odd_run
from scoresql._judge.segments import STUCK, Segments
from scoresql._judge.values import FEWEST_ROWS

# One value has taken over once it has gained so many times the limit of the rows. Among few values,
# such as hours or counts, that happens to populations too, so it takes more.
_GAIN, _GAIN_AMONG_FEW = 2, 30

_TAKEN_OVER = broken(
    "{subject} is about {value:number} in {share:%} of the rows{since:since}, "
    "against a usual {usual:%}",
    "stuck_value",
)
_STUCK = broken(
    "{subject} is {value} in every row{segment:for} since {since} ({segment.share:%} of the rows)",
    "stuck_value",
)


def in_all_rows(history: History, standard: Standard, feature: str | None) -> Finding | None:
    values, least = history.values[feature], history.least_days
    days = np.flatnonzero(values.sizes)[-2 * LONGEST_RUN :]
    if len(days) <= least:
        return None
    rows, sizes = values.rows[days].astype(float), values.sizes[days]

    # Such as the month: it has one value a day by nature.
    if np.median((rows.max(1) / sizes)[: max(least, len(days) // 4)]) > 0.95:
        return None

    def shares(chosen: Array | slice) -> Array:
        return np.asarray(rows[chosen].sum(0) / sizes[chosen].sum())

    usual = angles(shares(slice(max(least, len(days) // 2))), np.ones(1))
    excess = angles(rows, sizes[:, None]) - usual
    for band in {int((sizes[-count:] @ excess[-count:]).argmax()) for count in (1, 5)}:
        if excess[-1, band] ** 2 * sizes[-1] < 1:
            continue
        for change in changes(share_series(rows[:, band], sizes), least, standard, len(usual)):
            before, after = shares(change.usual.places), shares(change.now.places)
            was, now = before[band], after[band]
            is_discrete = values.is_one_value[days[change.usual.places], band].mean() > 0.5
            is_zero = values.means[days[-1], band] == 0 and now > 2 * was
            gain = _GAIN_AMONG_FEW if is_discrete and was > now / 10 and not is_zero else _GAIN
            # A population that moves fills other bands too.
            elsewhere = np.delete(after - before, band).max(initial=0)
            if now - was < max(gain * standard.limits.values, 3 * elsewhere) or not change.is_step:
                continue
            # A default value takes its rows from all bands alike, where a shift empties one end.
            others = np.delete([before / (1 - was), after / max(1e-9, 1 - now)], band, 1)
            noise = np.sqrt(others[0] / sizes[change.now.places].sum()).sum()
            is_shift = np.abs(others[0] - others[1]).sum() - noise > now - was
            if is_shift and not values.is_one_value[days[-1], band]:
                continue
            # Rows may come in clusters of one value, which then lies in another band each time.
            is_odd = excess.max(1) > np.maximum(change.shift / 2, 2.25 / np.sqrt(sizes))
            is_odd[change.first - 1], is_odd[change.first :] = False, True
            run = odd_run(is_odd, sizes > 0, least, change.shift * np.sqrt(sizes) > 5)
            if run and (now - was) * sizes[run.days].sum() >= FEWEST_ROWS:
                # A timetable or a price list gives a column lumps, which come and go.
                is_plain = now - was > 0.3 or is_zero or not _is_lumpy(before)
                status = capped(run.status, is_plain and sizes[run.days].mean() >= FEWEST_ROWS)
                since = history.start_of_day(days[change.first])
                figures = {"value": values.means[days[-1], band], "share": now, "usual": was}
                claim = _TAKEN_OVER(**about(feature), **figures, since=since)
                return Finding(status, claim, now, was, since, 10 * now)
    return None


def _is_lumpy(shares: Array) -> bool:
    """Do neighbouring bands differ much? One peak, as at 0, does not count."""
    others = np.delete(shares, shares.argmax())
    others = others[others > 0]
    return bool(len(others) < 5 or np.abs(np.diff(others, 2)).sum() > 0.6 * others.sum())


def inside(history: History, segments: Segments, feature: str | None) -> Iterator[Finding]:
    """Far more rows in a row have one value than ever before. One old spell does not count."""
    if not (profile := segments.profile(feature)):
        return
    # On a day when the other rows have that value too, nothing is the matter with the segment.
    is_varied = np.fmin.reduce(profile.lowest, 1) < np.fmax.reduce(profile.highest, 1)
    is_judged, is_one = (profile.filled > 0) & is_varied[:, None], profile.lowest == profile.highest
    for column in np.flatnonzero((is_judged & is_one)[-7:, :-1].any(0)):
        days = np.flatnonzero(is_judged[:, column])
        filled = profile.filled[days, column]
        values = np.where(is_one[days, column], profile.lowest[days, column], np.nan)
        # Of each spell of days with one value. Any other day is a spell without rows.
        firsts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
        *earlier, rows = np.add.reduceat(filled * np.isfinite(values), firsts)
        run = days[firsts[-1] :]
        is_enough = rows >= (FEWEST_ROWS / 2 if len(run) > 1 else 50)
        if len(earlier) < history.least_days or len(run) > LONGEST_RUN or not is_enough:
            continue
        # Such as the rainfall 0: the segment often has that value all day.
        was_so = (is_one[:, column] & (profile.lowest[:, column] == values[-1]))[: run[0]]
        before = profile.filled[: run[0], column]
        if np.nansum(before * was_so) - max(earlier) > 0.1 * np.nansum(before):
            continue
        is_rare = rows >= 3 * sorted(earlier)[-2]
        if numbers := history.values.get(feature):
            # Rows come in clusters of one value, but those do not last for days.
            chance = numbers.share_near(values[-1], run[0]) ** (len(run) - 1)
            is_rare |= chance < 0.01 and len(run) > max(2, np.sort(np.diff(firsts))[-2])
        else:
            is_rare &= sum(earlier) < 0.05 * filled[: firsts[-1]].sum()
        if is_rare:
            segment, since = segments.segment(column, run, STUCK), history.start_of_day(run[0])
            value = f"{values[-1] + 0:,.6g}" if numbers else "the same"
            claim = _STUCK(**about(feature), value=value, segment=segment, since=since)
            yield Finding(
                capped("fail", segment.is_large),
                claim,
                segment.share,
                0,
                since,
                20,
                segment=segment,
            )
