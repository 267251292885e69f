"""Race an audit of two files with venue stamps and receive stamps against a Polars script that does as much.

Run from the repository's root: python -m benchmarks.both_clocks
"""

import argparse
import hashlib
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import polars as pl

OPEN_NS, THRESHOLD_NS = 1_709_303_400 * 10**9, 5_000_000
CLOCKS = ("receive_time", "exchange_time")


def write_feeds(paths: list[Path], ticks: int, seed: int) -> None:
    import numpy as np  # Here, so that the script does not pay for it.

    rng, count = np.random.default_rng(seed), ticks // 2
    venue_ns = OPEN_NS + np.cumsum(rng.integers(1, 9_000_000, count))
    market = pl.DataFrame(
        {
            "exchange_time": venue_ns,
            "symbol": "S" + pl.Series(rng.integers(0, 200, count)).cast(pl.String),
            "trade_id": np.arange(count),
            "price": rng.integers(1_000, 99_999, count) / 100,
            "size": rng.integers(1, 999, count),
        }
    )
    for path in paths:
        delays_ns = rng.exponential(400_000, count).astype(np.int64)
        feed = market.with_columns(receive_time=np.maximum.accumulate(venue_ns + 1_000_000 + delays_ns))
        feed.filter(rng.random(count) > 0.001).write_csv(path)


def with_polars(paths: list[Path]) -> dict[str, object]:
    """Hashes, order, grids and latency for each file, and the skews on both clocks."""

    def digest(path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    hashes, received = ThreadPoolExecutor(1).map(digest, paths), pl.col("receive_time")
    feeds, earliest = [], []
    for path in paths:
        ticks = pl.scan_csv(path).select(pl.col("symbol").cast(pl.Categorical), "trade_id", "price", *CLOCKS).collect()
        latencies = (ticks["receive_time"] - ticks["exchange_time"]).sort()
        grid_ns = next(step for step in (10**9, 10**6, 10**3, 1) if ticks.select((received % step == 0).all()).item())
        feeds.append([ticks.select((received < received.cum_max()).sum()).item(), grid_ns, latencies[len(ticks) // 2]])
        earliest.append(ticks.lazy().group_by("symbol", "trade_id").agg(pl.col(*CLOCKS, "price").min()))
    gaps = {name: pl.col(f"{name}_right") - pl.col(name) for name in (*CLOCKS, "price")}
    both = earliest[0].join(earliest[1], on=["symbol", "trade_id"]).select(**gaps).collect()
    breaches = {name: (both[name].abs() > THRESHOLD_NS).sum() for name in CLOCKS}
    pair = {
        "matched": len(both),
        "breaches": breaches["receive_time"],
        "median_ns": both["receive_time"].sort()[(len(both) - 1) // 2],
    }
    return {"hashes": list(hashes), "feeds": feeds, "pairs": [pair], "venue_breaches": breaches["exchange_time"]}


def timed(command: list[str]) -> tuple[float, dict[str, object]]:
    started = time.perf_counter()
    printed = subprocess.run([sys.executable, "-m", *command], capture_output=True, check=False).stdout
    seconds, pair = time.perf_counter() - started, json.loads(printed)["pairs"][0]
    return seconds, {name: pair[name] for name in ("matched", "breaches", "median_ns")}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ticks", type=int, default=10_000_000)
    parser.add_argument("--seed", type=int, default=7)
    parser.add_argument("--rounds", type=int, default=3, help="after one that is not counted")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the feeds here, and use them again")
    parser.add_argument("--script", type=Path, nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.script:
        print(json.dumps(with_polars(args.script)))
        return 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = (args.keep or Path(scratch)) / f"both-clocks-{args.ticks}-{args.seed}"
        paths = [folder / "alpha.csv", folder / "bravo.csv"]
        if not all(path.exists() for path in paths):
            folder.mkdir(parents=True, exist_ok=True)
            write_feeds(paths, args.ticks, args.seed)
        files = list(map(str, paths))
        commands = [["tsrecon", "audit", "--json", *files], ["benchmarks.both_clocks", "--script", *files]]
        rounds = [[timed(command) for command in commands] for _ in range(1 + args.rounds)][1:]
    ours, theirs = (median(each[side][0] for each in rounds) for side in (0, 1))
    print(f"both clocks: tsrecon {ours:.2f} s, Polars {theirs:.2f} s: {theirs / ours:.2f} times as fast")
    return int(any(own != other for (_, own), (_, other) in rounds))


if __name__ == "__main__":
    sys.exit(main())
