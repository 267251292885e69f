"""The team file: who may sign in, in which role, and through which OpenID Connect provider."""

import ipaddress
import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from tsrecon.errors import SettingError
from tsrecon.settings.places import data_dir

TEAM_VARIABLE = "TSRECON_TEAM"
ANALYST, REVIEWER = "analyst", "reviewer"

_AUTH_KEYS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
_SHORTEST_SECRET = 32


@dataclass(frozen=True)
class Visitor:
    """`name` is empty where nobody signs in."""

    name: str
    roles: frozenset[str]
    signed_in: bool


@dataclass(frozen=True)
class Team:
    """`auth` is Streamlit's `[auth]` table. `claim` is the part of the provider's token that the lists hold."""

    analysts: frozenset[str]
    reviewers: frozenset[str]
    claim: str
    auth: Mapping[str, Any] = field(repr=False)

    @property
    def host(self) -> str | None:
        return urlsplit(self.auth["redirect_uri"]).hostname

    def member(self, claims: Mapping[str, Any]) -> Visitor | None:
        """The member whom a provider's claims name. Many providers let anyone claim an email that is not verified."""
        name = claims.get(self.claim)
        if claims.get("is_logged_in") is not True or not isinstance(name, str):
            return None
        if self.claim == "email" and claims.get("email_verified") not in (True, "true"):
            return None
        lists = {ANALYST: self.analysts, REVIEWER: self.reviewers}
        roles = frozenset(role for role, names in lists.items() if _as_listed(name) in names)
        return Visitor(_as_listed(name), roles, signed_in=True) if roles else None


def load_team() -> Team | None:
    """The file that `TSRECON_TEAM` names, or else `team.toml` in the data folder. None means that nobody signs in."""
    chosen = os.environ.get(TEAM_VARIABLE)
    path = Path(chosen) if chosen else data_dir() / "team.toml"
    if not chosen and not os.path.lexists(path):
        return None
    try:
        return _team_of(tomllib.loads(path.read_text("utf-8-sig")))
    except OSError as error:
        raise SettingError(f"{path}: the team file cannot be read ({error.strerror}).") from error
    except ValueError as error:
        raise SettingError(f"{path}: {error}") from error


def is_loopback(address: str | None) -> bool:
    try:
        return address == "localhost" or ipaddress.ip_address(address or "").is_loopback
    except ValueError:
        return False


def _as_listed(name: str) -> str:
    # Only ASCII letters are lowered: Unicode would lower the Kelvin sign to k, and so admit another address.
    return name.encode().lower().decode() if "@" in name else name


def _team_of(table: dict[str, Any]) -> Team:
    if unknown := table.keys() - {"analysts", "reviewers", "claim", "auth"}:
        raise SettingError(f"there is no setting {min(unknown)!r}. Use analysts, reviewers, claim and [auth].")
    lists = [table.get(role, []) for role in ("analysts", "reviewers")]
    if not all(isinstance(names, list) and all(isinstance(name, str) and name for name in names) for names in lists):
        raise SettingError('analysts and reviewers must be lists, such as ["analyst@example.com"].')
    if not any(lists):
        raise SettingError("it lists no analysts and no reviewers, so nobody could get in.")
    auth = table.get("auth")
    for key in _AUTH_KEYS:
        if not isinstance(auth, dict) or not isinstance(auth.get(key), str) or not auth[key]:
            raise SettingError(f"the [auth] table lacks {key}. It needs {', '.join(_AUTH_KEYS)}.")
    assert isinstance(auth, dict)
    if len(auth["cookie_secret"]) < _SHORTEST_SECRET:
        raise SettingError(f"cookie_secret could be guessed. Use {_SHORTEST_SECRET} random characters or more.")
    if not urlsplit(auth["redirect_uri"]).hostname or not auth["redirect_uri"].endswith("/oauth2callback"):
        raise SettingError("redirect_uri must be the dashboard's own address, followed by /oauth2callback.")
    analysts, reviewers = (frozenset(_as_listed(name.strip()) for name in names) for names in lists)
    return Team(analysts, reviewers, str(table.get("claim", "email")), auth)
