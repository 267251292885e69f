"""Decide which of the vendors' records are one event. Closeness in time never makes or refuses a match.

`keys` joins records by a shared id. Where that does not settle a pair, `linking` has its ticks aligned on ids, venue
stamps and contents at once (`alignment`). Either gives `Events`, and `pairing` reads each pair of vendors out of those.
`aliases` first joins the symbols that the same evidence proves to be one instrument.
"""

from tsrecon.matching.matcher import matched_events, pairs

__all__ = ["matched_events", "pairs"]
