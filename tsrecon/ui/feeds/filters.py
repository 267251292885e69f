"""Audit only a part of the files: a time range, some symbols, or rows with a column's value."""

import csv
from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

import streamlit as st

from tsrecon.errors import TsreconError
from tsrecon.stamps.text import counted
from tsrecon.ui import state
from tsrecon.ui.controls import setting_widget
from tsrecon.ui.feeds.workspace import Workspace
from tsrecon.ui.text import note, show_error
from tsrecon.ui.wording import LABELS

_TIMES = {"from": "2025-03-11T14:30:00Z", "to": "2025-03-11T15:00:00Z"}
_WHERE = (
    "One to a line: `COLUMN=VALUE` keeps rows, and `COLUMN!=VALUE` leaves them out. "
    "For one vendor, put `VENDOR=` first."
)
_EXAMPLE_SYMBOLS = 3


def filters_in_words(workspace: Workspace) -> str:
    chosen = workspace.settings.part.filters()
    return "; ".join(f"{name} {each if isinstance(each, str) else ', '.join(each)}" for name, each in chosen.items())


def draw_filters(workspace: Workspace) -> None:
    """Draw the filters as text boxes. A list would drop text that was typed and not confirmed with Enter."""

    def box(widget: Callable[..., Any], option: str, text: str, **details: Any) -> None:
        setting_widget(widget, LABELS[option], f"filter {option}", text, partial(_apply, workspace, option), **details)

    chosen = workspace.settings.part.to_options()
    note("Rows that a filter leaves out are counted as excluded, and the report records the filters.")
    for (option, example), column in zip(_TIMES.items(), st.columns(2), strict=True):
        with column:
            placeholder = f"Any time; write it as {example}"
            box(
                st.text_input,
                option,
                chosen.get(option, ""),
                placeholder=placeholder,
                help="UTC, unless it has an offset.",
            )
    seen = sorted({row.symbol for file in workspace.files for row in file.preview.rows if row.symbol})
    symbols, rows = st.columns(2)
    with symbols:
        placeholder = f"All symbols; write them as {', '.join(seen[:_EXAMPLE_SYMBOLS] or ['AAPL', 'MSFT'])}"
        box(st.text_input, "only", _as_line(chosen.get("only", [])), placeholder=placeholder)
        if st.toggle("Choose from all that the files hold", key="list symbols", help="This reads the files."):
            _draw_symbol_list(workspace)
    with rows:
        text = "\n".join(chosen.get("where", []))
        box(st.text_area, "where", text, placeholder="All rows; write COLUMN=VALUE", help=_WHERE, height="content")


def _draw_symbol_list(workspace: Workspace) -> None:
    try:
        with state.working():
            symbols = {symbol for file in workspace.files for symbol in file.symbols}
    except TsreconError as error:
        show_error(error)
        return
    chosen = list(workspace.settings.part.only)
    setting_widget(
        st.multiselect,
        f"{counted(len(symbols), 'symbol')} in the ready files",
        "chosen symbols",
        chosen,
        lambda names: _apply(workspace, "only", _as_line(names)),
        options=sorted({*symbols, *chosen}),
        placeholder="All symbols",
        select_all=False,
    )


def _as_line(symbols: list[str]) -> str:
    """The symbols as one line of CSV."""
    return ", ".join('"' + name.replace('"', '""') + '"' if {",", '"'} & set(name) else name for name in symbols)


def _apply(workspace: Workspace, option: str, text: str) -> None:
    value: str | list[str] = text.strip()
    if option in ("only", "where"):
        lines = text.splitlines()
        items = lines if option == "where" else chain.from_iterable(csv.reader(lines, skipinitialspace=True))
        value = [each for each in items if each.strip()]
    workspace.settings = workspace.settings.updated({option: value or None})
