import csv
import io
import json
import os
import subprocess
import sys
import zipfile
from dataclasses import replace

import polars as pl
import pytest

from tests.conftest import ROOT
from tests.evidence.forging import resealed, with_result
from tests.export.feeds import BREACHES, EVENTS, KEPT, members, sources, zipped
from tsrecon import reconcile
from tsrecon.checks import finding_codes
from tsrecon.cli import main
from tsrecon.evidence import read
from tsrecon.evidence.verify import verify_pack
from tsrecon.export.fingerprint import hash_of_result
from tsrecon.export.pack import write
from tsrecon.export.pack.replay import ReplaySpec, recompute
from tsrecon.export.renderer import ReportRenderer
from tsrecon.export.reports import report_bytes
from tsrecon.export.signoff import SignOff
from tsrecon.export.versions import PACK_FORMAT, versions
from tsrecon.feeds.sources import FileSource
from tsrecon.report.methods import METHODS, VERDICT, method_of_figure


def with_another_median(pack, **versions):
    contents = members(pack)
    result = json.loads(contents["result.json"])
    result["pairs"][0]["median_ns"] = 7
    changes = {
        "result.json": result,
        "signoff.json": SignOff(hash_of_result(result)).to_dict(),
        "versions.json": json.loads(contents["versions.json"]) | versions,
    }
    return resealed(contents, changes, result_hash=hash_of_result(result))


def test_verify_says_which_of_the_two_it_checked(verify, pack, files):
    status, text = verify(pack)
    assert status == 0 and "not computed again" in text and "reviewed by reviewer@example.com (self-declared)" in text
    renamed = files[0].rename(files[0].with_name("anything"))
    status, text = verify(pack, files[1], renamed)
    assert status == 0 and "has the same result hash" in text


def test_one_changed_byte_or_a_removed_member_is_named(verify, report):
    contents = members(report_bytes(report, ".zip", with_inputs=True))
    assert {"report.pdf", "report.html", "report.xlsx", "settings.toml", "inputs/002-bravo.csv"} < contents.keys()
    for name, content in contents.items():
        for at in (0, len(content) // 2, len(content) - 1):
            status, text = verify(contents | {name: content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]})
            assert status == 1 and name in text
        status, text = verify({other: each for other, each in contents.items() if other != name})
        assert status == 1 and f"{name} is missing" in text


def test_an_added_member_is_named_and_not_unpacked(verify, pack, tmp_path):
    status, text = verify(members(pack) | {"../added\x1b.txt": b"x"})
    assert status == 1 and "../added\\x1b.txt was added" in text
    assert not list(tmp_path.parent.glob("added*"))


def test_a_second_member_of_one_name_is_named(verify, pack):
    file = io.BytesIO(zipped({"report.pdf": b"another"}))
    with zipfile.ZipFile(file, "a") as archive, pytest.warns(UserWarning, match="Duplicate"):
        for name, content in members(pack).items():
            archive.writestr(name, content)
    status, text = verify(file.getvalue())
    assert status == 1 and "report.pdf is in the pack 2 times" in text


def test_a_byte_damaged_inside_the_zip_is_named(verify, pack):
    at = zipfile.ZipFile(io.BytesIO(pack)).getinfo("report.html").header_offset + 500
    status, text = verify(pack[:at] + bytes([pack[at] ^ 0xFF]) + pack[at + 1 :])
    assert status == 1 and "report.html is damaged" in text


def test_one_changed_byte_of_an_input_is_named(verify, pack, files):
    files[1].write_bytes(files[1].read_bytes().replace(b"10.25", b"10.26", 1))
    status, text = verify(pack, *files)
    assert status == 1 and "bravo.csv differs from the recorded input" in text and "alpha.csv" not in text


def test_an_input_that_is_not_given_stops_the_check(verify, pack, files):
    status, text = verify(pack, files[0])
    assert status == 2 and "bravo.csv is missing" in text


def test_an_edited_figure_shows_although_the_manifest_was_rewritten(verify, pack, files):
    result = json.loads(members(pack)["result.json"]) | {"out_of_order_count": 9}
    status, text = verify(resealed(members(pack), {"result.json": result}))
    assert status == 1 and "review trail is for another result" in text
    status, text = verify(with_another_median(pack, python="3.11.0"), *files)
    assert status == 1 and "pairs[alpha, bravo].median_ns is 7 in the pack, and 1000000 when" in text


