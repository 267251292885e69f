"""The cross-feed basis for a caller with one tick at a time. It shares the audit's arithmetic."""

import numpy as np

from tsrecon.checks.basis.window import LAST, MEAN, STATE, BasisStats, add_sample, is_fresh, stats_of, z_score
from tsrecon.checks.exact_amounts import Number, given_amount
from tsrecon.errors import TsreconError
from tsrecon.settings.market import MarketSettings


class CrossFeed:
    """The basis of one symbol between feeds `a` and `b`."""

    def __init__(
        self, a: str, b: str, window: int | None = None, k: float | None = None, staleness: str | None = None
    ) -> None:
        self.a, self.b = a, b
        self._settings = MarketSettings().updated({"basis_window": window, "basis_z": k, "basis_staleness": staleness})
        self._state, self._ring = np.zeros((1, STATE)), np.zeros(self._settings.basis_window)
        self._latest: dict[str, tuple[int, float]] = {}
        self._stats: BasisStats | None = None

    def update(self, feed: str, timestamp_ns: int, price: Number) -> BasisStats | None:
        """The new sample, or None where the other feed has no price that is fresh and not from the future."""
        if feed not in (self.a, self.b):
            raise TsreconError(f"{feed!r} is neither {self.a!r} nor {self.b!r}.")
        if feed in self._latest and timestamp_ns < self._latest[feed][0]:
            return None
        self._latest[feed] = timestamp_ns, float(given_amount(price))
        fresh = [is_fresh(timestamp_ns, ns, self._settings.basis_staleness_ns) for ns, _ in self._latest.values()]
        if sum(fresh) < 2 or not self._latest[self.a][1] + self._latest[self.b][1]:
            return None
        prices, k = (self._latest[self.a][1], self._latest[self.b][1]), self._settings.basis_z
        variance = add_sample(self._state, 0, self._ring, 0, len(self._ring), *prices)
        is_anomaly = bool(abs(z_score(self._state[0, LAST], self._state[0, MEAN], variance)) > k)
        samples, anomalies = (self._stats.samples, self._stats.anomalies) if self._stats else (0, 0)
        self._stats = stats_of(self._state[0], k, samples + 1, anomalies + is_anomaly)
        return self._stats

    def stats(self) -> BasisStats | None:
        """The figures as of the latest sample, or None before the first."""
        return self._stats
