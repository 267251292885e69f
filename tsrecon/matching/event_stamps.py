"""The venue's own stamps, which name an event together with its contents."""

import numpy as np

from tsrecon.engine.spool import SpooledArray, repeated
from tsrecon.errors import FeedError
from tsrecon.feeds.parse.decimals import NO_NUMBER
from tsrecon.stamps.text import SECOND_NS
from tsrecon.tape import Block, Tape
from tsrecon.tape.reading import read_other_clock


class EventClocks:
    """The venue's stamps of some vendors' ticks, by block. NO_NUMBER stands where there is none."""

    def __init__(self, tape: Tape, vendors: set[str]) -> None:
        self._tape = tape
        self._stamps: dict[Block, SpooledArray] = {}
        for input in tape.inputs:
            clock = input.plan.clock_taken_at("event")
            if clock is None or vendors.isdisjoint(input.vendors):
                continue
            if clock is input.plan.clock:
                self._stamps |= {block: block.ns for block in input.blocks}
                continue
            try:
                for block, ns, has_stamp in read_other_clock(tape, input, clock):
                    self._stamps[block] = tape.spool.put(np.where(has_stamp, ns, NO_NUMBER))
            except FeedError:
                continue  # Feed health says why that clock cannot be read, and contents can still match.

    def __call__(self, block: Block) -> SpooledArray:
        return self._stamps[block] if block in self._stamps else repeated(NO_NUMBER, len(block))

    def step_ns(self, vendor: str) -> int:
        """The largest power of ten, up to a second, that divides every one of its stamps."""
        step_ns, lanes = SECOND_NS, self._tape.lanes_of(vendor)
        for block in (block for each in self._tape.inputs_of(vendor) for block in each.blocks):
            if step_ns > 1:
                stamps = self(block).read()
                stamps = stamps[lanes[block.lanes.read()] & (stamps != NO_NUMBER)]
                while len(stamps := stamps[stamps % step_ns != 0]):
                    step_ns //= 10
        return step_ns
