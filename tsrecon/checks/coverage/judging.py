"""From what a vendor lacks to its findings. The user's own doing is weighed first, then its design, and then faults."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import sqrt
from typing import Any

import numpy as np

from tsrecon import matching
from tsrecon.checks.coverage.absences import AFTER, BEFORE, LEFT_OUT, STALE
from tsrecon.checks.coverage.explanations import LacksByRule, LacksFiltered, LacksLeftOut, OutsideRule, ShorterPeriod
from tsrecon.checks.coverage.file_spans import files_left_out
from tsrecon.checks.coverage.findings import DuplicateEvents, SkippedSnapshots, StaleTicks, missing_events
from tsrecon.checks.coverage.losses import Loss
from tsrecon.checks.order.strays import strays
from tsrecon.checks.outcome import Finding, Severity, past_one_percent
from tsrecon.checks.subsets.designs import Design
from tsrecon.checks.subsets.owed import all_marks, owed_under
from tsrecon.checks.subsets.sides import EXCUSED, MISSING, Marks, Side, noun_of
from tsrecon.checks.subsets.snapshots import sent_gaps
from tsrecon.matching.listings import set_aside_listing
from tsrecon.settings.part import Part
from tsrecon.settings.subset import RowRule
from tsrecon.settings.thresholds import is_over_one_percent
from tsrecon.stamps import status
from tsrecon.tape.rows import Batch, Listing, tick_listing
from tsrecon.tape.run import Run


def lacking_findings(run: Run, losses: Sequence[Loss], design: Design, part: Part) -> Iterator[Finding]:
    """`losses` are those of one vendor against each other."""
    files = files_left_out(run.tape, part, losses[0].side.lacks)
    fullest = max(
        losses, key=lambda loss: (not loss.owed.unknown_column, loss.owed.excused + loss.owed.missing, loss.owed.total)
    )
    if design.needs_accepting:
        yield _undeclared(run, fullest, design, part)
    elif design.declared:
        yield from _outside_rule(fullest)
    if fullest.is_any_part and fullest.cut_short_ns:
        count = fullest.absent.count(BEFORE) + fullest.absent.count(AFTER)
        about = _about(fullest.side, count, fullest.owed.total, rows=None)
        # Where its rule is plain, the events that it owed in that time are known.
        severity = Severity.PROBLEM if fullest.owed.rules else Severity.NOTE
        yield ShorterPeriod(**about, severity=severity, cut_short_ns=fullest.cut_short_ns)
    for loss in losses:
        if count := loss.absent.count(LEFT_OUT) * (not loss.is_any_part):
            rows = partial(loss.listing, count, partial(_is_left_out, loss))
            severity = past_one_percent(count, loss.owed.total, Severity.INCONCLUSIVE)
            yield LacksLeftOut(**_about(loss.side, count, loss.owed.total, rows), severity=severity, files=files)
        found = missing_events(loss)
        if found.severity is Severity.PROBLEM and _may_be_chance(loss):
            if not all(map(_is_sample, losses)):
                continue  # A fuller feed measures the same loss.
            found = replace(found, severity=Severity.INCONCLUSIVE)
        if found.severity is Severity.NOTE and (design.needs_accepting or not (found.count or found.ragged)):
            continue
        surplus = _filtered_surplus(loss.side, part)
        is_filtered = 2 * surplus > found.in_outages and not is_over_one_percent(found.count - surplus, found.total)
        if found.severity is Severity.PROBLEM and is_filtered:
            about = _about(loss.side, found.count, found.total, found.rows)
            yield LacksFiltered(**about, severity=Severity.INCONCLUSIVE, surplus=surplus)
        else:
            yield found


def _is_sample(loss: Loss) -> bool:
    """The other feed has under half as many events, and so shows only some of this vendor's losses."""
    return 2 * loss.owed.total < loss.side.tape.ticks_of(loss.side.lacks)


def _may_be_chance(loss: Loss) -> bool:
    """A sample's share is over 1%, but within three standard errors of it, and no outage is behind that."""
    if loss.outages or loss.cut_short_ns or not _is_sample(loss):
        return False
    allowed = loss.owed.total / 100
    return loss.lacked <= allowed + 3 * sqrt(allowed)


def skipped_snapshots(run: Run, vendor: str, design: Design) -> Iterator[Finding]:
    """Only of a vendor that is seen to send a quote again more often than it skips."""
    if not (design.conflation and design.conflation.is_snapshots):
        return
    gaps, interval_ns = run.once(sent_gaps, vendor), design.conflation.interval_ns
    count = gaps.skipped(interval_ns)
    total = run.tape.ticks_of(vendor) + count
    if gaps.timer_ns() and count < gaps.restated(interval_ns) and is_over_one_percent(count, total):
        yield SkippedSnapshots(
            severity=Severity.PROBLEM,
            vendors=(vendor,),
            vendor=vendor,
            count=count,
            total=total,
            interval_ns=interval_ns,
        )


