"""Vendors that are named after a file such as `acme_2025-03-11.csv`.

The date would make each day's file a new vendor in History, and would stay in a nightly job's names for good.
"""

import re
from dataclasses import replace

import streamlit as st

from tsrecon.checks.wording import listed
from tsrecon.feeds.sources.filenames import DATE
from tsrecon.ui.feeds.workspace import Workspace
from tsrecon.ui.text import note


def undated_names(workspace: Workspace) -> dict[str, str]:
    """The new name of each vendor whose name holds a date. There are none if only dates tell some vendors apart."""
    vendors = dict.fromkeys(file.vendor for file in workspace.files if not file.has_vendor_column)
    names = {vendor: _without_date(vendor) for vendor in vendors}
    if not all(names.values()) or len(set(names.values())) < len(names):
        return {}
    return {vendor: name for vendor, name in names.items() if name != vendor}


def _without_date(vendor: str) -> str:
    return re.sub(rf"^{DATE}[-_. ]*|[-_. ]*{DATE}", "", vendor)


def drop_dates(workspace: Workspace) -> None:
    names = undated_names(workspace)
    dated = [file for file in workspace.files if file.vendor in names]
    workspace.reassign({file.source: replace(file.source, vendor=names[file.vendor]) for file in dated})


def offer_undated_names(workspace: Workspace) -> None:
    if names := undated_names(workspace):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Drop the dates from the vendors' names", on_click=drop_dates, args=(workspace,))
            note(f"History can then follow {listed(list(names.values()), 3)} from day to day.")
