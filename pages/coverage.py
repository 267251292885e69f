import streamlit as st

from tsrecon.charts import coverage
from tsrecon.charts.model import Plot
from tsrecon.ui.checks import stop_if_skipped
from tsrecon.ui.controls import view_choice
from tsrecon.ui.draw import draw, draw_table, picture_and_controls
from tsrecon.ui.remedies import draw_applied_remedy, remedy_button
from tsrecon.ui.state import remember, require_report
from tsrecon.ui.subsets import subset_control
from tsrecon.ui.text import answer, for_this_page, note

CHART_HEIGHT = 220

st.title("Coverage")
report = require_report("Which events does a vendor lack, and when?")
stop_if_skipped(report, "coverage")
answer(for_this_page(coverage.answer(report)))
with st.container(horizontal=True):
    for position, finding in enumerate(report.findings):
        if finding.topic == "coverage" and finding.is_by_design and finding.remedy:
            remedy_button(finding.remedy, f"coverage {position}")
draw_applied_remedy()
picture, controls = picture_and_controls()
sides = list(coverage.sides(report))
with controls:
    side = view_choice("Show", "coverage side", sides) if sides else ""
    if len(report.vendors) > 1:
        subset_control(report)

section = remember(coverage.side_section, side) if side else None
figures = section.figures if section else []
plots = [figure for figure in figures if isinstance(figure, Plot)]
with picture:
    for row in filter(None, (plots[:1], plots[1:])):
        for column, plot in zip(st.columns(len(row)), row, strict=True):
            with column:
                draw(plot, side, height=CHART_HEIGHT)
    if costs := coverage.costs(report):
        draw_table(costs)
    for words in [*([section.answer] if section else []), *coverage.explanations(report)]:
        note(for_this_page(words))
    for figure in figures[len(plots) :]:
        draw(figure, side)
    for table in coverage.tables(report):
        draw_table(table)
