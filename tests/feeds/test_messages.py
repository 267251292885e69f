"""Streams of messages: a recorder's stamps, lists of entries, and kinds that each have their own clock and key."""

import json
import random

import numpy as np
import pytest

from tests.feeds.helpers import left_out, rejected_lines, stamps, symbols, upload
from tests.feeds.samples import MS, NS, S
from tsrecon import reconcile
from tsrecon.engine.kernels import compiling
from tsrecon.feeds.formats import tagged
from tsrecon.feeds.sources import MemorySource
from tsrecon.tape.rows import tick_place

START_MS = MS // 10**6


def trades(*numbers):
    entries = [{"symbol": "A", "trade_id": n, "time": START_MS + n, "note": '"data":[{]'} for n in numbers]
    return json.dumps({"channel": "trades", "data": entries})


def quote(n):
    return json.dumps({"channel": "quotes", "symbol": "B", "bid": 1, "ts": START_MS + n})


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("chunk_bytes", [300, 2**20])
def test_every_entry_and_kind_is_read_with_its_line(compiled, chunk_bytes, monkeypatch):
    monkeypatch.setattr(tagged, "CHUNK_BYTES", chunk_bytes)
    rng, lines, expected, without_ticks = random.Random(5), [trades(0)], [(MS, "A", 1)], 0
    for n in range(10, 600, 10):
        numbers = range(n, n + rng.randrange(4))
        line, ticks = rng.choice(
            [(trades(*numbers), [(each, "A") for each in numbers]), (quote(n), [(n, "B")]), ('{"event":"pong"}', [])]
        )
        lines.append(line)
        expected += [(MS + 10**6 * each, symbol, len(lines)) for each, symbol in ticks]
        without_ticks += not ticks
    with compiling(compiled):
        tape = upload("\n".join(lines))
    found = zip(stamps(tape), symbols(tape), (tick_place(tape, ref)[1] for ref in range(tape.ticks)), strict=True)
    assert sorted(found) == expected
    assert (rejected_lines(tape), left_out(tape)) == ([], without_ticks)
    assert [each.plan.describe()["key"] for each in tape.inputs] == [["trade_id"], []]


def test_a_message_cut_anywhere_is_rejected_and_its_neighbours_are_read():
    whole = trades(2, 3)
    for size in range(1, len(whole) - len("}")):
        tape = upload("\n".join([trades(0), trades(1), whole[:size], trades(4)]))
        assert set(rejected_lines(tape)) == {3}, whole[:size]
        assert {MS, MS + 10**6, MS + 4 * 10**6} <= set(stamps(tape))


@pytest.mark.parametrize(
    "prefix", ["1700000000123456789 ", "1700000000.123456789: ", "2023-11-14T22:13:20.123456789Z|"]
)
def test_a_recorders_stamp_is_the_clock(prefix):
    note = "wss://feed.example/stream <-> 1700000000.1"
    tape = upload("\n".join([note, prefix + trades(1, 2), note, prefix + quote(3), prefix + '{"id":1,"result":null}']))
    assert (stamps(tape), rejected_lines(tape), left_out(tape)) == ([NS] * 3, [], 2)
    assert {each.plan.clock.capture for each in tape.inputs} == {"receive"}


def test_an_option_is_for_the_kinds_that_have_its_column():
    tape = upload("\n".join([trades(1), quote(2)]), key="bid")
    assert [each.plan.describe()["key"] for each in tape.inputs] == [["trade_id"], ["bid"]]


def test_a_kind_that_begins_late_is_no_pass(monkeypatch):
    monkeypatch.setattr("tsrecon.feeds.formats.opening.HEAD_BYTES", 1000)
    result = reconcile(MemorySource("a.jsonl", "\n".join([*map(trades, range(30)), quote(31)]).encode())).to_dict()
    assert (result["verdict"], result["feeds"][0]["rejected"]) == ("inconclusive", 0)


