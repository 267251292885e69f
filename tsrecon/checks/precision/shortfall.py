"""The ticks that are coarser than required: whole kinds of them, and stretches on any other grid past the limit."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from math import log10

import numpy as np

from tsrecon.checks.precision.crowds import Candidate, are_snapshots
from tsrecon.checks.precision.delivered import VendorPrecision, delivered_precision
from tsrecon.checks.precision.grid import Grid, without_repeats
from tsrecon.checks.precision.own_step import SYSTEM_TIMER_NS
from tsrecon.checks.precision.stretches import EXCLUDED, Stretches
from tsrecon.checks.precision.ticks import TICKS, Part, RowSample
from tsrecon.engine.kernels import Array
from tsrecon.settings import Settings
from tsrecon.settings.requirement import Requirement
from tsrecon.stamps.text import SECOND_NS
from tsrecon.stamps.tiers import TIER_STEPS_NS
from tsrecon.tape import Block
from tsrecon.tape.run import Run

_LONGEST_STEP_NS = 60 * SECOND_NS
"""No clock is coarser than whole minutes."""
_ROUND_STEPS_NS = tuple(digit * 10**power for power in range(10) for digit in (1, 2, 5))
_MAX_SUGGESTED = 4
"""Grids that a sample's own gaps suggest. One is enough to fall short."""
_SMALL_FACTORS = np.array(
    [2**twos * 3**threes * 5**fives for twos in range(21) for threes in range(3) for fives in range(12)]
)
"""What clocks' steps are made of, which spares factorising them."""


@dataclass(frozen=True, eq=False)
class Shortfall:
    """One vendor's. `kinds` says which fall short as a whole, and `stretches` has those found in the other ticks."""

    precision: VendorPrecision
    kinds: Array
    stretches: Stretches | None = None

    def is_short(self, part: Part) -> Array:
        return self.stretches.marks(part) >= EXCLUDED if self.stretches else self.kinds[self.precision.kinds(part)]

    @property
    def by_kind(self) -> Array:
        """The ticks that fall short by their kind."""
        return self.precision.by_kind * self.kinds

    @cached_property
    def by_stretch(self) -> Array:
        """The tally of each of the stretches."""
        if not self.stretches or not self.stretches.found:
            return np.zeros((0, 3), np.int64)
        tally = self.precision.ticks.tally(self.stretches.mark_count, self.stretches.marks)
        return tally[-len(self.stretches.found) :]

    @property
    def count(self) -> int:
        return int(self.by_kind.sum() + self.by_stretch[:, TICKS].sum())


def shortfall(run: Run, precision: VendorPrecision, requirement: Requirement | None) -> Shortfall:
    """Get it through `run.once`."""
    by_kind, own = Shortfall(precision, precision.falls_short(requirement)), precision.own
    if requirement is None or by_kind.count == precision.ticks.count:
        return by_kind
    if own.step_ns is None or own.spacing_ns > requirement.limit_ns:
        return by_kind
    stretches = Stretches(precision.ticks, excluded=by_kind.is_short if by_kind.count else None)
    _find_coarser_grids(stretches, requirement.limit_ns, own.spacing_ns)
    return Shortfall(precision, by_kind.kinds, stretches)


def _find_coarser_grids(stretches: Stretches, limit_ns: int, spacing_ns: int) -> None:
    """Every tick is tested against the next power of ten. Other grids must first show in the sample."""
    suggested = _suggested_grids(stretches.sample, limit_ns)
    if stretches.set_aside_polled(suggested, clock_ns=spacing_ns):
        suggested = _suggested_grids(stretches.sample, limit_ns)
    sample = stretches.sample
    suggested = [grid for grid in suggested if not are_snapshots(grid, sample)]
    hints: dict[Grid, RowSample | None] = dict.fromkeys(suggested, sample)
    power_of_ten_ns = 10 ** len(str(limit_ns))
    if power_of_ten_ns not in TIER_STEPS_NS and power_of_ten_ns <= _LONGEST_STEP_NS:
        hints[Grid(power_of_ten_ns)] = None
    for grid in sorted(hints, key=lambda each: -each.step_ns):
        chance = grid.chance_for(_sound_step_ns(grid.whole_step_ns, limit_ns))
        stretches.find_streaks(grid, chance=chance, hinted_by=hints[grid])
    steps_ns = {*_ROUND_STEPS_NS, SYSTEM_TIMER_NS, 2 * limit_ns, 3 * limit_ns}
    steps_ns |= {grid.whole_step_ns for grid in suggested}
    candidates = [
        Candidate(
            step_ns=step_ns,
            phase_ns=None,
            clock_ns=spacing_ns,
            sound_ns=_sound_step_ns(step_ns, limit_ns),
            near_ns=limit_ns,
        )
        for step_ns in sorted(steps_ns)
        if limit_ns < step_ns <= _LONGEST_STEP_NS
    ]
    stretches.find_interleaved(candidates)


def _suggested_grids(sample: RowSample, limit_ns: int) -> list[Grid]:
    """The least likely grids past the limit that nine stamps in a row lie on, in the feed or in one of its lanes."""
    windows = Counter[Grid]()
    for ordered in (sample, sample.by_lane):
        stamps = without_repeats(ordered.ns)
        steps_ns = np.diff(stamps)
        for width in (1, 2, 4):
            steps_ns = np.gcd(steps_ns[:-width], steps_ns[width:])
        starts = np.flatnonzero((steps_ns > limit_ns) & (steps_ns <= _LONGEST_STEP_NS))
        grids = np.column_stack([steps_ns[starts], stamps[starts] % steps_ns[starts]])
        for grid, count in zip(*np.unique(grids, axis=0, return_counts=True), strict=True):
            windows[Grid(*grid.tolist())] += int(count)
    return sorted(windows, key=lambda grid: -windows[grid] * log10(grid.step_ns / limit_ns))[:_MAX_SUGGESTED]


def _sound_step_ns(step_ns: int, limit_ns: int) -> int:
    """The clock within the limit that lands on this step's grid most often: its greatest divisor there."""
    factors = _SMALL_FACTORS[step_ns % _SMALL_FACTORS == 0]
    divisors_ns = np.concatenate([factors, step_ns // factors])
    return int(divisors_ns[divisors_ns <= limit_ns].max())


def too_coarse(run: Run, settings: Settings, block: Block) -> Array:
    """For each tick of the block, whether it is coarser than its vendor's requirement."""
    delivered = run.once(delivered_precision)

    def is_short(vendor: int, part: Part) -> Array:
        requirement = settings.thresholds.requirement(run.tape.vendors[vendor])
        return run.once(shortfall, delivered.vendors[vendor], requirement).is_short(part)

    return delivered.by_tick(block, is_short).view(bool)
