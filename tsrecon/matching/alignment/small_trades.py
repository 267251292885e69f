"""Notice that the thinner feed leaves out small trades, before anyone has said so."""

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.feeds.parse.decimals import value_of
from tsrecon.matching.alignment.costs import THINNED_SHARE
from tsrecon.matching.alignment.fills import ROUNDING
from tsrecon.matching.alignment.sides import Side, with_omitted
from tsrecon.matching.records import SHARED_SIZE


def with_small_trades_omitted(a: Side, b: Side, *, size_scale: float) -> Side:
    """Feed a, with its trades that are smaller than any of b's in their group marked OMITTED."""
    thinned = np.flatnonzero(np.diff(b.bounds) < (1 - THINNED_SHARE) * np.diff(a.bounds))
    is_small = np.zeros(len(a.ns), bool)
    _mark_small(len(a.ns), thinned, a, b, size_scale, is_small)
    return with_omitted(a, is_small)


@kernel
def _mark_small(_count: int, groups: Array, a: Side, b: Side, size_scale: float, is_small: Array) -> None:
    for place in range(len(groups)):
        group, least = at(groups, place), 0.0
        for row in range(at(b.bounds, group), at(b.bounds, group + 1)):
            if b.volumes[row] > SHARED_SIZE and (least == 0 or value_of(b.volumes[row]) < least):
                least = value_of(b.volumes[row])
        for row in range(at(a.bounds, group), at(a.bounds, group + 1) if least else 0):
            if a.volumes[row] > SHARED_SIZE:
                is_small[row] = value_of(a.volumes[row]) < least * size_scale * (1 - ROUNDING)
