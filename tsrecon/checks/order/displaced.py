"""Check the order of a *displaced* receive clock.

Where one vendor has no receive clock, the others are audited on a clock that it has too. Their receive clocks must
still be in order.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from tsrecon.errors import FeedError
from tsrecon.stamps.bounds import HIGHEST_NS, LOWEST_NS
from tsrecon.tape import Input, Tape
from tsrecon.tape.reading import read_other_clock
from tsrecon.tape.run import Run


def is_displaced(input: Input) -> bool:
    own = input.plan.clocks[0]
    return own.capture == "receive" and own.column != input.plan.clock.column


def as_received(run: Run) -> Run:
    """A run of the same ticks, stamped by the displaced receive clocks. Get it through `run.once`."""
    tape = run.tape
    lowest_ns, highest_ns = tape.lanes.lowest_ns.copy(), tape.lanes.highest_ns.copy()
    inputs = list(tape.inputs)
    for position in (at for at, each in enumerate(inputs) if is_displaced(each)):
        # Feed health says why a second clock cannot be read.
        with suppress(FeedError):
            inputs[position] = _on_receive_clock(tape, inputs[position])
        own = tape.lanes.input == position
        lowest_ns[own], highest_ns[own] = HIGHEST_NS, LOWEST_NS
        for block in inputs[position].blocks:
            np.minimum.at(lowest_ns, block.lanes.read(), block.ns.read())
            np.maximum.at(highest_ns, block.lanes.read(), block.ns.read())
    lanes = replace(tape.lanes, lowest_ns=lowest_ns, highest_ns=highest_ns)
    return Run(replace(tape, inputs=tuple(inputs), lanes=lanes), match=run.match)


def _on_receive_clock(tape: Tape, input: Input) -> Input:
    """The input with its receive stamps. A tick that has none takes that of the one before, so it is never late."""
    clock, restamped = input.plan.clocks[0], {}
    for block, ns, has_stamp in read_other_clock(tape, input, clock):
        if not has_stamp.any():
            return input
        latest = np.maximum.accumulate(np.where(has_stamp, np.arange(len(ns)), has_stamp.argmax()))
        restamped[block] = replace(block, ns=tape.spool.put(ns[latest]))
    blocks = tuple(restamped.get(block, block) for block in input.blocks)
    return replace(input, plan=replace(input.plan, clock=clock), blocks=blocks)
