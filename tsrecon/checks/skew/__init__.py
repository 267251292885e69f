"""How far apart are different vendors' stamps for the same event?

Skew mixes both clocks' errors with where each vendor takes its stamp. Files alone cannot separate the two.
"""

from tsrecon.checks.skew.outcome import check

__all__ = ["CODES", "SKEW_LIMIT", "check"]

CODES = {
    "skew_breach": "Matched events whose stamps are further apart than the threshold.",
    "skew_undecided": "Matched events that coarse stamps or a false match could put on either side of the threshold.",
    "venue_stamp_conflict": "Matched events whose copies of the venue's stamp are further apart than the threshold.",
    "same_stamps": "Two vendors that nearly always carry the very same stamp.",
    "mixed_clocks": "Two vendors whose stamps are taken at different points.",
}
SKEW_LIMIT = "Skew includes where each vendor takes its stamp, so it is not a clock error alone."
