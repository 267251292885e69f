"""What matching gives: every vendor's records, numbered so that those of one event have one number."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import SpooledArray
from tsrecon.matching.keys.scope import KeyScope
from tsrecon.matching.records import (
    AMBIGUOUS,
    FIRST_AMOUNT,
    JOINED_BY_KEY_SHIFT,
    JOINED_BY_STAMP_SHIFT,
    KEY,
    NS,
    TAG,
    Records,
)
from tsrecon.settings.market import EVIDENCE
from tsrecon.tape import Tape

BY_KEY, BY_EVENT_STAMP, BY_CONTENT = range(len(EVIDENCE))


@dataclass(frozen=True)
class Partition:
    """An even sample of the events, numbered below `event_count`. Vendor `v` has `bounds[v]` to `bounds[v + 1]`."""

    records: Records
    bounds: Array
    event_count: int

    @cached_property
    def has_flags(self) -> bool:
        return bool(self.records.flags.read().any())

    def of(self, vendor: int) -> Array:
        return self.records.read(self.bounds[vendor], self.bounds[vendor + 1])

    def column_of(self, vendor: int, position: int) -> Array:
        return self.records.column(position, self.bounds[vendor], self.bounds[vendor + 1])

    def refs_of(self, vendor: int) -> Array:
        return self.records.refs.read(self.bounds[vendor], self.bounds[vendor + 1])


class WideRecords(NamedTuple):
    """One vendor's records in a partition, in the types that kernels take."""

    keys: Array
    ns: Array
    symbols: Array
    amounts: list[Array]


class Widened(dict[int, WideRecords]):
    """Each vendor's side of a partition, widened once for all the pairs that read it."""

    def __init__(self, partition: Partition, *, amounts: int) -> None:
        self.partition, self._amounts = partition, range(FIRST_AMOUNT, FIRST_AMOUNT + amounts)

    def __missing__(self, vendor: int) -> WideRecords:
        column, records = partial(self.partition.column_of, vendor), self.partition.records
        lanes = records.lanes.read(*self.partition.bounds[vendor : vendor + 2])
        amounts = [column(position) for position in self._amounts]
        self[vendor] = WideRecords(column(KEY), column(NS), records.symbol_of_lane.take(lanes), amounts)
        return self[vendor]


@dataclass(frozen=True)
class SetAside:
    """Records that are no event of their own: each vendor's count of them, and their references."""

    counts: list[int]
    refs: tuple[SpooledArray, ...]

    @classmethod
    def joined(cls, parts: Sequence["SetAside"]) -> "SetAside":
        counts = np.sum([part.counts for part in parts], axis=0).tolist()
        return cls(counts, tuple(refs for part in parts for refs in part.refs))


@dataclass(frozen=True)
class Events:
    """Lists are by vendor's code. A vendor's ticks, with the further `members` of its aggregates, are its `distinct`
    events, their `duplicates`, its `notices` of cancels, and those left out for want of a key.

    `keyless` counts the ticks with no usable key, whether or not other evidence was sought for them. `false_matches`
    has, for each pair of codes that was aligned by content, a bound on how many of its matches are wrong.
    """

    tape: Tape
    scope: KeyScope
    partitions: tuple[Partition, ...]
    duplicates: SetAside
    placeholders: SetAside
    notices: list[int]
    members: list[int]
    keyless: list[int]
    goes_beyond_keys: bool = False
    false_matches: Mapping[tuple[int, int], float] = field(default_factory=dict)

    @cached_property
    def distinct(self) -> list[int]:
        return np.diff(np.sum([partition.bounds for partition in self.partitions], axis=0)).tolist()

    def without_key(self, code: int) -> int:
        """The vendor's ticks that were left out because their key is absent, empty or a placeholder."""
        entries = self.tape.ticks_of(self.tape.vendors[code]) + self.members[code] - self.notices[code]
        return entries - self.distinct[code] - self.duplicates.counts[code]

    def are_ambiguous(self, records: Array, other: int) -> Array:
        """Of records that the `other` vendor has no match for, a mask of those that it may have all the same."""
        return (records[:, -1] >> other & 1 if self.goes_beyond_keys else records[:, TAG] & AMBIGUOUS) != 0

    def ambiguous_among(self, partition: Partition, rows: Array, other: int) -> Array:
        """The same for some rows of a partition."""
        if self.goes_beyond_keys:
            return partition.records.values[-1].take(rows).astype(np.int64) >> other & 1 != 0
        return partition.records.flags.take(rows) != 0

    def evidence(self, keys_a: Array, keys_b: Array, rows_a: Array, rows_b: Array) -> Array:
        """For each match of two vendors' records, what joined them, as a position in `EVIDENCE`."""
        if not self.goes_beyond_keys:
            return np.full(len(rows_a), BY_KEY, np.uint8)
        differences = keys_a.take(rows_a) ^ keys_b.take(rows_b)
        not_by_key = (differences >> JOINED_BY_KEY_SHIFT).astype(np.uint8) != 0
        return not_by_key.view(np.uint8) + (differences >= 1 << JOINED_BY_STAMP_SHIFT).view(np.uint8)
