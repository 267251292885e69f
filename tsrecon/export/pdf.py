"""The report as PDF/A, and its charts as pictures. Everything reaches the template as data, never as markup."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from importlib.resources import files
from typing import Any

import typst

from tsrecon.charts.model import Figure, Section, Table
from tsrecon.export.document import Document, is_numeric
from tsrecon.export.document.printed import OWN_PAGE
from tsrecon.export.document.text import cell_text
from tsrecon.export.fonts import font_families, installed_fonts, printable
from tsrecon.export.svg import Chart, chart_drawing
from tsrecon.export.svg.canvas import text_width

MAX_ROWS = 250
"""The most rows that are printed of one table. The review trail is always whole."""
_MAX_CHARACTERS = 1_500
_PAGE_WIDTH, _CELL_PADDING = 493, 8
_FONT_SIZES = (8.5, 8, 7.5, 7, 6.5, 6)
_LONGEST_WORD = 31
"""The template lets a word with more characters than this break anywhere."""
_BOLD = 1.08
"""How much wider a heading's type is."""
# A date of its own would make two PDFs of one result differ. The dates that matter are in the sign-off.
_CREATED_S = 946_684_800


def pdf_bytes(document: Document) -> bytes:
    sections = [*document.charts, *document.record]
    if document.printed:
        sections = [*document.printed, *(section for section in document.record if section.topic == "signoff")]
    document = printable(replace(document, charts=(), record=(), printed=sections))
    data = {
        "title": document.title,
        "front": asdict(document.front),
        "sections": [section_data(section, is_whole=section.topic == "signoff") for section in document.printed],
    }
    return typeset_pdf("report.typ", data)


def typeset_pdf(template: str, data: dict[str, Any]) -> bytes:
    return _typeset(template, data, format="pdf", pdf_standards=["a-2b"], timestamp=_CREATED_S)


def chart_pictures(charts: Sequence[Chart], ppi: int) -> list[bytes]:
    """Each chart as a PNG."""
    if not charts:
        return []
    pictures = _typeset("pictures.typ", list(map(chart_drawing, printable(charts))), format="png", ppi=ppi)
    return pictures if isinstance(pictures, list) else [pictures]


def _typeset(template: str, data: Any, **options: Any) -> Any:
    folder = files("tsrecon.export") / "templates"
    source = b"".join((folder / name).read_bytes() for name in ("chart.typ", "sections.typ", template))
    inputs = {"data": json.dumps(data), "fonts": json.dumps(font_families())}
    return typst.compile(source, font_paths=installed_fonts(), sys_inputs=inputs, **options)


def section_data(section: Section, *, is_whole: bool = False) -> dict[str, Any]:
    figures = [_figure(figure, is_whole) for figure in section.figures]
    is_page = section.topic == OWN_PAGE
    return {"title": section.title, "answer": section.answer, "figures": figures, "is_page": is_page}


def _figure(figure: Figure, is_whole: bool) -> dict[str, Any]:
    if isinstance(figure, Chart):
        return {"title": figure.title, "caption": figure.caption, "drawing": chart_drawing(figure)}
    assert isinstance(figure, Table)
    rows = [list(map(cell_text, row)) for row in figure.rows[: None if is_whole else MAX_ROWS]]
    if not is_whole:
        rows = [
            [text if len(text) <= _MAX_CHARACTERS else f"{text[:_MAX_CHARACTERS]}…" for text in row] for row in rows
        ]
    caption = figure.caption if rows else f"None. {figure.caption}"
    if len(rows) < len(figure.rows):
        caption += f" These are the first {len(rows):,} of {len(figure.rows):,} rows; the HTML report has them all."
    return {"title": figure.title, "caption": caption.strip(), "parts": list(_parts(figure, rows)) if rows else []}


def _parts(table: Table, rows: list[list[str]]) -> Iterator[dict[str, Any]]:
    """A table in the largest type that fits the page, or in several parts, which each repeat the first column.

    As in a browser's automatic layout, each column gets the `least` width that its longest word needs, and what is
    spare is shared out in proportion to the `most` that each could use.
    """
    heads = [name.replace("_", " ") for name in table.columns]
    is_right = [is_numeric(table, column) for column in range(len(heads))]
    least, most = [], []
    for column, head in enumerate(heads):
        cells = {row[column] for row in rows}
        words = {word for text in cells for word in ([text] if is_right[column] else text.split())}
        widths = [text_width(word[:_LONGEST_WORD], 1) for word in words]
        least.append(max([1, *widths, *(_BOLD * text_width(word[:_LONGEST_WORD], 1) for word in head.split())]))
        most.append(max(least[-1], _BOLD * text_width(head, 1), *(text_width(text[:100], 1) for text in cells)))

    def spare(columns: list[int], size: float) -> float:
        return _PAGE_WIDTH - sum(least[column] * size + _CELL_PADDING for column in columns)

    groups = [[0]]
    for column in range(1, len(heads)):
        if spare([*groups[-1], column], _FONT_SIZES[-1]) < 0:
            groups.append([0])
        groups[-1].append(column)
    size = next((size for size in _FONT_SIZES if all(spare(group, size) >= 0 for group in groups)), _FONT_SIZES[-1])
    for group in groups:
        wishes = [(most[column] - least[column]) * size for column in group]
        granted = min(1, spare(group, size) / max(sum(wishes), 1))
        yield {
            "size": size,
            "widths": [
                least[each] * size + _CELL_PADDING + wish * granted for each, wish in zip(group, wishes, strict=True)
            ],
            "right": [is_right[column] for column in group],
            "heads": [heads[column] for column in group],
            "cells": [row[column] for row in rows for column in group],
        }
