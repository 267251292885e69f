"""What is wrong with one source: ticks received before their event, gaps in its counter, and silences."""

from collections.abc import Iterator, Mapping
from decimal import ROUND_CEILING, Context
from functools import partial
from typing import Any

import numpy as np

from tsrecon.checks.health.figures import Latency
from tsrecon.checks.health.holes import Holes
from tsrecon.checks.health.scorecard import Health
from tsrecon.checks.outcome import Finding, Naming, Severity, past_one_percent
from tsrecon.engine.kernels import Array
from tsrecon.messages import setting
from tsrecon.settings import Settings
from tsrecon.settings.remedies import Remedy, named_settings
from tsrecon.settings.thresholds import Thresholds
from tsrecon.stamps.text import counted, format_duration, format_instant, format_share
from tsrecon.tape.rows import Batch, Listing, tick_listing

_LONGEST_NAME = 80


class LatencyFault(Finding):
    """A file's two clocks disagree. A finding that shows which of them is wrong explains it."""

    topic = "health"


class _OfSource(Finding):
    topic = "health"

    source: str
    is_vendor: bool

    def subject(self, name: Naming) -> str:
        return name(self.source) if self.is_vendor else name(f"Source {self.source[:_LONGEST_NAME]}", "A source")


class NegativeLatency(_OfSource, LatencyFault):
    """Ticks received before their event. The wrong clock may be the venue's or the user's, so this fails no vendor.

    `least_ns` is by how much the two clocks must disagree, even if the receive stamp was truncated to its step.
    `rates` has the allowance that each of the source's vendors would need.
    """

    code = "negative_latency"

    min_ns: int
    least_ns: int
    threshold_ns: int
    beyond: int
    rates: Mapping[str, str]

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{self.subject(name)} receives ticks before their event, by up to {format_duration(-self.min_ns)}."
        yield (
            f"That is {counted(self.count, 'tick')} of {self.total:,} ({format_share(self.count, self.total)}). "
            f"The two clocks disagree by at least {format_duration(self.least_ns)}."
        )
        if self.severity is not Severity.NOTE:
            yield (
                f"On {format_share(self.beyond, self.total)} it is over the threshold of "
                f"{format_duration(self.threshold_ns)}, and the file cannot tell which clock is at fault."
            )

    def advice(self) -> Iterator[str]:
        if self.remedy:
            options = (setting(each.name, each.value, vendor=each.vendor) for each in named_settings(self.remedy))
            yield f"Check the receiving host's clock and each column's zone, or accept it with {' and '.join(options)}."

    def figures(self) -> Mapping[str, Any]:
        return {"source": self.source, "min_ns": self.min_ns, "beyond_threshold": self.beyond}

    @property
    def remedy(self) -> Remedy | None:
        """An allowance of the share that was seen, for each vendor that this finding stands for."""
        if self.severity is Severity.NOTE:
            return None
        alike = (each for each in (self, *self.related) if isinstance(each, NegativeLatency))
        return {"allow": {vendor: {self.code: rate} for each in alike for vendor, rate in each.rates.items()}}

    @property
    def max_unmerged(self) -> int | None:
        """In two feeds, it is likelier one clock that both share: the venue's, or the capturing host's."""
        return 1

    def minor_as(self, thresholds: Thresholds) -> str | None:
        return "slightly negative latency" if self.least_ns <= thresholds.tightest_skew_ns else None


class SequenceGap(_OfSource):
    code = "sequence_gap"

    missing: int

    def wording(self, name: Naming) -> Iterator[str]:
        expected = self.total + self.missing
        yield (
            f"{self.subject(name)} has {counted(self.count, 'gap')} in its sequence, with "
            f"{counted(self.missing, 'number')} missing of {expected:,} ({format_share(self.missing, expected)})."
        )

    def figures(self) -> Mapping[str, Any]:
        return {"source": self.source, "missing": self.missing}

    @property
    def holes(self) -> int:
        return self.count


class Silence(_OfSource):
    code = "silence"

    limit_ns: int
    longest_ns: int
    start_ns: int

    def wording(self, name: Naming) -> Iterator[str]:
        yield f"{self.subject(name)} has {counted(self.count, 'silence')} of over {format_duration(self.limit_ns)}."
        yield f"The longest lasts {format_duration(self.longest_ns)}, from {format_instant(self.start_ns)}."

    def figures(self) -> Mapping[str, Any]:
        return {"source": self.source, "longest_ns": self.longest_ns, "at": format_instant(self.start_ns)}

    @property
    def holes(self) -> int:
        return self.count


