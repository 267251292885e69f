"""Find a grid that holds more of a sample than chance explains, though its ticks are interleaved with finer ones."""

from dataclasses import dataclass
from math import gcd, log10

import numpy as np

from tsrecon.checks.precision.grid import (
    CONFIRMING_STAMPS,
    MAX_JITTER_STEPS,
    SIGNIFICANT,
    Grid,
    commonest,
    gaps_between,
    is_schedule,
    significance,
)
from tsrecon.checks.precision.ticks import RowSample
from tsrecon.engine.kernels import Array

_MIN_SHARE = 0.01
"""Fewer round stamps than this are a feed's auctions and heartbeats."""
_SAMPLING_MARGIN = 0.8
"""A sample of 20,000 can understate a share of 1% by this factor, which is three standard errors."""
_AGAINST_A_SOUND_CLOCK = 3
"""The significance that a grid needs among just the stamps that a sound clock could have given."""
_MIN_LEAD = 4
"""A grid must gain this many times as many stamps over chance as any phase near it, which a finer clock fills too."""
_MAX_SHARE_BY_CHANCE = 0.1
"""A crowd's ticks are called coarse only if chance put no more than this share of them on its grid."""


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A step to try, at `phase_ns` or else at the commonest phase.

    `clock_ns` is the vendor's own step, and `sound_ns` the coarsest that part of its feed could soundly have. Other
    phases count against the grid if they are within `near_ns`.
    """

    step_ns: int
    phase_ns: int | None
    clock_ns: int
    sound_ns: int
    near_ns: int


@dataclass(frozen=True)
class Crowd:
    """Unless it `is_distinct`, too many ticks may be on the grid by chance or auction to say which are coarse."""

    grid: Grid
    significance: float
    is_distinct: bool


def crowd_on(candidate: Candidate, sample: RowSample) -> Crowd | None:
    """None if chance, a sound clock, jitter, auctions or snapshots would put as many stamps on the grid."""
    stamps, step_ns = sample.stamps, candidate.step_ns
    chance = Grid(step_ns).chance_for(candidate.clock_ns)
    if len(stamps) < CONFIRMING_STAMPS or chance == 1:
        return None
    grid = Grid(step_ns, commonest(stamps % step_ns)[0] if candidate.phase_ns is None else candidate.phase_ns)
    hits = int(np.count_nonzero(grid.holds(stamps)))
    # Any phase but zero was picked from all that there are.
    against_chance = significance(hits, len(stamps), chance) + (log10(chance) if grid.phase_ns else 0)
    if hits < 2 or against_chance < SIGNIFICANT:
        return None
    on_sound_grid = int(np.count_nonzero(Grid(candidate.sound_ns, grid.phase_ns % candidate.sound_ns).holds(stamps)))
    if significance(hits, on_sound_grid, candidate.sound_ns / step_ns) < _AGAINST_A_SOUND_CLOCK:
        return None
    by_chance = (len(stamps) - hits) * chance / (1 - chance)
    is_distinct = hits >= CONFIRMING_STAMPS and by_chance <= _MAX_SHARE_BY_CHANCE * hits
    offsets_ns = _offsets_ns(grid, stamps)
    # A fine clock that is polled on a timer favours a few phases a little, so a faint crowd must lead every other.
    rivals_ns = offsets_ns[np.abs(offsets_ns) <= candidate.near_ns] if is_distinct else offsets_ns
    if hits - by_chance < _MIN_LEAD * (_repeats(rivals_ns) - by_chance):
        return None
    if _is_jitter(offsets_ns, step_ns, gcd(step_ns, candidate.clock_ns)):
        return None
    if not is_distinct and _keeps_time(stamps):
        return None
    min_share = _MIN_SHARE * (1 if sample.is_whole else _SAMPLING_MARGIN)
    least_share, most_share = _shares_beyond_auctions(grid, sample)
    if most_share <= min_share or are_snapshots(grid, sample):
        return None
    return Crowd(grid, against_chance, is_distinct and least_share > min_share)


def _keeps_time(stamps: Array) -> bool:
    """Whether they come on a schedule, give or take jitter, whose shape favours some phases of any short step."""
    gaps = gaps_between(stamps)
    return is_schedule(np.rint(gaps / np.median(gaps)))


def _shares_beyond_auctions(grid: Grid, sample: RowSample) -> tuple[float, float]:
    """The least and the most that the share of coarse ticks can be.

    In a lane that seldom returns to the grid, ticks that share a stamp are one auction. Lanes may share one too.
    """
    on_grid = sample.where(grid.holds(sample.ns))
    lanes_of_stamps = np.unique(np.column_stack([on_grid.lanes, on_grid.ns]), axis=0)[:, 0]
    returns = np.bincount(lanes_of_stamps) >= CONFIRMING_STAMPS
    auctions = on_grid.where(~returns[on_grid.lanes])
    others = len(on_grid.ns) - len(auctions.ns)
    least, most = others + len(auctions.stamps), others + int(np.count_nonzero(~returns[lanes_of_stamps]))
    return least / len(sample.ns), most / len(sample.ns)


def _offsets_ns(grid: Grid, stamps: Array) -> Array:
    """How far each stamp that is off the grid lies after the nearest instant on it."""
    step_ns = grid.whole_step_ns
    offsets_ns = (stamps % step_ns - grid.phase_ns + step_ns // 2) % step_ns - step_ns // 2
    return offsets_ns[offsets_ns != 0]


def _repeats(values: Array) -> int:
    """How often the commonest value comes again."""
    return commonest(values)[1] - 1 if len(values) else 0


def _is_jitter(offsets_ns: Array, step_ns: int, unit_ns: int) -> bool:
    """Whether the stamps that miss the grid crowd just before it or just after it."""
    units = min(max(step_ns // unit_ns // 10, 1), MAX_JITTER_STEPS)
    is_close = np.abs(offsets_ns) <= units * unit_ns
    hits = max(int(np.count_nonzero(is_close & is_side)) for is_side in (offsets_ns > 0, offsets_ns < 0))
    chance = units * unit_ns / (step_ns - unit_ns)
    return hits > 1 and significance(hits, len(offsets_ns), chance) >= _AGAINST_A_SOUND_CLOCK


def are_snapshots(grid: Grid, sample: RowSample) -> bool:
    """Whether a grid's stamps come at even intervals and in even numbers. Round ones show a coarse clock even so."""
    stamps, ticks = np.unique(sample.ns[grid.holds(sample.ns)], return_counts=True)
    return grid.phase_ns != 0 and is_schedule(gaps_between(stamps)) and is_schedule(ticks)
