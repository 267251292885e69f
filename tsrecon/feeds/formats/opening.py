"""Open a source as tables, by its content and never by its name."""

import json
import re
from dataclasses import replace

from tsrecon.errors import FeedError
from tsrecon.feeds.formats import fix
from tsrecon.feeds.formats.archives import expansion_bound, is_zip, members_left_out, unpack
from tsrecon.feeds.formats.delimited import HEAD_BYTES, delimited_table
from tsrecon.feeds.formats.failed_downloads import refuse_failed_download
from tsrecon.feeds.formats.json_records import is_json, json_tables
from tsrecon.feeds.formats.streams import Stream
from tsrecon.feeds.formats.table import SourceTable
from tsrecon.feeds.limits import MAX_COLUMNS
from tsrecon.feeds.sources import ByteSource, MemorySource, Source
from tsrecon.feeds.sources.frame import FrameSource
from tsrecon.feeds.sources.records import RecordsSource
from tsrecon.settings.feed import FeedSettings


def open_tables(source: Source, overrides: FeedSettings) -> list[SourceTable]:
    tables = _tables(source, overrides)
    for table in tables:
        if len(table.columns) > MAX_COLUMNS:
            raise FeedError(table.name, f"it has over {MAX_COLUMNS:,} columns. Export only those that the audit needs.")
    return tables


def _tables(source: Source, overrides: FeedSettings) -> list[SourceTable]:
    if isinstance(source, RecordsSource):
        from tsrecon.feeds.formats.objects import records_table

        return [records_table(source)]
    if isinstance(source, FrameSource):
        from tsrecon.feeds.formats.frames import frame_table

        return [frame_table(source)]
    assert isinstance(source, ByteSource)
    whole = Stream(source, source.name, source.size)
    first, *others = [table for stream in unpack(whole) for table in _stream_tables(stream, overrides.encoding)]
    return [replace(first, left_out=(*first.left_out, *members_left_out(whole))), *others]


def _stream_tables(stream: Stream, encoding: str | None) -> list[SourceTable]:
    head = stream.head(HEAD_BYTES)
    if is_zip(head):
        from tsrecon.feeds.formats.workbook import sheet_tables

        return sheet_tables(stream)
    if head.startswith((b"PAR1", b"ARROW1", b"\xff\xff\xff\xff")):
        from tsrecon.feeds.formats.arrow import arrow_table
        from tsrecon.feeds.formats.expansion import refuse_expansion
        from tsrecon.feeds.formats.parquet import parquet_table

        inner = MemorySource(stream.name, stream.whole()) if stream.layers else stream.source
        refuse_expansion(inner, expansion_bound(stream))
        return [replace(parquet_table(inner) if head.startswith(b"PAR1") else arrow_table(inner), source=stream.source)]
    if re.match(rb"DBN[\x01-\x08]", head):
        from tsrecon.feeds.formats.dbn import dbn_table

        return [dbn_table(stream)]
    if not encoding and (marked := json.detect_encoding(head)) in ("utf-16", "utf-32"):
        encoding = marked
    if encoding:
        stream = stream.decoded(encoding)
        head = stream.head(HEAD_BYTES)
    refuse_failed_download(stream.name, head)
    if is_json(head):
        return json_tables(stream, head)
    if fix.OPENING.search(head[:4096]):
        return [fix.fix_table(stream, head)]
    return [delimited_table(stream, head)]
