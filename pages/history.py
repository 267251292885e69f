"""Saved runs: find one, open it, compare two, or follow the vendors across days."""

import streamlit as st

from tsrecon.store.saved import Store
from tsrecon.ui.runs import listing, view
from tsrecon.ui.runs.evidence import draw_evidence, draw_removal
from tsrecon.ui.text import heading, plain

PAGE = "pages/history.py"
VIEWS = {"Runs": listing.draw_list, "Across days": listing.draw_trends, "Compare two": listing.draw_comparison}

st.title("History")
if run := view.linked_run(PAGE, "All runs"):
    view.draw_front(run, PAGE)
    st.page_link("pages/review.py", label="Go to its review", icon=":material/draw:", query_params={"run": run.id})
    draw_evidence(run)
    heading("The run as it was saved")
    view.draw_folded([*run.document.charts, *run.document.record])
    view.draw_link(run)
    draw_removal(run)
elif not (saved := Store().runs()):
    with st.container(border=True):
        st.write(
            "**No run is saved yet.** Audit some files and choose “Save for review” on the Overview, or use "
            "`tsrecon audit --save` or `tsrecon batch`."
        )
        st.page_link("pages/feeds.py", label="Add files")
elif not (runs := listing.filtered(saved)):
    plain("No saved run fits these filters.")
else:
    for tab, draw_view in zip(st.tabs(list(VIEWS), on_change="rerun", key="history view"), VIEWS.values(), strict=True):
        if tab.open:
            with tab:
                draw_view(runs)
