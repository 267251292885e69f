"""Find the lines along which skew moves as a clock's rate would move it: long, straight, and in all its quartiles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from tsrecon.checks.clocks.lines import Levels, Line
from tsrecon.checks.clocks.steps import Step
from tsrecon.checks.clocks.track import Track, median
from tsrecon.engine.kernels import Array

_LEAST_SECONDS = 60.0
_LEAST_SLOPE = 50.0
"""In ns a second: 0.05 ppm."""
_LEAST_ERRORS = 10.0
"""A slope must be this many times its standard error."""
_PLAIN_DRIFT_NS = 3e6
"""A drift must add up to twice the jitter, or to this if that is less."""
_MOST_OF_CAPTURE = 0.6
"""A shorter line must meet its neighbours at a corner or a step, since it may be only a chord of a curve."""
_LEAST_WANDERS = 12.0
"""A drift must add up to this many times what the level wanders by."""
_WANDER_BINS = 6
_SAME_SLOPE, _STRAIGHT, _SLOPE_ERRORS = 0.2, 0.3, 2
"""Two slopes are one within the first share, and a drift's thirds keep its slope within the second and these errors."""
_JOINED_OVER, _LEAST_JOINED_BINS = 0.15, 8
"""Lines of at least so many bins are joined over a gap of up to this share of the capture."""
_MOST_WIDENING = 0.5
"""Of a drift's rise. Growing delay widens the quartiles by more."""
_BRIEF, _BINS_BESIDE_A_STEP = 5, 2
"""A line this many times shorter than its neighbour is only the way back, as when a clock is slewed."""


@dataclass(frozen=True)
class Drift:
    """From event `first` to event `last`. A `slope` of 1,000 ns a second is 1 ppm."""

    first: int
    last: int
    slope: float
    error: float


def find_drifts(track: Track, steps: Sequence[Step], levels: Levels, lines: Sequence[Line]) -> list[Drift]:
    lines = _joined(levels, lines)
    found = []
    for at, line in enumerate(lines):
        before, after = lines[at - 1] if at else None, lines[at + 1] if at + 1 < len(lines) else None
        if _is_drift(levels, line) and (
            levels.share(line) >= _MOST_OF_CAPTURE
            or all(_is_corner(levels, steps, line, other) for other in (before, after) if other)
        ):
            first = _corner(track, steps, levels, line, before, line.start) if before else 0
            last = _corner(track, steps, levels, line, after, line.stop) - 1 if after else len(track) - 1
            found.append(Drift(first, max(last, first), line.slope, line.error))
    return found


def _joined(levels: Levels, lines: Sequence[Line]) -> list[Line]:
    """Make one line of those with one slope, which a busy spell or a slight bend has parted."""
    joined: list[Line] = []
    for line in lines:
        for at, earlier in enumerate(joined):
            sizes = earlier.stop - earlier.start, line.stop - line.start
            is_near = line.start - earlier.stop <= min(_JOINED_OVER * len(levels.values), *sizes)
            is_parallel = abs(line.slope - earlier.slope) < _SAME_SLOPE * abs(earlier.slope)
            if is_near and min(sizes) >= _LEAST_JOINED_BINS and is_parallel:
                slope = (earlier.slope * sizes[0] + line.slope * sizes[1]) / sum(sizes)
                joined[at:] = [replace(earlier, stop=line.stop, slope=slope, error=min(earlier.error, line.error))]
                break
        else:
            joined.append(line)
    return joined


def _is_drift(levels: Levels, line: Line) -> bool:
    bins, span = levels.bins, slice(line.start, line.stop)
    duration = levels.duration(line.start, line.stop)
    if not levels.is_steady(line) or duration < _LEAST_SECONDS:
        return False
    least_ns = min(2 * median(bins.jitter[span]), _PLAIN_DRIFT_NS)
    if abs(line.slope) < max(_LEAST_SLOPE, _LEAST_ERRORS * line.error, least_ns / duration):
        return False
    if abs(line.slope) * duration < _LEAST_WANDERS * _wander(levels, line):
        return False
    cuts = [line.start + (line.stop - line.start) * third // 3 for third in range(4)]
    thirds = [levels.line(start, stop) for start, stop in pairwise(cuts)]
    if any(
        abs(third.slope - line.slope) > _STRAIGHT * abs(line.slope) + _SLOPE_ERRORS * third.error for third in thirds
    ):
        return False
    # Growing delay spreads the quartiles as it moves the median. A clock moves all three alike.
    spread = bins.high - bins.low
    widening = median(spread[cuts[2] : cuts[3]]) - median(spread[cuts[0] : cuts[1]])
    return abs(widening) < _MOST_WIDENING * abs(line.slope * (thirds[2].seconds - thirds[0].seconds))


def _wander(levels: Levels, line: Line) -> float:
    """How far the level usually strays from a straight course. Delay that wanders has long slopes by chance."""
    lag = min(_WANDER_BINS, (len(levels.values) - 1) // 2)
    courses = (levels.values, levels.values - line.slope * levels.bins.seconds)
    # Jitter bends the course between neighbouring bins too. The longer the line, the more of it averages out.
    share = (line.stop - line.start) / len(levels.values)
    return min(max(_bend(course, lag) ** 2 - share * _bend(course, 1) ** 2, 0.0) ** 0.5 for course in courses)


def _bend(course: Array, lag: int) -> float:
    return median(np.abs(course[2 * lag :] - 2 * course[lag:-lag] + course[: -2 * lag]))


def _is_corner(levels: Levels, steps: Sequence[Step], line: Line, other: Line) -> bool:
    """Whether two lines meet as a change of rate does, and not as two chords of a curve."""
    meeting = max(line.start, other.start)
    is_flat = abs(other.slope) < _SAME_SLOPE * abs(line.slope) + _SLOPE_ERRORS * other.error
    is_brief = _BRIEF * (other.stop - other.start) < line.stop - line.start and other.slope * line.slope < 0
    return is_flat or is_brief or any(abs(step.bin - meeting) <= _BINS_BESIDE_A_STEP for step in steps)


def _corner(track: Track, steps: Sequence[Step], levels: Levels, line: Line, other: Line, meeting: int) -> int:
    """The event at which a drift meets another line: a step, if one is too near the crossing to tell apart."""
    seconds = float(levels.bins.seconds[meeting])
    turn = line.slope - other.slope
    blur = median(levels.bins.jitter[line.start : line.stop]) / max(abs(turn), 1e-9)
    reach = blur + levels.duration(max(meeting - 2, 0), meeting + 1)
    if turn and abs(gap := (other.at(seconds) - line.at(seconds)) / turn) < 2 * reach:
        seconds += gap
    near = [step for step in steps if abs(step.seconds - seconds) <= reach]
    return min(near, key=lambda step: abs(step.seconds - seconds)).event if near else max(track.event_at(seconds), 1)
