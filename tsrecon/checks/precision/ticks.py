"""One vendor's ticks in the order of its files: all of them, a sample of them, or a tally."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsrecon.engine.kernels import Array, at, inlined, kernel
from tsrecon.engine.ranked import distinct
from tsrecon.engine.spool import SpooledArray
from tsrecon.stamps.bounds import LOWEST_NS
from tsrecon.tape import Block, Tape
from tsrecon.tape.rows import Batch, Listing, tick_listing

TICKS, CHANGES, DIVISOR, _LAST_NS = range(4)
"""The columns of a tally. CHANGES counts the stamps that differ from the one before, and DIVISOR divides them all."""

_SAMPLE_TICKS = 20_000
"""Enough to give each hundredth of a feed 200 ticks."""
_CONSECUTIVE_ROWS = 50
"""Rows are sampled this many at a time, so that their gaps and ties show."""
_TIED_SHARE = 0.1
"""Snapshots of one symbol never tie, so this share of ties rules them out."""


@dataclass(frozen=True, eq=False)
class Part:
    """A vendor's ticks in one block. `rows` are their positions in it, or None if they are all its ticks."""

    block: Block
    rows: SpooledArray | None
    ns: SpooledArray
    lanes: SpooledArray
    tiers: SpooledArray

    def __len__(self) -> int:
        return len(self.ns)

    @property
    def in_block(self) -> Array | slice:
        return slice(None) if self.rows is None else self.rows.read()

    def refs(self, is_wanted: Array) -> Array:
        rows = np.flatnonzero(is_wanted)
        return self.block.start + (rows if self.rows is None else self.rows.take(rows))


PerTick = Callable[[Part], Array]
"""Gives a value for each tick of a part."""


@dataclass(frozen=True)
class RowSample:
    """Stamps and their lanes, in row order. It `is_whole` if no row was skipped."""

    ns: Array
    lanes: Array
    is_whole: bool

    @cached_property
    def stamps(self) -> Array:
        """The distinct ones, in rising order."""
        return distinct(self.ns)

    @cached_property
    def by_lane(self) -> "RowSample":
        return self.where(np.argsort(self.lanes, kind="stable"))

    def where(self, rows: Array) -> "RowSample":
        return RowSample(self.ns[rows], self.lanes[rows], self.is_whole)

    def has_ties(self) -> bool:
        """Whether one symbol's ticks often share a stamp, as those of a busy feed on a coarse clock do."""
        is_tied = (np.diff(self.by_lane.ns) == 0) & (np.diff(self.by_lane.lanes) == 0)
        return bool(np.count_nonzero(is_tied) > _TIED_SHARE * len(self.ns))


@dataclass(frozen=True, eq=False)
class VendorTicks:
    tape: Tape
    vendor: str
    parts: tuple[Part, ...]

    @cached_property
    def count(self) -> int:
        return sum(map(len, self.parts))

    @cached_property
    def sample(self) -> RowSample:
        """From all over the vendor's files."""
        return self.sampled()

    def sampled(
        self, is_wanted: PerTick | None = None, *, size: int = _SAMPLE_TICKS, consecutive: int = _CONSECUTIVE_ROWS
    ) -> RowSample:
        """About `size` ticks, of which only the wanted ones are kept."""
        stride = max(self.count // size, 1)
        stamps, lanes = [np.zeros(0, np.int64)], [np.zeros(0, np.int32)]
        for part in self.parts:
            rows = (np.arange(0, len(part), stride * consecutive)[:, None] + np.arange(consecutive)).ravel()
            rows = rows[rows < len(part)]
            if is_wanted:
                rows = rows[is_wanted(part)[rows]]
            stamps.append(part.ns.take(rows))
            lanes.append(part.lanes.take(rows))
        return RowSample(np.concatenate(stamps), np.concatenate(lanes), is_whole=stride == 1)

    def tally(self, cell_count: int, cells: PerTick) -> Array:
        """The TICKS, CHANGES and DIVISOR of each cell, where `cells` puts every tick in one."""
        totals = np.zeros((cell_count, 4), np.int64)
        for part in self.parts:
            _tally(len(part), part.ns.read(), cells(part).astype(np.int32, copy=False), totals)
        return totals[:, :_LAST_NS]

    def listing(self, is_wanted: PerTick, count: int | None = None) -> Listing:
        """The wanted ticks. They are counted here unless their `count` is given."""

        def batches() -> Iterator[Batch]:
            return ({"ref": part.refs(is_wanted(part))} for part in self.parts)

        if count is None:
            count = sum(len(batch["ref"]) for batch in batches())
        return tick_listing(self.tape, count, batches)


def whole_part(block: Block) -> Part:
    return Part(block, None, block.ns, block.lanes, block.tiers)


def split_by_vendor(tape: Tape, parts: Iterable[Part]) -> list[VendorTicks]:
    """Every vendor's ticks among these, by its code."""
    by_vendor: dict[str, list[Part]] = {vendor: [] for vendor in tape.vendors}
    for part in parts:
        vendors = tape.inputs[part.block.input].vendors
        if len(vendors) == 1:
            by_vendor[vendors[0]].append(part)
            continue
        codes = tape.lanes.vendor.codes[part.lanes.read()]
        for code in np.flatnonzero(np.bincount(codes)):
            by_vendor[tape.vendors[code]].append(narrowed(tape, part, codes == code))
    return [VendorTicks(tape, vendor, tuple(own)) for vendor, own in by_vendor.items()]


def narrowed(tape: Tape, part: Part, is_kept: Array) -> Part:
    """Some of a part's ticks, as a part of their own."""
    rows = np.flatnonzero(is_kept)
    in_block = rows if part.rows is None else part.rows.take(rows)
    columns = (in_block, part.ns.take(rows), part.lanes.take(rows), part.tiers.take(rows))
    return Part(part.block, *map(tape.spool.put_narrow, columns))


@kernel
def _tally(count: int, ns: Array, cells: Array, totals: Array) -> None:
    for row in range(count):
        stamp_ns, cell = at(ns, row), at(cells, row)
        last_ns, divisor = totals[cell, _LAST_NS], totals[cell, DIVISOR]
        totals[cell, TICKS] += 1
        totals[cell, CHANGES] += stamp_ns != last_ns
        totals[cell, _LAST_NS] = stamp_ns
        if divisor == 1:
            continue
        # The last stamp is a multiple of the divisor, and the small gap from it is quicker to divide.
        if divisor == 0 or stamp_ns | last_ns < 0 or (stamp_ns - last_ns) % divisor != 0:
            totals[cell, DIVISOR] = _common_divisor(divisor, stamp_ns)


@inlined
def _common_divisor(divisor: int, ns: int) -> int:
    # The lowest int64 has no negative. 2**62 has the same divisors with any other stamp.
    rest = abs(ns) if ns != LOWEST_NS else 2**62
    while rest:
        divisor, rest = rest, divisor % rest
    return divisor