def test_labels_with_the_same_fields_stay_one_table():
    lines = [json.dumps({"type": side, "time": START_MS}) for side in ("buy", "sell")]
    tape = upload("\n".join([*lines, '{"type":"buy"}']))
    assert (len(tape.inputs), tape.ticks, rejected_lines(tape)) == (1, 2, [3])


@pytest.mark.parametrize(
    "line",
    [
        '{"events":[{"trades":[{"sym":"IBM","time":%d}]},{"trades":[{"sym":"IBM","time":%d}]}]}',
        '{"ch":"IBM","tick":{"data":[{"ts":%d},{"ts":%d}]},"ts":1600000000000}',
        '[{"S":"IBM","s":5,"t":%d},{"S":"IBM","s":5,"t":%d}]',
    ],
)
def test_entries_are_found_wherever_their_list_lies(line):
    tape = upload("\n".join([line % (NS, NS + 1), line % (NS + 2, NS + 3)]))
    assert (stamps(tape), symbols(tape)) == ([NS, NS + 1, NS + 2, NS + 3], ["IBM"] * 4)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("opening", ["8=FIX.4.4", "1128=9"])
def test_each_entry_of_a_fix_message_is_a_tick(opening, compiled):
    head = f"{opening}|9=99|35=X|52=20231114-22:13:20.123|"
    entries = "268=3|279=0|55=IBM|273=22:13:20.001|279=0|273=22:13:20.002|279=0|55=SAP|273=22:13:20.003|"
    with compiling(compiled):
        tape = upload(f"{head}{entries}10=001|\n{head}10=001|\n{head}{entries[:30]}\n", time="273")
    assert stamps(tape) == [MS - 10**6 * early for early in (122, 121, 120)]
    assert (symbols(tape), rejected_lines(tape)) == (["IBM", "IBM", "SAP"], [3])


def test_comments_and_a_code_fence_are_no_rows():
    tape = upload("\n".join(["// recorded", "```json", quote(1), "# resumed", quote(2), "```"]))
    assert (tape.ticks, left_out(tape), tick_place(tape, 1)[1]) == (2, 0, 5)


@pytest.mark.parametrize("prefix", ["", f"{NS} "])
@pytest.mark.parametrize(
    "answer",
    [
        {"channel": "trades", "event": "subscribed"},
        {"channel": "trades", "data": []},
        {"result": {"channel": "trades", "subscriptions": ["A"]}, "id": 1},
        {"time": START_MS, "channel": "trades", "event": "subscribe", "result": {"status": "success"}},
        {"op": "login", "args": [{"apiKey": "k", "timestamp": START_MS}]},
    ],
)
def test_an_acknowledgement_is_no_tick_and_hides_none_with_its_label(answer, prefix):
    lines = [json.dumps(answer), quote(1), trades(2), quote(3), json.dumps(answer), trades(4, 5)]
    tape = upload("\n".join(prefix + line for line in lines))
    assert (sorted(symbols(tape)), rejected_lines(tape), left_out(tape)) == (list("AAABB"), [], 2)


def test_what_a_recorder_sent_is_no_tick_though_it_has_their_label():
    sent = 'wss://feed.example/ws <- 1700000000.1: {"channel": "trades", "symbols": ["A"]}'
    tape = upload("\n".join([*[sent] * 30, f"{NS} {quote(1)}", f"{NS} {trades(2)}", f"{NS} {trades(3)}"]))
    assert (sorted(symbols(tape)), rejected_lines(tape), left_out(tape)) == (list("AAB"), [], 30)


def test_ticks_that_come_as_answers_to_a_subscription_are_read():
    lines = [json.dumps({"method": "subscribe", "result": json.loads(trades(n))}) for n in (1, 2)]
    assert sorted(symbols(upload("\n".join([quote(0), *lines])))) == list("AAB")


def test_ticks_that_begin_long_after_their_acknowledgement_are_no_pass(monkeypatch):
    monkeypatch.setattr("tsrecon.feeds.formats.opening.HEAD_BYTES", 500)
    lines = ['{"channel": "trades", "data": []}', *map(quote, range(20)), trades(30)]
    assert reconcile(MemorySource("a.jsonl", "\n".join(lines).encode())).verdict == "inconclusive"


