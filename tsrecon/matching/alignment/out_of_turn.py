"""Link what is sure wherever it stands: ticks that an id or a stamp names, and stretches held back or sent again."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.spans import numbers_in
from tsrecon.matching.alignment.links import (
    ALTERED,
    AMBIGUOUS,
    DOUBTFUL,
    JOINED,
    MISSING,
    OUT_OF_TURN,
    REPEAT,
    Links,
    two_sided,
)
from tsrecon.matching.alignment.seeds import NGRAMS
from tsrecon.matching.alignment.segments import IN_A, IN_B, LENGTH, proven_segments
from tsrecon.matching.alignment.sides import COPY, EVERY_PART, UNKNOWN, Side, bits_of, groups_of
from tsrecon.matching.contents import EXPONENT_BITS

_GROUP_WEIGHT = 0x61C8864680B583EB


@dataclass(frozen=True, eq=False)
class Moves:
    """Links out of turn. `false_matches` is how many are expected to be wrong, in `ONE_MATCH`."""

    a: Array
    b: Array
    is_sure: Array
    false_matches: int = 0


def take_out_of_turn(links: Links, in_a: Array, in_b: Array) -> Moves:
    links.a[in_a] = links.b[in_b] = OUT_OF_TURN
    return Moves(in_a, in_b, is_sure=np.ones(len(in_a), bool))


def identities_of(side: Side, rows: Array) -> Array:
    """A hash that is equal for ticks of one group that agree in every part."""
    units = side.prices[rows] + (side.sizes[rows] << EXPONENT_BITS)
    return side.tokens[rows] + units + groups_of(side, rows) * _GROUP_WEIGHT


def link_identified(a: Side, b: Side, links: Links, *, stamps_identify: bool, takes_surplus: bool) -> Moves:
    """Link the free ticks that agree in every part, an id or the venue's stamp among them, wherever they stand.

    Where one feed has more such ticks than the other, only the order can choose. So they wait for `takes_surplus`.
    """

    def in_order(side: Side, partners: Array) -> tuple[Array, Array]:
        rows = np.flatnonzero(partners == MISSING)
        rows = rows[(side.ids[rows] != UNKNOWN) | (side.stamps[rows] != UNKNOWN) & stamps_identify]
        identities = identities_of(side, rows)
        order = np.argsort(identities, kind="stable")
        return rows[order], identities[order]

    (rows_a, ours), (rows_b, theirs) = in_order(a, links.a), in_order(b, links.b)
    own_first, their_first = theirs.searchsorted(theirs), ours.searchsorted(theirs)
    own_count = theirs.searchsorted(theirs, "right") - own_first
    their_count = ours.searchsorted(theirs, "right") - their_first
    occurrence = np.arange(len(theirs)) - own_first
    is_linked = occurrence < their_count if takes_surplus else own_count == their_count
    return take_out_of_turn(links, rows_a[(their_first + occurrence)[is_linked]], rows_b[is_linked])


def link_moved_stretches(a: Side, b: Side, links: Links) -> Moves:
    """Link the proven segments of free ticks that lie elsewhere in the other feed.

    One was held back if the other feed's ticks are free too, and was sent again if those are linked.
    """
    of_a, of_b = _link_stretches_of(a, b, links.a, links.b), _link_stretches_of(b, a, links.b, links.a)
    _mark_replays(a, links.a)
    _mark_replays(b, links.b)
    return joined_moves([of_a, Moves(of_b.b, of_b.a, of_b.is_sure)])


def _mark_replays(side: Side, partners: Array) -> None:
    """Mark the free segments that repeat linked ticks of their own feed. The other feed may differ by design."""
    linked = side._replace(tokens=np.where(partners >= 0, side.tokens, ~side.tokens))
    partners[_segments_elsewhere(side, linked, partners)[0]] = REPEAT


def _link_stretches_of(ours: Side, theirs: Side, own: Array, other: Array) -> Moves:
    """`link_moved_stretches` for one feed's free ticks, which are the result's `a`."""
    in_ours, in_theirs, is_inner = _segments_elsewhere(ours, theirs, own)
    first_sighting = np.unique(in_ours, return_index=True)[1]
    in_ours, in_theirs, is_inner = in_ours[first_sighting], in_theirs[first_sighting], is_inner[first_sighting]
    linked = other[in_theirs]
    # Of two copies the later is the repeat, whichever of them the order had linked. A join stays as it is.
    is_earlier = (in_ours < linked) & (ours.tokens[in_ours] == ours.tokens[linked.clip(min=0)])
    is_earlier &= own.take(linked + 1, mode="clip") != in_theirs
    own[np.where(is_earlier, linked, in_ours)[linked >= 0]] = REPEAT
    is_held_back = (linked == MISSING) & is_inner
    is_moved = is_earlier | is_held_back
    own[in_ours[is_moved]] = other[in_theirs[is_moved]] = OUT_OF_TURN
    return Moves(in_ours[is_moved], in_theirs[is_moved], is_sure=is_held_back[is_moved])


@contextmanager
def weak_links_set_aside(a: Side, b: Side, links: Links) -> Iterator[tuple[Array, Array]]:
    """Free the links between changed or replayed ticks, and restore those whose ticks have found no better partner.

    Ticks that changed places look like changed values, and a replayed tick like its original. A DOUBTFUL link leaves
    both ticks ambiguous. Yields the ticks, in a and in b, that were surely linked as changed.
    """
    in_a = np.concatenate([np.flatnonzero(links.notes & ALTERED), _replayed(a), links.b[_replayed(b)]])
    in_a = np.unique(in_a[in_a >= 0])
    in_a = in_a[(links.a[in_a] >= 0) & (links.notes[in_a] & JOINED == 0)]
    in_a = in_a[links.b[links.a[in_a]] == in_a]
    in_b = links.a[in_a]
    links.a[in_a] = links.b[in_b] = MISSING
    is_changed = links.notes[in_a] & (ALTERED | DOUBTFUL) == ALTERED
    yield in_a[is_changed], in_b[is_changed]
    are_left = np.isin(links.a[in_a], (MISSING, AMBIGUOUS)) & np.isin(links.b[in_b], (MISSING, AMBIGUOUS))
    in_a, in_b = in_a[are_left], in_b[are_left]
    is_doubtful = links.notes[in_a] & DOUBTFUL != 0
    links.a[in_a], links.b[in_b] = np.where(is_doubtful, AMBIGUOUS, in_b), np.where(is_doubtful, AMBIGUOUS, in_a)


def _replayed(side: Side) -> Array:
    """The copies that do not follow their original within one venue's stamp."""
    rows = np.flatnonzero(side.repetition == COPY)
    return rows[side.stamps[rows] != side.stamps[rows - 1]]


