"""The check's outcome: each vendor's findings, and one line on how much is lacking."""

from collections.abc import Sequence

from tsrecon import matching
from tsrecon.checks.coverage.findings import MissingEvents
from tsrecon.checks.coverage.judging import duplicates_findings, lacking_findings, skipped_snapshots, stale_findings
from tsrecon.checks.coverage.losses import Loss, all_losses
from tsrecon.checks.coverage.silences import shared_silence
from tsrecon.checks.outcome import Finding, Outcome, Severity
from tsrecon.checks.subsets.designs import Design, designs
from tsrecon.checks.wording import listed
from tsrecon.settings import Settings
from tsrecon.settings.part import Part
from tsrecon.stamps.text import counted, format_share
from tsrecon.tape.run import Run


def check(run: Run, settings: Settings) -> Outcome:
    return run.once(_outcome, tuple(all_losses(run, settings)), tuple(designs(run, settings).items()), settings.part)


def _outcome(run: Run, losses: tuple[Loss, ...], known: tuple[tuple[str, Design], ...], part: Part) -> Outcome:
    events, vendors = matching.matched_events(run), run.tape.vendors
    findings: list[Finding] = []
    repeated: list[Finding] = []
    for vendor in vendors:
        design = dict(known).get(vendor, Design(None))
        repeated += duplicates_findings(run, vendor, design)
        if own := [loss for loss in losses if loss.direction.lacks == vendor]:
            lacking = list(lacking_findings(run, own, design, part))
            has_loss = any(isinstance(each, MissingEvents) and each.severity is Severity.PROBLEM for each in lacking)
            findings += [*lacking, *(() if has_loss else skipped_snapshots(run, vendor, design))]
            findings += stale_findings(run, [loss for loss in losses if loss.direction.has == vendor])
    findings += [*repeated, *run.once(shared_silence)]
    feeds = {vendor: {"repeats": count} for vendor, count in zip(vendors, events.duplicates.counts, strict=True)}
    repeats = counted(sum(each.count for each in repeated), "duplicate")
    if not losses:
        reason = "no events were matched between vendors" if len(feeds) > 1 else "there is only one vendor"
        return Outcome(findings, feeds=feeds, not_checked={"coverage": reason + f"; {repeats}" * bool(repeated)})
    return Outcome(findings, feeds=feeds, scope={"coverage": f"{_lacking_in_words(losses, dict(known))}; {repeats}"})


def _lacking_in_words(losses: Sequence[Loss], known: dict[str, Design]) -> str:
    compared = {loss.direction.lacks for loss in losses}
    uncompared = [vendor for vendor in losses[0].direction.tape.vendors if vendor not in compared]
    worst = max(losses, key=lambda loss: loss.lacked / loss.expected.total)
    which = "compared vendor" if uncompared else "vendor"
    parts = [f"no {which} but {listed(list(known))} lacks events" if known else f"no {which} lacks events"]
    if worst.lacked:
        share = format_share(worst.lacked, worst.expected.total)
        events = "the expected events" if worst.expected.rules else "another vendor's events"
        parts = [f"{'up to ' * share[0].isdigit()}{share} of {events} lacking"]
    if undeclared := [vendor for vendor, design in known.items() if design.needs_accepting]:
        parts = [f"only a part carried by {listed(undeclared)}", *parts[: bool(worst.lacked)]]
    if uncompared:
        parts.append(f"{listed(uncompared)} not compared")
    return "; ".join(parts)
