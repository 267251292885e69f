"""How unusual a link's skew is beside those of the links around it.

A *residual* is the distance from a skew to the median of the three before it, or of the three after, whichever is
nearer. So an offset, a drift or a jump of a clock leaves it small. It costs -log p of one at least as large.
"""

from typing import NamedTuple

import numpy as np

from tsrecon.engine.kernels import Array, at, inlined, kernel, unsigned
from tsrecon.matching.alignment.bits import BIT, all_bits_in, bits_in
from tsrecon.matching.alignment.costs import COINCIDENCES, Prior
from tsrecon.matching.alignment.links import ALTERED, ANCHORED, MISSING, Links
from tsrecon.matching.alignment.sides import OMITTED, Side, groups_of

BINS, _BIN_WIDTH = 128, BIT // 2
"""Residuals are counted by half octaves."""
OFF_TIME_BINS = 4
"""A link is off time if its residual is four times that of nearly all the others."""
TAIL_SHARE = 0.001
"""What "nearly all" leaves out, in a long group."""
OWN_TIMING_TICKS = 64
"""A shorter group has too few links to be timed by its own, and is timed as the pair is."""
RESCORED_COST = 4 * BIT
"""Single ticks, and ticks that agree only in part, make poorer seeds than whole segments. Where they were needed, the
worst timed link in 16 is scored again."""
_QUARTER = 2
"""Stamps lose this many low bits, so that no difference of differences overflows."""


class Timing(NamedTuple):
    """`before` and `after` are the neighbours' skews at each of a's ticks, and `b_ns` are b's stamps.

    A group's `costs` and `off_time_from` are in the row that `rows` gives, by a residual's bin.
    """

    b_ns: Array
    before: Array
    after: Array
    rows: Array
    costs: Array
    off_time_from: Array


def measure_timing(a: Side, b: Side, links: Links, prior: Prior) -> tuple[Timing, Array]:
    """The timing, and the count of residuals in each bin.

    Links that are off time are freed, to be scored again. One whose skew lies between its neighbours' stays, so a clock
    that stands still does not free a whole stretch.
    """
    is_own = np.diff(a.bounds) >= OWN_TIMING_TICKS
    rows = is_own.cumsum() * is_own
    before, after = np.empty((2, len(a.ns)), np.int64)
    bins, counts = np.zeros(len(a.ns), np.uint8), np.zeros((int(is_own.sum()) + 1, BINS), np.int64)
    usual = prior.usual_skew_ns >> _QUARTER if prior.sending_delay_ns is None else 0
    _measure(len(a.ns), a, b.ns, links.a, usual, rows, before, after, bins, counts)
    residuals = counts.sum(axis=0)

    counts[0] = residuals if prior.residuals is None else prior.residuals
    at_least = counts[:, ::-1].cumsum(axis=1)[:, ::-1]
    totals = at_least[:, :1]
    shares = (at_least - COINCIDENCES) / np.maximum(totals, 1)
    is_untimed = totals[0, 0] <= COINCIDENCES
    shares[0] = 1 if is_untimed else shares[0]
    costs = -all_bits_in(np.maximum(np.maximum(shares, shares[0]), 1 / prior.ticks))
    off_time_from = (at_least > np.maximum(COINCIDENCES, TAIL_SHARE * totals)).sum(axis=1) + OFF_TIME_BINS
    off_time_from[0] = BINS if is_untimed else off_time_from[0]
    timing = Timing(b.ns, before, after, rows, costs, np.maximum(off_time_from, off_time_from[0]))

    freed_from = timing.off_time_from[rows]
    weak = np.unique(groups_of(a, np.flatnonzero(links.notes & (ANCHORED | ALTERED))))
    freed_from[weak] = np.minimum(freed_from[weak], (costs < RESCORED_COST).sum(axis=1)[rows[weak]])
    suspects = np.flatnonzero(bins >= freed_from.min(initial=BINS))
    groups = groups_of(a, suspects)
    is_freed = bins[suspects] >= freed_from[groups]
    _free_with_equals(len(a.ns), suspects[is_freed], groups[is_freed], a, links)
    return timing, residuals


