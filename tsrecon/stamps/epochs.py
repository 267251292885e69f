"""What numeric stamps count from, where that is not 1970 in UTC."""

import datetime
from dataclasses import dataclass

from tsrecon.errors import SettingError
from tsrecon.stamps.text import DAY_NS, HOUR_NS
from tsrecon.stamps.zones import find_zone

_1970 = datetime.date(1970, 1, 1)
_NAMED = {"unix": (_1970, 1), "dotnet": (datetime.date(1, 1, 1), 100), "filetime": (datetime.date(1601, 1, 1), 100)}
_USUAL_STARTS = ("1980-01-01", "1980-01-06", "1960-01-01", "2000-01-01", "1900-01-01")
"""Those of NSE, GPS, SAS, kdb+ and NTP."""
_WIDEST_OFFSET_NS = 14 * HOUR_NS


@dataclass(frozen=True)
class Epoch:
    """What a count of time is counted from.

    `start_ns` may lie outside int64. With a `zone`, the count runs on that zone's wall clock.

    `tick_ns` is 1 unless the epoch has a unit of its own; a count of such ticks is parsed as if of nanoseconds.
    """

    start_ns: int
    tick_ns: int
    zone: str | None


def find_epoch(text: str) -> Epoch:
    """The epoch written as `START`, `START@ZONE`, or a zone alone for its 1970. A start is a date or a name."""
    start, sign, zone = text.strip().partition("@")
    try:
        if not sign and start.lower() not in _NAMED and not start[:1].isdigit():
            start, zone = "unix", start
        if zone or sign:
            find_zone(zone)
        day, tick_ns = _NAMED.get(start.lower()) or (datetime.date.fromisoformat(start), 1)
    except ValueError:
        raise SettingError(
            f"{text!r} is not an epoch. Give a date such as 1980-01-01, dotnet, filetime or unix; a zone, for 1970 on "
            "its wall clock; or both, as in 1980-01-01@Asia/Kolkata."
        ) from None
    if tick_ns == 1 and not 1900 <= day.year <= 2099:
        raise SettingError(f"{day} is outside the years 1900 to 2099. For ticks of 100 ns, give dotnet or filetime.")
    return Epoch(start_ns=(day - _1970).days * DAY_NS, tick_ns=tick_ns, zone=zone or None)


def other_epoch(gap_ns: int) -> tuple[str, bool] | None:
    """The usual epoch that, taken for 1970 in UTC, puts stamps this far out, and whether it makes them too late."""
    starts_ns = {start: find_epoch(start).start_ns for start in _USUAL_STARTS}
    start = min(starts_ns, key=lambda each: abs(abs(starts_ns[each]) - gap_ns))
    is_late = starts_ns[start] < 0
    offset_ns = (gap_ns if is_late else -gap_ns) + starts_ns[start]
    if abs(offset_ns) > _WIDEST_OFFSET_NS:
        return None
    hours, minutes = divmod(abs(offset_ns) // (HOUR_NS // 60), 60)
    return f"{start}@{'-' if offset_ns < 0 else '+'}{hours:02}:{minutes:02}" if offset_ns else start, is_late
