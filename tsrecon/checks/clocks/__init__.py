"""Does one vendor's skew have a shape that a clock would give it: an offset of a usual size, a jump, or a drift?

A finding about a pair has the sign of its skew. One about a single vendor has the sign of that vendor minus the
others. A lasting change of route looks just like a jump; stamps alone cannot separate the two. Users know a jump as a
clock's *step*, a word that the code keeps for the grid that stamps lie on.

Read the modules in this order:

1. `track` puts a pair's skews in order of time, and finds their level and jitter in bins.
2. `lines` fits straight segments to those levels. `jumps` and `drifts` find the two shapes, and `fit` joins them.
3. `faults` gives each jump, drift and offset one form, with any usual cause from `causes`.
4. `diagnoses` asks the other pairs whose fault it is, and `between_vendors` makes the findings.

`own_clocks` runs the same fit on a file's two clocks.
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
