"""Save how a file is read as a profile, and manage the saved ones. All visitors share them."""

import streamlit as st

from tsrecon.feeds.plan import Plan
from tsrecon.feeds.plan.profiles import SavedProfile, list_profiles, profile_text, save_profile, saved_profiles
from tsrecon.ui.access import visitor
from tsrecon.ui.feeds.previews import FeedFile
from tsrecon.ui.feeds.visit import attempt, show_refusal
from tsrecon.ui.team import ANALYST
from tsrecon.ui.text import escape_markdown, note

_DELETING = "deleting a profile"
_ABOUT = (
    "This vendor's next file with this header is read the same way with no questions, here and on the command line. "
    "Another vendor's is still asked for its zone."
)


def draw_save_profile(file: FeedFile, plan: Plan) -> None:
    if ANALYST not in visitor().roles:
        return
    key = f"profile of {file.key}"

    def save(is_replacing: bool) -> None:
        saved = save_profile(st.session_state[key], plan, replace=is_replacing)
        st.toast(escape_markdown(f"Saved the profile {saved.name}."))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input("Save this reading as a profile", file.vendor, key=key, help=_ABOUT)
        with st.popover("Show"):
            st.code(profile_text(name, plan), "toml")
        is_taken = name.strip().casefold() in {layout.name.casefold() for layout in list_profiles()}
        label = "Replace profile" if is_taken else "Save profile"
        st.button(label, f"save {key} {is_taken}", on_click=attempt, args=(key, lambda: save(is_taken)))
    if not plan.table.has_header:
        note("This file has no header to be recognised by, so choose the profile as the layout of the next one.")
    show_refusal(key)


def draw_unusable_profiles() -> None:
    for profile in saved_profiles():
        if profile.problem:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.warning(escape_markdown(f"A saved profile is not used. {profile.problem}"))
                _draw_delete(profile)
    show_refusal(_DELETING)


def draw_saved_profiles() -> None:
    usable = {profile.path: (profile, profile.layout) for profile in saved_profiles() if profile.layout}
    if not usable:
        note("No profile is saved. Save one under “Correct how it is read”, and files like that need no answers again.")
        return
    names = {path: layout.name for path, (_, layout) in usable.items()}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        profile, layout = usable[st.selectbox("Saved profiles", list(names), format_func=names.__getitem__)]
        st.download_button("Download profile", layout.text, "profile.toml", "application/toml", on_click="ignore")
        _draw_delete(profile)


def _draw_delete(profile: SavedProfile) -> None:
    if ANALYST in visitor().roles:
        with st.popover("Delete", key=f"delete {profile.path.name} popover"):
            st.button(
                "Delete it for everyone",
                key=f"delete {profile.path.name}",
                on_click=attempt,
                args=(_DELETING, profile.delete),
            )
