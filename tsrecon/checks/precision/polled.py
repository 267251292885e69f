"""Find the lanes whose clock is read on a schedule, so punctually that most of their stamps lie on its grid.

The few that miss it by one step of the clock show that the clock is finer than the grid.
"""

from dataclasses import dataclass

import numpy as np

from tsrecon.checks.precision.grid import SIGNIFICANT, Grid, gaps_between, is_schedule, significance
from tsrecon.checks.precision.ticks import RowSample
from tsrecon.checks.precision.wandering import PUNCTUAL_NS
from tsrecon.engine.kernels import Array

_MIN_PUNCTUAL_SHARE = 0.8
"""With more jitter than this leaves, chance explains the streaks on the grid."""
_MIN_STEPS = 10
"""Of the clock, in one of the grid. With fewer, too many stamps are on or beside it by chance."""
_BESIDE_THE_GRID = 3
"""The significance at which the misses are jitter, and not stamps that lie anywhere."""


@dataclass(frozen=True)
class Polled:
    """Unless they `are_regular`, the `lanes` may as well have a coarse timer that sometimes slips."""

    lanes: Array
    are_regular: bool


def polled_on(grid: Grid, sample: RowSample, clock_ns: int) -> Polled | None:
    step_ns = grid.whole_step_ns
    if clock_ns < PUNCTUAL_NS or step_ns < _MIN_STEPS * clock_ns:
        return None
    slots, places_ns = np.divmod(sample.ns - grid.phase_ns + step_ns // 2, step_ns)
    errors, steps = np.abs(places_ns - step_ns // 2) / clock_ns, step_ns / clock_ns
    ticks, punctual = np.bincount(sample.lanes), np.bincount(sample.lanes, errors <= 1)
    lanes = np.flatnonzero(2 * punctual > ticks)
    if not _is_jitter(errors, steps=steps):
        # Some small lanes are punctual by chance, and would seem to jitter if they were picked for that.
        lanes = lanes[[significance(punctual[lane], ticks[lane], 3 / steps) >= SIGNIFICANT for lane in lanes]]
        if not _is_jitter(errors[np.isin(sample.lanes, lanes)], steps=steps):
            return None
    is_polled = np.isin(sample.lanes, lanes)
    slots, errors = slots[is_polled], errors[is_polled]
    filled, sizes = np.unique(slots, return_counts=True)
    if len(filled) > 1 and is_schedule(gaps_between(filled)) and is_schedule(sizes):
        return Polled(lanes, are_regular=True)
    # A counter of ties also puts stamps beside the grid, but only after one that is on it.
    count_ties = np.isin(slots[errors == 1], slots[errors == 0]).mean() > 0.5
    return None if count_ties else Polled(lanes, are_regular=False)


def _is_jitter(errors: Array, *, steps: float) -> bool:
    """Whether nearly all stamps are punctual, and most misses are by one step of the clock. The grid has `steps`."""
    misses, beside = int(np.count_nonzero(errors)), int(np.count_nonzero(errors == 1))
    if misses - beside >= min((1 - _MIN_PUNCTUAL_SHARE) * len(errors), beside):
        return False
    return significance(beside, misses, 2 / (steps - 1)) >= _BESIDE_THE_GRID
