import streamlit as st

from tsrecon.charts import digits, precision
from tsrecon.ui.checks import stop_if_skipped
from tsrecon.ui.controls import requirement_control, view_choice, view_tabs
from tsrecon.ui.draw import draw, draw_folded_table, draw_section, picture_and_controls
from tsrecon.ui.state import remember, require_report
from tsrecon.ui.text import answer, note

st.title("Precision")
report = require_report("How fine are each vendor's stamps really, and is that fine enough?")
stop_if_skipped(report, "precision")
section = remember(precision.section)
answer(section.answer)
view = view_tabs("precision view", ["Tiers", "Evidence by vendor"])
picture, controls = picture_and_controls()

with controls:
    requirement_control("Required precision")
    if len(report.vendors) > 1 or any(vendor for vendor, _ in report.settings.thresholds.require):
        with st.popover("Set it for one vendor"):
            for vendor in report.vendors:
                requirement_control(f"Required of {vendor}", vendor)
    for line in precision.requirement_notes(report):
        note(line)
    if view != "Tiers":
        vendors = [vendor for vendor in report.vendors if report.tape.ticks_of(vendor)]
        vendor = view_choice("Vendor", "precision vendor", vendors)

with picture:
    if view == "Tiers":
        chart, table = section.figures
        draw(chart)
        draw_folded_table(table)
    else:
        draw_section(remember(digits.section, vendor), titled=False)
