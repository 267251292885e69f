"""Where a pack came from, and records that contradict each other."""

import json
import stat
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.conftest import ROOT
from tests.evidence.forging import resealed, with_result
from tests.export.feeds import KEPT, members, signed
from tests.store.tools import ANALYST
from tests.tools import program
from tsrecon import reconcile
from tsrecon.cli import main
from tsrecon.export.pack.signing import Signer
from tsrecon.export.reports import report_bytes
from tsrecon.settings.places import using_data_dir
from tsrecon.store.saved import Store


@pytest.fixture(scope="module")
def maker(tmp_path_factory):
    """The data folder that makes the packs. An auditor has another."""
    return tmp_path_factory.mktemp("maker")


@pytest.fixture(scope="module")
def unreviewed(maker, report):
    with using_data_dir(maker):
        return members(report_bytes(report, ".zip", with_inputs=True))


@pytest.fixture
def key(maker, tmp_path, capsys):
    assert main(["key", "--data-dir", str(maker)]) == 0
    (tmp_path / "ours.pem").write_text(capsys.readouterr().out)
    return tmp_path / "ours.pem"


def without_inputs(contents):
    recipe = json.loads(contents["recipe.json"]) | {"with_inputs": False}
    kept = {name: each for name, each in contents.items() if not name.startswith("inputs/")}
    return resealed(kept, {"recipe.json": recipe})


def test_verify_and_plain_openssl_prove_where_a_pack_came_from(verify, unreviewed, key, tmp_path, data_dir):
    status, text = verify(unreviewed, "--key", key)
    assert status == 0 and "signed with the key in" in text.splitlines()[0]
    assert list(data_dir.iterdir()) == []
    commands = [line.strip() for line in unreviewed["README.txt"].decode().splitlines() if "manifest.json " in line]
    commands = [line for line in commands if line.startswith(("openssl", "jq"))]
    assert len(commands) == 2 and all(line in (ROOT / "docs/evidence.md").read_text() for line in commands)
    program("openssl"), program("jq")
    for changed, expected in ((None, [0, 0]), ("manifest.json", [1, 0]), ("signoff.json", [0, 1])):
        for name, content in unreviewed.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content + b" " * (name == changed))
        statuses = [subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True).returncode for line in commands]
        assert statuses == expected


def test_a_forged_review_needs_another_key_which_is_never_shown_as_proof(verify, unreviewed, report, key):
    forged = resealed(without_inputs(unreviewed), {"signoff.json": signed(report).to_dict()})
    status, text = verify(forged, "--key", key)
    assert status == 1 and "not signed with the key in" in text and "reviewer@" not in text
    status, text = verify(forged)
    assert "Who made it was not checked" in text.splitlines()[0] and "is signed with" not in text
    assert verify(forged | {"manifest.sig": unreviewed["manifest.sig"]})[0] == 1
    del forged["manifest.sig"]
    assert [verify(forged)[0], verify(resealed(forged, {}, format=2))[0]] == [1, 1]
    assert verify(resealed(unreviewed, {}, claimed_key=None), "--key", key)[0] == 1


def test_a_fresh_pack_puts_our_signature_on_no_review_but_our_own(verify, unreviewed, report, maker, files, tmp_path):
    forged = resealed(without_inputs(unreviewed), {"signoff.json": signed(report).to_dict()})
    with using_data_dir(maker):
        genuine = report_bytes(report, ".zip", signoff=signed(report))
    # Another release's reports cannot be drawn again, so they do not give the forgery away.
    forged = resealed(forged, {"versions.json": json.loads(forged["versions.json"]) | {"tsrecon": "0.0.1"}})
    for pack, expected in ((forged, "unreviewed"), (genuine, "signed")):
        verify(pack, *files, "--data-dir", maker, "--report", tmp_path / "fresh.zip")
        assert json.loads(members((tmp_path / "fresh.zip").read_bytes())["signoff.json"])["status"] == expected


@pytest.mark.parametrize("number", [1, 2])
def test_older_packs_are_called_unsigned(verify, key, number):
    pack = without_inputs(members((KEPT / f"format-{number}.zip").read_bytes()))
    status, text = verify(pack)
    assert status == 0 and text.splitlines()[0].endswith("It is unsigned.")
    assert verify(pack, "--key", key)[0] == 1


