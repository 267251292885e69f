"""Chunks of typed columns. A value counts as its exact text, and a timestamp keeps its own unit and zone.

The types that most ticks come in are read straight from Arrow's buffers. All others go through `frames.series_cells`,
which would give the same cells for these too, at the cost of some copies and the import of Polars. PyArrow's own
conversions to NumPy are avoided, since they import pandas.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.errors import FeedError
from tsrecon.feeds.cells import Cells, read_only
from tsrecon.feeds.formats.table import Scan
from tsrecon.feeds.number_cells import NumberCells, float_numbers, whole_numbers
from tsrecon.stamps import forms

BYTES_PER_ROW = 60
"""About what a tick takes as CSV."""
MAX_COLUMN_BYTES = 2**29
"""In one chunk. A dictionary-encoded column can be tiny in its file and endless when spelled out."""
_OFFSETS_OF_TEXT = {pa.string(): np.int32, pa.large_string(): np.int64}


@dataclass
class TypedChunk:
    """Some rows of typed columns.

    `load` gives the cells of the columns at some positions, for some rows, or for all where those are None.
    """

    load: Callable[[list[int], Array | None], list[Cells]]
    width: int
    share: float

    def scan(self, columns: Sequence[int]) -> Scan:
        cells = self.cells(columns, None)
        return Scan(cells, None, len(cells[0]))

    def cells(self, columns: Sequence[int], rows: Array | None) -> list[Cells]:
        wanted = sorted(set(columns))
        cells = dict(zip(wanted, self.load(wanted, rows), strict=True))
        return [cells[column] for column in columns]

    def lines(self, rows: Array) -> Array:
        return rows

    def row_text(self, row: int) -> str:
        return ",".join(cells.texts()[0] for cells in self.cells(range(self.width), np.array([row])))


def table_cells(source_name: str, table: pa.Table, columns: Sequence[int], rows: Array | None) -> list[Cells]:
    """The columns at some positions, for some rows or for all. The table's other columns are not looked at."""
    found = []
    for position in columns:
        name = table.field(position).name
        try:
            found.append(_column_cells(name, table.column(position), rows))
        except (pa.ArrowException, UnicodeDecodeError) as error:
            problem = f"its column {name!r} is damaged ({str(error).splitlines()[0]})"
            raise FeedError(source_name, f"{problem}. Fetch it again.") from error
    return found


def _column_cells(name: str, column: pa.ChunkedArray, rows: Array | None) -> Cells:
    if (cells := _direct_cells(column)) is not None:
        return cells if rows is None else cells.take(rows)
    from tsrecon.feeds.formats.frames import as_series, series_cells

    series = as_series(name, column)
    return series_cells(series if rows is None else series[rows])


def _direct_cells(column: pa.ChunkedArray) -> Cells | None:
    """A column's cells, or None if it has another type, or values that must be spelled out or trimmed."""
    kind = column.type
    is_text = kind in _OFFSETS_OF_TEXT
    is_coded = pa.types.is_dictionary(kind) and kind.value_type in _OFFSETS_OF_TEXT and kind.index_type == pa.int32()
    is_stamp = pa.types.is_timestamp(kind) and kind.unit != "s"
    is_direct = is_text or is_coded or is_stamp or pa.types.is_integer(kind) or pa.types.is_float64(kind)
    if not is_direct or not len(column) or (array := _one_array(column)) is None:
        return None
    if is_text:
        return _text_cells(array)
    if is_coded:
        return _coded_text_cells(array)
    if is_stamp:
        return _whole_cells(array, reading=forms.READING_OF_UNIT[kind.unit], is_wall_clock=not kind.tz)
    return _whole_cells(array) if pa.types.is_integer(kind) else _float_cells(array)


def _one_array(column: pa.ChunkedArray) -> pa.Array | None:
    """A column's pieces joined, or None if one is damaged or they are too large together."""
    if column.num_chunks == 1:
        return column.chunk(0)
    try:
        column.validate(full=True)
        return column.combine_chunks()
    except pa.ArrowException:
        return None


