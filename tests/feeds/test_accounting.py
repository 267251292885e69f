"""No row and no file goes unmentioned."""

import gzip
import json
import random
import zipfile

import pytest

from tests.feeds.helpers import left_out, read, rejected_lines, stamps, symbols, upload
from tsrecon import reconcile
from tsrecon.feeds.formats import delimited, tagged
from tsrecon.feeds.plan.replay import recipes
from tsrecon.feeds.sources import MemorySource

NS = 1_751_371_200_123_456_780
TICKS = "time,trade_id\n" + "".join(f"{NS + 1001 * n},{n + 50}\n" for n in range(20))


def codes(report):
    return {finding["code"]: finding for finding in report.to_dict()["findings"]}


@pytest.mark.parametrize("seed", range(12))
def test_rows_do_not_depend_on_where_chunks_are_cut(seed, monkeypatch):
    choose = random.Random(seed).choice
    notes = ["plain", '5" disk', '"two\nlines"', '"a,\n"', '"open', '""', '"say ""hi""\r\nnow"', '","', '"\n\n"']
    text = "time,note,size\n" + "".join(f"{NS + n},{choose(notes)},1\n" for n in range(150))
    whole = upload(text)
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 300 + 41 * seed)
    cut = upload(text)
    assert len(cut.blocks) > 1
    assert (stamps(cut), rejected_lines(cut)) == (stamps(whole), rejected_lines(whole))


@pytest.mark.parametrize("chunk_bytes", [97, 2**20])
def test_a_json_record_cut_anywhere_costs_one_row(chunk_bytes, monkeypatch):
    monkeypatch.setattr(tagged, "CHUNK_BYTES", chunk_bytes)
    records = [json.dumps({"time": NS + n, "symbol": "A", "more": {"size": 1}}) + "," for n in range(5)]
    remnants = [records[2][:stop] for stop in range(1, len(records[2]) - 1)]
    for remnant in [*remnants, '"size": 1, "side": "B"},', "null,"]:
        tape = upload("[\n" + "\n".join([*records[:2], remnant, *records[3:]])[:-1] + "\n]", "a.json")
        assert (stamps(tape), rejected_lines(tape)) == ([NS, NS + 1, NS + 3, NS + 4], [4]), remnant


@pytest.mark.parametrize(
    ("ending", "lines"), [("1751371211.12", [13]), ("1751371211.12\n", []), ("1751371211.120", [])]
)
def test_a_file_that_stops_inside_its_last_stamp_loses_that_row(ending, lines):
    rows = "".join(f"A,{1_751_371_200 + n}.{115 + n}\n" for n in range(11))
    assert rejected_lines(upload(f"symbol,time\n{rows}A,{ending}")) == lines


@pytest.mark.parametrize("header", ["Zeit;Kuerzel;Kurs\n", ""])
def test_decimal_commas_do_not_pass_for_separators(header):
    assert (
        stamps(upload(header + "01.07.2025 12:00:00,123;IBM;103,82\n" * 3, zone="UTC", date_order="day-first"))
        == [1_751_371_200_123_000_000] * 3
    )


def test_rows_above_the_header_are_read_and_a_title_is_not():
    tape = upload(f"Exported:,2025-07-01\nA,{NS}\nB,{NS + 1}\nsymbol,time\nC,{NS + 2}\n")
    assert (symbols(tape), left_out(tape)) == (["A", "B", "C"], 0)


@pytest.mark.parametrize(
    ("rows", "lines"), [(f"END,NaT\nA,{NS}", [3]), (f"END,{NS}\nEND,", [4]), ("END,", []), ("Total,2 rows", [])]
)
def test_a_symbol_is_no_trailer(rows, lines):
    assert rejected_lines(upload(f"symbol,time\nA,{NS}\n{rows}\n")) == lines


def test_partitioned_folders_give_their_facts_and_a_saved_run_keeps_them(tmp_path):
    for symbol in ("BTC%2FUSD", "ETH"):
        folder = tmp_path / "alpha" / f"symbol={symbol}" / "date=2025-07-01"
        folder.mkdir(parents=True)
        (folder / "part-0.csv").write_text("time\n12:00:00Z\n")
    tape = read(tmp_path / "alpha")
    saved = json.loads(json.dumps(recipes(each.plan for each in tape.inputs)))
    for each in (tape, read([MemorySource(data=b"time\n12:00:00Z\n", **recipe) for recipe in saved])):
        assert (each.vendors, symbols(each), stamps(each)) == (("alpha",), ["BTC/USD", "ETH"], [NS - 123_456_780] * 2)


@pytest.mark.parametrize("name", [".late.csv", "README_trades.csv", "AAPL.MD", ".old/a.csv"])
def test_ticks_under_a_name_that_is_passed_over_are_reported(name, tmp_path):
    folder, files = tmp_path / "in", {"a.csv": TICKS, "README.md": "Trades of 1 July,\nin UTC.\n", name: TICKS}
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        for each, text in files.items():
            (folder / each).parent.mkdir(exist_ok=True, parents=True)
            (folder / each).write_text(text)
            archive.writestr(each, text)
    assert codes(reconcile(folder))["file_left_out"]["evidence"]["files"] == [name]
    assert codes(reconcile(tmp_path / "in.zip"))["file_left_out"]["evidence"]["files"] == [f"in.zip/{name}"]


def test_a_broken_link_and_a_part_that_a_pattern_misses_are_reported(tmp_path):
    for name in ("a_20250701.csv", "a_20250701_part2.csv"):
        (tmp_path / name).write_text(TICKS)
    (tmp_path / "b_20250701.csv").symlink_to(tmp_path / "gone")
    report = reconcile(f"{tmp_path}/{{vendor}}_{{date}}.csv")
    assert codes(report)["file_left_out"]["evidence"]["files"] == ["a_20250701_part2.csv", "b_20250701.csv"]


def test_a_file_cannot_vouch_for_itself_but_two_of_its_clocks_can_be_compared():
    text = "ts_event,ts_recv,trade_id\n" + "".join(f"{NS + n},{NS + n + 5},{n + 50}\n" for n in range(20))
    files = [MemorySource(name, text.encode()) for name in ("a.csv", "b.csv")]
    assert codes(reconcile(files))["same_bytes"]["severity"] == "inconclusive"
    assert "same_bytes" not in codes(reconcile(files, time={"a": "ts_event", "b": "ts_recv"}))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_long_note_of_many_lines_is_one_row_wherever_chunks_are_cut(pack, monkeypatch):
    note = '"' + ("x" * 99 + "\n") * 80 + '"'
    text = "time,note,size\n" + "".join(f"{NS + n},{note if n % 100 == 50 else 'plain'},1\n" for n in range(400))
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 5_000)
    tape = upload(pack(text.encode()))
    assert len(tape.blocks) > 1
    assert (stamps(tape), left_out(tape)) == ([NS + n for n in range(400)], 0)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_row_that_is_longer_than_a_chunk_is_whole(pack, monkeypatch):
    names = ["A", "B" * 200, "C"]
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 64)
    tape = upload(pack(("time,symbol\n" + "".join(f"{NS},{name}\n" for name in names)).encode()))
    assert (symbols(tape), left_out(tape)) == (names, 0)


def test_a_cut_between_a_return_and_its_line_feed_adds_no_line(monkeypatch):
    row = f"{NS},A\r\n"
    monkeypatch.setattr(delimited, "CHUNK_BYTES", 3 * len(row) - 1)
    assert rejected_lines(upload(f"time,symbol\r\n{row * 10}never,A\r\n{row}")) == [12]
