"""Exact quantiles of durations in each of many groups, in bounded memory.

A histogram shows which *bin* of its group each quantile is in. Only the durations in those bins are then ranked, all
groups together, each with its group in its top bits.
"""

from threading import Lock

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, unsigned
from tsrecon.engine.ranked import Ranked
from tsrecon.engine.spool import Spool, SpooledArray

TOO_LONG = -1
"""In place of a duration that does not fit beside its group's number: over two hours, with half a million groups."""
_KEY_BITS = 62
_MAX_HISTOGRAM_BITS, _MAX_GROUP_BINS_BITS = 21, 9
_ONE, _LOG_BITS = np.float32(1).view(np.int32), 29
"""The bits of a float32, less those of 1, grow as its logarithm does. Up to 2**64 they fit in `_LOG_BITS`."""


class GroupedTimes:
    """Durations in numbered groups. Zeros are left out, since every race has one."""

    def __init__(self, groups: int, spool: Spool) -> None:
        self._spool, self._parts = spool, list[tuple[SpooledArray, SpooledArray]]()
        self._shift = _KEY_BITS - groups.bit_length()
        self._longest_ns = 2**self._shift - 1
        self._bin_bits = min(max(_MAX_HISTOGRAM_BITS - groups.bit_length(), 0), _MAX_GROUP_BINS_BITS)
        self._histogram = np.zeros((groups, 2**self._bin_bits), np.int32)
        self._lock = Lock()

    def add(self, groups: Array, ns: Array) -> None:
        """Add some unsigned durations, each in its group. Any thread may call it."""
        keys = np.empty(len(ns), np.int64)
        keys = keys[: _make_keys(len(ns), groups, ns.view(np.int64), self._shift, keys)]
        bins = (keys & self._longest_ns).astype(np.float32).view(np.int32)
        bins -= _ONE
        bins >>= _LOG_BITS - self._bin_bits
        with self._lock:
            _count(len(keys), keys, self._shift, self._bin_bits, bins, self._histogram.ravel())
        self._parts.append((self._spool.put(keys), self._spool.put(bins)))

    def count_above_zero(self) -> Array:
        return self._histogram.sum(axis=1, dtype=np.int64)

    def quantiles(self, zeros: Array, thousandths: Array) -> Array:
        """By group and then by quantile, at the nearest rank, given how many `zeros` each group has besides."""
        counts = self.count_above_zero()
        ranks = -(-(zeros + counts)[:, None] * thousandths // 1000) - zeros[:, None]
        found, in_earlier_groups = np.zeros_like(ranks), counts.cumsum() - counts
        if (is_above_zero := ranks > 0).any():
            found[is_above_zero] = self._nths((in_earlier_groups[:, None] + ranks)[is_above_zero]) & self._longest_ns
        return np.where(found == self._longest_ns, TOO_LONG, found)

    def _nths(self, ranks: Array) -> Array:
        """The keys at these ranks, counted from 1 over all groups."""
        histogram = self._histogram.ravel()
        wanted = histogram.cumsum().searchsorted(ranks)
        is_wanted = np.zeros(len(histogram), bool)
        is_wanted[wanted] = True
        skipped = np.where(is_wanted, 0, histogram).cumsum()
        kept = (keys.read().compress(is_wanted.take(bins.read())) for keys, bins in self._parts)
        return Ranked.of(kept, self._spool).nths(ranks - skipped[wanted])


@kernel
def _make_keys(count: int, groups: Array, ns: Array, shift: int, keys: Array) -> int:
    """Make a key of each duration above zero, and return how many. A zero is overwritten, which spares a branch."""
    filled, longest_ns = 0, (1 << shift) - 1
    for row in range(count):
        own_ns = at(ns, row)
        keys[unsigned(filled)] = at(groups, row) << shift | (longest_ns if own_ns < 0 else min(own_ns, longest_ns))
        filled += own_ns != 0
    return filled


@kernel
def _count(count: int, keys: Array, shift: int, bin_bits: int, bins: Array, histogram: Array) -> None:
    """Turn each bin within a group into a bin of the whole histogram, and count it there."""
    for row in range(count):
        bins[row] |= at(keys, row) >> shift << bin_bits
        histogram[unsigned(at(bins, row))] += 1
