"""Group a vendor's late ticks into episodes, by the time that their feed had reached when they arrived."""

from dataclasses import dataclass

import numpy as np

from tsrecon.checks.order.lateness import Lateness
from tsrecon.engine.kernels import Array
from tsrecon.stamps.text import SECOND_NS
from tsrecon.tape.run import Run

QUIET_NS = SECOND_NS
"""An episode ends when the feed moves on by more than this without a late tick."""


@dataclass(frozen=True)
class Episodes:
    """Columns with a row for each episode, in order of time. `leader` is the tick that its worst one is behind.

    The feed had reached `from_ns` when it began and `to_ns` when it ended. Its ticks' own stamps, by which they are
    charted and listed, run from `first_ns` to `last_ns`.
    """

    from_ns: Array
    to_ns: Array
    first_ns: Array
    last_ns: Array
    ticks: Array
    worst_ns: Array
    leader: Array

    def __len__(self) -> int:
        return len(self.ticks)

    def largest(self, most: int) -> list[int]:
        """The positions of the `most` largest episodes, by ticks and then by lateness."""
        return np.lexsort((~self.worst_ns, -self.ticks))[:most].tolist()


def episodes(run: Run, late: Lateness, tolerance_ns: int, vendor: str) -> Episodes:
    """The episodes of a vendor's ticks that are late by more than the tolerance. Get them through `run.once`."""
    parts = []
    for batch in late.batches(tolerance_ns, vendor):
        # Each late tick starts as an episode of its own.
        reached_ns, ns = batch["highest_ns"], batch["ns"]
        parts.append(_joined(reached_ns, reached_ns, ns, ns, np.ones_like(ns), batch["late_ns"], batch["leader"]))
    return Episodes(*_joined(*map(np.concatenate, zip(*parts, strict=True))))


def main_leader(run: Run, late: Lateness, tolerance_ns: int, vendor: str) -> tuple[int, int]:
    """The tick that most of a vendor's late ticks are behind, judged on a sample, and exactly how many are."""
    stride = late.by_vendor[vendor].above(tolerance_ns) // 10_000 + 1
    sample = np.concatenate([batch["leader"][::stride].copy() for batch in late.batches(tolerance_ns, vendor)])
    leaders, counts = np.unique(sample, return_counts=True)
    leader = int(leaders[counts.argmax()])
    return leader, sum(int((batch["leader"] == leader).sum()) for batch in late.batches(tolerance_ns, vendor))


def _joined(*columns: Array) -> tuple[Array, ...]:
    """Join episodes, given as the columns of `Episodes`, that are within `QUIET_NS` of each other."""
    if not len(columns[0]):
        return columns
    order = np.argsort(columns[0], kind="stable")
    from_ns, to_ns, first_ns, last_ns, ticks, worst_ns, leader = (column[order] for column in columns)
    reached_ns = np.maximum.accumulate(to_ns)[:-1]
    quiet_ns = from_ns[1:].astype(np.uint64) - reached_ns.astype(np.uint64)
    is_first = np.concatenate([[True], (from_ns[1:] > reached_ns) & (quiet_ns > QUIET_NS)])
    starts = np.flatnonzero(is_first)
    worst = np.lexsort((~worst_ns, np.cumsum(is_first)))[starts]
    reached = from_ns[starts], np.maximum.reduceat(to_ns, starts)
    stamped = np.minimum.reduceat(first_ns, starts), np.maximum.reduceat(last_ns, starts)
    return *reached, *stamped, np.add.reduceat(ticks, starts), worst_ns[worst], leader[worst]
