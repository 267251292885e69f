"""Compare each tick with the highest stamp before it.

A late tick is recorded as a row of (reference, stamp, lane, highest stamp before it, that stamp's reference).
"""

import numpy as np

from tsrecon.checks.order.strays import is_among
from tsrecon.engine.instructions import unlikely
from tsrecon.engine.kernels import Array, at, kernel, unsigned
from tsrecon.engine.spool import SpooledArray
from tsrecon.stamps.bounds import LOWEST_NS
from tsrecon.tape import Input, Tape

REF, NS, LANE, HIGHEST, LEADER = range(5)
EVERY_TICK = 0
"""The group whose maximum every tick raises."""


class RunningMaximum:
    """The highest stamp so far in each group of lanes. `groups` gives each lane's group."""

    def __init__(self, groups: Array) -> None:
        self._groups = groups
        self._highest = np.full((int(groups.max()) + 1, 2), LOWEST_NS, np.int64)

    def late_among(self, refs: Array, ns: Array, lanes: Array) -> Array:
        """The late ones of the next ticks to arrive."""
        late = np.empty((len(ns), 5), np.int64)
        columns = map(np.ascontiguousarray, (refs, ns, lanes))
        return late[: _find_late(len(ns), *columns, self._groups, self._highest, late)].copy()


def late_in_file(tape: Tape, input: Input, sequences: Array, backwards: bool, skipped: Array) -> list[SpooledArray]:
    """The late ticks of each block that has ticks, in row order. Lanes of one number in `sequences` share a maximum."""
    own = tape.lanes.input == input.blocks[0].input
    groups = np.zeros(len(own), np.int64)
    groups[own] = np.unique(sequences[own], return_inverse=True)[1] + EVERY_TICK + 1
    running, step, parts = RunningMaximum(groups), -1 if backwards else 1, []
    for block in [block for block in input.blocks if len(block)][::step]:
        keep = ~is_among(block, skipped) if len(skipped) else slice(None)
        columns = (
            np.arange(block.start, block.start + len(block), dtype=np.int32),
            block.ns.read(),
            block.lanes.read(),
        )
        parts.append(tape.spool.put(running.late_among(*(column[keep][::step] for column in columns))[::step]))
    return parts[::step]


@kernel
def _find_late(count: int, refs: Array, ns: Array, lanes: Array, groups: Array, highest: Array, late: Array) -> int:
    found, top, top_ref = 0, highest[EVERY_TICK, 0], highest[EVERY_TICK, 1]
    for row in range(count):
        ref, value, lane = at(refs, row), at(ns, row), at(lanes, row)
        group = unsigned(at(groups, lane))
        if unlikely(at(groups, lane) == EVERY_TICK):
            highest[group, 0], highest[group, 1] = top, top_ref
        if unlikely(value < highest[group, 0]):
            late[found, REF], late[found, NS], late[found, LANE] = ref, value, lane
            late[found, HIGHEST], late[found, LEADER] = highest[group, 0], highest[group, 1]
            found += 1
        else:
            highest[group, 0], highest[group, 1] = value, ref
        if value >= top:
            top, top_ref = value, ref
    highest[EVERY_TICK, 0], highest[EVERY_TICK, 1] = top, top_ref
    return found
