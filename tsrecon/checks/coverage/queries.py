"""Questions about which events a vendor lacks. Instants are on the clock of the vendor that has the events."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tsrecon.checks.bins import Bins
from tsrecon.checks.coverage.absences import AFTER, BEFORE, INSIDE, OTHER_SYMBOL
from tsrecon.checks.coverage.findings import Lacking, missing_events
from tsrecon.checks.coverage.losses import Loss, all_losses
from tsrecon.checks.coverage.outages import Outage
from tsrecon.checks.outcome import as_written
from tsrecon.checks.subsets.designs import designs
from tsrecon.checks.subsets.directions import MATCHED, MISSING, NOT_EXPECTED, noun_of
from tsrecon.checks.subsets.expected import all_marks, events_at
from tsrecon.checks.subsets.wording import rules_in_words
from tsrecon.engine.kernels import Array
from tsrecon.engine.ranked import distinct_count
from tsrecon.engine.workers import in_order
from tsrecon.feeds.parse.decimals import as_floats
from tsrecon.settings import Settings
from tsrecon.stamps.text import format_share
from tsrecon.tape import Block
from tsrecon.tape.rows import Batch, Listing, tick_listing
from tsrecon.tape.run import Run

__all__ = ["CoverageQueries", "Grouping", "LackedEvents", "Lacking", "LossKind", "Outage", "SymbolLoss"]

SIZE_EDGES = np.array([float(f"{digit}e{power}") for power in range(-9, 13) for digit in (1, 2, 5)])
"""The sizes at which one class ends and the next begins."""


class LossKind(IntEnum):
    IN_OUTAGE = 0
    SCATTERED = 1
    OUTSIDE_FILES = 2
    NOT_EXPECTED = 3
    NOT_LOST = 4


class SymbolLoss(NamedTuple):
    """How many of a symbol's events a vendor lacks: inside its period, and outside its period or symbols."""

    symbol: str
    inside: int
    outside: int


@dataclass(frozen=True)
class Grouping:
    """Groups of ticks for a chart. `groups_of` numbers a block's ticks below `size`. Counts are cached by `key`."""

    key: Bins | str
    size: int
    groups_of: Callable[[Block], Array] = field(compare=False)
    name_of: Callable[[int], str] = field(default=str, compare=False)


@dataclass(frozen=True, eq=False)
class LackedEvents:
    """What one vendor `lacks` of the `total` expected events that another `has`.

    `count` leaves out ragged edges, which the counts by place include. `not_expected` more events are left out by its
    rules, which `design` gives in words.
    """

    lacks: str
    has: str
    count: int
    total: int
    not_expected: int
    design: str
    before_start: int
    after_end: int
    in_other_symbols: int
    in_outages: int
    outages: tuple[Outage, ...]
    _loss: Loss
    _run: Run

    def in_words(self) -> str:
        found = missing_events(self._loss)
        if not self.not_expected:
            return found.message if found.count or found.ragged else f"{self.lacks} lacks none that count."
        share = format_share(self.not_expected, self.not_expected + self.total)
        rest = found.message if found.count else "It lacks none of the rest."
        return f"{self.lacks} {self.design}, which leaves out {share} of {self.has}'s events. {rest}"

    def all_rows(self) -> Listing:
        """The `count` events, in row order."""
        return self._loss.listing(self.count, self._loss.is_lacked)

    def by_symbol(self) -> list[SymbolLoss]:
        """The symbols that have a loss, the worst first."""
        names, counts = self._run.tape.lanes.symbol.names, self._loss.absent.by_symbol
        inside = counts[:, INSIDE]
        outside = counts.sum(axis=1) - inside
        order = np.lexsort((-outside, -inside))[: np.count_nonzero(inside + outside)].tolist()
        return [SymbolLoss(names[at], int(inside[at]), int(outside[at])) for at in order]

    def by_time(self, bins: Bins) -> Grouping:
        return Grouping(bins, bins.count, lambda block: bins.index(block.ns.read()))

    def by_venue(self) -> Grouping | None:
        """The grouping by venue, or None unless the vendor that has the events names several."""
        tape, venues = self._run.tape, self._run.tape.lanes.venue
        if distinct_count(venues.codes[tape.lanes_of(self.has)]) < 2:
            return None
        return Grouping(
            "venue", len(venues.names), lambda block: venues.codes.take(block.lanes.read()), venues.names.__getitem__
        )

    def by_size(self) -> Grouping | None:
        """The grouping by size, or None if there are no sizes. A class is named by its least size."""
        if not all("size" in each.plan.roles for each in self._run.tape.inputs_of(self.has)):
            return None
        names = ["0", *(np.format_float_positional(size, trim="-") for size in SIZE_EDGES), "none"]

        def classes(block: Block) -> Array:
            sizes = as_floats(block.amounts["size"].read())
            return SIZE_EDGES.searchsorted(sizes, "right") + np.isnan(sizes)

        return Grouping("size", len(names), classes, names.__getitem__)

    def counts(self, grouping: Grouping) -> Array:
        """The counts of events, with a row for each `LossKind` and a column for each group."""
        return self._run.once(_counts, self._loss, grouping)

    def rows(self, kinds: Collection[LossKind], grouping: Grouping, groups: Collection[int]) -> Listing:
        """The events of these kinds in these groups, in row order."""

        def batches() -> Iterator[Batch]:
            for block, marks in all_marks(self._run, self._loss.expected).items():
                is_wanted = np.isin(_kinds(self._loss, block, marks.read()), list(kinds))
                yield {
                    "ref": np.flatnonzero(is_wanted & np.isin(grouping.groups_of(block), list(groups))) + block.start
                }

        return tick_listing(self._run.tape, int(self.counts(grouping)[list(kinds)][:, list(groups)].sum()), batches)


