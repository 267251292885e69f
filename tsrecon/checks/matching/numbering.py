"""Number the events in each partition, for all vendors at once, and keep each vendor's earliest record of each."""

from dataclasses import dataclass

import numpy as np

from tsrecon.checks.matching.partitions import KEY, NS, PRICE, REF_BITS, SYMBOL_SHIFT, TAG, Partitions, spread
from tsrecon.engine.kernels import Array, at, kernel, scramble, step
from tsrecon.engine.spool import Held
from tsrecon.engine.workers import each
from tsrecon.feeds.decimals import NO_NUMBER
from tsrecon.feeds.tape import Tape
from tsrecon.stamps.text import HOUR_NS

RECURRENCE_NS = HOUR_NS
"""Where keys are reused, a vendor that shows a key again after this long shows a new event."""
SAME_DAY_NS = 15 * HOUR_NS
"""More than any zone is from UTC, and less than the night between two sessions."""
_EVIDENCE = 10


@dataclass(frozen=True)
class Partition:
    """Records whose KEY is an event's number, below `event_count`. Vendor `v` has `bounds[v]` to `bounds[v + 1]`."""

    records: Held
    bounds: Array
    event_count: int

    def of(self, vendor: int) -> Array:
        return self.records.read(self.bounds[vendor], self.bounds[vendor + 1])


@dataclass(frozen=True)
class Events:
    """By vendor: `keyed` ticks, and the `distinct` events among them.

    `by_venue` says that keys were matched within venues, and `keys_reused` that they were matched within days.
    """

    tape: Tape
    partitions: tuple[Partition, ...]
    keyed: list[int]
    distinct: list[int]
    by_venue: bool
    keys_reused: bool


def match_events(tape: Tape) -> Events:
    plans = [each.plan for each in tape.inputs if each.plan.key]
    by_venue = any("venue" in plan.key_scope for plan in plans) and all(plan.venue for plan in plans)
    events, (recurring, daily, far_apart, unconfirmed) = _match(tape, by_venue, None)
    by_day = any("day" in plan.key_scope for plan in plans)
    recurs_often = recurring >= max(_EVIDENCE, sum(events.keyed) // 100)
    met_again = sum(events.distinct) - sum(partition.event_count for partition in events.partitions)
    if daily or recurs_often or (by_day and far_apart) or unconfirmed >= max(_EVIDENCE, met_again / 2):
        del events
        events, _ = _match(tape, by_venue, RECURRENCE_NS if recurs_often and not daily else SAME_DAY_NS)
    return events


def _match(tape: Tape, by_venue: bool, reach_ns: int | None) -> tuple[Events, list[int]]:
    """With `reach_ns`, keys are taken to be reused, and records further apart than that are different events."""
    partitions = Partitions(tape, by_venue)

    def match(position: int) -> tuple[Partition, Array, Array]:
        records, bounds = partitions.take(position)
        if reach_ns:
            _part_reused_keys(records, bounds, reach_ns)
        slots = np.full(1 << (len(records) * 3 // 2).bit_length(), -1, np.int32)
        known, kept_bounds = np.empty((len(records), 3), np.int64), np.zeros(len(bounds), np.int64)
        gaps = np.zeros(4, np.int64)
        event_count = _number_events(len(records), records, bounds, slots, known, kept_bounds, gaps)
        return Partition(tape.spool.put(records[: kept_bounds[-1]]), kept_bounds, event_count), np.diff(bounds), gaps

    found, keyed, gaps = zip(*each("Matching events", match, range(partitions.count)), strict=True)
    distinct = np.sum([np.diff(partition.bounds) for partition in found], axis=0).tolist()
    events = Events(tape, found, np.sum(keyed, axis=0).tolist(), distinct, by_venue, bool(reach_ns))
    return events, np.sum(gaps, axis=0).tolist()


def _part_reused_keys(records: Array, bounds: Array, reach_ns: int) -> None:
    vendors = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    order = np.lexsort((records[:, NS], records[:, TAG] >> REF_BITS, records[:, KEY]))
    _rekey(len(records), records, order, vendors, reach_ns, np.zeros((len(bounds), 2), np.int64))


@step
def _further_than(a: int, b: int, limit_ns: int) -> bool:
    return abs((a >> 1) - (b >> 1)) > limit_ns >> 1


@kernel
def _rekey(count: int, records: Array, order: Array, vendors: Array, reach_ns: int, seen: Array) -> None:
    """Walk each key's records in time order, and give each of its later events a key of its own."""
    key = tag = first_ns = event = turn = 0
    for position in range(count):
        row = at(order, position)
        value, vendor = records[row, NS], at(vendors, row)
        if position == 0 or records[row, KEY] != key or records[row, TAG] >> REF_BITS != tag:
            key, tag, first_ns, event, turn = records[row, KEY], records[row, TAG] >> REF_BITS, value, event + 1, 0
        elif _further_than(value, first_ns, reach_ns) or (
            seen[vendor, 0] == event and _further_than(value, seen[vendor, 1], RECURRENCE_NS)
        ):
            first_ns, event, turn = value, event + 1, turn + 1
        if seen[vendor, 0] != event:
            seen[vendor, 0], seen[vendor, 1] = event, value
        records[row, KEY] = scramble(key) ^ turn


@kernel
def _number_events(
    count: int, records: Array, bounds: Array, slots: Array, known: Array, kept_bounds: Array, gaps: Array
) -> int:
    """Compact the records in place. `known[event]` is its key, its tag, and where its latest vendor's record is kept.

    `gaps` counts repeats over an hour apart, repeats a day apart, different vendors' records a day apart, and those of
    the last that have no prices to show that they are one event.
    """
    mask = len(slots) - 1
    event_count = kept = 0
    for vendor in range(len(bounds) - 1):
        first_kept = kept
        for row in range(bounds[vendor], bounds[vendor + 1]):
            key, full_tag, value, price = records[row, KEY], records[row, TAG], records[row, NS], records[row, PRICE]
            tag = full_tag >> REF_BITS
            slot = spread(key, full_tag >> SYMBOL_SHIFT) & mask
            event = at(slots, slot)
            while event >= 0 and (known[event, 0] != key or known[event, 1] != tag):
                slot = (slot + 1) & mask
                event = at(slots, slot)
            to = kept
            if event < 0:
                event, event_count = event_count, event_count + 1
                slots[slot], known[event, 0], known[event, 1] = event, key, tag
            else:
                earlier = known[event, 2]
                is_far = _further_than(value, records[earlier, NS], SAME_DAY_NS)
                if earlier < first_kept:
                    if is_far:
                        gaps[2] += 1
                        gaps[3] += 1 if min(price, records[earlier, PRICE]) == NO_NUMBER else 0
                else:
                    gaps[0] += 1 if _further_than(value, records[earlier, NS], RECURRENCE_NS) else 0
                    gaps[1] += 1 if is_far else 0
                    if value >= records[earlier, NS]:
                        continue
                    to = earlier
            known[event, 2] = to
            records[to, KEY], records[to, TAG], records[to, NS], records[to, PRICE] = event, full_tag, value, price
            kept += 1 if to == kept else 0
        kept_bounds[vendor + 1] = kept
    return event_count
