"""Which quotes a vendor owed that thins them. A quote is due by the fuller feed's clock, and not the vendor's.

A conflator may fire on a fixed grid, on a timer from its last send, or on one from the first change. Whichever it is,
it sends some quote that is at most one interval younger than the oldest that it holds back. Where it has not, the
last quote of that interval is owed. That counts the least that can have been lost, whatever the timer's phase.
Where the vendor's own stamps show a fixed grid, a quote is due at the grid's next instant, which finds nearly all.

The fuller feed has its own losses. So each tick of the vendor that matches nothing is a *credit*: it stands for one
owed quote between the same two matches.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tsrecon.checks.precision.delivered import delivered_precision
from tsrecon.checks.subsets.sides import (
    IGNORED,
    MATCHED,
    UNDECIDED,
    Marks,
    Side,
    in_time_order,
    is_quotes,
    marks_of,
    streams_of,
)
from tsrecon.engine.kernels import Array, at, inlined, kernel, wrapping_difference
from tsrecon.engine.spool import repeated
from tsrecon.feeds.parse.decimals import NO_NUMBER, as_floats
from tsrecon.settings.subset import Conflated, PriceChanges
from tsrecon.stamps.bounds import HIGHEST_NS
from tsrecon.tape import Block
from tsrecon.tape.run import Run

LEAST_SLACK_NS, SLACK_SHARE = 5_000_000, 20
"""Timers fire late and the fuller feed's stamps jitter, so an interval may be over by this much, or by a twentieth."""
ON_GRID = 0.95
"""A timer keeps to a grid if this share of the vendor's stamps show it."""
_NONE = -1
_HELD, _CREDIT, _FIRST, _SECOND, _THIRD = range(5)
"""A stream's state: the tick that is held back, its credit, and what each kernel keeps besides."""


class Thinned(NamedTuple):
    """The unmatched ticks that were `owed`, in row order, and how many matches the rule does not call for."""

    owed: Array
    beyond: int


class _Timer(NamedTuple):
    """`phase_ns` is that of its grid on the fuller feed's clock, or `_NONE`."""

    interval_ns: int
    slack_ns: int
    phase_ns: int


def thinned(run: Run, side: Side, marks: Marks, rule: PriceChanges | Conflated, blur_ns: int) -> Thinned:
    """The fuller feed's stamps may be late by up to `blur_ns`, where it is conflated too."""
    streams, credits = run.once(streams_of), run.once(_credits, side)
    state = np.zeros((int(streams.max()) + 1, 5), np.int64)
    state[:, _HELD:_THIRD] = _NONE, 0, NO_NUMBER, NO_NUMBER
    timer = _timer(run, side, rule.interval_ns, blur_ns) if isinstance(rule, Conflated) else None
    found, counts = [], np.zeros(2, np.int64)
    for block, order in in_time_order(run, side.has):
        refs = np.arange(block.start, block.start + len(block))
        own = credits[slice(*credits.searchsorted([refs[0], refs[-1] + 1]))] - block.start
        columns = [refs, streams.take(block.lanes.read()), marks[block].read(), np.bincount(own, minlength=len(block))]
        columns += [block.ns.read()] if timer else prices_of(block, slice(None))
        in_order = [np.ascontiguousarray(column[order]) for column in columns]
        owed, counts[0] = np.empty(len(block), np.int64), 0
        if timer:
            _owed_by_interval(len(block), *in_order, *timer, state, owed, counts)
        else:
            _owed_by_price(len(block), *in_order, state, owed, counts)
        found.append(owed[: counts[0]].copy())
    is_left = (state[:, _HELD] != _NONE) & (state[:, _CREDIT] == 0)
    return Thinned(np.sort(np.concatenate([*found, state[is_left, _HELD]])), int(counts[1]))


