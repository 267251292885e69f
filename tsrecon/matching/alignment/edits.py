"""The cost of linking the next tick of each feed: as equals, as one event with a changed value, or as joined fills.

Costs are against the path that leaves the ticks unlinked, so what two ticks agree in comes off.
"""

from typing import NamedTuple

from tsrecon.engine.kernels import Array, at, inlined
from tsrecon.feeds.parse.decimals import value_of
from tsrecon.matching.alignment.bits import BIT, IMPOSSIBLE
from tsrecon.matching.alignment.costs import (
    JOIN,
    ONLY_A,
    ONLY_B,
    OTHER_ID,
    OTHER_PRICE,
    OTHER_SIZE,
    OTHER_STAMP,
    SENT_ANYWAY,
)
from tsrecon.matching.alignment.fills import fills_of, have_price, is_average_price
from tsrecon.matching.alignment.links import ADDS_UP, AVERAGED, HAS_REPEATS, JOINED, OFF_TIME
from tsrecon.matching.alignment.sides import (
    COPY,
    ID,
    OMITTED,
    PRICE,
    SIZE,
    STAMP,
    Side,
    differences,
    same_id,
    same_stamp,
)
from tsrecon.matching.alignment.timing import Timing, bin_of
from tsrecon.matching.records import SHARED_SIZE

ON_TIME = 8 * BIT
"""Credited to equal ticks whose skew is ordinary, so that ordinary jitter never parts them."""


class Scoring(NamedTuple):
    """`costs` are by group and edit. The scales turn a group's prices and sizes from b's unit into a's.

    With `is_prevailing`, b's stamps are those that `prevailing` gave it.
    """

    a: Side
    b: Side
    timing: Timing
    costs: Array
    price_scales: Array
    size_scales: Array
    stamps_identify: bool
    is_prevailing: bool


class Window(NamedTuple):
    """The free ticks of one gap. `inherited` are the parts in which the links on either side of it differ too."""

    group: int
    rows_a: Array
    rows_b: Array
    count_a: int
    count_b: int
    inherited: int


@inlined
def is_identified(scoring: Scoring, i: int, j: int) -> bool:
    return same_id(scoring.a, i, scoring.b, j) or (scoring.stamps_identify and same_stamp(scoring.a, i, scoring.b, j))


@inlined
def link_edit(scoring: Scoring, window: Window, place_a: int, place_b: int) -> tuple[int, int, int, int]:
    """The cost of linking these two places, how many ticks that takes of each feed, and the link's notes."""
    a, b, costs, group = scoring.a, scoring.b, scoring.costs, window.group
    i, j = at(window.rows_a, place_a), at(window.rows_b, place_b)
    parts = differences(a, i, b, j)
    has_stamp = scoring.stamps_identify and same_stamp(a, i, b, j)
    # A join takes the place of a changed size, and so is tried only in a feed that joins at least as often.
    if parts & SIZE and costs[group, JOIN] <= costs[group, OTHER_SIZE]:
        cost, taken_a, taken_b, notes = _join_edit(scoring, window, place_a, place_b)
        if cost < IMPOSSIBLE:
            return cost, taken_a, taken_b, notes
    has_id = same_id(a, i, b, j) and not window.inherited & ID
    changed = parts & ~window.inherited
    if changed & PRICE and changed & SIZE and not has_id and not has_stamp:
        return IMPOSSIBLE, 1, 1, 0

    cost, notes = _time_cost(scoring, group, i, j)
    if has_id or has_stamp or changed & STAMP:
        # The skew of such a link is the thing that is measured, and no sign that the link is wrong.
        cost, notes = min(cost, ON_TIME), 0
    if not changed and not notes:
        cost -= ON_TIME
    cost += _omitted_cost(scoring, group, i, j)
    if has_id:
        return min(cost, 0), 1, 1, 0
    cost += costs[group, OTHER_ID] if changed & ID else 0
    cost += costs[group, OTHER_STAMP] if changed & STAMP else 0
    cost += costs[group, OTHER_PRICE] if changed & PRICE else 0
    cost += costs[group, OTHER_SIZE] if changed & SIZE else 0
    if has_stamp and changed and i + 1 < a.bounds[group + 1]:
        cost -= min(at(a.stamp_bits, i), at(a.stamp_bits, i + 1))
    return min(cost - _agreement(scoring, window, i, j, parts), IMPOSSIBLE), 1, 1, notes | changed


@inlined
def _time_cost(scoring: Scoring, group: int, i: int, j: int) -> tuple[int, int]:
    row, found = at(scoring.timing.rows, group), bin_of(scoring.timing, scoring.a.ns, i, j)
    return scoring.timing.costs[row, found], OFF_TIME if found >= at(scoring.timing.off_time_from, row) else 0


@inlined
def _omitted_cost(scoring: Scoring, group: int, i: int, j: int) -> int:
    is_omitted = at(scoring.a.repetition, i) == OMITTED or at(scoring.b.repetition, j) == OMITTED
    return scoring.costs[group, SENT_ANYWAY] if is_omitted else 0


