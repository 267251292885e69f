"""A quarter of nightly runs, reviewed and asked about through the pages."""

import html
import io
import json
import re
import shutil
from datetime import UTC, date, datetime

import openpyxl
import pytest
from pypdf import PdfReader

from tests.history.quarter import ABSENT, CLOSED, INCIDENT, ONE_TICK, RELAPSE, TENFOLD, write_day, write_quarter
from tests.history.tools import batch
from tests.store.tools import ANALYST, REVIEWER, contents, reviewed
from tests.ui.feeds_page.conftest import FeedsPage
from tsrecon.cli import main
from tsrecon.history.jobs import saved_jobs
from tsrecon.history.period import period_report
from tsrecon.history.question import Question
from tsrecon.store.database import StoreError
from tsrecon.store.escalations import escalations_of
from tsrecon.store.review import Decision
from tsrecon.ui.runs import asking

BEYOND_1_MS = [*INCIDENT, RELAPSE, TENFOLD, ONE_TICK]
TICKET, CLOSURE = "Ticket BR-4471 is open.", "bravo replaced a switch."


@pytest.fixture(scope="module")
def audited_quarter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("quarter")
    assert batch(write_quarter(folder), "--data-dir", folder / "data", "--prepared-by", ANALYST.name) == 1
    return folder


@pytest.fixture
def runs(audited_quarter, store):
    """By day, in a store of this test's own."""
    shutil.copytree(audited_quarter / "data", store.folder, dirs_exist_ok=True)
    return {run.day: run for run in store.runs()}


class Reviewer(FeedsPage):
    """Counts each click, and each box that is filled in."""

    actions = 0

    def act(self, widget, value=None):
        self.actions += 1
        return self.run(widget.click() if value is None else widget.set_value(value))

    def find(self, kind, label):
        return next(each for each in getattr(self.app, kind) if each.label.startswith(label))

    def open(self, page, run=None):
        self.go_to(page).app.query_params = {"run": run.id} if run else {}
        return self.run()

    def decide(self, on, action, comment=None):
        self.act(self.find("radio", f"Decision on {on}"), action)
        return self.act(self.find("text_input", f"Comment on {on}"), comment) if comment else self


def pdf_text(content):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(io.BytesIO(content)).pages).split())


def cells(visitor):
    """The heatmap's states, each with its days and vendors."""
    return {
        trace["name"]: {tuple(text.partition(":")[0].split(", ")) for text in trace["hovertext"]}
        for trace in visitor.charts[0]["data"]
    }


