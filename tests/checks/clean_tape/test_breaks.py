import random
import re
from decimal import Decimal
from itertools import product

import polars as pl
import pytest

from tests.checks.priced import at, clean, entry, feed, found
from tsrecon import DataBreak, reconcile
from tsrecon.charts.clean_tape import section
from tsrecon.export.clean import write_clean


def change(old, new, second):
    return entry("symbol_change", second, **{"from": old, "to": new})


def test_splits_compound_and_spare_the_tick_at_their_time():
    breaks = [entry("split", 2, ratio=1.5), entry("split", 1, ratio=2)]
    report = reconcile({"binance": feed([0, 1, 2], price="0.3", size="0.1")}, breaks=breaks)
    assert clean(report, "price", "size", "source") == [
        ("0.1", "0.3", "binance/normalized/split"),
        ("0.2", "0.15", "binance/normalized/split"),
        ("0.3", "0.1", "binance/normalized"),
    ]


def test_the_written_tape_is_exact(tmp_path):
    ticks = feed(price=["100", "0.000001", "97000.010000000000000001", "1e-8"], size=["1.234567890123456789", 1, 2, 3])
    report = reconcile({"a": ticks}, breaks=[entry("split", 2, ratio=3)])
    expected = [
        ("33.333333333333333333", "3.703703670370370367"), ("0.00000033333333333333333333", "3"),
        ("97000.010000000000000001", "2"), ("0.00000001", "3"),
    ]  # fmt: skip
    write_clean(report, tmp_path / "clean.csv")
    write_clean(report, tmp_path / "clean.parquet")
    assert pl.read_csv(tmp_path / "clean.csv", infer_schema=False).select("price", "size").rows() == expected
    assert pl.read_parquet(tmp_path / "clean.parquet").select("price", "size").rows() == expected


def test_asset_rules_judge_prices_as_traded():
    report = reconcile(
        {"a": feed(symbol="A", price="1.01")}, assets=[("A", "0.01", "")], breaks=[entry("split", 9, ratio=4)]
    )
    assert clean(report, "price") == [("0.2525",)]


def test_a_halt_includes_its_start_and_not_its_end():
    report = reconcile({"a": feed([0, 1, 2, 3])}, breaks=[entry("halt", 1, until_ns=at(3))])
    assert clean(report, "timestamp_ns") == [(at(0),), (at(3),)]
    assert (found(report, "halted_ticks")[0].count, len(report.normalized_ticks)) == (2, 4)


def test_a_tape_can_be_dropped_whole(tmp_path):
    report = reconcile({"a": feed([1, 2], price=1, source="x")}, breaks=[entry("halt", 0, until_ns=at(3))])
    write_clean(report, tmp_path / "clean.parquet")
    assert pl.read_parquet(tmp_path / "clean.parquet").shape == (0, 15)


def test_a_fork_emits_once_from_the_earliest_tick_and_invents_no_price():
    fork = entry("fork", 1, parent="BTC", children=[{"symbol": "BCH", "ratio": 1}, {"symbol": "BTG", "ratio": 0.1}])
    report = reconcile({"a": feed([0, 3, 2], symbol="BTC", price=9, size=[5, 7, 3])}, breaks=[fork])
    assert clean(report, "symbol", "timestamp_ns", "price", "size", "synthetic") == [
        ("BTC", at(0), "9", "5", False), ("BTC", at(2), "9", "3", False), ("BCH", at(2), None, "3", True),
        ("BTG", at(2), None, "0.3", True), ("BTC", at(3), "9", "7", False),
    ]  # fmt: skip
    assert len(report.normalized_ticks) == 3


def test_a_vendor_that_renames_late_still_matches():
    feeds = {"a": feed(symbol=["A", "B", "C"], trade_id=range(3)), "b": feed(symbol="A", trade_id=range(3))}
    report = reconcile(feeds, breaks=[change("B", "C", 2), change("A", "B", 1)])
    assert list(report.skew_observations["symbol"]) == ["C"] * 3
    assert report.figures["clean_tape"]["rewritten"] == 5


