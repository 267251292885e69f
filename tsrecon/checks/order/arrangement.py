"""Tell whether a file's rows are in arrival order, or plainly sorted some other way."""

from dataclasses import dataclass

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel
from tsrecon.engine.ranked import distinct_count
from tsrecon.engine.workers import in_order
from tsrecon.feeds.parse.grouping import is_grouped
from tsrecon.tape import Input, Lanes, Tape
from tsrecon.tape.run import Run

MIN_ROWS = 30


@dataclass(frozen=True)
class Arrangement:
    by_symbol: bool = False
    by_vendor: bool = False
    newest_first: bool = False

    @property
    def in_words(self) -> str:
        """How the file is arranged and so judged, or nothing for arrival order."""
        groups = " and ".join(["vendor"] * self.by_vendor + ["symbol"] * self.by_symbol)
        facts = [f"grouped by {groups}, so each {groups.split()[-1]} is judged on its own"] if groups else []
        return ", and ".join(facts + ["newest first, so it is read backwards"] * self.newest_first)

    def sequences(self, lanes: Lanes) -> Array:
        """For each lane, a number that it shares with the lanes whose rows are in one sequence of arrival."""
        return lanes.symbol.codes.astype(np.int64) * self.by_symbol << 6 | lanes.vendor.codes * self.by_vendor


def arrangements(run: Run) -> list[Arrangement]:
    """The arrangement of each input."""
    return list(in_order(lambda each: _arrangement(run.tape, each), run.tape.inputs))


def _arrangement(tape: Tape, input: Input) -> Arrangement:
    if input.ticks < MIN_ROWS or input.plan.is_strict:
        return Arrangement()
    lanes = tape.lanes
    own = (lanes.input == input.blocks[0].input) & (lanes.ticks > 0)
    vendors, symbols = lanes.vendor.codes.astype(np.int64), lanes.symbol.codes.astype(np.int64)
    options = [(Arrangement(by_symbol=True), symbols)]
    if len(input.vendors) > 1:
        options += [(Arrangement(True, True), vendors << 32 | symbols), (Arrangement(by_vendor=True), vendors)]
    for grouped, groups in options:
        state, group_count, unread = np.zeros(9, np.int64), distinct_count(groups[own]), input.ticks
        for block in input.blocks:
            _survey(len(block), block.ns.read(), block.lanes.read(), groups, state)
            streaks, long_streaks, rises, falls, rises_between, falls_between = state[3:].tolist()
            unread -= len(block)
            may_be_grouped = streaks <= group_count or is_grouped(rows=input.ticks, runs=streaks, groups=group_count)
            if not may_be_grouped and not _is_newest_first(rises + rises_between, falls + falls_between + unread):
                break  # Whatever the other blocks hold, the file is neither grouped this way nor newest first.
        if is_grouped(rows=input.ticks, runs=streaks, groups=group_count) and long_streaks > 1:
            backwards = _is_newest_first(rises, falls)
            if rises_between if backwards else falls_between:
                return Arrangement(grouped.by_symbol, grouped.by_vendor, backwards)
    return Arrangement(newest_first=_is_newest_first(rises + rises_between, falls + falls_between))


def _is_newest_first(rises: int, falls: int) -> bool:
    return falls >= max(3, 9 * rises)


@kernel
def _survey(count: int, ns: Array, lanes: Array, groups: Array, state: Array) -> None:
    """Count streaks of one group, those of two rows or more, and the rises and falls within and between streaks."""
    last_ns, last_group, length, streaks, long_streaks = state[0], state[1], state[2], state[3], state[4]
    rises, falls, rises_between, falls_between = state[5], state[6], state[7], state[8]
    for row in range(count):
        value, group = at(ns, row), at(groups, at(lanes, row))
        started = 1 if streaks else 0
        same = started if group == last_group else 0
        rise, fall = (started if value > last_ns else 0), (started if value < last_ns else 0)
        rises, falls = rises + rise * same, falls + fall * same
        rises_between, falls_between = rises_between + rise * (1 - same), falls_between + fall * (1 - same)
        length = length * same + 1
        streaks, long_streaks = streaks + 1 - same, long_streaks + (1 if length == 2 else 0)
        last_ns, last_group = value, group
    state[0], state[1], state[2], state[3], state[4] = last_ns, last_group, length, streaks, long_streaks
    state[5], state[6], state[7], state[8] = rises, falls, rises_between, falls_between
