"""One figure's usual range on one day, from that figure's own earlier days and nothing else.

The usual is their median, and the range is a trimmed standard deviation about it. So bad days, while they are the
fewer, neither move nor widen it: the recovery is no change, and a relapse is one.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from tsrecon.history.figures import DayValue, from_scale

MIN_DAYS = 3
RECENT_DAYS = 21
# A move that has lasted this many days in a row is no longer news.
_SETTLING_DAYS = 3
# The range is this many deviations wide on each side, and wider while the deviation rests on few days.
_DEVIATIONS, _FEW_DAYS_DEVIATIONS = 4.0, 16.0
# A day that is this many median absolute deviations from the usual was a bad one, and is left out.
_OUTLIER_MADS = 5.0
# A value that this weekday had this often, and more often than all the other days, is that weekday's usual.
_LIKE_WEEKS = 2


class DayLevel(NamedTuple):
    """One day's figure. `level` is its value on the figure's scale."""

    level: float
    day: DayValue
    weekday: int


class UsualRange:
    """What `earlier` days, oldest first, led one to expect, and whether `today` lay outside it."""

    def __init__(self, figure: str, earlier: Sequence[DayLevel], today: DayLevel) -> None:
        self._figure, self._earlier, self._today = figure, earlier, today
        # Of an even number of days the latest is left out, so that a tie goes to the older level.
        voting = sorted(each.level for each in (earlier if len(earlier) % 2 else earlier[:-1]))
        self._median = voting[len(voting) // 2]
        least_moves = sorted([each.day.least_move for each in earlier])
        self._least_half_width = max(least_moves[(len(earlier) - 1) // 2], today.day.resolution_ns)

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
        """Half the range that is shown. About a new level, it is at least that level's least move."""
        return max(self._half_width, self._today.day.least_move) if self._precedents else self._half_width

    @cached_property
    def _half_width(self) -> float:
        distances = sorted(abs(each.level - self._median) for each in self._earlier)
        farthest = max(_OUTLIER_MADS * distances[(len(distances) - 1) // 2], self._least_half_width)
        ordinary = [distance for distance in distances if distance <= farthest]
        deviation = math.sqrt(sum(distance**2 for distance in ordinary) / (len(ordinary) - 1))
        deviations = _DEVIATIONS + _FEW_DAYS_DEVIATIONS / (len(distances) - 1)
        return max(deviations * deviation, self._least_half_width)

    def _is_far(self, day_level: DayLevel) -> bool:
        distance = abs(day_level.level - self._median)
        return distance > self._least_half_width and distance > self._half_width

    @cached_property
    def _precedents(self) -> Sequence[DayLevel]:
        """The earlier days that make today's far level expected: the last few, or those of today's weekday."""
        today = self._today
        if not self._is_far(today):
            return ()

        def is_like_today(day_level: DayLevel) -> bool:
            return self._is_far(day_level) and abs(day_level.level - today.level) <= max(
                self._half_width, today.day.least_move
            )

        if all(map(is_like_today, self._earlier[-_SETTLING_DAYS:])):
            return self._earlier[-_SETTLING_DAYS:]
        alike = list(filter(is_like_today, self._earlier))
        weekly = [each for each in alike if each.weekday == today.weekday]
        return weekly if len(weekly) >= _LIKE_WEEKS and 2 * len(weekly) > len(alike) else ()
