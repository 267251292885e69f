"""Say what became of the ticks that have no link: the other feed lacks them, their own repeated them, or neither is
known."""

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.matching.alignment.costs import ONLY_A, ONLY_B, Costs, Prior
from tsrecon.matching.alignment.links import (
    A_START,
    A_STOP,
    AMBIGUOUS,
    B_START,
    B_STOP,
    GROUP,
    MISSING,
    REPEAT,
    Links,
    are_whole_groups,
    two_sided,
)
from tsrecon.matching.alignment.sides import COPY, OMITTED, UNKNOWN, Side, groups_of
from tsrecon.matching.alignment.timing import Timing, on_clock_of_a
from tsrecon.matching.contents import NO_AMOUNT

DISPUTED_TICKS = 8
"""If each feed has this many unlinked ticks at one place and time, neither was silent, and neither is said to lack."""
DISPUTED_RATIO = 2
"""Unless one has over this many times the other's there. Then the other lacks most of them, whichever those are."""


def settle_leftovers(
    a: Side, b: Side, links: Links, *, gaps: Array, costs: Costs, timing: Timing, prior: Prior
) -> None:
    """Leave each free tick MISSING, or mark it as a REPEAT or AMBIGUOUS.

    An id or the venue's stamp proves a loss by itself. Contents prove one only among ticks that are linked.
    """
    is_whole = are_whole_groups(gaps, a)
    for gap in two_sided(gaps if prior.are_related else gaps[~is_whole], DISPUTED_TICKS):
        _mark_disputed(a, b, links, gap, timing)
    is_unlinked = np.zeros(len(a.bounds) - 1, bool)
    is_unlinked[two_sided(gaps[is_whole])[:, GROUP]] = True

    for side, other, partners, edit in ((a, b, links.a, ONLY_A), (b, a, links.b, ONLY_B)):
        rows = np.flatnonzero(partners == MISSING)
        groups, repetition = groups_of(side, rows), side.repetition[rows]
        are_repeats = _follow_links(rows + groups, costs.are_repeats[groups, edit + repetition]) & ~is_unlinked[groups]
        are_repeats &= (np.diff(other.bounds) > 0)[groups]
        # An echo could as well be an event that the other feed drops on purpose, unless it is a snapshot's.
        is_unchanged = (side.tokens[rows] == side.tokens[rows - 1]) & (rows > side.bounds[groups])
        is_snapshot = is_unchanged & prior.tally.is_thinned(ONLY_A + ONLY_B - edit)
        partners[rows[are_repeats]] = np.where((repetition == COPY) | is_snapshot, REPEAT, AMBIGUOUS)[are_repeats]

        is_identified = (side.ids[rows] != UNKNOWN) | (side.stamps[rows] != UNKNOWN) & prior.stamps_identify
        is_surplus = prior.are_related & (np.diff(side.bounds) > DISPUTED_RATIO * np.diff(other.bounds))
        is_missing = is_identified | is_surplus[groups] & (~is_unchanged | (repetition == OMITTED))
        partners[rows[is_unlinked[groups] & ~is_missing]] = AMBIGUOUS
        # A tick that has lost its price may be any of the other feed's.
        blanks = rows[(side.prices[rows] == NO_AMOUNT) & ~is_identified & (partners[rows] == MISSING)]
        if len(blanks):
            priced = np.flatnonzero(other.prices != NO_AMOUNT).searchsorted(other.bounds)
            partners[blanks[np.diff(priced)[groups_of(side, blanks)] > 0]] = AMBIGUOUS


def _follow_links(rows: Array, are_repeats: Array) -> Array:
    """A mask of the repeats with only repeats between them and a link. What repeats a missing tick is missing too."""
    places = np.arange(len(rows))
    run_starts = np.maximum.accumulate(np.where(np.diff(rows, prepend=-2) > 1, places, 0))
    return np.maximum.accumulate(np.where(are_repeats, -1, places)) < run_starts


def _mark_disputed(a: Side, b: Side, links: Links, gap: Array, timing: Timing) -> None:
    """Mark as ambiguous the ticks that both feeds have in this gap at one time.

    Outages back to back leave a gap in both feeds too, but not at one time, so their ticks are missing.
    """
    ours, theirs = (
        _unlinked(a, links.a, slice(gap[A_START], gap[A_STOP])),
        _unlinked(b, links.b, slice(gap[B_START], gap[B_STOP])),
    )
    if min(len(ours), len(theirs)) < DISPUTED_TICKS:
        return
    links.a[ours] = links.b[theirs] = MISSING
    own_ns, other_ns = on_clock_of_a(timing, a.ns[ours], b.ns[theirs], beside=int(gap[A_START]))
    reach_ns = DISPUTED_RATIO * max(_usual_pause_ns(own_ns), _usual_pause_ns(other_ns))
    ours, theirs = ours[_are_among(own_ns, other_ns, reach_ns)], theirs[_are_among(other_ns, own_ns, reach_ns)]
    if min(len(ours), len(theirs)) >= DISPUTED_TICKS:
        for side, partners, rows, others in ((a, links.a, ours, theirs), (b, links.b, theirs, ours)):
            if len(rows) <= DISPUTED_RATIO * len(others):
                within = slice(rows[0], rows[-1])
                partners[within][(partners[within] == MISSING) & (side.repetition[within] == COPY)] = AMBIGUOUS
                partners[rows] = AMBIGUOUS


def _unlinked(side: Side, partners: Array, rows: slice) -> Array:
    """The unlinked ticks, without the missing copies: a feed that only repeats itself is as good as silent."""
    is_left_over = (partners[rows] == MISSING) & (side.repetition[rows] != COPY)
    return np.flatnonzero(is_left_over | (partners[rows] == AMBIGUOUS)) + rows.start


def _usual_pause_ns(ns: Array) -> int:
    """The median of the pauses between ticks, which neither a burst at one stamp nor an outage moves."""
    pauses_ns = np.sort(np.diff(np.unique(ns)))
    return int(pauses_ns[len(pauses_ns) // 2]) if len(pauses_ns) else 0


def _are_among(ns: Array, others_ns: Array, reach_ns: int) -> Array:
    """A mask of the stamps near one of the others; and of all between those, if that is most of them."""
    others_ns = np.sort(others_ns)
    after = others_ns.searchsorted(ns).clip(1, len(others_ns) - 1)
    is_near = np.minimum(np.abs(others_ns[after] - ns), np.abs(ns - others_ns[after - 1])) <= reach_ns
    is_between = np.maximum.accumulate(is_near) & np.maximum.accumulate(is_near[::-1])[::-1]
    return is_between if DISPUTED_RATIO * is_near.sum() > is_between.sum() else is_near
