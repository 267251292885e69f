"""The step that all of a vendor's stamps move in, whatever digits they are written with.

The stamps may have a constant added, be rounded from a step that their unit cannot hold (15.625 ms written in
milliseconds), or count the ties within one step in their low digits.
"""

from dataclasses import dataclass
from enum import Enum
from math import ceil, floor, gcd, log10

import numpy as np

from tsrecon.checks.precision.grid import (
    CONFIRMING_STAMPS,
    MAX_JITTER_STEPS,
    SIGNIFICANT,
    Grid,
    commonest,
    gaps_between,
    is_schedule,
)
from tsrecon.checks.precision.polled import polled_on
from tsrecon.checks.precision.ticks import RowSample, VendorTicks
from tsrecon.checks.precision.wandering import PUNCTUAL_NS, wandering_step_ns
from tsrecon.engine.kernels import Array
from tsrecon.engine.ranked import distinct
from tsrecon.stamps.bounds import HIGHEST_NS
from tsrecon.stamps.tiers import TIER_STEPS_NS

GRID_STAMPS = 30
"""With fewer distinct stamps, the step is not measured."""
SYSTEM_TIMER_NS = 15_625_000
"""Windows' default."""

_WORTH_A_DOUBT = 3
"""The significance at which a pattern stops a pass, though it proves nothing."""
_MAX_COUNT_RISE = 32
"""A counter of ties skips numbers where a file holds only some of a venue's messages, but no more than this."""
_NEARLY_ALL = 0.9
_MIN_UNITS_IN_A_STEP = 3
"""Any gap is within one unit of a multiple of a shorter step."""
_MAX_STEPS_IN_SHORTEST_GAP = 16
"""In a thin feed, no two ticks may fall on neighbouring steps."""
_LAGS = (2, 3, 4, 5, 6, 7, 9, 11, 13, 17, 23, 31, 47, 67, 101, 151)
"""Gaps over this many stamps give lengths of every size, even where each step has a tick."""
_GAPS_OF_A_LAG, _GAPS_TRIED = 2_000, 200
"""More would only cost time."""


class TimerCause(Enum):
    """Each value says why a stamp's last digits are not a measurement."""

    FIXED_STEP = "their last digits follow from that step"
    ROUNDED_STEP = "their last digits are only that step, rounded"
    WANDERING_STEP = "their last digits only carry an offset from that step"
    TIE_COUNTER = "their last digits only count the ticks within one step"


@dataclass(frozen=True)
class Timer:
    step_ns: int
    cause: TimerCause


@dataclass(frozen=True)
class OwnStep:
    """`divisor_ns` divides all of a vendor's stamps, and `spacing_ns` all their gaps, or is 0 if there are none.

    `distinct` counts the stamps, up to GRID_STAMPS. `timer` is None for a nanosecond clock, and for snapshots.
    """

    distinct: int
    divisor_ns: int
    spacing_ns: int
    timer: Timer | None

    @property
    def step_ns(self) -> int | None:
        """None where there are too few distinct stamps to measure it."""
        if self.distinct < GRID_STAMPS:
            return None
        return self.timer.step_ns if self.timer else self.divisor_ns


def own_step(ticks: VendorTicks) -> OwnStep:
    if not ticks.count:
        return OwnStep(distinct=0, divisor_ns=0, spacing_ns=0, timer=None)
    count, spacing_ns = _count_distinct(ticks), _spacing_ns(ticks)
    timer = _tie_counter(ticks.sample, spacing_ns)
    if not timer and count >= GRID_STAMPS:
        timer = _coarse_timer(ticks.sample, spacing_ns)
    divisor_ns = gcd(spacing_ns, int(ticks.sample.ns[0]))
    return OwnStep(distinct=count, divisor_ns=divisor_ns, spacing_ns=spacing_ns, timer=timer)


def fits_system_timer(stamps: Array, unit_ns: int) -> bool:
    """Whether the stamps may be that timer's, rounded. Far fewer show this than it takes to find an unknown step."""
    phases_ns = np.sort(stamps % SYSTEM_TIMER_NS)
    spread_ns = SYSTEM_TIMER_NS - np.diff(phases_ns, append=phases_ns[0] + SYSTEM_TIMER_NS).max()
    against_chance = (len(stamps) - 1) * log10(SYSTEM_TIMER_NS / unit_ns) - log10(len(stamps))
    return bool(spread_ns <= unit_ns) and against_chance >= _WORTH_A_DOUBT


def _count_distinct(ticks: VendorTicks) -> int:
    stamps = ticks.sample.stamps
    for part in ticks.parts:
        if len(stamps) < GRID_STAMPS:
            stamps = distinct(np.concatenate([stamps, part.ns.read()]))
    return min(len(stamps), GRID_STAMPS)


def _spacing_ns(ticks: VendorTicks) -> int:
    """The greatest common divisor of the sample's gaps, narrowed by any stamp that is off its grid."""
    origin_ns = ticks.sample.stamps[:1]
    spacing_ns = int(np.gcd.reduce(gaps_between(ticks.sample.stamps)))
    for part in ticks.parts:
        written = part.tiers.only_value
        if spacing_ns == 1 or (written is not None and spacing_ns == TIER_STEPS_NS[written]):
            continue
        ns = part.ns.read()
        if 0 < spacing_ns <= HIGHEST_NS:
            ns = ns[~Grid(spacing_ns, int(origin_ns[0]) % spacing_ns).holds(ns)]
        gaps_ns = (np.maximum(ns, origin_ns) - np.minimum(ns, origin_ns)).view(np.uint64)
        spacing_ns = gcd(spacing_ns, int(np.gcd.reduce(gaps_ns)))
    return spacing_ns


