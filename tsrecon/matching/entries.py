"""Turn a block's ticks into records, and choose the partition of each."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tsrecon.engine.instructions import unlikely
from tsrecon.engine.kernels import Array, at, kernel, scramble, unsigned, wrapping_product
from tsrecon.engine.spool import SpooledArray, repeated
from tsrecon.feeds.parse.corrections import is_notice
from tsrecon.feeds.parse.decimals import NO_NUMBER
from tsrecon.feeds.parse.keys import NO_KEY
from tsrecon.matching.records import KEYLESS, SHARED_SIZE, as_rows
from tsrecon.tape import Block, Tape

_VENDOR, _SYMBOL, _KEY_SPACE, _PARTITION, _KEEPS_KEYLESS = range(5)
_BY_KEY = -1
_SYMBOL_BITS, _MIXER = 31, 0x61C8864680B583EB
COLUMNS_BEFORE_AMOUNTS = 5
"""Those that are partitioned: the key's two halves, the lane, the reference and the stamp."""


@dataclass(frozen=True, eq=False)
class Entries:
    """What a block enters for matching: a key for each entry, if it has keys, and which tick each entry is.

    `rows` is None where each tick is one entry. A notice of a cancel is none, nor is a message that is compared with
    nothing, and an aggregate is one for each trade in it. The size of an entry that `is_shared` is that of several.
    """

    block: Block
    keys: tuple[SpooledArray, SpooledArray] | None
    rows: SpooledArray | None = None
    is_shared: SpooledArray | None = None

    @classmethod
    def of(cls, tape: Tape, block: Block) -> "Entries":
        if block.corrections is None and tape.lanes.is_compared.all():
            return cls(block, block.keys)
        is_entry = tape.lanes.is_compared[block.lanes.read()]
        if block.corrections is not None:
            is_entry &= ~is_notice(block.corrections.read())
        if is_entry.all():
            return cls(block, block.keys)
        rows, put = np.flatnonzero(is_entry), tape.spool.put
        keys = block.keys and (put(block.keys[0].read()[rows]), put(block.keys[1].read()[rows]))
        return cls(block, keys, put(rows))

    def __len__(self) -> int:
        return len(self.block if self.rows is None else self.rows)

    def pick(self, by_tick: Array) -> Array:
        return by_tick if self.rows is None else by_tick[self.rows.read()]

    def picked(self, by_tick: SpooledArray) -> SpooledArray:
        return by_tick if self.rows is None else SpooledArray(self.pick(by_tick.read()))

    def amounts(self, role: str) -> SpooledArray:
        if role not in self.block.amounts:
            return repeated(NO_NUMBER, len(self))
        values = self.picked(self.block.amounts[role])
        if role == "size" and self.is_shared:
            return SpooledArray(np.where(self.is_shared.read(), SHARED_SIZE, values.read()))
        return values

    def keys_or_none(self) -> tuple[SpooledArray, SpooledArray]:
        return self.keys or (repeated(0, len(self)), repeated(NO_KEY, len(self), np.uint16))


def lane_routes(
    tape: Tape, *, key_spaces: Array, partitions: Array | int = _BY_KEY, keeps_keyless: Array | bool = False
) -> Array:
    """By lane, where its ticks go. Keys meet only within one key space. Without `partitions`, the key chooses."""
    routes = np.empty((len(tape.lanes), 5), np.int32, order="F")  # By column, so that many lanes still fit the cache.
    routes[:, _VENDOR], routes[:, _SYMBOL] = tape.lanes.vendor.codes, tape.lanes.symbol.codes
    routes[:, _KEY_SPACE], routes[:, _PARTITION], routes[:, _KEEPS_KEYLESS] = key_spaces, partitions, keeps_keyless
    return routes


@dataclass(frozen=True, eq=False)
class BlockRecords:
    """A block's entries as a `Partitionable`. After the amounts come the `extras`, each with a value for every tick."""

    entries: Entries
    routes: Array
    roles: Sequence[str]
    extras: Sequence[Callable[[Block], SpooledArray]] = ()

    def __len__(self) -> int:
        return len(self.entries)

    def columns(self) -> list[SpooledArray]:
        entries, block = self.entries, self.entries.block
        refs = SpooledArray(np.arange(block.start, block.start + len(block), dtype=np.int32))
        columns = [
            *entries.keys_or_none(),
            *map(entries.picked, (block.lanes, refs, block.ns)),
            *map(entries.amounts, self.roles),
            *(entries.picked(extra(block)) for extra in self.extras),
        ]
        return [column.narrow for column in columns]

    def places(self, cursors: Array) -> Array:
        entries, places = self.entries, np.empty(len(self), np.int64)
        highs, lows = (each.read() for each in entries.keys_or_none())
        _place(len(self), highs, lows, entries.pick(entries.block.lanes.read()), self.routes, cursors, places)
        return places


def spaced_keys(columns: Sequence[Array], routes: Array) -> Array:
    """For each record in a partition's columns, its key within its key space, or KEYLESS."""
    highs, lows, lanes, *_ = columns
    keys = highs.astype(np.int64)
    _put_in_spaces(len(keys), lows.astype(np.uint16), lanes.astype(np.int32), routes, keys)
    return keys


def spaced_records(tape: Tape, columns: Sequence[Array], routes: Array) -> Array:
    """A partition's records as rows, with the keys that `spaced_keys` gives."""
    return as_rows([spaced_keys(columns, routes), *columns[1:]], tape.lanes.symbol.codes)


@kernel
def _put_in_spaces(count: int, lows: Array, lanes: Array, routes: Array, keys: Array) -> None:
    for row in range(count):
        key = scramble(at(keys, row)) ^ wrapping_product(routes[unsigned(at(lanes, row)), _KEY_SPACE], _MIXER)
        keys[row] = KEYLESS if at(lows, row) == NO_KEY else key


@kernel
def _place(count: int, highs: Array, lows: Array, lanes: Array, routes: Array, cursors: Array, places: Array) -> None:
    last = len(cursors) - 1
    for row in range(count):
        low, lane = at(lows, row), unsigned(at(lanes, row))
        partition, vendor = routes[lane, _PARTITION], unsigned(routes[lane, _VENDOR])
        if unlikely(low == NO_KEY) and not routes[lane, _KEEPS_KEYLESS]:
            places[row] = -1
            continue
        if partition == _BY_KEY:
            where = routes[lane, _KEY_SPACE] * 2**_SYMBOL_BITS + routes[lane, _SYMBOL]
            partition = (scramble(at(highs, row) ^ wrapping_product(where, _MIXER)) >> 48 ^ low >> 8) & last
        place = cursors[unsigned(partition), vendor]
        places[row], cursors[unsigned(partition), vendor] = place, place + 1
