"""A tick's content, its price and size, as one number that is equal wherever the amounts are."""

from collections.abc import Iterable, Mapping

import numpy as np

from tsrecon.engine.kernels import Array, at, inlined, kernel, scramble, unsigned, wrapping_product
from tsrecon.feeds.column_names import AMOUNT_ROLES, QUOTE_ROLES
from tsrecon.feeds.parse.decimals import PLACES_BITS, PLACES_MASK
from tsrecon.matching.records import SHARED_SIZE
from tsrecon.tape import Tape

HALF_UP, CUT, HALF_EVEN = range(3)
"""The ways in which a vendor may have dropped decimals."""
FLOAT_NOISE_FROM = 10**14
"""Only 13 digits of a longer amount count. A float leaves noise in the last ones, as in 18452.000000000004."""
NO_AMOUNT, EXPONENT_BITS = 0, 8
_EXPONENT_MASK, _EXPONENT_BIAS = 2**EXPONENT_BITS - 1, 2 ** (EXPONENT_BITS - 1)
_MIXER = 0x5851F42D4C957F2D


def roles_in(tape: Tape) -> tuple[str, ...]:
    """The amounts that any input has. A quote's are left out where they only go with a price, or differ in kind."""
    plans = [each.plan for each in tape.inputs]
    quoting = [plan for plan in plans if plan.roles.keys() & QUOTE_ROLES]
    are_unlike = {"venue", "market"} <= {plan.quotes_of for plan in quoting}
    left_out = QUOTE_ROLES if are_unlike or all("price" in plan.roles for plan in quoting) else ()
    return tuple(role for role in AMOUNT_ROLES if role not in left_out and any(role in plan.roles for plan in plans))


def decimal_places(tape: Tape, vendor: str, role: str) -> int:
    """The most decimals that a vendor writes for this amount."""
    return int(tape.lanes.decimal_places[role][tape.lanes_of(vendor)].max(initial=0))


def shared_places(tape: Tape, vendors: Iterable[str]) -> dict[str, int]:
    """For each amount that all these vendors have, the decimals of the one that writes the fewest."""
    vendors = list(vendors)
    plans = [each.plan for vendor in vendors for each in tape.inputs_of(vendor)]
    return {
        role: min(decimal_places(tape, vendor, role) for vendor in vendors)
        for role in roles_in(tape)
        if plans and all(role in plan.roles for plan in plans)
    }


def content_hashes(count: int, amounts: Mapping[str, Array], places: Mapping[str, int]) -> Array:
    """Hash the amounts that `places` names, each rounded to that many decimals. Zero where a tick has none."""
    hashes = np.zeros(count, np.int64)
    for role, kept_places in places.items():
        _fold_amount(count, np.ascontiguousarray(amounts[role]), kept_places, hashes)
    return hashes


def amount_tokens(count: int, amounts: Mapping[str, Array], places: Mapping[str, int], rounding: int) -> Array:
    """A token for each tick's amounts of one kind, such as its bid and ask, rounded to their `places`.

    The low `EXPONENT_BITS` hold a power of ten, and the others hash the digits, so another unit changes only the
    former. It is NO_AMOUNT where all are empty or zero.
    """
    tokens = np.full(count, NO_AMOUNT, np.int64)
    for position, (role, kept_places) in enumerate(places.items()):
        _fold_digits(count, amounts[role], kept_places, rounding, position, tokens)
    return tokens


@inlined
def _significant(packed: int, kept_places: int, rounding: int) -> tuple[int, int]:
    """The rounded amount's digits without their last zeros, and the power of ten that they are multiplied by."""
    digits, power = abs(packed >> PLACES_BITS), -(packed & PLACES_MASK)
    if digits >= FLOAT_NOISE_FROM:
        while digits >= FLOAT_NOISE_FROM:
            digits, power = digits // 10, power + 1
        digits, power = (digits + 5) // 10, power + 1
    first_dropped = later_dropped = 0
    while -power > kept_places:
        later_dropped += first_dropped
        digits, first_dropped, power = digits // 10, digits % 10, power + 1
    stays_even = rounding == HALF_EVEN and first_dropped == 5 and later_dropped == 0 and digits % 2 == 0
    if first_dropped >= 5 and rounding != CUT and not stays_even:
        digits += 1
    while digits and digits % 10 == 0:
        digits, power = digits // 10, power + 1
    return -digits if packed < 0 else digits, power if digits else 0


@kernel
def _fold_amount(count: int, packed: Array, kept_places: int, hashes: Array) -> None:
    for row in range(count):
        folded = at(hashes, row)
        if at(packed, row) > SHARED_SIZE:
            digits, power = _significant(at(packed, row), kept_places, HALF_UP)
            folded ^= scramble(digits) ^ power + _EXPONENT_BIAS
        hashes[row] = scramble(folded)


@kernel
def _fold_digits(count: int, packed: Array, kept_places: int, rounding: int, position: int, tokens: Array) -> None:
    for row in range(count):
        if at(packed, row) <= SHARED_SIZE:
            continue
        digits, power = _significant(at(packed, row), kept_places, rounding)
        token = at(tokens, row)
        if digits:
            exponent = power + _EXPONENT_BIAS if token == NO_AMOUNT else token & _EXPONENT_MASK
            rest = (token >> EXPONENT_BITS) + (power - exponent) * _EXPONENT_BIAS + position
            tokens[unsigned(row)] = scramble(digits ^ wrapping_product(rest, _MIXER)) & ~_EXPONENT_MASK | exponent
