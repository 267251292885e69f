"""Time an audit with all six market systems on against one with none, as whole processes.

    python benchmarks/market.py FOLDER [--runs N]

FOLDER holds generated feeds, as CSV with the columns timestamp, symbol, trade_id, price and size. Every symbol gets a
mapping, an asset rule and a split, and a few get the other breaks. The clean tape is measured, but not written.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

from tsrecon import reconcile

LIMIT = 2.0


def all_six(feeds: list[Path], folder: Path) -> list[str]:
    symbols = pl.scan_csv(feeds[0], infer_schema=False).select("symbol").unique().collect()["symbol"].sort().to_list()
    first_ns = reconcile([pl.read_csv(feeds[0], n_rows=1, infer_schema=False)]).normalized_ticks["timestamp_ns"].item()
    entry = {"effective_at_ns": first_ns + 3_600 * 10**9, "source": "benchmark"}
    breaks = {symbol: [entry | {"kind": "split", "ratio": 2}] for symbol in symbols}
    for symbol in symbols[:10]:
        breaks[symbol] += [
            entry | {"kind": "halt", "until_ns": first_ns + 3_900 * 10**9},
            entry | {"kind": "dividend", "amount": "0.25", "currency": "USD"},
            entry | {"kind": "fork", "parent": symbol, "children": [{"symbol": f"{symbol}2", "ratio": 1}]},
            entry | {"kind": "symbol_change", "from": symbol, "to": f"{symbol}1"},
        ]
    files = {
        "symbol-map": "vendor,raw,canonical\n" + "".join(f"*,{symbol},{symbol}0\n" for symbol in symbols),
        "assets": "symbol,tick_size,min_trade_size\n" + "".join(f"{symbol},0.01,2\n" for symbol in symbols),
        "breaks": json.dumps(breaks),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    return [*(f"--{name}={folder / name}" for name in files), "--basis", "--sequence=trade_id", "--silence=30s"]


def timed(arguments: list[str]) -> tuple[float, float]:
    """Seconds on the wall and of CPU."""
    start, before = time.perf_counter(), os.times()
    done = subprocess.run([sys.executable, "-m", "tsrecon", "audit", "--json", *arguments], capture_output=True)
    if done.returncode > 1:
        sys.exit(done.stderr.decode())
    return time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=3, help="after one run that warms the caches")
    args = parser.parse_args()
    feeds = sorted(args.folder.glob("*.csv"))
    with tempfile.TemporaryDirectory() as folder:
        off = list(map(str, feeds))
        on = [*off, *all_six(feeds, Path(folder))]
        timed(on)
        runs = [(*timed(off), *timed(on)) for _ in range(args.runs)]
    off_s, off_cpu_s, on_s, on_cpu_s = map(statistics.median, zip(*runs, strict=True))
    print(f"none    {off_s:6.2f} s wall {off_cpu_s:6.2f} s CPU")
    print(f"all six {on_s:6.2f} s wall {on_cpu_s:6.2f} s CPU")
    print(f"ratio   {on_s / off_s:6.2f}        {on_cpu_s / off_cpu_s:6.2f}   (limit {LIMIT:g} on the wall)")
    return on_s > LIMIT * off_s


if __name__ == "__main__":
    sys.exit(main())
