"""Each quick way through a column gives what the standard library, or the text of the same values, gives."""

import csv
import gzip
import io
import random
from decimal import Decimal
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.feeds.helpers import read, stamps, symbols, upload
from tsrecon.engine.kernels import compiling
from tsrecon.engine.spool import Spool
from tsrecon.errors import FeedError
from tsrecon.feeds.cells import NO_DIGITS, Cells
from tsrecon.feeds.formats import open_tables
from tsrecon.feeds.formats.delimited import TextChunk
from tsrecon.feeds.formats.frames import series_cells
from tsrecon.feeds.number_cells import NumberCells
from tsrecon.feeds.parse.decimals import is_unreadable, parse_decimals
from tsrecon.feeds.parse.keys import fingerprints
from tsrecon.feeds.plan.clock import Clock, parse_clock
from tsrecon.feeds.sources import MemorySource
from tsrecon.settings.feed import FeedSettings
from tsrecon.stamps import forms
from tsrecon.stamps.grammar import parse_stamp
from tsrecon.tape.reading import read_other_clock


def one_by_one(texts, mode):
    parsed = [parse_stamp(text.encode(), 0, len(text), mode) for text in texts]
    return [(ns, form & forms.STATUS_MASK, form >> forms.TIER_SHIFT & forms.TIER_MASK) for ns, form in parsed]


def as_column(cells, clock):
    parsed = parse_clock(clock, {0: cells})
    return list(zip(parsed.ns.tolist(), parsed.statuses.tolist(), parsed.tiers.tolist(), strict=True))


@given(
    st.lists(st.text("0123456789", max_size=20) | st.text("09./:e-", max_size=21), min_size=1, max_size=3),
    st.booleans(),
)
def test_plain_numbers_are_those_that_int_reads(texts, is_compiled):
    digits = [text.replace(".", "", 1) for text in texts]
    with compiling(is_compiled):
        numbers = Cells.of(texts).numbers()
    if all(
        not text or (each.isdigit() and len(each) < 20 and int(each) < 2**63)
        for text, each in zip(texts, digits, strict=True)
    ):
        assert numbers.digits.tolist() == [int(each or NO_DIGITS) for each in digits]
        assert numbers.places.tolist() == [len(text.partition(".")[2]) for text in texts]
    else:
        assert numbers is None


@pytest.mark.parametrize(
    "model",
    [
        "2023-11-14T14:30:07.250Z",
        "2023-11-14 14:30:07.123456789-05:00",
        "2023.11.14D14:30:07",
        "2023-11-14 14:30:07:250",
        "2023-11-14 04:30:07.5 PM",
        "2023-02-30T14:30:07.250Z",
        "2262-04-11T23:47:16.850Z",
        "14 March 2023:09:00",
        "1699972200.014",
        "1699972200014548812",
        "4102444799",
        "0172799.50",
    ],
)
def test_a_stamp_reads_the_same_whatever_its_neighbours(model, both_ways):
    changed = [model[:at] + char + model[at + 1 :] for at in range(len(model)) for char in "069.:"]
    for clock, flags in ((Clock(0), 0), (Clock(0, unit="s", date="2023-11-14"), forms.HAS_DATE)):
        mode = forms.READING_OF_UNIT[clock.unit] | flags
        for other in changed:
            texts = [model, other, "", model, "0", model]
            assert as_column(Cells.of(texts), clock) == one_by_one(texts, mode)


def test_a_busy_column_is_read_by_its_minutes(both_ways):
    texts = [f"2023-11-14T22:{13 + n // 600}:{n // 10 % 60:02}.{n % 10}Z" for n in range(1500)]
    ns = [each[0] for each in as_column(Cells.of(texts), Clock(0))]
    assert ns == [1_699_999_980 * 10**9 + n * 10**8 for n in range(1500)]


@pytest.mark.parametrize(
    "series",
    [
        pl.Series([0, 7, None, 10**17 - 1]),
        pl.Series([10**17, 10**18 - 1]),
        pl.Series([None, 2**63 - 1]),
        pl.Series([1_699_972_200_014, None, 1_699_972_200_015]),
        pl.Series([1_699_972_200, 0, 1_699_972_201], dtype=pl.UInt32),
        pl.Series([27.24, 100.0, None, 0.0, 0.0001, 1.234, 99_999.123456]),
        pl.Series([1_699_972_200.25, 1_699_972_201.75]),
        pl.Series([Decimal("27.2400"), None, Decimal("0.0005"), Decimal("0.0000")]),
    ],
)
def test_typed_numbers_count_as_their_text(series, both_ways):
    texts = series.cast(pl.String).fill_null("").to_list()
    typed = series_cells(series)
    # A sign makes the other column go through the whole grammar.
    text = Cells.of([*texts, "-1"])
    assert isinstance(typed, NumberCells)
    assert typed.texts() == texts
    assert parse_decimals(typed).tolist() == parse_decimals(text).tolist()[:-1]
    assert is_unreadable(typed, parse_decimals(typed)).tolist() == [len(each) == 18 for each in texts]
    assert np.array_equal(fingerprints([typed, typed]), np.array(fingerprints([text, text]))[:, :-1])
    assert as_column(typed, Clock(0)) == one_by_one(texts, forms.AS_ANYTHING | typed.flags)
    assert typed.is_in(["0", "", "1.234"]).tolist() == [each in ("0", "", "1.234") for each in texts]