def test_changed_reports_and_rows_show_although_the_manifest_was_rewritten(verify, pack, files):
    contents = members(pack)
    changed = {name: content + b"\n" for name, content in contents.items() if name.startswith(("report", "READ"))}
    changed["result.json"] = contents["result.json"].replace(b'"message": "', b'"message": "Harmless: ')
    changed["exceptions/009-extra.csv"] = b"line\n1\n"
    dropped = next(name for name in contents if "skew_breach" in name)
    contents["settings.toml"] = contents["settings.toml"].replace(b"5ms", b"9ms")
    forged = resealed({name: content for name, content in (contents | changed).items() if name != dropped}, {})
    status, text = verify(forged)
    assert status == 1 and all(name in text for name in (dropped, "009-extra.csv", "settings.toml"))
    status, text = verify(forged, *files)
    assert status == 1 and f"{dropped} is missing from the pack and from its manifest" in text
    assert [name for name in changed.keys() - {dropped} if f"{name} is not what the inputs give" not in text] == []
    assert "settings.toml does not hold the settings" in text


def test_a_held_input_that_was_changed_shows_although_the_manifest_was_rewritten(verify, report):
    contents = members(report_bytes(report, ".zip", with_inputs=True))
    status, text = verify(resealed(contents | {"inputs/002-bravo.csv": b"other"}, {}))
    assert status == 1 and "inputs/002-bravo.csv is none of the recorded inputs" in text


def test_another_typesetter_excuses_only_what_it_writes(verify, report, files):
    file = io.BytesIO()
    write.write_pack(ReportRenderer(report, made_with=versions() | {"typst": "0.1", "numba": "0.1"}), file, False)
    status, text = verify(file.getvalue(), *files)
    assert status == 0 and "written again, and are the same" in text
    contents = members(file.getvalue()) | {"report.pdf": b"as another typesetter sets it"}
    status, text = verify(resealed(contents, {}), *files)
    assert status == 3 and "could not be confirmed" in text.splitlines()[0]
    assert "report.pdf comes out otherwise" in text and "typst 0.1 (here:" in text and "are the same" not in text
    status, text = verify(resealed(contents | {"report.html": b""}, {}), *files)
    assert status == 1 and "report.html is not what the inputs give" in text


def test_a_chosen_layout_and_revised_thresholds_are_written_again_alike(verify, shared):
    paths = sorted((shared / "feeds/pairs/coinbase").glob("*.csv"))
    report = reconcile(paths, layout="pair-csv").revised(max_skew="10us", require="rts25-hft")
    status, text = verify(report_bytes(report, ".zip"), *paths)
    assert status == 0 and "written again, and are the same" in text


def with_every_version_edited(contents):
    edited = dict.fromkeys(json.loads(contents["versions.json"]), "0.0.1") | {"pack format": str(PACK_FORMAT)}
    return resealed(contents, {"versions.json": edited})


@pytest.mark.parametrize("part", ["tsrecon", "tsrecon code", "tzdata", "preset table", "numpy"])
def test_no_recorded_version_explains_a_figure_whose_rule_is_unchanged(verify, pack, files, part):
    status, text = verify(with_another_median(pack, **{part: "0.0.1"}), *files)
    assert status == 1 and "median_ns is 7" in text


@pytest.mark.parametrize(
    ("older", "expected"),
    [("skew", 3), ("order", 1), ("verdict", 1), ("rows", 1)],
    ids=["its own", "another", "a later one", "an earlier one that changed nothing"],
)
def test_only_a_figures_own_rule_explains_it_and_never_confirms_it(verify, pack, files, older, expected):
    def change(result):
        result["methods"][older] -= 1
        result["pairs"][0]["median_ns"] = 7

    status, text = verify(with_result(pack, change), *files)
    assert status == expected and "median_ns is 7" in text and f"the {older} rule has changed" in text


