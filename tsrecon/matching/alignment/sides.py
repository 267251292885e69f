"""One feed's ticks as the aligner sees them, with the information in each, given the ticks before it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from tsrecon.engine.kernels import Array, at, inlined, kernel, unsigned, wrapping_product
from tsrecon.feeds.parse.decimals import NO_NUMBER
from tsrecon.matching.alignment.bits import BIT, bits_in
from tsrecon.matching.contents import EXPONENT_BITS

ID, STAMP, PRICE, SIZE = 1, 2, 4, 8
"""The parts of a tick, as flags. A quote's bid and ask are its price, and their sizes its size."""
EVERY_PART = ID | STAMP | PRICE | SIZE
UNKNOWN = 0
"""In place of an id or a venue's stamp."""

FRESH, ECHO, COPY, OMITTED = range(4)
"""A tick's `repetition`. An ECHO is like a recent tick of its feed, and a COPY has that tick's stamp too. An OMITTED
tick is of a kind that the other feed leaves out by design."""

MAX_PRICE_BITS = 2 * BIT
"""A price moves up or down by a step or two, however long ago it was last seen."""
MAX_SIZE_BITS = 12 * BIT
"""No size is taken to be rarer than one in 4,096."""
MAX_STAMP_BITS = 16 * BIT
"""A stamp is worth the steps since the one before it, up to 65,536. The three limits together fit in a byte."""

_RECENT = 8192
"""The slots that remember where a value was last seen. They hold more values than the limits above tell apart."""
_WEIGHTS = (0x2545F4914F6CDD1D, 0x3C79AC492BA7B653, 0x1B873593CC9E2D51, 0x5851F42D4C957F2D)


class Side(NamedTuple):
    """One feed's ticks. Group g is `bounds[g]:bounds[g + 1]`, in the order in which its events happened.

    `stamps` are the venue's, in steps that both feeds resolve. `prices` and `sizes` are as `amount_tokens` gives them,
    and `trade_prices` and `volumes` are trades' own, as `decimals` packs them. `tokens` hash every part, in any unit.
    """

    bounds: Array
    ns: Array
    ids: Array
    stamps: Array
    prices: Array
    sizes: Array
    trade_prices: Array
    volumes: Array
    tokens: Array
    stamp_bits: Array
    price_bits: Array
    size_bits: Array
    repetition: Array


def side_of(
    *,
    bounds: Array,
    ns: Array,
    ids: Array,
    stamps: Array,
    prices: Array,
    sizes: Array,
    amounts: Mapping[str, Array],
    has_own_id: Array,
) -> Side:
    """A `Side`, with each tick weighed. One that `has_own_id` is no copy, even if the other feed has no ids."""
    tokens = _hashed((ids, stamps, prices, sizes), EVERY_PART)
    stamp_bits, price_bits, size_bits, repetition = np.zeros((4, len(ns)), np.uint8)
    paid, volumes = (amounts[role] if role in amounts else np.full(len(ns), NO_NUMBER) for role in ("price", "size"))
    side = Side(
        bounds, ns, ids, stamps, prices, sizes, paid, volumes, tokens, stamp_bits, price_bits, size_bits, repetition
    )
    _weigh_amounts(len(ns), bounds, prices, MAX_PRICE_BITS, np.full(_RECENT, -1, np.int32), price_bits)
    _weigh_amounts(len(ns), bounds, sizes, MAX_SIZE_BITS, np.full(_RECENT, -1, np.int32), size_bits)
    _weigh_stamps_and_repetition(len(ns), side, has_own_id, np.full(_RECENT, -1, np.int32))
    return side


def tokens_of(side: Side, parts: int) -> Array:
    return side.tokens if parts == EVERY_PART else _hashed((side.ids, side.stamps, side.prices, side.sizes), parts)


def bits_of(side: Side, parts: int) -> Array:
    """What each tick's agreement in these parts is worth. An id adds nothing, since two counters agree by design."""
    total = np.zeros(len(side.ns), np.uint8)
    for part, bits in ((STAMP, side.stamp_bits), (PRICE, side.price_bits), (SIZE, side.size_bits)):
        if parts & part:
            total += bits
    return total


def with_omitted(side: Side, is_omitted: Array) -> Side:
    return (
        side._replace(repetition=np.where(is_omitted, np.uint8(OMITTED), side.repetition)) if is_omitted.any() else side
    )


def part_of(side: Side, rows: Array, *, bounds: Array) -> Side:
    """These ticks alone, in new groups."""
    return Side(bounds, *(column[rows] for column in side[1:]))


