"""The Review page's queue: the runs that need a look, worst first; the plain passes; and the open escalations."""

from collections.abc import Sequence
from html import escape
from secrets import token_hex

import streamlit as st

from tsrecon.checks.wording import listed
from tsrecon.errors import TsreconError
from tsrecon.export.signoff import SIGNED
from tsrecon.history.incidents import CHANGE
from tsrecon.history.jobs import Job, jobs_of
from tsrecon.history.question import Question
from tsrecon.history.queue import Queue, Task, queue_of
from tsrecon.history.terms import terms_table
from tsrecon.stamps.text import counted
from tsrecon.store.escalations import escalations_of
from tsrecon.store.review import Review
from tsrecon.store.runs import ListedRun, matching
from tsrecon.store.saved import Store
from tsrecon.ui.access import acting_as, ask_name, visitor
from tsrecon.ui.draw import draw_table
from tsrecon.ui.runs.escalations import draw_escalation
from tsrecon.ui.runs.heatmap import MAX_DAYS, draw_heatmap
from tsrecon.ui.runs.returned import draw_returned
from tsrecon.ui.team import REVIEWER
from tsrecon.ui.text import answer, escape_markdown, heading, note, plain, show_error

PAGE = "pages/review.py"
_MAX_SHOWN = 20
_RECORDED, _LEFT_RUN, _TO_SIGN = "review recorded", "run just reviewed", "passes to sign"
_BADGES = {"fail": "ts-problem", "inconclusive": "ts-inconclusive"}
_ORDER = "The worst comes first. The same fault of one vendor on consecutive days is one line, and is decided once."
_PLAIN = (
    "These passed, nothing in them changed from the usual, and none replaces a run that failed or was reviewed. Each "
    "trail records that they were signed together. This cannot be undone."
)


def draw_recorded() -> None:
    """Confirm the review that the visitor has just recorded, once."""
    if words := st.session_state.pop(_RECORDED, ""):
        st.success(escape_markdown(words))
        if run_id := st.session_state.pop(_LEFT_RUN, ""):
            label = f"Back to run {run_id}, for its reviewed PDF and evidence pack"
            st.page_link(PAGE, label=label, icon=":material/arrow_back:", query_params={"run": run_id})
            if "run" in st.query_params:
                st.warning("Below is a different run: the next that awaits your review.")
        # Streamlit keeps its place on the page, which would put the next run's button under the pointer unseen.
        scroll = """document.querySelector('[data-testid="stMain"]').scrollTo(0, 0)"""
        st.html(f"<script>{scroll} // {token_hex(4)}</script>", unsafe_allow_javascript=True)


def open_next_review(reviewed_id: str, words: str, reviewer: str) -> None:
    """Open the next run that this person can review, or else the remaining passes, or else stay on the page."""
    st.session_state[_RECORDED] = f"Your review is recorded: {words}"
    runs = Store().runs()
    queue = queue_of(runs, jobs_of(runs, Store().gaps()))
    task = next((each for each in queue.tasks if not each.run.was_prepared_by(reviewer)), None)
    if task or queue.plain:
        st.session_state[_LEFT_RUN] = reviewed_id
        st.switch_page(PAGE, query_params={"run": task.run.id} if task else {})
    st.rerun()


def draw_queue() -> None:
    runs = Store().runs()
    jobs = jobs_of(runs, Store().gaps())
    queue = queue_of(runs, jobs)
    if queue.tasks or queue.plain:
        answer(_summary(queue), help=_ORDER)
        _draw_picture(queue, jobs)
        _draw_tasks(queue.tasks)
        _draw_plain([run for run in queue.plain if not run.was_prepared_by(visitor().name)])
    else:
        with st.container(border=True):
            plain("No run awaits review. One appears here when an analyst chooses “Save for review” on the Overview.")
            st.page_link("pages/history.py", label="See earlier runs")
    draw_returned()
    if still_open := [each for each in escalations_of(runs) if not each.closing]:
        heading(counted(len(still_open), "open escalation"), help="Each stays here until a reviewer closes it.")
        for escalation in still_open[:_MAX_SHOWN]:
            draw_escalation(escalation)
        note(f"These are the oldest {_MAX_SHOWN}. Each run's page has its own." if still_open[_MAX_SHOWN:] else "")


