"""The row of int64 that stands for a tick while it is matched.

A record holds the tick's key, a tag, its stamp, and then each amount that the run has. The tag packs the symbol's
code, eight more bits of the key, and the tick's reference. Once events are numbered, the key's place holds the event's
number, and the eight bits hold flags.

Where more than keys was used, three columns follow, each with a bit for every vendor: those whose record this one
matched by key, those that it matched by the venue's stamp, and those that may or may not have its event.

Such rows are made for one partition at a time. Between times they are kept as `Records`, in half the room.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.engine.spool import SpooledArray
from tsrecon.feeds.parse.decimals import NO_NUMBER
from tsrecon.tape import Tape

KEY, TAG, NS, FIRST_AMOUNT = range(4)
REF_BITS, SYMBOL_SHIFT = 31, 39
REF_MASK = EVENT_MASK = 2**REF_BITS - 1
UNCLEAR_KEY = 1 << REF_BITS
"""The flag of a record that another vendor may have, though it could not be told which of its records that is."""
SHARED_SIZE = NO_NUMBER + 1
"""In the place of a size that is that of several events together, and so is not compared."""
KEYLESS = -(2**63)
"""In the key's place, for a tick that has none."""
MATCHED_BY_KEY, MATCHED_BY_STAMP, IN_DOUBT = range(-3, 0)
"""Those three columns, counted from the last."""


def refs_of(records: Array) -> Array:
    return records[:, TAG] & REF_MASK


def symbols_of(records: Array) -> Array:
    return records[:, TAG] >> SYMBOL_SHIFT


def events_of(records: Array) -> Array:
    return records[:, KEY] & EVENT_MASK


def as_rows(columns: Sequence[Array], symbol_of_lane: Array) -> Array:
    """Records, from integer columns of any width in the order of `Records.columns`."""
    keys, spare_bits, lanes, refs, *values = columns
    records = np.empty((NS + len(values), len(keys)), np.int64)
    for column, value in zip(records, (keys, refs, *values), strict=True):
        column[:] = value
    _tag(len(keys), lanes.astype(np.int32), spare_bits.astype(np.uint8), symbol_of_lane, records[TAG])
    return records.T


@dataclass(frozen=True, eq=False)
class Records:
    """Records column by column, each as narrow as it can be. `values` are the stamp and the columns after it."""

    keys: SpooledArray
    flags: SpooledArray
    lanes: SpooledArray
    refs: SpooledArray
    values: tuple[SpooledArray, ...]
    symbol_of_lane: Array

    @classmethod
    def kept(cls, tape: Tape, columns: Sequence[Array]) -> "Records":
        """Keys and flags are narrowed now. The others were when they were read, and stay where they are."""
        keys, flags, *others = columns
        lanes, refs, *values = map(tape.spool.put, others)
        narrow = tape.spool.put_narrow
        return cls(narrow(keys.copy()), narrow(flags), lanes, refs, tuple(values), tape.lanes.symbol.codes)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def columns(self) -> list[SpooledArray]:
        return [each.narrow for each in (self.keys, self.flags, self.lanes, self.refs, *self.values)]

    def read(self, start: int = 0, stop: int | None = None) -> Array:
        return self._rows(lambda column: column.read(start, stop))

    def take(self, rows: Array) -> Array:
        return self._rows(lambda column: column.take(rows))

    def column(self, position: int, start: int = 0, stop: int | None = None) -> Array:
        """One column of what `read` gives, other than the tag."""
        kept = self.keys if position == KEY else self.values[position if position < 0 else position - NS]
        return kept.read(start, stop).astype(np.int64, copy=False)

    def _rows(self, pick: Callable[[SpooledArray], Array]) -> Array:
        return as_rows(list(map(pick, self.columns)), self.symbol_of_lane)


@kernel
def _tag(count: int, lanes: Array, spare_bits: Array, symbol_of_lane: Array, tags: Array) -> None:
    for row in range(count):
        tags[row] |= at(symbol_of_lane, at(lanes, row)) << SYMBOL_SHIFT | at(spare_bits, row) << REF_BITS