def _values(array: pa.Array, dtype: Any, *, extra: int = 0) -> Array:
    """An array's fixed-width values, or with one `extra` its offsets. Those of nulls mean nothing."""
    dtype = np.dtype(dtype)
    return np.frombuffer(array.buffers()[1], dtype, len(array) + extra, array.offset * dtype.itemsize)


def _nulls(array: pa.Array) -> Array | None:
    """A mask of the nulls, or None if there are none."""
    if not array.null_count:
        return None
    is_valid = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return is_valid[array.offset : array.offset + len(array)] == 0


def _whole_cells(array: pa.Array, **hints: Any) -> Cells | None:
    sign = "u" if pa.types.is_unsigned_integer(array.type) else "i"
    numbers = whole_numbers(_values(array, f"{sign}{array.type.byte_width}"), _nulls(array))
    return None if numbers is None else NumberCells(values=numbers, **hints)


def _float_cells(array: pa.Array) -> Cells | None:
    values, is_null = _values(array, np.float64), _nulls(array)
    numbers = float_numbers(values if is_null is None else np.where(is_null, np.nan, values))
    return None if numbers is None else NumberCells(values=numbers, flags=forms.FROM_FLOAT)


def _text_cells(array: pa.Array) -> Cells | None:
    """The cells of an array of text, or None unless it is all ASCII, with no space around any value."""
    data = np.frombuffer(array.buffers()[2] or b"", np.uint8)
    offsets = _values(array, _OFFSETS_OF_TEXT[array.type], extra=1)
    if not 0 <= offsets[0] <= offsets[-1] <= len(data) or (offsets[1:] < offsets[:-1]).any():
        return None
    if offsets[-1] - offsets[0] > MAX_COLUMN_BYTES:
        return None
    data, bounds = read_only(data[offsets[0] : offsets[-1]]), np.empty(len(offsets), np.int32)
    np.subtract(offsets, offsets[0], out=bounds, casting="unsafe")
    starts, ends, is_null = bounds[:-1], bounds[1:], _nulls(array)
    cells = Cells(data, starts, ends if is_null is None else np.where(is_null, starts, ends))
    return None if data.max(initial=0) > 127 or may_be_padded(*cells.spans) else cells


def _coded_text_cells(array: pa.DictionaryArray) -> Cells | None:
    """The cells of text that is coded by a dictionary. Each row's span is that of its value there."""
    if not len(array.dictionary) or (texts := _text_cells(array.dictionary)) is None:
        return None
    codes, is_null = _values(array.indices, np.int32), _nulls(array.indices)
    codes = codes if is_null is None else np.where(is_null, 0, codes)
    starts, ends = np.empty((2, len(codes)), np.int32)
    size = _look_up_spans(len(codes), read_only(codes), texts.starts, texts.ends, starts, ends)
    if not 0 <= size <= MAX_COLUMN_BYTES:
        return None
    return Cells(texts.data, starts, ends if is_null is None else np.where(is_null, starts, ends))


@kernel
def _look_up_spans(count: int, codes: Array, known_starts: Array, known_ends: Array, starts: Array, ends: Array) -> int:
    """Return the bytes that the rows' texts take together, or -1 if a code is not in the dictionary."""
    size = 0
    for row in range(count):
        code = at(codes, row)
        if not 0 <= code < len(known_starts):
            return -1
        start, end = at(known_starts, code), at(known_ends, code)
        starts[row], ends[row] = start, end
        size += end - start
    return size


@kernel
def may_be_padded(count: int, data: Array, starts: Array, ends: Array) -> bool:
    """Whether some text starts or ends with anything but a visible ASCII character."""
    for row in range(count):
        start, end = at(starts, row), at(ends, row)
        if start < end and not (32 < at(data, start) < 128 and 32 < at(data, end - 1) < 128):
            return True
    return False
