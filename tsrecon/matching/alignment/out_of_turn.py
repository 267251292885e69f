"""Link the ticks that one feed delivered in another order, and mark the stretches that it sent again."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.spans import numbers_in
from tsrecon.matching.alignment.bits import BIT, LIKELY, ONE_MATCH, SURE, all_bits_in
from tsrecon.matching.alignment.costs import MOVE, ONLY_A, ONLY_B, Costs
from tsrecon.matching.alignment.links import (
    A_START,
    ALTERED,
    AMBIGUOUS,
    B_START,
    JOINED,
    MISSING,
    OUT_OF_TURN,
    REPEAT,
    Links,
    gaps_in,
    two_sided,
    whole_groups,
)
from tsrecon.matching.alignment.runs import IN_A, IN_B, LENGTH, proven_runs
from tsrecon.matching.alignment.seeds import NGRAMS
from tsrecon.matching.alignment.sides import COPY, EVERY_PART, UNKNOWN, Side, bits_of, groups_of
from tsrecon.matching.alignment.steps import ON_TIME
from tsrecon.matching.alignment.timing import Timing, times_of
from tsrecon.matching.contents import EXPONENT_BITS

DISTANCE_COST = 3 * BIT
"""A move may be either way, and of about four octaves of distance. Within its octave, each place is as likely."""
RECOUNTS = 3
"""Moves and losses are priced by each other's counts, so they are counted again until those have settled."""

_GROUP_WEIGHT = 0x61C8864680B583EB


@dataclass(frozen=True, eq=False)
class Moves:
    """Links out of turn. `false_matches` is how many are expected to be wrong, in `ONE_MATCH`."""

    a: Array
    b: Array
    is_sure: Array
    false_matches: int = 0


def _taken(links: Links, in_a: Array, in_b: Array) -> Moves:
    links.a[in_a] = links.b[in_b] = OUT_OF_TURN
    return Moves(in_a, in_b, is_sure=np.ones(len(in_a), bool))


def _identities(side: Side, rows: Array) -> Array:
    """Equal for ticks of one group that agree in every part."""
    units = side.prices[rows] + (side.sizes[rows] << EXPONENT_BITS)
    return side.tokens[rows] + units + groups_of(side, rows) * _GROUP_WEIGHT


def link_identified(a: Side, b: Side, links: Links, *, stamps_identify: bool, takes_surplus: bool) -> Moves:
    """Link the free ticks that agree in every part, an id or the venue's stamp among them, wherever they stand.

    Where one feed has more such ticks than the other, only the order can choose. So they wait for `takes_surplus`.
    """

    def in_order(side: Side, partners: Array) -> tuple[Array, Array]:
        rows = np.flatnonzero(partners == MISSING)
        rows = rows[(side.ids[rows] != UNKNOWN) | (side.stamps[rows] != UNKNOWN) & stamps_identify]
        identities = _identities(side, rows)
        order = np.argsort(identities, kind="stable")
        return rows[order], identities[order]

    (rows_a, ours), (rows_b, theirs) = in_order(a, links.a), in_order(b, links.b)
    own_first, their_first = theirs.searchsorted(theirs), ours.searchsorted(theirs)
    own_count = theirs.searchsorted(theirs, "right") - own_first
    their_count = ours.searchsorted(theirs, "right") - their_first
    occurrence = np.arange(len(theirs)) - own_first
    is_linked = occurrence < their_count if takes_surplus else own_count == their_count
    return _taken(links, rows_a[(their_first + occurrence)[is_linked]], rows_b[is_linked])


def link_moved_stretches(a: Side, b: Side, links: Links) -> Moves:
    """A proven run of free ticks was held back if the other feed's are free too, and sent again if those are linked."""
    found = []
    for ours, theirs, own, other in ((a, b, links.a, links.b), (b, a, links.b, links.a)):
        in_ours, in_theirs, is_inner = _runs_elsewhere(ours, theirs, own)
        is_repeat = other[in_theirs] >= 0
        found.append(_take_earlier_copies(ours, own, other, in_ours[is_repeat], in_theirs[is_repeat], is_a=ours is a))
        is_free = (other[in_theirs] == MISSING) & is_inner
        in_ours, in_theirs = in_ours[is_free], in_theirs[is_free]
        in_ours, first = np.unique(in_ours, return_index=True)
        found.append(_taken(links, *((in_ours, in_theirs[first]) if ours is a else (in_theirs[first], in_ours))))
    return joined_moves(found)


def _take_earlier_copies(ours: Side, own: Array, other: Array, copies: Array, partners: Array, *, is_a: bool) -> Moves:
    """Of two copies, the later is the repeat, whichever of them the order had linked."""
    copies, first = np.unique(copies, return_index=True)
    partners, linked = partners[first], other[partners[first]]
    is_earlier = (copies < linked) & (ours.tokens[copies] == ours.tokens[linked])
    is_earlier &= own.take(linked + 1, mode="clip") != partners
    own[np.where(is_earlier, linked, copies)] = REPEAT
    copies, partners = copies[is_earlier], partners[is_earlier]
    own[copies] = other[partners] = OUT_OF_TURN
    return Moves(*((copies, partners) if is_a else (partners, copies)), is_sure=np.zeros(len(copies), bool))


