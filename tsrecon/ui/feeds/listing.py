"""The files: a card for each of a few, or a table of many and a card for the chosen one."""

import streamlit as st

from tsrecon.stamps.text import counted
from tsrecon.ui.feeds.assigning import draw_assigning
from tsrecon.ui.feeds.card import draw_card
from tsrecon.ui.feeds.workspace import Workspace

MAX_CARDS = 6


def draw_files(workspace: Workspace) -> None:
    """Draw the files, with those that cannot be read first."""
    files = sorted(workspace.files, key=lambda file: file.error is None)
    if len(files) <= MAX_CARDS:
        for file in files:
            draw_card(workspace, file)
        if len(files) > 1 and (fold := st.expander("Assign vendors at once", key="assign", on_change="rerun")).open:
            with fold:
                draw_assigning(workspace)
        return
    draw_assigning(workspace)
    by_key = {file.key: file for file in files}
    waiting = [file.key for file in files if not file.is_ready]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        # The choice starts again at the next file that needs attention, whenever one has been dealt with.
        chosen = st.selectbox(
            "Look at one file",
            list(dict.fromkeys([*waiting, *by_key])),
            key=f"one file of {len(waiting)} waiting",
            format_func=lambda key: f"{by_key[key].source.name} ({by_key[key].status.lower()})",
        )
        if unreadable := [file for file in files if file.error]:
            label = f"Remove {counted(len(unreadable), 'unreadable file')}"
            st.button(label, on_click=workspace.remove, args=(unreadable,))
    draw_card(workspace, by_key[chosen])