def _about(side: Side, count: int, total: int, rows: object) -> dict[str, Any]:
    vendors = (side.pair.a, side.pair.b)
    return {"vendors": vendors, "lacking": side.lacks, "has": side.has, "count": count, "total": total, "rows": rows}


def _is_left_out(loss: Loss, batch: Batch) -> Any:
    return loss.absent.reasons(batch) == LEFT_OUT


def _filtered_surplus(side: Side, part: Part) -> int:
    def filtered(vendor: str) -> int:
        return side.tape.left_out_of(vendor)[status.FILTERED]

    return filtered(side.lacks) - filtered(side.has) if part.where else 0


def _undeclared(run: Run, loss: Loss, design: Design, part: Part) -> Finding:
    side, declared = loss.side, design.declared or ()
    before = run.once(owed_under, side, declared)
    if design.chooses:
        count = loss.owed.missing - loss.in_outages
        rows = partial(loss.listing, count, lambda batch: ~loss.is_in_outage(batch))
    else:
        count = before.missing - loss.owed.missing
        rows = partial(_newly_excused, side, count, all_marks(run, before), all_marks(run, loss.owed))
    about = _about(side, count, before.total, rows if count else None)

    files, surplus = files_left_out(run.tape, part, side.lacks), _filtered_surplus(side, part)
    if surplus > 0 and not is_over_one_percent(count - surplus, before.total):
        return LacksFiltered(**about, severity=Severity.INCONCLUSIVE, surplus=surplus)
    if files and any(isinstance(rule, RowRule) and rule.column in ("symbol", "venue") for rule in design.found):
        return LacksLeftOut(**about, severity=Severity.INCONCLUSIVE, files=files)
    noun = noun_of(run.tape, side.lacks)
    return LacksByRule(
        **about, severity=Severity.PROBLEM, declared=declared, found=design.found, rest=loss.lacked, noun=noun
    )


def _newly_excused(side: Side, count: int, before: Marks, after: Marks) -> Listing:
    def batches() -> Iterator[Batch]:
        for block, marks in before.items():
            yield {"ref": np.flatnonzero((marks.read() == MISSING) & (after[block].read() == EXCUSED)) + block.start}

    return tick_listing(side.tape, count, batches)


def _outside_rule(loss: Loss) -> Iterator[Finding]:
    """A rule that most of a vendor's events break is not its rule, and may be hiding a loss."""
    owed, matched = loss.owed, loss.side.pair.matched
    # An owed event that is left in doubt may have lost its match to a lookalike.
    beyond = min(owed.beyond - owed.ambiguous, matched)
    if is_over_one_percent(beyond, matched):
        may_hide = owed.is_misdescribed and is_over_one_percent(owed.excused, matched)
        yield OutsideRule(
            severity=Severity.INCONCLUSIVE if may_hide else Severity.NOTE,
            vendors=(loss.side.lacks,),
            vendor=loss.side.lacks,
            count=beyond,
            total=matched,
            rules=owed.rules,
        )


def stale_findings(run: Run, losses: Sequence[Loss]) -> Iterator[Finding]:
    """`losses` are those of each other vendor against one. Its strays have a finding of their own."""
    absent = max((loss.absent for loss in losses), key=lambda each: each.count(STALE))
    refs = np.setdiff1d(absent.stale_refs, run.once(strays).refs)
    if len(refs):
        yield StaleTicks(
            severity=Severity.NOTE,
            vendors=(absent.side.has,),
            vendor=absent.side.has,
            count=len(refs),
            total=run.tape.ticks_of(absent.side.has),
            rows=partial(tick_listing, run.tape, len(refs), lambda: [{"ref": refs}]),
            oldest_ns=int(run.tape.take("ns", refs).min()),
        )


def duplicates_findings(run: Run, vendor: str, design: Design) -> Iterator[Finding]:
    """A snapshot that has not changed is no duplicate."""
    tape, events = run.tape, matching.matched_events(run)
    code = tape.vendors.index(vendor)
    count, rows = events.duplicates.counts[code], partial(set_aside_listing, tape, events.duplicates, code)
    if count and design.conflation and design.conflation.is_snapshots:
        refs = np.sort(run.once(sent_gaps, vendor).sent_twice(design.conflation.interval_ns))
        count, rows = len(refs), partial(tick_listing, tape, len(refs), lambda: [{"ref": refs}])
    if count:
        severity = past_one_percent(count, tape.ticks_of(vendor), Severity.PROBLEM)
        yield DuplicateEvents(
            severity=severity, vendors=(vendor,), vendor=vendor, count=count, total=tape.ticks_of(vendor), rows=rows
        )
