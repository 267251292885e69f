"""Find where skew jumps from one event to the next, and stays. Delay that swells and decays does neither."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tsrecon.checks.clocks.lines import Levels, Line
from tsrecon.checks.clocks.track import Track, jitter_of, median
from tsrecon.engine.kernels import Array

LEAST_EVENTS = 20
"""On each side of a step."""
_LEAST_JITTERS = 3.0
"""A step must be this many jitters high, to stand clear of the noise in single events."""
_LEAST_WANDERS = 4.5
"""It must also be this many times what the level wanders by nearby, which rules out a swell of delay."""
_LEAST_BINS = 3
_LEAST_SECONDS = 1.0
_EDGE_EVENTS = 9
"""A clock jumps at once, so most of a step must already show in this many events on each side."""
_SLOPE_BINS = 6
_SIZING_BINS = 20
_WANDER_BINS, _WANDER_BINS_OVER_A_PAUSE = 3, 10
_CANDIDATE_JITTERS = 2.5
"""Events are searched for an edge wherever neighbouring bins differ by this many jitters."""
_UNLIKE_JITTER = 3
"""Where one side has this many times the other's jitter, a queue is likelier, and the step must be twice as high."""
_SHARP = 0.6
"""The share of a step that must show in its first few events."""
_OF_EACH_SYMBOL = 0.4
"""The share of the events that must have moved within their own symbols."""
_WORN_OFF = 0.3
"""A jump that falls back by this share of itself was a swell of delay."""
_SAME_SLOPE = 0.3
_LASTING_SIZES = 0.6, 1.6
"""The lines on either side must size a step within these multiples of its edge."""


@dataclass(frozen=True)
class Step:
    """`event` is the first one after the step, and `bin` the first that lies mostly after it.

    It happened within `doubt` seconds of `seconds`, which is midway between the events on either side.
    """

    event: int
    seconds: float
    doubt: float
    bin: int
    size_ns: float
    jitter_ns: float
    is_over_a_pause: bool


def find_steps(track: Track) -> tuple[list[Step], Levels, list[Line]]:
    """The steps, the levels without them, and the lines through those."""
    steps, is_sized = _edges(track), False
    while True:
        levels = _without(track, steps)
        lines = levels.lines()
        if is_sized or not steps:
            return steps, levels, lines
        bounds = [0, *(step.bin for step in steps), len(track.bins)]
        lasting = [_lasting(step, levels, lines, bounds[at], bounds[at + 2]) for at, step in enumerate(steps)]
        is_sized = all(lasting)
        steps = [sized if is_sized else step for step, sized in zip(steps, lasting, strict=True) if sized]


def _without(track: Track, steps: Sequence[Step]) -> Levels:
    bins = track.bins
    values = bins.level.copy()
    for step in steps:
        values[step.bin :] -= step.size_ns
        # A bin with the step inside it has no level of its own.
        inside = int(bins.edges.searchsorted(step.event, "right")) - 1
        beside = inside + 1 if inside == step.bin else inside - 1
        values[inside] = values[beside] + bins.slope[beside] * (bins.seconds[inside] - bins.seconds[beside])
    return Levels.of(bins, values)


def _edges(track: Track) -> list[Step]:
    """Sharp edges in order of time, each far enough from the others and from the ends to have a level on both sides."""
    bins = track.bins
    active = track.active_seconds[track.seconds.searchsorted(bins.seconds)]
    rises = np.diff(bins.level) - bins.slope[:-1] * np.diff(active)
    jumps = np.maximum.reduce([np.abs(rises[:-1] + rises[1:]), np.abs(rises[:-1]), np.abs(rises[1:])])
    scores = jumps / bins.jitter[1:-1]
    found: list[Step] = []
    for middle in (np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > _CANDIDATE_JITTERS)] + 1).tolist():
        if all(abs(middle - step.bin) > 1 for step in found) and (step := _edge_near(track, middle)):
            others = [(0, 0, 0.0), (len(track), len(bins), track.seconds[-1])]
            if all(
                abs(step.event - event) >= LEAST_EVENTS
                and abs(step.bin - index) >= _LEAST_BINS
                and abs(step.seconds - seconds) >= _LEAST_SECONDS
                for event, index, seconds in others + [(each.event, each.bin, each.seconds) for each in found]
            ):
                found.append(step)
    return sorted(found, key=lambda step: step.event)


