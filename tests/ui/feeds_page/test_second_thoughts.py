"""Doing something twice, changing one's mind, or bringing an awkward file."""

import csv
import io
import json
import re

import pytest
import tomli_w

from tests.conftest import ROOT
from tests.ui.feeds_page.files import START_NS, TOKYO, ticks
from tests.ui.feeds_page.repeating import figures, repeated
from tests.ui.feeds_page.test_page import map_tokyo, skews
from tsrecon.cli import main
from tsrecon.export.tables import write_csv
from tsrecon.feeds.plan.profiles import list_profiles
from tsrecon.settings import OPTIONS, Settings
from tsrecon.settings.feed import FeedSettings
from tsrecon.store.saved import Store
from tsrecon.store.trail import Person

GOOD = {"alpha.csv": ticks(), "bravo.csv": ticks(1000)}
WEB_PAGE = "<!DOCTYPE html>\n<html><head><title>502</title></head>\n<body>Bad gateway, try again</body></html>\n"
PROFILE = 'format = 1\nname = "by hand"\n[[clocks]]\ncolumn = "seen"\n'


def assert_repeats(page, files, folder):
    assert figures(repeated(page, files, folder)) == figures(page.result)


def vendors(page):
    return [(file.source.name, file.vendor, file.status) for file in page.workspace.files]


@pytest.mark.parametrize("content", ["", TOKYO])
def test_saved_settings_leave_out_what_the_audit_left_out(page, tmp_path, content):
    files = GOOD | {"charlie.csv": content}
    assert page.upload(files).click("Audit only the 2 ready files").result["verdict"] == "inconclusive"
    assert_repeats(page, files, tmp_path)


def test_saved_settings_bring_the_uploads_that_share_a_name(page, tmp_path):
    page.upload({"trades.csv": ticks(), "other.csv": ticks(7)}).upload({"trades.csv": TOKYO}).click("Keep both")
    page.set("selectbox", "zone of trades.csv (2) 1", "Asia/Tokyo")
    assert "they come with it in a zip" in page.html
    assert len(page.click("Audit").result["feeds"]) == 3
    assert_repeats(page, {"other.csv": ticks(7)}, tmp_path)


def test_saved_settings_need_no_profile_and_load_again_without_it(page, new_visitor, tmp_path, data_dir):
    map_tokyo(new_visitor().upload({"tokyo.csv": TOKYO})).correct("tokyo.csv").click("Save profile")
    files = {"alpha.csv": ticks(), "tokyo_20231115.csv": TOKYO}
    assert skews(page.upload(files).click("Audit")) == [("alpha", "tokyo_20231115", 3, 0)]
    repeated(page, files, tmp_path)
    (data_dir / "profiles").rename(data_dir / "elsewhere")
    assert main(["audit", "--settings", str(tmp_path / "settings.toml")]) == 0
    other = new_visitor().upload({"s.toml": (tmp_path / "settings.toml").read_text()}, "Load settings")
    assert skews(other.upload(files).click("Audit")) == skews(page)


def test_saved_settings_of_a_reopened_run_read_its_files_as_it_did(page, new_visitor, tmp_path, data_dir):
    map_tokyo(new_visitor().upload({"tokyo.csv": TOKYO})).correct("tokyo.csv").click("Save profile")
    files = {"alpha.csv": ticks(), "tokyo_20231115.csv": TOKYO}
    report = new_visitor().upload(files).click("Audit").app.session_state["desk"].report
    run = Store().save(report, Person("analyst"))
    (data_dir / "profiles").rename(data_dir / "elsewhere")
    page.app.switch_page(str(ROOT / "pages" / "history.py"))
    page.app.query_params["run"] = run.id
    page.run().click("Open in the dashboard").go_to("feeds")
    assert_repeats(page, files, tmp_path)


@pytest.mark.parametrize("vendor", ["a=b", "NYSE/Arca", 'the "x" \\ feed', "Acme, Inc."])
def test_saved_settings_hold_any_vendors_name(page, tmp_path, vendor):
    files = {"alpha.csv": ticks(), "k=v [1].csv": ticks(5)}
    page.upload(files).set("text_input", "vendor of k=v [1].csv 1", vendor, correcting="k=v [1].csv").click("Audit")
    assert_repeats(page, files, tmp_path)


