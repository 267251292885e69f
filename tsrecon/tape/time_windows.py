"""Walk the tape one window of time after another, so that sorting ticks by time takes bounded memory.

This is a sample sort: a sample of the stamps gives the windows' edges, and each block is partitioned by them once.
"""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.partitioning import by_range
from tsrecon.engine.spool import SpooledArray
from tsrecon.engine.workers import advance, in_order
from tsrecon.tape import Block, Tape

Window = list[tuple[Block, Array]]
"""Some ticks: each block that has any, in the tape's order, with their positions in it, ascending."""
TickFilter = Callable[[Block, slice], Array]
"""Gives a mask of the wanted ticks, for a slice of a block."""
_SAMPLES_PER_WINDOW = 500


def time_windows(
    tape: Tape,
    *,
    ticks: int,
    stage: str,
    is_wanted: TickFilter | None = None,
    stamps_ns: Mapping[Block, SpooledArray] | None = None,
) -> Iterator[Window]:
    """Windows of about `ticks` ticks, each with lower stamps than the next. There is one at least, if only empty.

    `stamps_ns` names the blocks to walk and the stamps to go by. By default those are all blocks, and their own stamps.
    """
    stamps = {block: block.ns for block in tape.blocks} if stamps_ns is None else stamps_ns
    edges_ns = _edges_ns(stamps, ticks, is_wanted)
    count = len(edges_ns) + 1

    def partition(block: Block) -> tuple[Block, SpooledArray, Array]:
        if is_wanted is None:
            positions, bounds = by_range(stamps[block].read(), edges_ns)
        else:
            wanted = np.flatnonzero(is_wanted(block, slice(None)))
            order, bounds = by_range(stamps[block].take(wanted), edges_ns)
            positions = wanted.take(order)
        return block, tape.spool.put(positions, np.int32), bounds

    partitioned = list(in_order(partition, stamps))
    for window in range(count):
        yield [
            (block, positions.read(bounds[window], bounds[window + 1]).astype(np.int64))
            for block, positions, bounds in partitioned
            if bounds[window] < bounds[window + 1]
        ]
        advance(stage, (window + 1) / count)


def _edges_ns(stamps: Mapping[Block, SpooledArray], ticks: int, is_wanted: TickFilter | None) -> Array:
    """Where each window but the first starts."""
    stride = max(ticks // _SAMPLES_PER_WINDOW, 1)
    rows, samples = slice(None, None, stride), [np.zeros(0, np.int64)]
    for block, ns in stamps.items():
        samples.append(ns.take(rows) if is_wanted is None else ns.take(rows)[is_wanted(block, rows)])
    sample = np.sort(np.concatenate(samples))
    return np.unique(sample[:: ticks // stride])[1:]
