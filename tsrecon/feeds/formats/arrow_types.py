"""Any Arrow type as one of the few that Polars takes, so that no column's type can stop an audit."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from tsrecon.engine.kernels import Array
from tsrecon.stamps.zones import is_zone_name

_WHOLE_HOURS = re.compile(r"[+-](0\d|1[0-2]):00")
_BYTES_OF_TEXT = {pa.string(): pa.binary(), pa.large_string(): pa.large_binary(), pa.string_view(): pa.binary_view()}
_INTERVAL = np.dtype([("months", "<i4"), ("days", "<i4"), ("ns", "<i8")])


def for_polars(column: pa.ChunkedArray) -> pa.ChunkedArray | pa.Array:
    """A column of any type as one that `is_plain`, with the same values. What holds no single value is left blank."""
    kind = column.type
    if isinstance(kind, pa.BaseExtensionType):
        return for_polars(pa.chunked_array([chunk.storage for chunk in column.chunks], kind.storage_type))
    if pa.types.is_nested(kind) and not pa.types.is_run_end_encoded(kind):
        return pa.nulls(len(column))
    if _is_text(kind):
        return _as_text(column)
    column.validate(full=True)
    if pa.types.is_run_end_encoded(kind):
        return _decoded(column, lambda chunk: (chunk.values, _places_in_runs(chunk)))
    if pa.types.is_dictionary(kind):
        return _decoded(column, lambda chunk: (chunk.dictionary, chunk.indices))
    if pa.types.is_timestamp(kind) and kind.tz:
        return column.cast(pa.timestamp(kind.unit, "UTC"))
    if kind == pa.month_day_nano_interval():
        return pa.chunked_array([_as_duration(chunk) for chunk in column.chunks if len(chunk)], pa.duration("ns"))
    if is_plain(kind):
        return column
    try:
        return column.cast(pa.large_string())
    except pa.ArrowNotImplementedError:
        return pa.nulls(len(column))


def is_plain(kind: pa.DataType) -> bool:
    """Whether Polars takes this type as it is. It panics at some others, even in a column that is not read."""
    types = pa.types
    if types.is_dictionary(kind):
        return _is_text(kind.value_type)
    if types.is_list(kind) or types.is_large_list(kind) or types.is_struct(kind):
        return kind.num_fields > 0 and all(is_plain(kind.field(at).type) for at in range(kind.num_fields))
    if types.is_timestamp(kind):
        return not kind.tz or is_zone_name(kind.tz) or bool(_WHOLE_HOURS.fullmatch(kind.tz))
    if types.is_decimal128(kind):
        return 0 <= kind.scale <= kind.precision
    tests = [types.is_null, types.is_boolean, types.is_integer, types.is_float32, types.is_float64, types.is_date]
    tests += [types.is_time, types.is_duration]
    tests += [types.is_binary, types.is_large_binary, types.is_fixed_size_binary, types.is_binary_view]
    return _is_text(kind) or any(test(kind) for test in tests)


def _is_text(kind: pa.DataType) -> bool:
    return any(kind == text for text in _BYTES_OF_TEXT)


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text that is not UTF-8 is taken as bytes."""
    try:
        column.validate(full=True)
    except pa.ArrowInvalid:
        kind = _BYTES_OF_TEXT[column.type]
        column = pa.chunked_array([chunk.view(kind) for chunk in column.chunks], kind)
        column.validate(full=True)
    return column


def _decoded(column: pa.ChunkedArray, parts: Callable[[Any], tuple[pa.Array, Any]]) -> pa.ChunkedArray | pa.Array:
    """Spell out a column that is coded by a dictionary, or by run lengths.

    `parts` gives a chunk's distinct values, and each row's place among them.
    """
    chunks = []
    for values, places in map(parts, column.chunks):
        plain = pl.Series(for_polars(pa.chunked_array([values])))
        chunks.append(plain.gather(pl.Series(places).cast(pl.UInt32)))
    return pl.concat(chunks).to_arrow(compat_level=pl.CompatLevel.newest()) if chunks else pa.nulls(0)


def _places_in_runs(chunk: pa.RunEndEncodedArray) -> Array:
    return np.asarray(chunk.run_ends).searchsorted(np.arange(chunk.offset, chunk.offset + len(chunk)), "right")


def _as_duration(intervals: pa.Array) -> pa.Array:
    """Intervals as durations, which may be times of day. One that counts days or months is left blank."""
    parts = np.frombuffer(intervals.buffers()[1], _INTERVAL, len(intervals), intervals.offset * _INTERVAL.itemsize)
    is_blank = np.asarray(intervals.is_null()) | (parts["months"] != 0) | (parts["days"] != 0)
    return pa.array(parts["ns"].copy(), pa.duration("ns"), mask=is_blank)
