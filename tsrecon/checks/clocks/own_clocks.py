"""Compare a file's two clocks: find a jump in its latency, or a latency of a whole zone or of TAI.

Latency is the receive stamp minus the event stamp. What the other vendors' files show too is the venue's doing, or the
user's, and none of them is blamed.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tsrecon.checks.blame import assign_blame
from tsrecon.checks.clocks.causes import OffsetCause
from tsrecon.checks.clocks.faults import JUMP, OFFSET, Fault, faults_of
from tsrecon.checks.clocks.findings import SCALES, step_cause_in_words, time_of_day
from tsrecon.checks.clocks.fit import Fit
from tsrecon.checks.clocks.track import NEAR_ZERO, Track, jitter_of, median
from tsrecon.checks.health.findings import LatencyFault
from tsrecon.checks.health.latency import Latencies, latency_listing, own_latencies
from tsrecon.checks.outcome import Finding, Naming, Severity
from tsrecon.checks.wording import listed, so_many_of
from tsrecon.engine.kernels import Array
from tsrecon.matching.listings import chosen
from tsrecon.messages import setting
from tsrecon.settings.thresholds import Thresholds
from tsrecon.stamps.bounds import HIGHEST_NS
from tsrecon.stamps.text import DAY_NS, format_duration, format_instant
from tsrecon.tape import Tape
from tsrecon.tape.rows import Batch
from tsrecon.tape.run import Run

VENUE = "\0"
"""Stands for the event clock, as a name that no vendor has."""
_MIN_FITTED = 500
"""Ticks are grouped only as far as leaves this many to fit."""
_MAX_IN_GROUP = 16
"""The quickest of this many is near enough the floor, and larger groups would blur the time of a jump."""
_LOAD_WINDOWS = 10
"""Load is compared over one in this many of the ticks, on each side of a jump."""
_MORE_LOAD = 1.5
"""A rate of ticks that is this many times another is a change of load."""
_MAX_GROWTH = 1.5
"""Load accounts for latency that grows by up to this many times the square of the load's own growth."""
_QUEUE_JITTERS = 5
"""A full queue multiplies the jitter by this or more, while a clock that jumps leaves it as it was."""


class _OwnClocks(LatencyFault):
    """A fault that was measured in `subject`'s file. Any other of its `vendors` shows the same."""

    subject: str

    def advice(self) -> Iterator[str]:
        if others := [vendor for vendor in self.vendors if vendor != self.subject]:
            yield f"It shows in {listed(others)} too, so the venue's clock or your own may be the cause."

    def explains(self, other: Finding) -> bool:
        return isinstance(other, LatencyFault) and not isinstance(other, _OwnClocks)


class LatencyOffset(_OwnClocks):
    code = "latency_offset"

    offset_ns: int
    cause: OffsetCause

    def wording(self, name: Naming) -> Iterator[str]:
        way = "after" if self.offset_ns > 0 else "before"
        yield f"{name(self.subject)}'s receive stamps are {self.cause} {way} its event stamps."
        size = {"time_zone": "a time zone difference", "epoch": "a count from another epoch"}.get(self.cause.name)
        yield (
            f"That is {f'the size of {size}' if size else f'how far {SCALES[self.cause.name]} was ahead of UTC'}, and "
            f"holds for {so_many_of(self.count, self.total, 'tick')}."
        )

    def advice(self) -> Iterator[str]:
        yield from super().advice()
        yield f"Check the zone or time scale of each column, and state them in a {setting('layout')} if they differ."

    def figures(self) -> Mapping[str, Any]:
        return {"offset_ns": self.offset_ns, "cause": self.cause.name, "usual_ns": self.cause.usual_ns}


class LatencyStep(_OwnClocks):
    """`at_ns` is by the event clock."""

    code = "latency_step"

    step_ns: int
    at_ns: int
    spans_days: bool
    cause: OffsetCause | None

    def wording(self, name: Naming) -> Iterator[str]:
        step, time = format_duration(self.step_ns, signed=True), time_of_day(self.at_ns, with_day=self.spans_days)
        yield f"{name(self.subject)}'s latency stepped by {step} at {time}, and stayed there."
        yield from (
            step_cause_in_words(self.cause) if self.cause else ["One of its clocks jumped, or its route changed."]
        )

    def figures(self) -> Mapping[str, Any]:
        return {"step_ns": self.step_ns, "at": format_instant(self.at_ns)}

    def minor_as(self, thresholds: Thresholds) -> str | None:
        return "a small step in latency"


def latency_fits(run: Run, latencies: Latencies | None) -> dict[str, Fit]:
    """The fit of each vendor's receive clock against its event clock. Get them through `run.once`."""

    def fit(vendor: str, sample: Batch) -> Fit:
        assert latencies
        steps_ns = latencies.clock_steps_ns(vendor)
        skews, track = latencies.by_vendor[vendor], Track.of(_quickest(sample), min(steps_ns))
        return Fit(a=VENUE, b=vendor, skews=skews, grid_ns=max(steps_ns), track=track).fitted()

    return {vendor: fit(vendor, sample) for vendor, sample in latencies.samples.items()} if latencies else {}


