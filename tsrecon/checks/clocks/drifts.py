"""Find the lines along which skew moves as a clock's rate would move it: long, straight, and in all its quartiles.

The numbers were tuned on the simulated feeds of `benchmarks/diagnosis.py`. Rerun it after changing one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from tsrecon.checks.clocks.jumps import Jump
from tsrecon.checks.clocks.lines import Levels, Line
from tsrecon.checks.clocks.track import NEAR_ZERO, Track, median
from tsrecon.engine.kernels import Array

_SAME_SLOPE = 0.2
"""Slopes within this share of each other are one rate, and a slope under this share of a drift's is flat."""
_MAX_JOINED_GAP = 0.15
"""Lines of one rate are joined over a gap of up to this share of the capture, such as a busy spell."""
_MIN_JOINED_BINS = 8
"""Shorter lines have one slope too often by chance."""

_MIN_SECONDS = 60.0
"""One queue can build for this long."""
_MIN_SLOPE = 50.0
"""In ns a second. A slower drift, under 0.05 ppm, adds less than 0.2 ms an hour."""
_MIN_ERRORS = 10.0
"""A slope must be this many standard errors. Those understate its error, since delays come in bursts."""
_MIN_JITTERS, _PLAIN_DRIFT_NS = 2, 3e6
"""A drift must add up to this many jitters to show in single events, but 3 ms matters whatever the jitter."""
_MIN_WANDERS = 12.0
"""A drift must add up to this many times what the level wanders by, as wandering delay has long slopes by chance."""
_WANDER_BINS = 6
"""Wander is measured over this many bins, where jitter adds little to it."""
_STRAIGHT, _SLOPE_ERRORS = 0.3, 2
"""Each third of a drift keeps its slope to within this share and this many standard errors. A curve does not."""
_MAX_WIDENING = 0.5
"""Growing delay widens the quartiles by more than this share of its rise. A clock moves all three alike."""

_MAX_OF_CAPTURE = 0.6
"""A line with less than this share must meet its neighbours at a corner or a jump, as it may be a chord of a curve."""
_BRIEF_RATIO = 5
"""A line this many times shorter than its neighbour is only the way back, as when a clock is slewed."""
_CORNER_BINS = 2
"""A corner is placed to within this many bins."""
_MAX_CORNER_SHIFT = 2
"""Where two lines cross further from their bins' border than this many times its uncertainty, the border stands."""


@dataclass(frozen=True)
class Drift:
    """From event `first` to event `last`. A `slope` of 1,000 ns a second is 1 ppm. `error` is its standard error."""

    first: int
    last: int
    slope: float
    error: float


def find_drifts(track: Track, jumps: Sequence[Jump], levels: Levels, lines: Sequence[Line]) -> list[Drift]:
    """`lines` run through the `levels`, from which the jumps have been taken out."""
    lines = _joined(levels, lines)
    found = []
    for before, line, after in zip([None, *lines[:-1]], lines, [*lines[1:], None], strict=True):
        if not _is_drift(levels, line):
            continue
        has_corners = all(_is_corner(jumps, line, other) for other in (before, after) if other)
        if has_corners or levels.share(line) >= _MAX_OF_CAPTURE:
            first = _corner(track, jumps, levels, line, before, line.start) if before else 0
            last = _corner(track, jumps, levels, line, after, line.stop) - 1 if after else len(track) - 1
            found.append(Drift(first, max(last, first), line.slope, line.error))
    return found


def _joined(levels: Levels, lines: Sequence[Line]) -> list[Line]:
    """The lines, with those of one slope made one where a busy spell or a slight bend has parted them."""
    joined: list[Line] = []
    for line in lines:
        at = next((at for at, earlier in enumerate(joined) if _continues(levels, earlier, line)), None)
        if at is None:
            joined.append(line)
            continue
        earlier = joined[at]
        slope = (earlier.slope * earlier.bins + line.slope * line.bins) / (earlier.bins + line.bins)
        joined[at:] = [replace(earlier, stop=line.stop, slope=slope, error=min(earlier.error, line.error))]
    return joined


