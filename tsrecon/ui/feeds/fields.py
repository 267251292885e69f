"""One control for each option that describes a file. What was recognised shows in grey until it is overridden."""

import zoneinfo
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import streamlit as st

from tsrecon.feeds.column_names import AMOUNT_ROLES
from tsrecon.feeds.layouts import built_in
from tsrecon.feeds.plan.profiles import list_profiles
from tsrecon.settings.feed import NONE
from tsrecon.ui.controls import setting_widget
from tsrecon.ui.feeds.previews import FeedFile
from tsrecon.ui.feeds.workspace import Workspace
from tsrecon.ui.wording import CHOICES, LABELS

FIELDS = {
    "layout": "A vendor's built-in layout, or a profile that you saved.",
    "time": "The column of stamps to audit.",
    "capture": "Skew between clocks that are taken at different points includes the delivery time.",
    "unit": "Unless you say, it is the unit that puts a stamp between 1990 and 2100.",
    "epoch": "A date such as 1980-01-01, dotnet for .NET ticks, or a zone if they count on its wall clock.",
    "zone": "For stamps with no UTC offset. Choose a name, or type an offset such as +09:00.",
    "date": "The first day of stamps that give only a time, as YYYY-MM-DD.",
    "date_column": "The column of dates that goes with a time of day.",
    "date_order": "Whether 03/04/2025 is 3 April (day-first) or March 4 (month-first).",
    "key": "The column or columns that name one event at every vendor, such as the trade's id.",
    "key_scope": "For a key that starts again each day, or on each venue.",
    "symbol_column": "The column that names each row's instrument.",
    "symbol": "The instrument of a file that has no symbol column.",
    "price_column": "Prices confirm that two vendors' keys mean the same events.",
    "size_column": "For asset rules and the clean tape.",
    "bid_column": "Quotes are matched by their bids and asks, and the basis uses their mid.",
    "ask_column": "The offer, which goes with the bid.",
    "bid_size_column": "The quantity bid.",
    "ask_size_column": "The quantity offered.",
    "vendor_column": "For a file that holds several vendors' rows.",
    "sequence": "A counter that rises by one, in which to look for gaps.",
    "encoding": "If it is not UTF-8. Choose one, or type its name.",
}
_ROLES = {f"{role}_column": role for role in ("symbol", *AMOUNT_ROLES, "vendor")} | {"sequence": "sequence"}
_WHEN_NOT_STATED = {
    "unit": "From the values",
    "epoch": "1970-01-01 UTC",
    "zone": "From the stamps",
    "date": "From the stamps",
    "encoding": "utf-8",
}


def draw_field(workspace: Workspace, file: FeedFile, option: str, *, asked: Sequence[str] | None = None) -> None:
    """Draw the control for one option of a file. `asked` has the likely answers, if the file leaves it open."""
    label, help = LABELS[option], FIELDS[option]
    overrides = getattr(workspace.settings.for_feed(file.vendor, file.source.name), option)
    key, override = f"{option} of {file.key}", partial(workspace.override, file, option)
    if option in ("key", "key_scope"):
        columns = [*(["day"] if option == "key_scope" else []), *file.preview.columns]
        setting_widget(
            st.multiselect,
            label,
            key,
            _key_parts(file, option),
            lambda parts: override(parts or NONE),
            options=list(dict.fromkeys(columns)),
            placeholder="None",
            select_all=False,
            help=help,
        )
        return
    names = _layout_titles() if option == "layout" else CHOICES.get(option, {})
    found = _recognised(file, option)
    fallback = names.get(found, found) or _WHEN_NOT_STATED.get(option, "Not stated")
    if option in ("date", "symbol", "epoch"):
        placeholder = "YYYY-MM-DD" if asked is not None and option != "symbol" else fallback
        setting_widget(
            st.text_input,
            label,
            key,
            overrides or "",
            lambda text: override(text.strip()),
            placeholder=placeholder,
            help=help,
        )
        return
    choices = [*(asked or ()), *(names or _choices(file, option)), *([overrides] if overrides else [])]
    setting_widget(
        st.selectbox,
        label,
        key,
        overrides,
        override,
        options=list(dict.fromkeys(choices)),
        index=None,
        format_func=lambda choice: names.get(choice, choice[:80]),
        accept_new_options=option in ("zone", "encoding"),
        placeholder="Choose" if asked is not None else fallback,
        help=help,
    )


def _recognised(file: FeedFile, option: str) -> Any:
    if file.plan is None:
        return None
    facts: dict[str, Any] = file.plan.describe() | {"capture": file.plan.clock.capture}
    return facts["columns"].get(_ROLES[option]) if option in _ROLES else facts.get(option)


def _key_parts(file: FeedFile, option: str) -> list[str]:
    parts = _recognised(file, option) or []
    if option == "key_scope" and "venue" in parts:
        parts = [*_recognised(file, "venue"), *(part for part in parts if part != "venue")]
    return list(dict.fromkeys(parts))


def _choices(file: FeedFile, option: str) -> Sequence[str]:
    if option == "zone":
        return _zones()
    fixed = {"date_order": ("day-first", "month-first"), "encoding": ("utf-16", "cp1252", "shift_jis", "gb18030")}
    return fixed.get(option) or [*file.preview.columns, *([] if option == "time" else [NONE])]


def _layout_titles() -> dict[str, str]:
    titles = {layout.name: f"Profile: {layout.name}" for layout in list_profiles()}
    return CHOICES["layout"] | titles | {layout.name: layout.title or layout.name for layout in built_in()}


@cache
def _zones() -> list[str]:
    """The time zones on offer, the usual ones first. `localtime` is left out, as it depends on the server."""
    usual = ["UTC", "America/New_York", "America/Chicago", "Europe/London", "Europe/Berlin", "Asia/Tokyo"]
    return [*usual, *sorted(name for name in zoneinfo.available_timezones() if "/" in name)]
