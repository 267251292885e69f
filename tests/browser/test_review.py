"""What only a browser shows of a review: text that was typed but not sent, a dialog, and a page left open."""

import io

from playwright.sync_api import expect
from pypdf import PdfReader

from tests.browser.buttons import button, download
from tests.browser.driving import go_to, settle, upload
from tests.store.tools import ANALYST, REVIEWER, accepting, audited, feed, reviewed
from tsrecon.store.saved import Store


def first_page(page, name):
    return " ".join(PdfReader(io.BytesIO(download(page, name)[1])).pages[0].extract_text().split())


def test_unsent_decisions_survive_the_dashboard_and_open_pages_print_the_latest_review(
    server, page, new_page, data_dir
):
    store = Store(data_dir)
    run = store.save(audited(), ANALYST, "Monday's trades")
    reviewer, onlooker = page, new_page()
    link = f"{server}/review?run={run.id}"
    onlooker.goto(link)
    button(onlooker, "Open in the dashboard").click()
    expect(onlooker).to_have_title("Overview · tsrecon")
    go_to(onlooker, "Export")

    reviewer.goto(link)
    reviewer.get_by_text("Escalate", exact=True).first.click()
    reviewer.get_by_label("Comment on finding 1").fill("Ask about the gateway.")
    button(reviewer, "Open in the dashboard").click()
    reviewer.get_by_role("link", name="Saved as run").click()
    expect(reviewer.get_by_label("Comment on finding 1")).to_have_value("Ask about the gateway.")
    settle(reviewer)
    reviewer.reload()
    expect(reviewer.get_by_label("Comment on finding 1")).to_have_value("Ask about the gateway.")
    expect(reviewer.get_by_role("radio", name="Escalate").first).to_be_checked()
    reviewer.get_by_label("Your name", exact=True).fill("reviewer")
    button(reviewer, "Sign off").click()
    expect(reviewer.get_by_text("Your review is recorded")).to_be_visible()
    settle(reviewer)

    printed = first_page(onlooker, "Download PDF")
    assert "Signed, 1 escalated" in printed
    assert f"Run {run.id}: Monday's trades" in printed
    later = store.save(audited(1), ANALYST, supersedes=run.id)
    printed = first_page(reviewer, "Download the PDF")
    assert f"Superseded by run {later.id}" in printed
    assert "Monday's trades" in printed
    assert "Signed" not in printed


def test_saving_supersedes_nothing_unless_the_run_is_chosen_and_confirmed(server, page, data_dir, tmp_path):
    store = Store(data_dir)
    signed = store.save(audited(max_skew="4ms"), ANALYST, "Monday's trades")
    reviewed(store, signed.id, REVIEWER, "signed", accepting(signed))
    other_day = store.save(audited(day=1), ANALYST, "Tuesday's trades")
    files = {tmp_path / "alpha.csv": feed(), tmp_path / "bravo.csv": feed(6_000_000)}
    for path, content in files.items():
        path.write_bytes(content)
    upload(page, server, list(files))

    button(page, "Save for review").click()
    expect(page.get_by_text(f"{signed.id} is of the same files. Its status: signed")).to_be_visible()
    page.get_by_label("Your name", exact=True).fill("colleague")
    button(page, "Save").click()
    expect(page.get_by_role("link", name="Saved as run")).to_be_visible()
    what_if = store.runs()[0]
    assert [run.supersedes for run in store.runs()] == [None] * 3

    reviewed(store, what_if.id, REVIEWER, "returned", {}, "Say which run this replaces.")
    go_to(page, "Export")
    go_to(page, "Overview")
    expect(page.get_by_text("Say which run this replaces.")).to_be_visible()
    button(page, "Save for review").click()
    page.get_by_role("combobox", name="Supersedes").click()
    page.get_by_role("option", name="Tuesday's trades").click()
    expect(page.get_by_text("of 2025-03-04, was prepared by")).to_contain_text("It audited other files")
    expect(button(page, "Save and supersede")).to_be_disabled()
    page.get_by_text(f"Supersede run {other_day.id} for good").click()
    button(page, "Save and supersede").click()
    expect(page.get_by_text(f"It supersedes run {other_day.id}")).to_be_visible()
    assert store.run(signed.id).standing == "signed"
