"""Writing frames as CSV and Parquet."""

import errno
import io

import polars as pl
import pytest

from tsrecon.export import csv_cells
from tsrecon.export.tables import write_csv, write_parquet

LONG = "longer than a view "


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("a,b", '"a,b"'),
        ("twelve byte,", '"twelve byte,"'),
        ('a"', '"a"""'),
        ("a\rb", '"a\rb"'),
        (f"a\n{LONG}", f'"a\n{LONG}"'),
        (f"{LONG},", f'"{LONG},"'),
        (f"in a buffer, {LONG}", f'"in a buffer, {LONG}"'),
        ("", '""'),
        (None, ""),
        ("=1", "'=1"),
        (f"@{LONG}", f"'@{LONG}"),
        ("-1.5", "-1.5"),
    ],
)
def test_one_odd_cell_of_a_long_frame_is_quoted_or_made_inert(text, written, monkeypatch):
    monkeypatch.setattr(csv_cells, "SMALL_ROWS", 0)
    file = io.BytesIO()
    write_csv([pl.DataFrame({"text": ["skipped", "a", text], "n": [0, 1, 2]}).slice(1)], file)
    assert file.getvalue().decode() == f"text,n\na,1\n{written},2\n"


def test_parquet_has_the_same_bytes_however_the_table_is_cut():
    table, files = pl.select(n=pl.int_range(300_000)), (io.BytesIO(), io.BytesIO())
    write_parquet(table.iter_slices(30_001), files[0])
    write_parquet([table.clear(), table], files[1])
    assert files[0].getvalue() == files[1].getvalue()
    assert pl.read_parquet(files[0].getvalue()).equals(table)


def test_a_full_disk_stops_an_endless_table():
    def endless():
        while True:
            yield pl.select(n=pl.int_range(100_000))

    class FullDisk(io.RawIOBase):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space left"):
        write_parquet(endless(), FullDisk())


def test_an_error_in_making_a_frame_reaches_the_caller():
    def interrupted():
        yield pl.select(n=1)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_parquet(interrupted(), io.BytesIO())