def test_a_loggers_stamp_may_have_a_comma_and_its_notes_are_no_rows():
    lines = [quote(1), "Reconnecting in 5 s", quote(2), quote(3), "x7Qk"]
    tape = upload("\n".join(f"2023-11-14 22:13:20,123 {line}" for line in lines), zone="UTC")
    assert (stamps(tape), rejected_lines(tape), left_out(tape)) == ([MS] * 3, [5], 2)


def fix(fields):
    return f"8=FIX.4.4|9=99|{fields}|10=001|"


@pytest.mark.parametrize("compiled", [False, True])
def test_a_fix_sessions_own_messages_are_no_ticks(compiled):
    lines = [fix(f"35={kind}|52=20231114-22:13:00|55=B") for kind in ("A", "V", "0", "BE")]
    lines += [fix(f"35={kind}|52=20231114-22:13:20.123|55=A") for kind in ("8", "AE")]
    with compiling(compiled):
        tape = upload("\n".join(lines))
    assert (stamps(tape), rejected_lines(tape), left_out(tape)) == ([MS] * 2, [], 4)


@pytest.mark.parametrize(
    ("tick", "damaged"),
    [
        (fix("35=8|52=20231114-22:13:20.123|55=A"), "8=FIX.4.4|9=99|35=A|554=hunter2|1"),
        (f"{NS} {quote(1)}", f'{NS} {{"op": "login", "client_secret": "hunter2'),
        (f"{NS} {quote(1)}", f"{NS} opening wss://me:hunter2@feed.example/?key=hunter2"),
    ],
)
def test_a_rejected_line_is_quoted_without_its_secret(tick, damaged):
    report = reconcile(MemorySource("a.log", "\n".join([tick, tick, damaged, tick]).encode()))
    (quoted,) = report.tape.rejected().frame()["row"]
    assert quoted.startswith(damaged[:15])
    assert "hunter2" not in report.to_json() + report.tape.rejected().frame().write_csv()


def test_bare_stamps_beside_a_servers_message_are_no_failed_download():
    body = {"msg": "ok", "data": [{"timestamp": NS}, {"timestamp": NS + 1}]}
    assert stamps(upload(json.dumps(body))) == [NS, NS + 1]


def test_a_recorded_message_with_no_stamp_of_its_own_is_a_tick_from_four_fields():
    messages = [{"e": "status", "state": "open", "region": "eu"}, {"e": "trade", "s": "X", "p": "1.5", "q": "2"}] * 2
    lines = (f"2023-11-14T22:13:2{second}Z {json.dumps(message)}\n" for second, message in enumerate(messages))
    assert stamps(upload("".join(lines))) == [S + 10**9, S + 3 * 10**9]


@pytest.mark.parametrize("compiled", [False, True])
def test_an_entry_has_the_fields_of_its_own_group(compiled):
    def group(kind, symbol, *numbers):
        return {"trades": [{"time": START_MS + n, "price": 1} for n in numbers], "type": kind, "product_id": symbol}

    groups = [
        [group("snapshot", "A", 9, 8), group("update", "B", 1, 2)],
        [group("update", "C"), group("update", "A", 3)],
    ]
    with compiling(compiled):
        tape = upload("\n".join(json.dumps({"channel": "trades", "events": each}) for each in groups))
    assert (stamps(tape), symbols(tape), left_out(tape)) == ([MS + 10**6 * n for n in (1, 2, 3)], list("BBA"), 2)


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(
    "line", ["1700000000.123: b'%s'", "1700000000.123 INFO recv: %s", "2023-11-14 22:13:20.123 UTC [ws] <- %s"]
)
def test_a_loggers_words_around_a_message_are_passed_over(line, compiled):
    with compiling(compiled):
        tape = upload("\r\n".join(line % quote(n) for n in (1, 2)))
    assert (stamps(tape), symbols(tape), left_out(tape)) == ([MS] * 2, ["B"] * 2, 0)


