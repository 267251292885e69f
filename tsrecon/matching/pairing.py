"""Two vendors' matched events. For `a < b` by name, `skew = t(b) − t(a)`, in nanoseconds."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import ceil, comb, sqrt

import numpy as np

from tsrecon.engine.instructions import lowest_bit, unlikely
from tsrecon.engine.kernels import Array, at, kernel, unsigned, wrapping_difference
from tsrecon.engine.once import computed_once
from tsrecon.engine.ranked import Ranked, in_32_bits_if_possible
from tsrecon.engine.spool import SpooledArray
from tsrecon.engine.workers import in_order
from tsrecon.feeds.column_names import PRICE_ROLES
from tsrecon.matching.alignment.bits import BIT, SURE
from tsrecon.matching.amounts import NO_TALLY, Agreement, Matches
from tsrecon.matching.events import Events, MatchDoubt, Partition, Widened, WideRecords
from tsrecon.settings.market import EVIDENCE
from tsrecon.stamps.bounds import HIGHEST_NS, LOWEST_NS
from tsrecon.tape.rows import Batch

MATCH_COLUMNS = ("ref_a", "ref_b", "ns_a", "ns_b", "symbol", "skew_ns", "conflicts", "matched_by")
OTHER_VENUE = 1 << 7
"""Among a match's `conflicts`, beside those of the amounts."""
SAMPLE_EVENTS = 150_000
"""For each of up to three pairs. More pairs share as many as three have, down to a third of this for each."""
Tallies = dict[str, Array]
"""For each amount, what `Agreement.compare` counted."""

_CACHED_UNMATCHED = 1_000_000
"""Several checks go through a vendor's unmatched events. They are kept if within the pair's share of this many."""
_NO_SKEW_NS = (HIGHEST_NS, LOWEST_NS)
"""An empty range."""
_CLUMP, _DEVIATIONS = 3, 3
"""False matches come some at a time, in a streak of equal ticks. Their bound is `_DEVIATIONS` over their mean."""


@dataclass(frozen=True)
class _Joined:
    """One partition's matches. `skews` holds Python integers in the rare case that one does not fit int64.

    Stamps are those of all the two vendors' records, and `is_matched` has a's and then b's.
    `spans_ns` has a row for each vendor, with its lowest and highest stamp in a match. `other_venues` has a row
    of their two codes for each match that they place on different venues.
    """

    matches: Matches
    ns: tuple[Array, Array]
    skews: Array
    is_matched: Array
    spans_ns: Array
    other_venues: Array


@dataclass(frozen=True, eq=False)
class MatchSample:
    """Some of a pair's matches, in no order of time. Every pair keeps one, so it holds little."""

    ns_a: Array
    skews_ns: Array
    symbols: Array

    def __len__(self) -> int:
        return len(self.ns_a)

    @property
    def ns_b(self) -> Array:
        return (self.ns_a + self.skews_ns).astype(np.int64, copy=False)


