"""The formats that a stamp is written in, and the tiers of precision."""

from enum import StrEnum


class PrecisionFormat(StrEnum):
    SECONDS = "SECONDS"
    MILLISECONDS = "MILLISECONDS"
    MICROSECONDS = "MICROSECONDS"
    NANOSECONDS = "NANOSECONDS"
    ISO8601 = "ISO8601"


class PrecisionTier(StrEnum):
    SECONDS = "SECONDS"
    MILLISECONDS = "MILLISECONDS"
    MICROSECONDS = "MICROSECONDS"
    NANOSECONDS = "NANOSECONDS"

    @property
    def step_ns(self) -> int:
        return TIER_STEPS_NS[TIERS.index(self)]


# In a column, a tier is its position in these: 0 for seconds to 3 for nanoseconds.
TIERS = tuple(PrecisionTier)
TIER_STEPS_NS = (10**9, 10**6, 10**3, 1)
UNITS = ("s", "ms", "us", "ns")
