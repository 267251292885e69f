"""The four rules of reading, each on examples that the test draws for itself."""

import datetime
import itertools
import json
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.feeds.helpers import read, stamps, symbols
from tsrecon import reconcile
from tsrecon.errors import FeedError, NotStatedError
from tsrecon.feeds.column_names import is_usual_name, suggests_id
from tsrecon.feeds.sources import MemorySource
from tsrecon.settings import Settings
from tsrecon.stamps import status
from tsrecon.tape.preview import preview

OPEN_S = 1_741_617_000  # 2025-03-10T14:30:00Z
ROWS = 24
few = settings(max_examples=25)
randoms = st.integers(0, 2**32).map(random.Random)
names = st.from_regex(r"[fhjklruwxz][aeiou][fhjklruwxz]{1,5}(_[fhjkw]{2})?", fullmatch=True).filter(
    lambda name: not (is_usual_name(name) or suggests_id(name))
)
formats = st.sampled_from(["csv", "jsonl", "parquet"])


def instants_us(rng, count=ROWS):
    return [(OPEN_S + 2 * n) * 10**6 + rng.randrange(1, 10**6) for n in range(count)]


def saved(records, format, rng=None, name="a"):
    """With its columns in any order."""
    columns = rng.sample(list(records[0]), len(records[0])) if rng else list(records[0])
    records = [{column: record[column] for column in columns} for record in records]
    if format == "parquet":
        pyarrow.parquet.write_table(pa.Table.from_pylist(records), sink := pa.BufferOutputStream())
        return MemorySource(name, sink.getvalue().to_pybytes())
    rows = [columns, *(map(str, record.values()) for record in records)]
    lines = map(json.dumps, records) if format == "jsonl" else map(",".join, rows)
    return MemorySource(name, "\n".join(lines).encode() + b"\n")


def log(*messages):
    lines = (f"{us // 10**6}.{us % 10**6:06}: {json.dumps(message)}\n" for us, message in messages)
    return MemorySource("a.log", "".join(lines).encode())


def left_out(tape):
    return dict(tape.left_out_of(tape.vendors[0]))


# What is not understood is unchecked.

values = st.one_of(st.integers(2, 999), st.decimals(1, 999, places=2).map(float))
leaves = st.lists(values, min_size=2, max_size=4)
positional = st.tuples(
    st.integers(1, 999), st.one_of(leaves, st.lists(leaves, min_size=1, max_size=2)), st.lists(names, max_size=2)
)
greetings = st.sampled_from(
    [{"event": "heartbeat"}, {"event": "info", "version": 2}, {"id": 1, "result": None}, [5, "hb"], {"op": "subscribe"}]
)


@few
@given(randoms, positional, st.lists(greetings, max_size=4), st.integers(0, 9), st.booleans())
def test_a_log_never_passes_on_the_few_messages_that_were_understood(rng, shape, others, trades, is_flat):
    channel, body, words = shape
    unread = [channel, *body, *words] if is_flat else [channel, body, *words]
    messages = [unread] * 5 + others + [{"type": "trade", "symbol": "AAA", "price": 1.5, "size": 2}] * trades
    rng.shuffle(messages)
    source = log(*zip(instants_us(rng), messages, strict=False))
    first_line = messages.index(unread) + 1
    if not trades:
        with pytest.raises(FeedError, match=f"line {first_line}: its messages are in a form that is not understood"):
            reconcile(source)
        return
    report = reconcile(source)
    (finding,) = (each for each in report.findings if each.code == "not_understood")
    assert (report.verdict, finding.count, finding.total) == ("inconclusive", 5, 5 + trades)
    assert finding.evidence["line"] == first_line == finding.rows().frame()["line"][0]
    assert report.feeds["a"].excluded == 5 + len(others)


