"""Pairs that are measured a few at a time, over a share of the partitions at a time, add up to the whole."""

import pytest

from tests.report.feeds import MS, audited, changed, figures, later, trades, without
from tsrecon.matching import measuring, partitions


@pytest.fixture(autouse=True)
def small_shares(monkeypatch):
    monkeypatch.setattr(partitions, "_PARTITION_TICKS", 30)
    monkeypatch.setattr(measuring, "_MIN_MATCHES", 1)


@pytest.mark.parametrize("together", [1, 4])
def test_every_pair_is_measured_however_few_are_held_together(together, monkeypatch):
    monkeypatch.setattr(measuring, "_HELD_SYMBOLS", together)
    rows, delays = changed(trades(40), symbol="X"), {"a": 0, "b": 1, "c": 3, "d": 7}
    report = audited(**{vendor: later(rows, delay * MS) for vendor, delay in delays.items()})
    assert {names: (pair["matched"], pair["max_ns"]) for names, pair in report.pairs.items()} == {
        (a, b): (40, (delays[b] - delays[a]) * MS) for a in delays for b in delays if a < b
    }


def test_ambiguous_ticks_are_counted_in_every_share():
    rows = without(changed(trades(120), symbol="X", trade_id=lambda n, _: 1 + n % 40), "price", "size")
    report = audited({"match": "key"}, a=rows, b=rows[10:])
    assert figures(report, "matched", "ambiguous_a", "ambiguous_b", "only_a") == [0, 120, 110, 0]
