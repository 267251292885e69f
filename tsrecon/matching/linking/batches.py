"""All vendors' records, in batches of whole symbols, and each vendor's as the aligner takes them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.feeds.parse.decimals import NO_NUMBER
from tsrecon.matching.alignment.sides import UNKNOWN, Side, side_of, with_omitted
from tsrecon.matching.contents import amount_tokens
from tsrecon.matching.entries import COLUMNS_BEFORE_AMOUNTS, BlockRecords, Entries, lane_routes, spaced_keys
from tsrecon.matching.event_stamps import EventClocks
from tsrecon.matching.events import SetAside
from tsrecon.matching.keys.matcher import families_by_kind, key_spaces
from tsrecon.matching.keys.numbering import PartitionColumns, number_by_key, set_aside, without_rows
from tsrecon.matching.keys.scope import KeyScope
from tsrecon.matching.linking.omitted import OmittedTicks
from tsrecon.matching.linking.plan import Reading
from tsrecon.matching.linking.sequences import Arrangement, arrangement_of, grouped_order, input_spans_ns
from tsrecon.matching.partitions import MAX_PARTITIONS, Partitions
from tsrecon.matching.records import KEYLESS
from tsrecon.tape import Tape

BATCH_TICKS = 500_000
"""Enough that the Python between kernels counts for little. No result depends on it."""
NO_KEY_NUMBER = -1
_LANES = 2
"""The lanes' place among the columns that are partitioned."""


