import hashlib
import os
import sqlite3
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.store.tools import ANALYST, REVIEWER, accepting, audited, contents, feed, reviewed, sql
from tsrecon import Tick, TsreconError, reconcile
from tsrecon.charts.model import Axis, HeatMap, Plot, Rule, Section, Series, Table
from tsrecon.cli import main
from tsrecon.export.document import Document
from tsrecon.export.fingerprint import result_hash
from tsrecon.export.reports import report_bytes
from tsrecon.store.compare import comparison
from tsrecon.store.database import StoreError
from tsrecon.store.document import document_from_json, document_to_json
from tsrecon.store.runs import matching
from tsrecon.store.saved import Store


def stored(store):
    return sorted(path.name for path in (store.folder / "inputs").iterdir())


def hashes(*feeds):
    return sorted(hashlib.sha256(each).hexdigest() for each in feeds)


def test_a_run_reopens_with_its_result_and_rows(store, report):
    run = Store(store.folder).run(store.save(report, ANALYST).id)
    assert (run.day, run.title, run.verdict, run.status) == ("2025-03-03", "alpha, bravo", "fail", "awaiting review")
    assert run.result["pairs"][0]["median_ns"] == 6_000_000
    assert run.faults() == []
    again = store.recompute(run)
    assert result_hash(again) == run.signoff.result_hash
    assert again.skew_observations["skew_ns"].tolist() == [6_000_000] * 40


def test_an_input_is_stored_once_and_privately(tmp_path):
    store = Store(tmp_path / "new")
    store.save(audited(1), ANALYST)
    store.save(audited(2), ANALYST)
    assert stored(store) == hashes(feed(0), feed(1), feed(2))
    assert {path.stat().st_mode & 0o077 for path in [store.folder, *store.folder.rglob("*")]} == {0}


def test_looking_creates_nothing(tmp_path):
    assert Store(tmp_path / "new").runs() == []
    assert list(tmp_path.iterdir()) == []


def test_a_second_click_saves_nothing_new(store, report):
    assert store.save(report, ANALYST).id == store.save(report, ANALYST).id
    assert store.save(report, REVIEWER).supersedes is None
    assert len(store.runs()) == 2


def test_only_a_run_that_is_named_is_superseded(store, report):
    first = store.save(report, ANALYST)
    assert store.save(report.revised(max_skew="9ms"), ANALYST).supersedes is None
    second = store.save(report.revised(max_skew="7ms"), ANALYST, supersedes=first.id)
    assert (second.supersedes, second.verdict, store.run(first.id).status) == (first.id, "pass", "superseded")
    with pytest.raises(StoreError, match=f"{second.id} already supersedes"):
        store.save(audited(1), ANALYST, supersedes=first.id)


def test_removing_inputs_is_logged_and_spares_a_shared_file(store):
    first, second = store.save(audited(1), ANALYST), store.save(audited(2), ANALYST)
    removed = store.remove_inputs(first.id, REVIEWER, "licence ended")
    assert stored(store) == hashes(feed(0), feed(2))
    entry = removed.signoff.entries[-1]
    assert (entry.action, entry.person, entry.comment) == ("removed inputs", REVIEWER.name, "licence ended")
    assert sorted(each.sha256 for each in removed.replay_spec.sources) == hashes(feed(0), feed(1))
    assert (removed.result, removed.document.charts, store.faults()) == (first.result, first.document.charts, [])
    assert store.recompute(second).skew_pairs_evaluated == 40
    with pytest.raises(StoreError, match="not stored"):
        store.recompute(removed)


def test_a_damaged_input_is_named_and_a_new_save_mends_it(store, report):
    run = store.save(report, ANALYST)
    store.inputs.path(*hashes(feed(0))).write_bytes(feed(1))
    with pytest.raises(StoreError, match=r"alpha\.csv differs from its hash"):
        store.recompute(run)
    store.save(report, REVIEWER)
    assert store.faults() == []


def test_a_file_that_changed_after_its_audit_is_not_saved(store, tmp_path):
    (tmp_path / "alpha.csv").write_bytes(feed())
    report = reconcile([tmp_path / "alpha.csv"])
    (tmp_path / "alpha.csv").write_bytes(feed(events=41))
    with pytest.raises(TsreconError, match="has changed"):
        store.save(report, ANALYST)
    assert store.runs() == []


def test_records_are_saved_without_inputs(store):
    run = store.save(reconcile([Tick("1", "alpha", "X", 1_700_000_000, "SECONDS")]), ANALYST)
    assert (run.has_inputs, run.day, run.faults()) == (False, "2023-11-14", [])


