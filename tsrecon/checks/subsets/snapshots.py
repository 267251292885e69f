"""The gaps between a vendor's own stamps. They show its timer, and tell a snapshot from a tick that was sent twice."""

from dataclasses import dataclass

import numpy as np

from tsrecon.checks.subsets.directions import duplicate_refs, in_time_order, positions_in, streams_of
from tsrecon.engine.kernels import Array, at, kernel, wrapping_difference
from tsrecon.engine.spool import SpooledArray
from tsrecon.settings.thresholds import is_over_one_percent
from tsrecon.stamps.bounds import LOWEST_NS
from tsrecon.stamps.text import SECOND_NS
from tsrecon.tape.run import Run

MAX_GAPS = 100_000
"""The timer is estimated from the first gaps, up to this many."""
LONG_PAUSE = 5
"""A gap of more intervals than this is an outage or a closed market, which the other feeds can tell apart."""
SHARP_SHARE = 0.02
"""There is a timer if half of the shortest gaps are within this share of their median."""
SHORTEST_UP_TO = 1.5
"""The shortest gaps are those up to this multiple of the 10th percentile, which leaves out gaps of two intervals."""


@dataclass(frozen=True)
class SentGaps:
    """The times from each tick of a stream to its next.

    `gaps_ns` has the first of `all_gaps_ns`, sorted. `repeat_gaps_ns` has the gap before each of the duplicates in
    `repeat_refs`.
    """

    all_gaps_ns: tuple[SpooledArray, ...]
    gaps_ns: Array
    repeat_refs: Array
    repeat_gaps_ns: Array

    def timer_ns(self) -> list[int]:
        """The interval of the vendor's timer, in as few digits as fit, as a list of one. Empty if it has none."""
        gaps_ns = self.gaps_ns[self.gaps_ns > 0]
        if not len(gaps_ns):
            return []
        shortest = gaps_ns[gaps_ns <= SHORTEST_UP_TO * gaps_ns[len(gaps_ns) // 10]]
        middle_ns = int(shortest[len(shortest) // 2])
        if 2 * np.count_nonzero(np.abs(shortest - middle_ns) <= SHARP_SHARE * middle_ns) < len(shortest):
            return []
        rounded = (round(middle_ns, digits - len(str(middle_ns))) for digits in (1, 2, 3))
        return [next(each for each in rounded if abs(each - middle_ns) <= SHARP_SHARE / 2 * middle_ns)]

    def are_snapshots(self, interval_ns: int) -> bool:
        """Whether the vendor sends a quote again in an interval with no change, rather than nothing.

        In a market that is never quiet the two look alike, and slow feeds are by custom called snapshots.
        """
        restated, ticks = self.restated(interval_ns), sum(map(len, self.all_gaps_ns))
        if is_over_one_percent(max(restated, self.skipped(interval_ns)), ticks):
            return is_over_one_percent(restated, ticks)
        return interval_ns >= SECOND_NS

    def restated(self, interval_ns: int) -> int:
        """How many duplicates are snapshots of a quote that had not changed."""
        return len(self.repeat_refs) - len(self.sent_twice(interval_ns))

    def skipped(self, interval_ns: int) -> int:
        """How many intervals went by with no tick, leaving out long pauses."""
        intervals = (
            (spooled.read().astype(np.int64) + interval_ns // 2) // interval_ns for spooled in self.all_gaps_ns
        )
        return sum(int((each[each <= LONG_PAUSE] - 1).clip(min=0).sum()) for each in intervals)

    def sent_twice(self, interval_ns: int) -> Array:
        """The duplicates that came too soon to be the next snapshot. With no timer in the stamps, none are known."""
        if not self.timer_ns():
            return self.repeat_refs[:0]
        return self.repeat_refs[self.repeat_gaps_ns < interval_ns // 2]


def sent_gaps(run: Run, vendor: str) -> SentGaps:
    """Measure one vendor's gaps. Get them through `run.once`."""
    streams, own_lanes = run.once(streams_of), run.tape.lanes_of(vendor)
    repeats = duplicate_refs(run)
    latest_ns = np.full(int(streams.max()) + 1, LOWEST_NS)
    all_gaps, first_gaps, repeat_refs, repeat_gaps, taken = [], [], [], [], 0
    for block, order in in_time_order(run, vendor):
        lanes = block.lanes.read()
        rows = np.flatnonzero(own_lanes.take(lanes))[order]
        gaps_ns = np.empty(len(rows), np.int64)
        _gaps(len(rows), streams.take(lanes[rows]), block.ns.take(rows), latest_ns, gaps_ns)
        is_repeat = np.isin(rows, positions_in(block, repeats))
        all_gaps.append(run.tape.spool.put_narrow(gaps_ns[gaps_ns >= 0]))
        first_gaps.append(gaps_ns[gaps_ns >= 0][: MAX_GAPS - taken])
        taken += len(first_gaps[-1])
        repeat_refs.append(rows[is_repeat] + block.start)
        repeat_gaps.append(gaps_ns[is_repeat])
    return SentGaps(
        tuple(all_gaps), np.sort(np.concatenate(first_gaps)), np.concatenate(repeat_refs), np.concatenate(repeat_gaps)
    )


@kernel
def _gaps(count: int, streams: Array, ns: Array, latest_ns: Array, gaps_ns: Array) -> None:
    """Write each tick's time since the last of its stream, or -1 for a stream's first."""
    for row in range(count):
        stream = at(streams, row)
        is_first = latest_ns[stream] == LOWEST_NS
        gaps_ns[row] = -1 if is_first else wrapping_difference(at(ns, row), latest_ns[stream])
        latest_ns[stream] = at(ns, row)
