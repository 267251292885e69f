"""The long tables' columns, against the standard library."""

import csv
import io
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tsrecon import reconcile
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.sources import MemorySource
from tsrecon.tape.formatting import numbered_series, utc_series
from tsrecon.tape.strings import cell_series


@settings(max_examples=30)
@given(st.lists(st.integers(-(2**63) + 1, 2**63 - 1) | st.integers(-(10**15), 10**15)))
def test_any_instants_are_spelled_as_datetime_spells_them(stamps_ns):
    seconds = (datetime(1970, 1, 1) + timedelta(seconds=ns // 10**9) for ns in stamps_ns)
    expected = [f"{each.isoformat()}.{ns % 10**9:09}Z" for each, ns in zip(seconds, stamps_ns, strict=True)]
    assert utc_series(np.array(stamps_ns, np.int64)).to_list() == expected


def test_text_comes_back_as_a_csv_reader_gives_it_and_in_time_order():
    for odd in ('a"b', "é", "a,b", ""):
        file, keys = io.StringIO(), ["k1", odd, "k3"]
        rows = [(1_741_012_200_000_000_009 - place, "X", key) for place, key in enumerate(keys)]
        csv.writer(file).writerows([("timestamp", "symbol", "trade_id"), *rows])
        (ticks,) = reconcile([MemorySource("a.csv", file.getvalue().encode())], key="trade_id").tick_frames()
        assert ticks["event_key"].to_list() == [key or None for key in reversed(keys)]
        assert ticks["tick_id"].to_list() == ["a.csv:4", "a.csv:3", "a.csv:2"]


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 10**16 - 1) | st.sampled_from([9, 10, 10**8 - 1, 10**8]))))
def test_any_line_number_follows_its_label(rows):
    labels = ["é:", "8 bytes:", "a longer name.csv:"]
    codes, numbers = np.array(rows, np.int64).reshape(-1, 2).T.copy()
    expected = pl.Series([f"{labels[code]}{number}" for code, number in rows], dtype=pl.String)
    assert (numbered_series(labels, codes, numbers) == expected).all()


@pytest.mark.parametrize("last", ["z", "é"])
def test_cells_of_any_length_go_to_their_rows(last):
    pieces = [["", "abcdefghijklmnopq"[:size] + last, "a"] for size in range(18)] + [
        [last * size] for size in range(14)
    ]
    texts = [text for piece in pieces for text in piece]
    rows = np.split(np.arange(len(texts))[::-1].copy(), np.cumsum([len(piece) for piece in pieces], dtype=int))
    column = cell_series(len(texts) + 1, zip(map(Cells.of, pieces), rows, strict=False))
    expected = [*(text or None for text in reversed(texts)), None]
    assert column.to_list() == expected
    assert column.equals(pl.Series(expected, dtype=pl.String))
