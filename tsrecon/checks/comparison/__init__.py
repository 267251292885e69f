"""Was each tick compared with another vendor's? If not, say why, and what would mend it."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from tsrecon import matching
from tsrecon.checks.comparison.overlap import separate_groups, unmatched_on_both_sides
from tsrecon.checks.comparison.unaligned import why_keyless, why_nothing_aligned
from tsrecon.checks.comparison.unmatched import Reason, why_unmatched
from tsrecon.checks.outcome import Finding, Outcome, Severity, past_one_percent
from tsrecon.matching.events import Events
from tsrecon.matching.listings import ambiguous_listing, key_text, keyless_listing, set_aside_listing
from tsrecon.matching.pairing import Pair
from tsrecon.messages import setting
from tsrecon.settings import Settings
from tsrecon.stamps.text import counted, format_share
from tsrecon.tape.rows import Listing
from tsrecon.tape.run import Run

CODES = {
    "not_compared": "Ticks, or a whole vendor, that could not be compared with any other vendor's.",
    "key_not_unique": "Ticks whose key does not tell their events apart, and that were left uncompared.",
    "no_matches": "Two vendors that both have event keys, none of which match.",
    "keys_reused": "Event keys that recur, and so were matched within days or venues, or together with price and size.",
}
_MEND_KEY = f"Name another column with {setting('key')}, or what the key is unique within with {setting('key_scope')}."


def check(run: Run, settings: Settings) -> Outcome:
    return run.once(_outcome, "coverage" in settings.thresholds.skip)


def _outcome(run: Run, is_coverage_skipped: bool) -> Outcome:
    tape, events, pairs = run.tape, matching.matched_events(run), run.once(matching.pairs).values()
    unmatched = {
        pair: why_unmatched(run, pair)
        for pair in pairs
        if not pair.matched and all(_has_unmatched_keys(pair, vendor) for vendor in (pair.a, pair.b))
    }
    findings = [_no_matches(pair, reasons) for pair, reasons in unmatched.items()]
    feeds = {}
    for code, vendor in enumerate(tape.vendors):
        own = [pair for pair in pairs if vendor in (pair.a, pair.b)]
        partners = [pair for pair in own if pair.has_skew]
        if partners:
            found = list(_partly_compared(events, vendor, min(partners, key=lambda it: it.ambiguous_count(vendor))))
        else:
            found = [_compared_with_nobody(run, vendor, own, unmatched)] if own else []
        findings += found
        feeds[vendor] = {
            "without_key": events.keyless[code],
            "not_compared": sum(finding.count for finding in found) if own else None,
        }
    measured = [pair for pair in pairs if pair.has_skew]
    if measured:
        findings += [*_about_scope(events, measured), *separate_groups(tape, measured)]
    if is_coverage_skipped:
        findings += filter(None, map(unmatched_on_both_sides, measured))
    return Outcome(findings, feeds=feeds)


def _has_unmatched_keys(pair: Pair, vendor: str) -> bool:
    events = pair.events
    return bool(pair.only_count(vendor)) and events.keyless[pair.code_of(vendor)] < events.tape.ticks_of(vendor)


def _no_matches(pair: Pair, reasons: list[Reason]) -> Finding:
    count = pair.only_count(pair.a) + pair.only_count(pair.b)
    return Finding(
        code="no_matches",
        severity=Severity.NOTE,
        topic="matching",
        vendors=(pair.a, pair.b),
        count=count,
        total=count,
        message=_none_match(pair, reasons),
        evidence={"cause": reasons[0][0], "causes": [cause for cause, _, _ in reasons], **reasons[-1][2]},
        is_addendum=True,
    )


def _none_match(pair: Pair, reasons: list[Reason]) -> str:
    sentences = (sentence for _, sentence, _ in reasons)
    return " ".join([f"{pair.a} and {pair.b} both have event keys, but none match.", *sentences])


def _compared_with_nobody(run: Run, vendor: str, own: list[Pair], unmatched: dict[Pair, list[Reason]]) -> Finding:
    events, tape = own[0].events, run.tape
    code, ticks, finding_code = tape.vendors.index(vendor), tape.ticks_of(vendor), "not_compared"
    ambiguous = max(pair.ambiguous_count(vendor) for pair in own)
    others = [pair.b if vendor == pair.a else pair.a for pair in own]
    if not ticks:
        cause, why = "filtered", "The filters leave it no tick. Widen them, or audit without this vendor."
    elif not any(map(tape.ticks_of, others)):
        cause, why = "no_partner", "The filters leave the other vendors no tick."
    elif failed := next((pair for pair in own if pair in unmatched and not ambiguous), None):
        cause, why = "no_matches", _none_match(failed, unmatched[failed])
    elif events.goes_beyond_keys and events.distinct[code]:
        cause, why = why_nothing_aligned(run, vendor, others)
    elif 2 * (events.placeholders.counts[code] + ambiguous) > ticks:
        finding_code = cause = "key_not_unique"
        why = f"Its key does not tell events apart. {_MEND_KEY}"
    elif not events.distinct[code]:
        cause, why = "no_key", why_keyless(run, vendor, others)
    elif any(pair.matched for pair in own):
        cause = "keys_not_shared"
        why = f"Its keys name other events than the others' do. Choose another {setting('key')}."
    elif failed := next((pair for pair in own if pair in unmatched), None):
        cause, why = "no_matches", _none_match(failed, unmatched[failed])
    else:
        cause, why = "no_partner", "No other vendor has a usable event key, or prices or sizes to match it by."
    return Finding(
        code=finding_code,
        severity=Severity.INCONCLUSIVE,
        topic="matching",
        vendors=(vendor,),
        count=ticks,
        total=ticks,
        message=f"{vendor} was compared with no other vendor. {why}",
        evidence={"cause": cause},
        is_addendum=cause == "no_partner",
    )


def _partly_compared(events: Events, vendor: str, closest: Pair) -> Iterator[Finding]:
    """`closest` is the vendor's pair that leaves the fewest of its ticks ambiguous."""
    tape, code = events.tape, closest.code_of(vendor)
    ticks, placeholders, ambiguous = (
        tape.ticks_of(vendor),
        events.placeholders.counts[code],
        closest.ambiguous_count(vendor),
    )
    severity = past_one_percent(events.without_key(code) + ambiguous, ticks, Severity.INCONCLUSIVE)

    def finding(finding_code: str, cause: str, count: int, why: str, rows: partial[Listing]) -> Finding:
        return Finding(
            code=finding_code,
            severity=severity,
            topic="matching",
            vendors=(vendor,),
            count=count,
            total=ticks,
            message=f"{count:,} of {vendor}'s {counted(ticks, 'tick')} ({format_share(count, ticks)}) could not be "
            f"compared. {why}",
            evidence={"cause": cause},
            rows=rows,
        )

    if keyless := events.without_key(code) - placeholders:
        why = (
            f"They have no event key. Name a fuller column with {setting('key')}, or leave such rows out with "
            f"{setting('where')}."
        )
        yield finding("not_compared", "no_key", keyless, why, partial(keyless_listing, tape, vendor, keyless))
    if placeholders:
        rows = partial(set_aside_listing, tape, events.placeholders, code)
        example = key_text(tape, int(next(iter(rows().batches()))["ref"][0]))
        why = f"They share a key, such as {example[:40]!r}, with many unrelated ticks. {_MEND_KEY}"
        yield finding("key_not_unique", "placeholder", placeholders, why, rows)
    if ambiguous and events.goes_beyond_keys:
        why = (
            "They look like their neighbours, as copies or runs of equal trades do, or the other feed has other "
            "amounts there, so neither a match nor a loss is certain. If a column is an id that the vendors share, "
            f"name it with {setting('key')}."
        )
        yield finding("not_compared", "ambiguous", ambiguous, why, partial(ambiguous_listing, closest, vendor))
    elif ambiguous:
        why = f"Their key does not tell events apart, even with price and size. {_MEND_KEY}"
        yield finding("key_not_unique", "ambiguous", ambiguous, why, partial(ambiguous_listing, closest, vendor))


def _about_scope(events: Events, measured: list[Pair]) -> Iterator[Finding]:
    tape, scope = events.tape, events.scope
    is_declared = any("venue" in each.plan.key_scope for each in tape.inputs)
    reused_symbols = int(np.count_nonzero(scope.is_reused))
    ways = {
        "day": scope.by_day and "within its day",
        "venue": scope.by_venue and not is_declared and "within its venue",
        "content": reused_symbols and f"together with price and size in {counted(reused_symbols, 'symbol')}",
        "message": scope.numbers_messages and "as a message that can hold several events",
    }
    is_used = any("key" in pair.matched_by for pair in measured)
    if is_used and (used := {name: words for name, words in ways.items() if isinstance(words, str)}):
        yield Finding(
            code="keys_reused",
            severity=Severity.NOTE,
            topic="matching",
            vendors=tuple(vendor for vendor, count in zip(tape.vendors, events.distinct, strict=True) if count),
            count=sum(events.distinct),
            total=tape.ticks,
            message=f"A key alone does not name one event here, so each was matched {', and '.join(used.values())}.",
            evidence={"refined_by": list(used)},
        )
