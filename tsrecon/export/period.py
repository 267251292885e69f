"""The report for a period, as a PDF or a workbook."""

import io
from collections.abc import Sequence
from dataclasses import dataclass

from tsrecon.charts.model import Section
from tsrecon.export.document.text import legible, with_text

PERIOD_SUFFIXES = (".pdf", ".xlsx")
_SHEET_WIDTHS = {
    "Changes from the usual": (14, 100, 16),
    "Could not run": (14, 120),
    "Terms missed": (40, 30, 24, 70),
    "Days beyond": (14, 18, 36, 14, 80, 16),
    "Incidents": (26, 8, 20, 30, 50),
    "Escalations": (18, 28, 12, 90),
    "Days": (14, 14, 60, 10, 54, 16),
}


@dataclass(frozen=True)
class PeriodDocument:
    """A section's topic names its sheet in the workbook."""

    subject: str
    sections: Sequence[Section]
    limits: str
    title: str = "Timestamp report for the period"


def period_bytes(document: PeriodDocument, suffix: str) -> bytes:
    return {".pdf": _pdf, ".xlsx": _workbook}[suffix.lower()](with_text(document, legible))


def _pdf(document: PeriodDocument) -> bytes:
    from tsrecon.export.fonts import printable
    from tsrecon.export.pdf import section_data, typeset_pdf

    document = printable(document)
    sections = [section_data(section, is_whole=True) for section in document.sections]
    data = {"title": document.title, "subject": document.subject, "limits": document.limits, "sections": sections}
    return typeset_pdf("period.typ", data)


def _workbook(document: PeriodDocument) -> bytes:
    from tsrecon.export.sheets import Sheet, charts_of, open_book, pictures_of, write_charts, write_sections

    file = io.BytesIO()
    with open_book(file, document.title) as (book, styles):
        for topic in dict.fromkeys(section.topic for section in document.sections):
            sheet = Sheet(book, styles, topic, _SHEET_WIDTHS.get(topic, [18] * 11))
            sheet.write([document.title], "title")
            sheet.write([document.subject], "note")
            sheet.write()
            for section in (each for each in document.sections if each.topic == topic):
                write_sections(sheet, [section])
                write_charts(sheet, charts_of([section]), pictures_of([section]))
            sheet.write([document.limits], "note")
    return file.getvalue()
