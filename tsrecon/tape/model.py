"""The tape and its parts: each input's blocks of ticks, and the lanes that group them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tsrecon.engine.categorical import Categorical
from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import Spool, SpooledArray
from tsrecon.feeds import kinds
from tsrecon.feeds.cells import Cells, read_only
from tsrecon.feeds.column_names import AMOUNT_ROLES, QUOTE_ROLES
from tsrecon.feeds.formats.table import Chunk
from tsrecon.feeds.parse.chunk_stamps import ChunkStamps
from tsrecon.feeds.parse.corrections import REGULAR
from tsrecon.feeds.plan import Clock, Plan


@dataclass(frozen=True, eq=False)
class Block:
    """The accepted rows of one chunk, in row order. `rows` gives their positions in it, or is None if all are accepted.

    `tiers` are the written ones. Keys are as `keys.fingerprints` gives them. `amounts` has those of `AMOUNT_ROLES` that
    the input has, as `decimals` packs them. `left_out` has a row of (position, status, lane) for each data row that is
    not a tick. `corrections` are as `parse_corrections` gives them, or None if the input marks none.
    `other_stamps` has the second clock's stamps for the whole chunk, not yet resolved; see `read_other_clock`.
    """

    input: int
    chunk: Chunk
    first_line: int
    start: int
    rows: SpooledArray | None
    ns: SpooledArray
    lanes: SpooledArray
    tiers: SpooledArray
    keys: tuple[SpooledArray, SpooledArray] | None
    amounts: Mapping[str, SpooledArray]
    corrections: SpooledArray | None
    left_out: SpooledArray
    other_stamps: Mapping[Clock, ChunkStamps]

    def __len__(self) -> int:
        return len(self.ns)

    def chunk_rows(self, positions: Array) -> Array:
        """Where the ticks at these positions of the block are in its chunk."""
        return positions if self.rows is None else self.rows.take(positions)

    def all_chunk_rows(self) -> Array | None:
        """Where every tick of the block is in its chunk, or None if they are all the chunk's rows."""
        return None if self.rows is None else self.rows.read()

    def cells(self, columns: Sequence[int], positions: Array | None = None) -> list[Cells]:
        """Read any of the input's columns again, for the ticks at these positions or for all."""
        return self.chunk.cells(columns, self.all_chunk_rows() if positions is None else self.chunk_rows(positions))


@dataclass(frozen=True, eq=False)
class Lanes:
    """Facts by lane. `symbol` and `venue` are what matching uses, and the raw ones are what the file says.

    A lane whose rows were all left out has no ticks, and its lowest stamp is above its highest.
    `kind` is one of `feeds.kinds`, and is empty where the run need distinguish none. A lane `is_compared` unless it
    holds bars, or a kind that no other vendor sends.
    """

    input: Array
    vendor: Categorical
    symbol: Categorical
    raw_symbol: Categorical
    venue: Categorical
    raw_venue: Categorical
    ticks: Array
    lowest_ns: Array
    highest_ns: Array
    decimal_places: Mapping[str, Array]
    kind: Categorical
    is_compared: Array

    def __len__(self) -> int:
        return len(self.input)

    @cached_property
    def series(self) -> Array:
        """A number for each symbol and kind together: only ticks of one series can be one event.

        Where there is one kind, it is the symbol's code.
        """
        if len(self.kind.names) == 1:
            return self.symbol.codes
        pairs = self.symbol.codes.astype(np.int64) * len(self.kind.names) + self.kind.codes
        return np.unique(pairs, return_inverse=True)[1].astype(np.int32)

    @cached_property
    def has_own_volume(self) -> Array:
        """False for echoes, cancels and bars, whose sizes are those of trades that are counted elsewhere."""
        return ~np.isin(self.kind.names, kinds.ABOUT_OTHER_EVENTS)[self.kind.codes]


class LostKey(NamedTuple):
    """How many ticks lack a JSON key that the first records all have, and the line of the first of them."""

    ticks: int
    line: int


@dataclass(frozen=True, eq=False)
class Input:
    """One table as it was read.

    `left_out` counts the rows that are not ticks by (vendor, status), and `tally` counts all rows by status. `units`
    has, for each vendor whose unit changed, the units in the order of their first use. `lost_keys` are by column.
    It `is_live` unless the whole run is a snapshot, whose rows are then kept as ticks, for want of any others.
    """

    plan: Plan
    blocks: tuple[Block, ...]
    vendors: tuple[str, ...]
    left_out: Mapping[tuple[str, int], int]
    units: Mapping[str, Sequence[int]]
    tally: Array
    assumed_utc: int
    rounded: int
    unreadable_amounts: Mapping[str, int]
    lost_keys: Mapping[int, LostKey]
    is_live: bool

    @property
    def ticks(self) -> int:
        return sum(map(len, self.blocks))


