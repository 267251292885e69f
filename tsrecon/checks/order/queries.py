"""Questions about late ticks, under the run's ordering scope and tolerance. Each can be asked of one symbol."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from tsrecon.checks.bins import Bins
from tsrecon.checks.order.episodes import QUIET_NS, episodes
from tsrecon.checks.order.lateness import BUFFER_SHARES, Lateness, late_ticks, late_without_strays
from tsrecon.checks.order.strays import strays, usual_span_ns
from tsrecon.engine.kernels import Array
from tsrecon.settings import Settings
from tsrecon.tape.rows import Batch, Listing, tick_listing, tick_place
from tsrecon.tape.run import Run

__all__ = ["BUFFER_SHARES", "QUIET_NS", "Episode", "LateBin", "OrderQueries", "ReorderBuffer", "VendorLateness"]


@dataclass(frozen=True)
class VendorLateness:
    """`late` of a vendor's `ticks` count as late. `worst_ns` is how far behind the furthest is, or 0."""

    vendor: str
    ticks: int
    late: int
    worst_ns: int


@dataclass(frozen=True)
class LateBin:
    """A vendor's late ticks in one bin. The period of the first and the last bin takes in any stray stamps."""

    index: int
    period_ns: tuple[int, int]
    late: int
    worst_ns: int


@dataclass(frozen=True)
class Episode:
    """Late ticks that came together. The worst is behind the stamp at `leader_file` and `leader_line`."""

    vendor: str
    first_ns: int
    last_ns: int
    ticks: int
    worst_ns: int
    leader_file: str
    leader_line: int


@dataclass(frozen=True)
class ReorderBuffer:
    """How long ticks must be held to put each of `BUFFER_SHARES` of a vendor's `late` ticks in order."""

    vendor: str
    late: int
    sizes_ns: Mapping[str, int]


