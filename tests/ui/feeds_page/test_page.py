import asyncio
import json
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.datastructures import Headers
from starlette.formparsers import MultiPartParser

from tests.ui.feeds_page.files import START_NS, TOKYO, TWO_CLOCKS, ticks
from tsrecon.cli import main
from tsrecon.settings import Settings
from tsrecon.ui.feeds.portable import settings_text

GOOD = {"alpha.csv": ticks(), "bravo.csv": ticks(20_000_000)}
BAD = {
    "empty.csv": ("", "is empty"),
    "photo.png": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "photo.png: this is"),
    "prices.csv": ("symbol,price\nAAPL,1.5\n", "no column holds timestamps"),
    "twice.csv": (f"tick_id,timestamp\n7,{START_NS}\n7,{START_NS}\n", "duplicate tick_id '7' in lines 2 and 3"),
}


def skews(page):
    return [(pair["a"], pair["b"], pair["matched"], pair["median_ns"]) for pair in page.result["pairs"]]


def test_one_click_audits_the_samples_and_own_files_then_replace_them(page):
    page.click("Try the sample feeds")
    assert page.app.title[0].value == "Overview"
    assert [feed["vendor"] for feed in page.result["feeds"]] == ["alpha", "bravo", "charlie", "delta"]
    page.go_to("feeds").upload({"mine.csv": ticks()})
    assert page.statuses == {"mine.csv": "Ready"}
    assert page.click("Audit").result["checks"]["precision"] == "not_checked"


def test_recognised_uploads_need_no_typing_and_survive_a_visit_to_another_page(page):
    page.upload(GOOD)
    assert str(START_NS) in page.html and "2023-11-14T22:13:20.123456789Z" in page.html
    assert "in nanoseconds since 1970 UTC" in page.html
    page.go_to("overview").go_to("feeds").click("Audit")
    assert skews(page) == [("alpha", "bravo", 3, 20_000_000)]


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_gets_one_message_and_leaves_the_others_in_place(page, name):
    content, expected = BAD[name]
    page.upload(GOOD | {name: content})
    (complaint,) = page.complaints
    assert complaint.startswith(name) and expected in complaint
    page.click("Audit only the 2 ready files")
    assert skews(page) == [("alpha", "bravo", 3, 20_000_000)]
    assert list(page.go_to("feeds").statuses) == [*GOOD, name]


def test_a_fault_beyond_the_first_rows_appears_beside_its_file(page):
    rows = "".join(f"{min(nth, 300)},{START_NS + nth}\n" for nth in range(302))
    page.upload(GOOD | {"deep.csv": "tick_id,timestamp\n" + rows}).click("Audit")
    (complaint,) = page.complaints
    assert "duplicate tick_id '300' in lines 302 and 303" in complaint
    assert page.statuses == {"alpha.csv": "Ready", "bravo.csv": "Ready", "deep.csv": "Cannot be read"}
    assert page.upload({"deep.csv": ticks()}).statuses["deep.csv"] == "Ready"


def map_tokyo(page):
    page.set("selectbox", "zone of tokyo.csv 1", "Asia/Tokyo")
    page.set("multiselect", "key of tokyo.csv 1", ["ref"], correcting="tokyo.csv")
    return page.set("selectbox", "symbol_column of tokyo.csv 1", "code", correcting="tokyo.csv")


def test_only_what_the_file_does_not_say_is_asked(page):
    page.upload({"alpha.csv": ticks(), "tokyo.csv": TOKYO})
    assert [each.label for each in page.app.selectbox] == ["Time zone"]
    assert skews(map_tokyo(page).click("Audit")) == [("alpha", "tokyo", 3, 0)]


def test_a_profile_spares_the_next_visitor_the_questions(page, new_visitor):
    map_tokyo(page.upload({"tokyo.csv": TOKYO})).correct("tokyo.csv").click("Save profile")
    other = new_visitor().upload({"alpha.csv": ticks(), "tokyo_20231115.csv": TOKYO}).click("Audit")
    assert skews(other) == [("alpha", "tokyo_20231115", 3, 0)]


