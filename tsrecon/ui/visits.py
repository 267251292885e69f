"""Let go of a visitor's files and report when the visit ends.

Streamlit keeps a disconnected session for a reconnection, and then until some later visitor happens to displace it.
"""

import asyncio
import gc
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.fragment import FragmentStorage
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SessionState


@dataclass
class _Visit:
    state: SessionState
    fragments: FragmentStorage
    last_seen: float = field(default_factory=time.monotonic)


_visits: dict[str, _Visit] = {}


def note_visit() -> None:
    context = get_script_run_ctx()
    if context and Runtime.exists() and (session := Runtime.instance().get_app_session(context.session_id)):
        _visits[context.session_id] = _Visit(session.session_state, context.fragment_storage)


@asynccontextmanager
async def ending_visits() -> AsyncIterator[None]:
    # A session can be closed only while Streamlit would still resume it.
    grace_s = st.get_option("server.disconnectedSessionTTL") / 2

    async def sweep() -> None:
        while True:
            await asyncio.sleep(max(grace_s / 4, 0.1))
            if [session_id for session_id in list(_visits) if _end_if_gone(session_id, grace_s)]:
                gc.collect()

    sweeper = asyncio.create_task(sweep())
    yield
    sweeper.cancel()


def _end_if_gone(session_id: str, grace_s: float) -> bool:
    runtime, visit = Runtime.instance(), _visits[session_id]
    if runtime.is_active_session(session_id):
        visit.last_seen = time.monotonic()
    elif time.monotonic() - visit.last_seen > grace_s:
        del _visits[session_id]
        runtime.close_session(session_id)
        # Streamlit's own loop holds on to the last session that it served, so closing is not enough.
        SessionState.__init__(visit.state)
        visit.fragments.clear()
    return session_id not in _visits
