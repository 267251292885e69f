"""Many files at once: one table of them, with vendors, symbols and dates from a pattern or typed in."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from tsrecon.errors import SettingError
from tsrecon.feeds.sources.filenames import read_name
from tsrecon.feeds.sources.gather import apply_name_pattern
from tsrecon.settings.feed import FeedSettings
from tsrecon.stamps.text import counted
from tsrecon.ui.controls import current_refusals, try_change
from tsrecon.ui.feeds.previews import FeedFile
from tsrecon.ui.feeds.visit import attempt, show_refusal
from tsrecon.ui.feeds.workspace import Workspace
from tsrecon.ui.text import show_error

_PATTERN, _EDITS = "name pattern", "edits of the file table"
_ABOUT = (
    "Write what the names share, with `{vendor}`, `{symbol}` and `{date}` where they differ and `*` for anything. "
    "A symbol or a date is used only where the file itself has none."
)


def draw_assigning(workspace: Workspace) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input(
            "Read vendor, symbol and date from the names",
            key=_PATTERN,
            placeholder="Such as {vendor}_{symbol}_{date}",
            help=_ABOUT,
        )
        st.button("Assign", on_click=attempt, args=(_PATTERN, lambda: _assign(workspace)))
    show_refusal(_PATTERN)
    files = workspace.files
    key = f"{_EDITS} {st.session_state.get(_EDITS, 0)}"
    st.data_editor(
        pd.DataFrame(map(_row, files), dtype="str"),
        key=key,
        hide_index=True,
        alt="Files and their vendors",
        disabled=["File", "Status", "Clock", "Event key"],
        height="content" if len(files) < 9 else 320,
        on_change=try_change,
        args=(key, lambda: _edit(workspace, files, key)),
    )
    if refusal := current_refusals().get(key):
        show_error(refusal)
    st.caption("Vendor, symbol and date can be typed, pasted or dragged down in the table.")


def _row(file: FeedFile) -> dict[str, str]:
    plan, facts = file.plan, file.source.facts
    return {
        "File": file.source.name,
        "Status": file.status,
        "Vendor": file.vendor,
        "Symbol": (plan.symbol if plan else facts.get("symbol")) or "",
        "Date": (plan.clock.date if plan else facts.get("date")) or "",
        "Clock": file.clock or "",
        "Event key": " + ".join(plan.table.columns[column] for column in plan.key) if plan else "",
    }


def _assign(workspace: Workspace) -> None:
    pattern = st.session_state[_PATTERN].strip()
    tails = ("/".join(source.name.split("/")[-1 - pattern.count("/") :]) for source in workspace.sources)
    fitting = sum(bool(read_name(pattern, tail)) for tail in tails)
    if not fitting:
        example = workspace.sources[0].name
        raise SettingError(f"The pattern reads nothing from any name. Write it after a name such as {example}.")
    workspace.reassign(dict(zip(workspace.sources, apply_name_pattern(workspace.sources, pattern), strict=True)))
    st.toast(f"The pattern fits {fitting:,} of {counted(len(workspace.sources), 'file')}.")


def _edit(workspace: Workspace, files: list[FeedFile], key: str) -> None:
    """Apply the edits in the table of files. Refused edits stay in it; accepted ones start a new table."""
    changes = {}
    for position, edits in st.session_state[key]["edited_rows"].items():
        source = files[int(position)].source
        typed = {column.lower(): (text or "").strip() or None for column, text in edits.items()}
        checked = FeedSettings().updated(typed)
        facts = {**source.facts, **{name: getattr(checked, name) for name in ("symbol", "date") if name in typed}}
        changes[source] = replace(
            source,
            vendor=typed.get("vendor", source.vendor),
            facts={name: fact for name, fact in facts.items() if fact},
        )
    workspace.reassign(changes)
    st.session_state[_EDITS] = st.session_state.get(_EDITS, 0) + 1
