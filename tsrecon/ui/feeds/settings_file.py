"""Save and load the settings as the TOML file that `tsrecon audit --settings` takes."""

import tomllib
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from secrets import token_hex

import streamlit as st

from tsrecon.feeds.sources import MemorySource
from tsrecon.settings import Settings
from tsrecon.settings.option import listed, split_label
from tsrecon.ui.download_button import download_button
from tsrecon.ui.feeds.portable import needs_zip, settings_text, settings_zip
from tsrecon.ui.feeds.uploads import take, uploader_key
from tsrecon.ui.feeds.visit import attempt, show_refusal
from tsrecon.ui.feeds.workspace import Workspace
from tsrecon.ui.text import note


def load_settings(workspace: Workspace, file: MemorySource) -> None:
    """Load an uploaded settings file into the workspace.

    No path in the file is followed. Its inputs only name the vendors of files that are here, or are added later.
    """
    settings = replace(Settings.from_toml(file.data, file.name), resources=workspace.settings.resources)
    if workspace.holds_samples:
        workspace.clear()
    inputs = map(str, listed(tomllib.loads(file.data.decode("utf-8-sig")).get("inputs", [])))
    workspace.vendors = {
        name: vendor for vendor, path in map(split_label, inputs) if vendor for name in (PurePosixPath(path).name, path)
    }
    workspace.sources = [
        source if source.vendor else replace(source, vendor=workspace.vendors.get(source.name))
        for source in workspace.sources
    ]
    workspace.settings = settings


def draw_settings_file(workspace: Workspace) -> None:
    key = uploader_key("settings")

    def load() -> None:
        for file in take("settings", [st.session_state[key]] if st.session_state[key] else []):
            load_settings(workspace, file)
            st.toast("Loaded the settings.")

    saving, loading = st.columns(2, gap="large")
    with saving:
        note(
            "One file holds every choice made here and every threshold on the other pages. "
            "Put it beside the tick files, and this repeats the audit:"
        )
        st.code("tsrecon audit --settings settings.toml", None)
        _draw_save_button(workspace)
        note("To repeat it on each day's files, audit these and choose “Run every night” on the Overview.")
    with loading:
        st.file_uploader(
            "Load settings", "toml", key=key, max_upload_size=10, on_change=attempt, args=("settings", load)
        )
        show_refusal("settings")


def _draw_save_button(workspace: Workspace) -> None:
    label = "Save the settings"
    if needs_zip(workspace):
        name = f"settings-{token_hex(6)}.zip"
        download_button(label, partial(settings_zip, workspace), name, "application/zip", key="settings zip", icon=None)
        note("Some uploads share a name, so they come with it in a zip. Unpack that beside the other files.")
    else:
        st.download_button(label, settings_text(workspace), "settings.toml", "application/toml", on_click="ignore")
