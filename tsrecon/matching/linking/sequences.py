"""Put a vendor's records in groups, each in the order in which its events happened.

That is the order of the rows, since the stamps are what is audited. Only files that are newest first, in no order of
time, or side by side in time, are put in order by other means.
"""

from enum import Enum, auto
from itertools import pairwise

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, unsigned
from tsrecon.engine.partitioning import counting_sort
from tsrecon.stamps.bounds import HIGHEST_NS, LOWEST_NS
from tsrecon.tape import Tape

SHUFFLED_SHARE, REVERSED_SHARE = 0.35, 0.75
"""A feed's rows are in event order unless this share of a symbol's steps in time go back. Half do in a shuffle."""


class Arrangement(Enum):
    AS_WRITTEN = auto()
    NEWEST_FIRST = auto()
    BY_STAMP = auto()


def arrangement_of(tape: Tape, vendor: str) -> Arrangement:
    is_own, last_ns = tape.lanes_of(vendor), np.full(len(tape.lanes), LOWEST_NS)
    back = forward = 0
    for block in (block for each in tape.inputs_of(vendor) for block in each.blocks):
        steps = _count_steps(len(block), block.lanes.read(), block.ns.read(), is_own, last_ns)
        back, forward = back + steps[0], forward + steps[1]
    if back > REVERSED_SHARE * (back + forward):
        return Arrangement.NEWEST_FIRST
    if back > SHUFFLED_SHARE * (back + forward) or _is_interleaved(tape, vendor):
        return Arrangement.BY_STAMP
    return Arrangement.AS_WRITTEN


def grouped_order(groups: Array, group_count: int, ns: Array, arrangement: Arrangement) -> tuple[Array, Array]:
    """The records' positions, group after group, and where each group starts among those."""
    if arrangement is Arrangement.AS_WRITTEN:
        return counting_sort(groups, group_count)
    first_order = np.argsort(ns, kind="stable") if arrangement is Arrangement.BY_STAMP else np.arange(len(ns))[::-1]
    order, bounds = counting_sort(groups[first_order], group_count)
    return first_order[order], bounds


def input_spans_ns(tape: Tape, is_wanted: Array) -> list[tuple[int, int]]:
    """Each input's lowest and highest stamp in some lanes. Where it has none, the lowest is the greater."""
    lanes = tape.lanes
    lowest_ns, highest_ns = np.full(len(tape.inputs), HIGHEST_NS), np.full(len(tape.inputs), LOWEST_NS)
    np.minimum.at(lowest_ns, lanes.input[is_wanted], lanes.lowest_ns[is_wanted])
    np.maximum.at(highest_ns, lanes.input[is_wanted], lanes.highest_ns[is_wanted])
    return list(zip(lowest_ns.tolist(), highest_ns.tolist(), strict=True))


def _is_interleaved(tape: Tape, vendor: str) -> bool:
    """Whether a symbol's ticks are spread over files that cover the same time, such as one file for each venue."""
    lanes, is_own = tape.lanes, tape.lanes_of(vendor)
    if len(tape.inputs_of(vendor)) == 1:
        return False
    files = np.unique([lanes.series[is_own], lanes.input[is_own]], axis=1)
    sharing = files[1][np.bincount(files[0])[files[0]] > 1] if files.size else []
    spans = sorted(span for span in input_spans_ns(tape, is_own & np.isin(lanes.input, sharing)) if span[0] <= span[1])
    return any(2 * start < first + last for (first, last), (start, _) in pairwise(spans))


@kernel
def _count_steps(count: int, lanes: Array, ns: Array, is_own: Array, last_ns: Array) -> tuple[int, int]:
    back = forward = 0
    for row in range(count):
        lane, stamp = at(lanes, row), at(ns, row)
        if at(is_own, lane) and at(last_ns, lane) != LOWEST_NS:
            back += stamp < at(last_ns, lane)
            forward += stamp > at(last_ns, lane)
        last_ns[unsigned(lane)] = stamp
    return back, forward
