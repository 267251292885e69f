"""Long tables as CSV or Parquet, a frame at a time."""

import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from queue import SimpleQueue
from threading import Semaphore
from typing import BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from tsrecon.engine.workers import in_order
from tsrecon.export.csv_cells import csv_frame, inert
from tsrecon.export.files import check_table_path, refuse_overwriting, writing
from tsrecon.report import TimestampReconciliationReport

_ZSTD_LEVEL = 1
"""Polars' default of 3 takes a third longer, for files that are at most an eighth smaller."""
_ROW_GROUP_ROWS = 2**17
"""Without it the row groups follow the frames, so the same table could give other bytes under another budget."""
_PIECE_ROWS = 2**18


def write_ticks(report: TimestampReconciliationReport, path: str | Path) -> None:
    """Write the normalized ticks, as `.csv` or `.parquet`."""
    refuse_overwriting(report, [Path(path)])
    write_table(report.tick_frames(), Path(path))


def write_matches(report: TimestampReconciliationReport, path: str | Path) -> None:
    """Write every matched event with both its rows, as `.csv` or `.parquet`."""
    refuse_overwriting(report, [Path(path)])
    write_table(report.match_frames(), Path(path))


def write_table(frames: Iterable[pl.DataFrame], path: Path) -> None:
    check_table_path(path)
    with writing(path) as file:
        (write_csv if path.suffix.lower() == ".csv" else write_parquet)(frames, file)


def write_csv(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it. Parquet adds none."""
    for position, (frame, quote_style) in enumerate(in_order(csv_frame, _in_pieces(frames))):
        if not position:
            inert(pl.Series(frame.columns)).to_frame().transpose().write_csv(file, include_header=False)
        frame.write_csv(file, include_header=False, quote_style=quote_style)


def write_parquet(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    """Polars encodes on its own threads, while this one makes the frames and so meets their errors and any Ctrl-C."""
    frames = _in_pieces(frames)
    first = next(frames)
    waiting, has_room = SimpleQueue[pl.DataFrame | None](), Semaphore(0)

    def source(*_: object) -> Iterator[pl.DataFrame]:
        while (frame := waiting.get()) is not None:
            has_room.release()
            yield frame

    table = register_io_source(source, schema=first.schema)
    with ThreadPoolExecutor(1) as pool:
        written = pool.submit(table.sink_parquet, file, compression_level=_ZSTD_LEVEL, row_group_size=_ROW_GROUP_ROWS)
        written.add_done_callback(lambda _: has_room.release())
        try:
            for frame in chain([first], frames):
                waiting.put(frame)
                has_room.acquire()
                if written.done():
                    break
        finally:
            waiting.put(None)
    try:
        written.result()
    except pl.exceptions.ComputeError as error:
        # Polars reports a full disk as a fault of the format.
        if found := re.search(r"(?:os error|Errno) (\d+)", str(error)):
            raise OSError(int(found[1]), os.strerror(int(found[1]))) from error
        raise


def _in_pieces(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The same rows in short frames. Both writers read some frames ahead, and a listing's have millions of rows."""
    for frame in frames:
        yield from frame.iter_slices(_PIECE_ROWS) if len(frame) else [frame]
