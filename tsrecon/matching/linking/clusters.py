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


class _Forest(NamedTuple):
    """By row. All but the first two are masks of vendors: those in its event so far, if it is that event's root; those
    that it is linked with, and by what; and those that lack it. `is_repeat` holds if some pair takes it for one."""

    refs: Array
    parents: Array
    holders: Array
    linked: Array
    by_key: Array
    by_stamp: Array
    missing_from: Array
    is_repeat: Array


@dataclass(frozen=True, eq=False)
class Clustered:
    """The batch's records and members, by vendor, as `rows` of the batch. `events` are the rows of their roots, or
    REPEAT for the `repeats`.

    `masks` are the three last columns that `records` describes. `shared` has, by amount, a mask of those
    for which it is that of several events, and so is compared with none.
    """

    rows: Array | slice
    bounds: Array
    events: Array
    masks: list[Array]
    shared: dict[str, Array]
    members: Array
    repeats: Array


class Clusters:
    def __init__(self, batch: Batch) -> None:
        count, self._bounds = len(batch.refs), batch.bounds
        vendor_count = len(batch.bounds) - 1
        mask_type = np.min_scalar_type(-(1 << vendor_count - 1))
        self._bits = (np.int64(1) << np.arange(vendor_count)).astype(mask_type)
        linked, by_key, by_stamp, missing_from = np.zeros((4, count), mask_type)
        self._records = _Forest(
            refs=batch.refs.astype(np.int32, copy=False),
            parents=np.arange(count, dtype=np.int32),
            holders=np.repeat(self._bits, np.diff(batch.bounds)),
            linked=linked,
            by_key=by_key,
            by_stamp=by_stamp,
            missing_from=missing_from,
            is_repeat=np.zeros(count, bool),
        )
        self._joins = [np.zeros((0, 2), np.int64)]
        self._joined = {role: np.zeros(count, bool) for role in ("price", "size")}

    def add(self, links: PairLinks) -> None:
        """Add a pair's links. Where they contradict earlier ones, those hold, and this pair is in doubt."""
        a, b = links.a, links.b
        joins = np.empty((len(a.rows) + len(b.rows), 2), np.int64)
        bit_a, bit_b = self._bits[[a.vendor, b.vendor]].tolist()
        sides = (a.rows, a.partners, bit_a, b.rows, b.partners, bit_b)
        count = _add(len(a.rows) + len(b.rows), self._records, *sides, links.evidence, joins)
        self._joins.append(joins[:count].copy())
        for role, rows in links.joined.items():
            self._joined[role][rows] = True

    def finished(self) -> Clustered:
        records, bounds = self._records, self._bounds
        _flatten(len(records.parents), records.parents)
        repeats = np.flatnonzero(records.is_repeat)
        # What is only one of the fills in another vendor's record may well be a repeat.
        repeats = repeats[np.bitwise_count(records.holders[records.parents[repeats]]) == 1]
        owners, fills = self._members(without=repeats)
        np.bitwise_or.at(records.holders, records.parents[fills], self._bits[self._vendors_of(owners)])

        events, missing_from = records.parents, records.missing_from
        events[repeats] = REPEAT
        shared = dict(self._joined)
        rows: Array | slice = slice(None)
        if len(owners):
            # A vendor that matched the record lacks a member if it lacks that member's fill.
            lacks_member = missing_from[owners] | records.linked[owners] & missing_from[fills]
            # Each member follows its record.
            rows = np.insert(np.arange(len(events)), owners + 1, owners)
            events = np.insert(events, owners + 1, events[fills])
            missing_from = np.insert(missing_from, owners + 1, lacks_member)
            shared = {"price": shared["price"][rows], "size": np.insert(shared["size"], owners + 1, True)}
            bounds = rows.searchsorted(bounds)
        holders = records.holders.take(events, mode="clip")
        in_doubt = ~(records.linked[rows] & holders | missing_from & ~holders)
        return Clustered(
            rows=rows,
            bounds=bounds,
            events=events,
            masks=[records.by_key[rows], records.by_stamp[rows], in_doubt],
            shared=shared,
            members=np.bincount(self._vendors_of(owners), minlength=len(self._bits)),
            repeats=repeats,
        )

    def _vendors_of(self, rows: Array) -> Array:
        return self._bounds.searchsorted(rows, "right") - 1

    def _members(self, *, without: Array) -> tuple[Array, Array]:
        """Each joining record with one fill of every further event that it stands in."""
        joins = np.concatenate(self._joins)
        owners, fills = joins[~np.isin(joins, without).any(axis=1)].T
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
def _unite(records: _Forest, row: int, other: int) -> bool:
    """Put two records in one event, unless it would then hold two of one vendor. Return whether they are in one."""
    root, joining = _root(records.parents, row), _root(records.parents, other)
    if at(records.holders, root) & at(records.holders, joining):
        return root == joining
    # The root is the tick that was read first, which no vendor's name decides.
    if at(records.refs, joining) < at(records.refs, root):
        root, joining = joining, root
    records.parents[unsigned(joining)] = root
    records.holders[unsigned(root)] |= at(records.holders, joining)
    return True


@inlined
def _note(records: _Forest, row: int, bit: int, evidence: int) -> None:
    records.linked[unsigned(row)] |= bit
    if evidence == BY_KEY:
        records.by_key[unsigned(row)] |= bit
    elif evidence == BY_EVENT_STAMP:
        records.by_stamp[unsigned(row)] |= bit


@inlined
def _note_unlinked(records: _Forest, row: int, bit: int, outcome: int) -> None:
    """A repeat that a third vendor has too is an event after all, which this one lacks."""
    if outcome == MISSING or outcome == REPEAT:
        records.missing_from[row] |= bit
        records.is_repeat[row] |= outcome == REPEAT


@kernel
def _add(
    _count: int,
    records: _Forest,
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
        if at(partners_b, j) != i:
            joins[count, 0], joins[count, 1] = other, row
            count += 1
        elif not _unite(records, row, other):
            continue
        _note(records, row, bit_b, at(evidence, i))
        _note(records, other, bit_a, at(evidence, i))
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
