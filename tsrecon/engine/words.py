"""Search and compare bytes eight at a time, as little-endian words. For kernels."""

from typing import Any

from tsrecon.engine.instructions import VECTOR, WORD, lowest_bit, places_of, word_at
from tsrecon.engine.kernels import at, inlined, wrapping_difference

ONES = 0x0101010101010101


@inlined
def marks(word: int, byte: int) -> int:
    """0 if the word lacks this ASCII byte. Otherwise its lowest set bit is in the place of the first."""
    word ^= byte * ONES
    return (wrapping_difference(word, ONES) & ~word) >> 7 & ONES


@inlined
def first_place(marked: int) -> int:
    """The position of a word's first byte that is not 0, or `WORD` if there is none."""
    return lowest_bit(marked) >> 3


@inlined
def find_byte(data: Any, i: int, end: int, byte: int) -> int:
    """The first place of a byte from `i` on, or `end`."""
    if i >= end:
        return i
    while i < end and i + VECTOR <= len(data):
        places = places_of(data, i, byte, 0)
        if places:
            return min(i + lowest_bit(places), end)
        i += VECTOR
    while i < end and at(data, i) != byte:
        i += 1
    return min(i, end)


@inlined
def are_same(data: Any, i: int, j: int, size: int) -> bool:
    """Whether the `size` bytes at `i` and at `j` are equal. It reads up to a word past the end of both."""
    while size >= WORD:
        if word_at(data, i) != word_at(data, j):
            return False
        i, j, size = i + WORD, j + WORD, size - WORD
    return (word_at(data, i) ^ word_at(data, j)) & ((1 << 8 * size) - 1) == 0
