"""The three charts, each under the control for its threshold."""

from collections.abc import Callable
from typing import NamedTuple

import streamlit as st

from tsrecon.charts import order, precision, skew
from tsrecon.charts.model import Plot
from tsrecon.charts.verdict import CHECK_TITLES, is_skipped, skipped_in_words
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import counted
from tsrecon.ui import state
from tsrecon.ui.controls import requirement_control, threshold_control, tolerance_control
from tsrecon.ui.draw import HINT, draw_plot, draw_selected
from tsrecon.ui.overview.grid import grid_height
from tsrecon.ui.text import for_this_page, heading, note

_SCREEN_PX = 590
"""What a window of 900 pixels has left for the grid's rows and a chart together."""
_ACCEPTANCE_PX = 290
"""About how tall the verdict is with the offer to accept under it."""
_TIMELINE_BINS = 60
_TALLEST_ROW_PX, _MIN_ROW_PX, _AXIS_PX = 110, 20, 54


class _Panel(NamedTuple):
    check: str
    width: int
    meaning: str
    draw_control: Callable[[], None]
    plot: Callable[[TimestampReconciliationReport], Plot | None]


def _tiers(report: TimestampReconciliationReport) -> Plot:
    return precision.tier_rows(report, report.vendors)


def _timeline(report: TimestampReconciliationReport) -> Plot:
    return order.timeline(report, report.vendors, most_bins=_TIMELINE_BINS)


def _skews(report: TimestampReconciliationReport) -> Plot | None:
    return skew.all_vendors(report) if report.skew.pairs else None


_PANELS = (
    _Panel("precision", 5, "", lambda: requirement_control("Required precision", is_compact=True), _tiers),
    _Panel("order", 6, order.MEANING, lambda: tolerance_control(is_compact=True), _timeline),
    _Panel("skew", 8, skew.MEANING, lambda: threshold_control(is_compact=True), _skews),
)


def draw_panels(report: TimestampReconciliationReport) -> None:
    vendors = len(report.vendors)
    summary_px = max(grid_height(vendors), _ACCEPTANCE_PX if report.acceptance else 0)
    height = min(_SCREEN_PX - summary_px - _AXIS_PX, _TALLEST_ROW_PX * max(vendors, 2))
    height = max(height, _MIN_ROW_PX * vendors) + _AXIS_PX
    with st.container(key="panels"):
        columns = st.columns([panel.width for panel in _PANELS], border=True, gap="xsmall")
    for panel, column in zip(_PANELS, columns, strict=True):
        plot = None if is_skipped(report, panel.check) else state.remember(panel.plot)
        with column:
            meaning = f"{panel.meaning} {plot.caption} {HINT}" if plot else panel.meaning
            heading(_title(report, panel.check), 3, help=meaning.strip())
            panel.draw_control()
            if plot is None:
                note(_why_not(report, panel.check))
                continue
            picked = draw_plot(plot, f"overview {panel.check}", height=height, is_selectable=True)
        if picked and plot.drill:
            draw_selected(plot.drill(*picked), f"overview {panel.check}")


def _title(report: TimestampReconciliationReport, check: str) -> str:
    """A chart's title, which says if some pairs or vendors have a threshold of their own."""
    thresholds = report.settings.thresholds
    pairs, vendors = (
        sum(bool(pair) for pair, _ in thresholds.max_skew),
        sum(bool(name) for name, _ in thresholds.require),
    )
    if check == "skew" and pairs:
        return f"Skew · own threshold for {counted(pairs, 'pair')}"
    return (
        f"Precision · own for {counted(vendors, 'vendor')}" if check == "precision" and vendors else CHECK_TITLES[check]
    )


def _why_not(report: TimestampReconciliationReport, check: str) -> str:
    if is_skipped(report, check):
        return skipped_in_words(check)
    return f"Not checked: {for_this_page(report.checks[check].detail)}."