@dataclass(frozen=True, eq=False)
class Pair:
    """What two vendors' matched events show.

    `skews` ranks every matched event, and `agreements` say how well their amounts agree.

    A vendor's event that the other has no match for is either ambiguous, or one that only this vendor has.
    `other_venues` counts the matches that the two place on different venues, by the codes of both.
    """

    events: Events
    code_a: int
    code_b: int
    agreements: Mapping[str, Agreement]
    skews: Ranked
    other_venues: Counter[tuple[int, int]] = field(default_factory=Counter)
    _ambiguous: tuple[int, int] = (0, 0)
    _by_evidence: tuple[int, ...] = ()
    _spans_ns: tuple[tuple[int, int], ...] = ()
    _is_matched: tuple[SpooledArray, ...] = ()

    @property
    def a(self) -> str:
        return self.events.tape.vendors[self.code_a]

    @property
    def b(self) -> str:
        return self.events.tape.vendors[self.code_b]

    @property
    def matched(self) -> int:
        return self.skews.count

    @property
    def both_have_keys(self) -> bool:
        return bool(self.events.distinct[self.code_a] and self.events.distinct[self.code_b])

    @property
    def matches_most(self) -> bool:
        """Whether at least half the events are matched, of the vendor that has fewer."""
        return 2 * self.matched >= min(self.events.distinct[self.code_a], self.events.distinct[self.code_b])

    @property
    def has_skew(self) -> bool:
        """Whether the matches are sound enough to measure a skew.

        False where nothing matched. Where most prices conflict, the sizes or the venue's stamps must have proven
        most matches: equal keys alone are then an accident.
        """
        is_proven = "key" not in self.matched_by and self.matches_most
        return self.matched > 0 and (is_proven or self.conflicting_price is None)

    @property
    def conflicting_price(self) -> str | None:
        """The role of a price on which most matches disagree."""
        prices = {role: each for role, each in self.agreements.items() if role in PRICE_ROLES}
        return next((role for role, each in prices.items() if 2 * each.conflicts > each.compared.total()), None)

    @property
    def price_conflicts(self) -> int:
        return max((each.conflicts for role, each in self.agreements.items() if role in PRICE_ROLES), default=0)

    @property
    def matched_by(self) -> dict[str, int]:
        """How many matches each kind of evidence made, for those that made any."""
        return {name: count for name, count in zip(EVIDENCE, self._by_evidence, strict=False) if count}

    @property
    def false_matches(self) -> float:
        """A bound on how many matches join two different events. Only contents can make such."""
        expected = self._doubt.expected_false
        bound = expected + _DEVIATIONS * sqrt(_CLUMP * expected)
        return min(ceil(100 * bound) / 100, self.matched_by.get("content", 0.0))

    def could_all_be_false(self, count: int, *, low_ns: int, high_ns: int) -> bool:
        """Whether the `count` matches whose skew is outside this range could all join different events."""
        has_sure_one = self._doubt.lowest_sure_ns < low_ns or self._doubt.highest_sure_ns > high_ns
        is_plausible = self._doubt.expected_false >= 2 ** -(SURE / BIT) and count <= ceil(self.false_matches)
        return is_plausible and not has_sure_one

    @property
    def _doubt(self) -> MatchDoubt:
        return self.events.doubts.get((self.code_a, self.code_b), MatchDoubt())

    def code_of(self, vendor: str) -> int:
        return self.code_a if vendor == self.a else self.code_b

    def ambiguous_count(self, vendor: str) -> int:
        return self._ambiguous[vendor != self.a]

    def matched_span_ns(self, vendor: str) -> tuple[int, int]:
        """The vendor's lowest and highest stamp in a match, if there is one."""
        return self._spans_ns[vendor != self.a]

    def only_count(self, vendor: str) -> int:
        return self.events.distinct[self.code_of(vendor)] - self.matched - self.ambiguous_count(vendor)

    def matches(
        self,
        partitions: Sequence[Partition] | None = None,
        *,
        columns: Collection[str] = MATCH_COLUMNS,
        skipping_ns: tuple[int, int] = _NO_SKEW_NS,
    ) -> Iterator[Batch]:
        """The matched events, a partition at a time, in no order of time.

        `symbol` is a code, `conflicts` has the `flag` of each agreement that the event breaks, and `matched_by` is a
        position in `EVIDENCE`. `columns` and `skipping_ns` only save work: matches whose skew is in that range, ends
        included, may be left out.
        """
        pair = self if "conflicts" in columns else replace(self, agreements={})

        def batch(partition: Partition) -> Batch:
            widened = Widened(partition, amounts=len(pair.agreements))
            joined, a, b = pair.join(widened, skipping_ns=skipping_ns), self.code_a, self.code_b
            rows_a, rows_b = joined.matches.rows_a, joined.matches.rows_b
            make = {
                "ref_a": lambda: partition.refs_of(a).take(rows_a).astype(np.int64),
                "ref_b": lambda: partition.refs_of(b).take(rows_b).astype(np.int64),
                "ns_a": lambda: widened[a].ns.take(rows_a),
                "ns_b": lambda: widened[b].ns.take(rows_b),
                "symbol": lambda: partition.records.symbol_of_lane.take(widened[a].lanes.take(rows_a)).astype(np.int64),
                "skew_ns": lambda: joined.skews,
                "conflicts": lambda: joined.matches.conflicts,
                "matched_by": lambda: self.events.evidence(partition, a, b, rows_a, rows_b),
            }
            return {name: make[name]() for name in columns}

        return in_order(batch, self.events.partitions if partitions is None else partitions)

    @computed_once
    def sample(self) -> MatchSample:
        """All matches, or some drawn evenly by key; see `SAMPLE_EVENTS`."""
        ns_a, skews_ns, symbols = self._sampled("ns_a", "skew_ns", "symbol")
        return MatchSample(ns_a, in_32_bits_if_possible(skews_ns), symbols.astype(np.int32))

    @computed_once
    def sample_refs(self) -> tuple[Array, Array, Array]:
        """The order of the sample by a's stamp, and each vendor's ticks in that order."""
        order = np.argsort(self.sample.ns_a, kind="stable").astype(np.int32)
        refs_a, refs_b = (refs[order].astype(np.int32) for refs in self._sampled("ref_a", "ref_b"))
        return order, refs_a, refs_b

    @property
    def _pair_count(self) -> int:
        return comb(len(self.events.tape.vendors), 2)

    def _sampled(self, *names: str) -> list[Array]:
        partitions = self.events.partitions
        enough = SAMPLE_EVENTS * min(max(3 / self._pair_count, 1 / 3), 1)
        batches = list(self.matches(partitions[: ceil(len(partitions) * enough / max(self.matched, 1))], columns=names))
        return [np.concatenate([batch[name] for batch in batches]) for name in names]

    def only(self, vendor: str) -> Iterator[Batch]:
        """The events that only this one of the two has, as `ref`, `ns` and `symbol`, a partition at a time."""
        if self.only_count(vendor) * 2 * self._pair_count > _CACHED_UNMATCHED:
            return self._unmatched(vendor, are_ambiguous=False)
        cached = self._only_a if vendor == self.a else self._only_b
        return ({name: column.copy() for name, column in batch.items()} for batch in cached)

    @computed_once
    def _only_a(self) -> list[Batch]:
        return list(self._unmatched(self.a, are_ambiguous=False))

    @computed_once
    def _only_b(self) -> list[Batch]:
        return list(self._unmatched(self.b, are_ambiguous=False))

    def ambiguous(self, vendor: str) -> Iterator[Batch]:
        """The vendor's events that the other may or may not have, in the form that `only` gives."""
        return self._unmatched(vendor, are_ambiguous=True)

    def _unmatched(self, vendor: str, *, are_ambiguous: bool) -> Iterator[Batch]:
        code = self.code_of(vendor)
        other = self.code_a + self.code_b - code
        for partition, packed in zip(self.events.partitions, self._is_matched, strict=False):
            records, bounds = partition.records, partition.bounds.tolist()
            skipped = 0 if code == self.code_a else bounds[self.code_a + 1] - bounds[self.code_a]
            rows = np.empty(bounds[code + 1] - bounds[code], np.int64)
            rows = rows[: _find_clear_bits(len(rows), packed.read(), skipped, rows)] + bounds[code]
            if are_ambiguous or self._ambiguous != (0, 0):
                rows = rows[self.events.ambiguous_among(partition, rows, other) == are_ambiguous]
            yield {
                "ref": records.refs.take(rows).astype(np.int64),
                "ns": records.values[0].take(rows).astype(np.int64),
                "symbol": records.symbol_of_lane.take(records.lanes.take(rows)).astype(np.int64),
            }

    def join(
        self, widened: Widened, tallies: Tallies | None = None, *, skipping_ns: tuple[int, int] = _NO_SKEW_NS
    ) -> _Joined:
        """A partition's matches, but for those with a skew in `skipping_ns`. Amounts are counted in any `tallies`."""
        partition, a, b = widened.partition, widened[self.code_a], widened[self.code_b]
        rows_a, rows_b, skews = (np.empty(min(len(a.ns), len(b.ns)), np.int64) for _ in range(3))
        row_of_event = np.full(partition.event_count + 2, -1, np.int32)
        is_matched = np.zeros(len(a.ns) + len(b.ns), bool)
        numbers_a = self.events.numbers_for(widened, self.code_a, self.code_b)
        numbers_b = self.events.numbers_for(widened, self.code_b, self.code_a)
        low_ns, high_ns = (min(max(end, LOWEST_NS), HIGHEST_NS) for end in skipping_ns)
        columns = (numbers_a, numbers_b, a.ns, b.ns, low_ns, high_ns)
        spans_ns = np.empty((2, 2), np.int64)
        count, has_wrapped = _join(len(b.ns), *columns, row_of_event, rows_a, rows_b, skews, is_matched, spans_ns)
        matches = Matches(
            rows_a=rows_a[:count],
            rows_b=rows_b[:count],
            symbols_a=a.symbols,
            conflicts=np.zeros(count, np.int32),
        )
        skews = skews[:count]
        if has_wrapped:
            skews = b.ns[matches.rows_b].astype(object) - a.ns[matches.rows_a].astype(object)
        for (role, each), own_a, own_b in zip(self.agreements.items(), a.amounts, b.amounts, strict=True):
            each.compare(own_a, own_b, matches, tallies[role] if tallies else NO_TALLY)
        return _Joined(matches, (a.ns, b.ns), skews, is_matched, spans_ns, self._other_venues(a, b, matches))

    def _other_venues(self, a: WideRecords, b: WideRecords, matches: Matches) -> Array:
        venues = self.events.tape.lanes.venue
        if len(venues.names) == 1 or self.events.scope.by_venue:
            return np.zeros((0, 2), np.int64)
        ours, theirs = venues.codes.take(a.lanes.take(matches.rows_a)), venues.codes.take(b.lanes.take(matches.rows_b))
        unnamed = venues.code_of.get("", -1)
        rows = np.flatnonzero((ours != theirs) & (ours != unnamed) & (theirs != unnamed))
        matches.conflicts[rows] |= OTHER_VENUE
        return np.column_stack([ours[rows], theirs[rows]])


