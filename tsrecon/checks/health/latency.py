"""Latency from a file's own two clocks: the stamp taken last on the way, minus the one taken first."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from tsrecon.checks.health.figures import Latency, exact_sum
from tsrecon.checks.health.sources import Sources
from tsrecon.engine.kernels import Array
from tsrecon.engine.ranked import Ranked, RankedRun, run_of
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
"""Of each vendor: enough to place a step to a part in a thousand of the capture."""


@dataclass(frozen=True)
class LatencyClocks:
    """The two columns that a vendor's latency is taken from. `reason` says why some or all of its ticks have none."""

    vendor: str
    event: str
    receive: str
    reason: str = ""


@dataclass(frozen=True, eq=False)
class Latencies:
    """`negative` has rows of (slot, reference, latency). `steps_ns` is by slot: the step of those receive stamps.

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
        """Ticks received over this long before their event. A receive stamp may have been cut down to its step."""
        return self.ranked[slot].at_most([max(-limit_ns - self.steps_ns[slot], LOWEST_NS)])[0]


def measure_latencies(sources: Sources) -> Latencies:
    tape = sources.tape
    runs, totals = defaultdict[int, list[RankedRun]](list), defaultdict[int, int](int)
    steps_ns, negative, clocks = defaultdict[int, int](lambda: SECOND_NS), [], []
    vendor_runs = defaultdict[str, list[RankedRun]](list)
    drawn: list[Batch] = []
    for input in tape.inputs:
        if not (pair := input.plan.clock_pair):
            continue
        event, receive = (input.plan.table.columns[clock.column] for clock in pair)
        measured, reason = 0, ""
        stride = min(map(tape.ticks_of, input.vendors)) // _SAMPLE_TICKS + 1
        try:
            for block, rows, receive_ns, latencies in latencies_of(tape, input, *pair):
                some = np.s_[-measured % stride :: stride]
                drawn.append(_drawn(tape, block, rows[some], receive_ns[some], latencies[some]))
                measured += len(rows)
                slots = sources.timed_slots(block)[rows]
                early = np.flatnonzero(latencies < 0)
                negative.append(
                    tape.spool.put(np.column_stack([slots[early], rows[early] + block.start, latencies[early]]))
                )
                for slot, own in _by_slot(slots[early], receive_ns[early] % SECOND_NS):
                    steps_ns[slot] = int(np.gcd.reduce(own, initial=steps_ns[slot]))
                are_vendors = "source" not in input.plan.roles and slots.min(initial=0) >= 0
                if not are_vendors:
                    for code, own in _by_slot(tape.lanes.vendor.codes[block.lanes.read()[rows]], latencies.copy()):
                        vendor_runs[tape.vendors[code]].append(run_of(own, tape.spool))
                for slot, own in _by_slot(slots, latencies):
                    totals[slot] += exact_sum(own)
                    runs[slot].append(run_of(own, tape.spool))
                    if are_vendors:
                        vendor_runs[sources.names[slot]].append(runs[slot][-1])
            if measured < input.ticks and not any(clock.optional for clock in pair):
                unread = counted(input.ticks - measured, "tick")
                reason = f"{unread} of {input.plan.name}: the stamp on the other clock cannot be read."
        except FeedError as error:
            # The audited clock was readable, so a fact that only the other one lacks does not stop the audit.
            reason = Message(error)
        used = LatencyClocks(vendor=", ".join(input.vendors), event=event, receive=receive, reason=reason)
        if used not in clocks:
            clocks.append(used)
    ranked = {slot: Ranked(each) for slot, each in runs.items()}
    return Latencies(
        by_slot={slot: Latency.of(each, totals[slot], steps_ns[slot]) for slot, each in ranked.items()},
        samples=_by_vendor(tape, joined_batches(drawn)) if drawn else {},
        ranked=ranked,
        by_vendor={vendor: Ranked(each) for vendor, each in vendor_runs.items()},
        steps_ns=dict(steps_ns),
        negative=tuple(negative),
        clocks=tuple(clocks),
    )


def _drawn(tape: Tape, block: Block, rows: Array, receive_ns: Array, latencies_ns: Array) -> Batch:
    lanes = block.lanes.take(rows)
    return {
        "vendor": tape.lanes.vendor.codes[lanes],
        "symbol": tape.lanes.symbol.codes[lanes],
        "ns_a": receive_ns - latencies_ns,
        "ns_b": receive_ns.copy(),
        "skew_ns": latencies_ns.copy(),
    }


def _by_vendor(tape: Tape, sample: Batch) -> dict[str, Batch]:
    return {tape.vendors[code]: chosen(sample, sample["vendor"] == code) for code in np.unique(sample["vendor"])}


def own_latencies(tape: Tape, vendor: str) -> Iterator[Batch]:
    """The vendor's ticks that have both stamps, as `ref`, `receive_ns` and `latency_ns`, a block at a time."""
    is_own = tape.lanes_of(vendor)
    for input in tape.inputs_of(vendor):
        # A file whose second clock cannot be read has a finding of its own.
        with suppress(FeedError):
            clocks = input.plan.clock_pair
            for block, rows, receive_ns, latencies_ns in latencies_of(tape, input, *clocks) if clocks else ():
                batch = {"ref": rows + block.start, "receive_ns": receive_ns, "latency_ns": latencies_ns}
                yield chosen(batch, is_own[block.lanes.read()[rows]])


def latency_listing(tape: Tape, vendor: str, count: int, test: Callable[[Batch], Array]) -> Listing:
    """The `count` of `own_latencies` that pass a test."""

    def batches() -> Iterator[Batch]:
        for batch in own_latencies(tape, vendor):
            yield chosen({name: batch[name] for name in ("ref", "latency_ns")}, test(batch))

    return tick_listing(tape, count, batches, "latency_ns")


def latencies_of(tape: Tape, input: Input, event: Clock, receive: Clock) -> Iterator[tuple[Block, Array, Array, Array]]:
    """Each block, with its rows that have both stamps, their receive stamps and their latencies."""

    def stamps(clock: Clock) -> Iterator[tuple[Block, Array, Array | bool]]:
        if clock.column == input.plan.clock.column:
            return ((block, block.ns.read(), True) for block in input.blocks if len(block))
        return read_other_clock(tape, input, clock)

    for (block, event_ns, has_event), (_, receive_ns, has_receive) in zip(stamps(event), stamps(receive), strict=True):
        latencies = receive_ns - event_ns
        has_wrapped = (latencies < 0) != (receive_ns < event_ns)
        has_both = has_event & has_receive & ~has_wrapped
        if has_both.all():
            yield block, np.arange(len(block)), receive_ns, latencies
        else:
            yield block, np.flatnonzero(has_both), receive_ns[has_both], latencies[has_both]


def _by_slot(slots: Array, values: Array) -> Iterator[tuple[int, Array]]:
    if len(slots) and slots.min() != slots.max():
        order = np.argsort(slots.astype(np.int16), kind="stable")
        slots, values = slots[order], values[order]
    cuts = np.flatnonzero(slots[1:] != slots[:-1]) + 1
    if len(slots):
        parts = zip(slots[[0, *cuts]].tolist(), np.split(values, cuts), strict=True)
        yield from ((slot, part) for slot, part in parts if slot >= 0)
