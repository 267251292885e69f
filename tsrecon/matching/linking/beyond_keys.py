"""Plan each pair, link each batch, and partition the records again by event."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, scramble, unsigned
from tsrecon.engine.spool import WORKING_SHARE, SpooledArray, repeated
from tsrecon.engine.workers import WorkingMemory, each, in_order
from tsrecon.matching.entries import COLUMNS_BEFORE_AMOUNTS, Entries
from tsrecon.matching.event_stamps import EventClocks
from tsrecon.matching.events import Events, MatchDoubt, Partition, SetAside
from tsrecon.matching.keys.matcher import entry_counts
from tsrecon.matching.keys.numbering import set_aside
from tsrecon.matching.linking.batches import Batch, Batches
from tsrecon.matching.linking.clusters import Clustered, Clusters
from tsrecon.matching.linking.linker import link_by_alignment, link_by_key
from tsrecon.matching.linking.needs import Need
from tsrecon.matching.linking.omitted import OmittedTicks
from tsrecon.matching.linking.pilot import fullness_rank, plan_pair
from tsrecon.matching.linking.plan import PairPlan
from tsrecon.matching.partitions import Partitions, partition_count
from tsrecon.matching.records import MATCHED_BY_KEY, SHARED_SIZE, Records
from tsrecon.tape import Tape
from tsrecon.tape.run import Run

_WORKING_BYTES_A_TICK = 200


@dataclass(frozen=True, eq=False)
class _LinkedBatch:
    """A `Partitionable`. Each record but a repeat has a partition, whose events are numbered from `first_event`."""

    records: Records
    bounds: Array
    partitions: SpooledArray
    events_a_partition: int
    duplicates: SetAside
    members: Array
    doubts: Mapping[tuple[int, int], MatchDoubt]
    first_event: int = 0

    def __len__(self) -> int:
        return len(self.records)

    def columns(self) -> list[SpooledArray]:
        numbers = self.records.keys.read().astype(np.int32) + np.int32(self.first_event)
        return [SpooledArray(numbers), *self.records.columns[1:]]

    def places(self, cursors: Array) -> Array:
        places = np.empty(len(self), np.int64)
        _place(len(self), self.partitions.read(), self.bounds, cursors, places)
        return places


def match_beyond_keys(keyed: Events, entries: Sequence[Entries], needs: Sequence[Need], run: Run) -> Events:
    tape, count = keyed.tape, partition_count(keyed.tape)
    linked, event_count = [], 0
    for batch in _link_batches(keyed, entries, needs, run):
        linked.append(replace(batch, first_event=event_count))
        event_count += batch.events_a_partition
    width = COLUMNS_BEFORE_AMOUNTS + len(keyed.scope.roles) - MATCHED_BY_KEY
    by_event = Partitions(tape, linked, count=count, width=width)
    notices, members = entry_counts(tape, entries)
    members = sum((each.members for each in linked), np.array(members)).tolist()
    duplicates = SetAside.joined([each.duplicates for each in linked])
    doubts = {codes: sum((each.doubts[codes] for each in linked), MatchDoubt()) for codes in linked[0].doubts}
    del linked, batch

    def partition(position: int) -> Partition:
        columns, bounds = by_event.take(position)
        return Partition(Records.kept(tape, columns), bounds, event_count)

    return replace(
        keyed,
        partitions=tuple(in_order(partition, range(count))),
        duplicates=duplicates,
        placeholders=SetAside([0] * len(tape.vendors), ()),
        notices=notices,
        members=members,
        goes_beyond_keys=True,
        doubts=doubts,
    )


def planned_batches(
    keyed: Events, entries: Sequence[Entries], needs: Sequence[Need], run: Run
) -> tuple[Batches, list[PairPlan]]:
    """The batches, and the plans of the pairs that are aligned, the surest first."""
    tape, aligned = keyed.tape, [need for need in needs if need.is_aligned]
    has_stamps = [all(each.plan.clock_taken_at("event") for each in tape.inputs_of(name)) for name in tape.vendors]
    stamped = {
        code
        for need in aligned
        for code in (need.a, need.b)
        if has_stamps[need.a] and has_stamps[need.b] and run.match != "content"
    }
    clocks = EventClocks(tape, {tape.vendors[code] for code in stamped}) if stamped else None
    steps_ns = {code: clocks.step_ns(tape.vendors[code]) for code in stamped if clocks}
    vendors = {code for need in aligned for code in (need.a, need.b)}
    batches = Batches(
        tape, keyed.scope, entries, aligned=vendors, event_clocks=clocks, omitted=OmittedTicks(tape, run.subsets)
    )

    def plan(need: Need) -> PairPlan:
        step_ns = max(steps_ns[need.a], steps_ns[need.b]) if {need.a, need.b} <= stamped else 0
        return plan_pair(batches, need, stamp_step_ns=step_ns, needs_stamps=run.match == "event_stamp")

    ranks = {code: fullness_rank(tape, code) for code in vendors}
    plans = each("Studying the feeds", plan, aligned)

    def doubt(plan: PairPlan) -> tuple[object, ...]:
        differences = int(plan.prior.tally.taken.sum())
        return not plan.prior.stamps_identify, differences, ranks[plan.fuller], ranks[plan.thinner]

    # The surer pairs are gathered first, so that their links hold where those of others contradict them.
    plans.sort(key=doubt)
    return batches, plans


def _link_batches(keyed: Events, entries: Sequence[Entries], needs: Sequence[Need], run: Run) -> list[_LinkedBatch]:
    tape = keyed.tape
    batches, plans = planned_batches(keyed, entries, needs, run)
    working_memory = WorkingMemory(tape.spool.free_bytes + tape.spool.memory_bytes * WORKING_SHARE)

    def link(position: int) -> _LinkedBatch:
        with working_memory.taking(batches.size(position) * _WORKING_BYTES_A_TICK):
            batch = batches.take(position)
            clusters, doubts = Clusters(batch), {}
            for need in needs:
                if need.shares_ids and not need.is_aligned:
                    clusters.add(link_by_key(batch, need.a, need.b))
            for links in in_order(lambda plan: link_by_alignment(batch, plan), plans):
                clusters.add(links)
                doubts[min(links.a.vendor, links.b.vendor), max(links.a.vendor, links.b.vendor)] = links.doubt
            return _kept(tape, batch, clusters.finished(), doubts)

    # A lone batch leaves the threads to its pairs.
    return [link(0)] if len(batches) == 1 else each("Matching events", link, range(len(batches)))


def _kept(tape: Tape, batch: Batch, found: Clustered, doubts: Mapping[tuple[int, int], MatchDoubt]) -> _LinkedBatch:
    rows, count = found.rows, len(found.events)
    partitions, numbers = np.empty(count, np.int16), np.empty(count, np.int32)
    filled, number_of_root = np.zeros(partition_count(tape), np.int64), np.full(len(batch.refs), -1, np.int32)
    refs = batch.refs.astype(np.int32, copy=False)
    _number_events(count, found.events, refs, filled, number_of_root, partitions, numbers)

    amounts = {role: values[rows] for role, values in batch.amounts.items()}
    for role, is_shared in found.shared.items():
        if is_shared.any():
            amounts[role] = np.where(is_shared, SHARED_SIZE, amounts[role].astype(np.int64))
    mask_type = np.min_scalar_type(-(1 << len(tape.vendors) - 1))
    put = tape.spool.put
    records = Records(
        keys=tape.spool.put_narrow(numbers),
        flags=repeated(0, count, np.uint8),
        lanes=put(batch.lanes[rows]),
        refs=put(batch.refs[rows]),
        values=(
            put(batch.ns[rows]),
            *map(put, amounts.values()),
            *(put(mask, mask_type) if mask.any() else repeated(0, count, mask_type) for mask in found.masks),
        ),
        symbol_of_lane=tape.lanes.symbol.codes,
    )
    return _LinkedBatch(
        records=records,
        bounds=found.bounds,
        partitions=put(partitions),
        events_a_partition=int(filled.max()),
        duplicates=SetAside.joined([batch.duplicates, set_aside(tape, batch.refs, batch.bounds, found.repeats)]),
        members=found.members,
        doubts=doubts,
    )


@kernel
def _number_events(
    count: int, roots: Array, refs: Array, filled: Array, number_of_root: Array, partitions: Array, numbers: Array
) -> None:
    """An event's first tick chooses its partition, so that each is an even sample however the batches were cut."""
    for row in range(count):
        root = at(roots, row)
        if root < 0:
            partitions[row], numbers[row] = -1, 0
            continue
        partition = scramble(at(refs, root)) & len(filled) - 1
        if at(number_of_root, root) < 0:
            number_of_root[unsigned(root)] = at(filled, partition)
            filled[unsigned(partition)] += 1
        partitions[unsigned(row)], numbers[unsigned(row)] = partition, at(number_of_root, root)


@kernel
def _place(_count: int, partitions: Array, bounds: Array, cursors: Array, places: Array) -> None:
    for vendor in range(len(bounds) - 1):
        for row in range(at(bounds, vendor), at(bounds, vendor + 1)):
            if at(partitions, row) < 0:
                places[row] = -1
                continue
            partition = unsigned(at(partitions, row))
            places[unsigned(row)] = cursors[partition, vendor]
            cursors[partition, vendor] += 1
