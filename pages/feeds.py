import streamlit as st

from tsrecon.ui.feeds.auditing import draw_audit_bar
from tsrecon.ui.feeds.filters import draw_filters
from tsrecon.ui.feeds.listing import draw_files
from tsrecon.ui.feeds.profiles import draw_saved_profiles, draw_unusable_profiles
from tsrecon.ui.feeds.samples import samples_button
from tsrecon.ui.feeds.server_folder import draw_server_folder, offered_folder
from tsrecon.ui.feeds.settings_file import draw_settings_file
from tsrecon.ui.feeds.uploads import draw_uploader
from tsrecon.ui.feeds.visit import current_workspace
from tsrecon.ui.text import answer, note
from tsrecon.ui.visits import keeping_in_words

FILES, FOLDER, SERVER = "Upload files", "Upload a folder", "Pick on the server"

st.title("Feeds")
workspace, root = current_workspace(), offered_folder()

# Each part has a container of its own, so that a message in one does not make Streamlit redraw those below it.
with st.container():
    if not workspace.sources:
        answer(
            "Add the same ticks from two or more vendors, and see which feed is coarse, late or skewed, and why. "
            "One file alone is checked for precision and order."
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            samples_button()
            note("Four invented vendors' records of one morning. Three of them have a timing fault to find.")

with st.container(border=True):
    ways = [FILES, FOLDER, SERVER] if root else [FILES, FOLDER]
    way = st.radio("Add files", ways, horizontal=True, key="way in", label_visibility="collapsed")
    if root and way == SERVER:
        draw_server_folder(workspace, root)
    else:
        draw_uploader(workspace, whole_folder=way == FOLDER)
    if workspace.holds_samples:
        note("Your own files will take the place of the samples.")
    elif not workspace.sources:
        larger = "pick them on the server" if root else "start with tsrecon dashboard --folder DIR and pick them there"
        note(f"For files over 1 GB, {larger}.")
    if not workspace.sources:
        note(keeping_in_words())

with st.container():
    if workspace.sources:
        with st.container():
            draw_audit_bar(workspace)
        with st.container():
            draw_files(workspace)
        with st.expander("Audit only a part: a time range, some symbols or some rows"):
            draw_filters(workspace)

with st.container():
    draw_unusable_profiles()

with st.expander("Settings file and saved profiles"):
    draw_settings_file(workspace)
    draw_saved_profiles()
