"""The tier that each tick's stamp really supports.

Tiers are codes: 0 for seconds to 3 for nanoseconds. A tick's *kind* is its delivered tier, or FLOAT.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import gcd, remainder

import numpy as np

from tsrecon.checks.precision.crowds import Candidate
from tsrecon.checks.precision.grid import CONFIRMING_STAMPS, Grid, float_grids, significance
from tsrecon.checks.precision.own_step import GRID_STAMPS, OwnStep, own_step
from tsrecon.checks.precision.stretches import FIRST_STRETCH, UNMARKED, Stretch, Stretches
from tsrecon.checks.precision.ticks import CHANGES, DIVISOR, TICKS, Part, VendorTicks, split_by_vendor, whole_part
from tsrecon.engine.kernels import Array
from tsrecon.engine.ranked import distinct
from tsrecon.engine.workers import each
from tsrecon.settings.requirement import Requirement
from tsrecon.stamps.bounds import HIGHEST_NS
from tsrecon.stamps.text import SECOND_NS
from tsrecon.stamps.tiers import TIER_STEPS_NS, TIERS
from tsrecon.tape import Block
from tsrecon.tape.rows import Listing
from tsrecon.tape.run import Run

SECONDS, MILLISECONDS, MICROSECONDS, NANOSECONDS, FLOAT = range(5)
KINDS = 5
TIER_OF_KIND = np.array([SECONDS, MILLISECONDS, MICROSECONDS, NANOSECONDS, MICROSECONDS], np.uint8)
"""A float's digits below the microsecond are not a measurement."""
COARSE_TO_FINE = (SECONDS, MILLISECONDS, MICROSECONDS, FLOAT, NANOSECONDS)
KIND_NAMES = (*(tier.lower() for tier in TIERS), "float-damaged stamps")

_MICROSECOND_NS = TIER_STEPS_NS[MICROSECONDS]
_FLOAT_SAMPLE_TICKS = 50_000
"""Float damage is first sought in a sample of this size, so in 10 million ticks a stretch needs a few thousand rows."""
_FLOATS_FOR_EACH_FINE_TICK = 99
"""With more, the float's step is the whole vendor's."""
_TOO_MANY_TO_BE_TRIMMED = 4
"""The significance at which short fractions are a coarser format, and not trailing zeros that were trimmed."""
_UNEVEN_DIGITS = 1.1
"""Real clocks give round stamps up to this many times as often as chance would."""


