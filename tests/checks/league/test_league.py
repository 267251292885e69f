import csv
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from tsrecon import reconcile
from tsrecon.charts import league as charts
from tsrecon.checks.league import table
from tsrecon.engine import ranked
from tsrecon.matching import partitions
from tsrecon.report.summary import summary

OPEN_NS = 1_741_703_400_000_000_000
FIGURES = ["events", "first", "tied", "behind_median_ns", "behind_p99_ns", "behind_p999_ns"]


def by_hand(stamps):
    """From a frame with a column of stamps for each vendor, and a row for each event that all have."""
    behind = stamps.sub(stamps.min(axis=1), axis=0)
    is_level, count = behind == 0, len(stamps)
    is_alone = is_level.sum(axis=1) == 1
    return {
        vendor: [
            count,
            (is_level[vendor] & is_alone).sum(),
            (is_level[vendor] & ~is_alone).sum(),
            *(sorted(behind[vendor])[-(-count * share // 1000) - 1] for share in (500, 990, 999)),
        ]
        for vendor in stamps
    }


def figures(frame):
    return {row["vendor"]: [row[name] for name in FIGURES] for row in frame.to_dict("records")}


def assert_breakdown(report, by, stamps, groups):
    found = {group: figures(rows) for group, rows in report.league.frame(by).groupby(by)}
    assert found == {group: by_hand(rows) for group, rows in stamps.groupby(groups)}


def rate_bands(stamps):
    windows = stamps.min(axis=1) // 10**8
    lowest = windows.map(windows.value_counts()).map(lambda count: 1 << count.bit_length() - 1)
    return lowest.map(lambda low: "1" if low == 1 else f"{low}–{2 * low - 1}")


def market(seed, vendors, count=600, loss=0.03):
    """Feeds whose delays are whole milliseconds, so that some tie; and the stamps of the events that all have."""
    random = np.random.default_rng(seed)
    events = pd.DataFrame(
        {
            "timestamp": OPEN_NS + 7 + random.integers(5, 90, count).cumsum() * 10**6,
            "symbol": random.choice(["AAPL", "MSFT", "IBM"], count),
            "venue": random.choice(["XNAS", "XNYS"], count),
            "trade_id": np.arange(count) + 1,
            "price": random.integers(10_000, 90_000, count),
            "size": random.integers(1, 900, count),
        }
    )
    feeds = {}
    for vendor in vendors:
        delayed = events.assign(timestamp=events["timestamp"] + random.integers(0, 5, count) * 10**6)
        feeds[vendor] = delayed[random.random(count) >= loss]
    return feeds, pd.concat({name: feed["timestamp"] for name, feed in feeds.items()}, axis=1, join="inner"), events


def test_the_league_of_three_real_connections_is_that_of_pandas(shared):
    paths = sorted((shared / "feeds/pairs/bequant").iterdir())
    feeds = {
        path.stem: pd.Series(
            {
                (row["symbol"], row["trade_id"]): int(Decimal(row["timestamp"]) * 10**9)
                for row in csv.DictReader(path.read_text().splitlines())
            }
        )
        for path in paths
    }
    stamps, report = pd.concat(feeds, axis=1, join="inner"), reconcile(paths)
    result = json.loads(report.to_json())
    assert figures(pd.DataFrame(result["league"])) == by_hand(stamps)
    assert {row["vendor"]: (row["seen"], row["all_events"]) for row in result["league"]} == {
        name: (len(feed), len(pd.concat(feeds, axis=1))) for name, feed in feeds.items()
    }
    assert_breakdown(report, "symbol", stamps, stamps.index.get_level_values(0))
    assert_breakdown(report, "rate", stamps, rate_bands(stamps))
    assert len(result["league_breakdowns"]["symbol"]) == 3 * stamps.index.get_level_values(0).nunique()
    assert charts.answer(report).startswith("conn3 is first in 100% of the 965 events")
    assert all(words in summary(report) for words in ("965 shared events", "one clock", "39.9 ms"))


@pytest.mark.parametrize("seed", range(4))
def test_every_breakdown_is_exact_and_no_name_changes_a_figure(seed, monkeypatch):
    monkeypatch.setattr(table, "RUN_LENGTH", 100)
    monkeypatch.setattr(ranked, "RUN_LENGTH", 15)
    monkeypatch.setattr(partitions, "_PARTITION_TICKS", 400)
    feeds, stamps, events = market(seed, "abcde"[: 2 + seed])
    names = dict(zip(feeds, np.random.default_rng(seed).permutation(list("zyxwv")).tolist(), strict=False))
    report, renamed = reconcile(feeds), reconcile({names[name]: feed for name, feed in feeds.items()})
    assert figures(report.league.frame()) == by_hand(stamps)
    periods = pd.to_datetime(stamps.min(axis=1)).dt.floor("5s").dt.strftime("%H:%M:%S")
    groups = {"symbol": events["symbol"], "venue": events["venue"], "time_of_day": periods, "rate": rate_bands(stamps)}
    for by, group in groups.items():
        assert_breakdown(report, by, stamps, group)
    for by in (None, *groups):
        expected = report.league.frame(by).replace({"vendor": names})
        assert set(renamed.league.frame(by).itertuples(index=False)) == set(expected.itertuples(index=False))


def test_feeds_with_no_ids_are_ranked_by_their_content_matches():
    feeds, stamps, _ = market(9, "abc")
    report = reconcile({name: feed.drop(columns="trade_id") for name, feed in feeds.items()})
    assert report.pairs["a", "b"].matched_by.keys() == {"content"}
    assert figures(report.league.frame()) == by_hand(stamps)


def test_ticks_too_alike_to_match_are_no_events_that_a_vendor_missed():
    _, _, events = market(3, "a")
    events = events.drop(columns="trade_id")
    alike = events.head(200).assign(symbol="GOLD", price=1, size=1)
    report = reconcile({"a": pd.concat([events, alike]), "b": pd.concat([events, alike[::2]])}, match="content")
    assert [(each.seen, each.all_events) for each in report.league.standings] == [(600, 600)] * 2


def test_a_vendor_that_matches_nobody_is_left_out_and_said_to_be():
    feeds, stamps, events = market(1, "ab")
    report = reconcile(feeds | {"other": events.assign(symbol="GOLD")})
    assert figures(report.league.frame()) == by_hand(stamps)
    assert charts.answer(report).endswith("matches or of a like clock: other.")
    alone = reconcile({"a": events})
    assert alone.to_dict()["league"] == [] and alone.league.frame("rate").empty


def test_a_vendor_an_hour_late_is_exactly_that_far_behind():
    _, _, events = market(2, "a")
    report = reconcile({"a": events, "b": events.assign(timestamp=events["timestamp"] + 3_600 * 10**9 + 1)})
    assert [each.behind_p99_ns for each in report.league.standings] == [0, 3_600 * 10**9 + 1]


@pytest.mark.parametrize("is_slow", [True, False])
def test_a_feed_that_loses_only_in_bursts_is_slow_under_load(is_slow):
    calm = np.arange(900) * 200_000_000
    bursts = (np.arange(5)[:, None] * 30_000_000_000 + 110_000_000 + np.arange(20) * 1_000_003).ravel()
    ns = OPEN_NS + np.sort(np.concatenate([calm, bursts]))
    loses = np.isin(ns - OPEN_NS, bursts) if is_slow else np.arange(1000) % 10 == 0
    steady = pd.DataFrame({"timestamp": ns + 500_001, "symbol": "AAPL", "trade_id": np.arange(1000)})
    report = reconcile({"quick": steady.assign(timestamp=ns + loses * 900_001), "steady": steady})
    assert report.verdict == "pass" and report.league.standings[0].first == 900
    found = [each for each in report.findings if each.code == "slow_under_load"]
    assert [(each.vendors, each.evidence["calm_first"], each.evidence["burst_first"]) for each in found] == (
        [(("quick",), 900, 0)] if is_slow else []
    )
    assert ("in 0% of the 100 that come in bursts" in charts.answer(report)) == is_slow


def test_one_nanosecond_behind_is_behind():
    _, _, events = market(4, "a", count=60)
    feeds = {name: events.assign(timestamp=events["timestamp"] + delay) for delay, name in enumerate("abc")}
    assert figures(reconcile(feeds).league.frame()) == {
        "a": [60, 60, 0, 0, 0, 0],
        "b": [60, 0, 0, 1, 1, 1],
        "c": [60, 0, 0, 2, 2, 2],
    }
