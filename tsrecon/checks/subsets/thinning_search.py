"""Look for the way in which a vendor thins quotes, in the first ticks of the fuller feed's busiest streams.

A rule forbids some quotes and calls for others. It is borne out if the vendor sends far fewer forbidden quotes than it
would by taking as many at random, and sends most of those that are called for.
"""

from dataclasses import dataclass

import numpy as np

from tsrecon.checks.subsets.owed import Owed, all_marks
from tsrecon.checks.subsets.row_search import SAMPLE_TICKS, chosen_offsets
from tsrecon.checks.subsets.sides import MATCHED, UNDECIDED, Marks, Side, in_time_order, noun_of, streams_of
from tsrecon.checks.subsets.snapshots import sent_gaps
from tsrecon.checks.subsets.thinning import LEAST_SLACK_NS, prices_of, slack_for
from tsrecon.engine.kernels import Array
from tsrecon.settings.subset import Conflated, PriceChanges
from tsrecon.tape.run import Run

LEAST_BY_CHANCE, RARER = 20, 10
"""Chance would send that many forbidden quotes, and the vendor sends this many times fewer: odds of under 1 in 10⁶."""
MOST_OVERDUE = 0.25
"""The vendor may have faults too. With more owed quotes missing than this share, the rule is not its rule."""
NEAR_BEST = 0.005
"""Intervals fit equally well if they differ by the verdict on no more than this share of the vendor's quotes."""
ROUNDED_UP = 1.4
"""Of those, the shortest is offered, or a rounder one that is up to so many times as long."""
EDGE_SHARE = 20
"""An interval is judged on the quotes that are clear of it by one part in this many."""
_ROUND_INTERVALS_NS = [
    hundredths * 10**power
    for hundredths in (100, 500, 200, 250, 300, 150, 400, 600, 750, 800, 125, 120)
    for power in range(5, 9)
]
"""From 10 ms to over a minute, the roundest first. Below that, jitter hides a timer."""


@dataclass(frozen=True)
class _Streams:
    """Ticks, stream after stream, each in its order of time."""

    streams: Array
    ns: Array
    has_moved: Array
    is_kept: Array

    def shuffled(self) -> Array:
        """As many of each stream's ticks as are kept, taken at random."""
        return self.is_kept[np.lexsort((chosen_offsets(np.full(len(self.ns), 2**23)), self.streams))]

    def spans_of_three_ns(self, is_kept: Array) -> Array:
        """In order, from each kept tick to the next but one. Under any conflator that is an interval or more."""
        streams, ns = self.streams[is_kept], self.ns[is_kept]
        return np.sort(np.abs(ns[2:] - ns[:-2])[streams[2:] == streams[:-2]])

    def waits_ns(self) -> Array:
        """In order, from the first of a run of dropped ticks to the kept one that ends it: an interval at most."""
        kept = np.flatnonzero(self.is_kept)
        first, last = kept[:-1] + 1, kept[1:]
        return np.sort((self.ns[last] - self.ns[first])[self.streams[kept[:-1]] == self.streams[last]])


def thinning_rule(run: Run, owed: Owed) -> PriceChanges | Conflated | None:
    ticks = _busiest_streams(run, owed.side, all_marks(run, owed))
    if np.count_nonzero(ticks.is_kept) < LEAST_BY_CHANCE:
        return None
    by_chance = ticks.shuffled()
    if _sends_price_changes(ticks, by_chance):
        return PriceChanges()
    if interval_ns := _interval(run, owed.side, ticks, by_chance) or _interval_beside_another(run, owed):
        return Conflated(interval_ns, is_snapshots=run.once(sent_gaps, owed.side.lacks).are_snapshots(interval_ns))
    return None