def test_saved_settings_repeat_the_audit_on_the_command_line_and_on_the_page(page, new_visitor, tmp_path, capsys):
    files = {"alpha.csv": ticks(5), "tokyo.csv": TOKYO}
    map_tokyo(page.upload(files)).set("text_input", "vendor of tokyo.csv 1", "zulu", correcting="tokyo.csv")
    page.set("text_input", "filter from", "2023-11-14T22:13:21Z")
    saved = {"settings.toml": settings_text(page.workspace)}
    assert skews(page.click("Audit")) == [("alpha", "zulu", 2, -5)]
    assert [feed["excluded"] for feed in page.result["feeds"]] == [1, 1]
    for name, text in (files | saved).items():
        (tmp_path / name).write_text(text)
    main(["audit", "--json", "--settings", str(tmp_path / "settings.toml")])
    assert json.loads(capsys.readouterr().out)["pairs"] == page.result["pairs"]
    assert skews(new_visitor().upload(saved, "Load settings").upload(files).click("Audit")) == skews(page)


@pytest.mark.parametrize("line", ['layout = "{}"', 'assets = "{}"', 'feeds.alpha.layout = "{}"', 'breaks.AAPL = "{}"'])
def test_loaded_settings_cannot_name_a_file_on_the_server(page, tmp_path, line):
    (private := tmp_path / "private.toml").write_text("[]")
    page.upload(GOOD).upload({"s.toml": line.format(private)}, "Load settings")
    (complaint,) = page.complaints
    assert complaint.startswith("s.toml: ")
    assert set(page.statuses.values()) == {"Ready"}


def test_a_value_that_is_refused_is_explained_and_not_kept(page):
    page.upload(GOOD).set("text_input", "filter to", "teatime")
    assert "'teatime' is not an instant" in page.complaints[0]
    assert page.workspace.settings.part.to_ns is None


def test_two_clocks_of_one_file_are_compared(page):
    page.upload({"one.csv": TWO_CLOCKS}).correct("one.csv").click("Compare").click("Audit")
    assert skews(page) == [("one exchange_time", "one receive_time", 3, 250_001)]


def test_many_uploads_are_assigned_by_one_pattern_and_get_one_card(page):
    def unnamed(skew_ns):
        return ticks(skew_ns).replace("symbol,", "").replace("AAPL,", "")

    page.upload({f"{vendor}-S{nth}.csv": unnamed(ns + nth) for vendor, ns in (("a", 0), ("b", 9)) for nth in range(20)})
    page.set("text_input", "name pattern", "{vendor}-{symbol}").click("Assign")
    assert [each.label for each in page.app.button].count("Remove") == 1
    assert skews(page.click("Audit")) == [("a", "b", 60, 9)]


def test_a_large_upload_is_not_passed_through_a_temporary_file(page, monkeypatch):
    async def receive():
        yield b'--cut\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
        yield b"0" * 3_000_000 + b"\r\n--cut--\r\n"

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda *_, **__: pytest.fail("the upload went to disk"))
    parser = MultiPartParser(Headers({"content-type": "multipart/form-data; boundary=cut"}), receive())
    with ThreadPoolExecutor() as apart_from_any_running_loop:
        assert apart_from_any_running_loop.submit(asyncio.run, parser.parse()).result()["file"].size == 3_000_000


def test_the_samples_settings_load_again_with_their_market_tables(page, new_visitor):
    saved = page.click("Try the sample feeds").go_to("feeds").workspace
    other = new_visitor().upload({"settings.toml": settings_text(saved)}, "Load settings")
    assert saved.settings.market.assets and other.workspace.settings == saved.settings


def test_the_samples_settings_go_when_their_last_file_is_removed(page):
    page.click("Try the sample feeds").go_to("feeds")
    for _ in range(4):
        page.click("Remove")
    assert page.upload(GOOD).workspace.settings == Settings()
