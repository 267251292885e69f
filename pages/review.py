"""For compliance: the runs that await review, each one to sign or return, and the open escalations."""

import streamlit as st

from tsrecon.ui.runs import view
from tsrecon.ui.runs.decisions import draw_findings
from tsrecon.ui.runs.evidence import draw_evidence
from tsrecon.ui.runs.queue import PAGE, draw_queue, draw_recorded

st.title("Review")
draw_recorded()
if run := view.linked_run(PAGE, "The queue"):
    job = view.job_around(run)
    view.draw_front(run, job, PAGE)
    draw_findings(run, job)
    draw_evidence(run)
    view.draw_saved(run)
else:
    draw_queue()
