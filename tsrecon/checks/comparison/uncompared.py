"""Find the ticks, and the vendors, that were compared with nothing."""

from collections.abc import Iterator

from tsrecon import matching
from tsrecon.checks.comparison.findings import Ambiguous, AmbiguousKeys, KeyNotUnique, NoMatches, NotCompared
from tsrecon.checks.comparison.joins import how_matched
from tsrecon.checks.comparison.overlap import separate_groups, unmatched_on_both_sides
from tsrecon.checks.comparison.unaligned import why_keyless, why_nothing_aligned
from tsrecon.checks.comparison.unmatched import why_unmatched
from tsrecon.checks.outcome import Finding, Outcome, Severity, past_one_percent
from tsrecon.checks.subsets.designs import expected_ambiguous
from tsrecon.matching.events import Events
from tsrecon.matching.listings import key_text, keyless_listing, set_aside_listing
from tsrecon.matching.pairing import Pair
from tsrecon.messages import embed, setting
from tsrecon.settings import Settings
from tsrecon.tape import Tape
from tsrecon.tape.rows import Listing
from tsrecon.tape.run import Run

_MEND_KEY = f"Name another column with {setting('key')}, or what the key is unique within with {setting('key_scope')}."


def check(run: Run, settings: Settings) -> Outcome:
    outcome = run.once(_outcome, "coverage" in settings.thresholds.skip)
    findings, feeds = list(outcome.findings), dict(outcome.feeds)
    measured = [pair for pair in run.once(matching.pairs).values() if pair.has_skew]
    for vendor in run.tape.vendors:
        # This part depends on the rules, since an event need not be found where it is not expected.
        listings = [expected_ambiguous(run, settings, pair, vendor) for pair in measured if vendor in (pair.a, pair.b)]
        if listings and (fewest := min(listings, key=lambda listing: listing.count)).count:
            findings.append(_ambiguous(matching.matched_events(run), vendor, fewest))
            feeds[vendor] = {**feeds[vendor], "not_compared": feeds[vendor]["not_compared"] + fewest.count}
    return Outcome(findings, feeds=feeds)


def _outcome(run: Run, is_coverage_skipped: bool) -> Outcome:
    tape, events, pairs = run.tape, matching.matched_events(run), run.once(matching.pairs).values()
    unmatched = {
        pair: _no_matches(run, pair)
        for pair in pairs
        if not pair.matched and all(_has_unmatched_keys(pair, vendor) for vendor in (pair.a, pair.b))
    }
    findings: list[Finding] = [*unmatched.values()]
    feeds = {}
    for code, vendor in enumerate(tape.vendors):
        own = [pair for pair in pairs if vendor in (pair.a, pair.b)]
        found: list[Finding] = []
        if any(pair.has_skew for pair in own):
            found += _without_keys(events, vendor)
        elif own and not _has_only_other_kinds(tape, vendor):
            found.append(_compared_with_nobody(run, vendor, own, unmatched))
        findings += found
        feeds[vendor] = {
            "without_key": events.keyless[code],
            "not_compared": sum(finding.count for finding in found) if own else None,
        }
    if measured := [pair for pair in pairs if pair.has_skew]:
        findings += [*how_matched(run, events, measured), *separate_groups(tape, measured)]
    if is_coverage_skipped:
        findings += filter(None, map(unmatched_on_both_sides, measured))
    return Outcome(findings, feeds=feeds)


def _has_only_other_kinds(tape: Tape, vendor: str) -> bool:
    """Whether all the vendor's ticks are of kinds that are never compared. The check of rows reports those."""
    return bool(tape.ticks_of(vendor)) and not tape.lanes.is_compared[tape.lanes_of(vendor)].any()


def _has_unmatched_keys(pair: Pair, vendor: str) -> bool:
    events = pair.events
    return bool(pair.only_count(vendor)) and events.keyless[pair.code_of(vendor)] < events.tape.ticks_of(vendor)


def _no_matches(run: Run, pair: Pair) -> NoMatches:
    count, names = pair.only_count(pair.a) + pair.only_count(pair.b), (pair.a, pair.b)
    reasons = tuple(why_unmatched(run, pair))
    return NoMatches(severity=Severity.NOTE, vendors=names, count=count, total=count, pair=names, reasons=reasons)


