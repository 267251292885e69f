"""Find where two feeds trade the same volume at the same prices, as they do even if one of them joins fills."""

from typing import NamedTuple

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.spans import numbers_in
from tsrecon.feeds.parse.decimals import PLACES_BITS, PLACES_MASK
from tsrecon.matching.alignment.links import among
from tsrecon.matching.alignment.segments import IN_A, IN_B, LENGTH, SPAN, proven_segments
from tsrecon.matching.alignment.sides import PRICE, SIZE, Side, bits_of, firsts_of_equals, tokens_of
from tsrecon.matching.records import SHARED_SIZE


class PriceLevels(NamedTuple):
    """Consecutive ticks at one price. Each level's token hashes that price and their volume.

    Stamps play no part, so a clock that is frozen or coarse changes nothing.
    """

    firsts: Array
    tokens: Array


def starts_of_shared_levels(spans: Array, a: Side, b: Side, *, ngram: int) -> Array:
    """One-tick segments: the first tick of each price level that the feeds are proven to share, if both have it."""
    ours, theirs = _levels_of(a), _levels_of(b)
    bits = bits_of(b, PRICE | SIZE)[theirs.firsts]
    segments = proven_segments(among(spans, ours.firsts, theirs.firsts), ours.tokens, theirs.tokens, bits, ngram=ngram)
    in_a = ours.firsts[numbers_in(segments[:, IN_A], segments[:, LENGTH])]
    in_b = theirs.firsts[numbers_in(segments[:, IN_B], segments[:, LENGTH])]
    ticks = np.column_stack([np.repeat(segments[:, SPAN], segments[:, LENGTH]), in_a, in_b, np.ones_like(in_a)])
    return ticks[a.tokens[in_a] == b.tokens[in_b]]


def _levels_of(side: Side) -> PriceLevels:
    firsts = firsts_of_equals(side, side.prices)
    packed = np.where(side.volumes > SHARED_SIZE, side.volumes, 0)
    volumes = np.add.reduceat((packed >> PLACES_BITS) / 10.0 ** (packed & PLACES_MASK), firsts)
    # As float32 the sums lose the noise of their adding up.
    tokens = tokens_of(side, PRICE)[firsts] + volumes.astype(np.float32).view(np.int32)
    # A quote has no volume, and stands for itself.
    return PriceLevels(firsts, np.where(volumes > 0, tokens, side.tokens[firsts]))
