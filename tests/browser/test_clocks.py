"""Skew over time, as an analyst uses it."""

import re

from playwright.sync_api import expect

from tests.browser.driving import choose, click, go_to, load_samples, settle


def test_the_step_in_the_samples_can_be_zoomed_into_and_its_events_listed(page, server):
    load_samples(page, server)
    go_to(page, "Skew")
    page.get_by_text("Over time", exact=True).click()
    expect(page.get_by_role("button", name="Zoom out")).to_be_visible()
    choose(page, "Pair", "charlie against alpha")
    expect(page.get_by_text("charlie minus alpha, over time")).to_be_visible()
    expect(page.get_by_text(re.compile("charlie's .* \\+?12 ms")).first).to_be_visible()
    expect(page.get_by_label("Each dot is the median of 1 min")).to_be_visible()
    settle(page)

    area = page.locator(".nsewdrag").first
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    page.mouse.move(box["x"] + 0.18 * box["width"], box["y"] + 4)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.28 * box["width"], box["y"] + box["height"] - 4, steps=5)
    page.mouse.up()
    expect(page.get_by_text(re.compile("^Events of alpha and charlie from"))).to_be_visible()

    click(page, page.get_by_role("button", name="Zoom to selection"))
    expect(page.get_by_text("The chart and the tables below show the events from")).to_be_visible()
    expect(page.get_by_label(re.compile(r"Each dot is the median of \d+ s"))).to_be_visible()
    expect(page.get_by_text("Step +12 ms", exact=True)).to_be_visible()

    click(page, page.get_by_role("button", name="Zoom out"))
    expect(page.get_by_label("Each dot is the median of 1 min")).to_be_visible()
