"""Correct the day that a run is filed under."""

from datetime import date

import streamlit as st

from tsrecon.store.runs import SavedRun
from tsrecon.store.saved import Store
from tsrecon.ui.access import acting_as, ask_name, visitor
from tsrecon.ui.team import REVIEWER
from tsrecon.ui.text import plain

# The years that a stamp can have.
_EARLIEST, _LATEST = date(1678, 1, 1), date(2261, 12, 31)


def draw_day_correction(run: SavedRun) -> None:
    """Draw the form that moves a run to another day. After a review, only a reviewer gets it."""
    role = REVIEWER if run.signoff.review else min(visitor().roles)
    if role not in visitor().roles:
        return
    fold = st.expander("Correct its day", key="dating fold", on_change="rerun")
    if not fold.open:
        return
    with fold, st.form("dating", border=False, enter_to_submit=False):
        plain("A run is filed under its batch's day, or the UTC date of most of its ticks. Reports show a move.")
        filed = date.fromisoformat(run.day) if run.day else None
        day = st.date_input("Trading day", filed, min_value=_EARLIEST, max_value=_LATEST, format="YYYY-MM-DD")
        name, reason = ask_name("dater"), st.text_input("Why it moves", max_chars=500, key="dating reason")
        if st.form_submit_button("File it under this day") and day:
            Store().correct_day(run.id, day, acting_as(role, name), reason)
            st.rerun()
