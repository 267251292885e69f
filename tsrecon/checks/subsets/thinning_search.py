"""Find how a vendor thins quotes, in the first ticks of the fuller feed's busiest streams.

A rule forbids some quotes and calls for others. It is confirmed by a permutation test: the vendor sends far fewer
forbidden quotes than it would by keeping as many at random. It must also send most of those that are called for.
"""

from dataclasses import dataclass

import numpy as np

from tsrecon.checks.subsets.directions import (
    LAST_EXPECTED,
    MATCHED,
    Direction,
    Marks,
    in_time_order,
    noun_of,
    streams_of,
)
from tsrecon.checks.subsets.expected import Expected, all_marks
from tsrecon.checks.subsets.row_search import SAMPLE_TICKS, pseudorandom_below
from tsrecon.checks.subsets.snapshots import sent_gaps
from tsrecon.checks.subsets.thinning import MIN_SLACK_NS, prices_of, slack_for
from tsrecon.engine.kernels import Array
from tsrecon.settings.subset import Conflated, PriceChanges
from tsrecon.tape.run import Run

MIN_BY_CHANCE, RARER = 20, 10
"""Chance must give at least 20 forbidden quotes, and the vendor 10 times fewer: odds of under 1 in 10⁶."""
MAX_OVERDUE = 0.25
"""The vendor may have faults too. If it lacks more than this share of the expected quotes, the rule is wrong."""
NEAR_BEST = 0.005
"""Two intervals fit equally well if their misfits differ by no more than this share of the vendor's quotes."""
ROUNDED_UP = 1.4
"""Of the intervals that fit best, the shortest is offered, or a rounder one up to this multiple of it."""
EDGE_SHARE = 20
"""A quote is a misfit only if it misses the interval by more than one part in this many."""
_ROUND_INTERVALS_NS = [
    hundredths * 10**power
    for hundredths in (100, 500, 200, 250, 300, 150, 400, 600, 750, 800, 125, 120)
    for power in range(5, 9)
]
"""From 10 ms to over a minute, the roundest first. Below that, jitter hides a timer."""


@dataclass(frozen=True)
class _Streams:
    """The fuller feed's ticks, by stream and then by time, and whether the vendor kept each."""

    streams: Array
    ns: Array
    has_moved: Array
    is_kept: Array

    def shuffled(self) -> Array:
        """`is_kept`, permuted at random within each stream."""
        return self.is_kept[np.lexsort((pseudorandom_below(np.full(len(self.ns), 2**23)), self.streams))]

    def spans_of_three_ns(self, is_kept: Array) -> Array:
        """From each kept tick to the next but one, sorted. Under any conflator that is an interval or more."""
        streams, ns = self.streams[is_kept], self.ns[is_kept]
        return np.sort(np.abs(ns[2:] - ns[:-2])[streams[2:] == streams[:-2]])

    def waits_ns(self) -> Array:
        """From the first of a streak of dropped ticks to the kept one that ends it, sorted: an interval at most."""
        kept = np.flatnonzero(self.is_kept)
        first, last = kept[:-1] + 1, kept[1:]
        return np.sort((self.ns[last] - self.ns[first])[self.streams[kept[:-1]] == self.streams[last]])


def thinning_rule(run: Run, expected: Expected) -> PriceChanges | Conflated | None:
    ticks = _busiest_streams(run, expected.direction, all_marks(run, expected))
    if np.count_nonzero(ticks.is_kept) < MIN_BY_CHANCE:
        return None
    by_chance = ticks.shuffled()
    if _sends_price_changes(ticks, by_chance):
        return PriceChanges()
    if interval_ns := _interval(run, expected.direction, ticks, by_chance) or _interval_beside_another(run, expected):
        return Conflated(
            interval_ns, is_snapshots=run.once(sent_gaps, expected.direction.lacks).are_snapshots(interval_ns)
        )
    return None


