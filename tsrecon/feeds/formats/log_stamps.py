"""The stamp that a logger writes at the start of a line, before the message itself."""

from typing import Any

from tsrecon.engine.kernels import Array, at, inlined, kernel
from tsrecon.feeds.formats.tagged import START

_LF, _SPACE, _COLON, _POINT, _COMMA, _PLUS, _MINUS, _SLASH, _LETTER_T, _LETTER_Z, _BRACKET, _ANGLE = b"\n :.,+-/TZ[<"
_LETTER_A, _LETTER_P, _LETTER_M = b"APM"
_ZERO, _NINE = b"09"
_LONGEST_LEAD = 400
_SHORTEST_STAMP = 8
_BETWEEN_WORDS = tuple(b" \t:,;|-'")
_LONGEST_ABBREVIATION, _ENDS_OF_ABBREVIATIONS = 4, tuple(b"TCMZ")
"""A zone's abbreviation or a half of the day looks like CEST, UTC, PM or Z."""


@kernel
def find_log_stamps(count: int, data: Array, rows: Array, spans: Array) -> None:
    """Give each row's stamp its start and its end in `spans`. Those of a row with none stay 0."""
    for row in range(count):
        start = end = rows[row, START] + 0
        while start > 0 and end - start < _LONGEST_LEAD and at(data, start - 1) != _LF:
            start -= 1
        if end - start == _LONGEST_LEAD:
            continue
        if start < end and (at(data, start) == _BRACKET or at(data, start) == _ANGLE):
            start += 1
        stop = _stamp_end(data, start, end)
        if stop - start >= _SHORTEST_STAMP:
            spans[0, row], spans[1, row] = start, stop


@inlined
def _stamp_end(data: Any, i: int, end: int) -> int:
    """Where a stamp ends. It is digits with single marks between them, and then any `Z`, `AM` or `PM`.

    A space joins a date to its time, and after that only an offset from UTC.
    """
    has_time = False
    while i < end and _is_digit(data, i, end):
        i += 1
        byte = at(data, i)
        has_time = has_time or byte == _COLON or byte == _POINT
        is_mark = byte == _COLON or _PLUS <= byte <= _SLASH or byte == _LETTER_T or (byte == _SPACE and not has_time)
        is_offset = byte == _SPACE and i + 2 < end and (at(data, i + 1) == _PLUS or at(data, i + 1) == _MINUS)
        if is_mark and _is_digit(data, i + 1, end):
            i += 1
        elif is_offset and _is_digit(data, i + 2, end):
            i += 2
        elif byte == _LETTER_Z:
            return i + 1
        elif byte == _SPACE and i + 2 < end and at(data, i + 2) == _LETTER_M:
            return i + 3 if at(data, i + 1) == _LETTER_A or at(data, i + 1) == _LETTER_P else i
    return i


@inlined
def lead_stamp_end(data: Any, i: int, end: int) -> int:
    """Where the stamp ends that opens a line, if the message starts at `end`. It may be in any spelling.

    It runs to the last word that starts with a digit. A word after that belongs to it if it may tell its zone or the
    half of the day, and is otherwise the logger's own, as `INFO` is.
    """
    stop = i
    while i < end:
        start, has_slash = i, False
        while i < end and at(data, i) not in _BETWEEN_WORDS:
            has_slash = has_slash or at(data, i) == _SLASH
            i += 1
        if i > start and _is_digit(data, start, end):
            stop = i
        elif i > start and start == stop + 1 and at(data, stop) == _SPACE:
            is_offset = at(data, start) == _PLUS
            is_short = i - start <= _LONGEST_ABBREVIATION and at(data, i - 1) in _ENDS_OF_ABBREVIATIONS
            stop = i if is_offset or is_short or has_slash else stop
        i += 1
    return stop


@inlined
def _is_digit(data: Any, i: int, end: int) -> bool:
    return i < end and _ZERO <= at(data, i) <= _NINE
