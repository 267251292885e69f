"""Link the single ticks that one feed delivered out of turn, where that is likelier than two losses."""

from collections.abc import Callable

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.matching.alignment.bits import BIT, LIKELY, ONE_MATCH, SURE, all_bits_in
from tsrecon.matching.alignment.costs import MOVE, ONLY_A, ONLY_B, Costs
from tsrecon.matching.alignment.edits import ON_TIME
from tsrecon.matching.alignment.links import (
    A_START,
    AMBIGUOUS,
    B_START,
    MISSING,
    OUT_OF_TURN,
    Links,
    gaps_in,
    whole_groups,
)
from tsrecon.matching.alignment.out_of_turn import Moves, identities_of, joined_moves, take_out_of_turn
from tsrecon.matching.alignment.sides import Side, groups_of
from tsrecon.matching.alignment.timing import Timing, times_of

DISTANCE_COST = 3 * BIT
"""A move may be either way, and of about four octaves of distance. Within its octave, each place is as likely."""
RECOUNTS = 3
"""The costs of moves and of losses depend on each other's counts, so both are counted again until they settle."""


def link_moved_ticks(
    a: Side,
    b: Side,
    links: Links,
    *,
    unlinked: Array,
    changed: tuple[Array, Array],
    timing: Timing,
    recount: Callable[[Moves], Costs],
) -> Moves:
    """Weigh each free tick, and its nearest equal in the other feed, as one move against two losses.

    Each round frees further equals to meet. `recount` gives the costs anew, given the moves that are taken to be
    true. In the `unlinked` groups nothing is in turn, and so nothing is out of it. A tick that has a `changed`
    partner in its own place is no loss, so an equal that is off time as well cannot take it.
    """
    gaps, found = gaps_in(whole_groups(a, b), links), take_out_of_turn(links, *np.zeros((2, 0), np.int64))
    for _ in range(RECOUNTS):
        in_a, in_b, distances = _nearest_equals(a, b, links, gaps, unlinked)
        has_partner = np.isin(in_a, changed[0]) | np.isin(in_b, changed[1])
        time_costs, is_off_time = times_of(timing, a, in_a, in_b)
        # A tick that is held back is late by that very fact, so its skew is not held against it.
        worth = np.where(is_off_time, 0, (ON_TIME - time_costs).clip(min=0)) - all_bits_in(distances) - DISTANCE_COST
        worth += np.minimum(a.price_bits[in_a], b.price_bits[in_b]) + np.minimum(a.size_bits[in_a], b.size_bits[in_b])
        best = np.flatnonzero(~(has_partner & is_off_time))
        best = best[_is_best_for_its_tick(in_a[best], worth[best]) & _is_best_for_its_tick(in_b[best], worth[best])]
        if not len(best):
            break
        candidates = Moves(in_a[best], in_b[best], is_sure=is_off_time[best])
        found = joined_moves([found, _weighed(a, b, links, candidates, worth[best], recount=recount, earlier=found)])
        if (links.a[candidates.a] == MISSING).all():
            break
    return found


def _weighed(
    a: Side,
    b: Side,
    links: Links,
    candidates: Moves,
    worth: Array,
    *,
    recount: Callable[[Moves], Costs],
    earlier: Moves,
) -> Moves:
    in_a, in_b, is_off_time = candidates.a, candidates.b, candidates.is_sure
    groups, is_move = groups_of(a, in_a), np.ones(len(in_a), bool)
    margins = np.zeros(len(in_a), np.int64)
    for _ in range(RECOUNTS):
        links.a[in_a] = links.b[in_b] = np.where(is_move, OUT_OF_TURN, MISSING)
        bits = recount(joined_moves([earlier, Moves(in_a[is_move], in_b[is_move], is_off_time[is_move])])).bits
        losses = bits[groups, ONLY_A + a.repetition[in_a]] + bits[groups, ONLY_B + b.repetition[in_b]]
        margins = worth + losses - bits[groups, MOVE + is_off_time]
        if np.array_equal(is_move, margins > 0):
            break
        is_move = margins > 0
    is_kept = margins >= np.where(is_off_time, SURE, LIKELY)
    links.a[in_a] = links.b[in_b] = np.select([is_kept, margins > 0], [OUT_OF_TURN, AMBIGUOUS], MISSING)
    false_matches = int((ONE_MATCH >> (margins[is_kept] // BIT).clip(max=63)).sum())
    return Moves(in_a[is_kept], in_b[is_kept], is_sure=is_off_time[is_kept], false_matches=false_matches)


def _nearest_equals(a: Side, b: Side, links: Links, gaps: Array, unlinked: Array) -> tuple[Array, Array, Array]:
    """Free ticks of the two feeds that are equal and have no other equal between them, and how many ticks apart."""
    rows_a, rows_b = (np.flatnonzero(partners == MISSING) for partners in (links.a, links.b))
    ours, theirs = identities_of(a, rows_a), identities_of(b, rows_b)
    is_wanted = np.isin(ours, theirs) & ~np.isin(groups_of(a, rows_a), unlinked)
    rows_a, ours = rows_a[is_wanted], ours[is_wanted]
    gaps_b = gaps[gaps[:, B_START].searchsorted(rows_b, "right") - 1]
    places = np.concatenate([rows_a, gaps_b[:, A_START]])
    rows, identities = np.concatenate([rows_a, rows_b]), np.concatenate([ours, theirs])
    order = np.lexsort((places, identities))
    is_b = order >= len(rows_a)
    firsts = np.flatnonzero((identities[order][1:] == identities[order][:-1]) & (is_b[1:] != is_b[:-1]))
    of_a, of_b = order[firsts + is_b[firsts]], order[firsts + ~is_b[firsts]]
    return rows[of_a], rows[of_b], np.abs(places[of_a] - places[of_b]) + 1


def _is_best_for_its_tick(rows: Array, worth: Array) -> Array:
    order = np.lexsort((-worth, rows))
    is_best = np.zeros(len(rows), bool)
    is_best[order[np.diff(rows[order], prepend=-1) != 0]] = True
    return is_best