def _summary(queue: Queue) -> str:
    waiting = len(queue.plain) + sum(1 + len(task.alike) for task in queue.tasks)
    return f"Awaiting review: {counted(waiting, 'run')}." + (f" {len(queue.tasks):,} to decide." if queue.tasks else "")


def _draw_picture(queue: Queue, jobs: Sequence[Job]) -> None:
    """Draw the heatmap of the job whose run is first in the queue, around that run's day."""
    first = queue.tasks[0].run if queue.tasks else queue.plain[-1]
    for job in (each for each in jobs if first in each.runs_by_day.get(first.day, ())):
        days = Question().days_of(job) if job.is_batch else job.days
        start = min(days.index(first.day), max(len(days) - MAX_DAYS, 0))
        note(f"The job that is first in the queue: {job.name}. History shows the others." if jobs[1:] else "")
        draw_heatmap(job, sorted(job.vendors), days[start : start + MAX_DAYS], PAGE)


def _draw_tasks(tasks: Sequence[Task]) -> None:
    if tasks[_MAX_SHOWN:]:
        words = st.text_input("Search", placeholder="Day, title, vendor or preparer")
        tasks = [task for task in tasks if matching([task.run, *task.alike], words)]
        note(f"The worst {_MAX_SHOWN} that match are shown.")
    for task in tasks[:_MAX_SHOWN]:
        run = task.run
        is_changed = run.verdict == "pass" and any(fault.kind == CHANGE for fault in task.incidents)
        style, word = ("", "changed") if is_changed else (_BADGES.get(run.verdict, ""), run.verdict)
        what = listed(list(map(str, task.incidents)), width=None) or "Replaces a run, or was moved"
        with st.container(horizontal=True, vertical_alignment="center"):
            badge = f'<span class="ts-badge {style}">{escape(word)}</span>'
            st.html(f'<div class="ts-finding">{badge}<p>{escape(f"{task.span} · {run.title} · {what}")}</p></div>')
            st.page_link(PAGE, label=f"Review run {run.id}", query_params={"run": run.id})


def _draw_plain(runs: Sequence[ListedRun]) -> None:
    if not runs:
        return
    passes = f"{len(runs):,} {'passes' if runs[1:] else 'pass'}"
    with st.container(border=True):
        heading(f"{passes} with no change", 3, help=_PLAIN)
        with st.expander("Which, and under what terms"):
            draw_table(terms_table(runs, None))
            for run in runs[:_MAX_SHOWN]:
                label = f"Review run {run.id}: {run.day} · {run.title}"
                st.page_link(PAGE, label=escape_markdown(label), query_params={"run": run.id})
            note(listed([run.day for run in runs[_MAX_SHOWN:]], MAX_DAYS))
        if REVIEWER not in visitor().roles:
            return
        with st.container(horizontal=True, vertical_alignment="bottom"):
            name = ask_name("reviewer")
            # The click is for the runs that were on show, whatever has been saved since.
            st.button(f"Sign {passes}", "sign passes", on_click=st.session_state.update, args=({_TO_SIGN: runs},))
        if shown := st.session_state.pop(_TO_SIGN, None):
            _sign_together(shown, name)


def _sign_together(runs: Sequence[ListedRun], name: str) -> None:
    theirs = [run for run in runs if not run.was_prepared_by(name)] or runs
    try:
        Store().review_together([Review(run.id) for run in theirs], acting_as(REVIEWER, name), SIGNED)
    except TsreconError as error:
        show_error(error)
    else:
        own = f" You prepared the other {len(runs) - len(theirs):,}." if len(theirs) < len(runs) else ""
        st.session_state[_RECORDED] = f"Your review is recorded: you signed {counted(len(theirs), 'run')}.{own}"
        st.rerun()
