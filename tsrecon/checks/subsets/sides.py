"""One vendor's ticks, each marked with whether one other vendor has its event."""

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

MATCHED, MISSING, UNDECIDED, EXCUSED, IGNORED, UNKEYED = range(6)
"""An EXCUSED event is one that the other lacks and did not owe. Repeats and other vendors' ticks are IGNORED.
An UNKEYED tick took no part in matching, and an UNDECIDED one is what the report counts as ambiguous."""
UNMATCHED = (MISSING, UNDECIDED, UNKEYED)

Marks = Mapping[Block, SpooledArray]
"""One of those for each tick, in the blocks that hold any of the vendor's."""


class Side(NamedTuple):
    """The events that the vendor `has` has, held against the other of a pair."""

    pair: Pair
    has: str

    @property
    def lacks(self) -> str:
        return self.pair.b if self.has == self.pair.a else self.pair.a

    @property
    def reverse(self) -> "Side":
        return Side(self.pair, self.lacks)

    @property
    def tape(self) -> Tape:
        return self.pair.events.tape

    @property
    def unmatched(self) -> int:
        without_key = self.pair.events.without_key(self.pair.code_of(self.has))
        return self.pair.only_count(self.has) + self.pair.ambiguous_count(self.has) + without_key

    @property
    def suffix(self) -> str:
        """How this vendor's columns end in the pair's matches."""
        return "_a" if self.has == self.pair.a else "_b"

    def lead_ns(self, share: float = 0.5) -> int:
        """A quantile of this vendor's stamps minus the other's."""
        skews = self.pair.skews
        return skews.quantile(share) or 0 if self.has == self.pair.b else -(skews.quantile(round(1 - share, 6)) or 0)


def all_sides(run: Run) -> list[Side]:
    """Both sides of every pair whose skew is measured."""
    return [Side(pair, has) for pair in matching.pairs(run).values() if pair.has_skew for has in (pair.b, pair.a)]


def blocks_of(tape: Tape, vendor: str) -> list[Block]:
    return [block for each in tape.inputs_of(vendor) for block in each.blocks if len(block)]


def marks_of(run: Run, side: Side) -> Marks:
    """As matching left them. Get it through `run.once`."""
    tape, pair = run.tape, side.pair
    marks = np.zeros(tape.ticks, np.uint8)
    if pair.events.without_key(pair.code_of(side.has)):
        marks[:] = UNKEYED
        for batch in pair.matches():
            marks[batch["ref" + side.suffix]] = MATCHED
    for repeats in pair.events.duplicates.refs:
        marks[repeats.read()] = IGNORED
    for batch in pair.ambiguous(side.has) if pair.ambiguous_count(side.has) else ():
        marks[batch["ref"]] = UNDECIDED
    for batch in pair.only(side.has) if pair.only_count(side.has) else ():
        marks[batch["ref"]] = MISSING
    is_foreign = ~(tape.lanes_of(side.has) & tape.lanes.is_compared) & (tape.lanes.ticks > 0)
    found = {}
    for block in blocks_of(tape, side.has):
        own = marks[block.start : block.start + len(block)].copy()
        if is_foreign[tape.lanes.input == block.input].any():
            own[is_foreign.take(block.lanes.read())] = IGNORED
        if block.corrections is not None:
            own[is_notice(block.corrections.read())] = IGNORED
        found[block] = tape.spool.put(own)
    return found


def refs_marked(marks: Marks, *wanted: int) -> Iterator[Array]:
    """In row order, a block at a time."""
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
    """Each lane's *stream*, in which each tick replaces the last: a symbol's ticks, or one venue's quotes in it."""
    tape, lanes = run.tape, run.tape.lanes
    has_venue_quotes = np.array(
        [is_quotes(each.plan.roles) and each.plan.quotes_of != "market" for each in tape.inputs]
    )
    venues = lanes.venue.codes * has_venue_quotes[lanes.input]
    return np.unique(lanes.series.astype(np.int64) << 32 | venues, return_inverse=True)[1].astype(np.int32)


def is_quotes(roles: Mapping[str, object]) -> bool:
    return "bid" in roles or "ask" in roles


def noun_of(tape: Tape, vendor: str) -> str:
    """What the vendor's feed holds."""
    return "quote" if any(is_quotes(each.plan.roles) for each in tape.inputs_of(vendor)) else "tick"


def ticks_by_name(tape: Tape, vendor: str, names: Categorical) -> Array:
    """The vendor's ticks in each of the tape's symbols, or venues."""
    return np.bincount(names.codes, tape.lanes.ticks * tape.lanes_of(vendor), minlength=len(names.names))
