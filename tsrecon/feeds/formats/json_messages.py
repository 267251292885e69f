"""JSON messages as rows. A row joins a recorder's stamp, a message's own fields, and one of its entries."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from tsrecon.engine.kernels import Array, at, inlined, kernel
from tsrecon.engine.words import find_byte
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.column_names import PLAIN_CLOCKS, plain
from tsrecon.feeds.formats.json_kinds import KIND, is_recorders_note, starts_with_word
from tsrecon.feeds.formats.json_outline import NESTED_LIST, entries_key, lists_newest_first
from tsrecon.feeds.formats.json_paths import column_names, path_codes, pick_paths, pick_spans, record_paths
from tsrecon.feeds.formats.json_scanning import json_start, skip_spaces, string_end, value_end
from tsrecon.feeds.formats.log_stamps import lead_stamp_end
from tsrecon.feeds.formats.tagged import END, START
from tsrecon.stamps import status

RECEIVE_TIME = "receive_time"
# After its message's span, a row has: its status or 0, where the recorder's stamp ends, where the JSON starts, and
# its entry's span, which is empty where there is none.
_STATUS, _STAMP_END, _JSON_START, _ENTRY_START, _ENTRY_END, _ROW_WIDTH = range(2, 8)
_QUOTE, _COLON, _COMMA, _OPEN, _OPEN_LIST, _CLOSE_LIST = b'":,{[]'
_APOSTROPHE, _SPACE = b"' "
_SHORTEST_ENTRY = 48
"""Room is first made for entries of this many bytes. If they are shorter, they are looked for again."""


class MessageReader:
    """Reads the messages of one kind. Those that hold no tick are counted with the first kind.

    `messages` are the bounds of those in `head`, with their kinds if the stream has any.
    """

    def __init__(self, head: bytes, messages: Array, *, kind: int, is_stamped: bool, key_records: int) -> None:
        self._kind, self._is_stamped = kind, is_stamped
        is_note = starts_with_word(np.frombuffer(head, np.uint8), messages)
        self.first = messages[(_kinds(messages) == kind) & (~is_note | is_note.all())][:key_records]
        key = entries_key(head, self.first)
        self.has_entries = key is not None
        self._is_newest_first = key is not None and lists_newest_first(head, self.first, key)
        self._outer_lists = int(key == NESTED_LIST)
        spelled = "" if key in (None, NESTED_LIST) else json.dumps(key, ensure_ascii=False)[1:-1]
        self._key = np.frombuffer(spelled.encode(errors="replace"), np.uint8)

        rows = self.rows(np.frombuffer(head, np.uint8), self.first[: key_records // 10 if key else None])[:key_records]
        entry_paths = record_paths(head, _entry_bounds(rows)) if self.has_entries else []
        own_paths = [] if key == "" else record_paths(head, np.unique(_json_bounds(rows), axis=0))
        own_paths = [path for path in own_paths if isinstance(path, int) or path[-1] != key]
        self._entry_codes, self._own_codes = path_codes(entry_paths, head), path_codes(own_paths, head)
        data = np.frombuffer(head, np.uint8)
        self._outer_column = self._column_around_entries(data, rows) if spelled else None
        group_paths = [] if self._outer_column is None else record_paths(head, self._group_bounds(data, rows))
        group_paths = [path for path in group_paths if isinstance(path, int) or path[-1] != key]
        self._group_codes = path_codes(group_paths, head)

        names = column_names(entry_paths)
        taken = {*map(plain, names), *PLAIN_CLOCKS} if any(plain(name) in PLAIN_CLOCKS for name in names) else set()
        names += [
            f"message.{name}" if name in names or plain(name) in taken else name for name in column_names(own_paths)
        ]
        names += [f"group.{name}" if name in names else name for name in column_names(group_paths)]
        self.receive_column = len(names) if is_stamped else None
        self.columns = (*names, RECEIVE_TIME) if is_stamped else tuple(names)

    def _column_around_entries(self, data: Array, rows: Array) -> int | None:
        """Which of a message's own values is a list of groups, each with some fields and a list of entries."""
        row = rows[rows[:, _ENTRY_START] < rows[:, _ENTRY_END]][:1]
        values = pick_paths(self._own_codes, data, _json_bounds(row), range(len(self._own_codes)))[0]
        is_around = [((each.starts < row[:, _ENTRY_START]) & (row[:, _ENTRY_END] < each.ends)).any() for each in values]
        return int(np.argmax(is_around)) if any(is_around) else None

    def _group_bounds(self, data: Array, rows: Array) -> Array:
        """The span of the group that each row's entry is in, which is empty if it is in none."""
        is_first = np.diff(rows[:, START], prepend=-1) != 0
        spans = pick_spans(self._own_codes, data, _json_bounds(rows[is_first]), [self._outer_column or 0])[0]
        bounds = np.zeros((len(rows), 2), np.int32)
        _find_groups(len(rows), data, rows, spans[0, 0][np.cumsum(is_first) - 1], bounds)
        return bounds

    def rows(self, data: Array, messages: Array) -> Array:
        kinds = _kinds(messages)
        is_own = kinds <= 0 if self._kind == 0 else kinds == self._kind
        own = np.column_stack([messages[:, START], messages[:, END], np.maximum(-kinds, 0)])[is_own]
        count = len(own) + self.has_entries * int((own[:, END] - own[:, START]).sum()) // _SHORTEST_ENTRY
        while True:
            rows = np.empty((count, _ROW_WIDTH), np.int32)
            count = _find_rows(
                len(own), data, own, self._is_stamped, self.has_entries, self._key, self._outer_lists, rows
            )
            if count <= len(rows):
                return _each_message_reversed(rows[:count]) if self._is_newest_first else rows[:count].copy()

    def pick(self, data: Array, rows: Array, columns: Sequence[int]) -> tuple[list[Cells], Array]:
        """The rows' cells and faults. `columns` are sorted: an entry's, the message's, its group's, the recorder's."""
        entry_count = len(self._entry_codes)
        of_entry = [column for column in columns if column < entry_count]
        group_start = entry_count + len(self._own_codes)
        of_message = [column - entry_count for column in columns if entry_count <= column < group_start]
        of_group = [column - group_start for column in columns if group_start <= column != self.receive_column]
        if self.has_entries:
            cells, faults = pick_paths(self._entry_codes, data, _entry_bounds(rows), of_entry)
            is_bare = rows[:, _ENTRY_START] == rows[:, _ENTRY_END]
            faults[is_bare] = pick_paths(self._own_codes, data, _json_bounds(rows[is_bare]), [])[1]
            if of_message:
                is_first = np.diff(rows[:, START], prepend=-1) != 0
                own_cells, own_faults = pick_paths(self._own_codes, data, _json_bounds(rows[is_first]), of_message)
                message_of_row = np.cumsum(is_first) - 1
                cells += [each.take(message_of_row) for each in own_cells]
                faults = np.where(faults, faults, own_faults[message_of_row])
        else:
            cells, faults = pick_paths(self._own_codes, data, _json_bounds(rows), of_message)
        if of_group:
            groups = self._group_bounds(data, rows)
            is_first = np.diff(groups[:, 0], prepend=-1) != 0
            group_cells = pick_paths(self._group_codes, data, groups[is_first], of_group)[0]
            cells += [each.take(np.cumsum(is_first) - 1) for each in group_cells]
        if self.receive_column in columns:
            cells.append(Cells(data, rows[:, START].copy(), rows[:, _STAMP_END].copy()))
        _exclude_notes(data, rows, faults)
        return cells, np.where(faults, faults, rows[:, _STATUS]).astype(np.uint8)


