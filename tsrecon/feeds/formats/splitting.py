"""Split delimited text into fields, accounting for every line.

General CSV readers let an extra field pass, merge the rows between two stray quotes, and lose line numbers at a quoted
line break. Here each of those is a fault of one row, and the rows around it are untouched.
"""

from typing import Any

from tsrecon.engine.instructions import VECTOR, lowest_bit, places_of, unlikely
from tsrecon.engine.kernels import Array, at, byte_kernel, inlined, wrapping_difference
from tsrecon.feeds.limits import MAX_LINE_BYTES
from tsrecon.stamps import status

_LF, _CR, _SPACE, _QUOTE = b'\n\r "'
MAX_QUOTED_LINES = 100
LANDMARK_ROWS = 16


@byte_kernel
def split_rows(
    size: int,
    data: Array,
    separator: int,
    width: int,
    slots: Array,
    spans: Array,
    offsets: Array,
    lines: Array,
    faults: Array,
) -> tuple[int, int, int]:
    """Put the span of field `f` of each row in `spans[slots[f]]`, where that slot is not negative.

    Return the numbers of rows, of lines and of faulty rows. Rows with nothing in any field are skipped. The number
    of rows is -1 if there is no room for them.
    """
    i = row = line = faulty = 0
    while i < size:
        if row == len(offsets):
            return -1, 0, 0
        offsets[row], lines[row] = i, line
        i, fault, breaks = _split_row(data, i, size, separator, width, slots, spans, row)
        line += 1 + breaks
        if fault != status.NOT_DATA:
            faults[row] = fault
            faulty += 1 if fault else 0
            row += 1
    return row, line, faulty


