"""Event keys as fingerprints of 80 bits.

A key that is one whole number of up to 18 digits is its own high bits, and so is kept in few bytes.
Any other key is hashed; two of a symbol's billion events then share a fingerprint with a chance below one in a million.
"""

from collections.abc import Sequence

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, scramble, wrapping_product
from tsrecon.feeds.cells import NO_DIGITS, Cells, next_word
from tsrecon.stamps.numbers import read_digits

NO_KEY = 0


def fingerprints(parts: Sequence[Cells]) -> tuple[Array, Array]:
    """The 64 high and 16 low bits of each row's key, not to be written to. The low are NO_KEY where it is empty."""
    high, low = np.zeros(len(parts[0]), np.int64), np.zeros(len(parts[0]), np.uint16)
    for part in parts:
        numbers = part.numbers()
        if numbers and not numbers.places.any() and numbers.digits.max(initial=0) < 10**18:
            if len(parts) == 1:
                return numbers.digits, (numbers.digits != NO_DIGITS).astype(np.uint16)
            _fold_numbers(len(part), numbers.digits, high, low)
        else:
            _fold(*part.spans, high, low)
    return high, low


def number_fingerprints(numbers: Array) -> tuple[Array, Array]:
    """The `fingerprints` of keys that are these whole numbers."""
    return numbers.astype(np.int64), np.ones(len(numbers), np.uint16)


@kernel
def _fold_numbers(count: int, digits: Array, high: Array, low: Array) -> None:
    for row in range(count):
        number = at(digits, row)
        high[row], low[row] = scramble(at(high, row)) ^ number, max(at(low, row), 0 if number == NO_DIGITS else 1)


@kernel
def _fold(count: int, data: Array, starts: Array, ends: Array, high: Array, low: Array) -> None:
    for row in range(count):
        i, end = at(starts, row), at(ends, row)
        first, second = at(high, row), at(low, row)
        if i == end:
            high[row] = scramble(first) ^ NO_DIGITS
            continue
        lead = i
        while lead < end and at(data, lead) == 48:
            lead += 1
        number, short = read_digits(data, lead, min(end, lead + 18), 0)
        stop = short
        while stop < end and 48 <= at(data, stop) <= 57:
            stop += 1
        rest = stop
        if stop < end and at(data, stop) == 46:
            rest += 1
            while rest < end and at(data, rest) == 48:
                rest += 1
        if stop > i and rest == end:
            if stop == short:
                high[row], low[row] = scramble(first) ^ number, max(second, 1)
                continue
            i, end = lead, stop
        while i < end:
            word, i = next_word(data, i, end)
            first = scramble(first) ^ word
            second = wrapping_product(second ^ word ^ (second >> 31), 0x1B873593CC9E2D51)
        high[row], low[row] = first, 2 + (second >> 24 & 0xFFFFFFFFF) % 65534
