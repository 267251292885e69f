"""Which quotes are expected of a vendor that conflates, or sends only price changes. Times are the fuller feed's.

A conflator may fire on a fixed grid, on a timer from its last send, or on one from the first change. Whichever it is,
it sends some quote within one interval of the oldest that it holds back. Where it has not, the last quote of that
interval is expected, and missing. That counts the least that can have been lost, whatever the timer's phase. Where the
vendor's own stamps show a fixed grid, a quote is due at the grid's next instant, which finds nearly all losses.

The fuller feed has losses of its own. So each tick of the vendor that matches nothing is a *substitute*: it stands in
for one expected quote between the same two matches.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tsrecon.checks.precision.delivered import delivered_precision
from tsrecon.checks.subsets.directions import (
    IGNORED,
    LAST_EXPECTED,
    MATCHED,
    Direction,
    Marks,
    in_time_order,
    is_quotes,
    marks_of,
    positions_in,
    streams_of,
)
from tsrecon.engine.kernels import Array, at, inlined, kernel, wrapping_difference
from tsrecon.engine.spool import repeated
from tsrecon.feeds.parse.decimals import NO_NUMBER, as_floats
from tsrecon.settings.subset import Conflated, PriceChanges
from tsrecon.stamps.bounds import HIGHEST_NS
from tsrecon.tape import Block
from tsrecon.tape.run import Run

MIN_SLACK_NS, SLACK_SHARE = 5_000_000, 20
"""Timers fire late and the fuller feed's stamps jitter, so an interval may be over by this much, or by a twentieth."""
ON_GRID = 0.95
"""A timer keeps to a grid if this share of the vendor's stamps show it."""
_NONE = -1
# The columns of a stream's state. Both kernels keep the quote that is held back, and the substitutes that are left.
_HELD, _SUBSTITUTES = 0, 1
_BID, _ASK = 2, 3
"""For price changes: the current prices."""
_LAST_MATCH_NS, _MATCH_BEFORE_NS, _OPENED_NS = 2, 3, 4
"""For conflation: the stamps of the last two matches, and the latest that the open interval can have begun."""
_FIRST_STATE = (_NONE, 0, NO_NUMBER, NO_NUMBER, 0)
_FOUND, _OUTSIDE_RULE = 0, 1
"""The kernels' `counts`: of the expected ticks that they wrote, and of matches that the rule does not call for."""
_LONGEST_INTERVAL_NS = HIGHEST_NS // 4
"""Longer intervals are clipped, so that their sums do not overflow."""


class Thinned(NamedTuple):
    """The unmatched ticks that were `expected`, in row order, and how many matches the rule does not call for."""

    expected: Array
    outside_rule: int


class _Timer(NamedTuple):
    """A conflator's timer. `phase_ns` is that of its grid on the fuller feed's clock, or `_NONE` if it has none."""

    interval_ns: int
    slack_ns: int
    phase_ns: int


def thinned(
    run: Run, direction: Direction, marks: Marks, rule: PriceChanges | Conflated, other_interval_ns: int
) -> Thinned:
    """Play the fuller feed through the rule, and find the quotes that the vendor should have sent and did not.

    Where the fuller feed is conflated too, its stamps may be late by up to `other_interval_ns`.
    """
    streams, substitutes = run.once(streams_of), run.once(_substitutes, direction)
    state = np.tile(np.array(_FIRST_STATE, np.int64), (int(streams.max()) + 1, 1))
    timer = _timer(run, direction, rule.interval_ns, other_interval_ns) if isinstance(rule, Conflated) else None
    found, counts = [], np.zeros(2, np.int64)
    for block, order in in_time_order(run, direction.has):
        refs = np.arange(block.start, block.start + len(block))
        substitutes_after = np.bincount(positions_in(block, substitutes), minlength=len(block))
        columns = [refs, streams.take(block.lanes.read()), marks[block].read(), substitutes_after]
        columns += [block.ns.read()] if timer else prices_of(block, slice(None))
        in_order = [np.ascontiguousarray(column[order]) for column in columns]
        expected, counts[_FOUND] = np.empty(len(block), np.int64), 0
        if timer:
            _expected_by_interval(len(block), *in_order, *timer, state, expected, counts)
        else:
            _expected_by_price(len(block), *in_order, state, expected, counts)
        found.append(expected[: counts[_FOUND]].copy())
    is_left = (state[:, _HELD] != _NONE) & (state[:, _SUBSTITUTES] == 0)
    return Thinned(np.sort(np.concatenate([*found, state[is_left, _HELD]])), int(counts[_OUTSIDE_RULE]))


