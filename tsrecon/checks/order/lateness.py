"""The ticks whose stamp is below the highest before them, and by how much."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from math import ceil

import numpy as np

from tsrecon.checks.order.arrangement import Arrangement, arrangements
from tsrecon.checks.order.merged import late_when_merged
from tsrecon.checks.order.running import EVERY_TICK, LANE, late_in_file
from tsrecon.checks.order.strays import strays
from tsrecon.engine.kernels import Array
from tsrecon.engine.ranked import Ranked
from tsrecon.engine.spool import SpooledArray
from tsrecon.engine.workers import each
from tsrecon.settings import Settings
from tsrecon.tape import Input, Tape
from tsrecon.tape.rows import Batch, Listing, tick_listing
from tsrecon.tape.run import Run

BUFFER_SHARES = {"99%": Fraction(99, 100), "99.9%": Fraction(999, 1000), "all": Fraction(1)}


@dataclass(frozen=True, eq=False)
class Lateness:
    """Every late tick, whatever the tolerance.

    `parts` has one array for each of the tape's blocks, as `running` records them. `by_vendor` ranks how late they are.
    """

    tape: Tape
    parts: tuple[SpooledArray, ...]
    by_vendor: dict[str, Ranked]

    @classmethod
    def of(cls, tape: Tape, parts: list[SpooledArray]) -> "Lateness":
        found = cls(tape, tuple(parts), {})
        for vendor in tape.vendors:
            found.by_vendor[vendor] = Ranked.of((batch["late_ns"] for batch in found.batches(0, vendor)), tape.spool)
        return found

    def of_symbol(self, symbol: str) -> "Lateness":
        """One symbol's late ticks. They may still be behind the stamps of other symbols."""
        symbols = self.tape.lanes.symbol
        is_wanted = symbols.codes == symbols.code_of[symbol]
        parts = (part.read() for part in self.parts)
        return Lateness.of(self.tape, [self.tape.spool.put(late[is_wanted[late[:, LANE]]]) for late in parts])

    def batches(self, tolerance_ns: int, vendor: str | None = None) -> Iterator[Batch]:
        """For each block: `ref`, `ns`, `lane` and `late_ns`, which is unsigned so that it never wraps.

        `highest_ns` is the stamp that a tick is behind, and `leader` the reference of the tick that bears it.
        """
        wanted = np.ones(len(self.tape.lanes), bool) if vendor is None else self.tape.lanes_of(vendor)
        for part in self.parts:
            ref, ns, lane, highest_ns, leader = part.read().T
            late_ns = highest_ns.astype(np.uint64) - ns.astype(np.uint64)
            keep = wanted[lane] & (late_ns > tolerance_ns)
            batch = {"ref": ref, "ns": ns, "lane": lane, "late_ns": late_ns, "highest_ns": highest_ns, "leader": leader}
            yield {name: column[keep] for name, column in batch.items()}

    def listing(
        self, tolerance_ns: int, vendor: str | None = None, test: Callable[[Batch], Array] | None = None
    ) -> Listing:
        """The late ticks that pass any test, in row order."""

        def batches() -> Iterator[Batch]:
            for batch in self.batches(tolerance_ns, vendor):
                keep = slice(None) if test is None else test(batch)
                yield {"ref": batch["ref"][keep], "late_ns": batch["late_ns"][keep]}

        return tick_listing(self.tape, sum(len(batch["ref"]) for batch in batches()), batches, "late_ns")

    def reorder_buffers_ns(self, tolerance_ns: int, vendor: str) -> dict[str, int] | None:
        """How far back a buffer must reach to put each of `BUFFER_SHARES` of the counted late ticks in order."""
        ranked = self.by_vendor[vendor]
        if not (count := ranked.above(tolerance_ns)):
            return None
        return {name: ranked.nth(ranked.count - count + ceil(share * count)) for name, share in BUFFER_SHARES.items()}


def late_ticks(run: Run, settings: Settings) -> Lateness:
    return run.once(lateness, settings.thresholds.order)


def own_disorder(run: Run) -> Lateness:
    """The late ticks that cast doubt on a vendor's clock, each file being judged by its own arrangement."""
    if any(each.plan.clock.capture == "event" for each in run.tape.inputs):
        return run.once(lateness, None, event_clocks_by_lane=True, without_strays=False)
    return run.once(lateness, None)


def late_without_strays(run: Run, settings: Settings) -> Lateness:
    """The ticks that would be late if the rows with stray stamps were not there."""
    if not len(run.once(strays).refs):
        return late_ticks(run, settings)
    return run.once(lateness, settings.thresholds.order, without_strays=True)


def lateness(run: Run, scope: str | None, event_clocks_by_lane: bool = False, without_strays: bool = False) -> Lateness:
    """The late ticks under an ordering scope, or under each file's own arrangement where that is None.

    With `event_clocks_by_lane`, a clock known to be event time is judged within each symbol and venue. A market's best
    quote has the stamp of whichever venue moved it, and does not say which, so none of those is then late.
    A snapshot's rows did not arrive one by one, so none of them ever is.
    """
    tape, lanes = run.tape, run.tape.lanes
    skipped = run.once(strays).refs if without_strays else np.zeros(0, np.int64)
    by_lane = [event_clocks_by_lane and input.plan.clock.capture == "event" for input in tape.inputs]

    def judged(parts: list[SpooledArray]) -> Lateness:
        is_exempt = np.array(by_lane) & [input.plan.quotes_of == "market" for input in tape.inputs]
        is_exempt |= [not input.is_live for input in tape.inputs]
        kept = zip(tape.blocks, parts, strict=True)
        return Lateness.of(
            tape, [tape.spool.put(part.read()[:0]) if is_exempt[block.input] else part for block, part in kept]
        )

    if scope == "merged":
        markets = np.unique(lanes.symbol.codes.astype(np.int64) << 31 | lanes.venue.codes, return_inverse=True)[1]
        groups = np.where(np.array(by_lane)[lanes.input], markets + EVERY_TICK + 1, EVERY_TICK)
        return judged(late_when_merged(run, groups, skipped))
    arranged = run.once(arrangements) if scope != "stream" else [Arrangement()] * len(tape.inputs)

    def measure(job: tuple[Input, Arrangement, bool]) -> list[SpooledArray]:
        input, arrangement, by_venue = job
        arrangement = replace(arrangement, by_symbol=by_venue or scope == "symbol" or arrangement.by_symbol)
        sequences = arrangement.sequences(lanes) << 31 | lanes.venue.codes * by_venue
        return late_in_file(tape, input, sequences, arrangement.newest_first, skipped)

    parts = each("Checking order", measure, list(zip(tape.inputs, arranged, by_lane, strict=True)))
    return judged([part for found in parts for part in found])
