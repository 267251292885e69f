"""Find the few stamps in a file that are far from all its others.

A gap alone proves little: the next session's first ticks and a thin symbol's last trade are far from the rest too. So
a stamp beyond a gap is a stray only if its row is out of place as well, or if no market closes for that long.

They are found once, here. Whatever goes by time leaves them out: periods, time axes, feed health and the basis.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tsrecon.checks.order.arrangement import MIN_ROWS, Arrangement, arrangements
from tsrecon.engine.kernels import Array
from tsrecon.stamps.bounds import HIGHEST_NS, LOWEST_NS
from tsrecon.stamps.text import DAY_NS, HOUR_NS
from tsrecon.tape import Block, Input, Tape
from tsrecon.tape.run import Run

FAR_NS = HOUR_NS // 6
"""The least gap beyond which a stamp whose row is out of place is a stray."""
FAR_IN_SHORT_FILE_NS = 20 * HOUR_NS
"""That gap, in a file with too few rows to show its usual spacing."""
REMOTE_NS = 30 * DAY_NS
"""No market closes for this long, so a stamp beyond such a gap is a stray wherever its row stands."""
_MIN_TICKS = 4
_MAX_STRAYS = 1_000
"""Strays are sought in the highest and the lowest tenth of a file's stamps, up to this many."""
_STRIDE = 128


@dataclass(frozen=True)
class Strays:
    """The strays' sorted `refs`, and each lane's lowest and highest stamp without them."""

    tape: Tape
    refs: Array
    lowest_ns: Array
    highest_ns: Array

    def of(self, vendor: str) -> Array:
        return self.refs[self.tape.lanes_of(vendor)[self.tape.take("lanes", self.refs)]]

    def span_ns(self, lanes: Array) -> tuple[int, int] | None:
        """The lowest and highest stamp in a mask of lanes."""
        first_ns = int(self.lowest_ns[lanes].min(initial=HIGHEST_NS))
        last_ns = int(self.highest_ns[lanes].max(initial=LOWEST_NS))
        return (first_ns, last_ns) if first_ns <= last_ns else None


def usual_span_ns(run: Run, vendor: str | None = None) -> tuple[int, int] | None:
    """Like `Tape.span_ns`, without the strays: the period for a time axis."""
    tape = run.tape
    return run.once(strays).span_ns(tape.lanes.ticks > 0 if vendor is None else tape.lanes_of(vendor))


def strays(run: Run) -> Strays:
    tape = run.tape
    lowest_ns, highest_ns = tape.lanes.lowest_ns, tape.lanes.highest_ns
    found = []
    for position, input in enumerate(tape.inputs):
        own = (tape.lanes.input == position) & (tape.lanes.ticks > 0)
        if input.ticks < _MIN_TICKS or not input.is_live:
            continue
        if not (gaps := _gaps(input, int(lowest_ns[own].min()), int(highest_ns[own].max()))):
            continue
        found.append(refs := _beyond(tape, input, run.once(arrangements)[position], *gaps))
        if len(refs):
            if lowest_ns is tape.lanes.lowest_ns:
                lowest_ns, highest_ns = lowest_ns.copy(), highest_ns.copy()
            lowest_ns[own], highest_ns[own] = HIGHEST_NS, LOWEST_NS
            for block in input.blocks:
                keep = ~is_among(block, refs)
                np.minimum.at(lowest_ns, block.lanes.read()[keep], block.ns.read()[keep])
                np.maximum.at(highest_ns, block.lanes.read()[keep], block.ns.read()[keep])
    return Strays(tape, np.concatenate([np.zeros(0, np.int64), *found]), lowest_ns, highest_ns)


def is_among(block: Block, refs: Array) -> Array:
    """A mask of the block's ticks that are among these references."""
    mask = np.zeros(len(block), bool)
    mask[refs[(refs >= block.start) & (refs < block.start + len(block))] - block.start] = True
    return mask


def _gaps(input: Input, lowest_ns: int, highest_ns: int) -> tuple[tuple[int, int], tuple[int, int]] | None:
    """The stamps that bound the bulk of a file: within any far gap at its ends, and within any remote one."""
    few = min(max(input.ticks // 10, 1), _MAX_STRAYS)
    least_ns = FAR_NS if input.ticks >= MIN_ROWS else FAR_IN_SHORT_FILE_NS
    stride = _STRIDE if input.ticks > 4 * _STRIDE * few else 1
    sample = np.sort(np.concatenate([block.ns.view()[::stride] for block in input.blocks]))
    low, high = [lowest_ns, *sample[: few + 1].tolist()], [*sample[-few - 1 :].tolist(), highest_ns]
    # A sample's gaps are never narrower than the file's, so most files are cleared without being read.
    if all(after - before <= least_ns for end in (low, high) for before, after in pairwise(end)):
        return None
    lows, highs = np.full(few + 1, low[-1]), np.full(few + 1, high[0])
    for block in input.blocks:
        ns = block.ns.read()
        lows = np.sort(np.concatenate([lows, ns[ns < lows[-1]]]))[: few + 1]
        highs = np.sort(np.concatenate([highs, ns[ns > highs[0]]]))[-few - 1 :]
    bulk_ns = int(highs[0]) - int(lows[-1])
    far_ns = max(least_ns, min(bulk_ns, 100 * bulk_ns // input.ticks))

    def edge(outwards: list[int], gap_ns: int) -> int:
        return next((inner for inner, outer in pairwise(outwards) if abs(outer - inner) > gap_ns), outwards[-1])

    far, remote = (
        (edge(lows[::-1].tolist(), gap_ns), edge(highs.tolist(), gap_ns))
        for gap_ns in (far_ns, max(REMOTE_NS, 10 * bulk_ns))
    )
    return None if far == (lowest_ns, highest_ns) else (far, remote)


def _beyond(tape: Tape, input: Input, arrangement: Arrangement, far: tuple[int, int], remote: tuple[int, int]) -> Array:
    """The references of the strays: ticks outside `remote`, and those outside `far` whose rows are out of place."""
    direction = -1 if arrangement.newest_first else 1
    first, last = np.full(len(tape.lanes), HIGHEST_NS), np.full(len(tape.lanes), LOWEST_NS)
    outside = []
    for block in input.blocks:
        ns, lanes = block.ns.read(), block.lanes.read()
        is_inside = (ns >= far[0]) & (ns <= far[1])
        arrivals = (np.flatnonzero(is_inside) + block.start) * direction
        np.minimum.at(first, lanes[is_inside], arrivals)
        np.maximum.at(last, lanes[is_inside], arrivals)
        outside.append(np.flatnonzero(~is_inside) + block.start)
    refs = np.concatenate(outside)
    ns, lanes, arrivals = tape.take("ns", refs), tape.take("lanes", refs), refs * direction
    sequences = np.unique(arrangement.sequences(tape.lanes), return_inverse=True)[1]
    last_in_sequence = np.full(len(sequences), LOWEST_NS)
    np.maximum.at(last_in_sequence, sequences, last)
    # An old stamp that opens its symbol may be that symbol's previous trade, so it is compared with its lane alone.
    is_misplaced = np.where(ns > far[1], arrivals < last_in_sequence[sequences[lanes]], arrivals > first[lanes])
    return refs[is_misplaced | (ns < remote[0]) | (ns > remote[1])]
