"""Regroup facts that were found event by event by their ticks' references. They wait in the spool meanwhile."""

from collections.abc import Iterable, Iterator

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.partitioning import by_range
from tsrecon.engine.spool import SpooledArray, repeated
from tsrecon.tape import Block, Tape
from tsrecon.tape.rows import Batch, joined_batches


def regrouped(tape: Tape, batches: Iterable[Batch], *, by: str, edges: Array) -> Iterator[tuple[int, Batch]]:
    """For each range of references that has any rows: its position, and those rows, in the order in which they came.

    `by` names the column of references, and `edges` start all ranges but the first.
    """
    waiting: list[tuple[dict[str, SpooledArray], list[int]]] = []
    for batch in batches:
        order, bounds = by_range(batch[by], edges)
        waiting.append(({name: tape.spool.put(column.take(order)) for name, column in batch.items()}, bounds.tolist()))
    for position in range(len(edges) + 1):
        parts: list[Batch] = [
            {name: column.read(ends[position], ends[position + 1]) for name, column in columns.items()}
            for columns, ends in waiting
            if ends[position] < ends[position + 1]
        ]
        if parts:
            yield position, joined_batches(parts)


class TickCounts:
    """A count up to 255 for every tick, from batches of `ref` and `count`. A tick that recurs has its highest."""

    def __init__(self, tape: Tape, batches: Iterable[Batch], *, adds_up: bool = False) -> None:
        """With `adds_up`, a tick that recurs has the sum instead."""
        self._tape, self._counts = tape, dict[Block, SpooledArray]()
        edges = np.array([block.start for block in tape.blocks[1:]], np.int64)
        for position, batch in regrouped(tape, batches, by="ref", edges=edges):
            block = tape.blocks[position]
            counts = np.zeros(len(block), np.int32)
            positions = batch["ref"].astype(np.int64) - block.start
            (np.add if adds_up else np.maximum).at(counts, positions, batch["count"].astype(np.int32))
            self._counts[block] = tape.spool.put(counts.clip(max=255, out=counts), np.uint8)

    def in_block(self, block: Block) -> SpooledArray:
        return self._counts[block] if block in self._counts else repeated(0, len(block), np.uint8)

    def of(self, refs: Array) -> Array:
        counts = np.zeros(len(refs), np.uint8)
        for block, positions, places in self._tape.locate(refs) if self._counts else ():
            counts[places] = self.in_block(block).take(positions)
        return counts
