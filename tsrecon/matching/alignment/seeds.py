"""Link what needs no scoring, so that only short gaps are left to score.

This is patience diff. Runs that are unique in a span are put in one order, and the gaps between them are searched
again. Where ticks agree in no run, the search goes on with fewer of their parts, so that a stretch with other ids,
other stamps or wrong prices is still found.
"""

from math import sqrt

import numpy as np

from tsrecon.engine.kernels import Array, at, inlined, kernel, unsigned
from tsrecon.matching.alignment.links import (
    A_START,
    A_STOP,
    ALTERED,
    ANCHORED,
    B_START,
    B_STOP,
    MISSING,
    Links,
    among,
    gaps_in,
    lengths,
    no_links,
    tick_count,
    two_sided,
    whole_groups,
)
from tsrecon.matching.alignment.orders import single_fills_in_runs
from tsrecon.matching.alignment.runs import IN_A, IN_B, LENGTH, SPAN, proven_runs, shared_ngrams
from tsrecon.matching.alignment.sides import (
    EVERY_PART,
    PRICE,
    SIZE,
    STAMP,
    UNKNOWN,
    UNOWED,
    Side,
    bits_of,
    differences,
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


def seeded_links(a: Side, b: Side, *, is_standing: bool = False) -> Links:
    """Where b `is_standing`, its ticks have the stamps of a's standing quotes, which tell equal quotes apart."""
    links = no_links(a, b)
    gaps = two_sided(whole_groups(a, b))
    _link_equal_spans(tick_count(gaps), gaps, a.tokens, b.tokens, links)
    gaps = gaps[links.a[gaps[:, A_START]] == MISSING]
    if is_standing:
        gaps = _after_anchoring(gaps, a, b, a.tokens ^ a.ns, b.tokens ^ b.ns, links)
    for parts in (EVERY_PART, PRICE | SIZE, STAMP, PRICE, SIZE):
        gaps = two_sided(gaps, STRETCH)
        is_news = parts not in (PRICE | SIZE, STAMP) or a.stamps.any() or a.ids.any()
        if len(gaps) and is_news:
            gaps = _after_searching(gaps, a, b, links, parts)
    return links


def _after_searching(gaps: Array, a: Side, b: Side, links: Links, parts: int) -> Array:
    """Search each gap by these parts of the ticks, and then the gaps that this makes, until none is made."""
    tokens_a, tokens_b, bits = tokens_of(a, parts), tokens_of(b, parts), bits_of(b, parts)
    if parts == PRICE:
        # Joined fills leave the changes of price as they were.
        gaps = _after_anchoring(gaps, a, b, tokens_a, tokens_b, links)
    exhausted = [gaps[:0]]
    while len(searched := gaps):
        for ngram in NGRAMS:
            spans = two_sided(gaps, ngram)
            runs = proven_runs(spans, tokens_a, tokens_b, bits, ngram=ngram)
            gaps = _after_linking(gaps, spans, runs, tokens_a, tokens_b, links, are_proven=True)
        if parts == EVERY_PART and len(spans := two_sided(gaps, LONG_GAP)):
            runs = single_fills_in_runs(spans, a, b, ngram=NGRAMS[0])
            gaps = _after_linking(gaps, spans, runs, tokens_a, tokens_b, links, are_proven=False)
        if parts & PRICE and parts & SIZE:
            gaps = _after_anchoring(gaps, a, b, tokens_a, tokens_b, links)
        within = searched[searched[:, A_START].searchsorted(gaps[:, A_START], "right") - 1]
        is_unchanged = (within == gaps).all(axis=1)
        exhausted.append(gaps[is_unchanged])
        gaps = gaps[~is_unchanged]
    gaps = np.concatenate(exhausted)
    return gaps[np.argsort(gaps[:, A_START])]


def _after_anchoring(gaps: Array, a: Side, b: Side, tokens_a: Array, tokens_b: Array, links: Links) -> Array:
    """A feed that is thinned, or that repeats much, shares no long run with another. It shares single ticks, and runs
    once each feed's equal neighbours are taken as one, and those prove themselves by coming in one order."""
    if not len(two_sided(gaps, LONG_GAP)):
        return gaps
    firsts_a, firsts_b = _firsts_of_equals(a, tokens_a), _firsts_of_equals(b, tokens_b)
    changes_a, changes_b = tokens_a[firsts_a], tokens_b[firsts_b]
    for ngram in (1, 1, NGRAMS[0]):
        spans = two_sided(gaps, LONG_GAP)
        runs = shared_ngrams(among(spans, firsts_a, firsts_b), changes_a, changes_b, ngram=ngram)
        runs[:, IN_A], runs[:, IN_B], runs[:, LENGTH] = firsts_a[runs[:, IN_A]], firsts_b[runs[:, IN_B]], 1
        gaps = _after_linking(gaps, spans, runs, tokens_a, tokens_b, links, are_proven=False)
    return gaps


def _firsts_of_equals(side: Side, tokens: Array) -> Array:
    """Among the ticks that the other feed owes. A group's first is one, whatever the group before it ended on."""
    rows = np.flatnonzero(side.novelty != UNOWED)
    is_first = np.ones(len(rows) + 1, bool)
    is_first[1:-1] = np.diff(tokens[rows]) != 0
    is_first[rows.searchsorted(side.bounds)] = True
    return rows[is_first[:-1]]


def _after_linking(
    gaps: Array, spans: Array, runs: Array, tokens_a: Array, tokens_b: Array, links: Links, *, are_proven: bool
) -> Array:
    """Link the longest chain of runs in each span, and return the gaps that are left."""
    if not len(runs):
        return gaps
    chain = np.empty((2, len(runs)), np.int64)
    _link_chains(tick_count(spans), spans, runs, tokens_a, tokens_b, are_proven, chain, links)
    return two_sided(gaps_in(gaps, links), STRETCH)


def free_doubtful_ends(a: Side, b: Side, links: Links) -> None:
    """A run may have gone a tick too far, into ticks that only look alike. Its ends are left to the scoring, and so are
    ticks that differ in some part, unless a whole stretch differs in that way. The fills of one order share their
    stamp, and so are no stretch."""
    groups = whole_groups(a, b)
    _free_doubtful_ends(int(lengths(groups)[0].sum()), groups, a, b, links)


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
    _ticks: int, spans: Array, runs: Array, a: Array, b: Array, are_proven: bool, chain: Array, links: Links
) -> None:
    stop = 0
    while stop < len(runs):
        start, span = stop, runs[stop, SPAN]
        while stop < len(runs) and runs[stop, SPAN] == span:
            stop += 1
        length = _longest_rising_chain(runs, start, stop, chain)
        if not are_proven and length <= CHAIN_OVER_ROOT * sqrt(stop - start):
            continue
        free_a, free_b = spans[span, A_START], spans[span, B_START]
        for place in range(length):
            run = chain[0, place]
            # Where two runs overlap, the earlier keeps its ticks: so the first copy of what was sent twice is matched.
            overlap = max(free_a - runs[run, IN_A], free_b - runs[run, IN_B], 0)
            i, j, count = runs[run, IN_A] + overlap, runs[run, IN_B] + overlap, runs[run, LENGTH] - overlap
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
def _longest_rising_chain(runs: Array, start: int, stop: int, chain: Array) -> int:
    """Patience sorting. The chain's runs go in the first row of `chain`, and the second is scratch."""
    length = 0
    for run in range(start, stop):
        position, low, high = runs[run, IN_A], 0, length
        if length and runs[chain[0, length - 1], IN_A] < position:
            low = length
        while low < high:
            middle = low + high >> 1
            low, high = (middle + 1, high) if runs[chain[0, middle], IN_A] < position else (low, middle)
        if low == length or runs[chain[0, low], IN_A] != position:
            chain[0, low], chain[1, run] = run, chain[0, low - 1] if low else -1
            length = max(length, low + 1)
    for place in range(length - 1, 0, -1):
        chain[0, place - 1] = chain[1, chain[0, place]]
    return length


