"""Find where skew jumps from one event to the next, and stays. Delay that swells and decays does neither.

1. `_sharp_edges` looks among the single events, wherever neighbouring bins differ, for a sudden change of level.
2. `_confirmed` takes those edges out, fits lines to what is left, and keeps the edges that the lines show to last.

The numbers were tuned on the simulated feeds of `benchmarks/diagnosis.py`. Rerun it after changing one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tsrecon.checks.clocks.lines import Levels, Line
from tsrecon.checks.clocks.track import LevelBins, Track, jitter_of, median
from tsrecon.engine.kernels import Array

MIN_EVENTS = 20
"""On each side of a jump. Fewer have no steady median."""
_MIN_BINS = 3
"""On each side of a jump, since a line needs as many."""
_MIN_SECONDS = 1.0
"""On each side of a jump. One burst of delay can last that long."""

_CANDIDATE_JITTERS = 2.5
"""Events are searched where neighbouring bins differ by this many jitters: a little less than a jump needs."""
_SEARCHED_BINS = 2
"""On each side of such a bin, as the jump may be in its neighbour."""
_SLOPE_BINS = 6
"""A side's slope is taken this far from the jump, where the jump itself does not tilt it."""
_EDGE_EVENTS = 9
"""A clock jumps at once, so most of a jump must already show in this many events on each side."""
_MIN_JITTERS = 3.0
"""A jump must be this many jitters high, to stand clear of the noise in single events."""
_UNLIKE_JITTER = 3
"""Where one side has this many times the other's jitter, a queue is likelier than a clock."""
_QUEUE_MARGIN = 2
"""Where a queue is likely, a jump must be this many times as high as elsewhere."""
_SHARP_SHARE = 0.6
"""The share of a jump that must show in its first few events. A swell of delay builds up more slowly."""
_MOVED_SHARE = 0.4
"""The share of the events that must have moved within their own symbols. Jitter hides the move in some."""

_SIZING_BINS = 20
"""On each side, to size a jump and measure the wander near it. Further bins would bring in other changes."""
_MAIN_LINE_RATIO = 3
"""A line beside a jump that is this many times shorter than the longest there is only a busy spell."""
_DECAYED_SHARE = 0.3
"""A jump that falls back by this share of itself was a swell of delay."""
_SAME_SLOPE = 0.3
"""Slopes within this share of each other are one rate."""
_MIN_LASTING, _MAX_LASTING = 0.6, 1.6
"""The lines on either side must size a jump within these multiples of its edge, or the edge was a spike."""
_MIN_WANDERS = 4.5
"""A jump must be this many times what the level wanders by nearby, which rules out a swell of delay."""
_WANDER_BINS, _WANDER_BINS_OVER_A_PAUSE = 3, 10
"""Wander is measured over this many bins. Over a pause, the level has had longer to move."""


@dataclass(frozen=True)
class Jump:
    """`event` is the first one after the jump, and `bin` the first that lies mostly after it.

    It happened within `uncertainty` seconds of `seconds`, which is midway between the events on either side.
    """

    event: int
    seconds: float
    uncertainty: float
    bin: int
    size_ns: float
    jitter_ns: float
    is_over_a_pause: bool


def find_jumps(track: Track) -> tuple[list[Jump], Levels, list[Line]]:
    """The jumps, the levels without them, and the lines through those. Dropping one edge can unsettle the others."""
    jumps, are_confirmed = _sharp_edges(track), False
    while True:
        levels = _levels_without(track.bins, jumps)
        lines = levels.lines()
        if are_confirmed or not jumps:
            return jumps, levels, lines
        bounds = [0, *(jump.bin for jump in jumps), len(track.bins)]
        confirmed = [_confirmed(jump, levels, lines, bounds[at], bounds[at + 2]) for at, jump in enumerate(jumps)]
        are_confirmed = all(confirmed)
        jumps = [sized if are_confirmed else jump for jump, sized in zip(jumps, confirmed, strict=True) if sized]


def _levels_without(bins: LevelBins, jumps: Sequence[Jump]) -> Levels:
    values = bins.level.copy()
    for jump in jumps:
        values[jump.bin :] -= jump.size_ns
        # A bin with the jump inside it has no level of its own.
        inside = int(bins.edges.searchsorted(jump.event, "right")) - 1
        beside = inside + 1 if inside == jump.bin else inside - 1
        values[inside] = values[beside] + bins.slope[beside] * (bins.seconds[inside] - bins.seconds[beside])
    return Levels.of(bins, values)


def _sharp_edges(track: Track) -> list[Jump]:
    """Sudden changes of level, in order of time. Of two that are close together, the larger is kept."""
    found: list[Jump] = []
    for middle in _candidate_bins(track):
        if any(abs(middle - jump.bin) <= 1 for jump in found):
            continue
        edge = _edge_near(track, middle)
        if edge and _has_room(edge, track, found):
            found.append(edge)
    return sorted(found, key=lambda jump: jump.event)


