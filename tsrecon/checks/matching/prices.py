"""Do two vendors' records of an event agree on its price?

They agree if rounding or cutting the finer price gives the coarser, at the decimals that each feed writes. A ratio is
a whole number: positive where b's prices are that many times a's, and negative where a's are that many times b's.
"""

from collections.abc import Sequence
from math import log10

import numpy as np

from tsrecon.checks.matching.partitions import PRICE, SYMBOL_SHIFT, TAG
from tsrecon.engine.kernels import Array, at, kernel, step
from tsrecon.feeds.decimals import NO_NUMBER, PLACES_BITS, PLACES_MASK

COMPARED, CONFLICTS, RATIO, VOTES = range(4)


def new_tally(symbols: int) -> Array:
    return np.zeros((symbols, 4), np.int64)


def merged_tally(tallies: Sequence[Array]) -> Array:
    """Counts add up, and the ratio is the one that led by the most votes."""
    stacked = np.array(tallies)
    merged = stacked.sum(axis=0)
    merged[:, RATIO] = stacked[stacked[:, :, VOTES].argmax(axis=0), np.arange(len(merged)), RATIO]
    return merged


@kernel
def compare_prices(
    count: int, a: Array, b: Array, rows_a: Array, rows_b: Array, unit_a: float, unit_b: float, ratios: Array,
    by_symbol: Array, conflicts: Array,
) -> None:  # fmt: skip
    """Flag the conflicts, and keep for each symbol its counts and a majority vote on the ratio that they show."""
    for match in range(count):
        row_a = at(rows_a, match)
        packed_a, packed_b = a[row_a, PRICE], b[at(rows_b, match), PRICE]
        conflicts[match] = False
        if packed_a == NO_NUMBER or packed_b == NO_NUMBER:
            continue
        symbol = a[row_a, TAG] >> SYMBOL_SHIFT
        by_symbol[symbol, COMPARED] += 1
        ratio = at(ratios, symbol)
        if packed_a == packed_b and ratio == 1:
            continue
        price_a, price_b = _value(packed_a), _value(packed_b)
        scale = 1 / ratio if ratio > 0 else -1.0 * ratio
        if _agree(price_a, unit_a, price_b * scale, unit_b * scale):
            continue
        conflicts[match] = True
        by_symbol[symbol, CONFLICTS] += 1
        seen = _whole_ratio(price_a, price_b)
        if by_symbol[symbol, VOTES] == 0:
            by_symbol[symbol, RATIO] = seen
        by_symbol[symbol, VOTES] += 1 if by_symbol[symbol, RATIO] == seen else -1


@step
def _value(packed: int) -> float:
    return (packed >> PLACES_BITS) / 10.0 ** float(packed & PLACES_MASK)


@step
def _agree(price_a: float, unit_a: float, price_b: float, unit_b: float) -> bool:
    coarse, fine = (price_a, price_b) if unit_a >= unit_b else (price_b, price_a)
    unit, noise = max(unit_a, unit_b), 1e-15 * abs(coarse)
    excess = fine - coarse if fine >= 0 else coarse - fine
    return abs(excess) <= unit / 2 + noise or 0 < excess < unit * (1 - 1e-6) - noise


@step
def _whole_ratio(price_a: float, price_b: float) -> int:
    """1 where the prices show none."""
    if price_a * price_b <= 0:
        return 1
    ratio = max(price_a / price_b, price_b / price_a)
    if ratio > 1e18:
        return 1
    power = 10.0 ** float(int(log10(ratio) + 0.5))
    whole = int(power + 0.5) if abs(ratio / power - 1) < 0.05 else int(ratio + 0.5)
    if whole < 2 or (whole != power and abs(ratio / whole - 1) > 0.002):
        return 1
    return whole if abs(price_b) > abs(price_a) else -whole
