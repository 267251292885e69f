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
    FIRST_AMOUNT,
    IN_DOUBT,
    KEY,
    MATCHED_BY_KEY,
    MATCHED_BY_STAMP,
    NS,
    TAG,
    UNCLEAR_KEY,
    Records,
)
from tsrecon.settings.market import EVIDENCE
from tsrecon.stamps.bounds import HIGHEST_NS, LOWEST_NS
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
    """One vendor's records in a partition, in the types that kernels take. Without amounts, `symbols` is empty."""

    keys: Array
    ns: Array
    lanes: Array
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
        symbols = records.symbol_of_lane.take(lanes if amounts else lanes[:0])
        self[vendor] = WideRecords(column(KEY), column(NS), lanes, symbols, amounts)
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
class MatchDoubt:
    """How many of a pair's matches by content are `expected_false`, and the range of skew among its sure matches."""

    expected_false: float = 0.0
    lowest_sure_ns: int = HIGHEST_NS
    highest_sure_ns: int = LOWEST_NS

    def __add__(self, other: "MatchDoubt") -> "MatchDoubt":
        return MatchDoubt(
            expected_false=self.expected_false + other.expected_false,
            lowest_sure_ns=min(self.lowest_sure_ns, other.lowest_sure_ns),
            highest_sure_ns=max(self.highest_sure_ns, other.highest_sure_ns),
        )


@dataclass(frozen=True)
class Events:
    """Every vendor's records, in partitions and numbered by event. Lists are by vendor's code.

    A vendor's ticks and the further `members` of its aggregates add up to its `distinct` events, their `duplicates`,
    its `notices` (cancels and other messages that are compared with nothing), and the ticks left out for want of a key.

    `keyless` counts the ticks with no usable key, whether or not other evidence was sought for them. `doubts` are by
    pair of codes, for the pairs that were aligned.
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
    doubts: Mapping[tuple[int, int], MatchDoubt] = field(default_factory=dict)

    @cached_property
    def distinct(self) -> list[int]:
        return np.diff(np.sum([partition.bounds for partition in self.partitions], axis=0)).tolist()

    def without_key(self, code: int) -> int:
        """The vendor's ticks that were left out because their key is absent, empty or a placeholder."""
        entries = self.tape.ticks_of(self.tape.vendors[code]) + self.members[code] - self.notices[code]
        return entries - self.distinct[code] - self.duplicates.counts[code]

    def are_ambiguous(self, records: Array, other: int) -> Array:
        """A mask of the unmatched records that the `other` vendor may have all the same."""
        return (records[:, IN_DOUBT] >> other & 1 if self.goes_beyond_keys else records[:, TAG] & UNCLEAR_KEY) != 0

    def ambiguous_among(self, partition: Partition, rows: Array, other: int) -> Array:
        """`are_ambiguous` for some rows of a partition."""
        if self.goes_beyond_keys:
            return _has_bit(partition.records.values[IN_DOUBT].take(rows), other)
        return partition.records.flags.take(rows) != 0

    def numbers_for(self, sides: Widened, vendor: int, other: int) -> Array:
        """The vendor's event numbers, for matching with the other's.

        Two records may be in one event by way of a third vendor alone. They are no match, since adding a vendor must
        change no other pair's figures, so each gets one of the two numbers after the partition's last.
        """
        numbers, partition = sides[vendor].keys, sides.partition
        if not self.goes_beyond_keys:
            return numbers
        doubts = partition.records.values[IN_DOUBT].read(*partition.bounds[vendor : vendor + 2])
        numbers = numbers.copy()
        numbers[np.flatnonzero(_has_bit(doubts, other))] = partition.event_count + (vendor < other)
        return numbers

    def evidence(self, partition: Partition, a: int, b: int, rows_a: Array, rows_b: Array) -> Array:
        """What made each match of two vendors' records, as a position in `EVIDENCE`. Rows count from its first."""
        kinds = np.full(len(rows_a), BY_CONTENT if self.goes_beyond_keys else BY_KEY, np.uint8)
        for kind, column in ((BY_EVENT_STAMP, MATCHED_BY_STAMP), (BY_KEY, MATCHED_BY_KEY)):
            if self.goes_beyond_keys and (masks := partition.records.values[column].read()).any():
                ours, theirs = masks[partition.bounds[a] :].take(rows_a), masks[partition.bounds[b] :].take(rows_b)
                kinds[_has_bit(ours, b) | _has_bit(theirs, a)] = kind
        return kinds


def _has_bit(masks: Array, vendor: int) -> Array:
    return masks & masks.dtype.type(1) << masks.dtype.type(vendor) != 0
