"""The whole document: how it is built from a report, and how its long lists are cut."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tsrecon.charts import all_sections
from tsrecon.charts.model import Figure, Rows, Section, Table
from tsrecon.export.document import appendix, method
from tsrecon.export.document.front import Front, front_page
from tsrecon.export.document.printed import printed_sections
from tsrecon.export.document.text import cell_text, legible, with_text
from tsrecon.export.signoff import SignOff
from tsrecon.report import TimestampReconciliationReport

TITLE = "Timestamp reconciliation report"
_LISTED_ROWS = 10
NOT_PRINTED = ("vendor_id", "timestamp_utc", "arrival_index", "matched_by", "price", "size")
"""Columns that a page has no room for, also where a pair's list has them for each side."""


@dataclass(frozen=True)
class Document:
    """A report as sections. All its text is `legible`, and its long lists are cut to tables.

    `record` follows the `charts`. The PDF has the `printed` sections and the sign-off. A document with none, as saved
    by an earlier release, is printed whole.
    """

    front: Front
    charts: Sequence[Section]
    record: Sequence[Section]
    title: str = TITLE
    printed: Sequence[Section] = ()


def build_document(
    report: TimestampReconciliationReport, result: Mapping[str, Any], signoff: SignOff, versions: Mapping[str, str]
) -> Document:
    closing = [
        appendix.findings(report),
        appendix.inputs(report, result),
        appendix.settings(report, result),
        method.method(versions),
        method.limits(),
        appendix.sign_off(signoff),
    ]
    charts = all_sections(report)
    document = Document(
        front=front_page(report, result, signoff),
        charts=list(map(cut_section, charts)),
        record=list(map(cut_section, closing)),
        printed=[cut_section(each, NOT_PRINTED) for each in printed_sections(report, result, charts, versions)],
    )
    return with_text(document, legible)


def cut_section(section: Section, leave_out: Collection[str] = ()) -> Section:
    """The section with each list as a table of its first rows, without the columns to `leave_out`."""
    return replace(section, figures=[_cut(figure, leave_out) for figure in section.figures])


def is_numeric(table: Table, column: int) -> bool:
    """Whether a column holds counts, durations or shares, and so is aligned to the right."""
    cells = [row[column] for row in table.rows if row[column] not in (None, "", "not measured")]
    return bool(cells) and all(isinstance(cell, int) or _is_quantity(cell_text(cell)) for cell in cells)


def _is_quantity(text: str) -> bool:
    amount, _, unit = text.lstrip("+−-±").removesuffix("%").partition(" ")
    return amount.replace(",", "").replace(".", "", 1).isdigit() and len(unit) <= 3


def _cut(figure: Figure, leave_out: Collection[str]) -> Figure:
    if not isinstance(figure, Rows):
        return figure
    frame, count = figure.listing.frame(_LISTED_ROWS), figure.listing.count
    frame = frame.drop(name for name in frame.columns if re.sub("_[ab]$", "", name) in leave_out)
    # Only durations are amounts, whose digits are grouped. A line number or an instant is shown as it is written.
    durations = {name for name in frame.columns if name.endswith("_ns") and not name.startswith("timestamp")}
    rows = [
        [value if value is None or name in durations else str(value) for name, value in row.items()]
        for row in frame.iter_rows(named=True)
    ]
    cut = f"These are the first {len(rows)} of {count:,} rows." if count > len(rows) else ""
    return Table(figure.title, frame.columns, rows, f"{figure.caption} {cut}".strip())
