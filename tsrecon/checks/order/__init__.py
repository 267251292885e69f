"""Do ticks arrive in the order of their stamps?"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from tsrecon.checks.order.arrangement import arrangements
from tsrecon.checks.order.lateness import Lateness, lateness
from tsrecon.checks.outcome import Finding, Outcome, Severity
from tsrecon.checks.run import Run
from tsrecon.feeds.rows import Batch, Listing, tick_listing
from tsrecon.settings import Settings
from tsrecon.stamps.text import counted, format_duration, format_share

CODES = {
    "out_of_order": "Ticks stamped earlier than a tick that arrived before them.",
    "not_arrival_order": "A file that is grouped or newest first, and was judged accordingly.",
}


def late_ticks(run: Run, settings: Settings) -> Lateness:
    return run.once(lateness, settings.thresholds.order)


def check(run: Run, settings: Settings) -> Outcome:
    tape, scope, tolerance_ns = run.tape, settings.thresholds.order, settings.thresholds.late_tolerance_ns
    late = own = late_ticks(run, settings)
    counts = {vendor: ranked.above(tolerance_ns) for vendor, ranked in late.by_vendor.items()}
    if any(counts.values()) and any(each.plan.clock.capture == "event" for each in tape.inputs):
        own = run.once(lateness, scope, True)
    findings = [finding for vendor in tape.vendors for finding in _late_findings(late, own, vendor, tolerance_ns)]
    if scope != "stream":
        findings += _arrangement_notes(run)
    return Outcome(
        findings,
        {"out_of_order_count": sum(counts.values())},
        {
            vendor: {"out_of_order_count": count, "max_late_ns": late.by_vendor[vendor].quantile(1)}
            for vendor, count in counts.items()
        },
        scope={"order": f"{sum(counts.values()):,} of {counted(tape.ticks, 'tick')} late"},
    )


def _late_findings(late: Lateness, own: Lateness, vendor: str, tolerance_ns: int) -> Iterator[Finding]:
    total = late.tape.ticks_of(vendor)
    count = own.by_vendor[vendor].above(tolerance_ns)
    if count:
        worst_ns = own.by_vendor[vendor].nth(own.by_vendor[vendor].count)
        yield Finding(
            "out_of_order", Severity.PROBLEM, "order", (vendor,), count, total,
            f"{vendor} has {counted(count, 'late tick')} of {total:,} ({format_share(count, total)}), "
            f"up to {format_duration(worst_ns)} behind a stamp that arrived earlier.",
            {"max_late_ns": worst_ns, "tolerance_ns": tolerance_ns}, partial(own.listing, tolerance_ns, vendor),
        )  # fmt: skip
    if others := late.by_vendor[vendor].above(tolerance_ns) - count:
        yield Finding(
            "out_of_order", Severity.NOTE, "order", (vendor,), others, total,
            f"{vendor} has {counted(others, 'tick')} late only against other symbols or venues. That is usual for "
            "event time, because exchanges stamp each symbol on its own.",
            {"tolerance_ns": tolerance_ns}, partial(_only_across, late, own, vendor, tolerance_ns, others),
        )  # fmt: skip


def _only_across(late: Lateness, own: Lateness, vendor: str, tolerance_ns: int, count: int) -> Listing:
    def batches() -> Iterator[Batch]:
        for every, within in zip(late.batches(tolerance_ns, vendor), own.batches(tolerance_ns, vendor), strict=True):
            keep = ~np.isin(every["ref"], within["ref"])
            yield {name: column[keep] for name, column in every.items()}

    return tick_listing(late.tape, count, batches, "late_ns")


def _arrangement_notes(run: Run) -> Iterator[Finding]:
    files: dict[tuple[tuple[str, ...], str], list[str]] = {}
    for each, arrangement in zip(run.tape.inputs, run.once(arrangements), strict=True):
        if arrangement.in_words:
            files.setdefault((each.vendors, arrangement.in_words), []).append(each.plan.name)
    for (vendors, words), names in files.items():
        subject = names[0] if len(names) == 1 else f"Each of {len(names):,} files"
        message = f"{subject} is not in arrival order: it is {words}."
        yield Finding("not_arrival_order", Severity.NOTE, "order", vendors, len(names), run.tape.ticks, message)
