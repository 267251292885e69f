"""The one grammar of timestamps, for a single value and for a column alike.

Every function reads `data[i:end]`, and a parser returns `(nanoseconds, form)`; `forms` has the codes. Nothing here
passes through a float or overflows: a value is exact, or it is refused.
"""

from typing import Any

from tsrecon.engine.kernels import Array, at, inlined, kernel
from tsrecon.stamps import forms, status
from tsrecon.stamps.numbers import YEAR_1990_NS, YEAR_2100_NS, parse_number
from tsrecon.stamps.spelled import parse_packed_time, parse_spelled


@inlined
def parse_stamp(data: Any, i: int, end: int, mode: int) -> tuple[int, int]:
    reading = mode & forms.READING
    if i >= end:
        return 0, status.EMPTY
    if reading >= forms.AS_PACKED_TIME:
        return parse_packed_time(data, i, end, forms.PACKED_FRACTIONS[reading - forms.AS_PACKED_TIME])
    if reading >= forms.AS_UNKNOWN_FORMAT:
        return 0, status.UNKNOWN_FORMAT if reading == forms.AS_UNKNOWN_FORMAT else status.SHORT_FLOAT
    form = status.UNREADABLE
    spelled_only = reading == forms.AS_TEXT or reading == forms.AS_HHMMSS or (reading == forms.AS_DATE and end - i == 8)
    if not spelled_only and not (end - i > 9 and at(data, i + 4) == 45):
        ns, form = parse_number(data, i, end, mode)
        if form != status.UNREADABLE and form != status.NO_UNIT_FITS:
            return ns, form
    if reading < forms.AS_TEXT:
        return 0, form
    ns, spelled = parse_spelled(data, i, end, mode)
    # Digits that fit no unit may still be a compact date and time, such as 20231114221320.
    if form == status.NO_UNIT_FITS and not (
        spelled & forms.STATUS_MASK == status.WALL_CLOCK and YEAR_1990_NS <= ns < YEAR_2100_NS
    ):
        return 0, form
    return ns, spelled


def common_scaling(lowest: int, highest: int, places: int, mode: int) -> tuple[int, int] | None:
    """The factor to nanoseconds and the form that two positive numbers share, given as their digits; if they do."""

    def scaling(digits: int) -> tuple[int, int] | None:
        text = f"{digits:0{places + 1}}".encode()
        text = text[:-places] + b"." + text[-places:] if places else text
        ns, form = parse_number(text, 0, len(text), mode)
        is_exact = status.is_stamp(form & forms.STATUS_MASK) and not form & forms.ROUNDED and ns % digits == 0
        return (ns // digits, form) if is_exact else None

    found = scaling(lowest)
    return found if found == scaling(highest) else None


@kernel
def parse_column(
    count: int, data: Array, starts: Array, ends: Array, modes: Array, ns: Array, statuses: Array, tiers: Array
) -> tuple[int, int]:
    """Parse each cell under its mode, or under the only mode. Return all remarks made, and how many were rounded."""
    remarks = rounded = 0
    per_row = len(modes) > 1
    for row in range(count):
        value, form = parse_stamp(data, at(starts, row), at(ends, row), at(modes, row if per_row else 0))
        ns[row] = value
        statuses[row] = form & forms.STATUS_MASK
        tiers[row] = form >> forms.TIER_SHIFT & forms.TIER_MASK
        remarks |= form
        rounded += 1 if form & forms.ROUNDED else 0
    return remarks, rounded
