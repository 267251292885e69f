"""Find the segments of equal ticks that two feeds share, from the n-grams that occur once in the first one's span."""

import numpy as np

from tsrecon.engine.kernels import Array, at, inlined, kernel, scramble, unsigned, wrapping_difference, wrapping_product
from tsrecon.matching.alignment.bits import PROOF, bits_in
from tsrecon.matching.alignment.links import A_START, A_STOP, B_START, B_STOP, lengths, tick_count

SPAN, IN_A, IN_B, LENGTH = range(4)
"""The columns of a table of segments, which is in order of span and then of the second feed's ticks."""

MIN_NGRAMS, MAX_NGRAMS = 256, 1 << 14
"""A longer span has a sample of its n-grams looked at, chosen by their hash so that both feeds choose the same."""

_HASH, _POSITION = range(2)
_EMPTY, _SEVERAL = -1, -2
_BASE = 0x2545F4914F6CDD1D


def proven_segments(spans: Array, tokens_a: Array, tokens_b: Array, bits_b: Array, *, ngram: int) -> Array:
    """A table of the shared segments that are worth more bits than chance would give anywhere in their span."""
    return _segments(spans, tokens_a, tokens_b, bits_b, ngram, must_prove=True)


def shared_ngrams(spans: Array, tokens_a: Array, tokens_b: Array, *, ngram: int) -> Array:
    """A table of the shared n-grams, not extended and not proven. They may be coincidences."""
    return _segments(spans, tokens_a, tokens_b, np.zeros(0, np.uint8), ngram, must_prove=False)


def _segments(spans: Array, tokens_a: Array, tokens_b: Array, bits_b: Array, ngram: int, *, must_prove: bool) -> Array:
    table = np.empty((8 * MAX_NGRAMS, 2), np.int64)
    segments = np.empty((int(lengths(spans)[1].sum()), 4), np.int64)
    return segments[
        : _find_segments(tick_count(spans), spans, tokens_a, tokens_b, bits_b, ngram, must_prove, table, segments)
    ]


@kernel
def _find_segments(
    _ticks: int,
    spans: Array,
    a: Array,
    b: Array,
    bits: Array,
    ngram: int,
    must_prove: bool,
    table: Array,
    segments: Array,
) -> int:
    count, oldest_weight = 0, 1
    for _ in range(ngram):
        oldest_weight = wrapping_product(oldest_weight, _BASE)
    for span in range(len(spans)):
        a_start, a_stop = spans[span, A_START], spans[span, A_STOP]
        b_start, b_stop = spans[span, B_START], spans[span, B_STOP]
        stride, slots = _index(a, a_start, a_stop, ngram, oldest_weight, table)
        needed = bits_in(max((a_stop - a_start) * (b_stop - b_start), 1)) + PROOF
        last = hashed_from = free_from = b_start
        ngram_hash = 0
        while last < b_stop:
            ngram_hash = _rolled(ngram_hash, b, last, hashed_from, ngram, oldest_weight)
            last += 1
            if last - hashed_from < ngram or not _is_sampled(ngram_hash, stride):
                continue
            i, j, length = table[_slot_of(ngram_hash, table, slots), _POSITION], last - ngram, ngram
            if i < 0:
                continue
            worth = 0
            if must_prove:
                while i > a_start and j > free_from and at(a, i - 1) == at(b, j - 1):
                    i, j = i - 1, j - 1
                length = 0
                while i + length < a_stop and j + length < b_stop and at(a, i + length) == at(b, j + length):
                    worth += at(bits, j + length)
                    length += 1
            is_kept = worth >= needed or not must_prove
            if is_kept:
                segments[count, SPAN], segments[count, IN_A], segments[count, IN_B], segments[count, LENGTH] = (
                    span,
                    i,
                    j,
                    length,
                )
                count += 1
            # A long segment is passed over even if it proves nothing, so that no tick is compared many times.
            if is_kept or length > 2 * ngram:
                last = hashed_from = free_from = max(j + length, last)
                ngram_hash = 0
    return count


@inlined
def _index(tokens: Array, start: int, stop: int, ngram: int, oldest_weight: int, table: Array) -> tuple[int, int]:
    """Enter where each sampled n-gram starts. Return the sample's stride, and the slots that are in use."""
    stride, slots = 1, 4
    # The sample grows as the square root of the span, so that each search of what is left looks closer.
    while stop - start > stride * MAX_NGRAMS or stop - start > stride * stride * MIN_NGRAMS:
        stride *= 2
    while slots < 3 * ((stop - start) // stride):
        slots *= 2
    for slot in range(slots):
        table[slot, _POSITION] = _EMPTY
    ngram_hash = filled = 0
    for last in range(start, stop):
        ngram_hash = _rolled(ngram_hash, tokens, last, start, ngram, oldest_weight)
        if _is_sampled(ngram_hash, stride) and last + 1 - start >= ngram:
            slot = _slot_of(ngram_hash, table, slots)
            if table[slot, _POSITION] != _EMPTY:
                table[slot, _POSITION] = _SEVERAL
            elif filled < slots // 2:
                table[slot, _HASH], table[slot, _POSITION] = ngram_hash, last + 1 - ngram
                filled += 1
    return stride, slots


@inlined
def _rolled(ngram_hash: int, tokens: Array, last: int, start: int, ngram: int, oldest_weight: int) -> int:
    """Rabin and Karp's rolling hash, moved on to the n-gram that ends at `last`."""
    dropped = wrapping_product(at(tokens, last - ngram), -oldest_weight) if last - ngram >= start else 0
    return wrapping_difference(wrapping_difference(wrapping_product(ngram_hash, _BASE), at(tokens, last)), dropped)


@inlined
def _is_sampled(ngram_hash: int, stride: int) -> bool:
    return wrapping_product(ngram_hash, _BASE) >> 40 & stride - 1 == 0


@inlined
def _slot_of(ngram_hash: int, table: Array, slots: int) -> int:
    slot = scramble(ngram_hash) & slots - 1
    while table[unsigned(slot), _POSITION] != _EMPTY and table[unsigned(slot), _HASH] != ngram_hash:
        slot = slot + 1 & slots - 1
    return slot
