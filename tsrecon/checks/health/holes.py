"""Holes in a series of integers that may arrive in any order: gaps in a counter, or silences between stamps."""

from typing import NamedTuple

import numpy as np

from tsrecon.engine.kernels import Array, at, inlined, kernel, wrapping_difference

GROUP, ROUND, LOW, HIGH, LOW_REF, HIGH_REF = range(6)
"""The columns of a streak of values with no hole in it. ROUND counts from 1 how often its counter has started."""
_COLUMNS = 6
_RESTART_FROM = 10
"""A fall to 0 or 1 from a lower number than this is likelier a late message than a restart."""


class Holes(NamedTuple):
    """Each hole's group, the values on its two sides, and the references that came with those."""

    group: Array
    before: Array
    after: Array
    before_ref: Array
    after_ref: Array

    @property
    def sizes(self) -> Array:
        """Each hole's width. Unsigned, since two instants can be further apart than int64 holds."""
        return (self.after - self.before).view(np.uint64)

    def of_group(self, group: int) -> "Holes":
        return self.where(self.group == group)

    def where(self, chosen: Array) -> "Holes":
        return Holes(*(column[chosen] for column in self))


@inlined
def is_apart(earlier: int, later: int, limit: int) -> bool:
    return later > earlier and not 0 <= wrapping_difference(later, earlier) <= limit


class Streaks:
    """Finds the holes in values that are added a batch at a time.

    Neighbours more than `limit` apart leave one. With `restarts`, a fall to 0 or 1 begins a new series.
    """

    def __init__(self, limit: int, restarts: bool = False) -> None:
        self._limit, self._restarts = limit, restarts
        self._open = np.zeros((0, _COLUMNS), np.int64)
        self._closed: list[Array] = []

    def add(self, groups: Array, values: Array, refs: Array) -> None:
        """Groups are small integers. A value in group −1 is skipped."""
        if (more := int(groups.max(initial=-1)) + 1 - len(self._open)) > 0:
            self._open = np.concatenate([self._open, np.zeros((more, _COLUMNS), np.int64)])
        closed = np.empty((len(values), _COLUMNS), np.int64)
        size = _extend(len(values), groups, values, refs, self._limit, self._restarts, self._open, closed)
        self._closed.append(closed[:size].copy())

    def holes(self) -> Holes:
        """The holes by group, and then in rising order."""
        streaks = np.concatenate([*self._closed, self._open[self._open[:, ROUND] > 0]])
        streaks = streaks[np.lexsort((streaks[:, LOW], streaks[:, ROUND], streaks[:, GROUP]))]
        holes = np.empty((len(streaks), len(Holes._fields)), np.int64)
        return Holes(*holes[: _find_holes(len(streaks), streaks, self._limit, holes)].T.copy())


@kernel
def _extend(
    count: int, groups: Array, values: Array, refs: Array, limit: int, restarts: bool, streaks: Array, closed: Array
) -> int:
    """Keep each group's open streak in `streaks`, write those that end to `closed`, and count them."""
    size = 0
    for row in range(count):
        group, value, ref = at(groups, row), at(values, row), at(refs, row)
        if group < 0:
            continue
        low, high, is_first = streaks[group, LOW], streaks[group, HIGH], streaks[group, ROUND] == 0
        is_restart = restarts and 0 <= value <= 1 and high >= _RESTART_FROM and value != low - 1
        if is_first or is_restart or is_apart(high, value, limit) or is_apart(value, low, limit):
            if not is_first:
                for field in range(_COLUMNS):
                    closed[size, field] = streaks[group, field]
                size += 1
            streaks[group, ROUND] += 1 if is_first or is_restart else 0
            streaks[group, GROUP], streaks[group, LOW], streaks[group, HIGH] = group, value, value
            streaks[group, LOW_REF] = streaks[group, HIGH_REF] = ref
        elif value > high:
            streaks[group, HIGH], streaks[group, HIGH_REF] = value, ref
        elif value < low:
            streaks[group, LOW], streaks[group, LOW_REF] = value, ref
    return size


@kernel
def _find_holes(count: int, streaks: Array, limit: int, holes: Array) -> int:
    """Merge sorted streaks as intervals, write the holes between them, and count those."""
    size = top = 0
    for row in range(1, count):
        is_same = streaks[row, GROUP] == streaks[top, GROUP] and streaks[row, ROUND] == streaks[top, ROUND]
        if is_same and is_apart(streaks[top, HIGH], streaks[row, LOW], limit):
            holes[size, 0], holes[size, 1], holes[size, 2] = streaks[row, GROUP], streaks[top, HIGH], streaks[row, LOW]
            holes[size, 3], holes[size, 4] = streaks[top, HIGH_REF], streaks[row, LOW_REF]
            size += 1
        if not is_same or streaks[row, HIGH] > streaks[top, HIGH]:
            top = row
    return size