def test_a_changed_rule_explains_the_figures_that_rest_on_what_it_changed(verify, pack, files):
    def change(result):
        result["methods"]["rows"] -= 1
        result["feeds"][0] |= {"first": "2025-03-11T12:30:00.123456789Z", "out_of_order_count": 1}

    status, text = verify(with_result(pack, change), *files)
    assert status == 3 and "feeds[alpha].out_of_order_count is 1 in the pack, and 0" in text


def test_figures_added_since_leave_every_recorded_one_standing(verify, pack, files):
    def change(result):
        del result["pairs"][0]["p99_ns"], result["tier_distribution"], result["checks"]["coverage"]

    status, text = verify(with_result(pack, change), *files)
    assert status == 3 and "give all recorded figures again" in text and "p99_ns" not in text


@pytest.mark.parametrize(("versions_older", "expected"), [(0, 1), (1, 3)], ids=["same rules", "another verdict rule"])
def test_a_finding_that_was_taken_out_is_no_added_figure(verify, pack, files, versions_older, expected):
    def change(result):
        result["methods"]["verdict"] -= versions_older
        result["findings"] = [each for each in result["findings"] if each["code"] != "rejected_rows"]

    contents = {name: each for name, each in with_result(pack, change).items() if "rejected_rows" not in name}
    status, text = verify(resealed(contents, {}), *files)
    assert status == expected and "findings[rejected_rows, bravo] is absent in the pack" in text


@pytest.mark.parametrize("harm", ["cut", "dropped", "edited", "repeated", "emptied", "no pdf"])
def test_no_recorded_version_explains_lost_rows_or_members(verify, pack, files, harm):
    contents = members(pack)
    name = "report.pdf" if harm == "no pdf" else next(name for name in contents if "skew_breach" in name)
    lines = contents.pop(name).splitlines(keepends=True)
    harmed = {
        "cut": lines[:-1],
        "edited": [line.replace(b",6000000,", b",1000000,") for line in lines],
        "repeated": [*lines[:-1], lines[1]],
        "emptied": [],
    }
    contents |= {name: b"".join(harmed[harm])} if harm in harmed else {}
    status, text = verify(with_every_version_edited(contents), *files)
    assert status == 1 and f"{name} is " in text.partition("Not confirmed")[0]


@pytest.mark.parametrize("most_csv_rows", [100, 2], ids=["csv", "parquet"])
def test_rows_that_another_library_wrote_are_compared_by_content(verify, report, files, monkeypatch, most_csv_rows):
    monkeypatch.setattr(write, "MAX_CSV_ROWS", most_csv_rows)
    contents = members(report_bytes(report, ".zip"))
    name = next(name for name in contents if "skew_breach" in name)

    def rewritten(count):
        file = io.BytesIO()
        if name.endswith(".csv"):
            frame = pl.read_csv(contents[name], infer_schema=False)
            frame.reverse().head(count).write_csv(file, line_terminator="\r\n", quote_style="non_numeric")
        else:
            pl.read_parquet(contents[name]).reverse().head(count).write_parquet(file, compression="gzip")
        return resealed(contents | {name: file.getvalue()}, {})

    assert [verify(rewritten(count), *files)[0] for count in (len(BREACHES), len(BREACHES) - 1)] == [0, 1]


def test_a_character_that_no_font_has_excuses_no_pdf(verify, pack, files):
    report = reconcile({"alpha\U0010fff0": files[0], "bravo": files[1]})
    contents = members(report_bytes(report, ".zip"))
    assert verify(contents, *files)[0] == 0
    assert verify(resealed(contents | {"report.pdf": members(pack)["report.pdf"]}, {}), *files)[0] == 1


@pytest.mark.parametrize("name", ["bravo.csv", "bravo (1).csv"])
def test_a_changed_copy_beside_the_good_inputs_is_named(verify, pack, files, tmp_path, name):
    (tmp_path / "copies").mkdir()
    (tmp_path / "copies" / name).write_bytes(files[1].read_bytes().replace(b"10.25", b"10.26", 1))
    status, text = verify(pack, *files, tmp_path / "copies" / name)
    assert status == 1 and name in text


def test_fresh_reports_come_from_the_inputs_and_replace_none_of_them(verify, pack, files, tmp_path):
    fresh = tmp_path / "fresh.json"
    assert verify(with_another_median(pack), *files, "--report", fresh)[0] == 1
    assert json.loads(fresh.read_bytes())["pairs"][0]["median_ns"] == 1_000_000
    assert verify(pack, "--report", fresh)[0] == 2
    assert verify(pack, *files, "--report", tmp_path / "pack.zip")[0] == 2
    assert (tmp_path / "pack.zip").read_bytes() == pack


