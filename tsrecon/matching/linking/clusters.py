"""Gather the linked records of one batch into events, by union-find. An event never holds two records of one vendor.

A record that joins several fills stands in the event of each, as an aggregate does: it gets a further *member* for
every fill but the first.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tsrecon.engine.kernels import Array, at, inlined, kernel, unsigned
from tsrecon.matching.alignment.links import MISSING, REPEAT
from tsrecon.matching.events import BY_EVENT_STAMP, BY_KEY
from tsrecon.matching.linking.batches import Batch
from tsrecon.matching.linking.linker import PairLinks


class _Records(NamedTuple):
    """By row. All but the first two are masks of vendors: those in its event so far, if it is that event's root; those
    that it is linked with, and by what; and those that lack it. `is_repeat` holds if some pair takes it for one."""

    refs: Array
    parents: Array
    holders: Array
    linked: Array
    by_key: Array
    by_stamp: Array
    lacked_by: Array
    is_repeat: Array


@dataclass(frozen=True, eq=False)
class Clustered:
    """The batch's records and members, by vendor, as `rows` of the batch. `events` are the rows of their roots.

    `masks` are the three last columns that `records` describes. The size of one that `is_shared` is that of several.
    """

    rows: Array
    bounds: Array
    events: Array
    masks: list[Array]
    is_shared: Array
    members: Array
    repeats: Array


class Clusters:
    def __init__(self, batch: Batch) -> None:
        count, self._bounds = len(batch.refs), batch.bounds
        self._bits = np.int64(1) << np.arange(len(batch.bounds) - 1)
        linked, by_key, by_stamp, lacked_by = np.zeros((4, count), np.int64)
        self._records = _Records(
            refs=batch.refs.astype(np.int64),
            parents=np.arange(count),
            holders=np.repeat(self._bits, np.diff(batch.bounds)),
            linked=linked,
            by_key=by_key,
            by_stamp=by_stamp,
            lacked_by=lacked_by,
            is_repeat=np.zeros(count, bool),
        )
        self._joins = [np.zeros((0, 2), np.int64)]
        self._added_up = [np.zeros(0, np.int64)]

    def add(self, links: PairLinks) -> None:
        """Where links contradict each other, those that were added first hold."""
        a, b = links.a, links.b
        joins = np.empty((len(a.rows) + len(b.rows), 2), np.int64)
        bit_a, bit_b = self._bits[[a.vendor, b.vendor]].tolist()
        sides = (a.rows, a.partners, bit_a, b.rows, b.partners, bit_b)
        count = _add(len(a.rows) + len(b.rows), self._records, *sides, links.evidence, joins)
        self._joins.append(joins[:count].copy())
        self._added_up.append(links.added_up)

    def finished(self) -> Clustered:
        records, bounds = self._records, self._bounds
        _flatten(len(records.parents), records.parents)
        owners, fills = self._members()
        np.bitwise_or.at(records.holders, records.parents[fills], self._bits[self._vendors_of(owners)])

        repeats = np.flatnonzero(records.is_repeat)
        repeats = repeats[records.linked[repeats] == 0]
        rows, events, lacked_by = np.arange(len(records.parents)), records.parents, records.lacked_by
        masks = [records.linked, records.by_key, records.by_stamp]
        if len(owners) or len(repeats):
            # A vendor that matched the record lacks a member if it lacks that member's fill.
            lacks_member = lacked_by[owners] | records.linked[owners] & lacked_by[fills]
            kept = np.delete(rows, repeats)
            order = np.argsort(rows := np.concatenate([kept, owners]), kind="stable")
            rows, events = rows[order], np.concatenate([events[kept], events[fills]])[order]
            lacked_by = np.concatenate([lacked_by[kept], lacks_member])[order]
            masks = [mask[rows] for mask in masks]
        linked, by_key, by_stamp = masks
        holders = records.holders.take(events)
        in_doubt = ~(linked & holders | lacked_by & ~holders)

        is_shared = np.zeros(len(records.parents), bool)
        is_shared[np.concatenate(self._added_up)] = True
        is_shared = is_shared.take(rows)
        is_shared[1:] |= rows[1:] == rows[:-1]
        return Clustered(
            rows=rows,
            bounds=rows.searchsorted(bounds),
            events=events,
            masks=[by_key, by_stamp, in_doubt],
            is_shared=is_shared,
            members=np.bincount(self._vendors_of(owners), minlength=len(self._bits)),
            repeats=repeats,
        )

    def _vendors_of(self, rows: Array) -> Array:
        return self._bounds.searchsorted(rows, "right") - 1

    def _members(self) -> tuple[Array, Array]:
        """Each joining record with one fill of every further event that it stands in."""
        owners, fills = np.concatenate(self._joins).T
        events, vendors = self._records.parents[fills], self._vendors_of(owners)
        _, firsts = np.unique(events * len(self._bits) + vendors, return_index=True)
        firsts = firsts[self._records.holders[events[firsts]] & self._bits[vendors[firsts]] == 0]
        return owners[firsts], fills[firsts]


@inlined
def _root(parents: Array, row: int) -> int:
    while at(parents, row) != row:
        row = at(parents, row)
    return row


@inlined
def _note(records: _Records, row: int, bit: int, evidence: int) -> None:
    records.linked[unsigned(row)] |= bit
    if evidence == BY_KEY:
        records.by_key[unsigned(row)] |= bit
    elif evidence == BY_EVENT_STAMP:
        records.by_stamp[unsigned(row)] |= bit


@inlined
def _note_unlinked(records: _Records, row: int, bit: int, outcome: int) -> None:
    """A repeat that a third vendor has too is an event after all, which this one lacks."""
    if outcome == MISSING or outcome == REPEAT:
        records.lacked_by[row] |= bit
        records.is_repeat[row] |= outcome == REPEAT


@kernel
def _add(
    _count: int,
    records: _Records,
    rows_a: Array,
    partners_a: Array,
    bit_a: int,
    rows_b: Array,
    partners_b: Array,
    bit_b: int,
    evidence: Array,
    joins: Array,
) -> int:
    """Return how many rows of (joining record, further fill) are in `joins`."""
    count = 0
    for i in range(len(rows_a)):
        row, j = at(rows_a, i), at(partners_a, i)
        if j < 0:
            _note_unlinked(records, row, bit_b, j)
            continue
        other = at(rows_b, j)
        _note(records, row, bit_b, at(evidence, i))
        _note(records, other, bit_a, at(evidence, i))
        if at(partners_b, j) != i:
            joins[count, 0], joins[count, 1] = other, row
            count += 1
            continue
        root, joining = _root(records.parents, row), _root(records.parents, other)
        if at(records.holders, root) & at(records.holders, joining) == 0:
            # The root is the tick that was read first, which no vendor's name decides.
            if at(records.refs, joining) < at(records.refs, root):
                root, joining = joining, root
            records.parents[unsigned(joining)] = root
            records.holders[unsigned(root)] |= at(records.holders, joining)
    for j in range(len(rows_b)):
        i = at(partners_b, j)
        if i < 0:
            _note_unlinked(records, at(rows_b, j), bit_a, i)
        elif at(partners_a, i) != j:
            _note(records, rows_b[j], bit_a, evidence[i])
            joins[count, 0], joins[count, 1] = rows_a[i], rows_b[j]
            count += 1
    return count


@kernel
def _flatten(count: int, parents: Array) -> None:
    for row in range(count):
        parents[unsigned(row)] = _root(parents, row)
