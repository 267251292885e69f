"""Latency from a file's own two clocks: the stamp taken last on the way, minus the one taken first."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tsrecon.checks.health.figures import Latency, exact_sum
from tsrecon.checks.health.sources import Sources
from tsrecon.checks.other_clocks import step_within_second
from tsrecon.engine.kernels import Array
from tsrecon.engine.ranked import Ranked, SortedPart, sorted_part
from tsrecon.engine.spool import SpooledArray
from tsrecon.errors import FeedError
from tsrecon.feeds.plan import Clock
from tsrecon.matching.listings import chosen
from tsrecon.messages import Message
from tsrecon.stamps.bounds import LOWEST_NS
from tsrecon.stamps.text import SECOND_NS, counted
from tsrecon.tape import Block, Input, Tape
from tsrecon.tape.reading import read_other_clock
from tsrecon.tape.rows import Batch, Listing, joined_batches, tick_listing

_SAMPLE_TICKS = 20_000
"""Of each vendor: enough to place a jump to a part in a thousand of the capture."""


@dataclass(frozen=True)
class LatencyClocks:
    """The two columns that a vendor's latency is taken from. `reason` says why some or all of its ticks have none."""

    vendor: str
    event: str
    receive: str
    reason: str = ""


@dataclass(frozen=True, eq=False)
class Latencies:
    """Every source's latencies, by its slot, and every vendor's.

    `negative` has rows of (slot, reference, latency), and `steps_ns` the step of those ticks' receive stamps.
    `by_vendor` has every tick with both stamps, even a stray or one whose source was evicted. `samples` has some of
    those, evenly by row, as matches of the event clock (`ns_a`) with the receive clock (`ns_b`).
    """

    by_slot: dict[int, Latency | None]
    samples: dict[str, Batch]
    ranked: dict[int, Ranked]
    by_vendor: dict[str, Ranked]
    steps_ns: dict[int, int]
    negative: tuple[SpooledArray, ...]
    clocks: tuple[LatencyClocks, ...]

    def early_by_over(self, slot: int, limit_ns: int) -> int:
        """Ticks received over this long before their event. A receive stamp may have been truncated to its step."""
        return self.ranked[slot].at_most([max(-limit_ns - self.steps_ns[slot], LOWEST_NS)])[0]

    def clock_steps_ns(self, vendor: str) -> list[int]:
        """The steps of the vendor's event stamps and of its receive stamps. With no sample, nothing is allowed for."""
        sample = self.samples.get(vendor)
        return [step_within_second(sample[column]) if sample else 1 for column in ("ns_a", "ns_b")]


class _Timed(NamedTuple):
    """A block's ticks that have both stamps. `kept` selects them, and is a slice where they are all its ticks."""

    block: Block
    kept: Array | slice
    receive_ns: Array
    latencies_ns: Array

    def rows(self, positions: Array) -> Array:
        """Where in the block some of these ticks are."""
        return positions if isinstance(self.kept, slice) else self.kept[positions]


def measure_latencies(sources: Sources) -> Latencies:
    collector = _Collector(sources)
    clocks = [collector.read(each, *each.plan.clock_pair) for each in sources.tape.inputs if each.plan.clock_pair]
    return collector.finished(tuple(dict.fromkeys(clocks)))


