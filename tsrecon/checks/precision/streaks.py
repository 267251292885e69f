"""Find streaks of consecutive stamps on a grid that are too long to be chance.

Ticks are consecutive within a *group* of lanes, such as a file or a venue. A tick's *position* counts from the first
that is scanned.
"""

from dataclasses import dataclass

import numpy as np

from tsrecon.checks.precision.grid import CONFIRMING_STAMPS, OFF_GRID, SIGNIFICANT, WEIGHT_SCALE, Grid
from tsrecon.engine.instructions import unlikely
from tsrecon.engine.kernels import Array, at, kernel

GROUP, FIRST, LAST, FIRST_NS, LAST_NS, TICKS, STAMPS, WEIGHT, NEXT_NS, _TRIAL = range(10)
"""The columns of a streak. FIRST and LAST are positions, STAMPS leaves out repeats, and NEXT_NS is what ended it."""
_COLUMNS = 10
SKIPPED = -2
"""The weight of a tick that neither extends a streak nor ends one."""

_PRIOR_STREAKS = 10
"""This many streaks of one stamp are added to those seen, so that one or two longer ones do not set the chance."""
_MAX_LOCAL_CHANCE = 0.1
"""One stamp after a streak is no proof of a clock that is less than ten times finer than the grid."""


@dataclass(frozen=True)
class Grouping:
    """`codes` has each lane's group, and `ticks` each group's size."""

    codes: Array
    ticks: Array


class StreakScan:
    """The streaks on one grid, in ticks that are added a batch at a time."""

    def __init__(self, grid: Grid, grouping: Grouping) -> None:
        self.grid, self.grouping = grid, grouping
        self._open = np.zeros((len(grouping.ticks), _COLUMNS), np.int64)
        self._is_open = np.zeros(len(grouping.ticks), np.uint8)
        self._ended = [np.empty((0, _COLUMNS), np.int64)]
        self._just_ended = np.empty((0, _COLUMNS), np.int64)
        self._short_by_length = np.zeros(CONFIRMING_STAMPS, np.int64)
        self._position = 0

    def add(self, ns: Array, lanes: Array, weights: Array) -> None:
        if len(self._just_ended) < len(ns):
            self._just_ended = np.empty((2 * len(ns), _COLUMNS), np.int64)
        ticks = (ns, lanes, weights, self.grouping.codes, self._position, self.grid.is_float)
        size = _extend_streaks(len(ns), *ticks, self._open, self._is_open, self._short_by_length, self._just_ended)
        self._ended.append(self._just_ended[:size].copy())
        self._position += len(ns)

    def streaks(self) -> Array:
        """All that have CONFIRMING_STAMPS, be they chance or not."""
        unended = self._open[(self._is_open > 0) & (self._open[:, STAMPS] >= CONFIRMING_STAMPS)]
        return np.concatenate([*self._ended, unended])

    def significant(self, chance: float, needed: float | Array = SIGNIFICANT) -> Array:
        """The streaks that chance cannot explain, where a sound clock is on the grid with that `chance`.

        Part of a feed may have a coarser clock of its own, so the stamps themselves can raise the chance: by how near
        to round the stamp after a streak is, and by how often the streaks that chance does explain go on.
        """
        streaks, step_ns = self.streaks(), self.grid.whole_step_ns
        has_ended = np.arange(len(streaks)) < sum(map(len, self._ended))
        next_clock_ns = np.gcd(streaks[:, NEXT_NS] % step_ns - self.grid.phase_ns, step_ns)
        chances = np.maximum(np.minimum(next_clock_ns / step_ns, _MAX_LOCAL_CHANCE) * has_ended, chance)
        stands = streaks[:, WEIGHT] >= WEIGHT_SCALE * needed
        while True:
            usual_chance = self._chance_of_going_on(streaks[has_ended & ~stands, STAMPS])
            with np.errstate(divide="ignore"):
                significance = -np.log10(np.maximum(chances, usual_chance)) * streaks[:, STAMPS]
            falls = stands & (significance.round(6) < needed)
            if not falls.any():
                return streaks[stands]
            stands &= ~falls

    def _chance_of_going_on(self, lengths: Array) -> float:
        """From the short streaks and some longer ones, taking their lengths as geometrically distributed."""
        short = self._short_by_length[1:]
        went_on = short @ np.arange(len(short)) + (lengths - 1).sum()
        return float(went_on / (went_on + short.sum() + len(lengths) + _PRIOR_STREAKS))


def is_in_streak(streaks: Array, groups: Array, first_position: int) -> Array:
    """For each of some consecutive ticks, given their groups, whether it lies in one of the streaks."""
    group_span = max(int(streaks[:, LAST].max()), first_position + len(groups)) + 1
    firsts, lasts = (np.sort(streaks[:, GROUP] * group_span + streaks[:, end]) for end in (FIRST, LAST))
    keys = groups.astype(np.int64) * group_span + np.arange(first_position, first_position + len(groups))
    latest = firsts.searchsorted(keys, "right") - 1
    return (latest >= 0) & (keys <= lasts[latest])


@kernel
def _extend_streaks(
    count: int,
    ns: Array,
    lanes: Array,
    weights: Array,
    groups: Array,
    first_position: int,
    is_float: bool,
    streaks: Array,
    is_open: Array,
    short_by_length: Array,
    ended: Array,
) -> int:
    """Keep each group's open streak in `streaks`, write the long ones that end to `ended`, and count those."""
    size = 0
    for row in range(count):
        weight, group = at(weights, row), at(groups, at(lanes, row))
        if not unlikely((weight != OFF_GRID) | at(is_open, group)) or weight == SKIPPED:
            continue
        stamp_ns, stamps = at(ns, row), streaks[group, STAMPS]
        if weight == OFF_GRID:
            is_open[group], streaks[group, NEXT_NS] = 0, stamp_ns
            if stamps < CONFIRMING_STAMPS:
                short_by_length[stamps] += 1
                continue
            for column in range(_COLUMNS):
                ended[size, column] = streaks[group, column]
            size += 1
            continue
        if not at(is_open, group):
            is_open[group], streaks[group, GROUP] = 1, group
            streaks[group, FIRST], streaks[group, FIRST_NS] = first_position + row, stamp_ns
            streaks[group, TICKS] = streaks[group, STAMPS] = streaks[group, WEIGHT] = stamps = 0
        streaks[group, LAST], streaks[group, LAST_NS] = first_position + row, stamp_ns
        streaks[group, TICKS] += 1
        # A repeated stamp is one trial of chance. For a float, so are stamps that end alike, as on a schedule.
        trial = stamp_ns % 1000 if is_float else stamp_ns
        if weight > 0 and (stamps == 0 or trial != streaks[group, _TRIAL]):
            streaks[group, _TRIAL] = trial
            streaks[group, STAMPS] += 1
            streaks[group, WEIGHT] += weight
    return size
