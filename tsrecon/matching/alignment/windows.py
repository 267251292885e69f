"""Find the cheapest edit path through each gap, and how sure each of its links is.

This is Needleman and Wunsch's alignment, in a band. One pass gives each cell's cheapest way to the end, and a second
its cheapest way from the start. Their sum is the cost of the best path through that cell. A link's *margin* is how
much more the best path costs that links its ticks otherwise. A link with too small a margin is ambiguous.
"""

from typing import NamedTuple

import numpy as np

from tsrecon.engine.kernels import Array, at, inlined, kernel
from tsrecon.matching.alignment.bits import BIT, IMPOSSIBLE, LIKELY, ONE_MATCH, SURE
from tsrecon.matching.alignment.costs import ONLY_A, ONLY_B
from tsrecon.matching.alignment.edits import Scoring, Window, is_identified, link_edit
from tsrecon.matching.alignment.links import (
    A_START,
    A_STOP,
    ALTERED,
    AMBIGUOUS,
    B_START,
    B_STOP,
    DOUBTFUL,
    GROUP,
    JOINED,
    MISSING,
    OFF_TIME,
    Links,
    lengths,
    tick_count,
)
from tsrecon.matching.alignment.sides import EVERY_PART, PRICE, SIZE, Side, differences

MAX_TICKS = 2048
"""Of a longer gap, such as an outage, only this many ticks at the two ends take part."""
BAND = 16
"""How far a path may stray beyond the diagonals through the gap's two corners."""
CELLS_A_TICK = 256
"""A gap that needs more cells than this for each tick is given up, which keeps time in step with the ticks."""

_TO_END, _FROM_START, _COST, _TAKEN_A, _TAKEN_B, _NOTES = range(6)
_PARTNER, _UNLINKED, _RELINKED = range(3)


class _Scratch(NamedTuple):
    """`outcomes` has, for each tick of a window, its partner's place, and the costs of the best paths that leave it
    unlinked and that give it another partner."""

    rows_a: Array
    rows_b: Array
    cells: Array
    outcomes_a: Array
    outcomes_b: Array


class _Band(NamedTuple):
    """The cells whose place in b, less their place in a, is from `low` to `high`."""

    low: int
    high: int
    width: int
    count_b: int


def link_windows(gaps: Array, scoring: Scoring, links: Links, *, withdraws_doubtful: bool) -> int:
    """Link along the cheapest path through each gap. Return the expected number of wrong choices, in `ONE_MATCH`."""
    rows_a, rows_b = np.empty((2, MAX_TICKS), np.int64)
    outcomes_a, outcomes_b = np.empty((2, MAX_TICKS, 3), np.int64)
    cells = np.empty((CELLS_A_TICK * min(tick_count(gaps), 2 * MAX_TICKS), 6), np.int32)
    scratch = _Scratch(rows_a, rows_b, cells, outcomes_a, outcomes_b)
    in_a, in_b = (count.clip(max=MAX_TICKS) for count in lengths(gaps))
    most_cells = int((in_a * np.minimum(in_b, CELLS_A_TICK)).sum())
    return _link_windows(most_cells, gaps, scoring, links, withdraws_doubtful, scratch)


@kernel
def _link_windows(
    _cells: int, gaps: Array, scoring: Scoring, links: Links, withdraws_doubtful: bool, scratch: _Scratch
) -> int:
    wrong_choices = 0
    for gap in range(len(gaps)):
        group, a_start, a_stop = gaps[gap, GROUP], gaps[gap, A_START], gaps[gap, A_STOP]
        count_a = _gather_free(links.a, a_start, a_stop, scratch.rows_a)
        count_b = _gather_free(links.b, gaps[gap, B_START], gaps[gap, B_STOP], scratch.rows_b)
        low, high = min(count_b - count_a, 0) - BAND, max(count_b - count_a, 0) + BAND
        band = _Band(low, high, min(high - low, count_b) + 1, count_b)
        if count_a == 0 or count_b == 0 or (count_a + 1) * band.width > CELLS_A_TICK * (count_a + count_b):
            continue
        inherited = 0
        if a_start > scoring.a.bounds[group]:
            inherited |= differences(scoring.a, a_start - 1, scoring.b, gaps[gap, B_START] - 1)
        if a_stop < scoring.a.bounds[group + 1]:
            inherited |= differences(scoring.a, a_stop, scoring.b, gaps[gap, B_STOP])
        window = Window(group, scratch.rows_a, scratch.rows_b, count_a, count_b, inherited)
        _backward_pass(scoring, window, band, scratch.cells)
        _follow_best_path(scoring, window, band, scratch)
        if withdraws_doubtful:
            _forward_pass(scoring, window, band, scratch)
        wrong_choices += _write_links(scoring, window, band, scratch, links)
    return wrong_choices


