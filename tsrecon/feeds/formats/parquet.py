"""Parquet files. Each chunk decodes its own rows, and only the columns that are asked for."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import BinaryIO

import pyarrow as pa
from pyarrow.parquet import FileMetaData, ParquetFile

from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import Spool
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.formats.arrow import Batches, batched_table, reading, slices
from tsrecon.feeds.formats.streams import cut_short
from tsrecon.feeds.formats.table import HEAD_ROWS, SourceTable
from tsrecon.feeds.formats.typed import BYTES_PER_ROW, TypedChunk, table_cells
from tsrecon.feeds.sources import ByteSource

CHUNK_ROWS = 500_000
"""Smaller row groups are joined up to this, and those over `MAX_GROUP_ROWS` are split at it."""
MAX_GROUP_ROWS = 2**20
"""What PyArrow writes by default. It can decode no less than a whole group."""
_PLAIN_TEXT_BYTES = 4
"""A text's length alone takes this many. So a column that takes fewer for each row is coded by a dictionary."""
_HEAD_BUFFER_BYTES = 2**16


def parquet_table(source: ByteSource) -> SourceTable:
    """Open a Parquet file as a table.

    A file that cannot be read in place, by column name and a chunk at a time, is read from start to end.
    """
    with reading(source) as file:
        parquet = ParquetFile(file)
        schema, metadata = parquet.schema_arrow, parquet.metadata
    group_rows = [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
    count, width = sum(group_rows), len(schema)
    has_large_group = max(group_rows, default=0) > MAX_GROUP_ROWS
    if not count or not _has_distinct_names(parquet) or (has_large_group and not _suits_polars(schema)):
        return batched_table(source, _batches, format="parquet", size=count * BYTES_PER_ROW)
    reader = _GroupReader(source, metadata, schema.names)

    def chunks(_: Spool) -> Iterator[TypedChunk]:
        if has_large_group:
            for start in range(0, count, CHUNK_ROWS):
                yield TypedChunk(partial(_slice_cells, source, start), width, (start + CHUNK_ROWS) / count)
        else:
            for groups in _joined_groups(group_rows):
                yield TypedChunk(partial(reader.cells, groups), width, (groups[-1] + 1) / len(group_rows))

    return SourceTable(
        source=source,
        name=source.name,
        format="parquet",
        columns=tuple(schema.names),
        head=lambda: TypedChunk(reader.head_cells, width, 0),
        chunks=chunks,
        weight=count * BYTES_PER_ROW,
        release_memory=_release_memory,
    )


def _release_memory() -> None:
    pa.default_memory_pool().release_unused()


def _has_distinct_names(parquet: ParquetFile) -> bool:
    """To PyArrow, `a.b` also names the field `b` of a column `a`."""
    names = parquet.schema_arrow.names
    nested = tuple(f"{field.name}." for field in parquet.schema_arrow if field.type.num_fields)
    return len(set(names)) == len(names) and not any(name.startswith(nested) for name in names)


def _suits_polars(schema: pa.Schema) -> bool:
    from tsrecon.feeds.formats.arrow_types import is_plain

    return all(map(is_plain, schema.types))


def _joined_groups(group_rows: Sequence[int]) -> Iterator[list[int]]:
    """The row groups of each chunk."""
    groups: list[int] = []
    size = 0
    for group, rows in enumerate(group_rows):
        if size and size + rows > CHUNK_ROWS:
            yield groups
            groups, size = [], 0
        groups.append(group)
        size += rows
    yield groups


class _GroupReader:
    """Decodes row groups with PyArrow. Any number of threads may call it at once."""

    def __init__(self, source: ByteSource, metadata: FileMetaData, names: Sequence[str]) -> None:
        self._source, self._metadata, self._names = source, metadata, names
        self._count = sum(metadata.row_group(group).num_rows for group in range(metadata.num_row_groups))
        self._heads: dict[int, pa.Table] = {}
        self._leaf_of_text = {
            leaf.path: position for position, leaf in enumerate(metadata.schema) if leaf.physical_type == "BYTE_ARRAY"
        }

    def cells(self, groups: Sequence[int], columns: list[int], rows: Array | None) -> list[Cells]:
        names = [self._names[column] for column in columns]
        with reading(self._source) as file:
            parquet = self._opened(file, groups, names)
            table = parquet.read_row_groups(groups, names, use_threads=False)
        count = sum(self._metadata.row_group(group).num_rows for group in groups)
        return table_cells(self._source.name, self._whole(table, count), range(len(names)), rows)

    def head_cells(self, columns: list[int], rows: Array | None) -> list[Cells]:
        """Planning asks for the same columns again and again, so each is decoded once."""
        for column in set(columns) - set(self._heads):
            with reading(self._source) as file:
                parquet = ParquetFile(file, metadata=self._metadata, pre_buffer=False, buffer_size=_HEAD_BUFFER_BYTES)
                batches = parquet.iter_batches(HEAD_ROWS, columns=[self._names[column]], use_threads=False)
                first = next(slices(batches, HEAD_ROWS), pa.table({}))[:HEAD_ROWS]
            self._heads[column] = self._whole(first, min(self._count, HEAD_ROWS))
        return [table_cells(self._source.name, self._heads[column], [0], rows)[0] for column in columns]

    def _whole(self, table: pa.Table, count: int) -> pa.Table:
        """The table, if it has `count` rows. PyArrow stops without an error where a damaged column ends early."""
        if table.num_rows != count:
            raise cut_short(self._source.name, "a column has other rows than the file declares")
        return table

    def _opened(self, file: BinaryIO, groups: Sequence[int], names: Sequence[str]) -> ParquetFile:
        """Text that the file codes by a dictionary is read as one, which spares spelling out each row."""
        coded = [name for name in names if name in self._leaf_of_text and self._is_coded(name, groups)]
        return ParquetFile(file, metadata=self._metadata, pre_buffer=False, read_dictionary=coded)

    def _is_coded(self, name: str, groups: Sequence[int]) -> bool:
        pieces = [self._metadata.row_group(group).column(self._leaf_of_text[name]) for group in groups]
        size, count = sum(each.total_uncompressed_size for each in pieces), sum(each.num_values for each in pieces)
        return all(each.has_dictionary_page for each in pieces) and size < _PLAIN_TEXT_BYTES * count


def _slice_cells(source: ByteSource, start: int, columns: list[int], rows: Array | None) -> list[Cells]:
    """Polars can decode a part of a row group."""
    import polars as pl

    from tsrecon.feeds.formats.frames import frame_cells

    with source.open() as file:
        try:
            scan = pl.scan_parquet(file.read() if source.is_in_memory else file)
            frame = scan.slice(start, CHUNK_ROWS).select(pl.nth(columns)).collect()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise cut_short(source.name, str(error).splitlines()[0]) from error
    return frame_cells(frame, rows)


def _batches(file: BinaryIO) -> Batches:
    parquet = ParquetFile(file)
    return parquet.schema_arrow, parquet.iter_batches()