def times_of(timing: Timing, a: Side, in_a: Array, in_b: Array) -> tuple[Array, Array]:
    """What these links' skews cost, and whether each is off time."""
    bins = np.empty(len(in_a), np.int64)
    _bin_links(len(in_a), timing, a.ns, in_a, in_b, bins)
    rows = timing.rows[groups_of(a, in_a)]
    return timing.costs[rows, bins], bins >= timing.off_time_from[rows]


def on_clock_of_a(timing: Timing, a_ns: Array, b_ns: Array, *, beside: int) -> tuple[Array, Array]:
    """Stamps of the two feeds in one scale, going by the skew before one of a's ticks."""
    return a_ns >> _QUARTER, (b_ns >> _QUARTER) - timing.before[beside]


@inlined
def bin_of(timing: Timing, a_ns: Array, i: int, j: int) -> int:
    return _bin(_skew(a_ns, i, timing.b_ns, j), at(timing.before, i), at(timing.after, i))


@inlined
def is_later_in_b(timing: Timing, a_ns: Array, i: int, j: int) -> bool:
    return _skew(a_ns, i, timing.b_ns, j) > at(timing.before, i)


@inlined
def _bin(skew: int, before: int, after: int) -> int:
    return bits_in(min(abs(skew - before), abs(skew - after)) + 1) // _BIN_WIDTH


@inlined
def _skew(a_ns: Array, i: int, b_ns: Array, j: int) -> int:
    return (at(b_ns, j) >> _QUARTER) - (at(a_ns, i) >> _QUARTER)


@inlined
def _median(first: int, second: int, third: int) -> int:
    return max(min(first, second), min(max(first, second), third))


@inlined
def _is_reference(a: Side, partners: Array, row: int, start: int) -> bool:
    """Whether a link's skew counts for its neighbours. Among equal ticks only the first does: losses shift the rest."""
    if at(partners, row) < 0:
        return False
    return row == start or at(a.tokens, row) != at(a.tokens, row - 1) or at(a.repetition, row - 1) == OMITTED


@kernel
def _measure(
    _count: int,
    a: Side,
    b_ns: Array,
    partners: Array,
    usual: int,
    rows: Array,
    before: Array,
    after: Array,
    bins: Array,
    counts: Array,
) -> None:
    for group in range(len(a.bounds) - 1):
        start, stop = at(a.bounds, group), at(a.bounds, group + 1)
        first = second = third = usual
        references, row = 0, start
        while row < stop and references < 3:
            if _is_reference(a, partners, row, start):
                first, second, third = second, third, _skew(a.ns, row, b_ns, partners[row])
                references += 1
            row += 1
        first = second = third = _median(first, second, third)
        for row in range(start, stop):
            before[unsigned(row)] = _median(first, second, third)
            if _is_reference(a, partners, row, start):
                first, second, third = second, third, _skew(a.ns, row, b_ns, at(partners, row))
        first = second = third = _median(first, second, third)
        for row in range(stop - 1, start - 1, -1):
            after[unsigned(row)] = _median(first, second, third)
            if at(partners, row) >= 0:
                skew = _skew(a.ns, row, b_ns, at(partners, row))
                found = _bin(skew, at(before, row), at(after, row))
                is_between = (skew < at(before, row)) != (skew < at(after, row))
                bins[unsigned(row)] = 0 if is_between else found
                if _is_reference(a, partners, row, start):
                    first, second, third = second, third, skew
                    counts[unsigned(at(rows, group)), unsigned(found)] += references == 3


@kernel
def _free_with_equals(_count: int, freed: Array, groups: Array, a: Side, links: Links) -> None:
    for place in range(len(freed)):
        row = first = last = freed[place]
        if links.a[row] < 0:
            continue
        while first > a.bounds[groups[place]] and links.a[first - 1] >= 0 and a.tokens[first - 1] == a.tokens[row]:
            first -= 1
        while last + 1 < a.bounds[groups[place] + 1] and links.a[last + 1] >= 0 and a.tokens[last + 1] == a.tokens[row]:
            last += 1
        for equal in range(first, last + 1):
            links.b[links.a[equal]] = MISSING
            links.a[equal] = MISSING


@kernel
def _bin_links(count: int, timing: Timing, a_ns: Array, in_a: Array, in_b: Array, bins: Array) -> None:
    for link in range(count):
        bins[link] = bin_of(timing, a_ns, at(in_a, link), at(in_b, link))