@inlined
def _gather_free(partners: Array, start: int, stop: int, rows: Array) -> int:
    surplus = -MAX_TICKS
    for row in range(start, stop):
        surplus += at(partners, row) == MISSING
    count = 0
    for row in range(start, stop):
        if at(partners, row) == MISSING:
            if count == MAX_TICKS // 2 and surplus > 0:
                surplus -= 1
            else:
                rows[count] = row
                count += 1
    return count


@inlined
def _first_place(band: _Band, place_a: int) -> int:
    return max(place_a + band.low, 0)


@inlined
def _last_place(band: _Band, place_a: int) -> int:
    return min(place_a + band.high, band.count_b)


@inlined
def _cell(band: _Band, place_a: int, place_b: int) -> int:
    return place_a * band.width + place_b - _first_place(band, place_a)


@inlined
def _to_end(band: _Band, cells: Array, place_a: int, place_b: int) -> int:
    is_in_band = _first_place(band, place_a) <= place_b <= _last_place(band, place_a)
    return cells[_cell(band, place_a, place_b), _TO_END] if is_in_band else IMPOSSIBLE


@inlined
def _skip_a(scoring: Scoring, window: Window, place: int) -> int:
    return scoring.costs[window.group, ONLY_A + at(scoring.a.repetition, at(window.rows_a, place))]


@inlined
def _skip_b(scoring: Scoring, window: Window, place: int) -> int:
    return scoring.costs[window.group, ONLY_B + at(scoring.b.repetition, at(window.rows_b, place))]


@inlined
def _backward_pass(scoring: Scoring, window: Window, band: _Band, cells: Array) -> None:
    for place_a in range(window.count_a, -1, -1):
        for place_b in range(_last_place(band, place_a), _first_place(band, place_a) - 1, -1):
            cell, has_a, has_b = _cell(band, place_a, place_b), place_a < window.count_a, place_b < window.count_b
            best, cost = IMPOSSIBLE if has_a or has_b else 0, IMPOSSIBLE
            if has_a:
                best = min(best, _skip_a(scoring, window, place_a) + _to_end(band, cells, place_a + 1, place_b))
            if has_b:
                best = min(best, _skip_b(scoring, window, place_b) + _to_end(band, cells, place_a, place_b + 1))
            if has_a and has_b:
                cost, taken_a, taken_b, notes = link_edit(scoring, window, place_a, place_b)
                if cost < IMPOSSIBLE // 2:
                    cells[cell, _TAKEN_A], cells[cell, _TAKEN_B], cells[cell, _NOTES] = taken_a, taken_b, notes
                    best = min(best, cost + _to_end(band, cells, place_a + taken_a, place_b + taken_b))
                else:
                    cost = IMPOSSIBLE
            cells[cell, _TO_END], cells[cell, _FROM_START], cells[cell, _COST] = best, IMPOSSIBLE, cost


@inlined
def _clear(outcomes: Array, count: int) -> None:
    for place in range(count):
        outcomes[place, _PARTNER] = MISSING
        outcomes[place, _UNLINKED] = outcomes[place, _RELINKED] = IMPOSSIBLE


@inlined
def _follow_best_path(scoring: Scoring, window: Window, band: _Band, scratch: _Scratch) -> None:
    """Note each tick's partner on the cheapest path. A tie goes to the link, so the later of equal ticks is left."""
    cells = scratch.cells
    _clear(scratch.outcomes_a, window.count_a)
    _clear(scratch.outcomes_b, window.count_b)
    place_a = place_b = 0
    while place_a < window.count_a and place_b < window.count_b:
        cell = _cell(band, place_a, place_b)
        if cells[cell, _COST] < IMPOSSIBLE:
            next_a, next_b = place_a + cells[cell, _TAKEN_A], place_b + cells[cell, _TAKEN_B]
            if cells[cell, _TO_END] == cells[cell, _COST] + _to_end(band, cells, next_a, next_b):
                scratch.outcomes_a[place_a, _PARTNER], scratch.outcomes_b[place_b, _PARTNER] = place_b, place_a
                place_a, place_b = next_a, next_b
                continue
        if cells[cell, _TO_END] == _skip_a(scoring, window, place_a) + _to_end(band, cells, place_a + 1, place_b):
            place_a += 1
        else:
            place_b += 1


@inlined
def _forward_pass(scoring: Scoring, window: Window, band: _Band, scratch: _Scratch) -> None:
    cells, outcomes_a, outcomes_b = scratch.cells, scratch.outcomes_a, scratch.outcomes_b
    cells[0, _FROM_START] = 0
    for place_a in range(window.count_a + 1):
        for place_b in range(_first_place(band, place_a), _last_place(band, place_a) + 1):
            cell = _cell(band, place_a, place_b)
            so_far = cells[cell, _FROM_START]
            if place_a < window.count_a:
                total = _reach(band, cells, place_a + 1, place_b, so_far + _skip_a(scoring, window, place_a))
                outcomes_a[place_a, _UNLINKED] = min(outcomes_a[place_a, _UNLINKED], total)
            if place_b < window.count_b:
                total = _reach(band, cells, place_a, place_b + 1, so_far + _skip_b(scoring, window, place_b))
                outcomes_b[place_b, _UNLINKED] = min(outcomes_b[place_b, _UNLINKED], total)
            if cells[cell, _COST] < IMPOSSIBLE:
                next_a, next_b = place_a + cells[cell, _TAKEN_A], place_b + cells[cell, _TAKEN_B]
                total = _reach(band, cells, next_a, next_b, so_far + cells[cell, _COST])
                if _is_rival(scoring.b, window.rows_b, place_b, outcomes_a[place_a, _PARTNER]):
                    outcomes_a[place_a, _RELINKED] = min(outcomes_a[place_a, _RELINKED], total)
                if _is_rival(scoring.a, window.rows_a, place_a, outcomes_b[place_b, _PARTNER]):
                    outcomes_b[place_b, _RELINKED] = min(outcomes_b[place_b, _RELINKED], total)


