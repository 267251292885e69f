"""Every vendor's skew against one reference, on one linear scale that always holds zero and the threshold."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from tsrecon.charts.axes import duration_unit, round_step_ns, skew_labels
from tsrecon.charts.histogram import OVER, WITHIN, allowed_in_words, events_picked, span_in_words
from tsrecon.charts.model import Axis, Plot, Rows, Rule, Series
from tsrecon.charts.palette import EXPECTED, FAULT, SOUND
from tsrecon.charts.rows import RowBar, VendorRows
from tsrecon.checks.skew.queries import PairSkew
from tsrecon.stamps.text import counted, format_duration, format_share

_MAX_BINS = 64
_MAX_LABELS = 6
_LABEL_ROOM = 0.08
_BULK = (0.01, 0.1, 0.5, 0.9, 0.99)
_REACH = 12
"""The axis follows skews up to this many thresholds. Further, and the allowed band would be too thin to see."""
_END_GAP = 0.1
"""The share of the axis that lies between its end and the bar for all that is beyond."""


@dataclass(frozen=True)
class _Scale:
    """Bins of `width_ns` from `start_ns` up to `end_ns`."""

    start_ns: int
    end_ns: int
    width_ns: int

    @classmethod
    def of(cls, skews: Sequence[PairSkew]) -> "_Scale":
        limits_ns = [0, *(ns for skew in skews for ns in skew.allowed_ns)]
        # Where every vendor is far out, the nearest is still drawn where it lies.
        reach_ns = max(
            max(map(abs, limits_ns)) + _REACH * max(skew.threshold_ns for skew in skews),
            4 * min(abs(skew.median_ns) for skew in skews),
        )
        bulk_ns = (skew.quantile_ns(share) for skew in skews for share in _BULK)
        shown_ns = [*limits_ns, *(ns for ns in bulk_ns if abs(ns) <= reach_ns)]
        margin_ns = (max(shown_ns) - min(shown_ns)) // 10 + 2
        low_ns, high_ns = min(shown_ns) - margin_ns, max(shown_ns) + margin_ns
        width_ns = round_step_ns(high_ns - low_ns, _MAX_BINS)
        return cls(
            start_ns=low_ns // width_ns * width_ns, end_ns=(high_ns // width_ns + 1) * width_ns, width_ns=width_ns
        )

    @property
    def unit(self) -> tuple[str, int]:
        return duration_unit(max(-self.start_ns, self.end_ns))

    @property
    def gap_ns(self) -> float:
        return _END_GAP * (self.end_ns - self.start_ns)

    def x(self, ns: float) -> float:
        return ns / self.unit[1]

    def edges(self, low_ns: int, high_ns: int) -> tuple[float, float]:
        """Where the bar for a range lies. However thin the range is, it fills half a bin, so that it shows."""
        middle_ns, width_ns = (low_ns + high_ns) / 2, max(high_ns - low_ns, self.width_ns / 2)
        if high_ns < self.start_ns:
            middle_ns, width_ns = self.start_ns - self.gap_ns, self.gap_ns / 3
        elif low_ns >= self.end_ns:
            middle_ns, width_ns = self.end_ns + self.gap_ns, self.gap_ns / 3
        return self.x(middle_ns - width_ns / 2), self.x(middle_ns + width_ns / 2)

    def axis(self, skews: Sequence[PairSkew], reference: str) -> Axis:
        unit, unit_ns = self.unit
        labels = skew_labels(self.start_ns, self.end_ns - 1, unit_ns, most=_MAX_LABELS)
        ticks = {self.x(ns): label for ns, label in (labels | self._limit_labels(skews, labels)).items() if label}
        left, right = self.x(self.start_ns), self.x(self.end_ns)
        if min(skew.quantile_ns(0) for skew in skews) < self.start_ns:
            ticks[self.x(self.start_ns - self.gap_ns)] = "less"
            left = self.x(self.start_ns - 1.5 * self.gap_ns)
        if max(skew.quantile_ns(1) for skew in skews) >= self.end_ns:
            ticks[self.x(self.end_ns + self.gap_ns)] = "more"
            right = self.x(self.end_ns + 1.5 * self.gap_ns)
        return Axis(f"← earlier · later than {reference} ({unit}) →", ticks=ticks, range=(left, right))

    def _limit_labels(self, skews: Sequence[PairSkew], round_labels: Mapping[int, str]) -> dict[int, str]:
        """Limits that all rows share are labelled too, and a round label that would touch one gives way."""
        room_ns = _LABEL_ROOM * (self.end_ns - self.start_ns)
        limits_ns = [ns for ns in _shared_limits_ns(skews) if abs(ns) >= room_ns]
        crowded = {ns: "" for ns in round_labels if any(abs(ns - limit_ns) < room_ns for limit_ns in limits_ns)}
        return crowded | {ns: f"{self.x(ns):+.4g}".replace("-", "−") for ns in limits_ns}


def _shared_limits_ns(skews: Iterable[PairSkew]) -> list[int]:
    limits = {skew.allowed_ns for skew in skews}
    return sorted({*limits.pop()} - {0}) if len(limits) == 1 else []


def shared_scale(skews: Mapping[str, PairSkew | None], reference: str, *, title: str, called: str = "") -> Plot:
    """A row for each of `skews`, of which the reference has None. `called` has other words for the reference."""
    measured = {vendor: skew for vendor, skew in skews.items() if skew}
    rows, scale = VendorRows(list(skews)), _Scale.of(list(measured.values()))
    limits_ns = {vendor: skew.allowed_ns for vendor, skew in measured.items()}
    if reference in skews and len(shared := {*limits_ns.values()}) == 1 and not sum(*shared):
        limits_ns[reference] = shared.pop()
    bands = [(vendor, scale.x(low_ns), scale.x(high_ns)) for vendor, (low_ns, high_ns) in limits_ns.items()]
    series = [rows.allowed(bands, allowed_in_words(measured.values()))]
    series += [each for skew in measured.values() for each in _histogram(skew, rows, scale)]
    series += [_expected(skew, rows, scale) for skew in measured.values() if skew.expected_ns]
    rules = [
        Rule("x", 0, "", is_solid=True),
        *(Rule("x", scale.x(ns), "") for ns in _shared_limits_ns(measured.values())),
    ]

    def label(vendor: str, skew: PairSkew | None) -> str:
        if skew is None:
            return f"{vendor}: {'reference' if vendor == reference else 'no match'}"
        other = f" vs {skew.reference}" * (skew.reference != reference)
        return f"{vendor}: {format_duration(skew.median_ns, signed=True)}{other}"

    return Plot(
        title=title,
        x=scale.axis(list(measured.values()), called or reference),
        y=rows.axis([label(vendor, skew) for vendor, skew in skews.items()]),
        series=[each for each in series if each.x],
        rules=rules,
        caption=f"Each row is a histogram of one vendor's stamps minus {called or reference}'s, for the same events, "
        "with the median beside its name. Bars outside the shaded band are over the threshold.",
        drill=partial(_vendor_picked, measured),
    )


def _histogram(skew: PairSkew, rows: VendorRows, scale: _Scale) -> list[Series]:
    """The bins are cut at the band's edges, so each is wholly within or wholly over."""
    lowest_ns, highest_ns = skew.quantile_ns(0), skew.quantile_ns(1)
    low_ns, high_ns = skew.allowed_ns
    starts_ns = {*range(scale.start_ns, scale.end_ns + 1, scale.width_ns), low_ns, high_ns + 1}
    starts_ns |= {min(lowest_ns, scale.start_ns), max(highest_ns + 1, scale.end_ns)}
    bins = [(start, end - 1) for start, end in pairwise(sorted(starts_ns))]
    counts = {span: count for span, count in zip(bins, skew.histogram(bins), strict=True) if count}
    tallest = max(counts.values())
    by_side: dict[bool, list[RowBar]] = {True: [], False: []}
    for span, count in counts.items():
        left, right = scale.edges(*span)
        hover = (
            f"{skew.vendor}: {counted(count, 'event')} ({format_share(count, skew.matched)})\n{span_in_words(*span)}"
        )
        bar = RowBar(left=left, right=right, share=count / tallest, hover=hover, pick=span)
        by_side[low_ns <= span[0] <= high_ns].append(bar)
    return [
        rows.bars(skew.vendor, by_side[True], legend=WITHIN, colour=SOUND),
        rows.bars(skew.vendor, by_side[False], legend=OVER, colour=FAULT),
    ]


def _expected(skew: PairSkew, rows: VendorRows, scale: _Scale) -> Series:
    x, floor = scale.x(skew.expected_ns), rows.floor(skew.vendor)
    return Series("Expected delay", "line", [x, x], [floor, floor + 1], EXPECTED)


def _vendor_picked(skews: Mapping[str, PairSkew], vendors: frozenset[str], low_ns: int, high_ns: int) -> Rows:
    return events_picked(skews[min(vendors)], vendors, low_ns, high_ns)
