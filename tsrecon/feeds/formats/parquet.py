"""Parquet files, a slice of rows at a time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, pairwise
from typing import BinaryIO

import polars as pl
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from tsrecon.engine.spool import Spool
from tsrecon.feeds.formats.arrow import Batches, batched_table
from tsrecon.feeds.formats.frames import BYTES_PER_ROW, FrameChunk
from tsrecon.feeds.formats.streams import cut_short
from tsrecon.feeds.formats.table import HEAD_ROWS, SourceTable
from tsrecon.feeds.sources import ByteSource

CHUNK_ROWS = 2**20
"""At most. That is a row group as PyArrow writes it, and a group that is cut would be unpacked twice."""
_ENOUGH_ROWS = 250_000
_ODD_OFFSET = re.compile(r"[+-]\d\d:?(?!00)\d\d")
"""A zone such as +05:30, as pandas writes for India. Polars cannot open a file that has one, so PyArrow reads it."""


def parquet_table(source: ByteSource) -> SourceTable:
    with source.open() as file:
        parquet = ParquetFile(file)
        if any(
            pa.types.is_timestamp(kind) and _ODD_OFFSET.fullmatch(kind.tz or "") for kind in parquet.schema_arrow.types
        ):
            return batched_table(source, _batches, format="parquet", size=parquet.metadata.num_rows * BYTES_PER_ROW)
        groups = [parquet.metadata.row_group(group).num_rows for group in range(parquet.num_row_groups)]
    with _scanning(source) as scan:
        columns, count = scan.collect_schema().names(), sum(groups)

    def load(start: int, length: int, wanted: list[int]) -> pl.DataFrame:
        with _scanning(source) as scan:
            return scan.slice(start, length).select(pl.nth(wanted)).collect()

    def chunks(_: Spool) -> Iterator[FrameChunk]:
        for start, stop in pairwise(_cuts(groups)):
            yield FrameChunk(partial(load, start, stop - start), len(columns), stop / count)

    return SourceTable(
        source=source,
        name=source.name,
        format="parquet",
        columns=tuple(columns),
        head=lambda: FrameChunk(partial(load, 0, HEAD_ROWS), len(columns), 0),
        chunks=chunks,
        weight=count * BYTES_PER_ROW,
    )


def _cuts(groups: list[int]) -> list[int]:
    """Where chunks start and end, given each row group's rows. Small groups are joined, and large ones cut."""
    cuts = [0]
    for end in accumulate(groups):
        cuts += range(cuts[-1] + CHUNK_ROWS, end, CHUNK_ROWS)
        if end - cuts[-1] >= _ENOUGH_ROWS:
            cuts.append(end)
    return cuts if cuts[-1] == sum(groups) else [*cuts, sum(groups)]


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
