"""Where a plot's bars lie, for whatever draws them or finds the one under a click."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from tsrecon.charts.model import Series


class Bar(NamedTuple):
    """One bar's edges, in the axes' units. `position` is its point's place in the series."""

    position: int
    left: float
    right: float
    start: float
    end: float


def placed_bars(all_series: Sequence[Series]) -> list[list[Bar]]:
    """For each series, its bars that have a height. Those at one position stack, unless they have their own `low`."""
    reached: defaultdict[tuple[float, bool], float] = defaultdict(float)
    placed: list[list[Bar]] = [[] for _ in all_series]
    for series, bars in zip(all_series, placed, strict=True):
        if series.kind != "bars":
            continue
        for position, (x, y, width) in enumerate(zip(series.x, series.y, _widths(series), strict=True)):
            if not y or not math.isfinite(y):
                continue
            if len(series.low):
                start, end = series.low[position] or 0.0, y
            else:
                start = reached[x, y > 0]
                end = reached[x, y > 0] = start + y
            bars.append(Bar(position, left=x - width / 2, right=x + width / 2, start=start, end=end))
    return placed


def _widths(series: Series) -> Sequence[float]:
    spacing = min((b - a for a, b in pairwise(sorted(set(series.x)))), default=1)
    return series.widths or [series.width or 0.8 * spacing] * len(series.x)
