"""Let go of a visitor's files and report when the visit ends.

Streamlit keeps a disconnected session for a reconnection, and then until some later visitor happens to displace it.
"""

import asyncio
import gc
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from streamlit.runtime import Runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

_last_seen: dict[str, float] = {}


def note_visit() -> None:
    if context := get_script_run_ctx():
        _last_seen[context.session_id] = time.monotonic()


@asynccontextmanager
async def ending_visits() -> AsyncIterator[None]:
    sweeper = asyncio.create_task(_sweep())
    yield
    sweeper.cancel()


async def _sweep() -> None:
    # A session can be closed only while Streamlit would still resume it.
    grace_s = st.get_option("server.disconnectedSessionTTL") / 2
    while True:
        await asyncio.sleep(grace_s / 4)
        runtime, now = Runtime.instance(), time.monotonic()
        _last_seen.update({visit: now for visit in list(_last_seen) if runtime.is_active_session(visit)})
        ended = [visit for visit, seen in list(_last_seen.items()) if now - seen > grace_s]
        for visit in ended:
            del _last_seen[visit]
            runtime.close_session(visit)
        if ended:
            gc.collect()
