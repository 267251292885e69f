"""FIX message logs. A tag is a column. A message is a row, or a row for each of its market-data entries."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from tsrecon.engine.kernels import Array, at, byte_kernel, inlined, kernel
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.formats.log_stamps import find_log_stamps
from tsrecon.feeds.formats.streams import Stream
from tsrecon.feeds.formats.table import HEAD_ROWS, SourceTable
from tsrecon.feeds.formats.tagged import (
    END,
    START,
    Found,
    RecordKind,
    Syntax,
    are_on_lines,
    refuse_long_records,
    tagged_tables,
)
from tsrecon.stamps import status
from tsrecon.stamps.numbers import read_digits

_LF, _CR, _EQUALS, _POINT, _LETTER_T = b"\n\r=.T"
_ZERO, _ONE, _FIVE, _EIGHT, _NINE = b"01589"
_OPENING = tuple(b"8=FIX")
_ALWAYS = {52, 55, 60}
"""SendingTime, Symbol and TransactTime are always columns, since a log can open with hours of heartbeats."""
_SECURITY_ID, _NO_SYMBOL = 48, "[N/A]"
"""An instrument that goes by its SecurityID has `[N/A]` for its symbol."""
_OTHER_SYMBOLS = {_SECURITY_ID, 107}
_SHORTEST = 16
LOG_TIME = "log_time"
"""The column of the stamp that a logger wrote at the start of a message's line."""
_LOG_TIME_TAG = -2
OPENING = re.compile(rb"(?:8=FIXT?\.\d\.\d|^1128=\d)([\x01|])9=", re.MULTILINE)
"""CME's files leave out tag 8, and begin each line with the version in tag 1128."""
_CME_OPENING = tuple(b"1128=")
_ENTRY_COUNT, _SYMBOL, _MESSAGE_TYPE = 268, 55, 35
_HOUSEKEEPING = tuple(int.from_bytes(kind) for kind in b"0 1 2 3 4 5 A V Y j BE BF".split())
"""The types of session messages, logins, and requests for data. Many are the client's own, stamped by its clock."""
# After its message's span, a row has: where the message's own fields end, its entry's span, and where its symbol was
# last given, since an entry with none has that of the entry before.
_OWN_END, _ENTRY_START, _ENTRY_END, _SYMBOL_AT, _ROW_WIDTH = range(2, 7)


def fix_table(stream: Stream, head: bytes) -> SourceTable:
    separator = OPENING.findall(head[:4096])[0]
    find = partial(_find, separator[0])
    found = find(np.frombuffer(head, np.uint8), len(head) == len(stream.head(len(head) + 1)))
    refuse_long_records(stream, found, len(head))
    tags = set(map(int, set(re.findall(re.escape(separator) + rb"(\d{1,9})=", head))))
    columns = sorted(tags | _ALWAYS - ({_SYMBOL} if tags & _OTHER_SYMBOLS else set()))
    if _leading_stamps(np.frombuffer(head, np.uint8), found.bounds[:HEAD_ROWS]).any():
        columns.append(_LOG_TIME_TAG)
    kind = RecordKind(
        name="",
        columns=tuple(LOG_TIME if tag == _LOG_TIME_TAG else str(tag) for tag in columns),
        first=found.bounds,
        rows=partial(_rows, separator[0]),
        pick=partial(_pick, separator[0], columns),
    )
    return tagged_tables(stream, head, Syntax("fix", lambda: find, are_on_lines(head, found.bounds)), [kind])[0]


def _rows(separator: int, data: Array, messages: Array) -> Array:
    capacity = len(messages)
    while True:
        rows = np.empty((capacity, _ROW_WIDTH), np.int32)
        count = _find_entries(len(messages), data, messages, separator, rows)
        if count <= capacity:
            return rows
        capacity = count


