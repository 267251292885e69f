"""Holes in a series of integers that may arrive in any order: gaps in a counter, or silences between stamps."""

from typing import NamedTuple

import numpy as np

from tsrecon.engine.kernels import Array, at, inlined, kernel, wrapping_difference

GROUP, ROUND, LOW, HIGH, LOW_REF, HIGH_REF = range(6)
"""A run of values with no hole in it. Its round counts from 1 how often the group's counter has started."""
_RESTART_FROM = 10


class Holes(NamedTuple):
    """Each hole's group, the values on its two sides, and the references that came with those."""

    group: Array
    before: Array
    after: Array
    before_ref: Array
    after_ref: Array

    @property
    def sizes(self) -> Array:
        """From one side to the other. Unsigned, since two instants can be further apart than int64 holds."""
        return (self.after - self.before).view(np.uint64)

    def of_group(self, group: int) -> "Holes":
        return self.where(self.group == group)

    def where(self, chosen: Array) -> "Holes":
        return Holes(*(column[chosen] for column in self))


@inlined
def is_apart(earlier: int, later: int, limit: int) -> bool:
    return later > earlier and not 0 <= wrapping_difference(later, earlier) <= limit


class Runs:
    """Neighbours more than `limit` apart leave a hole. With `restarts`, a fall to 0 or 1 begins a new series."""

    def __init__(self, limit: int, restarts: bool = False) -> None:
        self._limit, self._restarts = limit, restarts
        self._open = np.zeros((0, 6), np.int64)
        self._closed: list[Array] = []

    def add(self, groups: Array, values: Array, refs: Array) -> None:
        """Groups are small integers. A value in group −1 is passed over."""
        if (more := int(groups.max(initial=-1)) + 1 - len(self._open)) > 0:
            self._open = np.concatenate([self._open, np.zeros((more, 6), np.int64)])
        closed = np.empty((len(values), 6), np.int64)
        size = _extend(len(values), groups, values, refs, self._limit, self._restarts, self._open, closed)
        self._closed.append(closed[:size].copy())

    def holes(self) -> Holes:
        """By group, and then in rising order."""
        runs = np.concatenate([*self._closed, self._open[self._open[:, ROUND] > 0]])
        runs = runs[np.lexsort((runs[:, LOW], runs[:, ROUND], runs[:, GROUP]))]
        holes = np.empty((len(runs), 5), np.int64)
        return Holes(*holes[: _find_holes(len(runs), runs, self._limit, holes)].T.copy())


@kernel
def _extend(
    count: int, groups: Array, values: Array, refs: Array, limit: int, restarts: bool, runs: Array, closed: Array
) -> int:
    size = 0
    for row in range(count):
        group, value, ref = at(groups, row), at(values, row), at(refs, row)
        if group < 0:
            continue
        low, high, is_first = runs[group, LOW], runs[group, HIGH], runs[group, ROUND] == 0
        is_restart = restarts and 0 <= value <= 1 and high >= _RESTART_FROM and value != low - 1
        if is_first or is_restart or is_apart(high, value, limit) or is_apart(value, low, limit):
            if not is_first:
                for field in range(6):
                    closed[size, field] = runs[group, field]
                size += 1
            runs[group, ROUND] += 1 if is_first or is_restart else 0
            runs[group, GROUP], runs[group, LOW], runs[group, HIGH] = group, value, value
            runs[group, LOW_REF] = runs[group, HIGH_REF] = ref
        elif value > high:
            runs[group, HIGH], runs[group, HIGH_REF] = value, ref
        elif value < low:
            runs[group, LOW], runs[group, LOW_REF] = value, ref
    return size


@kernel
def _find_holes(count: int, runs: Array, limit: int, holes: Array) -> int:
    size = top = 0
    for row in range(1, count):
        is_same = runs[row, GROUP] == runs[top, GROUP] and runs[row, ROUND] == runs[top, ROUND]
        if is_same and is_apart(runs[top, HIGH], runs[row, LOW], limit):
            holes[size, 0], holes[size, 1], holes[size, 2] = runs[row, GROUP], runs[top, HIGH], runs[row, LOW]
            holes[size, 3], holes[size, 4] = runs[top, HIGH_REF], runs[row, LOW_REF]
            size += 1
        if not is_same or runs[row, HIGH] > runs[top, HIGH]:
            top = row
    return size
