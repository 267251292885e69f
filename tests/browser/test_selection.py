"""Clicking and dragging on charts, more than once, in Chromium and in Firefox."""

import json
import re
import time

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.browser.driving import IS_IDLE, go_to, settle, upload
from tests.browser.firefox import firefox_page
from tests.tools import program
from tests.ui.feeds import MS, T0, feed

CHART = "document.querySelector('[data-testid=stMain] .ts-chart .js-plotly-plot')"
MARKS = f"[...{CHART}?.querySelectorAll('.bars .point path') ?? []]"
LISTED = """[...document.querySelectorAll('[data-testid=stDownloadButton] button')]
    .map(each => each.innerText.match(/([\\d,]+) rows?/)?.[1].replace(',', '')).find(Boolean) ?? '0'"""
AFTER_TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"


@pytest.fixture(params=["chromium", "firefox"])
def any_page(request, tmp_path):
    if request.param == "chromium":
        yield request.getfixturevalue("page")
    else:
        with firefox_page(program("firefox-esr"), tmp_path) as page:
            yield page


def wait_for(page, condition):
    deadline = time.monotonic() + 60
    while not page.evaluate(f"Boolean(({IS_IDLE})() && ({condition}))"):
        assert time.monotonic() < deadline, f"{condition}, with {page.evaluate(LISTED)} rows listed"
        time.sleep(0.05)


def press(page, text):
    found = f"[...document.querySelectorAll('a, button')].find(each => each.innerText.endsWith({json.dumps(text)}))"
    wait_for(page, found)
    page.evaluate(f"{found}.click()")


