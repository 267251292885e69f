"""What is the verdict, and which vendor should be called?"""

import streamlit as st

from tsrecon.charts.overview import vendor_table
from tsrecon.report.verdict import LIMITS
from tsrecon.ui.draw import draw
from tsrecon.ui.overview import draw_allowances, draw_calls, draw_findings, draw_verdict
from tsrecon.ui.saving import save_control
from tsrecon.ui.state import require_report
from tsrecon.ui.text import note

top = st.container(horizontal=True, vertical_alignment="center")
top.title("Overview")
report = require_report()
with top.container(width="content"):
    save_control(report)

draw_verdict(report)
draw_calls(report)
draw(vendor_table(report))
draw_findings()
with st.expander("Allowances"):
    draw_allowances()
note(LIMITS)
