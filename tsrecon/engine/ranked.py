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


def runs_of(values: Array, spool: Spool) -> list[RankedRun]:
    """`values` may be reordered."""
    values = in_32_bits_if_possible(values)
    if values.dtype != np.int32 or len(values) < FEWEST_IN_BUCKETS:
        values.sort()
        return [spool.put(values)]
    bulk, rest = in_buckets(values, spool)
    rest.sort()
    return [bulk, spool.put(rest)]


def distinct_count(values: Array) -> int:
    """By sorting, which for many distinct values is several times as fast as `np.unique`."""
    ordered = np.sort(values)
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(len(values))


class Ranked:
    """The integers in some runs. Every question is a few binary searches, or a look into a few buckets."""

    def __init__(self, runs: Iterable[RankedRun]) -> None:
        filled = [run for run in runs if len(run)]
        self._sorted = [run for run in filled if isinstance(run, SpooledArray)]
        self._buckets = [run for run in filled if isinstance(run, Buckets)]
        self.count = sum(map(len, filled))
        self._by_rank: dict[int, int] = {}

    @classmethod
    def of(cls, arrays: Iterable[Array], spool: Spool) -> "Ranked":
        runs, waiting, size = [], [], 0
        for array in arrays:
            waiting.append(array)
            if (size := size + len(array)) >= RUN_LENGTH:
                runs += runs_of(np.concatenate(waiting), spool)
                waiting, size = [], 0
        return cls([*runs, *runs_of(np.concatenate(waiting), spool)] if size else runs)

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
            runs = [run.view() for run in self._sorted]
            low = min([*(int(run[0]) for run in runs), *(run.first for run in self._buckets)])
            high = max([*(int(run[-1]) for run in runs), *(run.last for run in self._buckets)])
            if len(runs) == 1 and not self._buckets:
                low = high = int(runs[0][rank - 1])
            while low < high:
                limits = [low + (high - low) * part // _WAYS for part in range(_WAYS)] + [high]
                reached = int(np.argmax(self._at_most(runs, limits) >= rank))
                low, high = limits[reached - 1] + 1 if reached else low, limits[reached]
            self._by_rank[rank] = low
        return self._by_rank[rank]

    def quantile(self, share: float) -> int | None:
        """Nearest rank, so a value that occurred: 0 gives the lowest and 1 the highest. None if there are none."""
        return self.nth(max(ceil(Fraction(str(share)) * self.count), 1)) if self.count else None

    def _at_most(self, runs: Sequence[Array], limits: Sequence[int]) -> Array:
        """`runs` are the sorted ones."""
        counts = _at_most(runs, limits)
        if self._buckets:
            near = np.array([min(max(limit, -(2**62)), 2**62) for limit in limits], np.int64)
            counts += sum(run.at_most(near) for run in self._buckets)
        return counts


def _at_most(runs: Sequence[Array], limits: Sequence[int]) -> Array:
    counts = np.zeros(len(limits), np.int64)
    for dtype in {run.dtype for run in runs}:
        alike = [run for run in runs if run.dtype == dtype]
        low, high = min(int(run[0]) for run in alike), max(int(run[-1]) for run in alike)
        needles = np.array([min(max(limit, low), high) for limit in limits], dtype)
        counts += sum(run.searchsorted(needles, "right") for run in alike) * np.array(
            [limit >= low for limit in limits], bool
        )
    return counts
