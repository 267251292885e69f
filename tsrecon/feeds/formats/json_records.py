"""JSON Lines, JSON arrays (bare or inside one object), and a recorder's log of JSON messages."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.errors import FeedError
from tsrecon.feeds.column_names import is_usual_name
from tsrecon.feeds.formats.json_columns import table_by_columns
from tsrecon.feeds.formats.json_kinds import KIND, MessageKinds
from tsrecon.feeds.formats.json_messages import MessageReader
from tsrecon.feeds.formats.json_outline import entries_key, has_stamp, parse_message
from tsrecon.feeds.formats.json_paths import column_names, decoded, path_codes, pick_paths, record_paths
from tsrecon.feeds.formats.json_scanning import find_lines, find_values
from tsrecon.feeds.formats.streams import Stream, cut_short
from tsrecon.feeds.formats.table import SourceTable
from tsrecon.feeds.formats.tagged import (
    END,
    START,
    Find,
    Found,
    RecordKind,
    Syntax,
    are_on_lines,
    refuse_long_records,
    tagged_tables,
)
from tsrecon.feeds.formats.windows import line_start
from tsrecon.feeds.secrets import masked
from tsrecon.feeds.sources.filenames import STAMP
from tsrecon.stamps import status
from tsrecon.stamps.scalar import parse_text

KEY_RECORDS = 2_000
NAME_THE_VALUES = "Save each tick as a CSV row, or as a JSON object that names its values."
_QUOTED_CHARACTERS = 120
_SNIFFED_LINES = 20
_BOM = b"\xef\xbb\xbf"
_OPENING = re.compile(rb'(?:\xef\xbb\xbf)?(?:\s*+(?:[#`]|//).*+\n)*+\s*+(\{\s*["}]|\[\s*[{\[\]])')
"""Comments and a code fence may stand above the JSON."""
_WHOLE_MESSAGE = re.compile(rb"\{.*\}|\[\s*\d+\s*,.*\]", re.DOTALL)
"""An object, or a list of values that opens with a channel's number."""
_LIST_OF_RECORDS = re.compile(rb":\s*\[(?=\s*[{\[])")
_LINES_OF_ADDRESSES = re.compile(rb"(?:(?:wss?|https?)://.*\n)+")
"""A recorder may open its log with a line for each subscription that it sent."""
_STAMPED_LINE = re.compile(
    rb"""(\d[\w .:+-]{8,40}?(?:(?<=:\d\d),\d+)?)  # A stamp,
    [\s:,;|-]+(?:[A-Za-z<>\[][\w <>:.\[\]-]{0,60}?)?'?  # any words of the logger's own,
    (?:\[?\{\s*"|\[\s*[\d\["])  # and the JSON.""",
    re.VERBOSE,
)


class _Framing(NamedTuple):
    """How records lie in a stream: after `skipped` bytes, as a `Find` from `finder` finds them."""

    skipped: int
    finder: Callable[[], Find]
    is_by_line: bool = False
    is_stamped: bool = False


def is_json(head: bytes) -> bool:
    return bool(_OPENING.match(head)) or _first_stamped_line(head) is not None


