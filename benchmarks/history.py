"""Time History and `tsrecon history` on ten years of nightly runs of five vendors: `python -m benchmarks.history`.

One audit is saved again under each day, with its skews varied. The second store's outlines are those of format 2, whose
widest skews must be taken from the whole results.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np

from tests.ui.feeds_page.conftest import FeedsPage
from tsrecon import reconcile
from tsrecon.feeds.sources import MemorySource
from tsrecon.store.database import changing
from tsrecon.store.entering import enter_run
from tsrecon.store.record import RunRecord
from tsrecon.store.runs import read_run
from tsrecon.store.trail import Person, log

RUNS, AWAITING = 2_500, 60
VENDORS = ("alpha", "bravo", "charlie", "delta", "echo")


def one_record() -> RunRecord:
    chance = np.random.default_rng(1)
    events = 1_741_012_200 * 10**9 + np.cumsum(chance.integers(10**8, 10**9, 2_000))
    sources = []
    for place, vendor in enumerate(VENDORS):
        stamps = events + place * 100_000 + chance.integers(0, 50_000, len(events))
        rows = "".join(f"{ns},S{key % 20},{key}\n" for key, ns in enumerate(stamps))
        sources.append(MemorySource(f"{vendor}.csv", f"timestamp,symbol,trade_id\n{rows}".encode()))
    return RunRecord.of(reconcile(sources), "nightly", batch_file="file")


def fill(folder: Path, record: RunRecord, *, is_format_2: bool) -> None:
    chance, days = random.Random(2), (date(2015, 1, 1) + timedelta(offset) for offset in range(2 * RUNS))
    with changing(folder) as database:
        for number, day in enumerate([day for day in days if day.weekday() < 5][:RUNS]):
            outline = json.loads(record.outline)
            factor = 10 if chance.random() < 0.02 else chance.uniform(0.9, 1.1)
            for pair in outline["pairs"]:
                pair |= {name: round(pair[name] * factor) for name in ("min_ns", "median_ns", "p99_ns", "max_ns")}
                for name in ("min_ns", "max_ns", "threshold_ns") if is_format_2 else ():
                    del pair[name]
            dated = replace(record, day=str(day), slot=str(day), result_hash=str(day), outline=json.dumps(outline))
            run_id = enter_run(database, dated, [], Person("analyst"), None)
            if number < RUNS - AWAITING:
                log(database, run_id, "signed", Person("reviewer"), f"run {run_id}")
        assert read_run(database, run_id).verdict == "pass"


def seconds(work: Callable[[], object]) -> float:
    """The median of three."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return sorted(times)[1]


def measure() -> dict[str, float]:
    def command(*words: str) -> Callable[[], object]:
        return lambda: subprocess.run([sys.executable, "-m", "tsrecon", *words], check=True, capture_output=True)

    def asking() -> None:
        assert "bravo was beyond 1 ms" in visitor.set("text_input", "beyond", "1ms").html

    visitor = FeedsPage()
    times = {"tsrecon --version": seconds(command("--version"))}
    times["tsrecon history --beyond"] = seconds(command("history", "--vendor", "bravo", "--beyond", "1ms", "--json"))
    times["Review's queue"] = seconds(lambda: visitor.go_to("review"))
    times["History"] = seconds(lambda: visitor.go_to("history"))
    visitor.set("selectbox", "period", "All days").set("selectbox", "vendor", "bravo")
    return times | {"History, asked of all days": seconds(asking)}


if __name__ == "__main__":
    saved = one_record()
    for label, is_old in (("today's runs", False), ("runs of format 2", True)):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["TSRECON_DATA_DIR"] = scratch
            fill(Path(scratch), saved, is_format_2=is_old)
            print(f"{RUNS:,} of {label}", *(f"  {name:28}{each:6.2f} s" for name, each in measure().items()), sep="\n")