@inlined
def _agreement(scoring: Scoring, window: Window, i: int, j: int, parts: int) -> int:
    """The bits that two ticks agree in. The window's shorter side weighs them, so equal rivals are worth the same."""
    if window.count_a <= window.count_b:
        price_bits, size_bits = at(scoring.a.price_bits, i), at(scoring.a.size_bits, i)
    else:
        price_bits, size_bits = at(scoring.b.price_bits, j), at(scoring.b.size_bits, j)
    return (0 if parts & PRICE else price_bits) + (0 if parts & SIZE else size_bits)


@inlined
def _join_edit(scoring: Scoring, window: Window, place_a: int, place_b: int) -> tuple[int, int, int, int]:
    """`link_edit` for one record against the fills that start at the other feed's tick, which has the smaller size."""
    a, b, costs, group = scoring.a, scoring.b, scoring.costs, window.group
    i, j = at(window.rows_a, place_a), at(window.rows_b, place_b)
    if min(a.volumes[i], b.volumes[j]) <= SHARED_SIZE:
        return IMPOSSIBLE, 1, 1, 0
    # Fills that do not add up, or are off time, are no join until the feed has been seen to join.
    is_usual = costs[group, JOIN] < costs[group, OTHER_SIZE] and a.prices[i] == b.prices[j]
    first_cost, first_notes = _time_cost(scoring, group, i, j)
    if first_notes and not is_usual and not is_identified(scoring, i, j):
        return IMPOSSIBLE, 1, 1, 0
    scale = scoring.size_scales[group]
    ours, theirs = value_of(a.volumes[i]), value_of(b.volumes[j]) * scale
    if ours < theirs:
        fills, adds_up, repeats = fills_of(a, window.rows_a, place_a, window.count_a, theirs)
        taken_a, taken_b, lost, repeated = fills, 1, costs[group, ONLY_B], costs[group, ONLY_A + COPY]
    else:
        fills, adds_up, repeats = fills_of(b, window.rows_b, place_b, window.count_b, ours / scale)
        taken_a, taken_b, lost, repeated = 1, fills, costs[group, ONLY_A], costs[group, ONLY_B + COPY]
    if fills < 2 or not (adds_up or is_usual):
        return IMPOSSIBLE, 1, 1, 0
    price_notes = _price_notes(scoring, group, i, j, taken_a, taken_b, repeats > 0)
    last_i, last_j = i + taken_a - 1, j + taken_b - 1
    # A price that is neither the fills' nor their average is a conflict, if an id or a stamp shows this to be a join.
    if price_notes == PRICE and (not is_identified(scoring, i, j) or differences(a, last_i, b, last_j) & STAMP):
        return IMPOSSIBLE, 1, 1, 0

    # The record may carry the id and the stamp of its first fill or of its last.
    changed = differences(a, i, b, j) & differences(a, last_i, b, last_j) & ~window.inherited
    if changed & STAMP:
        return IMPOSSIBLE, 1, 1, 0
    last_cost, last_notes = _time_cost(scoring, group, last_i, last_j)
    cost, notes = max(first_cost, last_cost), first_notes | last_notes
    if is_identified(scoring, i, j) and is_identified(scoring, last_i, last_j):
        cost, notes = min(cost, ON_TIME), 0
    if notes and not is_usual:
        return IMPOSSIBLE, 1, 1, 0
    cost += _omitted_cost(scoring, group, i, j) + _omitted_cost(scoring, group, last_i, last_j)
    # A join that is off time earns nothing for its further fills, or any that add up inside an outage would pay well.
    further_fills = (taken_a - 1) * costs[group, ONLY_A] + (taken_b - 1) * costs[group, ONLY_B]
    cost += costs[group, JOIN] + (further_fills if notes else -ON_TIME)
    if price_notes:
        cost, notes = cost + costs[group, OTHER_PRICE], notes | price_notes
    if repeats:
        cost, notes = cost + repeats * repeated, notes | HAS_REPEATS
    if adds_up:
        return cost - _agreement(scoring, window, i, j, 0), taken_a, taken_b, notes | JOINED | ADDS_UP
    return cost + lost, taken_a, taken_b, notes | JOINED


@inlined
def _price_notes(scoring: Scoring, group: int, i: int, j: int, taken_a: int, taken_b: int, has_repeats: bool) -> int:
    """No note if every fill has the record's price. Otherwise PRICE, with AVERAGED if it is their average."""
    a, b, scale = scoring.a, scoring.b, scoring.price_scales[group]
    if have_price(a, i, taken_a, b.prices[j]) and have_price(b, j, taken_b, a.prices[i]):
        return 0
    if taken_a > 1:
        is_average = is_average_price(b.trade_prices[j], scale, a, i, taken_a, has_repeats)
    else:
        is_average = is_average_price(a.trade_prices[i], 1 / scale, b, j, taken_b, has_repeats)
    return PRICE | AVERAGED if is_average else PRICE
