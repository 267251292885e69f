"""What is wrong with one source: ticks received before their event, gaps in its counter, and silences."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from tsrecon.checks.health.figures import Latency
from tsrecon.checks.health.holes import Holes
from tsrecon.checks.health.scorecard import Health
from tsrecon.checks.outcome import Finding, Severity, past_one_percent
from tsrecon.engine.kernels import Array
from tsrecon.messages import setting
from tsrecon.settings import Settings
from tsrecon.stamps.text import counted, format_duration, format_instant, format_share
from tsrecon.tape.rows import Batch, Listing, tick_listing


def source_findings(health: Health, slot: int, settings: Settings) -> Iterator[Finding]:
    row = health.table[slot]
    if row.latency and row.latency.negative:
        yield _negative_latency(health, slot, row.latency, settings.thresholds.max_skew_ns())
    if row.missing:
        is_subset = set(health.sources.vendors(slot)) <= dict(settings.thresholds.subset).keys()
        yield _sequence_gap(health, slot, row.missing, is_subset)
    if health.silences is not None and row.silences:
        yield _silence(health, slot, health.silences.of_group(slot), settings.market.silence_ns or 0)


def _negative_latency(health: Health, slot: int, latency: Latency, threshold_ns: int) -> Finding:
    """The wrong clock may be the exchange's or the user's own, so this stops a pass and fails no vendor."""
    beyond = health.latencies.early_by_over(slot, threshold_ns)
    severity = past_one_percent(beyond, latency.count, Severity.INCONCLUSIVE)
    message = (
        f"{_name(health, slot)} has {counted(latency.negative, 'tick')} of {latency.count:,} "
        f"({format_share(latency.negative, latency.count)}) with a receive stamp before the event's, by up to "
        f"{format_duration(-latency.min_ns)}. The two clocks disagree by at least that much."
    )
    if severity != Severity.NOTE:
        message += (
            f" On {format_share(beyond, latency.count)} it is over the threshold of {format_duration(threshold_ns)}, "
            "and the file cannot tell which clock is at fault. Check the receiving host's clock and each column's "
            f"zone, or accept it with {setting('allow', 'negative_latency=100%')}."
        )
    return Finding(
        code="negative_latency",
        severity=severity,
        topic="health",
        vendors=health.sources.vendors(slot),
        count=latency.negative,
        total=latency.count,
        message=message,
        evidence={"source": health.table[slot].source, "min_ns": latency.min_ns, "beyond_threshold": beyond},
        rows=partial(_negative_listing, health, slot, latency.negative),
    )


def _sequence_gap(health: Health, slot: int, missing: int, is_subset: bool) -> Finding:
    """A vendor that is meant to hold only a part of the events is expected to skip numbers."""
    row, gaps = health.table[slot], health.gaps.of_group(slot)
    expected = row.ticks + missing
    columns = {"first_missing": gaps.before + 1, "missing": gaps.after - gaps.before - 1}
    return Finding(
        code="sequence_gap",
        severity=Severity.NOTE if is_subset else past_one_percent(missing, expected, Severity.PROBLEM),
        topic="health",
        vendors=health.sources.vendors(slot),
        count=len(gaps.group),
        total=row.ticks,
        message=f"{_name(health, slot)} has {counted(len(gaps.group), 'gap')} in its sequence, with "
        f"{counted(missing, 'number')} missing of {expected:,} ({format_share(missing, expected)}).",
        evidence={"source": row.source, "missing": missing},
        rows=partial(_hole_listing, health, gaps.after_ref, columns),
    )


def _silence(health: Health, slot: int, silences: Holes, limit_ns: int) -> Finding:
    row, sizes_ns = health.table[slot], silences.sizes
    longest_ns, start = int(sizes_ns.max()), format_instant(silences.before[sizes_ns.argmax()])
    return Finding(
        code="silence",
        severity=Severity.NOTE,
        topic="health",
        vendors=health.sources.vendors(slot),
        count=len(sizes_ns),
        total=row.ticks,
        message=f"{_name(health, slot)} has {counted(len(sizes_ns), 'silence')} of over {format_duration(limit_ns)}. "
        f"The longest lasts {format_duration(longest_ns)}, from {start}.",
        evidence={"source": row.source, "longest_ns": longest_ns, "at": start},
        rows=partial(_hole_listing, health, silences.after_ref, {"silence_ns": sizes_ns}),
    )


def _name(health: Health, slot: int) -> str:
    source = health.table[slot].source
    return source if (source,) == health.sources.vendors(slot) else f"Source {source[:80]}"


def _negative_listing(health: Health, slot: int, count: int) -> Listing:
    def batches() -> Iterator[Batch]:
        for held in health.latencies.negative:
            slots, refs, latencies_ns = held.read().T
            yield {"ref": refs[slots == slot], "latency_ns": latencies_ns[slots == slot]}

    return tick_listing(health.sources.tape, count, batches, "latency_ns")


def _hole_listing(health: Health, refs: Array, columns: dict[str, Array]) -> Listing:
    """Each hole is shown by the tick that ends it."""
    order = np.argsort(refs, kind="stable")
    batch = {name: column[order] for name, column in {"ref": refs, **columns}.items()}
    return tick_listing(health.sources.tape, len(refs), lambda: [batch], *columns)
