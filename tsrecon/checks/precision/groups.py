"""A vendor's precision over time, by venue and by symbol, and the digits that it uses. Made only for charts."""

from dataclasses import dataclass

import numpy as np

from tsrecon.checks.bins import Bins
from tsrecon.checks.precision.delivered import FLOAT, KINDS, NANOSECONDS, VendorPrecision
from tsrecon.checks.precision.grid import without_repeats
from tsrecon.checks.precision.own_step import GRID_STAMPS
from tsrecon.checks.precision.ticks import CHANGES, DIVISOR, TICKS, PerTick, VendorTicks
from tsrecon.engine.kernels import Array
from tsrecon.stamps.text import SECOND_NS
from tsrecon.tape.run import Run


@dataclass(frozen=True)
class GroupCounts:
    """For each group: its `ticks` by kind, and its grid, which is 0 where it has too few distinct stamps."""

    ticks: Array
    grids_ns: Array


def by_lanes(precision: VendorPrecision, groups: Array) -> GroupCounts:
    """`groups` has a code for each lane, such as its venue's."""
    return _counts(precision, int(groups.max()) + 1, lambda part: groups[part.lanes.read()])


def over_time(run: Run, precision: VendorPrecision, bins: Bins) -> GroupCounts:
    """Each bin is a group."""
    return _counts(precision, bins.count, lambda part: bins.index(part.ns.read()))


def _counts(precision: VendorPrecision, count: int, groups: PerTick) -> GroupCounts:
    tally = precision.ticks.tally(
        count * KINDS, lambda part: groups(part).astype(np.int32) * KINDS + precision.kinds(part)
    )
    ticks, changes, divisors_ns = (tally[:, column].reshape(count, KINDS) for column in (TICKS, CHANGES, DIVISOR))
    is_float = ticks[:, FLOAT] > ticks[:, NANOSECONDS]
    grids_ns = np.where(is_float, precision.float_step_ns, np.gcd.reduce(divisors_ns, axis=1))
    if timer := precision.own.timer:
        grids_ns = np.maximum(grids_ns, timer.step_ns)
    is_measured = (changes.sum(axis=1) >= GRID_STAMPS) & (precision.grid_ns is not None)
    return GroupCounts(ticks, grids_ns * is_measured)


def digit_counts(run: Run, ticks: VendorTicks) -> Array:
    """`[place, digit]` for the nine decimal places of the second. A burst that shares a stamp counts once."""
    triples, last_ns = np.zeros((3, 1000), np.int64), None
    for part in ticks.parts:
        stamps = without_repeats(part.ns.read())
        fractions_ns = (stamps[int(stamps[0] == last_ns) :] % SECOND_NS).astype(np.int32)
        last_ns = stamps[-1]
        for position, scale in enumerate((10**6, 10**3, 1)):
            triples[position] += np.bincount(fractions_ns // scale % 1000, minlength=1000)
    cubes = triples.reshape(3, 10, 10, 10)
    return np.array([cube.sum(axis=others) for cube in cubes for others in ((1, 2), (0, 2), (0, 1))])
