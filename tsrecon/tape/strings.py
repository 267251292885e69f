"""Make Polars text columns straight from cells' bytes, with no Python string for a row.

Polars keeps text as Arrow string views: two words for each row, starting with four bytes of length. A text of up to 12
bytes follows in place. A longer one has its first four bytes there, then the number of a buffer and its offset in it.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from tsrecon.engine.instructions import WORD, unlikely, word_at
from tsrecon.engine.kernels import Array, at, inlined, kernel, unsigned, wrapping_product
from tsrecon.engine.words import ONES, marks
from tsrecon.feeds.cells import Cells, read_only

_INLINE_BYTES, _HALF_WORD = 12, 2**32
_QUOTE, _UNIT_SEPARATOR = ord('"'), 31


def cell_series(count: int, pieces: Iterable[tuple[Cells, Array]]) -> pl.Series:
    """A column of `count` rows. Each piece has some cells and the row of each. Other rows and empty cells are null."""
    views, buffers, filled = np.zeros(2 * count, np.int64), list[Array](), 0
    for cells, rows in pieces:
        found, is_short_ascii = _put_views(*cells.spans, rows, 0, views)
        if not is_short_ascii:
            text = _decoded(cells)
            found, _ = _put_views(*text.spans, rows, len(buffers), views)
            buffers.append(text.data)
        filled += found
    if not filled:
        return pl.Series(dtype=pl.String).clear(count)
    validity = None if filled == count else np.packbits(views[::2] != 0, bitorder="little")
    return view_series(views, buffers, validity)


def view_series(views: Array, buffers: list[Array], validity: Array | None = None) -> pl.Series:
    """A column of string views. Nothing is copied or checked, so the text must be valid UTF-8."""
    wrapped = [None if each is None else pa.py_buffer(each) for each in (validity, views, *buffers)]
    return pl.Series(pa.Array.from_buffers(pa.string_view(), len(views) // 2, wrapped))


@inlined
def put_view(views: Any, row: int, size: int, first: int, second: int, buffer: int, offset: int) -> None:
    """`first` and `second` are the text's first two words, with zeros after its end."""
    inline = first >> 32 & _HALF_WORD - 1 | wrapping_product(second, _HALF_WORD)
    views[unsigned(2 * row)] = size | wrapping_product(first, _HALF_WORD)
    views[unsigned(2 * row + 1)] = inline if size <= _INLINE_BYTES else buffer | offset << 32


def _decoded(cells: Cells) -> Cells:
    """The cells as valid UTF-8 with no doubled quotes, in a buffer that is not mapped to a file."""
    data = np.frombuffer(cells.joined().encode(), np.uint8)
    ends = np.flatnonzero(data == _UNIT_SEPARATOR).astype(np.int32)
    starts = np.zeros_like(ends)
    starts[1:] = ends[:-1] + 1
    return Cells(read_only(data), starts, ends)


@kernel
def _put_views(
    count: int, data: Array, starts: Array, ends: Array, rows: Array, buffer: int, views: Array
) -> tuple[int, bool]:
    """Return how many cells are filled, and whether all fit in their views and need no decoding."""
    filled = longest = odd = 0
    for cell in range(count):
        start = at(starts, cell)
        size = at(ends, cell) - start
        first = _word_of(data, start, size)
        second = _word_of(data, start + WORD, size - WORD) if size > WORD else 0
        put_view(views, at(rows, cell), size, first, second, buffer, start)
        odd |= _needs_decoding(first) | _needs_decoding(second)
        filled, longest = filled + (size > 0), max(longest, size)
    return filled, longest <= _INLINE_BYTES and not odd


@inlined
def _word_of(data: Any, start: int, size: int) -> int:
    """The first word of a text of `size` bytes, with zeros after its end."""
    word = 0
    if unlikely(start + WORD > len(data)):
        for i in range(start + size - 1, start - 1, -1):
            word = word << 8 | at(data, i)
        return word
    return word_at(data, start) & ((1 << 8 * size) - 1 if size < WORD else -1)


@inlined
def _needs_decoding(word: int) -> int:
    return word >> 7 & ONES | marks(word, _QUOTE) | marks(word, _UNIT_SEPARATOR)