def test_the_private_key_is_private_and_in_no_pack_backup_or_message(verify, unreviewed, report, maker, tmp_path):
    private = maker / "signing-key.pem"
    Store(maker).save(report, ANALYST)
    assert main(["backup", str(tmp_path / "backup.zip"), "--data-dir", str(maker)]) == 0
    status, text = verify(unreviewed, "--key", private)
    assert status == 2 and "not an Ed25519 public key" in text
    with zipfile.ZipFile(tmp_path / "backup.zip") as backup:
        seen = b"".join([*map(backup.read, backup.namelist()), *unreviewed.values(), text.encode()])
    assert private.read_bytes().splitlines()[1] not in seen
    assert stat.S_IMODE(private.stat().st_mode) == 0o600


def test_first_users_at_once_share_one_key_and_a_damaged_one_is_never_replaced(data_dir, capsys):
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: Signer().public, range(8)))) == 1
    (data_dir / "signing-key.pem").write_text("cut short")
    assert main(["key"]) == 2
    assert "Restore it" in capsys.readouterr().err and (data_dir / "signing-key.pem").read_text() == "cut short"


def exchanged_inputs(contents):
    first, second = "inputs/001-alpha.csv", "inputs/002-bravo.csv"
    return resealed(contents | {first: contents[second], second: contents[first]}, {})


def exchanged_hashes(contents):
    recipe = json.loads(contents["recipe.json"])
    first, second = recipe["sources"]
    first["sha256"], second["sha256"] = second["sha256"], first["sha256"]
    return without_inputs(resealed(contents, {"recipe.json": recipe}))


def other_threshold(contents):
    tighter = {name: contents[name].replace(b'"5ms"', b'"1ms"') for name in ("recipe.json", "settings.toml")}
    return without_inputs(contents | tighter)


def other_status(contents):
    return without_inputs(contents | {"signoff.json": contents["signoff.json"].replace(b"unreviewed", b"signed")})


@pytest.mark.parametrize(
    ("forge", "words"),
    [
        (exchanged_inputs, "001-alpha.csv holds another of the recorded inputs"),
        (exchanged_hashes, "name different inputs"),
        (other_threshold, 'max_skew is ["1ms"] in recipe.json, and ["5ms"] in result.json'),
        (other_status, "signoff.json says 'signed', but its trail gives 'unreviewed'"),
    ],
)
def test_records_that_contradict_each_other_show_without_a_key(verify, unreviewed, forge, words):
    status, text = verify(forge(unreviewed))
    assert status == 1 and words in text


@pytest.mark.parametrize("verdict", ["pass", "inconclusive"])
def test_a_verdict_is_held_to_its_findings(verify, pack, verdict):
    status, text = verify(with_result(pack, lambda result: result.update(verdict=verdict)))
    assert status == 1 and "its findings give 'fail'" in text


def test_the_runs_own_tables_and_settings_may_be_given_but_not_a_changed_table(verify, files, tmp_path):
    own = {
        "symbol_map": "vendor,raw,canonical\nbravo,AAPL,APPLE\nalpha,AAPL,APPLE\n",
        "assets": "symbol,tick_size,min_trade_size\nAPPLE,0.01,\n",
        "breaks": '{"APPLE": [{"effective_at_ns": "2025-03-12T00:00Z", "kind": "split", "ratio": "2", "source": "x"}]}',
    }
    paths = {name: tmp_path / f"{name}.{'json' if name == 'breaks' else 'csv'}" for name in own}
    for name, text in own.items():
        paths[name].write_text(text)
    (tmp_path / "run.toml").write_text('symbol_map = "symbol_map.csv"')
    pack = report_bytes(reconcile(files, **paths), ".zip")
    status, text = verify(pack, *files, *paths.values(), tmp_path / "run.toml")
    assert status == 0 and text.count("setting holds every row of") == 3
    paths["symbol_map"].write_text(own["symbol_map"].replace("bravo,AAPL,APPLE", "bravo,AAPL,PEAR"))
    status, text = verify(pack, paths["symbol_map"])
    assert status == 1 and "symbol_map.csv is no input" in text