class _Collector:
    """Gathers all that `Latencies` holds in one pass over each file."""

    def __init__(self, sources: Sources) -> None:
        self._sources, self._tape = sources, sources.tape
        self._by_slot = defaultdict[int, list[SortedPart]](list)
        self._by_vendor = defaultdict[str, list[SortedPart]](list)
        self._totals_ns = defaultdict[int, int](int)
        self._steps_ns = defaultdict[int, int](lambda: SECOND_NS)
        self._negative: list[SpooledArray] = []
        self._sampled: list[Batch] = []

    def read(self, input: Input, event: Clock, receive: Clock) -> LatencyClocks:
        measured, reason = 0, ""
        stride = min(map(self._tape.ticks_of, input.vendors)) // _SAMPLE_TICKS + 1
        try:
            for timed in _timed_blocks(self._tape, input, event, receive):
                count = len(timed.latencies_ns)
                self._add_to_sample(timed, np.arange(-measured % stride, count, stride))
                self._add(timed)
                measured += count
            if measured < input.ticks and not (event.optional or receive.optional):
                unread = counted(input.ticks - measured, "tick")
                reason = f"{unread} of {input.plan.name}: the stamp on the other clock cannot be read."
        except FeedError as error:
            # The audited clock was readable, so a fact that only the other one lacks does not stop the audit.
            reason = Message(error)
        columns = input.plan.table.columns
        return LatencyClocks(", ".join(input.vendors), columns[event.column], columns[receive.column], reason)

    def finished(self, clocks: tuple[LatencyClocks, ...]) -> Latencies:
        ranked = {slot: Ranked(parts) for slot, parts in self._by_slot.items()}
        sample = joined_batches(self._sampled) if self._sampled else {"vendor": np.zeros(0, np.int64)}
        vendors = sample["vendor"]
        return Latencies(
            by_slot={slot: Latency.of(ranked[slot], self._totals_ns[slot], self._steps_ns[slot]) for slot in ranked},
            samples={self._tape.vendors[code]: chosen(sample, vendors == code) for code in np.unique(vendors)},
            ranked=ranked,
            by_vendor={vendor: Ranked(parts) for vendor, parts in self._by_vendor.items()},
            steps_ns=dict(self._steps_ns),
            negative=tuple(self._negative),
            clocks=clocks,
        )

    def _add_to_sample(self, timed: _Timed, positions: Array) -> None:
        lanes = timed.block.lanes.take(timed.rows(positions))
        receive_ns, latencies_ns = timed.receive_ns[positions], timed.latencies_ns[positions]
        self._sampled.append(
            {
                "vendor": self._tape.lanes.vendor.codes[lanes],
                "symbol": self._tape.lanes.symbol.codes[lanes],
                "ns_a": receive_ns - latencies_ns,
                "ns_b": receive_ns,
                "skew_ns": latencies_ns,
            }
        )

    def _add(self, timed: _Timed) -> None:
        """It may reorder the latencies."""
        tape, block, latencies_ns = self._tape, timed.block, timed.latencies_ns
        slots = self._sources.timed_slots(block)[timed.kept]
        early = np.flatnonzero(latencies_ns < 0)
        refs = timed.rows(early) + block.start
        self._negative.append(tape.spool.put(np.column_stack([slots[early], refs, latencies_ns[early]])))
        for slot, receive_ns in _grouped(slots[early], timed.receive_ns[early]):
            self._steps_ns[slot] = step_within_second(receive_ns, self._steps_ns[slot])
        slots_are_vendors = "source" not in tape.inputs[block.input].plan.roles and slots.min(initial=0) >= 0
        if not slots_are_vendors:
            for code, own in _grouped(tape.lanes.vendor.codes[block.lanes.read()[timed.kept]], latencies_ns.copy()):
                self._by_vendor[tape.vendors[code]].append(sorted_part(own, tape.spool))
        for slot, own in _grouped(slots, latencies_ns):
            self._totals_ns[slot] += exact_sum(own)
            self._by_slot[slot].append(sorted_part(own, tape.spool))
            if slots_are_vendors:
                self._by_vendor[self._sources.names[slot]].append(self._by_slot[slot][-1])


def own_latencies(tape: Tape, vendor: str) -> Iterator[Batch]:
    """The vendor's ticks that have both stamps, as `ref`, `receive_ns` and `latency_ns`, a block at a time."""
    is_own = tape.lanes_of(vendor)
    for input in tape.inputs_of(vendor):
        # A file whose second clock cannot be read has a finding of its own.
        with suppress(FeedError):
            clocks = input.plan.clock_pair
            for block, kept, receive_ns, latencies_ns in _timed_blocks(tape, input, *clocks) if clocks else ():
                refs = np.arange(block.start, block.start + len(block))[kept]
                batch = {"ref": refs, "receive_ns": receive_ns, "latency_ns": latencies_ns}
                yield chosen(batch, is_own[block.lanes.read()[kept]])


def latency_listing(tape: Tape, vendor: str, count: int, test: Callable[[Batch], Array]) -> Listing:
    """The `count` of `own_latencies` that pass a test."""

    def batches() -> Iterator[Batch]:
        for batch in own_latencies(tape, vendor):
            yield chosen({name: batch[name] for name in ("ref", "latency_ns")}, test(batch))

    return tick_listing(tape, count, batches, "latency_ns")


def _timed_blocks(tape: Tape, input: Input, event: Clock, receive: Clock) -> Iterator[_Timed]:
    def stamps(clock: Clock) -> Iterator[tuple[Block, Array, Array | bool]]:
        if clock.column == input.plan.clock.column:
            return ((block, block.ns.read(), True) for block in input.blocks if len(block))
        return read_other_clock(tape, input, clock)

    for (block, event_ns, has_event), (_, receive_ns, has_receive) in zip(stamps(event), stamps(receive), strict=True):
        latencies_ns = receive_ns - event_ns
        has_wrapped = (latencies_ns < 0) != (receive_ns < event_ns)
        has_both = has_event & has_receive & ~has_wrapped
        kept = slice(None) if has_both.all() else np.flatnonzero(has_both)
        yield _Timed(block, kept, receive_ns[kept], latencies_ns[kept])


def _grouped(codes: Array, values: Array) -> Iterator[tuple[int, Array]]:
    """Each code with its values, leaving out negative codes."""
    if not len(codes):
        return
    starts = [0]
    if codes.min() != codes.max():
        order = np.argsort(codes.astype(np.int16), kind="stable")
        codes, values = codes[order], values[order]
        starts += (np.flatnonzero(np.diff(codes)) + 1).tolist()
    for code, own in zip(codes[starts].tolist(), np.split(values, starts[1:]), strict=True):
        if code >= 0:
            yield code, own
