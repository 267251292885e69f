"""Questions about the cross-feed basis. A basis is a share of the midpoint, and `BASIS_POINTS` times it is in bp."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tsrecon.checks.basis.anomalies import Basis, all_feed_pairs, basis_of
from tsrecon.checks.basis.tracking import FeedPair, Tracker
from tsrecon.checks.basis.window import BASIS_POINTS, BasisStats
from tsrecon.checks.bins import Bins
from tsrecon.checks.order.strays import strays
from tsrecon.settings import Settings
from tsrecon.stamps.bounds import HIGHEST_NS, LOWEST_NS
from tsrecon.tape.rows import Listing
from tsrecon.tape.run import Run

__all__ = ["BASIS_POINTS", "BasisBin", "BasisQueries", "BasisStats", "BasisTotals", "FeedPair"]


@dataclass(frozen=True)
class BasisTotals:
    """Totals of the basis. `pairs` counts all pairs of feeds with prices for one symbol, even with no sample."""

    pairs: int
    samples: int
    anomalies: int


@dataclass(frozen=True)
class BasisBin:
    """The sample that is furthest from its rolling mean in one bin, and how many of the bin's samples are anomalies."""

    index: int
    basis: float
    mean: float
    deviation: float
    z: float
    anomalies: int


class BasisQueries:
    """The basis is measured at the first question, even if the settings leave it out of the findings."""

    def __init__(self, run: Run, settings: Settings, only: FeedPair | None = None) -> None:
        self._run, self._settings, self._only = run, settings, only

    def of_pair(self, pair: FeedPair) -> "BasisQueries":
        """The same questions of one pair alone, which go through its ticks and no others."""
        return BasisQueries(self._run, self._settings, pair)

    def offered(self) -> tuple[FeedPair, ...]:
        """Every pair, those with the furthest anomalies first.

        Unless the basis is in the findings, that is by the default settings, so that tuning it measures no other pair.
        """
        settings = self._settings if self._settings.market.basis else Settings()
        ranked = BasisQueries(self._run, settings).ranked()
        return tuple(dict.fromkeys([*ranked, *self._run.once(all_feed_pairs)]))

    def totals(self) -> BasisTotals:
        basis = self._basis
        return BasisTotals(
            pairs=len(basis.series), samples=int(basis.samples.sum()), anomalies=int(basis.anomalies.sum())
        )

    def ranked(self) -> tuple[FeedPair, ...]:
        """The pairs that have samples, those with the furthest anomalies first."""
        basis = self._basis
        return tuple(basis.series[position] for position in basis.ranked())

    def stats(self, pair: FeedPair) -> BasisStats:
        return self._basis.stats(self._basis.series.index(pair))

    def anomalies(self, pair: FeedPair, first_ns: int = LOWEST_NS, last_ns: int = HIGHEST_NS) -> Listing:
        """The pair's anomalies in a period, each at the tick that brought it."""
        return self._basis.listing([self._basis.series.index(pair)], (first_ns, last_ns))

    def span_ns(self, pairs: Sequence[FeedPair]) -> tuple[int, int]:
        """The first and last stamp of these pairs' symbols, without the strays."""
        lanes = self._run.tape.lanes
        codes = [lanes.symbol.code_of[feed.symbol] for pair in pairs for feed in (pair.a, pair.b)]
        return self._run.once(strays).span_ns(np.isin(lanes.symbol.codes, codes)) or (0, 0)

    def over_time(self, pairs: Sequence[FeedPair], bins: Bins) -> tuple[tuple[BasisBin, ...], ...]:
        """For each pair, the bins that have samples. One pass over the ticks serves all the pairs."""
        market = self._settings.market
        return self._run.once(
            _over_time, tuple(pairs), bins, market.basis_window, market.basis_staleness_ns, market.basis_z
        )

    @property
    def _basis(self) -> Basis:
        return basis_of(self._run, self._settings, self._only)


def _over_time(
    run: Run, pairs: Sequence[FeedPair], bins: Bins, window: int, staleness_ns: int, k: float
) -> tuple[tuple[BasisBin, ...], ...]:
    size = len(pairs) * bins.count
    furthest = {name: np.full(size, np.nan) for name in ("basis", "mean", "deviation", "z")}
    peaks, anomalies = np.zeros(size), np.zeros(size, np.int64)
    for batch in Tracker(run.once(strays), pairs, window, staleness_ns).samples(beyond=-1):
        cells, distances = batch["series"] * bins.count + bins.index(batch["ns"]), np.abs(batch["z"])
        np.add.at(anomalies, cells[distances > k], 1)
        np.maximum.at(peaks, cells, distances)
        rows = np.flatnonzero(distances == peaks[cells])
        rows = rows[np.unique(cells[rows], return_index=True)[1]]
        for name, column in furthest.items():
            column[cells[rows]] = batch[name][rows]
    found: list[list[BasisBin]] = [[] for _ in pairs]
    for cell in np.flatnonzero(~np.isnan(furthest["basis"])).tolist():
        position, index = divmod(cell, bins.count)
        figures = {name: float(column[cell]) for name, column in furthest.items()}
        found[position].append(BasisBin(index=index, anomalies=int(anomalies[cell]), **figures))
    return tuple(map(tuple, found))
