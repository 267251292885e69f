"""Choose one record of each event, for a tape that holds every event once.

Of an event's records the best is a corrected one, then one from a sound clock, then the one whose amounts the fewest
other vendors dispute, then the preferred vendor's, then the earliest to be received. An event that any vendor marks as
cancelled has none.

Vendors also stand in one *rank*: sound clocks first, then the preferred, then the fullest. What could not be matched
for certain may be another vendor's record of the same event, so it is taken only from the highest in rank who may have
it.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, unsigned
from tsrecon.engine.workers import in_order
from tsrecon.feeds.parse.corrections import CANCELLED, CORRECTED
from tsrecon.feeds.parse.decimals import NO_NUMBER
from tsrecon.matching.contents import content_hashes
from tsrecon.matching.disagreements import count_disagreements
from tsrecon.matching.events import Events, Partition
from tsrecon.matching.linking.pilot import fullness_rank
from tsrecon.matching.pairing import Pair, families_of
from tsrecon.matching.records import EVENT_MASK, FIRST_AMOUNT, KEY, NS, symbols_of
from tsrecon.matching.row_order import TickCounts
from tsrecon.tape import Block, Tape
from tsrecon.tape.rows import Batch

ONE_CLOCK_NS = 10**9
"""Delivery is seldom a second slower as a rule. Rows from a feed that is further off would be out of their place."""
_LAST = np.iinfo(np.int64).max
_NOT_ELIGIBLE, _CORRECTED, _WRONG_CLOCK, _DISAGREEMENT, _PREFERENCE = 2**30, -(2**29), 2**28, 2**20, 2
"""A record's penalties. Each outweighs all that come after it together, and a venue's clock costs 1."""


@dataclass(frozen=True)
class Merge:
    """The ticks that were chosen for the merged tape. `ranks` are by vendor's code, and 0 is the highest.

    `withheld` counts the ticks that were left out because a vendor of higher rank may have them. Of the chosen,
    `unconfirmed` has the references of those that may or may not be in the other feeds, and `disputed` of those whose
    amounts no other vendor confirms.
    """

    seen_by: TickCounts
    """How many vendors have a chosen tick's event. It is 0 for any other tick."""
    withheld: int
    unconfirmed: Array
    disputed: Array
    ranks: Array
    rows_by_vendor: Array


class _Chosen(NamedTuple):
    batch: Batch
    vendors: Array
    withheld: int
    unconfirmed: Array
    disputed: Array


class _Candidates(NamedTuple):
    """Records of a partition, with their `rows` in it. One `is_usable` if it may stand for its event."""

    rows: Array
    vendors: Array
    refs: Array
    events: Array
    is_usable: Array
    is_cancelled: Array
    is_corrected: Array
    is_aggregate: Array
    event_count: int

    def take(self, rows: Array) -> "_Candidates":
        return _Candidates._make([*(column.take(rows) for column in self[:-1]), self.event_count])

    def share_event_with(self, mask: Array) -> Array:
        """A mask of the records whose event has one of these."""
        has_one = np.zeros(self.event_count, bool)
        has_one[self.events[mask]] = True
        return has_one[self.events]

    def least(self, values: Array) -> Array:
        """For each record, the least value among the records of its event."""
        least = np.full(self.event_count, _LAST)
        np.minimum.at(least, self.events, values)
        return least[self.events]


