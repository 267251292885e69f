"""The powers of ten that put every vendor's prices and sizes in one vendor's units."""

from collections.abc import Mapping, Sequence

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.matching.amounts import Agreement, power_of_ten_in
from tsrecon.matching.pairing import Pair
from tsrecon.tape import Tape


def unit_powers(tape: Tape, pairs: Sequence[Pair], role: str, *, by_rank: Sequence[int], keeps_first: bool) -> Array:
    """By vendor and symbol, the power of ten to multiply this amount by.

    The units are those that most vendors use, or else the highest in rank's. With `keeps_first`, they are always its.
    """
    above: dict[tuple[int, int], Array] = {}
    for pair in pairs:
        if pair.has_skew and pair.agreements[role].compared.total():
            above[pair.code_a, pair.code_b] = _powers_above(pair.agreements[role])
            above[pair.code_b, pair.code_a] = -above[pair.code_a, pair.code_b]
    lanes, powers = tape.lanes, np.zeros((len(tape.vendors), len(tape.lanes.symbol.names)), np.int64)
    if not any(each.any() for each in above.values()):
        return powers
    has_symbol = np.zeros(powers.shape, bool)
    has_symbol[lanes.vendor.codes[lanes.ticks > 0], lanes.symbol.codes[lanes.ticks > 0]] = True
    order = by_rank if keeps_first else sorted(by_rank, key=lambda vendor: -_like_minded(above, vendor))
    for position, vendor in enumerate(order):
        # The earliest vendor that has a symbol decides it. Failing any, the earliest that was compared at all does.
        earlier = [other for other in reversed(order[:position]) if (other, vendor) in above]
        for other in earlier:
            powers[vendor] = powers[other] - above[other, vendor]
        for other in earlier:
            powers[vendor] = np.where(has_symbol[other], powers[other] - above[other, vendor], powers[vendor])
    return powers


def _like_minded(above: Mapping[tuple[int, int], Array], vendor: int) -> int:
    return sum(not powers.any() for (own, _), powers in above.items() if own == vendor)


def _powers_above(agreement: Agreement) -> Array:
    """By symbol, b's unit against a's. A ratio that every compared symbol has is taken to hold for the others too."""
    seen = [ratio for ratio, count in agreement.compared.items() if count]
    ratios = np.full(len(agreement.ratios), seen[0]) if len(seen) == 1 else agreement.ratios
    powers = np.zeros(len(ratios), np.int64)
    for ratio in seen:
        powers[ratios == ratio] = power_of_ten_in(ratio) or 0
    return powers
