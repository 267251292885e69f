"""Interleave all inputs by their receive clocks, as a sequencer would see them, and find the late ticks in that order.

Ticks received at one instant keep the order of their inputs and rows. Where the audited clock is itself the receive
clock, sorting by it would hide every late tick, so a row is taken to arrive no earlier than the rows before it.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from tsrecon.checks.order.arrangement import Arrangement, arrangements
from tsrecon.checks.order.running import HIGHEST, LEADER, REF, RunningMaximum, late_in_file
from tsrecon.checks.order.strays import is_among
from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import SpooledArray
from tsrecon.engine.workers import in_order
from tsrecon.errors import FeedError
from tsrecon.feeds.plan import Clock
from tsrecon.messages import setting
from tsrecon.tape import Block, Input
from tsrecon.tape.reading import read_other_clock
from tsrecon.tape.run import Run
from tsrecon.tape.time_windows import Window, time_windows

WINDOW_TICKS = 500_000


def receive_clock(input: Input) -> Clock:
    plan = input.plan
    clock = plan.clock_taken_at("receive") or plan.clock
    if clock.capture not in ("receive", None):
        raise FeedError(
            plan.name,
            f"{setting('order', 'merged')} needs a receive clock, and {plan.table.columns[clock.column]} is "
            f"{clock.capture} time. Audit a receive clock with {setting('time', placeholder='COLUMN')} "
            f"{setting('capture', 'receive')}, or use {setting('order', 'stream')}.",
        )
    return clock


def late_when_merged(run: Run, groups: Array, skipped: Array) -> list[SpooledArray]:
    """The late ticks of each of the tape's blocks, in row order. `groups` is as for `RunningMaximum`."""
    tape, running = run.tape, RunningMaximum(groups)
    if all(receive_clock(input) == input.plan.clock for input in tape.inputs):
        # No tick that was received before another then has a later stamp, unless it is in the other's own file.
        own = partial(_late_in_own_file, run, skipped=skipped)
        return [
            part for parts in in_order(own, zip(tape.inputs, run.once(arrangements), strict=True)) for part in parts
        ]
    starts = [*(block.start for block in tape.blocks), tape.ticks]
    found = []
    for refs, ns, lanes in _in_order_received(run, skipped):
        late = _in_row_order(running.late_among(refs, ns, lanes))
        found.append((tape.spool.put(late), late[:, REF].searchsorted(starts)))
    return [tape.spool.put(_in_row_order(_late_of_block(found, block))) for block in range(len(tape.blocks))]


def _late_in_own_file(run: Run, file: tuple[Input, Arrangement], *, skipped: Array) -> list[SpooledArray]:
    input, arrangement = file
    return late_in_file(run.tape, input, arrangement.sequences(run.tape.lanes), arrangement.newest_first, skipped)


def _in_row_order(late: Array) -> Array:
    return late[np.argsort(late[:, REF])]


def _in_order_received(run: Run, skipped: Array) -> Iterator[list[Array]]:
    """References, stamps and lanes, for a window of receive time after another, so that memory stays bounded."""
    tape, arranged = run.tape, run.once(arrangements)
    received = [ns for pair in zip(tape.inputs, arranged, strict=True) for ns in _received(run, *pair, skipped)]
    received_ns = dict(zip(tape.blocks, received, strict=True))

    def direction(block: Block) -> int:
        return -1 if arranged[block.input].newest_first else 1

    def merge(window: Window) -> list[Array]:
        parts = []
        for block, positions in sorted(window, key=lambda each: (each[0].input, each[0].start * direction(each[0]))):
            rows = positions[:: direction(block)]
            own = (rows + block.start, block.ns.take(rows), block.lanes.take(rows))
            parts.append((received_ns[block].take(rows), *own))
        arrivals_ns, *columns = (np.concatenate(column, dtype=np.int64) for column in zip(*parts, strict=True))
        order = np.argsort(arrivals_ns, kind="stable")
        return [column.take(order) for column in columns]

    windows = time_windows(
        tape,
        ticks=WINDOW_TICKS,
        stage="Merging by receive time",
        is_wanted=lambda block, rows: ~is_among(block, skipped)[rows],
        stamps_ns=received_ns,
    )
    return in_order(merge, filter(None, windows))


def _late_of_block(found: list[tuple[SpooledArray, Array]], block: int) -> Array:
    """One block's late ticks, from those of each window and their bounds by block."""
    rows = [late.read(*bounds[block : block + 2]) for late, bounds in found if bounds[block] < bounds[block + 1]]
    return np.concatenate([np.zeros((0, LEADER + 1), np.int64), *rows])


def _received(run: Run, input: Input, arrangement: Arrangement, skipped: Array) -> Iterator[SpooledArray]:
    """When the ticks of each block that has any were received."""
    tape = run.tape
    if receive_clock(input) != input.plan.clock:
        yield from run.once(_other_clock, input)
        return
    parts = _late_in_own_file(run, (input, arrangement), skipped=skipped)
    for block, part in zip((block for block in input.blocks if len(block)), parts, strict=True):
        ns, late = block.ns.read().copy(), part.read()
        ns[late[:, REF] - block.start] = late[:, HIGHEST]
        yield tape.spool.put(ns)


def _other_clock(run: Run, input: Input) -> list[SpooledArray]:
    """Each block's receive stamps. A row with none takes that of the row before it, or else its own audited stamp."""
    tape = run.tape
    parts, before_ns = [], None
    for block, ns, has_stamp in read_other_clock(tape, input, receive_clock(input)):
        latest = np.maximum.accumulate(np.where(has_stamp, np.arange(len(ns)), -1))
        filled = np.where(latest >= 0, ns[latest], block.ns.read() if before_ns is None else before_ns)
        before_ns = filled[-1] if latest[-1] >= 0 else before_ns
        parts.append(tape.spool.put(filled))
    if parts and before_ns is None:
        name = input.plan.table.columns[receive_clock(input).column]
        raise FeedError(
            input.plan.name, f"{setting('order', 'merged')} needs a receive clock, but no row has a stamp in {name}."
        )
    return parts
