"""An escalation with its notes, and the controls that add one or close it."""

from html import escape

import streamlit as st

from tsrecon.checks.wording import listed
from tsrecon.errors import TsreconError
from tsrecon.store.escalations import Escalation
from tsrecon.store.saved import Store
from tsrecon.ui.access import acting_as, ask_name, known_name, visitor
from tsrecon.ui.markup import card_html
from tsrecon.ui.team import REVIEWER
from tsrecon.ui.text import show_error

LONGEST_COMMENT = 1000
# A key that ends in "kept" outlasts a reload and a new sign-in.
_UNSENT = "unsent notes kept"


def draw_escalation(escalation: Escalation) -> None:
    title = f"{escalation.standing.capitalize()}: {escalation.subject}, {listed(escalation.days)}"
    acts = (f"{act.at[:10]}, {act.person} {act.action}: “{act.comment}”" for act in escalation.acts)
    with st.container(gap="xsmall"):
        st.html(card_html(escape(title), *acts, style="" if escalation.closing else "ts-fail-edge"))
        _draw_controls(escalation)


def _draw_controls(escalation: Escalation) -> None:
    reference, roles = escalation.reference, visitor().roles
    unsent = st.session_state.setdefault(_UNSENT, {})
    # A new key empties the box once its words are on the trail.
    box = f"note {reference} {len(escalation.follow_up)}"

    def keep() -> None:
        unsent[reference] = st.session_state[box]

    with st.container(horizontal=True, vertical_alignment="bottom"):
        text = st.text_input(
            "Note",
            unsent.get(reference, ""),
            max_chars=LONGEST_COMMENT,
            key=box,
            placeholder="A ticket, the vendor's reply or the fix",
            on_change=keep,
        )
        name = known_name() or ask_name(f"noter {reference}")
        is_noted = st.button("Add the note", f"add {reference}")
        can_close = REVIEWER in roles and not escalation.closing
        help = "Your note says how it was settled. This cannot be undone."
        is_closed = can_close and st.button("Close with this note", f"close {reference}", help=help)
    if is_noted or is_closed:
        try:
            Store().follow_up(reference, acting_as(REVIEWER if is_closed else min(roles), name), text, closes=is_closed)
        except TsreconError as error:
            show_error(error)
        else:
            unsent.pop(reference, None)
            st.rerun()
