"""An audit covers what the visitor asked for, or says what it left out."""

import tomllib

import pytest

from tests.ui.feeds_page.files import ticks
from tsrecon.settings import Settings
from tsrecon.ui.feeds.nightly import nightly_options
from tsrecon.ui.feeds.portable import settings_text

GOOD = {"alpha.csv": ticks(), "bravo.csv": ticks(1000)}
NAMING_BRAVO = 'subset = ["bravo"]\nrequire = ["bravo=1s"]\nmax_skew = ["alpha,bravo=2ms"]\n'


def is_audited(page):
    return page.app.session_state["desk"].report is not None


@pytest.mark.parametrize("remedy", ["mend", "remove"])
def test_a_file_left_out_keeps_the_run_from_passing_until_it_is_dealt_with(page, remedy):
    page.upload(GOOD | {"charlie.csv": ""}).click("Audit only the 2 ready files")
    assert "Verdict: inconclusive" in page.html and "Left out: charlie.csv." in page.html
    page.go_to("overview").set("multiselect", "skipped checks", ["order"], unfolding="allowances").go_to("feeds")
    assert tomllib.loads(settings_text(page.workspace))["left_out"] == ["charlie.csv"]
    nightly = nightly_options(page.workspace)
    assert "left_out" not in nightly and "charlie={date}/charlie.csv" in nightly["inputs"]
    page.upload({"charlie.csv": ticks(2000)}) if remedy == "mend" else page.click("Remove")
    assert page.click("Audit").result["verdict"] == "pass"
    assert "Left out" not in page.html


@pytest.mark.parametrize("remedy", ["add", "unlist"])
def test_a_file_that_loaded_settings_leave_out_can_be_added_or_taken_off_the_list(page, remedy):
    page.upload(GOOD).upload({"s.toml": 'left_out = ["charlie.csv"]'}, "Load settings").click("Audit")
    assert page.result["verdict"] == "inconclusive"
    page.go_to("feeds")
    page.upload({"charlie.csv": ticks(2000)}) if remedy == "add" else page.set("multiselect", "absent files", [])
    assert page.click("Audit").result["verdict"] == "pass"


@pytest.mark.parametrize(
    ("kind", "key", "bad", "good", "kept"),
    [
        ("text_input", "filter to", "teatime", "2023-11-14T22:13:22Z", 2),
        ("text_input", "filter from", "14:30", " ", 3),
        ("text_area", "filter where", "trade_id=T0\nT1", "trade_id=T0\ntrade_id=T1\n", 2),
    ],
)
def test_a_bad_filter_stops_the_audit_until_it_is_corrected(page, kind, key, bad, good, kept):
    getattr(page.upload(GOOD).app, kind)(key=key).set_value(bad)
    for _ in range(2):
        page.click("Audit")
        assert not is_audited(page) and page.complaints[0].startswith("Nothing was audited")
        assert getattr(page.app, kind)(key=key).value == bad
    getattr(page.app, kind)(key=key).set_value(good)
    assert [feed["accepted"] for feed in page.click("Audit").result["feeds"]] == [kept, kept]


def test_a_bad_correction_stops_the_audit_until_its_file_is_removed(page):
    page.upload(GOOD).set("text_input", "date of alpha.csv 1", "Tuesday", correcting="alpha.csv")
    page.app.session_state["correct alpha.csv 1"] = True
    assert not is_audited(page.click("Audit"))
    assert is_audited(page.click("Remove").click("Audit"))


def test_thresholds_follow_a_renamed_vendor_and_go_with_a_removed_one(page):
    page.upload(GOOD).upload({"s.toml": NAMING_BRAVO}, "Load settings")
    page.set("text_input", "vendor of bravo.csv 1", "able", correcting="bravo.csv")
    settings = page.click("Audit").result["settings"]
    assert (settings["subset"], settings["require"]) == (["able"], [{"able": "1s"}])
    assert settings["max_skew"] == ["5ms", {"able": {"alpha": "2ms"}}]
    page.go_to("feeds").run(page.app.button(key="remove bravo.csv 1").click())
    assert page.click("Forget them").workspace.settings.thresholds == Settings().thresholds


def test_thresholds_for_a_vendor_that_is_not_here_are_named_and_stop_nothing(page):
    page.upload({"alpha.csv": ticks()}).upload({"s.toml": NAMING_BRAVO}, "Load settings")
    (warning,) = page.complaints
    assert warning.startswith("The settings for bravo fit no vendor or file here, and are not used: “Threshold”, ")
    assert "subset" not in page.click("Audit").result["settings"]
