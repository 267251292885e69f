"""The tier that each tick's stamp really supports. Tiers are codes: 0 for seconds to 3 for nanoseconds."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import exp, factorial, gcd, sqrt

import numpy as np

from tsrecon.checks.precision.grid import CONFIRMING_STAMPS, Grid, measure_grids
from tsrecon.checks.precision.stretches import NOT_COARSE, Stretches, coarsest_tier, find_stretches
from tsrecon.checks.run import Run
from tsrecon.engine.kernels import Array
from tsrecon.feeds.rows import Batch, Listing, tick_listing
from tsrecon.feeds.tape import Block, Tape
from tsrecon.settings.requirement import Requirement
from tsrecon.stamps.tiers import TIER_STEPS_NS

_MICROSECONDS = 2
_PLAUSIBLE = 1e-4


@dataclass(frozen=True)
class Delivered:
    """`usual[vendor, written]` is the tier delivered outside stretches. `ticks` is by (vendor, written, delivered)."""

    tape: Tape
    grids: list[Grid]
    stretches: Stretches
    usual: Array
    ticks: Array

    def tiers(self, block: Block) -> Array:
        vendors = self.tape.lanes.vendor.codes[block.lanes.read()]
        return np.minimum(self.usual[vendors, block.tiers.read()], self.stretches.tiers(block))

    def falls_short(self, vendor: int, requirement: Requirement | None) -> Array:
        """For each delivered tier, whether the vendor's ticks in it are coarser than required."""
        if requirement is None:
            return np.zeros(4, bool)
        grid_ns = 1 if requirement.is_tier else self.grids[vendor].step_ns or 1
        return np.array([max(step_ns, grid_ns) > requirement.step_ns for step_ns in TIER_STEPS_NS])

    def step_ns(self, vendor: int) -> int:
        """The grid, or where that is not measured, the step of the finest tier delivered."""
        delivered = np.flatnonzero(self.ticks[vendor].sum(axis=0))
        return self.grids[vendor].step_ns or TIER_STEPS_NS[delivered[-1] if len(delivered) else -1]

    def listing(self, vendor: int, wanted: Array) -> Listing:
        """The vendor's ticks for which `wanted[written, delivered]` holds."""
        tape = self.tape

        def batches() -> Iterator[Batch]:
            lanes = tape.lanes_of(tape.vendors[vendor])
            for block in (block for each in tape.inputs_of(tape.vendors[vendor]) for block in each.blocks):
                keep = lanes[block.lanes.read()] & wanted[block.tiers.read(), self.tiers(block)]
                yield {"ref": np.flatnonzero(keep) + block.start}

        return tick_listing(tape, int(self.ticks[vendor][wanted].sum()), batches)


def delivered_precision(run: Run) -> Delivered:
    tape = run.tape
    grids = measure_grids(tape)
    stretches = find_stretches(tape, [grid.divisor_ns if grid.distinct >= CONFIRMING_STAMPS else 0 for grid in grids])
    in_stretch = np.zeros((len(grids), 4, 4), np.int64)
    for block in tape.blocks if len(stretches.runs) else ():
        tiers = stretches.tiers(block)
        rows = np.flatnonzero(tiers != NOT_COARSE)
        vendors = tape.lanes.vendor.codes[block.lanes.read()[rows]]
        cells = vendors * 16 + block.tiers.read()[rows] * 4 + tiers[rows]
        in_stretch += np.bincount(cells, minlength=in_stretch.size).reshape(in_stretch.shape)
    in_stretch[:, :, NOT_COARSE] = np.array([grid.ticks for grid in grids]) - in_stretch.sum(axis=2)
    usual = np.array([_usual_tiers(grid, rest) for grid, rest in zip(grids, in_stretch[:, :, NOT_COARSE], strict=True)])
    ticks = np.zeros_like(in_stretch)
    for (vendor, written, stretch), count in np.ndenumerate(in_stretch):
        ticks[vendor, written, min(usual[vendor, written], stretch)] += count
    return Delivered(tape, grids, stretches, usual.astype(np.uint8), ticks)


def _usual_tiers(grid: Grid, outside_stretches: Array) -> list[int]:
    if grid.distinct < CONFIRMING_STAMPS:
        return list(range(4))
    finest = coarsest_tier(grid.divisor_ns)
    # A burst that shares a stamp is one draw of chance, not many.
    draws = [
        changes * int(rest) / max(ticks, 1)
        for changes, rest, ticks in zip(grid.changes, outside_stretches, grid.ticks, strict=True)
    ]
    tiers = [0] * 4
    for written in reversed(range(4)):
        tiers[written] = min(written, finest)
        if written < finest:
            step_ns = TIER_STEPS_NS[written]
            chance = gcd(grid.divisor_ns, step_ns) / step_ns
            if _is_plausible(round(draws[written]), sum(draws) * chance):
                tiers[written] = finest
            elif (finer := tiers[written + 1]) < finest and _is_plausible(round(draws[written]), draws[finer] / 1000):
                tiers[written] = finer
        if tiers[written] == min(written, finest) and grid.changes[written] >= max(CONFIRMING_STAMPS, 1):
            tiers[written] = min(tiers[written], coarsest_tier(grid.divisors[written]))
    return [min(tier, _MICROSECONDS) for tier in tiers] if grid.float_step_ns else tiers


def _is_plausible(seen: int, expected: float) -> bool:
    """Whether chance gives this many short fractions often enough (a Poisson tail)."""
    if seen <= 1.1 * expected + (5 * sqrt(expected) if expected >= 1 else 0):
        return True
    return seen < 50 and 1 - sum(exp(-expected) * expected**k / factorial(k) for k in range(seen)) >= _PLAUSIBLE