@given(st.lists(st.floats(allow_nan=False) | st.decimals(0, 10**7, places=5).map(float), max_size=3), st.booleans())
def test_floats_keep_their_shortest_spelling(values, is_compiled):
    series = pl.Series(values, dtype=pl.Float64)
    with compiling(is_compiled):
        assert series_cells(series).texts() == series.cast(pl.String).to_list()


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_rows_split_as_the_csv_module_splits_them(ending, both_ways):
    choose = random.Random(1).choice
    fields = ["", "7", " padded ", "a,b", 'say "so"', "x" * 63, "y" * 130]
    # The first rows are long and the rest short, so that the room which they suggest is too little.
    rows = [[str(n), *(choose(fields if n < 300 else fields[:2]) for _ in range(3))] for n in range(4000)]
    file = io.StringIO(newline="")
    for row in [["timestamp", "symbol", "price", "size"], *rows]:
        csv.writer(file, lineterminator=ending, quoting=choose([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])).writerow(row)
    (table,) = open_tables(MemorySource("a.csv", file.getvalue().encode()), FeedSettings())
    scan = next(table.chunks(Spool(2**30))).scan(range(4))
    assert scan.faults is None
    assert [cells.texts() for cells in scan.cells] == [[row[at].strip() for row in rows] for at in range(4)]


@pytest.mark.parametrize("first_stamp", ["1700000000", "never"])
def test_a_second_clock_needs_no_second_reading(first_stamp, monkeypatch):
    events = [first_stamp, *(str(1_700_000_001 + n) for n in range(9))]
    rows = [f"{event},{1_700_000_100 + n},A\n" for n, event in enumerate(events)]
    tape = upload("".join(["exchange_time,receive_time,symbol\n", *rows]), time="exchange_time")
    (input,) = tape.inputs
    monkeypatch.delattr(TextChunk, "cells")
    ((_, ns, has_stamp),) = read_other_clock(tape, input, input.plan.clock_taken_at("receive"))
    assert ns.tolist() == [(1_700_000_100 + n) * 10**9 for n, event in enumerate(events) if event != "never"]
    assert has_stamp.all()


def test_the_dates_of_rows_left_out_do_not_decide_a_second_clocks_order():
    rows = ["never,01/13/2023 10:00:00Z,A", "1700000000,14/01/2023 10:00:00Z,A", "1700000001,14/01/2023 10:00:01Z,A"]
    tape = upload("\n".join(["exchange_time,receive_time,symbol", *rows, ""]), time="exchange_time")
    (input,) = tape.inputs
    ((_, ns, _),) = read_other_clock(tape, input, input.plan.clock_taken_at("receive"))
    assert ns.tolist() == [1_673_690_400 * 10**9, 1_673_690_401 * 10**9]


@pytest.mark.parametrize("threads", ["1", "4"])
def test_files_unpacked_side_by_side_keep_their_order_and_their_errors(threads, monkeypatch):
    monkeypatch.setenv("TSRECON_THREADS", threads)
    packed = [gzip.compress(f"timestamp,symbol\n{1_700_000_000 - n},A\n".encode()) for n in range(6)]
    sources = [MemorySource(f"{name}.csv.gz", data, vendor=name) for name, data in zip("abcdef", packed, strict=True)]
    assert stamps(read(sources)) == [(1_700_000_000 - n) * 10**9 for n in range(6)]
    # The cut lies beyond the start that is read to recognise the file.
    long = gzip.compress(b"timestamp,symbol\n" + b"1700000000,A\n" * 250_000, 1)
    with pytest.raises(FeedError, match=r"cut\.csv\.gz.*cannot be read to its end"):
        read([*sources, MemorySource("cut.csv.gz", long[:-20], vendor="cut")])


def test_a_second_point_makes_no_number_wherever_the_two_stand(both_ways):
    for first, second in combinations(range(18), 2):
        text = "".join("." if place in (first, second) else "1" for place in range(18))
        # The cells after it leave room to read it a word at a time.
        assert Cells.of([text, "1" * 9]).numbers() is None, text


def test_tabs_around_a_field_are_trimmed_as_spaces_are(both_ways):
    tape = upload("timestamp,symbol\n" + "1700000000,\tA\n1700000001,B\t\n" * 10)
    assert symbols(tape) == ["A", "B"] * 10
