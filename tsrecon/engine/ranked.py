"""Exact counts and quantiles of more integers than memory holds."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import ceil

import numpy as np

from tsrecon.engine.buckets import Buckets, in_buckets
from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import Spool, SpooledArray

RUN_LENGTH = 2_000_000
FEWEST_IN_BUCKETS = 100_000
_WAYS = 16
"""A search for a rank cuts its range into this many parts at a time."""

RankedRun = SpooledArray | Buckets
"""Sorted values, or values in buckets."""


def in_32_bits_if_possible(values: Array) -> Array:
    """They then take half the space, and half the time to sort."""
    fits = values.itemsize > 4 and len(values) and values.min() >= -(2**31) and values.max() < 2**31
    return values.astype(np.int32) if fits else values


def run_of(values: Array, spool: Spool) -> RankedRun:
    """`values` may be reordered."""
    values = in_32_bits_if_possible(values)
    if values.dtype == np.int32 and len(values) >= FEWEST_IN_BUCKETS:
        return in_buckets(values, spool)
    values.sort()
    return spool.put(values)


def distinct_count(values: Array) -> int:
    """By sorting, which for many distinct values is several times as fast as `np.unique`."""
    ordered = np.sort(values)
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(values))


class Ranked:
    """The integers in some runs. Every question is a few binary searches, or a look into a few buckets."""

    def __init__(self, runs: Iterable[RankedRun], *, zeros: int = 0) -> None:
        """`zeros` are further values, which need no room."""
        filled = [run for run in runs if len(run)]
        self._sorted = [run for run in filled if isinstance(run, SpooledArray)]
        self._buckets = [run for run in filled if isinstance(run, Buckets)]
        self._zeros, self.count = zeros, zeros + sum(map(len, filled))
        self._by_rank: dict[int, int] = {}

    @classmethod
    def of(cls, arrays: Iterable[Array], spool: Spool) -> "Ranked":
        runs, waiting, size = [], [], 0
        for array in arrays:
            waiting.append(array)
            if (size := size + len(array)) >= RUN_LENGTH:
                runs.append(run_of(np.concatenate(waiting), spool))
                waiting, size = [], 0
        return cls([*runs, run_of(np.concatenate(waiting), spool)] if size else runs)

    def at_most(self, limits: Sequence[int]) -> list[int]:
        """For each limit, how many values do not exceed it."""
        return self._at_most([run.view() for run in self._sorted], limits).tolist()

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
            self._by_rank[rank] = self._searched(rank)
        return self._by_rank[rank]

    def quantile(self, share: float) -> int | None:
        """Nearest rank, so a value that occurred: 0 gives the lowest and 1 the highest. None if there are none."""
        return self.nth(max(ceil(Fraction(str(share)) * self.count), 1)) if self.count else None

    def _searched(self, rank: int) -> int:
        """The value lies between the lowest and the highest that the runs have at the same share of their own."""
        runs = [run.view() for run in self._sorted]
        ends = [int(run[self._own_rank(rank, len(run)) - 1]) for run in runs]
        ends += [end for run in self._buckets for end in run.span_at(self._own_rank(rank, len(run)))]
        ends += [0] if self._zeros else []
        low, high = min(ends), max(ends)
        while low < high:
            limits = [low + (high - low) * part // _WAYS for part in range(_WAYS)] + [high]
            reached = int(np.argmax(self._at_most(runs, limits) >= rank))
            low, high = limits[reached - 1] + 1 if reached else low, limits[reached]
        return low

    def _own_rank(self, rank: int, count: int) -> int:
        return -(-rank * count // self.count)

    def _at_most(self, runs: Sequence[Array], limits: Sequence[int]) -> Array:
        """`runs` are the sorted ones."""
        counts = np.array([self._zeros if limit >= 0 else 0 for limit in limits], np.int64)
        for dtype in {run.dtype for run in runs}:
            alike = [run for run in runs if run.dtype == dtype]
            low, high = min(int(run[0]) for run in alike), max(int(run[-1]) for run in alike)
            needles = np.array([min(max(limit, low), high) for limit in limits], dtype)
            is_reached = np.array([limit >= low for limit in limits], bool)
            counts += sum(run.searchsorted(needles, "right") for run in alike) * is_reached
        if self._buckets:
            needles = np.array([min(max(limit, -(2**62)), 2**62) for limit in limits], np.int64)
            for buckets in self._buckets:
                buckets.count_at_most(needles, into=counts)
        return counts
