from playwright.sync_api import expect

from tests.browser.driving import choose, click, go_to, settle, upload
from tests.checks.building import MS, stamps, write


def test_an_outage_is_named_and_a_bar_lists_its_events(page, server, tmp_path):
    ns, kept = stamps(400), [*range(30, 200), *range(260, 400)]
    paths = [
        write(tmp_path / "alpha.csv", timestamp=ns, trade_id=range(400)),
        write(tmp_path / "bravo.csv", timestamp=[ns[n] + MS for n in kept], trade_id=kept),
    ]
    upload(page, server, paths)
    expect(page.get_by_text("Verdict: fail")).to_be_visible()
    go_to(page, "Coverage")
    expect(page.get_by_text("60 fall in that outage")).to_contain_text("30 events before bravo's files start")
    bar = page.locator(".bars .point").first
    bar.scroll_into_view_if_needed()
    settle(page)
    bar.click(force=True)
    expect(page.get_by_text("not in bravo, from 2024-03-01 14:33:20 to 14:33:25 UTC")).to_be_visible()


def test_an_inconclusive_run_names_the_control_that_settles_it(page, server, tmp_path):
    paths = [
        write(tmp_path / "alpha.csv", timestamp=stamps(40), trade_id=range(40)),
        write(tmp_path / "bravo.csv", timestamp=[ns + MS for ns in stamps(40)]),
    ]
    upload(page, server, paths)
    verdict = page.locator(".ts-verdict")
    expect(verdict).to_contain_text("Verdict: inconclusive")
    expect(page.get_by_test_id("stMain")).to_contain_text("“Event key”")
    expect(page.get_by_test_id("stMain")).not_to_contain_text("--")
    click(page, page.get_by_text("Allowances and checks to skip"))
    for check in ("Skew", "Coverage"):
        choose(page, "Checks to skip", check)
        page.keyboard.press("Escape")
    expect(verdict).to_contain_text("Verdict: pass")
