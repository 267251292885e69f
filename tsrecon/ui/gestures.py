"""From a click or a drag on a plot to the points that it means."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import floor, hypot
from typing import NamedTuple

from tsrecon.charts.bars import Bar, placed_bars
from tsrecon.charts.model import Plot
from tsrecon.ui.plots import Point

_ON_TARGET_PX = 8
"""A click this near a mark means that mark. One further off means the nearest mark above or below it."""
_REACH_PX = 24
"""A click this far to the side of every mark means none, and so clears the selection."""


@dataclass(frozen=True)
class Gesture:
    """A click or a drag, in the axes' units. A click has no width. `hidden` has the positions of hidden series."""

    left: float
    right: float
    y: float
    x_per_px: float
    y_per_px: float
    hidden: Sequence[int] = ()


class _Miss(NamedTuple):
    """How far a click is from a point."""

    across_px: float
    down_px: float
    point: Point


def points_meant(plot: Plot, gesture: Gesture) -> frozenset[Point]:
    marks = dict(_marks(plot, gesture))
    if gesture.left < gesture.right:
        middles = {point: (mark.left + mark.right) / 2 for point, mark in marks.items()}
        return frozenset(point for point, x in middles.items() if gesture.left <= x <= gesture.right)
    misses = [
        _Miss(
            across_px=_outside(gesture.left, mark.left, mark.right) / gesture.x_per_px,
            down_px=_outside(gesture.y, mark.start, mark.end) / gesture.y_per_px,
            point=point,
        )
        for point, mark in marks.items()
    ]
    if not misses:
        return frozenset()
    nearest = min(misses, key=lambda miss: hypot(miss.across_px, miss.down_px))
    if hypot(nearest.across_px, nearest.down_px) > _ON_TARGET_PX:
        nearest = min(misses)
    return frozenset([nearest.point] if nearest.across_px <= _REACH_PX else [])


def _marks(plot: Plot, gesture: Gesture) -> Iterator[tuple[Point, Bar]]:
    """Each point that can be selected, with the box that it fills.

    On a plot of rows, only those in the gesture's row.
    """
    for place, (series, bars) in enumerate(zip(plot.series, placed_bars(plot.series), strict=True)):
        if not len(series.picks) or place in gesture.hidden:
            continue
        dots = (Bar(at, x, x, y, y) for at, (x, y) in enumerate(zip(series.x, series.y, strict=True)) if y is not None)
        for mark in bars if series.kind == "bars" else dots:
            if not plot.y.has_rows or floor(mark.start) == floor(gesture.y):
                yield Point(place, mark.position), mark


def _outside(value: float, one_end: float, other_end: float) -> float:
    return max(min(one_end, other_end) - value, value - max(one_end, other_end), 0)
