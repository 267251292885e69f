import csv
import gzip
import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise
from math import ceil

import pytest

from tests.checks.priced import SECOND, at, entry, feed, found
from tsrecon import FeedHealth, reconcile
from tsrecon.engine.kernels import compiling
from tsrecon.feeds.formats import frames


def table(report):
    return {each["source"]: each for each in report.figures["health"]["sources"]}


def gaps(numbers, options=(), **columns):
    row = table(reconcile({"a": feed(seq=numbers, **columns)}, sequence="seq", **dict(options)))["a"]
    return row["gaps"], row["missing"]


def direct(latencies):
    ranked = sorted(latencies)
    return {
        "count": len(ranked), "mean_ns": round(Fraction(sum(ranked), len(ranked))), "min_ns": ranked[0],
        "median_ns": ranked[ceil(len(ranked) / 2) - 1], "p99_ns": ranked[ceil(Fraction(99, 100) * len(ranked)) - 1],
        "max_ns": ranked[-1], "negative": sum(each < 0 for each in ranked),
    }  # fmt: skip


def test_two_clocks_give_latencies_unasked():
    latencies = [10, -4, 30, 0, 100]
    ticks = feed(exchange_time=[*(at(second) - ns for second, ns in enumerate(latencies)), ""])
    report = reconcile({"a": ticks, "b": feed([7])}, time="timestamp")
    a, b = table(report).values()
    assert a["latency"] == {
        "count": 5,
        "mean_ns": 27,
        "median_ns": 10,
        "p99_ns": 100,
        "max_ns": 100,
        "min_ns": -4,
        "negative": 1,
    }
    assert (a["ticks"], a["freshness_ns"], a["last_seen"]) == (6, 2 * SECOND, "2023-11-14T22:13:25.000000001Z")
    assert (a["gaps"], a["silences"], b["latency"], b["freshness_ns"]) == (None, None, None, 0)
    assert found(report, "negative_latency")[0].rows().frame()["latency_ns"].to_list() == [-4]


def test_a_second_clock_that_lacks_its_zone_does_not_stop_the_audit():
    report = reconcile({"a": feed(exchange_time="2023-11-14 22:13:20")}, time="timestamp")
    assert table(report)["a"]["latency"] is None
    assert "--zone" in report.figures["health"]["latency_clocks"][0]["reason"]


def nanoseconds(text):
    if "T" in text:
        return (datetime.fromisoformat(text) - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1) * 1000
    return int(Decimal(text).scaleb(19 - len(text.partition(".")[0])))


@pytest.mark.parametrize(
    ("name", "event", "receive"),
    [
        ("tardis/bitmex_trades_XBTUSD.csv", "timestamp", "local_timestamp"),
        ("tardis/binance-futures_trades_BTCUSDT.csv.gz", "timestamp", "local_timestamp"),
        ("tardis/binance-futures_quotes_BTCUSDT.csv", "timestamp", "local_timestamp"),
        ("tardis/huobi-dm-swap_quotes_BTC-USD.csv", "timestamp", "local_timestamp"),
        ("pairs/coinbase/match.csv", "exchange_time", "timestamp"),
        ("pairs/bequant/conn3.csv", "exchange_time", "timestamp"),
        ("pairs/databento-es/trades.csv", "exchange_time", "timestamp"),
    ],
)
def test_real_latencies_agree_with_a_direct_calculation(shared, name, event, receive):
    path = shared / "feeds" / name
    with (gzip.open if name.endswith(".gz") else open)(path, "rt") as file:
        latencies = [nanoseconds(row[receive]) - nanoseconds(row[event]) for row in csv.DictReader(file)]
    assert table(reconcile({"a": path}))["a"]["latency"] == direct(latencies)


