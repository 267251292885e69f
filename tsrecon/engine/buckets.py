"""Many integers, dealt by value into narrow buckets. That takes half the time of a sort, and half the room.

A bucket keeps only the low 16 bits of its values, in no order. So few are in one that counting them is quick.
"""

from dataclasses import dataclass

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, unsigned
from tsrecon.engine.spool import Spool, SpooledArray

_MOST_BITS = 16
_VALUES_A_BUCKET, _MOST_BUCKETS = 32, 2**14
_SPREADS = 128
"""The buckets reach over this many times the range of the middle half of the values, if they can."""
_SAMPLED = 1_000


@dataclass(frozen=True, eq=False)
class Buckets:
    """Bucket `n` starts at `first + (n << bits)`. What its values have over that is `lows[bounds[n]:bounds[n + 1]]`."""

    first: int
    bits: int
    bounds: Array
    lows: SpooledArray

    def __len__(self) -> int:
        return len(self.lows)

    @property
    def last(self) -> int:
        """No value is higher, and none is lower than `first`."""
        return self.first + (len(self.bounds) - 1 << self.bits) - 1

    def at_most(self, limits: Array) -> Array:
        """For each limit, as int64 and within 2**62 of zero, how many values do not exceed it."""
        counts = np.empty(len(limits), np.int64)
        _count(len(self), self.lows.view(), self.bounds, self.first, self.bits, limits, counts)
        return counts


def in_buckets(values: Array, spool: Spool) -> tuple[Buckets, Array]:
    """The bulk of some int32 values, and the rest of them, which lie too far out."""
    sample = np.sort(values[:: len(values) // _SAMPLED + 1])
    low, middle, high = (int(sample[quarter * len(sample) // 4]) for quarter in (1, 2, 3))
    count = min(len(values) // _VALUES_A_BUCKET + 1, _MOST_BUCKETS)
    bits = min((_SPREADS * (high - low) // count).bit_length(), _MOST_BITS)
    first = middle - (count << bits) // 2
    cursors, lows, rest = np.zeros(count + 1, np.int32), np.empty(len(values), np.uint16), np.empty_like(values)
    far = _deal(len(values), values, first, bits, cursors, lows, rest)
    bounds = np.concatenate([np.zeros(1, np.int32), cursors[:-1]])
    return Buckets(first, bits, bounds, spool.put(lows[: len(values) - far].copy() if far else lows)), rest[:far].copy()


@kernel
def _deal(count: int, values: Array, first: int, bits: int, cursors: Array, lows: Array, rest: Array) -> int:
    """Leave each cursor at its bucket's end, and return how many values are in none."""
    buckets, far, filled = len(cursors) - 1, 0, 0
    for row in range(count):
        bucket = at(values, row) - first >> bits
        cursors[unsigned(bucket if 0 <= bucket < buckets else buckets)] += 1
    for bucket in range(buckets):
        cursors[bucket], filled = filled, filled + at(cursors, bucket)
    for row in range(count):
        over = at(values, row) - first
        if 0 <= over >> bits < buckets:
            place = at(cursors, over >> bits)
            lows[unsigned(place)], cursors[unsigned(over >> bits)] = over & (1 << bits) - 1, place + 1
        else:
            rest[far] = at(values, row)
            far += 1
    return far


@kernel
def _count(count: int, lows: Array, bounds: Array, first: int, bits: int, limits: Array, counts: Array) -> None:
    for position in range(len(limits)):
        over = at(limits, position) - first
        bucket, low = over >> bits, over & (1 << bits) - 1
        if not 0 <= bucket < len(bounds) - 1:
            counts[position] = 0 if bucket < 0 else count
            continue
        found = at(bounds, bucket)
        for row in range(found, at(bounds, bucket + 1)):
            found += at(lows, row) <= low
        counts[position] = found
