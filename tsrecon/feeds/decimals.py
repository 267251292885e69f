"""Prices and sizes as exact decimals in one int64: the digits, times 64, plus how many of them follow the point.

Up to 17 significant digits are held. Fraction digits beyond those are cut.
"""

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.feeds.cells import Cells
from tsrecon.stamps.numbers import power_of_ten, read_decimal

NO_NUMBER = -(2**63)
PLACES_BITS, PLACES_MASK = 6, 63
_SCALES = np.array([10.0**places for places in range(PLACES_MASK + 1)])


def parse_decimals(cells: Cells, implied_places: int = 0) -> Array:
    """NO_NUMBER stands where a cell holds none. `implied_places` is 4 for a column that holds prices times 10 000."""
    packed = np.empty(len(cells), np.int64)
    _parse(*cells.spans, implied_places, packed)
    return packed


def as_floats(packed: Array) -> Array:
    """The nearest floats, with NaN for NO_NUMBER: for ratios and charts, never for output."""
    return np.where(packed == NO_NUMBER, np.nan, (packed >> PLACES_BITS) / _SCALES[packed & PLACES_MASK])


@kernel
def _parse(count: int, data: Array, starts: Array, ends: Array, implied_places: int, packed: Array) -> None:
    for row in range(count):
        i, end = at(starts, row), at(ends, row)
        sign = at(data, i) if i < end else 0
        valid, digits, _, held, places, _ = read_decimal(data, i + 1 if sign == 45 or sign == 43 else i, end)
        places += implied_places
        if held > 17:
            digits, places, held = digits // 10, places - (held - 17), 17
        if places < 0 and held - places <= 17:
            digits, places = digits * power_of_ten(-places), 0
        if valid and 0 <= places <= PLACES_MASK:
            packed[row] = (-digits if sign == 45 else digits) * 64 + places
        else:
            packed[row] = NO_NUMBER