def families_of(vendor_count: int, pairs: Iterable[Pair]) -> Array:
    """A number for each vendor, which is the same for those that these pairs join, directly or through others."""
    families = np.arange(vendor_count)
    for pair in pairs:
        families[families == families[pair.code_b]] = families[pair.code_a]
    return families


@kernel
def _join(
    count: int,
    keys_a: Array,
    keys_b: Array,
    ns_a: Array,
    ns_b: Array,
    skipped_from_ns: int,
    skipped_to_ns: int,
    row_of_event: Array,
    rows_a: Array,
    rows_b: Array,
    skews: Array,
    is_matched: Array,
    spans_ns: Array,
) -> tuple[int, bool]:
    """Join on event numbers, which index a table. Return how many matches there are, and whether a skew overflowed."""
    for row in range(len(keys_a)):
        row_of_event[unsigned(at(keys_a, row))] = row
    found, has_wrapped = 0, False
    lowest_a, highest_a, lowest_b, highest_b = HIGHEST_NS, LOWEST_NS, HIGHEST_NS, LOWEST_NS
    for row in range(count):
        other = at(row_of_event, at(keys_b, row))
        if other >= 0:
            a, b = at(ns_a, other), at(ns_b, row)
            skew = wrapping_difference(b, a)
            # The lowest int64 counts as wrapped too, since it has no absolute value.
            if unlikely((skew < 0) != (b < a) or skew == -(2**63)):
                has_wrapped = True
            elif skipped_from_ns <= skew <= skipped_to_ns:
                continue
            rows_a[unsigned(found)], rows_b[unsigned(found)], skews[unsigned(found)] = other, row, skew
            is_matched[unsigned(other)] = is_matched[unsigned(len(keys_a) + row)] = True
            lowest_a, highest_a = min(lowest_a, a), max(highest_a, a)
            lowest_b, highest_b = min(lowest_b, b), max(highest_b, b)
            found += 1
    spans_ns[0, 0], spans_ns[0, 1], spans_ns[1, 0], spans_ns[1, 1] = lowest_a, highest_a, lowest_b, highest_b
    return found, has_wrapped


@kernel
def _find_clear_bits(count: int, packed: Array, first: int, found: Array) -> int:
    """Find which of `count` bits from `first` on are 0, counted from there. Return how many are."""
    size = 0
    for byte in range(first // 8, (first + count + 7) // 8):
        clear = at(packed, byte) ^ 255
        while unlikely(clear):
            position = 8 * byte + lowest_bit(clear) - first
            clear &= clear - 1
            if 0 <= position < count:
                found[size] = position
                size += 1
    return size