def _tie_counter(sample: RowSample, spacing_ns: int) -> Timer | None:
    """A counter makes bursts of stamps a few units apart, and each burst starts on a tier's grid."""
    unit_ns = next(step_ns for step_ns in TIER_STEPS_NS if spacing_ns % step_ns == 0)
    stamps = sample.stamps
    max_rise_ns = _MAX_COUNT_RISE * unit_ns
    starts = stamps[np.append(True, gaps_between(stamps) > max_rise_ns)]
    for step_ns in (each for each in TIER_STEPS_NS if each > spacing_ns):
        phase_ns, on_grid = commonest(starts % step_ns)
        if on_grid < CONFIRMING_STAMPS or 2 * on_grid <= len(starts):
            continue
        steps, places_ns = np.divmod(starts - phase_ns + max_rise_ns, step_ns)
        # A start that is far from the grid must be rare among the starts, and among the stamps that differ from it.
        far_starts = np.count_nonzero(places_ns > 2 * max_rise_ns)
        are_counts = far_starts < (1 - _NEARLY_ALL) * min(len(starts), len(stamps) - on_grid)
        # Snapshots that are taken a little after each step start from a different place each time, and have no ties.
        start_alike = on_grid >= _NEARLY_ALL * len(starts) and len(starts) < len(stamps)
        are_snapshots = is_schedule(np.diff(steps)) and not start_alike
        if are_counts and not are_snapshots:
            polled = polled_on(Grid(step_ns, phase_ns), sample, unit_ns)
            return None if polled and polled.are_regular else Timer(step_ns, TimerCause.TIE_COUNTER)
    return None


def _coarse_timer(sample: RowSample, spacing_ns: int) -> Timer | None:
    if len(sample.stamps) < CONFIRMING_STAMPS:
        return None
    rounded_ns = _rounded_step_ns(sample.stamps, spacing_ns)
    timer = Timer(rounded_ns, TimerCause.ROUNDED_STEP) if rounded_ns else Timer(spacing_ns, TimerCause.FIXED_STEP)
    may_wander = not rounded_ns and spacing_ns <= PUNCTUAL_NS
    wandering_ns = wandering_step_ns(sample, error_ns=spacing_ns) if may_wander else None
    if wandering_ns and not _keeps_phase(sample.stamps, wandering_ns, spacing_ns):
        return Timer(wandering_ns, TimerCause.WANDERING_STEP)
    if timer.step_ns == 1:
        return None
    are_snapshots = is_schedule(np.rint(gaps_between(sample.stamps) / timer.step_ns)) and not sample.has_ties()
    return None if are_snapshots else timer


def _keeps_phase(stamps: Array, step_ns: int, unit_ns: int) -> bool:
    """Whether nearly all lie on or beside one grid. The search for stretches can then tell which ticks are coarse."""
    phases_ns, jitter_ns = stamps % step_ns, MAX_JITTER_STEPS * unit_ns
    is_beside = (phases_ns - commonest(phases_ns)[0] + jitter_ns) % step_ns <= 2 * jitter_ns
    return bool(is_beside.mean() >= _NEARLY_ALL)


def _rounded_step_ns(stamps: Array, unit_ns: int) -> int | None:
    """The approximate common divisor of the gaps: the longest step that each is within one unit of a multiple of."""
    shortest = int(gaps_between(stamps).min()) // unit_ns
    if shortest < _MIN_UNITS_IN_A_STEP:
        return None
    stride = len(stamps) // _GAPS_OF_A_LAG + 1
    gaps = np.sort(np.concatenate([gaps_between(stamps), *(gaps_between(stamps, lag)[::stride] for lag in _LAGS)]))
    # The longest gaps span nights, over which a timer is reset. The shortest pin the step down for the next ones.
    places = np.geomspace(1, _NEARLY_ALL * len(gaps), _GAPS_TRIED).astype(np.int64) - 1
    tried = np.unique(gaps[places] // unit_ns).tolist()
    for steps in range(1, min(shortest // _MIN_UNITS_IN_A_STEP, _MAX_STEPS_IN_SHORTEST_GAP) + 1):
        if bounds := _narrowed(tried, (shortest - 1) / steps, (shortest + 1) / steps):
            return _roundest(bounds[0] * unit_ns, bounds[1] * unit_ns)
    return None


def _narrowed(gaps: list[int], low: float, high: float) -> tuple[float, float] | None:
    """The bounds of a step that fits all these rising gaps, if chance could not have made one fit. All is in units."""
    significance = 0.0
    for gap in gaps:
        steps = floor((gap - 1) / high) + 1
        if steps != ceil((gap + 1) / low) - 1:
            return None
        significance += max(log10(low / (2 + steps * (high - low))), 0)
        low, high = max(low, (gap - 1) / steps), min(high, (gap + 1) / steps)
    return (low, high) if significance >= SIGNIFICANT else None


def _roundest(low_ns: float, high_ns: float) -> int:
    middle_ns = round((low_ns + high_ns) / 2)
    options = (round(middle_ns, -zeros) for zeros in reversed(range(len(str(middle_ns)))))
    return next((ns for ns in options if low_ns <= ns <= high_ns), middle_ns)
