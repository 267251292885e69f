"""Withdraw the links that chance could have made.

Any two tapes can be aligned somehow. Each link earns the bits that its ticks agree in, and pays for the ticks that
were passed over to reach it. Between related feeds that sum climbs, and between others it falls. As in BLAST, a
stretch ends where the sum has dropped too far below its best, and stands only if it climbed far enough.
"""

import numpy as np

from tsrecon.engine.kernels import Array, at, inlined, kernel
from tsrecon.matching.alignment.bits import BIT, ONE_MATCH, PROOF, bits_in
from tsrecon.matching.alignment.edits import Scoring, is_identified
from tsrecon.matching.alignment.links import AMBIGUOUS, JOINED, OUT_OF_TURN, Links
from tsrecon.matching.alignment.sides import COPY, OMITTED, PRICE, SIZE, Side, differences, same_id, same_stamp

RELATED_CREDIT = 8 * BIT
"""Where the feeds are known to hold the same events, a symbol of up to 16 ticks need prove nothing by itself."""
CHANGE_COST = 8 * BIT
"""Paid where a value begins to differ. Else ticks could be linked one for one, and keep what agrees by chance."""
THINNER_WEIGHT = 2
"""The fuller feed may have any ticks more, but the thinner should have few that it lacks, so those cost more."""


def withdraw_unproven(scoring: Scoring, links: Links, *, are_related: bool) -> tuple[Array, Array]:
    """Make the unproven links ambiguous, and return two figures for each group.

    Those are its whole score, and the chances that a neighbour looks like a linked tick, summed in `ONE_MATCH`.
    """
    scores, likeness = np.zeros((2, len(scoring.a.bounds) - 1), np.int64)
    _prove(len(links.a), scoring, links, -RELATED_CREDIT if are_related else PROOF, scores, likeness)
    return scores, likeness


@kernel
def _prove(_count: int, scoring: Scoring, links: Links, doubt: int, scores: Array, likeness: Array) -> None:
    a, b = scoring.a, scoring.b
    for group in range(len(a.bounds) - 1):
        a_start, a_stop, b_start, b_stop = a.bounds[group], a.bounds[group + 1], b.bounds[group], b.bounds[group + 1]
        if a_start == a_stop or b_start == b_stop:
            continue
        places = bits_in((a_stop - a_start) * (b_stop - b_start))
        next_a, next_b = a_start, b_start
        stretch_start = best_stop = a_start
        total = lowest = best = climb = alike = parts = 0
        for i in range(a_start, a_stop):
            j = at(links.a, i)
            if j < 0:
                continue
            # The ends of a group cost nothing to reach: `places` has paid for where a stretch lies.
            if (i > next_a or j > next_b) and next_a > a_start:
                total -= _passing_cost(scoring, links, next_a, i, next_b, j)
            lowest = min(lowest, total)
            if j >= next_b:
                earlier_parts, parts = parts, differences(a, i, b, j)
                worth = _worth(a, i, b, j, parts)
                if at(links.notes, i) & JOINED:
                    # Small sizes add up to one another too easily to count, and the join was one more thing to choose.
                    total, parts = total - BIT, earlier_parts
                total += worth - (CHANGE_COST if parts & ~earlier_parts else 0)
                alike += 0 if is_identified(scoring, i, j) else ONE_MATCH >> worth // BIT
            next_a, next_b = i + 1, j + 1
            while next_b < b_stop and at(links.b, next_b) == i:
                next_b += 1
            climb = max(climb, total - lowest)
            if total >= best:
                best, best_stop = total, next_a
            elif total < best - places - PROOF:
                _withdraw(scoring, links, best_stop if climb >= places + doubt else stretch_start, next_a)
                stretch_start, best_stop, lowest, best, climb = next_a, next_a, total, total, 0
        if climb < places + doubt:
            _withdraw(scoring, links, stretch_start, a_stop)
        scores[group], likeness[group] = total - places, alike


@inlined
def _worth(a: Side, i: int, b: Side, j: int, parts: int) -> int:
    """The bits that a link earns. The fuller feed knows better how rare a size is; either may show a price bouncing."""
    worth = 0 if parts & PRICE else min(at(a.price_bits, i), at(b.price_bits, j))
    if not parts & SIZE:
        worth += at(b.size_bits, j) if at(a.repetition, i) == COPY else at(a.size_bits, i)
    if same_stamp(a, i, b, j):
        worth += min(at(a.stamp_bits, i), at(b.stamp_bits, j))
    return worth + (PROOF if same_id(a, i, b, j) else 0)


@inlined
def _passing_cost(scoring: Scoring, links: Links, a_start: int, a_stop: int, b_start: int, b_stop: int) -> int:
    """The cost of skipping these ticks. Repeats, OMITTED ticks and those linked out of turn are free."""
    passed_a = passed_b = 0
    for row in range(a_start, a_stop):
        is_new = at(scoring.a.tokens, row) != at(scoring.a.tokens, row - 1) and at(scoring.a.repetition, row) != OMITTED
        passed_a += is_new and at(links.a, row) != OUT_OF_TURN
    for row in range(b_start, b_stop):
        passed_b += at(links.b, row) != OUT_OF_TURN and at(scoring.b.repetition, row) < COPY
    cost = bits_in(passed_a + 1) + BIT if passed_a else 0
    return cost + (THINNER_WEIGHT * (bits_in(passed_b + 1) + BIT) if passed_b else 0)


@inlined
def _withdraw(scoring: Scoring, links: Links, start: int, stop: int) -> None:
    """Make these links ambiguous, unless an id or a stamp identifies them. A join goes whole, with its first fill."""
    for i in range(start, stop):
        j = at(links.a, i)
        if j >= 0 and links.b[j] == i and not is_identified(scoring, i, j):
            _mark_ambiguous(links.a, i, j)
            _mark_ambiguous(links.b, j, i)


@inlined
def _mark_ambiguous(partners: Array, row: int, partner: int) -> None:
    while row < len(partners) and partners[row] == partner:
        partners[row] = AMBIGUOUS
        row += 1
