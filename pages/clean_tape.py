import streamlit as st

from tsrecon.charts.clean_tape import MEANING, section, summary
from tsrecon.settings.reference import Asset
from tsrecon.ui import state
from tsrecon.ui.controls import setting_widget
from tsrecon.ui.downloads import draw_table_downloads
from tsrecon.ui.draw import draw, folded
from tsrecon.ui.market.breaks import edit_breaks
from tsrecon.ui.market.forms import edit_table
from tsrecon.ui.market.preview import preview_clean_tape, preview_merged_tape
from tsrecon.ui.text import answer, heading

st.title("Clean tape")
report = state.require_report("Which ticks are kept, dropped and rewritten for further use?")
line, rest = summary(report)
answer(line, help=f"{MEANING} {rest}")
for position, figure in enumerate(state.remember(section).figures):
    draw(figure, str(position), height=440)
folded("The first ticks, with their lineage", "clean preview", preview_clean_tape)
draw_table_downloads(report, "clean tape", report.clean_frames, "--clean")

heading(
    "One tape to backtest on",
    help="The merged tape has each event once, in time order: the earliest record, or that of a vendor you "
    "prefer, with the others filling its gaps. What cannot be matched for certain is taken from one vendor only.",
)
setting_widget(
    st.multiselect,
    "Preferred vendors",
    "preferred vendors",
    list(report.settings.market.prefer),
    lambda vendors: state.update_settings(prefer=vendors),
    options=report.vendors,
    placeholder="None: the earliest record",
    width=480,
)
folded("The first events, and how many ticks were in doubt", "merged preview", preview_merged_tape)
draw_table_downloads(report, "merged tape", report.merged_frames, "--merged")

heading("What shapes them")
rules, breaks = st.tabs(["Asset rules", "Data breaks"], key="clean tape rules", on_change="rerun")
with rules:
    hint = (
        "A price must be a multiple of the tick size, and a size at least the minimum. An empty limit is not checked."
    )
    edit_table("assets", "asset rules", Asset._fields, hint)
with breaks:
    edit_breaks()
