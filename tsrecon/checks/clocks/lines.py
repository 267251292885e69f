"""Fit straight segments to the bins' median skews: optimal partitioning, by weighted least squares with a penalty."""

from dataclasses import dataclass

import numpy as np

from tsrecon.checks.clocks.track import LevelBins, median, quartiles, running_median
from tsrecon.engine.kernels import Array

_SEGMENT_PENALTY = 30.0
"""A further segment must lower the sum of squared standard errors by this much."""
_MEDIAN_ERROR = 1.25
"""The standard error of a median of normal values, over that of their mean."""
_MAX_INDEPENDENT = 100
"""Delays come in bursts, so a bin's events are worth no more than this many independent ones."""
_ERRORS_IN_A_RISE = 1.05
"""The standard error of normal values, over the median difference between two of them."""
_MIN_ERROR = 0.01
"""No level is known better than this share of the levels' spread, so that no few bins outweigh the rest."""
_OUTLIER_REACH, _OUTLIER_ERRORS = 2, 2
"""A bin is at most this many standard errors from the median of itself and this many bins on either side."""
_MIN_BINS = 3
"""Any two bins lie on a line."""
_STEADY_BINS = 8
_STEADY_SHARE = 0.2
_STEADY_SECONDS = 1_800.0
"""A steady line has that many bins, and lasts this long or that share of the capture. Busy spells are shorter."""
_FASTEST_CLOCK, _SLOPE_ERRORS = 1e6, 3
"""In ns a second. Whatever moves faster than 1,000 ppm, by more than this many standard errors, is a queue."""
_MIN_SPREAD = 1e-300
"""Bins that all have one time give a flat line with a huge error, and no division by zero."""


@dataclass(frozen=True)
class Line:
    """Over bins `start` to `stop`, the last left out. `slope` and its standard `error` are in ns a second."""

    start: int
    stop: int
    seconds: float
    level: float
    slope: float
    error: float

    @property
    def bins(self) -> int:
        return self.stop - self.start

    def at(self, seconds: float) -> float:
        return self.level + self.slope * (seconds - self.seconds)


@dataclass(frozen=True)
class Levels:
    """The bins' levels once any jumps are taken out, and the weight that each deserves."""

    bins: LevelBins
    values: Array
    weights: Array

    @classmethod
    def of(cls, bins: LevelBins, values: Array) -> "Levels":
        """Weigh each bin by its inverse variance. A busy bin weighs less, as does one far from its neighbours."""
        errors = _MEDIAN_ERROR * bins.jitter / np.sqrt(np.minimum(np.diff(bins.edges), _MAX_INDEPENDENT))
        trend = np.append(0, np.cumsum(bins.slope[:-1] * np.diff(bins.seconds)))
        rises = np.abs(np.diff(values - trend))
        # Where neighbouring bins differ by more than their errors allow, all the errors are too small.
        errors = errors * max(median(rises / errors[1:]) * _ERRORS_IN_A_RISE, 1)
        low, middle, high = quartiles(values)
        floor = _MIN_ERROR * np.maximum(high - low, np.abs(values - middle))
        as_outlier = np.abs(values - trend - running_median(values - trend, _OUTLIER_REACH)) / _OUTLIER_ERRORS
        errors = np.maximum.reduce([errors, floor, as_outlier])
        return cls(bins, values, 1 / (errors * errors))

    def _sums(self, start: int, stop: int) -> tuple[Array, float, float]:
        """Running sums of w, wx, wy, wxx, wxy and wyy, and the time and level that x and y are measured from."""
        weights, seconds, values = self.weights[start:stop], self.bins.seconds[start:stop], self.values[start:stop]
        origin, base = seconds[len(seconds) // 2], median(values)
        x, y = seconds - origin, values - base
        terms = weights * np.array([np.ones(len(x)), x, y, x * x, x * y, y * y])
        return np.cumsum(terms, axis=1), float(origin), base

    def line(self, start: int, stop: int) -> Line:
        """The weighted least-squares line through these bins."""
        sums, origin, base = self._sums(start, stop)
        w, x, y, xx, xy, _ = sums[:, -1].tolist()
        spread = max(xx - x * x / w, _MIN_SPREAD)
        return Line(start, stop, origin + x / w, base + y / w, (xy - x * y / w) / spread, 1 / np.sqrt(spread))

    def lines(self) -> list[Line]:
        """The segments with the least squared error and penalty in all, by dynamic programming."""
        size = len(self.values)
        sums = np.pad(self._sums(0, size)[0], ((0, 0), (1, 0)))
        one_line_fits = _squares(sums[:, -1]) < size + _SEGMENT_PENALTY
        if one_line_fits:
            return [self.line(0, size)]
        squares = _squares(sums[:, :, None] - sums[:, None, :]) + _SEGMENT_PENALTY
        costs, starts = np.full(size + 1, np.inf), [0] * (size + 1)
        costs[0] = 0
        for stop in range(_MIN_BINS, size + 1):
            options = costs[: stop - _MIN_BINS + 1] + squares[stop, : stop - _MIN_BINS + 1]
            starts[stop] = int(options.argmin())
            costs[stop] = options[starts[stop]]
        found, stop = [], size
        while stop:
            found.append(self.line(starts[stop], stop))
            stop = starts[stop]
        return found[::-1]

    def duration(self, start: int, stop: int) -> float:
        """In seconds, from the middle of the first of these bins to that of the last."""
        return float(self.bins.seconds[stop - 1] - self.bins.seconds[start])

    def share(self, line: Line) -> float:
        """The share of the capture that a line lasts."""
        return self.duration(line.start, line.stop) / self.duration(0, len(self.values))

    def is_steady(self, line: Line) -> bool:
        """Whether a line lasts long enough, and moves slowly enough, to be the clocks' doing."""
        lasts = self.share(line) >= _STEADY_SHARE or self.duration(line.start, line.stop) >= _STEADY_SECONDS
        is_slow = abs(line.slope) < _FASTEST_CLOCK + _SLOPE_ERRORS * line.error
        return lasts and is_slow and line.bins >= _STEADY_BINS


def _squares(sums: Array) -> Array:
    """What a straight line leaves unexplained, from the sums of w, wx, wy, wxx, wxy and wyy."""
    w, x, y, xx, xy, yy = sums
    with np.errstate(all="ignore"):
        along, spread = xy - x * y / w, xx - x * x / w
        return np.fmax(yy - y * y / w - np.where(spread > 0, along * along / spread, 0), 0)
