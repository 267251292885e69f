"""From any empty page to the verdict on the sample feeds, in one click."""

from dataclasses import replace

import streamlit as st

from tsrecon.feeds.sources import gather_sources
from tsrecon.settings import Settings
from tsrecon.settings.samples import samples_folder
from tsrecon.ui import state
from tsrecon.ui.feeds.visit import current_workspace


def samples_button() -> None:
    """Draw the button that audits the samples, unless the visitor has files that they would replace."""
    if not current_workspace().sources and st.button("Try the sample feeds", type="primary", icon=":material/science:"):
        settings = Settings.load(samples_folder() / "settings.toml")
        state.audit(gather_sources(settings.inputs), replace(settings, inputs=()))
        st.switch_page("pages/overview.py")
