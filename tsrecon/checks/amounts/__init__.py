"""Do the vendors agree on the price, size and venue of the events that they share?"""

from tsrecon.checks.amounts.judging import check

__all__ = ["CODES", "check"]

CODES = {
    "keys_not_shared": "Keys that match by accident: most of the matched prices differ.",
    "price_conflict": "Matched events whose prices differ.",
    "size_conflict": "Matched events whose sizes differ.",
    "venue_conflict": "Matched events that the vendors place on different venues.",
    "price_scale": "Prices that differ by a constant ratio, as pence and pounds do.",
    "size_scale": "Sizes that differ by a constant ratio, as lots and shares do.",
    "empty_values": "Matched events whose price or size one vendor leaves empty, while the other gives it.",
    "unreadable_price": "Prices or sizes that are not numbers, and so were not compared.",
}
