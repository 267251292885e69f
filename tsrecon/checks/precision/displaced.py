"""The precision of a vendor's usual clock, where another of its clocks is audited only to match the other vendors'.

Without this, adding a vendor that lacks that clock could lift a shortfall.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from tsrecon.checks.precision.delivered import NANOSECONDS, VendorPrecision, measure_precision
from tsrecon.checks.precision.ticks import Part, narrowed, split_by_vendor, whole_part
from tsrecon.engine.spool import repeated
from tsrecon.errors import FeedError
from tsrecon.tape import Input, Tape
from tsrecon.tape.reading import read_other_clock
from tsrecon.tape.run import Run


def displaced_precision(run: Run, vendor: str) -> VendorPrecision | None:
    """None if the vendor's usual clock is the audited one, or cannot be read. Get it through `run.once`."""
    tape, inputs = run.tape, run.tape.inputs_of(vendor)
    if not any(map(_is_displaced, inputs)):
        return None
    parts = [part for each in inputs for part in _on_usual_clock(tape, each)]
    ticks = split_by_vendor(tape, parts)[tape.vendors.index(vendor)]
    return measure_precision(ticks) if ticks.count else None


def _is_displaced(input: Input) -> bool:
    """A plan lists first the clock that would be audited if its file stood alone, or that the user named."""
    return input.plan.clocks[0].column != input.plan.clock.column


def _on_usual_clock(tape: Tape, input: Input) -> Iterator[Part]:
    """The ticks that have a stamp on it. How those are written is not kept, so they are judged by their values."""
    if not _is_displaced(input):
        yield from (whole_part(block) for block in input.blocks if len(block))
        return
    # Feed health says why a second clock cannot be read.
    with suppress(FeedError):
        for block, ns, has_stamp in read_other_clock(tape, input, input.plan.clocks[0]):
            part = Part(block, None, tape.spool.put(ns), block.lanes, repeated(NANOSECONDS, len(ns), np.uint8))
            if has_stamp.any():
                yield part if has_stamp.all() else narrowed(tape, part, has_stamp)
