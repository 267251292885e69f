"""Polars and pandas frames, and the typed columns that `typed` leaves to Polars."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import Spool
from tsrecon.errors import FeedError, TsreconError
from tsrecon.feeds.cells import Cells, Numbers, read_only
from tsrecon.feeds.formats.arrow_types import for_polars
from tsrecon.feeds.formats.table import HEAD_ROWS, SourceTable
from tsrecon.feeds.formats.typed import BYTES_PER_ROW, MAX_COLUMN_BYTES, TypedChunk, may_be_padded
from tsrecon.feeds.number_cells import MAX_PLACES, NumberCells, float_numbers, whole_numbers
from tsrecon.feeds.sources.frame import Frame, FrameSource
from tsrecon.stamps import forms

CHUNK_ROWS = 250_000
_VIEW_BYTES, _LENGTH_BYTES = 16, 4
_WRITTEN_DAYS = (-719_162, 2_932_896)
"""The years 1 to 9999. A database writes infinity as a date that cannot be spelled."""


def frame_cells(frame: pl.DataFrame, rows: Array | None) -> list[Cells]:
    return list(map(series_cells, frame if rows is None else frame[rows]))


def as_series(name: str, column: pa.ChunkedArray) -> pl.Series:
    """An Arrow column of any type. A damaged one raises an `ArrowException`."""
    try:
        return pl.Series(name, for_polars(column))
    except pl.exceptions.PolarsError as error:
        raise pa.ArrowInvalid(str(error)) from error


def series_cells(series: pl.Series) -> Cells:
    if isinstance(series.dtype, pl.BaseExtension):
        series = series.ext.storage()
    kind = series.dtype
    hints: dict[str, Any] = {}
    if isinstance(kind, pl.Datetime):
        hints = {"reading": forms.READING_OF_UNIT[kind.time_unit], "is_wall_clock": kind.time_zone is None}
        series = series.to_physical()
    elif isinstance(kind, pl.Duration) or kind == pl.Time:
        hints = {"reading": forms.READING_OF_UNIT[getattr(kind, "time_unit", "ns")] | forms.HAS_DATE}
        series = series.to_physical()
    elif kind.is_float():
        hints = {"flags": forms.FROM_FLOAT} if kind == pl.Float64 else {"reading": forms.AS_SHORT_FLOAT}
    elif kind == pl.Binary:
        series = _as_text(series)
    elif kind == pl.Date:
        series = series.set(~series.to_physical().is_between(*_WRITTEN_DAYS).fill_null(True), None)
    elif kind.is_nested() or kind == pl.Object:
        series = pl.Series([""]).new_from_index(0, len(series))
    if numbers := _numbers(series):
        return NumberCells(values=numbers, **hints)
    text = (series.fill_nan(None) if kind.is_float() else series).cast(pl.String, strict=False).fill_null("")
    cells = Cells(*_buffers(text), **hints)
    return Cells(*_buffers(text.str.strip_chars()), **hints) if may_be_padded(*cells.spans) else cells


def _as_text(binary: pl.Series) -> pl.Series:
    """Bytes are text if they all spell some, and otherwise stand as `0x` and their digits, which is no number."""
    with suppress(pl.exceptions.ComputeError):
        text = binary.cast(pl.String)
        if not text.str.contains(r"[\x00-\x08\x0e-\x1f]").any():
            return text
    return ("0x" + binary.bin.encode("hex")).alias(binary.name)


def _numbers(series: pl.Series) -> Numbers | None:
    kind, places = series.dtype, 0
    if kind == pl.Float64:
        return float_numbers(series.to_numpy())
    if isinstance(kind, pl.Decimal) and kind.scale <= MAX_PLACES:
        series, places = series.to_physical(), kind.scale
    elif not kind.is_integer():
        return None
    whole = series.cast(pl.Int64, strict=False)
    if whole.null_count() > series.null_count():
        return None
    if not whole.null_count():
        return whole_numbers(whole.to_numpy(), None, places=places)
    return whole_numbers(whole.fill_null(0).to_numpy(), whole.is_null().to_numpy(), places=places)


def _buffers(text: pl.Series) -> tuple[Array, Array, Array]:
    """Polars has a view of 16 bytes for each text: its length, and then a short text itself. Longer ones are copied."""
    array = text.to_arrow(compat_level=pl.CompatLevel.newest())
    views = np.frombuffer(array.buffers()[1] or b"", np.uint8, _VIEW_BYTES * len(array), _VIEW_BYTES * array.offset)
    lengths = views.view(np.int32)[:: _VIEW_BYTES // _LENGTH_BYTES].copy()
    if lengths.max(initial=0) <= _VIEW_BYTES - _LENGTH_BYTES:
        starts = np.arange(_LENGTH_BYTES, len(views), _VIEW_BYTES, dtype=np.int32)
        return read_only(views), starts, starts + lengths
    if lengths.sum(dtype=np.int64) > MAX_COLUMN_BYTES:
        raise TsreconError(f"The column {text.name!r} holds far too much text to be a tick's field. Leave it out.")
    array = text.to_arrow(compat_level=pl.CompatLevel.oldest())
    _, offsets, values = array.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
    data = np.frombuffer(values or b"", np.uint8)[bounds[0] : bounds[-1]]
    bounds = (bounds - bounds[0]).astype(np.int32)
    return read_only(data), bounds[:-1], bounds[1:]


def frame_table(source: FrameSource) -> SourceTable:
    polars = _as_polars(source.name, source.frame)

    def load(start: int, count: int, columns: list[int], rows: Array | None) -> list[Cells]:
        return frame_cells(polars.slice(start, count)[:, columns], rows)

    def chunks(_: Spool) -> Iterator[TypedChunk]:
        for start in range(0, len(polars), CHUNK_ROWS):
            yield TypedChunk(partial(load, start, CHUNK_ROWS), polars.width, (start + CHUNK_ROWS) / len(polars))

    return SourceTable(
        source=source,
        name=source.name,
        format="frame",
        columns=tuple(polars.columns),
        head=lambda: TypedChunk(partial(load, 0, HEAD_ROWS), polars.width, 0),
        chunks=chunks,
        weight=len(polars) * BYTES_PER_ROW,
    )


def _as_polars(name: str, frame: Frame) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    if any(frame.index.names) or frame.index.dtype.kind == "M":
        index_names = [level or "timestamp" for level in frame.index.names]
        if not set(index_names) & set(frame.columns):
            frame = frame.reset_index(names=index_names)
    if frame.columns.has_duplicates:
        raise FeedError(name, "two columns have the same name. Rename one.")
    # The copy keeps the report's rows as they were audited, whatever the caller does to the frame afterwards.
    return pl.DataFrame([_from_pandas(str(label), column.copy()) for label, column in frame.items()])


def _from_pandas(label: str, column: Any) -> pl.Series:
    """What Arrow has no type for, such as Python objects and complex numbers, stands as its text."""
    if column.dtype != object:
        with suppress(pa.ArrowException, TypeError):
            return pl.Series(label, for_polars(pa.table({label: column}).column(0)))
    return pl.Series(label, pl.from_pandas(column.astype(object).map(str, na_action="ignore").astype("string")))
