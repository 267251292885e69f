"""One pair's skew as jumps and straight lines, and which pairs are worth fitting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from typing import Self

import numpy as np

from tsrecon.checks.clocks.drifts import Drift, find_drifts
from tsrecon.checks.clocks.jumps import MIN_EVENTS, Jump, find_jumps
from tsrecon.checks.clocks.lines import Levels, Line
from tsrecon.checks.clocks.timeline import Span, gather
from tsrecon.checks.clocks.track import Track, median
from tsrecon.checks.like_clocks import Comparison, skew_comparisons
from tsrecon.checks.order.strays import strays
from tsrecon.engine.kernels import Array
from tsrecon.engine.ranked import Ranked
from tsrecon.engine.workers import in_order
from tsrecon.matching.listings import chosen
from tsrecon.matching.pairing import Pair
from tsrecon.tape.rows import Batch
from tsrecon.tape.run import Run

_MIN_BINS = 8
"""A pair with fewer bins is not fitted, since no line through them would be steady."""
_PARTNERS = 3
"""Each vendor is fitted against this many others. They can outvote it, and the work grows only as the vendors do."""
_SHIFT_WINDOWS = 100
"""A jump seen in another pair is sized here over one in this many of the events, on each side."""
_EVENTS_OF_ALL_PAIRS = 150_000
_EVENTS_OF_A_PAIR = 10_000
"""Large runs are sampled: the first number is shared among the pairs, but each gets the second at least."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """The stamps of clock `b` minus those of `a`, all of which `skews` ranks. `grid_ns` is the coarser clock's step.

    `lines` run through `levels`, which have the jumps taken out. Too few events give neither.
    """

    a: str
    b: str
    skews: Ranked
    grid_ns: int
    track: Track
    levels: Levels | None = None
    lines: Sequence[Line] = ()
    jumps: Sequence[Jump] = ()
    drifts: Sequence[Drift] = ()

    def fitted(self) -> Self:
        """A copy with its levels, lines, jumps and drifts."""
        if len(self.track.bins) < _MIN_BINS:
            return self
        jumps, levels, lines = find_jumps(self.track)
        drifts = find_drifts(self.track, jumps, levels, lines)
        return replace(self, levels=levels, lines=lines, jumps=jumps, drifts=drifts)

    @property
    def timed_by(self) -> str:
        """The vendor whose stamps are the time axis."""
        return self.a if self.track.column == "ns_a" else self.b

    @property
    def span(self) -> Span:
        return self.instant(0), self.instant(-1)

    def stamps(self, vendor: str) -> Array:
        return self.track.stamps["ns_a" if vendor == self.a else "ns_b"]

    def instant(self, event: int, vendor: str | None = None) -> int:
        return int(self.stamps(vendor or self.timed_by)[event])

    def event_near(self, vendor: str, ns: int) -> int:
        """The event to which a vendor gave the stamp nearest to this one."""
        # Halved, so that no difference wraps.
        return int(np.abs((self.stamps(vendor) >> 1) - (ns >> 1)).argmin())

    def shift_at(self, event: int) -> float | None:
        """How far skew moves around an event, be that enough for a jump or not. None near the ends."""
        track = self.track
        reach = min(event, len(track) - event, max(len(track) // _SHIFT_WINDOWS, 2 * MIN_EVENTS))
        if self.levels is None or reach < MIN_EVENTS // 2:
            return None
        if near := [jump for jump in self.jumps if abs(jump.event - event) <= reach // 2]:
            return min(near, key=lambda jump: abs(jump.event - event)).size_ns
        span = slice(event - reach, event + reach)
        slope = self.slope_over(event - reach, event + reach - 1) or 0.0
        skews = track.skews[span] - slope * (track.seconds[span] - track.seconds[event])
        return median(skews[reach:]) - median(skews[:reach])

    def slope_over(self, first: int, last: int) -> float | None:
        """The slope that holds for most of the bins between two events, be that enough for a drift or not."""
        if self.levels is None or last - first < MIN_EVENTS:
            return None
        start, stop = self.track.bins.edges.searchsorted([first, last], "right") - 1
        slopes = np.repeat([line.slope for line in self.lines], [line.bins for line in self.lines])
        return median(slopes[start : stop + 1])

    def segments(self) -> list[list[tuple[int, float]]]:
        """Each steady line as points of (instant, fitted skew), with its jumps put back. Busy spells have none."""
        segments = []
        for line in self.lines:
            if self.levels and self.levels.is_steady(line):
                first, stop = self.track.bins.edges[[line.start, line.stop]].tolist()
                inside = [jump.event for jump in self.jumps if first < jump.event < stop]
                events = sorted({first, stop - 1, *inside, *(event - 1 for event in inside)})
                segments.append([(self.instant(event), self._fitted(line, event)) for event in events])
        return segments

    def _fitted(self, line: Line, event: int) -> float:
        return line.at(self.track.seconds[event]) + sum(jump.size_ns for jump in self.jumps if jump.event <= event)


@dataclass(frozen=True, eq=False, kw_only=True)
class PairFit(Fit):
    comparison: Comparison

    @property
    def pair(self) -> Pair:
        return self.comparison.pair


def fitted_pairs(run: Run) -> list[tuple[str, str]]:
    """Each vendor paired with those that it shares most events with. Of equals, the steadiest pair comes first."""
    pairs = [each.pair for each in run.once(skew_comparisons).values()]
    pairs.sort(key=lambda pair: (-pair.matched, _spread_ns(pair)))
    partners = dict.fromkeys(run.tape.vendors, 0)
    fitted = []
    for pair in pairs:
        if min(partners[pair.a], partners[pair.b]) < _PARTNERS:
            fitted.append((pair.a, pair.b))
            partners[pair.a] += 1
            partners[pair.b] += 1
    return sorted(fitted)


def _spread_ns(pair: Pair) -> int:
    """The interquartile range of the pair's skews."""
    quarter = pair.matched // 4
    return pair.skews.nth(pair.matched - quarter) - pair.skews.nth(quarter + 1)


def fits(run: Run) -> dict[tuple[str, str], PairFit]:
    """The fit of each of the `fitted_pairs`. Get it through `run.once`."""
    pairs = run.once(fitted_pairs)
    return dict(zip(pairs, in_order(lambda names: _fit(run, *names), pairs), strict=True))


def fit_of(run: Run, a: str, b: str) -> PairFit:
    """The fit of any pair that has a skew, `a < b` by name."""
    return run.once(fits).get((a, b)) or run.once(_fit, a, b)


def _without_strays(run: Run, matches: Batch) -> Batch:
    """The matches that have no stray stamp, or all of them if none would be left."""
    refs = run.once(strays).refs
    is_stray = np.isin(matches["ref_a"], refs) | np.isin(matches["ref_b"], refs)
    return matches if is_stray.all() else chosen(matches, ~is_stray)


def _fit(run: Run, a: str, b: str) -> PairFit:
    comparison = run.once(skew_comparisons)[a, b]
    pair, (finer_ns, coarser_ns) = comparison.pair, sorted(comparison.steps_ns.values())
    enough = max(ceil(_EVENTS_OF_ALL_PAIRS / len(run.once(fitted_pairs))), _EVENTS_OF_A_PAIR)
    track = Track.of(_without_strays(run, gather(pair, enough)), finer_ns)
    return PairFit(a=a, b=b, skews=pair.skews, grid_ns=coarser_ns, track=track, comparison=comparison).fitted()