@kernel
def _free_doubtful_ends(_ticks: int, groups: Array, a: Side, b: Side, links: Links) -> None:
    for group in range(len(groups)):
        a_start, a_stop = groups[group, A_START], groups[group, A_STOP]
        stop = a_start
        while stop < a_stop:
            start, shift = stop, at(links.a, stop) - stop
            stop += 1
            if at(links.a, start) < 0:
                continue
            parts = differences(a, start, b, start + shift)
            while (
                stop < a_stop and at(links.a, stop) == stop + shift and differences(a, stop, b, stop + shift) == parts
            ):
                stop += 1
            first, last = start, stop - 1
            is_one_order = at(a.stamps, start) != UNKNOWN and at(a.stamps, start) == at(a.stamps, last)
            is_no_stretch = stop - start < STRETCH or is_one_order
            if (parts and is_no_stretch) or (stop == start + 1 and at(a.novelty, start) == UNOWED):
                first = stop
            if first > a_start or first + shift > groups[group, B_START]:
                while first <= last and _is_doubtful(a, links, first, start):
                    first += 1
            if stop < a_stop or stop + shift < groups[group, B_STOP]:
                while first <= last and _is_doubtful(a, links, last, stop - 1):
                    last -= 1
            for row in range(first, last + 1 if parts & (PRICE | SIZE) else 0):
                links.notes[row] |= ALTERED
            for row in range(start, first):
                links.a[row] = links.b[row + shift] = MISSING
            for row in range(max(last + 1, first), stop):
                links.a[row] = links.b[row + shift] = MISSING


@inlined
def _is_doubtful(a: Side, links: Links, row: int, end: int) -> bool:
    return a.tokens[row] == a.tokens[end] and not links.notes[row] & ANCHORED
