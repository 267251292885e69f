"""How far each vendor's prevailing quote is behind the freshest that any vendor has.

The fullest feed gives the order of a stream's quotes. A vendor has caught up with a quote once it stamps that one or a
later one, and is behind from the moment that the first vendor does until then. Each stream's time counts alike.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tsrecon.checks.costs.volume import SHARE_DIGITS
from tsrecon.checks.order.arrangement import arrangements
from tsrecon.checks.subsets.directions import LAST_EXPECTED, Direction, all_directions, marks_of, noun_of, streams_of
from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.engine.ranked import Ranked
from tsrecon.stamps.bounds import HIGHEST_NS, LOWEST_NS
from tsrecon.tape.run import Run

STRETCH_BITS, MAX_STRETCHES = 14, 16
"""A feed of over 262,144 quotes is measured on 16 evenly spaced stretches of 16,384."""
NEVER = HIGHEST_NS


@dataclass(frozen=True)
class Staleness:
    """The `share` of the time in which a vendor is behind, and quantiles of its time to catch up with a quote."""

    share: float
    median_ns: int
    p99_ns: int


class _Quotes(NamedTuple):
    """The sampled ticks of the fullest feed, in time order within each of the `groups`: a stream in a stretch."""

    slots: Array
    ns: Array
    stretches: Array
    groups: Array


class _Sampling(NamedTuple):
    """One stretch of references in `every`, from the `first`. A tick's *slot* is its place among those sampled."""

    first: int
    every: int

    def chosen(self, refs: Array) -> Array:
        return np.flatnonzero((refs - self.first >> STRETCH_BITS) % self.every == 0)

    def slots(self, refs: Array) -> Array:
        stretches, places = np.divmod(refs - self.first, 1 << STRETCH_BITS)
        return stretches // self.every << STRETCH_BITS | places


def staleness(run: Run, vendors: tuple[str, ...]) -> dict[str, Staleness]:
    """The staleness of each of these vendors that sends quotes. Their clocks must be comparable."""
    quoting = [vendor for vendor in vendors if noun_of(run.tape, vendor) == "quote"]
    fullest = max(quoting, key=run.tape.ticks_of, default="")
    directions = [
        direction for direction in all_directions(run) if direction.has == fullest and direction.lacks in quoting
    ]
    if not directions:
        return {}
    first = next(iter(run.once(marks_of, directions[0]))).start
    sampling = _Sampling(first, every=(run.tape.ticks_of(fullest) - 1) // (MAX_STRETCHES << STRETCH_BITS) + 1)
    quotes = _quotes(run, directions[0], sampling)
    caught_up_ns = {fullest: quotes.ns.copy()} | {
        direction.lacks: _stamps(direction, sampling, quotes) for direction in directions
    }
    for ns in caught_up_ns.values():
        _earliest_from_here_on(len(ns), quotes.groups, ns)
    fresh_ns = np.minimum.reduce(list(caught_up_ns.values()))
    found = {vendor: _behind(run, quotes, fresh_ns, ns) for vendor, ns in caught_up_ns.items()}
    return {vendor: each for vendor, each in found.items() if each}


def _quotes(run: Run, direction: Direction, sampling: _Sampling) -> _Quotes:
    parts = []
    for block, marks in run.once(marks_of, direction).items():
        rows = sampling.chosen(np.arange(block.start, block.start + len(block)))
        rows = rows[marks.take(rows) <= LAST_EXPECTED]
        slots = sampling.slots(rows + block.start)
        sent_order = -slots if run.once(arrangements)[block.input].newest_first else slots
        # Stretches that follow on one another are one, but never across files.
        stretch = block.input * 2**31 + (slots >> STRETCH_BITS) * (sampling.every > 1)
        streams = run.once(streams_of)[block.lanes.take(rows)]
        parts.append([slots, block.ns.take(rows), stretch, streams, sent_order])
    slots, ns, stretch, streams, sent_order = map(np.concatenate, zip(*parts, strict=True))
    stretch = np.unique(stretch, return_inverse=True)[1]
    groups = stretch << 32 | streams
    order = np.lexsort((sent_order, groups))
    return _Quotes(slots[order], ns[order], stretch[order], groups[order])


def _stamps(direction: Direction, sampling: _Sampling, quotes: _Quotes) -> Array:
    """The other vendor's stamp for each of the quotes, or `NEVER`."""
    by_slot = np.full(int(quotes.slots.max(initial=0)) + 1, NEVER)
    for batch in direction.pair.matches():
        refs = batch["ref" + direction.suffix]
        rows = sampling.chosen(refs)
        by_slot[sampling.slots(refs[rows])] = batch["ns" + direction.reverse.suffix][rows]
    return by_slot[quotes.slots]


def _behind(run: Run, quotes: _Quotes, fresh_ns: Array, caught_up_ns: Array) -> Staleness | None:
    """One vendor's staleness, from when it and when any vendor caught up with each quote.

    A stream that the vendor does not carry is left out. In one that it stops sending, it is behind to the stretch's
    end.
    """
    ends_ns = np.full(len(fresh_ns), LOWEST_NS)
    np.maximum.at(ends_ns, quotes.stretches, fresh_ns)
    ends_ns = ends_ns[quotes.stretches]
    is_first = np.diff(quotes.groups, prepend=-1) != 0
    is_carried = (caught_up_ns != NEVER)[is_first][is_first.cumsum() - 1]
    until_ns = np.minimum(caught_up_ns, ends_ns)
    since_ns = np.where(is_first, fresh_ns, np.maximum(fresh_ns, np.roll(until_ns, 1)))
    behind_ns = (until_ns - since_ns)[is_carried].clip(min=0).sum(dtype=float)
    total_ns = (ends_ns - fresh_ns)[is_carried & is_first].sum(dtype=float)
    if total_ns <= 0:
        return None
    waits = Ranked.of([(caught_up_ns - fresh_ns)[caught_up_ns != NEVER]], run.tape.spool)
    return Staleness(
        round(float(behind_ns / total_ns), SHARE_DIGITS), waits.quantile(0.5) or 0, waits.quantile(0.99) or 0
    )


@kernel
def _earliest_from_here_on(count: int, groups: Array, ns: Array) -> None:
    """Replace each stamp with the minimum of it and the later ones of its group."""
    for row in range(count - 2, -1, -1):
        if at(groups, row) == at(groups, row + 1):
            ns[row] = min(at(ns, row), at(ns, row + 1))
