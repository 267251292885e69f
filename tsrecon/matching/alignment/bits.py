"""Evidence and costs, as base-2 logarithms in whole eighths of a bit."""

from math import frexp

import numpy as np

from tsrecon.engine.kernels import Array, inlined_as

BIT = 8
IMPOSSIBLE = 1 << 28
"""A cost that no path pays, and that several may be added to within int32."""

PROOF = 16 * BIT
"""What a segment must be worth beyond the places where it could lie. Real tapes repeat themselves more than dice do."""
LIKELY = 4 * BIT
"""How far an ordinary link must beat its best rival: sixteen to one."""
SURE = 9 * BIT
"""The same for a link that could convict a vendor by itself, by its skew or a changed value: five hundred to one."""

ONE_MATCH = 1 << 32
"""Expected numbers of false matches are whole multiples of one over this, so that their sum has no order."""

_FLOAT_SHIFT, _FLOAT_BIAS = 49, 1023 * BIT


@inlined_as(lambda count: (np.float64(count).view(np.int64) >> _FLOAT_SHIFT) - _FLOAT_BIAS)
def bits_in(count: int) -> int:
    """The logarithm of a count of one or more: a float's exponent, and the first three bits of its fraction."""
    fraction, exponent = frexp(count)
    return (exponent - 2) * BIT + int(fraction * 2 * BIT)


def all_bits_in(values: Array) -> Array:
    """The same for an array of positive numbers."""
    return (np.asarray(values, np.float64).view(np.int64) >> _FLOAT_SHIFT) - _FLOAT_BIAS
