import itertools
import re

import pytest

from tests.conftest import ROOT
from tests.store.tools import ANALYST
from tests.ui.feeds_page.conftest import FeedsPage
from tests.ui.feeds_page.files import ticks
from tsrecon.errors import TsreconError
from tsrecon.messages import Message, setting
from tsrecon.settings import OPTIONS
from tsrecon.store.saved import Store
from tsrecon.ui.menu import TITLES
from tsrecon.ui.wording import LABELS, name_controls, read_flags


@pytest.mark.parametrize(
    ("message", "here", "shown"),
    [
        (f"Give its zone with {setting('zone')}.", "Feeds", "Give its zone with “Time zone”."),
        (f"Give it with {setting('date', placeholder='YYYY-MM-DD')}.", "Feeds", "Give it with “Date”."),
        (f"Give {setting('encoding', 'utf-16')}.", "Feeds", "Give “Text encoding: utf-16”."),
        (f"Check {setting('date')} and {setting('zone')}.", "Skew", "Check “Date” (Feeds page) and “Time zone”."),
        (f"Use {setting('key', 'id', vendor='b')}.", "Skew", "Use “Event key: id” for b (Feeds page)."),
        (f"{setting('max_skew')}: 'soon' is no duration.", "Overview", "“Threshold”: 'soon' is no duration."),
        (f"a --zone b.csv is large: raise {setting('memory')}.", "Feeds", "a --zone b.csv is large: raise --memory."),
    ],
    ids=itertools.count(),  # a setting's marks differ from process to process
)
def test_a_message_names_the_control_and_its_page(message, here, shown):
    assert name_controls(TsreconError(message), here) == shown


@pytest.mark.parametrize(
    "text",
    [
        f"Use {setting('key', 'ref.id', vendor='Acme, Inc.')}, or give {setting('key', 'none')}.",
        f"Allow it with {setting('allow', 'not_compared=0.5%')}. Or use {setting('skip', 'skew,coverage')}.",
        f"Name it with {setting('time', placeholder='VENDOR=COLUMN')} to hold it ({setting('basis')}).",
        f"a --zone b has none. Check {setting('date_column')} and {setting('date')} events; x--key is no flag.",
    ],
)
def test_a_saved_message_reads_as_it_did_when_it_was_new(text):
    saved = read_flags(Message(text).encode().decode(), ["Acme, Inc.", "a --zone b"])
    assert name_controls(saved) == name_controls(Message(text))


def test_the_menu_leads_to_every_page_and_a_fold_is_open_on_its_own_pages():
    assert TITLES.keys() == {path.stem for path in (ROOT / "pages").glob("*.py")}
    visitor = FeedsPage()
    for page, open_folds in (("basis", ["Market data"]), ("skew", []), ("verify", ["Review and history"])):
        assert [each.label for each in visitor.go_to(page).app.sidebar.expander if each.proto.expanded] == open_folds


def test_every_option_has_a_control_but_those_of_the_server_and_of_batches():
    assert OPTIONS.keys() - LABELS.keys() == {"memory", "health", "day", "stale", "absent"}


def test_a_question_about_a_file_names_no_option():
    (question,) = FeedsPage().upload({"a.csv": "timestamp\n2025-03-11 09:30:00\n"}).complaints
    assert "“Time zone”" in question
    assert "--" not in question.replace("\u2060", "")


def test_each_empty_page_says_what_it_is_for_and_leads_to_waiting_files():
    visitor = FeedsPage().upload({"a.csv": "timestamp\n2025-03-11T09:30:00Z\n"})
    pages = {path.stem for path in (ROOT / "pages").glob("*.py")} - {"feeds", "export", "history", "review", "verify"}
    for page in sorted(pages):
        assert 'class="ts-answer"' in visitor.go_to(page).html
        assert "Your files are waiting" in visitor.app.markdown[0].value


@pytest.mark.parametrize(
    "bravo",
    [
        ticks(count=40, symbol="X"),
        ticks(3600 * 10**9, count=40),
        ticks(count=40),
        ticks(5, count=40).replace("trade_", "x"),
    ],
    ids=["other symbol", "an hour out", "a copy", "no key"],
)
def test_no_page_of_an_audit_names_a_flag(bravo):
    visitor = FeedsPage().upload({"alpha.csv": ticks(count=40), "bravo.csv": bravo}).click("Audit").open_findings()
    assert "(Feeds page)" in visitor.html or "(Symbols page)" in visitor.html
    assert re.findall(r".{30} --[a-z]+", visitor.html) == []
    for page in ("skew", "coverage", "skew"):
        assert re.findall(r".{30} --[a-z]+", visitor.go_to(page).html) == [], page
        visitor.app.session_state["skew view kept"] = "Over time" if page == "coverage" else "By vendor"
    run = Store().save(visitor.app.session_state["desk"].report, ANALYST)
    for page in ("history", "review"):
        visitor.go_to(page).app.query_params = {"run": run.id}
        for position, section in enumerate([*run.document.charts * (page == "history"), *run.document.record]):
            visitor.app.session_state[f"saved {section.title} {position}"] = True
        assert "All findings" in visitor.run().html
        assert re.findall(r".{30}[ (]--[a-z]+", visitor.html) == [], page
