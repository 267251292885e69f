"""Add, remove, load and download data breaks."""

import json
from typing import Any

import streamlit as st

from tsrecon.charts.clean_tape import in_words
from tsrecon.export.fingerprint import digest
from tsrecon.settings.breaks import FIELDS, Break, show_breaks
from tsrecon.settings.reference import Upload
from tsrecon.stamps.text import format_instant
from tsrecon.ui import state
from tsrecon.ui.market.forms import apply, download

_INSTANT = "2025-03-10T14:30:00Z"
_INPUTS = {
    "symbol": ("Symbol", "AAPL"),
    "effective_at_ns": ("Effective from", _INSTANT),
    "source": ("Source of this fact", "exchange notice"),
    "ratio": ("New shares for each old one", "4, or 1/10"),
    "amount": ("Amount", "0.25"),
    "currency": ("Currency", "USD"),
    "from": ("Old symbol", "FB"),
    "to": ("New symbol", "META"),
    "parent": ("Parent symbol", "BTC/USD"),
    "children": ("Children, as SYMBOL=RATIO", "BCH/USD=1, BTG/USD=1"),
    "until_ns": ("Until", _INSTANT),
}


def edit_breaks() -> None:
    breaks = state.settings().market.breaks
    version = digest(show_breaks(breaks))[:12]
    _add(breaks, version)
    with st.form(f"breaks file {version}", border=False):
        file = st.file_uploader("Or replace the breaks with a JSON file")
        is_sent = st.form_submit_button("Load the breaks")
    if is_sent and file:
        apply(breaks=Upload(file.name, file.getvalue()))
    if breaks:
        with st.form(f"breaks removal {version}", border=False):
            names = [f"{each.symbol} {in_words(each)}, {format_instant(each.at_ns)}" for each in breaks]
            chosen = st.multiselect("Breaks to remove", range(len(breaks)), format_func=names.__getitem__)
            is_sent = st.form_submit_button("Remove")
        if is_sent:
            apply(breaks=show_breaks(each for position, each in enumerate(breaks) if position not in chosen))
        download("Download the breaks", json.dumps(show_breaks(breaks), indent=2), f"breaks-{version}.json")


def _add(breaks: tuple[Break, ...], version: str) -> None:
    kind = st.radio("Add a break", list(FIELDS), format_func=lambda kind: kind.replace("_", " "), horizontal=True)
    own = FIELDS[kind] if kind in ("symbol_change", "fork") else ("symbol", *FIELDS[kind])
    fields = (*own, "effective_at_ns", "source")
    with st.form(f"break {kind} {version}", border=False):
        entry: dict[str, Any] = {
            field: column.text_input(_INPUTS[field][0], placeholder=_INPUTS[field][1]).strip() or None
            for field, column in zip(fields, st.columns(len(fields), vertical_alignment="bottom"), strict=True)
        }
        is_sent = st.form_submit_button("Add the break")
    if is_sent:
        if entry.get("children"):
            children = (child.rpartition("=") for child in entry["children"].split(","))
            entry["children"] = [{"symbol": symbol, "ratio": ratio} for symbol, _, ratio in children]
        symbol = entry.get("from") or entry.get("parent") or ""
        apply(breaks=[show_breaks(breaks), {symbol: [entry | {"kind": kind}]}])
