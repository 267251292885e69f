"""Arrow IPC files and streams, a record batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

import numpy as np
import polars as pl
import pyarrow as pa

from tsrecon.engine.spool import Spool
from tsrecon.errors import FeedError
from tsrecon.feeds.formats.arrow_types import for_polars
from tsrecon.feeds.formats.frames import CHUNK_ROWS, FrameChunk
from tsrecon.feeds.formats.streams import cut_short
from tsrecon.feeds.formats.table import HEAD_ROWS, SourceTable
from tsrecon.feeds.sources import ByteSource

Batches = tuple[pa.Schema, Iterator[pa.RecordBatch]]


def arrow_table(source: ByteSource) -> SourceTable:
    return batched_table(source, _ipc_batches, format="arrow", size=source.size)


def batched_table(source: ByteSource, read: Callable[[BinaryIO], Batches], *, format: str, size: int) -> SourceTable:
    """A table of the record batches that `read` finds in the source. `size` is roughly their bytes."""
    with _reading(source, read) as (schema, batches):
        first = next(_slices(batches, HEAD_ROWS), pa.Table.from_batches([], schema))

    def chunks(spool: Spool) -> Iterator[FrameChunk]:
        done = 0
        with _reading(source, read) as (_, batches):
            for part in _slices(batches, CHUNK_ROWS):
                done += part.nbytes
                yield _kept(source, part, done / size, spool)

    return SourceTable(
        source=source,
        name=source.name,
        format=format,
        columns=tuple(schema.names),
        head=lambda: FrameChunk(partial(_frame, source, first), first.num_columns, 0),
        chunks=chunks,
        weight=size,
    )


def _kept(source: ByteSource, part: pa.Table, share: float, spool: Spool) -> FrameChunk:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, part.schema) as writer:
        writer.write_table(part)
    held = spool.put(np.frombuffer(sink.getvalue(), np.uint8))

    def load(columns: Sequence[int]) -> pl.DataFrame:
        return _frame(source, pa.ipc.open_stream(pa.py_buffer(held.view())).read_all(), columns)

    return FrameChunk(load, part.num_columns, share)


def _frame(source: ByteSource, table: pa.Table, columns: Sequence[int]) -> pl.DataFrame:
    """Columns are named by position, since a table may have a name twice. Only those asked for are looked at."""
    series = []
    for position in columns:
        try:
            series.append(pl.Series(str(position), for_polars(table.column(position))))
        except (pa.ArrowException, pl.exceptions.PolarsError) as error:
            problem = f"its column {table.column_names[position]!r} is damaged ({str(error).splitlines()[0]})"
            raise FeedError(source.name, f"{problem}. Fetch it again.") from error
    return pl.DataFrame(series)


def _slices(batches: Iterator[pa.RecordBatch], rows: int) -> Iterator[pa.Table]:
    """Small batches joined and large ones cut, to about `rows` each."""
    waiting, count = [], 0
    for batch in batches:
        batch.validate()
        for start in range(0, len(batch), rows):
            waiting.append(batch.slice(start, rows))
            count += len(waiting[-1])
            if count >= rows:
                yield pa.Table.from_batches(waiting)
                waiting, count = [], 0
    if waiting:
        yield pa.Table.from_batches(waiting)


def _ipc_batches(file: BinaryIO) -> Batches:
    has_footer = file.read(6) == b"ARROW1"
    file.seek(0)
    if has_footer:
        reader = pa.ipc.open_file(file)
        return reader.schema, map(reader.get_batch, range(reader.num_record_batches))
    reader = pa.ipc.open_stream(file)
    return reader.schema, iter(reader)


@contextmanager
def _reading(source: ByteSource, read: Callable[[BinaryIO], Batches]) -> Iterator[Batches]:
    with source.open() as file:
        try:
            yield read(file)
        except (pa.ArrowException, pl.exceptions.PolarsError, OSError) as error:
            raise cut_short(source.name, str(error).splitlines()[0]) from error
