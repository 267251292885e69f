"""Columns of facts about some ticks, for a page of rows or one window of a long table.

Each column is read block by block, and every value is put straight into its row of the table.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import DTypeLike

from tsrecon.engine.categorical import Categorical
from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import SpooledArray
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.plan import Plan
from tsrecon.tape import Block, Tape
from tsrecon.tape.formatting import numbered_series
from tsrecon.tape.rows import lines_of
from tsrecon.tape.strings import cell_series
from tsrecon.tape.time_windows import Window

Field = Sequence[Sequence[int]]
"""Where a text is in the files. For each input, its columns: none, one, or the several of a key."""


def fields_of(tape: Tape, roles: Iterable[str]) -> dict[str, Field]:
    """The field of each role. A role is one of a plan's, `event_key` or `raw_timestamp`."""
    return {role: [_columns_of(each.plan, role) for each in tape.inputs] for role in roles}


def _columns_of(plan: Plan, role: str) -> Sequence[int]:
    if role == "event_key":
        return plan.key
    if role == "raw_timestamp":
        return [plan.clock.column]
    return [plan.roles[role]] if role in plan.roles else []


class TickColumns:
    """A table of ticks. `located` is as `Tape.locate` gives it. The `fields` are read from the files in one pass."""

    def __init__(self, tape: Tape, located: Iterable[tuple[Block, Array, Array]], fields: Mapping[str, Field]) -> None:
        self._tape, self._located, self._fields = tape, list(located), fields
        self._count = sum(len(rows) for _, _, rows in self._located)
        self._cells = [self._read(block, positions) for block, positions, _ in self._located]
        self.lanes = self.values(lambda block: block.lanes, np.int64)
        self._lane_index = row_index(self.lanes)

    @classmethod
    def by_time(cls, tape: Tape, window: Window, fields: Mapping[str, Field]) -> "TickColumns":
        """The window's ticks in order of stamp, and then of reference."""
        if not window:
            return cls(tape, [], fields)
        order = np.argsort(np.concatenate([block.ns.take(positions) for block, positions in window]), kind="stable")
        rows = np.empty_like(order)
        rows[order] = np.arange(len(order))
        by_block = np.split(rows, np.cumsum([len(positions) for _, positions in window[:-1]], dtype=np.int64))
        return cls(tape, [(*ticks, own) for ticks, own in zip(window, by_block, strict=True)], fields)

    def __len__(self) -> int:
        return self._count

    def values(self, column_of: Callable[[Block], SpooledArray], dtype: DTypeLike) -> Array:
        """The ticks' values in a column that is kept block by block."""
        return self._gathered(lambda block, positions: column_of(block).narrow.take(positions), dtype)

    def refs(self) -> Array:
        return self._gathered(lambda block, positions: positions + block.start, np.int64)

    def stamps_ns(self) -> Array:
        return self.values(lambda block: block.ns, np.int64)

    def lines(self) -> Array:
        return self._gathered(lines_of, np.int64)

    def names(self, by_lane: Categorical) -> pl.Series:
        return by_lane.series[self._lane_index]

    def files(self) -> pl.Series:
        return names_at([each.plan.name for each in self._tape.inputs], self._inputs())

    def tick_ids(self) -> pl.Series:
        """The `tick_id` field, or `file:line` for a tick with no id of its own."""
        own_ids = self.text("tick_id")
        if not own_ids.has_nulls():
            return own_ids
        places = numbered_series([f"{each.plan.name}:" for each in self._tape.inputs], self._inputs(), self.lines())
        return places if own_ids.null_count() == self._count else own_ids.fill_null(places)

    def text(self, field: str) -> pl.Series:
        """One of the `fields` as the files write it, or null where that is nothing. A key's parts are joined by `+`."""
        widths = np.array(list(map(len, self._fields[field])))
        text = cell_series(self._count, self._pieces(field, 0))
        for part in range(1, widths.max()):
            joined = text.fill_null("") + "+" + cell_series(self._count, self._pieces(field, part)).fill_null("")
            text = joined.zip_with(pl.Series(widths[self._inputs()] > part), text)
        return text

    def cells_where(self, field: str, test: Callable[[Cells], Array]) -> Array:
        """A mask of the ticks whose cell in a field of one column passes a test. It lacks those with no such column."""
        mask = np.zeros(self._count, bool)
        for cells, rows in self._pieces(field, 0):
            mask[rows[test(cells)]] = True
        return mask

    def _gathered(self, values_at: Callable[[Block, Array], Array], dtype: DTypeLike) -> Array:
        values = np.empty(self._count, dtype)
        for block, positions, rows in self._located:
            values[rows] = values_at(block, positions).astype(dtype, copy=False)
        return values

    def _inputs(self) -> Array:
        return self._tape.lanes.input.take(self.lanes)

    def _read(self, block: Block, positions: Array) -> dict[int, Cells]:
        columns = sorted({column for field in self._fields.values() for column in field[block.input]})
        return dict(zip(columns, block.cells(columns, positions), strict=True)) if columns else {}

    def _pieces(self, field: str, part: int) -> Iterable[tuple[Cells, Array]]:
        for (block, _, rows), cells in zip(self._located, self._cells, strict=True):
            columns = self._fields[field][block.input]
            if part < len(columns):
                yield cells[columns[part]], rows


def names_at(names: Sequence[str | None], codes: Array) -> pl.Series:
    return pl.Series(names, dtype=pl.String)[row_index(codes)]


def row_index(rows: Array) -> pl.Series:
    """Row numbers in Polars' own type, with which it gathers ten times as fast."""
    return pl.Series(rows.astype(np.uint32, copy=False))