def _timer(run: Run, direction: Direction, interval_ns: int, other_interval_ns: int) -> _Timer:
    interval_ns = min(interval_ns, _LONGEST_INTERVAL_NS)
    slack_ns, own = slack_for(run, direction, interval_ns), direction.reverse
    if other_interval_ns:
        return _Timer(interval_ns, slack_ns + min(other_interval_ns, _LONGEST_INTERVAL_NS), _NONE)
    phases_ns = getattr(direction.pair.sample, "ns" + own.suffix) % interval_ns
    # Phases wrap round, so their median is taken about their circular mean.
    angle = np.angle(np.exp(2j * np.pi * phases_ns / interval_ns).sum())
    offsets_ns = (phases_ns - int(angle / (2 * np.pi) * interval_ns) + interval_ns // 2) % interval_ns
    median = np.argpartition(offsets_ns, len(offsets_ns) // 2)[len(offsets_ns) // 2]
    is_on_grid = (np.abs(offsets_ns - offsets_ns[median]) <= slack_ns // 2).mean() >= ON_GRID
    # Stamps that are truncated to the interval lie on a grid, whatever the timer does.
    has_fine_stamps = run.once(delivered_precision).step_ns(direction.pair.code_of(direction.lacks)) < slack_ns
    waits_one_interval = own.skew_spread_ns <= interval_ns + slack_ns // 2
    if is_on_grid and has_fine_stamps and waits_one_interval:
        return _Timer(interval_ns, slack_ns, (int(phases_ns[median]) - own.skew_ns(0.01)) % interval_ns)
    return _Timer(interval_ns, slack_ns, _NONE)


def slack_for(run: Run, direction: Direction, interval_ns: int) -> int:
    """How far an interval may seem to overrun, with the step of the fuller feed's stamps."""
    step_ns = run.once(delivered_precision).step_ns(direction.pair.code_of(direction.has))
    return max(MIN_SLACK_NS, interval_ns // SLACK_SHARE) + step_ns


def prices_of(block: Block, rows: Array | slice) -> list[Array]:
    """Bid and ask, or a trade's price twice, as integers that are equal where the decimals are."""
    roles = ("bid", "ask") if is_quotes(block.amounts) else ("price", "price")
    none = repeated(0, len(block))
    return [as_floats(block.amounts.get(role, none).take(rows)).view(np.int64) for role in roles]


def _substitutes(run: Run, direction: Direction) -> Array:
    """For each unmatched tick of the thinning vendor, the fuller feed's tick in the match before it. Sorted."""
    if not direction.reverse.unmatched:
        return np.zeros(0, np.int64)
    own_refs, counts = np.unique(np.concatenate(list(_matches_before(run, direction.reverse))), return_counts=True)
    has_substitute = np.zeros(run.tape.ticks, bool)
    has_substitute[own_refs] = True
    found = []
    for batch in direction.pair.matches():
        own = batch["ref" + direction.reverse.suffix]
        rows = np.flatnonzero(has_substitute[own])
        found.append(batch["ref" + direction.suffix][rows].repeat(counts[own_refs.searchsorted(own[rows])]))
    return np.sort(np.concatenate(found))


def _matches_before(run: Run, direction: Direction) -> Iterator[Array]:
    """For each unmatched tick of the vendor that `has`, the last matched tick before it in its stream."""
    streams, marks = run.once(streams_of), run.once(marks_of, direction)
    latest = np.full(int(streams.max()) + 1, _NONE)
    for block, order in in_time_order(run, direction.has):
        refs = np.arange(block.start, block.start + len(block))
        columns = (refs, streams.take(block.lanes.read()), marks[block].read())
        found = np.empty(len(block), np.int64)
        count = _latest_matches(len(block), *(np.ascontiguousarray(each[order]) for each in columns), latest, found)
        yield found[:count]


@kernel
def _latest_matches(count: int, refs: Array, streams: Array, marks: Array, latest: Array, found: Array) -> int:
    filled = 0
    for row in range(count):
        stream, mark = at(streams, row), at(marks, row)
        if mark == MATCHED:
            latest[stream] = at(refs, row)
        elif mark != IGNORED and latest[stream] != _NONE:
            found[filled] = latest[stream]
            filled += 1
    return filled


@inlined
def _fall_due(state: Array, stream: int, expected: Array, counts: Array) -> None:
    """The quote that is held back was not sent in time. Use up a substitute for it, or record it as expected."""
    if state[stream, _HELD] != _NONE:
        if state[stream, _SUBSTITUTES]:
            state[stream, _SUBSTITUTES] -= 1
        else:
            expected[counts[_FOUND]] = state[stream, _HELD]
            counts[_FOUND] += 1
        state[stream, _HELD] = _NONE


@kernel
def _expected_by_price(
    count: int,
    refs: Array,
    streams: Array,
    marks: Array,
    substitutes: Array,
    bids: Array,
    asks: Array,
    state: Array,
    expected: Array,
    counts: Array,
) -> None:
    """Expect the first quote at new prices, unless any quote at those prices is matched."""
    for row in range(count):
        stream, mark = at(streams, row), at(marks, row)
        if mark > LAST_EXPECTED:
            continue
        if at(bids, row) != state[stream, _BID] or at(asks, row) != state[stream, _ASK]:
            _fall_due(state, stream, expected, counts)
            state[stream, _HELD] = at(refs, row)
            state[stream, _BID], state[stream, _ASK] = at(bids, row), at(asks, row)
        if mark == MATCHED:
            counts[_OUTSIDE_RULE] += state[stream, _HELD] == _NONE
            state[stream, _HELD], state[stream, _SUBSTITUTES] = _NONE, at(substitutes, row)


@kernel
def _expected_by_interval(
    count: int,
    refs: Array,
    streams: Array,
    marks: Array,
    substitutes: Array,
    ns: Array,
    interval_ns: int,
    slack_ns: int,
    phase_ns: int,
    state: Array,
    expected: Array,
    counts: Array,
) -> None:
    """Expect the last quote of each interval in which none is matched.

    A match is outside the rule if it is the third within one interval, which no conflator sends.
    """
    for row in range(count):
        stream, mark, now_ns = at(streams, row), at(marks, row), at(ns, row)
        if mark > LAST_EXPECTED:
            continue
        if wrapping_difference(now_ns, state[stream, _OPENED_NS]) > interval_ns + slack_ns:
            _fall_due(state, stream, expected, counts)
        if mark == MATCHED:
            counts[_OUTSIDE_RULE] += (
                0 <= wrapping_difference(now_ns, state[stream, _MATCH_BEFORE_NS]) < interval_ns - slack_ns
            )
            state[stream, _LAST_MATCH_NS], state[stream, _MATCH_BEFORE_NS] = now_ns, state[stream, _LAST_MATCH_NS]
            state[stream, _HELD], state[stream, _SUBSTITUTES] = _NONE, at(substitutes, row)
        else:
            if state[stream, _HELD] == _NONE:
                into_ns = (now_ns % interval_ns - phase_ns + slack_ns) % interval_ns - slack_ns
                state[stream, _OPENED_NS] = wrapping_difference(now_ns, 0 if phase_ns == _NONE else max(into_ns, 0))
            state[stream, _HELD] = at(refs, row)