def firsts_of_equals(side: Side, tokens: Array) -> Array:
    """The ticks whose token differs from the one before, and the first of every group."""
    is_first = np.ones(len(tokens) + 1, bool)
    is_first[1:-1] = tokens[1:] != tokens[:-1]
    is_first[side.bounds] = True
    return np.flatnonzero(is_first[:-1])


def groups_of(side: Side, rows: Array) -> Array:
    return side.bounds.searchsorted(rows, "right") - 1


def _hashed(columns: tuple[Array, ...], parts: int) -> Array:
    weights = (weight if parts & part else 0 for part, weight in zip((ID, STAMP, PRICE, SIZE), _WEIGHTS, strict=True))
    tokens = np.empty(len(columns[0]), np.int64)
    _hash_parts(len(tokens), *columns, tuple(weights), tokens)
    return tokens


@kernel
def _hash_parts(
    count: int, ids: Array, stamps: Array, prices: Array, sizes: Array, weights: tuple[int, ...], tokens: Array
) -> None:
    for row in range(count):
        names = wrapping_product(at(ids, row), weights[0]) ^ wrapping_product(at(stamps, row), weights[1])
        price, size = at(prices, row) >> EXPONENT_BITS, at(sizes, row) >> EXPONENT_BITS
        tokens[unsigned(row)] = names ^ wrapping_product(price, weights[2]) ^ wrapping_product(size, weights[3])


@inlined
def differences(a: Side, i: int, b: Side, j: int) -> int:
    """The parts in which two ticks differ. An id or a stamp that one of them lacks is no difference."""
    parts = PRICE * (at(a.prices, i) != at(b.prices, j)) + SIZE * (at(a.sizes, i) != at(b.sizes, j))
    if at(a.tokens, i) != at(b.tokens, j):
        parts += ID * (a.ids[i] != b.ids[j] and a.ids[i] != UNKNOWN and b.ids[j] != UNKNOWN)
        parts += STAMP * (a.stamps[i] != b.stamps[j] and a.stamps[i] != UNKNOWN and b.stamps[j] != UNKNOWN)
    return parts


@inlined
def same_id(a: Side, i: int, b: Side, j: int) -> bool:
    return at(a.ids, i) != UNKNOWN and at(a.ids, i) == at(b.ids, j)


@inlined
def same_stamp(a: Side, i: int, b: Side, j: int) -> bool:
    return at(a.stamps, i) != UNKNOWN and at(a.stamps, i) == at(b.stamps, j)


@inlined
def _last_in_slot(value: int, row: int, recent: Array) -> int:
    """The last row whose value hashed as this one does, or -1. This row takes its place."""
    slot = unsigned(wrapping_product(value, 0x61C8864680B583EB) >> 40 & _RECENT - 1)
    last, recent[slot] = recent[slot], row
    return last


@kernel
def _weigh_amounts(_count: int, bounds: Array, values: Array, most: int, recent: Array, bits: Array) -> None:
    """A recency code: a value is worth the logarithm of the distance to its last use, which understates its entropy.

    One that only carries on a pattern, at the same distance as the value before it, is worth nothing.
    """
    for group in range(len(bounds) - 1):
        start, earlier = at(bounds, group), 0
        for row in range(start, at(bounds, group + 1)):
            last = _last_in_slot(at(values, row), row, recent)
            distance = row - last if last >= start and at(values, last) == at(values, row) else 0
            worth = min(bits_in(distance if distance else max(2 * (row - start), 1)), most)
            bits[unsigned(row)] = 0 if distance and distance == earlier else worth
            earlier = distance


@kernel
def _weigh_stamps_and_repetition(_count: int, side: Side, has_own_id: Array, recent: Array) -> None:
    for group in range(len(side.bounds) - 1):
        start = at(side.bounds, group)
        for row in range(start, at(side.bounds, group + 1)):
            stamp = at(side.stamps, row)
            if stamp != UNKNOWN and row > start:
                steps = abs((stamp >> 1) - (at(side.stamps, row - 1) >> 1))
                side.stamp_bits[row] = min(bits_in(steps + 1), MAX_STAMP_BITS)
            # Tokens are the same in any unit, but a size of 100 is no repeat of a size of 1.
            last = _last_in_slot(at(side.tokens, row) ^ at(side.sizes, row), row, recent)
            has_its_token = last >= start and at(side.tokens, last) == at(side.tokens, row)
            if has_its_token and not differences(side, row, side, last):
                has_its_stamp = stamp != UNKNOWN or at(side.ns, row) == at(side.ns, last)
                side.repetition[row] = COPY if has_its_stamp and not has_own_id[row] else ECHO
