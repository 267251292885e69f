"""The ticks that are coarser than required: whole delivered tiers, coarser stretches, and scattered ticks."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import gcd

import numpy as np

from tsrecon.checks.precision.delivered import Delivered, delivered_precision
from tsrecon.checks.precision.grid import CONFIRMING_STAMPS, DIVISOR, TICKS, survey
from tsrecon.checks.precision.lattices import Lattice, crowded_lattice, lattice_of_a_run, one_in, steps_to_try
from tsrecon.checks.precision.sample import Sample
from tsrecon.checks.precision.stretches import NOT_COARSE, Stretches, stretches_in_steps_of
from tsrecon.engine.kernels import Array
from tsrecon.settings import Settings
from tsrecon.settings.requirement import Requirement
from tsrecon.stamps.bounds import HIGHEST_NS
from tsrecon.stamps.tiers import TIER_STEPS_NS
from tsrecon.tape import Block
from tsrecon.tape.rows import Batch, Listing, tick_listing
from tsrecon.tape.run import Run

MEETS, BY_TIER, WITHIN_TIER, SCATTERED = range(4)
_MOST_BY_CHANCE = 0.1
"""Scattered ticks are named only if chance put no more than this share of them on their lattice."""


@dataclass(frozen=True)
class Shortfall:
    """One vendor's. `tiers` says which delivered tiers fall short, and `within` holds the stretches that do.

    Those stretches lie on `lattice`. The ticks on `scattered` fall short too. `suspected` holds more ticks than chance
    explains, but which of them are coarse cannot be told.
    """

    delivered: Delivered
    vendor: int
    tiers: Array
    within: Stretches | None = None
    lattice: Lattice | None = None
    scattered: Lattice | None = None
    suspected: Lattice | None = None

    def reasons(self, block: Block) -> Array:
        """For each tick, `MEETS`, `BY_TIER`, `WITHIN_TIER` or `SCATTERED`. Other vendors' ticks meet."""
        reasons = self.tiers[self.delivered.tiers(block)].astype(np.uint8)
        if self.within and block in self.within.marks:
            reasons[(reasons == MEETS) & (self.within.marks[block].read() != NOT_COARSE)] = WITHIN_TIER
        if self.scattered:
            reasons[(reasons == MEETS) & self.scattered.holds(block.ns.read())] = SCATTERED
        return reasons * (self.delivered.tape.lanes.vendor.codes == self.vendor)[block.lanes.read()]

    @cached_property
    def _by_lane(self) -> Array:
        count = len(self.delivered.tape.lanes)
        if not (self.within or self.scattered):
            return np.broadcast_to(0, (count, SCATTERED + 1, DIVISOR + 1))
        lanes = np.arange(count, dtype=np.int32)
        return survey(self.delivered.blocks_of(self.vendor), lanes, SCATTERED + 1, self.reasons)

    @property
    def within_by_lane(self) -> Array:
        """How many ticks fall short only by lying in a stretch."""
        return self._by_lane[:, WITHIN_TIER, TICKS]

    @property
    def within_step_ns(self) -> int:
        divisor_ns = gcd(*self._by_lane[:, WITHIN_TIER, DIVISOR].tolist())
        return self.lattice.step_ns if self.lattice and self.lattice.phase_ns else divisor_ns

    @property
    def scattered_count(self) -> int:
        return int(self._by_lane[:, SCATTERED, TICKS].sum())

    @property
    def count(self) -> int:
        by_tier = self.delivered.ticks[self.vendor][:, self.tiers].sum()
        return int(by_tier + self.within_by_lane.sum()) + self.scattered_count

    def sample_of_the_rest(self) -> Sample:
        tape = self.delivered.tape
        wanted = (lambda block: self.reasons(block) == MEETS) if self.count else None
        return Sample.of(tape, tape.vendors[self.vendor], wanted)

    def with_stretches_on(self, lattice: Lattice, one_in: int) -> "Shortfall":
        """`one_in` is how seldom a sound stamp lies on the lattice."""
        found = stretches_in_steps_of(self.delivered.tape, self.vendor, lattice.step_ns, one_in, lattice.phase_ns)
        return replace(self, within=found, lattice=lattice) if len(found.runs) else self

    def listing(self) -> Listing:
        def batches() -> Iterator[Batch]:
            for block in self.delivered.blocks_of(self.vendor):
                yield {"ref": np.flatnonzero(self.reasons(block)) + block.start}

        return tick_listing(self.delivered.tape, self.count, batches)


def shortfall(run: Run, vendor: int, requirement: Requirement | None) -> Shortfall:
    delivered = run.once(delivered_precision)
    tiers = delivered.falls_short(vendor, requirement)
    meeting = np.flatnonzero(~tiers & (delivered.ticks[vendor].sum(axis=0) > 0)).tolist()
    found, grid = Shortfall(delivered, vendor, tiers), delivered.grids[vendor]
    if requirement is None or not meeting or grid.step_ns is None or grid.spacing_ns > requirement.limit_ns:
        return found
    coarse_ns = 10 ** len(str(requirement.limit_ns))
    if coarse_ns not in TIER_STEPS_NS and coarse_ns <= HIGHEST_NS:
        odds = min(10, *(coarse_ns // gcd(delivered.tier_step_ns(vendor, tier), coarse_ns) for tier in meeting))
        found = found.with_stretches_on(Lattice(coarse_ns, phase_ns=0), odds)
    return _with_other_steps(found, requirement.limit_ns, grid.spacing_ns)


def _with_other_steps(found: Shortfall, limit_ns: int, spacing_ns: int) -> Shortfall:
    """Add the ticks on any coarser lattice that a sample of the rest shows."""
    sample = found.sample_of_the_rest()
    steps_ns = steps_to_try(sample, limit_ns) if len(sample.ns) else []
    if steps_ns and not found.within and (lattice := lattice_of_a_run(sample, steps_ns, limit_ns)):
        found = found.with_stretches_on(lattice, min(one_in(lattice.step_ns, limit_ns), 10))
        sample = found.sample_of_the_rest()
    if not len(sample.ns) or not (lattice := crowded_lattice(sample, steps_ns, limit_ns, spacing_ns)):
        return found
    if lattice.stamps >= CONFIRMING_STAMPS and lattice.by_chance <= _MOST_BY_CHANCE * lattice.stamps:
        return replace(found, scattered=lattice)
    return replace(found, suspected=lattice)


def too_coarse(run: Run, settings: Settings, block: Block) -> Array:
    """For each tick of the block, whether it is coarser than its vendor's requirement."""
    found = np.zeros(len(block), bool)
    for name in run.tape.inputs[block.input].vendors:
        if requirement := settings.thresholds.requirement(name):
            found |= run.once(shortfall, run.tape.vendors.index(name), requirement).reasons(block) != MEETS
    return found
