"""Exact quantiles of durations in each of many groups, in bounded memory."""

from collections.abc import Iterator

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, unsigned
from tsrecon.engine.ranked import RUN_LENGTH, Ranked
from tsrecon.engine.spool import Spool, SpooledArray

TOO_LONG = -1
"""In place of a duration that does not fit beside its group's number: over two hours, with half a million groups."""
MOST_SORTED = 8 * RUN_LENGTH


class GroupedTimes:
    """Durations, each with its group in the top bits, so that one sort ranks each within its group.

    Zeros are left out and only counted, since every race has one.
    """

    def __init__(self, groups: int, spool: Spool) -> None:
        self.above_zero = np.zeros(groups, np.int64)
        self._spool, self._parts = spool, list[SpooledArray]()
        self._shift = 62 - groups.bit_length()
        self._longest_ns = 2**self._shift - 1

    def packed(self, groups: Array, ns: Array) -> Array:
        """What `add` takes, from unsigned durations. It may be called on any thread."""
        packed = np.empty(len(ns), np.int64)
        return packed[: _pack(len(ns), groups, ns.view(np.int64), self._shift, packed)]

    def add(self, packed: Array) -> None:
        _count(len(packed), packed, self._shift, self.above_zero)
        self._parts.append(self._spool.put(packed))

    def quantiles(self, zeros: Array, thousandths: Array) -> Array:
        """By group and then by quantile, at the nearest rank, given how many `zeros` each group has besides."""
        counts = (zeros + self.above_zero)[:, None]
        ranks = -(-counts * thousandths // 1000) - zeros[:, None]
        found = np.zeros_like(ranks)
        for first, end in self._batches():
            own = slice(first, end)
            is_above_zero = ranks[own] > 0
            before = self.above_zero[own].cumsum() - self.above_zero[own]
            found[own][is_above_zero] = self._nth(first, end, (before[:, None] + ranks[own])[is_above_zero])
        return np.where(found == self._longest_ns, TOO_LONG, found)

    def _batches(self) -> Iterator[tuple[int, int]]:
        """Ranges of groups that are few enough to sort at once, or else a single group."""
        totals, first = np.append(0, self.above_zero.cumsum()), 0
        while first < len(self.above_zero):
            end = max(int(totals.searchsorted(totals[first] + MOST_SORTED, "right")) - 1, first + 1)
            yield first, end
            first = end

    def _nth(self, first: int, end: int, ranks: Array) -> Array:
        """The durations at these ranks, counted from 1 over a range of groups."""
        parts = (part.read() for part in self._parts)
        if end - first < len(self.above_zero):
            parts = (part[(part >= first << self._shift) & (part < end << self._shift)] for part in parts)
        if end - first == 1:
            ranked = Ranked.of((part & self._longest_ns for part in parts), self._spool)
            return np.array([ranked.nth(rank) for rank in ranks.tolist()], np.int64)
        packed = np.concatenate(list(parts))
        packed.sort()
        return packed[ranks - 1] & self._longest_ns


@kernel
def _pack(count: int, groups: Array, ns: Array, shift: int, packed: Array) -> int:
    """A zero is written too, and then written over, since a branch on it would often be mispredicted."""
    filled, longest_ns = 0, (1 << shift) - 1
    for row in range(count):
        own_ns = at(ns, row)
        packed[unsigned(filled)] = at(groups, row) << shift | (longest_ns if own_ns < 0 else min(own_ns, longest_ns))
        filled += own_ns != 0
    return filled


@kernel
def _count(count: int, packed: Array, shift: int, by_group: Array) -> None:
    for row in range(count):
        by_group[unsigned(at(packed, row) >> shift)] += 1
