import random
from statistics import fmean, pstdev

import pytest

from tests.checks.priced import SECOND, at, feed, found
from tsrecon import CrossFeed, reconcile
from tsrecon.charts.basis import sections
from tsrecon.checks.basis import tracking
from tsrecon.engine.kernels import compiling


def test_by_hand():
    cross = CrossFeed("a", "b", window=2, staleness="5s")
    assert (cross.update("a", at(0), 101), cross.stats()) == (None, None)
    assert cross.update("b", at(5), 99).basis == 0.02
    stats = cross.update("a", at(6), 99)
    assert (stats.basis, stats.mean, stats.deviation, stats.z, stats.samples) == (0, 0.01, 0.01, -1, 2)
    assert cross.update("a", at(10) + 1, 50) is None, "b is stale"
    assert cross.update("b", at(7), 50) is None, "a's price is from the future"
    assert cross.stats() == stats


def test_a_flat_window_scores_zero_even_after_a_spike():
    cross = CrossFeed("a", "b", window=17)
    cross.update("b", at(0), 100)
    scores = [cross.update("a", at(0), 150 if n == 30 else 100.1).z for n in range(60)]
    assert scores[:30] == [0] * 30 and scores[47:] == [0] * 13
    assert scores[30] == pytest.approx(4)


def plain_loop(ticks, window):
    """(second, basis, mean, deviation, z) for ticks of (second, vendor, price) in time order."""
    latest, series = {}, []
    for second, vendor, price in ticks:
        latest[vendor] = second, price
        if len(latest) == 2 and all(second - seen <= 10 for seen, _ in latest.values()):
            a, b = latest["a"][1], latest["b"][1]
            series.append((a - b) / ((a + b) / 2))
            mean, deviation = fmean(series[-window:]), pstdev(series[-window:])
            yield second, series[-1], mean, deviation, (series[-1] - mean) / deviation if deviation > 1e-12 else 0


@pytest.mark.parametrize(("is_compiled", "k"), [(False, 1.2), (True, 2.5)])
def test_both_paths_agree_with_a_plain_loop(is_compiled, k, monkeypatch):
    monkeypatch.setattr(tracking, "_WINDOW_TICKS", 100)
    rng = random.Random(1)
    ticks = [
        (second, rng.choice("ab"), round(100 + rng.gauss(0, 0.01) + 5 * (rng.random() < 0.01), 3))
        for second in sorted(rng.sample(range(2_000), 700))
    ]
    expected = list(plain_loop(ticks, 32))
    cross = CrossFeed("a", "b", window=32)
    single = filter(None, (cross.update(vendor, at(second), price) for second, vendor, price in ticks))
    for stats, (_, *figures) in zip(single, expected, strict=True):
        assert [stats.basis, stats.mean, stats.deviation, stats.z] == pytest.approx(figures, rel=1e-7, abs=1e-12)

    seconds, vendors, prices = map(list, zip(*rng.sample(ticks, len(ticks)), strict=True))
    with compiling(is_compiled):
        report = reconcile(feed(seconds, vendor=vendors, price=prices), basis_window=32, basis_z=k)
    anomalies = [row for row in expected if abs(row[4]) > k]
    (finding,) = found(report, "basis_anomaly")
    assert (finding.severity, finding.count, finding.total) == ("note", len(anomalies), len(expected))
    assert finding.rows().frame()["z"].to_list() == [round(row[4], 2) for row in anomalies]
    series = report.figures["basis"]["series"][0]
    assert [series[name] for name in ("basis", "mean", "deviation")] == pytest.approx(expected[-1][1:4], abs=1e-11)


def test_feeds_that_agree_to_the_nanosecond_have_no_basis():
    ticks = feed(price=[100] * 50 + [120] * 5)
    report = reconcile({"a": ticks, "b": ticks}, basis=True)
    assert (report.figures["basis"]["samples"], report.figures["basis"]["anomalies"]) == (55, 0)


def test_usdt_against_usd_is_labelled_and_blames_no_vendor():
    feeds = {
        "binance": feed(symbol="BTCUSDT", price=[101] * 30 + [110]),
        "coinbase": feed(range(31), symbol="BTC-USD", price=99),
    }
    report = reconcile(feeds, basis=True, skip=["skew", "coverage"])
    (finding,) = found(report, "basis_anomaly")
    assert (report.verdict, finding.count, finding.vendors) == ("pass", 1, ())
    assert "USDT against USD" in finding.message
    plot = next(sections(report)).figures[0]
    assert plot.series[1].y[0] == pytest.approx(200)
    assert plot.series[2].y == [pytest.approx(11 / 104.5 * 10_000)]
    assert plot.drill(frozenset(), at(29), at(31) + SECOND).listing.count == 1


def test_nothing_is_measured_unless_it_is_asked_for():
    report = reconcile({name: feed(price=[1, 2], size=1) for name in "ab"})
    assert [report.figures[name] for name in ("basis", "health", "clean_tape")] == [None] * 3
