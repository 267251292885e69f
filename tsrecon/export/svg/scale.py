"""From an axis's values to places on the canvas."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from tsrecon.charts.model import Axis


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    @classmethod
    def of(cls, axis: Axis, values: Sequence[float], most_ticks: int, margin: float) -> "Scale":
        """Cover the axis's own range, or else the values with a margin on each side that is not zero."""
        low, high = axis.range or (min(values, default=0), max(values, default=1))
        if low == high:
            low, high = (0, 1) if low == 0 else (low - abs(low) / 2, high + abs(high) / 2)
        elif axis.range is None:
            pad = (high - low) * margin
            low, high = low and low - pad, high and high + pad
        least, most = sorted((low, high))
        is_whole = all(float(value).is_integer() for value in values)
        ticks = _round_ticks(least, most, most_ticks, is_whole) if axis.ticks is None else sorted(axis.ticks.items())
        return cls(low, high, [(at, label) for at, label in ticks if least <= at <= most])

    def share(self, value: float) -> float:
        """How far along the axis a value lies. One beyond its range is drawn at the end, and never hidden."""
        return min(max((value - self.low) / (self.high - self.low), 0), 1)


def _round_ticks(low: float, high: float, most: int, is_whole: bool) -> list[tuple[float, str]]:
    least_interval = max((high - low) / most, 1 if is_whole else 0)
    power = 10.0 ** math.floor(math.log10(least_interval))
    interval = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least_interval)
    places = max(0, -math.floor(math.log10(interval)))
    values = (count * interval for count in range(math.ceil(low / interval), math.floor(high / interval) + 1))
    return [(value, f"{value:,.{places}f}".replace("-", "−")) for value in values]
