"""Asset rules: a price must be on the tick size, and a size no less than the minimum. All arithmetic is on integers."""

from decimal import Decimal

from tsrecon.engine.kernels import Array, at, inlined, kernel
from tsrecon.feeds.parse.decimals import NO_NUMBER, PLACES_BITS, PLACES_MASK
from tsrecon.settings.reference import Asset

OFF_TICK, TOO_SMALL = 1, 2
VIOLATIONS = {"tick_size": OFF_TICK, "min_trade_size": TOO_SMALL}
_ROOM = 9 * 10**17
"""Ten times a number below this fits in int64, and it is over twice any packed decimal's digits."""


def packed_limits(asset: Asset) -> tuple[int, int]:
    def pack(limit: Decimal | None) -> int:
        if limit is None:
            return NO_NUMBER
        whole, _, fraction = f"{limit:f}".partition(".")
        return int(whole + fraction) << PLACES_BITS | len(fraction)

    return pack(asset.tick_size), pack(asset.min_trade_size)


@inlined
def violations(price: int, size: int, tick_size: int, min_size: int) -> int:
    """The flags of the rules that a tick breaks. All four are packed decimals, and NO_NUMBER is not judged."""
    found = 0
    if price != NO_NUMBER and tick_size != NO_NUMBER and not _is_on_tick(price, tick_size):
        found |= OFF_TICK
    if size != NO_NUMBER and min_size != NO_NUMBER and _is_below(size, min_size):
        found |= TOO_SMALL
    return found


@inlined
def _is_on_tick(price: int, tick_size: int) -> bool:
    """Whether `|price/tick − round(price/tick)| < 1e-6`."""
    unit, shift = tick_size >> PLACES_BITS, (tick_size & PLACES_MASK) - (price & PLACES_MASK)
    if unit == 1 and shift >= 0:
        return True
    while shift < 0 and unit < _ROOM:
        unit, shift = unit * 10, shift + 1
    rest = abs(price >> PLACES_BITS) % unit
    while shift > 0 and rest > 0:
        rest, shift = rest * 10 % unit, shift - 1
    if rest == 0:
        return True
    # The tick is `unit` with `-shift` more zeros, and the price must be nearer than a millionth of that.
    allowed = unit - 1
    for _ in range(6 + shift):
        allowed //= 10
    return min(rest, unit - rest) <= allowed


@inlined
def _is_below(size: int, least: int) -> bool:
    digits, limit = size >> PLACES_BITS, least >> PLACES_BITS
    shift = (size & PLACES_MASK) - (least & PLACES_MASK)
    while shift > 0 and limit < _ROOM:
        limit, shift = limit * 10, shift - 1
    while shift < 0 and abs(digits) < _ROOM:
        digits, shift = digits * 10, shift + 1
    return digits < limit


@kernel
def flag_violations(count: int, symbols: Array, prices: Array, sizes: Array, limits: Array, flags: Array) -> None:
    """Flag each tick against `limits`, its symbol's packed tick size and minimum. An absent column is empty."""
    for row in range(count):
        symbol = at(symbols, row)
        price, size = at(prices, row) if len(prices) else NO_NUMBER, at(sizes, row) if len(sizes) else NO_NUMBER
        flags[row] |= violations(price, size, limits[symbol, 0], limits[symbol, 1])