@dataclass(frozen=True, eq=False)
class VendorPrecision:
    """One vendor's. `tally` and `kind_of` are by written tier and by mark, as `stretches` marks the ticks."""

    own: OwnStep
    stretches: Stretches
    tally: Array
    kind_of: Array

    @property
    def ticks(self) -> VendorTicks:
        return self.stretches.ticks

    @cached_property
    def counts(self) -> Array:
        """Ticks by written tier and kind."""
        return np.column_stack([(self.tally[..., TICKS] * (self.kind_of == kind)).sum(axis=1) for kind in range(KINDS)])

    @property
    def by_kind(self) -> Array:
        return self.counts.sum(axis=0)

    @property
    def by_tier(self) -> Array:
        """Ticks by delivered tier."""
        return np.array([self.by_kind[tier == TIER_OF_KIND].sum() for tier in range(len(TIERS))])

    def kinds(self, part: Part) -> Array:
        if not self.stretches.found and part.tiers.only_value is not None:
            return np.full(len(part), self.kind_of[part.tiers.only_value, UNMARKED])
        return self.kind_of.take(_cells(self.stretches, part))

    def stretches_of(self, kind: int) -> dict[int, Stretch]:
        """By their marks."""
        marked = enumerate(self.stretches.found, FIRST_STRETCH)
        return {mark: stretch for mark, stretch in marked if _kind_of_grid(stretch.grid) == kind}

    @cached_property
    def grid_ns(self) -> int | None:
        """The step that the vendor's stamps move in, or None where they are too few to show it."""
        is_all_float = self.by_kind[FLOAT] > _FLOATS_FOR_EACH_FINE_TICK * self.by_kind[NANOSECONDS]
        return self.kind_step_ns(FLOAT) if self.own.step_ns and is_all_float else self.own.step_ns

    @property
    def step_ns(self) -> int:
        """The grid, or where that is not measured, the step of the finest tier delivered."""
        return self.grid_ns or TIER_STEPS_NS[max(np.flatnonzero(self.by_tier), default=NANOSECONDS)]

    @cached_property
    def float_step_ns(self) -> int:
        """That of the float which most ticks went through, or 0 if none did."""
        floats, ticks = self.stretches_of(FLOAT), self.tally[..., TICKS].sum(axis=0)
        return floats[max(floats, key=ticks.item)].grid.whole_step_ns if floats else 0

    def kind_step_ns(self, kind: int) -> int:
        """The step that the ticks of one kind move in, or their tier's where they are too few to show it."""
        if kind == FLOAT:
            return max(self.float_step_ns, self._step_before_floats_ns, self.own.step_ns or 1)
        tally = self.tally[self.kind_of == kind]
        is_measured = self.grid_ns and tally[:, CHANGES].sum() >= GRID_STAMPS
        divisor_ns = gcd(*tally[:, DIVISOR].tolist()) if is_measured else 1
        return max(TIER_STEPS_NS[kind], divisor_ns, self.grid_ns or 1)

    def falls_short(self, requirement: Requirement | None) -> Array:
        """For each kind, whether its ticks are coarser than required."""
        if requirement is None:
            return np.zeros(KINDS, bool)
        if requirement.is_tier:
            return np.take(TIER_STEPS_NS, TIER_OF_KIND) > requirement.step_ns
        return np.array([self.kind_step_ns(kind) > requirement.step_ns for kind in range(KINDS)])

    def listing(self, wanted: Array) -> Listing:
        """The ticks for which `wanted[written tier, kind]` holds."""
        count = int(self.counts[wanted].sum())
        return self.ticks.listing(lambda part: wanted[part.tiers.read(), self.kinds(part)], count)

    @cached_property
    def _step_before_floats_ns(self) -> int:
        """A float moves a stamp by under half a microsecond. 0 unless undoing that leaves all on a coarser step."""
        step_ns, seen = SECOND_NS, 0
        for part in self.ticks.parts if self.by_kind[FLOAT] else ():
            stamps = distinct(part.ns.read()[self.kinds(part) == FLOAT])
            microseconds = (stamps % SECOND_NS + _MICROSECOND_NS // 2) // _MICROSECOND_NS
            step_ns = int(np.gcd.reduce(microseconds * _MICROSECOND_NS, initial=step_ns))
            seen += len(stamps)
            if step_ns == _MICROSECOND_NS:
                return 0
        return step_ns if seen >= CONFIRMING_STAMPS else 0


@dataclass(frozen=True, eq=False)
class Delivered:
    """Every vendor's precision, by its code."""

    vendors: tuple[VendorPrecision, ...]

    def step_ns(self, vendor: int) -> int:
        return self.vendors[vendor].step_ns

    def tiers(self, block: Block) -> Array:
        """The delivered tier of each tick."""
        return self.by_tick(block, lambda vendor, part: TIER_OF_KIND[self.vendors[vendor].kinds(part)])

    def by_tick(self, block: Block, values: Callable[[int, Part], Array]) -> Array:
        """A byte for each tick of a block, from the `values` of each vendor's part of it."""
        joined = np.empty(len(block), np.uint8)
        for vendor, part in self._parts[block]:
            joined[part.in_block] = values(vendor, part)
        return joined

    @cached_property
    def _parts(self) -> Mapping[Block, list[tuple[int, Part]]]:
        parts: dict[Block, list[tuple[int, Part]]] = {}
        for vendor, precision in enumerate(self.vendors):
            for part in precision.ticks.parts:
                parts.setdefault(part.block, []).append((vendor, part))
        return parts


def delivered_precision(run: Run) -> Delivered:
    """The precision of the audited clocks. Get it through `run.once`."""
    by_vendor = split_by_vendor(run.tape, map(whole_part, run.tape.blocks))
    return Delivered(tuple(each("Measuring precision", measure_precision, by_vendor)))


def measure_precision(ticks: VendorTicks) -> VendorPrecision:
    own, stretches = own_step(ticks), Stretches(ticks)
    if own.distinct >= CONFIRMING_STAMPS:
        _find_coarser_kinds(stretches, own)
    tally = _tally(stretches, own)
    usual = np.array(_usual_tiers(own, tally), np.uint8)[:, None]
    of_marks = np.array([NANOSECONDS] * FIRST_STRETCH + [_kind_of_grid(each.grid) for each in stretches.found])
    kind_of = np.where(usual < TIER_OF_KIND[of_marks], usual, of_marks).astype(np.uint8)
    return VendorPrecision(own, stretches, tally, kind_of)


def _find_coarser_kinds(stretches: Stretches, own: OwnStep) -> None:
    """Mark the ticks that are padded to a coarser tier than the vendor's own, or that went through a float."""
    own_ns = own.timer.step_ns if own.timer else own.divisor_ns
    tiers_ns = [step_ns for step_ns in TIER_STEPS_NS if step_ns > own_ns]
    stretches.set_aside_polled(map(Grid, tiers_ns), clock_ns=own.divisor_ns)
    stretches.find_nested_streaks([Grid(step_ns) for step_ns in reversed(tiers_ns)], clock_ns=own.divisor_ns)
    if own.divisor_ns % _MICROSECOND_NS:
        ticks = stretches.ticks
        sample = ticks.sampled(
            stretches.is_unmarked if stretches.found else None, size=_FLOAT_SAMPLE_TICKS, consecutive=1
        )
        for grid in float_grids(int(ticks.sample.stamps[len(ticks.sample.stamps) // 2])):
            # A float fills every one of its steps, so a clock whose own step is several of them is not a float.
            if own_ns < 2 * grid.step_ns - 1 or abs(remainder(own_ns, grid.step_ns)) >= 1:
                stretches.find_streaks(grid, chance=0, hinted_by=sample)
    for step_ns in tiers_ns:
        tier = Candidate(step_ns=step_ns, phase_ns=0, clock_ns=own.divisor_ns, sound_ns=step_ns // 10, near_ns=step_ns)
        stretches.find_interleaved([tier])


def _kind_of_grid(grid: Grid) -> int:
    return FLOAT if grid.is_float else _tier_of_step(grid.whole_step_ns)


def _cells(stretches: Stretches, part: Part) -> Array:
    """Each tick's written tier and mark, as one number."""
    return part.tiers.read() * stretches.mark_count + stretches.marks(part)


def _tally(stretches: Stretches, own: OwnStep) -> Array:
    """By written tier and mark. Most feeds have all their ticks in one cell, and need not be read for it."""
    ticks, shape = stretches.ticks, (len(TIERS), stretches.mark_count, 3)
    written = {part.tiers.only_value for part in ticks.parts}
    if stretches.found or len(written) != 1 or None in written:
        return ticks.tally(shape[0] * shape[1], lambda part: _cells(stretches, part)).reshape(shape)
    tally = np.zeros(shape, np.int64)
    tally[written.pop(), UNMARKED] = ticks.count, own.distinct, min(own.divisor_ns, HIGHEST_NS)
    return tally


def _usual_tiers(own: OwnStep, tally: Array) -> list[int]:
    """For each written tier, the tier that its ticks deliver outside any stretch."""
    if own.distinct < CONFIRMING_STAMPS:
        return list(range(len(TIERS)))
    finest = _tier_of_multiples(own.divisor_ns)
    stamps = tally[:, UNMARKED, CHANGES].tolist()
    tiers = [finest] * len(TIERS)
    for written in reversed(range(len(TIERS))):
        step_ns = TIER_STEPS_NS[written]
        if written < finest:
            if _may_be_trimmed(stamps[written], sum(stamps), Grid(step_ns).chance_for(own.divisor_ns)):
                continue
            finer = tiers[written + 1]
            from_finer = stamps[written] + stamps[finer]
            if written < finer < finest and _may_be_trimmed(
                stamps[written], from_finer, TIER_STEPS_NS[finer] / step_ns
            ):
                tiers[written] = finer
                continue
        tiers[written] = min(written, finest)
        if tally[written, :, CHANGES].sum() >= CONFIRMING_STAMPS:
            tiers[written] = min(tiers[written], _tier_of_multiples(gcd(*tally[written, :, DIVISOR].tolist())))
    return [min(tier, _tier_of_step(own.timer.step_ns)) for tier in tiers] if own.timer else tiers


def _may_be_trimmed(short_stamps: int, all_stamps: int, chance: float) -> bool:
    """Whether chance explains this many short fractions, in a feed that drops its trailing zeros."""
    return significance(short_stamps, all_stamps, _UNEVEN_DIGITS * chance) < _TOO_MANY_TO_BE_TRIMMED


def _tier_of_multiples(divisor_ns: int) -> int:
    """The coarsest tier that can write every multiple of this."""
    return next(tier for tier, unit_ns in enumerate(TIER_STEPS_NS) if divisor_ns % unit_ns == 0)


def _tier_of_step(step_ns: int) -> int:
    """A step of 15.625 ms is one of milliseconds, whatever digits it takes to write it."""
    return next(tier for tier, unit_ns in enumerate(TIER_STEPS_NS) if step_ns >= unit_ns)
