"""Do these stamps lie on a grid, and could chance have put them there?

A *significance* is minus the base-10 logarithm of a chance: 12 means once in 10^12.
"""

from dataclasses import dataclass
from fractions import Fraction
from math import gcd, log10, ulp

import numpy as np

from tsrecon.engine.kernels import Array, at, kernel, wrapping_difference, wrapping_product
from tsrecon.stamps.bounds import HIGHEST_NS

SIGNIFICANT = 12
"""The significance at which a pattern counts. A feed of a billion ticks then shows a false one once in a thousand."""
CONFIRMING_STAMPS = 5
"""Fewer distinct stamps show no grid, however round they are."""
MAX_JITTER_STEPS = 16
"""A fine clock that is read on a schedule crowds this many of its own steps beside the grid."""
OFF_GRID, WEIGHT_SCALE = -1, 100
"""A stamp's *weight* is its significance times the scale, or OFF_GRID."""

_FLOAT_UNITS_NS = (1, 10**9, 10**6)
"""What a float may have counted: nanoseconds, seconds or milliseconds."""
_PRINTING_ERROR_NS = np.array([50.5 if digits % 100 == 0 else 5.5 if digits % 10 == 0 else 1 for digits in range(1000)])
"""By a stamp's last three digits: how far it can be from the float that was printed to make it."""
_SCHEDULE_SHARE = 0.8
"""Snapshots are on a schedule if this share of their gaps are equal, which leaves room for lost ones."""


@dataclass(frozen=True)
class Grid:
    """The instants `phase_ns` past a multiple of `step_ns`.

    A grid that `is_float` has the values of a float64, about 250 ns apart today. A stamp is on it to within the error
    of printing one.
    """

    step_ns: int | Fraction
    phase_ns: int = 0
    is_float: bool = False

    @property
    def whole_step_ns(self) -> int:
        return round(self.step_ns)

    def weights(self, ns: Array) -> Array:
        """For each stamp, how unlikely a nanosecond clock is to put it on the grid, or OFF_GRID."""
        return self._float_weights(ns) if self.is_float else self._exact_weights(ns)

    def holds(self, ns: Array) -> Array:
        return self.weights(ns) != OFF_GRID

    def chance_for(self, clock_ns: int) -> float:
        """The most often that a clock which moves in steps of `clock_ns` lands on an exact grid."""
        return gcd(self.whole_step_ns, clock_ns) / self.whole_step_ns

    def _exact_weights(self, ns: Array) -> Array:
        step_ns, weights = self.whole_step_ns, np.empty(len(ns), np.int16)
        power_of_two = step_ns & -step_ns
        odd = step_ns // power_of_two
        inverse = wrapping_product(pow(odd, -1, 2**64), 1)
        weight = round(WEIGHT_SCALE * log10(step_ns))
        _weigh_multiples(len(ns), ns, self.phase_ns, power_of_two - 1, inverse, HIGHEST_NS // odd, weight, weights)
        return weights

    def _float_weights(self, ns: Array) -> Array:
        """A whole microsecond is always near enough to a float, so it weighs nothing."""
        step_ns, last_digits = float(self.step_ns), ns % 1000
        by_digits = (WEIGHT_SCALE * np.log10(step_ns / (2 * _PRINTING_ERROR_NS + 1))).astype(np.int16)
        by_digits[by_digits <= 0] = OFF_GRID
        in_period_ns = ns % self.step_ns.numerator
        error_ns = np.abs(in_period_ns - np.rint(in_period_ns / step_ns) * step_ns)
        weights = np.where(error_ns <= _PRINTING_ERROR_NS[last_digits], by_digits[last_digits], np.int16(OFF_GRID))
        weights[last_digits == 0] = 0
        return weights


@kernel
def _weigh_multiples(
    count: int, ns: Array, phase_ns: int, even_bits: int, inverse: int, max_quotient: int, weight: int, weights: Array
) -> None:
    """Granlund and Montgomery's test of divisibility, which is five times as fast as dividing.

    Times the modular `inverse` of the step's odd part, only its multiples give a small quotient.
    """
    for row in range(count):
        past_ns = wrapping_difference(at(ns, row), phase_ns)
        quotient = wrapping_product(past_ns, inverse)
        is_multiple = (past_ns & even_bits == 0) & (quotient >= -max_quotient) & (quotient <= max_quotient)
        weights[row] = weight if is_multiple else OFF_GRID


def float_grids(near_ns: int) -> list[Grid]:
    """The grids that a float64 can have left at this date. One with steps of a nanosecond or less does no damage."""
    steps_ns = (Fraction(ulp(near_ns // unit_ns)) * unit_ns for unit_ns in _FLOAT_UNITS_NS)
    return [Grid(step_ns, is_float=True) for step_ns in steps_ns if step_ns > 1]


def significance(hits: int, trials: float, chance: float) -> float:
    """Of this many hits or more, by the Chernoff bound on a binomial tail."""
    if hits <= trials * chance:
        return 0.0
    misses = max(trials - hits, 0)
    of_misses = misses * log10(misses / trials / (1 - chance)) if misses else 0
    return hits * log10(hits / trials / chance) + of_misses


def commonest(values: Array) -> tuple[int, int]:
    """The value that occurs most, and how often."""
    found, counts = np.unique(values, return_counts=True)
    return int(found[counts.argmax()]), int(counts.max())


def without_repeats(ns: Array) -> Array:
    """The stamps that differ from the one before."""
    return ns[np.diff(ns, prepend=~ns[:1]) != 0]


def gaps_between(ordered: Array, lag: int = 1) -> Array:
    """From each stamp to the one `lag` places later. Unsigned, so that no two instants are too far apart."""
    return (ordered[lag:] - ordered[:-lag]).view(np.uint64)


def is_schedule(gaps: Array) -> bool:
    """Whether stamps come at regular intervals, as snapshots do. They then say nothing of how fine the clock is."""
    return commonest(gaps)[1] >= _SCHEDULE_SHARE * len(gaps)
