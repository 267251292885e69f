"""Each built-in layout reads its row of `samples.py`, and the layout format refuses what it cannot honour."""

import re

import pytest

from tests.conftest import ROOT
from tests.feeds.helpers import read, rejected_lines, stamps, upload
from tests.feeds.samples import MS, NS, SAMPLES
from tsrecon import NotStatedError, SettingError, reconcile
from tsrecon.feeds.layouts import built_in
from tsrecon.feeds.parse.decimals import as_floats
from tsrecon.feeds.sources import MemorySource
from tsrecon.settings import Settings
from tsrecon.tape.preview import preview

BY_LAYOUT = {sample.layout: sample for sample in SAMPLES}


def source(layout, name=None, vendor=None):
    return MemorySource(name or BY_LAYOUT[layout].file, BY_LAYOUT[layout].text(3).encode(), vendor=vendor)


@pytest.mark.parametrize("sample", SAMPLES, ids=list(BY_LAYOUT))
def test_a_layout_is_recognised_and_read_exactly(sample):
    row = preview(source(sample.layout), Settings().updated(dict(sample.told))).rows[0]
    tape = read(source(sample.layout), **dict(sample.told))
    prices = tape.blocks[0].amounts.get("price")
    assert tape.inputs[0].plan.layout == sample.layout
    assert (stamps(tape), row.symbol, row.key) == ([sample.ns] * 3, sample.symbol, sample.key)
    assert (None if prices is None else as_floats(prices.read())[0]) == sample.price


def test_every_layout_has_a_sample_and_a_true_row_in_the_docs():
    table = (ROOT / "docs/layouts.md").read_text("utf-8").partition("| Not tried |")[2].partition("\n\n")[0]
    listed = {
        name: is_tried
        for row in table.splitlines()[2:]
        for is_tried, cell in zip((True, False), row.split("|")[2:4], strict=True)
        for name in re.findall(r"`(.+?)`", cell)
    }
    assert listed == {layout.name: layout.checked for layout in built_in()}
    assert {*BY_LAYOUT, "databento-dbn", "databento-dbn-bbo"} == set(listed)


def test_the_layout_in_the_docs_reads_its_example():
    text = (ROOT / "docs/layouts.md").read_text("utf-8")
    layout, rows = (re.search(rf"```{kind}\n(.*?)```", text, re.S)[1] for kind in ("toml", "csv"))
    assert stamps(upload(rows, "IBM_20231114.csv", feeds={"IBM_20231114": {"layout": layout}})) == [NS]


@pytest.mark.parametrize(
    ("layout", "name", "options"),
    [
        ("lobster-messages", "a.csv", ["date"]),
        ("nyse-taq-trades", "a.psv", ["date"]),
        ("lean-quotes", "20231114_eurusd_tick_quote.csv", ["zone"]),
        ("bloomberg-intraday-ticks", "a.csv", ["zone"]),
    ],
)
def test_what_neither_layout_nor_name_settles_is_asked(layout, name, options):
    assert [question.option for question in preview(source(layout, name), Settings()).questions] == options
    with pytest.raises(NotStatedError, match=f"{options[0]}="):
        read(source(layout, name))


def test_only_lobster_rounds_digits_below_the_nanosecond():
    (note,) = (each for each in reconcile(source("lobster-messages")).findings if each.code == "rounded_stamps")
    assert note.count == 3
    assert rejected_lines(upload("time\n1.5\n1.123456788997\n", unit="s")) == [3]


def test_a_zone_told_against_a_layouts_own_is_remarked_on():
    tape = read(source("nyse-taq-trades"), zone="UTC")
    assert stamps(tape)[0] == NS - 5 * 3600 * 10**9
    assert "its layout says America/New_York" in tape.inputs[0].plan.guesses[0]


def test_a_taq_trailer_is_no_row():
    sample = BY_LAYOUT["nyse-taq-trades"]
    tape = upload(sample.text(2) + "END|20231114|2||||||\n", sample.file)
    assert (tape.ticks, tape.inputs[0].left_out) == (2, {})


