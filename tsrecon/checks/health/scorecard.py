"""Bring each source's latency, sequence gaps and silences together in one table."""

from dataclasses import dataclass

from tsrecon.checks.clean_tape.flags import PlacedBreak, placed_breaks
from tsrecon.checks.health.continuity import find_gaps, find_silences
from tsrecon.checks.health.figures import SourceHealth, exact_sum
from tsrecon.checks.health.holes import Holes
from tsrecon.checks.health.latency import Latencies, measure_latencies
from tsrecon.checks.health.sources import Sources, find_sources
from tsrecon.checks.order.strays import strays
from tsrecon.engine.ranked import Ranked
from tsrecon.settings import Settings
from tsrecon.tape.run import Run


@dataclass(frozen=True, eq=False)
class Health:
    """`table` is by slot. `silences` is None where no limit was set."""

    sources: Sources
    table: tuple[SourceHealth, ...]
    latencies: Latencies
    gaps: Holes
    silences: Holes | None


def health_of(run: Run, settings: Settings) -> Health:
    halts = tuple(each for each in placed_breaks(run, settings) if each.entry.kind == "halt" and each.code is not None)
    return run.once(_measure, settings.market.max_sources, settings.market.silence_ns, halts)


def latencies_if_any(run: Run, settings: Settings) -> Latencies | None:
    """The run's latencies, or None if no file has two clocks."""
    if not any(each.plan.clock_pair for each in run.tape.inputs):
        return None
    return run.once(_latencies, run.once(_sources, settings.market.max_sources))


def vendor_latencies(run: Run, settings: Settings) -> dict[str, Ranked]:
    """The latencies of each vendor that has a tick with both an event stamp and a receive stamp."""
    latencies = latencies_if_any(run, settings)
    return latencies.by_vendor if latencies else {}


def _measure(run: Run, max_sources: int, silence_ns: int | None, halts: tuple[PlacedBreak, ...]) -> Health:
    sources = run.once(_sources, max_sources)
    latencies = run.once(_latencies, sources)
    gaps, slots_with_counter = run.once(_gaps, sources)
    silences = None if silence_ns is None else find_silences(sources, silence_ns, halts)
    end_ns = int(sources.strays.highest_ns.max())

    def row(slot: int) -> SourceHealth:
        _, last_ns = sources.span_ns(slot) or (None, None)
        missing = gaps.of_group(slot).sizes - 1
        pauses_ns = None if silences is None else silences.of_group(slot).sizes
        return SourceHealth(
            source=sources.names[slot],
            ticks=int(sources.ticks[slot].sum()),
            last_seen_ns=last_ns,
            freshness_ns=None if last_ns is None else end_ns - last_ns,
            gaps=len(missing) if slot in slots_with_counter else None,
            missing=exact_sum(missing) if slot in slots_with_counter else None,
            silences=None if pauses_ns is None else len(pauses_ns),
            longest_silence_ns=int(pauses_ns.max()) if pauses_ns is not None and len(pauses_ns) else None,
            latency=latencies.by_slot.get(slot),
        )

    table = tuple(map(row, range(len(sources.names))))
    return Health(sources=sources, table=table, latencies=latencies, gaps=gaps, silences=silences)


def _sources(run: Run, max_sources: int) -> Sources:
    return find_sources(run.once(strays), max_sources)


def _latencies(run: Run, sources: Sources) -> Latencies:
    return measure_latencies(sources)


def _gaps(run: Run, sources: Sources) -> tuple[Holes, set[int]]:
    return find_gaps(sources)
