"""The tier that each tick's stamp really supports. Tiers are codes: 0 for seconds to 3 for nanoseconds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import exp, factorial, gcd, sqrt

import numpy as np

from tsrecon.checks.precision.grid import (
    CHANGES,
    CONFIRMING_STAMPS,
    DIVISOR,
    GRID_STAMPS,
    TICKS,
    Grid,
    measure_grids,
    survey,
)
from tsrecon.checks.precision.padding import FIRST, KIND, LENGTH, STEP, coarsest_tier
from tsrecon.checks.precision.stretches import (
    FLOAT,
    KINDS,
    NOT_COARSE,
    TIER_OF_KIND,
    Stretches,
    find_stretches,
)
from tsrecon.engine.kernels import Array
from tsrecon.settings.requirement import Requirement
from tsrecon.stamps.text import SECOND_NS
from tsrecon.stamps.tiers import TIER_STEPS_NS
from tsrecon.tape import Block, Tape
from tsrecon.tape.rows import Batch, Listing, tick_listing
from tsrecon.tape.run import Run

_PLAUSIBLE = 1e-4
"""Trimmed zeros lower the delivered tier only if chance gives so many short fractions less often than this."""


@dataclass(frozen=True)
class Delivered:
    """A tick's *kind* is its delivered tier, or FLOAT. Its *mark* is the kind of its stretch.

    `kind_of[vendor, written, mark]` gives the kind, and `facts` there is as `survey` gives it. `float_steps_ns` is by
    vendor, and 0 for one with no float damage. `steps_under_floats_ns` is the step that such stamps had before.
    """

    tape: Tape
    grids: list[Grid]
    stretches: Stretches
    kind_of: Array
    facts: Array
    float_steps_ns: list[int]
    steps_under_floats_ns: list[int]

    @cached_property
    def ticks(self) -> Array:
        """By (vendor, written tier, delivered tier)."""
        return self.ticks_by_kind @ np.eye(4, dtype=np.int64)[TIER_OF_KIND]

    @cached_property
    def ticks_by_kind(self) -> Array:
        """By (vendor, written tier, kind)."""
        return (np.eye(KINDS, dtype=np.int64)[self.kind_of] * self.facts[..., TICKS, None]).sum(axis=2)

    def kinds(self, block: Block) -> Array:
        vendors = self.tape.lanes.vendor.codes[block.lanes.read()]
        return self.kind_of.ravel()[vendors * (4 * KINDS) + _cells(self.stretches, block)]

    def tiers(self, block: Block) -> Array:
        return TIER_OF_KIND[self.kinds(block)]

    def kind_step_ns(self, vendor: int, kind: int) -> int:
        """The step that the vendor's ticks of one kind move in, or their tier's where they are too few to show it."""
        if kind == FLOAT:
            return max(self.float_steps_ns[vendor], self.steps_under_floats_ns[vendor])
        facts = self.facts[vendor][self.kind_of[vendor] == kind]
        is_measured = self.grids[vendor].step_ns and facts[:, CHANGES].sum() >= GRID_STAMPS
        own_ns = gcd(*facts[:, DIVISOR].tolist()) if is_measured else 1
        return max(TIER_STEPS_NS[kind], own_ns, self.grids[vendor].step_ns or 1)

    def tier_step_ns(self, vendor: int, tier: int) -> int:
        """The coarsest step among the vendor's ticks of one delivered tier."""
        kinds = np.flatnonzero((tier == TIER_OF_KIND) & (self.ticks_by_kind[vendor].sum(axis=0) > 0)).tolist()
        return max(self.kind_step_ns(vendor, kind) for kind in kinds or [tier])

    def falls_short(self, vendor: int, requirement: Requirement | None) -> Array:
        """For each delivered tier, whether the vendor's ticks in it are coarser than required."""
        if requirement is None:
            return np.zeros(4, bool)
        steps_ns = TIER_STEPS_NS if requirement.is_tier else [self.tier_step_ns(vendor, tier) for tier in range(4)]
        return np.array(steps_ns) > requirement.step_ns

    def step_ns(self, vendor: int) -> int:
        """The grid, or where that is not measured, the step of the finest tier delivered."""
        delivered = np.flatnonzero(self.ticks[vendor].sum(axis=0))
        return self.grids[vendor].step_ns or TIER_STEPS_NS[delivered[-1] if len(delivered) else -1]

    def blocks_of(self, vendor: int) -> list[Block]:
        return [block for each in self.tape.inputs_of(self.tape.vendors[vendor]) for block in each.blocks if len(block)]

    def listing(self, vendor: int, wanted: Array) -> Listing:
        """The vendor's ticks for which `wanted[written, delivered]` holds."""
        return self.kind_listing(vendor, wanted[:, TIER_OF_KIND])

    def kind_listing(self, vendor: int, wanted: Array, test: Callable[[Block], Array] | None = None) -> Listing:
        """The vendor's ticks for which `wanted[written, kind]` holds, and that pass any test."""

        def batches() -> Iterator[Batch]:
            lanes = self.tape.lanes_of(self.tape.vendors[vendor])
            for block in self.blocks_of(vendor):
                keep = lanes[block.lanes.read()] & wanted[block.tiers.read(), self.kinds(block)]
                yield {"ref": np.flatnonzero(keep if test is None else keep & test(block)) + block.start}

        count = sum(len(batch["ref"]) for batch in batches()) if test else self.ticks_by_kind[vendor][wanted].sum()
        return tick_listing(self.tape, int(count), batches)