def test_the_queue_is_cleared_in_under_15_actions_and_the_pdf_answers_the_regulator(store, runs, monkeypatch):
    reviewer = Reviewer().open("review")
    assert "Awaiting review: 60 runs. 4 to decide." in reviewer.html
    linked = [each.proto.label[-12:] for each in reviewer.app.main.get("page_link")][:4]
    assert linked == [runs[day].id for day in (INCIDENT[0], ABSENT, RELAPSE, TENFOLD)]

    reviewer.open("review", runs[INCIDENT[0]]).actions += 1
    reviewer.act(reviewer.find("text_input", "Your name"), "compliance")
    reviewer.decide("finding 1", "escalated", "Ask bravo why it was 8 ms late.")
    reviewer.act(reviewer.find("button", "Sign off all 3 runs"))
    assert "charlie sent no file" in reviewer.html and "Below is a different run" in reviewer.complaints[0]
    assert reviewer.app.main.get("page_link")[0].proto.query_string == f"run={runs[INCIDENT[0]].id}"
    reviewer.decide("finding 1", "accepted").act(reviewer.find("button", "Sign off"))
    reviewer.decide("finding 1", "escalated", "It is back.").act(reviewer.find("button", "Sign off"))
    assert "Changed: bravo's median skew against alpha went from the usual +300 µs to +3 ms" in html.unescape(
        reviewer.html
    )
    reviewer.act(reviewer.find("button", "Sign off"))
    reviewer.act(reviewer.find("button", "Sign 54 passes"))
    assert reviewer.actions < 15 and "No run awaits review" in reviewer.html
    assert ({run.status for run in store.runs()}, store.faults()) == ({"signed"}, [])
    assert "together with 53 other runs" in pdf_text(store.run(runs[ONE_TICK].id).pdf())
    assert "from the usual +300 µs to +3 ms" in store.run(runs[TENFOLD].id).signoff.entries[1].subject

    assert "2 open escalations" in reviewer.html
    for text, button in ((TICKET, "Add the note"), (CLOSURE, "Close with this note")):
        reviewer.act(reviewer.find("text_input", "Note"), text).act(reviewer.find("button", button))
    assert "1 open escalation" in reviewer.html
    assert {store.run(runs[day].id).standing for day in INCIDENT} == {"signed, 1 escalated, 1 closed"}

    downloads, before = {}, contents(store.folder)
    monkeypatch.setattr(asking, "download_button", lambda label, make, *_, **__: downloads.update({label: make}))
    reviewer.open("history").set("selectbox", "period", "2025 Q1").set("selectbox", "vendor", "bravo")
    assert "bravo was beyond 1 ms on 6 of 60 measured days." in reviewer.set("text_input", "beyond", "1ms").html
    printed, today = pdf_text(downloads["Download the PDF"]()), datetime.now(UTC).date()
    answer = printed.partition("At a glance")[0]
    assert re.findall(r"(\S+) [\d.]+ ms later than", answer) == BEYOND_1_MS
    assert answer.count(f"Escalation 1: closed on {today}") == 3 and answer.count("Escalation 2: still open") == 1
    assert re.search(f"8 ms late.*Noted {TICKET}.*Closed {CLOSURE}", printed)
    book = openpyxl.load_workbook(io.BytesIO(downloads["Download the workbook"]()))
    assert {TICKET, CLOSURE} <= {row[-1] for row in book["Escalations"].values}
    widest = {row[0]: row[3] for row in book["Daily figures"].values if row[1] == "bravo"}
    assert [day for day, ns in widest.items() if ns > 10**6] == BEYOND_1_MS
    assert widest[ONE_TICK] == pytest.approx(2_000_000, abs=40_000)

    copy = pdf_text(reviewer.act(reviewer.find("selectbox", "For"), "bravo") and downloads["Download the PDF"]())
    assert "bravo was beyond 1 ms on 6" in copy
    assert not re.search("alpha|charlie|BR-4471|switch|escalat|incident|compliance|8 ms late\\.", copy, re.IGNORECASE)
    assert contents(store.folder) == before


def test_the_heatmap_has_each_vendors_own_state(runs):
    drawn = cells(Reviewer().open("history"))
    assert drawn["fail"] == {(day, "bravo") for day in (*INCIDENT, RELAPSE)}
    assert (drawn["absent"], drawn["changed"]) == ({(ABSENT, "charlie")}, {(TENFOLD, "bravo")})
    assert {day for day, _ in drawn["closed"]} == CLOSED
    assert (len(drawn["pass"]), drawn.keys()) == (3 * 60 - 6, {"fail", "absent", "changed", "closed", "pass"})


def test_the_command_finds_the_days_and_blames_no_sound_vendor(runs, capsys):
    def asked(*options):
        assert main(["history", "--json", *options]) == 0
        printed = capsys.readouterr()
        return [json.loads(line)["day"] for line in printed.out.splitlines()], printed.err

    assert asked("--vendor", "bravo", "--beyond", "1ms")[0] == asked("--beyond", "1ms")[0] == BEYOND_1_MS
    assert asked("--beyond", "2.5ms", "--from", RELAPSE, "--to", TENFOLD)[0] == [RELAPSE, TENFOLD]
    days, said = asked("--vendor", "charlie", "--beyond", "1ms")
    assert days == [] and f"No skew measured: {ABSENT}." in said and f"disagree with too: {INCIDENT[0]}" in said
    assert "nightly has had no run since 2025-03-31." in said
    assert "No run: 2025-04-01 and 2025-04-02." in asked("--to", "2025-04-02")[1]
    assert [main(["history", *wrong]) for wrong in (["--vendor", "brvo"], ["--beyond", "1"])] == [2, 2]


