"""What vendors' own documents say of their ids, clocks and venues."""

import numpy as np
import pytest

from tests.feeds.helpers import read, stamps, symbols, upload
from tests.feeds.samples import NS, SAMPLES, US
from tsrecon import reconcile
from tsrecon.feeds.plan.profiles import profile_text
from tsrecon.feeds.sources import MemorySource

BY_LAYOUT = {sample.layout: sample for sample in SAMPLES}
DAY_NS = 86_400 * 10**9


def source(layout):
    return MemorySource(BY_LAYOUT[layout].file, BY_LAYOUT[layout].text(3).encode(), vendor=layout)


def keys(*layouts, **options):
    plans = [each.plan for each in read(list(map(source, layouts)), **options).inputs]
    return [(*plan.describe()["key"], plan.key_kind, plan.key_scope) for plan in plans]


def test_copies_of_the_tape_are_keyed_by_its_sequence_number():
    assert keys("wrds-taq-trades", "polygon-trades") == [
        ("TR_SEQNUM", "sip_trade_sequence", ("day",)),
        ("sequence_number", "sip_trade_sequence", ("day",)),
    ]


@pytest.mark.parametrize("other", ["lseg-time-and-sales", "pair-csv"])
def test_the_trade_id_is_taken_where_another_vendor_has_no_other(other):
    assert keys("polygon-trades", "wrds-taq-trades", other)[:2] == [
        ("id", "trade_id", ("venue", "day")),
        ("TR_ID", "trade_id", ("venue", "day")),
    ]


def test_a_vendor_that_shares_no_kind_does_not_spoil_the_others_choice():
    kinds = [kind for _, kind, _ in keys("databento-fixed", "polygon-trades", "wrds-taq-trades")]
    assert kinds == ["venue_sequence", "sip_trade_sequence", "sip_trade_sequence"]


def test_a_key_that_the_user_names_keeps_its_scope_and_is_compared_with_any():
    assert keys("polygon-trades", key="id") == [("id", None, ("venue", "day"))]


def test_an_aggregate_has_a_last_id_only_under_its_own_key():
    assert read(source("binance-agg-trades")).inputs[0].plan.roles["last_key"] == 4
    assert "last_key" not in read(source("binance-agg-trades"), key="column 1").inputs[0].plan.roles


@pytest.mark.parametrize("layout", ["wrds-taq-trades", "polygon-quotes", "databento-fixed-bbo", "lseg-time-and-sales"])
def test_a_profile_keeps_all_that_its_layout_knew(layout):
    plan = read(source(layout)).inputs[0].plan
    again = read(source(layout), layout=profile_text("mine", plan)).inputs[0].plan
    for name in ("keys", "roles", "corrections", "quotes_of", "clocks", "venue_names"):
        assert getattr(again, name) == getattr(plan, name)


def test_wrds_adds_its_suffix_to_the_symbol_and_its_nanoseconds_to_the_time():
    rows = ["2023-11-14,17:13:20.123456,789,BRK,B,1,2", "2023-11-14,17:13:20.123456,0,BRK,,1,2"]
    tape = upload("\n".join(["date,time_m,time_m_nano,sym_root,sym_suffix,price,size", *rows]))
    assert (stamps(tape), symbols(tape)) == ([NS, US], ["BRK B", "BRK"])


def test_a_late_report_to_lseg_is_dated_by_its_trade():
    rows = [
        "2023-11-15T14:00:00Z,22:13:20.123456789,2023-11-14",
        "2023-11-17T22:00:00Z,22:13:20.123456789,2023-11-14",
        "2023-11-14T22:13:21Z,22:13:20.123456789,",
        # A prompt report, on an evening that is still the 14th in New York.
        "2023-11-15T00:13:21Z,00:13:20.123456789,2023-11-14",
    ]
    tape = upload("#RIC,Date-Time,Exch Time,Date\n" + "".join(f"IBM,{row}\n" for row in rows), time="Exch Time")
    assert stamps(tape) == [NS, NS, NS, NS + DAY_NS // 12]


@pytest.mark.parametrize(("publisher", "verdict"), [(58, "fail"), (1, "pass")])
def test_ices_message_numbers_are_no_precision(publisher, verdict):
    random = np.random.default_rng(1)
    written = US + np.cumsum(random.integers(1, 10**6, 40)) * 1000 + random.integers(1, 1000, 40)
    text = "ts_event,rtype,publisher_id,instrument_id\n" + "".join(f"{ns},0,{publisher},5\n" for ns in written)
    report = reconcile(MemorySource("a.csv", text.encode()), require="100ns")
    assert (report.verdict, report.normalized_ticks["timestamp_ns"].tolist()) == (verdict, written.tolist())


def test_real_ice_files(shared):
    folder = shared / "feeds" / "databento"
    assert reconcile(folder / "ndex-impact.trades.dbn.zst", require="100ns").precision_violation_count == 4
    sampled = reconcile(folder / "ndex-impact.bbo-1s.dbn.zst").to_dict()
    assert (sampled["inputs"][0]["time"], sampled["inputs"][0]["capture"]) == ("ts_recv", "unknown")
    assert sampled["health"] is None


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("nyse-taq/SPLITS_US_ALL_BBO_Z_20180730", "nyse-taq-quotes"),
        ("polygon/stock_quotes.csv.gz", "polygon-quotes"),
        ("polygon/stock_trades.csv.gz", "polygon-trades"),
    ],
)
@pytest.mark.parametrize("clock", [None, "participant_timestamp"])
def test_real_files_of_the_tape_pass_on_either_clock(shared, name, layout, clock):
    result = reconcile(shared / "feeds" / name, time=clock).to_dict()
    assert (result["inputs"][0]["layout"], result["verdict"]) == (layout, "pass")


def test_databentos_snapshot_and_its_doubtful_receive_stamps_give_no_latency():
    rows = [(NS, NS - n * 10**12, 40) for n in (2, 3, 1)] + [
        (NS + n * 10**6 + 500, NS + n * 10**6, 128) for n in range(1, 300)
    ]
    rows.append((NS + 10**12, NS + 10**9, 8))
    text = "ts_recv,ts_event,flags,rtype,publisher_id,instrument_id\n" + "".join(
        f"{a},{b},{c},160,1,5\n" for a, b, c in rows
    )
    report = reconcile(MemorySource("a.csv", text.encode()), max_latency="1us")
    assert (report.verdict, report.feeds["a"].accepted, report.feeds["a"].excluded) == ("pass", 300, 3)
