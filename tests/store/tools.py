"""Small runs with planted answers."""

import sqlite3
from contextlib import closing
from datetime import date

from tsrecon import reconcile
from tsrecon.export.signoff import ACCEPTED
from tsrecon.feeds.sources import MemorySource
from tsrecon.store.review import Decision, Review
from tsrecon.store.trail import Person

ANALYST, REVIEWER = Person("analyst@example.com", True), Person("reviewer@example.com", True)
FIRST_DAY = date(2025, 3, 3)
OPEN_NS = 1_741_012_200_000_000_001  # 14:30 UTC on that day, and a nanosecond


def feed(skew_ns=0, day=0, events=40):
    stamps = (OPEN_NS + day * 86_400 * 10**9 + event * 1_000_000_007 + event**2 + skew_ns for event in range(events))
    return ("timestamp,symbol,trade_id\n" + "".join(f"{ns},X,{key}\n" for key, ns in enumerate(stamps))).encode()


def audited(skew_ns=6_000_000, day=0, vendors=("alpha", "bravo"), **options):
    """The second vendor stamps every event `skew_ns` later than the first."""
    feeds = zip(vendors, (feed(0, day), feed(skew_ns, day)), strict=True)
    return reconcile([MemorySource(f"{vendor}.csv", content, vendor=vendor) for vendor, content in feeds], **options)


def accepting(run):
    return {number: Decision(ACCEPTED) for number in range(1, len(run.result["findings"]) + 1)}


def sql(store, script):
    with closing(sqlite3.connect(store.folder / "runs.sqlite")) as database:
        database.executescript(script)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def reviewed(store, run_id, person, outcome, decisions, comment=""):
    store.review_together([Review(run_id, decisions)], person, outcome, comment)
    return store.run(run_id)
