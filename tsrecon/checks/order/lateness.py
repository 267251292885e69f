"""Find the ticks whose stamp is below the highest before them, and by how much."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tsrecon.checks.order.arrangement import Arrangement, arrangements
from tsrecon.checks.run import Run
from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.engine.ranked import Ranked
from tsrecon.engine.spool import Held
from tsrecon.engine.workers import each
from tsrecon.feeds.rows import Batch, Listing, tick_listing
from tsrecon.feeds.tape import Input, Tape


@dataclass(frozen=True)
class Lateness:
    """Every late tick, whatever the tolerance.

    `parts` has one array for each of the tape's blocks, with a row of (reference, stamp, lane, highest stamp before
    it) for each late tick. `by_vendor` ranks how late they are.
    """

    tape: Tape
    parts: tuple[Held, ...]
    by_vendor: dict[str, Ranked]

    @classmethod
    def of(cls, tape: Tape, parts: list[Held]) -> "Lateness":
        found = cls(tape, tuple(parts), {})
        for vendor in tape.vendors:
            found.by_vendor[vendor] = Ranked.of((batch["late_ns"] for batch in found.batches(0, vendor)), tape.spool)
        return found

    def batches(self, tolerance_ns: int, vendor: str | None = None, symbol: str | None = None) -> Iterator[Batch]:
        """For each block: `ref`, `ns`, `lane` and `late_ns`, which is unsigned so that it never wraps."""
        lanes = self.tape.lanes
        wanted = np.ones(len(lanes), bool) if vendor is None else self.tape.lanes_of(vendor)
        if symbol is not None:
            wanted &= lanes.symbol.codes == lanes.symbol.names.index(symbol)
        for part in self.parts:
            ref, ns, lane, highest_ns = part.read().T
            late_ns = highest_ns.astype(np.uint64) - ns.astype(np.uint64)
            keep = wanted[lane] & (late_ns > tolerance_ns)
            yield {"ref": ref[keep], "ns": ns[keep], "lane": lane[keep], "late_ns": late_ns[keep]}

    def listing(self, tolerance_ns: int, vendor: str | None = None, symbol: str | None = None) -> Listing:
        count = sum(len(batch["ref"]) for batch in self.batches(tolerance_ns, vendor, symbol))
        return tick_listing(self.tape, count, lambda: self.batches(tolerance_ns, vendor, symbol), "late_ns")


def lateness(run: Run, scope: str | None, event_clocks_by_lane: bool = False) -> Lateness:
    """Measure under a scope, or under each file's own where that is None.

    With `event_clocks_by_lane`, a clock known to be event time is judged within each symbol and venue.
    """
    tape = run.tape
    arranged = run.once(arrangements) if scope != "stream" else [Arrangement()] * len(tape.inputs)

    def measure(job: tuple[Input, Arrangement]) -> list[Held]:
        input, arrangement = job
        by_venue = event_clocks_by_lane and input.plan.clock.capture == "event"
        by_symbol = by_venue or scope == "symbol" or arrangement.by_symbol
        lanes = tape.lanes
        groups = lanes.symbol.codes.astype(np.int64) * by_symbol << 31 | lanes.venue.codes * by_venue
        groups = groups << 6 | lanes.vendor.codes * arrangement.by_vendor
        own = lanes.input == input.blocks[0].input
        groups[own] = np.unique(groups[own], return_inverse=True)[1]
        return _late_parts(tape, input, groups, int(own.sum()), arrangement.newest_first)

    parts = each("Checking order", measure, list(zip(tape.inputs, arranged, strict=True)))
    return Lateness.of(tape, [part for found in parts for part in found])


def _late_parts(tape: Tape, input: Input, groups: Array, group_count: int, backwards: bool) -> list[Held]:
    highest = np.full(group_count, -(2**63), np.int64)
    step = -1 if backwards else 1
    parts = []
    for block in [block for block in input.blocks if len(block)][::step]:
        late = np.empty((len(block), 4), np.int64)
        count = _find_late(
            len(block), block.ns.read(), block.lanes.read(), groups, highest, backwards, block.start, late
        )
        parts.append(tape.spool.put(late[:count][::step].copy()))
    return parts[::step]


@kernel
def _find_late(
    count: int, ns: Array, lanes: Array, groups: Array, highest: Array, backwards: bool, start: int, late: Array
) -> int:
    found = 0
    for turn in range(count):
        row = count - 1 - turn if backwards else turn
        value, lane = at(ns, row), at(lanes, row)
        group = at(groups, lane)
        if value < at(highest, group):
            late[found, 0], late[found, 1], late[found, 2], late[found, 3] = start + row, value, lane, highest[group]
            found += 1
        else:
            highest[group] = value
    return found
