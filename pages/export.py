"""Take the result away: as a report, as evidence, or as ticks."""

import streamlit as st

from tsrecon.export.fingerprint import result_hash
from tsrecon.ui import state
from tsrecon.ui.downloads import draw_downloads, draw_table_downloads
from tsrecon.ui.saving import saved_run_of
from tsrecon.ui.text import answer, heading, note

st.title("Export")
report = state.require_report("This page gives the result as a PDF, HTML, Excel, JSON or an evidence pack.")
run = saved_run_of(report)

result = f"Result {state.remember(result_hash)[:16]}"
if run:
    answer(
        f"{result} is saved as run {run.id}: {run.standing}.",
        help="Each download has the review as it stands when you click.",
    )
else:
    answer(
        f"{result} is not saved, so its exports read “unreviewed”.", help="Save it on the Overview to have it reviewed."
    )
draw_downloads(report, run)

note("These tables always have every vendor's rows.")
ticks, clean = st.columns(2, border=True)
with ticks:
    heading(
        "Normalized ticks",
        3,
        help="Every accepted tick in time order, with its exact UTC stamp, its precision and whether it was late.",
    )
    draw_table_downloads(report, "ticks", report.tick_frames, "--ticks")
with clean:
    heading(
        "Clean tape", 3, help="The ticks with their prices and sizes, after the symbol and market rules of this run."
    )
    draw_table_downloads(report, "clean tape", report.clean_frames, "--clean")
