"""The matches, the evidence around one, and the merged tape."""

import csv
import random

import polars as pl
import pytest

from tests.checks.priced import at, entry, feed
from tests.checks.test_corrections import tape as consolidated
from tsrecon import reconcile
from tsrecon.cli import main
from tsrecon.errors import SettingError, TsreconError
from tsrecon.report import frames

MS = 10**6


def delivered(events, delay_ms=lambda event: 0, has_ids=True, **columns):
    """Event `n` happens at second `n`, at a price of 100 + `n`."""
    events = list(events)
    ids = {"trade_id": [event + 1 for event in events]} if has_ids else {}
    stamps = [at(event) + delay_ms(event) * MS for event in events]
    prices = [100 + event for event in events]
    return feed(**{"timestamp": stamps, "symbol": "X", **ids, "price": prices, "size": 5} | columns)


def merged(report, *columns):
    return pl.concat(report.merged_frames()).select(columns).rows()


@pytest.mark.parametrize("prefer", [[], ["c"], ["b", "a"]])
@pytest.mark.parametrize("without_ids", ["", "b", "abc"])
def test_each_event_is_taken_once_from_the_preferred_or_the_earliest(prefer, without_ids, monkeypatch):
    monkeypatch.setattr(frames, "_MAX_WINDOW_TICKS", 1_000)
    rng = random.Random(1)
    delays = {name: {event: rng.randrange(900) for event in range(700) if rng.random() < 0.98} for name in "abc"}
    feeds = {name: delivered(own, own.get, name not in without_ids) for name, own in delays.items()}
    expected = []
    for event in range(700):
        holders = [name for name in "abc" if event in delays[name]]
        best = next((name for name in prefer if name in holders), None)
        delay = delays[best][event] if best else min(delays[name][event] for name in holders)
        expected.append((at(event) + delay * MS, str(100 + event), len(holders)))
    assert merged(reconcile(feeds, prefer=prefer), "timestamp_ns", "price", "seen_by") == expected


def test_of_equal_stamps_the_fullest_vendors_is_taken():
    report = reconcile({"a": delivered(range(1, 50)), "b": delivered(range(50)), "c": delivered(range(2, 50))})
    assert set(merged(report, "vendor_id")) == {("b",)}


def test_a_row_keeps_its_other_columns_and_a_duplicate_is_dropped(tmp_path):
    delivered([0, 1, 1], side="buy", seen_by="me", **{"=cmd": "x", "^.*$": "y"}).write_csv(tmp_path / "a.csv")
    delivered([1, 2], lambda _: 1, flag="F").write_csv(tmp_path / "b.csv")
    main(["audit", str(tmp_path / "a.csv"), str(tmp_path / "b.csv"), "--merged", str(tmp_path / "m.csv")])
    head, *rows = csv.reader((tmp_path / "m.csv").read_text().splitlines())
    assert head[-7:] == ["seen_by", "caution", "side", "raw_seen_by", "'=cmd", "^.*$", "flag"]
    assert [[row[0], row[-7], *row[-5:]] for row in rows] == [
        ["a.csv:2", "1", "buy", "me", "x", "y", ""],
        ["a.csv:3", "2", "buy", "me", "x", "y", ""],
        ["b.csv:3", "1", "", "", "", "", "F"],
    ]


def test_one_vendors_cancel_and_correction_hold_for_all():
    unmarked = consolidated([(1, 0, "10"), (2, 0, "99"), (3, 0, "12"), (4, 0, "13")])
    report = reconcile({"a": consolidated(), "b": unmarked}, prefer="b")
    assert merged(report, "vendor_id", "price") == [("b", "10"), ("a", "11"), ("b", "13")]


def test_a_record_that_a_rule_drops_gives_way_to_anothers():
    feeds = {"a": delivered(range(3), price=[100, "101.5", 102]), "b": delivered(range(3), lambda _: 1)}
    report = reconcile(feeds, assets=[("X", "1", None)])
    assert merged(report, "vendor_id", "price") == [("a", "100"), ("b", "101"), ("a", "102")]


def test_a_fork_is_emitted_once():
    feeds = {"a": delivered([0, 2, 3]), "b": delivered([0, 1, 2, 3], lambda _: 1)}
    fork = entry("fork", 0.5, parent="X", children=[{"symbol": "Y", "ratio": "1"}])
    assert merged(reconcile(feeds, breaks=[fork]), "symbol") == [("X",), ("X",), ("Y",), ("X",), ("X",)]


