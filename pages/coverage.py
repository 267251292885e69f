import streamlit as st

from tsrecon.charts import coverage
from tsrecon.charts.model import Plot
from tsrecon.ui.checks import stop_if_skipped
from tsrecon.ui.controls import view_choice
from tsrecon.ui.draw import draw, draw_table, picture_and_controls
from tsrecon.ui.state import remember, require_report
from tsrecon.ui.subsets import subset_control
from tsrecon.ui.text import answer, for_this_page, note

CHART_HEIGHT = 220

st.title("Coverage")
report = require_report("Which events does a vendor lack, and when?")
stop_if_skipped(report, "coverage")
answer(for_this_page(coverage.answer(report)))
picture, controls = picture_and_controls()
sides = list(coverage.sides(report))
with controls:
    side = view_choice("Show", "coverage side", sides) if sides else None
    if len(report.vendors) > 1:
        subset_control(report)
with picture:
    if side:
        section = remember(coverage.side_section, side)
        over_time, *shares = (figure for figure in section.figures if isinstance(figure, Plot))
        draw(over_time, side, height=CHART_HEIGHT)
        for column, plot in zip(st.columns(len(shares) or 1), shares, strict=False):
            with column:
                draw(plot, side, height=CHART_HEIGHT)
        note(section.answer)
        for figure in section.figures[1 + len(shares) :]:
            draw(figure, side)
    for message in coverage.explanations(report):
        note(for_this_page(message))
    for table in coverage.tables(report):
        draw_table(table)