def test_saved_settings_hold_only_the_symbols_and_dates_that_the_files_lack(page, tmp_path):
    files = {"a_X_2023-11-14.csv": ticks(), "b_AAPL_2023-11-14.csv": "time,trade_id\n22:13:20.123456790Z,T0\n"}
    page.upload(files).app.session_state["assign"] = True
    page.run().app.session_state["assign"] = True
    page.set("text_input", "name pattern", "{vendor}_{symbol}_{date}").app.session_state["assign"] = True
    assert skews(page.click("Assign").click("Audit")) == [("a", "b", 1, 1)]
    assert_repeats(page, files, tmp_path)


def test_saved_settings_reach_files_that_came_with_their_folders(page, tmp_path):
    files = {"a/one.csv": ticks(), "b/x.csv": TOKYO, "b/y.csv": ticks(count=1, symbol="B")}
    page.upload(files).set("selectbox", "zone of b/x.csv 1", "Asia/Tokyo").click("Audit")
    assert repeated(page, files, tmp_path)["pairs"] == page.result["pairs"]


def test_a_pairs_threshold_follows_a_rename_though_the_earlier_audit_is_judged_again(page):
    page.upload(GOOD).upload({"s.toml": 'max_skew = ["alpha,bravo=2ns"]'}, "Load settings").click("Audit")
    page.go_to("feeds").set("text_input", "vendor of bravo.csv 1", "zulu", correcting="bravo.csv")
    page.go_to("skew").set("text_input", "skew threshold exact", "7ms").go_to("feeds")
    assert page.complaints == []
    (pair,) = page.click("Audit").result["pairs"]
    assert (pair["b"], pair["breaches"], page.workspace.settings.thresholds.max_skew_ns()) == ("zulu", 3, 7_000_000)


def naming(vendor):
    """Every setting that can name a vendor, for this one."""
    return {
        "max_skew": [f"alpha,{vendor}=2ns"],
        "require": [{vendor: "1ms"}],
        "max_latency": [{vendor: "1s"}],
        "allow": [{vendor: {"out_of_order": "1"}}],
        "expected_delay": [{vendor: "1ns"}],
        "precedes": [{"alpha": vendor}],
        "subset": [vendor],
        "prefer": [vendor, "alpha"],
        "for": vendor,
        "where": [f"{vendor}=trade_id!=T1"],
        "symbol_map": [{"vendor": vendor.upper(), "raw": "A", "canonical": "AAPL"}],
    }


def test_each_option_that_takes_a_vendor_says_how_it_follows_one():
    of_files = FeedSettings.options().keys() | {"absent"}
    taking = {name for name, each in OPTIONS.items() if re.search("VENDOR|A,B", each.metavar or "")} - of_files
    assert taking <= {name for name, each in OPTIONS.items() if each.follow} == {*naming("bravo"), "venue_map"}


@pytest.mark.parametrize(("old", "new"), [("bravo", "Acme, Inc."), ("Acme, Inc.", "a=b")])
def test_every_setting_follows_a_rename_and_goes_with_its_vendor(page, tmp_path, old, new):
    rows = (line.split(",") for line in ticks(1000, symbol="A").splitlines()[1:])
    timed = "".join(f"{int(ns) - 500},{ns},{symbol},{key}\n" for ns, symbol, key in rows)
    files = GOOD | {"bravo.csv": f"exchange_time,receive_time,symbol,trade_id\n{timed}", "charlie.csv": ticks(1)}
    page.upload(files).set("text_input", "vendor of bravo.csv 1", old, correcting="bravo.csv")
    page.upload({"s.toml": tomli_w.dumps(naming(old))}, "Load settings").click("Audit").go_to("feeds")
    page.set("text_input", "vendor of bravo.csv 1", new, correcting="bravo.csv")
    assert page.complaints == []
    settings = page.click("Audit").app.session_state["desk"].settings
    thresholds = settings.thresholds
    assert (settings.recipient.vendor, settings.market.prefer, thresholds.subset) == (new, (new, "alpha"), ((new, ()),))
    assert (thresholds.max_latency_ns(new), thresholds.precedes) == (10**9, (("alpha", new),))
    assert str(thresholds.requirement(new)) == "1ms"
    assert {each["vendor"]: each["accepted"] for each in page.result["feeds"]} == {"alpha": 3, new: 2, "charlie": 3}
    assert [{each["a"], each["b"]} for each in page.result["pairs"] if each["breaches"] == 2] == [{"alpha", new}]
    assert_repeats(page, files, tmp_path)

    page.go_to("feeds").run(page.app.button(key="remove bravo.csv 1").click())
    (warning,) = page.complaints
    assert "“Threshold”" in warning and "“Latency limit”" in warning and "“For”" in warning
    assert page.click("Forget them").workspace.settings == Settings().updated({"prefer": "alpha"})
    assert skews(page.click("Audit")) == [("alpha", "charlie", 3, 1)]