def test_every_finding_and_figure_has_a_method(report):
    owned = {code for method in METHODS.values() for code in method.codes.split()}
    assert finding_codes().keys() - owned == set()
    names = [*((name,) for name in report.figures), *(("feeds", name) for name in report.feeds["alpha"])]
    judged = METHODS[VERDICT].figures.split()
    assert [keys for keys in names if method_of_figure(keys) == VERDICT and ".".join(keys) not in judged] == []


def test_what_is_no_pack_of_ours_is_refused_in_a_sentence(verify, pack, monkeypatch):
    cases = {
        "not a zip file": pack[:-100],
        "not an evidence pack": {"a.csv": b"1"},
        "Install a newer tsrecon": resealed(members(pack), {}, format=write.PACK_FORMAT + 1),
        "not in the form": resealed(members(pack), {"result.json": [1]}),
    }
    for words, content in cases.items():
        status, text = verify(content)
        assert status == 2 and words in text and text.count("\n") == 1
    monkeypatch.setattr(read, "_FREE_EXPANSION_BYTES", 0)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", bytes(2**22))
    status, text = verify(file.getvalue())
    assert status == 2 and "would expand" in text


def test_every_exception_row_is_in_the_pack(report, pack, monkeypatch):
    def listed(contents, code):
        return next(content for name, content in contents.items() if code in name)

    rejected = list(csv.DictReader(listed(members(pack), "rejected_rows.csv").decode().splitlines()))
    assert [(row["file"], row["line"], row["value"]) for row in rejected] == [("bravo.csv", str(EVENTS + 2), "'=1+1")]
    monkeypatch.setattr(write, "MAX_CSV_ROWS", 2)
    breaches = pl.read_parquet(listed(members(report_bytes(report, ".zip")), "skew_breach.parquet"))
    assert sorted(breaches["event_key"]) == [str(event + 1) for event in BREACHES]
    assert set(breaches["reason"]) == {"skew_breach"}


def test_a_pack_is_the_same_under_another_zone_locale_and_thread_count(report, files, tmp_path):
    elsewhere = {"TZ": "Asia/Kathmandu", "LC_ALL": "C", "TSRECON_THREADS": "3", "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-m", "tsrecon", "audit", *files, "--report", "there.zip", "--with-inputs"]
    assert subprocess.run(command, cwd=tmp_path, env=os.environ | elsewhere, capture_output=True).returncode == 1
    assert (tmp_path / "there.zip").read_bytes() == report_bytes(report, ".zip", with_inputs=True)
    assert "the same result again" in verify_pack(FileSource("there.zip", tmp_path / "there.zip")).headline


def test_packs_of_every_earlier_release_open_whole():
    paths = sorted(KEPT.glob("format-*.zip"))
    assert [path.name for path in paths] == [f"format-{number}.zip" for number in range(1, PACK_FORMAT + 1)]
    for path in paths:
        found = verify_pack(FileSource(path.name, path), sources())
        assert "The totals add up, and the result hash and the review trail hold." in found.checked
        assert "Every input file has its recorded hash." in found.checked
        assert any(line.startswith("Signed with 1 finding escalated: reviewed by reviewer@") for line in found.about)
        # A later engine may measure more, but not the planted skews otherwise.
        assert found.differences == [] and found.is_recomputed
        assert not [line for line in found.unconfirmed if "].breaches " in line or "].median_ns " in line]
        assert found.outcome == "verified" or "The inputs give the rows of 2 exception files again." in found.checked


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--report", "out.docx"], "must end in"),
        (["--report", "absent/out.pdf"], "no folder"),
        (["--report", "out.pdf", "--with-inputs"], "Add --report FILE.zip"),
        (["--ticks", "out.csv", "--clean", "./out.csv"], "two outputs"),
    ],
)
def test_outputs_are_checked_before_any_input_is_read(tmp_path, monkeypatch, capsys, options, words):
    monkeypatch.chdir(tmp_path)
    assert main(["audit", "no-such-file.csv", *options]) == 2
    assert words in capsys.readouterr().err


