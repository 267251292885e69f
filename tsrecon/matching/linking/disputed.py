"""Find long stretches that both feeds have at one place and time, with other amounts: a spell of wrong prices, say.

Neither feed was silent there, so neither had an outage. What one amount alone aligns is matched, and shows as a
conflict. The rest is ambiguous.
"""

from collections.abc import Callable, Sequence

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.spans import numbers_in
from tsrecon.matching.content import AMBIGUOUS, MISSING, Alignment, Side, align
from tsrecon.matching.linking.altered import LONGEST_GAP
from tsrecon.matching.linking.sequences import GroupedRows

PartialContents = Callable[[Array, Array], tuple[Array, Array]]
"""Takes some positions in each feed, and gives the contents there, by one amount alone."""


def settle_disputed(alignment: Alignment, a: GroupedRows, b: GroupedRows, ways: Sequence[PartialContents]) -> float:
    """Change the alignment, and return how many of the matches that were added may be false."""
    (in_a, bounds_a), (in_b, bounds_b) = map(_positions, _disputed_spans(alignment, a, b))
    if not len(in_a):
        return 0.0
    for partners, positions in ((alignment.a, in_a), (alignment.b, in_b)):
        partners[positions[partners[positions] == MISSING]] = AMBIGUOUS

    def aligned(way: PartialContents) -> Alignment:
        ours, theirs = way(in_a, in_b)
        return align(Side(ours, a.ns[in_a], bounds_a), Side(theirs, b.ns[in_b], bounds_b))

    best = max(map(aligned, ways), key=lambda each: np.count_nonzero(each.a >= 0), default=None)
    if best is None:
        return 0.0
    ours, theirs = in_a[best.a >= 0], in_b[best.a[best.a >= 0]]
    alignment.a[ours], alignment.b[theirs] = theirs, ours
    return best.false_matches


def _disputed_spans(alignment: Alignment, a: GroupedRows, b: GroupedRows) -> tuple[Array, Array]:
    """The start and stop of each stretch, in one feed and in the other."""
    (ours, our_groups), (theirs, their_groups) = _long_gaps(alignment.a, a.bounds), _long_gaps(alignment.b, b.bounds)
    if not len(ours) or not len(theirs):
        return ours[:0], theirs[:0]
    # Two gaps face each other if they follow the same match, or both open their group.
    is_opening, is_closing = ours[:, 0] == a.bounds[our_groups], ours[:, 1] == a.bounds[our_groups + 1]
    before, after = ours[:, 0] - 1, np.minimum(ours[:, 1], len(alignment.a) - 1)
    starts = np.where(is_opening, b.bounds[our_groups], alignment.a[before] + 1)
    facing = np.minimum(theirs[:, 0].searchsorted(starts), len(theirs) - 1)
    is_facing = (theirs[facing, 0] == starts) & (their_groups[facing] == our_groups) & ~(is_opening & is_closing)

    # Outages back to back face each other too, but not at one time. The nearest match relates the two clocks.
    near = np.where(is_opening, after, before)[is_facing]
    ours, theirs = ours[is_facing], theirs[facing[is_facing]]
    own_ns = a.ns[ours - [0, 1]].astype(float) - a.ns[near, None]
    other_ns = b.ns[theirs - [0, 1]].astype(float) - b.ns[alignment.a[near], None]
    shared_ns = np.minimum(own_ns[:, 1], other_ns[:, 1]) - np.maximum(own_ns[:, 0], other_ns[:, 0])
    is_disputed = 2 * shared_ns > np.maximum(np.ptp(own_ns, axis=1), np.ptp(other_ns, axis=1))
    return ours[is_disputed], theirs[is_disputed]


def _long_gaps(partners: Array, bounds: Array) -> tuple[Array, Array]:
    """The start and stop of each long run of unmatched ticks within a group, and its group."""
    unmatched = np.flatnonzero(partners < 0)
    groups = bounds.searchsorted(unmatched, "right") - 1
    firsts = np.flatnonzero((np.diff(unmatched, prepend=-2) > 1) | (np.diff(groups, prepend=-1) > 0))
    lengths = np.diff(firsts, append=len(unmatched))
    firsts, lengths = firsts[lengths > LONGEST_GAP], lengths[lengths > LONGEST_GAP]
    return np.column_stack([unmatched[firsts], unmatched[firsts] + lengths]), groups[firsts]


def _positions(spans: Array) -> tuple[Array, Array]:
    """Every position in some spans, and where each span starts among those."""
    lengths = spans[:, 1] - spans[:, 0]
    return numbers_in(spans[:, 0], lengths), np.concatenate([[0], lengths.cumsum()])
