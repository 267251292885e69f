"""What every file format gives: named columns, in chunks of rows that can be read again later."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import Spool
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.sources import Source

HEAD_ROWS = 200


class Scan(NamedTuple):
    cells: list[Cells]
    faults: Array | None
    """For each row, 0 or the status (see `stamps.status`) that says why it is no well-formed row. None if all are."""
    line_count: int
    is_open_ended: bool = False
    """Whether nothing marks the end of its last row, so that the file may have been cut there."""


class Chunk(Protocol):
    """Columns and rows are given by position. `scan` comes first; the other calls may come at any later time."""

    share: float
    """How much of the table has been read, with this chunk."""

    def scan(self, columns: Sequence[int]) -> Scan: ...

    def cells(self, columns: Sequence[int], rows: Array | None) -> list[Cells]: ...

    def lines(self, rows: Array) -> Array:
        """The line that each row starts on, counted from 0 at the chunk's first."""

    def row_text(self, row: int) -> str:
        """A whole row, as near to how the file has it as text allows."""


@dataclass(frozen=True, eq=False)
class SourceTable:
    """One stream of rows: a file, a member of an archive, a frame or a list of records.

    `head` makes a chunk of the first rows, and `chunks` those of all rows, keeping in the spool what cannot be read
    again cheaply. Without a header, columns are named `column 1` and so on. `weight` is roughly its bytes as CSV.
    `cut` has the columns whose numbers a spreadsheet has cut short, and `remarks` what the reader skipped.
    `left_out` names what it skipped though it could hold ticks.
    """

    source: Source
    name: str
    format: str
    columns: tuple[str, ...]
    head: Callable[[], Chunk]
    chunks: Callable[[Spool], Iterator[Chunk]]
    weight: int
    has_header: bool = True
    first_line: int = 1
    cut: frozenset[int] = frozenset()
    remarks: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    is_unpacked_to_spool: bool = False
    """Whether its chunks hold their bytes in the spool alone, so that any number may be made before one is scanned."""
    message_kind: str = ""
    """Where a stream mixes kinds of message, each is a table of its own, and this is its name."""
    receive_column: int | None = None
    """The stamp that a recorder wrote before each message."""
    unread_line: int | None = None
    """The first message near the start of the stream that is not understood."""
    release_memory: Callable[[], None] | None = None
    """Gives the system back what its decoder's allocator holds, once all tables have been scanned."""
    widened: "Callable[[Sequence[str]], SourceTable] | None" = None
    """Where records name their own fields: the same rows with these columns too, which only later records may have."""
