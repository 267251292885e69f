"""Time a whole audit of two feeds without ids, on the aligner's worst shapes, at two sizes.

Each figure is CPU time for a tick. Time grows in step with the ticks where the growth is about 1, or less.
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from shapes import SHAPES, Feeds

from tsrecon import reconcile

OPEN_NS = 1_699_972_200 * 10**9
GROWTH = 4


def write(feeds: Feeds, folder: Path) -> list[Path]:
    """Symbols are interleaved by time, and each keeps its own order."""
    paths = [folder / "alpha.csv", folder / "bravo.csv"]
    for side, path in zip(feeds, paths, strict=True):
        ticks = pl.DataFrame(
            {
                "timestamp": side.ns + OPEN_NS,
                "symbol": np.repeat(np.arange(len(side.bounds) - 1), np.diff(side.bounds)),
                "price": 20 + side.contents % 997 / 100,
                "size": 1 + side.contents % 991,
            }
        )
        ticks = ticks.sort(pl.col("timestamp").cum_max().over("symbol"), maintain_order=True)
        ticks.with_columns(symbol=pl.format("S{}", "symbol")).write_csv(path, float_precision=2)
    return paths


def ns_a_tick(feeds: Feeds) -> float:
    with tempfile.TemporaryDirectory() as folder:
        paths, times = write(feeds, Path(folder)), []
        for _ in range(2):
            start = time.process_time_ns()
            reconcile(paths)
            times.append(time.process_time_ns() - start)
    return min(times) / sum(len(side.ns) for side in feeds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=4_000_000)
    events = parser.parse_args().events
    for name, make in SHAPES.items():
        small_ns, large_ns = ns_a_tick(make(events // GROWTH)), ns_a_tick(make(events))
        print(f"{name:24} {large_ns:6.0f} ns a tick, growth {large_ns / small_ns:4.2f}", flush=True)


if __name__ == "__main__":
    main()
