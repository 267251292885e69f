import tomllib

from playwright.sync_api import expect

from tests.browser.driving import audit, choose, click, go_to, settle
from tests.ui.feeds_page.files import TOKYO, ticks

HOSTILE = ["<img src=x onerror=alert(1)>", "=1+1", "[x](http:127.0.0.1)", "#panic()", "![x](y)", "**bold**"]


def add(page, files):
    uploads = [{"name": name, "mimeType": "text/csv", "buffer": text.encode()} for name, text in files.items()]
    page.locator("input[type=file]").first.set_input_files(uploads)


def test_an_analyst_answers_a_question_corrects_a_file_and_comes_back_to_both(page, server):
    page.goto(server)
    add(page, {"alpha.csv": ticks(), "tokyo.csv": TOKYO, "empty.csv": ""})
    expect(page.get_by_text("Of 3 files, 1 is ready, 1 needs an answer, 1 cannot be read.")).to_be_visible()
    click(page, page.get_by_role("button", name="Remove").first)
    expect(page.get_by_text("Of 2 files")).to_be_visible()
    settle(page)
    choose(page, "Time zone", "Asia/Tokyo")
    expect(page.get_by_role("cell", name="2023-11-14T22:13:20.123456789Z")).to_have_count(2)
    settle(page)
    page.get_by_text("Correct how it is read", exact=True).last.click()
    expect(page.get_by_role("button", name="Undo my corrections")).to_be_visible()
    settle(page)
    choose(page, "Symbol column", "code")
    expect(page.get_by_label("First stamps of tokyo.csv").get_by_text("AAPL")).to_have_count(3)
    settle(page)
    choose(page, "Event key", "ref")
    expect(page.get_by_text("Event key: ref.")).to_be_visible()
    page.keyboard.press("Escape")
    audit(page, "Audit")

    go_to(page, "Feeds")
    expect(page.get_by_text("2 files from 2 vendors are ready.")).to_be_visible()
    click(page, page.get_by_text("Settings file and saved profiles"))
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Save the settings").click()
    saved = tomllib.loads(download.value.path().read_text())
    assert saved["feeds"] == {"tokyo": {"zone": "Asia/Tokyo", "symbol_column": "code", "key": "ref"}}


def test_hostile_names_stay_text(page, server):
    page.goto(server)
    contents = [ticks(symbol=HOSTILE[0]), TOKYO, "", f"{HOSTILE[0]},{HOSTILE[2]}\na,b\n", TOKYO + "\n", ""]
    add(page, {f"{name}.csv": text for name, text in zip(HOSTILE, contents, strict=True)})
    main = page.get_by_test_id("stMain")
    expect(main.get_by_text("Of 6 files")).to_be_visible()
    click(page, main.get_by_text("Correct how it is read", exact=True).first)
    expect(main.get_by_text("Save this reading as a profile")).to_be_visible()
    settle(page)
    shown = main.inner_text().replace("\u2060", "")
    assert all(f"{name}.csv" in shown for name in HOSTILE)
    assert "[x](http:127.0.0.1).csv: the file is empty" in shown
    expect(main.locator("img, strong, a:not([href^='#'])")).to_have_count(0)


def test_a_visit_outlasts_a_reload_for_that_visitor_alone(page, server):
    page.goto(server)
    expect(page.get_by_text("are dropped 10 minutes after you leave")).to_be_visible()
    add(page, {"alpha.csv": ticks(), "tokyo.csv": TOKYO})
    expect(page.get_by_text("Of 2 files")).to_be_visible()
    choose(page, "Time zone", "Asia/Tokyo")
    expect(page.get_by_text("2 files from 2 vendors are ready.")).to_be_visible()
    page.reload()
    expect(page.get_by_text("2 files from 2 vendors are ready.")).to_be_visible()
    audit(page, "Audit")
    page.reload()
    expect(page.get_by_text("Verdict:")).to_be_visible()
    assert "tsrecon_browser" not in page.evaluate("document.cookie")

    second_tab = page.context.new_page()
    second_tab.goto(f"{server}/overview")
    expect(second_tab.get_by_text("Add your vendors' tick files")).to_be_visible()
    go_to(page, "Feeds")
    expect(page.get_by_text("2 files from 2 vendors are ready.")).to_be_visible()
    second_tab.close()
    page.goto("about:blank")
    page.context.clear_cookies()
    page.goto(f"{server}/overview")
    expect(page.get_by_text("Add your vendors' tick files")).to_be_visible()
