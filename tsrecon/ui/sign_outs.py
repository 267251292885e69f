"""The sign-ins that have ended, by signing out or by age.

Signing out only takes a cookie from the browser. A tab that is already connected keeps its copy of the provider's
claims, so the server has to remember that they no longer count. Each ended sign-in is one empty file.
"""

import logging
import time
from pathlib import Path

from tsrecon.export.fingerprint import digest
from tsrecon.settings.places import data_dir
from tsrecon.store.database import make_private_folder
from tsrecon.ui.team import Claims

SIGN_IN_MINUTES = 60
"""Streamlit's cookie lasts 30 days, and it never asks the provider again whether the account still exists."""


def end_sign_in(claims: Claims) -> None:
    """Record that a sign-in has ended. A failure is only logged, so that a full disk cannot block signing out."""
    marker = _marker(claims)
    try:
        make_private_folder(data_dir())
        make_private_folder(marker.parent)
        marker.touch()
    except OSError as error:
        logging.getLogger(__name__).error("A sign-out was not recorded, so other tabs stay signed in: %s", error)


def is_signed_in(claims: Claims) -> bool:
    return claims.get("is_logged_in") is True and not has_expired(claims) and not _marker(claims).exists()


def has_expired(claims: Claims) -> bool:
    """Whether the ID token has expired, or is older than `SIGN_IN_MINUTES`."""
    issued_s, expires_s = claims.get("iat", 0), claims.get("exp", 0)
    return time.time() >= min(expires_s, issued_s + 60 * SIGN_IN_MINUTES)


def _marker(claims: Claims) -> Path:
    """The file that marks this sign-in as ended. The nonce makes it unique."""
    return data_dir() / "sign-outs" / digest([claims.get(name) for name in ("iss", "sub", "iat", "nonce")])