def _kinds(messages: Array) -> Array:
    return messages[:, KIND] if messages.shape[1] > KIND else np.zeros(len(messages), np.int32)


def _each_message_reversed(rows: Array) -> Array:
    return rows[np.lexsort((-rows[:, _ENTRY_START], rows[:, START]))]


def _entry_bounds(rows: Array) -> Array:
    return np.column_stack([rows[:, _ENTRY_START], rows[:, _ENTRY_END]])


def _json_bounds(rows: Array) -> Array:
    return np.column_stack([rows[:, _JSON_START], rows[:, END]])


def _exclude_notes(data: Array, rows: Array, faults: Array) -> None:
    """Mark the recorder's own notes as no ticks. Only the few lines with no JSON, or a word first, are tried."""
    for row in np.flatnonzero((rows[:, _JSON_START] == rows[:, END]) | starts_with_word(data, rows)).tolist():
        if is_recorders_note(data[rows[row, START] : rows[row, END]].tobytes()):
            faults[row] = status.NO_TICK


@kernel
def _find_rows(
    count: int,
    data: Array,
    messages: Array,
    is_stamped: bool,
    has_entries: bool,
    key: Array,
    outer_lists: int,
    rows: Array,
) -> int:
    """Fill as many rows as there is room for, and return how many there are. A message has one at least."""
    row = 0
    for message in range(count):
        start, end, found = messages[message, START] + 0, messages[message, END] + 0, messages[message, _STATUS] + 0
        stamp_end = opening = start
        if is_stamped:
            opening = json_start(data, start, end)
            stamp_end = lead_stamp_end(data, start, opening) if opening < end else start
            end = _unquoted_end(data, start, opening, end)
        first_row = row
        i = _list_start(data, opening + outer_lists, end, key) if has_entries and found == 0 else end + 1
        has_list = i <= end
        while i <= end:
            i = skip_spaces(data, i, end)
            if i < end and at(data, i) == _CLOSE_LIST:
                i = _list_start(data, i, end, key) if len(key) else end + 1
                continue
            # A list that does not close leaves a remnant, which is a malformed row.
            stop = max(value_end(data, i, end), i + 1)
            if row < len(rows):
                rows[row, _ENTRY_START], rows[row, _ENTRY_END] = i, min(stop, end)
            row += 1
            i = skip_spaces(data, stop, end)
            i += 1 if i < end and at(data, i) == _COMMA else 0
        if row == first_row:
            found = status.NO_TICK if has_list else found
            if row < len(rows):
                rows[row, _ENTRY_START], rows[row, _ENTRY_END] = end, end
            row += 1
        for each in range(first_row, min(row, len(rows))):
            rows[each, START], rows[each, END], rows[each, _STATUS] = start, end, found
            rows[each, _STAMP_END], rows[each, _JSON_START] = stamp_end, opening
    return row