def merge(
    events: Events,
    pairs: Sequence[Pair],
    *,
    prefer: Sequence[str],
    wrong_clocks: Collection[str],
    steps_ns: Sequence[int],
    are_dropped: Callable[[Array], Array],
) -> Merge:
    """Choose a record for each event. Where `are_dropped` marks a tick, another vendor's record takes its place."""
    merger = _Merger(events, pairs, prefer, wrong_clocks, steps_ns, are_dropped)
    doubts: list[_Chosen] = []

    def batches() -> Iterator[Batch]:
        for chosen in chain(in_order(merger.of_events, events.partitions), map(merger.of_no_event, events.tape.blocks)):
            rows_by_vendor = np.bincount(chosen.vendors, minlength=len(events.tape.vendors))
            doubts.append(chosen._replace(batch={}, vendors=rows_by_vendor))
            yield chosen.batch

    return Merge(
        seen_by=TickCounts(events.tape, batches()),
        withheld=sum(each.withheld for each in doubts),
        unconfirmed=np.concatenate([each.unconfirmed for each in doubts]),
        disputed=np.concatenate([each.disputed for each in doubts]),
        ranks=merger.ranks,
        rows_by_vendor=np.sum([each.vendors for each in doubts], axis=0),
    )


def vendors_on_other_clocks(merged: Merge, pairs: Iterable[Pair]) -> list[int]:
    """The vendors whose stamps are usually far from those of the vendor that gives the tape most rows."""
    main = int(merged.rows_by_vendor.argmax())
    own = (pair for pair in pairs if pair.has_skew and main in (pair.code_a, pair.code_b))
    return [pair.code_a + pair.code_b - main for pair in own if abs(pair.skews.quantile(0.5) or 0) > ONE_CLOCK_NS]


