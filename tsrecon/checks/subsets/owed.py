"""Which of a fuller feed's events a vendor owed under its rules."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tsrecon.checks.subsets.sides import (
    EXCUSED,
    IGNORED,
    MATCHED,
    MISSING,
    UNDECIDED,
    UNKEYED,
    Marks,
    Side,
    marks_of,
)
from tsrecon.checks.subsets.thinning import thinned
from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import SpooledArray
from tsrecon.engine.workers import in_order
from tsrecon.settings.subset import Conflated, PriceChanges, RowRule, Rule
from tsrecon.tape import Block
from tsrecon.tape.row_rules import RowTest
from tsrecon.tape.rows import Batch
from tsrecon.tape.run import Run

_UNLESS_OWED = {MISSING: EXCUSED, UNDECIDED: IGNORED}
_NEW_MARKS = np.array([(_UNLESS_OWED.get(mark, mark), mark) for mark in range(UNKEYED + 1)], np.uint8)
"""What each mark becomes if the tick was not owed, and if it was."""


@dataclass(frozen=True, eq=False)
class Owed:
    """Of one side's events, so many were owed and are `missing` or `ambiguous`, and so many more are `excused`.

    `beyond` counts the matches that the rules do not call for. With no rules nothing is marked, as all is owed.
    Where the fuller feed has an `unknown_column` of the rules, nothing is known to be owed.
    """

    side: Side
    rules: tuple[Rule, ...]
    missing: int
    ambiguous: int
    beyond: int = 0
    unknown_column: str | None = None
    marks: Marks | None = None

    @property
    def excused(self) -> int:
        return self.side.pair.only_count(self.side.has) - self.missing

    @property
    def total(self) -> int:
        """The events that were owed and looked for."""
        return max(max(self.side.pair.matched - self.beyond, 0) + self.missing, 1)

    @property
    def is_misdescribed(self) -> bool:
        """Most of what the vendor sends breaks the rules, so they are not its rules."""
        return 2 * (self.beyond - self.ambiguous) > self.side.pair.matched

    def missing_events(self) -> Iterator[Batch]:
        """As `ref`, `ns` and `symbol`, in no order."""
        if self.marks is None:
            yield from self.side.pair.only(self.side.has) if self.missing else ()
            return
        for block, own in self.marks.items():
            yield events_at(self.side, block, np.flatnonzero(own.read() == MISSING))


def events_at(side: Side, block: Block, positions: Array) -> Batch:
    lanes = block.lanes.take(positions)
    symbols = side.tape.lanes.symbol.codes.take(lanes).astype(np.int64)
    return {"ref": positions + block.start, "ns": block.ns.take(positions), "symbol": symbols, "lane": lanes}


def owed_under(run: Run, side: Side, rules: tuple[Rule, ...], blur_ns: int = 0) -> Owed:
    """Get it through `run.once`. Rows are chosen first, then price changes among those, and then they are conflated.

    `blur_ns` is the interval of the fuller feed, if that is conflated too.
    """
    owed = Owed(side, (), side.pair.only_count(side.has), side.pair.ambiguous_count(side.has))
    if row_rules := [rule for rule in rules if isinstance(rule, RowRule)]:
        owed = _by_rows(run, owed, RowTest(run.tape, row_rules))
    for kind in (PriceChanges, Conflated):
        for rule in rules:
            if isinstance(rule, kind):
                owed = _by_thinning(run, owed, rule, blur_ns)
    return replace(owed, rules=rules)


def all_marks(run: Run, owed: Owed) -> Marks:
    return run.once(marks_of, owed.side) if owed.marks is None else owed.marks


def _by_rows(run: Run, owed: Owed, test: RowTest) -> Owed:
    marks, unknown_column = all_marks(run, owed), test.unknown_column(owed.side.has)

    def judge(block: Block) -> tuple[SpooledArray, Array]:
        own = marks[block].read()
        is_owed = np.zeros(len(block), bool) if unknown_column else test.meets(block)
        beyond = 0 if unknown_column else int(np.count_nonzero((own == MATCHED) & ~is_owed))
        return _marked(run, own, is_owed, beyond)

    return replace(_recounted(owed, marks, list(in_order(judge, marks))), unknown_column=unknown_column)


def _by_thinning(run: Run, owed: Owed, rule: PriceChanges | Conflated, blur_ns: int) -> Owed:
    marks = all_marks(run, owed)
    found = thinned(run, owed.side, marks, rule, blur_ns)

    def judge(block: Block) -> tuple[SpooledArray, Array]:
        low, high = found.owed.searchsorted([block.start, block.start + len(block)])
        is_owed = np.zeros(len(block), bool)
        is_owed[found.owed[low:high] - block.start] = True
        return _marked(run, marks[block].read(), is_owed, 0)

    return _recounted(replace(owed, beyond=owed.beyond + found.beyond), marks, list(map(judge, marks)))


def _marked(run: Run, marks: Array, is_owed: Array, beyond: int) -> tuple[SpooledArray, Array]:
    marks = _NEW_MARKS.take(2 * marks + is_owed)
    counts = [np.count_nonzero(marks == MISSING), np.count_nonzero(marks == UNDECIDED), beyond]
    return run.tape.spool.put(marks), np.array(counts)


def _recounted(owed: Owed, old: Marks, judged: list[tuple[SpooledArray, Array]]) -> Owed:
    missing, ambiguous, beyond = np.sum([counts for _, counts in judged], axis=0).tolist()
    marks = {block: own for block, (own, _) in zip(old, judged, strict=True)}
    return replace(owed, missing=missing, ambiguous=ambiguous, beyond=owed.beyond + beyond, marks=marks)