def _candidate_bins(track: Track) -> list[int]:
    """The bins at which the level moves most beyond its trend, the largest move first."""
    bins = track.bins
    active = track.active_seconds[track.seconds.searchsorted(bins.seconds)]
    rises = np.diff(bins.level) - bins.slope[:-1] * np.diff(active)
    # A jump inside a bin is shared between the rises into it and out of it.
    moves = np.maximum.reduce([np.abs(rises[:-1] + rises[1:]), np.abs(rises[:-1]), np.abs(rises[1:])])
    jitters = moves / bins.jitter[1:-1]
    return (np.argsort(-jitters, kind="stable")[: np.count_nonzero(jitters > _CANDIDATE_JITTERS)] + 1).tolist()


def _has_room(edge: Jump, track: Track, others: Sequence[Jump]) -> bool:
    """Whether an edge is far enough from the other jumps and the track's ends to have a level on both sides."""
    ends = [(0, 0, 0.0), (len(track), len(track.bins), track.seconds[-1])]
    return all(
        abs(edge.event - event) >= MIN_EVENTS
        and abs(edge.bin - index) >= _MIN_BINS
        and abs(edge.seconds - seconds) >= _MIN_SECONDS
        for event, index, seconds in ends + [(other.event, other.bin, other.seconds) for other in others]
    )


