"""Was each tick compared with another vendor's, and on what evidence? If not, say why, and what would fix it."""

from tsrecon.checks.comparison.uncompared import check

__all__ = ["CODES", "check"]

CODES = {
    "not_compared": "Ticks, or a whole vendor, that could not be compared with any other vendor's.",
    "key_not_unique": "Ticks whose key does not tell their events apart, and that were left uncompared.",
    "no_matches": "Two vendors that both have event keys, none of which match.",
    "keys_reused": "Event keys that recur, and so were matched within days or venues, or together with price and size.",
    "keys_differ": "Events that two vendors give different ids, though they share ids elsewhere.",
    "joined_fills": "A vendor that sends the fills of one order as one row.",
    "symbols_joined": "Symbols that were taken as one, because their ticks are the same.",
}
