"""A column of text as spans of one buffer, which is how every file format hands over its values.

Most columns hold plain numbers. `Cells.numbers` gives those as integers, whether the file has them as text or typed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tsrecon.engine.instructions import WORD, reversed_bytes, unlikely, word_at
from tsrecon.engine.kernels import Array, at, inlined, kernel, scramble
from tsrecon.stamps.numbers import read_plain

if TYPE_CHECKING:
    import polars as pl

_QUOTE, _UNIT_SEPARATOR = 34, 31
NO_DIGITS = -1


class Numbers(NamedTuple):
    """Numbers with no sign: each one's digits as an int64, and how many of them follow the point, as a byte.

    An empty cell has NO_DIGITS, and no places.
    """

    digits: Array
    places: Array


@dataclass(frozen=True)
class Cells:
    """A column of text, as spans of one buffer.

    `data` is read-only bytes, and the spans are int32, without surrounding spaces or quotes.

    A typed column keeps what its type says about time: `reading` (a mode from `stamps.forms`, which overrides the
    user's), `flags` (for the column or for each row) and `is_wall_clock`.
    """

    data: Array
    starts: Array
    ends: Array
    doubled_quotes: bool = False
    reading: int | None = None
    flags: int | Array = 0
    is_wall_clock: bool = False

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Cells":
        """A few values, such as those to look for in a column."""
        encoded = [text.encode(errors="replace") for text in texts]
        bounds = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), bounds[:-1], bounds[1:])

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def spans(self) -> tuple[int, Array, Array, Array]:
        """The first four arguments of a kernel over cells."""
        return len(self), self.data, self.starts, self.ends

    def take(self, rows: Array) -> "Cells":
        flags = self.flags if isinstance(self.flags, int) else self.flags[rows]
        return replace(self, starts=self.starts[rows], ends=self.ends[rows], flags=flags)

    def numbers(self) -> Numbers | None:
        """The cells as numbers, not to be written to. None unless each is empty, or is digits and at most a point."""
        numbers = Numbers(np.empty(len(self), np.int64), np.empty(len(self), np.uint8))
        done = _read_numbers(*self.spans, *numbers)
        if done < len(self):
            # Words are read whole, so the cells at the very end of the buffer need a longer one.
            starts, ends = self.starts[done:], self.ends[done:]
            if ends[0] + WORD <= len(self.data):
                return None
            first = starts.min()
            longer = np.frombuffer(self.data[first:].tobytes() + bytes(WORD), np.uint8)
            rest = (each[done:] for each in numbers)
            done += _read_numbers(len(starts), longer, starts - first, ends - first, *rest)
        return numbers if done == len(self) else None

    def last_words(self, most: int = 4) -> "Cells":
        """The letters that end each cell, up to `most` of them."""
        starts = self.ends.copy()
        for _ in range(most):
            letters = self.data[starts - 1] | 32
            starts -= (starts > self.starts) & (letters >= ord("a")) & (letters <= ord("z"))
        return replace(self, starts=starts)

    def texts(self) -> list[str]:
        return self.joined().split(chr(_UNIT_SEPARATOR))[:-1]

    def series(self) -> "pl.Series":
        return series_of([self.joined()])

    def hashes(self, earlier: Array | None = None) -> Array:
        """A 64-bit hash of each cell, folded into the `earlier` ones of the same rows."""
        hashes = np.zeros(len(self), np.int64) if earlier is None else earlier
        _hash_cells(*self.spans, hashes)
        return hashes

    def is_in(self, texts: Sequence[str]) -> Array:
        is_found = self._could_be(texts)
        rows = np.flatnonzero(is_found)
        is_found[rows] = np.isin(self.take(rows).hashes(), Cells.of(texts).hashes())
        return is_found

    def _could_be(self, texts: Sequence[str]) -> Array:
        """A mask that holds at least the cells that are among these texts."""
        wanted = Cells.of(texts)
        return np.isin(self.ends - self.starts, wanted.ends - wanted.starts, kind="sort")

    def joined(self) -> str:
        joined = np.empty(int((self.ends - self.starts).sum()) + len(self), np.uint8)
        size = _join(*self.spans, self.doubled_quotes, joined)
        return str(joined[:size].data, "utf-8", "backslashreplace")


def read_only(data: Array) -> Array:
    """A read-only view, as `Cells.data` must be: kernels would be compiled once more for writable bytes."""
    data = data.view()
    data.flags.writeable = False
    return data


def series_of(texts: Sequence[str]) -> "pl.Series":
    """One column, from the `joined` text of some cells."""
    import polars as pl

    return pl.Series(["".join(texts)]).str.split(chr(_UNIT_SEPARATOR))[0].head(-1)


@kernel
def _read_numbers(count: int, data: Array, starts: Array, ends: Array, digits: Array, places: Array) -> int:
    """Return how many were read before the first that is no plain number."""
    for row in range(count):
        i, end = at(starts, row), at(ends, row)
        value, places[row] = read_plain(data, i, end)
        digits[row] = value
        if unlikely(value < 0) and i < end:
            return row
    return count


@kernel
def _join(count: int, data: Array, starts: Array, ends: Array, doubled_quotes: bool, joined: Array) -> int:
    size = 0
    for row in range(count):
        i, end = at(starts, row), at(ends, row)
        while i < end:
            byte = at(data, i)
            joined[size] = 32 if byte == _UNIT_SEPARATOR else byte
            size += 1
            i += 2 if doubled_quotes and byte == _QUOTE and i + 1 < end and at(data, i + 1) == _QUOTE else 1
        joined[size] = _UNIT_SEPARATOR
        size += 1
    return size


@inlined
def next_word(data: Any, i: int, end: int) -> tuple[int, int]:
    """Up to seven bytes and their count as one integer, and where they end."""
    word, stop = 1, min(end, i + 7)
    if i < stop and i + WORD <= len(data):
        above = 1 << 8 * (stop - i)
        return above | reversed_bytes(word_at(data, i)) >> 8 * (WORD - (stop - i)) & above - 1, stop
    while i < stop:
        word = word << 8 | at(data, i)
        i += 1
    return word, i


@kernel
def _hash_cells(count: int, data: Array, starts: Array, ends: Array, hashes: Array) -> None:
    for row in range(count):
        i, end = at(starts, row), at(ends, row)
        value = at(hashes, row) ^ ((end - i) & 63) << 57
        while True:
            word, i = next_word(data, i, end)
            value = scramble(value ^ word)
            if i >= end:
                break
        hashes[row] = value
