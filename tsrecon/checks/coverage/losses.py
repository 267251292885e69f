"""All that is known of what each vendor lacks of each other's events."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tsrecon.checks.coverage.absences import AFTER, AMID, BEFORE, Absences, absences
from tsrecon.checks.coverage.file_spans import files_left_out
from tsrecon.checks.coverage.outages import LONG_NS, Outage, in_outages, outages
from tsrecon.checks.subsets.chance import LEAST_EVENTS, draws_in
from tsrecon.checks.subsets.designs import designs, owed_by_design
from tsrecon.checks.subsets.owed import Owed
from tsrecon.checks.subsets.sides import Side, all_sides
from tsrecon.engine.kernels import Array
from tsrecon.engine.workers import in_order
from tsrecon.settings import Settings
from tsrecon.tape.rows import Batch, Listing, tick_listing
from tsrecon.tape.run import Run


@dataclass(frozen=True, eq=False)
class Loss:
    """One side, under the rules of the vendor that lacks. `cut_short_ns` is how late it starts or early it ends."""

    absent: Absences
    outages: tuple[Outage, ...]
    cut_short_ns: int
    is_any_part: bool

    @property
    def owed(self) -> Owed:
        return self.absent.owed

    @property
    def side(self) -> Side:
        return self.absent.side

    @cached_property
    def in_outages(self) -> int:
        return sum(int(self.is_in_outage(it).sum()) for it in self.owed.missing_events()) if self.outages else 0

    @property
    def lacked(self) -> int:
        """The events that count against the vendor."""
        return self.in_outages if self.is_any_part else self.absent.lacked

    def is_in_outage(self, batch: Batch) -> Array:
        tape = self.side.tape
        if "lane" not in batch and any(outage.scope for outage in self.outages):
            batch = {**batch, "lane": tape.take("lanes", batch["ref"])}
        return in_outages(tape, self.outages, batch) & (self.absent.reasons(batch) == AMID)

    def is_lacked(self, batch: Batch) -> Array:
        return self.is_in_outage(batch) if self.is_any_part else self.absent.is_lacked(batch)

    def listing(self, count: int, test: Callable[[Batch], Array]) -> Listing:
        """The `count` missing events that pass a test, in row order."""

        def batches() -> Iterator[Batch]:
            yield {"ref": np.sort(np.concatenate([it["ref"][test(it)] for it in self.owed.missing_events()]))}

        return tick_listing(self.side.tape, count, batches)


class _Terms(NamedTuple):
    """What one side is judged by."""

    owed: Owed
    is_any_part: bool
    has_left_out: bool
    period_ns: tuple[int | None, int | None]


def all_losses(run: Run, settings: Settings) -> list[Loss]:
    """Both sides of every pair whose skew is measured."""
    known, part, sides = designs(run, settings), settings.part, all_sides(run)
    loose = {vendor for vendor, design in known.items() if design.is_any_part}
    # Of such a vendor any part will do, but its own events must still be found somewhere.
    unwitnessed = loose - {side.has for side in sides if side.lacks not in loose}
    has_left_out = {vendor: bool(files_left_out(run.tape, part, vendor)) for vendor in run.tape.vendors}

    def terms(side: Side) -> _Terms:
        is_witness = side.has in unwitnessed and side.lacks in loose
        owed = owed_by_design(run, {} if is_witness else known, side)
        is_any_part = side.lacks in loose and not is_witness
        return _Terms(owed, is_any_part, has_left_out[side.lacks], (part.from_ns, part.to_ns))

    return run.once(_all_losses, tuple(map(terms, sides)))


def _all_losses(run: Run, all_terms: tuple[_Terms, ...]) -> list[Loss]:
    return list(in_order(lambda terms: run.once(_loss, terms), all_terms))


def _loss(run: Run, terms: _Terms) -> Loss:
    absent = absences(run, terms.owed, terms.period_ns, has_left_out=terms.has_left_out)
    found = tuple(each for each in outages(run, absent) if each.is_long or not terms.is_any_part)
    return Loss(absent, found, _cut_short_ns(absent), terms.is_any_part)


def _cut_short_ns(absent: Absences) -> int:
    """The longer end that is as good as an outage: a minute or more beyond every match, with many events in it."""
    if absent.count(BEFORE) + absent.count(AFTER) - absent.ragged < LEAST_EVENTS:
        return 0
    first_ns, last_ns = absent.side.pair.matched_span_ns(absent.side.has)
    batches = ((it["ns"], np.isin(absent.reasons(it), (BEFORE, AFTER))) for it in absent.owed.missing_events())
    ns = np.concatenate([own[is_outside] for own, is_outside in batches])
    early, late = ns[ns < first_ns], ns[ns > last_ns]
    # Of a feed that lacks much all day, fewer of those events were to be expected.
    least = LEAST_EVENTS * (1 + absent.count(AMID) // absent.side.pair.matched)
    lengths_ns = [
        first_ns - int(early.min()) if draws_in(early) >= least else 0,
        int(late.max()) - last_ns if draws_in(late) >= least else 0,
    ]
    return max(lengths_ns) if max(lengths_ns) >= LONG_NS else 0
