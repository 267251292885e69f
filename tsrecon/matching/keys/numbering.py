"""Number the events in one partition by their keys, for all vendors at once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from tsrecon.engine.instructions import move_bytes, unlikely
from tsrecon.engine.kernels import Array, at, inlined, kernel, scramble, unsigned, wrapping_product
from tsrecon.feeds.parse.decimals import NO_NUMBER
from tsrecon.matching.events import SetAside
from tsrecon.matching.keys.repeats import Repeats
from tsrecon.matching.keys.scope import SAME_DAY_NS, KeyScope, ReuseSigns
from tsrecon.matching.records import KEY, as_rows
from tsrecon.tape import Tape

_TABLE_SHIFT = 32
_SPARE_BITS = 8


class PartitionColumns(NamedTuple):
    """A partition's columns as `entries` gives them, and where each vendor's records start."""

    columns: Sequence[Array]
    bounds: Array


@dataclass(frozen=True)
class Numbering:
    """The events of one partition.

    `events` has each record's number, and the other arrays list rows.

    The numbers of `duplicates` and `placeholders` mean nothing.
    """

    events: Array
    event_count: int
    duplicates: Array
    placeholders: Array
    ambiguous: Array


@dataclass(frozen=True)
class _Keyed:
    """Records numbered by key alone. `unclear` are the rows for which that is not enough, and `records` has them."""

    numbering: Numbering
    unclear: Array
    records: Array
    vendors: Array
    signs: ReuseSigns


def number_by_key(
    tape: Tape, scope: KeyScope, tables: Iterable[tuple[Array, PartitionColumns]]
) -> tuple[list[Numbering], ReuseSigns]:
    """Number the events in some partitions, each of which comes with its `spaced_keys`.

    Each is numbered on its own. Their repeats are few, and are worked out together to spare NumPy calls.
    """
    keyed = [_keyed(tape, scope, keys, table) for keys, table in tables]
    signs, counts = sum((each.signs for each in keyed), ReuseSigns()), [len(each.unclear) for each in keyed]
    if not any(counts):
        return [each.numbering for each in keyed], signs
    unclear = np.concatenate([each.records for each in keyed])
    unclear[:, KEY] += np.repeat(np.arange(len(keyed)), counts) << _TABLE_SHIFT
    repeats = Repeats(tape, scope, unclear, np.concatenate([each.vendors for each in keyed]))
    all_rows, found = np.concatenate([each.unclear for each in keyed])[repeats.order], repeats.resolve()

    numberings = []
    for each, stop in zip(keyed, accumulate(counts), strict=True):
        own, by_key = slice(stop - len(each.unclear), stop), each.numbering
        rows, (numbers, events) = all_rows[own], np.unique(found.events[own], return_inverse=True)
        by_key.events[rows] = by_key.event_count + events
        numbering = replace(
            by_key,
            event_count=by_key.event_count + len(numbers),
            duplicates=rows[found.is_duplicate[own]],
            placeholders=rows[found.is_placeholder[own]],
            ambiguous=rows[found.is_ambiguous[own]],
        )
        numberings.append(numbering)
    return numberings, signs + repeats.signs()


def _keyed(tape: Tape, scope: KeyScope, keys: Array, table: PartitionColumns) -> _Keyed:
    _highs, lows, lanes, _refs, ns, *amounts = table.columns
    count, symbol_of_lane = len(keys), tape.lanes.symbol.codes
    ns, tags = ns.astype(np.int64, copy=False), lanes.astype(np.int64)
    _tag_keys(count, lows.astype(np.uint8, copy=False), symbol_of_lane, tags)
    if scope.by_day:
        _part_days(count, keys, tags, ns, np.lexsort((ns, tags, keys)))

    slots = np.full(1 << (count * 3 // 2).bit_length(), -1, np.int32)
    events, apart, is_unclear = np.empty(count, np.int32), np.empty((count, 2), np.int32), np.zeros(count, bool)
    key_count, met, apart_count = _number_keys(count, keys, tags, ns, table.bounds, slots, events, apart, is_unclear)
    if scope.has_reuse:
        is_unclear |= scope.is_reused.take(tags >> _SPARE_BITS)
    unconfirmed = apart_count
    if apart_count and amounts:
        unconfirmed = int(np.count_nonzero(amounts[0][apart[:apart_count]].min(axis=1).astype(np.int64) == NO_NUMBER))

    unclear, no_rows = np.flatnonzero(is_unclear), np.zeros(0, np.int64)
    others = (column[unclear] for column in table.columns[2:])
    return _Keyed(
        numbering=Numbering(events, key_count, duplicates=no_rows, placeholders=no_rows, ambiguous=no_rows),
        unclear=unclear,
        records=as_rows([events[unclear], np.zeros(len(unclear), np.uint8), *others], symbol_of_lane),
        vendors=table.bounds.searchsorted(unclear, "right") - 1,
        signs=ReuseSigns(met=met, met_a_day_apart=apart_count, met_unconfirmed=unconfirmed),
    )


def set_aside(tape: Tape, refs: Array, bounds: Array, rows: Array) -> SetAside:
    counts = np.diff(np.sort(rows).searchsorted(bounds))
    return SetAside(counts.tolist(), (tape.spool.put(refs[rows], np.int64),))


def without_rows(columns: Sequence[Array], bounds: Array, rows: Array) -> tuple[list[Array], Array]:
    """The columns' other rows, moved up in place, and their bounds."""
    if not len(rows):
        return list(columns), bounds
    rows = np.sort(rows)
    for column in columns:
        _close_gaps(len(column), column.view(np.uint8), column.itemsize, rows)
    bounds = bounds - rows.searchsorted(bounds)
    return [column[: bounds[-1]] for column in columns], bounds


