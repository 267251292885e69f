"""Every use of what Streamlit does not publish. Check these when raising its ceiling in pyproject.toml."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from streamlit.auth_util import get_secrets_auth_section
from streamlit.runtime import Runtime
from streamlit.runtime.fragment import FragmentStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SessionState
from streamlit.runtime.uploaded_file_manager import UploadedFile
from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME
from streamlit.web.server.starlette.starlette_websocket import _get_signed_cookie_with_chunks

__all__ = [
    "Session",
    "UploadedFile",
    "current_session",
    "new_sign_in_cookie",
    "release_uploads",
    "secrets_set_up_sign_in",
    "sign_in_claims",
]


def secrets_set_up_sign_in() -> bool:
    return bool(get_secrets_auth_section())


def sign_in_claims(cookies: Mapping[str, str]) -> dict[str, Any] | None:
    """What `st.user` holds, for a request outside any page. None without a sign-in cookie that this server signed."""
    cookie = _get_signed_cookie_with_chunks(dict(cookies), USER_COOKIE_NAME)
    return json.loads(cookie) if cookie else None


def new_sign_in_cookie(set_cookie_headers: Iterable[str]) -> str | None:
    """What a response makes of the sign-in cookie: its new value, "" if it deletes it, or None if it leaves it."""
    pairs = (header.partition(";")[0].partition("=") for header in set_cookie_headers)
    return {name: value.strip('"') for name, _, value in pairs}.get(USER_COOKIE_NAME)


def release_uploads(files: Iterable[UploadedFile]) -> None:
    """Make Streamlit drop its own copy of these uploads."""
    context = get_script_run_ctx()
    if context and isinstance(context.uploaded_file_mgr, MemoryUploadedFileManager):
        for file in files:
            context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)


@dataclass(frozen=True)
class Session:
    """One browser tab's connection and its `st.session_state`, as seen from outside its pages."""

    id: str
    state: SessionState
    fragments: FragmentStorage

    @property
    def is_connected(self) -> bool:
        return Runtime.instance().is_active_session(self.id)

    def take(self, endings: tuple[str, ...]) -> dict[str, Any]:
        """Remove and give the values whose keys end in one of these."""
        taken = {key: value for key, value in self.state.filtered_state.items() if key.endswith(endings)}
        for key in taken:
            del self.state[key]
        return taken

    def close(self) -> None:
        """Close the session and free its state. Call it on the server's event loop."""
        Runtime.instance().close_session(self.id)
        # Streamlit's own loop holds on to the last session that it served, so closing is not enough.
        SessionState.__init__(self.state)
        self.fragments.clear()


def current_session() -> Session | None:
    """The session that runs this page, or None when there is no server."""
    context = get_script_run_ctx()
    if context and Runtime.exists() and (session := Runtime.instance().get_app_session(context.session_id)):
        return Session(context.session_id, session.session_state, context.fragment_storage)
    return None
