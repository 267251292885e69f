"""History's list and charts, under a real pointer."""

from playwright.sync_api import expect
from pypdf import PdfReader

from tests.browser.driving import settle
from tests.history.tools import batch, write_eight_days
from tsrecon.store.saved import Store

HEADER_Y, FIRST_ROW_Y, OPEN_X, DAY_X = 18, 53, 30, 110


def test_a_header_only_sorts_while_a_button_a_cell_or_a_dot_opens_its_run(page, server, tmp_path):
    batch(write_eight_days(tmp_path, ("alpha", "bravo")))
    ids = {run.day: run.id for run in Store().runs()}
    page.goto(f"{server}/history")
    page.get_by_role("tab", name="Runs").click()
    expect(page.get_by_text("Open a run")).to_be_visible()
    settle(page)
    grid = page.locator(".dvn-scroller")
    grid.click(position={"x": DAY_X, "y": HEADER_Y})
    expect(page.get_by_test_id("glide-cell-1-0")).to_have_text("2025-03-03")
    settle(page)
    assert "run=" not in page.url
    grid.click(position={"x": OPEN_X, "y": FIRST_ROW_Y})
    page.wait_for_url(f"**/history?run={ids['2025-03-03']}")

    page.goto(f"{server}/history")
    settle(page)
    page.get_by_role("button", name="Report").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the PDF").click()
    assert "2025-03-03 to 2025-03-10" in PdfReader(download.value.path()).pages[0].extract_text()
    page.keyboard.press("Escape")
    settle(page)
    page.locator(".barlayer .point").first.click(force=True)
    page.wait_for_url(f"**/history?run={ids['2025-03-09']}")

    page.goto(f"{server}/history")
    page.get_by_role("tab", name="Across days").click()
    expect(page.get_by_text("Measure skew against")).to_be_visible()
    settle(page)
    dot = page.locator(".ts-chart .trace.scatter .point").nth(1)
    dot.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text(ids["2025-03-04"])
    dot.click(force=True)
    page.wait_for_url(f"**/history?run={ids['2025-03-04']}")
    expect(page.get_by_text("Correct its day")).to_be_visible()
    settle(page)
