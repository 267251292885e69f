"""One pair's skew over time, with zoom, and its breakdowns."""

from weakref import WeakKeyDictionary

import streamlit as st

from tsrecon.charts.clocks import clocks_in_words, events_between, sample_on_screen, skew_over_time
from tsrecon.charts.drill import period_in_words
from tsrecon.charts.model import Plot, Rows, Table
from tsrecon.charts.skew_tables import breakdown_tables, first_in_words
from tsrecon.checks.clocks.queries import Span
from tsrecon.report import TimestampReconciliationReport
from tsrecon.ui import state
from tsrecon.ui.draw import draw, draw_selected, pick
from tsrecon.ui.text import answer, for_this_page, heading, note, plain


def draw_clocks(report: TimestampReconciliationReport, a: str, b: str) -> None:
    """Draw a pair's skew over time, if it has any. The vendors may come in either order."""
    a, b = sorted((a, b))
    if (a, b) in report.skew.pairs:
        _draw_zoomable(report, a, b)


@st.fragment
def _draw_zoomable(report: TimestampReconciliationReport, a: str, b: str) -> None:
    zooms, key = _zooms(report, a, b), f"clocks {a} {b}"
    span = zooms[-1] if zooms else None
    plot, tables = state.remember(_figures, a, b, span)
    picked = pick(plot, key, height=360, hint="Click or drag across the chart to list those events, or to zoom in.")
    chosen = (picked.low, picked.high) if picked else None
    plain(for_this_page(clocks_in_words(report, (a, b))))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Zoom to selection",
            key=f"{key} in",
            icon=":material/zoom_in:",
            disabled=chosen in (None, span),
            on_click=zooms.append,
            args=(chosen,),
        )
        st.button(
            "Zoom out", key=f"{key} out", icon=":material/zoom_out:", disabled=not span, on_click=_back, args=(zooms,)
        )
        if span:
            note(f"The chart and the tables below show the events {period_in_words(*span)}.")
    if chosen:
        draw_selected(state.remember(_events, a, b, chosen), key)
    heading("Who is first, and where")
    answer(first_in_words(report, a, b))
    tabs = st.tabs([f"By {by}" for by in tables], key=f"{key} by", on_change="rerun") if tables else ()
    for tab, table in zip(tabs, tables.values(), strict=True):
        with tab:
            draw(table, key)


def _zooms(report: TimestampReconciliationReport, a: str, b: str) -> list[Span]:
    """The spans zoomed into, widest first. They outlast a change of threshold, and go with the ticks."""
    by_tape = st.session_state.setdefault("clock zooms", WeakKeyDictionary())
    return by_tape.setdefault(report.tape, {}).setdefault((a, b), [])


def _back(zooms: list[Span]) -> None:
    del zooms[-1:]


def _figures(report: TimestampReconciliationReport, a: str, b: str, span: Span | None) -> tuple[Plot, dict[str, Table]]:
    sample = sample_on_screen(report, a, b, span)
    return skew_over_time(report, sample), dict(breakdown_tables(sample))


def _events(report: TimestampReconciliationReport, a: str, b: str, span: Span) -> Rows:
    return events_between(report.clocks, a, b, span)
