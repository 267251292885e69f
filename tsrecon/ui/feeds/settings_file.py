"""Save and load the settings as the TOML file that `tsrecon audit --settings` takes."""

import tomllib
from dataclasses import replace
from pathlib import PurePosixPath

import streamlit as st

from tsrecon.feeds.sources import Source
from tsrecon.settings import Settings
from tsrecon.settings.option import listed
from tsrecon.ui.feeds.draft import Draft
from tsrecon.ui.feeds.survey import settings_for
from tsrecon.ui.feeds.uploads import take, uploader_key
from tsrecon.ui.feeds.visit import attempt, show_refusal
from tsrecon.ui.text import note


def settings_text(draft: Draft) -> str:
    """Saved beside the files, or in the server's folder if they were picked there, it repeats the audit."""
    settings, inputs = draft.settings, []
    feeds: dict[str, dict[str, str]] = {}
    for entry in draft.entries:
        source, root = entry.source, draft.surveyor.root_of(entry.source)
        path = source.content.relative_to(root).as_posix() if root else source.name
        inputs.append(f"{entry.vendor}={path}" if source.vendor or "/" in path else path)
        told = settings.for_feed(entry.vendor, source.name)
        facts = {
            name: fact for name in ("symbol", "date") if (fact := source.facts.get(name)) and not getattr(told, name)
        }
        feeds[source.name] = facts
    kept = settings_for(draft.entries, settings) if draft.sources else settings
    return kept.updated({"inputs": inputs, "feeds": feeds}).to_toml()


def load_settings(draft: Draft, file: Source) -> None:
    """No path in the file is followed. Its inputs only name the vendors of files that are here, or are added later."""
    settings = replace(Settings.from_toml(file.content, file.name), resources=draft.settings.resources)
    if draft.holds_samples:
        draft.clear()
    inputs = map(str, listed(tomllib.loads(file.content.decode("utf-8-sig")).get("inputs", [])))
    labelled = [(vendor, path) for vendor, sign, path in (each.partition("=") for each in inputs) if sign]
    draft.vendors = {name: vendor for vendor, path in labelled for name in (PurePosixPath(path).name, path)}
    draft.sources = [
        source if source.vendor else replace(source, vendor=draft.vendors.get(source.name)) for source in draft.sources
    ]
    draft.settings = settings


def draw_settings_file(draft: Draft) -> None:
    key = uploader_key("settings")

    def load() -> None:
        for file in take("settings", [st.session_state[key]] if st.session_state[key] else []):
            load_settings(draft, file)
            st.toast("Loaded the settings.")

    saving, loading = st.columns(2, gap="large")
    with saving:
        note(
            "One file holds every choice made here and every threshold on the other pages. "
            "Put it beside the tick files, and this repeats the audit:"
        )
        text = settings_text(draft)
        st.code("tsrecon audit --settings settings.toml", None)
        st.download_button("Save the settings", text, "settings.toml", "application/toml", on_click="ignore")
    with loading:
        st.file_uploader(
            "Load settings", "toml", key=key, max_upload_size=10, on_change=attempt, args=("settings", load)
        )
        show_refusal("settings")
