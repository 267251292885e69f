import streamlit as st

from tsrecon.charts import health, latency
from tsrecon.charts.model import Table
from tsrecon.ui import state
from tsrecon.ui.draw import draw, draw_table, picture_and_controls
from tsrecon.ui.market.health import tune_health
from tsrecon.ui.market.terms import draw_terms, is_about_terms
from tsrecon.ui.overview.findings import draw_findings_of
from tsrecon.ui.text import answer, for_this_page

st.title("Feed health")
report = state.require_report("Does a feed skip numbers, fall silent or arrive slowly?")
found, reasons = health.summary(report)
answer(" ".join(latency.limits_in_words(report)) or found, help=for_this_page(reasons))
picture, controls = picture_and_controls()
with controls:
    draw_terms(report)
    with st.popover("What to look for", width="stretch"):
        tune_health(report)

first, *others = state.remember(health.section).figures
with picture:
    draw(first)
    draw_findings_of(report, is_about_terms, is_open=True)
    for position, figure in enumerate(others):
        if isinstance(figure, Table):
            draw_table(figure)
        else:
            draw(figure, str(position))