def delivered_precision(run: Run) -> Delivered:
    tape = run.tape
    grids = measure_grids(tape)
    stretches = find_stretches(tape, [grid.divisor_ns if grid.distinct >= CONFIRMING_STAMPS else 0 for grid in grids])
    facts = np.zeros((len(grids), 4, KINDS, 4), np.int64)
    for code, grid in enumerate(grids):
        facts[code, :, NOT_COARSE, :3] = np.column_stack([grid.ticks, grid.changes, grid.divisors])
    if stretches.marks:
        vendors = np.unique(tape.lanes.vendor.codes[tape.take("lanes", stretches.runs[:, FIRST])])
        names = {tape.vendors[code] for code in vendors}
        blocks = [block for block in tape.blocks if names.intersection(tape.inputs[block.input].vendors)]
        found = survey(blocks, tape.lanes.vendor.codes, 4 * KINDS, partial(_cells, stretches))
        facts[vendors] = found.reshape(facts.shape)[vendors]
    usual = np.array(
        [_usual_tiers(grid, rest) for grid, rest in zip(grids, facts[..., NOT_COARSE, TICKS], strict=True)]
    )
    kind_of = np.minimum(usual[:, :, None], np.arange(KINDS)).astype(np.uint8)
    kind_of[:, :, FLOAT] = np.where(usual >= TIER_OF_KIND[FLOAT], FLOAT, usual)
    floats = stretches.runs[stretches.runs[:, KIND] == FLOAT]
    floats = floats[np.argsort(floats[:, LENGTH], kind="stable")]
    float_steps_ns = np.zeros(len(grids), np.int64)
    float_steps_ns[tape.lanes.vendor.codes[tape.take("lanes", floats[:, FIRST])]] = floats[:, STEP]
    delivered = Delivered(tape, grids, stretches, kind_of, facts, float_steps_ns.tolist(), [0] * len(grids))
    for code, ticks in enumerate(delivered.ticks_by_kind.sum(axis=1)):
        if ticks[FLOAT]:
            delivered.steps_under_floats_ns[code] = _step_under_floats(delivered, code)
        if ticks[FLOAT] > 99 * ticks[NOT_COARSE]:
            grids[code] = replace(grids[code], float_step_ns=delivered.kind_step_ns(code, FLOAT))
    return delivered


def _step_under_floats(delivered: Delivered, vendor: int) -> int:
    """A float moves a stamp by less than half a microsecond. 0 unless that leaves them all on a coarser step."""
    is_own, step_ns, seen = delivered.tape.lanes_of(delivered.tape.vendors[vendor]), 0, 0
    for block in delivered.blocks_of(vendor):
        ns = block.ns.read()[is_own[block.lanes.read()] & (delivered.kinds(block) == FLOAT)]
        fractions_ns = (ns % SECOND_NS + 500) // 1_000 * 1_000
        step_ns, seen = int(np.gcd.reduce(fractions_ns, initial=step_ns or SECOND_NS)), seen + len(np.unique(ns))
        if step_ns == 1_000:
            return 0
    return step_ns if seen >= CONFIRMING_STAMPS else 0


def _cells(stretches: Stretches, block: Block) -> Array:
    """Each tick's written tier and mark, as one number."""
    return block.tiers.read() * KINDS + (stretches.marks[block].read() if block in stretches.marks else NOT_COARSE)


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
    return [min(tier, _tier_of_step(grid.timer.step_ns)) for tier in tiers] if grid.timer else tiers


def _tier_of_step(step_ns: int) -> int:
    """A step of 15.625 ms is one of milliseconds, whatever digits it takes to write it."""
    return next(tier for tier, unit_ns in enumerate(TIER_STEPS_NS) if step_ns >= unit_ns)


def _is_plausible(seen: int, expected: float) -> bool:
    """Whether chance gives this many short fractions often enough (a Poisson tail)."""
    if seen <= 1.1 * expected + (5 * sqrt(expected) if expected >= 1 else 0):
        return True
    return seen < 50 and 1 - sum(exp(-expected) * expected**k / factorial(k) for k in range(seen)) >= _PLAUSIBLE
