"""A button whose file is made on the click, and which says why if that fails.

Streamlit makes the file on a thread of its own, and tells the browser only that it failed. So the click also reruns
the button, which waits for that thread and shows its error.
"""

import io
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event
from typing import Any

import streamlit as st

from tsrecon.errors import TsreconError
from tsrecon.ui.text import show_error

Content = bytes | io.BytesIO

_START_PATIENCE_S = 5
_POLL_S = 0.2


@dataclass
class _Attempt:
    """The state of the latest attempt to make one button's file."""

    started: Event = field(default_factory=Event)
    finished: Event = field(default_factory=Event)
    error: str | None = None

    def make(self, make: Callable[[], Content]) -> Content:
        self.error = None
        self.finished.clear()
        self.started.set()
        try:
            return make()
        except TsreconError as error:
            self.error = error.message
            raise
        except Exception as error:
            self.error = f"The file could not be made ({type(error).__name__}). The server's log has the details."
            raise
        finally:
            self.finished.set()


@st.fragment
def download_button(
    label: str, make: Callable[[], Content], name: str, mime: str | None = None, *, key: str, **style: Any
) -> None:
    """Draw a button that calls `make` when it is clicked.

    Streamlit tells large downloads apart by name and a few samples only, so different files need different names.
    """
    attempt = st.session_state.setdefault(f"attempt {key}", _Attempt())
    style = {"icon": ":material/download:"} | style
    if st.download_button(label, lambda: attempt.make(make), name, mime, key, **style):
        slot = st.empty()
        if attempt.started.wait(_START_PATIENCE_S):
            while not attempt.finished.wait(_POLL_S):
                # Drawing lets Streamlit end this wait when the visitor moves on.
                slot.empty()
            attempt.started.clear()
        if attempt.error:
            with slot:
                show_error(attempt.error)
