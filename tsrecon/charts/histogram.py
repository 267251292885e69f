"""One vendor's skews against another's, in exact bins. Positive means that the vendor stamps later than the reference.

The axis follows the bulk of the events. Those far from it go in a bar at either end, so they neither flatten the chart
nor vanish from it.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tsrecon.charts.axes import duration_unit, round_step_ns, skew_labels
from tsrecon.charts.model import Axis, Plot, Rows, Rule, Series
from tsrecon.charts.palette import FAULT, NEUTRAL, SOUND
from tsrecon.checks.skew.queries import PairSkew
from tsrecon.stamps.text import counted, format_duration, spell_duration

WITHIN, OVER = "Within", "Over the threshold"
_MAX_BINS = 100
_MAX_LABELS = 8
_END_LABEL_ROOM = 0.17
"""The share of the axis that is kept clear beside "lower" and "higher". Both numbers suit a phone's width."""
_OVERFLOW_GAP = 0.06
_THRESHOLD_REACH = 8
_FAINT = 0.015


class _Bar(NamedTuple):
    middle_ns: float
    low_ns: int
    high_ns: int
    events: int


def allowed_in_words(skews: Collection[PairSkew]) -> str:
    widths_ns = {skew.allowed_ns[1] - skew.expected_ns for skew in skews} | {
        skew.expected_ns - skew.allowed_ns[0] for skew in skews
    }
    least, most = format_duration(min(widths_ns)), format_duration(max(widths_ns))
    return f"Allowed ±{least}" if least == most else f"Allowed {least} to {most}"


def skew_histogram(skew: PairSkew, reference: str = "") -> Plot:
    """A close-up, whose axis may leave out zero. `reference` has other words for the reference than its name."""
    least_ns, most_ns = skew.allowed_ns
    start_ns, end_ns, width_ns = _scale(skew)
    lowest_ns, highest_ns = skew.quantile_ns(0), skew.quantile_ns(1)
    gap_ns = width_ns * max(2, _OVERFLOW_GAP * (end_ns - start_ns) / width_ns)
    bins = [(low + width_ns / 2, low, low + width_ns - 1) for low in range(start_ns, end_ns, width_ns)]
    ends = {"lower": (start_ns - gap_ns, lowest_ns, start_ns - 1), "higher": (end_ns + gap_ns, end_ns, highest_ns)}
    ends = {name: end for name, end in ends.items() if end[1] <= end[2]}
    bins += ends.values()
    within = _bars(skew, bins, least_ns, most_ns)
    over = _bars(skew, bins, lowest_ns, least_ns - 1) + _bars(skew, bins, most_ns + 1, highest_ns)
    tallest = max(bar.events for bar in within + over)
    outlying = [bar for bar in within if not start_ns <= bar.middle_ns <= end_ns]
    faint = [bar for bar in over + outlying if bar.events < _FAINT * tallest]
    unit, unit_ns = duration_unit(max(-start_ns, end_ns))

    def series(name: str, bars: list[_Bar], colour: str, marked: bool = False) -> Series:
        return Series(
            name=name,
            kind="bars",
            x=[bar.middle_ns / unit_ns for bar in bars],
            y=[bar.events for bar in bars],
            colour=colour,
            hover=[f"{counted(bar.events, 'event')}, {span_in_words(bar.low_ns, bar.high_ns)}" for bar in bars],
            width=0.92 * width_ns / unit_ns,
            marked=marked,
            picks=[(bar.low_ns, bar.high_ns) for bar in bars],
        )

    drawn = [
        series(WITHIN, within, SOUND),
        series(OVER, over, FAULT, marked=True),
        replace(series("Too few for a bar", faint, NEUTRAL, marked=True), kind="points", width=None),
    ]
    rules = [Rule("x", ns / unit_ns, label) for ns, label in limit_labels(skew).items() if start_ns <= ns <= end_ns]
    rules += [Rule("x", 0, "", is_solid=True)] if start_ns <= 0 <= end_ns else []
    labels = skew_labels(start_ns, end_ns, unit_ns, most=_MAX_LABELS)
    room_ns = _END_LABEL_ROOM * (end_ns - start_ns)
    clear = [ns for ns in labels if all(abs(ns - end[0]) > room_ns for end in ends.values())]
    ticks = {ns / unit_ns: labels[ns] for ns in clear}
    ticks |= {end[0] / unit_ns: name for name, end in ends.items()}
    margins = [gap_ns + 2 * width_ns if name in ends else gap_ns / 2 for name in ("lower", "higher")]
    caption = [
        f"The bar marked {name} holds {counted(skew.histogram([(low, high)])[0], 'event')}, as far as "
        f"{format_duration(low if name == 'lower' else high, signed=True)}."
        for name, (_, low, high) in ends.items()
    ]
    if not any(start_ns <= ns <= end_ns for ns in (least_ns, most_ns)):
        caption.append(f"The ±{format_duration(skew.threshold_ns)} threshold lies off this axis.")
    reference = reference or skew.reference
    return Plot(
        title=f"Close-up: {skew.vendor} against {reference}",
        x=Axis(
            title=f"← earlier · later than {reference} ({unit}) →",
            ticks=ticks,
            range=((start_ns - margins[0]) / unit_ns, (end_ns + margins[1]) / unit_ns),
        ),
        y=Axis("Events"),
        series=[each for each in drawn if each.x],
        rules=rules,
        caption=" ".join(caption),
        drill=partial(events_picked, skew),
    )


