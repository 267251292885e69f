import csv
import io
import re
import tomllib
import zipfile

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.driving import go_to, load_samples, settle
from tsrecon.ui.menu import TITLES

VIOLATIONS = "async options => (await axe.run(options)).violations"


def serious_faults(page, **options):
    """axe's script must be on the page."""
    violations = page.evaluate(VIOLATIONS, {"resultTypes": ["violations"], **options})
    return [
        (page.title(), violation["id"], node["html"])
        for violation in violations
        if violation["impact"] in ("serious", "critical")
        for node in violation["nodes"]
    ]


@pytest.mark.parametrize(("scheme", "rules"), [("light", {}), ("dark", {"runOnly": ["color-contrast"]})])
def test_every_page_fits_the_window_and_axe_finds_nothing_serious(page, server, scheme, rules):
    """Only the colours differ in the dark."""
    page.emulate_media(color_scheme=scheme)
    load_samples(page, server)
    page.evaluate(Axe().axe_script)
    faults = []
    for title in TITLES.values():
        go_to(page, title)
        assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth"), title
        faults += serious_faults(page, **rules)
    assert faults == []


def test_the_answer_fits_one_screen_and_on_a_phone_nothing_covers_a_chart(page, server):
    page.set_viewport_size({"width": 1440, "height": 900})
    load_samples(page, server)
    boxes = [each.bounding_box() for each in page.locator(".ts-verdict, .ts-grid, .ts-chart").all()]
    assert len(boxes) == 5 and max(box["y"] + box["height"] for box in boxes) < 900
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_function(
        "[...document.querySelectorAll('.ts-area')].every(each => each.layout.width === each.clientWidth)"
    )
    settle(page)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
    for chart in page.locator(".ts-chart").all():
        legend, area, tools = (chart.locator(part).bounding_box() for part in (".ts-legend", ".nsewdrag", ".modebar"))
        assert legend["y"] + legend["height"] <= area["y"] and area["x"] + area["width"] <= tools["x"] + 1


def test_the_overview_gives_the_proof_for_a_vendor_and_the_file_for_a_nightly_run(page, server):
    load_samples(page, server)
    late = page.get_by_test_id("stHorizontalBlock").filter(has=page.get_by_label("When delta's ticks were late"))
    late.get_by_text("Details").click()
    with page.expect_download() as started:
        page.get_by_role("button", name="Download the proof for delta").click()
    assert started.value.suggested_filename.startswith("proof-delta-")
    with zipfile.ZipFile(started.value.path()) as proof:
        assert re.search(r"1\. .*\b40\b.*late", proof.read("note.txt").decode())
        rows = list(csv.DictReader(io.StringIO(proof.read(proof.namelist()[0]).decode())))
    assert [row["file"] for row in rows] == ["delta.tsv"] * 40

    page.get_by_role("button", name="Run every night").click()
    expect(page.get_by_text("tsrecon batch nightly.toml")).to_be_visible()
    with page.expect_download() as started:
        page.get_by_role("button", name="Save nightly.toml").click()
    assert tomllib.loads(started.value.path().read_text())["inputs"][0] == "alpha={date}/alpha.csv"
