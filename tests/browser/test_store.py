import io
import zipfile
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from pypdf import PdfReader

from tests.browser.buttons import button, download
from tests.browser.driving import free_port, serving, settle, upload
from tests.browser.identity import providing, sign_in_as, write_team
from tests.store.tools import ANALYST, REVIEWER, audited, feed
from tsrecon.store.record import RunRecord
from tsrecon.store.saved import Store
from tsrecon.store.trail import Person
from tsrecon.ui.menu import TITLES

# As the browser's Forward button does: the server is asked for that page, and no script is loaded again.
ASK_FOR_PAGE = "address => { history.pushState({}, '', address); dispatchEvent(new PopStateEvent('popstate')) }"
HOSTILE = ["<img src=x onerror=alert(1)>", "[x](http://127.0.0.1/)"]


@pytest.fixture
def team_server(tmp_path):
    port = free_port()
    with providing("google") as provider:
        team = write_team(tmp_path, provider, f"http://127.0.0.1:{port}")
        with serving(tmp_path, "--team", team, port=port) as url:
            yield url


def sign_in(page, address, user):
    page.goto(address)
    sign_in_as(page, user)
    expect(button(page, "Sign out")).to_be_visible()
    return page


def test_an_analyst_saves_a_reviewer_signs_and_a_stranger_gets_nothing(team_server, new_page, tmp_path):
    files = {tmp_path / "alpha.csv": feed(), tmp_path / "bravo.csv": feed(6_000_000)}
    for path, content in files.items():
        path.write_bytes(content)
    analyst = sign_in(new_page(), team_server, "analyst")
    upload(analyst, team_server, list(files))
    button(analyst, "Save for review").click()
    button(analyst, "Save").click()
    analyst.get_by_role("link", name="Saved as run").click()
    expect(analyst.get_by_text("You prepared this run")).to_be_visible()
    expect(button(analyst, "Sign off")).to_have_count(0)
    link = analyst.url

    reviewer = sign_in(new_page(), link, "reviewer")
    expect(reviewer).to_have_url(link)
    button(reviewer, "Sign off").click()
    expect(reviewer.get_by_text("Still open: 1")).to_be_visible()
    for choice in reviewer.get_by_text("Accept", exact=True).filter(visible=True).all():
        choice.click()
    button(reviewer, "Sign off").click()
    expect(reviewer.get_by_text("Status: signed")).to_be_visible()
    settle(reviewer)
    anonymous = new_page()
    strangers = [sign_in(new_page(), link, sub) for sub in ("stranger", "impostor")]
    pdf_address, pdf = download(reviewer, "Download the PDF")
    assert [each.request.get(pdf_address).status for each in (reviewer, anonymous, *strangers)] == [200, 403, 403, 403]
    first_page = " ".join(PdfReader(io.BytesIO(pdf)).pages[0].extract_text().split())
    assert f"Prepared by {ANALYST.name} (signed in)" in first_page
    assert f"reviewed by {REVIEWER.name} (signed in)" in first_page

    for stranger in strangers:
        expect(stranger.get_by_text("not on the team's list")).to_be_visible()
        assert "bravo" not in stranger.content()
    anonymous.goto(link)
    for name, title in TITLES.items():
        expect(button(anonymous, "Sign in")).to_be_visible()
        anonymous.evaluate(ASK_FOR_PAGE, link.replace("/review", "/" if name == "feeds" else f"/{name}"))
        expect(anonymous).to_have_title(f"{title} · tsrecon")
        settle(anonymous)
        expect(button(anonymous, "Sign in")).to_be_visible()
        assert "bravo" not in anonymous.content()

    button(reviewer, "Make the evidence pack").click()
    pack_address, pack = download(reviewer, "Download evidence pack")
    with zipfile.ZipFile(io.BytesIO(pack)) as archive:
        assert any(REVIEWER.name.encode() in archive.read(name) for name in archive.namelist())
    assert [each.request.get(pack_address).status for each in (reviewer, anonymous)] == [200, 403]


def test_a_run_outlives_its_inputs_and_its_engine(server, page, data_dir):
    store, text = Store(data_dir), " ".join(HOSTILE)
    run = store.save(audited(6_000_000, 1, HOSTILE), Person(text), text)

    def shows(words):
        expect(page.get_by_text(words).first).to_be_visible()
        settle(page)
        assert HOSTILE[0] in page.get_by_test_id("stMain").inner_text()
        expect(page.locator('img[src="x"], a[href="http://127.0.0.1/"]')).to_have_count(0)

    page.goto(f"{server}/history?run={run.id}")
    page.get_by_text("Remove the stored inputs").click()
    shows("It does not erase all of the vendors' data")
    page.get_by_label("Your name", exact=True).fill("reviewer")
    page.get_by_label("Reason").fill(text)
    button(page, "Remove the inputs").click()
    shows("inputs are not stored")
    assert download(page, "Download the PDF")[1] == store.run(run.id).pdf()

    # A run that an earlier engine saved, with other figures.
    report = audited(vendors=HOSTILE)
    old = store.keep(
        replace(RunRecord.of(report), result_hash="0" * 64), {s.sha256: s for s in report.tape.sources}, ANALYST
    )
    page.goto(f"{server}/review?run={old.id}")
    button(page, "Make the evidence pack").click()
    shows("give another result hash")
    expect(button(page, "Download evidence pack")).to_have_count(0)