@dataclass(frozen=True, eq=False)
class Tape:
    """All vendors' ticks. Its columns, in memory or in scratch files, live as long as anything refers to it."""

    inputs: tuple[Input, ...]
    lanes: Lanes
    spool: Spool

    @property
    def vendors(self) -> tuple[str, ...]:
        """The vendors' names, sorted. A vendor's code is its position here."""
        return self.lanes.vendor.names

    @property
    def is_recomputed(self) -> bool:
        """Whether it repeats a recorded run. Its settings are then taken as they were, even one that names nothing."""
        return any(each.plan.table.source.is_recomputed for each in self.inputs)

    @cached_property
    def blocks(self) -> tuple[Block, ...]:
        return tuple(block for each in self.inputs for block in each.blocks if len(block))

    @cached_property
    def ticks(self) -> int:
        return sum(map(len, self.blocks))

    @property
    def amount_columns(self) -> tuple[str, ...]:
        """The amounts that a table of these ticks shows: price and size, and a quote's four if any input has one."""
        has_quotes = any(role in each.plan.roles for each in self.inputs for role in QUOTE_ROLES)
        return tuple(role for role in AMOUNT_ROLES if has_quotes or role not in QUOTE_ROLES)

    @property
    def partial_vendors(self) -> tuple[str, ...]:
        """The vendors whose layouts hold only the market's best quotes, where another has every venue's."""
        quotes_of = {vendor: {each.plan.quotes_of for each in self.inputs_of(vendor)} for vendor in self.vendors}
        if not any("venue" in own for own in quotes_of.values()):
            return ()
        return tuple(vendor for vendor, own in quotes_of.items() if own == {"market"})

    def lanes_of(self, vendor: str) -> Array:
        """A read-only mask of the vendor's lanes that have ticks."""
        return self._lanes_by_vendor[self.vendors.index(vendor)]

    @cached_property
    def _lanes_by_vendor(self) -> Array:
        return read_only((self.lanes.vendor.codes == np.arange(len(self.vendors))[:, None]) & (self.lanes.ticks > 0))

    @cached_property
    def _ticks_by_vendor(self) -> list[int]:
        return [int(self.lanes.ticks[own].sum()) for own in self._lanes_by_vendor]

    def inputs_of(self, vendor: str) -> list[Input]:
        return [each for each in self.inputs if vendor in each.vendors]

    def ticks_of(self, vendor: str) -> int:
        return self._ticks_by_vendor[self.vendors.index(vendor)]

    def left_out_of(self, vendor: str) -> Counter[int]:
        """The vendor's rows that are not ticks, by status."""
        counts: Counter[int] = Counter()
        for each in self.inputs_of(vendor):
            counts.update({found: count for (name, found), count in each.left_out.items() if name == vendor})
        return counts

    def span_ns(self, vendor: str | None = None) -> tuple[int, int] | None:
        """The lowest and highest stamp of a vendor, or of all."""
        lanes = self.lanes.ticks > 0 if vendor is None else self.lanes_of(vendor)
        if not lanes.any():
            return None
        return int(self.lanes.lowest_ns[lanes].min()), int(self.lanes.highest_ns[lanes].max())

    def locate(self, refs: Array) -> Iterator[tuple[Block, Array, Array]]:
        """For each block that holds some of these ticks: their positions in it, and their positions in `refs`."""
        order = np.argsort(refs, kind="stable")
        ordered = refs[order]
        bounds = ordered.searchsorted([*(block.start for block in self.blocks), self.ticks])
        for block, low, high in zip(self.blocks, bounds, bounds[1:], strict=False):
            if low < high:
                yield block, ordered[low:high] - block.start, order[low:high]

    def take(self, column: str, refs: Array) -> Array:
        """The `ns`, `lanes` or `tiers` of some ticks, as int64."""
        values = np.empty(len(refs), np.int64)
        for block, positions, places in self.locate(refs):
            values[places] = getattr(block, column).take(positions)
        return values

    def corrections_of(self, refs: Array) -> Array:
        """Whether some ticks were corrected or cancelled, or are notices of that."""
        marks = np.full(len(refs), REGULAR, np.uint8)
        for block, positions, places in self.locate(refs):
            if block.corrections is not None:
                marks[places] = block.corrections.take(positions)
        return marks
