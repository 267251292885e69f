"""Is each source alive, complete and prompt?

Health is measured when it is asked for, or when an input has a second clock, a counter or a `source` column.
"""

from tsrecon.checks.health.outcome import check

__all__ = ["CODES", "check"]

CODES = {
    "latency_breach": "Ticks received longer after their event than the limit.",
    "latency_unchecked": "Ticks that are held to a latency limit, but whose two stamps are lacking or too coarse.",
    "negative_latency": "Ticks received, by their stamps, before their event happened.",
    "sequence_gap": "Numbers missing from a counter that should rise by one.",
    "silence": "Pauses in a source's stamps that are longer than the usual one.",
}
