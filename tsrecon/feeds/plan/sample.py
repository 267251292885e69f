"""A table's first rows, split once, for the choices that go by values."""

import re
from collections.abc import Collection
from functools import cached_property

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.formats.table import SourceTable
from tsrecon.feeds.layouts.columns import head_columns
from tsrecon.feeds.number_cells import NumberCells
from tsrecon.feeds.plan.clock import Clock, Stamps, parse_clock
from tsrecon.stamps import forms, status
from tsrecon.stamps.scalar import parse_text

_NUMBER = re.compile(r"-?(\d+[.,]?\d*|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII)
_TRIED_VALUES = 9


class Sample:
    def __init__(self, table: SourceTable) -> None:
        self.table = table
        self._texts: dict[int, list[str]] = {}
        self._stamps: dict[Clock, Stamps] = {}

    @cached_property
    def _cells(self) -> list[Cells]:
        return head_columns(self.table)

    def others(self, taken: Collection[int | None]) -> list[int]:
        return [column for column in range(len(self.table.columns)) if column not in taken]

    def is_named(self, column: int) -> bool:
        return self.table.has_header and not re.fullmatch(r"(.*\.)?column \d+|\d+", self.table.columns[column])

    def is_typed_time(self, column: int) -> bool:
        return self._cells[column].reading not in (None, forms.AS_SHORT_FLOAT)

    def texts(self, column: int) -> list[str]:
        if column not in self._texts:
            self._texts[column] = self._cells[column].texts()
        return self._texts[column]

    def words(self, column: int) -> list[str]:
        """A column's values if most that are filled have a letter, and otherwise none."""
        if isinstance(self._cells[column], NumberCells) or not any(map(str.isalpha, "".join(self._first(column)))):
            return []
        filled = list(filter(None, self.texts(column)))
        return self.texts(column) if 2 * sum(not _NUMBER.fullmatch(text) for text in filled) > len(filled) else []

    def floats(self, column: int) -> Array:
        """A column's values, with NaN where there is no number. A comma is a decimal mark: this is only for guesses."""
        texts = self.texts(column)
        return np.array([float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else np.nan for text in texts])

    def is_numeric(self, column: int) -> bool:
        first = self._first(column)
        return 2 * sum(bool(_NUMBER.fullmatch(text)) for text in first) > len(first)

    def holds_bytes(self, column: int) -> bool:
        return any(text.startswith("0x") for text in self._first(column))

    def first_statuses(self, column: int, mode: int = forms.AS_ANYTHING) -> Array:
        """The stamp statuses of a column's first few values, which is quick enough to ask of every column."""
        return np.array([parse_text(text, mode)[1] for text in self._first(column)], int)

    def may_hold_stamps(self, column: int) -> bool:
        statuses = self.first_statuses(column)
        return self.is_typed_time(column) or 2 * int(status.is_stamp(statuses).sum()) > len(statuses)

    def stamps(self, clock: Clock) -> Stamps:
        if clock not in self._stamps:
            self._stamps[clock] = parse_clock(clock, {column: self._cells[column] for column in clock.columns})
        return self._stamps[clock]

    def _first(self, column: int) -> list[str]:
        cells = self._cells[column]
        is_filled = np.ones(len(cells), bool) if isinstance(cells, NumberCells) else cells.ends > cells.starts
        return cells.take(np.flatnonzero(is_filled)[:_TRIED_VALUES]).texts()
