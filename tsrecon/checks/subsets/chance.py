"""Tell an outage from scattered losses, by how long a streak of lost events chance would give.

Streaks are counted in *bursts*. The events of one packet or one order are lost together, so those within the same
`BURST_NS` count once.
"""

from math import ceil, isqrt, log

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.ranked import distinct_count

BURST_NS = 10_000_000
MIN_EVENTS = 10
"""Fewer lost events than this are given no explanation, however unlikely they look."""
OUTAGE_CHANCE = 1e-6
"""How often scattered losses may be taken for an outage, in one vendor against one other."""


def bursts_in(ns: Array) -> int:
    return distinct_count(ns // BURST_NS)


def shortest_outage(streaks_by_length: Array, gaps: int) -> int:
    """The shortest streak of losses that chance does not explain.

    `streaks_by_length` counts, among the `gaps` between matches, those that hold a streak of each length. The longest
    sqrt(gaps) streaks are set aside, since they may be outages. A geometric tail is fitted to the point where they
    begin, and extended to `OUTAGE_CHANCE`. So this holds whether a feed loses one event in a thousand or most of them.
    """
    set_aside = isqrt(gaps) + 1
    at_least = streaks_by_length[::-1].cumsum()[::-1]
    rare_from = 1 + int(np.count_nonzero(at_least[1:] > set_aside))
    return ceil(rare_from * log(OUTAGE_CHANCE / gaps) / log(set_aside / (gaps + 2)))