class _Merger:
    def __init__(
        self,
        events: Events,
        pairs: Sequence[Pair],
        prefer: Sequence[str],
        wrong_clocks: Collection[str],
        steps_ns: Sequence[int],
        are_dropped: Callable[[Array], Array],
    ) -> None:
        tape, lanes = events.tape, events.tape.lanes
        self._events, self._tape, self._are_dropped = events, tape, are_dropped
        has_wrong_clock = np.array([name in wrong_clocks for name in tape.vendors])
        places = np.array([prefer.index(name) if name in prefer else len(prefer) for name in tape.vendors])
        self._preferences = places + has_wrong_clock * (len(prefer) + 1)
        # The venue's stamp is always the earliest, but nobody could have acted on an event by then.
        clocks = [{each.plan.clock.capture for each in tape.inputs_of(name)} for name in tape.vendors]
        has_venue_clock = np.array([captures == {"event"} for captures in clocks])
        self._penalties = (has_wrong_clock * _WRONG_CLOCK + places * _PREFERENCE + has_venue_clock).astype(np.int32)
        self._rounding_ns = np.array(steps_ns) - min(steps_ns)
        self._disagreements = count_disagreements(events, pairs)

        def rank(code: int) -> tuple[int, ...]:
            return self._preferences[code], -_fullness(events, tape.vendors[code], pairs), *fullness_rank(tape, code)

        self._by_rank = sorted(range(len(tape.vendors)), key=rank)
        self.ranks = np.argsort(self._by_rank)
        # Vendors of one family are joined by pairs that have a skew. Between families, equal keys prove nothing.
        matched = [pair for pair in pairs if pair.has_skew]
        self._families = np.unique(families_of(len(tape.vendors), matched), return_inverse=True)[1]
        self._are_matched = np.eye(len(tape.vendors), dtype=bool)
        for pair in matched:
            self._are_matched[pair.code_a, pair.code_b] = self._are_matched[pair.code_b, pair.code_a] = True
        self._has_symbol = np.zeros((len(tape.vendors), len(lanes.symbol.names)), bool)
        is_held = (lanes.ticks > 0) & lanes.is_compared
        self._has_symbol[lanes.vendor.codes[is_held], lanes.symbol.codes[is_held]] = True
        self._periods_ns = _periods_ns(tape, pairs)

        has_keyless = np.array([events.without_key(code) > 0 for code in range(len(tape.vendors))])
        self._may_lack_event = has_keyless[lanes.vendor.codes] | ~lanes.is_compared
        self._event_counts = TickCounts(tape, self._entries(), adds_up=True)
        self._keyless_contents = self._contents_without_event()
        self._aggregates = np.zeros(0, np.int64)
        for vendor in self._by_rank:
            if events.members[vendor]:
                self._take_aggregates(vendor)

    def of_events(self, partition: Partition) -> _Chosen:
        """The best record of each of the partition's events."""
        found = self._candidates(partition)
        disagreements = self._disagreements.of(found.refs)
        best, holders = self._best(found, partition.records.column(NS), disagreements)
        # Only an event that some vendor lacks can be in doubt.
        incomplete = found.take(np.flatnonzero((holders < len(self.ranks)).take(found.events)))
        rows = np.flatnonzero(best[incomplete.events] == incomplete.rows)
        highest = incomplete.least(self.ranks[incomplete.vendors])[rows]
        is_withheld, is_unconfirmed = np.zeros((2, len(rows)), bool)
        for other, may_have in self._doubts(incomplete, partition.records.take(incomplete.rows), rows):
            is_withheld |= may_have & (self.ranks[other] < highest)
            is_unconfirmed |= may_have & (holders[incomplete.events[rows]] == 1)
        best[incomplete.events[rows[is_withheld]]] = -1
        kept = np.flatnonzero(best >= 0)
        best, seen_by = best.take(kept), holders.take(kept)
        refs = found.refs.take(best)
        is_disputed = ~found.is_corrected.take(best) & (disagreements.take(best) >= np.maximum(seen_by - 1, 1))
        return _Chosen(
            batch={"ref": refs.astype(np.int32), "count": seen_by.astype(np.uint8)},
            vendors=found.vendors.take(best),
            withheld=int(is_withheld.sum()),
            unconfirmed=incomplete.refs[rows[is_unconfirmed & ~is_withheld]],
            disputed=refs[is_disputed],
        )

    def _best(self, found: _Candidates, ns: Array, disagreements: Array) -> tuple[Array, Array]:
        """For each event: the row of its best record or else -1, and how many records it has."""
        is_eligible = found.is_usable & ~found.is_aggregate
        if len(self._aggregates):
            is_taken = np.isin(found.refs, self._aggregates)
            is_eligible = is_taken | (is_eligible & ~found.share_event_with(is_taken))
        penalties = self._penalties.take(found.vendors)
        penalties += disagreements * np.int32(_DISAGREEMENT)
        penalties[found.is_corrected] += _CORRECTED
        penalties[~is_eligible] = _NOT_ELIGIBLE
        # A stamp stands for the whole of its step. Going by its start, a coarse clock would always seem first.
        by_ns = ns.clip(max=_LAST - self._rounding_ns.max()) + self._rounding_ns.take(found.vendors)
        best, holders = np.full(found.event_count, -1), np.zeros(found.event_count, np.int32)
        _choose(len(ns), found.events, penalties, by_ns, self.ranks.take(found.vendors), best, holders)
        return best, holders

    def of_no_event(self, block: Block) -> _Chosen:
        """The ticks that took no part in matching, for want of a key or of another feed of their kind."""
        positions, vendors, symbols = self._without_event(block)
        is_compared = self._tape.lanes.is_compared[block.lanes.take(positions)]
        is_withheld, is_unconfirmed = np.zeros((2, len(positions)), bool)
        for other in self._by_rank:
            may_have = self._has_symbol[other, symbols] & (vendors != other) & is_compared
            is_withheld |= may_have & (self.ranks[other] < self.ranks[vendors])
            is_unconfirmed |= may_have
        refs = positions[~is_withheld] + block.start
        batch: Batch = {"ref": refs.astype(np.int32), "count": np.ones(len(refs), np.uint8)}
        unconfirmed = positions[is_unconfirmed & ~is_withheld] + block.start
        return _Chosen(batch, vendors[~is_withheld], int(is_withheld.sum()), unconfirmed, disputed=refs[:0])

    def _doubts(self, found: _Candidates, all_records: Array, rows: Array) -> Iterator[tuple[int, Array]]:
        """For each vendor, a mask of these rows whose event it may have, though it has no match for it."""
        records, symbols = all_records[rows], symbols_of(all_records[rows])
        amounts = {role: records[:, FIRST_AMOUNT + column] for column, role in enumerate(self._events.scope.roles)}
        contents = self._contents(symbols, amounts.__getitem__)
        for other in self._by_rank:
            is_own = found.vendors == other
            is_in_doubt = self._events.are_ambiguous(all_records, other)
            # One pair that is sure of the loss settles it. A key that is unclear stays so for all.
            is_settled = found.share_event_with(~is_in_doubt) & self._events.goes_beyond_keys
            may_have = (found.share_event_with(is_in_doubt) & ~is_settled)[rows]
            first_ns, last_ns = self._periods_ns[other]
            # Two feeds with no event in common are ambiguous throughout, but a third can show that they lie apart.
            is_in_period = (records[:, NS] >= first_ns) & (records[:, NS] <= last_ns)
            may_have &= is_in_period | self._are_matched[other, found.vendors[rows]]
            may_have |= self._families[found.vendors[rows]] != self._families[other]
            may_have |= np.isin(contents, self._keyless_contents[other])
            yield other, may_have & self._has_symbol[other, symbols] & ~found.share_event_with(is_own)[rows]

    def _candidates(self, partition: Partition) -> _Candidates:
        vendors = np.repeat(np.arange(len(self.ranks)), np.diff(partition.bounds))
        refs = partition.records.refs.read().astype(np.int64)
        has_corrections = any(block.corrections is not None for block in self._tape.blocks)
        kinds = self._tape.corrections_of(refs) if has_corrections else np.zeros(len(refs), np.uint8)
        events = partition.records.column(KEY) & EVENT_MASK
        events += np.repeat(partition.event_count * self._families, np.diff(partition.bounds))
        is_cancelled = np.isin(events, events[kinds == CANCELLED])
        is_aggregate = np.repeat(np.array(self._events.members) > 0, np.diff(partition.bounds))
        is_aggregate[is_aggregate] = self._event_counts.of(refs[is_aggregate]) > 1
        return _Candidates(
            rows=np.arange(len(refs)),
            vendors=vendors,
            refs=refs,
            events=events,
            is_usable=~is_cancelled & ~self._are_dropped(refs),
            is_cancelled=is_cancelled,
            is_corrected=kinds == CORRECTED,
            is_aggregate=is_aggregate,
            event_count=partition.event_count * (int(self._families.max()) + 1),
        )

    def _take_aggregates(self, vendor: int) -> None:
        """Let an aggregate replace all its trades, if its vendor is preferred or one of the trades is missing."""

        def judge(partition: Partition) -> tuple[Array, Array]:
            found = self._candidates(partition)
            is_own = found.is_aggregate & (found.vendors == vendor)
            is_rival = found.is_usable & ~found.is_aggregate
            is_rival &= self._preferences[found.vendors] <= self._preferences[vendor]
            is_wanted = found.is_usable & ~found.share_event_with(is_rival)
            is_excluded = found.is_cancelled | found.share_event_with(np.isin(found.refs, self._aggregates))
            return found.refs[is_own & is_wanted], found.refs[is_own & is_excluded]

        wanted, excluded = map(np.concatenate, zip(*in_order(judge, self._events.partitions), strict=True))
        self._aggregates = np.union1d(self._aggregates, np.setdiff1d(wanted, excluded))

    def _entries(self) -> Iterator[Batch]:
        """Each tick once for every event that it stands in. A duplicate stands in that of its first copy."""
        events, codes = self._events, range(len(self.ranks))
        wanted = [code for code in codes if events.members[code] or events.without_key(code)]
        parts = (partition.refs_of(code) for partition in events.partitions for code in wanted)
        for refs in parts:
            yield {"ref": refs.astype(np.int32), "count": np.ones(len(refs), np.uint8)}
        for copies in events.duplicates.refs:
            yield {"ref": copies.read(), "count": np.ones(len(copies), np.uint8)}

    def _without_event(self, block: Block) -> tuple[Array, Array, Array]:
        """The positions, vendors and symbols of the ticks that are in no event and are not dropped."""
        lanes, lane_of = self._tape.lanes, block.lanes.read()
        refs = np.flatnonzero(self._may_lack_event.take(lane_of)) + block.start
        positions = refs[(self._event_counts.of(refs) == 0) & ~self._are_dropped(refs)] - block.start
        return positions, lanes.vendor.codes[lane_of[positions]], lanes.symbol.codes[lane_of[positions]]

    def _contents_without_event(self) -> list[Array]:
        """By vendor, the hashed contents of its ticks that are in no event.

        A vendor that was matched with no other is in doubt anyway, and gets none.
        """
        has_partner = np.bincount(self._families)[self._families] > 1
        found: list[list[Array]] = [[np.zeros(0, np.int64)] for _ in self.ranks]
        for block in self._tape.blocks:
            positions, vendors, symbols = self._without_event(block)
            contents = self._contents(symbols, partial(_amounts_at, block, positions))
            for vendor in np.unique(vendors[has_partner[vendors]]):
                found[vendor].append(np.unique(contents[vendors == vendor]))
        return [np.unique(np.concatenate(parts)) for parts in found]

    def _contents(self, symbols: Array, amounts_of: Callable[[str], Array]) -> Array:
        places = self._events.scope.shared_places
        return content_hashes(len(symbols), {role: amounts_of(role) for role in places}, places) + symbols