@inlined
def _reach(band: _Band, cells: Array, place_a: int, place_b: int, cost: int) -> int:
    """Note one way to a cell, and return the cost of the best whole path that comes that way."""
    if not _first_place(band, place_a) <= place_b <= _last_place(band, place_a):
        return IMPOSSIBLE
    cell = _cell(band, place_a, place_b)
    cells[cell, _FROM_START] = min(cells[cell, _FROM_START], cost)
    return cost + cells[cell, _TO_END]


@inlined
def _is_rival(side: Side, rows: Array, place: int, chosen: int) -> bool:
    """Whether this tick in place of the chosen one would change a figure. One with its contents and stamp would not."""
    if chosen < 0:
        return False
    row, other = at(rows, place), at(rows, chosen)
    return side.ns[row] != side.ns[other] or side.tokens[row] != side.tokens[other]


@inlined
def _margin(scoring: Scoring, window: Window, scratch: _Scratch, place_a: int, cell: int) -> int:
    """How much more the best path costs without this link, going by whichever of its ticks has less choice.

    A link with no rival partner is safe. A path may drop it for one that crosses it, but both are then right, and one
    was out of turn.
    """
    ours, theirs, best = scratch.outcomes_a, scratch.outcomes_b, scratch.cells[0, _TO_END]
    place_b = ours[place_a, _PARTNER]
    for_a = min(ours[place_a, _UNLINKED], ours[place_a, _RELINKED])
    for_b = min(theirs[place_b, _UNLINKED], theirs[place_b, _RELINKED])
    if min(for_a, for_b) == IMPOSSIBLE or scratch.cells[cell, _NOTES]:
        return max(for_a, for_b) - best
    as_two_losses = best + _skip_a(scoring, window, place_a) + _skip_b(scoring, window, place_b)
    unrivalled = min(ours[place_a, _RELINKED], theirs[place_b, _RELINKED], as_two_losses - scratch.cells[cell, _COST])
    return max(for_a, for_b, unrivalled) - best


@inlined
def _write_links(scoring: Scoring, window: Window, band: _Band, scratch: _Scratch, links: Links) -> int:
    cells, wrong_choices = scratch.cells, 0
    # Where a feed drops most ticks by design, equal rivals are the rule, and the likeliest one is taken.
    ordinary = max(min(LIKELY, scoring.costs[window.group, ONLY_A] - BIT), 0)
    for place_a in range(window.count_a):
        place_b = scratch.outcomes_a[place_a, _PARTNER]
        if place_b < 0:
            continue
        cell, i, j = _cell(band, place_a, place_b), window.rows_a[place_a], window.rows_b[place_b]
        notes = cells[cell, _NOTES]
        margin = _margin(scoring, window, scratch, place_a, cell)
        if scoring.is_prevailing and margin < SURE:
            # A quote that was sent just as the next one came is off time, and yet no later than the others.
            notes &= ~OFF_TIME
        is_kept = margin >= (SURE if notes & (OFF_TIME | EVERY_PART) else ordinary)
        # An id or a stamp vouches for the first of several fills, and not for a later one that is off time.
        if is_identified(scoring, i, j) and not (notes & JOINED and notes & OFF_TIME):
            is_kept = True
        elif is_kept and not notes & JOINED:
            wrong_choices += ONE_MATCH >> min(margin // BIT + 1, 63)
        if differences(scoring.a, i, scoring.b, j) & (PRICE | SIZE) and not notes & JOINED:
            notes |= ALTERED
            if not is_kept and margin >= LIKELY and not notes & OFF_TIME:
                is_kept, notes = True, notes | DOUBTFUL
        # Two ticks that differ, and are not even likely to be one, are two losses.
        withdrawn = MISSING if notes & ALTERED else AMBIGUOUS
        for place in range(place_a, place_a + cells[cell, _TAKEN_A]):
            links.a[window.rows_a[place]] = j if is_kept else withdrawn
            links.notes[window.rows_a[place]] = 0
        for place in range(place_b, place_b + cells[cell, _TAKEN_B]):
            links.b[window.rows_b[place]] = i if is_kept else withdrawn
        links.notes[i] = notes
    return wrong_choices