def test_a_name_that_another_asset_took_over_joins_no_chain():
    feeds = {"a": feed([9], symbol="META"), "b": feed([9], symbol="FB"), "c": feed([0], symbol="META")}
    report = reconcile(feeds, breaks=[change("META", "METV", 1), change("FB", "META", 5)])
    assert clean(report, "vendor_id", "symbol") == [("c", "METV"), ("a", "META"), ("b", "META")]


def test_a_list_with_no_symbol_is_refused_among_several():
    with pytest.raises(ValueError, match="SYMBOL=FILE"):
        reconcile({"a": feed(symbol=["A", "B"])}, breaks=[entry("split", 9, ratio=2)])


def test_the_flow_adds_up():
    ticks = feed(symbol=["A"] * 6 + ["Z"], price=[1, 1, 1.5, 1, 1, 1, 1], size=1)
    ticks[5, "timestamp"] = "n/a"
    breaks = [
        entry("split", 1, ratio=2), entry("halt", 1, until_ns=at(2)), entry("dividend", 3, amount=0.25, currency="USD"),
        entry("fork", 2, parent="A", children=[{"symbol": "B", "ratio": 1}]),
    ]  # fmt: skip
    report = reconcile({"a": ticks}, breaks={"A": breaks}, assets=[("A", 1, 1)], only="A")
    flow = report.figures["clean_tape"]
    expected = {
        "rows": 7,
        "rejected": 1,
        "excluded": 1,
        "dropped": 2,
        "rewritten": 1,
        "passed": 2,
        "synthetic": 1,
        "ticks": 4,
    }
    assert {name: flow[name] for name in expected} == expected
    assert {each["kind"]: each["ticks"] for each in flow["breaks"]} == {"split": 1, "halt": 1, "fork": 1, "dividend": 0}
    assert len(clean(report, "symbol")) == 4
    links = section(report).figures[0].links
    for stage in ("Passed", "Rewritten"):
        assert sum(n for _, to, n in links if to == stage) == sum(n for start, _, n in links if start == stage) > 0


def test_one_tick_at_a_time_gives_the_same_tape():
    rng = random.Random(3)
    ticks = [(rng.choice("ABX"), n, Decimal(rng.randrange(1, 9999)) / 100, rng.randrange(1, 99)) for n in range(200)]
    breaks = {
        "A": [change("A", "B", 50), entry("split", 80, ratio=7), entry("halt", 100, until_ns=at(120))],
        "B": [
            entry("split", 150, ratio="1/10"),
            entry("fork", 110, parent="B", children=[{"symbol": "C", "ratio": 2}]),
        ],
    }
    single = DataBreak(breaks)
    applied = [single.apply(symbol, at(second), price, size) for symbol, second, price, size in ticks]
    assert {each.action for each in applied} == {"passed", "dropped", "rewritten", "joined"}
    symbols, _, prices, sizes = map(list, zip(*ticks, strict=True))
    report = reconcile({"a": feed(symbol=symbols, price=prices, size=sizes)}, breaks=breaks)
    rows = clean(report, "symbol", "timestamp_ns", "price", "size", "synthetic")
    assert [(name, ns, price and Decimal(price), Decimal(size), made) for name, ns, price, size, made in rows] == [
        tick for each in applied for tick in each.ticks
    ]


def test_every_short_spelling_of_a_price_is_written_as_a_plain_number_or_left_empty():
    prices = ["".join(each) for size in range(1, 5) for each in product("-.07", repeat=size)]
    with pytest.warns(UserWarning, match="cannot be read"):
        written = clean(reconcile({"a": feed(price=prices)}), "price")
    for price, (text,) in zip(prices, written, strict=True):
        if re.fullmatch(r"-?(\d+\.?\d*|\.\d+)", price):
            assert re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", text) and Decimal(text) == Decimal(price), price
        else:
            assert text is None, price
