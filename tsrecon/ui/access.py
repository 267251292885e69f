"""Who gets in. On loopback anyone does, under a name of their own choice; in a team, only its signed-in members."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from enum import StrEnum
from typing import Any
from urllib.parse import urlsplit

import streamlit as st

from tsrecon.errors import SettingError, TsreconError
from tsrecon.store.trail import Person
from tsrecon.ui.menu import TITLES
from tsrecon.ui.sign_outs import SIGN_IN_MINUTES, end_sign_in, has_expired, is_signed_in
from tsrecon.ui.streamlit_internals import secrets_set_up_sign_in
from tsrecon.ui.team import ANALYST, REVIEWER, Claims, Team, Visitor, is_loopback, load_team
from tsrecon.ui.text import escape_markdown


class SignInFailure(StrEnum):
    """Why a sign-in failed. The address carries only these words, so a link cannot put its text on the page."""

    PROVIDER_DOWN = "provider-down"
    DENIED = "denied"
    SETTINGS = "settings"
    UNFINISHED = "unfinished"


FAILURE_PARAMETER = "sign-in"
MISCONFIGURED = "Sign-in is not set up correctly, so nobody gets in. Start the dashboard again to see why."

_DECLARED_NAME = "declared_name"
# A key that ends in "kept" passes to the session that the next sign-in begins.
_INTERRUPTED = "interrupted page kept"
_EXPIRED = (
    f"Your sign-in has ended: it lasts {SIGN_IN_MINUTES} minutes at most. Sign in again to carry on where you were. "
    "Your files, audit and unsent decisions are kept, but your last click was not carried out."
)
_IF_IT_GOES_ON = "If it goes on, tell whoever runs this dashboard: its log has the details."
_FAILURES: dict[str, str] = {
    SignInFailure.PROVIDER_DOWN: (
        f"Your sign-in provider is down or cannot be reached. Try again in a moment. {_IF_IT_GOES_ON}"
    ),
    SignInFailure.DENIED: (
        "Your sign-in provider did not let this account in, or the sign-in was cancelled. Try again, or ask the "
        "provider's administrator to assign you to this dashboard."
    ),
    SignInFailure.SETTINGS: f"Your sign-in provider turned down this dashboard's request. {_IF_IT_GOES_ON}",
    SignInFailure.UNFINISHED: (
        "The sign-in was not completed: it took too long, or the provider did not confirm it to this dashboard. "
        f"Try again. {_IF_IT_GOES_ON}"
    ),
}


def current_team() -> Team | None:
    """The team, or None where nobody signs in. Its file is read each time, so removing a name acts at once."""
    team = load_team()
    if team is None and secrets_set_up_sign_in():
        raise SettingError(
            "Streamlit's secrets set up sign-in, but no team file says who may come in. Use --team FILE."
        )
    return team


def refuse_open_listening(address: str | None) -> None:
    """Refuse a half-made team file, and an address beyond loopback without one. No address means every interface."""
    if current_team() is None and not is_loopback(address):
        raise SettingError(
            f"Listening on {address or 'every interface'} would let anyone on the network in. "
            "Set up sign-in with --team FILE, or listen on 127.0.0.1."
        )


def sign_in_secrets() -> dict[str, Any] | None:
    """The team file's `[auth]` table, for `st.App(secrets=...)`."""
    team = load_team()
    return {"auth": dict(team.auth)} if team else None


@asynccontextmanager
async def guarded_start(_: object) -> AsyncIterator[None]:
    """A lifespan for `st.App`, so that `streamlit run` refuses open listening as `tsrecon dashboard` does."""
    refuse_open_listening(st.get_option("server.address"))
    yield


def require_login() -> None:
    """Stop the page, and say why, unless the visitor may come in."""
    try:
        team = current_team()
    except SettingError:
        st.error(MISCONFIGURED)
        st.stop()
    if team and not member_of(team, st.user.to_dict()):
        _draw_sign_in(team)
        st.stop()


def draw_account() -> None:
    member = visitor()
    if member.signed_in:
        st.sidebar.text(f"{member.name}\n{' and '.join(sorted(member.roles))}")
        st.sidebar.button("Sign out", on_click=_sign_out)
        _return_to_interrupted_page()


def _return_to_interrupted_page() -> None:
    path, query = st.session_state.pop(_INTERRUPTED, ("", {}))
    if (page := path.rpartition("/")[2]) in TITLES:
        st.switch_page(f"pages/{page}.py", query_params=query)


def member_of(team: Team, claims: Claims) -> Visitor | None:
    return team.member(claims) if is_signed_in(claims) else None


def visitor() -> Visitor:
    """Whoever is looking at the page.

    A dialog or a fragment is redrawn without `require_login`. If its visitor is no longer let in, the page starts over.
    """
    with suppress(SettingError):
        team = current_team()
        if team is None:
            return Visitor("", frozenset({ANALYST, REVIEWER}), signed_in=False)
        if member := member_of(team, st.user.to_dict()):
            return member
    st.rerun()


def known_name() -> str:
    """The name that the visitor signed in under, or last declared. It is empty until they have done either."""
    return visitor().name or st.session_state.get(_DECLARED_NAME, "")


def ask_name(key: str) -> str:
    """The visitor's name, with a box to declare it in unless they have signed in."""
    if visitor().signed_in:
        return visitor().name
    help = "Nobody signs in on this machine, so the name is recorded as self-declared."
    return st.text_input("Your name", known_name(), max_chars=200, key=key, help=help)


def acting_as(role: str, name: str) -> Person:
    """The person to record on the trail, who must have this role. `name` counts only where nobody signs in."""
    member = visitor()
    if role not in member.roles:
        raise TsreconError(f"Only the team's {role}s can do this.")
    if member.signed_in:
        return Person(member.name, authenticated=True)
    st.session_state[_DECLARED_NAME] = name
    return Person(name)


def _draw_sign_in(team: Team) -> None:
    claims = st.user.to_dict()
    st.title("tsrecon")
    if failure := _FAILURES.get(st.query_params.get(FAILURE_PARAMETER, "")):
        st.error(failure)
    if is_signed_in(claims):
        st.error(escape_markdown(team.why_refused(claims)))
        with st.container(horizontal=True):
            st.button("Try again", type="primary")
            st.button("Sign out", on_click=_sign_out, help="Then you can sign in with another account.")
    else:
        if claims.get("is_logged_in") and has_expired(claims):
            st.session_state[_INTERRUPTED] = (urlsplit(st.context.url or "").path, st.query_params.to_dict())
            st.warning(_EXPIRED)
        elif claims.get("is_logged_in"):
            st.warning("This tab's sign-in was ended in another tab, so what you last did here was not carried out.")
        st.write("Sign in to see your team's timestamp audits.")
        st.button("Sign in", type="primary", on_click=st.login)


def _sign_out() -> None:
    # The browser drops its cookie only once the provider has answered, which may take a while.
    end_sign_in(st.user.to_dict())
    st.logout()
