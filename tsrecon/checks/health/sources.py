"""The sources that feed health reports on: the values of a `source` column, or else the vendors.

Only those seen last, by their stamps, are kept and named. The others are counted by their hashes, so a million
spoofed sources cost one more pass over a column.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsrecon.checks.order.strays import Strays, is_among
from tsrecon.engine.dictionary import Dictionary
from tsrecon.engine.kernels import Array
from tsrecon.engine.ranked import distinct_count
from tsrecon.engine.spool import SpooledArray
from tsrecon.engine.workers import each, in_order
from tsrecon.feeds.cells import Cells
from tsrecon.stamps.bounds import HIGHEST_NS, LOWEST_NS
from tsrecon.tape import Block, Tape

_REF = 2
"""The column of the reference in what `_latest` gives."""
_HASHES_AT_ONCE = 20_000_000
"""More are counted in several passes, to bound the memory."""


@dataclass(frozen=True, eq=False)
class Sources:
    """A source's *slot* is its position in `names`, and −1 stands for all that were evicted.

    `ticks`, `first_ns` and `last_ns` are by slot and vendor. A tick with a stray stamp is counted, but has no time.
    """

    tape: Tape
    strays: Strays
    names: tuple[str, ...]
    evicted: int
    ticks: Array
    first_ns: Array
    last_ns: Array
    _hashes: Array
    _slots: dict[Block, SpooledArray]

    def slots(self, block: Block) -> Array:
        """The slot of each of a block's ticks."""
        if block in self._slots:
            return self._slots[block].read()
        vendors = self.tape.inputs[block.input].vendors
        if len(vendors) == 1:
            return np.full(len(block), self._vendor_slots[self.tape.vendors.index(vendors[0])])
        return self.slots_of_rows(block, None, block.lanes.read())

    def timed_slots(self, block: Block) -> Array:
        """The same for whatever goes by time, with −1 for a tick that has a stray stamp."""
        if not len(self.strays.refs):
            return self.slots(block)
        return np.where(is_among(block, self.strays.refs), np.int32(-1), self.slots(block))

    def slots_of_rows(self, block: Block, rows: Array | None, lanes: Array) -> Array:
        """The slots of some rows of a block's chunk, whether they are ticks or not."""
        if "source" in self.tape.inputs[block.input].plan.roles:
            return _look_up(self._hashes, _source_hashes(self.tape, block, rows, lanes))
        return self._vendor_slots[self.tape.lanes.vendor.codes].take(lanes)

    @cached_property
    def _vendor_slots(self) -> Array:
        return _look_up(self._hashes, Cells.of(self.tape.vendors).hashes())

    def vendors(self, slot: int) -> tuple[str, ...]:
        return tuple(self.tape.vendors[code] for code in np.flatnonzero(self.ticks[slot]))

    def slots_of(self, vendor: str) -> list[int]:
        return np.flatnonzero(self.ticks[:, self.tape.vendors.index(vendor)]).tolist()

    def span_ns(self, slot: int) -> tuple[int, int] | None:
        """A source's first and last stamp, or None if all are strays."""
        first_ns, last_ns = int(self.first_ns[slot].min()), int(self.last_ns[slot].max())
        return (first_ns, last_ns) if first_ns <= last_ns else None


