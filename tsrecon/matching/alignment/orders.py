"""Find where two feeds agree once the fills of each order are added up, as they do if one of them joins fills."""

from typing import NamedTuple

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.spans import numbers_in
from tsrecon.feeds.parse.decimals import PLACES_BITS, PLACES_MASK
from tsrecon.matching.alignment.links import among
from tsrecon.matching.alignment.runs import IN_A, IN_B, LENGTH, SPAN, proven_runs
from tsrecon.matching.alignment.sides import PRICE, SIZE, Side, bits_of, tokens_of
from tsrecon.matching.records import SHARED_SIZE


class Orders(NamedTuple):
    """Each is the ticks in a row that have one stamp and price. Its token hashes that price and their volume."""

    firsts: Array
    fills: Array
    tokens: Array


def single_fills_in_runs(spans: Array, a: Side, b: Side, *, ngram: int) -> Array:
    """A table of runs, with one tick in each: those of the proven runs of orders that are a whole order in both."""
    ours, theirs = _orders_of(a), _orders_of(b)
    bits = bits_of(b, PRICE | SIZE)[theirs.firsts]
    runs = proven_runs(among(spans, ours.firsts, theirs.firsts), ours.tokens, theirs.tokens, bits, ngram=ngram)
    in_a, in_b = (numbers_in(runs[:, column], runs[:, LENGTH]) for column in (IN_A, IN_B))
    ticks = [np.repeat(runs[:, SPAN], runs[:, LENGTH]), ours.firsts[in_a], theirs.firsts[in_b], np.ones_like(in_a)]
    return np.column_stack(ticks)[(ours.fills[in_a] == 1) & (theirs.fills[in_b] == 1)]


def _orders_of(side: Side) -> Orders:
    is_first = np.ones(len(side.ns) + 1, bool)
    is_first[1:-1] = (side.ns[1:] != side.ns[:-1]) | (side.prices[1:] != side.prices[:-1])
    is_first[side.bounds] = True
    firsts = np.flatnonzero(is_first[:-1])
    packed = np.where(side.volumes > SHARED_SIZE, side.volumes, 0)
    volumes = np.add.reduceat((packed >> PLACES_BITS) / 10.0 ** (packed & PLACES_MASK), firsts)
    # As float32 the sums lose the noise of their adding up.
    tokens = tokens_of(side, PRICE)[firsts] + volumes.astype(np.float32).view(np.int32)
    # A quote has no volume, and stands for itself.
    return Orders(firsts, np.diff(firsts, append=len(side.ns)), np.where(volumes > 0, tokens, side.tokens[firsts]))
