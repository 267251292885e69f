import csv
import hashlib
import io
import json
import os
import subprocess
import sys
import zipfile

import polars as pl
import pytest

from tests.conftest import ROOT
from tests.exports.feeds import BREACHES, EVENTS, KEPT, members, sources, zipped
from tsrecon import reconcile
from tsrecon.cli import main
from tsrecon.export.evidence import Evidence
from tsrecon.export.fingerprint import hash_of_result
from tsrecon.export.pack import read, write
from tsrecon.export.pack.verify import verify_pack
from tsrecon.export.reports import report_bytes
from tsrecon.export.signoff import SignOff
from tsrecon.export.versions import versions
from tsrecon.feeds.sources import Source


@pytest.fixture
def verify(tmp_path, capsys):
    def run(content, *files):
        (tmp_path / "pack.zip").write_bytes(content if isinstance(content, bytes) else zipped(content))
        status = main(["verify", str(tmp_path / "pack.zip"), *map(str, files)])
        return status, "".join(capsys.readouterr())

    return run


def resealed(contents, changes, **manifest):
    """A pack with these JSON members changed, and its manifest made to match."""
    contents = contents | {name: json.dumps(value).encode() for name, value in changes.items()}
    files = {
        name: {"size": len(content), "sha256": hashlib.sha256(content).hexdigest()}
        for name, content in contents.items()
        if not name.startswith("manifest.")
    }
    text = json.dumps(json.loads(contents["manifest.json"]) | {"files": files} | manifest).encode()
    return contents | {"manifest.json": text, "manifest.sha256": f"{hashlib.sha256(text).hexdigest()}  manifest.json\n"}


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
    result = json.loads(members(pack)["result.json"]) | {"verdict": "pass"}
    status, text = verify(resealed(members(pack), {"result.json": result}))
    assert status == 1 and "review trail is for another result" in text
    status, text = verify(with_another_median(pack, python="3.11.0"), *files)
    assert status == 1 and "pairs[alpha, bravo].median_ns is 7 in the pack, and 1000000 when" in text


def test_changed_reports_and_rows_show_although_the_manifest_was_rewritten(verify, pack, files):
    contents = members(pack)
    changed = {name: content + b"\n" for name, content in contents.items() if not name.endswith((".json", ".sha256"))}
    changed["result.json"] = contents["result.json"].replace(b"exceed the 5 ms", b"are within the 5 ms")
    changed["exceptions/009-extra.csv"] = b"line\n1\n"
    dropped = next(name for name in contents if "skew_breach" in name)
    forged = resealed({name: content for name, content in (contents | changed).items() if name != dropped}, {})
    status, text = verify(forged)
    assert status == 0 and "Whether the figures, the reports and the exception rows" in text
    status, text = verify(forged, *files)
    assert status == 1 and f"{dropped} is missing from the pack and from its manifest" in text
    assert [name for name in changed.keys() - {dropped} if f"{name} is not what the inputs give" not in text] == []
    assert "recipe.json" not in text


def test_a_held_input_that_was_changed_shows_although_the_manifest_was_rewritten(verify, report):
    contents = members(report_bytes(report, ".zip", with_inputs=True))
    status, text = verify(resealed(contents | {"inputs/002-bravo.csv": b"other"}, {}))
    assert status == 1 and "inputs/002-bravo.csv is none of the recorded inputs" in text


def test_another_typesetter_excuses_only_what_it_writes(verify, report, files):
    file = io.BytesIO()
    write.write_pack(Evidence(report, made_with=versions() | {"typst": "0.1", "numba": "0.1"}), file, False)
    status, text = verify(file.getvalue(), *files)
    assert status == 0 and "written again, and are the same" in text
    contents = members(file.getvalue()) | {"report.pdf": b"as another typesetter sets it"}
    status, text = verify(resealed(contents, {}), *files)
    assert status == 0 and "1 file in it could be held only to the manifest" in text.splitlines()[0]
    assert "report.pdf: written again" in text and "typst 0.1 (here:" in text and "are the same" not in text
    status, text = verify(resealed(contents | {"report.html": b""}, {}), *files)
    assert status == 1 and "report.html is not what the inputs give" in text


def test_a_chosen_layout_and_revised_thresholds_are_written_again_alike(verify, shared):
    paths = sorted((shared / "feeds/pairs/coinbase").glob("*.csv"))
    report = reconcile(paths, layout="pair-csv").revised(max_skew="10us", require="rts25-hft")
    status, text = verify(report_bytes(report, ".zip"), *paths)
    assert status == 0 and "written again, and are the same" in text


@pytest.mark.parametrize(("part", "version"), [("tsrecon", "0.0.1"), ("tzdata", "2019.1")])
def test_other_versions_are_not_reported_as_a_changed_pack(verify, pack, files, part, version):
    status, text = verify(with_another_median(pack, **{part: version}), *files)
    assert status == 2 and "The pack is whole" in text and f"{part}=={version}" in text and "median_ns is 7" in text


def test_what_is_no_pack_of_ours_is_refused_in_a_sentence(verify, pack, monkeypatch):
    cases = {
        "not a zip file": pack[:-100],
        "not an evidence pack": {"a.csv": b"1"},
        "Install a newer tsrecon": resealed(members(pack), {}, format=2),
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
    monkeypatch.setattr(write, "MOST_CSV_ROWS", 2)
    breaches = pl.read_parquet(listed(members(report_bytes(report, ".zip")), "skew_breach.parquet"))
    assert sorted(breaches["event_key"]) == [str(event + 1) for event in BREACHES]
    assert set(breaches["reason"]) == {"skew_breach"}


def test_a_pack_is_the_same_under_another_zone_locale_and_thread_count(report, files, tmp_path):
    elsewhere = {"TZ": "Asia/Kathmandu", "LC_ALL": "C", "TSRECON_THREADS": "3", "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-m", "tsrecon", "audit", *files, "--report", "there.zip", "--with-inputs"]
    assert subprocess.run(command, cwd=tmp_path, env=os.environ | elsewhere, capture_output=True).returncode == 1
    assert (tmp_path / "there.zip").read_bytes() == report_bytes(report, ".zip", with_inputs=True)
    assert "the same result again" in verify_pack(Source("there.zip", tmp_path / "there.zip")).headline


def test_packs_of_every_earlier_release_open_whole():
    paths = sorted(KEPT.glob("format-*.zip"))
    assert f"format-{write.PACK_FORMAT}.zip" in [path.name for path in paths]
    for path in paths:
        found = verify_pack(Source(path.name, path), sources())
        assert "The totals add up, and the result hash and the review trail hold." in found.checked
        assert "Every input file has its recorded hash." in found.checked
        assert any(line.startswith("Signed: reviewed by reviewer@example.com") for line in found.about)
        # A later engine may measure more, but not the planted skews otherwise.
        assert not [line for line in found.differences if "].breaches " in line or "].median_ns " in line]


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