@pytest.mark.parametrize(
    ("setting", "label"), [('max_latency = "1s"', "Latency limit"), ('order = "merged"\ncapture = "event"', "Scope")]
)
def test_another_pages_setting_that_stops_the_audit_can_be_cleared_here(page, setting, label):
    page.upload(GOOD).upload({"s.toml": setting}, "Load settings").click("Audit")
    assert skews(page.click(f"Clear “{label}”").click("Audit")) == [("alpha", "bravo", 3, 1000)]


def test_a_vendors_filter_holds_for_both_of_its_clocks(page):
    rows = "".join(f"{START_NS + nth},{START_NS + nth + 9},T{nth}\n" for nth in range(3))
    page.upload({"a.csv": f"timestamp,seen,trade_id\n{rows}"}).set("text_area", "filter where", "a=trade_id!=T1")
    page.workspace.compare_clocks(page.workspace.files[0], "seen")
    assert [each["accepted"] for each in page.run().click("Audit").result["feeds"]] == [2, 2]


def test_a_pairs_threshold_goes_when_a_vendor_column_no_longer_names_it(page):
    def both(*names):
        return "timestamp,vendor,trade_id\n" + "".join(f"{START_NS},{name},T0\n" for name in names)

    page.upload({"all.csv": both("a", "b")}).upload({"s.toml": 'max_skew = ["a,b=2ms"]'}, "Load settings")
    page.click("Audit").go_to("feeds").click("Remove").upload({"new.csv": both("a", "c")})
    assert skews(page.click("Audit")) == [("a", "c", 1, 0)]


def test_a_vendor_is_no_longer_absent_once_its_file_is_added(page):
    page.upload(GOOD).upload({"s.toml": 'absent = ["charlie"]'}, "Load settings")
    assert page.click("Audit").result["verdict"] != "pass"
    assert page.go_to("feeds").upload({"charlie.csv": ticks(9)}).click("Audit").result["verdict"] == "pass"


def test_a_symbol_map_follows_a_rename_and_a_table_for_other_files_can_be_cleared(page):
    settings = 'symbol_map = [{vendor="bravo", raw="A", canonical="AAPL"}]\nassets = [{symbol="IBM", tick_size="1"}]'
    page.upload(GOOD | {"bravo.csv": ticks(9, symbol="A")}).upload({"s.toml": settings}, "Load settings")
    page.set("text_input", "vendor of bravo.csv 1", "zulu", correcting="bravo.csv")
    assert skews(page.click("Audit").click("Clear “Asset rules”").click("Audit")) == [("alpha", "zulu", 3, 9)]


@pytest.mark.parametrize("encoding", ["gb18030", "cp1252"])
def test_a_profile_keeps_the_encoding(page, new_visitor, encoding):
    content = ticks(4, symbol="NESTLÉ").replace("\n", ",pièce\n")
    page.upload({"b.csv": content.encode(encoding)})
    page.set("selectbox", "encoding of b.csv 1", encoding, correcting="b.csv")
    page.correct("b.csv").click("Save profile")
    other = new_visitor().upload({"a.csv": ticks(symbol="NESTLÉ"), "c.csv": content.encode(encoding)})
    assert skews(other.click("Audit")) == [("a", "c", 3, 4)]


@pytest.mark.parametrize(("telling", "read_as"), [("25/03/2025", "2025-04-03"), ("03/25/2025", "2025-03-04")])
def test_a_profile_keeps_the_date_order_that_was_inferred(page, new_visitor, telling, read_as):
    page.upload({"a.csv": f"timestamp\n{telling} 10:00:00Z\n"}).correct("a.csv").click("Save profile")
    assert f"{read_as}T10:00:00" in new_visitor().upload({"a_20250403.csv": "timestamp\n03/04/2025 10:00:00Z\n"}).html


def test_one_vendors_profile_leaves_anothers_zone_open_until_it_is_answered(page):
    def at(hour):
        return f"timestamp,symbol,trade_id,price,size\n2025-03-11 {hour}:30:00,AAPL,1,10,5\n"

    page.upload({"newyork.csv": at("09"), "london.csv": at("13")})
    page.set("selectbox", "zone of newyork.csv 1", "America/New_York").correct("newyork.csv").click("Save profile")
    assert page.run().statuses == {"newyork.csv": "Ready", "london.csv": "Needs an answer"}
    page.set("selectbox", "zone of london.csv 1", "Europe/London")
    assert skews(page.click("Audit")) == [("london", "newyork", 1, 0)]


