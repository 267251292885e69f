"""Pick files that are too large to upload from the folder that the server offers, and from nowhere else."""

import os
from pathlib import Path

import streamlit as st

from tsrecon.errors import FeedError
from tsrecon.feeds.sources.filenames import is_data_name
from tsrecon.ui.controls import setting_widget
from tsrecon.ui.feeds.visit import attempt, show_refusal
from tsrecon.ui.feeds.workspace import Workspace
from tsrecon.ui.text import note

_MAX_LISTED = 2_000
_PLACE, _CHOSEN, _PATTERN = "server place", "server files", "server pattern"


def offered_folder() -> Path | None:
    folder = os.environ.get("TSRECON_FOLDER")
    return Path(os.path.realpath(folder)) if folder else None


def contents(root: Path, place: Path) -> tuple[list[Path], list[Path]]:
    """The folders and the data files in one place. All are relative to `root`, and none leads out of it."""

    def is_inside(path: Path) -> bool:
        return Path(os.path.realpath(root / path)).is_relative_to(root)

    try:
        names = sorted(os.listdir(root / place)) if is_inside(place) else []
    except OSError as error:
        raise FeedError(str(place), f"the folder cannot be listed ({error.strerror}).") from error
    paths = [place / name for name in names if name.isprintable() and is_data_name(name) and is_inside(place / name)]
    return [p for p in paths if os.path.isdir(root / p)], [p for p in paths if os.path.isfile(root / p)]


def draw_server_folder(workspace: Workspace, root: Path) -> None:
    place: Path = st.session_state.get(_PLACE, Path())
    folders: list[Path] = []
    files: list[Path] = []
    try:
        folders, files = contents(root, place)
    except FeedError as error:
        st.session_state["refused server"] = error.message
    places = [*reversed(place.parents), place, *folders[:_MAX_LISTED]]
    left, right = st.columns([2, 3])
    with left:
        setting_widget(
            st.selectbox,
            "Folder",
            "server folder",
            place,
            lambda to: st.session_state.update({_PLACE: to}),
            options=places,
            format_func=lambda path: "/".join([root.name, *path.parts, ""]),
        )
    chosen = right.multiselect(
        "Files",
        files[:_MAX_LISTED],
        format_func=lambda path: path.name,
        key=f"{_CHOSEN} {place}",
        placeholder="Choose files, or add the whole folder",
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(
            "Or a pattern, from this folder",
            key=_PATTERN,
            placeholder="Such as {vendor}/{symbol}/{date}.csv",
            help="A glob, or a pattern from which each file's vendor, symbol and date are read.",
        )
        label = "Add" if chosen or st.session_state[_PATTERN] else "Add the whole folder"
        st.button(label, key="server add", on_click=attempt, args=("server", lambda: _add(workspace, root, place)))
    if max(len(files), len(folders)) > _MAX_LISTED:
        note(f"Only the first {_MAX_LISTED:,} names are listed. A pattern reaches the others.")
    show_refusal("server")


def _add(workspace: Workspace, root: Path, place: Path) -> None:
    chosen, pattern = st.session_state[f"{_CHOSEN} {place}"], st.session_state[_PATTERN].strip()
    workspace.add_from_server([*chosen, *([place / pattern] if pattern else [])] or [place], root)
    st.session_state.update({f"{_CHOSEN} {place}": [], _PATTERN: ""})
