"""From what a vendor lacks to its findings. The user's own doing is weighed first, then its design, and then faults."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from tsrecon import matching
from tsrecon.checks.coverage.absences import AFTER, BEFORE, LEFT_OUT, STALE
from tsrecon.checks.coverage.explanations import LacksByRule, LacksFiltered, LacksLeftOut, OutsideRule, ShorterPeriod
from tsrecon.checks.coverage.file_spans import files_left_out
from tsrecon.checks.coverage.findings import (
    DuplicateEvents,
    MissingEvents,
    SkippedSnapshots,
    StaleTicks,
    missing_events,
)
from tsrecon.checks.coverage.losses import Loss
from tsrecon.checks.order.strays import strays
from tsrecon.checks.outcome import Finding, Severity, past_one_percent
from tsrecon.checks.subsets.designs import Design
from tsrecon.checks.subsets.directions import MISSING, NOT_EXPECTED, Direction, Marks, noun_of
from tsrecon.checks.subsets.expected import all_marks, expected_under
from tsrecon.checks.subsets.snapshots import sent_gaps
from tsrecon.matching.listings import set_aside_listing
from tsrecon.settings.part import Part
from tsrecon.settings.subset import RowRule
from tsrecon.settings.thresholds import is_over_one_percent
from tsrecon.stamps import status
from tsrecon.tape.rows import Batch, Listing, tick_listing
from tsrecon.tape.run import Run


def lacking_findings(run: Run, losses: Sequence[Loss], design: Design, part: Part) -> Iterator[Finding]:
    """The findings on what one vendor lacks, from its `losses` against each other vendor."""
    fullest = max(losses, key=_fullness)
    if design.needs_accepting:
        yield _undeclared(run, fullest, design, part)
    elif design.declared:
        yield from _outside_rule(fullest)
    if fullest.is_any_part and fullest.cut_short_ns:
        yield _shorter_period(fullest)
    has_full_feed = not all(loss.is_sample for loss in losses)
    for loss in losses:
        if loss.absent.count(LEFT_OUT) and not loss.is_any_part:
            yield _in_files_left_out(loss, part)
        if loss.severity is Severity.INCONCLUSIVE and has_full_feed:
            continue  # The fuller feed measures the same loss.
        if loss.severity is Severity.NOTE and design.needs_accepting:
            continue  # The finding on the rule gives this count.
        found = missing_events(loss)
        if found.severity is not Severity.NOTE or found.count or found.ragged:
            yield _explained_by_filter(found, loss.direction, part) or found


def _fullness(loss: Loss) -> tuple[bool, int, int]:
    """Highest against the feed that shows most of what the vendor lacks, among those that its rules can be tried on."""
    expected = loss.expected
    return not expected.unknown_column, expected.not_expected + expected.missing, expected.total


def _shorter_period(loss: Loss) -> Finding:
    count = loss.absent.count(BEFORE) + loss.absent.count(AFTER)
    about = _about(loss.direction, count, loss.expected.total, rows=None)
    # Only where the vendor's rules are known is it known that any of those events were expected.
    severity = Severity.PROBLEM if loss.expected.rules else Severity.NOTE
    return ShorterPeriod(**about, severity=severity, cut_short_ns=loss.cut_short_ns)


def _in_files_left_out(loss: Loss, part: Part) -> Finding:
    count, total, direction = loss.absent.count(LEFT_OUT), loss.expected.total, loss.direction
    rows = partial(loss.listing, count, lambda batch: loss.absent.reasons(batch) == LEFT_OUT)
    return LacksLeftOut(
        **_about(direction, count, total, rows),
        severity=past_one_percent(count, total, Severity.INCONCLUSIVE),
        files=files_left_out(direction.tape, part, direction.lacks),
    )


def _explained_by_filter(found: MissingEvents, direction: Direction, part: Part) -> Finding | None:
    """The finding to give instead, if `--where` left out enough of the vendor's rows to have made this problem."""
    surplus = _filtered_surplus(direction, part)
    is_explained = 2 * surplus > found.in_outages and not is_over_one_percent(found.count - surplus, found.total)
    if found.severity is not Severity.PROBLEM or not is_explained:
        return None
    about = _about(direction, found.count, found.total, found.rows)
    return LacksFiltered(**about, severity=Severity.INCONCLUSIVE, surplus=surplus)


