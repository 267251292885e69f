"""Every container gives the same ticks, and damage ends in a rejected row or a refusal."""

import datetime
import io
import json
import tarfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.feeds.helpers import left_out, rejected_lines, stamps, symbols, upload
from tests.feeds.packing import COLUMNS, CONTAINERS, WRAPPERS, as_csv, as_dbn, as_json_array, workbook, zipped, zstd
from tests.feeds.samples import MS, NS
from tsrecon import FeedError, TsreconError, reconcile
from tsrecon.engine.kernels import compiling
from tsrecon.feeds.formats import dbn, tagged
from tsrecon.feeds.sources import MemorySource
from tsrecon.tape.rows import tick_rows, tick_text

TICKS = [(NS + 1001 * n, "AB"[n % 2], 100 + n) for n in range(30)]
STAMPS, SYMBOLS = [tick[0] for tick in TICKS], [tick[1] for tick in TICKS]


def fix(n, separator="\x01"):
    return f"8=FIX.4.4|9=60|35=8|52=20231114-22:13:20.{n:03}|55=IBM|58=FIX.4.4 is fine|10=001|".replace("|", separator)


@pytest.mark.parametrize("wrapper", [None, *WRAPPERS])
@pytest.mark.parametrize("container", CONTAINERS)
def test_a_container_is_known_by_its_content_and_loses_no_digit(container, wrapper):
    tape = upload(WRAPPERS.get(wrapper, bytes)(CONTAINERS[container](TICKS)), "ticks")
    assert (stamps(tape), symbols(tape)) == (STAMPS, SYMBOLS)
    assert tick_rows(tape, np.array([29]), ["event_key", "price"]).row(0) == ("129", "10.5")
    assert "129" in tick_text(tape, 29)


@pytest.mark.parametrize("compiled", [False, True])
def test_records_that_straddle_chunks_are_whole(monkeypatch, compiled):
    texts = [CONTAINERS[name](TICKS) for name in ("jsonl", "json", "dbn")] + [as_json_array(TICKS, indent=2)]
    for size in (7, 64, 77, 200):
        for module in (tagged, dbn):
            monkeypatch.setattr(module, "CHUNK_BYTES", size)
        with compiling(compiled):
            assert [stamps(upload(text)) for text in texts] == [STAMPS] * len(texts)
            for between in ("", "\r\n"):
                tape = upload(between.join(map(fix, range(20))))
                assert (stamps(tape), left_out(tape)) == ([MS + (n - 123) * 10**6 for n in range(20)], 0)


@pytest.mark.parametrize("kind", [*WRAPPERS, "json", "parquet", "arrow", "arrows", "dbn", "xlsx"])
@pytest.mark.parametrize("lost", [13, 150])
def test_a_cut_file_is_refused(kind, lost):
    data = WRAPPERS[kind](as_csv(TICKS)) if kind in WRAPPERS else CONTAINERS[kind](TICKS)
    with pytest.raises(FeedError, match="cannot be read to its end"):
        upload(data[:-lost])


@pytest.mark.parametrize("wrapper", ["gz", "zst", "bz2"])
def test_streams_joined_end_to_end_are_all_read(wrapper):
    text = as_csv(TICKS)
    assert stamps(upload(WRAPPERS[wrapper](text[:500]) + WRAPPERS[wrapper](text[500:]))) == STAMPS


@pytest.mark.parametrize(
    ("container", "line", "damage"),
    [
        ("csv", 31, lambda line: line[:9]),
        ("csv", 5, lambda line: line + b",more"),
        ("csv", 5, lambda line: line.replace(b",", b',"', 1)),
        ("jsonl", 30, lambda line: line[:25]),
        ("jsonl", 1, lambda line: line[:25]),
        ("jsonl", 2, lambda line: line[20:]),
        ("jsonl", 5, lambda line: line + line),
        ("jsonl", 5, lambda line: line.replace(b'"A"', b'"A')),
        ("jsonl", 5, lambda line: b"null"),
    ],
)
def test_a_damaged_line_is_one_rejected_row(container, line, damage):
    lines = CONTAINERS[container](TICKS).splitlines()
    lines[line - 1] = damage(lines[line - 1])
    tape = upload(b"\n".join(lines))
    assert (tape.ticks, left_out(tape), rejected_lines(tape)) == (29, 1, [line])


@settings(max_examples=150)
@given(
    st.sampled_from(["jsonl", "json", "dbn", "fix"]), st.integers(0, 10**6), st.integers(0, 9), st.binary(max_size=3)
)
def test_no_damage_crashes_a_reader(kind, place, lost, added):
    data = "".join(map(fix, range(4))).encode() if kind == "fix" else CONTAINERS[kind](TICKS[:4])
    place %= len(data)
    try:
        with compiling(False):
            assert upload(data[:place] + added + data[place + lost :]).ticks <= 4
    except TsreconError as error:
        assert "alpha.csv" in str(error)


@settings(max_examples=40)
@given(st.text(st.characters(categories=["L", "P", "S"], max_codepoint=0x17F), min_size=1), st.booleans())
def test_json_text_reads_as_the_standard_library_reads_it(symbol, escaped):
    record = {"é/x": [{"symbol": "]}"}], "hd": {"ts": NS, "empty": {}}, "none": None, "symbol": symbol}
    tape = upload(json.dumps([record] * 2, ensure_ascii=escaped))
    assert (stamps(tape), symbols(tape)) == ([NS] * 2, [symbol] * 2)


