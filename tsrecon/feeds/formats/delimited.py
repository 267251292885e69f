"""CSV and its kin, split into chunks at row ends."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import Spool, SpooledArray
from tsrecon.errors import FeedError, TsreconError
from tsrecon.feeds.cells import Cells, read_only
from tsrecon.feeds.formats.header import Header, find_header, lines_of
from tsrecon.feeds.formats.splitting import LANDMARK_ROWS, MAX_QUOTED_LINES, split_rows, split_rows_at
from tsrecon.feeds.formats.streams import CHUNK_BYTES, Stream
from tsrecon.feeds.formats.table import HEAD_ROWS, Scan, SourceTable
from tsrecon.feeds.formats.windows import Window, line_start, tail_with
from tsrecon.feeds.limits import MAX_LINE_BYTES

HEAD_BYTES = 2 * MAX_LINE_BYTES
_SAMPLE_BYTES = 2**15


class TextChunk:
    """Some whole rows of delimited text. `load` gives their bytes, and `data` are the same, if at hand."""

    def __init__(
        self, load: Callable[[], Array], data: Array | None, header: Header, share: float, spool: Spool
    ) -> None:
        self.share, self._header, self._spool = share, header, spool
        self._load, self._data = load, data
        self._count = 0
        self._landmarks: SpooledArray
        self._lines: SpooledArray | None = None

    def scan(self, columns: Sequence[int]) -> Scan:
        data, self._data = read_only(self._load() if self._data is None else self._data), None
        for room_for in (_likely_rows, _most_rows):
            capacity = room_for(data)
            slots, spans = self._slots(columns, capacity)
            offsets, lines = np.empty(capacity, np.int32), np.empty(capacity, np.int32)
            faults = np.empty(capacity, np.uint8)
            count, line_count, faulty = split_rows(
                len(data), data, ord(self._header.separator), len(slots), slots, spans, offsets, lines, faults
            )
            if count >= 0:
                break
        self._count, self._landmarks = count, self._spool.put(offsets[:count:LANDMARK_ROWS].copy())
        self._lines = None if count == line_count else self._spool.put(lines[:count].copy())
        return Scan(
            cells=_cells(data, spans[:, :, :count], slots, columns),
            faults=faults[:count] if faulty else None,
            line_count=line_count,
            is_open_ended=len(data) > 0 and int(data[-1]) not in b'\r\n"',
        )

    def cells(self, columns: Sequence[int], rows: Array | None) -> list[Cells]:
        return self._split(read_only(self._load()), columns, np.arange(self._count) if rows is None else rows)[0]

    def lines(self, rows: Array) -> Array:
        return rows if self._lines is None else self._lines.view()[rows]

    def row_text(self, row: int) -> str:
        data = read_only(self._load())
        start, *stop = self._split(data, [0], np.arange(row, min(row + 2, self._count)))[1].tolist()
        return str(data[start : stop[0] if stop else None].data, "utf-8", "backslashreplace").strip("\r\n")

    def _split(self, data: Array, columns: Sequence[int], rows: Array) -> tuple[list[Cells], Array]:
        """Some rows' cells, and where each row starts."""
        (slots, spans), offsets = self._slots(columns, len(rows)), np.empty(len(rows), np.int32)
        where, separator = (np.ascontiguousarray(rows, np.int64), self._landmarks.read()), ord(self._header.separator)
        if not split_rows_at(len(data), data, *where, separator, len(slots), slots, spans, offsets):
            raise TsreconError("A file has changed since it was read, and lacks some of its rows. Audit it again.")
        return _cells(data, spans, slots, columns), offsets

    def _slots(self, columns: Sequence[int], capacity: int) -> tuple[Array, Array]:
        wanted = sorted(set(columns))
        slots = np.full(len(self._header.columns), -1, np.int32)
        slots[wanted] = range(len(wanted))
        return slots, np.empty((len(wanted), 2, capacity), np.int32)


class _HeadChunk(TextChunk):
    """A table's first rows, which planning looks at a column at a time. They are split once, for all columns."""

    def __init__(self, rows: bytes, header: Header) -> None:
        super().__init__(partial(np.frombuffer, rows, np.uint8), None, header, 0, Spool(2**62))
        self._whole = super().scan(range(len(header.columns)))

    def scan(self, columns: Sequence[int]) -> Scan:
        return self._whole._replace(cells=[self._whole.cells[column] for column in columns])


_head_chunk = lru_cache(maxsize=4)(_HeadChunk)
"""Only the latest few are kept, since a run may have thousands of tables."""


def _cells(data: Array, spans: Array, slots: Array, columns: Sequence[int]) -> list[Cells]:
    return [Cells(data, spans[slot, 0], spans[slot, 1], doubled_quotes=True) for slot in slots[list(columns)]]


