"""The rhythm of a vendor's own stamps, which shows its timer and tells a snapshot from a tick that was sent twice."""

from dataclasses import dataclass

import numpy as np

from tsrecon import matching
from tsrecon.checks.subsets.sides import in_time_order, streams_of
from tsrecon.engine.kernels import Array, at, kernel, wrapping_difference
from tsrecon.engine.spool import SpooledArray
from tsrecon.settings.thresholds import is_over_one_percent
from tsrecon.stamps.bounds import LOWEST_NS
from tsrecon.stamps.text import SECOND_NS
from tsrecon.tape.run import Run

MOST_GAPS = 100_000
LONG_PAUSE = 5
"""A gap of more intervals than this is an outage or a closed market, which the other feeds can tell apart."""
SHARP_SHARE = 0.02
"""A timer shows as a gap that half of the shortest gaps are within this share of."""


@dataclass(frozen=True)
class SentGaps:
    """The times from one tick of a stream to its next: all, the first of them in order of size, and the repeats'."""

    all_gaps_ns: tuple[SpooledArray, ...]
    gaps_ns: Array
    repeat_refs: Array
    repeat_gaps_ns: Array

    def timer_ns(self) -> list[int]:
        """The gap that its ticks keep to, in as few digits as fit, if there is one."""
        gaps_ns = self.gaps_ns[self.gaps_ns > 0]
        if not len(gaps_ns):
            return []
        shortest = gaps_ns[gaps_ns <= 1.5 * gaps_ns[len(gaps_ns) // 10]]
        middle_ns = int(shortest[len(shortest) // 2])
        if 2 * np.count_nonzero(np.abs(shortest - middle_ns) <= SHARP_SHARE * middle_ns) < len(shortest):
            return []
        rounded = (round(middle_ns, digits - len(str(middle_ns))) for digits in (1, 2, 3))
        return [next(each for each in rounded if abs(each - middle_ns) <= SHARP_SHARE / 2 * middle_ns)]

    def are_snapshots(self, interval_ns: int) -> bool:
        """Whether it sends a quote again in an interval with no change, rather than nothing.

        In a market that is never quiet the two are alike, and slow feeds are by custom called snapshots.
        """
        restated, ticks = self.restated(interval_ns), sum(map(len, self.all_gaps_ns))
        if is_over_one_percent(max(restated, self.skipped(interval_ns)), ticks):
            return is_over_one_percent(restated, ticks)
        return interval_ns >= SECOND_NS

    def restated(self, interval_ns: int) -> int:
        return len(self.repeat_refs) - len(self.sent_twice(interval_ns))

    def skipped(self, interval_ns: int) -> int:
        """How many intervals went by with no tick, leaving out long pauses."""
        intervals = ((held.read().astype(np.int64) + interval_ns // 2) // interval_ns for held in self.all_gaps_ns)
        return sum(int((each[each <= LONG_PAUSE] - 1).clip(min=0).sum()) for each in intervals)

    def sent_twice(self, interval_ns: int) -> Array:
        """The repeats that came too soon to be the next snapshot. Stamps of the event itself cannot show that."""
        if not self.timer_ns():
            return self.repeat_refs[:0]
        return self.repeat_refs[self.repeat_gaps_ns < interval_ns // 2]


def sent_gaps(run: Run, vendor: str) -> SentGaps:
    """Get it through `run.once`."""
    streams, own_lanes = run.once(streams_of), run.tape.lanes_of(vendor)
    repeats = np.sort(
        np.concatenate([np.zeros(0, np.int64), *(each.read() for each in matching.matched_events(run).duplicates.refs)])
    )
    latest_ns = np.full(int(streams.max()) + 1, LOWEST_NS)
    all_gaps, first_gaps, repeat_refs, repeat_gaps, taken = [], [], [], [], 0
    for block, order in in_time_order(run, vendor):
        lanes = block.lanes.read()
        rows = np.flatnonzero(own_lanes.take(lanes))[order]
        gaps_ns = np.empty(len(rows), np.int64)
        _gaps(len(rows), streams.take(lanes[rows]), block.ns.take(rows), latest_ns, gaps_ns)
        is_repeat = np.isin(
            rows + block.start, repeats[slice(*repeats.searchsorted([block.start, block.start + len(block)]))]
        )
        all_gaps.append(run.tape.spool.put_narrow(gaps_ns[gaps_ns >= 0]))
        first_gaps.append(gaps_ns[gaps_ns >= 0][: MOST_GAPS - taken])
        taken += len(first_gaps[-1])
        repeat_refs.append(rows[is_repeat] + block.start)
        repeat_gaps.append(gaps_ns[is_repeat])
    return SentGaps(
        tuple(all_gaps), np.sort(np.concatenate(first_gaps)), np.concatenate(repeat_refs), np.concatenate(repeat_gaps)
    )


@kernel
def _gaps(count: int, streams: Array, ns: Array, latest_ns: Array, gaps_ns: Array) -> None:
    """A stream's first tick gets a gap below zero."""
    for row in range(count):
        stream = at(streams, row)
        is_first = latest_ns[stream] == LOWEST_NS
        gaps_ns[row] = -1 if is_first else wrapping_difference(at(ns, row), latest_ns[stream])
        latest_ns[stream] = at(ns, row)