def test_ticks_where_no_row_is_made_of_them_are_not_understood():
    hidden = json.dumps({"method": "trades_update", "params": ["A", [{"time": START_MS, "price": "1.5"}]]})
    source = MemorySource("a.log", f"{NS} {quote(0)}\n{NS} {hidden}\n".encode())
    assert [each.code for each in reconcile(source).findings if each.severity != "note"] == ["not_understood"]


def test_a_stalled_recorders_first_messages_are_late_and_no_replay():
    lines = [f'{NS} {{"event":"subscribed"}}', *(f"{NS + n} {quote(n - 6000)}" for n in (1, 2))]
    lines += [f"{NS + n * 10**9} {quote(n * 1000)}" for n in range(1, 9)]
    assert upload("\n".join(lines)).ticks == 10


def test_a_trade_summary_has_the_trades_own_size_date_and_instrument():
    entry = "268=1|279=0|269=2|55=[N/A]|48=4242|270=10.5|271=30|272=20231110|273=22:13:20.123|37705=1|37=7|32=4"
    tape = upload(fix(f"35=X|52=20231114-22:13:20.200|{entry}"), time="273")
    size = tape.blocks[0].cells([tape.inputs[0].plan.roles["size"]])[0].texts()
    assert (stamps(tape), symbols(tape), size) == ([MS - 4 * 86_400 * 10**9], ["4242"], ["30"])


def test_a_fix_message_that_is_sent_again_is_not_live():
    tape = upload("\n".join(fix(f"35=8|43={again}|52=20231114-22:13:20.123|55=A") for again in "NYN"))
    assert (tape.ticks, left_out(tape)) == (2, 1)


def test_a_key_of_the_whole_message_goes_by_its_own_name():
    line = '{"topic":"publicTrade.A","ts":%d,"data":[{"i":"7","T":1,"p":"1","v":"2","s":"A","time":%d}]}'
    assert stamps(upload("\n".join([line % (START_MS, START_MS - 5)] * 2), time="ts")) == [MS] * 2


def test_binance_spot_has_its_keys_and_block_trades_their_own_ids():
    trade = {"E": START_MS, "s": "A", "t": 7, "p": "1.5", "q": "2", "T": START_MS}
    messages = [
        {"e": "trade", **trade},
        {"e": "blockTrade", **trade},
        {"e": "depthUpdate", "E": START_MS, "s": "A", "U": 1, "u": 7, "b": [], "a": []},
        {"u": 7, "s": "A", "b": "1.4", "B": "1", "a": "1.5", "A": "2"},
    ]
    tape = upload("\n".join(f"{NS} {json.dumps(message)}" for message in messages))
    assert [each.plan.describe()["key"] for each in tape.inputs] == [["t"], ["t"], ["u"], ["u"]]
    assert tape.lanes.kind.texts(tape.take("lanes", np.arange(4))).tolist() == [
        "trade",
        "block trade",
        "book update",
        "quote",
    ]


def test_an_okx_aggregate_covers_the_fills_up_to_its_id():
    def log(name, channel, fills):
        entries = (
            {"instId": "A", "px": "1.5", "ts": START_MS + each["tradeId"] // 3, "source": "0"} | each for each in fills
        )
        lines = (
            f"{MS + 10**6 * (each['ts'] - START_MS)} " + json.dumps({"arg": {"channel": channel}, "data": [each]})
            for each in entries
        )
        return MemorySource(name, "\n".join(lines).encode())

    each_fill = log("a", "trades-all", [{"tradeId": n, "sz": "2"} for n in range(30, 90)])
    joined = log("b", "trades", [{"tradeId": n, "sz": "6", "count": "3"} for n in range(32, 90, 3)])
    report = reconcile([each_fill, joined])
    assert (report.pairs["a", "b"].only_a, report.pairs["a", "b"].only_b, report.verdict) == (0, 0, "pass")
