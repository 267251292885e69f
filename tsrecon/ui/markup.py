"""Short tables and cards as HTML, which wraps long text and suits screen readers. Every value is escaped here."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from tsrecon.charts.model import Cell, Table
from tsrecon.charts.palette import vendor_colour

_FIGURE = re.compile(r"(under |over )?[+−-]?[\d.,]+( ?(%|[nµm]?s|min|h|d|ppm|bp))?")


def table_html(table: Table, vendors: Sequence[str]) -> str:
    def is_figure(cell: Cell) -> bool:
        return isinstance(cell, int) or (cell not in vendors and bool(_FIGURE.fullmatch(cell or "")))

    styles = [
        ' class="ts-number"' if any(is_figure(row[column]) for row in table.rows) else ""
        for column in range(len(table.columns))
    ]
    head = "".join(f"<th{style}>{escape(name)}</th>" for name, style in zip(table.columns, styles, strict=True))
    rows = (
        "".join(f"<td{style}>{_cell(cell, vendors)}</td>" for cell, style in zip(row, styles, strict=True))
        for row in table.rows
    )
    return (
        f'<div class="ts-scroll" tabindex="0" role="group" aria-label="{escape(table.title)}"><table class="ts-table">'
        f"<thead><tr>{head}</tr></thead><tbody>{''.join(f'<tr>{row}</tr>' for row in rows)}</tbody></table></div>"
    )


def _cell(cell: Cell, vendors: Sequence[str]) -> str:
    if isinstance(cell, int):
        return f"{cell:,}"
    return "–" if cell is None else vendor_html(vendors, cell) if cell in vendors else escape(cell)


def vendor_html(vendors: Sequence[str], vendor: str) -> str:
    dot = f'<span class="ts-dot" style="background: {vendor_colour(vendors, vendor)}"></span>'
    return f'<span class="ts-vendor">{dot}{escape(vendor)}</span>'


def help_html(text: str) -> str:
    """A mark that shows this text under the pointer, on a tap and on focus. It belongs in a `ts-line`."""
    return f'<span class="ts-help" role="note" tabindex="0" aria-label="{escape(text)}"></span>' if text else ""


def card_html(title_html: str, *lines: str, style: str = "", code: str = "") -> str:
    body = "".join(f'<p class="ts-plain">{escape(line)}</p>' for line in lines if line)
    return (
        f'<div class="ts-card {style}"><b>{title_html}</b>{body}{f"<code>{escape(code)}</code>" if code else ""}</div>'
    )


def verdict_html(verdict: str, headline: str, reasons: Sequence[str], *, help: str = "") -> str:
    title = f'<span role="heading" aria-level="2">Verdict: {escape(verdict)}</span>{help_html(help)}'
    return card_html(title, headline, *reasons, style=f"ts-line ts-verdict ts-{escape(verdict)}")


def cards_html(cards: Iterable[str]) -> str:
    return f'<div class="ts-cards">{"".join(cards)}</div>'
