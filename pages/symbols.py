import streamlit as st

from tsrecon.charts.symbols import mapping_tables, spellings_flow, summary
from tsrecon.settings.reference import Alias
from tsrecon.ui import state
from tsrecon.ui.draw import draw, draw_folded_table
from tsrecon.ui.market.forms import edit_table
from tsrecon.ui.market.partners import choose_partners
from tsrecon.ui.text import answer, heading

st.title("Symbols")
report = state.require_report("Which of the vendors' spellings are one instrument?")
answer(state.remember(summary))
if report.symbols.unshared():
    choose_partners(report.symbols)
if flow := spellings_flow(report):
    draw(flow, height=380)
for table in mapping_tables(report):
    draw_folded_table(table)

heading("Your mappings")
symbols, venues = st.tabs(["Symbol map", "Venue map"], key="symbols map", on_change="rerun")
with symbols:
    hint = "Each row gives a vendor's raw spelling its canonical symbol. The vendor * stands for all."
    edit_table("symbol_map", "symbol map", Alias._fields, f"{hint} The map is saved with the settings.")
with venues:
    hint = "Where event keys are unique only within a venue, vendors must name that venue alike."
    edit_table("venue_map", "venue map", Alias._fields, hint)
