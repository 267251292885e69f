"""Arrow IPC files and streams, a record batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import Spool
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.formats.streams import cut_short
from tsrecon.feeds.formats.table import HEAD_ROWS, SourceTable
from tsrecon.feeds.formats.typed import TypedChunk, table_cells
from tsrecon.feeds.sources import ByteSource

CHUNK_ROWS = 250_000
Batches = tuple[pa.Schema, Iterator[pa.RecordBatch]]


def arrow_table(source: ByteSource) -> SourceTable:
    return batched_table(source, _ipc_batches, format="arrow", size=source.size)


def batched_table(source: ByteSource, read: Callable[[BinaryIO], Batches], *, format: str, size: int) -> SourceTable:
    """A table of the record batches that `read` finds in the source. `size` is roughly their bytes."""
    with reading(source) as file:
        schema, batches = read(file)
        first = next(slices(batches, HEAD_ROWS), pa.Table.from_batches([], schema))
        names = tuple(schema.names)

    def chunks(spool: Spool) -> Iterator[TypedChunk]:
        done = 0
        with reading(source) as file:
            _, batches = read(file)
            for part in slices(batches, CHUNK_ROWS):
                done += part.nbytes
                yield _spooled(source, part, done / size, spool)

    return SourceTable(
        source=source,
        name=source.name,
        format=format,
        columns=names,
        head=lambda: TypedChunk(partial(table_cells, source.name, first), first.num_columns, 0),
        chunks=chunks,
        weight=size,
    )


def _spooled(source: ByteSource, part: pa.Table, share: float, spool: Spool) -> TypedChunk:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, part.schema) as writer:
        writer.write_table(part)
    spooled = spool.put(np.frombuffer(sink.getvalue(), np.uint8))

    def load(columns: Sequence[int], rows: Array | None) -> list[Cells]:
        return table_cells(source.name, pa.ipc.open_stream(pa.py_buffer(spooled.view())).read_all(), columns, rows)

    return TypedChunk(load, part.num_columns, share)


def slices(batches: Iterator[pa.RecordBatch], rows: int) -> Iterator[pa.Table]:
    """Small batches joined and large ones split, to about `rows` each."""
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
def reading(source: ByteSource) -> Iterator[BinaryIO]:
    """The source's file. What PyArrow raises in the block becomes a `FeedError`."""
    with source.open() as file:
        try:
            yield file
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise cut_short(source.name, str(error).splitlines()[0]) from error
