"""What a pair gives of its matches and its unmatched events, against the rows that were planted."""

import numpy as np
import pytest

from tsrecon import matching, reconcile
from tsrecon.feeds.sources import MemorySource
from tsrecon.matching import pairing, partitions

T0 = 1_700_000_000_000_000_000
EVENTS = range(100)
LOST_BY_A, LOST_BY_B = {0, 7, 8, 50}, {1, 15, 16, 17, 99}
SKEWS_NS = {event: event - 50 for event in EVENTS if event not in LOST_BY_A | LOST_BY_B}


def feed(lost, skew_ns):
    rows = [f"{T0 + event * 10**6 + skew_ns(event)},X,{event}" for event in EVENTS if event not in lost]
    return "\n".join(["timestamp,symbol,trade_id", *rows, ""]).encode()


@pytest.fixture
def pair(monkeypatch):
    monkeypatch.setattr(partitions, "_PARTITION_TICKS", 60)
    a, b = feed(LOST_BY_A, lambda _: 0), feed(LOST_BY_B, lambda event: event - 50)
    return matching.pairs(reconcile([MemorySource("a.csv", a), MemorySource("b.csv", b)])._run)["a", "b"]


def column(batches, name):
    return sorted(np.concatenate([batch[name] for batch in batches]).tolist())


@pytest.mark.parametrize(("low", "high"), [(-10, 10), (-48, -48), (5, 4), (-(2**70), 3)])
def test_only_the_skews_in_the_range_are_skipped(pair, low, high):
    found = column(pair.matches(columns=["skew_ns"], skipping_ns=(low, high)), "skew_ns")
    assert found == [skew_ns for skew_ns in SKEWS_NS.values() if not low <= skew_ns <= high]


@pytest.mark.parametrize("cached", [0, 10**6])
def test_unmatched_events_are_the_same_each_time_whatever_a_caller_does_to_them(pair, cached, monkeypatch):
    monkeypatch.setattr(pairing, "_CACHED_UNMATCHED", cached)
    for batch in pair.only("a"):
        batch["ns"][:] = 0
    assert column(pair.only("a"), "ns") == [T0 + event * 10**6 for event in sorted(LOST_BY_B)]
    assert column(pair.only("b"), "ns") == [T0 + event * 10**6 + event - 50 for event in sorted(LOST_BY_A)]