def _timer(run: Run, side: Side, interval_ns: int, blur_ns: int) -> _Timer:
    """The grid is used if the vendor's stamps keep to it without being cut to it, and it held no quote for longer."""
    interval_ns = min(interval_ns, HIGHEST_NS // 4)
    slack_ns, soonest_ns = slack_for(run, side, interval_ns), side.reverse.lead_ns(0.01)
    if blur_ns:
        return _Timer(interval_ns, slack_ns + min(blur_ns, HIGHEST_NS // 4), _NONE)
    phases_ns = getattr(side.pair.sample, "ns" + side.reverse.suffix) % interval_ns
    angle = np.angle(np.exp(2j * np.pi * phases_ns / interval_ns).sum())
    offsets_ns = (phases_ns - int(angle / (2 * np.pi) * interval_ns) + interval_ns // 2) % interval_ns
    middle = np.argpartition(offsets_ns, len(offsets_ns) // 2)[len(offsets_ns) // 2]
    is_on_grid = (np.abs(offsets_ns - offsets_ns[middle]) <= slack_ns // 2).mean() >= ON_GRID
    is_fine = run.once(delivered_precision).step_ns(side.pair.code_of(side.lacks)) < slack_ns
    if is_on_grid and is_fine and side.reverse.lead_ns(0.99) - soonest_ns <= interval_ns + slack_ns // 2:
        return _Timer(interval_ns, slack_ns, (int(phases_ns[middle]) - soonest_ns) % interval_ns)
    return _Timer(interval_ns, slack_ns, _NONE)


def slack_for(run: Run, side: Side, interval_ns: int) -> int:
    step_ns = run.once(delivered_precision).step_ns(side.pair.code_of(side.has))
    return max(LEAST_SLACK_NS, interval_ns // SLACK_SHARE) + step_ns


def prices_of(block: Block, rows: Array | slice) -> list[Array]:
    """Bid and ask, or a trade's price twice, as integers that are equal where the decimals are."""
    roles = ("bid", "ask") if is_quotes(block.amounts) else ("price", "price")
    none = repeated(0, len(block))
    return [as_floats(block.amounts.get(role, none).take(rows)).view(np.int64) for role in roles]


def _credits(run: Run, side: Side) -> Array:
    """For each unmatched tick of the thinning vendor, the fuller feed's tick in the match before it. In row order."""
    if not side.reverse.unmatched:
        return np.zeros(0, np.int64)
    own_refs, counts = np.unique(np.concatenate(list(_matches_before(run, side.reverse))), return_counts=True)
    is_credited = np.zeros(run.tape.ticks, bool)
    is_credited[own_refs] = True
    found = []
    for batch in side.pair.matches():
        own = batch["ref" + side.reverse.suffix]
        rows = np.flatnonzero(is_credited[own])
        found.append(batch["ref" + side.suffix][rows].repeat(counts[own_refs.searchsorted(own[rows])]))
    return np.sort(np.concatenate(found))


def _matches_before(run: Run, side: Side) -> Iterator[Array]:
    streams, marks = run.once(streams_of), run.once(marks_of, side)
    latest = np.full(int(streams.max()) + 1, _NONE)
    for block, order in in_time_order(run, side.has):
        columns = (
            np.arange(block.start, block.start + len(block)),
            streams.take(block.lanes.read()),
            marks[block].read(),
        )
        found = np.empty(len(block), np.int64)
        yield found[
            : _latest_matches(len(block), *(np.ascontiguousarray(each[order]) for each in columns), latest, found)
        ]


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
def _settle(state: Array, stream: int, owed: Array, counts: Array) -> None:
    """The tick that is held back was due by now."""
    if state[stream, _HELD] != _NONE:
        if state[stream, _CREDIT]:
            state[stream, _CREDIT] -= 1
        else:
            owed[counts[0]] = state[stream, _HELD]
            counts[0] += 1
        state[stream, _HELD] = _NONE


@kernel
def _owed_by_price(
    count: int,
    refs: Array,
    streams: Array,
    marks: Array,
    credits: Array,
    bids: Array,
    asks: Array,
    state: Array,
    owed: Array,
    counts: Array,
) -> None:
    """The first quote at new prices is owed, unless any quote at those prices is matched."""
    for row in range(count):
        stream, mark = at(streams, row), at(marks, row)
        if mark > UNDECIDED:
            continue
        if at(bids, row) != state[stream, _FIRST] or at(asks, row) != state[stream, _SECOND]:
            _settle(state, stream, owed, counts)
            state[stream, _HELD] = at(refs, row)
            state[stream, _FIRST], state[stream, _SECOND] = at(bids, row), at(asks, row)
        if mark == MATCHED:
            counts[1] += state[stream, _HELD] == _NONE
            state[stream, _HELD], state[stream, _CREDIT] = _NONE, at(credits, row)


@kernel
def _owed_by_interval(
    count: int,
    refs: Array,
    streams: Array,
    marks: Array,
    credits: Array,
    ns: Array,
    interval_ns: int,
    slack_ns: int,
    phase_ns: int,
    state: Array,
    owed: Array,
    counts: Array,
) -> None:
    """The state has the stamps of the last two matches, and when the open interval began at the latest."""
    for row in range(count):
        stream, mark, now_ns = at(streams, row), at(marks, row), at(ns, row)
        if mark > UNDECIDED:
            continue
        if wrapping_difference(now_ns, state[stream, _THIRD]) > interval_ns + slack_ns:
            _settle(state, stream, owed, counts)
        if mark == MATCHED:
            counts[1] += 0 <= wrapping_difference(now_ns, state[stream, _SECOND]) < interval_ns - slack_ns
            state[stream, _FIRST], state[stream, _SECOND] = now_ns, state[stream, _FIRST]
            state[stream, _HELD], state[stream, _CREDIT] = _NONE, at(credits, row)
        else:
            if state[stream, _HELD] == _NONE:
                into_ns = (now_ns % interval_ns - phase_ns + slack_ns) % interval_ns - slack_ns
                state[stream, _THIRD] = wrapping_difference(now_ns, 0 if phase_ns == _NONE else max(into_ns, 0))
            state[stream, _HELD] = at(refs, row)
