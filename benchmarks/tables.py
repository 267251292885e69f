"""Time each long table against Polars writing that same table from memory: `python -m benchmarks.tables FOLDER`.

The audit is done first and is not counted, and nor is loading code. Polars has its default settings and the table in
one piece. Both write a new file. Times are the least of `--repeats`, by the clock and in processor time. The last
figure is what the table's flag adds to a whole `tsrecon audit`, which includes loading Polars.
"""

import argparse
import subprocess
import sys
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


def timed(write: Callable[[Path], object], path: Path) -> tuple[float, float]:
    path.unlink(missing_ok=True)
    started, used = time.perf_counter(), time.process_time()
    write(path)
    return time.perf_counter() - started, time.process_time() - used


def by_library(files: list[Path], table: str, path: Path) -> tuple[float, float]:
    """A new audit each time, since a report keeps what its first table worked out."""
    with mapping_files():
        make_frames = getattr(reconcile(files), TABLES[table])
        return timed(lambda path: write_table(make_frames(), path), path)


def by_command(files: list[Path], table: str | None, path: Path) -> None:
    flag = [f"--{table}", path] if table else []
    subprocess.run([sys.executable, "-m", "tsrecon", "audit", *files, *flag], stdout=subprocess.DEVNULL, check=False)
    if table and not path.exists():
        sys.exit(f"--{table} wrote nothing.")


def compare(files: list[Path], table: str, path: Path, *, repeats: int, audit_seconds: float) -> str:
    wall, cpu = min(by_library(files, table, path) for _ in range(repeats))
    size_mb, whole = path.stat().st_size / 1e6, pl.read_parquet(path.with_suffix(".parquet")).rechunk()
    write = whole.write_csv if path.suffix == ".csv" else whole.write_parquet
    polars_wall, polars_cpu = min(timed(write, path) for _ in range(repeats))
    polars_mb = path.stat().st_size / 1e6
    added = min(timed(partial(by_command, files, table), path)[0] for _ in range(repeats)) - audit_seconds
    return (
        f"{table:8}{path.suffix:9}{wall:5.2f} s against {polars_wall:5.2f}: {wall / polars_wall:4.2f} times; "
        f"processor {cpu:5.2f} against {polars_cpu:5.2f}: {cpu / polars_cpu:4.2f} times; "
        f"{size_mb:,.0f} MB against {polars_mb:,.0f}; the flag adds {added:5.2f} s: {added / polars_wall:4.2f} times"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--tables", nargs="+", default=list(TABLES), choices=TABLES)
    args = parser.parse_args()
    inputs = sorted(args.folder.glob("*.csv"))
    with tempfile.TemporaryDirectory() as scratch:
        audit = min(timed(partial(by_command, inputs, None), Path(scratch, "none"))[0] for _ in range(args.repeats))
        for name in args.tables:
            for suffix in (".parquet", ".csv"):
                target = Path(scratch, name).with_suffix(suffix)
                print(compare(inputs, name, target, repeats=args.repeats, audit_seconds=audit), flush=True)
            target.unlink()