def bars(page):
    """The middle of each bar of the first chart, from left to right, once it listens and has stopped moving."""
    wait_for(page, f"{MARKS}.length && {CHART}._ev.listenerCount('plotly_selected')")
    page.evaluate(f"{CHART}.scrollIntoView({{block: 'center'}})")
    before, boxes = None, []
    while boxes != before:
        page.evaluate(AFTER_TWO_FRAMES)
        before, boxes = boxes, page.evaluate(f"{MARKS}.map(each => each.getBoundingClientRect().toJSON())")
    return sorted((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in boxes)


def gesture(page, *path, lists):
    """Press at the first point and let go at the last,. The rows answer."""
    for point in path[:1]:
        page.mouse.move(*point)
    page.mouse.down()
    for point in path[1:]:
        page.mouse.move(*point)
    page.mouse.up()
    wait_for(page, f"{MARKS}.length && ({LISTED}) === '{lists}'")


def click_bar(page, position, *, lists):
    gesture(page, bars(page)[position], lists=lists)


def three_heaps(page, server, folder):
    """On the Skew page, bravo's row has bars of 27, 10 and 3 events."""
    for vendor, offsets in {"alpha": [0] * 40, "bravo": [MS] * 27 + [3 * MS] * 10 + [8 * MS] * 3}.items():
        (folder / f"{vendor}.csv").write_bytes(feed(offsets))
    upload(page, server, sorted(folder.glob("*.csv")))
    go_to(page, "Skew")


def test_each_click_or_drag_lists_its_own_rows(any_page, server):
    page = any_page
    page.goto(server)
    press(page, "Try the sample feeds")
    wait_for(page, "document.title.startsWith('Overview')")
    press(page, "Skew")
    wait_for(page, f"document.title.startsWith('Skew') && {MARKS}.length")
    told = page.evaluate(f"{CHART}.data.find(each => each.name === 'Over the threshold').hovertext")
    counts = [int(re.search(r": (\d+) events?", text)[1]) for text in told]
    assert len({*counts[-4:]}) == 4

    click_bar(page, -4, lists=counts[-4])
    click_bar(page, -3, lists=counts[-3])
    wait_for(page, f"{MARKS}.filter(each => each.style.opacity === '1').length === 1")
    (left, y), middle, (right, _) = bars(page)[-4:-1]
    gesture(page, (left - 3, y), middle, (right + 3, y), lists=sum(counts[-4:-1]))
    click_bar(page, -2, lists=counts[-2])
    press(page, "Clear the selection")
    wait_for(page, f"({LISTED}) === '0'")


def test_zoom_and_full_screen_outlast_a_click_and_a_double_click_lists_its_own_bar(page, server, tmp_path):
    three_heaps(page, server, tmp_path)
    click_bar(page, 0, lists=27)
    page.mouse.dblclick(*bars(page)[1])
    wait_for(page, f"({LISTED}) === '10'")

    chart = page.locator(".ts-chart").first
    chart.hover()
    chart.locator('[data-title="Full screen"]').click()
    wait_for(page, f"document.fullscreenElement && {CHART}.layout.height > 600")
    chart.locator('[data-title="Zoom"]').click()
    whole = page.evaluate(f"{CHART}.layout.xaxis.range")
    (left, y), (right, _) = bars(page)[1:]
    gesture(page, (left - 60, y), (left, y), (right + 30, y), lists=10)
    zoomed = page.evaluate(f"{CHART}.layout.xaxis.range")
    assert whole[0] < 1 < zoomed[0] < 3
    click_bar(page, -1, lists=3)
    chart.locator('[data-title="Box Select"]').click()
    (left, y), (right, _) = bars(page)[-2:]
    gesture(page, (left - 20, y), (left, y), (right + 10, y), lists=13)
    assert page.evaluate(f"[{CHART}.layout.xaxis.range, Boolean(document.fullscreenElement)]") == [zoomed, True]


def test_a_cross_on_basis_and_any_height_on_over_time_list_their_rows(page, server, tmp_path):
    header, *rows = feed([MS + event % 7 * 1000 for event in range(400)]).splitlines(keepends=True)
    rows[350] = rows[350].replace(b"10.5", b"11.5")
    (tmp_path / "a.csv").write_bytes(feed([0] * 400))
    (tmp_path / "b.csv").write_bytes(b"".join([header, *rows]))
    upload(page, server, sorted(tmp_path.glob("*.csv")))
    go_to(page, "Basis")
    page.locator(".ts-chart .trace.scatter").last.locator(".point").first.click(force=True)
    expect(page.get_by_text("The selected anomalies")).to_be_visible()
    wait_for(page, f"({LISTED}) !== '0'")

    go_to(page, "Skew")
    page.get_by_text("Over time", exact=True).click()
    expect(page.get_by_text("b minus a, over time")).to_be_visible()
    settle(page)
    page.locator(".ts-chart .nsewdrag").first.click(position={"x": 300, "y": 4}, force=True)
    # A bin is a second, in which ten events fall.
    wait_for(page, f"({LISTED}) === '10'")


def test_the_download_holds_the_latest_click_s_rows_and_leaving_the_page_clears_them(page, server, tmp_path):
    late = dict.fromkeys([100, 400, 401, 402], -500 * MS)
    (tmp_path / "a.csv").write_bytes(feed([late.get(event, 0) for event in range(600)]))
    upload(page, server, [tmp_path / "a.csv"])
    go_to(page, "Ordering")
    for position, lines in ((0, [102]), (1, [402, 403, 404])):
        click_bar(page, position, lists=len(lines))
        with page.expect_download() as download:
            page.get_by_test_id("stDownloadButton").first.get_by_role("button").click()
        assert pl.read_csv(download.value.path())["line"].to_list() == lines
    go_to(page, "Overview")
    go_to(page, "Ordering")
    wait_for(page, f"{MARKS}.length && ({LISTED}) === '0'")


def test_a_failed_download_says_why_and_a_new_break_leaves_its_tab_open(page, server, tmp_path):
    (tmp_path / "a.csv").write_text(f"timestamp,symbol,price,source\n{T0},X,1,{'step/' * 12}end\n")
    upload(page, server, [tmp_path / "a.csv"])
    go_to(page, "Clean tape")
    page.get_by_role("button", name="Clean tape as CSV").click()
    expect(page.get_by_text("a.csv, line 2: its source would grow")).to_be_visible()

    page.get_by_role("tab", name="Data breaks").click()
    settle(page)
    for label, text in {
        "Symbol": "X",
        "New shares": "2",
        "Effective from": "2026-01-01",
        "Source of": "notice",
    }.items():
        page.get_by_role("textbox", name=label).fill(text)
    page.get_by_role("button", name="Add the break").click()
    expect(page.get_by_text("split, 2 for 1").first).to_be_visible()
    settle(page)
    expect(page.get_by_role("tab", name="Data breaks")).to_have_attribute("aria-selected", "true")
