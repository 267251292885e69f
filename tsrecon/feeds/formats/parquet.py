"""Parquet files, a slice of rows at a time."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

import polars as pl
from pyarrow.parquet import ParquetFile

from tsrecon.engine.spool import Spool
from tsrecon.feeds.formats.arrow import Batches, batched_table
from tsrecon.feeds.formats.arrow_types import is_plain
from tsrecon.feeds.formats.frames import BYTES_PER_ROW, FrameChunk
from tsrecon.feeds.formats.streams import cut_short
from tsrecon.feeds.formats.table import HEAD_ROWS, SourceTable
from tsrecon.feeds.sources import ByteSource

CHUNK_ROWS = 500_000


def parquet_table(source: ByteSource) -> SourceTable:
    """Polars reads it if it can take every column, since it reads only those that are used. Otherwise PyArrow does."""
    with source.open() as file:
        parquet = ParquetFile(file)
        schema = parquet.schema_arrow
        if not all(map(is_plain, schema.types)) or len(set(schema.names)) < len(schema.names):
            return batched_table(source, _batches, format="parquet", size=parquet.metadata.num_rows * BYTES_PER_ROW)
    with _scanning(source) as scan:
        columns, count = scan.collect_schema().names(), scan.select(pl.len()).collect().item()

    def load(start: int, length: int, wanted: list[int]) -> pl.DataFrame:
        with _scanning(source) as scan:
            return scan.slice(start, length).select(pl.nth(wanted)).collect()

    def chunks(_: Spool) -> Iterator[FrameChunk]:
        for start in range(0, count, CHUNK_ROWS):
            yield FrameChunk(partial(load, start, CHUNK_ROWS), len(columns), (start + CHUNK_ROWS) / count)

    return SourceTable(
        source=source,
        name=source.name,
        format="parquet",
        columns=tuple(columns),
        head=lambda: FrameChunk(partial(load, 0, HEAD_ROWS), len(columns), 0),
        chunks=chunks,
        weight=count * BYTES_PER_ROW,
    )


def _batches(file: BinaryIO) -> Batches:
    parquet = ParquetFile(file)
    return parquet.schema_arrow, parquet.iter_batches()


@contextmanager
def _scanning(source: ByteSource) -> Iterator[pl.LazyFrame]:
    with source.open() as file:
        try:
            yield pl.scan_parquet(file.read() if source.is_in_memory else file)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise cut_short(source.name, str(error).splitlines()[0]) from error