@pytest.mark.parametrize("name", ["../../x", "<img src=x onerror=alert(1)>", "'); DROP TABLE runs; --"])
def test_a_name_chooses_no_path_and_no_query(tmp_path, name):
    store = Store(tmp_path / "a" / "b")
    run = store.save(audited(vendors=(name, "z")), replace(ANALYST, name=name), name)
    assert (run.title, run.vendors[0], run.preparer.person) == (name, name, name)
    assert {path.name for path in contents(tmp_path)} == {"runs.sqlite", *hashes(feed(0), feed(6_000_000))}
    assert result_hash(store.recompute(run)) == run.signoff.result_hash
    with pytest.raises(StoreError, match="no such saved run"):
        store.run(name)


def test_a_newer_store_is_refused_untouched(store, report):
    run = store.save(report, ANALYST)
    sql(store, "PRAGMA user_version = 99")
    before = contents(store.folder)
    for act in (store.runs, lambda: store.save(audited(1), ANALYST), lambda: store.remove_inputs(run.id, ANALYST, "x")):
        with pytest.raises(StoreError, match="newer tsrecon"):
            act()
    assert contents(store.folder) == before


@pytest.mark.parametrize("change", ["UPDATE trail SET entry = ''", "DELETE FROM trail", "UPDATE runs SET title = ''"])
def test_runs_and_trails_are_append_only(store, report, change):
    store.save(report, ANALYST)
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        sql(store, change)


@settings(max_examples=25)
@given(st.text(), st.lists(st.floats(allow_nan=False), min_size=1), st.integers(-(2**63), 2**63 - 1))
def test_charts_come_back_as_they_were_without_their_way_to_the_rows(text, values, ns):
    series = Series(text, "line", values, [None, *values], "#000000", [text], [])
    axes = Axis(text, dict.fromkeys(values, text)), Axis("is", None, [0, 1])
    plot = Plot(text, *axes, [series], [Rule("x", 1.5, text)])
    others = [HeatMap(text, "x", "y", ["a"], ["b"], [[None]], [[text]]), Table(text, ["is", "pairs"], [[ns, None]])]
    live = replace(plot, series=[replace(series, picks=[(ns, ns)])], drill=print)
    document = document_from_json(document_to_json(Document(None, [Section("skew", text, text, [live, *others])], [])))
    assert document.charts == [Section("skew", text, text, [plot, *others])]
    assert document.charts[0].figures[0].drill is None


def test_a_signed_run_prints_the_same_pdf_without_its_inputs(store, report):
    run = store.save(report, ANALYST)
    reviewed(store, run.id, REVIEWER, "signed", accepting(run))
    run = store.remove_inputs(run.id, REVIEWER, "Licence ended.")
    assert run.pdf() == report_bytes(report, ".pdf", signoff=run.signoff)


def test_filters_and_comparison_give_the_planted_figures(store):
    first, stale, last = (store.save(audited(skew, day), ANALYST) for skew, day in [(10**6, 0), (1, 3), (6 * 10**6, 4)])
    mended = store.save(audited(2 * 10**6, 3), REVIEWER, "Mended", stale.id)
    runs = store.runs()
    assert [run.id for run in matching(runs, "MENDED reviewer")] == [mended.id]
    assert [run.id for run in matching(runs, verdicts=["fail"])] == [last.id]
    assert [run.id for run in matching(runs, statuses=["superseded"])] == [stale.id]
    assert [run.id for run in matching(runs, days=["2025-03-01", "2025-03-03"])] == [first.id]
    rows = [row for table in comparison(first, last).figures for row in table.rows]
    assert ["bravo minus alpha: median skew", "1 ms", "6 ms", "+5 ms"] in rows
    assert ["bravo minus alpha: events over the threshold", "0", "40", "+40"] in rows


def test_the_command_line_saves_on_request_only(tmp_path, capsys, data_dir):
    (tmp_path / "alpha.csv").write_bytes(feed())
    command = ["audit", str(tmp_path / "alpha.csv"), "--data-dir", str(tmp_path / "chosen")]
    assert main(command) == 0
    assert not (tmp_path / "chosen").exists()
    assert main([*command, "--save", "--prepared-by", "analyst@example.com"]) == 0
    (run,) = Store(tmp_path / "chosen").runs()
    assert (run.preparer.person, run.preparer.authenticated) == ("analyst@example.com", False)
    assert run.id in capsys.readouterr().err
    assert Store().folder == data_dir == Path(os.environ["TSRECON_DATA_DIR"])