def _continues(levels: Levels, earlier: Line, line: Line) -> bool:
    shorter_bins = min(earlier.bins, line.bins)
    is_near = line.start - earlier.stop <= min(_MAX_JOINED_GAP * len(levels.values), shorter_bins)
    is_parallel = abs(line.slope - earlier.slope) < _SAME_SLOPE * abs(earlier.slope)
    return is_near and is_parallel and shorter_bins >= _MIN_JOINED_BINS


def _is_drift(levels: Levels, line: Line) -> bool:
    seconds = levels.duration(line.start, line.stop)
    if not levels.is_steady(line) or seconds < _MIN_SECONDS:
        return False
    rise_ns, jitter_ns = abs(line.slope) * seconds, median(levels.bins.jitter[line.start : line.stop])
    borders = [line.start + line.bins * third // 3 for third in range(4)]
    thirds = [levels.line(start, stop) for start, stop in pairwise(borders)]

    is_significant = abs(line.slope) >= max(_MIN_SLOPE, _MIN_ERRORS * line.error)
    clears_the_jitter = rise_ns >= min(_MIN_JITTERS * jitter_ns, _PLAIN_DRIFT_NS)
    clears_the_wander = rise_ns >= _MIN_WANDERS * _wander(levels, line)
    is_straight = all(_keeps_slope(third, line) for third in thirds)
    keeps_its_spread = _keeps_spread(levels, line, first=thirds[0], last=thirds[-1])
    return is_significant and clears_the_jitter and clears_the_wander and is_straight and keeps_its_spread


def _keeps_slope(part: Line, line: Line) -> bool:
    return abs(part.slope - line.slope) <= _STRAIGHT * abs(line.slope) + _SLOPE_ERRORS * part.error


def _keeps_spread(levels: Levels, line: Line, *, first: Line, last: Line) -> bool:
    """Whether the interquartile range stays much the same from the line's first part to its last."""
    spread = levels.bins.high - levels.bins.low
    widening = median(spread[last.start : last.stop]) - median(spread[first.start : first.stop])
    return abs(widening) < _MAX_WIDENING * abs(line.slope * (last.seconds - first.seconds))


def _wander(levels: Levels, line: Line) -> float:
    """How far the level usually departs from a straight line, with this one's slope taken out or not."""
    lag = min(_WANDER_BINS, (len(levels.values) - 1) // 2)
    options = (levels.values, levels.values - line.slope * levels.bins.seconds)
    # Jitter bends the level between neighbouring bins too. The longer the line, the more of it averages out.
    share = line.bins / len(levels.values)
    return min(max(_bend(values, lag) ** 2 - share * _bend(values, 1) ** 2, 0.0) ** 0.5 for values in options)


def _bend(values: Array, lag: int) -> float:
    """The median size of the second difference over `lag` bins."""
    return median(np.abs(values[2 * lag :] - 2 * values[lag:-lag] + values[: -2 * lag]))


def _is_corner(jumps: Sequence[Jump], line: Line, other: Line) -> bool:
    """Whether two lines meet as a change of rate does, and not as two chords of a curve."""
    border = max(line.start, other.start)
    is_flat = abs(other.slope) < _SAME_SLOPE * abs(line.slope) + _SLOPE_ERRORS * other.error
    is_way_back = _BRIEF_RATIO * other.bins < line.bins and other.slope * line.slope < 0
    is_at_a_jump = any(abs(jump.bin - border) <= _CORNER_BINS for jump in jumps)
    return is_flat or is_way_back or is_at_a_jump


def _corner(track: Track, jumps: Sequence[Jump], levels: Levels, line: Line, other: Line, border: int) -> int:
    """The event at which a drift meets another line: where they cross, or a jump that is too near to distinguish."""
    seconds, turn = float(levels.bins.seconds[border]), line.slope - other.slope
    lost_in_jitter = median(levels.bins.jitter[line.start : line.stop]) / max(abs(turn), NEAR_ZERO)
    uncertainty = lost_in_jitter + levels.duration(max(border - _CORNER_BINS, 0), border + 1)
    if turn and abs(shift := (other.at(seconds) - line.at(seconds)) / turn) < _MAX_CORNER_SHIFT * uncertainty:
        seconds += shift
    near = [jump for jump in jumps if abs(jump.seconds - seconds) <= uncertainty]
    return min(near, key=lambda jump: abs(jump.seconds - seconds)).event if near else max(track.event_at(seconds), 1)
