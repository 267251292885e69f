"""Put one feed's prices and sizes in the other's units, where a group's differ by a power of ten."""

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.matching.alignment.links import Links
from tsrecon.matching.alignment.sides import Side
from tsrecon.matching.contents import EXPONENT_BITS, NO_AMOUNT


def in_units_of(a: Side, b: Side, links: Links, usual_powers: tuple[int, int]) -> tuple[Side, Array]:
    """Feed b in a's units, and the powers of ten by which its prices and its sizes were above a's in each group."""
    powers = np.empty((2, len(a.bounds) - 1), np.int64)
    converted = []
    for ours, theirs, usual, found in zip((a.prices, a.sizes), (b.prices, b.sizes), usual_powers, powers, strict=True):
        _vote(len(ours), a.bounds, ours, theirs, links.a, usual, found)
        if found.any():
            theirs = theirs - np.repeat(found, np.diff(b.bounds)) * (theirs != NO_AMOUNT)
        converted.append(theirs)
    return b._replace(prices=converted[0], sizes=converted[1]), powers


@kernel
def _vote(_count: int, bounds: Array, ours: Array, theirs: Array, partners: Array, usual: int, powers: Array) -> None:
    """Boyer and Moore's majority vote. The pair's usual power wins where no link has a say."""
    for group in range(len(bounds) - 1):
        power, votes = usual, 0
        for row in range(at(bounds, group), at(bounds, group + 1)):
            own, partner = at(ours, row), at(partners, row)
            if partner >= 0 and own != NO_AMOUNT and (own ^ at(theirs, partner)) >> EXPONENT_BITS == 0:
                seen = at(theirs, partner) - own
                power = power if votes else seen
                votes += 1 if seen == power else -1
        powers[group] = power if votes else usual
