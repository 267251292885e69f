"""How the costs are shown."""

from tsrecon.checks.costs.volume import SHARE_DIGITS
from tsrecon.stamps.text import format_share


def format_fraction(share: float | None) -> str | None:
    """A share of volume or of time, as a percentage."""
    return None if share is None else format_share(round(share * 10**SHARE_DIGITS), 10**SHARE_DIGITS)