def delimited_table(stream: Stream, head: bytes) -> SourceTable:
    """Open a stream of delimited text as a table. `head` is its first `HEAD_BYTES`."""
    source, name = stream.source, stream.name
    if b"\0\0" in head[:1024] or head[:256].count(0) > 16 or head.startswith((b"\x89PNG", b"\xff\xd8\xff", b"%PDF")):
        raise FeedError(name, "this is not a table of ticks. Give CSV, JSON, Parquet, Arrow, XLSX, DBN or a FIX log.")
    head_bytes = np.frombuffer(head, np.uint8)
    _refuse_long_lines(name, head_bytes)
    header = find_header(head[: line_start(head_bytes)] if len(head) == HEAD_BYTES else head)
    if header is None:
        raise FeedError(name, "the file is empty. Export it again.")
    first_rows = b"".join(islice(lines_of(head[header.size : header.size + MAX_LINE_BYTES]), HEAD_ROWS))
    size = max(len(head), stream.size)

    def chunks(spool: Spool) -> Iterator[TextChunk]:
        window = Window(stream, offset=header.size, size=CHUNK_BYTES)
        for data, is_last in window:
            rows = data[: _rows_end(name, data, header, is_last=is_last)]
            window.use(len(rows))
            if len(rows):
                share = (window.offset + len(rows)) / size
                yield TextChunk(window.loader(rows, spool), None if stream.layers else rows, header, share, spool)

    return SourceTable(
        source=source,
        name=name,
        format="text",
        columns=header.columns,
        head=partial(_head_chunk, first_rows, header),
        chunks=chunks,
        weight=size,
        has_header=header.is_named,
        first_line=header.lines + 1,
        is_unpacked_to_spool=bool(stream.layers),
    )


def table_of_rows(stream: Stream, rows: Iterable[Iterable[object]]) -> SourceTable:
    """The CSV that some rows, which were unpacked from the stream, would be saved as."""
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    data = text.getvalue().encode(errors="replace")
    unpacked = Stream(stream.source, stream.name, len(data), (lambda _: io.BytesIO(data),))
    return delimited_table(unpacked, data[:HEAD_BYTES])


def _rows_end(name: str, data: Array, header: Header, *, is_last: bool) -> int:
    """The end of a late row, such that the rows up to it are split alike whatever follows. 0 if there is none yet."""
    _refuse_long_lines(name, data)
    if is_last:
        return len(data)
    end = line_start(data[:-1] if data[-1] == ord("\r") else data)
    if not _may_be_in_quotes(tail_with(data[:end], MAX_QUOTED_LINES + 1), ord(header.separator)):
        return end
    rows = data[:end]
    capacity, width = _most_rows(rows), len(header.columns)
    offsets, lines = np.empty((2, capacity), np.int32)
    slots, spans, faults = np.full(width, -1, np.int32), np.empty((1, 2, 1), np.int32), np.empty(capacity, np.uint8)
    count, line_count, _ = split_rows(end, rows, ord(header.separator), width, slots, spans, offsets, lines, faults)
    # The splitter looks only so far for a closing quote.
    is_sure = (lines[:count] < line_count - MAX_QUOTED_LINES - 1) | (offsets[:count] < end - 2 * MAX_LINE_BYTES)
    return int(offsets[:count][is_sure].max(initial=0))


def _may_be_in_quotes(data: bytes, separator: int) -> bool:
    """Whether the text may end inside a quoted field.

    A field can be open only if the last quote that is not one of a pair stands where a field starts.
    """
    end = len(data)
    for _ in range(MAX_QUOTED_LINES):
        quote = data.rfind(b'"', 0, end)
        if quote <= 0:
            return quote == 0
        if data[quote - 1] != ord('"'):
            return data[quote - 1] <= ord(" ") or data[quote - 1] == separator
        end = quote - 1
    return True


def _likely_rows(data: Array) -> int:
    """How many rows to make room for: a quarter more than the start of the text suggests."""
    return _most_rows(data[:_SAMPLE_BYTES]) * (1 + len(data) // _SAMPLE_BYTES) * 5 // 4


def _most_rows(data: Array) -> int:
    return 1 + sum(int(np.count_nonzero(data[at : at + 2**18] <= 13)) for at in range(0, len(data), 2**18))


def _refuse_long_lines(name: str, data: Array) -> None:
    while len(data) > MAX_LINE_BYTES:
        following = line_start(data[: MAX_LINE_BYTES + 1])
        if not following:
            raise FeedError(name, "a line is longer than 1 MB. Check that the file has one row to a line.")
        data = data[following:]