def json_tables(stream: Stream, head: bytes) -> list[SourceTable]:
    is_whole = len(head) == len(stream.head(len(head) + 1))
    framing = _framing(stream, head)
    body = head[framing.skipped :]
    found = framing.finder()(np.frombuffer(body, np.uint8), is_whole)
    if len(found.bounds) < 2 and not framing.is_stamped and (table := table_by_columns(stream, head)):
        return [table]
    refuse_long_records(stream, found, len(body))
    syntax = Syntax("json", framing.finder, are_on_lines(body, found.bounds), head[: framing.skipped])
    kinds = MessageKinds.of(body, found.bounds, is_stamped=framing.is_stamped) if framing.is_by_line else None
    labelled = kinds.label(np.frombuffer(body, np.uint8), found.bounds) if kinds else found.bounds
    unread = _first_unread(syntax, body, labelled) if kinds else None
    if kinds and not kinds.names:
        raise _nothing_understood(stream, unread)
    # A saved run that read the stream as one table goes on doing so.
    if kinds and (len(kinds.names) == 1 or stream.name not in stream.source.layouts):
        syntax = replace(syntax, finder=lambda: kinds.labelling(framing.finder()))
        records, names = labelled, kinds.names
    else:
        records, names = found.bounds, [""]
        if not framing.is_stamped and entries_key(body, records) is None:
            return [_flat_table(stream, body, records, syntax)]
    readers = [
        MessageReader(body, records, kind=kind, is_stamped=framing.is_stamped, key_records=KEY_RECORDS)
        for kind in range(len(names))
    ]
    record_kinds = [
        RecordKind(name=name, columns=reader.columns, first=reader.first, rows=reader.rows, pick=reader.pick)
        for name, reader in zip(names, readers, strict=True)
    ]
    if not all(reader.columns and len(reader.first) for reader in readers):
        raise _no_record(stream)
    tables = []
    for table, reader in zip(tagged_tables(stream, body, syntax, record_kinds), readers, strict=True):
        table = replace(table, receive_column=reader.receive_column, unread_line=unread[0] if unread else None)
        tables.append(table if reader.has_entries else _with_unread_lists(table, body, reader.first))
    return tables


def _first_unread(syntax: Syntax, body: bytes, messages: Array) -> tuple[int, str] | None:
    """The line and the text of the first message that is not understood."""
    unread = messages[messages[:, KIND] == -status.NOT_UNDERSTOOD]
    if not len(unread):
        return None
    start, end = unread[0, [START, END]].tolist()
    text = masked(body[start:end].decode(errors="backslashreplace").strip())
    return 1 + (syntax.skipped + body[:start]).count(b"\n"), text[:_QUOTED_CHARACTERS]


def _nothing_understood(stream: Stream, unread: tuple[int, str] | None) -> FeedError:
    if unread is None:
        return FeedError(stream.name, "its first messages hold no tick. Check what the recorder subscribed to.")
    line, text = unread
    return FeedError(
        stream.name, f"its messages are in a form that is not understood: {text!r}. {NAME_THE_VALUES}", line
    )


def _no_record(stream: Stream) -> FeedError:
    return FeedError(stream.name, "the file holds no JSON record with fields. Export it again.")


def _flat_table(
    stream: Stream, body: bytes, records: Array, syntax: Syntax, rare_keys: Sequence[str] = ()
) -> SourceTable:
    """A table with one row for each record. `rare_keys` are columns even if the first records lack them."""
    paths = record_paths(body, records[:KEY_RECORDS])
    if not paths:
        raise _no_record(stream)
    paths += [(key,) for key in rare_keys]
    listed = _listed_names(syntax.skipped, len(paths)) if isinstance(paths[0], int) else None
    kind = RecordKind(
        name="",
        columns=tuple(listed or column_names(paths)),
        first=records,
        rows=lambda _, bounds: bounds,
        pick=partial(pick_paths, path_codes(paths, body)),
    )
    (table,) = tagged_tables(stream, body, syntax, [kind])
    if isinstance(paths[0], int):
        table = replace(table, has_header=bool(listed))
    else:
        table = replace(table, widened=partial(_flat_table, stream, body, records, syntax))
    return _with_unread_lists(table, body, records)


def _with_unread_lists(table: SourceTable, body: bytes, records: Array) -> SourceTable:
    text = b"".join(body[start:end] for start, end in records[:500, [START, END]].tolist())
    inner = re.search(rb'"(\w{1,40})"\s*:\s*\[\s*(\{[^]]*)', text[: 2**16])
    if not inner:
        return table
    key = inner[1].decode()
    if STAMP.search(inner[2]):
        return replace(table, left_out=(f"the lists under {key} in {table.name}",))
    return replace(table, remarks=(f"each record is one tick, and the list under its key {key} is not read",))


def _listed_names(before: bytes, count: int) -> list[str] | None:
    """The names for records that are lists, if a list of their `columns` comes before them."""
    found = re.search(rb'"columns"\s*:\s*\[([^]]*)', before)
    names = re.findall(rb'"([^"]*)"', found[1]) if found else []
    return [decoded(name.decode(errors="replace")) for name in names] if len(names) == count else None


