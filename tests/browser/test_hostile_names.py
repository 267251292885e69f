"""Five hostile names, each as a vendor, a file and a symbol, on every page and in every download."""

import csv
import io
import json
import re

import polars as pl
from playwright.sync_api import expect

from tests.browser.buttons import button, download
from tests.browser.driving import click, go_to, settle
from tests.export.feeds import OPEN_NS, members
from tests.export.test_formats import cells, pdf_pages
from tsrecon import reconcile
from tsrecon.feeds.sources import MemorySource
from tsrecon.store.saved import Store
from tsrecon.store.trail import Person
from tsrecon.ui.menu import TITLES

NAMES = ["<img src=x onerror=alert(1)>", "=1+1", "[x](http://127.0.0.1/)", "#panic()", "../../x"]
TEXT = " ".join(NAMES)
AUDIT_PAGES = [
    title for name, title in TITLES.items() if name not in ("overview", "export", "review", "history", "verify")
]


def feed(place, day=0):
    """Each is 3 ms later than the last, lacks an event, and has a late tick, a symbol of its own and a bad row."""
    events = [event for event in range(100) if event != 50 + place]
    events[10], events[20] = events[20], events[10]
    start_ns = OPEN_NS + day * 86_400 * 10**9 + place * 3_000_000
    rows = [f"{start_ns + event * 100_000_007},{NAMES[event % 5]},{event + 1},10.25,1" for event in events]
    rows.append(f"{start_ns + 10**10},{NAMES[place]} alone,999,10.25,1")
    return "\n".join(["timestamp,symbol,trade_id,price,size", *rows, f"{TEXT},{NAMES[place]},0,1,1\n"]).encode()


def sources(day=0):
    return [MemorySource(name, feed(place, day), vendor=name) for place, name in enumerate(NAMES)]


def unfolded_text(page, most_folds=12):
    """All that the page says once each fold and tab has been opened. No name may have become an element."""
    main, texts = page.get_by_test_id("stMain"), []
    for tab in [None, *main.get_by_role("tab").all()[1:]]:
        if tab:
            tab.click()
            expect(tab).to_have_attribute("aria-selected", "true")
        settle(page)
        folds, place = main.locator("details").filter(visible=True), 0
        while place < min(folds.count(), most_folds):
            folds.nth(place).evaluate("fold => fold.open || fold.querySelector('summary').click()")
            # A fold that is drawn on demand is empty until the server has answered.
            expect(folds.nth(place).locator("summary + *").first).to_have_text(re.compile(r"\S"))
            settle(page)
            place += 1
        # A grid is painted first, and gets its text a moment later.
        for grid in main.get_by_test_id("stDataFrame").filter(visible=True).all():
            expect(grid.get_by_role("columnheader", include_hidden=True).first).to_be_attached()
        expect(page.locator('img[src="x"], [onerror], a[href="http://127.0.0.1/"]')).to_have_count(0)
        expect(page.get_by_test_id("stException")).to_have_count(0)
        texts.append(main.text_content())
    return " ".join(texts)


def absent(text):
    return [name for name in NAMES if name not in text]


def check_pack(pack):
    contents = members(pack)
    assert all(re.fullmatch(r"((inputs|exceptions)/)?\w[\w.-]*", name) for name in contents)
    check_reports(*(contents[name] for name in ("report.pdf", "report.html", "report.xlsx", "result.json")))
    for name, content in contents.items():
        if name.startswith("exceptions/"):
            assert "=1+1" not in csv_cells(content)


def check_reports(pdf, html, xlsx, result):
    assert absent(" ".join(pdf_pages(pdf))) == [] and b"/URI" not in pdf
    assert absent(html.decode()) == NAMES[:1] and b"&lt;img src=x onerror=alert(1)&gt;" in html
    assert not re.search(rb'<img|<script|href="http', html)
    written = cells(xlsx)
    assert set(NAMES) <= {cell.value for cell in written if cell.data_type == "s"}
    assert not [cell for cell in written if cell.data_type == "f" or cell.hyperlink]
    assert [each["name"] for each in json.loads(result)["inputs"]] == NAMES


def csv_cells(content):
    return {cell for row in csv.reader(content.decode().splitlines()) for cell in row}


def test_hostile_names_stay_text_on_every_page_and_in_every_download(server, page, data_dir):
    store = Store(data_dir)
    run, _ = (store.save(reconcile(sources(day), basis=True, health=True), Person(TEXT), TEXT) for day in range(2))
    seen = {}

    page.goto(f"{server}/history")
    settle(page)
    seen["History"] = unfolded_text(page)
    go_to(page, "Review")
    assert absent(unfolded_text(page)) == []
    page.get_by_role("link", name=f"Review run {run.id}").click()
    page.get_by_label("Comment on the run", exact=True).fill(TEXT)
    page.get_by_label("Your name", exact=True).fill("reviewer")
    button(page, "Return to the preparer").click()
    expect(page.get_by_text("Your review is recorded")).to_be_visible()
    page.goto(f"{server}/review?run={run.id}")
    expect(page.get_by_text(f"reviewer wrote: “{TEXT}”")).to_be_visible()
    seen["Review"] = unfolded_text(page)

    button(page, "Open in the dashboard").click()
    expect(page).to_have_title("Overview · tsrecon")
    seen["Overview"] = unfolded_text(page)
    for title in AUDIT_PAGES:
        go_to(page, title)
        seen[title] = unfolded_text(page)

    go_to(page, "Export")
    seen["Export"] = unfolded_text(page)
    check_reports(*(download(page, f"Download {kind}")[1] for kind in ("PDF", "HTML", "Excel", "JSON")))
    for table in ("Ticks", "Clean tape"):
        values = csv_cells(download(page, f"{table} as CSV")[1])
        assert "=1+1" not in values and {"'=1+1", *NAMES} - {"=1+1"} <= values
        assert set(pl.read_parquet(io.BytesIO(download(page, f"{table} as Parquet")[1]))["symbol"]) >= set(NAMES)
    pack = download(page, "Download evidence pack")[1]
    check_pack(pack)

    def give(place, files):
        payloads = [{"name": name, "mimeType": "application/zip", "buffer": content} for name, content in files]
        page.locator("input[type=file]").nth(place).set_input_files(payloads)

    go_to(page, "Verify a pack")
    give(0, [("pack.zip", pack)])
    expect(page.get_by_text("Its result was not computed again")).to_be_visible()
    settle(page)
    give(1, [(each.name, each.data) for each in sources()])
    expect(page.get_by_text("its inputs give the same result again")).to_be_visible()
    seen["Verify a pack"] = unfolded_text(page)

    page.goto(f"{server}/history?run={run.id}")
    assert absent(unfolded_text(page, most_folds=1)) == []
    go_to(page, "Feeds")
    click(page, button(page, "Start over"))
    expect(button(page, "Try the sample feeds")).to_be_visible()
    give(0, [(each.name, each.data) for each in sources()])
    expect(page.get_by_text(re.compile(r"^5 files"))).to_be_visible()
    assert absent(unfolded_text(page)) == []

    assert seen.keys() == set(TITLES.values())
    del seen["Export"]  # It names nobody; its downloads do.
    assert {title: absent(text) for title, text in seen.items() if absent(text)} == {}
    assert all(
        re.fullmatch(r"runs\.sqlite|inputs|signing-key\.pem|[0-9a-f]{64}", path.name) for path in data_dir.rglob("*")
    )
