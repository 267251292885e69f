"""Time each long table against Polars writing that same table from memory: `python -m benchmarks.tables FOLDER`.

The audit is done first and is not counted, and nor is compiling. Times are the least of `--repeats`, by the clock and
in processor time.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

from tsrecon import reconcile
from tsrecon.export.tables import write_table
from tsrecon.feeds.sources.file import mapping_files

TABLES = {"ticks": "tick_frames", "clean": "clean_frames", "matches": "match_frames", "merged": "merged_frames"}


def timed(work: Callable[[], object]) -> tuple[float, float]:
    started, used = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - started, time.process_time() - used


def written(files: list[Path], table: str, path: Path) -> tuple[float, float]:
    """A new audit each time, since a report keeps what its first table worked out."""
    with mapping_files():
        report = reconcile(files)
        return timed(lambda: write_table(getattr(report, TABLES[table])(), path))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--tables", nargs="+", default=list(TABLES), choices=TABLES)
    args = parser.parse_args()
    inputs = sorted(args.folder.glob("*.csv"))
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.tables:
            for kind in ("parquet", "csv"):
                target = Path(scratch, f"table.{kind}")
                wall, cpu = min(written(inputs, name, target) for _ in range(args.repeats))
                size_mb, whole = target.stat().st_size / 1e6, pl.read_parquet(Path(scratch, "table.parquet"))
                by_polars = partial(getattr(whole, f"write_{kind}"), Path(scratch, f"polars.{kind}"))
                polars_wall, polars_cpu = min(timed(by_polars) for _ in range(args.repeats))
                print(
                    f"{name:8}{kind:8}{wall:5.2f} s against {polars_wall:5.2f}: {wall / polars_wall:4.1f} times; "
                    f"processor {cpu:5.2f} against {polars_cpu:5.2f}: {cpu / polars_cpu:4.1f} times; {size_mb:,.0f} MB",
                    flush=True,
                )