@pytest.mark.filterwarnings("ignore:A saved profile")
@pytest.mark.parametrize("content", [b"name = [", b"\xff\xfe", b"format = 1"])
def test_a_malformed_profile_is_named_stops_nothing_and_can_be_deleted(new_visitor, data_dir, content):
    (data_dir / "profiles").mkdir()
    (data_dir / "profiles" / "bad.toml").write_bytes(content)
    page = new_visitor().upload(GOOD)
    (complaint,) = page.complaints
    assert "bad.toml" in complaint and page.click("Audit").result["verdict"] == "pass"
    assert page.go_to("feeds").click("Delete it for everyone").complaints == []


def test_the_command_says_that_a_profile_is_not_used(data_dir, tmp_path, capsys):
    (data_dir / "profiles").mkdir()
    (data_dir / "profiles" / "bad.toml").write_text("name = [")
    (tmp_path / "a.csv").write_text(ticks())
    assert main(["audit", str(tmp_path / "a.csv")]) == 0
    assert capsys.readouterr().err.startswith("tsrecon: A saved profile is not used.")


def test_a_profile_copied_in_by_hand_can_be_replaced_and_deleted(new_visitor, data_dir):
    (data_dir / "profiles").mkdir()
    (data_dir / "profiles" / "mine.toml").write_text(PROFILE)
    new_visitor().click("Delete it for everyone")
    assert list_profiles() == []
    (data_dir / "profiles" / "mine.toml").write_text(PROFILE)
    new_visitor().upload({"by hand.csv": ticks()}).correct("by hand.csv").click("Replace profile")
    assert [profile.clocks[0].column for profile in list_profiles()] == [("timestamp",)]


@pytest.mark.parametrize("broken", ["", WEB_PAGE, '{"error": "too many requests"}', TOKYO.replace("T", "U")[:70]])
def test_a_broken_file_costs_no_second_question_and_is_replaced_in_its_vendor(page, broken):
    files = {"alpha.csv": ticks(), "b/1.csv": TOKYO, "b/2.csv": TOKYO.replace("AAPL", "X"), "b/3.csv": broken}
    page.upload(files).set("selectbox", "zone of b/1.csv 1", "Asia/Tokyo")
    assert page.statuses["b/2.csv"] == "Ready"
    page.upload({"3.csv": TOKYO.replace("T", "U")})
    assert vendors(page)[1:] == [(f"b/{nth}.csv", "b", "Ready") for nth in (1, 2, 3)]


def test_a_mended_file_keeps_the_vendor_that_it_was_given(page):
    page.upload(GOOD | {"bravo.csv": ticks(8, count=2)})
    page.set("text_input", "vendor of bravo.csv 1", "zulu", correcting="bravo.csv").upload({"bravo.csv": ticks(8)})
    assert skews(page.click("Audit")) == [("alpha", "zulu", 3, 8)]


@pytest.mark.parametrize(
    "old",
    [ticks(1000) + "never,AAPL,T9\n", TOKYO, ticks(1000), None],
    ids=["bad rows", "waiting for a zone", "readable", "removed first"],
)
def test_a_mended_file_takes_the_old_ones_place_with_its_vendor_and_threshold(page, old):
    page.upload(GOOD | {"bravo.csv": old or ticks(1000)})
    page.upload({"s.toml": 'max_skew = ["alpha,bravo=2ns"]'}, "Load settings")
    page.set("text_input", "vendor of bravo.csv 1", "zulu", correcting="bravo.csv")
    if old is None:
        page.run(page.app.button(key="remove bravo.csv 1").click())
    assert page.upload({"bravo.csv": ticks(6)}).complaints == []
    assert skews(page.click("Audit")) == [("alpha", "zulu", 3, 6)]
    assert page.result["verdict"] == "fail"


def test_a_file_that_was_replaced_can_be_kept_beside_the_later_one(page):
    page.upload(GOOD).upload({"bravo.csv": ticks(6)})
    assert "took the place of bravo.csv" in page.app.info[0].value.replace("\\", "")
    assert list(page.click("Keep both").statuses) == [*GOOD, "bravo.csv (2)"]
    assert [median_ns for a, _, _, median_ns in skews(page.click("Audit")) if a == "alpha"] == [1000, 6]
    assert skews(page.go_to("feeds").click("Replace that file").click("Audit")) == [("alpha", "bravo", 3, 6)]