@byte_kernel
def split_rows_at(
    size: int,
    data: Array,
    rows: Array,
    landmarks: Array,
    separator: int,
    width: int,
    slots: Array,
    spans: Array,
    offsets: Array,
) -> bool:
    """Split only the given `rows`, as `split_rows` would.

    The same for some rows. `landmarks` are the offsets of one row in `LANDMARK_ROWS`, and the rest are walked to.

    Return whether the data has them all.
    """
    i = reached = 0
    for position in range(len(rows)):
        row = at(rows, position)
        if not row - row % LANDMARK_ROWS < reached <= row:
            i, reached = at(landmarks, row // LANDMARK_ROWS), row - row % LANDMARK_ROWS
        while reached <= row:
            if i >= size:
                return False
            offsets[position] = i
            i, fault, _ = _split_row(data, i, size, separator, width, slots, spans, position)
            reached += 0 if fault == status.NOT_DATA else 1
    return True


@inlined
def _split_row(
    data: Any, i: int, size: int, separator: int, width: int, slots: Any, spans: Any, row: int
) -> tuple[int, int, int]:
    """Return where the next row starts, this row's fault or 0, and how many line breaks it has inside quotes."""
    following = _split_plain_row(data, i, size, separator, width, slots, spans, row)
    if not unlikely(following < 0):
        return following, 0, 0
    row_start = i
    field = filled = fault = breaks = 0
    while True:
        byte = at(data, i) if i < size else _LF
        while byte <= _SPACE and byte != separator and byte != _LF and byte != _CR:
            i += 1
            byte = at(data, i) if i < size else _LF
        start = end = i
        if byte == _QUOTE:
            end, i, inside = _read_quoted(data, row_start, i, size, separator, width)
            if end < 0:
                fault = status.STRAY_QUOTE
            else:
                start += 1
                breaks += inside
        if byte != _QUOTE or end < 0:
            while i < size:
                byte = at(data, i)
                if byte == separator or (byte <= _CR and (byte == _LF or byte == _CR)):
                    break
                i += 1
            end = i
        start, end = _trimmed(data, start, end)
        filled |= end - start
        if field < width:
            slot = at(slots, field)
            if slot >= 0:
                spans[slot, 0, row], spans[slot, 1, row] = start, end
        elif end > start and fault == 0:
            fault = status.TOO_MANY_FIELDS
        field += 1
        if i >= size or at(data, i) != separator:
            break
        i += 1
    i += 2 if i + 1 < size and at(data, i) == _CR and at(data, i + 1) == _LF else 1
    if field < width:
        fault = fault or status.TOO_FEW_FIELDS
        for missing in range(field, width):
            slot = at(slots, missing)
            if slot >= 0:
                spans[slot, 0, row], spans[slot, 1, row] = 0, 0
    return i, fault if filled else status.NOT_DATA, breaks


@inlined
def _split_plain_row(data: Any, i: int, size: int, separator: int, width: int, slots: Any, spans: Any, row: int) -> int:
    """The quick way, from mark to mark. Return where the next row starts, or -1 unless the row is plain.

    A plain row is one line with all its fields. Quotes stand only at both ends of a field, and a wanted one is filled.
    """
    start = i
    field = quotes = filled = spaces = 0
    while i + VECTOR < size:
        marks = places_of(data, i, separator, _QUOTE + 1)
        while marks:
            place = i + lowest_bit(marks)
            marks &= wrapping_difference(marks, 1)
            byte, begin, end = at(data, place), start, place
            if unlikely(byte != separator and byte != _LF and byte != _CR):
                quotes += 1 if byte == _QUOTE else 0
                spaces += 1 if byte <= _SPACE else 0
                if byte == _QUOTE and (quotes > 2 or (quotes == 1 and place != start)):
                    return -1
                continue
            if unlikely(quotes | spaces):
                if quotes == 1 and byte == separator:
                    spaces += 1
                    continue
                if quotes:
                    if quotes == 1 or at(data, place - 1) != _QUOTE:
                        return -1
                    begin, end = begin + 1, end - 1
                begin, end = _trimmed(data, begin, end)
                quotes = spaces = 0
            slot = at(slots, field)
            if slot >= 0:
                filled |= end - begin
                spans[slot, 0, row], spans[slot, 1, row] = begin, end
            field, start = field + 1, place + 1
            if byte != separator:
                if unlikely(field < width or not filled):
                    return -1
                return start + 1 if byte == _CR and at(data, start) == _LF else start
            if unlikely(field == width):
                return -1
        i += VECTOR
    return -1


@inlined
def _trimmed(data: Any, start: int, end: int) -> tuple[int, int]:
    while start < end and at(data, start) <= _SPACE:
        start += 1
    while end > start and at(data, end - 1) <= _SPACE:
        end -= 1
    return start, end


@inlined
def _read_quoted(
    data: Any, row_start: int, opening: int, size: int, separator: int, width: int
) -> tuple[int, int, int]:
    """Return where the quote closes, where its field ends, and the line breaks inside; or -1 for a stray quote."""
    i = opening + 1
    breaks = 0
    while i < size and i - opening < MAX_LINE_BYTES:
        byte = at(data, i)
        if byte == _QUOTE:
            if i + 1 < size and at(data, i + 1) == _QUOTE:
                i += 2
                continue
            stop = i + 1
            while stop < size and at(data, stop) == _SPACE:
                stop += 1
            byte = at(data, stop) if stop < size else _LF
            if byte == separator or byte == _LF or byte == _CR:
                return i, stop, breaks
            break
        if byte == _LF or (byte == _CR and not (i + 1 < size and at(data, i + 1) == _LF)):
            breaks += 1
            # A next line that is a whole row by itself is the next row, not more of this field.
            if breaks > MAX_QUOTED_LINES or (
                _fields_in_line(data, i + 1, size, separator) >= width
                and (breaks > 1 or _fields_in_line(data, row_start, size, separator) >= width)
            ):
                break
        i += 1
    return -1, opening, 0


@inlined
def _fields_in_line(data: Any, i: int, size: int, separator: int) -> int:
    fields = 1
    while i < size and at(data, i) != _LF and at(data, i) != _CR:
        fields += 1 if at(data, i) == separator else 0
        i += 1
    return fields
