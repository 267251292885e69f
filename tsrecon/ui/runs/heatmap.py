"""A job's vendors by days, as a heatmap. A click on a day opens its run."""

from collections.abc import Collection, Sequence
from html import escape
from itertools import groupby

import streamlit as st

from tsrecon.history.incidents import finding_faults
from tsrecon.history.jobs import Job
from tsrecon.history.skews import widest_of_vendor
from tsrecon.history.states import CHANGED, STATES, DayState, states_of
from tsrecon.store.review import move_in_words
from tsrecon.ui.chart import draw_chart
from tsrecon.ui.gestures import Gesture
from tsrecon.ui.plots import LegendEntry, Spec

MAX_DAYS = 92
_CLICKED = "heatmap clicked"
_ROW_PX, _MAX_ROWS_PX, _AXIS_PX = 34, 300, 34
_LONGEST_NAME = 16


def draw_heatmap(
    job: Job, vendors: Sequence[str], days: Sequence[str], page: str, ringed: Collection[str] = ()
) -> None:
    """Draw vendors by days. A click opens that run on `page`. The `ringed` days get a frame."""
    if not days:
        return
    cells = [states_of(job, vendor, days) for vendor in vendors]

    def on_click(gesture: Gesture) -> None:
        row, column = round(gesture.y), round(gesture.left)
        if 0 <= row < len(vendors) and 0 <= column < len(days) and (cell := cells[row][column]) and cell.run:
            st.session_state[_CLICKED] = cell.run.id

    legend = [LegendEntry(each.meaning, f"{each.mark} {each.meaning}", each.colour, "bars") for each in STATES]
    spec = {"data": _traces(job, vendors, days, cells), "layout": _layout(vendors, days, ringed)}
    draw_chart(spec, "Each vendor's days", f"heatmap {page}", legend=legend, on_gesture=on_click)
    if run_id := st.session_state.pop(_CLICKED, None):
        st.switch_page(page, query_params={"run": run_id})


def _traces(
    job: Job, vendors: Sequence[str], days: Sequence[str], cells: Sequence[Sequence[DayState | None]]
) -> list[Spec]:
    """One plotly trace for each state of a day, so that the legend can hide it."""
    placed = [(row, column, cell) for row, each in enumerate(cells) for column, cell in enumerate(each) if cell]
    traces = []
    for position, state in enumerate(STATES):
        if own := [(row, column, cell) for row, column, cell in placed if cell.state == state]:
            traces.append(
                {
                    "type": "bar",
                    "name": state.meaning,
                    "legendgroup": state.meaning,
                    "meta": position,
                    "x": [column for _, column, _ in own],
                    "base": [row - 0.45 for row, _, _ in own],
                    "y": [0.9] * len(own),
                    "width": 0.88,
                    "marker": {"color": state.colour, "line": {"width": 0}},
                    "text": [state.mark] * len(own),
                    "textposition": "inside",
                    "insidetextanchor": "middle",
                    "textangle": 0,
                    "constraintext": "none",
                    "textfont": {"color": "#10202E", "size": 13},
                    "hovertext": [_hover(job, vendors[row], days[column], cell) for row, column, cell in own],
                    "hoverinfo": "text",
                }
            )
    return traces


def _hover(job: Job, vendor: str, day: str, cell: DayState) -> str:
    lines = [f"{day}, {vendor}: {cell.state.meaning}"]
    if run := cell.run:
        lines += [fault.name for fault in finding_faults(run).values() if vendor in (fault.vendors or [vendor])]
        if cell.state == CHANGED:
            lines += [str(change) for change in job.watch.of(run).changes if change.vendor == vendor]
        if widest := widest_of_vendor(run, vendor):
            lines.append(f"At most {widest.in_words()}")
        lines.append(f"Run {run.id}: {run.standing}")
        if run.supersedes:
            lines += [f"An earlier run was {each.standing}" for each in job.earlier_escalations(run)]
    elif day in job.gaps:
        lines.append(job.gaps[day].reason[:120])
    lines += [move_in_words(each)[:120] for each in job.moved if day in (each.day, each.saved_day)]
    return "<br>".join(escape(line, quote=False) for line in lines)


def _layout(vendors: Sequence[str], days: Sequence[str], ringed: Collection[str]) -> Spec:
    months = [next(group)[0] for _, group in groupby(enumerate(days), key=lambda each: each[1][:7])]
    # A month's name needs some room, and a short period has room for more dates.
    marked = months if len(days) > 31 else range(0, len(days), max(len(days) // 4, 1))
    fixed = {"fixedrange": True, "showgrid": False, "zeroline": False, "automargin": True, "type": "linear"}
    names = [escape(name[:_LONGEST_NAME] + "…" * (len(name) > _LONGEST_NAME), quote=False) for name in vendors]
    rings = [
        {"type": "rect", "x0": at - 0.5, "x1": at + 0.5, "y0": -0.5, "y1": len(vendors) - 0.5}
        for at, day in enumerate(days)
        if day in ringed
    ]
    return {
        "height": min(_ROW_PX * len(vendors), max(_MAX_ROWS_PX, 18 * len(vendors))) + _AXIS_PX,
        "margin": {"l": 10, "r": 24, "t": 4, "b": 24},
        "barmode": "overlay",
        "hovermode": "closest",
        "xaxis": fixed
        | {
            "range": [-0.6, max(len(days), 14) - 0.4],
            "tickvals": list(marked),
            "ticktext": [days[at] for at in marked],
        },
        "yaxis": fixed | {"range": [len(vendors) - 0.4, -0.6], "tickvals": list(range(len(names))), "ticktext": names},
        "shapes": [ring | {"line": {"color": "#1F78C8", "width": 3}} for ring in rings],
    }