def _busiest_streams(run: Run, side: Side, marks: Marks) -> _Streams:
    lanes, streams = run.tape.lanes, run.once(streams_of)
    is_shared = run.tape.lanes_of(side.has) & np.isin(lanes.series, lanes.series[run.tape.lanes_of(side.lacks)])
    ticks = np.bincount(streams, lanes.ticks * is_shared)
    by_size = np.argsort(-ticks, kind="stable")
    is_wanted = np.isin(streams, by_size[: ticks[by_size].cumsum().searchsorted(SAMPLE_TICKS) + 1]) & is_shared
    parts, taken = [], 0
    for block, order in in_time_order(run, side.has):
        own, ns, own_lanes = marks[block].read(), block.ns.read(), block.lanes.read()
        is_taken = is_wanted.take(own_lanes) & (own <= UNDECIDED) & (ns >= side.pair.matched_span_ns(side.has)[0])
        rows = np.flatnonzero(is_taken)[order][: SAMPLE_TICKS - taken]
        parts.append([streams[own_lanes[rows]], ns[rows], own[rows] == MATCHED, *prices_of(block, rows)])
        if (taken := taken + len(rows)) == SAMPLE_TICKS:
            break
    columns = list(map(np.concatenate, zip(*parts, strict=True)))
    codes, ns, is_kept, bids, asks = (column[np.argsort(columns[0], kind="stable")] for column in columns)
    has_moved = np.ones(len(ns), bool)
    has_moved[1:] = (codes[1:] != codes[:-1]) | (bids[1:] != bids[:-1]) | (asks[1:] != asks[:-1])
    return _Streams(codes, ns, has_moved, is_kept)


def _is_shunned(forbidden: int, by_chance: int) -> bool:
    return by_chance >= LEAST_BY_CHANCE and RARER * forbidden <= by_chance


def _sends_price_changes(ticks: _Streams, by_chance: Array) -> bool:
    forbidden = (int(np.count_nonzero(is_kept & ~ticks.has_moved)) for is_kept in (ticks.is_kept, by_chance))
    return _is_shunned(*forbidden) and ticks.is_kept[ticks.has_moved].mean() >= 1 - MOST_OVERDUE


def _interval(run: Run, side: Side, ticks: _Streams, by_chance: Array) -> int | None:
    spans_ns, chance_spans_ns = ticks.spans_of_three_ns(ticks.is_kept), ticks.spans_of_three_ns(by_chance)
    waits_ns = ticks.waits_ns()

    def is_borne_out(interval_ns: int) -> bool:
        slack_ns = slack_for(run, side, interval_ns)
        too_soon = (int(each.searchsorted(interval_ns - slack_ns)) for each in (spans_ns, chance_spans_ns))
        overdue = len(waits_ns) - int(waits_ns.searchsorted(interval_ns + slack_ns, "right"))
        return _is_shunned(*too_soon) and overdue <= MOST_OVERDUE * len(waits_ns)

    def misfits(interval_ns: int) -> int:
        edge_ns = interval_ns // EDGE_SHARE
        return int(spans_ns.searchsorted(interval_ns - edge_ns) - waits_ns.searchsorted(interval_ns + edge_ns, "right"))

    if not any(map(is_borne_out, _ROUND_INTERVALS_NS)):
        return None
    own_ns = run.once(sent_gaps, side.lacks).timer_ns()
    fitting = list(filter(is_borne_out, [*own_ns, *_ROUND_INTERVALS_NS]))
    best = [each for each in fitting if misfits(each) <= min(map(misfits, fitting)) + NEAR_BEST * len(waits_ns)]
    # Stamps taken on sending are held back by up to the interval, which tells between those that fit a quiet market.
    spread_ns = side.lead_ns(0.99) - side.lead_ns(0.01)
    best = [each for each in best if each + LEAST_SLACK_NS >= spread_ns] or best
    return next(each for each in best if each in own_ns or each <= ROUNDED_UP * min(best))


def _interval_beside_another(run: Run, owed: Owed) -> int | None:
    """Where the other feed is conflated too, chance would thin it no differently, so the vendor's own timer must tell.

    Each then has quotes that the other lacks, and the two hold the shared ones back by different times.
    """
    side = owed.side
    if 2 * side.reverse.unmatched < owed.missing or noun_of(run.tape, side.lacks) != "quote":
        return None
    timers_ns = [run.once(sent_gaps, vendor).timer_ns() for vendor in (side.lacks, side.has)]
    if not all(timers_ns):
        return None
    (own_ns,), (other_ns,) = timers_ns
    spread_ns = side.lead_ns(0.99) - side.lead_ns(0.01)
    return own_ns if min(own_ns, other_ns) / 2 <= spread_ns <= own_ns + other_ns + LEAST_SLACK_NS else None
