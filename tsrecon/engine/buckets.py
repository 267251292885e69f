"""Many integers, put by value into narrow buckets. That takes half the time of a sort, and half the room.

A bucket keeps only the low 16 bits of its values, in no order. So few are in one that counting them is quick.
"""

from dataclasses import dataclass

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, unsigned
from tsrecon.engine.spool import Spool, SpooledArray

_MAX_BITS = 16
_VALUES_A_BUCKET, _MAX_BUCKETS = 32, 2**14
_SPREADS = 128
"""The buckets reach over this many times the range of the middle half of the values, if they can."""
_SAMPLED = 1_000


@dataclass(frozen=True, eq=False)
class Buckets:
    """Bucket `n` starts at `first + (n << bits)`. What its values have over that is `lows[bounds[n]:bounds[n + 1]]`.

    `far` has the values that are in no bucket, sorted, and the first `below` of them are under the buckets.
    """

    first: int
    bits: int
    bounds: Array
    lows: SpooledArray
    far: SpooledArray
    below: int

    def __len__(self) -> int:
        return len(self.lows) + len(self.far)

    def span_at(self, rank: int) -> tuple[int, int]:
        """The least and the most that the value at this rank, counted from 1, can be."""
        if self.below < rank <= self.below + len(self.lows):
            start = self.first + (int(self.bounds.searchsorted(np.int32(rank - self.below))) - 1 << self.bits)
            return start, start + (1 << self.bits) - 1
        value = int(self.far.view()[rank - 1 if rank <= self.below else rank - 1 - len(self.lows)])
        return value, value

    def count_at_most(self, limits: Array, *, into: Array) -> None:
        """Add how many values do not exceed each limit. The limits are int64, and within 2**62 of zero."""
        _count(len(self), self.lows.view(), self.far.view(), self.bounds, self.first, self.bits, limits, into)


def in_buckets(values: Array, spool: Spool) -> Buckets:
    """Put one or more int32 values in buckets, by the first pass of a counting sort."""
    sample = np.sort(values[:: len(values) // _SAMPLED + 1])
    low, middle, high = (int(sample[quarter * len(sample) // 4]) for quarter in (1, 2, 3))
    count = min(len(values) // _VALUES_A_BUCKET + 1, _MAX_BUCKETS)
    bits = min((_SPREADS * (high - low) // count).bit_length(), _MAX_BITS)
    first = middle - (count // 2 << bits)
    bounds, lows, far = np.zeros(count + 2, np.int32), np.empty(len(values), np.uint16), np.empty_like(values)
    far = np.sort(far[: _distribute(len(values), values, first, bits, bounds[1:], lows, far)])
    return Buckets(
        first=first,
        bits=bits,
        bounds=bounds[:-1],
        lows=spool.put(lows[: len(values) - len(far)].copy()),
        far=spool.put(far),
        below=int(np.count_nonzero(far < np.int64(first))),
    )


def warm_up() -> None:
    """Meet the kernels below, which no small audit does."""
    in_buckets(np.arange(100, dtype=np.int32), Spool(2**20)).count_at_most(np.arange(1), into=np.arange(1))


@kernel
def _distribute(count: int, values: Array, first: int, bits: int, cursors: Array, lows: Array, rest: Array) -> int:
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
def _count(
    _count: int, lows: Array, far: Array, bounds: Array, first: int, bits: int, limits: Array, counts: Array
) -> None:
    for position in range(len(limits)):
        limit = at(limits, position)
        found, stop = 0, len(far)
        while found < stop:
            middle = found + stop >> 1
            found, stop = (middle + 1, stop) if at(far, middle) <= limit else (found, middle)
        bucket, low = limit - first >> bits, limit - first & (1 << bits) - 1
        if bucket >= len(bounds) - 1:
            found += len(lows)
        elif bucket >= 0:
            found += at(bounds, bucket)
            for row in range(at(bounds, bucket), at(bounds, bucket + 1)):
                found += at(lows, row) <= low
        counts[position] += found
