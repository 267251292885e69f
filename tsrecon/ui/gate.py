"""Middleware for what no page covers: the Host header, the caller's address, downloads, uploads and sign-in's steps."""

import re
from typing import NamedTuple

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from tsrecon.errors import SettingError
from tsrecon.ui.access import FAILURE_PARAMETER, MISCONFIGURED, SignInFailure, current_team, member_of
from tsrecon.ui.sign_outs import end_sign_in
from tsrecon.ui.streamlit_internals import new_sign_in_cookie, sign_in_claims
from tsrecon.ui.team import Team, is_loopback

_LINK_COOKIE = "tsrecon_link"
_RUN_LINK = re.compile(r"(history|review)\?run=[0-9a-f]{1,32}")
# Downloads, uploads and every other endpoint but those that the sign-in page itself needs.
_MEMBERS_ONLY = re.compile(r"(?<!/static)/media/|/_stcore/(?!(?:health|host-config|stream)\Z)")
# What a provider's `error` means, by RFC 6749. Any other says that it and the dashboard are set up differently.
_PROVIDER_ERRORS = {
    "access_denied": SignInFailure.DENIED,
    "server_error": SignInFailure.PROVIDER_DOWN,
    "temporarily_unavailable": SignInFailure.PROVIDER_DOWN,
}


class _Refusal(NamedTuple):
    reason: str
    status: int


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self.app(scope, receive, send)
            return
        request = HTTPConnection(scope)
        try:
            team = current_team()
            refusal = _refusal(request, team)
        except SettingError:
            refusal = _Refusal(MISCONFIGURED, 503)
        if refusal:
            answer = PlainTextResponse(*refusal) if scope["type"] == "http" else WebSocketClose(1008)
            await answer(scope, receive, send)
            return
        is_replaced = False

        async def send_amended(message: Message) -> None:
            nonlocal is_replaced
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if _MEMBERS_ONLY.search(scope["path"]):
                    headers["Cache-Control"] = "no-store"
                if team and scope["path"].endswith("/auth/login") and message["status"] >= 400:
                    is_replaced = True
                    await RedirectResponse(f"../{_query(SignInFailure.PROVIDER_DOWN)}")(scope, receive, send)
                elif team:
                    _follow_sign_in(request, headers, team)
            if not is_replaced:
                await send(message)

        await self.app(scope, receive, send_amended)


def _refusal(request: HTTPConnection, team: Team | None) -> _Refusal | None:
    host = re.sub(r":\d+\Z", "", request.headers.get("host", "")).strip("[]").lower()
    if not is_loopback(host) and (team is None or host != team.host):
        return _Refusal("This dashboard does not answer under that host name.", 400)
    if team is None:
        is_local = request.client is not None and is_loopback(request.client.host)
        return None if is_local else _Refusal("Without sign-in, this dashboard answers only its own machine.", 403)
    if _MEMBERS_ONLY.search(request.scope["path"]) and not member_of(team, sign_in_claims(request.cookies) or {}):
        return _Refusal("Sign in first.", 403)
    return None


def _follow_sign_in(request: HTTPConnection, headers: MutableHeaders, team: Team) -> None:
    """Redirect a finished sign-in to the run that was linked, or to why it failed, and not to the first page."""
    new_cookie = new_sign_in_cookie(headers.getlist("set-cookie"))
    # A browser holds one sign-in at a time, so signing out leaves none of its tabs with an earlier one.
    if new_cookie is not None and (claims := sign_in_claims(request.cookies)):
        end_sign_in(claims)

    page, query = request.scope["path"].rpartition("/")[2], request.query_params
    if _RUN_LINK.fullmatch(link := f"{page}?{query}"):
        headers.append("Set-Cookie", f'{_LINK_COOKIE}="{link}"; Max-Age=900; Path=/; HttpOnly; SameSite=Lax')
    elif page == "oauth2callback" and new_cookie:
        if _RUN_LINK.fullmatch(link := request.cookies.get(_LINK_COOKIE, "")):
            headers["Location"] = link
            headers.append("Set-Cookie", f"{_LINK_COOKIE}=; Max-Age=0; Path=/")
    elif page == "oauth2callback" and "error" in query:
        headers["Location"] = f"./{_query(_PROVIDER_ERRORS.get(query['error'], SignInFailure.SETTINGS))}"
    elif page == "oauth2callback" and "code" in query:
        headers["Location"] = f"./{_query(SignInFailure.UNFINISHED)}"

    if team.is_https:
        cookies = headers.getlist("set-cookie")
        del headers["set-cookie"]
        for cookie in cookies:
            headers.append("Set-Cookie", f"{cookie}; Secure")


def _query(failure: SignInFailure) -> str:
    return f"?{FAILURE_PARAMETER}={failure}"
