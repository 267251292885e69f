"""`Tick` records as a table. Each field is joined into one buffer, so that no Python code runs per record."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import repeat
from operator import attrgetter
from types import NoneType
from typing import Any

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import Spool
from tsrecon.errors import TsreconError
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.column_names import QUOTE_ROLES
from tsrecon.feeds.formats.table import HEAD_ROWS, Scan, SourceTable
from tsrecon.feeds.sources.records import RecordsSource, Tick
from tsrecon.stamps.scalar import float_flag

CHUNK_ROWS = 100_000
BYTES_PER_RECORD = 60
FIELDS = tuple(field.name for field in fields(Tick))


@dataclass
class RecordChunk:
    ticks: list[Tick]
    share: float

    def scan(self, columns: Sequence[int]) -> Scan:
        return Scan(self.cells(columns, None), None, len(self.ticks))

    def cells(self, columns: Sequence[int], rows: Array | None) -> list[Cells]:
        ticks = self.ticks if rows is None else list(map(self.ticks.__getitem__, rows.tolist()))
        try:
            return [_cells(FIELDS[column], list(map(attrgetter(FIELDS[column]), ticks))) for column in columns]
        except AttributeError as error:
            raise TsreconError("A list of Tick records holds something that is not one.") from error

    def lines(self, rows: Array) -> Array:
        return rows

    def row_text(self, row: int) -> str:
        return repr(self.ticks[row])


def _cells(field: str, values: list[Any]) -> Cells:
    flags: int | Array = 0
    try:
        text = "\n".join(values)
    except TypeError:
        types = set(map(type, values))
        if type(None) in types:
            values = [""] * len(values) if len(types) == 1 else ["" if value is None else value for value in values]
        if field == "raw_timestamp":
            flag_of = {kind: float_flag(kind) for kind in types | {str}}
            flags = np.frombuffer(bytes(map(flag_of.__getitem__, map(type, values))), np.uint8)
        text = ("%s\n" * len(values) % tuple(values))[:-1]
    data = np.frombuffer((text + "\n").encode(errors="replace"), np.uint8)
    ends = np.flatnonzero(data == ord("\n")).astype(np.int32)
    starts = np.concatenate([[0], ends[:-1] + 1]).astype(np.int32)
    is_padded = ((data[starts] <= ord(" ")) | (data[ends - 1] <= ord(" "))) & (starts < ends)
    if len(ends) != len(values) or is_padded.any():
        plain = Cells.of(list(map(str.strip, map(str, values))))
        data, starts, ends = plain.data, plain.starts, plain.ends
    return Cells(data, starts, ends, flags=flags)


def _has_quotes(ticks: list[Tick]) -> bool:
    """Whether any record has a bid or an ask, so that trades need not have four empty columns."""
    return any(set(map(type, map(getattr, ticks, repeat(role), repeat(None)))) - {NoneType} for role in QUOTE_ROLES)


def records_table(source: RecordsSource) -> SourceTable:
    ticks = source.ticks

    def chunks(_: Spool) -> Iterator[RecordChunk]:
        for start in range(0, len(ticks), CHUNK_ROWS):
            yield RecordChunk(ticks[start : start + CHUNK_ROWS], (start + CHUNK_ROWS) / len(ticks))

    return SourceTable(
        source=source,
        name=source.name,
        format="records",
        columns=FIELDS if _has_quotes(ticks) else FIELDS[: -len(QUOTE_ROLES)],
        head=lambda: RecordChunk(ticks[:HEAD_ROWS], 0),
        chunks=chunks,
        weight=BYTES_PER_RECORD * len(ticks),
    )
