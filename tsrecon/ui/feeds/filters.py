"""Audit only a part of the files: a time range, some symbols, or rows with a column's value."""

from functools import partial
from typing import Any

import streamlit as st

from tsrecon.ui.controls import setting_widget
from tsrecon.ui.feeds.draft import Draft
from tsrecon.ui.text import note
from tsrecon.ui.wording import LABELS

_TIMES = {"from": "2025-03-11T14:30:00Z", "to": "2025-03-11T15:00:00Z"}
_WHERE = "Type `COLUMN=VALUE` to keep rows, or `COLUMN!=VALUE` to leave them out, then press Enter."


def filters_in_words(draft: Draft) -> str:
    chosen = draft.settings.part.to_options()
    return "; ".join(f"{name} {each if isinstance(each, str) else ', '.join(each)}" for name, each in chosen.items())


def draw_filters(draft: Draft) -> None:
    def apply(option: str, value: Any) -> None:
        draft.settings = draft.settings.updated({option: value or None})

    chosen = draft.settings.part.to_options()
    note("Rows that a filter leaves out are counted as excluded, and the report records the filters.")
    for (option, example), column in zip(_TIMES.items(), st.columns(2), strict=True):
        with column:
            setting_widget(
                st.text_input, LABELS[option], f"filter {option}", chosen.get(option, ""), partial(apply, option),
                placeholder=f"Any time; write it as {example}", help="UTC, unless it has an offset.",
            )  # fmt: skip
    seen = sorted({row.symbol for entry in draft.entries for row in entry.preview.rows if row.symbol})
    lists = {
        "only": (seen, "All symbols", "Choose or type each symbol."),
        "where": ([], "All rows; type COLUMN=VALUE", _WHERE),
    }
    for (option, (offered, example, help)), column in zip(lists.items(), st.columns(2), strict=True):
        with column:
            values = chosen.get(option, [])
            setting_widget(
                st.multiselect, LABELS[option], f"filter {option}", values, partial(apply, option),
                options=list(dict.fromkeys([*offered, *values])), placeholder=example, select_all=False, help=help,
                accept_new_options=True,
            )  # fmt: skip
