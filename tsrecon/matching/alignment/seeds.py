"""Link what needs no scoring, so that only short gaps are left to score.

This is patience diff. Segments that are unique in a span are put in one order, and the gaps between them are searched
again. Where ticks agree in no segment, the search goes on with fewer of their parts, so that a stretch with other ids,
other stamps or wrong prices is still found.
"""

from math import sqrt

import numpy as np

from tsrecon.engine.kernels import Array, at, inlined, kernel, unsigned
from tsrecon.engine.spans import numbers_in
from tsrecon.matching.alignment.links import (
    A_START,
    A_STOP,
    ANCHORED,
    B_START,
    B_STOP,
    MISSING,
    Links,
    among,
    gaps_in,
    no_links,
    tick_count,
    two_sided,
    whole_groups,
)
from tsrecon.matching.alignment.price_levels import starts_of_shared_levels
from tsrecon.matching.alignment.segments import IN_A, IN_B, LENGTH, SPAN, proven_segments, shared_ngrams
from tsrecon.matching.alignment.sides import (
    EVERY_PART,
    ID,
    OMITTED,
    PRICE,
    SIZE,
    STAMP,
    Side,
    bits_of,
    firsts_of_equals,
    part_of,
    tokens_of,
)

NGRAMS = (8, 2, 32)
"""Eight ticks are nearly always unique on a real tape. Two survive heavy loss, and 32 tell apart the stretches of a
tape that bounces between a few values."""
STRETCH = 3
"""Fewer ticks in a row than this prove nothing by themselves, and are left to the scoring."""
LONG_GAP = 16
"""With this many ticks of each feed in it, a gap is worth cutting at single ticks."""
CHAIN_OVER_ROOT = 3.0
"""The longest rising chain among n shuffled anchors has about 2√n of them, and very rarely 3√n (Ulam's problem)."""


def seeded_links(a: Side, b: Side, *, is_prevailing: bool, trusts_ids: bool) -> Links:
    """The links that need no scoring.

    Where b `is_prevailing`, its ticks have the stamps of a's prevailing quotes, which tell equal quotes apart. With
    `trusts_ids`, an id that both feeds have is a seed whatever the amounts.
    """
    links = no_links(a, b)
    gaps = two_sided(whole_groups(a, b))
    _link_equal_spans(tick_count(gaps), gaps, a.tokens, b.tokens, links)
    gaps = gaps[links.a[gaps[:, A_START]] == MISSING]
    if is_prevailing:
        gaps = _after_anchoring(gaps, a, b, a.tokens ^ a.ns, b.tokens ^ b.ns, links)
    gaps = _after_segments(gaps, a.tokens, b.tokens, bits_of(b, EVERY_PART), links, ngram=NGRAMS[0])
    if len(gaps := two_sided(gaps, STRETCH)):
        _search_what_is_left(gaps, a, b, links, trusts_ids=trusts_ids)
    return links


def _search_what_is_left(gaps: Array, a: Side, b: Side, links: Links, *, trusts_ids: bool) -> None:
    """Search the gaps again by fewer and fewer parts of the ticks.

    Each gap becomes a group, without the ticks that the other feed omits by design, which would break its segments.
    """
    rest_a, rows_a = _expected_ticks(a, gaps[:, A_START], gaps[:, A_STOP])
    rest_b, rows_b = _expected_ticks(b, gaps[:, B_START], gaps[:, B_STOP])
    found, gaps = no_links(rest_a, rest_b), whole_groups(rest_a, rest_b)
    if trusts_ids and a.ids.any():
        gaps = _after_anchoring(gaps, rest_a, rest_b, tokens_of(rest_a, ID), tokens_of(rest_b, ID), found)
    has_names = a.stamps.any() or a.ids.any()
    for parts in (EVERY_PART, PRICE | SIZE, STAMP, PRICE, SIZE) if has_names else (EVERY_PART, PRICE, SIZE):
        if len(gaps := two_sided(gaps, STRETCH)):
            gaps = _after_searching(gaps, rest_a, rest_b, found, parts)
    linked = np.flatnonzero(found.a >= 0)
    in_a, in_b = rows_a[linked], rows_b[found.a[linked]]
    links.a[in_a], links.b[in_b], links.notes[in_a] = in_b, in_a, found.notes[linked]


def _expected_ticks(side: Side, starts: Array, stops: Array) -> tuple[Side, Array]:
    rows = numbers_in(starts, stops - starts)
    rows = rows[side.repetition[rows] != OMITTED]
    return part_of(side, rows, bounds=np.append(rows.searchsorted(starts), len(rows))), rows


def _after_segments(gaps: Array, tokens_a: Array, tokens_b: Array, bits: Array, links: Links, *, ngram: int) -> Array:
    spans = two_sided(gaps, ngram)
    segments = proven_segments(spans, tokens_a, tokens_b, bits, ngram=ngram)
    return _after_linking(gaps, spans, segments, tokens_a, tokens_b, links, are_proven=True)


