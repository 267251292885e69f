"""Does one vendor's skew have a shape that a clock would give it: an offset of a usual size, a step, or a drift?

A finding about a pair has the sign of its skew. One about a single vendor has the sign of that vendor minus the
others. A lasting change of route looks just like a step; stamps alone cannot separate the two.
"""

from tsrecon.checks.clocks.outcome import check

__all__ = ["CODES", "check"]

CODES = {
    "clock_offset": "Stamps that are off by a time zone, or by how far TAI or GPS time is ahead of UTC.",
    "clock_step": "Stamps that jump against the other feeds', and stay there.",
    "clock_drift": "Stamps that gain or lose steadily against the other feeds'.",
    "latency_offset": "A file whose two clocks are a time zone apart, or as far as TAI or GPS time is from UTC.",
    "latency_step": "A file whose receive stamps jump against its event stamps, and stay there.",
}
