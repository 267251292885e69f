"""Arrow's buffers are read directly, and must give what Polars would."""

import subprocess
import sys
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.feeds import helpers
from tsrecon import reconcile
from tsrecon.engine.spool import Spool
from tsrecon.feeds.formats import parquet
from tsrecon.feeds.formats.frames import as_series, series_cells
from tsrecon.feeds.formats.typed import table_cells
from tsrecon.feeds.sources import MemorySource

T0 = 1_700_000_000_000_000_000
TEXTS = st.sampled_from(["", "A", "BRK B", "2024-03-01T14:30:00.5Z", "7", " padded", "é", "tab\t"])
STAMPS = [pa.timestamp(unit, zone) for unit in ("s", "ms", "us", "ns") for zone in (None, "Asia/Tokyo")]
VALUES = {
    pa.int8(): st.integers(-1, 127),
    pa.uint16(): st.integers(0, 2**16 - 1),
    pa.int64(): st.integers(-1, 2**63 - 1),
    pa.uint64(): st.sampled_from([0, 7, 2**63 - 1, 2**63]),
    pa.float64(): st.sampled_from([0.0, -0.0, 27.24, 1e-5, -1.5, float("nan"), 100.0]),
    pa.string(): TEXTS,
    pa.large_string(): TEXTS,
    pa.dictionary(pa.int32(), pa.string()): TEXTS,
    **dict.fromkeys(STAMPS, st.integers(-1, 2 * 10**9)),
}


@st.composite
def columns(draw):
    kind = draw(st.sampled_from(list(VALUES)))
    pieces = draw(st.lists(st.lists(VALUES[kind] | st.none(), min_size=2, max_size=11), min_size=1, max_size=2))
    return pa.chunked_array([pa.array(piece, kind)[draw(st.integers(0, len(piece) - 1)) :] for piece in pieces])


@settings(max_examples=150)
@given(columns())
def test_a_column_gives_the_same_cells_as_through_polars(column):
    def facts(cells):
        return cells.texts(), cells.reading, cells.flags, cells.is_wall_clock

    table, last = pa.table({"a": column}), np.array([len(column) - 1])
    expected = series_cells(as_series("a", column))
    assert facts(table_cells("a", table, [0], None)[0]) == facts(expected)
    assert facts(table_cells("a", table, [0], last)[0]) == facts(expected.take(last))


@pytest.mark.parametrize(
    "column",
    [
        pa.DictionaryArray.from_arrays(pa.array([0, 2], pa.int32()), ["A", "B"], safe=False),
        pa.DictionaryArray.from_arrays(pa.array([0, -1], pa.int32()), ["A", "B"], safe=False),
        pa.StringArray.from_buffers(2, pa.py_buffer(np.array([0, 9, 2], np.int32)), pa.py_buffer(b"AB")),
    ],
    ids=["past the dictionary", "before it", "past the text"],
)
def test_a_column_that_points_outside_its_values_is_damaged(column):
    with pytest.raises(ValueError, match="'symbol' is damaged"):
        table_cells("a", pa.table({"symbol": column}), [0], None)


def test_a_parquet_column_that_would_spell_out_to_gigabytes_is_refused(tmp_path):
    symbols = pa.DictionaryArray.from_arrays(pa.array([0] + [1] * 60_000, pa.int32()), ["A", "x" * 10_000])
    pq.write_table(pa.table({"ts": [T0] * len(symbols), "symbol": symbols}), tmp_path / "a.parquet", store_schema=False)
    with pytest.raises(ValueError, match="far too much text"):
        reconcile([tmp_path / "a.parquet"])


def test_a_dotted_name_is_not_taken_for_a_field_of_another_column(tmp_path):
    table = pa.table({"trade": [{"time": 1}, {"time": 2}], "trade.time": [T0, T0 + 1]})
    pq.write_table(table, tmp_path / "a.parquet")
    assert reconcile([tmp_path / "a.parquet"], time="trade.time").tape.span_ns() == (T0, T0 + 1)