def _busiest_streams(run: Run, direction: Direction, marks: Marks) -> _Streams:
    lanes, streams = run.tape.lanes, run.once(streams_of)
    is_shared = run.tape.lanes_of(direction.has) & np.isin(
        lanes.series, lanes.series[run.tape.lanes_of(direction.lacks)]
    )
    ticks = np.bincount(streams, lanes.ticks * is_shared)
    by_size = np.argsort(-ticks, kind="stable")
    is_wanted = np.isin(streams, by_size[: ticks[by_size].cumsum().searchsorted(SAMPLE_TICKS) + 1]) & is_shared
    parts, taken = [], 0
    for block, order in in_time_order(run, direction.has):
        own, ns, own_lanes = marks[block].read(), block.ns.read(), block.lanes.read()
        is_taken = (
            is_wanted.take(own_lanes)
            & (own <= LAST_EXPECTED)
            & (ns >= direction.pair.matched_span_ns(direction.has)[0])
        )
        rows = np.flatnonzero(is_taken)[order][: SAMPLE_TICKS - taken]
        parts.append([streams[own_lanes[rows]], ns[rows], own[rows] == MATCHED, *prices_of(block, rows)])
        if (taken := taken + len(rows)) == SAMPLE_TICKS:
            break
    columns = list(map(np.concatenate, zip(*parts, strict=True)))
    codes, ns, is_kept, bids, asks = (column[np.argsort(columns[0], kind="stable")] for column in columns)
    has_moved = np.ones(len(ns), bool)
    has_moved[1:] = (codes[1:] != codes[:-1]) | (bids[1:] != bids[:-1]) | (asks[1:] != asks[:-1])
    return _Streams(codes, ns, has_moved, is_kept)


def _is_avoided(forbidden: int, by_chance: int) -> bool:
    return by_chance >= MIN_BY_CHANCE and RARER * forbidden <= by_chance


def _sends_price_changes(ticks: _Streams, by_chance: Array) -> bool:
    forbidden = (int(np.count_nonzero(is_kept & ~ticks.has_moved)) for is_kept in (ticks.is_kept, by_chance))
    return _is_avoided(*forbidden) and ticks.is_kept[ticks.has_moved].mean() >= 1 - MAX_OVERDUE


def _interval(run: Run, direction: Direction, ticks: _Streams, by_chance: Array) -> int | None:
    """The interval at which the vendor conflates: its own timer's or a round one, whichever has fewest misfits."""
    spans_ns, chance_spans_ns = ticks.spans_of_three_ns(ticks.is_kept), ticks.spans_of_three_ns(by_chance)
    waits_ns = ticks.waits_ns()

    def is_confirmed(interval_ns: int) -> bool:
        slack_ns = slack_for(run, direction, interval_ns)
        too_soon = (int(each.searchsorted(interval_ns - slack_ns)) for each in (spans_ns, chance_spans_ns))
        overdue = len(waits_ns) - int(waits_ns.searchsorted(interval_ns + slack_ns, "right"))
        return _is_avoided(*too_soon) and overdue <= MAX_OVERDUE * len(waits_ns)

    def misfits(interval_ns: int) -> int:
        edge_ns = interval_ns // EDGE_SHARE
        return int(spans_ns.searchsorted(interval_ns - edge_ns) - waits_ns.searchsorted(interval_ns + edge_ns, "right"))

    if not any(map(is_confirmed, _ROUND_INTERVALS_NS)):
        return None
    own_ns = run.once(sent_gaps, direction.lacks).timer_ns()
    fitting = list(filter(is_confirmed, [*own_ns, *_ROUND_INTERVALS_NS]))
    best = [each for each in fitting if misfits(each) <= min(map(misfits, fitting)) + NEAR_BEST * len(waits_ns)]
    # Stamps taken on sending are held back by up to the interval, which tells between those that fit a quiet market.
    spread_ns = direction.skew_spread_ns
    best = [each for each in best if each + MIN_SLACK_NS >= spread_ns] or best
    return next(each for each in best if each in own_ns or each <= ROUNDED_UP * min(best))


def _interval_beside_another(run: Run, expected: Expected) -> int | None:
    """The vendor's interval where the other feed is conflated too, from its own timer.

    The permutation test fails here, since both feeds are thin. Each has quotes that the other lacks, and the two hold
    the shared ones back by different times.
    """
    direction = expected.direction
    if 2 * direction.reverse.unmatched < expected.missing or noun_of(run.tape, direction.lacks) != "quote":
        return None
    timers_ns = [run.once(sent_gaps, vendor).timer_ns() for vendor in (direction.lacks, direction.has)]
    if not all(timers_ns):
        return None
    (own_ns,), (other_ns,) = timers_ns
    spread_ns = direction.skew_spread_ns
    return own_ns if min(own_ns, other_ns) / 2 <= spread_ns <= own_ns + other_ns + MIN_SLACK_NS else None