@dataclass(frozen=True, eq=False)
class Batch:
    """All vendors' records of some symbols. Vendor `v` has `bounds[v]` to `bounds[v + 1]`.

    Records that were sent again under one key are in `duplicates` only. Those with the same `key_numbers` have one key,
    which names one event unless the record `is_unclear`. `stamps` are the venue's, and `omitted_by` has a bit for each
    vendor that leaves the tick out by design. Each is empty if none is needed.
    """

    tape: Tape
    arrangements: Sequence[Arrangement]
    bounds: Array
    lanes: Array
    refs: Array
    ns: Array
    amounts: dict[str, Array]
    stamps: Array
    omitted_by: Array
    key_numbers: Array
    is_unclear: Array
    duplicates: SetAside
    _sides: dict[tuple[int, Reading], tuple[Side, Array]] = field(default_factory=dict)

    def rows_of(self, vendor: int) -> slice:
        return slice(self.bounds[vendor], self.bounds[vendor + 1])

    def sides(self, a: int, b: int, reading: Reading) -> Iterator[tuple[Side, Array]]:
        """Two vendors' ticks, each with the row of every one."""
        for vendor, other in ((a, b), (b, a)):
            if (vendor, reading) not in self._sides:
                self._sides[vendor, reading] = self._side(vendor, reading)
            side, rows = self._sides[vendor, reading]
            if len(self.omitted_by):
                side = with_omitted(side, self.omitted_by.take(rows).astype(np.int64) >> other & 1 != 0)
            yield side, rows

    @cached_property
    def _has_own_id(self) -> Array:
        return (self.key_numbers != NO_KEY_NUMBER) & ~self.is_unclear

    @cached_property
    def _present_lanes(self) -> Array:
        return np.flatnonzero(np.bincount(self.lanes))

    def _side(self, vendor: int, reading: Reading) -> tuple[Side, Array]:
        lanes, present, own = self.tape.lanes, self._present_lanes, self.rows_of(vendor)
        codes = lanes.series[present].astype(np.int64) * len(lanes.venue.names)
        names, numbers = np.unique(codes + lanes.venue.codes[present] * reading.by_venue, return_inverse=True)
        group_of_lane = np.zeros(len(lanes), np.int32)
        group_of_lane[present] = numbers
        groups = group_of_lane.take(self.lanes[own])
        rows, bounds = grouped_order(groups, len(names), self.ns[own], self.arrangements[vendor])
        rows += own.start

        def column(values: Array) -> Array:
            return values.take(rows).astype(np.int64, copy=False)

        amounts = {role: column(self.amounts[role]) for role, _ in reading.prices.places + reading.sizes.places}
        ids, stamps = np.zeros((2, len(rows)), np.int64)
        has_own_id = self._has_own_id.take(rows)
        if reading.has_ids:
            ids = np.where(has_own_id, column(self.key_numbers) + 1, UNKNOWN)
        if reading.stamp_step_ns:
            stamps = column(self.stamps)
            stamps = np.where(stamps == NO_NUMBER, UNKNOWN, stamps // reading.stamp_step_ns)
        side = side_of(
            bounds=bounds,
            ns=column(self.ns),
            ids=ids,
            stamps=stamps,
            prices=amount_tokens(len(rows), amounts, dict(reading.prices.places), reading.prices.rounding),
            sizes=amount_tokens(len(rows), amounts, dict(reading.sizes.places), reading.sizes.rounding),
            amounts=amounts,
            has_own_id=has_own_id,
        )
        return side, rows


class Batches:
    """The tape in batches, the busiest symbols first. Ticks without a key are kept only for the `aligned` vendors."""

    def __init__(
        self,
        tape: Tape,
        scope: KeyScope,
        entries: Sequence[Entries],
        *,
        aligned: Collection[int],
        event_clocks: EventClocks | None,
        omitted: OmittedTicks,
    ) -> None:
        self.tape, self._scope, lanes = tape, scope, tape.lanes
        self._arrangements = [
            arrangement_of(tape, name) if code in aligned else Arrangement.AS_WRITTEN
            for code, name in enumerate(tape.vendors)
        ]
        self._batch_of_symbol = _batch_of_each_symbol(tape)
        self._routes = lane_routes(
            tape,
            key_spaces=key_spaces(tape, scope, families_by_kind(tape)),
            partitions=self._batch_of_symbol[lanes.symbol.codes],
            keeps_keyless=np.isin(lanes.vendor.codes, list(aligned)),
        )
        wanted = {"stamps": event_clocks, "omitted_by": omitted}
        self._extras = {name: column for name, column in wanted.items() if column}
        extras = list(self._extras.values())
        starts_ns = [first_ns for first_ns, _ in input_spans_ns(tape, lanes.ticks > 0)]
        in_time_order = sorted(entries, key=lambda some: starts_ns[some.block.input])
        self._partitions = Partitions(
            tape,
            [BlockRecords(some, self._routes, scope.roles, extras) for some in in_time_order],
            count=int(self._batch_of_symbol.max()) + 1,
            width=COLUMNS_BEFORE_AMOUNTS + len(scope.roles) + len(extras),
        )

    def __len__(self) -> int:
        return self._partitions.count

    def size(self, position: int) -> int:
        return self._partitions.size(position)

    def take(self, position: int) -> Batch:
        """One batch. Call it once for each, and after any `sample`."""
        return self._numbered(*self._partitions.take(position))

    def sample(self, vendors: Collection[int], symbols: Array, most_ticks: int) -> Batch:
        """A batch of these vendors' first `most_ticks` ticks in each of these symbols."""
        symbol_of_lane, count = self.tape.lanes.symbol.codes, len(self.tape.vendors)
        parts: list[list[list[Array]]] = [[] for _ in range(count)]
        for position in np.unique(self._batch_of_symbol[symbols]).tolist():
            columns, bounds = self._partitions.take(position)
            for vendor in vendors:
                room = np.zeros(len(self._batch_of_symbol), np.int64)
                room[symbols] = most_ticks
                lanes = columns[_LANES][bounds[vendor] : bounds[vendor + 1]].astype(np.int32)
                rows = np.empty(min(len(lanes), len(symbols) * most_ticks), np.int64)
                rows = rows[: _first_of_each(len(lanes), lanes, symbol_of_lane, room, rows)] + bounds[vendor]
                parts[vendor].append([column[rows] for column in columns])
        sizes = [sum(len(part[0]) for part in own) for own in parts]
        columns = [np.concatenate(column) for column in zip(*(part for own in parts for part in own), strict=True)]
        return self._numbered(columns, np.concatenate([[0], np.cumsum(sizes)]))

    def _numbered(self, columns: list[Array], bounds: Array) -> Batch:
        keyed_width = COLUMNS_BEFORE_AMOUNTS + len(self._scope.roles)
        refs, keys = columns[_LANES + 1], spaced_keys(columns, self._routes)
        is_keyless, is_unclear = keys == KEYLESS, np.zeros(len(keys), bool)
        numbers, duplicates = np.full(len(keys), NO_KEY_NUMBER, np.int32), np.zeros(0, np.int64)
        if not is_keyless.all():
            keys[is_keyless] += refs[is_keyless]
            (found,), _ = number_by_key(
                self.tape, self._scope, [(keys, PartitionColumns(columns[:keyed_width], bounds))]
            )
            is_keyless[found.placeholders] = is_unclear[found.ambiguous] = True
            numbers[~is_keyless], duplicates = found.events[~is_keyless], found.duplicates
        aside = set_aside(self.tape, refs, bounds, duplicates)
        kept, bounds = without_rows([numbers, is_unclear, *columns[_LANES:]], bounds, duplicates)
        numbers, is_unclear, lanes, refs, ns, *values = kept
        named = dict(zip([*self._scope.roles, *self._extras], values, strict=True))
        return Batch(
            tape=self.tape,
            arrangements=self._arrangements,
            bounds=bounds,
            lanes=lanes,
            refs=refs,
            ns=ns,
            amounts={role: named[role] for role in self._scope.roles},
            stamps=named.get("stamps", ns[:0]),
            omitted_by=named.get("omitted_by", ns[:0]),
            key_numbers=numbers,
            is_unclear=is_unclear,
            duplicates=aside,
        )


def _batch_of_each_symbol(tape: Tape) -> Array:
    lanes = tape.lanes
    ticks = np.bincount(lanes.symbol.codes, lanes.ticks, len(lanes.symbol.names)).astype(np.int64)
    busiest = np.argsort(-ticks, kind="stable")
    batch_ticks = max(BATCH_TICKS, -(-tape.ticks // (MAX_PARTITIONS - 1)))
    batches = np.empty(len(ticks), np.int64)
    batches[busiest] = np.unique((ticks[busiest].cumsum() - ticks[busiest]) // batch_ticks, return_inverse=True)[1]
    return batches


@kernel
def _first_of_each(count: int, lanes: Array, symbol_of_lane: Array, room: Array, rows: Array) -> int:
    found = 0
    for row in range(count):
        if found == len(rows):
            break
        symbol = at(symbol_of_lane, at(lanes, row))
        if room[symbol] > 0:
            room[symbol] -= 1
            rows[found] = row
            found += 1
    return found
