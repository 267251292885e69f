"""Two feeds without ids: a usual day, and the shapes that are hardest to align."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tsrecon.engine.kernels import Array

SESSION_NS = 23_400 * 10**9
LOST_SHARE, HELD_UP_SHARE, HELD_UP_NS = 0.002, 0.001, 10**9


class Side(NamedTuple):
    """Symbol s is `bounds[s]:bounds[s + 1]`."""

    contents: Array
    ns: Array
    bounds: Array


Feeds = tuple[Side, Side]
rng = np.random.default_rng(1)


def deliver(contents: Array, symbols: int = 1, outage: slice = slice(0)) -> Side:
    """One vendor's view of a tape whose first symbols are the busiest. It loses a few ticks and holds a few up."""
    count = len(contents)
    weights = np.cumsum(1 / np.arange(1, symbols + 1))
    starts = np.concatenate([[0], count * weights / weights[-1]]).round().astype(np.int64)
    symbol = np.repeat(np.arange(symbols), np.diff(starts))
    ns = (np.arange(count) - starts[symbol]) * (SESSION_NS // np.diff(starts)[symbol])
    ns += rng.lognormal(12, 1.1, count).astype(np.int64)
    kept = rng.random(count) >= LOST_SHARE
    kept[outage] = False
    arrival = ns + (rng.random(count) < HELD_UP_SHARE) * rng.integers(0, HELD_UP_NS, count)
    rows = np.flatnonzero(kept)[np.lexsort((arrival[kept], symbol[kept]))]
    return Side(contents=contents[rows], ns=ns[rows], bounds=np.searchsorted(symbol[rows], np.arange(symbols + 1)))


def tape(count: int, contents: int = 200_000) -> Array:
    return rng.integers(-(2**63), 2**63, contents)[rng.integers(0, contents, count)]


def twice(contents: Array, symbols: int = 1, outage: slice = slice(0)) -> Feeds:
    return deliver(contents, symbols), deliver(contents, symbols, outage)


SHAPES: dict[str, Callable[[int], Feeds]] = {
    "500 symbols": lambda count: twice(tape(count), 500),
    "symbols of 20 ticks": lambda count: twice(tape(count), count // 20),
    "one symbol": lambda count: twice(tape(count)),
    "four contents": lambda count: twice(tape(count, 4)),
    "one repeated price": lambda count: twice(tape(count, 1)),
    "a periodic pattern": lambda count: twice(np.resize(tape(7), count)),
    "unrelated tapes": lambda count: (deliver(tape(count), 500), deliver(tape(count), 500)),
    "an outage of half a day": lambda count: twice(tape(count), outage=slice(count // 4, 3 * count // 4)),
}
