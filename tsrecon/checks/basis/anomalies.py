"""The basis of every pair of feeds, kept as totals and as the samples that are far from their rolling mean."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tsrecon.checks.basis.tracking import FeedPair, Tracker, feed_pairs
from tsrecon.checks.basis.window import BASIS_POINTS, BasisStats, stats_of
from tsrecon.checks.order.strays import strays
from tsrecon.engine.kernels import Array
from tsrecon.engine.spool import SpooledArray
from tsrecon.feeds.column_names import PRICE_ROLES
from tsrecon.settings import Settings
from tsrecon.stamps.bounds import HIGHEST_NS, LOWEST_NS
from tsrecon.tape import Tape
from tsrecon.tape.rows import Batch, Listing, no_rows, tick_rows
from tsrecon.tape.run import Run

if TYPE_CHECKING:
    import polars as pl

_KEPT = ("series", "ref", "ns", "basis", "z")


@dataclass(frozen=True, eq=False)
class Basis:
    """A *series* is the basis of one pair of feeds. A sample is an anomaly when its z-score is beyond `k`.

    The arrays are by series, and `peaks` has its largest anomaly's |z|. `found` holds every anomaly, in time order.
    """

    tape: Tape
    series: list[FeedPair]
    k: float
    samples: Array
    anomalies: Array
    peaks: Array
    state: Array
    found: tuple[dict[str, SpooledArray], ...]

    def ranked(self) -> list[int]:
        """The series that have samples, those with the furthest anomalies first."""
        order = np.lexsort((-self.samples, -self.peaks.round(6)))
        return order[self.samples[order] > 0].tolist()

    def stats(self, position: int) -> BasisStats:
        return stats_of(self.state[position], self.k, int(self.samples[position]), int(self.anomalies[position]))

    def listing(self, positions: list[int], span_ns: tuple[int, int] = (LOWEST_NS, HIGHEST_NS)) -> Listing:
        """The anomalies of some series, each at the tick that brought it."""

        def batches() -> Iterator[Batch]:
            for spooled in self.found:
                chosen = np.isin(spooled["series"].read(), positions)
                chosen &= (spooled["ns"].read() >= span_ns[0]) & (spooled["ns"].read() <= span_ns[1])
                yield {name: column.read()[chosen] for name, column in spooled.items()}

        def describe(batch: Batch) -> "pl.DataFrame":
            import polars as pl

            prices = [role for role in self.tape.amount_columns if role in PRICE_ROLES]
            rows = tick_rows(self.tape, batch["ref"], ("vendor_id", "symbol", "timestamp_utc", *prices, "file", "line"))
            return rows.with_columns(
                basis_bp=pl.Series(batch["basis"] * float(BASIS_POINTS)).round(4),
                z=pl.Series(batch["z"], dtype=pl.Float64).round(2),
            )

        return Listing(sum(len(batch["ref"]) for batch in batches()), batches, describe, no_rows(*_KEPT))


def basis_of(run: Run, settings: Settings, only: FeedPair | None = None) -> Basis:
    market = settings.market
    return run.once(_measure, market.basis_window, market.basis_staleness_ns, market.basis_z, only)


def all_feed_pairs(run: Run) -> list[FeedPair]:
    return feed_pairs(run.tape)


def _measure(run: Run, window: int, staleness_ns: int, k: float, only: FeedPair | None) -> Basis:
    tape, series = run.tape, [only] if only else run.once(all_feed_pairs)
    tracker = Tracker(run.once(strays), series, window, staleness_ns)
    anomalies, peaks, found = np.zeros(len(series), np.int64), np.zeros(len(series)), []
    for batch in tracker.samples(k):
        np.maximum.at(peaks, batch["series"], np.abs(batch["z"]))
        np.add.at(anomalies, batch["series"], 1)
        found.append({name: tape.spool.put(batch[name].copy()) for name in _KEPT})
    return Basis(
        tape=tape,
        series=series,
        k=k,
        samples=tracker.counts,
        anomalies=anomalies,
        peaks=peaks,
        state=tracker.state,
        found=tuple(found),
    )
