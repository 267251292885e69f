"""How long a run of lost events scattered losses can give.

Runs are counted in *draws*. The events of one packet or one order are lost together, so those close in time are one.
"""

from math import ceil, isqrt, log

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.ranked import distinct_count

DRAW_NS = 10_000_000
LEAST_EVENTS = 10
"""Fewer lost events than this are given no explanation, however unlikely they look."""
OUTAGE_CHANCE = 1e-6
"""How often scattered losses may be taken for an outage, in one vendor against one other."""


def draws_in(ns: Array) -> int:
    return distinct_count(ns // DRAW_NS)


def too_long_from(runs_by_length: Array, gaps: int) -> int:
    """The shortest run that is beyond chance, given how many of the `gaps` between matches hold a run of each length.

    The longest few runs, the square root of `gaps` in number, may be outages. The next shows how fast runs get rarer,
    and that fall is carried on. So it holds for a feed that loses one event in a thousand, and for one that loses most.
    """
    few = isqrt(gaps) + 1
    at_least = runs_by_length[::-1].cumsum()[::-1]
    rare_from = 1 + int(np.count_nonzero(at_least[1:] > few))
    return ceil(rare_from * log(OUTAGE_CHANCE / gaps) / log(few / (gaps + 2)))
