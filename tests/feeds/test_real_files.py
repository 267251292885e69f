"""Every real file gives its listed figures on each of its clocks, with nothing told but which clock."""

import gzip
import json
from collections import Counter
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from tests.conftest import SHARED
from tests.feeds.helpers import left_out, read, rejected_lines, stamps, symbols
from tsrecon import reconcile
from tsrecon.tape.reading import read_other_clock

_LIST = SHARED / "feeds" / "EXPECTED.json"
FILES = json.loads(_LIST.read_text())["files"] if _LIST.exists() else {}
CLOCKS = [(name, clock) for name, facts in FILES.items() for clock in (None, *facts["other_clocks"])]
# The list takes a FIX session's heartbeats for ticks, so those files' sending times have a test of their own.
CLOCKS = [(name, clock) for name, clock in CLOCKS if clock or not name.startswith("fix/")]
# It also takes the snapshot in this file for a live tick.
WITH_SNAPSHOT = "databento/es-20240701.mbp-1.dbn.zst"
CLOCKS = [(name, clock) for name, clock in CLOCKS if name != WITH_SNAPSHOT]


@pytest.mark.parametrize(("name", "clock"), CLOCKS or [("", None)])
def test_a_real_file_gives_its_listed_figures(shared, name, clock):
    facts = FILES[name]
    expected = facts["other_clocks"][clock] if clock else facts
    tape = read(shared / "feeds" / name, time=clock)
    found, highest, late = stamps(tape), {}, Counter()
    for symbol, ns in zip(symbols(tape), found, strict=True):
        late[symbol] += ns < highest.setdefault(symbol, ns)
        highest[symbol] = max(highest[symbol], ns)
    plan = tape.inputs[0].plan
    assert plan.layout != "generic"
    assert plan.describe()["time"] == (clock or facts["time_column"])
    assert not rejected_lines(tape) and not plan.guesses
    # The list counts FIX messages, and each entry after a message's first is a tick too.
    rows = facts["rows"] + (shared / "feeds" / name).read_bytes().count(b"\x01268=2\x01")
    assert (len(found), left_out(tape)) == (rows - expected["null_stamps"], expected["null_stamps"])
    assert [found[0], found[-1], min(found), max(found)] == [
        expected[f"{at}_ns"] for at in ("first", "last", "min", "max")
    ]
    assert dict(late) == expected["out_of_order_by_symbol"]


