"""Stamps and lines as real exports write them."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.feeds.helpers import left_out, rejected_lines, stamps, upload
from tests.feeds.samples import MS, NS, US, S
from tsrecon import reconcile
from tsrecon.engine.kernels import compiling
from tsrecon.errors import FeedError, NotStatedError, SettingError
from tsrecon.feeds.sources import MemorySource


def local_ns(text, zone="UTC"):
    return round(datetime.fromisoformat(text).replace(tzinfo=ZoneInfo(zone)).timestamp() * 1000) * 10**6


def table(header, *rows):
    return "\n".join([header, *map(str, rows)]) + "\n"


SPELLINGS = {
    "20231114 221320 1234567": NS - 89,
    "2023-11-14 22:13:20:123": MS,
    "2023-11-14-22.13.20.123456": US,
    "14NOV2023:22:13:20.123": MS,
    "0 days 22:13:20.123456789": NS,
    "0D22:13:20.123456789": NS,
    "1 days 22:13:20": S + 86_400 * 10**9,
    "20231114 17:13:20 US/Eastern": S,
    "2023-11-15 07:13:20 Asia/Tokyo": S,
    "2023-11-14T23:13:20+01:00[Europe/Paris]": S,
    "20231114;221320": S,
    "2023-11-14 23:13:20 +01:00:00": S,
    "2023-11-14 23:13:20 GMT+1": S,
    "2023-11-15 03:43:20+5:30": S,
    "2023-11-14 23:13:20 +0100 CET": S,
    "2023-11-14 22:13:20 +0000 UTC": S,
    "1 Dec 2023 00:00:00": local_ns("2023-12-01"),
}


@pytest.mark.parametrize("compiled", [False, True])
def test_spellings(compiled):
    text = table("date,time", *(f"2023-11-14,{each}" for each in [*SPELLINGS, "2023-11-14 22:13:20:5"]))
    with compiling(compiled):
        tape = upload(text, zone="UTC")
    assert (stamps(tape), rejected_lines(tape)) == (list(SPELLINGS.values()), [len(SPELLINGS) + 2])


def test_a_rows_own_zone_comes_before_the_default():
    rows = ("2023-11-14 17:13:20,America/New_York", "2023-11-14 23:13:20,Europe/Paris", "2023-11-14 22:13:20,")
    assert stamps(upload(table("time,timezone", *rows), zone="UTC")) == [S] * 3
    with pytest.raises(FeedError, match=r"line 2: 'Mars/Base' is not a time zone"):
        upload(table("time", "2023-11-14 17:13:20 Mars/Base"), zone="UTC")


@pytest.mark.parametrize(
    ("values", "unit", "times"),
    [
        ((8450027, 13100018), "hhmmss", ("08:45:00.27", "13:10:00.18")),
        ((93000123, 93100456), "hhmmss", ("09:30:00.123", "09:31:00.456")),
        ((13100018, 13100019), "hhmmsscc", ("13:10:00.18", "13:10:00.19")),
        ((500, 130500), "hhmmssmmm", ("00:00:00.5", "00:01:30.5")),
    ],
)
def test_packed_times(values, unit, times):
    tape = upload(table("time", *values), unit=unit, zone="UTC", date="2023-11-14")
    assert stamps(tape) == [local_ns(f"2023-11-14 {time}") for time in times]


@pytest.mark.parametrize(
    ("text", "options", "asked"),
    [
        (table("time", 13100018, 13100019), {"unit": "hhmmss", "date": "2023-11-14"}, "unit"),
        (table("time", *range(1_800_000_000, 1_900_000_000, 2_000_000)), {}, "unit"),
        (table("TradingDay,time", "20250312,21:00:00", "20250312,21:00:01"), {"zone": "UTC"}, "date_column"),
        (table("raw_timestamp,precision_format", f"{S // 10**9},MILLISECONDS"), {}, "unit"),
        (table("time,account", "22:13:20,20110412"), {"zone": "UTC"}, "date_column"),
        (
            table("time,wkn,price", *(f"{NS + n},{7203 + n % 2},{100 + n % 2 * 50}.{n}" for n in range(9))),
            {},
            "symbol_column",
        ),
        (table("gps_time", NS), {}, "epoch"),
        (table("time", MS // 10**6), {"unit": "us"}, "unit"),
        (table("ID,time", f"SAP.ETR,{NS}", f"AIR.FR,{NS}"), {}, "symbol_column"),
        (table("trade_date,time", "20250310,18:00:00", "20250310,08:00:00"), {"zone": "UTC"}, "date_column"),
    ],
)
def test_what_reads_two_ways_is_asked(text, options, asked):
    with pytest.raises(NotStatedError) as raised:
        upload(text, **options)
    assert raised.value.option == asked


def test_a_night_session_gets_its_calendar_days():
    rows = {
        "20250310,21:00:00": "2025-03-07",
        "20250310,00:30:00": "2025-03-08",
        "20250310,09:00:00": "2025-03-10",
        "20250310,14:59:00": "2025-03-10",
        "20250311,20:59:00": "2025-03-10",
        "20250311,00:30:00": "2025-03-11",
    }
    tape = upload(table("TradingDay,UpdateTime", *rows), zone="Asia/Shanghai")
    assert stamps(tape) == [local_ns(f"{day} {row[9:]}", "Asia/Shanghai") for row, day in rows.items()]


@pytest.mark.parametrize("times", [("09:00", "21:00"), ("15:00", "09:00", "15:01"), ("21:00", "20:00", "09:00")])
def test_an_evening_a_late_row_and_newest_first_are_no_night_session(times):
    tape = upload(table("TradingDay,time", *(f"20250312,{time}:00" for time in times)), zone="UTC")
    assert stamps(tape) == [local_ns(f"2025-03-12 {time}") for time in times]


@pytest.mark.parametrize(
    ("line", "is_row"),
    [
        ("# resumed, after a break", False),
        ("#resumed", False),
        ("(2 rows)", False),
        ("Total rows: 2", False),
        ("Total,,9", False),
        ("time,Symbol,Price", False),
        ("!ENDMSG!,", False),
        ("never,A", True),
        ("#N/A,A,1", True),
        ("END,A,1", True),
    ],
)
def test_only_a_line_that_looks_like_data_is_a_row(line, is_row):
    tape = upload(table("time,symbol,price", f"{NS},A,1", f"{NS},A,1", line))
    assert (tape.ticks, left_out(tape)) == (2, is_row)


def test_a_second_header_in_another_order_stops_the_run():
    with pytest.raises(FeedError, match="line 3: a second header"):
        upload(table("time,price,size", f"{NS},1,2", "time,size,price", f"{NS},2,1"))


def test_a_row_of_types_is_no_tick():
    text = table("time\tsym", "DateTime64(9, \\'UTC\\')\tLowCardinality(String)", "2023-11-14 22:13:20.123456789\tA")
    tape = upload(text, zone="UTC")
    assert (stamps(tape), left_out(tape)) == ([NS], 0)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_states_the_encoding(encoding):
    assert stamps(upload(f"\ufefftime,symbol\n{NS},É\n".encode(encoding))) == [NS]


def test_a_date_that_no_stamp_needs_is_refused():
    with pytest.raises(SettingError, match="changes nothing"):
        upload(table("time", NS), date="2024-01-01")


@pytest.mark.parametrize(
    ("epoch", "ahead_s"), [("1980-01-01@+05:30", -3652 * 86_400 + 19_800), ("1960-01-01", 3653 * 86_400)]
)
def test_another_epoch_is_named_with_the_option_that_cures_it(epoch, ahead_s):
    def feed(name, shift_s):
        rows = (f"{n},{S // 10**9 + 3 * n + shift_s},{100 + n}" for n in range(5, 45))
        return MemorySource(f"{name}.csv", table("trade_id,time,price", *rows).encode())

    feeds = [feed("a", 0), feed("b", ahead_s)]
    (message,) = (each["message"] for each in reconcile(feeds).to_dict()["findings"] if each["code"] == "clock_offset")
    assert f"--epoch b={epoch}." in message
    assert reconcile(feeds, epoch={"b": epoch}).to_dict()["pairs"][0]["max_ns"] == 0


@pytest.mark.parametrize(
    "text",
    [
        table('"time","price"', f'"1",{NS},1.5', f'"2",{NS + 1},1.5'),
        table('"price"', '"2023-11-14T22:13:20.123456789Z",1.5', '"2023-11-14T22:13:20.123456790Z",1.5'),
        f'{{"s": "ok", "t": [{NS}, {NS + 1}], "price": [1.5, 1.5]}}',
    ],
)
def test_row_names_and_a_list_for_each_column(text):
    tape = upload(text)
    assert (stamps(tape), tape.blocks[0].cells([tape.inputs[0].plan.roles["price"]])[0].texts()) == (
        [NS, NS + 1],
        ["1.5"] * 2,
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table("time", "45786.60003"), "count of days"),
        (table("Date,Open,High,Low,Close", "2023-11-14,1,3,1,2"), "bars"),
        (f'{{"time": [{NS}, {NS}], "price": [1]}}', "differ in length"),
        (table("time,ref,note", *(f"{NS + n // 2},{7000 + n // 2},x" for n in range(40))), "ref could be their id"),
    ],
)
def test_a_rare_form_is_refused_with_its_cause(text, cause):
    with pytest.raises(FeedError, match=cause):
        upload(text)


@pytest.mark.parametrize("name", ["trades/part-{}.csv", "ticks_part{}.csv"])
def test_numbered_parts_are_one_vendors(name, tmp_path):
    (tmp_path / "trades").mkdir()
    for n in range(3):
        (tmp_path / name.format(n)).write_text(table("time", NS + n))
    assert len(reconcile(tmp_path).vendors) == 1


@pytest.mark.parametrize(
    "text",
    [
        table("date,time,half", "2023-11-14,12:13:20,AM", "2023-11-14,10:13:20,PM"),
        table("date,time,session", "2023-11-14,00:13:20,AM", "2023-11-14,22:13:20,PM"),
        table("time,tz", "2023-11-13T19:13:20,-05:00", "2023-11-15T03:43:20,+0530"),
        "\n".join(f'{{"time": {{"seconds": {s}, "nanos": 0}}}}' for s in (1_699_920_800, 1_700_000_000)),
    ],
)
def test_a_stamp_takes_what_the_columns_beside_it_state(text):
    assert stamps(upload(text, zone="UTC")) == [S - 22 * 3600 * 10**9, S]