@pytest.mark.parametrize(
    ("kept", "prefer", "expected"),
    [
        ([1, 2, 3, 4, 5, 6], [], [("t", "1")] * 6),
        ([1, 3, 4, 5, 6], [], [("g", "3"), ("t", "1"), ("t", "1"), ("t", "1")]),
        ([1, 2, 3, 4, 5, 6], ["g"], [("g", "3"), ("g", "1"), ("g", "2")]),
    ],
)
def test_an_aggregate_or_its_trades_but_never_both(kept, prefer, expected, tmp_path):
    ms = 1_700_000_000_000
    trades = [f"{number},10,1,10,{ms + number},true\n" for number in kept]
    ranges = [(1, 3), (4, 4), (5, 6)]
    groups = [
        f"{n},10,{last - first + 1},{first},{last},{ms + last + 1},true\n" for n, (first, last) in enumerate(ranges)
    ]
    files = {"t": tmp_path / "BTCUSDT-trades-2023-11-14.csv", "g": tmp_path / "BTCUSDT-aggTrades-2023-11-14.csv"}
    files["t"].write_text("id,price,qty,quote_qty,time,is_buyer_maker\n" + "".join(trades))
    head = "agg_trade_id,price,quantity,first_trade_id,last_trade_id,transact_time,is_buyer_maker\n"
    files["g"].write_text(head + "".join(groups))
    assert sorted(merged(reconcile(files, prefer=prefer), "vendor_id", "size")) == sorted(expected)


@pytest.mark.parametrize("columns", [["timestamp", "symbol"], ["timestamp", "symbol", "price", "size"]])
def test_feeds_that_cannot_be_matched_are_not_written_twice(columns):
    a, b = (delivered(range(count), price=7).select(columns) for count in (30, 29))
    report = reconcile({"a": a, "b": pl.concat([b, delivered([40], symbol="Y").select(columns)])})
    with pytest.raises(TsreconError, match="29 ticks could not be matched for certain"):
        report.merged_frames()
    with pytest.warns(UserWarning, match="marks 30 such ticks as unconfirmed and leaves out 29"):
        rows = merged(report.revised(prefer="a"), "vendor_id", "symbol", "caution")
    assert rows == [("a", "X", "unconfirmed")] * 30 + [("b", "Y", None)]


def test_a_tick_without_its_key_is_not_written_beside_anothers_record_of_it():
    ids = ["" if event == 7 else event + 1 for event in range(300)]
    report = reconcile({"a": delivered(range(300), trade_id=ids), "b": delivered(range(300))})
    for prefer in "ab":
        with pytest.warns(UserWarning, match="leaves out 1,"):
            assert merged(report.revised(prefer=prefer), "price") == [(str(100 + event),) for event in range(300)]


def test_equal_keys_of_other_events_are_not_merged():
    report = reconcile({"a": delivered(range(30)), "b": delivered(range(30), price=list(range(500, 530)))})
    with pytest.warns(UserWarning, match="leaves out 30"):
        assert merged(report.revised(prefer="a"), "vendor_id", "seen_by") == [("a", 1)] * 30


def test_an_unknown_preferred_vendor_is_refused():
    with pytest.raises(SettingError, match="names 'c'"):
        reconcile({"a": delivered(range(3))}, prefer="a,c")


def test_matches_name_both_rows_in_row_order(tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "_MAX_WINDOW_TICKS", 32)
    delivered(range(60), has_ids=False).write_csv(tmp_path / "a.csv")
    delivered(range(1, 60), lambda event: event).write_csv(tmp_path / "b.csv")
    main(["audit", str(tmp_path / "a.csv"), str(tmp_path / "b.csv"), "--matches", str(tmp_path / "m.parquet")])
    assert pl.read_parquet(tmp_path / "m.parquet").rows() == [
        (
            "X",
            str(n + 1),
            "a",
            "b",
            n * MS,
            n > 5,
            at(n),
            at(n) + n * MS,
            "a.csv",
            n + 2,
            "b.csv",
            n + 1,
            None,
            *amounts,
        )
        for n in range(1, 60)
        for amounts in [(str(100 + n), "5", "content")]
    ]


def test_no_matches_give_a_header_alone(tmp_path):
    delivered(range(3)).write_csv(tmp_path / "a.csv")
    main(["audit", str(tmp_path / "a.csv"), "--matches", str(tmp_path / "m.csv")])
    (head,) = (tmp_path / "m.csv").read_text().splitlines()
    assert head.startswith("symbol,event_key,") and head.endswith(",size,matched_by")


@pytest.mark.parametrize(("has_ids", "evidence"), [(True, "key"), (False, "content")])
def test_side_by_side_shows_what_each_feed_lost(has_ids, evidence, tmp_path):
    a = delivered((event for event in range(90) if event not in (38, 43)), has_ids=has_ids)
    b = delivered((event for event in range(90) if event != 41), lambda _: 2, has_ids)
    pl.concat([a, delivered([40], has_ids=has_ids, symbol="Y")]).sort("timestamp").write_csv(tmp_path / "a.csv")
    b.write_csv(tmp_path / "b.csv")
    skew = reconcile([tmp_path / "a.csv", tmp_path / "b.csv"]).skew
    rows = skew.between("b", "a").side_by_side(line=42, around=3)
    assert rows.select("price_a", "price_b", "status", "skew_ns", "is_chosen").rows() == [
        ("137", "137", "matched", -2 * MS, False),
        ("138", None, "only_a", None, False),
        ("139", "139", "matched", -2 * MS, False),
        ("140", "140", "matched", -2 * MS, True),
        (None, "141", "only_b", None, False),
        ("142", "142", "matched", -2 * MS, False),
        ("143", None, "only_a", None, False),
    ]
    assert set(rows["matched_by"]) == {evidence, None}
    with pytest.raises(SettingError, match="line 40 is matched with no tick of a"):
        skew.between("b", "a").side_by_side(line=40)


