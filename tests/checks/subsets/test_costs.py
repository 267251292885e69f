import polars as pl
import pytest

from tests.checks.building import MS, OPEN_NS, SECOND, write
from tests.checks.subsets.market import delivered, on_a_grid, quotes, trades
from tests.checks.test_corrections import tape as corrected_tape
from tsrecon import reconcile
from tsrecon.checks.costs import staleness


def test_volume_is_exact_and_has_each_event_once(tmp_path, audit):
    def feed(name, events, sizes):
        ns = [OPEN_NS + event * SECOND + ord(name) for event in events]
        return write(tmp_path / f"{name}.csv", timestamp=ns, trade_id=events, price=[5] * len(events), size=sizes)

    large = "90000000000000000"
    a = feed("a", [1, 2, 2, 3, *range(4, 204)], ["0.1", "0.2", "0.2", "", *[large] * 200])
    report = audit([a, write(tmp_path / "b.csv", timestamp=[OPEN_NS], trade_id=[1])])
    assert [feed.volume for feed in report.feeds.values()] == ["18000000000000000000.3", None]


def test_a_cancelled_trade_and_its_notice_have_no_volume():
    """Three trades of 5 stand, of six rows."""
    assert reconcile({"a": corrected_tape()}).feeds["a"].volume == "15"


def test_the_markets_volume_has_what_only_some_vendors_have_in_one_unit():
    market = trades(600)
    held = {"a": pl.col("venue") != "Q", "b": pl.col("venue") != "D", "c": pl.col("venue").is_in(["N", "Q"])}
    feeds = {name: delivered(market.filter(test), n) for n, (name, test) in enumerate(held.items())}
    feeds["b"] = feeds["b"].with_columns(pl.col("size") * 100)
    expected = [round(market.filter(test)["size"].sum() / market["size"].sum(), 6) for test in held.values()]
    assert [feed.volume_share for feed in reconcile(feeds).feeds.values()] == expected


def test_a_long_feed_is_measured_on_stretches_that_agree_with_the_whole(monkeypatch):
    market = quotes(4_096, span_ns=100 * SECOND)
    feeds = {"a": delivered(market), "b": delivered(on_a_grid(market, 100 * MS), 1)}
    whole = reconcile(feeds).feeds["b"].staleness
    monkeypatch.setattr(staleness, "STRETCH_BITS", 8)
    monkeypatch.setattr(staleness, "MAX_STRETCHES", 4)
    sampled = reconcile(feeds).feeds["b"].staleness
    assert whole != sampled == pytest.approx(whole, rel=0.2)


def test_a_quote_is_behind_until_the_vendor_stamps_it_or_a_later_one(tmp_path, audit):
    """Each second has quotes at 0 and 100 ms, and b sends only the second, at 300 ms. The last comes at 99.1 s."""

    def feed(name, stamps_ms):
        ns, bids = [OPEN_NS + ms * MS for ms in stamps_ms.values()], [100 + event for event in stamps_ms]
        return write(
            tmp_path / f"{name}.csv", timestamp=ns, trade_id=stamps_ms, bid=bids, ask=[bid + 1 for bid in bids]
        )

    a = feed("a", {event: event // 2 * 1_000 + event % 2 * 100 for event in range(200)})
    b = feed("b", {event: event // 2 * 1_000 + 300 for event in range(1, 200, 2)})
    feeds = audit([a, b], max_skew="1s").feeds
    assert feeds["a"].staleness == {"share": 0, "median_ns": 0, "p99_ns": 0}
    assert feeds["b"].staleness == {
        "share": round((99 * 300 + 100) / 99_100, 6),
        "median_ns": 200 * MS,
        "p99_ns": 300 * MS,
    }