def _segments_elsewhere(ours: Side, theirs: Side, partners: Array) -> tuple[Array, Array, Array]:
    """The ticks of proven segments that lie in long stretches of our free ticks, and anywhere in their group.

    With a mask of those that are not among equal ticks at an end of their segment, where either feed may have lost one.
    """
    rows = np.flatnonzero(partners == MISSING)
    starts = np.flatnonzero(np.diff(rows + groups_of(ours, rows), prepend=-2) > 1)
    counts = np.diff(starts, append=len(rows))
    rows = rows[np.repeat(counts >= NGRAMS[0], counts)]
    bounds, groups = rows.searchsorted(ours.bounds), np.arange(len(ours.bounds) - 1)
    spans = np.column_stack([groups, bounds[:-1], bounds[1:], theirs.bounds[:-1], theirs.bounds[1:]])
    if not len(spans := two_sided(spans, NGRAMS[0])):
        return rows[:0], rows[:0], np.zeros(0, bool)
    segments = proven_segments(spans, ours.tokens[rows], theirs.tokens, bits_of(theirs, EVERY_PART), ngram=NGRAMS[0])
    counts = segments[:, LENGTH]
    in_ours, in_theirs = rows[numbers_in(segments[:, IN_A], counts)], numbers_in(segments[:, IN_B], counts)
    tokens, is_inner = ours.tokens[in_ours], np.ones(len(in_ours), bool)
    equals = np.cumsum(np.diff(tokens, prepend=tokens[:1]) != 0)
    for ends, outward in ((counts.cumsum() - counts, -1), (counts.cumsum() - 1, 1)):
        goes_on = ours.tokens.take(in_ours[ends] + outward, mode="clip") == tokens[ends]
        goes_on |= theirs.tokens.take(in_theirs[ends] + outward, mode="clip") == tokens[ends]
        is_inner &= ~(np.repeat(goes_on, counts) & (equals == np.repeat(equals[ends], counts)))
    return in_ours, in_theirs, is_inner


def joined_moves(parts: list[Moves]) -> Moves:
    return Moves(
        a=np.concatenate([part.a for part in parts]),
        b=np.concatenate([part.b for part in parts]),
        is_sure=np.concatenate([part.is_sure for part in parts]),
        false_matches=sum(part.false_matches for part in parts),
    )
