"""Text on a page. Whatever came from a file or a user stays text: never Markdown, a link or HTML."""

import re
from html import escape
from pathlib import Path

import streamlit as st

from tsrecon.ui.markup import help_html
from tsrecon.ui.wording import name_controls

_HERE = Path(__file__).parent
_WORD_JOINER = "\u2060"
# Streamlit finds addresses, arrows and emoji codes after it has undone the backslashes. An invisible joiner parts them.
_STILL_SPECIAL = re.compile(r"(?<=www)(?=\.)|(?<=:)(?=//|[a-z+-][\w/+-]*:)|(?<=@)|(?<=[<>~-])(?=[>=-])", re.IGNORECASE)


def escape_markdown(text: object) -> str:
    """The text escaped for a label, a caption or a message, all of which Streamlit reads as Markdown."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", _STILL_SPECIAL.sub(_WORD_JOINER, " ".join(str(text).split())))


def dress_page(title: str) -> None:
    st.session_state["page title"] = title
    st.set_page_config(f"{title} · tsrecon", str(_HERE / "icon.svg"), "wide", 210)
    st.html(_HERE / "style.css")


def answer(text: str, *, help: str = "") -> None:
    """The sentence that answers a page's question. `help` is a tooltip, for definitions and caveats."""
    _show("p", "ts-answer", text, help)


def plain(text: str, *, help: str = "") -> None:
    _show("p", "ts-plain", text, help)


def note(text: str, *, help: str = "") -> None:
    _show("p", "ts-note", text, help)


def heading(text: str, level: int = 2, *, help: str = "") -> None:
    _show(f"h{level}", "ts-heading", text, help)


def for_this_page(message: object) -> str:
    """A message with each command-line option replaced by the name of its control."""
    return name_controls(message, st.session_state.get("page title", ""))


def show_error(error: Exception | str) -> None:
    st.error(escape_markdown(for_this_page(error)))


def _show(tag: str, style: str, text: str, help: str = "") -> None:
    if text:
        st.html(f'<div class="ts-line"><{tag} class="{style}">{escape(text)}</{tag}>{help_html(help)}</div>')