def limit_labels(skew: PairSkew) -> dict[int, str]:
    """The edges of the allowed band, and its middle where a delay is expected."""
    labels = {ns: f"{format_duration(ns, signed=True)} threshold" for ns in skew.allowed_ns}
    if skew.expected_ns:
        labels[skew.expected_ns] = f"{format_duration(skew.expected_ns, signed=True)} expected"
    return labels


def events_picked(skew: PairSkew, _names: frozenset[str], low_ns: int, high_ns: int) -> Rows:
    title = f"Events where {skew.vendor} minus {skew.reference} is {span_in_words(low_ns, high_ns)}"
    return Rows(title, skew.rows(low_ns, high_ns))


def _scale(skew: PairSkew) -> tuple[int, int, int]:
    """The first bin's start, the last one's end, and their width. A threshold that is near enough is on the axis."""
    # Bins under the finer feed's step would only be empty.
    threshold_ns, step_ns = skew.threshold_ns, min(skew.steps_ns.values())
    low_ns, high_ns = skew.quantile_ns(0.15), skew.quantile_ns(0.9)
    reach_ns = 2 * max(high_ns - low_ns, step_ns)
    low_ns, high_ns = max(skew.quantile_ns(0), low_ns - reach_ns), min(skew.quantile_ns(1), high_ns + reach_ns)
    reach_ns = _THRESHOLD_REACH * max(high_ns - low_ns, step_ns) // 2
    is_flat = high_ns == low_ns and abs(low_ns - skew.expected_ns) <= 10 * threshold_ns
    near = [ns for ns in skew.allowed_ns if is_flat or low_ns - reach_ns <= ns <= high_ns + reach_ns]
    low_ns, high_ns = min([low_ns, *near]), max([high_ns, *near])
    width_ns = max(round_step_ns(high_ns - low_ns + 1, _MAX_BINS), round_step_ns(step_ns, 1))
    return (low_ns // width_ns - 1) * width_ns, (high_ns // width_ns + 2) * width_ns, width_ns


def _bars(skew: PairSkew, bins: list[tuple[float, int, int]], low_ns: int, high_ns: int) -> list[_Bar]:
    """The part of each bin that lies in a range, where it holds any event."""
    parts = [(middle, max(low, low_ns), min(high, high_ns)) for middle, low, high in bins]
    parts = [part for part in parts if part[1] <= part[2]]
    counts = skew.histogram([part[1:] for part in parts])
    return [_Bar(*part, events) for part, events in zip(parts, counts, strict=True) if events]


def span_in_words(low_ns: int, high_ns: int) -> str:
    def exact(ns: int) -> str:
        spelled = spell_duration(abs(ns)).replace("us", "µs")
        number = spelled.rstrip("nµms")
        return f"{'−' if ns < 0 else '+' if ns else ''}{number} {spelled[len(number) :]}"

    if low_ns == high_ns:
        return exact(low_ns)
    start = f"above {exact(low_ns - 1)}" if low_ns % 10 == 1 else f"from {exact(low_ns)}"
    return f"{start} to {f'under {exact(high_ns + 1)}' if high_ns % 10 == 9 else exact(high_ns)}"
