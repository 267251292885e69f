"""A saved run's downloads and rows. The PDF comes from the record; the rest from auditing the stored inputs again."""

from weakref import WeakValueDictionary

import streamlit as st

from tsrecon.export.fingerprint import result_hash
from tsrecon.report import TimestampReconciliationReport
from tsrecon.store.runs import SavedRun
from tsrecon.store.saved import Store
from tsrecon.ui import state
from tsrecon.ui.access import acting_as, ask_name, visitor
from tsrecon.ui.download_button import download_button
from tsrecon.ui.downloads import draw_downloads
from tsrecon.ui.saving import note_saved
from tsrecon.ui.team import REVIEWER
from tsrecon.ui.text import escape_markdown, heading, note, plain

_RECOMPUTED = "recomputed"
# Visitors who have one run open share its report, which goes when the last of them does.
_reports = WeakValueDictionary[str, TimestampReconciliationReport]()


def draw_evidence(run: SavedRun) -> None:
    heading("Evidence")
    name = f"tsrecon-{run.id}-{run.signoff.head[:16]}.pdf"
    with st.container(horizontal=True):
        download_button(
            "Download the PDF", lambda: Store().run(run.id).pdf(), name, "application/pdf", key="saved pdf", icon=None
        )
        wants_pack = st.button("Make the evidence pack", disabled=not run.has_inputs)
        wants_rows = st.button("Open in the dashboard", disabled=not run.has_inputs, help="To see the rows behind it.")
    if not run.has_inputs:
        note(
            "This run's inputs are not stored. Its result, charts and hashes stay, and so do the rows that its report "
            "quotes as examples. No other row can be listed."
        )
        return
    if wants_pack or wants_rows:
        with state.working() as progress:
            if (report := _reports.get(run.id)) is None:
                _reports[run.id] = report = Store().recompute(run, progress)
        st.session_state[_RECOMPUTED] = (run.id, report)
    run_id, report = st.session_state.get(_RECOMPUTED, (None, None))
    if run_id != run.id:
        return
    if result_hash(report) != run.signoff.result_hash:
        st.warning(escape_markdown(_another_result(run)))
        wants_rows = st.button("Open the new result, which is unsaved and unsigned")
    elif not wants_rows:
        plain("The stored inputs were audited again just now, and give the same result hash.")
        draw_downloads(report, run)
    if wants_rows:
        del st.session_state[_RECOMPUTED]
        state.open_report(report, list(report.tape.sources))
        note_saved(run)
        st.switch_page("pages/overview.py")


def draw_removal(run: SavedRun) -> None:
    if not run.has_inputs or REVIEWER not in visitor().roles:
        return
    with st.expander("Remove the stored inputs"), st.form("removal", border=False, enter_to_submit=False):
        plain(
            "This cannot be undone. The result, charts, PDF, trail and the files' hashes stay; the full lists of rows "
            "and the evidence pack can no longer be made here, so download the pack first."
        )
        plain(
            "It does not erase all of the vendors' data. The rows that the report quotes as examples, with their "
            "stamps, ids and prices, stay in the record and its PDF. So does a file that another run holds, and "
            "earlier backups keep their copies."
        )
        name, reason = ask_name("remover"), st.text_input("Reason", max_chars=500)
        if st.form_submit_button("Remove the inputs"):
            Store().remove_inputs(run.id, acting_as(REVIEWER, name), reason)
            st.session_state.pop(_RECOMPUTED, None)
            st.rerun()


def _another_result(run: SavedRun) -> str:
    return (
        "Audited again now, the stored inputs give another result hash than the saved run's. This page and the PDF "
        f"still show the run as it was saved. For its evidence pack, install tsrecon {run.versions['tsrecon']} with "
        f"tzdata {run.versions['tzdata']}."
    )
