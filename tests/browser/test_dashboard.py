import csv
import re

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.driving import enter, go_to, settle, upload
from tests.ui.feeds import MS, STEP_NS, T0, feed

MARKUP = "<b>x<img src=x> ![i](x.png) **y** :red[z] www.example.com"


def write(folder, symbol="X", **offsets_ns):
    for vendor, offsets in offsets_ns.items():
        (folder / f"{vendor}.csv").write_bytes(feed(offsets, symbol))
    return [folder / f"{vendor}.csv" for vendor in offsets_ns]


def downloaded(page, label):
    settle(page)
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    return started.value.path().read_text("utf-8")


def middle(locator):
    locator.scroll_into_view_if_needed()
    settle(locator.page)
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_an_analyst_moves_the_threshold_drills_to_a_row_and_downloads_the_report(page, server, tmp_path):
    upload(page, server, write(tmp_path, alpha=[0] * 40, bravo=[MS] * 27 + [3 * MS] * 10 + [8 * MS] * 3))
    expect(page.get_by_text("Verdict: fail")).to_be_visible()
    page.locator(".ts-grid tr").last.locator("button").nth(2).click()
    expect(page).to_have_title("Skew · tsrecon")
    settle(page)
    expect(page.locator(".ts-answer").first).to_contain_text("3 of 40 matched events (7.5%) exceed the 5 ms threshold")

    page.get_by_role("slider").press("ArrowLeft")
    expect(page.get_by_text("13 of 40 matched events (32.5%) exceed the 2 ms threshold")).to_be_visible()
    expect(page.get_by_text("+2 ms threshold")).to_be_visible()
    settle(page)
    bars = page.locator(".ts-chart").first.locator(".bars .point path")
    page.mouse.move(*middle(bars.last))
    expect(page.locator(".hovertext")).to_contain_text("3 events")
    page.mouse.click(*middle(bars.last))
    rows = list(csv.DictReader(downloaded(page, "Download all 3 rows").splitlines()))
    assert sorted((row["line_b"], row["skew_ns"]) for row in rows) == [(n, "8000000") for n in ("39", "40", "41")]
    page.get_by_test_id("stDataFrame").click(position={"x": 16, "y": 52}, delay=100)
    event = int(rows[0]["event_key"])
    expect(page.locator(".ts-record")).to_contain_text(
        [f"{T0 + event * STEP_NS + offset},X,{event},10.5" for offset in (0, 8 * MS)]
    )

    (left, y), (right, _) = middle(bars.nth(1)), middle(bars.last)
    page.mouse.move(left - 20, y)
    page.mouse.down()
    page.mouse.move(right + 12, y, steps=4)
    page.mouse.up()
    expect(page.get_by_role("button", name="Download all 13 rows")).to_be_visible()

    enter(page, "Exact threshold", "soon")
    expect(page.get_by_text("'soon' is not a duration")).to_be_visible()
    go_to(page, "Overview")
    page.get_by_text("Allowances and checks to skip").click()
    enter(page, "Allowance for skew_breach", "13")
    expect(page.get_by_text("Verdict: pass")).to_be_visible()
    go_to(page, "Export")
    assert "13 of 40 matched events (32.5%) exceed the 2 ms threshold" in downloaded(page, "Download HTML")


def test_names_that_look_like_markup_stay_text_and_the_pages_are_accessible(page, server, tmp_path):
    page.emulate_media(color_scheme="dark")
    upload(page, server, write(tmp_path, MARKUP, alpha=[0] * 40, **{MARKUP: [9 * MS] * 39 + [-200 * MS]}))
    main = page.get_by_test_id("stMain")

    def check():
        expect(main).to_contain_text(MARKUP[:18])  # A chart shortens a long name.
        settle(page)
        expect(main.locator('img, a[href*="example"]')).to_have_count(0)
        expect(main.locator("b, strong, tspan").filter(has_text=re.compile(r"^[xy]\b"))).to_have_count(0)

    check()
    faults = Axe().run(page, {"include": ['[data-testid="stHtml"]']})
    assert faults.violations_count == 0, faults.generate_report()
    for title in ("Ordering", "Precision", "Skew"):
        go_to(page, title)
        check()
    for view, shown in (("All pairs", "Skew by pair"), ("One pair", "widest skew first")):
        main.get_by_text(view, exact=True).click()
        expect(main).to_contain_text(shown)
        check()


def test_a_deep_link_has_an_empty_state_and_the_browser_is_kept_to_this_host(page, server):
    response = page.goto(f"{server}/skew")
    assert response.headers["content-security-policy"].startswith("default-src 'self';")
    expect(page.get_by_text("Nothing has been audited yet")).to_be_visible()
    expect(page.get_by_role("button", name="Try the sample feeds")).to_be_visible()