def test_an_incident_that_is_reviewed_night_by_night_is_decided_once(store, runs):
    first, second, third = (runs[day] for day in INCIDENT)
    reviewed(store, first.id, REVIEWER, "signed", {1: Decision("escalated", "Ask bravo.")})
    reviewer = Reviewer().open("review", second)
    reviewer.act(reviewer.find("checkbox", "Sign only"), True).act(reviewer.find("text_input", "Your name"), "other")
    reviewer.act(reviewer.find("button", "Sign off"))
    (escalation,) = escalations_of(store.runs())
    assert (escalation.days, store.run(third.id).status) == (INCIDENT[:2], "awaiting review")
    store.follow_up(escalation.reference, REVIEWER, "bravo says that it is mended.", closes=True)
    assert reviewer.open("review", third).find("radio", "Decision on finding 1").value is None
    assert f"; {third.day} not decided" in reviewer.open("history").html


def test_a_change_can_be_escalated_and_is_shown_again_when_its_day_is_audited_anew(
    store, runs, audited_quarter, tmp_path, capsys
):
    reviewer = Reviewer().open("review", runs[TENFOLD]).decide("change 1", "escalated", "Ten times the usual.")
    reviewer.act(reviewer.find("text_input", "Your name"), "compliance").act(reviewer.find("button", "Sign off"))
    delivered = audited_quarter / f"bravo_{TENFOLD}.csv"
    original = delivered.read_bytes()
    write_day(audited_quarter, TENFOLD, "bravo", 300_000)
    assert batch(audited_quarter / "nightly.toml", "--from", TENFOLD) == 0
    delivered.write_bytes(original)
    assert "escalated, still open: median skew (bravo)" in capsys.readouterr().out
    assert reviewer.open("review").find("button", "Sign 54 passes")
    shown = reviewer.open("review", store.runs()[0]).html
    assert "Ten times the usual." in shown and f"new content in bravo_{TENFOLD}.csv" in shown
    main(["history", "--vendor", "bravo", "--beyond", "1ms", "--json"])
    printed = capsys.readouterr()
    statuses = {each["day"]: each["status"] for each in map(json.loads, printed.out.splitlines())}
    assert (list(statuses), statuses[TENFOLD]) == (BEYOND_1_MS, "superseded (was signed, 1 escalated)")
    assert f"in a run since superseded: {TENFOLD}." in printed.err
    assert re.search(f"Escalation 1, still open: median skew.*{TENFOLD}", reviewer.open("history").html)


def test_a_moved_run_is_marked_in_both_months_and_a_stopped_job_looks_it(store, runs, audited_quarter):
    moved = reviewed(store, runs[RELAPSE].id, REVIEWER, "signed", {1: Decision("escalated", "It is back.")})
    with pytest.raises(StoreError, match="other than its preparer"):
        store.correct_day(moved.id, date(2025, 4, 1), ANALYST, "Out of sight.")
    store.correct_day(moved.id, date(2025, 4, 1), REVIEWER, "Filed wrongly.")
    assert batch(audited_quarter / "nightly.toml", "--from", "2025-04-02") == 2

    def printed(month, last):
        question = Question(first=date(2025, month, 1), last=date(2025, month, last))
        return pdf_text(period_report(saved_jobs(store), question, ".pdf"))

    march, april = printed(3, 31), printed(4, 30)
    for text in (march, april):
        assert f"Moved from {RELAPSE} to 2025-04-01" in text and "Filed wrongly." in text and "It is back." in text
    assert "No run for 21 days." in april and "2025-04-02 No input found a file" in april
    assert "No run for 22 days." in printed(5, 31)
