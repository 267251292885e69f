"""The figures that are followed from day to day, and the least move of each that is worth reporting.

A steady feed can vary by next to nothing, so a move must be both rare for that feed and at least this large.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tsrecon.stamps.text import format_duration
from tsrecon.stamps.tiers import PrecisionTier

SKEW, LATE_TAIL = "skew_median_ns", "skew_p99_ns"
LATENCY, LATENCY_TAIL = "latency_median_ns", "latency_p99_ns"
LATE, MISSING, TICKS, PRECISION = "late_share", "missing_share", "ticks", "precision_ns"
NAMES = {
    SKEW: "median skew",
    LATE_TAIL: "99th percentile of skew",
    LATENCY: "median latency",
    LATENCY_TAIL: "99th percentile of latency",
    LATE: "share of late ticks",
    MISSING: "share of events missing",
    TICKS: "tick count",
    PRECISION: "delivered precision",
}
MEDIAN_OF_TAIL = {LATE_TAIL: SKEW, LATENCY_TAIL: LATENCY}
# These move by factors, so they are compared by their logarithms.
_BY_FACTOR = (TICKS, PRECISION)

# A busy open or a Monday moves a healthy feed's delay by up to a third.
_MEDIAN_SHARE = 0.4
# A skew near zero is the difference of two such delays, whose size shows only in how widely its events spread.
_SPREAD_SHARE, _MAX_SPREAD_NS = 0.25, 10**6
# Volume belongs to the market, and halves on a half day.
_TICKS_FACTOR = 2.0
_PRECISION_FACTOR = 5.0
# A share must triple, and move by a tenth of a percent and by more than a handful of ticks. Ten points always count.
_SHARE_TIMES, _MIN_SHARE, _MAX_SHARE, _HANDFUL = 2, 0.001, 0.1, 8
# A coarser tier is the day's precision once it has this share of the ticks.
_TIER_SHARE = 0.1
# A vendor's peers are those that match nearly as many of its events as any does.
_PEER_SHARE = 0.9


class Measure(NamedTuple):
    """One figure of one vendor. A skew is `against` another, and is positive when `vendor` stamps later.

    Each vendor of a pair has its own skew, so one's late tail is the other's early tail.
    """

    vendor: str
    figure: str
    against: str = ""


class DayValue(NamedTuple):
    """One day's figure. `least_move` is on its scale, and no move within the stamps' `resolution_ns` can show."""

    value: float
    least_move: float
    resolution_ns: int = 0


def to_scale(figure: str, value: float) -> float:
    return math.log(max(value, 0.5)) if figure in _BY_FACTOR else value


def from_scale(figure: str, value: float) -> float:
    """The inverse of `to_scale`. Durations and counts come back whole, and shares between 0 and 1."""
    if figure in (LATE, MISSING):
        return min(max(value, 0.0), 1.0)
    return round(math.exp(min(value, 60)) if figure in _BY_FACTOR else value)


def in_words(figure: str, value: float) -> str:
    if figure in (LATE, MISSING):
        return f"{float(f'{100 * value:.3g}'):.10f}".rstrip("0").rstrip(".") + "%"
    return f"{round(value):,}" if figure == TICKS else format_duration(round(value), signed=figure in (SKEW, LATE_TAIL))


def values_of(outline: Mapping[str, Any]) -> dict[Measure, DayValue]:
    """The figures that a run measured, from its stored outline."""
    values: dict[Measure, DayValue] = {}
    for feed in outline["feeds"]:
        values |= {Measure(feed["vendor"], figure): value for figure, value in _of_feed(feed, outline["pairs"])}
    for pair in outline["pairs"]:
        if (median := pair["median_ns"]) is not None:
            early = pair["p01_ns"]
            spread = min(abs(tail - median) for tail in (early, pair["p99_ns"]) if tail is not None)
            sides = [
                (pair["b"], pair["a"], median, pair["p99_ns"]),
                (pair["a"], pair["b"], -median, None if early is None else -early),
            ]
            for vendor, other, middle, tail in sides:
                for figure, value in _delays(LATE_TAIL, middle, tail, pair["resolution_ns"] or 0, spread):
                    values[Measure(vendor, figure, other)] = value
    return values


def _of_feed(feed: Mapping[str, Any], pairs: list[Mapping[str, Any]]) -> Iterator[tuple[str, DayValue]]:
    ticks = feed["accepted"]
    yield TICKS, DayValue(ticks, math.log(_TICKS_FACTOR))
    if not ticks:
        return
    yield LATE, _share(feed["out_of_order_count"], ticks)
    if feed["grid_ns"] and feed["precision_confirmed"] is not False:
        # The grid stays fine when precision falls during the day.
        tiers = [tier for tier, count in (feed["delivered_tiers"] or {}).items() if count >= _TIER_SHARE * ticks]
        step_ns = max([feed["grid_ns"], *(PrecisionTier(tier).step_ns for tier in tiers)])
        yield PRECISION, DayValue(step_ns, math.log(_PRECISION_FACTOR))
    if (latency := feed["latency"]) and latency["median_ns"] is not None:
        yield from _delays(LATENCY_TAIL, latency["median_ns"], latency["p99_ns"], feed["grid_ns"] or 0)
    compared = [
        (pair["matched"], pair[f"only_{other}"])
        for pair in pairs
        for side, other in ("ab", "ba")
        if pair[side] == feed["vendor"] and pair["matched"]
    ]
    if compared:
        # The closest peer counts, since one peer's surplus is not this vendor's loss.
        most = max(matched for matched, _ in compared)
        lacking, matched = min((lacking, matched) for matched, lacking in compared if matched >= _PEER_SHARE * most)
        yield MISSING, _share(lacking, matched + lacking)


def _delays(
    tail_figure: str, median: int, tail: int | None, resolution_ns: int, spread_ns: int = 0
) -> Iterator[tuple[str, DayValue]]:
    least_move = max(_MEDIAN_SHARE * abs(median), min(_SPREAD_SHARE * spread_ns, _MAX_SPREAD_NS))
    yield MEDIAN_OF_TAIL[tail_figure], DayValue(median, least_move, resolution_ns)
    if tail is not None:
        # A tail must reach twice as far from the median.
        yield tail_figure, DayValue(tail, least_move + tail - median, resolution_ns)


def _share(count: int, total: int) -> DayValue:
    share = count / total
    return DayValue(share, max(min(_SHARE_TIMES * share, _MAX_SHARE), _MIN_SHARE, _HANDFUL / total))
