"""Records whose fields carry their own names, as in JSON and FIX: what those formats share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import Spool, SpooledArray
from tsrecon.errors import FeedError
from tsrecon.feeds.cells import Cells, read_only
from tsrecon.feeds.formats.streams import CHUNK_BYTES, Stream
from tsrecon.feeds.formats.table import HEAD_ROWS, Scan, SourceTable
from tsrecon.feeds.formats.windows import Window
from tsrecon.feeds.limits import MAX_LINE_BYTES
from tsrecon.feeds.secrets import masked

START, END = 0, 1
"""The first two columns of an array of records or of rows: the span of the whole record. A format may add more."""


class Found(NamedTuple):
    """The whole records in some bytes, as rows of (start, end), and how many of the bytes are done with."""

    bounds: Array
    used: int
    line_ends: int | None = None
    """In the used bytes, if the search has counted them."""


Find = Callable[[Array, bool], Found]
"""Takes bytes, and whether they are the last."""
Pick = Callable[[Array, Array, Sequence[int]], tuple[list[Cells], Array]]
"""Takes bytes, rows and distinct columns. Gives the columns' cells, and each row's fault or 0."""


@dataclass(frozen=True)
class Syntax:
    """A format's framing. `finder` makes a `Find` for one pass. Without `has_lines`, rows are numbered instead."""

    format: str
    finder: Callable[[], Find]
    has_lines: bool
    skipped: bytes = b""


@dataclass(frozen=True)
class RecordKind:
    """The records of a stream that make one table. `first` are those in the stream's head.

    `rows` takes bytes and all their records, and gives this table's rows: one for a record, or for each of its entries.
    """

    name: str
    columns: tuple[str, ...]
    first: Array
    rows: Callable[[Array, Array], Array]
    pick: Pick


class _Piece(NamedTuple):
    """Some whole records of the stream. `load` gives their bytes."""

    load: Callable[[], Array]
    bounds: SpooledArray
    line_ends: int | None
    share: float


class TaggedChunk:
    """One kind's rows in a piece of the stream. `data` are the piece's bytes, if they are at hand."""

    def __init__(self, piece: _Piece, data: Array | None, kind: RecordKind, has_lines: bool, spool: Spool) -> None:
        self.share, self._load, self._kind, self._has_lines = piece.share, piece.load, kind, has_lines
        self._line_ends, self._rows, self._data, self._spool = piece.line_ends, piece.bounds, data, spool

    def scan(self, columns: Sequence[int]) -> Scan:
        data, self._data = read_only(self._load() if self._data is None else self._data), None
        records = self._rows.read()
        rows = self._kind.rows(data, records)
        if rows is not records:
            self._rows = self._spool.put(rows)
        cells, faults = self._pick(data, rows, columns)
        line_count = self._line_ends if self._has_lines else len(rows)
        if line_count is None:
            line_count = int(np.count_nonzero(data == ord("\n")))
        return Scan(cells, faults if faults.any() else None, line_count)

    def cells(self, columns: Sequence[int], rows: Array | None) -> list[Cells]:
        chosen = self._rows.read() if rows is None else self._rows.view()[rows]
        return self._pick(read_only(self._load()), chosen, columns)[0]

    def lines(self, rows: Array) -> Array:
        if not self._has_lines:
            return rows
        return np.flatnonzero(self._load() == ord("\n")).searchsorted(self._rows.view()[rows, START])

    def row_text(self, row: int) -> str:
        """A row's record with any secrets masked, since a rejected row is quoted in reports and packs."""
        start, end = self._rows.view()[row, [START, END]].tolist()
        text = str(self._load()[start:end].data, "utf-8", "backslashreplace").strip()
        return masked(text).replace("\x01", "|")

    def _pick(self, data: Array, rows: Array, columns: Sequence[int]) -> tuple[list[Cells], Array]:
        wanted = sorted(set(columns))
        cells, faults = self._kind.pick(data, rows, wanted)
        return [cells[wanted.index(column)] for column in columns], faults


def tagged_tables(stream: Stream, head: bytes, syntax: Syntax, kinds: Sequence[RecordKind]) -> list[SourceTable]:
    """One table for each kind. `head` starts after what the syntax has `skipped`.

    The stream is read once, for the first table. The others, read after it into the same spool, take what it kept.
    """
    size = max(stream.size, len(head))
    kept: dict[Spool, list[_Piece]] = {}

    def chunks(kind: RecordKind, spool: Spool) -> Iterator[TaggedChunk]:
        if kind is not kinds[0] and spool in kept:
            yield from (TaggedChunk(piece, None, kind, syntax.has_lines, spool) for piece in kept[spool])
        else:
            pieces = []
            for piece, data in _pieces(stream, syntax, size, spool):
                pieces.append(piece)
                yield TaggedChunk(piece, None if stream.layers else data, kind, syntax.has_lines, spool)
            kept[spool] = pieces
        if kind is kinds[-1]:
            del kept[spool]

    def table(kind: RecordKind) -> SourceTable:
        first = kind.first[:HEAD_ROWS].copy()
        data = np.frombuffer(head[: first[-1, END]], np.uint8)
        piece = _Piece(load=lambda: data, bounds=SpooledArray(first), line_ends=None, share=0)
        return SourceTable(
            source=stream.source,
            name=f"{stream.name}/{kind.name}" if len(kinds) > 1 else stream.name,
            format=syntax.format,
            columns=kind.columns,
            head=lambda: TaggedChunk(piece, None, kind, syntax.has_lines, Spool(2**62)),
            chunks=partial(chunks, kind),
            weight=size // len(kinds),
            first_line=1 + syntax.skipped.count(b"\n") * syntax.has_lines,
            is_unpacked_to_spool=bool(stream.layers) and len(kinds) == 1,
            message_kind=kind.name if len(kinds) > 1 else "",
        )

    return list(map(table, kinds))


def _pieces(stream: Stream, syntax: Syntax, size: int, spool: Spool) -> Iterator[tuple[_Piece, Array]]:
    find, window = syntax.finder(), Window(stream, offset=len(syntax.skipped), size=CHUNK_BYTES)
    for data, is_last in window:
        found = find(data, is_last)
        refuse_long_records(stream, found, len(data))
        window.use(found.used)
        used, share = data[: found.used], (window.offset + found.used) / size
        yield _Piece(window.loader(used, spool), spool.put(found.bounds), found.line_ends, share=share), used


def refuse_long_records(stream: Stream, found: Found, size: int) -> None:
    if max(size - found.used, (found.bounds[:, END] - found.bounds[:, START]).max(initial=0)) > MAX_LINE_BYTES:
        raise FeedError(stream.name, "a record is longer than 1 MB. Check that the file has one tick to a record.")


def are_on_lines(head: bytes, bounds: Array) -> bool:
    return len(bounds) < 2 or b"\n" in head[bounds[0, START] : bounds[-1, START]]
