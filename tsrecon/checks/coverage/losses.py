"""All that is known of what each vendor lacks of each other's events, and how grave that is."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from typing import NamedTuple

import numpy as np

from tsrecon.checks.coverage.absences import AFTER, BEFORE, INSIDE, Absences, absences
from tsrecon.checks.coverage.file_spans import files_left_out
from tsrecon.checks.coverage.outages import LONG_NS, Outage, in_outages, outages
from tsrecon.checks.outcome import Severity
from tsrecon.checks.subsets.chance import MIN_EVENTS, bursts_in
from tsrecon.checks.subsets.designs import designs, expected_by_design
from tsrecon.checks.subsets.directions import Direction, all_directions
from tsrecon.checks.subsets.expected import Expected
from tsrecon.engine.kernels import Array
from tsrecon.engine.workers import in_order
from tsrecon.settings import Settings
from tsrecon.settings.thresholds import is_over_one_percent
from tsrecon.tape.rows import Batch, Listing, tick_listing
from tsrecon.tape.run import Run

STANDARD_ERRORS = 3
"""A sample's share of missing events must pass the 1% limit by this many standard errors to be a problem."""


@dataclass(frozen=True, eq=False)
class Loss:
    """What one vendor lacks of another's events, under its rules.

    `cut_short_ns` is how late it starts or how early it ends. If `is_any_part`, only its outages count against it.
    """

    absent: Absences
    outages: tuple[Outage, ...]
    cut_short_ns: int
    is_any_part: bool

    @property
    def expected(self) -> Expected:
        return self.absent.expected

    @property
    def direction(self) -> Direction:
        return self.absent.direction

    @cached_property
    def in_outages(self) -> int:
        return sum(int(self.is_in_outage(it).sum()) for it in self.expected.missing_events()) if self.outages else 0

    @property
    def lacked(self) -> int:
        """How many events count against the vendor."""
        return self.in_outages if self.is_any_part else self.absent.lacked

    @property
    def uncompared(self) -> int:
        """How many of the vendor's own ticks have no usable key, and so may be the missing events."""
        pair = self.direction.pair
        return pair.events.without_key(pair.code_of(self.direction.lacks))

    @property
    def is_sample(self) -> bool:
        """Whether the other feed has under half as many events, and so shows only some of this vendor's losses."""
        return 2 * self.expected.total < self.direction.tape.ticks_of(self.direction.lacks)

    @property
    def severity(self) -> Severity:
        """A long outage is a problem, and so is a loss of over 1%, unless a small sample leaves that in doubt."""
        if any(outage.is_long for outage in self.outages) or (self.cut_short_ns and not self.is_any_part):
            return Severity.PROBLEM
        if not is_over_one_percent(self.lacked - self.uncompared, self.expected.total):
            return Severity.NOTE
        allowed = self.expected.total / 100
        may_be_chance = self.is_sample and not self.outages and self.lacked <= allowed + STANDARD_ERRORS * sqrt(allowed)
        return Severity.INCONCLUSIVE if may_be_chance else Severity.PROBLEM

    def is_in_outage(self, batch: Batch) -> Array:
        tape = self.direction.tape
        if "lane" not in batch and any(outage.scope for outage in self.outages):
            batch = {**batch, "lane": tape.take("lanes", batch["ref"])}
        return in_outages(tape, self.outages, batch) & (self.absent.reasons(batch) == INSIDE)

    def is_lacked(self, batch: Batch) -> Array:
        return self.is_in_outage(batch) if self.is_any_part else self.absent.is_lacked(batch)

    def listing(self, count: int, test: Callable[[Batch], Array]) -> Listing:
        """The `count` missing events that pass a test, in row order."""

        def batches() -> Iterator[Batch]:
            yield {"ref": np.sort(np.concatenate([it["ref"][test(it)] for it in self.expected.missing_events()]))}

        return tick_listing(self.direction.tape, count, batches)


class _Terms(NamedTuple):
    """What one direction is judged by. It is hashable, so that `run.once` keeps the loss."""

    expected: Expected
    is_any_part: bool
    has_left_out: bool
    period_ns: tuple[int | None, int | None]


def all_losses(run: Run, settings: Settings) -> list[Loss]:
    """The loss in both directions of every pair whose skew is measured."""
    known, part, directions = designs(run, settings), settings.part, all_directions(run)
    any_part = {vendor for vendor, design in known.items() if design.is_any_part}
    # A vendor's own events must be found somewhere. If all the others may carry any part, they are held to its events.
    unconfirmed = any_part - {direction.has for direction in directions if direction.lacks not in any_part}
    has_left_out = {vendor: bool(files_left_out(run.tape, part, vendor)) for vendor in run.tape.vendors}

    def terms(direction: Direction) -> _Terms:
        must_confirm = direction.has in unconfirmed and direction.lacks in any_part
        expected = expected_by_design(run, {} if must_confirm else known, direction)
        is_any_part = direction.lacks in any_part and not must_confirm
        return _Terms(expected, is_any_part, has_left_out[direction.lacks], (part.from_ns, part.to_ns))

    return run.once(_all_losses, tuple(map(terms, directions)))


def _all_losses(run: Run, all_terms: tuple[_Terms, ...]) -> list[Loss]:
    return list(in_order(lambda terms: run.once(_loss, terms), all_terms))


def _loss(run: Run, terms: _Terms) -> Loss:
    absent = absences(run, terms.expected, terms.period_ns, has_left_out=terms.has_left_out)
    found = tuple(each for each in outages(run, absent) if each.is_long or not terms.is_any_part)
    return Loss(absent, found, _cut_short_ns(absent), terms.is_any_part)


def _cut_short_ns(absent: Absences) -> int:
    """How late the vendor starts or how early it ends, whichever is longer, if that is as bad as an outage. Otherwise
    0.

    It must be a minute or more beyond every match, with many events in it.
    """
    if absent.count(BEFORE) + absent.count(AFTER) - absent.ragged < MIN_EVENTS:
        return 0
    first_ns, last_ns = absent.direction.pair.matched_span_ns(absent.direction.has)
    batches = ((it["ns"], np.isin(absent.reasons(it), (BEFORE, AFTER))) for it in absent.expected.missing_events())
    ns = np.concatenate([own[is_outside] for own, is_outside in batches])
    early, late = ns[ns < first_ns], ns[ns > last_ns]
    # Of a feed that lacks much all day, fewer of those events were to be expected.
    least = MIN_EVENTS * (1 + absent.count(INSIDE) // absent.direction.pair.matched)
    lengths_ns = [
        first_ns - int(early.min()) if bursts_in(early) >= least else 0,
        int(late.max()) - last_ns if bursts_in(late) >= least else 0,
    ]
    return max(lengths_ns) if max(lengths_ns) >= LONG_NS else 0
