"""History's first view: one job's days as a heatmap, the answer to a question about them, and their report."""

import calendar
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import partial

import streamlit as st

from tsrecon.charts.model import Table
from tsrecon.errors import SettingError
from tsrecon.export.fingerprint import digest
from tsrecon.history.follow_up import beyond_section, escalations_section, incidents_section
from tsrecon.history.jobs import Job, labels_of, saved_jobs
from tsrecon.history.period import period_report
from tsrecon.history.question import Question, ask
from tsrecon.stamps.text import parse_duration
from tsrecon.store.saved import Store
from tsrecon.ui.download_button import download_button
from tsrecon.ui.draw import draw_table
from tsrecon.ui.runs.heatmap import MAX_DAYS, draw_heatmap
from tsrecon.ui.text import answer, note

_LATEST, _ALL, _OTHER = "Latest three months", "All days", "Other dates"
_FORMATS = {".pdf": "Download the PDF", ".xlsx": "Download the workbook"}
_JOBS = "Runs of other vendors, symbols, clocks, filters or batches are other jobs."
_BEYOND = "Finds the days on which any matched event's skew was over this. No run changes."
_MAP = "A cell is one vendor's day. Point at it for its figures, and click it to open its run."


def choose_days(jobs: Sequence[Job]) -> tuple[Job, Question]:
    """Draw the controls for a job and a period into the current row, and return the choice."""
    by_id = {job.id: job for job in jobs}
    job = jobs[0]
    if jobs[1:]:
        job = by_id[st.selectbox("Job", by_id, format_func=labels_of(jobs).__getitem__, key="job", help=_JOBS)]
    start, latest = (date.fromisoformat(job.known_days[end]) for end in (0, -1))
    periods = {_LATEST: Question(first=max(start, latest - timedelta(MAX_DAYS - 1))), _ALL: Question()}
    periods |= _quarters_and_months(job)
    chosen = st.selectbox("Period", [*periods, _OTHER], key="period", width=210)
    if chosen != _OTHER:
        return job, periods[chosen]
    ends = st.date_input("From and to", (start, latest), date(1678, 1, 1), date(2261, 12, 31), format="YYYY-MM-DD")
    return job, Question(first=min(ends, default=None), last=max(ends) if ends[1:] else None)


def _quarters_and_months(job: Job) -> dict[str, Question]:
    def months(year: int, first: int, last: int) -> Question:
        return Question(first=date(year, first, 1), last=date(year, last, calendar.monthrange(year, last)[1]))

    periods = {}
    for year, month in sorted({(int(day[:4]), int(day[5:7])) for day in job.known_days}, reverse=True):
        quarter = (month + 2) // 3
        periods[f"{year} Q{quarter}"] = months(year, 3 * quarter - 2, 3 * quarter)
        periods[f"{year}-{month:02}"] = months(year, month, month)
    return periods


def draw_days(jobs: Sequence[Job]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        job, question = choose_days(jobs)
        vendor = st.selectbox("Vendor", sorted(job.vendors), None, key="vendor", placeholder="All", width=180)
        beyond = st.text_input("Beyond", placeholder="e.g. 1ms", key="beyond", help=_BEYOND, width=120).strip()
        try:
            question = replace(question, vendor=vendor, beyond_ns=parse_duration(beyond) if beyond else None)
        except ValueError as error:
            raise SettingError(f"Beyond: {error}") from error
        _draw_report(job, question)
    found, days = ask([job], question), question.days_of(job)
    answer(found.headline, help=_MAP)
    ringed = {each.run.day for each in found.found} if beyond else set()
    draw_heatmap(job, [vendor] if vendor else sorted(job.vendors), days[-MAX_DAYS:], "pages/history.py", ringed)
    cut = f"The latest {MAX_DAYS} days are drawn." if days[:-MAX_DAYS] else ""
    note(" ".join([cut, *found.cautions()]).strip())
    if beyond:
        section = beyond_section(found, is_for_vendor=False, as_numbers=False)
    else:
        section = incidents_section(
            job, [run for day in days[-MAX_DAYS:] for run in job.runs_by_day.get(day, ())], vendor
        )
    for table in (figure for each in (section, *escalations_section(job, question)) for figure in each.figures):
        if isinstance(table, Table):
            draw_table(table)


def _draw_report(job: Job, question: Question) -> None:
    with st.popover("Report", icon=":material/download:"):
        choices = [question.vendor] if question.vendor else sorted(job.vendors)
        help = "A vendor's copy names no other vendor, and holds no incident, escalation or note."
        recipient = st.selectbox("For", choices, index=None, placeholder="Our own firm", help=help)
        # Streamlit tells downloads apart by name.
        content = digest([[run.signoff.head for run in (*job.runs, *job.superseded)], str(question), recipient])[:8]
        for suffix, label in _FORMATS.items():
            make = partial(_report_bytes, Store(), job.id, question, suffix, recipient)
            name = f"tsrecon-{question.first or 'all'}-{content}{suffix}"
            download_button(label, make, name, key=f"period {suffix}", icon=None)


def _report_bytes(store: Store, job_id: str, question: Question, suffix: str, recipient: str | None) -> bytes:
    """A period's report. The runs are read at the click, so that it has their latest reviews."""
    jobs = [job for job in saved_jobs(store) if job.id == job_id]
    return period_report(jobs, question, suffix, recipient=recipient)
