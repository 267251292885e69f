"""Does each vendor have the events that the others have?"""

from tsrecon import matching
from tsrecon.checks.coverage.absences import Absences, absences
from tsrecon.checks.coverage.findings import duplicates_finding, missing_finding
from tsrecon.checks.coverage.outages import Outage, outages
from tsrecon.checks.outcome import Outcome
from tsrecon.checks.wording import listed
from tsrecon.engine.workers import in_order
from tsrecon.matching.pairing import Pair
from tsrecon.settings import Settings
from tsrecon.stamps.text import counted, format_share
from tsrecon.tape.run import Run

CODES = {
    "missing_events": "Events that one vendor has and another lacks, anywhere in the run.",
    "duplicate_events": "Events that a vendor sent again, with the same key, price and size.",
}


def check(run: Run, settings: Settings) -> Outcome:
    subset = tuple(dict.fromkeys([*_named(settings.thresholds.subset), *run.tape.partial_vendors]))
    return run.once(_outcome, subset, bool(settings.part.where))


def all_absences(run: Run) -> list[tuple[Absences, list[Outage]]]:
    """Both sides of every pair whose skew is measured, each with its outages. Get it through `run.once`."""
    pairs = [pair for pair in run.once(matching.pairs).values() if pair.has_skew]

    def side(job: tuple[Pair, str]) -> tuple[Absences, list[Outage]]:
        absent = absences(run, *job)
        return absent, outages(absent)

    return list(in_order(side, [(pair, has) for pair in pairs for has in (pair.b, pair.a)]))


def _outcome(run: Run, subset: tuple[str, ...], has_row_filter: bool) -> Outcome:
    events, sides = matching.matched_events(run), run.once(all_absences)
    judged = [(absent, found) for absent, found in sides if not _is_excused(absent, subset, sides)]
    findings = [
        missing_finding(absent, found, has_row_filter=has_row_filter)
        for absent, found in judged
        if absent.by_symbol.any()
    ]
    findings += [duplicates_finding(events, code) for code, count in enumerate(events.duplicates.counts) if count]
    feeds = {
        vendor: {"repeats": count} for vendor, count in zip(run.tape.vendors, events.duplicates.counts, strict=True)
    }
    repeats = counted(sum(events.duplicates.counts), "duplicate")
    if events.goes_beyond_keys and any(events.keyless):
        repeats = (
            f"{repeats} among ticks with ids"
            if any(events.duplicates.counts)
            else "duplicates cannot be told without ids"
        )
    if not judged:
        reason = "no events were matched between vendors" if len(feeds) > 1 else "there is only one vendor"
        return Outcome(findings, feeds=feeds, not_checked={"coverage": reason + f"; {repeats}" * bool(findings)})
    worst = max((absent for absent, _ in judged), key=lambda absent: absent.lacked / absent.total)
    compared = {absent.lacks for absent, _ in sides}
    uncompared = [vendor for vendor in run.tape.vendors if vendor not in compared]
    which = "compared vendor" if uncompared else "vendor"
    lacking = f"no {which} but {listed(subset)} lacks events" if subset else f"no {which} lacks events"
    if worst.lacked:
        share = format_share(worst.lacked, worst.total)
        lacking = f"{'up to ' * share[0].isdigit()}{share} of another vendor's events lacking"
    if uncompared:
        lacking += f"; {listed(uncompared)} not compared"
    return Outcome(findings, feeds=feeds, scope={"coverage": f"{lacking}; {repeats}"})


def _is_excused(absent: Absences, subset: tuple[str, ...], sides: list[tuple[Absences, list[Outage]]]) -> bool:
    """A vendor that is meant to hold a part may lack anything. Its own events must still be found somewhere."""
    if absent.lacks not in subset:
        return False
    return absent.has not in subset or any(side.has == absent.has and side.lacks not in subset for side, _ in sides)


def _named(subset: tuple[object, ...]) -> list[str]:
    return [each[0] if isinstance(each, tuple) else str(each) for each in subset]
