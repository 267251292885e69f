"""The report as a workbook."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import xlsxwriter

from tsrecon.charts.model import Table
from tsrecon.engine.workers import advance
from tsrecon.export.document import Document
from tsrecon.export.exceptions import Exceptions
from tsrecon.export.sheets import Sheet, charts_of, open_book, write_charts, write_sections
from tsrecon.tape.rows import Listing

_MAX_SHEET_ROWS = 1_000_000


def workbook_bytes(
    document: Document, pictures: Sequence[bytes], lists: Sequence[Exceptions], league: Mapping[str, Listing]
) -> bytes:
    """The workbook. `league` has each breakdown, by what it is grouped by."""
    file = io.BytesIO()
    with open_book(file, document.title) as (book, styles):
        summary = Sheet(book, styles, "Summary", (56, 16, 90))
        _summary(summary, document)
        found, *record = document.record
        write_sections(Sheet(book, styles, "Findings", (6, 13, 110, 12, 12, 24)), [found])
        if any(isinstance(figure, Table) for section in document.charts for figure in section.figures):
            write_sections(Sheet(book, styles, "Figures", [24, 36, 36, *[24] * 13]), document.charts)
        if pictures:
            write_charts(Sheet(book, styles, "Charts", ()), charts_of(document.charts), pictures)
        write_sections(Sheet(book, styles, "Record", (30, 76, 24, 24, *[18] * 4)), record)
        for by, listing in league.items():
            _league_sheet(Sheet(book, styles, f"League by {by.replace('_', ' ')}", [20] * 8), listing)

        summary.write()
        summary.write(["Exception sheets"], "section")
        with_sheets = [each for each in lists if each.sheet_rows is not None]
        for position, each in enumerate(with_sheets):
            advance("Writing the workbook", position / len(with_sheets))
            _exception_sheet(book, styles, each, summary)
        if left := len(lists) - len(with_sheets):
            summary.write([f"{left:,} more findings have no sheet here. {lists[0].whole_in} has their rows."], "note")
        elif not lists:
            summary.write(["There are none: no finding is about particular rows."], "note")
    return file.getvalue()


def _league_sheet(sheet: Sheet, listing: Listing) -> None:
    frame = listing.frame(_MAX_SHEET_ROWS)
    if len(frame) < listing.count:
        sheet.write([f"This list is cut: the first {len(frame):,} of {listing.count:,} rows."], "note")
    sheet.write(frame.columns, "head")
    sheet.sheet.freeze_panes(sheet.row, 0)
    for row in frame.iter_rows():
        sheet.write(row)


def _exception_sheet(book: xlsxwriter.Workbook, styles: dict[str, Any], rows: Exceptions, summary: Sheet) -> None:
    name, frame, count = f"{rows.number} {rows.finding.code}"[:31], rows.sheet(), rows.listing.count
    assert frame is not None
    extent = f"This sheet lists all {count:,} rows." if count != 1 else "This sheet lists the one row."
    if len(frame) < count:
        extent = f"This list is cut: the first {len(frame):,} of {count:,} rows. {rows.whole_in} has all."
    summary.write([name, None, extent])
    widths = [max(len(each.name), len(str(each.first())), 8) + 3 for each in frame]
    sheet = Sheet(book, styles, name, [min(width, 60) for width in widths])
    sheet.write([rows.finding.message], "label")
    sheet.write([extent], "note")
    sheet.write(frame.columns, "head")
    sheet.sheet.freeze_panes(sheet.row, 0)
    sheet.sheet.autofilter(sheet.row - 1, 0, sheet.row - 1 + len(frame), frame.width - 1)
    for row in frame.iter_rows():
        sheet.write(row)


def _summary(sheet: Sheet, document: Document) -> None:
    front = document.front
    sheet.sheet.hide_gridlines(2)
    sheet.write([document.title], "title")
    sheet.write([front.subject], "note")
    sheet.write([front.run or None], "label")
    rows = [
        ("Verdict", front.verdict.capitalize(), front.headline),
        *(("Why, and what to do", None, reason) for reason in front.reasons),
        *([("To decide", None, front.decision)] if front.decision else []),
        ("Scope", None, front.scope),
        *((check.question, check.status.capitalize(), check.detail) for check in front.checks),
        *(("Finding", severity.capitalize(), message) for severity, message in front.findings),
        (None, None, front.more.replace("section", "sheet")),
        ("Review", front.status.capitalize(), " ".join(front.review)),
        ("Limits", None, front.limits),
        ("Terms", None, front.terms),
        ("Result hash", None, front.result_hash),
    ]
    for row in rows:
        sheet.write(row, "prose", first="label")