def sound(count=300, delay_ms=1, **columns):
    rng = random.Random(delay_ms)
    rows = delivered(range(count), size=[11 + event % 89 for event in range(count)], **columns)
    rows = rows.with_columns(pl.exclude("symbol").cast(pl.Int64))
    return rows.with_columns(pl.col("timestamp") + pl.Series([delay_ms * MS + rng.randrange(MS) for _ in range(count)]))


def test_the_tape_is_in_the_unit_that_most_vendors_use():
    pence = sound().with_columns(pl.col("price") * 100, (pl.col("size") / 100).cast(pl.Decimal(9, 2)))
    report = reconcile({"a": pence, "b": sound(delay_ms=2)[1:], "c": sound(delay_ms=3)[1:]})
    expected = [("a", str(100 + event), str(11 + event % 89), "a/normalized/rescaled") for event in range(300)]
    assert merged(report, "vendor_id", "price", "size", "source") == expected
    assert merged(report.revised(prefer="a"), "price")[0] == ("10000",)


def test_a_clock_that_was_found_wrong_gives_only_the_rows_that_no_other_has():
    early = sound().with_columns(pl.col("timestamp") - 3_600_000 * MS)
    others = {name: sound(delay_ms=delay).filter(pl.col("price") != 250) for name, delay in (("b", 2), ("c", 3))}
    rows = merged(reconcile({"a": early, **others}, prefer="a"), "vendor_id", "price", "caution")
    assert [row for row in rows if row[0] == "a" or row[2]] == [("a", "250", "wrong_clock")]


def test_two_clocks_an_hour_apart_are_not_mixed_unasked():
    early = sound().with_columns(pl.col("timestamp") - 3_600_000 * MS).filter(~pl.col("price").is_between(200, 219))
    report = reconcile({"a": early, "b": sound(delay_ms=2)})
    with pytest.raises(TsreconError, match="20 ticks are on a clock that is over a second"):
        report.merged_frames()
    assert set(merged(report.revised(prefer="b"), "vendor_id", "caution")) == {("b", None)}


def test_a_coarse_stamp_is_not_taken_for_the_earliest():
    coarse = sound(delay_ms=2).with_columns(pl.col("timestamp") // (100 * MS) * (100 * MS))
    assert set(merged(reconcile({"a": sound(), "b": coarse}), "vendor_id")) == {("a",)}


def test_wrong_or_empty_amounts_give_way_to_the_majority_or_are_refused():
    spell = pl.col("price").is_between(200, 229)
    for harmed in (pl.when(~spell).then("price"), pl.col("price") + 7 * spell):
        feeds = {"a": sound().with_columns(harmed), "b": sound(delay_ms=2), "c": sound(delay_ms=3)}
        assert merged(reconcile(feeds), "price", "caution") == [(str(100 + event), None) for event in range(300)]
    del feeds["c"]
    with pytest.raises(TsreconError, match="30 ticks have prices or sizes that the vendors disagree on"):
        reconcile(feeds).merged_frames()
    assert merged(reconcile(feeds, prefer="b"), "caution").count(("disputed",)) == 30


@pytest.mark.parametrize("has_ids", [True, False])
def test_joined_fills_give_the_markets_volume(has_ids):
    fills = sound(has_ids=has_ids).with_columns(pl.col("timestamp", "price").gather(pl.int_range(pl.len()) // 3 * 3))
    fills = fills.with_columns(price=pl.col("price") + 1_000 * (pl.int_range(pl.len()) % 6 == 5))
    joined = fills.group_by("price", maintain_order=True).agg(pl.exclude("size").first(), pl.col("size").sum())
    report = reconcile({"a": fills.with_columns(pl.col("timestamp") + MS), "b": joined})
    for prefer in ([], "a", "b"):
        assert sum(int(size) for (size,) in merged(report.revised(prefer=prefer), "size")) == fills["size"].sum()


@pytest.mark.parametrize("named", ["X", "OTHER"])
def test_a_break_for_either_name_of_a_joined_symbol_holds_for_both(named):
    feeds = {"a": sound(), "b": sound(delay_ms=2, symbol="OTHER")}
    report = reconcile(feeds, breaks={named: [entry("split", 400, ratio="2")]})
    first_two = pl.concat(report.clean_frames()).select("vendor_id", "symbol", "price").rows()[:2]
    assert first_two == [("a", "X", "50"), ("b", "X", "50")]