@pytest.mark.parametrize("name", ["jse-indices-20111124.fix", "orders-20130724.fix"])
def test_a_real_fix_log_has_a_tick_for_each_order_and_entry(shared, name):
    path, expected, others = shared / "feeds" / "fix" / name, [], 0
    for message in path.read_text().split("8=FIX")[1:]:
        fields = dict(field.split("=", 1) for field in message.split("\x01") if "=" in field)
        sent = datetime.strptime(fields["52"], "%Y%m%d-%H:%M:%S.%f") - datetime(1970, 1, 1)
        if fields["35"] in ("D", "X"):
            expected += [sent // timedelta(microseconds=1) * 1000] * int(fields.get("268", 1))
        else:
            others += 1
    tape = read(path)
    assert (stamps(tape), left_out(tape), rejected_lines(tape)) == (expected, others, [])


@pytest.mark.parametrize("clock", ["ts_event", "ts_recv"])
def test_a_real_snapshot_is_set_aside_as_databentos_own_decoder_flags_it(shared, clock):
    import databento_dbn as dbn
    import zstandard

    path, decoder = shared / "feeds" / WITH_SNAPSHOT, dbn.DBNDecoder()
    with zstandard.open(path) as file:
        decoder.write(file.read())
    _metadata, *records = decoder.decode()
    live = [getattr(record, clock) for record in records if not record.flags & dbn.F_SNAPSHOT]
    tape = read(path, time=clock)
    assert (stamps(tape), left_out(tape)) == (live, FILES[WITH_SNAPSHOT]["rows"] - len(live))
    assert left_out(tape) == 1


def test_a_real_file_that_is_all_snapshot_has_no_latency_and_is_no_pass(shared):
    result = reconcile(shared / "feeds" / "databento" / "esh4-glbx-mdp3-20231224.mbo.dbn.zst").to_dict()
    (finding,) = (each for each in result["findings"] if each["code"] == "not_live")
    assert (result["verdict"], finding["count"], result["health"]) == ("inconclusive", 8_725, None)


def test_two_real_feeds_are_compared_on_their_receive_clocks(shared):
    folder = shared / "feeds" / "databento"
    result = reconcile(
        {"a": folder / "es-20240701.mbp-1.dbn.zst", "b": folder / "es-20240701.trades.dbn.zst"}
    ).to_dict()
    assert [each["time"] for each in result["inputs"]] == ["ts_recv", "ts_recv"]
    pair, trades = result["pairs"][0], result["feeds"][1]["rows"]
    assert [pair[name] for name in ("matched", "only_b", "repeats_b", "max_ns")] == [trades, 0, 0, 0]


def test_dbn_reads_as_its_own_library_writes_it_out(shared, tmp_path):
    import databento_dbn as dbn

    from tsrecon.feeds.parse.decimals import as_floats

    path = shared / "feeds" / "databento" / "test_data.trades.dbn"
    direct = read(path)
    for encoding in (dbn.Encoding.CSV, dbn.Encoding.JSON):
        for pretty in (False, True):
            with (tmp_path / "out").open("wb") as file:
                coder = dbn.Transcoder(file, encoding, dbn.Compression.NONE, pretty_px=pretty, pretty_ts=pretty)
                coder.write(path.read_bytes())
                coder.flush()
                del coder
            tape = read(tmp_path / "out")
            assert tape.inputs[0].plan.layout == ("databento-decimal" if pretty else "databento-fixed")
            assert (stamps(tape), symbols(tape)) == (stamps(direct), ["ESH1", "ESH1"])
            prices = [as_floats(each.blocks[0].amounts["price"].read()).tolist() for each in (tape, direct)]
            assert prices == [[3720.25, 3720.25]] * 2


@pytest.mark.parametrize("name", ["binance/futures-capture.ws.gz", "hftbacktest/hyperliquid-btcusd_20250126.gz"])
def test_a_real_capture_reads_as_the_standard_library_reads_it(shared, name):
    received, happened, replayed = Counter(), Counter(), 0
    for line in gzip.decompress((shared / "feeds" / name).read_bytes()).decode().splitlines():
        if line[0].isdigit():
            stamp, text = line.split(" ", 1)
            data = json.loads(text)["data"]
            # Hyperliquid answers a subscription to trades with the last thirty.
            if isinstance(data, list) and not replayed:
                replayed = len(data)
                continue
            for tick in data if isinstance(data, list) else [data]:
                symbol = tick.get("s") or tick["coin"]
                received[symbol, int(Decimal(stamp[:-1]) * 10**9) if "." in stamp else int(stamp)] += 1
                happened[symbol, 10**6 * (tick.get("T") or tick.get("time") or tick["E"])] += 1
    tape = read(shared / "feeds" / name)
    assert Counter(zip(symbols(tape), stamps(tape), strict=True)) == received
    event_ns = [
        ns
        for each in tape.inputs
        for _, part, _ in read_other_clock(tape, each, each.plan.clock_taken_at("event"))
        for ns in part.tolist()
    ]
    assert Counter(zip(symbols(tape), event_ns, strict=True)) == happened
    assert left_out(tape) >= replayed
    assert reconcile(shared / "feeds" / name, max_latency="2s").verdict == "pass"


@pytest.mark.parametrize("name", ["KRAKEN.ws.48.0", "UPBIT.ws.62.0", "BITSTAMP.ws.1.0"])
def test_a_real_log_has_a_tick_for_each_trade_and_update(shared, name):
    path, expected = shared / "feeds" / "cryptofeed" / name, Counter()
    for line in path.read_text().splitlines():
        if line[:1].isdigit():
            message = json.loads(line.split(" ", 1)[1].removeprefix("b").strip("'"))
            if isinstance(message, list):
                expected.update((message[3], int(Decimal(trade[2]) * 10**9)) for trade in message[1])
            elif "cd" in message:
                expected[message["cd"], message["tms"] * 10**6] += 1
            elif message.get("data"):
                expected[message["channel"], int(message["data"]["microtimestamp"]) * 1000] += 1
    tape = read(path)
    own = (part for each in tape.inputs for _, part, _ in read_other_clock(tape, each, each.plan.clock_pair[0]))
    assert Counter(zip(symbols(tape), (ns for part in own for ns in part.tolist()), strict=True)) == expected
    assert not rejected_lines(tape)


@pytest.mark.parametrize("name", ["quotes.parquet", "quote_tick_eurusd_2019_sim_rust.parquet"])
def test_real_binary_prices_stop_nothing_and_are_remarked_on(shared, name):
    import pyarrow.parquet

    tape = read(path := shared / "feeds" / "nautilus" / name)
    assert stamps(tape) == pyarrow.parquet.read_table(path)["ts_event"].to_pylist()
    assert "are no numbers" in tape.inputs[0].plan.guesses[0]
