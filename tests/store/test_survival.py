"""Kills, a full disk, crowds, backups, and a store that the first release wrote."""

import io
import json
import os
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pypdf import PdfReader

from tests.conftest import ROOT
from tests.history.tools import dots
from tests.store.tools import ANALYST, REVIEWER, accepting, audited, contents, feed, reviewed, sql
from tsrecon.cli import main
from tsrecon.export.fingerprint import hash_of_result
from tsrecon.store.backup import restore
from tsrecon.store.compare import comparison
from tsrecon.store.database import STORE_FORMAT, StoreError, reading
from tsrecon.store.escalations import escalations_of
from tsrecon.store.gaps import Gap
from tsrecon.store.review import decisions_of
from tsrecon.store.saved import Store
from tsrecon.store.trail import Person

KEPT_STORES = sorted((Path(__file__).parent / "kept").glob("*.zip"))


def saver(*words):
    command = [sys.executable, "-m", "tests.store.saver", *map(str, words)]
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True, timeout=300).stdout


def test_fifty_kills_lose_no_confirmed_run_and_leave_no_half_saved_one(store, report):
    confirmed = saver("kill_savers").split()
    runs = store.runs()
    assert len(confirmed) >= 50
    assert set(confirmed) <= {run.title for run in runs}
    assert all(run.has_inputs and run.preparer for run in runs)
    assert store.faults() == []
    for partial in store.folder.glob("inputs/*.part"):
        os.utime(partial, (0, 0))
    store.save(report, ANALYST)
    assert list(store.folder.glob("inputs/*.part")) == []


@pytest.mark.parametrize("input_size", [10**7, 10], ids=["in an input", "in the database"])
def test_a_full_disk_leaves_the_store_as_it_was(store, report, input_size):
    run = store.save(report, ANALYST)
    before = contents(store.folder / "inputs")
    said = saver("fill_disk", (store.folder / "runs.sqlite").stat().st_size + 8192, input_size)
    assert "free space" in said
    assert [store.run(each.id) for each in store.runs()] == [run]
    assert contents(store.folder / "inputs") == before


def test_eight_processes_saving_at_once_lose_nothing(store):
    saver("save_at_once")
    assert sorted(run.title for run in store.runs()) == [f"{one}.{each}" for one in range(8) for each in range(3)]
    assert store.faults() == []


def test_eight_visitors_save_the_same_files_and_only_one_of_eight_signs(store, report):
    def sign(number):
        try:
            return reviewed(store, runs[0].id, Person(f"reviewer {number}"), "signed", accepting(runs[0])).status
        except StoreError as error:
            return str(error)[:27]

    with ThreadPoolExecutor(8) as pool:
        runs = list(pool.map(lambda number: store.save(report, Person(f"analyst {number}")), range(8)))
        assert sorted(pool.map(sign, range(8))) == ["This run was already signed"] * 7 + ["signed"]
    assert {run.preparer.person for run in store.runs()} == {f"analyst {number}" for number in range(8)}
    assert (len(contents(store.folder / "inputs")), store.faults()) == (2, [])


@pytest.fixture
def backup(store, report, tmp_path):
    run = store.save(report, ANALYST)
    reviewed(store, run.id, REVIEWER, "signed", accepting(run))
    store.remove_inputs(store.save(audited(1), ANALYST).id, REVIEWER, "Not needed.")
    (store.folder / "profiles").mkdir()
    (store.folder / "profiles" / "mine.toml").write_text("# mine")
    assert main(["backup", str(tmp_path / "backup.zip")]) == 0
    return tmp_path / "backup.zip"


def test_a_restored_backup_is_the_same_store(store, backup, tmp_path):
    assert main(["restore", str(backup), "--data-dir", str(tmp_path / "new")]) == 0
    new = Store(tmp_path / "new")
    assert [new.run(run.id) for run in new.runs()] == [store.run(run.id) for run in store.runs()]
    for folder in ("inputs", "profiles"):
        assert contents(new.folder / folder) == contents(store.folder / folder)
    assert {path.stat().st_mode & 0o077 for path in [backup, *new.folder.rglob("*")]} == {0}


def test_restore_never_overwrites_runs(store, backup, capsys):
    before = contents(store.folder)
    assert main(["restore", str(backup)]) == 2
    assert "already holds saved runs" in capsys.readouterr().err
    assert contents(store.folder) == before