class OrderQueries:
    def __init__(self, run: Run, settings: Settings) -> None:
        self._run, self._settings = run, settings
        self._tolerance_ns = settings.thresholds.late_tolerance_ns

    def usual_span_ns(self, vendor: str | None = None) -> tuple[int, int] | None:
        """The lowest and highest stamp of a vendor, or of all, without the strays."""
        return usual_span_ns(self._run, vendor)

    def totals(self, symbol: str | None = None) -> tuple[VendorLateness, ...]:
        """How late each vendor's ticks are."""
        tape, lanes = self._run.tape, self._run.tape.lanes
        is_wanted = symbol is None or lanes.symbol.codes == lanes.symbol.code_of[symbol]
        totals = []
        for vendor, ranked in self._late(symbol).by_vendor.items():
            ticks, late = int(lanes.ticks[tape.lanes_of(vendor) & is_wanted].sum()), ranked.above(self._tolerance_ns)
            worst_ns = ranked.nth(ranked.count) if late else 0
            totals.append(VendorLateness(vendor=vendor, ticks=ticks, late=late, worst_ns=worst_ns))
        return tuple(totals)

    def timeline(self, bins: Bins, symbol: str | None = None) -> Mapping[str, tuple[LateBin, ...]]:
        """By vendor, the bins that hold late ticks."""
        return self._run.once(_timeline, self._late(symbol), self._tolerance_ns, bins)

    def rows(self, symbol: str | None = None) -> Listing:
        return self._late(symbol).listing(self._tolerance_ns)

    def rows_between(self, vendors: Collection[str], first_ns: int, last_ns: int, symbol: str | None = None) -> Listing:
        """These vendors' late ticks that are stamped from one instant to another, both included."""
        lanes = np.any([self._run.tape.lanes_of(vendor) for vendor in vendors], axis=0)

        def is_picked(batch: Batch) -> Array:
            return lanes[batch["lane"]] & (batch["ns"] >= first_ns) & (batch["ns"] <= last_ns)

        return self._late(symbol).listing(self._tolerance_ns, test=is_picked)

    def stray_causes(self, vendor: str, symbol: str) -> Listing:
        """The vendor's stray stamps that are this symbol's own, or that its late ticks are behind."""
        tape, refs = self._run.tape, self._run.once(strays).of(vendor)
        is_cause = tape.lanes.symbol.texts(tape.take("lanes", refs)) == symbol
        for batch in self._late(symbol).batches(self._tolerance_ns):
            is_cause |= np.isin(refs, batch["leader"])
        return tick_listing(tape, int(is_cause.sum()), lambda: [{"ref": refs[is_cause]}])

    def buffers(self, symbol: str | None = None) -> tuple[ReorderBuffer, ...]:
        """The buffer of each vendor that has late ticks even without the rows with stray stamps."""
        late = self._late(symbol, without_strays=True)
        return tuple(
            ReorderBuffer(vendor=vendor, late=ranked.above(self._tolerance_ns), sizes_ns=sizes_ns)
            for vendor, ranked in late.by_vendor.items()
            if (sizes_ns := late.reorder_buffers_ns(self._tolerance_ns, vendor))
        )

    def episodes(self, most: int, symbol: str | None = None) -> tuple[int, tuple[Episode, ...]]:
        """How many episodes there are without the rows with stray stamps, and the `most` largest."""
        late, count, largest = self._late(symbol, without_strays=True), 0, []
        for vendor in (each.vendor for each in self.buffers(symbol)):
            found = self._run.once(episodes, late, self._tolerance_ns, vendor)
            count += len(found)
            for row in found.largest(most):
                file, line = tick_place(self._run.tape, int(found.leader[row]))
                largest.append(
                    Episode(
                        vendor=vendor,
                        first_ns=int(found.first_ns[row]),
                        last_ns=int(found.last_ns[row]),
                        ticks=int(found.ticks[row]),
                        worst_ns=int(found.worst_ns[row]),
                        leader_file=file,
                        leader_line=line,
                    )
                )
        return count, tuple(sorted(largest, key=lambda each: (-each.ticks, -each.worst_ns))[:most])

    def _late(self, symbol: str | None, *, without_strays: bool = False) -> Lateness:
        late = (late_without_strays if without_strays else late_ticks)(self._run, self._settings)
        return late if symbol is None else self._run.once(_of_symbol, late, symbol)


def _of_symbol(run: Run, late: Lateness, symbol: str) -> Lateness:
    return late.of_symbol(symbol)


def _timeline(run: Run, late: Lateness, tolerance_ns: int, bins: Bins) -> dict[str, tuple[LateBin, ...]]:
    tape = run.tape
    shape = len(tape.vendors), bins.count
    counts, worst_ns = np.zeros(shape, np.int64), np.zeros(shape, np.uint64)
    lowest_ns, highest_ns = bins.bounds(0)[0], bins.bounds(bins.count - 1)[1]
    for batch in late.batches(tolerance_ns):
        if len(ns := batch["ns"]):
            cells = tape.lanes.vendor.codes[batch["lane"]] * bins.count + bins.index(ns)
            counts += np.bincount(cells, minlength=counts.size).reshape(shape)
            np.maximum.at(worst_ns.ravel(), cells, batch["late_ns"])
            lowest_ns, highest_ns = min(lowest_ns, int(ns.min())), max(highest_ns, int(ns.max()))

    def late_bin(code: int, index: int) -> LateBin:
        first_ns, last_ns = bins.bounds(index)
        return LateBin(
            index=index,
            period_ns=(lowest_ns if index == 0 else first_ns, highest_ns if index == bins.count - 1 else last_ns),
            late=int(counts[code, index]),
            worst_ns=int(worst_ns[code, index]),
        )

    return {
        vendor: tuple(late_bin(code, index) for index in np.flatnonzero(counts[code]).tolist())
        for code, vendor in enumerate(tape.vendors)
    }
