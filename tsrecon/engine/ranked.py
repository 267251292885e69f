"""Exact counts and quantiles of more integers than memory holds."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import ceil

import numpy as np

from tsrecon.engine.buckets import Buckets, in_buckets
from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import Spool, SpooledArray

RUN_LENGTH = 2_000_000
MIN_IN_BUCKETS = 100_000
_FEW_RANKS, _WAYS = 100, 16
_ROOMY = 2**62
"""A search among values that are closer to zero than this cannot overflow int64."""

SortedPart = SpooledArray | Buckets
"""Sorted values, or values in buckets."""


def in_32_bits_if_possible(values: Array) -> Array:
    """The values as int32 if they fit, which halves their space and the time to sort them."""
    fits = values.itemsize > 4 and len(values) and values.min() >= -(2**31) and values.max() < 2**31
    return values.astype(np.int32) if fits else values


def sorted_part(values: Array, spool: Spool) -> SortedPart:
    """The values as one part of a `Ranked`. The array that is given may be reordered."""
    values = in_32_bits_if_possible(values)
    if values.dtype == np.int32 and len(values) >= MIN_IN_BUCKETS:
        return in_buckets(values, spool)
    values.sort()
    return spool.put(values)


def distinct(values: Array) -> Array:
    """The distinct values in rising order, as `np.unique` gives them, which hashes and is several times slower."""
    ordered = np.sort(values)
    is_new = np.ones(len(ordered), bool)
    is_new[1:] = ordered[1:] != ordered[:-1]
    return ordered[is_new]


def distinct_count(values: Array) -> int:
    """How many values differ. For many distinct values a sort is several times as fast as `np.unique`."""
    ordered = np.sort(values)
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(values))


class Ranked:
    """Integers in some sorted parts. Every question is a few binary searches, or a look into a few buckets."""

    def __init__(self, parts: Iterable[SortedPart], *, zeros: int = 0) -> None:
        """`zeros` are further values, which need no room."""
        filled = [part for part in parts if len(part)]
        self._sorted = [part for part in filled if isinstance(part, SpooledArray)]
        self._buckets = [part for part in filled if isinstance(part, Buckets)]
        self._zeros, self.count = zeros, zeros + sum(map(len, filled))
        self._by_rank: dict[int, int] = {}

    @classmethod
    def of(cls, arrays: Iterable[Array], spool: Spool) -> "Ranked":
        parts, waiting, size = [], [], 0
        for array in arrays:
            waiting.append(array)
            if (size := size + len(array)) >= RUN_LENGTH:
                parts.append(sorted_part(np.concatenate(waiting), spool))
                waiting, size = [], 0
        return cls([*parts, sorted_part(np.concatenate(waiting), spool)] if size else parts)

    def at_most(self, limits: Sequence[int]) -> list[int]:
        """For each limit, how many values do not exceed it."""
        return self._at_most([part.view() for part in self._sorted], np.array(limits, object)).tolist()

    def between(self, low: int, high: int) -> int:
        """How many values lie from `low` to `high`, both included."""
        below, upto = self.at_most([low - 1, high])
        return max(upto - below, 0)

    def above(self, limit: int) -> int:
        return self.count - self.at_most([limit])[0]

    def beyond(self, limit: int) -> int:
        """How many values are further than `limit` from zero."""
        return self.count - self.between(-limit, limit)

    def nth(self, rank: int) -> int:
        """The value at `rank`, counted from 1."""
        if rank not in self._by_rank:
            self._by_rank[rank] = int(self.nths(np.array([rank], np.int64))[0])
        return self._by_rank[rank]

    def quantile(self, share: float) -> int | None:
        """Nearest rank, so a value that occurred: 0 gives the lowest and 1 the highest. None if there are none."""
        return self.nth(max(ceil(Fraction(str(share)) * self.count), 1)) if self.count else None

    def nths(self, ranks: Array) -> Array:
        """The values at many ranks, by a binary search on the value for all of them at once.

        A few ranks split their ranges more ways at a time, since each NumPy call then costs more than its work.
        """
        parts = [part.view() for part in self._sorted]
        low, high = self._bounds(parts, ranks)
        ways = np.arange(_WAYS if len(ranks) <= _FEW_RANKS else 2)
        while len(rows := np.flatnonzero(low < high)):
            width = (high[rows] - low[rows]) // len(ways) + 1
            limits = low[rows, None] + width[:, None] * ways[1:] - 1
            counts = self._at_most(parts, limits.ravel()).reshape(limits.shape)
            low[rows] += width * (counts < ranks[rows, None]).sum(axis=1)
            high[rows] = np.minimum(high[rows], low[rows] + width - 1)
        return low

    def _bounds(self, parts: Sequence[Array], ranks: Array) -> tuple[Array, Array]:
        """Each value lies between the lowest and the highest that the parts have at the same share of their own."""
        sizes = np.array([*map(len, parts), *map(len, self._buckets)], np.int64)
        own_ranks = -(-ranks * sizes[:, None] // self.count)
        ends = [part.take(rows) for part, rows in zip(parts, own_ranks - 1, strict=False)]
        for buckets, own in zip(self._buckets, own_ranks[len(parts) :].tolist(), strict=True):
            ends += list(np.array(list(map(buckets.span_at, own))).T)
        ends += [np.zeros_like(ranks)] if self._zeros else []
        fits = all(int(part[0]) > -_ROOMY and int(part[-1]) < _ROOMY for part in parts)
        table = np.array(ends, np.int64 if fits else object)
        return table.min(axis=0), table.max(axis=0)

    def _at_most(self, parts: Sequence[Array], limits: Array) -> Array:
        """`parts` are the sorted ones. `limits` are Python integers unless the values are within `_ROOMY` of zero."""
        counts = (limits >= 0) * np.int64(self._zeros)
        for dtype in {part.dtype for part in parts}:
            alike = [part for part in parts if part.dtype == dtype]
            low, high = min(int(part[0]) for part in alike), max(int(part[-1]) for part in alike)
            needles = _clipped(limits, low, high).astype(dtype)
            counts += sum(part.searchsorted(needles, "right") for part in alike) * (limits >= low)
        if self._buckets:
            needles = _clipped(limits, -_ROOMY, _ROOMY).astype(np.int64)
            for buckets in self._buckets:
                buckets.count_at_most(needles, into=counts)
        return counts


def _clipped(limits: Array, low: int, high: int) -> Array:
    return np.minimum(np.maximum(limits, np.array(low, limits.dtype)), np.array(high, limits.dtype))