@pytest.mark.parametrize(
    "message",
    [
        {"event": "fill", "data": '{"price": 1.5, "size": 2}'},
        {"data": "H4sIAAAAAAAAA6tWKijKTE5VsjLUM9VRKs6sAjKNagHLWOVGFgAAAA=="},
        {"m": "AAA|1.5|2"},
        {"event": "info", "data": [OPEN_S, 1.5, 2]},
        {"op": "subscribe", "result": {"zeit": OPEN_S, "kurs": 1.5}},
        {"type": "status", "text": "AAA 2@1.5 2025-03-10T14:30:00.25Z"},
        {"status": "ok", "x": "1.5", "y": "2.5"},
    ],
)
def test_values_in_text_or_under_a_word_of_the_session_are_not_understood(message):
    tape = read(log((OPEN_S * 10**6, {"type": "trade", "price": 1.5}), (OPEN_S * 10**6, message)))
    assert left_out(tape) == {status.NOT_UNDERSTOOD: 1}


def test_what_is_not_understood_is_a_note_up_to_one_in_a_hundred():
    def verdict(trades):
        messages = [{"type": "trade", "price": 1.5, "size": n} for n in range(trades)] + [[7, [1.5, 2]]]
        return reconcile(log(*zip(instants_us(random.Random(1), 100), messages, strict=False))).verdict

    assert (verdict(99), verdict(98)) == ("pass", "inconclusive")


@few
@given(randoms, st.sampled_from(["price", "size", "symbol", "trade_id"]), names, st.integers(20, 38))
def test_a_key_that_is_renamed_midway_is_no_pass(rng, key, new_name, at):
    records = [
        {"time": us, "symbol": "AAA", "trade_id": 500 + n, "price": 1.5 + n, "size": 2}
        for n, us in enumerate(instants_us(rng, 40))
    ]
    records[at:] = [{new_name if name == key else name: value for name, value in each.items()} for each in records[at:]]
    report = reconcile(MemorySource("a", "\n".join(map(json.dumps, records)).encode()))
    (finding,) = (each for each in report.findings if each.code == "key_lost")
    assert (report.verdict, finding.count, finding.evidence["line"]) == ("inconclusive", 40 - at, at + 1)


# Values count, and not only names.


