import json
import runpy

import polars as pl
import pytest

from tsrecon import reconcile
from tsrecon.cli import main
from tsrecon.settings.samples import samples_folder

SAMPLES = samples_folder()


@pytest.fixture(scope="module")
def result():
    return json.loads(reconcile(settings=SAMPLES / "settings.toml").to_json())


def test_the_generator_reproduces_the_files(tmp_path):
    runpy.run_path(str(SAMPLES / "generate.py"))["write_samples"](tmp_path)
    for name in ("alpha.csv", "bravo.psv", "delta.tsv", "by_design/echo.csv"):
        assert (tmp_path / name).read_bytes() == (SAMPLES / name).read_bytes()
    # A Parquet file's bytes name the version of its writer.
    assert pl.read_parquet(tmp_path / "charlie.parquet").equals(pl.read_parquet(SAMPLES / "charlie.parquet"))


def test_only_charlie_breaches_the_threshold(result):
    breaching = {(pair["a"], pair["b"]) for pair in result["pairs"] if pair["breaches"]}
    assert breaching == {("alpha", "charlie"), ("bravo", "charlie"), ("charlie", "delta")}


def test_only_bravo_is_padded_and_only_delta_is_late(result):
    feeds = {feed["vendor"]: feed for feed in result["feeds"]}
    assert [vendor for vendor, feed in feeds.items() if feed["precision_violation_count"]] == ["bravo"]
    assert feeds["bravo"]["grid_ns"] == 1_000_000
    assert {vendor: feed["out_of_order_count"] for vendor, feed in feeds.items()} == {
        "alpha": 0, "bravo": 0, "charlie": 0, "delta": 40,
    }  # fmt: skip


def test_the_copied_samples_can_be_audited(tmp_path, capsys):
    assert main(["samples", str(tmp_path / "new")]) == 0
    assert main(["audit", "--settings", str(tmp_path / "new" / "settings.toml")]) == 1
    assert "charlie" in capsys.readouterr().out


def test_copying_the_samples_overwrites_nothing(tmp_path, capsys):
    (tmp_path / "settings.toml").write_text("mine")
    assert main(["samples", str(tmp_path)]) == 2
    assert "settings.toml exists" in capsys.readouterr().err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("settings.toml", "mine")]


def test_the_vendor_that_differs_by_design_passes_in_one_step():
    report = reconcile([SAMPLES / "alpha.csv", SAMPLES / "by_design" / "echo.csv"])
    assert report.acceptance == {"subset": {"echo": "symbol!=BTC/USD,BTC/USDT"}}
    assert report.revised(report.settings.with_remedy(report.acceptance)).passed
