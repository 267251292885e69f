"""Questions about each source's health. A source is a vendor, or a value of its `source` column."""

from dataclasses import dataclass

import numpy as np

from tsrecon.checks.bins import Bins
from tsrecon.checks.health.figures import SourceHealth
from tsrecon.checks.health.latency import LatencyClocks
from tsrecon.checks.health.scorecard import Health, health_of, vendor_latencies
from tsrecon.checks.health.sources import Sources
from tsrecon.engine.kernels import Array
from tsrecon.engine.workers import in_order
from tsrecon.settings import Settings
from tsrecon.tape import Block
from tsrecon.tape.run import Run

__all__ = ["HealthQueries", "LatencyClocks", "SourceActivity", "SourceHealth", "VendorLatency"]


@dataclass(frozen=True)
class SourceActivity:
    """A source's ticks in each bin, and the bins in which a sequence gap or a silence begins."""

    source: str
    vendors: tuple[str, ...]
    ticks: tuple[int, ...]
    gap_bins: tuple[int, ...]
    silence_bins: tuple[int, ...]


@dataclass(frozen=True)
class VendorLatency:
    """Receive stamp minus event stamp, over the `ticks` that have both. Quantiles are nearest-rank."""

    vendor: str
    ticks: int
    min_ns: int | None
    median_ns: int | None
    p99_ns: int | None
    p999_ns: int | None
    max_ns: int | None


class HealthQueries:
    def __init__(self, run: Run, settings: Settings) -> None:
        self._run, self._settings = run, settings

    def scorecard(self) -> tuple[SourceHealth, ...]:
        """The sources that were seen last, up to `max_sources`, in order of name."""
        return self._health.table

    def evicted(self) -> int:
        """How many more sources there are."""
        return self._health.sources.evicted

    def vendor_latencies(self) -> tuple[VendorLatency, ...]:
        """A row for each vendor whose latency is known, in order of name."""
        return tuple(
            VendorLatency(vendor, ranked.count, *map(ranked.quantile, (0, 0.5, 0.99, 0.999, 1)))
            for vendor, ranked in sorted(vendor_latencies(self._run, self._settings).items())
        )

    def latency_clocks(self) -> tuple[LatencyClocks, ...]:
        return self._health.latencies.clocks

    def span_ns(self, source: str) -> tuple[int, int] | None:
        """The source's first and last stamp that is no stray, if it has any."""
        sources = self._health.sources
        return sources.span_ns(sources.names.index(source))

    def activity(self, source: str, bins: Bins) -> SourceActivity:
        health = self._health
        slot = health.sources.names.index(source)
        gaps_ns = self._run.tape.take("ns", health.gaps.of_group(slot).before_ref)
        silences_ns = np.zeros(0, np.int64) if health.silences is None else health.silences.of_group(slot).before
        return SourceActivity(
            source=source,
            vendors=health.sources.vendors(slot),
            ticks=tuple(self._run.once(_ticks_by_bin, health.sources, bins)[slot].tolist()),
            gap_bins=tuple(np.unique(bins.index(gaps_ns)).tolist()),
            silence_bins=tuple(np.unique(bins.index(silences_ns)).tolist()),
        )

    @property
    def _health(self) -> Health:
        return health_of(self._run, self._settings)


def _ticks_by_bin(run: Run, sources: Sources, bins: Bins) -> Array:
    """Ticks by slot and bin. Strays and evicted sources have the slot −1, and go in a first row that is dropped."""

    def count(block: Block) -> Array:
        cells = (sources.timed_slots(block) + 1) * bins.count + bins.index(block.ns.read())
        return np.bincount(cells, minlength=(len(sources.names) + 1) * bins.count)

    return np.reshape(sum(in_order(count, run.tape.blocks)), (-1, bins.count))[1:]