@few
@given(randoms, names, formats, st.sampled_from([1, 1000]), st.booleans(), st.booleans())
def test_a_finer_twin_is_the_clock_and_a_later_clock_is_none(rng, name, format, step_us, is_rounded, is_twin):
    fine = [us // step_us for us in instants_us(rng)]
    coarse = [(each * step_us + is_rounded * 500_000) // 10**6 for each in fine]
    other = fine if is_twin else [each + 700_000 // step_us for each in fine]
    records = [{"timestamp": s, name: value, "price": 1.5} for s, value in zip(coarse, other, strict=True)]
    expected = [each * step_us * 1000 for each in fine] if is_twin else [s * 10**9 for s in coarse]
    assert stamps(read(saved(records, format, rng))) == expected


@few
@given(
    randoms,
    st.one_of(st.none(), names),
    st.sampled_from(["%Y%m%d", "%Y-%m-%d", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y"]),
    st.sampled_from(["%H:%M:%S", "%H%M%S", "%H:%M:%S.%f"]),
    st.sampled_from(",;|\t"),
)
def test_a_column_of_dates_is_the_date(rng, name, date_format, time_format, separator):
    opening = datetime.datetime(2025, 3, 20, 11, tzinfo=datetime.UTC)
    moments = [opening + datetime.timedelta(days=n // 12, seconds=n % 12 * 61 + rng.randrange(60)) for n in range(ROWS)]
    rows = [[each.strftime(date_format), each.strftime(time_format), "1.5"] for each in moments]
    text = "\n".join(map(separator.join, [[name, "time", "price"]] * bool(name) + rows))
    assert stamps(read(MemorySource("a", text.encode()), zone="UTC")) == [
        int(each.timestamp()) * 10**9 for each in moments
    ]


tickers = st.lists(
    st.from_regex(r"[C-M]{3,4}(-USD)?", fullmatch=True), min_size=2, max_size=3, unique_by=lambda each: each[:3]
)


@few
@given(randoms, names, formats, tickers, st.booleans(), st.sampled_from([8, 210]))
def test_a_few_words_that_part_the_file_are_its_symbols_or_are_asked_about(rng, name, format, words, are_apart, rows):
    records = [
        {"time": us, name: word, "side": rng.choice(["BUY", "SELL"]), "price": 100.5 + 50 * at * are_apart}
        for at, word in enumerate(words)
        for us in instants_us(rng, rows)
    ]
    try:
        assert symbols(read(saved(records, format, rng))) == [record[name] for record in records]
    except NotStatedError as question:
        assert (question.option, question.choices) == ("symbol_column", (name, "none"))


@few
@given(
    randoms, names, formats, st.sampled_from([["XNYS", "ARCX"], ["@F", "@T", "@"], ["USD"], ["PlusTick", "MinusTick"]])
)
def test_words_that_part_nothing_are_left_alone(rng, name, format, words):
    records = [{"time": us, name: rng.choice(words), "price": 100 + rng.randrange(9) / 4} for us in instants_us(rng)]
    assert set(symbols(read(saved(records, format, rng)))) == {""}


@pytest.mark.parametrize("last_line", ["```", "Total,,9"])
def test_a_line_that_is_no_tick_hides_no_symbol_column(last_line):
    words = ["AAA-USD", "BBB-USD"] * 6
    rows = (f"{word},{OPEN_S + n},1.5" for n, word in enumerate(words))
    assert symbols(read(MemorySource("a", "\n".join(["mkt,time,price", *rows, last_line, ""]).encode()))) == words


# A stream has kinds of message.


@few
@given(
    randoms,
    names,
    formats,
    st.sampled_from([("trade", "snapshot"), ("TRADE", "Replay"), ("match", "last_match"), ("update", "SNAPSHOT")]),
    st.integers(1, 20),
)
def test_a_replay_that_says_so_counts_for_nothing_and_is_counted(rng, name, format, words, count):
    def record(word, n, event_us, receive_us):
        return {
            name: word,
            "symbol": "AAA",
            "trade_id": n,
            "event_time": event_us,
            "recv_time": receive_us,
            "price": 1.5,
        }

    live = [record(words[0], 100 + n, us, us + 900) for n, us in enumerate(instants_us(rng))]
    old = [record(words[1], n + 5, (OPEN_S - rng.randrange(9_000)) * 10**6, OPEN_S * 10**6) for n in range(count)]
    report = reconcile(saved(old + live, format, rng), max_latency="1ms")
    (finding,) = (each for each in report.all_findings if each.code == "not_live")
    assert (report.verdict, report.feeds["a"].accepted, finding.count) == ("pass", ROWS, count)


@few
@given(randoms, names, st.integers(1, 9), st.integers(0, 10), st.sampled_from([900, 4 * 3600 * 10**6]))
def test_history_is_excused_only_as_the_answer_to_a_subscription(rng, key, count, stale_at, latency_us):
    def trades(*events_us):
        return {
            "channel": "trades",
            key: [{"symbol": "AAA", "time": us - latency_us, "price": 1.5} for us in events_us],
        }

    messages, history = [], [(OPEN_S - 60 + n) * 10**6 for n in range(count)]
    for n, us in enumerate(instants_us(rng)):
        if n in (0, 12):
            messages += [(us - 2, {"event": "subscribed"}), (us - 1, trades(*history))]
        messages.append((us, trades(us - 60 * 10**6 * (n == stale_at + 1))))
    tape = read(log(*messages))
    assert (tape.ticks, left_out(tape)) == (ROWS, {status.REPLAY: 2 * count, status.SUBSCRIPTION: 2})


@few
@given(randoms, names, names, names, st.booleans())
def test_a_message_that_names_a_trade_again_is_of_another_kind(rng, key, word, extra, is_recorded):
    messages = []
    for n, us in enumerate(instants_us(rng)):
        trade = {key: "trade", "symbol": "AAA", "trade_id": 500 + n, "price": 1.5, "time": us}
        messages += [(us + 900, trade)] + [(us + 950, trade | {key: word, f"{extra}2": 7})] * (n % 3 == 0)
    plain_lines = MemorySource("a", "\n".join(json.dumps(message) for _, message in messages).encode())
    report = reconcile(log(*messages) if is_recorded else plain_lines)
    assert dict(report.feeds["a"].kinds) == {"trade": ROWS, "echo": ROWS // 3}
    assert (report.verdict, report.feeds["a"].repeats) == ("pass", 0)


@few
@given(randoms, st.sampled_from(["type", "T", "msg_type", "side", "line"]), names, formats)
def test_only_a_type_tells_an_echo_from_a_duplicate(rng, name, word, format):
    records = []
    for n, us in enumerate(instants_us(rng)):
        trade = {name: "t", "symbol": "AAA", "trade_id": 500 + n, "price": 1.5, "timestamp": us}
        records += [trade] + [trade | {name: word}] * (n % 3 == 0)
    assert reconcile(saved(records, format, rng)).feeds["a"].repeats == (ROWS // 3 if name in ("side", "line") else 0)


@pytest.mark.parametrize(("live_at", "verdict"), [(0, "inconclusive"), (ROWS - 1, "pass")])
def test_snapshots_that_go_on_and_outnumber_the_live_ticks_are_no_pass(live_at, verdict):
    records = [{"time": us, "price": 1.5, "replay": True} for us in instants_us(random.Random(1))]
    del records[live_at]["replay"]
    report = reconcile(MemorySource("a", "\n".join(map(json.dumps, records)).encode()))
    assert (report.verdict, report.feeds["a"].accepted) == (verdict, 1)


def test_a_venue_that_calls_every_trade_a_snapshot_is_live():
    records = [{"type": "snapshot", "time": us, "price": 1.5} for us in instants_us(random.Random(1))]
    assert read(saved(records, "jsonl")).ticks == ROWS


def test_quotes_that_no_other_feed_has_are_no_ones_loss():
    rng = random.Random(2)
    trades = [
        {"type": "Trade", "symbol": "AAA", "trade_id": 500 + n, "recv_time": us, "price": 1.5 + n}
        for n, us in enumerate(instants_us(rng))
    ]
    mixed = [each for trade in trades for each in (trade, trade | {"type": "Quote", "price": 9.5})]
    late = [trade | {"recv_time": trade["recv_time"] + 7} for trade in trades]
    report = reconcile([saved(mixed, "csv"), saved(late, "csv", name="b")])
    (finding,) = (each for each in report.findings if each.severity != "note")
    assert (finding.code, finding.severity, finding.count) == ("kind_not_shared", "inconclusive", ROWS)
    assert (report.pairs["a", "b"].matched, report.pairs["a", "b"].only_a) == (ROWS, 0)


@few
@given(
    randoms,
    formats,
    st.sampled_from([("open", "high", "low", "close"), "ohlc", ("Open", "High", "Low", "Last"), "wxyz"]),
)
def test_bars_are_called_bars_and_compared_with_nothing(rng, format, columns):
    prices = [[100 + rng.randrange(40) / 4 for _ in range(3)] for _ in range(ROWS)]
    ticks = [
        {"time": (OPEN_S + n) * 1000 + 7 * at + 1, "price": price}
        for n, own in enumerate(prices)
        for at, price in enumerate(own)
    ]
    bars = [
        {"time": OPEN_S + n, **dict(zip(columns, (own[0], max(own), min(own), own[-1]), strict=True))}
        for n, own in enumerate(prices)
    ]
    report = reconcile([saved(bars, format), saved(ticks, format, name="b")])
    assert [(each.code, each.vendors) for each in report.findings if each.topic == "rows"] == [("bars", ("a",))]
    assert (report.verdict, report.pairs["a", "b"].matched) == ("inconclusive", 0)


# A column that the audit does not use cannot stop it.

BROKEN_TEXT = pa.array([b"\xff\xfe"] * 3).view(pa.string())
FLAT = [
    pa.array([Decimal("1.5"), None, Decimal(-2)], kind)
    for kind in (pa.decimal32(5, 1), pa.decimal64(12, 1), pa.decimal128(38, 20), pa.decimal256(76, 30))
]
FLAT += [
    pa.array([0, None, 2**62], kind) for kind in (pa.timestamp("s"), pa.timestamp("ns", "+05:30"), pa.duration("s"))
]
FLAT += [
    pa.array([1, None, 2], kind)
    for kind in (pa.timestamp("us", "Mars/Base"), pa.time32("s"), pa.time64("ns"), pa.uint64())
]
FLAT += [pa.array([b"\xff" * 16, None, b"\0" * 16], kind) for kind in (pa.binary(), pa.binary(16), pa.binary_view())]
FLAT += [
    pa.array([2**31 - 1, None, -(2**31)], pa.date32()),
    pa.array([1.5, None, float("inf")], pa.float16()),
    pa.array([(1, 2, 3), None, (0, 0, 5)], pa.month_day_nano_interval()),
    pa.array([b"\1" * 16] * 3, pa.uuid()),
    pa.array(["é", None, ""], pa.string_view()),
    pa.array([{}, {}, None], pa.struct([])),
    pa.nulls(3),
    BROKEN_TEXT,
]
PLACES = pa.array([0, 1, 2], pa.int32())
WRAPPERS = [
    lambda inner: pa.DictionaryArray.from_arrays(pa.array([2, None, 0], pa.int8()), inner),
    lambda inner: pa.RunEndEncodedArray.from_arrays(pa.array([1, 2, 3], pa.int16()), inner),
    lambda inner: pa.ListArray.from_arrays([0, 1, 1, 3], inner),
    lambda inner: pa.ListViewArray.from_arrays(PLACES, pa.array([1, 0, 1], pa.int32()), inner),
    lambda inner: pa.FixedSizeListArray.from_arrays(inner, 1),
    lambda inner: pa.StructArray.from_arrays([inner], ["x"]),
    lambda inner: pa.MapArray.from_arrays([0, 1, 1, 3], PLACES, inner),
    lambda inner: pa.UnionArray.from_sparse(pa.array([0] * 3, pa.int8()), [inner]),
    lambda inner: pa.ExtensionArray.from_storage(pa.opaque(inner.type, "x", "y"), inner),
]


def can_wrap(inner, wrap):
    try:
        pa.table({"x": wrap(inner)}).validate()
    except (pa.ArrowException, TypeError):
        return False
    return True


@st.composite
def arrays(draw):
    array = draw(st.sampled_from(FLAT))
    for wrap in draw(st.lists(st.sampled_from(WRAPPERS), max_size=2)):
        array = wrap(array) if can_wrap(array, wrap) else array
    return array


def as_sources(table):
    """In each container that can hold it."""
    for write, read_back in ((pyarrow.parquet.write_table, pyarrow.parquet.ParquetFile), (write_stream, read_stream)):
        try:
            write(table, sink := pa.BufferOutputStream())
            read_back(pa.BufferReader(data := sink.getvalue().to_pybytes()))
        except (pa.ArrowException, OSError):
            continue
        yield MemorySource("a", data)


def read_stream(file):
    pa.ipc.open_stream(file).read_all().validate()


def write_stream(table, sink):
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)


@settings(max_examples=50)
@given(arrays(), names)
def test_no_type_of_an_unused_column_stops_the_audit(array, name):
    times = [OPEN_S * 10**9 + n for n in (1, 2, 3)]
    for source in as_sources(pa.table({name: array, "timestamp": times, "price": [1.5] * 3})):
        assert stamps(read(source)) == times
        assert preview(source, Settings()).is_ready


@pytest.mark.parametrize("wrap", [lambda inner: inner, *WRAPPERS[:2], WRAPPERS[-1]])
def test_a_wrapped_column_that_is_used_keeps_its_values(wrap):
    times = wrap(pa.array([OPEN_S * 10**9 + n for n in (1, 2, 3)], pa.timestamp("ns", "+05:30")))
    prices = wrap(pa.array([Decimal("1.25")] * 3, pa.decimal256(50, 2)))
    tape = read(pa.table({"timestamp": times, "price": prices}))
    assert sorted(ns % 10 for ns in stamps(tape)) in ([1, 2, 3], [1, 3])
    assert set(tape.blocks[0].cells([1])[0].texts()) == {"1.25"}


def test_a_frames_odd_columns_stop_nothing():
    import pandas as pd

    times = [OPEN_S * 10**9 + n for n in (1, 2, 3)]
    odd = {
        "a": [1j, 2j, 3j],
        "b": pd.period_range("2025-01", periods=3, freq="M"),
        "c": pd.interval_range(0, 3),
        "d": pd.arrays.SparseArray([0, 0, 1]),
        "e": pd.Categorical([1, "x", None]),
        "f": pd.arrays.ArrowExtensionArray(FLAT[3]),
        "g": [b"\xff", {1}, None],
    }
    assert stamps(read(pd.DataFrame({"timestamp": times, **odd}))) == times


def stream(*messages):
    return MemorySource("a.jsonl", "".join(f"{json.dumps(message)}\n" for message in messages).encode())


def test_mark_prices_and_liquidations_are_no_trades():
    messages = []
    for n, us in enumerate(instants_us(random.Random(0))):
        ms, both = us // 1000, {"s": "BTCUSDT", "p": "100.5"}
        messages.append({"e": "aggTrade", "E": ms, "T": ms, "f": n, "l": n, "q": "2", **both})
        messages.append({"e": "markPriceUpdate", "E": ms, "T": (OPEN_S + 9000) * 1000, **both})
        messages.append({"e": "forceOrder", "E": ms, "o": {"T": ms, "q": "2", **both}})
    tape = read(stream(*messages))
    assert [(each.plan.kind, each.plan.describe()["time"]) for each in tape.inputs] == [
        ("trade", "T"),
        ("reference price", "E"),
        ("liquidation", "T"),
    ]


def test_a_clock_that_stands_still_beside_one_that_moves_is_asked_about():
    records = [{"t": OPEN_S + 9000, "sent": us} for us in instants_us(random.Random(0))]
    with pytest.raises(NotStatedError, match="could be the clock"):
        read(saved(records, "csv"))


@pytest.mark.parametrize("made", [lambda sizes, n: sum(sizes[: n + 1]), lambda sizes, n: sizes[n] * 2.5])
def test_a_running_total_or_a_value_is_not_the_size(made):
    sizes = random.Random(0).sample(range(1, 900), ROWS)
    records = [{"time": OPEN_S + n, "price": 2.5, "volume": made(sizes, n), "vol": sizes[n]} for n in range(ROWS)]
    assert read(saved(records, "csv")).inputs[0].plan.describe()["columns"]["size"] == "vol"


@pytest.mark.parametrize(("backwards", "late"), [(range(8), 0), (range(6), 6)])
def test_ticks_are_taken_oldest_first_where_every_message_lists_them_backwards(backwards, late):
    pairs = [[{"time": OPEN_S + 2 * n + m, "price": 1.5} for m in (0, 1)] for n in range(8)]
    messages = [{"channel": "trades", "data": two[::-1] if n in backwards else two} for n, two in enumerate(pairs)]
    found = stamps(read(stream(*messages)))
    assert sum(after < before for before, after in itertools.pairwise(found)) == late


def test_lists_of_values_after_a_greeting_are_not_understood():
    lists = ([7, "te", [n, (OPEN_S + n) * 1000, 2, 1.5]] for n in range(ROWS))
    with pytest.raises(FeedError, match="not understood"):
        read(stream({"event": "subscribed", "chanId": 7}, *lists))


@pytest.mark.parametrize(
    "line", ["a://bob:SESAME@db,1,2", "Authorization: Bearer SESAME", '{"op":"auth","a":["SESAME"']
)
def test_a_rejected_row_is_quoted_without_its_secrets(line):
    assert "SESAME" not in str(reconcile(MemorySource("a.csv", f"time,price\n{OPEN_S},1\n{line}\n".encode())).to_dict())


def test_a_column_of_prices_with_no_number_is_remarked_on():
    (guess,) = read(saved([{"time": OPEN_S, "price": "#REF!"}], "csv")).inputs[0].plan.guesses
    assert "price opens with no prices" in guess
