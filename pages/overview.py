import streamlit as st

from tsrecon.charts.overview import vendor_table
from tsrecon.ui.checks import skip_control
from tsrecon.ui.draw import draw_table, folded
from tsrecon.ui.feeds.nightly import nightly_control
from tsrecon.ui.overview.allowances import draw_allowances
from tsrecon.ui.overview.findings import draw_findings
from tsrecon.ui.overview.grid import draw_grid
from tsrecon.ui.overview.panels import draw_panels
from tsrecon.ui.overview.verdict import draw_verdict
from tsrecon.ui.remedies import draw_applied_remedy
from tsrecon.ui.saving import save_control
from tsrecon.ui.state import require_report
from tsrecon.ui.text import note

top = st.container(horizontal=True, vertical_alignment="center", gap="small", key="top")
top.title("Overview", width="content")
report = require_report("The verdict, which vendor has which fault, and the proof.")
with top:
    note(report.covered)
    nightly_control()
with top.container(width="content"):
    save_control(report)

with st.container(gap="xsmall"):
    with st.container(key="summary"):
        verdict, grid = st.columns([5, 14], gap="xsmall")
    with verdict:
        draw_verdict(report)
    with grid:
        draw_grid(report)
    draw_panels(report)
with st.empty():
    draw_applied_remedy()
draw_findings(report)
if (fold := st.expander("Allowances and checks to skip", key="allowances", on_change="rerun")).open:
    with fold:
        draw_allowances(report)
        skip_control(report)
folded("Each vendor's rows and clocks", "vendor table", lambda: draw_table(vendor_table(report)))