def _compared_with_nobody(run: Run, vendor: str, own: list[Pair], unmatched: dict[Pair, NoMatches]) -> Finding:
    """The finding on a vendor that has no skew against any other, with the first cause that applies."""
    events, tape = own[0].events, run.tape
    code, ticks = tape.vendors.index(vendor), tape.ticks_of(vendor)
    ambiguous = max(pair.ambiguous_count(vendor) for pair in own)
    others = [pair.b if vendor == pair.a else pair.a for pair in own]
    failed = next((unmatched[pair] for pair in own if pair in unmatched), None)
    if not ticks:
        cause, why = "filtered", "The filters leave it no tick. Widen them, or audit without this vendor."
    elif not any(map(tape.ticks_of, others)):
        cause, why = "no_partner", "The filters leave the other vendors no tick."
    elif all(_has_only_other_kinds(tape, other) for other in others):
        cause, why = "no_partner", "No other vendor has ticks of its kind."
    elif failed and not ambiguous:
        cause, why = "no_matches", embed(failed.message)
    elif events.goes_beyond_keys and events.distinct[code]:
        cause, why = why_nothing_aligned(run, vendor, others)
    elif 2 * (events.placeholders.counts[code] + ambiguous) > ticks:
        cause, why = "key_not_unique", f"Its key does not tell events apart. {_MEND_KEY}"
    elif not events.distinct[code]:
        cause, why = "no_key", why_keyless(run, vendor, others)
    elif any(pair.matched for pair in own):
        cause = "keys_not_shared"
        why = f"Its keys name other events than the others' do. Choose another {setting('key')}."
    elif failed:
        cause, why = "no_matches", embed(failed.message)
    else:
        cause, why = "no_partner", "No other vendor has a usable event key, or prices or sizes to match it by."
    return (KeyNotUnique if cause == "key_not_unique" else NotCompared)(
        severity=Severity.INCONCLUSIVE,
        vendors=(vendor,),
        count=ticks,
        total=ticks,
        vendor=vendor,
        cause=cause,
        why=why,
        has_partner=False,
    )


def _without_keys(events: Events, vendor: str) -> Iterator[Finding]:
    tape, code = events.tape, events.tape.vendors.index(vendor)
    placeholders = events.placeholders.counts[code]
    if keyless := events.without_key(code) - placeholders:
        why = (
            f"They have no event key. Name a fuller column with {setting('key')}, or leave such rows out with "
            f"{setting('where')}."
        )
        yield _some_ticks(NotCompared, tape, vendor, keyless_listing(tape, vendor, keyless), cause="no_key", why=why)
    if placeholders:
        rows = set_aside_listing(tape, events.placeholders, code)
        example = key_text(tape, int(next(iter(rows.batches()))["ref"][0]))
        why = f"They share a key, such as {example[:40]!r}, with many unrelated ticks. {_MEND_KEY}"
        yield _some_ticks(KeyNotUnique, tape, vendor, rows, cause="placeholder", why=why)


def _ambiguous(events: Events, vendor: str, rows: Listing) -> Finding:
    if not events.goes_beyond_keys:
        why = f"Their key does not tell events apart, even with price and size. {_MEND_KEY}"
        return _some_ticks(AmbiguousKeys, events.tape, vendor, rows, cause="ambiguous", why=why)
    why = (
        "They look like their neighbours, as copies or runs of equal trades do, or the other feed has other amounts "
        "there, so neither a match nor a loss is certain. If a column is an id that the vendors share, name it with "
        f"{setting('key')}."
    )
    return _some_ticks(Ambiguous, events.tape, vendor, rows, cause="ambiguous", why=why)


def _some_ticks(kind: type[NotCompared], tape: Tape, vendor: str, rows: Listing, *, cause: str, why: str) -> Finding:
    total = max(tape.ticks_of(vendor), rows.count)
    return kind(
        severity=past_one_percent(rows.count, total, Severity.INCONCLUSIVE),
        vendors=(vendor,),
        count=rows.count,
        total=total,
        rows=lambda: rows,
        vendor=vendor,
        cause=cause,
        why=why,
        has_partner=True,
    )
