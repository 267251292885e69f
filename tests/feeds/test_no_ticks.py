"""Rows that only look like ticks, in a table: heartbeats, and bars whose values hardly move."""

import pytest

from tests.feeds.test_mechanisms import OPEN_S, saved
from tsrecon import reconcile
from tsrecon.feeds.sources import MemorySource

OPEN_MS = OPEN_S // 60 * 60_000
NO_TICK = "a message that holds no tick"


def audit(rows, header=""):
    lines = filter(None, [header, *(",".join(map(str, row)) for row in rows)])
    return reconcile([MemorySource("a.csv", "\n".join([*lines, ""]).encode())])


def totals(report):
    feed = report.feeds["a"]
    return feed.accepted, feed.rejected, feed.excluded_by_reason.get(NO_TICK, 0)


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        (("heartbeat", "", "", ""), (20, 0, 10)),
        (("HB", "", 0, 0.0), (20, 0, 10)),
        (("keep_alive", "X", "NaN", "NaN"), (20, 0, 10)),
        (("subscriptionStatus", "X", "", ""), (20, 0, 10)),
        (("ping",), (20, 0, 10)),
        (("heartbeat", "X", "", 2), (30, 0, 0)),
        (("trade", "PING", "", ""), (30, 0, 0)),
        (("trade",), (20, 10, 0)),
        (("heartbeat", "", "", "", "X", 1.5), (20, 10, 0)),
        (("status", "X", 1.5), (20, 10, 0)),
    ],
)
def test_a_session_message_is_excluded_only_if_it_has_no_amount(rest, expected):
    rows = [(OPEN_MS + 7 * n, *(("trade", "X", 1.5, n) if n % 3 else rest)) for n in range(30)]
    assert totals(audit(rows, "time,type,symbol,price,size")) == expected


def test_heartbeats_may_start_late_and_have_no_stamp():
    rows = [("", "heartbeat", "") if n >= 400 and n % 2 else (OPEN_MS + n, "T", 1.5) for n in range(500)]
    assert totals(audit(rows, "time,msg_type,price")) == (450, 0, 50)


def test_a_file_may_open_with_nothing_but_heartbeats():
    rows = [(OPEN_MS + n, *(("heartbeat", "") if n < 400 else ("trade", 1.5))) for n in range(500)]
    assert totals(audit(rows, "time,type,price")) == (100, 0, 400)


def test_heartbeats_are_found_with_no_header():
    rows = [(OPEN_MS + 7 * n, *(("trade", 1.5) if n % 3 == 0 else ("heartbeat", ""))) for n in range(30)]
    assert totals(audit(rows)) == (10, 0, 20)


def test_parquet_excludes_the_same_rows():
    records = [
        {"time": OPEN_MS + n, "type": "trade" if n % 3 else "ping", "price": 1.5 if n % 3 else None} for n in range(30)
    ]
    assert totals(reconcile([saved(records, "parquet")])) == (20, 0, 10)


def test_a_keyed_acknowledgement_is_an_event_and_a_keyed_heartbeat_is_not():
    kinds = [("fill", 1.5), ("ack", ""), ("heartbeat", "")]
    rows = [(OPEN_MS + n, f"e{n}", *kinds[n % 3]) for n in range(30)]
    assert totals(audit(rows, "time,exec_id,event,price")) == (20, 0, 10)


def test_a_file_of_heartbeats_alone_is_audited():
    assert totals(audit([(OPEN_MS + 7 * n, "heartbeat") for n in range(30)], "time,type")) == (30, 0, 0)


@pytest.mark.parametrize(
    ("values", "are_bars"),
    [
        (lambda n: (100.0, 101.0, 99.0, 100.5, 12), True),
        (lambda n: (1 + n % 3,) * 4, True),
        (lambda n: (100 + n, 101 + n, 99 + n, 100.5 + n), True),
        (lambda n: (100.0, 101.0, 99.0, 100 + n % 3 / 4), False),
        (lambda n: (150 + n % 3 / 4, 151 + n % 3 / 4, 100, 100), False),
        (lambda n: (150 + n % 3 / 4, "x", 0, 0, 0, 0), False),
    ],
    ids=["constant", "flat", "rising", "a ticker's day", "quotes and sizes", "flags"],
)
def test_bars_with_no_header_need_not_move(values, are_bars):
    report = audit((OPEN_MS + 60_000 * n, *values(n)) for n in range(30))
    assert ("bars" in [finding.code for finding in report.findings]) == are_bars


@pytest.mark.parametrize("header", ["", "time;open;high;low;close;volume"])
def test_bars_may_have_decimal_commas(header):
    report = audit(([f"{OPEN_MS + 60_000 * n};100,25;101,5;99,75;100,5;12"] for n in range(30)), header)
    assert dict(report.feeds["a"].kinds) == {"bar": 30}


def test_constant_columns_beside_a_price_are_no_bars():
    report = audit(((OPEN_MS + 1_000 * n, 2 + n % 3, "x", 1, 1, 1, 1) for n in range(30)), "time,price,e,f,g,j,k")
    assert "bars" not in [finding.code for finding in report.findings]


def test_a_unit_at_the_end_of_a_name_in_camel_case_suggests_a_clock():
    report = audit(((OPEN_MS * 1_000 + 7 * n + 1, 1.5) for n in range(30)), "ReceivedUs,Px")
    assert report.to_dict()["inputs"][0]["time"] == "ReceivedUs"
