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

Claims = Mapping[str, Any]
"""What the provider's ID token says of a person."""

_AUTH_KEYS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
_SHORTEST_SECRET = 32


@dataclass(frozen=True)
class Visitor:
    """Someone on the dashboard. `name` is empty where nobody signs in."""

    name: str
    roles: frozenset[str]
    signed_in: bool


@dataclass(frozen=True)
class Team:
    """The contents of a team file.

    `auth` is Streamlit's `[auth]` table, and `claim` the part of the ID token that the lists name. `accounts` ties a
    listed name to the id of the one account that may use it, whatever address that account shows.
    """

    analysts: frozenset[str]
    reviewers: frozenset[str]
    claim: str
    accounts: Mapping[str, str]
    auth: Mapping[str, Any] = field(repr=False)

    @property
    def host(self) -> str | None:
        return urlsplit(self.auth["redirect_uri"]).hostname

    @property
    def is_https(self) -> bool:
        return urlsplit(self.auth["redirect_uri"]).scheme == "https"

    def member(self, claims: Claims) -> Visitor | None:
        """The member whom a provider's claims name."""
        name = self._proven_name(claims)
        lists = {ANALYST: self.analysts, REVIEWER: self.reviewers}
        roles = frozenset(role for role, names in lists.items() if name in names)
        return Visitor(name, roles, signed_in=True) if name and roles else None

    def why_refused(self, claims: Claims) -> str:
        """The message for someone who signed in and is no member. It names nobody else."""
        ask = "Ask whoever runs this dashboard"
        if name := self._proven_name(claims):
            return f"You signed in as {name}, who is not on the team's list. {ask} to add you."
        shown = claims.get("email") or claims.get("preferred_username") or "an account with no address"
        if self.claim != "email":
            why = f"Your provider sent no {self.claim!r} claim"
        elif _is_verified(claims) and _as_listed(shown) in self.accounts:
            why = "That address is not linked to this account"
        else:
            why = "Your provider does not vouch for that address"
        return (
            f"You signed in as {shown}. {why}, and the account's id is not on the team's list. "
            f"{ask} to add it under [accounts] in the team file. The id is {_account_id(claims)}"
        )

    def _proven_name(self, claims: Claims) -> str | None:
        """The name that the claims prove.

        Many providers let anyone claim an address, so it must be marked as verified.
        """
        if claims.get("is_logged_in") is not True:
            return None
        for name, account_id in self.accounts.items():
            if account_id == _account_id(claims):
                return name
        claimed = claims.get(self.claim)
        if not isinstance(claimed, str) or (self.claim == "email" and not _is_verified(claims)):
            return None
        return None if _as_listed(claimed) in self.accounts else _as_listed(claimed)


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


def _is_verified(claims: Claims) -> bool:
    return claims.get("email_verified") in (True, "true")


def _account_id(claims: Claims) -> str | None:
    """The id that never changes hands. Entra's `sub` differs for each application, so its console shows `oid`."""
    return claims.get("oid" if "tid" in claims and "oid" in claims else "sub")


def _as_listed(name: str) -> str:
    # Only ASCII letters are lowered: Unicode would lower the Kelvin sign to k, and so admit another address.
    return name.encode().lower().decode() if "@" in name else name


def _team_of(table: dict[str, Any]) -> Team:
    if unknown := table.keys() - {"analysts", "reviewers", "claim", "accounts", "auth"}:
        raise SettingError(
            f"there is no setting {min(unknown)!r}. Use analysts, reviewers, claim, [accounts] and [auth]."
        )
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
    return Team(
        analysts=analysts,
        reviewers=reviewers,
        claim=str(table.get("claim", "email")),
        accounts=_accounts_of(table.get("accounts", {})),
        auth=auth,
    )


def _accounts_of(table: object) -> dict[str, str]:
    if not isinstance(table, dict) or not all(isinstance(each, str) and each.strip() for each in table.values()):
        raise SettingError('each line of [accounts] needs both sides in quotes: "analyst@example.com" = "00u1a2b3".')
    accounts = {_as_listed(name.strip()): account_id.strip() for name, account_id in table.items()}
    if len(set(accounts.values())) < len(table):
        raise SettingError("[accounts] has a name or an id twice. One person must have one name and one account.")
    return accounts