@pytest.mark.parametrize("names", [("bravo/a.csv", "bravo/b.csv"), ("bravo_2023-11-14.csv", "bravo_2023-11-15.csv")])
def test_a_pairs_threshold_outlasts_renaming_its_vendor_one_file_at_a_time(page, names):
    next_day = ticks(86_400 * 10**9, symbol="B")
    page.upload({"alpha.csv": ticks() + next_day.partition("\n")[2], names[0]: ticks(1000), names[1]: next_day})
    page.upload({"s.toml": 'max_skew = ["alpha,bravo=2ns"]'}, "Load settings")
    assert page.click("Audit").result["verdict"] == "fail"
    for name in names:
        page.go_to("feeds").set("text_input", f"vendor of {name} 1", "zulu", correcting=name)
    (pair,) = page.click("Audit").result["pairs"]
    assert (pair["b"], pair["threshold_ns"], page.result["verdict"]) == ("zulu", 2, "fail")


def test_a_vendor_that_joins_another_passes_on_no_setting_and_the_page_says_so(page):
    page.upload(GOOD | {"charlie.csv": ticks(symbol="B")}).upload(
        {"s.toml": 'require = ["charlie=1s"]'}, "Load settings"
    )
    page.set("text_input", "vendor of charlie.csv 1", "bravo", correcting="charlie.csv")
    assert page.complaints == [
        "The settings for charlie fit no vendor or file here, and are not used: “Required precision”."
    ]
    assert page.click("Audit").app.session_state["desk"].settings.thresholds.require == ()


def test_every_symbol_is_on_offer_and_commas_part_them(page):
    names = ["AAPL"] * 300 + ["MSFT", '"BRK,B"', "IBM"]
    page.upload({"a.csv": "timestamp,symbol\n" + "".join(f"{START_NS + n},{name}\n" for n, name in enumerate(names))})
    page.set("text_input", "filter only", "AAPL,MSFT").set("toggle", "list symbols", True)
    chosen = page.app.multiselect(key="chosen symbols")
    assert (chosen.options, chosen.value) == (["AAPL", "BRK,B", "IBM", "MSFT"], ["AAPL", "MSFT"])
    page.set("multiselect", "chosen symbols", ["BRK,B", "IBM"])
    page.set("text_input", "filter only", page.app.text_input(key="filter only").value + ",MSFT")
    assert page.click("Audit").result["feeds"][0]["accepted"] == 3


@pytest.mark.parametrize(
    "content",
    [WEB_PAGE, "\ufeff\n<HTML>a,b\n</HTML>", '<?xml version="1.0"?>\n<Error>a, b</Error>', "HTTP/1.1 404 No\n"],
)
def test_an_error_page_cannot_be_read_and_nothing_is_asked_of_it(page, content):
    (complaint,) = page.upload({"b.csv": content}).complaints
    assert "web page" in complaint and page.statuses == {"b.csv": "Cannot be read"}


@pytest.mark.parametrize(
    "body",
    [
        {"error": "Invalid API key SECRET"},
        {"code": -1121, "msg": "Invalid symbol."},
        {"error": ["EQuery:Unknown asset pair"]},
        {"errors": [{"code": 7, "message": "Try later"}]},
        {"Error Message": "Invalid call."},
        {"timestamp": "2023-11-14T22:13:20.123Z", "status": 404, "error": "Not Found", "path": "/ticks"},
        {"retCode": 10001, "retMsg": "params error", "result": {}, "time": 1700000000123},
    ],
)
def test_a_json_error_cannot_be_read_though_it_has_the_servers_time(page, body):
    (complaint,) = page.upload({"b.csv": json.dumps(body, indent=1)}).complaints
    assert "Fetch the file again" in complaint and "SECRET" not in complaint
    assert page.statuses == {"b.csv": "Cannot be read"}


def test_one_tick_beside_a_message_is_no_error(page):
    tick = {"timestamp": START_NS, "price": 1}
    bodies = [tick | {"message": "late"}, {"msg": "ok", "data": [tick]}, {"message": tick}, {"timestamp": START_NS}]
    page.upload({f"{name}.json": json.dumps(body) for name, body in zip("abcd", bodies, strict=True)})
    assert list(page.statuses.values()) == ["Ready"] * 4


def test_the_proof_holds_a_malformed_row_as_it_was_written(page):
    rows = [f"{START_NS};AAPL", f"{START_NS};AAPL;T8;more"]
    page.upload({"a.csv": ticks(count=9).replace(",", ";") + "\n".join(rows) + "\n"}).click("Audit")
    (finding,) = (each for each in page.app.session_state["desk"].report.findings if each.code == "rejected_rows")
    write_csv(finding.rows().frames(), proof := io.BytesIO())
    assert [row["row"] for row in csv.DictReader(proof.getvalue().decode().splitlines())] == rows
