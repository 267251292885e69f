"""Mark each of one vendor's ticks with whether one other vendor has its event."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from tsrecon import matching
from tsrecon.checks.order.arrangement import arrangements
from tsrecon.engine.categorical import Categorical
from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import SpooledArray
from tsrecon.feeds.parse.corrections import is_notice
from tsrecon.matching.pairing import Pair
from tsrecon.tape import Block, Tape
from tsrecon.tape.run import Run

MATCHED, MISSING, IN_DOUBT, NOT_EXPECTED, IGNORED, UNKEYED = range(6)
"""A tick's mark.

- MATCHED, MISSING: the other vendor has the event, or lacks it.
- IN_DOUBT: matching could not tell. The report counts these as ambiguous.
- NOT_EXPECTED: the other vendor lacks it, as its rules say that it will.
- IGNORED: a duplicate, a notice of a correction, or a third vendor's tick in the same file.
- UNKEYED: it took no part in matching.
"""
LAST_EXPECTED = IN_DOUBT
"""Marks up to this one are of events that the other vendor is expected to have."""
UNMATCHED = (MISSING, IN_DOUBT, UNKEYED)

Marks = Mapping[Block, SpooledArray]
"""A mark for each tick, in the blocks that hold any of the vendor's."""


class Direction(NamedTuple):
    """A pair seen from one vendor, which `has` events that the other `lacks`. Each pair has two directions."""

    pair: Pair
    has: str

    @property
    def lacks(self) -> str:
        return self.pair.b if self.has == self.pair.a else self.pair.a

    @property
    def reverse(self) -> "Direction":
        return Direction(self.pair, self.lacks)

    @property
    def tape(self) -> Tape:
        return self.pair.events.tape

    @property
    def unmatched(self) -> int:
        """How many ticks of the vendor that `has` are missing from the other, in doubt, or without a key."""
        without_key = self.pair.events.without_key(self.pair.code_of(self.has))
        return self.pair.only_count(self.has) + self.pair.ambiguous_count(self.has) + without_key

    @property
    def suffix(self) -> str:
        """The ending, `_a` or `_b`, of the columns of the vendor that `has` in the pair's matches."""
        return "_a" if self.has == self.pair.a else "_b"

    def skew_ns(self, share: float = 0.5) -> int:
        """A quantile of the stamps of the vendor that `has`, minus the other's. The default is the median."""
        if self.has == self.pair.b:
            return self.pair.skews.quantile(share) or 0
        return -(self.pair.skews.quantile(round(1 - share, 6)) or 0)

    @property
    def skew_spread_ns(self) -> int:
        """From the 1st percentile of the skews to the 99th."""
        return self.skew_ns(0.99) - self.skew_ns(0.01)


def all_directions(run: Run) -> list[Direction]:
    """Both directions of every pair whose skew is measured."""
    return [Direction(pair, has) for pair in matching.pairs(run).values() if pair.has_skew for has in (pair.b, pair.a)]


def blocks_of(tape: Tape, vendor: str) -> list[Block]:
    return [block for each in tape.inputs_of(vendor) for block in each.blocks if len(block)]


def positions_in(block: Block, refs: Array) -> Array:
    """Where those of the sorted `refs` that lie in a block are in it."""
    low, high = refs.searchsorted([block.start, block.start + len(block)])
    return refs[low:high] - block.start


def duplicate_refs(run: Run) -> Array:
    """All vendors' ticks that repeat an event, sorted."""
    parts = [spooled.read() for spooled in matching.matched_events(run).duplicates.refs]
    return np.sort(np.concatenate([np.zeros(0, np.int64), *parts]))


def marks_of(run: Run, direction: Direction) -> Marks:
    """The marks of the vendor that `has`, before any rule is applied. Get them through `run.once`."""
    tape, pair = run.tape, direction.pair
    marks = np.zeros(tape.ticks, np.uint8)  # All MATCHED, which spares most runs a pass over the matches.
    if pair.events.without_key(pair.code_of(direction.has)):
        marks[:] = UNKEYED
        for batch in pair.matches():
            marks[batch["ref" + direction.suffix]] = MATCHED
    for repeats in pair.events.duplicates.refs:
        marks[repeats.read()] = IGNORED
    for batch in pair.ambiguous(direction.has) if pair.ambiguous_count(direction.has) else ():
        marks[batch["ref"]] = IN_DOUBT
    for batch in pair.only(direction.has) if pair.only_count(direction.has) else ():
        marks[batch["ref"]] = MISSING
    is_foreign = ~(tape.lanes_of(direction.has) & tape.lanes.is_compared) & (tape.lanes.ticks > 0)
    found = {}
    for block in blocks_of(tape, direction.has):
        own = marks[block.start : block.start + len(block)].copy()
        if is_foreign[tape.lanes.input == block.input].any():
            own[is_foreign.take(block.lanes.read())] = IGNORED
        if block.corrections is not None:
            own[is_notice(block.corrections.read())] = IGNORED
        found[block] = tape.spool.put(own)
    return found


def refs_marked(marks: Marks, *wanted: int) -> Iterator[Array]:
    """The references of the ticks with any of these marks, in row order, a block at a time."""
    return (np.flatnonzero(np.isin(own.read(), wanted, kind="sort")) + block.start for block, own in marks.items())


def in_time_order(run: Run, vendor: str) -> Iterator[tuple[Block, slice]]:
    """The vendor's blocks, each with the slice that puts its ticks in the order in which they were sent."""
    tape, lanes = run.tape, run.tape.lanes
    starts_ns = np.full(len(tape.inputs), np.iinfo(np.int64).max)
    np.minimum.at(starts_ns, lanes.input, lanes.lowest_ns)
    for position in np.argsort(starts_ns, kind="stable").tolist():
        if vendor in tape.inputs[position].vendors:
            order = slice(None, None, -1 if run.once(arrangements)[position].newest_first else 1)
            yield from ((block, order) for block in tape.inputs[position].blocks[order] if len(block))


def streams_of(run: Run) -> Array:
    """Each lane's stream: ticks of which each replaces the last, so a symbol's ticks, or one venue's quotes in it."""
    tape, lanes = run.tape, run.tape.lanes
    has_venue_quotes = np.array(
        [is_quotes(each.plan.roles) and each.plan.quotes_of != "market" for each in tape.inputs]
    )
    venues = lanes.venue.codes * has_venue_quotes[lanes.input]
    return np.unique(lanes.series.astype(np.int64) << 32 | venues, return_inverse=True)[1].astype(np.int32)


def is_quotes(roles: Mapping[str, object]) -> bool:
    return "bid" in roles or "ask" in roles


def noun_of(tape: Tape, vendor: str) -> str:
    """What messages call the vendor's rows: `quote` or `tick`."""
    return "quote" if any(is_quotes(each.plan.roles) for each in tape.inputs_of(vendor)) else "tick"


def ticks_by_name(tape: Tape, vendor: str, names: Categorical) -> Array:
    """The vendor's ticks in each of the tape's symbols, or venues."""
    return np.bincount(names.codes, tape.lanes.ticks * tape.lanes_of(vendor), minlength=len(names.names))