@pytest.mark.parametrize(
    "text",
    [
        '{"status": "OK", "results": [{"ts": 1700000000.123456789}, {"ts": 1700000000.123456789}], "next": null}',
        '{\n "data": [\n  {"ts": 1700000000.123456789},\n  {"ts": 1700000000.123456789}\n ]\n}',
        '{\n "ts": 1700000000.123456789\n}\n{\n "ts": 1.700000000123456789e9\n}',
        '\ufeff\r\n{"ts": 1700000000123456789}\r\n \r\n{"x": 1, "ts": "1700000000123456789"}\r\n',
        '[[1700000000123456789, "10.5"], [1700000000123456789, "10.5"]]',
    ],
)
def test_json_of_any_usual_shape_keeps_its_number_text(text):
    tape = upload(text)
    assert (stamps(tape), left_out(tape)) == ([NS, NS], 0)


def test_json_with_several_lists_is_not_read_in_part():
    with pytest.raises(FeedError, match="several lists"):
        upload(json.dumps({"A": [{"ts": NS}], "B": [{"ts": NS}]}))


def test_a_fix_log_may_have_bars_prefixes_and_cut_messages():
    lines = ["session opened", f"12:00:01 IN : {fix(1, '|')}", fix(2, "|")[:40], fix(3, "|")[:-1], fix(4, "|")[12:]]
    tape = upload("\r\n".join(lines))
    assert (stamps(tape), rejected_lines(tape)) == ([MS - 122 * 10**6, MS - 120 * 10**6], [3, 5])
    tape = upload(fix(1) + fix(2)[:30] + fix(3) + fix(4)[:-3])
    assert (tape.ticks, rejected_lines(tape)) == (2, [2, 4])


def test_a_null_dbn_stamp_is_excluded_and_live_symbols_are_followed():
    import databento_dbn as library

    feed = reconcile(MemorySource("a", as_dbn([TICKS[0], (2**64 - 1, "A", 1)]))).feeds["a"]
    assert (feed["accepted"], feed["rejected"], feed["excluded"]) == (1, 0, 1)
    data, raw = as_dbn([(NS + 10**17, "A", 1)] * 2), library.SType.RAW_SYMBOL
    mapping = bytes(library.SymbolMappingMsg(0, 1, 0, raw, "ES", raw, "ESZ3", 0, 0))
    assert symbols(upload(data)) == ["1", "1"]
    assert symbols(upload(data[:-96] + mapping + data[-96:-48] + mapping + data[-48:])) == ["ESZ3", "ESZ3"]


@pytest.mark.parametrize(
    ("values", "is_cut"),
    [
        ([NS + 987_654_321 * n for n in range(9)], True),
        ([(NS // 10**4 + 7 * n) * 10 for n in range(9)], True),
        ([1700000000.12341 + n for n in range(9)], True),
        ([NS // 10**3 + n for n in range(9)], False),
        ([NS // 10**6 + n for n in range(9)], False),
    ],
)
def test_stamps_that_a_spreadsheet_has_cut_are_reported(values, is_cut):
    report = reconcile(MemorySource("a.xlsx", workbook(ticks=[["timestamp"], *zip(values)])))
    assert ("spreadsheet_cut" in {finding.code for finding in report.findings}) is is_cut
    assert "NANOSECONDS" not in report.feeds["a"]["delivered_tiers"]


def test_a_workbook_keeps_its_lines_and_dates_and_names_the_sheets_left_out():
    times = [datetime.datetime(2023, 11, 14, 22, 13, 20, 123000), "soon", datetime.datetime(2023, 11, 15)]
    data = workbook(about=[["Exported nightly"]], ticks=[[], ["Trades"], COLUMNS[:2], *((time, "A") for time in times)])
    tape = upload(data, zone="UTC")
    assert (stamps(tape), rejected_lines(tape)) == ([MS, 1_700_006_400 * 10**9], [5])
    assert "'about' is left out" in tape.inputs[0].plan.guesses[0]


def test_each_member_of_a_zip_is_a_table_and_its_papers_are_not():
    members = {"a.csv": as_csv(TICKS), "day/b.dbn.zst": zstd(as_dbn(TICKS)), "README.txt": "x", "__MACOSX/._a": "x"}
    tape = upload(zipped(members), "alpha.zip")
    assert [each.plan.name for each in tape.inputs] == ["alpha.zip/a.csv", "alpha.zip/day/b.dbn.zst"]
    assert (tape.vendors, stamps(tape)) == (("alpha",), STAMPS * 2)


@pytest.mark.parametrize(("outer", "inner"), [("zip", "zip"), ("gz", "zip"), ("gz", "gz"), ("zst", "bz2")])
def test_a_nested_archive_is_refused(outer, inner):
    with pytest.raises(FeedError, match="archive inside an archive"):
        upload(WRAPPERS[outer](WRAPPERS[inner](as_csv(TICKS))))


def test_a_tar_is_refused_by_name():
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.csv"))
    with pytest.raises(FeedError, match="this kind of archive"):
        upload(file.getvalue())


@pytest.mark.parametrize(("second", "rejected"), [("(ns),,$", []), ("----,---,--", []), (",A,", [2]), ("-,-,1", [2])])
def test_a_row_of_units_under_the_header_is_no_tick(second, rejected):
    tape = upload(f"time,symbol,price\n{second}\n{NS},A,1\n")
    assert (stamps(tape), rejected_lines(tape)) == ([NS], rejected)


def test_json_as_pandas_saves_it_is_read_or_refused_with_the_fix():
    import pandas as pd

    frame = pd.DataFrame({"timestamp": STAMPS, "symbol": SYMBOLS})
    for orient in ("records", "split", "table", "columns"):
        tape = upload(frame.to_json(orient=orient))
        assert (stamps(tape), symbols(tape)) == (STAMPS, SYMBOLS)
    with pytest.raises(FeedError, match='orient="records"'):
        upload(frame.to_json(orient="index"))
