"""Add, remove, load and download data breaks."""

import json
import re
from difflib import get_close_matches
from typing import Any

import streamlit as st

from tsrecon.charts.clean_tape import in_words
from tsrecon.errors import SettingError
from tsrecon.export.fingerprint import digest
from tsrecon.settings.breaks import Break, parse_break, show_breaks
from tsrecon.settings.reference import Upload
from tsrecon.stamps.text import format_instant
from tsrecon.ui import state
from tsrecon.ui.market.forms import apply, download
from tsrecon.ui.text import show_error

_INSTANT = "2025-03-10 or 2025-03-10 14:30"
_DATE_AND_TIME = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?)?")
_INPUTS = {
    "symbol": ("Symbol", "AAPL"),
    "effective_at_ns": ("Effective from (UTC)", _INSTANT),
    "source": ("Source of this fact", "exchange notice"),
    "ratio": ("New shares for each old one", "4, or 1/10"),
    "amount": ("Amount", "0.25"),
    "currency": ("Currency", "USD"),
    "from": ("Old symbol", "FB"),
    "to": ("New symbol", "META"),
    "parent": ("Parent symbol", "BTC/USD"),
    "children": ("Children, as SYMBOL=RATIO", "BCH/USD=1, BTG/USD=1"),
    "until_ns": ("Until (UTC)", _INSTANT),
}
_QUOTED_LABELS = {field: f"“{label}”" for field, (label, _) in _INPUTS.items()}
_ASKED = {
    "split": ("symbol", "ratio", "effective_at_ns", "source"),
    "dividend": ("symbol", "amount", "currency", "effective_at_ns", "source"),
    "symbol_change": ("from", "to", "effective_at_ns", "source"),
    "fork": ("parent", "children", "effective_at_ns", "source"),
    "halt": ("symbol", "effective_at_ns", "until_ns", "source"),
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
    kind = st.radio("Add a break", list(_ASKED), format_func=lambda kind: kind.replace("_", " "), horizontal=True)
    with st.form(f"break {kind} {version}", border=False):
        typed = {}
        for field, column in zip(_ASKED[kind], st.columns(len(_ASKED[kind]), vertical_alignment="bottom"), strict=True):
            label, example = _INPUTS[field]
            typed[field] = column.text_input(label, placeholder=example).strip()
        is_sent = st.form_submit_button("Add the break")
    if not is_sent:
        return
    try:
        added = _typed_break(kind, typed)
        _refuse_useless(added, breaks)
    except SettingError as error:
        show_error(error)
    else:
        apply(breaks=show_breaks([*breaks, added]))


def _refuse_useless(added: Break, breaks: tuple[Break, ...]) -> None:
    """Refuse a typed break that is listed already, or whose symbol no feed has. A loaded file may hold such breaks."""
    report = state.require_report()
    if added.event and any(each.event == added.event for each in breaks):
        raise SettingError(f"This {added.kind} of {added.symbol} is listed already.")
    effects = report.revised(breaks=show_breaks([*breaks, added])).clean_tape.breaks()
    for unused in (each for each in effects if each.entry == added and each.ticks is None):
        near = get_close_matches(unused.symbol.upper(), report.tape.symbols, 1)
        hint = f" Did you mean {near[0]!r}?" if near else ""
        raise SettingError(f"No feed has the symbol {unused.symbol!r}, so this break would do nothing.{hint}")


def _typed_break(kind: str, typed: dict[str, str]) -> Break:
    entry: dict[str, Any] = {field: text or None for field, text in typed.items()} | {"kind": kind}
    for field in ("effective_at_ns", "until_ns"):
        if found := _DATE_AND_TIME.fullmatch(typed.get(field, "")):
            day, minute, second = found.groups()
            entry[field] = f"{day}T{minute or '00:00'}{second or ':00'}Z"
    if typed.get("children"):
        children = (child.rpartition("=") for child in typed["children"].split(","))
        entry["children"] = [{"symbol": symbol, "ratio": ratio} for symbol, _, ratio in children]
    return parse_break(typed.get("from") or typed.get("parent") or "", entry, _QUOTED_LABELS)
