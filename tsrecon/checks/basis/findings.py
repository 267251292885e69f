"""The notes on a basis that is unusually far from its rolling mean, and on one that has no sample."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from tsrecon.checks.basis.anomalies import Basis
from tsrecon.checks.outcome import Finding, Naming, Severity
from tsrecon.checks.wording import listed
from tsrecon.messages import setting
from tsrecon.stamps.text import counted, format_duration
from tsrecon.tape.prices import has_prices


class BasisAnomaly(Finding):
    """`quotes` names the two currencies, where the feeds do not quote alike."""

    code = "basis_anomaly"
    topic = "basis"

    between: tuple[str, ...]
    quotes: str
    k: float

    def wording(self, name: Naming) -> Iterator[str]:
        vendors = " against ".join(map(name, self.between)) if len(self.between) == 2 else ""
        subject = name(self.quotes, "") or vendors or "one vendor's prices against another's"
        yield (
            f"The basis of {subject} is over {self.k:g} deviations from its rolling mean in {self.count:,} of "
            f"{counted(self.total, 'sample')}."
        )
        yield (
            "That compares two currencies, and is no vendor's fault."
            if self.quotes
            else "One may only have been first."
        )

    def figures(self) -> Mapping[str, Any]:
        return {"k": self.k, "quotes": self.quotes or None}


class BasisNotMeasured(Finding):
    code = "basis_not_measured"
    topic = "basis"

    reason: str

    def wording(self, name: Naming) -> Iterator[str]:
        vendors = listed(list(dict.fromkeys(map(name, self.vendors))))
        yield f"The basis was asked for, but has no sample for {vendors}."

    def advice(self) -> Iterator[str]:
        yield f"{self.reason}."


def findings(basis: Basis) -> Iterator[Finding]:
    """One note for the feeds that quote alike, and one for each pair of currencies, which names no vendor."""
    groups = defaultdict[str, list[int]](list)
    for position, each in enumerate(basis.series):
        groups[each.quotes].append(position)
    for quotes, positions in groups.items():
        count, total = int(basis.anomalies[positions].sum()), int(basis.samples[positions].sum())
        if not count:
            continue
        marked = (basis.series[position] for position in positions if basis.anomalies[position] and not quotes)
        vendors = tuple(sorted({feed.vendor for each in marked for feed in (each.a, each.b)}))
        yield BasisAnomaly(
            severity=Severity.NOTE,
            vendors=vendors,
            count=count,
            total=total,
            rows=partial(basis.listing, positions),
            between=vendors,
            quotes=quotes,
            k=basis.k,
        )


def unsampled(basis: Basis, staleness_ns: int) -> Iterator[Finding]:
    """A finding for the vendors that have no sample, with the first thing that stands in the way."""
    tape = basis.tape
    paired = {feed.vendor for each in basis.series for feed in (each.a, each.b)}
    sampled = {feed.vendor for at in basis.ranked() for feed in (basis.series[at].a, basis.series[at].b)}
    if not (vendors := [vendor for vendor in tape.vendors if vendor not in sampled]):
        return
    unpriced = [vendor for vendor in vendors if not any(has_prices(each.plan) for each in tape.inputs_of(vendor))]
    if unpriced:
        reason = (
            f"No price was read from {listed(unpriced)}. Name the column with {setting('price_column')}, or a quote's "
            f"with {setting('bid_column')} and {setting('ask_column')}"
        )
    elif paired.issuperset(vendors):
        reason = (
            f"No two feeds have a price or a two-sided quote within {format_duration(staleness_ns)}. Check the zones "
            f"and days, or raise {setting('basis_staleness')}"
        )
    else:
        reason = f"No other feed has the same symbol. Add one, or join their spellings with {setting('symbol_map')}"
    yield BasisNotMeasured(
        severity=Severity.INCONCLUSIVE,
        vendors=tuple(vendors),
        count=sum(map(tape.ticks_of, vendors)),
        total=tape.ticks,
        reason=reason,
    )
