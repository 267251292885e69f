"""A pair's skew in order of time, and its level and jitter in bins.

Floats here are durations: seconds from the track's first event, and nanoseconds of skew. Instants stay integers.
Only sorting, running sums and element-wise arithmetic are used, so every machine gets the same bits.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.stamps.text import SECOND_NS
from tsrecon.tape.rows import Batch

NEAR_ZERO = 1e-9
"""Stands for zero in a divisor."""

_MAX_BINS = 200
"""Fitting lines takes the square of this in time."""
_MIN_IN_BIN = 7
"""Fewer events have no usable quartiles."""
_SAMPLED_FROM_BIN = 191
"""More events would hardly steady a bin's quartiles. It is odd, so that one of them is the middle."""
_JITTER_REACH, _SLOPE_REACH = 3, 5
"""A bin's jitter and slope are medians with this many bins on either side, which one jump or spike cannot move."""
_MIN_BINS_FOR_A_SLOPE = 4
_MIN_JITTER_NS = 100.0
"""Copies of one stamp have no jitter, and any change would be infinitely many jitters."""
_IQR_IN_SIGMAS = 1.349
"""A bin's jitter is its interquartile range over this, so that a heavy tail does not move it."""
_MIN_PAUSE_SECONDS = 1_800.0
_MIN_PAUSE_GAPS = 20
"""A pause, such as a night, lasts half an hour, and this many times as long as nine in ten of the gaps."""
_TRIMMED_ONE_IN = 50
"""At each end, one value in this many may be a stray."""
_EVENTS_FOR_A_RANGE = 2_000
"""Enough to find the range of the rest."""
_MIN_REORDERING_GAPS = 3.0
"""Skews that vary by less than this many mean gaps between events leave both clocks with much the same order."""
_GOLDEN_RATIO = 0.6180339887498949
"""Its multiples spread evenly over 0 to 1, and need no seed."""


def median(values: Array) -> float:
    ordered = np.sort(values)
    return float(ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) / 2