def test_real_binary_latencies_agree_with_the_vendors_decoder(shared):
    import databento_dbn
    import zstandard

    path = shared / "feeds/databento/es-20240701.trades.dbn.zst"
    decoder = databento_dbn.DBNDecoder()
    with zstandard.open(path) as file:
        decoder.write(file.read())
    latencies = [record.ts_recv - record.ts_event for record in decoder.decode()[1:]]
    assert table(reconcile({"a": path}))["a"]["latency"] == direct(latencies)


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        ([1, 2, 5, 6, 8], (2, 3)),
        ([1, 3, 2, 2, 4], (0, 0)),
        ([500, 501, 7, 8], (0, 0)),
        ([*range(1, 20), 1, 2, 4], (1, 1)),
        (["1.0", "", "3.0"], (1, 1)),
    ],
)
def test_gaps_are_numbers_that_never_came(numbers, expected):
    assert gaps(numbers) == expected


def test_a_counter_may_run_within_each_symbol_or_across_all():
    assert gaps([1, 100, 2, 101, 4, 102], symbol=list("ABABAB")) == (1, 1)
    assert gaps([1, 2, 3, 4, 6, 7], symbol=list("ABABAB")) == (1, 1)


def test_filtered_rows_leave_no_gap():
    assert gaps(range(6), {"only": "A"}, symbol=list("ABABAB")) == (0, 0)


def test_gaps_are_reported_only_where_a_counter_is_named():
    assert table(reconcile({"a": feed(sequence=[1, 5])}, health=True))["a"]["gaps"] is None
    with pytest.raises(ValueError, match="seq holds no whole numbers"):
        gaps(["x", "y"])


def test_a_pause_of_exactly_the_limit_is_no_silence():
    ticks = feed(timestamp=[at(0), at(10), at(20) + 1, at(38), at(29)])
    (finding,) = found(reconcile({"a": ticks}, silence="10s"), "silence")
    assert finding.rows().frame()["silence_ns"].to_list() == [10 * SECOND + 1]


def test_a_halt_is_not_a_silence():
    def longest(ticks, until):
        report = reconcile({"a": ticks}, silence="10s", breaks={"A": [entry("halt", 5, until_ns=at(until))]})
        return table(report)["a"]["longest_silence_ns"]

    assert longest(feed([0, 100], symbol="A"), 95) is None
    assert longest(feed([0, 100], symbol="A"), 60) == 40 * SECOND
    assert longest(feed([0, 0, 100, 100], symbol=list("ABAB")), 95) == 100 * SECOND, "B was not halted"


def test_the_table_keeps_the_sources_seen_last():
    ticks = feed(source=["old", *(f"spoof{n}" for n in range(500)), "", "old"])
    report = reconcile({"a": ticks})
    assert (len(table(report)), report.figures["health"]["evicted"]) == (64, 438)
    few = table(report.revised(max_sources=3))
    assert {name: row["ticks"] for name, row in few.items()} == {"a": 1, "old": 2, "spoof499": 1}


def test_one_tick_at_a_time_evicts_the_least_recent():
    health = FeedHealth(max_sources=2)
    for second, source in enumerate("abac"):
        health.observe(source, at(second))
    health.record_gap("a", 3)
    rows = health.per_source()
    assert (list(rows), health.evicted) == (["a", "c"], 1)
    assert (rows["a"].ticks, rows["a"].gaps, rows["a"].missing, rows["a"].freshness_ns) == (2, 1, 3, SECOND)


@pytest.mark.parametrize("is_compiled", [False, True])
def test_both_paths_agree_across_blocks(is_compiled, monkeypatch):
    monkeypatch.setattr(frames, "CHUNK_ROWS", 70)
    rng, health = random.Random(2), FeedHealth(silence="20s")
    seconds = sorted(rng.sample(range(1_000), 400))
    sources, events = [rng.choice("xyz") for _ in seconds], [at(each) - rng.randrange(-50, 999) for each in seconds]
    numbers, last = [], {}
    for source, second, event_ns in zip(sources, seconds, events, strict=True):
        health.observe(source, event_ns, at(second))
        if skipped := rng.choice([0] * 9 + [3]) * (source in last):
            health.record_gap(source, skipped)
        last[source] = last.get(source, 50) + 1 + skipped
        numbers.append(last[source])
    with compiling(is_compiled):
        ticks = feed(seconds, source=sources, exchange_time=events, seq=numbers)
        report = reconcile({"a": ticks}, time="timestamp", sequence="seq", silence="20s")
    assert table(report) == {name: row.to_dict() for name, row in health.per_source().items()}
    own = [second for second, source in zip(seconds, sources, strict=True) if source == "x"]
    assert table(report)["x"]["silences"] == sum(after - before > 20 for before, after in pairwise(own)) > 0


