"""Draw sections and figures. A figure's `key` tells it from another of the same title on one page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from tsrecon.charts.drill import ticks_between
from tsrecon.charts.model import Figure, HeatMap, Plot, Rows, Section, Table
from tsrecon.ui import state
from tsrecon.ui.chart import draw_chart, is_on_page
from tsrecon.ui.controls import page_start
from tsrecon.ui.gestures import Gesture, points_meant
from tsrecon.ui.markup import table_html
from tsrecon.ui.plots import Point, flow_spec, heat_map_spec, legend_of, plot_spec
from tsrecon.ui.rows import draw_rows
from tsrecon.ui.text import answer, escape_markdown, for_this_page, heading, note

_HEIGHT = 320
_PAGE_FIGURES = 4
_ROW_HEIGHT, _MAX_ROWS_HEIGHT, _AXIS_HEIGHT = 76, 440, 70
HINT = "Click or drag across the chart to list the rows."


class Picked(NamedTuple):
    """The names of the selected series, and the lowest and highest of the selected points' picks."""

    names: frozenset[str]
    low: int
    high: int


@dataclass
class _Selection:
    """What is selected in one chart. The page keeps it, and the chart in the browser only reports a click or a drag."""

    bins: int = 0
    points: frozenset[Point] = frozenset()

    def clear(self) -> None:
        self.points = frozenset()


def picture_and_controls() -> Sequence[DeltaGenerator]:
    """A wide column for a page's chart, and a narrow one beside it for its controls."""
    return st.columns([4, 1], gap="medium")


def draw_section(section: Section, *, titled: bool = True) -> None:
    if titled:
        heading(section.title)
    answer(for_this_page(section.answer))
    for position, figure in enumerate(section.figures):
        draw(figure, f"{section.title} {position}")


def draw(figure: Figure, key: str = "", *, height: int | None = None) -> None:
    """Draw any figure. A chart's caption is a tooltip, and a long table is made only when it is unfolded."""
    if isinstance(figure, Plot):
        _draw_with_drill(figure, key, height)
    elif isinstance(figure, Rows):
        label = f"{figure.title} ({figure.listing.count:,})"
        folded(label, f"{key} {figure.title}", partial(draw_rows, figure, key))
    elif isinstance(figure, Table):
        draw_table(replace(figure, caption=""))
        note(figure.caption)
    else:
        heading(figure.title, 3, help=figure.caption)
        spec = heat_map_spec(figure) if isinstance(figure, HeatMap) else flow_spec(figure, height or _HEIGHT)
        draw_chart(spec, figure.title, f"{key} {figure.title}")


def draw_table(table: Table) -> None:
    """Draw a table, with its caption as a tooltip."""
    report = state.current_report()
    heading(table.title, 3, help=table.caption)
    st.html(table_html(table, report.vendors if report is not None else ()))


def draw_folded_table(table: Table) -> None:
    """Draw a table folded, for the figures behind a chart that already shows them."""
    folded(table.title, f"table {table.title}", partial(draw, replace(table, title="")))


def draw_paged(figures: Sequence[Figure], key: str, *, height: int | None = None) -> None:
    """Draw a few figures at a time, so that twelve vendors redraw as fast as four."""
    start = 0
    if len(figures) > _PAGE_FIGURES:
        with st.container(horizontal=True, vertical_alignment="center"):
            start = page_start(len(figures), _PAGE_FIGURES, key)
            note(f"{len(figures)} charts in all.")
    for figure in figures[start : start + _PAGE_FIGURES]:
        draw(figure, key, height=height)


@st.fragment
def folded(label: str, key: str, contents: Callable[[], None]) -> None:
    """An expander whose contents are made only while it is open. `label` is plain text."""
    # A label that holds a count changes with the thresholds, and Streamlit would take it for a new, closed expander.
    fold = st.expander(escape_markdown(label), st.session_state.get(key, False), key=key, on_change="rerun")
    if fold.open:
        with fold:
            contents()


def pick(plot: Plot, key: str = "", *, height: int | None = None, hint: str = "") -> Picked | None:
    """Draw a plot, and give what the visitor has clicked or dragged across."""
    heading(plot.title, 3, help=f"{plot.caption} {hint}".strip())
    return draw_plot(plot, f"{key} {plot.title}", height=height, is_selectable=True)


def draw_plot(plot: Plot, key: str, *, height: int | None = None, is_selectable: bool = False) -> Picked | None:
    """Draw a plot without its title, and return what is selected in it."""
    selection = st.session_state.setdefault(f"selection {key}", _Selection())
    # A selection is a set of positions, which mean something else once the bins change.
    bins = hash(tuple((series.name, tuple(map(tuple, series.picks))) for series in plot.series))
    if bins != selection.bins or not is_on_page(key):
        selection.bins, selection.points = bins, frozenset()

    def on_gesture(gesture: Gesture) -> None:
        selection.points = points_meant(plot, gesture)

    spec = plot_spec(plot, height or _usual_height(plot), is_selectable=is_selectable, selected=selection.points)
    draw_chart(
        spec,
        plot.title,
        key,
        legend=legend_of(plot),
        is_timeline=plot.x.is_time and bool(plot.x.ticks),
        on_gesture=on_gesture if is_selectable else None,
    )
    chosen = [(plot.series[series].name, *plot.series[series].picks[index]) for series, index in selection.points]
    if not chosen:
        return None
    st.button("Clear the selection", f"clear {key}", on_click=selection.clear, type="tertiary", icon=":material/close:")
    names, lows, highs = zip(*chosen, strict=True)
    return Picked(frozenset(names), int(min(lows)), int(max(highs)))


def _usual_height(plot: Plot) -> int:
    if not plot.y.has_rows:
        return _HEIGHT
    return min(_ROW_HEIGHT * max(len(plot.y.ticks or ()), 2), _MAX_ROWS_HEIGHT) + _AXIS_HEIGHT


@st.fragment
def _draw_with_drill(plot: Plot, key: str, height: int | None) -> None:
    drill, report = plot.drill, state.current_report()
    if drill is None and plot.x.is_time and report is not None:
        drill = partial(ticks_between, report)
    if drill is None or not any(len(series.picks) for series in plot.series):
        heading(plot.title, 3, help=plot.caption)
        draw_plot(plot, f"{key} {plot.title}", height=height)
    elif picked := pick(plot, key, height=height, hint=HINT):
        draw_selected(drill(*picked), key)


def draw_selected(rows: Rows, key: str) -> None:
    with st.container(border=True):
        heading(rows.title, 3)
        draw_rows(rows, f"{key} selected")
