"""Match records by a shared key: the same symbol and id, within the id's scope."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import WORKING_SHARE
from tsrecon.engine.workers import each, thread_count
from tsrecon.matching.entries import COLUMNS_BEFORE_AMOUNTS, BlockRecords, Entries, lane_routes, spaced_keys
from tsrecon.matching.events import Events, Partition, SetAside
from tsrecon.matching.keys.numbering import Numbering, PartitionColumns, number_by_key, set_aside, without_rows
from tsrecon.matching.keys.scope import KeyScope, ReuseSigns, declared_scope, narrowed
from tsrecon.matching.partitions import Partitions, partition_count
from tsrecon.matching.records import Records
from tsrecon.tape import Tape

_MAX_AT_A_TIME, _WORKING_BYTES_A_TICK = 8, 40
"""A thread numbers several partitions together, as memory allows. No result depends on how many."""


def match_by_key(tape: Tape, entries: Sequence[Entries]) -> Events:
    """The scope is narrowed until the keys show no more need for it."""
    scope = declared_scope(tape)
    while True:
        events, signs = _match(tape, entries, scope)
        narrower = narrowed(tape, scope, signs)
        if narrower is None:
            return events
        del events
        scope = narrower


def key_spaces(tape: Tape, scope: KeyScope, families: Array) -> Array:
    """By lane. Keys meet only within one kind of message, one of the vendors' `families`, and the scope's venue."""
    lanes = tape.lanes
    spaces = families[lanes.vendor.codes] * len(lanes.venue.names) + lanes.venue.codes * scope.by_venue
    return spaces * len(lanes.kind.names) + lanes.kind.codes


def entry_counts(tape: Tape, entries: Sequence[Entries]) -> tuple[list[int], list[int]]:
    """By vendor, its ticks that give no entry, and its entries beyond one for each tick."""
    none, further = np.zeros((2, len(tape.vendors)), np.int64)
    for some in entries:
        if some.rows is not None:
            vendors = tape.lanes.vendor.codes[some.block.lanes.read()]
            counts = np.bincount(some.rows.read(), minlength=len(vendors))
            np.add.at(none, vendors, counts == 0)
            np.add.at(further, vendors, np.maximum(counts - 1, 0))
    return none.tolist(), further.tolist()


def families_by_kind(tape: Tape) -> Array:
    """Ids of two kinds must not meet. One of no stated kind is tried against the commonest."""
    kinds = [next((each.plan.key_kind for each in tape.inputs_of(name)), None) for name in tape.vendors]
    stated = sorted(filter(None, set(kinds)), key=lambda kind: (-kinds.count(kind), kind))
    return np.array([stated.index(kind) if kind else 0 for kind in kinds], np.int64)


def _match(tape: Tape, entries: Sequence[Entries], scope: KeyScope) -> tuple[Events, ReuseSigns]:
    routes = lane_routes(tape, key_spaces=key_spaces(tape, scope, families_by_kind(tape)))
    keyed = [BlockRecords(some, routes, scope.roles) for some in entries if some.keys]
    count = partition_count(tape) if keyed else 1
    partitions = Partitions(tape, keyed, count=count, width=COLUMNS_BEFORE_AMOUNTS + len(scope.roles))

    def match(positions: range) -> tuple[list[tuple[Partition, SetAside, SetAside]], ReuseSigns]:
        taken = [PartitionColumns(*partitions.take(position)) for position in positions]
        numberings, signs = number_by_key(tape, scope, ((spaced_keys(one.columns, routes), one) for one in taken))
        return [_kept(tape, one, found) for one, found in zip(taken, numberings, strict=True)], signs

    room = tape.spool.memory_bytes * WORKING_SHARE / thread_count()
    at_a_time = int(np.clip(room * count // (tape.ticks * _WORKING_BYTES_A_TICK + 1), 1, _MAX_AT_A_TIME))
    shares = [range(start, min(start + at_a_time, count)) for start in range(0, count, at_a_time)]
    results, signs = zip(*each("Matching events", match, shares), strict=True)
    found, duplicates, placeholders = zip(*chain(*results), strict=True)
    notices, members = entry_counts(tape, entries)
    events = Events(
        tape=tape,
        scope=scope,
        partitions=found,
        duplicates=SetAside.joined(duplicates),
        placeholders=SetAside.joined(placeholders),
        notices=notices,
        members=members,
        keyless=[],
    )
    keyless = [events.without_key(code) for code in range(len(tape.vendors))]
    return replace(events, keyless=keyless), sum(signs, ReuseSigns())


def _kept(tape: Tape, taken: PartitionColumns, found: Numbering) -> tuple[Partition, SetAside, SetAside]:
    """A numbered partition, its duplicates and its placeholders."""
    _highs, _lows, lanes, refs, *values = taken.columns
    events, flags = found.events.astype(np.min_scalar_type(found.event_count)), np.zeros(len(refs), np.uint8)
    flags[found.ambiguous] = 1
    duplicates = set_aside(tape, refs, taken.bounds, found.duplicates)
    placeholders = set_aside(tape, refs, taken.bounds, found.placeholders)
    aside = np.concatenate([found.duplicates, found.placeholders])
    columns, bounds = without_rows([events, flags, lanes, refs, *values], taken.bounds, aside)
    return Partition(Records.kept(tape, columns), bounds, found.event_count), duplicates, placeholders
