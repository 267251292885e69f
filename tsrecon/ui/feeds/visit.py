"""This visitor's draft, and the controls that change it."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from tsrecon.errors import TsreconError
from tsrecon.ui import state
from tsrecon.ui.feeds.draft import Draft
from tsrecon.ui.text import show_error


def current_draft() -> Draft:
    draft: Draft = st.session_state.setdefault("feeds draft", Draft())
    draft.follow(state.sources(), state.settings())
    return draft


def attempt(key: str, change: Callable[[], Any]) -> None:
    """Make a change from a control's callback. If it is refused, `show_refusal(key)` says why, once."""
    try:
        change()
    except TsreconError as error:
        st.session_state[f"refused {key}"] = str(error)


def show_refusal(key: str) -> None:
    if refusal := st.session_state.pop(f"refused {key}", None):
        show_error(refusal)


def control(
    widget: Callable[..., Any], label: str, key: str, value: Any, apply: Callable[[Any], Any], **how: Any
) -> None:
    """A widget that shows the draft's `value`, whichever page changed it, and hands a new one to `apply`."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    widget(label, key=key, on_change=lambda: attempt(key, lambda: apply(st.session_state[key])), **how)
    show_refusal(key)
