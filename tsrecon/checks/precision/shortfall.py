"""The ticks that are coarser than required: whole delivered tiers, and stretches that are coarser within a tier."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import gcd

import numpy as np

from tsrecon.checks.precision.delivered import Delivered, delivered_precision
from tsrecon.checks.precision.grid import DIVISOR, TICKS, survey
from tsrecon.checks.precision.stretches import NOT_COARSE, Stretches, stretches_in_steps_of
from tsrecon.checks.run import Run
from tsrecon.engine.kernels import Array
from tsrecon.feeds.rows import Batch, Listing, tick_listing
from tsrecon.feeds.tape import Block
from tsrecon.settings import Settings
from tsrecon.settings.requirement import Requirement
from tsrecon.stamps.bounds import HIGHEST_NS
from tsrecon.stamps.tiers import TIER_STEPS_NS

MEETS, BY_TIER, WITHIN_TIER = range(3)


@dataclass(frozen=True)
class Shortfall:
    """One vendor's. `tiers` says which delivered tiers fall short, and `within` holds the stretches that do."""

    delivered: Delivered
    vendor: int
    tiers: Array
    within: Stretches | None = None

    def reasons(self, block: Block) -> Array:
        """For each tick, `MEETS`, `BY_TIER` or `WITHIN_TIER`. Other vendors' ticks meet."""
        reasons = self.tiers[self.delivered.tiers(block)].astype(np.uint8)
        if self.within and block in self.within.marks:
            reasons[(reasons == MEETS) & (self.within.marks[block].read() != NOT_COARSE)] = WITHIN_TIER
        return reasons * (self.delivered.tape.lanes.vendor.codes == self.vendor)[block.lanes.read()]

    @cached_property
    def _within_by_lane(self) -> Array:
        lanes = np.arange(len(self.delivered.tape.lanes), dtype=np.int32)
        return survey(self.delivered.blocks_of(self.vendor) if self.within else [], lanes, 3, self.reasons)[
            :, WITHIN_TIER
        ]

    @property
    def within_by_lane(self) -> Array:
        """How many ticks fall short only by lying in a stretch."""
        return self._within_by_lane[:, TICKS]

    @property
    def within_step_ns(self) -> int:
        return gcd(*self._within_by_lane[:, DIVISOR].tolist())

    @property
    def count(self) -> int:
        return int(self.delivered.ticks[self.vendor][:, self.tiers].sum() + self.within_by_lane.sum())

    def listing(self) -> Listing:
        def batches() -> Iterator[Batch]:
            for block in self.delivered.blocks_of(self.vendor):
                yield {"ref": np.flatnonzero(self.reasons(block)) + block.start}

        return tick_listing(self.delivered.tape, self.count, batches)


def shortfall(run: Run, vendor: int, requirement: Requirement | None) -> Shortfall:
    delivered = run.once(delivered_precision)
    tiers = delivered.falls_short(vendor, requirement)
    meeting = np.flatnonzero(~tiers & (delivered.ticks[vendor].sum(axis=0) > 0)).tolist()
    if requirement is None or requirement.is_tier or not meeting or delivered.grids[vendor].step_ns is None:
        return Shortfall(delivered, vendor, tiers)
    coarse_ns = 10 ** len(str(requirement.step_ns))
    if coarse_ns in TIER_STEPS_NS or coarse_ns > HIGHEST_NS:
        return Shortfall(delivered, vendor, tiers)
    one_in = min(10, *(coarse_ns // gcd(delivered.tier_step_ns(vendor, tier), coarse_ns) for tier in meeting))
    within = stretches_in_steps_of(run.tape, vendor, coarse_ns, one_in)
    return Shortfall(delivered, vendor, tiers, within if len(within.runs) else None)


def too_coarse(run: Run, settings: Settings, block: Block) -> Array:
    """For each tick of the block, whether it is coarser than its vendor's requirement."""
    found = np.zeros(len(block), bool)
    for name in run.tape.inputs[block.input].vendors:
        if requirement := settings.thresholds.requirement(name):
            found |= run.once(shortfall, run.tape.vendors.index(name), requirement).reasons(block) != MEETS
    return found
