import streamlit as st

from tsrecon.charts.basis import MEANING, PAIRS_TITLE, anomaly_rows, offered_pairs, pair_table, plots, summary
from tsrecon.settings.market import MAX_WINDOW
from tsrecon.stamps.text import spell_duration
from tsrecon.ui import state
from tsrecon.ui.controls import view_choice
from tsrecon.ui.draw import draw, folded, picture_and_controls
from tsrecon.ui.market.forms import apply
from tsrecon.ui.text import answer

st.title("Basis")
report = state.require_report("How far apart are the vendors' prices for one instrument?")
market, pairs = report.settings.market, state.remember(offered_pairs)
line = st.container()
picture, controls = picture_and_controls()

with controls:
    pair = pairs[view_choice("Pair of feeds", "basis pair", list(pairs))] if pairs else None
    with st.form("basis", border=False):
        window = st.number_input("Window (samples)", 2, MAX_WINDOW, market.basis_window, 16)
        k = st.number_input("Anomaly beyond (deviations)", value=market.basis_z, step=0.5, format="%g")
        staleness = st.text_input("A price is stale after", spell_duration(market.basis_staleness_ns))
        is_sent = st.form_submit_button("Apply")
    if is_sent:
        apply(basis=market.basis, basis_window=window, basis_z=k, basis_staleness=staleness)
    if st.toggle("Put the basis in the findings and exports", market.basis, wrap=True) != market.basis:
        apply(basis=not market.basis)

with line:
    answer(state.remember(summary, pair), help=MEANING)
if pair:
    with picture:
        draw(*state.remember(plots, pair), height=460)
        draw(state.remember(anomaly_rows, pair))
        folded(PAIRS_TITLE, "basis pairs", lambda: draw(state.remember(pair_table)))
