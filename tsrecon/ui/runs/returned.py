"""Bring a returned run, and the reviewer's comment, to its preparer."""

from contextlib import suppress
from html import escape

import streamlit as st

from tsrecon.stamps.text import counted
from tsrecon.store.database import StoreError
from tsrecon.store.review import review_comment
from tsrecon.store.saved import Store
from tsrecon.ui.access import known_name, visitor
from tsrecon.ui.markup import card_html
from tsrecon.ui.runs.view import who_and_when
from tsrecon.ui.text import heading, note

_PAGE = "pages/review.py"
_MAX_SHOWN = 20


def draw_returned_notice() -> None:
    """Link to returned runs from the sidebar. A visitor who has given no name sees everyone's."""
    # A store that cannot be read must not stop an audit. The pages of saved runs say what is wrong with it.
    with suppress(StoreError):
        if runs := Store().returned(known_name()):
            label = f"**{counted(len(runs), 'run')} returned{' to you' if known_name() else ''}**"
            st.sidebar.page_link(_PAGE, label=label, icon=":material/undo:")


def draw_returned() -> None:
    """List the visitor's returned runs, or everyone's where nobody signs in."""
    runs = Store().returned(visitor().name)
    if not runs:
        return
    title = "Returned to you" if visitor().signed_in else "Returned to the preparer"
    heading(title, help="To answer one, save a new run that supersedes it.")
    for run in runs[:_MAX_SHOWN]:
        with st.container(horizontal=True, vertical_alignment="center"):
            prepared = f"Prepared by {who_and_when(run.preparer)}."
            st.html(card_html(escape(f"{run.day} · {run.title}"), review_comment(run), prepared, style="ts-fail-edge"))
            st.page_link(_PAGE, label=f"Open run {run.id}", query_params={"run": run.id})
    if len(runs) > _MAX_SHOWN:
        note(f"These are the latest {_MAX_SHOWN} of {len(runs):,}. History lists all.")