@contextmanager
def weak_links_set_aside(a: Side, b: Side, links: Links) -> Iterator[None]:
    """Ticks that changed places look like changed values, and a replayed tick like its original. Such a link holds
    only if neither of its ticks finds a better."""
    in_a = np.concatenate([np.flatnonzero(links.notes & ALTERED), _replayed(a), links.b[_replayed(b)]])
    in_a = np.unique(in_a[in_a >= 0])
    in_a = in_a[(links.a[in_a] >= 0) & (links.notes[in_a] & JOINED == 0)]
    in_a = in_a[links.b[links.a[in_a]] == in_a]
    in_b = links.a[in_a]
    links.a[in_a] = links.b[in_b] = MISSING
    yield
    are_left = np.isin(links.a[in_a], (MISSING, AMBIGUOUS)) & np.isin(links.b[in_b], (MISSING, AMBIGUOUS))
    links.a[in_a[are_left]], links.b[in_b[are_left]] = in_b[are_left], in_a[are_left]


def _replayed(side: Side) -> Array:
    """The copies that do not follow their original within one venue's stamp."""
    rows = np.flatnonzero(side.novelty == COPY)
    return rows[side.stamps[rows] != side.stamps[rows - 1]]


def _runs_elsewhere(ours: Side, theirs: Side, partners: Array) -> tuple[Array, Array, Array]:
    """The ticks of proven runs that lie in long stretches of our free ticks, and anywhere in their group.

    With a mask of those that are not among equal ticks at an end of their run, where either feed may have lost one.
    """
    rows = np.flatnonzero(partners == MISSING)
    starts = np.flatnonzero(np.diff(rows + groups_of(ours, rows), prepend=-2) > 1)
    counts = np.diff(starts, append=len(rows))
    rows = rows[np.repeat(counts >= NGRAMS[0], counts)]
    bounds, groups = rows.searchsorted(ours.bounds), np.arange(len(ours.bounds) - 1)
    spans = np.column_stack([groups, bounds[:-1], bounds[1:], theirs.bounds[:-1], theirs.bounds[1:]])
    if not len(spans := two_sided(spans, NGRAMS[0])):
        return rows[:0], rows[:0], np.zeros(0, bool)
    runs = proven_runs(spans, ours.tokens[rows], theirs.tokens, bits_of(theirs, EVERY_PART), ngram=NGRAMS[0])
    counts = runs[:, LENGTH]
    in_ours, in_theirs = rows[numbers_in(runs[:, IN_A], counts)], numbers_in(runs[:, IN_B], counts)
    tokens, is_inner = ours.tokens[in_ours], np.ones(len(in_ours), bool)
    equals = np.cumsum(np.diff(tokens, prepend=tokens[:1]) != 0)
    for ends, outward in ((counts.cumsum() - counts, -1), (counts.cumsum() - 1, 1)):
        goes_on = ours.tokens.take(in_ours[ends] + outward, mode="clip") == tokens[ends]
        goes_on |= theirs.tokens.take(in_theirs[ends] + outward, mode="clip") == tokens[ends]
        is_inner &= ~(np.repeat(goes_on, counts) & (equals == np.repeat(equals[ends], counts)))
    return in_ours, in_theirs, is_inner


def link_moved_ticks(
    a: Side, b: Side, links: Links, *, unlinked: Array, timing: Timing, recount: Callable[[Moves], Costs]
) -> Moves:
    """Weigh each free tick, and its nearest equal in the other feed, as one move against two losses.

    Each round frees further equals to meet. `recount` prices the steps anew, given the moves that are taken to be
    true. In the `unlinked` groups nothing is in turn, and so nothing is out of it.
    """
    gaps, found = gaps_in(whole_groups(a, b), links), _taken(links, *np.zeros((2, 0), np.int64))
    for _ in range(RECOUNTS):
        candidates = _nearest_equals(a, b, links, gaps, unlinked)
        if not len(candidates[0]):
            break
        more = _weighed(a, b, links, *candidates, timing, recount=recount, earlier=found)
        found = joined_moves([found, more])
        if (links.a[candidates[0]] == MISSING).all():
            break
    return found


def _weighed(
    a: Side,
    b: Side,
    links: Links,
    in_a: Array,
    in_b: Array,
    distances: Array,
    timing: Timing,
    *,
    recount: Callable[[Moves], Costs],
    earlier: Moves,
) -> Moves:
    time_costs, is_off_time = times_of(timing, a, in_a, in_b)
    # A tick that is held back is late by that very fact, so its skew is not held against it.
    worth = np.where(is_off_time, 0, (ON_TIME - time_costs).clip(min=0)) - all_bits_in(distances) - DISTANCE_COST
    worth += np.minimum(a.price_bits[in_a], b.price_bits[in_b]) + np.minimum(a.size_bits[in_a], b.size_bits[in_b])
    is_best = _is_best_for_its_tick(in_a, worth) & _is_best_for_its_tick(in_b, worth)
    in_a, in_b, worth, is_off_time = in_a[is_best], in_b[is_best], worth[is_best], is_off_time[is_best]

    groups, is_move = groups_of(a, in_a), np.ones(len(in_a), bool)
    margins = np.zeros(len(in_a), np.int64)
    for _ in range(RECOUNTS):
        links.a[in_a] = links.b[in_b] = np.where(is_move, OUT_OF_TURN, MISSING)
        bits = recount(joined_moves([earlier, Moves(in_a[is_move], in_b[is_move], is_off_time[is_move])])).bits
        losses = bits[groups, ONLY_A + a.novelty[in_a]] + bits[groups, ONLY_B + b.novelty[in_b]]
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
    ours, theirs = _identities(a, rows_a), _identities(b, rows_b)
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


def joined_moves(parts: list[Moves]) -> Moves:
    columns = (np.concatenate([getattr(part, name) for part in parts]) for name in ("a", "b", "is_sure"))
    return Moves(*columns, false_matches=sum(part.false_matches for part in parts))
