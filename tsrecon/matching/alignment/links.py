"""An alignment in the making, and the gaps in it."""

from typing import NamedTuple

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.matching.alignment.sides import Side

MISSING = -1
"""Not linked so far. In the end, the other feed does not have this event."""
AMBIGUOUS = -2
"""Neither a match nor a missing event."""
REPEAT = -3
"""Its own feed has sent this event before."""
OUT_OF_TURN = -4
"""Linked, but outside the order of the other links."""

# Notes on a link. They follow the flags of the parts in which it differs from its neighbours.
ANCHORED = 16
"""Placed by a tick that is unique where it stands."""
JOINED, ADDS_UP, HAS_REPEATS = 32, 64, 128
"""Joins several fills to one record; their sizes add up to that record's; they do once copies are left out."""
AVERAGED = 256
"""The record's price is the average of its fills' prices, which differ."""
OFF_TIME = 512
"""Its skew is unlike its neighbours'."""
ALTERED, DOUBTFUL = 1024, 2048
"""Its ticks differ in price or size; they do, and are likely but not sure to be one event."""

GROUP, A_START, A_STOP, B_START, B_STOP = range(5)
"""The columns of a table of spans. A span is a stretch of one group in each feed."""


class Links(NamedTuple):
    """For each tick, its partner's position in the other side, or what became of it. Partners rise in both feeds.

    A record that joins several fills is the partner of each, and has the first as its own. `notes` go by a's ticks.
    """

    a: Array
    b: Array
    notes: Array


def no_links(a: Side, b: Side) -> Links:
    partners_a, partners_b = (np.full(len(side.ns), MISSING, np.int32) for side in (a, b))
    return Links(partners_a, partners_b, notes=np.zeros(len(a.ns), np.int16))


def whole_groups(a: Side, b: Side) -> Array:
    groups = np.arange(len(a.bounds) - 1)
    return np.column_stack([groups, a.bounds[:-1], a.bounds[1:], b.bounds[:-1], b.bounds[1:]])


def lengths(spans: Array) -> tuple[Array, Array]:
    return spans[:, A_STOP] - spans[:, A_START], spans[:, B_STOP] - spans[:, B_START]


def tick_count(spans: Array) -> int:
    in_a, in_b = lengths(spans)
    return int(in_a.sum() + in_b.sum())


def two_sided(spans: Array, least: int = 1) -> Array:
    """The spans that have so many ticks in each feed."""
    return spans[np.minimum(*lengths(spans)) >= least]


def among(spans: Array, rows_a: Array, rows_b: Array) -> Array:
    """The same spans, as positions among some sorted rows of each feed."""
    in_a, in_b = rows_a.searchsorted(spans[:, [A_START, A_STOP]]), rows_b.searchsorted(spans[:, [B_START, B_STOP]])
    return np.column_stack([spans[:, GROUP], in_a, in_b])


def are_whole_groups(gaps: Array, a: Side) -> Array:
    """A mask of the gaps that have no link on either side."""
    return (gaps[:, A_START] == a.bounds[gaps[:, GROUP]]) & (gaps[:, A_STOP] == a.bounds[gaps[:, GROUP] + 1])


def gaps_in(spans: Array, links: Links) -> Array:
    """The spans between links, other than those that are empty in both feeds."""
    gaps = np.empty((int(np.minimum(*lengths(spans)).sum()) + len(spans), 5), np.int64)
    return gaps[: _find_gaps(tick_count(spans), spans, links, gaps)].copy()


@kernel
def _find_gaps(_ticks: int, spans: Array, links: Links, gaps: Array) -> int:
    count = 0
    for span in range(len(spans)):
        i, a_stop, j, b_stop = spans[span, A_START], spans[span, A_STOP], spans[span, B_START], spans[span, B_STOP]
        while i < a_stop or j < b_stop:
            a_start, b_start = i, j
            while i + 1 < a_stop and j + 1 < b_stop and at(links.a, i + 1) == j + 1 and at(links.a, i) == j:
                i, j = i + 1, j + 1
            if i > a_start:
                continue
            while i < a_stop and at(links.a, i) < 0:
                i += 1
            while j < b_stop and at(links.b, j) < 0:
                j += 1
            if i > a_start or j > b_start:
                gaps[count, GROUP] = spans[span, GROUP]
                gaps[count, A_START], gaps[count, A_STOP] = a_start, i
                gaps[count, B_START], gaps[count, B_STOP] = b_start, j
                count += 1
            linked_i, linked_j = i, j
            while i < a_stop and at(links.a, i) == linked_j:
                i += 1
            while j < b_stop and at(links.b, j) == linked_i:
                j += 1
            assert i > a_start or j > b_start, "links cross"
    return count
