"""One chunk's stamps, while the rules that need the whole file turn them into instants."""

from collections.abc import Callable, Sequence

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import Spool
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.formats.table import Chunk
from tsrecon.feeds.plan.clock import Stamps
from tsrecon.stamps import forms, status
from tsrecon.stamps.text import format_instant


class ChunkStamps:
    """A clock's stamps and statuses for some rows of a chunk, or for all of them where `rows` is None."""

    def __init__(self, chunk: Chunk, rows: Array | None, stamps: Stamps, spool: Spool) -> None:
        self.chunk, self.rows, self.spool = chunk, rows, spool
        self.first_line = 0
        self.lanes: Callable[[], Array]
        self.take(stamps)

    def take(self, stamps: Stamps) -> None:
        self.remarks, self.rounded = stamps.remarks, stamps.rounded
        self.tiers = self.spool.put_narrow(stamps.tiers)
        self.update(stamps.ns, stamps.statuses)

    def of_rows(self, rows: Array) -> "ChunkStamps | None":
        """The stamps of some rows.

        From those of a whole chunk. None if some row was remarked on, since it may not be among these.
        """
        if self.remarks & forms.REMARKS:
            return None
        some = Stamps(self.ns.read()[rows], self.statuses()[rows], self.tiers.read()[rows], remarks=0, rounded=0)
        return ChunkStamps(self.chunk, rows, some, self.spool)

    def update(self, ns: Array | None, statuses: Array) -> None:
        if ns is not None:
            self.ns = self.spool.put(ns)
        self.tally = np.zeros(status.STATUS_COUNT, np.int64)
        if len(statuses) and statuses.min() == statuses.max():
            self.tally[statuses[0]] = len(statuses)
            self._statuses = None
        else:
            self.tally += np.bincount(statuses, minlength=status.STATUS_COUNT)
            self._statuses = self.spool.put(statuses)

    def statuses(self) -> Array:
        """A copy of the rows' statuses, to change and hand to `update`."""
        if self._statuses is None:
            return np.full(len(self.ns), self.tally.argmax(), np.uint8)
        return self._statuses.read().copy()

    def cells(self, column: int, positions: Array) -> Cells:
        return self.chunk.cells([column], positions if self.rows is None else self.rows[positions])[0]

    def place(self, position: int, columns: Sequence[int]) -> tuple[int, str]:
        """A row's line, and its text in some columns."""
        row = np.array([position if self.rows is None else self.rows[position]])
        cells = self.chunk.cells(columns, row)
        text = " ".join(each.texts()[0] for each in cells)
        if cells[0].is_wall_clock and self.statuses()[position] == status.WALL_CLOCK:
            text = format_instant(self.ns.read()[position]).removesuffix("Z")
        return self.first_line + int(self.chunk.lines(row)[0]), text
