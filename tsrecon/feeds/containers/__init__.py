"""Open a source as tables, by its content and never by its name."""

import io
from typing import BinaryIO

from tsrecon.errors import FeedError
from tsrecon.feeds.containers.delimited import delimited_table
from tsrecon.feeds.containers.table import Table
from tsrecon.feeds.limits import MAX_COLUMNS
from tsrecon.feeds.records import Records
from tsrecon.feeds.sources import Source
from tsrecon.settings.feed import FeedSettings


def open_tables(source: Source, told: FeedSettings) -> list[Table]:
    tables = _tables(source, told)
    for table in tables:
        if len(table.columns) > MAX_COLUMNS:
            raise FeedError(table.name, f"it has over {MAX_COLUMNS:,} columns. Export only those that the audit needs.")
    return tables


def _tables(source: Source, told: FeedSettings) -> list[Table]:
    if isinstance(source.content, Records):
        from tsrecon.feeds.containers.objects import records_table

        return [records_table(source)]
    if not source.is_file:
        from tsrecon.feeds.containers.frames import frame_table

        return [frame_table(source)]
    with source.open() as file:
        magic = file.read(8)
    if magic.startswith(b"PAR1"):
        from tsrecon.feeds.containers.parquet import parquet_table

        return [parquet_table(source)]
    if magic.startswith(b"\x1f\x8b"):
        return [delimited_table(source, source.name, _gunzip, told)]
    return [delimited_table(source, source.name, None, told)]


def _gunzip(file: BinaryIO) -> io.BufferedIOBase:
    from isal import igzip

    return igzip.GzipFile(fileobj=file)