def find_sources(strays: Strays, most: int) -> Sources:
    """The `most` sources that were seen last, with their ticks and spans."""
    tape, lanes = strays.tape, strays.tape.lanes
    has_column = np.array(["source" in each.plan.roles for each in tape.inputs])
    named = [block for block in tape.blocks if has_column[block.input]]
    plain = np.flatnonzero(~has_column[lanes.input] & (lanes.ticks > 0))
    vendor_hashes = Cells.of(tape.vendors).hashes()[lanes.vendor.codes[plain]]

    def stamps(block: Block, for_strays: int) -> Array:
        return np.where(is_among(block, strays.refs), for_strays, block.ns.read())

    def scan(block: Block) -> tuple[SpooledArray, SpooledArray, Array]:
        hashes = _source_hashes(tape, block, block.all_chunk_rows(), block.lanes.read())
        distinct, latest = _latest(hashes, stamps(block, LOWEST_NS), np.arange(len(block)) + block.start, most)
        return tape.spool.put(hashes), tape.spool.put(distinct), latest

    scans = each("Finding sources", scan, named)
    distinct, latest = _latest(vendor_hashes, strays.highest_ns[plain], plain - len(lanes), most)
    latest = np.concatenate([latest, *(scan[2] for scan in scans)])
    hashes, ns, refs = latest[latest[:, _REF].argsort()].T.copy()
    hashes, _, refs = _latest(hashes, ns, refs, most)[1].T
    names = np.array(_names(tape, refs), object)
    order = np.argsort(names, kind="stable")
    hashes = hashes[order]

    ticks = np.zeros((len(hashes) + 1, len(tape.vendors)), np.int64)
    first_ns, last_ns = np.full(ticks.shape, HIGHEST_NS), np.full(ticks.shape, LOWEST_NS)

    def tally(slots: Array, vendors: Array, counts: Array | int, lowest_ns: Array, highest_ns: Array) -> None:
        cells = slots.astype(np.int64) * len(tape.vendors) + vendors
        np.add.at(ticks.ravel(), cells, counts)
        np.minimum.at(first_ns.ravel(), cells, lowest_ns)
        np.maximum.at(last_ns.ravel(), cells, highest_ns)

    facts = (lanes.vendor.codes, lanes.ticks, strays.lowest_ns, strays.highest_ns)
    tally(_look_up(hashes, vendor_hashes), *(column[plain] for column in facts))
    spooled = {}
    for block, slots in zip(named, in_order(lambda scan: _look_up(hashes, scan[0].read()), scans), strict=True):
        tally(slots, lanes.vendor.codes[block.lanes.read()], 1, stamps(block, HIGHEST_NS), stamps(block, LOWEST_NS))
        spooled[block] = tape.spool.put(slots)
    evicted = _count_distinct([SpooledArray(distinct), *(scan[1] for scan in scans)]) - len(hashes)
    return Sources(
        tape=tape,
        strays=strays,
        names=tuple(names[order]),
        evicted=evicted,
        ticks=ticks[:-1],
        first_ns=first_ns[:-1],
        last_ns=last_ns[:-1],
        _hashes=hashes,
        _slots=spooled,
    )


def _source_hashes(tape: Tape, block: Block, rows: Array | None, lanes: Array) -> Array:
    cells = block.chunk.cells([tape.inputs[block.input].plan.roles["source"]], rows)[0]
    hashes, is_empty = cells.hashes(), cells.starts == cells.ends
    hashes[is_empty] = Cells.of(tape.vendors).hashes()[tape.lanes.vendor.codes[lanes[is_empty]]]
    return hashes


def _latest(hashes: Array, ns: Array, refs: Array, most: int) -> tuple[Array, Array]:
    """The distinct hashes, and (hash, stamp, reference) for the last sight of the `most` that were seen last."""
    codes, first_rows = Dictionary().encode(hashes)
    last_ns, last_rows = np.full(len(first_rows), LOWEST_NS), np.zeros(len(first_rows), np.int64)
    np.maximum.at(last_ns, codes, ns)
    rows = np.flatnonzero(ns == last_ns[codes])
    np.maximum.at(last_rows, codes[rows], rows)
    rows = last_rows[np.lexsort((last_rows, last_ns))[-most:]]
    return hashes[first_rows], np.column_stack([hashes[rows], ns[rows], refs[rows]])


def _names(tape: Tape, refs: Array) -> list[str]:
    """The sources' names. A negative reference counts lanes from the end, and stands for that lane's vendor."""
    lanes, texts = refs + len(tape.lanes), np.full(len(refs), "", object)
    for block, positions, places in tape.locate(refs):
        lanes[places] = block.lanes.take(positions)
        texts[places] = block.cells([tape.inputs[block.input].plan.roles["source"]], positions)[0].texts()
    return [text or vendor for text, vendor in zip(texts, tape.lanes.vendor.texts(lanes), strict=True)]


def _look_up(known: Array, hashes: Array) -> Array:
    """Each hash's position among the known ones, or −1."""
    order = np.argsort(known).astype(np.int32)
    slots = order[known[order].searchsorted(hashes).clip(max=len(known) - 1)]
    return np.where(known[slots] == hashes, slots, np.int32(-1))


def _count_distinct(parts: list[SpooledArray]) -> int:
    shares, count = 1 + sum(map(len, parts)) // _HASHES_AT_ONCE, 0
    for share in range(shares):
        in_share = [hashes[hashes % shares == share] for hashes in (part.read() for part in parts)]
        count += distinct_count(np.concatenate(in_share))
    return count
