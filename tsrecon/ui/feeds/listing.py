"""The files: a card for each of a few, or a table of many and a card for the chosen one."""

import streamlit as st

from tsrecon.stamps.text import counted
from tsrecon.ui.feeds.assigning import draw_assigning
from tsrecon.ui.feeds.card import draw_card
from tsrecon.ui.feeds.draft import Draft

MOST_CARDS = 6


def draw_files(draft: Draft) -> None:
    """Files that cannot be read come first."""
    entries = sorted(draft.entries, key=lambda entry: entry.error is None)
    if len(entries) <= MOST_CARDS:
        for entry in entries:
            draw_card(draft, entry)
        if len(entries) > 1 and (fold := st.expander("Assign vendors at once", key="assign", on_change="rerun")).open:
            with fold:
                draw_assigning(draft)
        return
    draw_assigning(draft)
    by_key = {entry.key: entry for entry in entries}
    waiting = [entry.key for entry in entries if not entry.is_ready]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        # The choice starts again at the next file that needs attention, whenever one has been dealt with.
        chosen = st.selectbox(
            "Look at one file", list(dict.fromkeys([*waiting, *by_key])), key=f"one file of {len(waiting)} waiting",
            format_func=lambda key: f"{by_key[key].source.name} ({by_key[key].status.lower()})",
        )  # fmt: skip
        if unreadable := [entry for entry in entries if entry.error]:
            label = f"Remove {counted(len(unreadable), 'unreadable file')}"
            st.button(label, on_click=draft.remove, args=(unreadable,))
    draw_card(draft, by_key[chosen])
