"""From the diagnoses of the pairs' skews to findings, each with the matched events that it affects."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from tsrecon.checks.clocks.diagnoses import Diagnosis, diagnose
from tsrecon.checks.clocks.faults import JUMP, OFFSET, Fault
from tsrecon.checks.clocks.findings import ClockDrift, ClockFault, ClockOffset, ClockStep
from tsrecon.checks.clocks.fit import PairFit, fits
from tsrecon.checks.clocks.own_clocks import latency_fits
from tsrecon.checks.clocks.timeline import count_within, listing_within
from tsrecon.checks.health.latency import Latencies
from tsrecon.checks.order.lateness import own_disorder
from tsrecon.checks.outcome import Severity
from tsrecon.matching.listings import skews_between
from tsrecon.stamps.bounds import HIGHEST_NS, LOWEST_NS
from tsrecon.stamps.text import DAY_NS
from tsrecon.tape.rows import Listing
from tsrecon.tape.run import Run


def clock_faults(run: Run, latencies: Latencies | None) -> list[ClockFault]:
    """The findings on the clocks that the pairs are compared on. Get them through `run.once`."""
    fitted = list(run.once(fits).values())
    diagnoses = diagnose(fitted, run.once(latency_fits, latencies), own_disorder(run))
    found = []
    for fit in fitted:
        own = [each for each in diagnoses if each.fit is fit]
        affected = _affected(fit, [each.fault for each in own])
        found += [_finding(each, diagnoses, *rows) for each, rows in zip(own, affected, strict=True)]
    return found


def _finding(diagnosis: Diagnosis, others: Sequence[Diagnosis], count: int, rows: Callable[[], Listing]) -> ClockFault:
    fault, comparison = diagnosis.fault, diagnosis.fit.comparison
    common: dict[str, Any] = {
        "vendors": diagnosis.vendors,
        "count": count,
        "total": comparison.pair.matched,
        "rows": lambda: comparison.with_own_stamps(rows()),
        "subject": diagnosis.subject,
        "reference": diagnosis.reference,
        "capture": comparison.captures[diagnosis.subject],
        "agreeing": diagnosis.agreeing,
        "spans_days": diagnosis.instant(0) // DAY_NS != diagnosis.instant(-1) // DAY_NS,
    }
    if fault.code == OFFSET and fault.cause:
        return ClockOffset(severity=Severity.PROBLEM, offset_ns=int(diagnosis.size), cause=fault.cause, **common)
    if fault.code == JUMP:
        return ClockStep(
            severity=Severity.NOTE,
            step_ns=round(diagnosis.size),
            before_ns=diagnosis.instant(fault.first - 1),
            at_ns=diagnosis.instant(fault.first),
            cause=fault.cause,
            slope_since=next((other.size for other in others if other.runs_on_from(diagnosis)), None),
            **common,
        )
    return ClockDrift(
        severity=Severity.NOTE,
        slope=diagnosis.size,
        first_ns=diagnosis.instant(fault.first),
        last_ns=diagnosis.instant(fault.last),
        follows_a_step=any(map(diagnosis.runs_on_from, others)),
        **common,
    )


def _affected(fit: PairFit, faults: Sequence[Fault]) -> Iterator[tuple[int, Callable[[], Listing]]]:
    """For each fault, how many matched events it affects, and their rows."""
    pair, column = fit.pair, fit.track.column
    spans = {
        fault: (
            fit.instant(fault.first) if fault.first else LOWEST_NS,
            fit.instant(fault.last + 1) - 1 if fault.last + 1 < len(fit.track) else HIGHEST_NS,
        )
        for fault in faults
        if fault.code != OFFSET
    }
    counts = dict(zip(spans, count_within(pair, column, list(spans.values())), strict=True)) if spans else {}
    for fault in faults:
        if fault in spans:
            yield counts[fault], partial(listing_within, pair, column, spans[fault], counts[fault])
        elif cause := fault.cause:
            count = pair.skews.between(*cause.bounds_ns)
            yield count, partial(skews_between, pair, pair.a, *cause.bounds_ns)
