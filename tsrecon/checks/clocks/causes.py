"""Offsets that have a usual cause. The leap seconds are those of the time zone database."""

from dataclasses import dataclass
from datetime import date
from functools import cache
from importlib.resources import files

from tsrecon.engine.kernels import Array
from tsrecon.stamps.epochs import other_epoch
from tsrecon.stamps.text import DAY_NS, HOUR_NS, SECOND_NS

MIN_USUAL_NS = 2 * SECOND_NS
"""Delivery alone can put two feeds this far apart, so a smaller offset is given no cause."""
_MINUTE_NS = 60 * SECOND_NS
_QUARTER_HOUR_NS = HOUR_NS // 4
"""Every zone's offset is a multiple of this."""
_ZONE_TOLERANCE_NS = 5 * SECOND_NS
_SCALE_TOLERANCE_NS = SECOND_NS // 2
"""How near a skew must be to a zone's offset, and to TAI's or GPS time's. A plain delay can be as long as those."""
_TAI_AHEAD_IN_1972 = 10
_TAI_AHEAD_OF_GPS = 19
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


@dataclass(frozen=True)
class OffsetCause:
    """`name` is time_zone, tai, gps or epoch. It explains skews within `tolerance_ns` of `usual_ns`."""

    name: str
    usual_ns: int
    tolerance_ns: int

    @property
    def bounds_ns(self) -> tuple[int, int]:
        return self.usual_ns - self.tolerance_ns, self.usual_ns + self.tolerance_ns

    def explains(self, differences_ns: Array) -> Array:
        low_ns, high_ns = self.bounds_ns
        return (differences_ns >= low_ns) & (differences_ns <= high_ns)

    def __str__(self) -> str:
        hours, minutes = divmod(abs(self.usual_ns) // _MINUTE_NS, 60)
        parts = ((hours // 24, "days"), (hours % 24, "h"), (minutes, "min"))
        spelt = " ".join(f"{count:,} {unit}" for count, unit in parts if count)
        return spelt or f"{abs(self.usual_ns) // SECOND_NS} s"


@cache
def _leaps() -> list[tuple[int, int]]:
    """The midnight that follows each leap second, and the second's sign."""
    rows = (line.split() for line in (files("tzdata") / "zoneinfo" / "leapseconds").read_text("utf-8").splitlines())
    return [
        (((date(int(year), _MONTHS.index(month) + 1, int(day)) - date(1970, 1, 1)).days + 1) * DAY_NS, int(f"{sign}1"))
        for _, year, month, day, _, sign, _ in (row for row in rows if row[:1] == ["Leap"])
    ]


def tai_ahead_seconds(at_ns: int) -> int:
    """TAI − UTC at an instant since 1972."""
    return _TAI_AHEAD_IN_1972 + sum(sign for midnight_ns, sign in _leaps() if midnight_ns <= at_ns)


def usual_cause(offset_ns: int, at_ns: int, grid_ns: int = 1) -> OffsetCause | None:
    """What would put two feeds this far apart at that date. A coarse grid widens the tolerance, by a second at most."""
    size_ns, sign, slack_ns = abs(offset_ns), -1 if offset_ns < 0 else 1, min(grid_ns, SECOND_NS)
    if size_ns < MIN_USUAL_NS:
        return None
    zone_ns = (size_ns + _QUARTER_HOUR_NS // 2) // _QUARTER_HOUR_NS * _QUARTER_HOUR_NS
    tai = tai_ahead_seconds(at_ns)
    options = (
        ("epoch", zone_ns if other_epoch(zone_ns) else 0, _ZONE_TOLERANCE_NS),
        ("time_zone", zone_ns if zone_ns < DAY_NS else 0, _ZONE_TOLERANCE_NS),
        ("tai", tai * SECOND_NS, _SCALE_TOLERANCE_NS),
        ("gps", (tai - _TAI_AHEAD_OF_GPS) * SECOND_NS, _SCALE_TOLERANCE_NS),
    )
    for name, usual_ns, tolerance_ns in options:
        if usual_ns > 0 and abs(size_ns - usual_ns) <= tolerance_ns + slack_ns:
            return OffsetCause(name, sign * usual_ns, tolerance_ns + slack_ns)
    return None
