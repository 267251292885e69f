"""However a run ends, its status is not that of a fail, and it leaves nothing half written."""

import os
import signal
import subprocess
import sys

import polars as pl
import pytest

from tests.conftest import ROOT
from tests.store.tools import feed
from tsrecon.cli import main
from tsrecon.export import files

CUT_WHILE_MAPPED = """
import os, sys
from tsrecon.cli import main
from tsrecon.feeds.sources.file import FileSource

def cut_after_mapping(self, offset, size, piece=FileSource.piece):
    mapped = piece(self, offset, size)
    os.truncate(self.path, 0)
    mapped.sum()

FileSource.piece = cut_after_mapping
sys.exit(main(["audit", sys.argv[1]]))
"""
KILLED_WHILE_WRITING = """
import os, pathlib, sys
from tsrecon.export.files import writing

with writing(pathlib.Path(sys.argv[1])) as file:
    file.write(b"half")
    file.flush()
    os.kill(os.getpid(), 9)
"""


def python(script, path):
    return subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, cwd=ROOT, timeout=60)


def test_a_mapped_file_that_is_cut_short_is_named_as_changed(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(feed())
    ended = python(CUT_WHILE_MAPPED, path)
    assert (ended.returncode, ended.stdout) == (2, "")
    assert ended.stderr == "tsrecon: a.csv: the file has changed since it was read. Audit it again.\n"


def test_a_killed_export_leaves_only_the_earlier_file(tmp_path):
    (path := tmp_path / "ticks.csv").write_text("earlier")
    assert python(KILLED_WHILE_WRITING, path).returncode == -signal.SIGKILL
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("ticks.csv", "earlier")]


def test_where_a_part_needs_a_name_the_next_write_removes_a_dead_ones(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    alive = f".ticks.csv.{os.getppid()}.part"
    for name in (f".ticks.csv.{2**30}.part", alive):
        (tmp_path / name).touch()
    with files.writing(tmp_path / "ticks.csv") as file:
        file.write(b"whole")
    assert sorted(each.name for each in tmp_path.iterdir()) == [alive, "ticks.csv"]


@pytest.mark.parametrize("error", [pl.exceptions.PanicException("password=hunter2"), KeyError("x"), MemoryError()])
def test_a_crash_is_one_sentence_and_status_2(error, monkeypatch, capsys):
    def crash(*_, **__):
        raise error

    monkeypatch.setattr("tsrecon.cli.commands.audit.reconcile", crash)
    assert main(["audit", "a.csv"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("tsrecon: ") and "hunter2" not in line
