"""The grid of vendors by checks. Each cell is a button that leads to its page."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from tsrecon.charts.grid import COLUMN_TITLES, GridCell, vendor_grid
from tsrecon.report import TimestampReconciliationReport
from tsrecon.ui import state
from tsrecon.ui.overview.links import page_of, select_views
from tsrecon.ui.text import for_this_page

_MARKS = {"fail": "✕", "either": "✕", "inconclusive": "?", "note": "!", "pass": "✓", "not_checked": "–"}
_WORDS = {
    "fail": "Fails",
    "either": "Fails, though the files cannot tell which side is the cause",
    "inconclusive": "Inconclusive",
    "note": "Note",
    "pass": "Passes",
    "not_checked": "Not checked",
}
_BODY_PX, _TALLEST_ROW_PX, _MIN_ROW_PX = 176, 80, 24
_MAX_ROOMY = 4
"""With up to so many vendors, a cell has room for two lines."""
# A link would load the page afresh, and sixty of Streamlit's buttons would take longer to draw than all the rest.
_listen = st.components.v2.component(
    "tsrecon_grid",
    js="""
export default function ({ setTriggerValue }) {
  document.tsreconOnCell = (cell) => setTriggerValue("cell", cell);
  document.tsreconCellListener ??= (click) => {
    const cell = click.target.closest?.(".ts-grid button")?.dataset.cell;
    if (cell) document.tsreconOnCell(cell);
  };
  document.addEventListener("click", document.tsreconCellListener);
}
""",
)


def grid_height(vendors: int) -> int:
    return max(_row_height(vendors) * vendors, _BODY_PX)


def _row_height(vendors: int) -> int:
    return min(max(_BODY_PX // vendors, _MIN_ROW_PX), _TALLEST_ROW_PX)


def draw_grid(report: TimestampReconciliationReport) -> None:
    grid = state.remember(vendor_grid)
    st.html(_grid_html(report, grid))
    with st.container(key="unseen-grid"):
        clicked = _listen(key="grid", on_cell_change=lambda: None).cell
    if clicked:
        row, column = map(int, clicked.split())
        cell = grid[row][column]
        select_views(cell.vendor, cell.finding)
        st.switch_page(f"pages/{page_of(cell.finding.topic if cell.finding else cell.check)}.py")


def _grid_html(report: TimestampReconciliationReport, grid: Sequence[Sequence[GridCell]]) -> str:
    head = "".join(f'<th scope="col">{COLUMN_TITLES[cell.check]}</th>' for cell in grid[0])
    rows = (
        f'<tr><th scope="row" title="{escape(cells[0].vendor)}">{escape(cells[0].vendor)}</th>'
        + "".join(_cell_html(report, cell, f"{row} {column}") for column, cell in enumerate(cells))
        + "</tr>"
        for row, cells in enumerate(grid)
    )
    style = "ts-grid ts-roomy" if len(grid) <= _MAX_ROOMY else "ts-grid"
    longest_name = max(len(cells[0].vendor) for cells in grid)
    return (
        f'<div class="{style}" style="--row: {_row_height(len(grid))}px"><table aria-label="Vendors by checks">'
        f'<thead><tr><td style="width: clamp(7.5rem, {longest_name}ch + 1.4rem, 11vw)"></td>{head}</tr></thead>'
        f"<tbody>{''.join(rows)}</tbody></table></div>"
    )


def _cell_html(report: TimestampReconciliationReport, cell: GridCell, place: str) -> str:
    check = report.checks.get(cell.check)
    why = check.detail if check and check.status == "not_checked" else ""
    why = cell.finding.headline if cell.finding else why
    tip = f"{_WORDS[cell.status]}: {for_this_page(why)}" if why else _WORDS[cell.status]
    return (
        f'<td><button class="ts-{cell.status}" data-cell="{place}" title="{escape(tip)}">'
        f"<b>{_MARKS[cell.status]}</b> {escape(cell.figure)}</button></td>"
    )
