"""Match what keys leave unmatched: by the venue's own stamp, and then by the order of contents.

Ticks are dealt into batches of whole symbols, in row order, and each batch is linked on its own. Its records are then
dealt again by event, so that each partition is an even sample, as those of a keyed run are.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, scramble, step
from tsrecon.engine.spool import WORKING_SHARE, SpooledArray
from tsrecon.engine.workers import WorkingMemory, each, in_order
from tsrecon.matching.dealing import COLUMNS_BEFORE_AMOUNTS, BlockRecords, Entries, dealt_keys, lane_routes
from tsrecon.matching.event_stamps import EventClocks
from tsrecon.matching.events import Events, Partition, SetAside
from tsrecon.matching.keys.matcher import entry_counts, key_spaces
from tsrecon.matching.keys.numbering import Dealt, number_by_key, set_aside, without_rows
from tsrecon.matching.linking.batch import Batch, Linker
from tsrecon.matching.linking.links import Links
from tsrecon.matching.linking.plan import LinkPlan
from tsrecon.matching.partitions import MOST_PARTITIONS, Partitions, partition_count
from tsrecon.matching.records import EVENT_MASK, KEY, KEYLESS, Records, as_rows
from tsrecon.tape import Tape

BATCH_TICKS = 250_000
"""The symbols of a batch are evidence for each other, so its size must not depend on the machine or the memory."""
_WORKING_BYTES_A_TICK = 200


@dataclass(frozen=True, eq=False)
class _LinkedBatch:
    """A `Dealable`, for `partition_count` partitions. In each, its events are numbered from `first_event`."""

    records: Records
    bounds: Array
    event_count: int
    duplicates: SetAside
    false_matches: Mapping[tuple[int, int], float]
    partition_count: int
    first_event: int = 0

    def __len__(self) -> int:
        return len(self.records)

    def columns(self) -> list[SpooledArray]:
        keys = self.records.column(KEY)
        renumbered = np.empty_like(keys)
        _renumber(len(keys), keys, self.partition_count.bit_length() - 1, self.first_event, renumbered)
        return [SpooledArray(renumbered), *self.records.columns[KEY + 1 :]]

    def places(self, cursors: Array) -> Array:
        places = np.empty(len(self), np.int64)
        _place(len(self), self.records.column(KEY), self.bounds, cursors, places)
        return places


def match_beyond_keys(keyed: Events, entries: Sequence[Entries], plan: LinkPlan) -> Events:
    tape, count = keyed.tape, partition_count(keyed.tape)
    batches, event_count = [], 0
    for batch in _link_batches(keyed, entries, plan):
        batches.append(replace(batch, first_event=event_count))
        event_count += -(-batch.event_count // count)
    dealt = Partitions(tape, batches, count=count, width=COLUMNS_BEFORE_AMOUNTS + len(keyed.scope.roles) + 1)
    notices, members = entry_counts(tape, entries)
    duplicates = SetAside.joined([batch.duplicates for batch in batches])
    false_matches = {codes: sum(each.false_matches.get(codes, 0.0) for each in batches) for codes in plan.rules}
    del batches, batch

    def partition(position: int) -> Partition:
        columns, bounds = dealt.take(position)
        return Partition(Records.kept(tape, columns), bounds, event_count)

    return replace(
        keyed,
        partitions=tuple(in_order(partition, range(count))),
        duplicates=duplicates,
        placeholders=SetAside([0] * len(tape.vendors), ()),
        notices=notices,
        members=members,
        goes_beyond_keys=True,
        false_matches=false_matches,
    )


def _link_batches(keyed: Events, entries: Sequence[Entries], plan: LinkPlan) -> list[_LinkedBatch]:
    tape, scope = keyed.tape, keyed.scope
    routes, batch_count = _routes_by_symbol(keyed, plan)
    batches = _deal_by_symbol(keyed, entries, plan, routes, batch_count)
    places = tape.lanes.symbol.codes.astype(np.int64) * len(tape.lanes.venue.names) + tape.lanes.venue.codes
    _, place_of_lane = np.unique(places, return_inverse=True)
    is_in_family = np.bincount(plan.families)[plan.families] > 1
    is_interleaved = [_is_interleaved(tape, vendor) for vendor in tape.vendors]

    def link(position: int) -> _LinkedBatch:
        (highs, lows, lanes, refs, *values), bounds = batches.take(position)
        own, event_stamps = values[: 1 + len(scope.roles)], values[1 + len(scope.roles) :]
        columns = [highs, lows, lanes, refs, *own, place_of_lane.take(lanes), *event_stamps]
        keys, flags = dealt_keys(columns, routes), np.zeros(len(refs), np.uint8)
        is_keyless = keys == KEYLESS
        if is_keyless.all():
            events, duplicates = np.arange(len(refs)), np.zeros(0, np.int64)
        else:
            keys[is_keyless] += refs[is_keyless]
            (found,), _ = number_by_key(tape, scope, [(keys, Dealt([highs, lows, lanes, refs, *own], bounds))])
            events, duplicates = found.events.astype(np.int64), found.duplicates
            events[found.placeholders] = found.event_count + np.arange(len(found.placeholders))
            is_keyless[found.placeholders] = True
            is_keyless[found.ambiguous] = flags[found.ambiguous] = True
        has_shared_key = ~is_keyless & np.repeat(is_in_family, np.diff(bounds))
        aside = set_aside(tape, refs, bounds, duplicates)
        (events, has_shared_key, flags, *columns), bounds = without_rows(
            [events, has_shared_key, flags, *columns[2:]], bounds, duplicates
        )
        records = as_rows([events, flags, *columns], tape.lanes.symbol.codes)
        kept = [flags, *columns[: 2 + len(own)]]

        batch = Batch(records, bounds, scope.roles, has_shared_key, is_interleaved)
        links = Links(events, int(events.max(initial=-1)) + 1, bounds)
        linker = Linker(batch, plan, links)
        linker.link()
        keys, doubts = links.keys_and_doubts()
        doubts = doubts.astype(np.min_scalar_type(-(1 << len(tape.vendors) - 1)))
        return _LinkedBatch(
            records=Records.kept(tape, [keys, *kept, doubts]),
            bounds=bounds,
            event_count=len(links.holders),
            duplicates=aside,
            false_matches=linker.false_matches,
            partition_count=partition_count(tape),
        )

    working_memory = WorkingMemory(tape.spool.free_bytes + tape.spool.memory_bytes * WORKING_SHARE)

    def link_when_there_is_room(position: int) -> _LinkedBatch:
        with working_memory.taking(batches.size(position) * _WORKING_BYTES_A_TICK):
            return link(position)

    return each("Matching events", link_when_there_is_room, range(batches.count))


def _routes_by_symbol(keyed: Events, plan: LinkPlan) -> tuple[Array, int]:
    """Each lane's route to its batch, and the number of batches."""
    tape, lanes = keyed.tape, keyed.tape.lanes
    ticks = np.bincount(lanes.symbol.codes, lanes.ticks, len(lanes.symbol.names)).astype(np.int64)
    batch_ticks = max(BATCH_TICKS, -(-tape.ticks // (MOST_PARTITIONS - 1)))
    _, batch_of_symbol = np.unique((ticks.cumsum() - ticks) // batch_ticks, return_inverse=True)
    routes = lane_routes(
        tape,
        key_spaces=key_spaces(tape, keyed.scope, plan.families),
        partitions=batch_of_symbol[lanes.symbol.codes],
        keeps_keyless=np.isin(lanes.vendor.codes, list(plan.vendors_linked())),
    )
    return routes, int(batch_of_symbol.max()) + 1


def _deal_by_symbol(keyed: Events, entries: Sequence[Entries], plan: LinkPlan, routes: Array, count: int) -> Partitions:
    tape, lanes, roles, extras = keyed.tape, keyed.tape.lanes, keyed.scope.roles, []
    if stamped := plan.vendors_linked(by_event_stamp=True):
        extras.append(EventClocks(tape, {tape.vendors[code] for code in stamped}))

    starts_ns = [first_ns for first_ns, _ in _spans_ns(tape, lanes.ticks > 0)]
    in_time_order = sorted(entries, key=lambda some: starts_ns[some.block.input])
    parts = [BlockRecords(some, routes, roles, extras) for some in in_time_order]
    return Partitions(tape, parts, count=count, width=COLUMNS_BEFORE_AMOUNTS + len(roles) + len(extras))


def _spans_ns(tape: Tape, is_wanted: Array) -> list[tuple[int, int]]:
    """Each input's lowest and highest stamp in some lanes. Where it has none, the lowest is the greater."""
    lanes, limits = tape.lanes, np.iinfo(np.int64)
    lowest_ns, highest_ns = np.full(len(tape.inputs), limits.max), np.full(len(tape.inputs), limits.min)
    np.minimum.at(lowest_ns, lanes.input[is_wanted], lanes.lowest_ns[is_wanted])
    np.maximum.at(highest_ns, lanes.input[is_wanted], lanes.highest_ns[is_wanted])
    return list(zip(lowest_ns.tolist(), highest_ns.tolist(), strict=True))


def _is_interleaved(tape: Tape, vendor: str) -> bool:
    """Whether a symbol's ticks are spread over files that cover the same time, such as one file for each venue."""
    lanes, is_own = tape.lanes, tape.lanes_of(vendor)
    if len(tape.inputs_of(vendor)) == 1:
        return False
    files = np.unique([lanes.symbol.codes[is_own], lanes.input[is_own]], axis=1)
    sharing = files[1][np.bincount(files[0])[files[0]] > 1] if files.size else []
    spans = sorted(span for span in _spans_ns(tape, is_own & np.isin(lanes.input, sharing)) if span[0] <= span[1])
    return any(2 * start < first + last for (first, last), (start, _) in pairwise(spans))


@step
def _partition_of(event: int, count: int) -> int:
    """Of each `count` events in a row, every partition gets one."""
    return (event ^ scramble(event // count)) & (count - 1)


@kernel
def _place(_count: int, keys: Array, bounds: Array, cursors: Array, places: Array) -> None:
    for vendor in range(len(bounds) - 1):
        for row in range(at(bounds, vendor), at(bounds, vendor + 1)):
            partition = _partition_of(at(keys, row) & EVENT_MASK, len(cursors))
            places[row] = cursors[partition, vendor]
            cursors[partition, vendor] += 1


@kernel
def _renumber(count: int, keys: Array, partition_bits: int, first_event: int, renumbered: Array) -> None:
    for row in range(count):
        event = at(keys, row) & EVENT_MASK
        renumbered[row] = at(keys, row) - event + first_event + (event >> partition_bits)
