"""Work out what it means when a vendor has several records under one key.

It may have sent one event again (a duplicate). The key may number a message that holds several events. The key may be
reused, as a counter that wraps is. Or it may be a placeholder, such as NULL. Only the first is the vendor's fault, and
it is claimed only where price and size agree.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.feeds.parse.decimals import PLACES_MASK
from tsrecon.matching.contents import content_hashes
from tsrecon.matching.keys.scope import SAME_DAY_NS, KeyScope, ReuseSigns
from tsrecon.matching.records import FIRST_AMOUNT, KEY, NS, refs_of, symbols_of
from tsrecon.stamps.text import HOUR_NS
from tsrecon.tape import Tape

MAX_STAMPS = 16
"""A key that one vendor shows at more instants than this identifies nothing."""
MESSAGE_NS = 1_000_000
"""Records of one message are stamped within this of each other."""
RESEND_NS = HOUR_NS
"""With no price to show it, a record this long after another under the same key is not that one sent again."""


@dataclass(frozen=True)
class Resolution:
    """For each record: its event, numbered from 0, and what became of it. Duplicates and placeholders are no event."""

    events: Array
    is_duplicate: Array
    is_placeholder: Array
    is_ambiguous: Array


class _Groups:
    """Groups of consecutive sorted rows in which some columns stay the same."""

    def __init__(self, *columns: Array) -> None:
        self.is_first = np.ones(len(columns[0]), bool)
        self.is_first[1:] = np.any([column[1:] != column[:-1] for column in columns], axis=0)
        self.starts = np.flatnonzero(self.is_first)
        self.numbers = np.cumsum(self.is_first) - 1

    def first(self, values: Array) -> Array:
        """For each row, the value in the first row of its group."""
        return values[self.starts][self.numbers]

    def total(self, values: Array) -> Array:
        return np.add.reduceat(values.astype(np.int64), self.starts)[self.numbers]

    def union(self, bits: Array) -> Array:
        return np.bitwise_or.reduceat(bits, self.starts)[self.numbers]

    def gap_ns(self, ns: Array) -> Array:
        """How long after the first row of its group each row is stamped. It cannot wrap."""
        first_ns = self.first(ns)
        return np.maximum(ns, first_ns).astype(np.uint64) - np.minimum(ns, first_ns).astype(np.uint64)


class Repeats:
    """All vendors' records under some keys. `order` sorts them by key, vendor and stamp, and results follow it."""

    def __init__(self, tape: Tape, scope: KeyScope, records: Array, vendors: Array) -> None:
        self.order = np.lexsort((records[:, NS], vendors, records[:, KEY]))
        records = records[self.order]
        self._scope, self._vendors = scope, vendors[self.order]
        self._keys, self._ns, self._symbols = records[:, KEY], records[:, NS], symbols_of(records)
        self._amounts = {role: records[:, FIRST_AMOUNT + column] for column, role in enumerate(scope.roles)}
        self._contents = content_hashes(len(records), self._amounts, dict.fromkeys(scope.roles, PLACES_MASK))
        self._venues = np.zeros(len(records), np.int32)
        if scope.heeds_venues:
            self._venues = tape.lanes.venue.codes[tape.take("lanes", refs_of(records))]
        self._by_key, self._by_vendor = _Groups(self._keys), _Groups(self._keys, self._vendors)

    @cached_property
    def _is_placeholder(self) -> Array:
        """A mask of the records whose key identifies nothing.

        One event may be sent again and again, as in snapshots, but then its contents stay the same.
        """
        stamps = self._by_vendor.total(_Groups(self._keys, self._vendors, self._ns).is_first)
        return (stamps > MAX_STAMPS) & (self._by_vendor.total(self._is_other_content | (self._contents == 0)) > 0)

    @cached_property
    def _is_other_content(self) -> Array:
        return self._contents != self._by_vendor.first(self._contents)

    def signs(self) -> ReuseSigns:
        groups, gap_ns = self._by_vendor, self._by_vendor.gap_ns(self._ns)
        is_repeat = ~groups.is_first & ~self._is_placeholder
        is_later = is_repeat & (gap_ns > MESSAGE_NS)
        # Two vendors rarely send the same event again, but a counter wraps for all of them.
        repeating_vendors = self._by_key.total(groups.is_first & (groups.total(is_later) > 0))
        is_unlikely_resend = (self._contents == 0) & ((gap_ns > RESEND_NS) | (repeating_vendors > 1))
        is_reuse = is_later & (self._is_other_content | is_unlikely_resend)
        by_content = np.lexsort((self._contents, groups.numbers))
        is_new_content = np.empty(len(by_content), bool)
        is_new_content[by_content] = _Groups(groups.numbers[by_content], self._contents[by_content]).is_first
        symbols, reuses = np.unique(self._symbols[is_reuse], return_counts=True)
        return ReuseSigns(
            a_day_apart=int(np.count_nonzero(gap_ns > SAME_DAY_NS)),
            across_venues=int(np.count_nonzero(self._venues != groups.first(self._venues))),
            unlike_in_a_message=int(np.count_nonzero(is_repeat & ~is_later & is_new_content)),
            alike_in_a_message=int(np.count_nonzero(is_repeat & ~is_later & ~is_new_content)),
            reuses_by_symbol=Counter(dict(zip(symbols.tolist(), reuses.tolist(), strict=True))),
        )

    def resolve(self) -> Resolution:
        count = len(self._keys)
        resolution = Resolution(
            events=np.zeros(count, np.int64),
            is_duplicate=np.zeros(count, bool),
            is_placeholder=self._is_placeholder,
            is_ambiguous=np.zeros(count, bool),
        )
        # Content parts a key's events only where it must, so that a wrong price elsewhere still shows as a conflict.
        needs_content = self._scope.is_reused[self._symbols] | (
            self._by_key.total(self._is_other_content & ~self._is_placeholder) > 0
        )
        shared = np.where(needs_content, content_hashes(count, self._amounts, self._scope.shared_places), 0)
        rows = np.flatnonzero(~self._is_placeholder)
        if len(rows):
            rows = rows[np.lexsort((shared[rows], self._keys[rows]))]
            self._part_events(rows, shared[rows], resolution)
        return resolution

    def _part_events(self, rows: Array, shared: Array, into: Resolution) -> None:
        """Split each key's records into events. `rows` are in order of key, shared content, vendor and stamp."""
        keys, vendors, contents, venues = (
            column[rows] for column in (self._keys, self._vendors, self._contents, self._venues)
        )
        is_reused = self._scope.is_reused[self._symbols[rows]]
        alike, own = _Groups(keys, shared), _Groups(keys, shared, vendors)
        is_in_message = own.gap_ns(self._ns[rows]) <= MESSAGE_NS
        is_other_event = (contents != own.first(contents)) | (venues != own.first(venues))
        is_other_event |= is_reused & (~is_in_message | (shared == 0))
        is_unclear = alike.total(is_other_event) > 0

        is_copy = ~own.is_first & ~is_unclear
        is_sibling = is_copy & is_in_message & self._scope.numbers_messages
        is_duplicate = is_copy & ~is_sibling
        siblings_so_far = np.cumsum(is_sibling)
        occurrence = np.where(is_sibling, siblings_so_far - own.first(siblings_so_far), 0)
        alone = np.where(is_unclear, np.arange(len(rows)) + 1, 0)
        _, events = np.unique(alike.numbers * (len(rows) + 1) + occurrence + alone, return_inverse=True)

        # An event that a vendor lacks is not missing if that vendor has a record left over under the same key.
        vendor_bits = np.uint64(1) << vendors.astype(np.uint64)
        holders = np.zeros(events.max() + 1, np.uint64)
        np.bitwise_or.at(holders, events, vendor_bits)
        holders, by_key = holders[events], _Groups(keys)
        left_over = by_key.union(np.where(holders != by_key.union(vendor_bits), holders, 0))
        may_be_duplicate = is_sibling & (holders != alike.union(vendor_bits))
        into.events[rows] = events
        into.is_duplicate[rows] = is_duplicate
        into.is_ambiguous[rows] = is_unclear | may_be_duplicate | (left_over & ~holders != 0)
