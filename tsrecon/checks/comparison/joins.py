"""Say what matching joined that the files keep apart: keys, fills and symbols."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from tsrecon.checks.comparison.findings import JoinedFills, KeysDiffer, KeysReused, SymbolsJoined
from tsrecon.checks.outcome import Finding, Severity
from tsrecon.matching.events import Events
from tsrecon.matching.keys.ranges import has_ranges
from tsrecon.matching.pairing import Pair
from tsrecon.stamps.text import counted
from tsrecon.tape.run import JoinedSymbol, Run


def how_matched(run: Run, events: Events, measured: Sequence[Pair]) -> Iterator[Finding]:
    yield from _keys_reused(events, measured)
    for pair in measured:
        yield from _keys_differ(pair)
    yield from _joined_fills(events)
    yield from _symbols_joined(run)


def _keys_reused(events: Events, measured: Sequence[Pair]) -> Iterator[Finding]:
    tape, scope = events.tape, events.scope
    ways = {}
    if scope.by_day:
        ways["day"] = "within its day"
    if scope.by_venue and not any("venue" in each.plan.key_scope for each in tape.inputs):
        ways["venue"] = "within its venue"
    if reused_symbols := int(np.count_nonzero(scope.is_reused)):
        ways["content"] = f"together with price and size in {counted(reused_symbols, 'symbol')}"
    if scope.numbers_messages:
        ways["message"] = "as a message that can hold several events"
    if ways and any("key" in pair.matched_by for pair in measured):
        yield KeysReused(
            severity=Severity.NOTE,
            vendors=tuple(vendor for vendor, count in zip(tape.vendors, events.distinct, strict=True) if count),
            count=sum(events.distinct),
            total=tape.ticks,
            ways=ways,
        )


def _keys_differ(pair: Pair) -> Iterator[Finding]:
    by_key, names = pair.matched_by.get("key", 0), (pair.a, pair.b)
    count = pair.matched - by_key - pair.events.keyless[pair.code_a] - pair.events.keyless[pair.code_b]
    if by_key and count > 0 and not pair.events.scope.has_reuse:
        yield KeysDiffer(severity=Severity.NOTE, vendors=names, count=count, total=pair.matched, pair=names)


def _joined_fills(events: Events) -> Iterator[Finding]:
    """The note on each vendor that joins fills, unless its layout says so by giving each row's range of ids."""
    for vendor, members, distinct in zip(events.tape.vendors, events.members, events.distinct, strict=True):
        if members and not any(has_ranges(each.plan) for each in events.tape.inputs_of(vendor)):
            yield JoinedFills(severity=Severity.NOTE, vendors=(vendor,), count=members, total=distinct, vendor=vendor)


def _symbols_joined(run: Run) -> Iterator[Finding]:
    by_vendors = defaultdict[tuple[str, ...], list[JoinedSymbol]](list)
    for each in run.joined_symbols:
        by_vendors[each.vendors].append(each)
    for spelt_by, joined in by_vendors.items():
        yield SymbolsJoined(
            severity=Severity.NOTE,
            vendors=spelt_by,
            count=len(joined),
            total=len(run.tape.lanes.symbol.names),
            spelt_by=spelt_by,
            joined=tuple((each.spelling, each.symbol, each.matched) for each in joined),
        )
