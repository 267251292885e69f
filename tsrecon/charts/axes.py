"""Axes for instants and durations, so that no instant is drawn as a float."""

from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from tsrecon.charts.model import Axis
from tsrecon.engine.kernels import Array
from tsrecon.stamps.text import DAY_NS, SECOND_NS, format_instant

_ROUND_STEPS_NS = sorted(
    {step * 10**power for step in (1, 2, 5) for power in range(9)}
    | {seconds * SECOND_NS for seconds in (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200)}
    | {step * 10**power * DAY_NS for step in (1, 2, 5) for power in range(6)}
)
_LABELS = (
    (DAY_NS, "2025-03-10"),
    (60 * SECOND_NS, "2025-03-10T14:30"),
    (SECOND_NS, "2025-03-10T14:30:00"),
    (10**6, "2025-03-10T14:30:00.123"),
    (1, "2025-03-10T14:30:00.123456789"),
)
"""How much of an instant is shown on an axis whose labels are at least this far apart."""


def round_step_ns(span_ns: int, most: int) -> int:
    """The least round duration that splits a span into no more than `most` pieces."""
    return next((step for step in _ROUND_STEPS_NS if step * most >= span_ns), _ROUND_STEPS_NS[-1])


def duration_unit(size_ns: float) -> tuple[str, int]:
    """The unit in which durations up to this size read well, and its nanoseconds."""
    units = (("h", 3_600 * SECOND_NS), ("s", SECOND_NS), ("ms", 10**6), ("µs", 10**3))
    return next(((name, step) for name, step in units if abs(size_ns) >= step), ("ns", 1))


def skew_labels(low_ns: int, high_ns: int, unit_ns: int, most: int) -> dict[int, str]:
    """Round skews in a span, each written in the unit with its sign, and with the digits that tell them apart."""
    step_ns = round_step_ns(high_ns - low_ns, most)
    places = max(0, len(str(unit_ns)) - len(str(step_ns))) + 2 * (step_ns % unit_ns > 0 and unit_ns > SECOND_NS)
    inside = range(-(-low_ns // step_ns) * step_ns, high_ns + 1, step_ns)
    return {ns: f"{Decimal(ns) / unit_ns:+.{places}f}".replace("-", "−") if ns else "0" for ns in inside}


@dataclass(frozen=True)
class TimeBins:
    """Round bins of time. On a chart, x counts bins from the first one's start."""

    start_ns: int
    width_ns: int
    count: int

    @classmethod
    def covering(cls, first_ns: int, last_ns: int, most: int = 120) -> "TimeBins":
        width_ns = round_step_ns(last_ns - first_ns + 1, most)
        return cls(first_ns // width_ns * width_ns, width_ns, last_ns // width_ns - first_ns // width_ns + 1)

    def index(self, ns: Array) -> Array:
        """Each instant's bin. Those outside go in the first or the last."""
        return np.clip(ns // self.width_ns - self.start_ns // self.width_ns, 0, self.count - 1)

    def x(self, ns: int) -> float:
        return (int(ns) - self.start_ns) / self.width_ns

    def bounds(self, index: int) -> tuple[int, int]:
        """A bin's first and last instant."""
        return self.start_ns + index * self.width_ns, self.start_ns + (index + 1) * self.width_ns - 1

    def axis(self) -> Axis:
        end_ns = self.start_ns + self.count * self.width_ns
        step_ns = round_step_ns(end_ns - self.start_ns, 7)
        day, last_day = format_instant(self.start_ns)[:10], format_instant(end_ns - 1)[:10]
        end = next(len(example) for least_ns, example in _LABELS if step_ns >= least_ns)
        start = 0 if step_ns >= DAY_NS else len("2025-03-10T") if day == last_day else len("2025-")
        instants = range(-(-self.start_ns // step_ns) * step_ns, end_ns + 1, step_ns)
        ticks = {self.x(ns): format_instant(ns)[start:end].replace("T", " ") for ns in instants}
        return Axis(f"Time (UTC, {day if day == last_day else f'{day} to {last_day}'})", ticks, (0, self.count), True)
