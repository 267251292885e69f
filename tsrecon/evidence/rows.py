"""Compare a pack's exception file with a finding's rows by content, whatever library wrote it and in whatever order."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.csv as pa_csv
import pyarrow.parquet as pq

from tsrecon.export.exceptions import Exceptions
from tsrecon.export.pack.write import write_exceptions

_SENTENCES = "reason"
_QUOTED_BREAKS = pa_csv.ParseOptions(newlines_in_values=True)
_BLOCKS = pa_csv.ReadOptions(block_size=16 * 2**20)


@dataclass(frozen=True)
class RowsCompared:
    """How two lists differ: `fault` in their rows, or with none, `form` in their columns or sentences."""

    fault: str = ""
    form: str = ""


def compare_rows(recorded: Path, rows: Exceptions) -> RowsCompared:
    """Compare a recorded list with fresh rows, which are written beside it in its scratch folder."""
    fresh, count = recorded.with_stem("fresh"), rows.listing.count
    with fresh.open("wb") as file:
        write_exceptions(rows, file, as_parquet=fresh.suffix == ".parquet")
    seed, columns = secrets.randbits(63), _columns(fresh)

    def are_alike(names: Sequence[str]) -> bool:
        return _digest(recorded, names, seed=seed, most=count) == _digest(fresh, names, seed=seed, most=count)

    try:
        recorded_columns = _columns(recorded)
        shared = [name for name in columns if name in recorded_columns and name != _SENTENCES]
        if not shared or not are_alike(shared):
            return RowsCompared(fault=f"its rows are not the {count:,} that they give")
        if sorted(recorded_columns) != sorted(columns):
            return RowsCompared(
                form=f"only one side has the columns {', '.join(sorted({*recorded_columns} ^ {*columns}))}"
            )
        return RowsCompared(form="" if are_alike([*shared, _SENTENCES]) else "its reasons are worded otherwise")
    except (pa.ArrowException, pl.exceptions.PolarsError, OSError, UnicodeError):
        return RowsCompared(fault="it cannot be read as a table")


def count_rows(path: Path) -> int | None:
    """How many rows a file has, or None if it is no table."""
    try:
        return sum(batch.num_rows for batch in _batches(path, _columns(path)[:1]))
    except (pa.ArrowException, OSError, UnicodeError):
        return None


def _columns(path: Path) -> list[str]:
    if path.suffix == ".parquet":
        return pq.read_schema(path).names
    with pa_csv.open_csv(path, _BLOCKS, _QUOTED_BREAKS) as reader:
        return reader.schema.names


def _batches(path: Path, columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
    if path.suffix == ".parquet":
        with pq.ParquetFile(path) as file:
            yield from file.iter_batches(columns=columns)
    else:
        as_text = pa_csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string()), include_columns=columns)
        with pa_csv.open_csv(path, _BLOCKS, _QUOTED_BREAKS, as_text) as reader:
            yield from reader


def _digest(path: Path, columns: Sequence[str], *, seed: int, most: int) -> tuple[int, int]:
    """The number of rows and the sum of their hashes. The seed is new each time, so no file can be made to fit it."""
    count = total = 0
    for batch in _batches(path, columns):
        hashes = pl.DataFrame(batch).select(pl.col(columns).cast(pl.String)).hash_rows(seed)
        count += len(hashes)
        total += int(hashes.to_numpy().sum())
        if count > most:
            break
    return count, total % 2**64
