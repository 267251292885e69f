import streamlit as st

from tsrecon.charts import matching, skew
from tsrecon.ui.checks import stop_if_skipped
from tsrecon.ui.clocks import draw_clocks
from tsrecon.ui.controls import (
    expected_delay_controls,
    match_control,
    pair_threshold_control,
    threshold_control,
    view_choice,
    view_tabs,
)
from tsrecon.ui.draw import draw, draw_paged, draw_table, picture_and_controls
from tsrecon.ui.overview.findings import draw_findings_of
from tsrecon.ui.state import remember, require_report
from tsrecon.ui.text import answer, for_this_page

st.title("Skew")
report = require_report("How far apart are two vendors' stamps for the same event?")
stop_if_skipped(report, "skew")
answer(for_this_page(skew.answer(report)), help=f"{skew.MEANING} {matching.evidence_in_words(report)}".strip())

pairs = skew.furthest_pairs(report)
if not pairs:
    draw_findings_of(report, lambda finding: "skew" in finding.checks)
    with st.container(width=260):
        match_control()
    st.page_link("pages/feeds.py", label="Add a vendor or correct how a file is read", icon=":material/arrow_forward:")
    st.stop()

view = view_tabs("skew view", ["By vendor", "All pairs", "One pair", "Over time"])
picture, controls = picture_and_controls()
with controls:
    threshold_control()
    if view in ("One pair", "Over time"):
        a, b = view_choice("Pair", "skew pair", pairs, format_func=lambda pair: f"{pair[1]} against {pair[0]}")
        pair_threshold_control(a, b)
    elif view == "By vendor":
        help = "Each other vendor is shown against this one. It is a point of view, and not taken to be right."
        reference = view_choice("Reference vendor", "skew reference", skew.references(report), help=help)
    match_control()
    expected_delay_controls(report.vendors)

with picture:
    if view == "By vendor":
        draw(remember(skew.all_vendors, reference))
        draw_paged(remember(skew.against, reference), "by vendor", height=220)
    elif view == "All pairs":
        draw(skew.matrix(report))
    elif view == "One pair":
        draw(remember(skew.one_pair, a, b))
        draw(remember(skew.histogram, a, b))
        draw(remember(skew.widest_events, a, b))
    else:
        draw_clocks(report, a, b)
if view == "All pairs":
    draw_table(skew.pair_table(report))
    draw_table(matching.evidence_table(report))