def test_empty_row_groups_hold_no_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "CHUNK_ROWS", 2)
    table = pa.table({"ts": [T0 + n for n in range(6)], "symbol": list("ABABAB")})
    with pq.ParquetWriter(tmp_path / "a.parquet", table.schema) as writer:
        for part in (table[:0], table[:3], table[:0], table[3:], table[:0]):
            writer.write_table(part)
    assert helpers.stamps(helpers.read([tmp_path / "a.parquet"])) == table["ts"].to_pylist()


def test_common_parquet_is_audited_without_polars_or_pandas(tmp_path):
    stamps = pa.array([T0 + n for n in range(300)], pa.timestamp("ns", "UTC"))
    table = pa.table({"ts": stamps, "symbol": ["A", None, "B"] * 100, "trade_id": range(300), "price": [1.5] * 300})
    pq.write_table(table, tmp_path / "a.parquet")
    code = "import sys, tsrecon; tsrecon.reconcile(sys.argv[1:]); print({'polars', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.parquet"], text=True) == "set()\n"


@settings(max_examples=40)
@given(
    group_rows=st.integers(20, 320),
    coded=st.sets(st.sampled_from(["ts", "symbol", "price"])),
    chunk_rows=st.sampled_from([50, 150, 1000]),
    options=st.fixed_dictionaries({"use_dictionary": st.booleans(), "store_schema": st.booleans()}),
    is_sliced=st.booleans(),
)
def test_parquet_rows_are_the_same_in_any_groups_and_encodings(group_rows, coded, chunk_rows, options, is_sliced):
    values = {
        "ts": [T0 + n for n in range(300)],
        "symbol": [None if n % 7 == 0 else f"S{n // 40 + n % 3}" for n in range(300)],
        "price": [f"{n % 11}.5" for n in range(300)],
    }
    arrays = {name: pa.array(own).dictionary_encode() if name in coded else own for name, own in values.items()}
    pq.write_table(pa.table(arrays), sink := pa.BufferOutputStream(), row_group_size=group_rows, **options)
    with patch.multiple(parquet, CHUNK_ROWS=chunk_rows, MAX_GROUP_ROWS=100 if is_sliced else 1000):
        table = parquet.parquet_table(MemorySource("a", sink.getvalue().to_pybytes()))
        scans = [chunk.scan([0, 1, 2]).cells for chunk in table.chunks(Spool(2**30))]
    for position, own in enumerate(values.values()):
        texts = [str(value or "") for value in own]
        assert table.head().scan([position]).cells[0].texts() == texts[:200]
        assert [text for cells in scans for text in cells[position].texts()] == texts


@pytest.mark.parametrize("count", [37, 237])
def test_a_column_with_fewer_rows_than_its_file_declares_is_refused(count):
    def written(rows):
        pq.write_table(pa.table({"ts": range(T0, T0 + rows)}), sink := pa.BufferOutputStream())
        return sink.getvalue().to_pybytes()

    def as_thrift(rows):
        """A field of 64 bits that follows the field before it, in Thrift's compact protocol."""
        return b"\x16" + (bytes([2 * rows]) if rows < 64 else bytes([2 * rows % 128 + 128, 2 * rows // 128]))

    data = written(count).replace(as_thrift(count), as_thrift(count + 1))
    assert pq.read_metadata(pa.BufferReader(data)).num_rows == count + 1
    with pytest.raises(ValueError, match="cannot be read to its end"):
        reconcile([MemorySource("a.parquet", data)])


def test_text_that_is_not_utf_8_stands_as_its_bytes():
    column = pa.array([b"A\xffB"]).view(pa.string())
    assert table_cells("a", pa.table({"id": column}), [0], None)[0].texts() == ["0x41ff42"]


def test_each_symbol_has_its_own_most_decimal_places_whichever_block_shows_them(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "CHUNK_ROWS", 2)
    table = pa.table({"ts": range(T0, T0 + 4), "symbol": list("ABAB"), "price": [1.125, 2.5, 1.5, 2.25]})
    pq.write_table(table, tmp_path / "a.parquet", row_group_size=2)
    assert helpers.read([tmp_path / "a.parquet"]).lanes.decimal_places["price"].tolist() == [3, 2]
