"""Save the visitor's report, and tell which saved run it is."""

import streamlit as st

from tsrecon.errors import TsreconError
from tsrecon.export.fingerprint import result_hash
from tsrecon.export.signoff import RETURNED
from tsrecon.report import TimestampReconciliationReport
from tsrecon.store.record import lineage_of
from tsrecon.store.review import review_comment
from tsrecon.store.runs import AWAITING, ListedRun, SavedRun
from tsrecon.store.saved import Store
from tsrecon.ui import state
from tsrecon.ui.access import acting_as, ask_name, known_name, visitor
from tsrecon.ui.runs.view import who_and_when
from tsrecon.ui.team import ANALYST
from tsrecon.ui.text import escape_markdown, note, plain, show_error

_SAVED = "saved_run"
_NOTHING = "nothing"
_MAX_NAMED = 3


def note_saved(run: SavedRun) -> None:
    """Remember that a report with this run's result hash is this saved run."""
    st.session_state[_SAVED] = (run.id, run.signoff.result_hash)


def saved_run_of(report: TimestampReconciliationReport) -> SavedRun | None:
    """The run that this visitor saved or opened, while the report is still that result."""
    run_id, saved_hash = st.session_state.get(_SAVED, (None, None))
    return Store().run(run_id) if run_id and saved_hash == result_hash(report) else None


def save_control(report: TimestampReconciliationReport) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if run := saved_run_of(report):
            earlier = f"It supersedes run {run.supersedes}." if run.supersedes else ""
            st.page_link("pages/review.py", label=f"Saved as run {run.id}", query_params={"run": run.id})
            note(" ".join(filter(None, [f"Status: {run.standing}.", earlier, review_comment(run)])))
        if ANALYST in visitor().roles and (run is None or run.status != AWAITING) and st.button("Save for review"):
            _ask_and_save(report)


@st.dialog("Save for review", width="medium")
def _ask_and_save(report: TimestampReconciliationReport) -> None:
    plain("This keeps the result, its settings and a copy of the files, where everyone on this dashboard can see them.")
    name = ask_name("preparer")
    help = "Without one, a correction keeps the title of the run that it supersedes."
    title = st.text_input("Title (optional)", max_chars=200, placeholder=", ".join(report.vendors), help=help)
    lineage = state.remember(lineage_of)
    earlier = _choose_superseded(lineage)
    is_confirmed = earlier is None or _confirm(earlier, lineage)
    if st.button("Save and supersede" if earlier else "Save", type="primary", disabled=not is_confirmed):
        try:
            with st.spinner("Saving"), state.working():
                note_saved(Store().save(report, acting_as(ANALYST, name), title, earlier.id if earlier else None))
        except TsreconError as error:
            show_error(error)
        else:
            st.rerun()


def _choose_superseded(lineage: str | None) -> ListedRun | None:
    """Ask which run to supersede, if any. Runs of the same files, and returned ones, are listed first."""
    current = [run for run in Store().runs() if not run.superseded_by]
    if not current:
        return None
    related = []
    for run in current:
        if run.status == RETURNED and run.was_prepared_by(known_name()):
            related.append((run, "was returned to you. To answer it, supersede it"))
        elif lineage and run.lineage == lineage:
            related.append((run, f"is of the same files. Its status: {run.standing}"))
    for run, relation in related[:_MAX_NAMED]:
        note(f"{run.label} {relation}.")
    runs = {run.id: run for run in [*(run for run, _ in related), *current]}
    labels = {_NOTHING: "Nothing: every saved run stays as it is"} | {run.id: run.label for run in runs.values()}
    return runs.get(st.selectbox("Supersedes", labels, format_func=labels.__getitem__, key="supersedes"))


def _confirm(earlier: ListedRun, lineage: str | None) -> bool:
    review = earlier.signoff.review
    facts = [
        f"“{earlier.title}”, of {earlier.day}, was prepared by {who_and_when(earlier.preparer)}.",
        f"It was {review.action} by {who_and_when(review)}." if review else "It awaits review, and will get none.",
        "" if lineage and earlier.lineage == lineage else "It audited other files, or another part of them.",
        "It will read “superseded” in every list and report. This cannot be undone.",
    ]
    st.warning(escape_markdown(" ".join(facts)))
    return st.checkbox(f"Supersede run {earlier.id} for good", key=f"supersede {earlier.id}")