def skipped_snapshots(run: Run, vendor: str, design: Design) -> Iterator[Finding]:
    """The finding on skipped snapshots, for a vendor that repeats an unchanged quote more often than it skips one."""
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


def _about(direction: Direction, count: int, total: int, rows: object) -> dict[str, Any]:
    """The fields that every `Lacking` finding has."""
    vendors = (direction.pair.a, direction.pair.b)
    return {
        "vendors": vendors,
        "lacking": direction.lacks,
        "has": direction.has,
        "count": count,
        "total": total,
        "rows": rows,
    }


def _filtered_surplus(direction: Direction, part: Part) -> int:
    """How many more rows `--where` left out of the vendor that lacks than of the other."""

    def filtered(vendor: str) -> int:
        return direction.tape.left_out_of(vendor)[status.FILTERED]

    return filtered(direction.lacks) - filtered(direction.has) if part.where else 0


def _undeclared(run: Run, loss: Loss, design: Design, part: Part) -> Finding:
    """The one finding for a design that was found and not declared, unless the user's own doing explains it."""
    direction, declared = loss.direction, design.declared or ()
    before = run.once(expected_under, direction, declared)
    if design.has_hidden_rule:
        count = loss.expected.missing - loss.in_outages
        rows = partial(loss.listing, count, lambda batch: ~loss.is_in_outage(batch))
    else:
        count = before.missing - loss.expected.missing
        rows = partial(_newly_explained, direction, count, all_marks(run, before), all_marks(run, loss.expected))
    about = _about(direction, count, before.total, rows if count else None)

    files, surplus = files_left_out(run.tape, part, direction.lacks), _filtered_surplus(direction, part)
    if surplus > 0 and not is_over_one_percent(count - surplus, before.total):
        return LacksFiltered(**about, severity=Severity.INCONCLUSIVE, surplus=surplus)
    if files and any(isinstance(rule, RowRule) and rule.column in ("symbol", "venue") for rule in design.found):
        return LacksLeftOut(**about, severity=Severity.INCONCLUSIVE, files=files)
    noun = noun_of(run.tape, direction.lacks)
    return LacksByRule(
        **about, severity=Severity.PROBLEM, declared=declared, found=design.found, rest=loss.lacked, noun=noun
    )


def _newly_explained(direction: Direction, count: int, before: Marks, after: Marks) -> Listing:
    def batches() -> Iterator[Batch]:
        for block, marks in before.items():
            yield {
                "ref": np.flatnonzero((marks.read() == MISSING) & (after[block].read() == NOT_EXPECTED)) + block.start
            }

    return tick_listing(direction.tape, count, batches)


def _outside_rule(loss: Loss) -> Iterator[Finding]:
    """The finding on events sent against a declared rule. A rule that most events break may be hiding a loss."""
    expected, matched = loss.expected, loss.direction.pair.matched
    # An expected event that is left in doubt may have lost its match to a lookalike.
    outside_rule = min(expected.outside_rule - expected.ambiguous, matched)
    if is_over_one_percent(outside_rule, matched):
        may_hide = expected.is_misdescribed and is_over_one_percent(expected.not_expected, matched)
        yield OutsideRule(
            severity=Severity.INCONCLUSIVE if may_hide else Severity.NOTE,
            vendors=(loss.direction.lacks,),
            vendor=loss.direction.lacks,
            count=outside_rule,
            total=matched,
            rules=expected.rules,
        )


def stale_findings(run: Run, losses: Sequence[Loss]) -> Iterator[Finding]:
    """The note on one vendor's stale ticks, from each other's loss against it. Strays have their own finding."""
    absent = max((loss.absent for loss in losses), key=lambda each: each.count(STALE))
    refs = np.setdiff1d(absent.stale_refs, run.once(strays).refs)
    if len(refs):
        yield StaleTicks(
            severity=Severity.NOTE,
            vendors=(absent.direction.has,),
            vendor=absent.direction.has,
            count=len(refs),
            total=run.tape.ticks_of(absent.direction.has),
            rows=partial(tick_listing, run.tape, len(refs), lambda: [{"ref": refs}]),
            oldest_ns=int(run.tape.take("ns", refs).min()),
        )


def duplicates_findings(run: Run, vendor: str, design: Design) -> Iterator[Finding]:
    """The finding on events sent again. A snapshot that has not changed is no duplicate."""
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