def _quickest(sample: Batch) -> Batch:
    """The quickest of every few ticks. A queue only adds to latency, while a clock moves its floor too."""
    count = len(sample["skew_ns"])
    group = min(max(count // _MIN_FITTED, 1), _MAX_IN_GROUP)
    groups = np.argsort(sample["ns_a"], kind="stable")[: count - count % group].reshape(-1, group)
    return chosen(sample, groups[np.arange(len(groups)), sample["skew_ns"][groups].argmin(axis=1)])


def own_clock_findings(run: Run, latencies: Latencies | None, threshold_ns: int) -> Iterator[Finding]:
    """The findings on each file's two clocks. A jump within the threshold is a note."""
    for finding in run.once(_found, latencies):
        is_small = isinstance(finding, LatencyStep) and abs(finding.step_ns) <= threshold_ns
        yield replace(finding, severity=Severity.NOTE) if is_small else finding


def _found(run: Run, latencies: Latencies | None) -> list[Finding]:
    """A problem for each fault that only one vendor's file shows, and one doubt for each that most files show."""
    fits, found = run.once(latency_fits, latencies), list[Finding]()
    shared: list[Fault] = []
    for vendor, sample in latencies.samples.items() if latencies else ():
        others = {name: other for name, other in fits.items() if name != vendor}
        for fault in filter(_is_of_a_clock, faults_of(fits[vendor])):
            third_votes = {name: VENUE if fault.shows_in(other, VENUE) else vendor for name, other in others.items()}
            if assign_blame(third_votes=third_votes).vendor != VENUE:
                found.append(_finding(run.tape, fault, sample, Severity.PROBLEM, (vendor,)))
            elif not any(each.is_repeated_by(fault, VENUE) for each in shared):
                shared.append(fault)
                vendors = sorted([vendor, *(name for name, odd in third_votes.items() if odd == VENUE)])
                found.append(_finding(run.tape, fault, sample, Severity.INCONCLUSIVE, tuple(vendors)))
    return found


def _is_of_a_clock(fault: Fault) -> bool:
    """Whether the load cannot explain it. Latency that creeps may follow the load, so a drift is left to the pairs."""
    return fault.code == OFFSET or (fault.code == JUMP and not _follows_the_load(fault))


def _follows_the_load(jump: Fault) -> bool:
    """Whether ticks come faster on the slower side, as after an open, and by enough to account for the jump."""
    track = jump.fit.track
    reach = min(jump.first, jump.last - jump.first, len(track) // _LOAD_WINDOWS)
    sides = [slice(jump.first - reach, jump.first), slice(jump.first, jump.first + reach)]
    quick, slow = sides if jump.size > 0 else sides[::-1]
    quick_seconds, slow_seconds = (float(np.ptp(track.active_seconds[side])) for side in (quick, slow))
    load = quick_seconds / max(slow_seconds, NEAR_ZERO)
    quick_ns, slow_ns = median(track.skews[quick]), median(track.skews[slow])
    is_in_proportion = 0 < slow_ns <= _MAX_GROWTH * load**2 * quick_ns
    is_a_queue = jitter_of(track.skews[slow]) > _QUEUE_JITTERS * jitter_of(track.skews[quick])
    return load >= _MORE_LOAD and (is_in_proportion or is_a_queue)


def _finding(tape: Tape, fault: Fault, sample: Batch, severity: Severity, vendors: tuple[str, ...]) -> Finding:
    fit = fault.fit

    def on_ticks(test: Callable[[Batch], Array]) -> dict[str, Any]:
        count = sum(int(np.count_nonzero(test(batch))) for batch in own_latencies(tape, fit.b))
        rows = partial(latency_listing, tape, fit.b, count, test)
        return {"severity": severity, "vendors": vendors, "count": count, "total": fit.skews.count, "rows": rows}

    if fault.code == OFFSET and (cause := fault.cause):
        affected = on_ticks(lambda ticks: cause.explains(ticks["latency_ns"]))
        return LatencyOffset(subject=fit.b, offset_ns=int(fault.size), cause=cause, **affected)
    column, first = fit.track.column, _first_after(fit, fault.first, sample)
    is_last = fault.last + 1 == len(fit.track)
    start_ns = sample[column][first]
    end_ns = HIGHEST_NS if is_last else sample[column][_first_after(fit, fault.last + 1, sample)]

    def is_affected(ticks: Batch) -> Array:
        ns = ticks["receive_ns"] if column == "ns_b" else ticks["receive_ns"] - ticks["latency_ns"]
        return (ns >= start_ns) & (ns < end_ns)

    return LatencyStep(
        subject=fit.b,
        step_ns=round(fault.size),
        at_ns=int(sample["ns_a"][first]),
        spans_days=fit.instant(0) // DAY_NS != fit.instant(-1) // DAY_NS,
        cause=fault.cause,
        **on_ticks(is_affected),
    )


def _first_after(fit: Fit, event: int, sample: Batch) -> int:
    """The row of the sample at which latency changes level, between two of the quickest ticks that were fitted."""
    ns = sample[fit.track.column]
    rows = np.flatnonzero((ns >= fit.instant(event - 1)) & (ns <= fit.instant(event)))
    rows = rows[np.argsort(ns[rows], kind="stable")]
    before_ns, after_ns = fit.track.skews[event - 1 : event + 1]
    low = np.flatnonzero(sample["skew_ns"][rows] <= (before_ns + after_ns) / 2)
    if not len(low):
        return int(rows[-1])
    place = low[-1] + 1 if after_ns > before_ns else low[0]
    return int(rows[min(place, len(rows) - 1)])
