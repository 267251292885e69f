"""The result hash, the review trail and the replay spec."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.export.feeds import feed, signed, sources
from tsrecon import TsreconError, reconcile
from tsrecon.export.fingerprint import hash_of_result, result_hash
from tsrecon.export.pack.replay import ReplaySpec, recompute
from tsrecon.export.renderer import ReportRenderer
from tsrecon.export.reports import report_bytes
from tsrecon.export.signoff import SignOff
from tsrecon.export.totals import broken_sums
from tsrecon.feeds.plan.profiles import profile_text
from tsrecon.feeds.sources import FileSource, MemorySource


def test_the_hash_ignores_file_names_and_sentences(report):
    renamed = reconcile(
        [MemorySource("x/one.csv", feed(False), vendor="alpha"), MemorySource("y/two.csv", feed(True), vendor="bravo")]
    )
    assert result_hash(renamed) == result_hash(report)
    result = json.loads(report.to_json())
    result["findings"][0]["message"] = result["limits"] = result["rejected_rows"][0]["reason"] = "Other words."
    assert hash_of_result(result) == result_hash(report)


def test_the_hash_covers_inputs_settings_and_figures(report):
    result = report.to_dict()
    result["pairs"][0]["median_ns"] += 1
    with_blank_line = reconcile([MemorySource("alpha.csv", feed(False) + b"\n"), sources()[1]])
    others = [hash_of_result(result), result_hash(report.revised(max_skew="5000001ns")), result_hash(with_blank_line)]
    assert len({result_hash(report), *others}) == 4


def test_a_replay_spec_gives_the_same_result_after_json():
    report = reconcile(sources(), max_skew=["2ms", "alpha,bravo=7ms"], capture={"bravo": "event"}, only="AAPL")
    spec = ReplaySpec.from_dict(json.loads(json.dumps(ReplaySpec.of(report).to_dict())))
    assert recompute(spec, {each.sha256: each for each in sources()}).to_json() == report.to_json()


def test_a_replay_spec_carries_the_layout_and_tables_that_it_used(tmp_path, files):
    plain = reconcile(files, key="none")
    layout, symbols = tmp_path / "house.toml", tmp_path / "symbols.csv"
    layout.write_text(profile_text("house", plain.tape.inputs[0].plan))
    symbols.write_text("vendor,raw,canonical\nalpha,AAPL,APPLE\nbravo,AAPL,APPLE\n")
    report = reconcile(files, layout=str(layout), symbol_map=str(symbols))
    recorded = json.dumps(ReplaySpec.of(report).to_dict())
    layout.unlink(), symbols.unlink()
    again = recompute(ReplaySpec.from_dict(json.loads(recorded)), {each.sha256: each for each in sources()})
    assert tmp_path.name not in recorded
    assert (again.skew_pairs_evaluated, set(again.normalized_ticks["symbol"])) == (0, {"APPLE"})
    assert result_hash(again) == result_hash(report)


@pytest.mark.parametrize("option", ["layout", "symbol_map"])
def test_a_replay_spec_cannot_name_a_file_on_this_machine(report, tmp_path, option):
    spec = ReplaySpec.of(report)
    named = replace(spec, settings={**spec.settings, option: str(tmp_path / "private.toml")})
    with pytest.raises(TsreconError, match="names a file"):
        recompute(named, {each.sha256: each for each in sources()})


def test_a_replay_spec_cannot_name_a_layout_file_for_one_input(report, tmp_path):
    spec = ReplaySpec.of(report)
    named = replace(spec.sources[0], layouts={"alpha.csv": str(tmp_path / "private.toml")})
    with pytest.raises(TsreconError, match="names a file"):
        recompute(replace(spec, sources=(named,)), {named.sha256: sources()[0]})


def test_two_vendors_with_the_same_bytes_are_computed_again(tmp_path):
    paths = [tmp_path / "alpha.csv", tmp_path / "bravo.csv"]
    for path in paths:
        path.write_bytes(feed(False))
    report = reconcile(paths)
    spec = ReplaySpec.of(report)
    assert recompute(spec, {spec.sources[0].sha256: FileSource("x", paths[0])}).to_json() == report.to_json()


@given(st.integers(0, 2), st.sampled_from(["action", "person", "at", "subject", "comment", "previous", "hash"]))
def test_any_edit_of_the_trail_shows(report, position, field):
    signoff = signed(report)
    assert signoff.faults(signoff.result_hash) == []
    facts = signoff.to_dict()
    facts["entries"][position][field] += "x"
    assert any(f"Entry {position + 1} " in fault for fault in SignOff.from_dict(facts).faults(signoff.result_hash))


def test_a_dropped_entry_shows(report):
    signoff = signed(report)
    assert replace(signoff, entries=signoff.entries[::2]).faults(signoff.result_hash) == [
        "Entry 2 of the review trail does not follow the one before it."
    ]


def test_the_preparer_cannot_review_in_another_spelling():
    signoff = SignOff("r").extended("prepared", "The Analyst", False, "").extended("signed", " the  ANALYST", False, "")
    assert signoff.faults("r") == ["In entry 2 of the review trail, the reviewer is the preparer."]


def test_another_threshold_voids_the_sign_off(report):
    with pytest.raises(TsreconError, match="for another result"):
        report_bytes(report.revised(max_skew="7ms"), ".pdf", signoff=signed(report))


@pytest.mark.parametrize(
    ("table", "figure"), [("inputs", "rows"), ("inputs", "rejected"), ("feeds", "excluded"), ("pairs", "only_b")]
)
def test_export_fails_when_a_sum_does_not_hold(report, monkeypatch, table, figure):
    result = report.to_dict()
    assert list(broken_sums(result)) == []
    result[table][0][figure] += 1
    monkeypatch.setattr(type(report), "to_dict", lambda _: result)
    with pytest.raises(TsreconError, match="cannot be exported"):
        ReportRenderer(report)
