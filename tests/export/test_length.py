"""The PDF is short enough to be read."""

from dataclasses import replace

from tests.export.feeds import OPEN_NS, signed
from tests.export.test_formats import pdf_pages
from tsrecon import reconcile
from tsrecon.cli import main
from tsrecon.export.pdf import pdf_bytes
from tsrecon.export.renderer import ReportRenderer
from tsrecon.export.reports import report_bytes
from tsrecon.feeds.sources import MemorySource


def test_the_samples_take_at_most_ten_pages_with_one_for_each_vendor_at_fault(tmp_path):
    main(["samples", str(tmp_path / "demo")])
    report = reconcile(settings=tmp_path / "demo" / "settings.toml")
    pages = pdf_pages(report_bytes(report, ".pdf", signoff=signed(report)))
    assert len(pages) <= 10
    assert "To decide." not in pages[0] and pages[1].startswith("Skew")
    assert sorted(page.split()[1] for page in pages if page.startswith("Vendor:")) == ["bravo", "charlie", "delta"]


def test_a_clean_pair_takes_at_most_four_pages():
    def source(name, jitter_ns):
        rows = [f"{OPEN_NS + at * 1_000_000_007 + at * at * jitter_ns % 900_001},AAPL,{at + 1}" for at in range(500)]
        return MemorySource(name, "\n".join(["timestamp,symbol,trade_id", *rows, ""]).encode())

    report = reconcile([source("alpha.csv", 7_919), source("bravo.csv", 104_729)], require="rts25-hft")
    assert report.verdict == "pass"
    assert len(pdf_pages(report_bytes(report, ".pdf"))) <= 4


def test_a_document_saved_without_a_choice_of_sections_is_printed_whole(report):
    saved = replace(ReportRenderer(report).document, printed=())
    assert "How each figure is computed" in " ".join(pdf_pages(pdf_bytes(saved)))
