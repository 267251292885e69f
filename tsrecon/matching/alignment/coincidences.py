"""Doubt the losses that two feeds have at one place and time far oftener than chance would give.

Independent losses rarely meet. Where most do, the feeds hold the same events there, in terms that no edit explains.
Time makes no match, so those ticks are ambiguous: nobody is said to lack them, and none is merged twice.
"""

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.matching.alignment.costs import COINCIDENCES, Prior
from tsrecon.matching.alignment.links import (
    A_START,
    A_STOP,
    AMBIGUOUS,
    B_START,
    B_STOP,
    GROUP,
    MISSING,
    Links,
    tick_count,
    two_sided,
)
from tsrecon.matching.alignment.sides import ID, STAMP, Side, differences, groups_of
from tsrecon.matching.alignment.timing import Timing, bin_of, is_later_in_b


def doubt_coincident_losses(a: Side, b: Side, links: Links, *, gaps: Array, timing: Timing, prior: Prior) -> bool:
    """Make coincident losses ambiguous where they are most of a group's losses, or of the pair's by its prior.

    Return whether they are most of all these groups' losses.
    """
    gaps = two_sided(gaps)
    is_met_a, is_met_b = np.zeros(len(a.ns), bool), np.zeros(len(b.ns), bool)
    _find_coincidences(tick_count(gaps), gaps, a, b, links, timing, is_met_a, is_met_b)
    met_a, met_b = np.flatnonzero(is_met_a), np.flatnonzero(is_met_b)
    groups_a, groups_b, group_count = groups_of(a, met_a), groups_of(b, met_b), len(a.bounds) - 1
    met = np.bincount(groups_b, minlength=group_count)
    missing = np.bincount(groups_of(b, np.flatnonzero(links.b == MISSING)), minlength=group_count)
    is_doubted = _are_most(met, missing) | prior.losses_coincide
    links.a[met_a[is_doubted[groups_a]]] = links.b[met_b[is_doubted[groups_b]]] = AMBIGUOUS
    return bool(_are_most(met.sum(), missing.sum()))


def _are_most(met: Array, missing: Array) -> Array:
    return 2 * (met - COINCIDENCES) > missing


@kernel
def _find_coincidences(
    _ticks: int, gaps: Array, a: Side, b: Side, links: Links, timing: Timing, is_met_a: Array, is_met_b: Array
) -> None:
    """Walk each gap in order of time. Ticks with different ids or venue stamps are two events, however close."""
    for gap in range(len(gaps)):
        i, j = gaps[gap, A_START], gaps[gap, B_START]
        off_time_from = timing.off_time_from[timing.rows[gaps[gap, GROUP]]]
        while i < gaps[gap, A_STOP] and j < gaps[gap, B_STOP]:
            if at(links.a, i) != MISSING:
                i += 1
            elif at(links.b, j) != MISSING:
                j += 1
            elif bin_of(timing, a.ns, i, j) < off_time_from and not differences(a, i, b, j) & (ID | STAMP):
                is_met_a[i] = is_met_b[j] = True
                i, j = (i + 1, j) if i + 1 < gaps[gap, A_STOP] else (i, j + 1)
            elif is_later_in_b(timing, a.ns, i, j):
                i += 1
            else:
                j += 1
