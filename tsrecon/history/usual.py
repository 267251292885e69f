"""One figure's usual range on one day, from that figure's own earlier days and nothing else.

The usual is their median, and the range rests only on the days near it. So bad days, while they are the fewer, neither
move nor widen it: the recovery is no change, and a relapse is one.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from tsrecon.history.figures import DayValue, from_scale

LEAST_DAYS = 3
RECENT_DAYS = 21
# A move that has lasted this many days in a row is no longer news.
_SETTLING_DAYS = 3
# The range is this many deviations wide on each side, and wider while the deviation rests on few days.
_DEVIATIONS, _FEW_DAYS_DEVIATIONS = 4.0, 16.0
# A day that is this many times as far from the usual as the middle day is, was a bad one, and is left out.
_STRAY = 5.0
# A value that this weekday had this often, and more often than all the other days, is that weekday's usual.
_LIKE_WEEKS = 2


class Sample(NamedTuple):
    """One day's figure. `level` is its value on the figure's scale."""

    level: float
    day: DayValue
    weekday: int


class UsualRange:
    """What `earlier` days, oldest first, led one to expect, and whether `today` lay outside it."""

    def __init__(self, figure: str, earlier: Sequence[Sample], today: Sample) -> None:
        self._figure, self._earlier, self._today = figure, earlier, today
        # Of an even number of days the latest is left out, so that a tie goes to the older level.
        voting = sorted([each.level for each in earlier[: len(earlier) - 1 | 1]])
        self._median = voting[len(voting) // 2]
        least_moves = sorted([each.day.least_move for each in earlier])
        self._least_reach = max(least_moves[(len(earlier) - 1) // 2], today.day.resolution_ns)

    @property
    def is_outside(self) -> bool:
        return self._is_far(self._today) and not self._precedents

    @property
    def usual(self) -> float:
        return from_scale(self._figure, self._centre)

    @property
    def low(self) -> float:
        return from_scale(self._figure, self._centre - self._width)

    @property
    def high(self) -> float:
        return from_scale(self._figure, self._centre + self._width)

    @property
    def _centre(self) -> float:
        return self._precedents[-1].level if self._precedents else self._median

    @property
    def _width(self) -> float:
        """At another level, a figure varies by that level's least move."""
        return max(self._reach, self._today.day.least_move) if self._precedents else self._reach

    @cached_property
    def _reach(self) -> float:
        distances = sorted(abs(each.level - self._median) for each in self._earlier)
        farthest = max(_STRAY * distances[(len(distances) - 1) // 2], self._least_reach)
        ordinary = [distance for distance in distances if distance <= farthest]
        deviation = math.sqrt(sum(distance**2 for distance in ordinary) / (len(ordinary) - 1))
        deviations = _DEVIATIONS + _FEW_DAYS_DEVIATIONS / (len(distances) - 1)
        return max(deviations * deviation, self._least_reach)

    def _is_far(self, sample: Sample) -> bool:
        distance = abs(sample.level - self._median)
        return distance > self._least_reach and distance > self._reach

    @cached_property
    def _precedents(self) -> Sequence[Sample]:
        """The days by which a level far from the median is expected: the last few, or those of today's weekday."""
        today = self._today
        if not self._is_far(today):
            return ()

        def is_like_today(sample: Sample) -> bool:
            return self._is_far(sample) and abs(sample.level - today.level) <= max(self._reach, today.day.least_move)

        if all(map(is_like_today, self._earlier[-_SETTLING_DAYS:])):
            return self._earlier[-_SETTLING_DAYS:]
        alike = list(filter(is_like_today, self._earlier))
        weekly = [each for each in alike if each.weekday == today.weekday]
        return weekly if len(weekly) >= _LIKE_WEEKS and 2 * len(weekly) > len(alike) else ()