@pytest.mark.parametrize("harm", ["is damaged", "is not a backup", "newer tsrecon"])
def test_a_bad_backup_restores_nothing(store, backup, tmp_path, harm):
    if harm == "is damaged":
        backup.write_bytes(backup.read_bytes()[:200] + b"????" + backup.read_bytes()[204:])
    elif harm == "is not a backup":
        with zipfile.ZipFile(backup, "a") as archive:
            archive.writestr("../../x", "x")
    else:
        sql(store, "PRAGMA user_version = 99")
        with zipfile.ZipFile(backup, "w") as archive:
            archive.write(store.folder / "runs.sqlite", "runs.sqlite")
    with pytest.raises(StoreError, match=harm):
        restore(Store(tmp_path / "a" / "b"), backup)
    assert list(contents(tmp_path)) == [Path("backup.zip")]


def test_a_backup_names_a_lost_input_and_keeps_the_rest(store, backup, capsys):
    lost = store.held_inputs()[0]
    store.inputs.discard(lost)
    assert main(["backup", str(backup)]) == 1
    assert lost in capsys.readouterr().out
    assert "runs.sqlite" in zipfile.ZipFile(backup).namelist()


def test_a_store_of_every_format_is_kept():
    assert [path.name for path in KEPT_STORES] == [f"format-{number}.zip" for number in range(1, STORE_FORMAT + 1)]


@pytest.mark.parametrize("kept", KEPT_STORES, ids=lambda path: path.stem)
def test_a_store_of_every_release_opens_whole(store, kept):
    restore(store, kept)
    waiting, returned, signed = (store.run(run.id) for run in store.runs())
    assert store.faults() == []
    assert [run.status for run in (waiting, returned, signed)] == ["awaiting review", "returned", "signed"]
    assert (signed.preparer.person, signed.signoff.review.person) == (ANALYST.name, REVIEWER.name)
    assert signed.signoff.review.result_hash == hash_of_result(signed.result)
    assert (decisions_of(signed)[1].action, waiting.supersedes, returned.has_inputs) == ("accepted", signed.id, False)
    assert "skew" in {section.topic for section in signed.document.charts if section.figures}
    assert REVIEWER.name in PdfReader(io.BytesIO(returned.pdf())).pages[0].extract_text()
    assert dots(store, "Median skew against alpha", "bravo") == [(0, 6.0), (1, 1.0)]
    assert comparison(signed, waiting).answer == "The runs audit the same inputs, and differ in 1 setting."
    # A later engine may add figures, and so reach another hash. The planted skew it must still find.
    assert feed(6_000_000) in contents(store.folder / "inputs").values()
    assert store.recompute(signed).pairs["alpha", "bravo"]["median_ns"] == signed.result["pairs"][0]["median_ns"]
    assert reviewed(store, waiting.id, REVIEWER, "signed", accepting(waiting)).faults() == []


@pytest.mark.parametrize("kept", KEPT_STORES[:2], ids=lambda path: path.stem)
def test_asking_an_older_store_changes_no_byte_and_a_killed_migration_loses_nothing(store, kept, capsys):
    restore(store, kept)
    before, runs = contents(store.folder), [store.run(run.id) for run in store.runs()]
    assert main(["history", "--vendor", "bravo", "--beyond", "999us", "--json"]) == 0
    found = map(json.loads, capsys.readouterr().out.splitlines())
    assert [(each["day"], each["status"], each["widest_skew_ns"]) for each in found] == [
        ("2025-03-03", "awaiting review", 6_000_000),
        ("2025-03-04", "returned", 1_000_000),
    ]
    assert main(["history", "--beyond", "6ms"]) == 0 and "on none of" in capsys.readouterr().out
    assert contents(store.folder) == before

    def format_now():
        with reading(store.folder) as database:
            return database.execute("PRAGMA user_version").fetchone()[0]

    was = format_now()
    assert int(saver("kill_migrations")) >= 5
    assert (format_now(), [store.run(run.id) for run in store.runs()]) == (was, runs)
    store.add_gap(Gap("file", "nightly", "2025-03-05", is_closed=True, reason="A holiday"))
    assert (format_now(), [store.run(run.id) for run in store.runs()], store.faults()) == (STORE_FORMAT, runs, [])


def test_a_store_of_format_3_keeps_its_escalations_and_closed_days(store):
    restore(store, KEPT_STORES[2])
    (escalation,) = escalations_of(store.runs())
    assert [act.comment for act in escalation.acts] == ["Ask bravo.", "Ticket 7.", "A half day."] and escalation.closing
    assert [(gap.day, gap.is_closed) for gap in store.gaps()] == [("2025-04-18", True)]
