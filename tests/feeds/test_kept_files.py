"""A small file is kept with the run, so its rows can be shown whatever becomes of it."""

from contextlib import nullcontext

import pytest

from tests.feeds import helpers
from tsrecon.feeds.sources.file import mapping_files


@pytest.mark.parametrize("way", [mapping_files, nullcontext])
def test_a_row_is_as_it_was_read_after_the_file_is_written_over(way, tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(b"timestamp,symbol\n1700000000,A\n")
    with way():
        (block,) = helpers.read([path]).blocks
    with path.open("r+b") as file:
        file.write(b"timestamp,symbol\n1800000000,B\n")
    assert block.chunk.row_text(0) == "1700000000,A"
