"""The cross-feed basis, `(price_a − price_b) / mid`, with its rolling mean, deviation and z-score.

Each feed counts at its latest price. The window holds the sample that is being scored, and the deviation is that of
the window itself, so a z-score is always finite: at most the square root of one less than the window.
"""

from dataclasses import dataclass
from math import sqrt

from tsrecon.engine.kernels import Array, inlined, wrapping_difference

HELD, NEXT, MEAN, SQUARES, PEAK, LAST = range(6)
"""A series' state: its window's size and next slot, mean, sum of squared deviations and the peak of that, and basis."""
STATE = 6
BASIS_POINTS = 10_000
_Z_STEPS = 1e9
FLAT = 1e-12
"""A deviation this small is the rounding of floats, and the window is flat."""


@inlined
def is_fresh(now_ns: int, then_ns: int, staleness_ns: int) -> bool:
    return then_ns <= now_ns and 0 <= wrapping_difference(now_ns, then_ns) <= staleness_ns


@inlined
def add_sample(
    state: Array, series: int, ring: Array, start: int, window: int, price_a: float, price_b: float
) -> float:
    """Roll a series' window, which lies in `ring` from `start`, on by one basis. Return the variance in it.

    This is Welford's method, for a sliding window.
    """
    basis = 2 * (price_a - price_b) / (price_a + price_b)
    held, slot, mean = state[series, HELD], int(state[series, NEXT]), state[series, MEAN]
    if held < window:
        held += 1
        moved = mean + (basis - mean) / held
        squares = state[series, SQUARES] + (basis - mean) * (basis - moved)
    else:
        leaving = ring[start + slot]
        moved = mean + (basis - leaving) / held
        squares = state[series, SQUARES] + (basis - leaving) * (basis - moved + leaving - mean)
    ring[start + slot] = basis
    peak = max(state[series, PEAK], squares)
    # When an outlier leaves, what remains of the running sum is mostly its rounding error, so sum afresh.
    if squares < peak * 1e-6:
        moved = squares = 0.0
        for position in range(start, start + int(held)):
            moved += ring[position]
        moved /= held
        for position in range(start, start + int(held)):
            squares += (ring[position] - moved) * (ring[position] - moved)
        peak = squares
    state[series, HELD], state[series, NEXT] = held, 0.0 if slot + 1 == window else slot + 1.0
    state[series, MEAN], state[series, SQUARES], state[series, PEAK], state[series, LAST] = moved, squares, peak, basis
    return squares / held


@inlined
def z_score(basis: float, mean: float, variance: float) -> float:
    """The z-score, rounded so that a float's error does not put a score of exactly the limit over it."""
    z = (basis - mean) / sqrt(variance) if variance > FLAT * FLAT else 0.0
    return round(z * _Z_STEPS) / _Z_STEPS if abs(z) > 0.5 else z


@dataclass(frozen=True)
class BasisStats:
    """The latest basis, and the window that ends with it. `samples` and `anomalies` count from the start."""

    basis: float
    mean: float
    deviation: float
    z: float
    is_anomaly: bool
    samples: int
    anomalies: int


def stats_of(state: Array, k: float, samples: int, anomalies: int) -> BasisStats:
    basis, mean, variance = float(state[LAST]), float(state[MEAN]), float(state[SQUARES] / state[HELD])
    z = z_score(basis, mean, variance)
    return BasisStats(
        basis=basis,
        mean=mean,
        deviation=sqrt(variance),
        z=z,
        is_anomaly=abs(z) > k,
        samples=samples,
        anomalies=anomalies,
    )
