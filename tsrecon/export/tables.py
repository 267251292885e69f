"""Long tables as CSV or Parquet, a frame at a time."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import polars as pl

from tsrecon.engine.kernels import Array
from tsrecon.export.files import check_table_path, refuse_overwriting, writing
from tsrecon.report import TimestampReconciliationReport

_STARTS_A_FORMULA = np.isin(np.arange(256), list(b"=+-@\t\r"))
_MOST_DICTIONARY_BYTES = 2**16
"""A column of ids or stamps soon outgrows this, and is then written plainly, which takes a third of the time."""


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
    """Text that a spreadsheet would run as a formula gets an apostrophe before it. Parquet holds it unchanged."""
    for position, frame in enumerate(frames):
        if not position:
            header = _inert(pl.Series(frame.columns))
            header.to_frame().transpose().write_csv(file, include_header=False)
        columns = [_inert(column) if column.dtype == pl.String else column for column in frame]
        pl.DataFrame(columns).write_csv(file, include_header=False)


def _inert(text: pl.Series) -> pl.Series:
    is_risky = _STARTS_A_FORMULA[_first_bytes(text)]
    if not is_risky.any():
        return text
    is_number = text.str.contains(r"^[+-][\d.,]+([eE][+-]?\d+)?$")
    return ("'" + text).zip_with((pl.Series(is_risky) & ~is_number).fill_null(False), text).alias(text.name)


def _first_bytes(text: pl.Series) -> Array:
    """Arrow keeps 16 bytes for each string: four of its length, and then its start. An empty one starts with 0."""
    strings = text.rechunk().to_arrow(compat_level=pl.CompatLevel.newest())
    views = np.frombuffer(strings.buffers()[1] or b"", np.uint8).reshape(-1, 16)
    return views[strings.offset : strings.offset + len(strings), 4]


def write_parquet(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    import pyarrow.parquet as pq

    frames = iter(frames)
    first = next(frames)
    with pq.ParquetWriter(
        file,
        _as_arrow(first).schema,
        # Readers then get plain strings, and not the views in which they were handed over.
        store_schema=False,
        write_statistics=[name for name, kind in first.schema.items() if kind != pl.String],
        dictionary_pagesize_limit=_MOST_DICTIONARY_BYTES,
    ) as writer:
        for frame in chain([first], frames):
            writer.write_table(_as_arrow(frame))


def _as_arrow(frame: pl.DataFrame) -> Any:
    return frame.to_arrow(compat_level=pl.CompatLevel.newest())
