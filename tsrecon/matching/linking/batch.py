"""Link all vendors' records of one batch of symbols, by the strongest evidence first."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, scramble
from tsrecon.feeds.column_names import PRICE_ROLES
from tsrecon.matching.content import AMBIGUOUS, MISSING, Alignment, Side, align
from tsrecon.matching.contents import CUT, HALF_EVEN, HALF_UP, content_hashes
from tsrecon.matching.event_stamps import match_event_stamps
from tsrecon.matching.linking.altered import match_altered
from tsrecon.matching.linking.disputed import settle_disputed
from tsrecon.matching.linking.links import Links, bit_of
from tsrecon.matching.linking.plan import LinkPlan, PairRule
from tsrecon.matching.linking.sequences import GroupedRows, grouped_rows
from tsrecon.matching.records import FIRST_AMOUNT, NS, symbols_of

ANCHOR_VENDORS = 3
"""Each vendor is aligned with this many of the fullest, so that the work grows with the vendors and not the pairs.
A further vendor serves too if it has many events that those lack."""
POOR_SHARE, POOR_ROUNDED_SHARE = 0.05, 0.005
"""Contents are read in another way if both feeds have more than this share left. Another rounding is tried sooner."""
CLEAR_GAIN = 4
"""Another reading is taken if it leaves this many times fewer ticks. Real losses stay under any reading."""


@dataclass(frozen=True, eq=False)
class Batch:
    """After the amounts, a record has its symbol and venue as one code, and then the venue's stamp if any is needed.

    A record that `has_shared_key` has one that tells its event from others, and that its vendor shares with another.
    """

    records: Array
    bounds: Array
    roles: Sequence[str]
    has_shared_key: Array
    is_interleaved: Sequence[bool]

    @property
    def venue_column(self) -> int:
        return FIRST_AMOUNT + len(self.roles)

    def rows_of(self, vendor: int) -> slice:
        return slice(self.bounds[vendor], self.bounds[vendor + 1])

    def contents(self, rows: Array | slice, places: Mapping[str, int], rounding: int = HALF_UP) -> Array:
        amounts = {role: self.records[rows, FIRST_AMOUNT + self.roles.index(role)] for role in places}
        return content_hashes(len(self.has_shared_key[rows]), amounts, places, rounding)


class Linker:
    def __init__(self, batch: Batch, plan: LinkPlan, links: Links) -> None:
        self._batch, self._plan, self._links = batch, plan, links
        self._groups: dict[bool, tuple[Array, int]] = {}
        self._grouped: dict[tuple[int, bool], GroupedRows] = {}
        self._contents: dict[tuple[object, ...], Array] = {}
        self.false_matches = defaultdict[tuple[int, int], float](float)

    def link(self) -> None:
        self._links.close_keys()
        for a, b in self._pairs():
            if self._plan.rule(a, b).by_event_stamp and self._may_share_more(a, b):
                self._by_event_stamp(a, b)
        self._links.close_event_stamps()
        for a, b in self._pairs():
            if self._plan.rule(a, b).by_content and self._may_share_more(a, b):
                self._by_content(a, b)
        for a, b in self._plan.rules:
            self._note_certain_absences(a, b)
            self._note_certain_absences(b, a)

    def _pairs(self) -> Iterator[tuple[int, int]]:
        """The fullest vendors first. Their stamps settle a tie, so that their names do not."""
        batch = self._batch

        def rank(vendor: int) -> tuple[int, int]:
            ns = batch.records[batch.rows_of(vendor), NS]
            return -len(ns), int(ns[:1_000].sum())

        vendors = sorted(self._plan.vendors_linked(), key=rank)
        for position, a in enumerate(vendors):
            if position < ANCHOR_VENDORS or self._links.is_often_apart(a, vendors[:position]):
                yield from ((a, b) for b in vendors[position + 1 :])

    def _left_over(self, vendor: int, other: int) -> Array:
        rows = self._batch.rows_of(vendor)
        return np.flatnonzero(self._links.are_unmatched(rows, other)) + rows.start

    def _may_share_more(self, a: int, b: int) -> bool:
        left = [self._left_over(a, b), self._left_over(b, a)]
        are_all_keyed = all(self._batch.has_shared_key[rows].all() for rows in left)
        return all(map(len, left)) and not (are_all_keyed and self._plan.rule(a, b).are_decisive)

    def _note_certain_absences(self, vendor: int, other: int) -> None:
        """An event is lacking for certain if the other vendor has nothing left that could be it."""
        batch, rule = self._batch, self._plan.rule(vendor, other)
        is_linked = rule.by_content or rule.by_event_stamp
        if not is_linked and not rule.are_decisive:
            return
        ours, theirs = self._left_over(vendor, other), self._left_over(other, vendor)
        if len(theirs) or not is_linked:
            is_decided = rule.are_decisive and (not is_linked or batch.has_shared_key[theirs].all())
            ours = ours[batch.has_shared_key[ours] & is_decided]
        self._links.note_lacking(ours, other)

    def _grouped_rows(self, vendor: int, by_venue: bool) -> GroupedRows:
        batch = self._batch
        if by_venue not in self._groups:
            codes = batch.records[:, batch.venue_column] if by_venue else symbols_of(batch.records)
            groups = codes - codes.min()
            self._groups[by_venue] = groups, int(groups.max()) + 1
        if (vendor, by_venue) not in self._grouped:
            (groups, count), rows = self._groups[by_venue], batch.rows_of(vendor)
            self._grouped[vendor, by_venue] = grouped_rows(
                groups[rows],
                count,
                np.ascontiguousarray(batch.records[rows, NS]),
                first_row=rows.start,
                is_interleaved=batch.is_interleaved[vendor],
            )
        return self._grouped[vendor, by_venue]

    def _side(
        self, vendor: int, other: int, places: Mapping[str, int], rounding: int = HALF_UP
    ) -> tuple[GroupedRows, Array]:
        """The vendor's rows and contents. An event that the two already share has a content of its own."""
        by_venue = self._plan.rule(vendor, other).by_venue
        grouped, rows = self._grouped_rows(vendor, by_venue), self._batch.rows_of(vendor)
        if (name := (vendor, by_venue, rounding, *places.items())) not in self._contents:
            self._contents[name] = self._batch.contents(rows, places, rounding).take(grouped.rows - rows.start)
        contents, links = self._contents[name].copy(), self._links
        _name_shared(len(grouped), grouped.rows, links.events, links.holders, int(bit_of(other)), contents)
        return grouped, contents

    def _by_event_stamp(self, a: int, b: int) -> None:
        rule, stamps = self._plan.rule(a, b), self._batch.records[:, self._batch.venue_column + 1]
        (rows_a, contents_a), (rows_b, contents_b) = self._side(a, b, rule.places), self._side(b, a, rule.places)
        found = match_event_stamps(
            Side(contents_a, stamps[rows_a.rows], rows_a.bounds), Side(contents_b, stamps[rows_b.rows], rows_b.bounds)
        )
        if rule.by_content:
            # Its stamp may be what is wrong with a tick that is left, so contents must decide whether it is missing.
            found.a[found.a == MISSING], found.b[found.b == MISSING] = AMBIGUOUS, AMBIGUOUS
        self._accept(a, b, rows_a, rows_b, found.a, found.b, doubts_ambiguous=False)

    def _by_content(self, a: int, b: int) -> None:
        rule = self._plan.rule(a, b)
        places, (rows_a, rows_b) = rule.places, (self._grouped_rows(vendor, rule.by_venue) for vendor in (a, b))

        def aligned(tried: Mapping[str, int], rounding: int) -> tuple[Alignment, int]:
            """With the number of ticks that it leaves of the shorter feed."""
            ours, theirs = self._side(a, b, tried, rounding)[1], self._side(b, a, tried, rounding)[1]
            found = align(Side(ours, rows_a.ns, rows_a.bounds), Side(theirs, rows_b.ns, rows_b.bounds))
            return found, shorter - int(np.count_nonzero(found.a >= 0))

        shorter = min(len(rows_a), len(rows_b))
        found, left = aligned(places, HALF_UP)
        for tried, rounding, poor_share in _other_readings(rule):
            if left > poor_share * shorter:
                other, other_left = aligned(tried, rounding)
                if left == shorter or CLEAR_GAIN * other_left <= left:
                    found, left = other, other_left
        by_chance = self._match_altered(found, rows_a, rows_b, places)
        joined = self._accept(a, b, rows_a, rows_b, found.a, found.b, doubts_ambiguous=bool((found.a >= 0).any()))
        self.false_matches[min(a, b), max(a, b)] += min(found.false_matches + by_chance, joined)

    def _match_altered(self, found: Alignment, a: GroupedRows, b: GroupedRows, places: Mapping[str, int]) -> float:
        """Match the events that differ in one amount, and return how many of those matches may be false."""

        def contents_by(role: str, in_a: Array, in_b: Array) -> tuple[Array, Array]:
            alone = {role: places[role]}
            return self._batch.contents(a.rows[in_a], alone), self._batch.contents(b.rows[in_b], alone)

        def agree_in_part(in_a: Array, in_b: Array) -> Array:
            same = [np.equal(*contents_by(role, in_a, in_b)) for role in places]
            # Ticks that agree in full were not altered. The aligner has seen them, and found them ambiguous.
            return (np.any(same, axis=0) | (len(places) == 1)) & ~np.all(same, axis=0)

        ways = [partial(contents_by, role) for role in places] if len(places) > 1 else []
        return match_altered(found, a.bounds, agree_in_part) + settle_disputed(found, a, b, ways)

    def _accept(
        self,
        a: int,
        b: int,
        rows_a: GroupedRows,
        rows_b: GroupedRows,
        partners_a: Array,
        partners_b: Array,
        *,
        doubts_ambiguous: bool,
    ) -> int:
        """Record the matches and the verdicts on the rest. Return how many events were joined."""
        links, has_key = self._links, self._batch.has_shared_key
        is_matched = partners_a >= 0
        ours, theirs = rows_a.rows[is_matched], rows_b.rows.take(partners_a[is_matched])
        if self._plan.rule(a, b).are_decisive:
            is_denied = has_key[ours] & has_key[theirs]
            links.note_lacking(ours[is_denied], b)
            links.note_lacking(theirs[is_denied], a)
            ours, theirs = ours[~is_denied], theirs[~is_denied]
        for grouped, partners, other in ((rows_a, partners_a, b), (rows_b, partners_b, a)):
            left = np.flatnonzero(partners < 0)
            rows, verdicts = grouped.rows[left], partners[left]
            links.note_lacking(rows[verdicts == MISSING], other)
            is_doubted = (verdicts != MISSING) & ((verdicts != AMBIGUOUS) | doubts_ambiguous)
            links.note_doubt(rows[is_doubted & ~has_key[rows]])
        return links.join(ours, theirs)


def _other_readings(rule: PairRule) -> Iterator[tuple[Mapping[str, int], int, float]]:
    """One feed may drop decimals in another way. Or one amount may be in another unit, so each kind is tried alone."""
    if rule.decimals_differ:
        yield from ((rule.places, rounding, POOR_ROUNDED_SHARE) for rounding in (CUT, HALF_EVEN))
    prices = {role: count for role, count in rule.places.items() if role in PRICE_ROLES}
    sizes = {role: count for role, count in rule.places.items() if role not in PRICE_ROLES}
    if prices and sizes:
        yield from ((alone, HALF_UP, POOR_SHARE) for alone in (prices, sizes))


@kernel
def _name_shared(count: int, rows: Array, events: Array, holders: Array, other_bit: int, contents: Array) -> None:
    for position in range(count):
        event = at(events, at(rows, position))
        if at(holders, event) & other_bit:
            contents[position] = scramble(~event)