def test_audit_writes_the_clean_tape_and_says_what_it_could_not_read(files, tmp_path, capsys):
    files[0].write_bytes(files[0].read_bytes().replace(b"10.25", b"ten", 1))
    main(["audit", *map(str, files), "--clean", str(tmp_path / "clean.parquet")])
    assert len(pl.read_parquet(tmp_path / "clean.parquet")) == 2 * EVENTS
    assert capsys.readouterr().err.startswith("tsrecon: The clean tape has 1 tick whose price")


def test_a_saved_run_names_its_preparer_in_the_report(files, tmp_path):
    paths = [tmp_path / "a.HTML", tmp_path / "a.json"]
    options = ["--save", "--prepared-by", "analyst@example.com", *(f"--report={path}" for path in paths)]
    assert main(["audit", *map(str, files), *options]) == 1
    assert "Prepared by analyst@example.com (self-declared)" in paths[0].read_text("utf-8")
    assert json.loads(paths[1].read_bytes())["pairs"][0]["breaches"] == len(BREACHES)


@pytest.mark.parametrize("name", ["README.txt", "report.pdf", "report.html", "report.xlsx"])
def test_without_inputs_a_report_of_another_result_or_none_is_found(verify, pack, report, name):
    contents, passing = members(pack), members(report_bytes(report.revised(max_skew="1h"), ".zip"))
    for changed in (contents | {name: passing[name]}, {key: each for key, each in contents.items() if key != name}):
        status, text = verify(resealed(changed, {}))
        assert status == 1 and name in text


def test_without_inputs_each_exception_file_is_held_to_its_findings_count(verify, pack):
    contents = members(pack)
    for name in [name for name in contents if name.startswith("exceptions/")]:
        dropped = {key: each for key, each in contents.items() if key != name}
        emptied = contents | {name: contents[name].splitlines(keepends=True)[0]}
        padded = contents | {name: contents[name] + contents[name].splitlines(keepends=True)[-1]}
        for changed in (dropped, emptied, padded, contents | {name: b""}):
            status, text = verify(resealed(changed, {}))
            assert status == 1 and name in text


def test_a_pack_that_has_lost_its_inputs_is_not_confirmed_until_they_are_given(verify, report, files):
    contents = members(report_bytes(report, ".zip", with_inputs=True))
    stripped = resealed({name: each for name, each in contents.items() if not name.startswith("inputs/")}, {})
    assert (verify(stripped)[0], verify(stripped, *files)[0]) == (3, 0)


def test_the_remedy_names_only_the_versions_that_differ(verify, report, files):
    file = io.BytesIO()
    write.write_pack(ReportRenderer(report, made_with=versions() | {"typst": "0.1"}), file, False)
    status, text = verify(resealed(members(file.getvalue()) | {"report.pdf": b"%PDF"}, {}), *files)
    (remedy,) = (line for line in text.splitlines() if "To check it" in line)
    assert status == 3 and "typst 0.1" in remedy and "tzdata" not in remedy


def test_an_honest_pack_of_the_first_release_holds_without_inputs(verify):
    contents = members((KEPT / "format-1.zip").read_bytes())
    assert (
        verify(resealed({name: each for name, each in contents.items() if not name.startswith("inputs/")}, {}))[0] == 0
    )


def test_the_samples_pack_with_its_many_kinds_of_finding_holds_without_inputs(verify):
    report = reconcile(settings=ROOT / "sample_feeds" / "settings.toml")
    assert verify(report_bytes(report, ".zip"))[0] == 0


def test_a_recorded_run_is_recomputed_even_with_settings_that_are_now_refused():
    report = reconcile(sources())
    idle = {
        "allow": ["no_event_key=1"],
        "only": [*report.tape.symbols, "NONE"],
        "symbol_map": [{"vendor": "zulu", "raw": "X", "canonical": "Y"}],
        "assets": [{"symbol": "nothing", "tick_size": "0.01"}],
        "zone": "Asia/Tokyo",
    }
    spec = ReplaySpec.of(report)
    again = recompute(replace(spec, settings=spec.settings | idle), {each.sha256: each for each in sources()})
    assert again.pairs == report.pairs
