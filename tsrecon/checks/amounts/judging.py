"""Turn each pair's agreements into findings."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from tsrecon import matching
from tsrecon.checks.amounts.findings import (
    EmptyValues,
    KeysNotShared,
    PriceConflict,
    PriceScale,
    SizeConflict,
    SizeScale,
    UnreadableAmounts,
    VenueConflict,
)
from tsrecon.checks.outcome import Finding, Outcome, Severity, past_one_percent
from tsrecon.feeds.column_names import PRICE_ROLES
from tsrecon.matching.amounts import Agreement, power_of_ten_in
from tsrecon.matching.listings import matches_where
from tsrecon.matching.pairing import OTHER_VENUE, Pair
from tsrecon.settings import Settings
from tsrecon.tape import Tape
from tsrecon.tape.rows import Listing
from tsrecon.tape.run import Run


def check(run: Run, settings: Settings) -> Outcome:
    return run.once(_outcome)


def _outcome(run: Run) -> Outcome:
    pairs = run.once(matching.pairs)
    findings = list(_unreadable(run.tape)) if any(pair.has_skew for pair in pairs.values()) else []
    for pair in pairs.values():
        if pair.has_skew:
            for role, agreement in pair.agreements.items():
                findings += [*_conflicts(pair, role, agreement), *_scales(pair, role, agreement)]
            findings += [*_empty_values(pair), *_other_venues(pair)]
        elif (role := pair.conflicting_price or "") and "key" in pair.matched_by:
            findings.append(KeysNotShared(**_conflict_facts(pair, role, pair.agreements[role])))
    figures = {
        names: {"conflicts": _conflict_count(pair, "price"), "size_conflicts": _conflict_count(pair, "size")}
        for names, pair in pairs.items()
    }
    return Outcome(findings, pairs=figures)


def _kind(role: str) -> str:
    """A bid or an ask conflicts as a price does, and their sizes as a size does."""
    return "price" if role in PRICE_ROLES else "size"


def _conflict_count(pair: Pair, kind: str) -> int | None:
    compared = [each for role, each in pair.agreements.items() if _kind(role) == kind and each.compared.total()]
    return sum(each.conflicts for each in compared) if compared else None


def _flagged(pair: Pair, count: int, flags: int) -> partial[Listing]:
    return partial(matches_where, pair, count, lambda batch: batch["conflicts"] & flags != 0)


def _conflict_facts(pair: Pair, role: str, agreement: Agreement) -> dict[str, Any]:
    count, total, names = agreement.conflicts, agreement.compared.total(), (pair.a, pair.b)
    severity = past_one_percent(count, total, Severity.PROBLEM)
    rows = _flagged(pair, count, agreement.flag)
    return {
        "severity": severity,
        "vendors": names,
        "count": count,
        "total": total,
        "rows": rows,
        "role": role,
        "pair": names,
    }


def _conflicts(pair: Pair, role: str, agreement: Agreement) -> Iterator[Finding]:
    if agreement.conflicts:
        yield (PriceConflict if role in PRICE_ROLES else SizeConflict)(**_conflict_facts(pair, role, agreement))


def _scales(pair: Pair, role: str, agreement: Agreement) -> Iterator[Finding]:
    for ratio in sorted(agreement.compared.keys() - {1}):
        larger, smaller = (pair.b, pair.a) if ratio > 0 else (pair.a, pair.b)
        yield (PriceScale if role in PRICE_ROLES else SizeScale)(
            # A whole symbol that is wrong is no stray tick, however few its ticks.
            severity=Severity.PROBLEM if power_of_ten_in(ratio) is None else Severity.NOTE,
            vendors=(pair.a, pair.b),
            count=agreement.compared[ratio],
            total=agreement.compared.total(),
            role=role,
            larger=larger,
            smaller=smaller,
            ratio=abs(ratio),
            symbols=int((agreement.ratios == ratio).sum()),
        )


def _empty_values(pair: Pair) -> Iterator[Finding]:
    """One finding for a vendor's empty prices, and one for its sizes. Unreadable ones have their own."""
    for side, (vendor, other) in enumerate([(pair.a, pair.b), (pair.b, pair.a)]):
        inputs = pair.events.tape.inputs_of(vendor)
        for kind in ("price", "size"):
            flags = sum(
                each.empty_flag(side)
                for role, each in pair.agreements.items()
                if _kind(role) == kind
                and each.empty[side] > sum(one.unreadable_amounts.get(role, 0) for one in inputs)
                and any(role in one.plan.roles and not one.plan.is_strict for one in inputs)
            )
            if flags:
                count = sum(int(np.count_nonzero(batch["conflicts"] & flags)) for batch in pair.matches())
                yield EmptyValues(
                    severity=past_one_percent(count, pair.matched, Severity.PROBLEM),
                    vendors=(pair.a, pair.b),
                    count=count,
                    total=pair.matched,
                    rows=_flagged(pair, count, flags),
                    role=kind,
                    vendor=vendor,
                    other=other,
                )


def _other_venues(pair: Pair) -> Iterator[Finding]:
    """The finding on matched events with different venues.

    Two codes may be one venue's, so a difference counts towards a problem only where both vendors use one of the codes.
    """
    if not pair.other_venues:
        return
    tape = pair.events.tape
    venues = tape.lanes.venue
    shared = set(venues.codes[tape.lanes_of(pair.a)].tolist()) & set(venues.codes[tape.lanes_of(pair.b)].tolist())
    sure = sum(count for codes, count in pair.other_venues.items() if not shared.isdisjoint(codes))
    ours, theirs = min(pair.other_venues, key=lambda codes: (-pair.other_venues[codes], codes))
    yield VenueConflict(
        severity=past_one_percent(sure, pair.matched, Severity.PROBLEM),
        vendors=(pair.a, pair.b),
        count=pair.other_venues.total(),
        total=pair.matched,
        rows=_flagged(pair, pair.other_venues.total(), OTHER_VENUE),
        role="venue",
        pair=(pair.a, pair.b),
        commonest=(venues.names[ours], venues.names[theirs]),
    )


def _unreadable(tape: Tape) -> Iterator[Finding]:
    for each in tape.inputs:
        for role, count in each.unreadable_amounts.items():
            total = max(each.ticks, count)
            yield UnreadableAmounts(
                severity=past_one_percent(count, total, Severity.INCONCLUSIVE),
                vendors=each.vendors,
                count=count,
                total=total,
                role=role,
                file=each.plan.name,
            )