def _find(separator: int, data: Array, is_last: bool) -> Found:
    bounds = np.empty((len(data) // 2 + 1, 3), np.int32)
    count, used = _find_messages(len(data), data, separator, is_last, bounds)
    return Found(bounds[:count].copy(), used)


def _pick(
    separator: int, tags: list[int], data: Array, bounds: Array, columns: Sequence[int]
) -> tuple[list[Cells], Array]:
    spans, faults = np.zeros((len(columns), 2, len(bounds)), np.int32), np.empty(len(bounds), np.uint8)
    wanted = np.array([tags[column] for column in columns], np.int64)
    _pick_tags(len(bounds), data, bounds, separator, wanted, spans, faults)
    spans[wanted == _LOG_TIME_TAG] = _leading_stamps(data, bounds) if _LOG_TIME_TAG in wanted else 0
    cells = [Cells(data, starts, ends) for starts, ends in spans]
    for slot in np.flatnonzero(wanted == _SYMBOL).tolist():
        if len(rows := np.flatnonzero(cells[slot].is_in([_NO_SYMBOL]))):
            (ids,), _ = _pick(separator, [_SECURITY_ID], data, bounds[rows], [0])
            spans[slot][:, rows] = ids.starts, ids.ends
    return cells, faults


def _leading_stamps(data: Array, rows: Array) -> Array:
    spans = np.zeros((2, len(rows)), np.int32)
    find_log_stamps(len(rows), data, rows, spans)
    return spans


@inlined
def _begins(data: Any, i: int, size: int) -> bool:
    """Whether `8=FIX.` or `8=FIXT` is here."""
    if i + 5 >= size:
        return False
    for place in range(len(_OPENING)):
        if at(data, i + place) != _OPENING[place]:
            return False
    return at(data, i + 5) == _POINT or at(data, i + 5) == _LETTER_T


@inlined
def _opens_message(data: Any, i: int, size: int) -> bool:
    """Where a message may start: as `_begins`, or as CME's do."""
    for place in range(len(_CME_OPENING)):
        if i + place >= size or at(data, i + place) != _CME_OPENING[place]:
            return _begins(data, i, size)
    return True


@inlined
def _is_entry_count(data: Any, i: int, size: int) -> bool:
    """Whether `268=` is here."""
    if i + 3 >= size or at(data, i + 3) != _EQUALS:
        return False
    return 100 * at(data, i) + 10 * at(data, i + 1) + at(data, i + 2) - 111 * _ZERO == _ENTRY_COUNT


@inlined
def _is_checksum(data: Any, i: int, size: int) -> bool:
    """Whether `10=` is here, with room for its three digits."""
    return i + 5 < size and at(data, i) == _ONE and at(data, i + 1) == _ZERO and at(data, i + 2) == _EQUALS


@byte_kernel
def _find_messages(size: int, data: Array, separator: int, is_last: bool, bounds: Array) -> tuple[int, int]:
    """Find the messages. Return how many, and how many bytes are done with.

    A message ends at its checksum or, cut short, at a line's end or the next message. What a logger writes between
    messages is skipped, unless it holds fields.
    """
    i = count = used = 0
    while i < size:
        start, has_fields = i, False
        is_message = _opens_message(data, i, size)
        entries = -1
        i += 1 if is_message else 0
        field = i
        while i < size:
            byte = at(data, i)
            if byte == separator:
                field = i + 1
                opens_with_digit = field < size and _ZERO <= at(data, field) <= _NINE
                has_fields = has_fields or (opens_with_digit and _is_field(data, field, size))
                if entries < 0 and _is_entry_count(data, field, size):
                    entries = field
                if is_message and _is_checksum(data, field, size) and at(data, i + 6) > _CR:
                    i += 7
                    break
            elif byte == _LF or (byte == _EIGHT and _begins(data, i, size) and not _is_in_tag_58(data, field, i)):
                break
            i += 1
        if i + 1 >= size and not is_last:
            break
        if is_message or has_fields:
            bounds[count, START], bounds[count, END], bounds[count, _OWN_END] = start, i, i if entries < 0 else entries
            count += 1
        i += 1 if i < size and (at(data, i) == _LF or at(data, i) == separator) else 0
        # What leads a message on its line stays in the same stretch of the file.
        if is_message or i == size or at(data, i - 1) == _LF:
            used = i
    while count and not is_last and bounds[count - 1, START] >= used:
        count -= 1
    return count, used


@inlined
def _is_in_tag_58(data: Any, field: int, i: int) -> bool:
    """Whether the `8` at `i` ends the tag of free text, as in `58=FIX.4.4 is required`."""
    return i == field + 1 and at(data, field) == _FIVE


@inlined
def _is_field(data: Any, i: int, size: int) -> bool:
    while i < size and _ZERO <= at(data, i) <= _NINE:
        i += 1
    return i < size and at(data, i) == _EQUALS


@inlined
def _read_field(data: Any, i: int, end: int, separator: int) -> tuple[int, int, int]:
    """Return a field's tag, or -1 if it has none, and the span of its value."""
    tag, i = read_digits(data, i, min(end, i + 9), 0)
    start = i + 1
    if i == end or at(data, i) != _EQUALS:
        tag = -1
    while i < end and at(data, i) != separator:
        i += 1
    return tag, start, i


@inlined
def _is_whole(data: Any, start: int, end: int, separator: int) -> bool:
    is_closed = end - start > _SHORTEST and at(data, end - 7) == separator and _is_checksum(data, end - 6, end)
    return is_closed and _opens_message(data, start, end)


@kernel
def _find_entries(count: int, data: Array, messages: Array, separator: int, rows: Array) -> int:
    """Fill as many rows as there is room for, and return how many there are. An entry starts at its first tag."""
    row = 0
    for message in range(count):
        start, end, own_end = messages[message, START] + 0, messages[message, END] + 0, messages[message, _OWN_END] + 0
        i = entry = end
        if own_end < end and _is_whole(data, start, end, separator):
            i = entry = min(end, _read_field(data, own_end, end, separator)[2] + 1)
        first_tag, symbol_at = -1, end
        while True:
            tag, _, stop = _read_field(data, i, end, separator) if i < end else (-1, 0, end)
            if i >= end or (tag == first_tag and i > entry):
                if row < len(rows):
                    rows[row, START], rows[row, END], rows[row, _OWN_END] = start, end, own_end
                    rows[row, _ENTRY_START], rows[row, _ENTRY_END], rows[row, _SYMBOL_AT] = entry, i, symbol_at
                row, entry = row + 1, i
                if i >= end:
                    break
            first_tag = tag if i == entry else first_tag
            symbol_at = i if tag == _SYMBOL else symbol_at
            i = min(end, stop + 1)
    return row


@inlined
def _take_fields(data: Any, i: int, end: int, separator: int, tags: Any, spans: Any, row: int) -> None:
    """Put the spans of the wanted `tags` in a row. Of a tag that repeats, the first value counts."""
    while i < end:
        tag, start, i = _read_field(data, i, end, separator)
        for slot in range(len(tags)):
            if at(tags, slot) == tag and spans[slot, 1, row] == 0:
                spans[slot, 0, row], spans[slot, 1, row] = start, i
        i += 1


@inlined
def _is_housekeeping(data: Any, i: int, end: int, separator: int) -> bool:
    while i < end:
        tag, start, i = _read_field(data, i, end, separator)
        if tag == _MESSAGE_TYPE:
            kind = 0
            for place in range(start, min(i, start + 3)):
                kind = 256 * kind + at(data, place)
            return kind in _HOUSEKEEPING
        i += 1
    return False


@kernel
def _pick_tags(count: int, data: Array, rows: Array, separator: int, tags: Array, spans: Array, faults: Array) -> None:
    for row in range(count):
        start, end, symbol_at = rows[row, START] + 0, rows[row, END] + 0, rows[row, _SYMBOL_AT] + 0
        faults[row] = 0 if _is_whole(data, start, end, separator) else status.MALFORMED
        if faults[row] == 0 and rows[row, _OWN_END] == end and _is_housekeeping(data, start, end, separator):
            faults[row] = status.NO_TICK
        _take_fields(data, rows[row, _ENTRY_START] + 0, rows[row, _ENTRY_END] + 0, separator, tags, spans, row)
        _take_fields(data, start, rows[row, _OWN_END] + 0, separator, tags, spans, row)
        _take_fields(data, symbol_at, _read_field(data, symbol_at, end, separator)[2], separator, tags, spans, row)
