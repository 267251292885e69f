"""Which of a fuller feed's events a vendor is expected to have, under its rules."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tsrecon.checks.subsets.directions import (
    IGNORED,
    IN_DOUBT,
    MATCHED,
    MISSING,
    NOT_EXPECTED,
    UNKEYED,
    Direction,
    Marks,
    marks_of,
    positions_in,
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

_UNLESS_EXPECTED = {MISSING: NOT_EXPECTED, IN_DOUBT: IGNORED}
_NEW_MARKS = np.array([(_UNLESS_EXPECTED.get(mark, mark), mark) for mark in range(UNKEYED + 1)], np.uint8)
"""By old mark, the new one for a tick that is not expected, and then for one that is."""


@dataclass(frozen=True, eq=False)
class Expected:
    """What one direction's matching comes to, once the `rules` of the vendor that lacks are applied.

    `missing` and `ambiguous` count expected events only. `outside_rule` counts the matches that the rules do not call
    for.

    `marks` is None if there are no rules, since all is then expected. `unknown_column` is a column of the rules that
    the fuller feed does not have, so that nothing is known to be expected.
    """

    direction: Direction
    rules: tuple[Rule, ...]
    missing: int
    ambiguous: int
    outside_rule: int = 0
    unknown_column: str | None = None
    marks: Marks | None = None

    @property
    def not_expected(self) -> int:
        """How many events the vendor lacks because its rules leave them out."""
        return self.direction.pair.only_count(self.direction.has) - self.missing

    @property
    def total(self) -> int:
        """How many expected events are matched or missing. At least 1, so that it can divide."""
        return max(max(self.direction.pair.matched - self.outside_rule, 0) + self.missing, 1)

    @property
    def is_misdescribed(self) -> bool:
        """Whether most of what the vendor sends breaks the rules, so that they cannot be its rules."""
        return 2 * (self.outside_rule - self.ambiguous) > self.direction.pair.matched

    def missing_events(self) -> Iterator[Batch]:
        """The missing events, as `ref`, `ns` and `symbol`, in no order."""
        if self.marks is None:
            yield from self.direction.pair.only(self.direction.has) if self.missing else ()
            return
        for block, own in self.marks.items():
            yield events_at(self.direction, block, np.flatnonzero(own.read() == MISSING))


def events_at(direction: Direction, block: Block, positions: Array) -> Batch:
    lanes = block.lanes.take(positions)
    symbols = direction.tape.lanes.symbol.codes.take(lanes).astype(np.int64)
    return {"ref": positions + block.start, "ns": block.ns.take(positions), "symbol": symbols, "lane": lanes}


def expected_under(run: Run, direction: Direction, rules: tuple[Rule, ...], other_interval_ns: int = 0) -> Expected:
    """Apply rules to a direction: those on rows, then price changes among those rows, and then conflation.

    `other_interval_ns` is the fuller feed's interval, if that is conflated too. Get this through `run.once`.
    """
    expected = Expected(
        direction, (), direction.pair.only_count(direction.has), direction.pair.ambiguous_count(direction.has)
    )
    if row_rules := [rule for rule in rules if isinstance(rule, RowRule)]:
        expected = _by_rows(run, expected, RowTest(run.tape, row_rules))
    for kind in (PriceChanges, Conflated):
        for rule in rules:
            if isinstance(rule, kind):
                expected = _by_thinning(run, expected, rule, other_interval_ns)
    return replace(expected, rules=rules)


def all_marks(run: Run, expected: Expected) -> Marks:
    return run.once(marks_of, expected.direction) if expected.marks is None else expected.marks


def _by_rows(run: Run, expected: Expected, test: RowTest) -> Expected:
    marks, unknown_column = all_marks(run, expected), test.unknown_column(expected.direction.has)

    def judge(block: Block) -> tuple[SpooledArray, Array]:
        own = marks[block].read()
        is_expected = np.zeros(len(block), bool) if unknown_column else test.meets(block)
        outside_rule = 0 if unknown_column else int(np.count_nonzero((own == MATCHED) & ~is_expected))
        return _marked(run, own, is_expected, outside_rule)

    return replace(_recounted(expected, marks, list(in_order(judge, marks))), unknown_column=unknown_column)


def _by_thinning(run: Run, expected: Expected, rule: PriceChanges | Conflated, other_interval_ns: int) -> Expected:
    marks = all_marks(run, expected)
    found = thinned(run, expected.direction, marks, rule, other_interval_ns)

    def judge(block: Block) -> tuple[SpooledArray, Array]:
        is_expected = np.zeros(len(block), bool)
        is_expected[positions_in(block, found.expected)] = True
        return _marked(run, marks[block].read(), is_expected, 0)

    expected = replace(expected, outside_rule=expected.outside_rule + found.outside_rule)
    return _recounted(expected, marks, list(map(judge, marks)))


def _marked(run: Run, marks: Array, is_expected: Array, outside_rule: int) -> tuple[SpooledArray, Array]:
    """A block's new marks, and its counts of missing events, of those in doubt and of matches outside the rule."""
    marks = _NEW_MARKS.take(2 * marks + is_expected)
    counts = [np.count_nonzero(marks == MISSING), np.count_nonzero(marks == IN_DOUBT), outside_rule]
    return run.tape.spool.put(marks), np.array(counts)


def _recounted(expected: Expected, old: Marks, judged: list[tuple[SpooledArray, Array]]) -> Expected:
    missing, ambiguous, outside_rule = np.sum([counts for _, counts in judged], axis=0).tolist()
    marks = {block: own for block, (own, _) in zip(old, judged, strict=True)}
    return replace(
        expected, missing=missing, ambiguous=ambiguous, outside_rule=expected.outside_rule + outside_rule, marks=marks
    )
