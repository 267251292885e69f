"""Instants and durations as people read and type them. Both are integer nanoseconds."""

import re
from datetime import date
from decimal import Decimal
from functools import lru_cache

from tsrecon.errors import SettingError

SECOND_NS = 10**9
HOUR_NS = 3_600 * SECOND_NS
DAY_NS = 24 * HOUR_NS
_UNITS_NS = {"d": DAY_NS, "h": HOUR_NS, "min": 60 * SECOND_NS, "s": SECOND_NS, "ms": 10**6, "µs": 10**3, "ns": 1}
_TYPED_UNITS_NS = _UNITS_NS | {"us": 10**3, "μs": 10**3, "m": 60 * SECOND_NS}


@lru_cache(maxsize=4096)
def _minute_text(minutes: int) -> str:
    days, minute = divmod(minutes, 1440)
    return f"{date.fromordinal(days + 719163)}T{minute // 60:02}:{minute % 60:02}:"


def format_instant(ns: int) -> str:
    """ISO 8601 in UTC, with all nine digits."""
    minutes, rest = divmod(int(ns), 60_000_000_000)
    digits = str(rest + 100_000_000_000)
    return f"{_minute_text(minutes)}{digits[1:3]}.{digits[3:]}Z"


def format_duration(ns: int, *, signed: bool = False) -> str:
    """Three significant digits, for a sentence or an axis: `2.1 ms`."""
    size = abs(int(ns))
    unit = next((name for name, step in _UNITS_NS.items() if size * 2000 >= step * 1999), "ns")
    value = size / _UNITS_NS[unit]
    sign = "−" if ns < 0 else "+" if signed and ns else ""
    return f"{sign}{f'{value:,.0f}' if value >= 100 else f'{value:.3g}'} {unit}"


def spell_duration(ns: int) -> str:
    """Every digit, in the form that `parse_duration` reads: `2.125ms`."""
    unit = next((name for name in ("s", "ms", "us") if ns >= _TYPED_UNITS_NS[name]), "ns")
    return f"{(Decimal(ns) / _TYPED_UNITS_NS[unit]).normalize():f}{unit}"


def parse_duration(text: str) -> int:
    """The nanoseconds in a duration such as `250us`. Only zero needs no unit."""
    if re.fullmatch(r"0+\.?0*", str(text).strip()):
        return 0
    found = re.fullmatch(r"(\d{1,19}(?:\.\d{0,18})?|\.\d{1,18})\s*(\D+)", str(text).strip().lower())
    if not found or found[2] not in _TYPED_UNITS_NS:
        raise SettingError(f"{text!r} is not a duration. Write a number and a unit, such as 5ms, 250us or 0.5s.")
    numerator, denominator = Decimal(found[1]).as_integer_ratio()
    ns, rest = divmod(numerator * _TYPED_UNITS_NS[found[2]], denominator)
    if rest or ns >= 2**63:
        raise SettingError(f"{text!r} is not a whole number of nanoseconds under 292 years.")
    return ns


def counted(count: int, noun: str) -> str:
    """`1 tick`, `1,200 ticks`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_share(part: int, whole: int) -> str:
    """A percentage that never rounds to 0% or 100% unless it is."""
    if part in (0, whole) or not whole:
        return "100%" if part else "0%"
    percent = 100 * part / whole
    return "under 0.01%" if percent < 0.01 else "over 99.9%" if percent > 99.9 else f"{percent:.3g}%"
