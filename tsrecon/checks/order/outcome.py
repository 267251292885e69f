"""The findings and figures of the check of order."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tsrecon.checks.order.arrangement import arrangements
from tsrecon.checks.order.displaced import as_received, is_displaced
from tsrecon.checks.order.episodes import main_leader
from tsrecon.checks.order.findings import LateAcrossSymbols, LateTicks, NotArrivalOrder, StrayStamp
from tsrecon.checks.order.lateness import Lateness, late_ticks, late_without_strays, lateness
from tsrecon.checks.order.merged import receive_clock
from tsrecon.checks.order.strays import strays
from tsrecon.checks.outcome import Finding, Outcome, Severity
from tsrecon.settings import Settings
from tsrecon.stamps.text import counted
from tsrecon.tape.rows import Batch, Listing, tick_listing, tick_place
from tsrecon.tape.run import Run

_MIN_BEHIND_LEADER = 10
"""A finding names the stamp that most late ticks are behind, if at least this many are."""


def check(run: Run, settings: Settings) -> Outcome:
    outcome = _outcome(run, settings)
    displaced = {vendor for each in run.tape.inputs if is_displaced(each) for vendor in each.vendors}
    if not displaced or settings.thresholds.order == "merged":
        return outcome
    reported = {(each.code, each.vendors) for each in outcome.findings if each.severity is Severity.PROBLEM}
    on_receipt = [
        each.remarked("That is on its receive clock, which no other vendor has.")
        for each in _outcome(run.once(as_received), settings).findings
        if each.severity is Severity.PROBLEM
        and displaced.issuperset(each.vendors)
        and (each.code, each.vendors) not in reported
    ]
    return replace(outcome, findings=[*outcome.findings, *on_receipt])


def _outcome(run: Run, settings: Settings) -> Outcome:
    tape, scope, tolerance_ns = run.tape, settings.thresholds.order, settings.thresholds.late_tolerance_ns
    late = late_ticks(run, settings)
    # A tick that is late only behind a stray stamp is a part of the stray's finding, and makes none of its own.
    rest = own = late_without_strays(run, settings)
    feeds: dict[str, dict[str, Any]] = {
        vendor: {
            "out_of_order_count": ranked.above(tolerance_ns),
            "max_late_ns": ranked.quantile(1),
            "stray_stamps": len(run.once(strays).of(vendor)),
            "out_of_order_without_strays": rest.by_vendor[vendor].above(tolerance_ns),
            "reorder_buffer_ns": rest.reorder_buffers_ns(tolerance_ns, vendor),
        }
        for vendor, ranked in late.by_vendor.items()
    }
    count = sum(feed["out_of_order_count"] for feed in feeds.values())
    if count and any(each.plan.clock.capture == "event" for each in tape.inputs):
        own = run.once(lateness, scope, event_clocks_by_lane=True, without_strays=len(run.once(strays).refs) > 0)
    findings = [finding for vendor in tape.vendors for finding in _late_findings(run, rest, own, vendor, settings)]
    findings += [_stray_finding(run, vendor, feeds, scope) for vendor, feed in feeds.items() if feed["stray_stamps"]]
    if scope in (None, "symbol"):
        findings += _arrangement_notes(run)
    detail = f"{count:,} of {counted(tape.ticks, 'tick')} late"
    if scope == "merged":
        by_itself = all(receive_clock(each) == each.plan.clock for each in tape.inputs)
        how = "the audited clock, which shows only each file's own disorder" if by_itself else "receive time"
        detail += f", merged by {how}"
    return Outcome(findings, {"out_of_order_count": count}, feeds, scope={"order": detail})


def _late_findings(run: Run, late: Lateness, own: Lateness, vendor: str, settings: Settings) -> Iterator[Finding]:
    """The vendor's findings. `own` is `late` without an event clock's lateness against other symbols or venues."""
    total, tolerance_ns = late.tape.ticks_of(vendor), settings.thresholds.late_tolerance_ns
    count = own.by_vendor[vendor].above(tolerance_ns)
    if count:
        leader, behind = run.once(main_leader, own, tolerance_ns, vendor)
        yield LateTicks(
            severity=Severity.PROBLEM,
            vendors=(vendor,),
            count=count,
            total=total,
            rows=partial(own.listing, tolerance_ns, vendor),
            vendor=vendor,
            worst_ns=own.by_vendor[vendor].nth(own.by_vendor[vendor].count),
            tolerance_ns=tolerance_ns,
            is_merged=settings.thresholds.order == "merged",
            behind=behind,
            leader=tick_place(late.tape, leader) if behind >= _MIN_BEHIND_LEADER and 2 * behind > count else None,
        )
    if others := late.by_vendor[vendor].above(tolerance_ns) - count:
        yield LateAcrossSymbols(
            severity=Severity.NOTE,
            vendors=(vendor,),
            count=others,
            total=total,
            rows=partial(_only_across, late, own, vendor, tolerance_ns, others),
            vendor=vendor,
            tolerance_ns=tolerance_ns,
        )


def _stray_finding(run: Run, vendor: str, feeds: dict[str, dict[str, Any]], scope: str | None) -> Finding:
    tape, refs = run.tape, run.once(strays).of(vendor)
    block = next(tape.locate(refs[:1]))[0]
    stamp_ns, (file, line) = int(tape.take("ns", refs[:1])[0]), tick_place(tape, int(refs[0]))
    first_ns, last_ns = run.once(strays).span_ns(tape.lanes.input == block.input) or (stamp_ns, stamp_ns)
    distance_ns = stamp_ns - last_ns if stamp_ns > last_ns else stamp_ns - first_ns
    sharing = {name for each in tape.inputs_of(vendor) for name in each.vendors} if scope != "merged" else feeds
    count, without = (
        sum(feeds[name][figure] for name in sharing) for figure in ("out_of_order_count", "out_of_order_without_strays")
    )
    return StrayStamp(
        severity=Severity.PROBLEM,
        vendors=(vendor,),
        count=len(refs),
        total=tape.ticks_of(vendor),
        rows=partial(tick_listing, tape, len(refs), lambda: [{"ref": refs}]),
        vendor=vendor,
        file=file,
        line=line,
        stamp_ns=stamp_ns,
        distance_ns=distance_ns,
        late=count,
        late_without=without,
    )


def _only_across(late: Lateness, own: Lateness, vendor: str, tolerance_ns: int, count: int) -> Listing:
    def batches() -> Iterator[Batch]:
        for every, within in zip(late.batches(tolerance_ns, vendor), own.batches(tolerance_ns, vendor), strict=True):
            keep = ~np.isin(every["ref"], within["ref"])
            yield {name: every[name][keep] for name in ("ref", "late_ns")}

    return tick_listing(late.tape, count, batches, "late_ns")


def _arrangement_notes(run: Run) -> Iterator[Finding]:
    files: dict[tuple[tuple[str, ...], str], list[str]] = {}
    for each, arrangement in zip(run.tape.inputs, run.once(arrangements), strict=True):
        if arrangement.in_words:
            files.setdefault((each.vendors, arrangement.in_words), []).append(each.plan.name)
    for (vendors, words), names in files.items():
        yield NotArrivalOrder(
            severity=Severity.NOTE,
            vendors=vendors,
            count=len(names),
            total=run.tape.ticks,
            first_file=names[0],
            arrangement=words,
        )
