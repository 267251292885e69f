import polars as pl
from playwright.sync_api import expect

from tests.browser.driving import ROOT, click, go_to, settle, upload


def submit(page, button, outcome):
    click(page, page.get_by_role("button", name=button, exact=True))
    expect(page.get_by_text(outcome).first).to_be_visible()
    settle(page)


def load(page, name):
    with page.expect_response(lambda response: "upload_file" in response.url) as uploading:
        page.locator("input[type=file]").first.set_input_files(ROOT / "sample_feeds/market" / name)
    assert uploading.value.ok
    expect(page.get_by_text(name)).to_be_visible()
    expect(page.get_by_test_id("stFileChipIconSpinner")).to_have_count(0)


def test_every_market_system_is_set_up_without_editing_a_file(page, server):
    upload(page, server, [ROOT / "sample_feeds" / name for name in ("alpha.csv", "delta.tsv")])

    go_to(page, "Symbols")
    load(page, "symbols.csv")
    submit(page, "Save the symbol map", "MICROSOFT (delta)")

    go_to(page, "Basis")
    page.get_by_label("Window (samples)").fill("64")
    submit(page, "Apply", "the mean of the last 64")

    go_to(page, "Feed health")
    click(page, page.get_by_role("button", name="What to look for"))
    page.get_by_label("Longest usual pause", exact=True).fill("soon")
    submit(page, "Apply", "is not a duration")
    page.get_by_label("Longest usual pause", exact=True).fill("30s")
    submit(page, "Apply", "with 1 silence")

    go_to(page, "Clean tape")
    load(page, "assets.csv")
    submit(page, "Save the asset rules", "Off the tick size")
    page.get_by_role("tab", name="Data breaks").click()
    split = {"Symbol": "MICROSOFT", "New shares": "2", "Effective from": "2026-01-01T00:00:00Z", "Source of": "notice"}
    for label, text in split.items():
        page.get_by_role("textbox", name=label).fill(text)
    submit(page, "Add the break", "split, 2 for 1")
    with page.expect_download() as download:
        page.get_by_role("button", name="Clean tape as CSV").click()
    tape = pl.read_csv(download.value.path(), infer_schema=False)
    assert set(tape.filter(symbol="MSFT")["source"]) == {"alpha/normalized/split", "delta/normalized/split"}