def _edge_near(track: Track, middle: int) -> Jump | None:
    """The best change point among the events around a bin, by least absolute deviations, if it looks like a clock's."""
    events = _events_around(track, middle)
    skews, (early, late) = track.skews[events], _trends(track, events, middle)
    nearer_late = np.abs(skews - early) - np.abs(skews - late)
    split = int(np.cumsum(nearer_late).argmin()) + 1
    # Noise can put the best split a few events from a pause, where a jump is far likelier to have come.
    pauses = (track.pauses - events.start).tolist()
    split = next((pause for pause in pauses if abs(pause - split) < _EDGE_EVENTS // 2), split)
    if min(split, len(skews) - split) < _EDGE_EVENTS:
        return None
    before = (skews - early)[:split] + early[split - 1 : split + 1].mean()
    after = (skews - late)[split:] + late[split - 1 : split + 1].mean()
    size_ns = median(after) - median(before)
    if not _clears_the_jitter(size_ns, before, after):
        return None
    if not _is_sharp(size_ns, before, after):
        return None
    if not _moves_each_symbol(track.symbols[events], nearer_late > 0, split):
        return None
    event = int(events.start + split)
    last, first = track.seconds[event - 1 : event + 1].tolist()
    return Jump(
        event=event,
        seconds=(last + first) / 2,
        uncertainty=(first - last) / 2,
        bin=int(track.bins.seconds.searchsorted(first)),
        size_ns=size_ns,
        jitter_ns=(jitter_of(before) + jitter_of(after)) / 2,
        is_over_a_pause=event in track.pauses,
    )


def _events_around(track: Track, middle: int) -> slice:
    """The events of a bin and its neighbours, with at least MIN_EVENTS on each side."""
    edges = track.bins.edges
    start = min(edges[max(middle - _SEARCHED_BINS, 0)], edges[middle] - MIN_EVENTS)
    stop = max(edges[min(middle + 1 + _SEARCHED_BINS, len(track.bins))], edges[middle + 1] + MIN_EVENTS)
    return slice(max(start, 0), min(stop, len(track)))


def _trends(track: Track, events: slice, middle: int) -> tuple[Array, Array]:
    """Each event's skew as the trend before the bin would have it, and as the one after it would.

    A drift may start or end at the jump, so each side has a slope of its own.
    """
    bins, skews = track.bins, track.skews[events]
    seconds = track.active_seconds[events] - track.active_seconds[track.event_at(bins.seconds[middle])]

    def trend(side: slice, slope_bin: int) -> Array:
        rise = bins.slope[min(max(slope_bin, 0), len(bins) - 1)] * seconds
        return rise + median((skews - rise)[side])

    first, stop = bins.edges[middle : middle + 2] - events.start
    return trend(slice(None, first), middle - _SLOPE_BINS), trend(slice(stop, None), middle + _SLOPE_BINS)


def _clears_the_jitter(size_ns: float, before: Array, after: Array) -> bool:
    quieter, noisier = sorted((jitter_of(before), jitter_of(after)))
    may_be_a_queue = noisier >= _UNLIKE_JITTER * quieter
    noise_ns = _QUEUE_MARGIN * noisier if may_be_a_queue else (quieter + noisier) / 2
    return abs(size_ns) >= _MIN_JITTERS * noise_ns


def _is_sharp(size_ns: float, before: Array, after: Array) -> bool:
    return (median(after[:_EDGE_EVENTS]) - median(before[-_EDGE_EVENTS:])) / size_ns > _SHARP_SHARE


def _moves_each_symbol(symbols: Array, has_moved: Array, split: int) -> bool:
    """Whether the symbols on both sides moved. Ones with unlike delays move the median too, when they take turns."""
    size = int(symbols.max()) + 1
    sides = (slice(None, split), slice(split, None))
    before, after = (np.bincount(symbols[side], minlength=size) for side in sides)
    moved_before, moved_after = (np.bincount(symbols[side], has_moved[side], size) for side in sides)
    shared = np.minimum(before, after)
    if not shared.any():
        # Many symbols do not all give way to others at once.
        return bool(np.count_nonzero(before) >= _EDGE_EVENTS)
    moved = np.cumsum(shared * (moved_after / np.maximum(after, 1) - moved_before / np.maximum(before, 1)))[-1]
    return bool(moved > _MOVED_SHARE * shared.sum())


def _confirmed(jump: Jump, levels: Levels, lines: Sequence[Line], start: int, stop: int) -> Jump | None:
    """The jump as the lines beside it size it, or None if it did not last. Its neighbours are at `start` and `stop`."""
    before, after = _lines_beside(jump, lines, start, stop)
    if _decays(jump, levels, before, after, stop):
        return None
    if jump.is_over_a_pause and abs(after.slope - before.slope) > _SAME_SLOPE * abs(before.slope):
        # Only a rate that holds on both sides can have run on through the pause.
        before, after = replace(before, slope=0.0), replace(after, slope=0.0)

    def level(line: Line, near: Array) -> float:
        return median(levels.values[near] + line.slope * (jump.seconds - levels.bins.seconds[near]))

    early = np.arange(max(before.start, start), min(before.stop, jump.bin))[-_SIZING_BINS:]
    late = np.arange(max(after.start, jump.bin), min(after.stop, stop))[:_SIZING_BINS]
    size_ns = jump.size_ns + level(after, late) - level(before, early)
    agrees_with_edge = _MIN_LASTING < size_ns / jump.size_ns < _MAX_LASTING
    # A drift that starts between two events has opened a gap by the second, with no jump.
    drifted_ns = abs(after.slope - before.slope) * jump.uncertainty
    clears_the_jitter = abs(size_ns) >= _MIN_JITTERS * jump.jitter_ns + drifted_ns
    margin = 1 if levels.is_steady(before) and levels.is_steady(after) else _QUEUE_MARGIN
    clears_the_wander = abs(size_ns) >= margin * _MIN_WANDERS * _wander(levels, jump, before, after)
    if not (agrees_with_edge and clears_the_jitter and clears_the_wander):
        return None
    lines_meet = late[0] - early[-1] <= _MIN_BINS
    return replace(jump, size_ns=size_ns) if lines_meet else jump


def _lines_beside(jump: Jump, lines: Sequence[Line], start: int, stop: int) -> tuple[Line, Line]:
    """The line that runs through a jump, twice, or else the main one on each side of it."""
    for line in lines:
        if line.start <= jump.bin - _MIN_BINS and line.stop >= jump.bin + _MIN_BINS:
            return line, line
    return _main_line(lines[::-1], start, jump.bin), _main_line(lines, jump.bin, stop)


def _main_line(lines: Sequence[Line], start: int, stop: int) -> Line:
    """The first line that has much of these bins."""
    overlaps = [min(line.stop, stop) - max(line.start, start) for line in lines]
    return next(line for line, bins in zip(lines, overlaps, strict=True) if _MAIN_LINE_RATIO * bins >= max(overlaps))


def _decays(jump: Jump, levels: Levels, before: Line, after: Line, stop: int) -> bool:
    """Whether skew slopes back after the jump, as it does while a queue clears."""
    if levels.is_steady(after):
        return False
    slope = after.slope if after is before else after.slope - before.slope
    seconds = levels.duration(max(after.start, jump.bin), min(after.stop, stop))
    return slope * seconds / jump.size_ns < -_DECAYED_SHARE


def _wander(levels: Levels, jump: Jump, before: Line, after: Line) -> float:
    """The upper quartile of how far the level moves over a few bins near a jump, beyond the trend."""
    near = np.arange(max(jump.bin - _SIZING_BINS, 0), min(jump.bin + _SIZING_BINS, len(levels.values)))
    slopes = np.where(near < jump.bin, before.slope, after.slope)
    flat = levels.values[near] - slopes * (levels.bins.seconds[near] - jump.seconds)
    lag = min(_WANDER_BINS_OVER_A_PAUSE, len(near) // 2) if jump.is_over_a_pause else _WANDER_BINS
    moves = np.sort(np.abs(flat[lag:] - flat[:-lag]))
    return float(moves[len(moves) * 3 // 4])