def _counts(run: Run, loss: Loss, grouping: Grouping) -> Array:
    marks = all_marks(run, loss.expected)

    def count(block: Block) -> Array:
        cells = _kinds(loss, block, marks[block].read()) * grouping.size + grouping.groups_of(block)
        return np.bincount(cells, minlength=(len(LossKind) + 1) * grouping.size)

    return np.sum(list(in_order(count, marks)), axis=0).reshape(-1, grouping.size)[: len(LossKind)]


def _kinds(loss: Loss, block: Block, marks: Array) -> Array:
    """A `LossKind` for each tick, or a higher number for one that is no event of its own or is in doubt."""
    kinds = np.select(
        [marks == MATCHED, marks == NOT_EXPECTED], [LossKind.NOT_LOST, LossKind.NOT_EXPECTED], len(LossKind)
    )
    positions = np.flatnonzero(marks == MISSING)
    batch = events_at(loss.direction, block, positions)
    is_inside = loss.absent.reasons(batch) == INSIDE
    otherwise = (
        LossKind.NOT_EXPECTED if loss.is_any_part else np.where(is_inside, LossKind.SCATTERED, LossKind.OUTSIDE_FILES)
    )
    kinds[positions] = np.where(loss.is_in_outage(batch), LossKind.IN_OUTAGE, otherwise)
    return kinds


class CoverageQueries:
    def __init__(self, run: Run, settings: Settings) -> None:
        self._run, self._settings = run, settings

    @cached_property
    def lacked(self) -> tuple[LackedEvents, ...]:
        """Each vendor against each other whose events it lacks some of, the largest share first."""
        found = [
            self._lacked(loss)
            for loss in all_losses(self._run, self._settings)
            if loss.expected.missing or loss.expected.not_expected
        ]
        return tuple(sorted(found, key=lambda each: (-each.count / each.total, -each.not_expected)))

    @cached_property
    def designs(self) -> dict[str, str]:
        """For each vendor that holds only a part, what it does, as in `has nothing from venue D`."""
        return {
            vendor: rules_in_words(design.rules, as_written, noun=noun_of(self._run.tape, vendor))
            or "carries only a part"
            for vendor, design in designs(self._run, self._settings).items()
        }

    @cached_property
    def symbol_counts(self) -> dict[str, int]:
        tape = self._run.tape
        return {vendor: distinct_count(tape.lanes.symbol.codes[tape.lanes_of(vendor)]) for vendor in tape.vendors}

    def _lacked(self, loss: Loss) -> LackedEvents:
        absent, direction = loss.absent, loss.direction
        forgiven = loss.expected.missing - loss.lacked if loss.is_any_part else 0
        return LackedEvents(
            lacks=direction.lacks,
            has=direction.has,
            count=loss.lacked,
            total=loss.expected.total - forgiven,
            not_expected=loss.expected.not_expected + forgiven,
            design=self.designs.get(direction.lacks, ""),
            before_start=absent.count(BEFORE),
            after_end=absent.count(AFTER),
            in_other_symbols=absent.count(OTHER_SYMBOL),
            in_outages=loss.in_outages,
            outages=loss.outages,
            _loss=loss,
            _run=self._run,
        )