@kernel
def _find_groups(count: int, data: Array, rows: Array, list_starts: Array, bounds: Array) -> None:
    start = stop = 0
    for row in range(count):
        entry, end, opening = rows[row, _ENTRY_START] + 0, rows[row, END] + 0, at(list_starts, row)
        if 0 < opening < entry < rows[row, _ENTRY_END]:
            if not opening < start <= entry:
                start = stop = opening + 1
            while stop <= entry:
                start = skip_spaces(data, stop + 1 if at(data, stop) == _COMMA else stop, end)
                stop = max(value_end(data, start, end), start + 1)
            bounds[row, 0], bounds[row, 1] = start, min(stop, end)


@inlined
def _unquoted_end(data: Any, start: int, opening: int, end: int) -> int:
    """Where the JSON ends, if it was printed in single quotes, as Python prints bytes."""
    last = end - 1
    while last > opening and at(data, last) <= _SPACE:
        last -= 1
    is_quoted = start < opening < last and at(data, opening - 1) == _APOSTROPHE and at(data, last) == _APOSTROPHE
    return last if is_quoted else end


@inlined
def _list_start(data: Any, i: int, end: int, key: Any) -> int:
    """Just inside the next list under this key, or under none if it is empty. Past `end` if there is no such list."""
    if not len(key):
        return find_byte(data, i, end, _OPEN_LIST) + 1
    while True:
        start = find_byte(data, i, end, _QUOTE) + 1
        if start >= end:
            return end + 1
        stop = string_end(data, start, end)
        i = skip_spaces(data, stop + 1, end)
        is_key = stop - start == len(key) and i < end and at(data, i) == _COLON
        for place in range(len(key) if is_key else 0):
            is_key = is_key and at(data, start + place) == at(key, place)
        if is_key:
            i = skip_spaces(data, i + 1, end)
            if i < end and at(data, i) == _OPEN_LIST:
                return i + 1
