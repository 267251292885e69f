import json

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.driving import go_to, settle, upload
from tests.export.feeds import EVENTS, feed, members, zipped
from tsrecon import reconcile
from tsrecon.export.reports import write_report
from tsrecon.settings.samples import samples_folder


def download(page, label):
    settle(page)
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    return started.value.path().read_bytes()


def test_a_downloaded_pack_verifies_and_a_changed_one_does_not(page, server, tmp_path):
    paths = [tmp_path / "alpha.csv", tmp_path / "bravo.csv"]
    for is_second, path in enumerate(paths):
        path.write_bytes(feed(is_second))
    upload(page, server, paths)
    go_to(page, "Export")
    assert json.loads(download(page, "Download JSON"))["pairs"][0]["breaches"] == 3
    assert download(page, "Ticks as CSV").count(b"\n") == 2 * EVENTS + 1
    assert download(page, "Clean tape as Parquet").startswith(b"PAR1")
    pack = download(page, "Download evidence pack")

    def give(content):
        file = {"name": "pack.zip", "mimeType": "application/zip", "buffer": content}
        page.locator("input[type=file]").first.set_input_files(file)

    go_to(page, "Verify a pack")
    give(pack)
    expect(page.get_by_text("Its result was not computed again")).to_be_visible()
    settle(page)
    page.locator("input[type=file]").nth(1).set_input_files(paths)
    expect(page.get_by_text("its inputs give the same result again")).to_be_visible()
    page.get_by_text("Write a fresh PDF").click()
    assert download(page, "Download the fresh PDF").startswith(b"%PDF")
    copy = {"name": "bravo (1).csv", "mimeType": "text/csv", "buffer": feed(True).replace(b"10.25", b"10.26", 1)}
    page.locator("input[type=file]").nth(1).set_input_files(copy)
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("not every file given is one of its inputs")
    give(zipped(members(pack) | {"<img src=x onerror=alert(1)>": b""}))
    expect(page.get_by_text("<img src=x onerror=alert(1)> was added")).to_be_visible()


@pytest.fixture(scope="module")
def html_report(tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    write_report(reconcile(settings=samples_folder() / "settings.toml"), path)
    return path


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_html_report_opens_offline_and_is_accessible(new_page, html_report, scheme):
    page = new_page(color_scheme=scheme, offline=True)
    page.goto(html_report.as_uri())
    expect(page.get_by_role("img").first).to_be_visible()
    assert page.evaluate("document.scripts.length + document.documentElement.scrollWidth - innerWidth") <= 0
    results = Axe().run(page)
    assert results.violations_count == 0, results.generate_report()
