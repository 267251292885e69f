"""Format stamps and line numbers as Polars text columns, eight digits at a time.

Text is built in little-endian words, as `engine.words` reads it, and each row's text starts on a whole word.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from tsrecon.engine.instructions import WORD
from tsrecon.engine.kernels import Array, at, inlined, kernel, unsigned, wrapping_product
from tsrecon.engine.words import ONES, first_place
from tsrecon.stamps.text import DAY_NS, SECOND_NS
from tsrecon.tape.strings import put_view, view_series

_UTC_BYTES, _UTC_WORDS, _DATE_WORDS = len("0000-00-00T00:00:00.000000000Z"), 4, 2
_ZEROS, _EIGHT_DIGITS = ord("0") * ONES, 10**WORD
_CLOCK = int.from_bytes(b"00:00:00", "little")
_T, _POINT, _ZERO, _Z = b"T.0Z"
_NUMBER_WORDS = 3
"""Room for sixteen digits that start inside a word."""


def utc_series(stamps_ns: Array) -> pl.Series:
    """ISO text with nine digits of the second. It is quickest for stamps in order, whose date seldom changes."""
    days = stamps_ns // DAY_NS
    is_new_day = np.ones(len(days), bool)
    is_new_day[1:] = days[1:] != days[:-1]
    dates = np.datetime_as_string(days[is_new_day].astype("datetime64[D]")).astype(f"S{_DATE_WORDS * WORD}")
    text, views = np.empty(_UTC_WORDS * len(days), np.int64), np.empty(2 * len(days), np.int64)
    _write_instants(len(days), np.ascontiguousarray(stamps_ns), is_new_day, dates.view(np.int64), text, views)
    return view_series(views, [text])


def numbered_series(labels: Sequence[str], codes: Array, numbers: Array) -> pl.Series:
    """For each row, the label that its code names and then its number, which is from 1 to 10**16 - 1."""
    encoded = [label.encode(errors="backslashreplace") for label in labels]
    sizes = np.array(list(map(len, encoded)), np.int64)
    width = int(sizes.max()) // WORD + 1
    words = np.array(encoded, f"S{width * WORD}").view(np.int64).reshape(-1, width)
    text, views = np.empty(len(codes) * (width + 2) + _NUMBER_WORDS, np.int64), np.empty(2 * len(codes), np.int64)
    used = _write_numbered(len(codes), codes.astype(np.int64, copy=False), numbers, words, sizes, text, views)
    return view_series(views, [text[:used]])


@inlined
def _digits(number: int) -> int:
    """A number below 10**8 as eight bytes from 0 to 9. It is split in halves three times, all halves at once."""
    high = number // 10_000
    fours = high | number - 10_000 * high << 32
    high = fours * 10_486 >> 20 & 0x0000007F0000007F  # Divides by 100.
    twos = high | fours - 100 * high << 16
    high = twos * 103 >> 10 & 0x000F000F000F000F  # Divides by 10.
    return high | twos - 10 * high << 8


@kernel
def _write_instants(count: int, stamps_ns: Array, is_new_day: Array, dates: Array, text: Array, views: Array) -> None:
    """The four words of a row are `YYYY-MM-`, `DDThh:mm`, `:ss.ffff` and `fffffZ`."""
    date, clock, last_second = -_DATE_WORDS, 0, -1
    for row in range(count):
        date += _DATE_WORDS * at(is_new_day, row)
        ns = at(stamps_ns, row) % DAY_NS
        second, fraction_ns = ns // SECOND_NS, ns % SECOND_NS
        if second != last_second:
            clock = _CLOCK + _digits(second // 3600 * 10**6 + second // 60 % 60 * 10**3 + second % 60)
            last_second = second
        fraction = _ZEROS + _digits(fraction_ns // 10)
        start = _UTC_WORDS * row
        text[unsigned(start)] = at(dates, date)
        text[unsigned(start + 1)] = at(dates, date + 1) | _T << 16 | wrapping_product(clock, 1 << 24)
        text[unsigned(start + 2)] = clock >> 40 | _POINT << 24 | wrapping_product(fraction, 1 << 32)
        text[unsigned(start + 3)] = fraction >> 32 | _ZERO + fraction_ns % 10 << 32 | _Z << 40
        put_view(views, row, _UTC_BYTES, at(dates, date), 0, 0, start * WORD)


@kernel
def _write_numbered(
    count: int, codes: Array, numbers: Array, labels: Array, sizes: Array, text: Array, views: Array
) -> int:
    """Return how many words of `text` are used."""
    start = 0
    for row in range(count):
        code, number = at(codes, row), at(numbers, row)
        for word in range(labels.shape[1]):
            text[unsigned(start + word)] = labels[unsigned(code), word]
        digits = _digits(number if number < _EIGHT_DIGITS else number // _EIGHT_DIGITS)
        zeros = first_place(digits)
        end = _append(text, start * WORD + at(sizes, code), _ZEROS + digits >> 8 * zeros, WORD - zeros)
        if number >= _EIGHT_DIGITS:
            end = _append(text, end, _ZEROS + _digits(number % _EIGHT_DIGITS), WORD)
        put_view(views, row, end - start * WORD, at(text, start), at(text, start + 1), 0, start * WORD)
        start = (end + WORD - 1) // WORD
    return start


@inlined
def _append(text: Any, end: int, ascii_word: int, size: int) -> int:
    """Put `size` bytes at the byte `end`, whose word has zeros from there on. Return the new end."""
    word, shift = end // WORD, 8 * (end % WORD)
    text[unsigned(word)] |= wrapping_product(ascii_word, 1 << shift)
    text[unsigned(word + 1)] = ascii_word >> 63 - shift >> 1
    return end + size
