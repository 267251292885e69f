"""Worksheets of tables and charts. All but counts and shares is text, so nothing is rounded or run."""

import datetime
import io
import math
import re
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import xlsxwriter
from xlsxwriter.theme import THEME_XML_2007

from tsrecon.charts.model import Section, Table
from tsrecon.export.document.text import legible
from tsrecon.export.pdf import chart_pictures
from tsrecon.export.svg import Chart

_EXACT_BELOW = 10**15
_LONGEST_TEXT = 32_767
_PICTURE_PPI, _SCREEN_PPI, _ROW_PIXELS = 120, 96, 20
_PNG_HEIGHT_AT = 20
_LINE_POINTS, _MAX_POINTS, _WRAP_SLACK = 15, 409, 1.15
_CREATED = datetime.datetime(2000, 1, 1)
# No shape here is transparent. Without those elements, a search of a vendor's copy for "alpha" finds nothing.
_THEME = re.sub("<a:alpha [^>]*/>", "", THEME_XML_2007)
_STYLES: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 16},
    "section": {"bold": True, "font_size": 13, "font_color": "#0B4F82"},
    "label": {"bold": True, "valign": "top"},
    "head": {"bold": True, "bg_color": "#F2F4F7", "bottom": 1, "text_wrap": True},
    "note": {"font_color": "#55606D"},
    "text": {"num_format": "@", "valign": "top"},
    "prose": {"text_wrap": True, "valign": "top"},
    "count": {"num_format": "#,##0", "valign": "top", "align": "left"},
    "share": {"num_format": "0.000%", "valign": "top", "align": "left"},
}


class Sheet:
    """A worksheet that is written from the top down."""

    def __init__(self, book: xlsxwriter.Workbook, styles: dict[str, Any], name: str, widths: Sequence[float]) -> None:
        self.sheet, self.styles, self.row = book.add_worksheet(name), styles, 0
        self.widths = widths
        self.sheet.set_landscape()
        self.sheet.fit_to_pages(1, 0)
        for column, width in enumerate(widths):
            self.sheet.set_column(column, column, width)
        self.sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})

    def write(self, cells: Sequence[Any] = (), style: str = "text", first: str | None = None) -> None:
        if style in ("prose", "head"):
            # Not every spreadsheet program makes room for wrapped text by itself.
            sizes = zip(cells, self.widths, strict=False)
            lines = max((math.ceil(_WRAP_SLACK * len(str(cell)) / width) for cell, width in sizes), default=1)
            self.sheet.set_row(self.row, min(max(lines, 1) * _LINE_POINTS, _MAX_POINTS))
        for column, cell in enumerate(cells):
            if type(cell) is int and abs(cell) < _EXACT_BELOW:
                self.sheet.write_number(self.row, column, cell, self.styles["count"])
            elif type(cell) is float:
                self.sheet.write_number(self.row, column, cell, self.styles["share"])
            elif cell is not None:
                self._write_text(column, legible(str(cell)), self.styles[first if first and not column else style])
        self.row += 1

    def _write_text(self, column: int, text: str, style: Any) -> None:
        if len(text) > _LONGEST_TEXT - 1:
            text = f"{text[: _LONGEST_TEXT - 2]}…"
        self.sheet.write_string(self.row, column, text, style)


@contextmanager
def open_book(file: io.BytesIO, title: str) -> Iterator[tuple[xlsxwriter.Workbook, dict[str, Any]]]:
    """A workbook, and its styles by name."""
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.use_custom_theme(io.StringIO(_THEME))
        book.set_properties({"title": title, "created": _CREATED})
        yield book, {name: book.add_format(style) for name, style in _STYLES.items()}


def charts_of(sections: Sequence[Section]) -> list[Chart]:
    return [figure for section in sections for figure in section.figures if isinstance(figure, Chart)]


def pictures_of(sections: Sequence[Section]) -> list[bytes]:
    return chart_pictures(charts_of(sections), _PICTURE_PPI)


def write_sections(sheet: Sheet, sections: Sequence[Section]) -> None:
    for section in sections:
        sheet.write([section.title], "section")
        sheet.write([section.answer], "note")
        for table in (figure for figure in section.figures if isinstance(figure, Table)):
            sheet.write()
            sheet.write([table.title], "label")
            sheet.write(table.columns, "head")
            for row in table.rows:
                sheet.write(row, "prose")
            if table.caption:
                sheet.write([table.caption], "note")
        sheet.write()


def write_charts(sheet: Sheet, charts: Sequence[Chart], pictures: Sequence[bytes]) -> None:
    sheet.sheet.hide_gridlines(2)
    scale = _SCREEN_PPI / _PICTURE_PPI
    for chart, picture in zip(charts, pictures, strict=True):
        sheet.write([chart.title], "label")
        sheet.write([chart.caption], "note")
        options = {"image_data": io.BytesIO(picture), "description": chart.title, "x_scale": scale, "y_scale": scale}
        sheet.sheet.insert_image(sheet.row, 0, "chart.png", options)
        (height,) = struct.unpack_from(">I", picture, _PNG_HEIGHT_AT)
        sheet.row += int(height * scale) // _ROW_PIXELS + 3
