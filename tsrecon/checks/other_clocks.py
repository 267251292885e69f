"""Any tick's stamp on one kind of clock, be that the audited one or another of its file's."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tsrecon.checks.precision.grid import Grid
from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import SpooledArray
from tsrecon.errors import FeedError
from tsrecon.stamps.bounds import LOWEST_NS
from tsrecon.stamps.text import SECOND_NS
from tsrecon.tape import Block, Input, Tape
from tsrecon.tape.reading import read_other_clock
from tsrecon.tape.run import Run

if TYPE_CHECKING:
    import polars as pl

NO_STAMP = LOWEST_NS
_SLAB_BITS = 24
"""Stamps are kept by reference in slabs of this many bits, so that a look-up needs no sorting."""
_STAMPS_FOR_A_STEP = 1_000
"""Sampled from each block. A finer stamp among far fewer would show a finer step."""


@dataclass(frozen=True, eq=False)
class ClockStamps:
    """`steps_ns` has the step, up to a second, of each vendor that has a stamp on this clock."""

    tape: Tape
    capture: str
    steps_ns: dict[str, int]
    _slabs: dict[int, SpooledArray]

    def take(self, refs: Array) -> Array:
        """The stamps of some ticks, with `NO_STAMP` where a tick has none."""
        refs = refs.astype(np.int64, copy=False)
        first, last = (int(ref) >> _SLAB_BITS for ref in (refs.min(), refs.max())) if len(refs) else (0, -1)
        if first == last and first in self._slabs:
            return self._slabs[first].view().take(refs - (first << _SLAB_BITS) if first else refs)
        stamps, slabs = np.full(len(refs), NO_STAMP), (refs >> _SLAB_BITS).astype(np.uint8)
        for slab in self._slabs.keys() & range(first, last + 1):
            rows = np.flatnonzero(slabs == slab)
            stamps[rows] = self._slabs[slab].view().take(refs[rows] - (slab << _SLAB_BITS))
        return stamps

    def as_written(self, refs: Array) -> "pl.Series":
        """The same stamps as their files write them."""
        import polars as pl

        parts, places = [pl.Series(dtype=pl.String)], [np.zeros(0, np.int64)]
        for block, positions, where in self.tape.locate(refs):
            clock = self.tape.inputs[block.input].plan.clock_taken_at(self.capture)
            assert clock
            parts.append(block.cells([clock.column], positions)[0].series())
            places.append(where)
        return pl.concat(parts).gather(np.argsort(np.concatenate(places)))


def stamps_on(run: Run, capture: str) -> ClockStamps:
    """Every tick's stamp on the clock that is taken at one point. Get it through `run.once`."""
    tape, size = run.tape, 1 << _SLAB_BITS
    steps_ns: dict[str, int] = {}
    slabs: dict[int, SpooledArray] = {}
    filling: dict[int, Array] = {}
    for block, ns in (each for input in tape.inputs for each in _stamps_of(tape, input, capture)):
        _narrow_steps(tape, block, ns, steps_ns)
        for slab in range(block.start // size, (block.start + len(ns) - 1) // size + 1):
            if slab not in filling:
                slabs |= {done: tape.spool.put(stamps) for done, stamps in filling.items()}
                filling = {slab: np.full(min(size, tape.ticks - slab * size), NO_STAMP)}
            start, stop = max(block.start, slab * size), min(block.start + len(ns), (slab + 1) * size)
            filling[slab][start - slab * size : stop - slab * size] = ns[start - block.start : stop - block.start]
    slabs |= {done: tape.spool.put(stamps) for done, stamps in filling.items()}
    return ClockStamps(tape, capture, steps_ns, slabs)


def _stamps_of(tape: Tape, input: Input, capture: str) -> Iterator[tuple[Block, Array]]:
    clock = input.plan.clock_taken_at(capture)
    if clock is input.plan.clock:
        yield from ((block, block.ns.read()) for block in input.blocks if len(block))
    elif clock:
        # Feed health says why a second clock cannot be read.
        with suppress(FeedError):
            for block, ns, has_stamp in read_other_clock(tape, input, clock):
                yield block, ns if has_stamp.all() else np.where(has_stamp, ns, NO_STAMP)


def step_within_second(ns: Array, so_far_ns: int = SECOND_NS) -> int:
    """The step, up to a second, of a clock whose precision is not audited: the greatest divisor of its stamps.

    `so_far_ns` is the result for its earlier stamps.
    """
    if so_far_ns == 1:
        return 1
    return int(np.gcd.reduce(ns[~Grid(so_far_ns).holds(ns)] % SECOND_NS, initial=so_far_ns))


def _narrow_steps(tape: Tape, block: Block, ns: Array, steps_ns: dict[str, int]) -> None:
    """Bring each vendor's step up to date with a sample of a block's stamps."""
    rows = np.arange(0, len(ns), len(ns) // _STAMPS_FOR_A_STEP + 1)
    rows = rows[ns[rows] != NO_STAMP]
    codes = tape.lanes.vendor.codes[block.lanes.take(rows)]
    for code in np.unique(codes).tolist():
        vendor = tape.vendors[code]
        steps_ns[vendor] = step_within_second(ns[rows[codes == code]], steps_ns.get(vendor, SECOND_NS))