def source_findings(health: Health, slot: int, settings: Settings, partial_vendors: set[str]) -> Iterator[Finding]:
    row, vendors = health.table[slot], health.sources.vendors(slot)
    source: dict[str, Any] = {"vendors": vendors, "source": row.source, "is_vendor": (row.source,) == vendors}
    if row.latency and row.latency.negative:
        yield _negative_latency(health, slot, row.latency, settings.thresholds.max_skew_ns(), source)
    if row.missing:
        yield _sequence_gap(health, slot, row.missing, partial_vendors.issuperset(vendors), source)
    if health.silences is not None and row.silences:
        yield _silence(health, slot, health.silences.of_group(slot), settings.market.silence_ns or 0, source)


def _negative_latency(
    health: Health, slot: int, latency: Latency, threshold_ns: int, source: dict[str, Any]
) -> Finding:
    beyond = health.latencies.early_by_over(slot, threshold_ns)
    return NegativeLatency(
        severity=past_one_percent(beyond, latency.count, Severity.INCONCLUSIVE),
        count=latency.negative,
        total=latency.count,
        rows=partial(_negative_listing, health, slot, latency.negative),
        min_ns=latency.min_ns,
        least_ns=1 - latency.min_ns - health.latencies.steps_ns[slot],
        threshold_ns=threshold_ns,
        beyond=beyond,
        rates={vendor: _negative_rate(health, vendor) for vendor in source["vendors"]},
        **source,
    )


def _negative_rate(health: Health, vendor: str) -> str:
    """The highest share of negative latencies among a vendor's sources, rounded up to two digits."""
    latencies = (health.table[slot].latency for slot in health.sources.slots_of(vendor))
    round_up = Context(prec=2, rounding=ROUND_CEILING)
    percent = max(round_up.divide(100 * each.negative, each.count) for each in latencies if each)
    return f"{percent.normalize():f}%"


def _sequence_gap(health: Health, slot: int, missing: int, is_subset: bool, source: dict[str, Any]) -> Finding:
    """A vendor that is meant to hold only a part of the events is expected to skip numbers."""
    row, gaps = health.table[slot], health.gaps.of_group(slot)
    columns = {"first_missing": gaps.before + 1, "missing": gaps.after - gaps.before - 1}
    return SequenceGap(
        severity=Severity.NOTE if is_subset else past_one_percent(missing, row.ticks + missing, Severity.PROBLEM),
        count=len(gaps.group),
        total=row.ticks,
        rows=partial(_hole_listing, health, gaps.after_ref, columns),
        missing=missing,
        **source,
    )


def _silence(health: Health, slot: int, silences: Holes, limit_ns: int, source: dict[str, Any]) -> Finding:
    sizes_ns = silences.sizes
    return Silence(
        severity=Severity.NOTE,
        count=len(sizes_ns),
        total=health.table[slot].ticks,
        rows=partial(_hole_listing, health, silences.after_ref, {"silence_ns": sizes_ns}),
        limit_ns=limit_ns,
        longest_ns=int(sizes_ns.max()),
        start_ns=int(silences.before[sizes_ns.argmax()]),
        **source,
    )


def _negative_listing(health: Health, slot: int, count: int) -> Listing:
    def batches() -> Iterator[Batch]:
        for held in health.latencies.negative:
            slots, refs, latencies_ns = held.read().T
            is_wanted = (slots == slot) & (latencies_ns <= -health.latencies.steps_ns[slot])
            yield {"ref": refs[is_wanted], "latency_ns": latencies_ns[is_wanted]}

    return tick_listing(health.sources.tape, count, batches, "latency_ns")


def _hole_listing(health: Health, refs: Array, columns: dict[str, Array]) -> Listing:
    """Each hole is shown by the tick that ends it."""
    order = np.argsort(refs, kind="stable")
    batch = {name: column[order] for name, column in {"ref": refs, **columns}.items()}
    return tick_listing(health.sources.tape, len(refs), lambda: [batch], *columns)
