"""History's view of one job's figures from day to day."""

from collections.abc import Sequence

import streamlit as st

from tsrecon.charts.model import Plot
from tsrecon.history.jobs import Job
from tsrecon.history.trends import TrendView, cautions, changes_section, trends
from tsrecon.ui.draw import draw, pick
from tsrecon.ui.runs.asking import choose_days
from tsrecon.ui.runs.heatmap import MAX_DAYS
from tsrecon.ui.text import answer, note


def draw_across_days(jobs: Sequence[Job]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        job, question = choose_days(jobs)
        reference = st.selectbox("Measure skew against", job.vendors, width=210)
    days = [day for day in job.days if question.covers(day)]
    watched = [job.watch.of(run) for day in days[-MAX_DAYS:] for run in job.runs_by_day[day]]
    view = TrendView(vendors=sorted(job.vendors), reference=reference, aliases={})
    changes, charts = changes_section(watched, view), trends(watched, view)
    answer(changes.answer, help=f"{charts.answer} Click a dot to open its run.")
    for plot in charts.figures:
        if isinstance(plot, Plot) and (picked := pick(plot, job.id, height=280)) and picked.low == picked.high:
            st.switch_page("pages/history.py", query_params={"run": watched[picked.low].run.id})
    cut = f"The latest {MAX_DAYS} days are drawn." if days[:-MAX_DAYS] else ""
    note(f"{cut} {cautions(watched)}".strip())
    for table in changes.figures:
        draw(table)
