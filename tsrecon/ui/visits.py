"""Keep a visitor's files and report across a reload, and let go of them when the visit ends.

A reload gives a new Streamlit session. It takes over from the one that the same person left last in the same browser,
which a cookie identifies. A tab that is still open is never taken over.
"""

import asyncio
import gc
import math
import secrets
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tsrecon.stamps.text import counted
from tsrecon.ui.streamlit_internals import Session, current_session

_COOKIE = "tsrecon_browser"
_SWEEP_S = 0.5
_CARRIED_OVER = ("desk", "feeds workspace", "saved_run", "declared_name", " kept")
"""How the keys end that a reload keeps in `st.session_state`. Controls are drawn again from these."""


class _Owner(NamedTuple):
    browser: str
    person: str


@dataclass
class _Visit:
    """One session. With no `owner`, no later session can take it over."""

    session: Session
    owner: _Owner | None = None
    last_seen: float = field(default_factory=time.monotonic)


_visits: dict[str, _Visit] = {}
_lock = threading.Lock()


def begin_or_resume_visit(person: str) -> None:
    """Take over this browser's last session after a reload. `person` is who has signed in, or ''."""
    session = current_session()
    if session is None or session.id in _visits:
        return
    browser = st.context.cookies.get(_COOKIE)
    owner = _Owner(browser, person) if browser else None
    with _lock:
        left = [each for each in _visits.values() if owner and each.owner == owner and not each.session.is_connected]
        if earlier := max(left, key=lambda each: each.last_seen, default=None):
            st.session_state.update(earlier.session.take(_CARRIED_OVER))
            earlier.owner, earlier.last_seen = None, -math.inf
        _visits[session.id] = _Visit(session, owner)


def keeping_in_words() -> str:
    minutes = counted(round(_kept_s() / 60), "minute")
    return f"Your files, answers and audit outlast a reload in this browser, and are dropped {minutes} after you leave."


def _kept_s() -> float:
    """How long a visit is kept: half of Streamlit's limit, since a session can be closed only within that."""
    return st.get_option("server.disconnectedSessionTTL") / 2


@asynccontextmanager
async def ending_visits() -> AsyncIterator[None]:
    """Close ended visits in the background. Streamlit would keep each until a later visitor displaced it."""

    async def sweep() -> None:
        while True:
            await asyncio.sleep(_SWEEP_S)
            with _lock:
                ended = [name for name, visit in _visits.items() if _has_ended(visit)]
                for name in ended:
                    _visits.pop(name).session.close()
            if ended:
                gc.collect()

    sweeper = asyncio.create_task(sweep())
    yield
    sweeper.cancel()


def _has_ended(visit: _Visit) -> bool:
    if visit.session.is_connected:
        visit.last_seen = time.monotonic()
        return False
    return time.monotonic() - visit.last_seen > _kept_s()


class BrowserCookie:
    """Middleware that gives each browser a random name. No script can read it, and it goes when the browser closes."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start" and _COOKIE not in HTTPConnection(scope).cookies:
                headers = MutableHeaders(scope=message)
                headers.append("Set-Cookie", f"{_COOKIE}={secrets.token_hex(32)}; Path=/; HttpOnly; SameSite=Lax")
                # A shared cache must not hand one browser's name to another.
                headers["Cache-Control"] = "no-store"
            await send(message)

        await self.app(scope, receive, send_with_cookie)
