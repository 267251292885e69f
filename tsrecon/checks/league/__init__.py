"""Which feed is fastest: how often each vendor stamps an event first, and how far it trails the winner."""

from tsrecon.checks.league.outcome import check

__all__ = ["CODES", "check"]

CODES = {"slow_under_load": "A vendor that is often first while the market is calm, and seldom in bursts."}
