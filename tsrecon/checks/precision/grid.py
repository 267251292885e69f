"""The step that a vendor's stamps really move in."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from math import gcd

import numpy as np

from tsrecon.checks.precision.sample import Sample, distinct, gaps_between
from tsrecon.checks.precision.timers import Timer, find_timer
from tsrecon.engine.instructions import unlikely
from tsrecon.engine.kernels import Array, at, inlined, kernel
from tsrecon.engine.workers import each
from tsrecon.tape import Block, Input, Tape

CONFIRMING_STAMPS = 5
"""With fewer distinct stamps, the written tier stands, unconfirmed."""
GRID_STAMPS = 30
"""With fewer distinct stamps, the grid is not measured."""
TICKS, CHANGES, DIVISOR, _LAST = range(4)


@dataclass(frozen=True)
class Grid:
    """By written tier: a vendor's ticks, those whose stamp differs from the one before, and their common divisor.

    `distinct` stops counting at `GRID_STAMPS`. `spacing_ns` is the greatest divisor of the gaps between stamps, or 0
    if there are none. `float_step_ns` is the step of the float64 that the feed's finest stamps went through, if any.
    """

    ticks: tuple[int, ...]
    changes: tuple[int, ...]
    divisors: tuple[int, ...]
    distinct: int
    spacing_ns: int
    timer: Timer | None
    float_step_ns: int | None = None

    @property
    def divisor_ns(self) -> int:
        return gcd(*self.divisors)

    @property
    def step_ns(self) -> int | None:
        """None where there are too few distinct stamps to measure it."""
        if self.distinct < GRID_STAMPS:
            return None
        return self.float_step_ns or (self.timer.step_ns if self.timer else self.divisor_ns)


def measure_grids(tape: Tape) -> list[Grid]:
    """One for each vendor."""

    def by_written_tier(input: Input) -> Array:
        return survey(input.blocks, tape.lanes.vendor.codes, 4, lambda block: block.tiers.read())

    facts = np.array(each("Measuring precision", by_written_tier, tape.inputs))
    grids = []
    for code, vendor in enumerate(tape.vendors):
        ticks, changes = (tuple(facts[:, code, :, fact].sum(axis=0).tolist()) for fact in (TICKS, CHANGES))
        divisors = tuple(np.gcd.reduce(facts[:, code, :, DIVISOR]).tolist())
        count, sample = _distinct_stamps(tape, vendor), Sample.of(tape, vendor)
        spacing_ns = _spacing_ns(tape, vendor, sample, gcd(*divisors)) if count > 1 else 0
        timer = find_timer(sample, spacing_ns, is_measured=count >= GRID_STAMPS)
        grids.append(Grid(ticks, changes, divisors, count, spacing_ns, timer))
    return grids


def _spacing_ns(tape: Tape, vendor: str, sample: Sample, divisor_ns: int) -> int:
    """It is a multiple of the stamps' own divisor, so all are read only if the sample leaves room for more."""
    spacing_ns, lanes = int(np.gcd.reduce(gaps_between(distinct(sample.ns)))), tape.lanes_of(vendor)
    origin = sample.ns[:1]
    for block in (block for input in tape.inputs_of(vendor) for block in input.blocks):
        if spacing_ns == divisor_ns:
            break
        ns = block.ns.read()[lanes[block.lanes.read()]]
        origin = origin if len(origin) else ns[:1]
        gaps = (np.maximum(ns, origin) - np.minimum(ns, origin)).view(np.uint64)
        spacing_ns = gcd(spacing_ns, int(np.gcd.reduce(gaps[gaps % spacing_ns != 0] if spacing_ns else gaps)))
    return spacing_ns


def survey(
    blocks: Iterable[Block],
    groups: Array,
    class_count: int,
    classes: Callable[[Block], Array],
    members: Callable[[Block], Array] = lambda block: block.lanes.read(),
) -> Array:
    """`[group, class]` holds the `TICKS`, `CHANGES` and `DIVISOR` of the ticks there.

    Each tick has a class, and is of a member, by default its lane, that `groups` places.
    """
    facts = np.zeros((int(groups.max()) + 1, class_count, 4), np.int64)
    for block in blocks:
        _survey(len(block), block.ns.read(), members(block), classes(block), groups, facts)
    return facts


def _distinct_stamps(tape: Tape, vendor: str) -> int:
    lanes, found = tape.lanes_of(vendor), np.zeros(0, np.int64)
    for block in (block for input in tape.inputs_of(vendor) for block in input.blocks):
        for start in range(0, len(block), 8192):
            stamps = block.ns.read(start, start + 8192)[lanes[block.lanes.read(start, start + 8192)]]
            found = np.union1d(found, stamps[np.diff(stamps, prepend=stamps[:1] ^ 1) != 0])
            if len(found) >= GRID_STAMPS:
                return GRID_STAMPS
    return len(found)


@kernel
def _survey(count: int, ns: Array, members: Array, classes: Array, groups: Array, facts: Array) -> None:
    """The facts of a stretch of one group and class are kept at hand, and stored at its end."""
    row = 0
    while row < count:
        first, group, kind = row, at(groups, at(members, row)), at(classes, row)
        changes, divisor, last = 0, facts[group, kind, DIVISOR], facts[group, kind, _LAST]
        while row < count and at(groups, at(members, row)) == group and at(classes, row) == kind:
            value = at(ns, row)
            changes += value != last
            # The last stamp is a multiple of the divisor, and the small gap from it is quicker to divide.
            if divisor != 1 and unlikely(divisor == 0 or value | last < 0 or (value - last) % divisor != 0):
                divisor = _common_divisor(divisor, value)
            last, row = value, row + 1
        facts[group, kind, TICKS] += row - first
        facts[group, kind, CHANGES] += changes
        facts[group, kind, DIVISOR], facts[group, kind, _LAST] = divisor, last


@inlined
def _common_divisor(divisor: int, ns: int) -> int:
    # The lowest int64 has no negative. 2**62 has the same divisors with any other stamp.
    rest = abs(ns) if ns != -(2**63) else 2**62
    while rest:
        divisor, rest = rest, divisor % rest
    return divisor
