"""Compare a column's numbers with a bound, exactly. A cell that holds no number meets no comparison."""

from decimal import Decimal
from fractions import Fraction
from math import ceil, floor

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.feeds.cells import Cells
from tsrecon.feeds.parse.decimals import NO_NUMBER, PLACES_BITS, PLACES_MASK, Amounts, parse_decimals, plain_number
from tsrecon.settings.part import COMPARISONS, Condition

_PACKED_DIGITS = 17


def decimals_meeting(packed: Array, condition: Condition) -> Array:
    """A mask of the packed decimals that meet a condition."""
    compare, digits, places = COMPARISONS[condition.operator], packed >> PLACES_BITS, packed & PLACES_MASK
    # For a whole number, `< 2.5` is `< 3` and `<= 2.5` is `<= 2`.
    to_whole = ceil if condition.operator in ("<", ">=") else floor
    bounds = [to_whole(Fraction(condition.value) * 10**shift) for shift in range(PLACES_MASK + 1)]
    clipped = np.array([min(max(bound, -(2**62)), 2**62) for bound in bounds], np.int64)
    return compare(digits, clipped[places]) & (packed != NO_NUMBER)


def cells_meeting(cells: Cells, condition: Condition, column: Amounts) -> Array:
    """A mask of the cells that meet a condition. Those too long to pack, such as stamps, go by their text."""
    is_met = decimals_meeting(parse_decimals(cells, column), condition)
    long_rows = np.flatnonzero(cells.ends - cells.starts > _PACKED_DIGITS)
    if len(long_rows):
        is_met[long_rows] = _long_cells_meeting(cells.take(long_rows), condition, column)
    return is_met


def _long_cells_meeting(cells: Cells, condition: Condition, column: Amounts) -> Array:
    compare, bound = COMPARISONS[condition.operator], Decimal(condition.value)
    series = cells.series()
    whole = series.str.to_integer(strict=False)
    if not whole.null_count() and bound == bound.to_integral_value() and abs(bound) < 2**63:
        return compare(whole.to_numpy(), int(bound))
    _, first, which = np.unique(cells.hashes(), return_index=True, return_inverse=True)
    numbers = (plain_number(text, column) for text in cells.take(first).texts())
    return np.array([text is not None and compare(Decimal(text), bound) for text in numbers], bool)[which]
