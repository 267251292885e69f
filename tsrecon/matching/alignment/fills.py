"""Which of one feed's ticks are the fills that a record of the other feed joins."""

from tsrecon.engine.kernels import Array, at, inlined
from tsrecon.feeds.parse.decimals import PLACES_MASK, value_of
from tsrecon.matching.alignment.sides import COPY, Side, same_stamp
from tsrecon.matching.records import SHARED_SIZE

ROUNDING = 1e-9
"""Sizes are added as floats, and add up within this share."""


@inlined
def fills_of(side: Side, rows: Array, place: int, count: int, volume: float) -> tuple[int, bool, int]:
    """How many ticks in a row add up to the volume, whether any do, and how many of them are repeats.

    An order sweeps prices one way, so a turn ends the search unless the ticks share a stamp. Copies are repeats if the
    volume adds up only without them. If it does not add up at all, the first figure is how many ticks have both the
    first one's price and its stamp: a fill may be lost.
    """
    first, fills, alike, copies = at(rows, place), 0, 0, 0
    total = without_copies = last_change = 0.0
    while place + fills < count:
        row = at(rows, place + fills)
        if row != first + fills or side.volumes[row] <= SHARED_SIZE:
            break
        if fills and side.prices[row] != side.prices[row - 1]:
            change = value_of(side.trade_prices[row]) - value_of(side.trade_prices[row - 1])
            if change * last_change < 0 and not _share_a_stamp(side, first, row):
                break
            last_change = change
        if alike == fills and side.prices[row] == side.prices[first] and side.ns[row] == side.ns[first]:
            alike += 1
        elif without_copies > volume or (total > volume and side.ns[row] != side.ns[row - 1]):
            break
        total += value_of(side.volumes[row])
        if fills and side.repetition[row] == COPY:
            copies += 1
        else:
            without_copies += value_of(side.volumes[row])
        fills += 1
        if abs(total - volume) <= ROUNDING * volume:
            return fills, True, 0
        if abs(without_copies - volume) <= ROUNDING * volume:
            return fills, True, copies
    return alike, False, 0


@inlined
def _share_a_stamp(side: Side, row: int, other: int) -> bool:
    return side.ns[row] == side.ns[other] or same_stamp(side, row, side, other)


@inlined
def have_price(side: Side, first: int, fills: int, price_token: int) -> bool:
    row = first
    while row < first + fills and side.prices[row] == price_token:
        row += 1
    return row == first + fills


@inlined
def is_average_price(price: int, scale: float, side: Side, first: int, fills: int, skips_copies: bool) -> bool:
    """Whether a packed price, times `scale`, is the fills' volume-weighted average, to its own last decimal."""
    turnover = volume = 0.0
    lowest = highest = value_of(side.trade_prices[first])
    for row in range(first, first + fills):
        if min(price, side.trade_prices[row]) <= SHARED_SIZE:
            return False
        if row == first or not skips_copies or side.repetition[row] != COPY:
            paid, size = value_of(side.trade_prices[row]), value_of(side.volumes[row])
            turnover, volume = turnover + paid * size, volume + size
            lowest, highest = min(lowest, paid), max(highest, paid)
    given, last_decimal = value_of(price) * scale, scale / 10.0 ** float(price & PLACES_MASK)
    noise = ROUNDING * abs(given)
    is_in_range = lowest < highest and lowest - noise <= given <= highest + noise
    return is_in_range and abs(given * volume - turnover) < (last_decimal + noise) * volume
