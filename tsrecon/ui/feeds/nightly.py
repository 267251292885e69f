"""Turn the current audit into a settings file for `tsrecon batch`, with `{date}` where its files differ by day."""

import re
from typing import Any

import streamlit as st
import tomli_w

from tsrecon.feeds.sources.filenames import DATE
from tsrecon.ui.feeds.dated_names import drop_dates
from tsrecon.ui.feeds.portable import input_of, path_of, portable_settings
from tsrecon.ui.feeds.visit import current_workspace
from tsrecon.ui.feeds.workspace import Workspace
from tsrecon.ui.text import note, plain

COMMAND = 'tsrecon batch nightly.toml --from "7 days ago" --to yesterday'
_DAY = "{date}"
_OF_ONE_DAY = ("left_out", "absent", "day", "stale")
_MAX_SHOWN = 8


def nightly_options(today: Workspace) -> dict[str, Any]:
    """The settings for any day, with no date in a vendor's name.

    A file with no date in its path is looked for in a folder named after the day. One that today's audit left out is
    still expected each night.
    """
    workspace = Workspace(list(today.sources), today.present_settings, previews=today.previews)
    drop_dates(workspace)
    files = workspace.files
    paths = [path_of(workspace, file) for file in files]
    options = (
        portable_settings(workspace.present_settings, files, paths).updated(dict.fromkeys(_OF_ONE_DAY)).to_options()
    )
    feeds: dict[str, dict[str, Any]] = {}
    for name, overrides in options.pop("feeds", {}).items():
        is_vendor = any(name == file.vendor for file in files)
        feeds.setdefault(name if is_vendor else _for_any_day(name), {}).update(overrides)
    dated = (path if "{date" in path else f"{_DAY}/{path}" for path in map(_for_any_day, paths))
    inputs = list(map(input_of, files, dated))
    for overrides in (options, *feeds.values()):
        overrides |= {"date": _DAY} if "date" in overrides else {}
    limits = {name: options.pop(name) for name in ("from", "to") if name in options}
    if len({instant[:10] for instant in limits.values()}) == 1:
        options |= {name: _DAY + instant[10:] for name, instant in limits.items()}
    return {"inputs": list(dict.fromkeys(inputs)), **options, **({"feeds": feeds} if feeds else {})}


def _for_any_day(path: str) -> str:
    def place(found: re.Match[str]) -> str:
        spelling = re.sub(r"\d{4}(\D?)\d\d(\D?)\d\d", r"%Y\1%m\2%d", found[0])
        return _DAY if spelling == "%Y-%m-%d" else f"{{date:{spelling}}}"

    return re.sub(DATE, place, path)


def nightly_control() -> None:
    popover = st.popover("Run every night", key="nightly", on_change="rerun")
    if not popover.open:
        return
    workspace = current_workspace()
    options = nightly_options(workspace)
    with popover:
        plain("1. Put this file, which holds your settings, in the folder where the vendors' files arrive.")
        st.download_button(
            "Save nightly.toml",
            tomli_w.dumps(options),
            "nightly.toml",
            "application/toml",
            on_click="ignore",
            icon=":material/download:",
        )
        note("" if workspace.is_audited else "It holds what is on the Feeds page, which has changed since this audit.")
        plain("2. Check its inputs, and edit them if the files lie elsewhere. {date} is each day, such as 2025-03-11.")
        inputs = options["inputs"]
        st.code("\n".join([*inputs[:_MAX_SHOWN], *(["…"] if inputs[_MAX_SHOWN:] else [])]), None, wrap_lines=True)
        if {"from", "to"} & workspace.settings.part.to_options().keys():
            is_kept = "from" in options or "to" in options
            note("The time range holds each day, in UTC." if is_kept else "The time range spans days, so is left out.")
        plain("3. Have cron, or any scheduler, run this there each night.")
        st.code(COMMAND, None, wrap_lines=True)
        note("Add --weekdays to skip weekends, or --calendar XNYS (or another exchange) to skip its holidays too.")
        note("Days already done are skipped, and each new one appears in History.")