def _edge_near(track: Track, middle: int) -> Step | None:
    bins = track.bins
    start = max(min(bins.edges[max(middle - 2, 0)], bins.edges[middle] - LEAST_EVENTS), 0)
    stop = min(max(bins.edges[min(middle + 3, len(bins))], bins.edges[middle + 1] + LEAST_EVENTS), len(track))
    skews, seconds = track.skews[start:stop], track.active_seconds[start:stop]
    origin = track.active_seconds[track.event_at(bins.seconds[middle])]

    def trend(events: slice, near: int) -> Array:
        """A drift may start or end at the step, so each side has a slope of its own."""
        rise = bins.slope[min(max(near, 0), len(bins) - 1)] * (seconds - origin)
        return rise + median((skews - rise)[events])

    early = trend(slice(None, bins.edges[middle] - start), middle - _SLOPE_BINS)
    late = trend(slice(bins.edges[middle + 1] - start, None), middle + _SLOPE_BINS)
    leaning = np.abs(skews - early) - np.abs(skews - late)
    cut = int(np.cumsum(leaning).argmin()) + 1
    # Noise can put the best cut a few events from a pause, where a jump is far likelier to have come.
    cut = next((pause for pause in (track.pauses - start).tolist() if abs(pause - cut) < _EDGE_EVENTS // 2), cut)
    if min(cut, len(skews) - cut) < _EDGE_EVENTS:
        return None
    before, after = (skews - early)[:cut] + early[cut - 1 : cut + 1].mean(), (skews - late)[cut:]
    after += late[cut - 1 : cut + 1].mean()
    size_ns = median(after) - median(before)
    calmer, wilder = sorted((jitter_of(before), jitter_of(after)))
    noise_ns = (calmer + wilder) / 2 if wilder < _UNLIKE_JITTER * calmer else 2 * wilder
    if abs(size_ns) < _LEAST_JITTERS * noise_ns:
        return None
    is_sharp = (median(after[:_EDGE_EVENTS]) - median(before[-_EDGE_EVENTS:])) / size_ns > _SHARP
    if not is_sharp or not _moves_each_symbol(track.symbols[start:stop], leaning > 0, cut):
        return None
    last, first = track.seconds[start + cut - 1 : start + cut + 1].tolist()
    index = int(bins.seconds.searchsorted(first))
    return Step(
        event=int(start + cut),
        seconds=(last + first) / 2,
        doubt=(first - last) / 2,
        bin=index,
        size_ns=size_ns,
        jitter_ns=(calmer + wilder) / 2,
        is_over_a_pause=start + cut in track.pauses,
    )


def _moves_each_symbol(symbols: Array, has_moved: Array, cut: int) -> bool:
    """Symbols with different delays move the median too, when one takes over from another."""
    size = int(symbols.max()) + 1
    sides = (slice(None, cut), slice(cut, None))
    before, after = (np.bincount(symbols[side], minlength=size) for side in sides)
    early, late = (np.bincount(symbols[side], has_moved[side], size) for side in sides)
    shared = np.minimum(before, after)
    moved = np.cumsum(shared * (late / np.maximum(after, 1) - early / np.maximum(before, 1)))[-1]
    return bool(moved > _OF_EACH_SYMBOL * shared.sum() if shared.any() else np.count_nonzero(before) >= _EDGE_EVENTS)


def _lasting(step: Step, levels: Levels, lines: Sequence[Line], start: int, stop: int) -> Step | None:
    """The step as the lines on either side of it size it, unless they show that it wore off."""
    through = [line for line in lines if line.start <= step.bin - _LEAST_BINS and line.stop >= step.bin + _LEAST_BINS]
    before = through[0] if through else _main_line(lines[::-1], start, step.bin)
    after = through[0] if through else _main_line(lines, step.bin, stop)
    if not levels.is_steady(after):
        runs = levels.duration(max(after.start, step.bin), min(after.stop, stop))
        if (after.slope - (0 if through else before.slope)) * runs / step.size_ns < -_WORN_OFF:
            return None
    if step.is_over_a_pause and abs(after.slope - before.slope) > _SAME_SLOPE * abs(before.slope):
        # Only a rate that holds on both sides can have run on through the pause.
        before, after = replace(before, slope=0.0), replace(after, slope=0.0)

    def level(line: Line, near: Array) -> float:
        return median(levels.values[near] + line.slope * (step.seconds - levels.bins.seconds[near]))

    early = np.arange(max(before.start, start), min(before.stop, step.bin))[-_SIZING_BINS:]
    late = np.arange(max(after.start, step.bin), min(after.stop, stop))[:_SIZING_BINS]
    size_ns = step.size_ns + level(after, late) - level(before, early)
    # A drift that starts between two events has opened a gap by the second, with no step.
    least_ns = _LEAST_JITTERS * step.jitter_ns + abs(after.slope - before.slope) * step.doubt
    if not _LASTING_SIZES[0] < size_ns / step.size_ns < _LASTING_SIZES[1] or abs(size_ns) < least_ns:
        return None
    is_calm = levels.is_steady(before) and levels.is_steady(after)
    if abs(size_ns) < (_LEAST_WANDERS if is_calm else 2 * _LEAST_WANDERS) * _wander(levels, step, before, after):
        return None
    return replace(step, size_ns=size_ns) if late[0] - early[-1] <= _LEAST_BINS else step


def _wander(levels: Levels, step: Step, before: Line, after: Line) -> float:
    """How far the level often moves over a few bins near a step, beyond the trend. Over a pause it has longer."""
    near = np.arange(max(step.bin - _SIZING_BINS, 0), min(step.bin + _SIZING_BINS, len(levels.values)))
    slopes = np.where(near < step.bin, before.slope, after.slope)
    flat = levels.values[near] - slopes * (levels.bins.seconds[near] - step.seconds)
    lag = min(_WANDER_BINS_OVER_A_PAUSE, len(near) // 2) if step.is_over_a_pause else _WANDER_BINS
    moves = np.sort(np.abs(flat[lag:] - flat[:-lag]))
    return float(moves[len(moves) * 3 // 4])


def _main_line(lines: Sequence[Line], start: int, stop: int) -> Line:
    """The first line that has much of these bins."""
    overlaps = [min(line.stop, stop) - max(line.start, start) for line in lines]
    return next(line for line, overlap in zip(lines, overlaps, strict=True) if 3 * overlap >= max(overlaps))