@kernel
def _choose(count: int, events: Array, penalties: Array, ns: Array, ranks: Array, best: Array, holders: Array) -> None:
    """Give each event the row with the lowest penalty, then stamp, then rank, and count the event's rows."""
    for row in range(count):
        event = at(events, row)
        holders[unsigned(event)] += 1
        if at(penalties, row) == _NOT_ELIGIBLE:
            continue
        rival = at(best, event) if at(best, event) >= 0 else row
        own_ns, rival_ns = at(ns, row), at(ns, rival)
        is_earlier = (own_ns < rival_ns) | ((own_ns == rival_ns) & (at(ranks, row) < at(ranks, rival)))
        own, rivals = at(penalties, row), at(penalties, rival)
        is_better = (own < rivals) | ((own == rivals) & is_earlier)
        best[unsigned(event)] = row if is_better else rival


def _fullness(events: Events, vendor: str, pairs: Iterable[Pair]) -> int:
    """A vendor's events, less twice its ambiguous ones: a feed is not fuller for sending ticks twice."""
    ambiguous = (pair.ambiguous_count(vendor) for pair in pairs if pair.has_skew and vendor in (pair.a, pair.b))
    return events.distinct[events.tape.vendors.index(vendor)] - 2 * min(ambiguous, default=0)


def _periods_ns(tape: Tape, pairs: Iterable[Pair]) -> list[tuple[int, int]]:
    """For each vendor, when another of its family can have stamped its events, going by the widest skew measured."""
    skews_ns = (abs(pair.skews.nth(rank)) for pair in pairs if pair.has_skew for rank in (1, pair.matched))
    margin_ns, lanes = len(tape.vendors) * max(skews_ns, default=0), tape.lanes
    return [
        (
            int(lanes.lowest_ns[is_own].min(initial=_LAST)) - margin_ns,
            int(lanes.highest_ns[is_own].max(initial=-_LAST)) + margin_ns,
        )
        for is_own in (tape.lanes_of(vendor) & (lanes.ticks > 0) for vendor in tape.vendors)
    ]


def _amounts_at(block: Block, positions: Array, role: str) -> Array:
    return block.amounts[role].take(positions) if role in block.amounts else np.full(len(positions), NO_NUMBER)