def _first_stamped_line(head: bytes) -> int | None:
    """Where the messages start, if a recorder has written a stamp before each. A title may stand above them."""
    text = head.removeprefix(_BOM)
    requests = _LINES_OF_ADDRESSES.match(text)
    sniffed = _SNIFFED_LINES + (requests[0].count(b"\n") if requests else 0)
    lines = text.split(b"\n", sniffed)[:sniffed]
    stamps = [found[1].decode() for found in map(_STAMPED_LINE.match, lines) if found]
    are_rows = [line[:1].isdigit() for line in lines]
    if not stamps or 2 * len(stamps) <= sum(are_rows) or not status.is_stamp(parse_text(stamps[0])[1]):
        return None
    title = lines[: are_rows.index(True)]
    return len(_BOM) * head.startswith(_BOM) + sum(len(line) + 1 for line in title if b"{" not in b"".join(title))


def _framing(stream: Stream, head: bytes) -> _Framing:
    if (start := _first_stamped_line(head)) is not None:
        return _Framing(start, lambda: _find_lines, is_by_line=True, is_stamped=True)
    opening = _OPENING.match(head)
    assert opening
    start = opening.start(1)
    lines = [line.strip() for line in head[start:].split(b"\n", _SNIFFED_LINES)[:_SNIFFED_LINES]]
    if head[start] == ord("["):
        if sum(line.startswith(b"[{") and line.endswith(b"}]") for line in lines[:2]) == 2:
            return _Framing(start, lambda: _find_lines, is_by_line=True)
        return _Framing(start + 1, partial(_value_finder, stream, is_list=True))
    is_spread = lines[0] == b"{" or any(line.endswith((b"[", b"},")) for line in lines[:2])
    if not is_spread and any(_WHOLE_MESSAGE.fullmatch(line) for line in lines[1:]):
        return _Framing(start, lambda: _find_lines, is_by_line=True)
    bounds = _values(np.frombuffer(head[start:], np.uint8)).bounds
    for inner in islice(_LIST_OF_RECORDS.finditer(head), 5 if len(bounds) < 2 else 0):
        if _opens_with_a_tick(head[inner.end() :]):
            return _Framing(inner.end(), partial(_value_finder, stream, is_list=True))
    return _Framing(start, partial(_value_finder, stream, is_list=False))


def _opens_with_a_tick(records: bytes) -> bool:
    first = _values(np.frombuffer(records, np.uint8)).bounds[:1]
    names = column_names(record_paths(records, first))
    if any(is_usual_name(name) or "time" in name.lower() or name == "column 1" for name in names):
        return True
    return bool(names) and has_stamp(parse_message(records[: first[0, END]]))


def _find_lines(data: Array, is_last: bool) -> Found:
    used = len(data) if is_last else line_start(data, after=b"\n")
    bounds = np.empty((used // 2 + 1, 2), np.int32)
    count, line_ends = find_lines(used, data, bounds)
    return Found(bounds[:count].copy(), used, line_ends)


def _values(data: Array) -> Found:
    bounds = np.empty((len(data) + 1, 2), np.int32)
    count, used = find_values(len(data), data, bounds)
    return Found(bounds[:count].copy(), used)


def _value_finder(stream: Stream, is_list: bool) -> Find:
    def find(data: Array, is_last: bool) -> Found:
        found = _values(data)
        if not is_last:
            return found
        rest = data[found.used :].tobytes()
        if not is_list and rest:
            return Found(np.vstack([found.bounds, [found.used, len(data)]]).astype(np.int32), len(data))
        if is_list and not rest.startswith(b"]"):
            raise cut_short(stream.name, "its JSON array is not closed")
        if re.search(rb"\[\s*[{\[]|^\]\s*,?\s*[{\[]|\}\s*,\s*\{", rest):
            problem = "it holds several lists of records, or one that is damaged."
            raise FeedError(stream.name, f"{problem} Save one list, or one record to a line.")
        return found

    return find
