"""The report for a period."""

import io
import zipfile

import openpyxl
import pytest
from pypdf import PdfReader

from tests.history.tools import batch, write_eight_days
from tests.store.tools import REVIEWER, accepting, reviewed
from tsrecon.history.jobs import jobs_of
from tsrecon.history.period import period_report
from tsrecon.history.question import Question


@pytest.fixture
def settings(tmp_path):
    return write_eight_days(tmp_path)


def rows(path, sheet):
    return [row for row in openpyxl.load_workbook(path)[sheet].values if any(row)]


def pdf_text(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


def test_each_day_has_its_verdict_terms_and_review(store, settings, tmp_path):
    for path in tmp_path.glob("*_2025-03-05.csv"):
        path.unlink()
    batch(settings)
    run = store.run(store.runs()[-1].id)
    reviewed(store, run.id, REVIEWER, "signed", accepting(run))
    book, pdf = tmp_path / "month.xlsx", tmp_path / "month.pdf"
    assert batch(settings, "--report", book, "--report", pdf) == 2
    days = {row[0][-2:]: row for row in rows(book, "Days") if row[0].startswith("2025")}
    assert [row[1] for row in days.values()] == ["pass", "pass", "no run", "pass", "pass", "pass", "fail", "pass"]
    assert (days["03"][4:6], days["04"][4], days["09"][2]) == (
        ("signed", run.id),
        "awaiting review",
        "Completeness",
    )
    assert [row[0] for row in rows(book, "Could not run") if "alpha_2025-03-05.csv" in str(row[1])] == ["2025-03-05"]
    assert ("Completeness", "charlie", 1, "2025-03-09") in rows(book, "Terms missed")
    assert ("2025-03-09", "charlie", 150) in [row[:3] for row in rows(book, "Daily figures")]
    assert "bravo's median skew against alpha went from the usual" in pdf_text(pdf)


def test_a_vendors_copy_has_no_other_vendors_name_in_any_byte(settings, tmp_path):
    book, pdf = tmp_path / "month.xlsx", tmp_path / "month.pdf"
    batch(settings, "--title", "alpha against charlie", "--for", "bravo", "--report", book, "--report", pdf)
    with zipfile.ZipFile(io.BytesIO(book.read_bytes())) as archive:
        content = b"".join(map(archive.read, archive.namelist())) + pdf.read_bytes() + pdf_text(pdf).encode()
    # Every workbook's theme has this element, for transparency.
    content = content.replace(b"<a:alpha ", b"")
    assert b"bravo's median skew against" in content
    assert [name for name in (b"alpha", b"charlie") if name in content.lower()] == []
    assert {row[1] for row in rows(book, "Days") if row[0].startswith("2025")} == {"met"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--for", "bravo"], "--report"),
        (["--report", "m.html"], ".pdf or .xlsx"),
        (["--for", "x", "--report", "m.pdf"], "'x'"),
    ],
)
def test_a_report_that_cannot_be_made_is_refused(settings, tmp_path, monkeypatch, capsys, options, message):
    monkeypatch.chdir(tmp_path)
    assert batch(settings, "--from", "2025-03-03", *options) == 2
    assert message in capsys.readouterr().err and not list(tmp_path.glob("m.*"))


def test_the_report_says_what_was_asked_and_what_was_not_checked(store, settings, tmp_path):
    book, text = tmp_path / "month.xlsx", settings.read_text()
    batch(settings, "--from", "2025-03-03")
    terms = 'skip = ["order"]\nmax_skew = ["alpha,bravo=1s", "alpha,charlie=2s"]\nrequire = ["charlie=1ms"]\n'
    terms += 'allow = ["charlie=missing_events=2%"]\nexpected_delay = ["charlie=1ms"]\nsubset = ["charlie"]\n'
    settings.write_text(terms + text)
    batch(settings, "--from", "2025-03-04")
    (job,) = jobs_of(store.runs())
    for vendor in (None, "bravo"):
        book.write_bytes(period_report([job], Question(), ".xlsx", recipient=vendor))
        told = [row[:3] for row in rows(book, "Terms missed")]
        assert ("Not checked", "order", "2025-03-04") in told
        assert (
            "Skew threshold",
            "1s for bravo and one other feed" if vendor else "alpha,bravo=1s",
            "2025-03-04",
        ) in told
        assert ("charlie" in str(told)) == (vendor is None)