def _after_searching(gaps: Array, a: Side, b: Side, links: Links, parts: int) -> Array:
    """Search each gap by these parts of the ticks, and then the gaps that this makes, until none is made."""
    tokens_a, tokens_b, bits = tokens_of(a, parts), tokens_of(b, parts), bits_of(b, parts)
    if parts == PRICE:
        # Joined fills leave the changes of price as they were.
        gaps = _after_anchoring(gaps, a, b, tokens_a, tokens_b, links)
    exhausted = [gaps[:0]]
    while len(searched := gaps):
        for ngram in NGRAMS:
            gaps = _after_segments(gaps, tokens_a, tokens_b, bits, links, ngram=ngram)
        if parts == EVERY_PART and len(spans := two_sided(gaps, LONG_GAP)):
            segments = starts_of_shared_levels(spans, a, b, ngram=NGRAMS[0])
            gaps = _after_linking(gaps, spans, segments, tokens_a, tokens_b, links, are_proven=False)
        if parts & PRICE and parts & SIZE:
            gaps = _after_anchoring(gaps, a, b, tokens_a, tokens_b, links)
        within = searched[searched[:, A_START].searchsorted(gaps[:, A_START], "right") - 1]
        is_unchanged = (within == gaps).all(axis=1)
        exhausted.append(gaps[is_unchanged])
        gaps = gaps[~is_unchanged]
    gaps = np.concatenate(exhausted)
    return gaps[np.argsort(gaps[:, A_START])]


def _after_anchoring(gaps: Array, a: Side, b: Side, tokens_a: Array, tokens_b: Array, links: Links) -> Array:
    """Link single ticks that are unique in a gap and come in one order, and return the gaps that are left.

    A feed that is thinned, or that repeats much, shares no long segment with another. Equal neighbours count as one
    tick here.
    """
    if not len(two_sided(gaps, LONG_GAP)):
        return gaps
    firsts_a, firsts_b = firsts_of_equals(a, tokens_a), firsts_of_equals(b, tokens_b)
    changes_a, changes_b = tokens_a[firsts_a], tokens_b[firsts_b]
    for ngram in (1, 1, NGRAMS[0]):
        spans = two_sided(gaps, LONG_GAP)
        segments = shared_ngrams(among(spans, firsts_a, firsts_b), changes_a, changes_b, ngram=ngram)
        segments[:, IN_A], segments[:, IN_B], segments[:, LENGTH] = (
            firsts_a[segments[:, IN_A]],
            firsts_b[segments[:, IN_B]],
            1,
        )
        gaps = _after_linking(gaps, spans, segments, tokens_a, tokens_b, links, are_proven=False)
    return gaps


def _after_linking(
    gaps: Array, spans: Array, segments: Array, tokens_a: Array, tokens_b: Array, links: Links, *, are_proven: bool
) -> Array:
    """Link the longest chain of segments in each span, and return the gaps that are left."""
    if not len(segments):
        return gaps
    chain = np.empty((2, len(segments)), np.int64)
    _link_chains(tick_count(spans), spans, segments, tokens_a, tokens_b, are_proven, chain, links)
    return two_sided(gaps_in(gaps, links), STRETCH)


@kernel
def _link_equal_spans(_ticks: int, spans: Array, a: Array, b: Array, links: Links) -> None:
    for span in range(len(spans)):
        a_start, b_start = spans[span, A_START], spans[span, B_START]
        count, equal = spans[span, A_STOP] - a_start, 0
        if count == spans[span, B_STOP] - b_start:
            while equal < count and at(a, a_start + equal) == at(b, b_start + equal):
                equal += 1
        for offset in range(count if equal == count else 0):
            links.a[a_start + offset], links.b[b_start + offset] = b_start + offset, a_start + offset


@kernel
def _link_chains(
    _ticks: int, spans: Array, segments: Array, a: Array, b: Array, are_proven: bool, chain: Array, links: Links
) -> None:
    stop = 0
    while stop < len(segments):
        start, span = stop, segments[stop, SPAN]
        while stop < len(segments) and segments[stop, SPAN] == span:
            stop += 1
        length = _longest_rising_chain(segments, start, stop, chain)
        if not are_proven and length <= CHAIN_OVER_ROOT * sqrt(stop - start):
            continue
        free_a, free_b = spans[span, A_START], spans[span, B_START]
        for place in range(length):
            segment = chain[0, place]
            # Of two overlapping segments the earlier keeps its ticks, so the first of two copies is matched.
            overlap = max(free_a - segments[segment, IN_A], free_b - segments[segment, IN_B], 0)
            i, j, count = (
                segments[segment, IN_A] + overlap,
                segments[segment, IN_B] + overlap,
                segments[segment, LENGTH] - overlap,
            )
            if count <= 0:
                continue
            if not are_proven:
                links.notes[i] = ANCHORED
            while i > free_a and j > free_b and at(a, i - 1) == at(b, j - 1):
                i, j, count = i - 1, j - 1, count + 1
            for offset in range(count):
                links.a[unsigned(i + offset)], links.b[unsigned(j + offset)] = j + offset, i + offset
            free_a, free_b = i + count, j + count


@inlined
def _longest_rising_chain(segments: Array, start: int, stop: int, chain: Array) -> int:
    """Patience sorting. The chain's segments go in the first row of `chain`, and the second is scratch."""
    length = 0
    for segment in range(start, stop):
        position, low, high = segments[segment, IN_A], 0, length
        if length and segments[chain[0, length - 1], IN_A] < position:
            low = length
        while low < high:
            middle = low + high >> 1
            low, high = (middle + 1, high) if segments[chain[0, middle], IN_A] < position else (low, middle)
        if low == length or segments[chain[0, low], IN_A] != position:
            chain[0, low], chain[1, segment] = segment, chain[0, low - 1] if low else -1
            length = max(length, low + 1)
    for place in range(length - 1, 0, -1):
        chain[0, place - 1] = chain[1, chain[0, place]]
    return length
