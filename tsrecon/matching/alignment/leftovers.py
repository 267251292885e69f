"""Say what became of the ticks that have no link: the other feed lacks them, their own repeated them, or neither is
known."""

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.matching.alignment.costs import ONLY_A, ONLY_B, Costs
from tsrecon.matching.alignment.links import (
    A_START,
    A_STOP,
    AMBIGUOUS,
    B_START,
    B_STOP,
    GROUP,
    MISSING,
    REPEAT,
    Links,
    two_sided,
)
from tsrecon.matching.alignment.sides import COPY, UNKNOWN, Side, groups_of
from tsrecon.matching.alignment.timing import Timing, on_clock_of_a

DISPUTED_TICKS = 8
"""If each feed has this many unlinked ticks at one place and time, neither was silent, and neither is said to lack."""


def settle_leftovers(
    a: Side, b: Side, links: Links, *, gaps: Array, costs: Costs, timing: Timing, stamps_identify: bool
) -> None:
    """An id or the venue's stamp tells a loss by itself. Contents tell one only among ticks that are linked."""
    is_whole = (gaps[:, A_START] == a.bounds[gaps[:, GROUP]]) & (gaps[:, A_STOP] == a.bounds[gaps[:, GROUP] + 1])
    is_unlinked = np.isin(np.arange(len(a.bounds) - 1), two_sided(gaps[is_whole])[:, GROUP])
    for gap in two_sided(gaps[~is_whole], DISPUTED_TICKS):
        _mark_disputed(a, b, links, gap, timing)

    is_b_thinner = costs.bits[:, ONLY_A] < costs.bits[:, ONLY_B]
    for side, partners, step in ((a, links.a, ONLY_A), (b, links.b, ONLY_B)):
        rows = np.flatnonzero(partners == MISSING)
        groups, novelty = groups_of(side, rows), side.novelty[rows]
        is_identified = (side.ids[rows] != UNKNOWN) | (side.stamps[rows] != UNKNOWN) & stamps_identify
        # An echo could as well be an event that the other feed drops on purpose, unless it is a snapshot's.
        is_copy = (novelty == COPY) | (is_b_thinner[groups] & (side is b) & _follows_its_equal(side, rows))
        are_repeats = costs.are_repeats[groups, step + novelty]
        partners[rows[are_repeats]] = np.where(is_copy[are_repeats], REPEAT, AMBIGUOUS)
        partners[rows[is_unlinked[groups] & ~is_identified]] = AMBIGUOUS


def _follows_its_equal(side: Side, rows: Array) -> Array:
    return side.tokens[rows] == side.tokens[rows - 1]


def _mark_disputed(a: Side, b: Side, links: Links, gap: Array, timing: Timing) -> None:
    """Outages back to back leave a gap in both feeds too, but not at one time."""
    ours, theirs = (
        np.flatnonzero(np.isin(partners[start:stop], (MISSING, AMBIGUOUS))) + start
        for partners, start, stop in ((links.a, gap[A_START], gap[A_STOP]), (links.b, gap[B_START], gap[B_STOP]))
    )
    if min(len(ours), len(theirs)) < DISPUTED_TICKS:
        return
    own_ns, other_ns = on_clock_of_a(timing, a.ns[ours], b.ns[theirs], beside=int(gap[A_START]))
    ours, theirs = ours[_are_amid(own_ns, other_ns)], theirs[_are_amid(other_ns, own_ns)]
    if min(len(ours), len(theirs)) >= DISPUTED_TICKS:
        links.a[ours] = links.b[theirs] = AMBIGUOUS


def _are_amid(ns: Array, others_ns: Array) -> Array:
    """Within the others' span, give or take their usual spacing."""
    first_ns, last_ns = int(others_ns.min()), int(others_ns.max())
    spacing_ns = (last_ns - first_ns) // len(others_ns)
    return (ns >= first_ns - spacing_ns) & (ns <= last_ns + spacing_ns)