def quartiles(values: Array) -> Array:
    """The lower quartile, median and upper quartile along the last axis, as the first axis."""
    size = values.shape[-1]
    return np.sort(values)[..., [size // 4, size // 2, size - 1 - size // 4]].T


def jitter_of(values: Array) -> float:
    """The standard deviation of a normal distribution with the same quartiles."""
    low, _, high = quartiles(values)
    return max(float(high - low) / _IQR_IN_SIGMAS, _MIN_JITTER_NS)


def running_median(values: Array, reach: int) -> Array:
    """Each value's median with `reach` others on either side. The window stops at the ends."""
    width = min(2 * reach + 1, len(values))
    starts = np.clip(np.arange(len(values)) - reach, 0, len(values) - width)
    return np.sort(values[starts[:, None] + np.arange(width)])[:, width // 2]


def _trimmed_range(ordered: Array) -> Array:
    """The lowest and highest of some sorted values, without the few at each end."""
    few = len(ordered) // _TRIMMED_ONE_IN
    return ordered[[few, -1 - few]]


def _usual_span(ns: Array) -> tuple[int, int]:
    """The lowest and highest of some sorted instants, without strays that are further from the rest than it is long."""
    low, high = _trimmed_range(ns).tolist()
    near = ns[(ns >= low - (high - low)) & (ns <= high + (high - low))]
    return int(near[0]), int(near[-1])


def seconds_from(ns: Array, origin_ns: int) -> Array:
    """Each instant's seconds after the origin. It never wraps, however far apart they are."""
    return (ns // SECOND_NS - origin_ns // SECOND_NS) + (ns % SECOND_NS - origin_ns % SECOND_NS) / SECOND_NS


def _timing_column(matches: Batch) -> str:
    """The clock whose order leaves the skews smoothest. One that was set back interleaves before and after."""
    skews = matches["skew_ns"].astype(float)
    stride = len(skews) // _EVENTS_FOR_A_RANGE + 1
    low, high = _trimmed_range(np.sort(skews[::stride]))
    first_ns, last_ns = _usual_span(np.sort(matches["ns_a"][::stride]))
    if (high - low) * len(skews) < _MIN_REORDERING_GAPS * (last_ns - first_ns):
        return "ns_a"

    def total_variation(column: str) -> float:
        ordered = skews[np.argsort(matches[column], kind="stable")].clip(low, high)
        return np.abs(np.diff(ordered, prepend=0)).cumsum()[-1]

    return min(("ns_a", "ns_b"), key=total_variation)


@dataclass(frozen=True)
class LevelBins:
    """Bin `i` holds events `edges[i]` to `edges[i + 1]`. `slope` is the trend around it, in ns a second.

    `low`, `level` and `high` are the quartiles of skew at `seconds`, with that trend taken out.
    """

    edges: Array
    seconds: Array
    slope: Array
    low: Array
    level: Array
    high: Array

    def __len__(self) -> int:
        return len(self.seconds)

    @cached_property
    def jitter(self) -> Array:
        return np.maximum(running_median(self.high - self.low, _JITTER_REACH) / _IQR_IN_SIGMAS, _MIN_JITTER_NS)


@dataclass(frozen=True)
class Track:
    """Matched events in order of `column`. `stamps` has both vendors' stamps, by column."""

    column: str
    stamps: Batch
    symbols: Array
    seconds: Array
    skews: Array

    @classmethod
    def of(cls, matches: Batch, grid_ns: int) -> "Track":
        """Skews are dithered over `grid_ns`, the step that they move in, or a drift would be a staircase."""
        column = _timing_column(matches)
        order = np.argsort(matches[column], kind="stable")
        times = matches[column][order]
        first_ns, last_ns = _usual_span(times)
        order = order[times.searchsorted(first_ns) : times.searchsorted(last_ns, "right")]
        stamps = {name: matches[name][order] for name in ("ns_a", "ns_b")}
        dither = np.arange(len(order)) * _GOLDEN_RATIO % 1 - 0.5
        skews = matches["skew_ns"][order].astype(float) + dither * (grid_ns - 1)
        return cls(column, stamps, matches["symbol"][order], seconds_from(stamps[column], first_ns), skews)

    def __len__(self) -> int:
        return len(self.skews)

    def event_at(self, seconds: float) -> int:
        return min(int(self.seconds.searchsorted(seconds)), len(self) - 1)

    @cached_property
    def pauses(self) -> Array:
        """The first event after each pause."""
        gaps = np.diff(self.seconds)
        long = np.flatnonzero(gaps >= _MIN_PAUSE_SECONDS)
        if not len(long):
            return long
        ninth_decile = np.sort(gaps)[len(gaps) * 9 // 10]
        return long[gaps[long] >= _MIN_PAUSE_GAPS * ninth_decile] + 1

    @cached_property
    def active_seconds(self) -> Array:
        """Each event's time with the pauses taken out, so that a trend of minutes is not carried across a night."""
        paused = np.zeros(len(self))
        paused[self.pauses] = self.seconds[self.pauses] - self.seconds[self.pauses - 1]
        return self.seconds - np.cumsum(paused)

    @cached_property
    def bins(self) -> LevelBins:
        """The quartiles of skew in each bin, from an even sample of its events."""
        edges = self._bin_edges()
        counts = np.diff(edges)
        size = min(_SAMPLED_FROM_BIN, 2 * int(counts.max()) + 1)
        sampled = edges[:-1, None] + (2 * np.arange(size) + 1) * counts[:, None] // (2 * size)
        seconds, skews = self.seconds[sampled], self.skews[sampled]
        middles, slope = seconds[:, size // 2], np.zeros(len(counts))
        if len(counts) >= _MIN_BINS_FOR_A_SLOPE:
            _, medians, _ = quartiles(skews)
            between = running_median(np.diff(medians) / np.maximum(np.diff(middles), NEAR_ZERO), _SLOPE_REACH)
            slope = np.append(between, between[-1])
        return LevelBins(edges, middles, slope, *quartiles(skews - slope[:, None] * (seconds - middles[:, None])))

    def _bin_edges(self) -> Array:
        """Bins have equal active time, so that a burst weighs no more than the time it lasts.

        They are joined where events are few, and end at a pause.
        """
        active, pauses = self.active_seconds, self.pauses if len(self.pauses) < _MAX_BINS else self.pauses[:0]
        even = active.searchsorted(np.arange(1, _MAX_BINS) * (active[-1] / _MAX_BINS))
        is_clear_of_pauses = (np.abs(even[:, None] - pauses) >= _MIN_IN_BIN).all(axis=1)
        edges = [0]
        for edge in np.union1d(even[is_clear_of_pauses], pauses).tolist():
            if min(edge - edges[-1], len(self) - edge) >= _MIN_IN_BIN:
                edges.append(edge)
        return np.array([*edges, len(self)])
