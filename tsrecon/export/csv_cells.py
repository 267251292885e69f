"""What text needs before it goes into CSV: an apostrophe if a spreadsheet would run it, and quotes around separators.

Most columns need neither. That is found from Polars' own buffers, several times as fast as by any of its searches.
Those hold Arrow string views, as `tape.strings` describes.
"""

from typing import Literal

import numpy as np
import polars as pl

from tsrecon.engine.instructions import WORD
from tsrecon.engine.kernels import SMALL_ROWS, Array, at, compiling, inlined, kernel, wrapping_difference
from tsrecon.engine.words import ONES, marks

_STARTS_A_FORMULA = np.isin(np.arange(256), list(b"=+-@\t\r"))
_COMMA, _QUOTE, _LF, _CR = b',"\n\r'
_INLINE_BYTES = 12


def csv_frame(frame: pl.DataFrame) -> tuple[pl.DataFrame, Literal["necessary", "never"]]:
    """The frame with its text made `inert`, and the `quote_style` for it. Polars is a third quicker with "never"."""
    if len(frame) <= SMALL_ROWS:
        return frame.with_columns(inert(column) for column in frame if column.dtype == pl.String), "necessary"
    with compiling(True):
        columns, may_need_quotes = zip(*map(_checked, frame), strict=True)
    return pl.DataFrame(columns), "necessary" if any(may_need_quotes) else "never"


def _checked(values: pl.Series) -> tuple[pl.Series, bool]:
    """The column made `inert`, and whether it may need quotes."""
    if values.dtype != pl.String:
        return values, not (values.dtype.is_numeric() or values.dtype == pl.Boolean)
    if values.null_count() == len(values):
        return values, False
    strings = values.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    _, views, *buffers = strings.buffers()
    words = np.frombuffer(views, np.int64)[2 * strings.offset :]
    has_formula, has_separator, has_empty = _scan_views(len(values), words, _STARTS_A_FORMULA)
    # Empty text is quoted to tell it from null.
    may_need_quotes = has_separator or any(map(_has_separator, buffers)) or (has_empty and (values == "").any())
    return inert(values) if has_formula else values, bool(may_need_quotes)


def inert(text: pl.Series) -> pl.Series:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it. A signed number does not."""
    is_formula = text.str.contains(r"^[=+\-@\t\r]")
    if not is_formula.any():
        return text
    is_formula &= ~text.str.contains(r"^[+-][\d.,]+([eE][+-]?\d+)?$")
    return ("'" + text).zip_with(is_formula.fill_null(False), text).alias(text.name)


def _has_separator(buffer: bytes) -> bool:
    whole = len(buffer) // WORD
    words, rest = np.frombuffer(buffer, np.int64, whole), bytes(buffer[whole * WORD :])
    return _scan_words(whole, words) or any(byte in rest for byte in (_COMMA, _QUOTE, _LF, _CR))


@inlined
def _low_bytes(word: int) -> int:
    """A word whose bytes have their top bit set where the other seven are from 1 to a comma, as separators are."""
    low = word & 127 * ONES
    return wrapping_difference(low, -127 * ONES) & ~wrapping_difference(low, (_COMMA - 127) * ONES)


@kernel
def _scan_views(count: int, words: Array, starts_a_formula: Array) -> tuple[bool, bool, bool]:
    """Whether any view starts as a formula does, may hold a separator, and is empty."""
    formulas = low_bytes = empty = 0
    for row in range(count):
        size, start = at(words, 2 * row) & 0xFFFFFFFF, at(words, 2 * row) >> 32 & 0xFFFFFFFF
        formulas |= at(starts_a_formula, start & 0xFF)
        low_bytes |= _low_bytes(start) | _low_bytes(at(words, 2 * row + 1) if size <= _INLINE_BYTES else 0)
        empty |= size == 0
    return formulas != 0, low_bytes >> 7 & ONES != 0, empty != 0


@kernel
def _scan_words(count: int, words: Array) -> bool:
    """Whether any word holds a separator."""
    found = 0
    for i in range(count):
        word = at(words, i)
        found |= marks(word, _COMMA) | marks(word, _QUOTE) | marks(word, _LF) | marks(word, _CR)
    return found != 0
