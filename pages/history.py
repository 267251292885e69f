"""Saved runs: see the vendors' days, ask about them, find a run, open it, or compare two."""

from functools import partial

import streamlit as st

from tsrecon.history.jobs import jobs_of
from tsrecon.store.saved import Store
from tsrecon.ui.runs import listing, view
from tsrecon.ui.runs.across_days import draw_across_days
from tsrecon.ui.runs.asking import draw_days
from tsrecon.ui.runs.dating import draw_day_correction
from tsrecon.ui.runs.evidence import draw_evidence, draw_removal

PAGE = "pages/history.py"

st.title("History")
if run := view.linked_run(PAGE, "All runs"):
    view.draw_front(run, view.job_around(run), PAGE)
    st.page_link("pages/review.py", label="Go to its review", icon=":material/draw:", query_params={"run": run.id})
    draw_evidence(run)
    view.draw_saved(run)
    draw_day_correction(run)
    draw_removal(run)
elif not (saved := Store().runs()):
    with st.container(border=True):
        st.write(
            "**No run is saved yet.** Audit some files and choose “Save for review” on the Overview, or use "
            "`tsrecon audit --save` or `tsrecon batch`."
        )
        st.page_link("pages/feeds.py", label="Add files")
else:
    views = {"Runs": partial(listing.draw_list, saved), "Compare two": partial(listing.draw_comparison, saved)}
    # Runs with no ticks have no day, and so no job.
    if jobs := jobs_of(saved, Store().gaps()):
        views = {"Days": partial(draw_days, jobs), "Across days": partial(draw_across_days, jobs), **views}
    for tab, draw_view in zip(st.tabs(list(views), on_change="rerun", key="history view"), views.values(), strict=True):
        if tab.open:
            with tab:
                draw_view()