def test_taq_and_polygon_match_though_they_code_venues_differently():
    (pair,) = reconcile([source("nyse-taq-trades"), source("polygon-trades")]).pairs.values()
    assert (pair["matched"], pair["max_ns"]) == (3, 0)


@pytest.mark.parametrize(
    ("first", "second", "clocks"),
    [
        ("tardis-csv", "databento-fixed", ["local_timestamp", "ts_recv"]),
        ("lseg-time-and-sales", "polygon-trades", ["Exch Time", "participant_timestamp"]),
        ("pair-csv", "binance-trades", ["exchange_time", "column 5"]),
    ],
)
def test_like_is_compared_with_like(first, second, clocks):
    tape = read([source(first, vendor="a"), source(second, "b.csv", "b")])
    assert [each.plan.describe()["time"] for each in tape.inputs] == clocks


def test_two_clocks_of_one_file_are_compared(tmp_path):
    (path := tmp_path / "a.csv").write_text(BY_LAYOUT["tardis-csv"].text(3))
    report = reconcile([f"a={path}", f"b={path}"], time={"a": "timestamp", "b": "local_timestamp"})
    assert report.pairs["a", "b"]["median_ns"] == 456_000
    assert any("event time" in each.message and "receive time" in each.message for each in report.findings)
    with pytest.raises(ValueError, match="given twice, on the same clock"):
        reconcile([f"a={path}", f"b={path}"])


def test_generic_turns_a_layout_off():
    plan = read(source("pair-csv"), layout="generic").inputs[0].plan
    assert (plan.layout, plan.clock.capture) == ("generic", None)


def test_a_row_counter_is_no_key_and_a_doubt_is_reported():
    plan = upload(f"id,time,timestamp\n1,{MS},{NS}\n2,{MS},{NS}\n").inputs[0].plan
    assert not plan.key
    assert [guess.split()[0] for guess in plan.guesses] == ["id"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('format = 2\nname = "a"\n', "format = 1"),
        ('format = 1\nname = "a"\n', "clocks"),
        ('format = 1\nname = "a"\nids = "a"\n[[clocks]]\ncolumn = "t"\n', "'ids' is none of"),
        ('format = 1\nname = "a"\nvenue_names = "../fix-log"\n[[clocks]]\ncolumn = "t"\n', "none of bloomberg"),
        ('format = 1\nname = "a"\n[[clocks]]\ncolumn = "t"\nzone = "Mars"\n', "zone"),
        ('format = 1\nname = "a"\n[[clocks]]\ncolumn = 3\n', "type str"),
        ('format = 1\nname = "a"\nfile_names = "*a*a*a*a"\n[[clocks]]\ncolumn = "t"\n', "wildcards"),
        ("no-such-layout", "tardis-csv"),
    ],
)
def test_a_bad_layout_is_refused_in_a_sentence(text, problem):
    with pytest.raises(SettingError, match=problem):
        upload(f"t\n{NS}\n", layout=text)


@pytest.mark.parametrize("layout", ["binance-trades", "lobster-messages", "kraken-trades"])
@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "Daily export\nMade,2023-11-15 09:00\n\n" + text,
        lambda text: text.replace("\n", ",\r\n"),
        lambda text: "sep=;\n" + text.replace(",", ";").replace(".", ","),
    ],
)
def test_a_layout_with_no_header_survives_being_saved_again(layout, resave):
    sample = BY_LAYOUT[layout]
    tape = upload(resave(sample.text(3)), sample.file.replace(".csv", " (1).csv"))
    assert (stamps(tape), rejected_lines(tape), tape.inputs[0].plan.symbol) == ([sample.ns] * 3, [], sample.symbol)


def test_a_vendor_column_added_to_a_layout_names_the_vendors():
    sample = BY_LAYOUT["tardis-csv"]
    assert upload(f"{sample.header},vendor\n{sample.row},x\n{sample.row},y\n").vendors == ("x", "y")


@pytest.mark.parametrize("layout", [name for name in BY_LAYOUT if re.search("quotes|bbo|histdata", name)])
def test_a_layout_of_quotes_reads_both_sides(layout):
    amounts = read(source(layout)).blocks[0].amounts
    assert [as_floats(amounts[side].read())[0] for side in ("bid", "ask")] == [1.1, 1.2]