@kernel
def _close_gaps(count: int, data: Array, width: int, gaps: Array) -> None:
    filled = at(gaps, 0) * width
    for gap in range(len(gaps)):
        start, stop = at(gaps, gap) + 1, at(gaps, gap + 1) if gap + 1 < len(gaps) else count
        filled = move_bytes(data, filled, start * width, (stop - start) * width)


@kernel
def _tag_keys(count: int, spare_bits: Array, symbol_of_lane: Array, lanes: Array) -> None:
    """Put in each lane's place the rest of what must be equal: the symbol, and more bits of the key."""
    for row in range(count):
        lanes[row] = at(symbol_of_lane, at(lanes, row)) << _SPARE_BITS | at(spare_bits, row)


@inlined
def _are_a_day_apart(a_ns: int, b_ns: int) -> bool:
    return abs((a_ns >> 1) - (b_ns >> 1)) > SAME_DAY_NS >> 1


@kernel
def _part_days(count: int, keys: Array, tags: Array, ns: Array, order: Array) -> None:
    """Walk each key's records in time order, and give those of each later day a key of their own."""
    key = tag = first_ns = day = 0
    for position in range(count):
        row = at(order, position)
        if position == 0 or at(keys, row) != key or at(tags, row) != tag:
            key, tag, first_ns, day = at(keys, row), at(tags, row), at(ns, row), 0
        elif _are_a_day_apart(at(ns, row), first_ns):
            first_ns, day = at(ns, row), day + 1
        keys[row] = scramble(scramble(key) ^ day)


@kernel
def _number_keys(
    count: int,
    keys: Array,
    tags: Array,
    ns: Array,
    bounds: Array,
    slots: Array,
    events: Array,
    apart: Array,
    is_repeated: Array,
) -> tuple[int, int, int]:
    """Number the keys as they first appear, and mark the rows of each that some vendor has twice.

    Keys are well mixed, and a key's slot holds its latest row. Return how many keys there are, how often one vendor's
    met another's, and how often they were then a day apart. `apart` gets the two rows of each such meeting.
    """
    mask = len(slots) - 1
    key_count = met = apart_count = 0
    for vendor in range(len(bounds) - 1):
        first = at(bounds, vendor)
        for row in range(first, at(bounds, vendor + 1)):
            key, tag = at(keys, row), at(tags, row)
            slot = (key ^ wrapping_product(tag, 0x1B873593CC9E2D51) >> 32) & mask
            earlier = at(slots, slot)
            while earlier >= 0 and unlikely(at(keys, earlier) != key or at(tags, earlier) != tag):
                slot = (slot + 1) & mask
                earlier = at(slots, slot)
            slots[unsigned(slot)] = row
            if earlier < 0:
                events[unsigned(row)], key_count = key_count, key_count + 1
                continue
            events[unsigned(row)] = at(events, earlier)
            if unlikely(earlier >= first):
                is_repeated[at(events, earlier)] = True
                continue
            met += 1
            if unlikely(_are_a_day_apart(at(ns, row), at(ns, earlier))):
                apart[apart_count, 0], apart[apart_count, 1] = row, earlier
                apart_count += 1
    # No number is above its row, so going backwards turns marks by number into marks by row in place.
    for row in range(count - 1, -1, -1):
        is_repeated[unsigned(row)] = is_repeated[unsigned(at(events, row))]
    return key_count, met, apart_count