@pytest.mark.parametrize(
    ("early_ns", "ticks", "verdict"),
    [(5 * 10**6, 200, "pass"), (5 * 10**6 + 1, 2, "pass"), (5 * 10**6 + 1, 3, "inconclusive")],
)
def test_receipt_before_the_event_by_over_the_threshold_on_over_one_percent_is_no_pass(early_ns, ticks, verdict):
    received = [at(second) + 7 * second for second in range(200)]
    events = [ns + (early_ns if row < ticks else -1_000) for row, ns in enumerate(received)]
    report = reconcile({"a": feed(timestamp=received, exchange_time=events)}, time="timestamp")
    assert (report.verdict, found(report, "negative_latency")[0].count) == (verdict, ticks)
    assert report.revised(max_skew="6ms").verdict == report.revised(allow="negative_latency=100%").verdict == "pass"


@pytest.mark.parametrize(("behind_s", "verdict"), [(0, "pass"), (1, "inconclusive")])
def test_a_receive_stamp_that_is_only_cut_to_the_second_proves_no_wrong_clock(behind_s, verdict):
    events = [at(second + 0.5) for second in range(200)]
    received = [(ns // SECOND - behind_s) * SECOND for ns in events]
    assert reconcile({"a": feed(timestamp=received, exchange_time=events)}, time="exchange_time").verdict == verdict


@pytest.mark.parametrize(("missing", "verdict"), [(2, "pass"), (3, "fail")])
def test_over_one_percent_of_a_sequence_missing_fails(missing, verdict):
    report = reconcile({"a": feed(seq=[*range(50), *range(50 + missing, 200)])}, sequence="seq")
    assert report.verdict == verdict
    assert f"{missing} numbers missing of 200" in found(report, "sequence_gap")[0].message


def test_a_vendor_that_holds_only_a_part_may_skip_numbers():
    whole = feed(seq=range(200), trade_id=range(200))
    report = reconcile({"a": whole, "b": whole.gather_every(3)}, sequence="seq", subset="b")
    assert [(each.vendors, each.severity) for each in found(report, "sequence_gap")] == [(("b",), "note")]


def test_a_named_source_is_last_seen_at_its_last_stamp_that_is_no_stray():
    seconds = [*range(20), 10**8, *range(20, 40), 2 * 10**8, 40]
    sources = table(reconcile({"a": feed(seconds, source=["x"] * 21 + ["y"] * 20 + ["z", "y"])}))
    assert {name: each["freshness_ns"] for name, each in sources.items()} == {"x": 21 * SECOND, "y": 0, "z": None}


def test_the_remedy_for_negative_latency_allows_each_vendor_only_the_share_that_was_seen():
    def early_on(ticks):
        received = [at(second) + 7 * second for second in range(300)]
        events = [ns + (10**7 if row % 50 < ticks else -1_000) for row, ns in enumerate(received)]
        return feed(timestamp=received, exchange_time=events).head(299)

    options = {"time": "timestamp", "skip": ["skew", "coverage"]}
    (finding,) = (each for each in reconcile({"a": early_on(1), "b": early_on(10)}, **options).findings if each.remedy)
    # 6 of 299 is 2.007%, and 60 of 299 is 20.07%.
    assert finding.remedy == {"allow": {"a": {"negative_latency": "2.1%"}, "b": {"negative_latency": "21%"}}}
    assert reconcile({"a": early_on(1), "b": early_on(10)}, **options, **finding.remedy).passed
    assert not reconcile({"a": early_on(2), "b": early_on(10)}, **options, **finding.remedy).passed
