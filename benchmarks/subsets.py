"""What finding a vendor's rule costs a large audit, and how often random loss is given one.

Run it from the project's root: python -m benchmarks.subsets
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl

from tests.checks.building import MS, SECOND
from tests.checks.subsets import market
from tsrecon import reconcile
from tsrecon.checks.subsets import designs
from tsrecon.engine.kernels import compiling

Design = Callable[[pl.DataFrame], pl.DataFrame]
CASES: dict[str, tuple[Callable[..., pl.DataFrame], Design]] = {
    "nothing lacking": (market.trades, lambda ticks: ticks),
    "0.3% lost": (market.trades, lambda ticks: market.losing(ticks, 0.003)),
    "30% lost": (market.trades, lambda ticks: market.losing(ticks, 0.3)),
    **{rule: market.DESIGNS[rule] for rule in ("venue=N", "size>=100", "session!=auction", "price-changes")},
    "conflated:10ms": (market.quotes, lambda ticks: market.on_a_grid(ticks, 10 * MS)),
    "conflated:100ms": (market.quotes, lambda ticks: market.on_a_grid(ticks, 100 * MS)),
}


def audit_seconds(paths: list[Path]) -> float:
    start = time.process_time()
    reconcile(paths)
    return time.process_time() - start


def costs(ticks: int, names: list[str], folder: Path) -> None:
    """Processor time with the search, over that of the same audit without it."""
    for name in names:
        make, design = CASES[name]
        share = len(design(make(ticks // 100, span_ns=230 * SECOND))) / (ticks // 100)
        whole = make(int(ticks / (1 + share)), span_ns=23_000 * SECOND)
        paths = [folder / "full.csv", folder / "part.csv"]
        for seed, (path, sent) in enumerate(zip(paths, (whole, design(whole)), strict=True)):
            market.delivered(sent, seed).write_csv(path)
        rules = [each.evidence["rule"] for each in reconcile(paths).findings if each.evidence.get("rule")]
        searching = audit_seconds(paths)
        with patch.object(designs, "_searched", lambda *_: designs.Design(None)):
            plain = audit_seconds(paths)
        print(f"{name:18} {searching / plain:.2f} times {plain:.1f} s; found {', '.join(rules) or 'none'}", flush=True)


def false_rules(runs: int, seed: int) -> int:
    offered = 0
    for run in range(seed, seed + runs):
        rng = np.random.default_rng(run)
        whole = (market.trades, market.quotes)[run % 2](int(rng.choice([300, 1_000, 5_000])), run)
        lost = float(rng.choice([0.005, 0.02, 0.1, 0.3, 0.6, 0.8, 0.95]))
        feeds = {"full": market.delivered(whole), "part": market.losing(market.delivered(whole, 1), lost, run)}
        with compiling(True):
            findings = reconcile(feeds).findings
        if wrong := [each.headline for each in findings if "rule" in each.evidence or each.evidence.get("outages")]:
            offered += 1
            print(f"  seed {run}, {lost:.1%} lost: {wrong}")
    print(f"Random loss was given a rule or an outage in {offered} of {runs} runs")
    return offered


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ticks", type=int, default=10_000_000)
    parser.add_argument("--cases", nargs="*", choices=list(CASES), default=list(CASES))
    parser.add_argument("--runs", type=int, default=600, help="runs with random loss alone")
    parser.add_argument("--seed", type=int, default=1_000, help="the first seed")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        costs(args.ticks, args.cases, Path(folder))
    return 0 if 200 * false_rules(args.runs, args.seed) <= args.runs else 1


if __name__ == "__main__":
    raise SystemExit(main())
