"""A source's health. Latency is receive time minus event time, and so includes both clocks' errors."""

from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from tsrecon.engine.kernels import Array
from tsrecon.engine.ranked import Ranked
from tsrecon.stamps.text import format_instant


@dataclass(frozen=True)
class Latency:
    """The mean is rounded to the nanosecond, and the quantiles are nearest-rank."""

    count: int
    mean_ns: int
    median_ns: int | None
    p99_ns: int | None
    max_ns: int
    min_ns: int
    negative: int

    @classmethod
    def of(cls, ranked: Ranked, total_ns: int, receive_step_ns: int = 1) -> "Latency | None":
        """None if there are none. One under the receive stamps' step may be truncation, so is not counted negative."""
        if not (count := ranked.count):
            return None
        return cls(
            count=count,
            mean_ns=round(Fraction(total_ns, count)),
            median_ns=ranked.quantile(0.5),
            p99_ns=ranked.quantile(0.99),
            max_ns=ranked.nth(count),
            min_ns=ranked.nth(1),
            negative=ranked.at_most([-receive_step_ns])[0],
        )


def exact_sum(values: Array) -> int:
    """The sum of up to two billion int64 values, which does not wrap as numpy's would."""
    if values.dtype == np.int64 and len(values) * max(-int(values.min(initial=0)), int(values.max(initial=0))) < 2**63:
        return int(values.sum())
    return (int((values >> 32).sum()) << 32) + int((values & 0xFFFFFFFF).sum())


@dataclass(frozen=True)
class SourceHealth:
    """One source's row of the scorecard, with None for what was not measured.

    `freshness_ns` is how long before the end of the data the source was last seen.
    """

    source: str
    ticks: int
    last_seen_ns: int | None
    freshness_ns: int | None
    gaps: int | None
    missing: int | None
    silences: int | None
    longest_silence_ns: int | None
    latency: Latency | None

    def to_dict(self) -> dict[str, Any]:
        figures = asdict(self)
        last_ns = figures.pop("last_seen_ns")
        return figures | {"last_seen": None if last_ns is None else format_instant(last_ns)}
