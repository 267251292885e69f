"""Skew over time: a band of quantiles for each pair, with the line and the jumps that were fitted to it."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

from tsrecon.charts.axes import TimeBins, duration_unit, skew_labels
from tsrecon.charts.drill import period_in_words
from tsrecon.charts.histogram import limit_labels
from tsrecon.charts.model import Axis, Figure, Plot, Rows, Rule, Section, Series
from tsrecon.charts.palette import ALLOWED, FAULT, NEUTRAL, SOUND
from tsrecon.charts.skew_tables import breakdown_tables, first_table, sample_note
from tsrecon.checks.clocks.queries import CLOCK_CODES, ClockQueries, FittedSkew, SkewGroup, SkewSample, Span
from tsrecon.checks.outcome import Finding
from tsrecon.checks.skew.queries import SKEW_LIMIT
from tsrecon.messages import joined
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import SECOND_NS, counted, format_duration

TOPIC = "skew"
POSITION = 20

_EVENTS_IN_PRINT = 600_000
_EVENTS_ON_SCREEN = 300_000
_EVENTS_IN_ZOOM = 2_000_000
_MIN_EVENTS = 20_000
"""How many matched events are sampled. In print the pairs share theirs, but each gets the least."""
_MAX_BINS, _MIN_BINS, _EVENTS_IN_BIN = 150, 50, 10
_PAIRS_IN_FULL = 3
_FINDINGS_IN_ANSWER = 4
_MIN_IN_SCALED_BIN = 4
"""One stray stamp can be the median of a smaller bin."""
_MAX_SPREADS_SHOWN = 4
"""A quantile that is further than this many spreads from the medians is drawn at the chart's edge."""
_MARGIN_ONE_IN, _MIN_MARGIN_NS = 15, 5
_FAR_MARGINS = 1_500
"""Skews this many margins from zero, which is a hundred times their range, count from their own median."""
_PPM = "A drift of 1 ppm (part per million) is 1 µs each second. "


def sections(report: TimestampReconciliationReport) -> Iterator[Section]:
    pairs = sorted(_charted_pairs(report), key=lambda pair: -report.skew.pairs[pair].breaches)
    if not pairs:
        return
    enough = max(_EVENTS_IN_PRINT // len(pairs), _MIN_EVENTS)
    detailed = pairs[:_PAIRS_IN_FULL]
    plots: list[Figure] = []
    tables: list[Figure] = []
    for pair in pairs:
        sample = report.clocks.sample(*pair, events=enough)
        plots.append(skew_over_time(report, sample))
        tables += [table for _, table in breakdown_tables(sample)] if pair in detailed else []
    yield Section(TOPIC, "Skew over time", clocks_in_words(report), plots)
    which = f"The {len(detailed)} charted pairs with most breaches are broken down. " * (len(pairs) > len(detailed))
    answer = f"In B minus A, a positive skew means that B stamps later. {which}{SKEW_LIMIT}"
    yield Section(TOPIC, "Skew in detail", answer, [first_table(report, pairs), *tables])


def _charted_pairs(report: TimestampReconciliationReport) -> list[tuple[str, str]]:
    """All pairs if they are few. Otherwise each vendor against one reference: the soundest that it has skew with."""
    pairs = list(report.skew.pairs)
    if len(pairs) <= _PAIRS_IN_FULL:
        return pairs
    named = [finding.vendors for finding in _findings(report)]
    ranked = sorted(report.vendors, key=lambda vendor: ((vendor,) in named, -report.feeds[vendor].accepted))
    best: dict[str, tuple[str, str]] = {}
    for pair in sorted(pairs, key=lambda pair: sorted(map(ranked.index, pair))):
        for vendor in pair:
            best.setdefault(vendor, pair)
    return sorted(set(best.values()))


def _findings(report: TimestampReconciliationReport) -> list[Finding]:
    return [finding for finding in report.all_findings if finding.code in CLOCK_CODES]


def clocks_in_words(report: TimestampReconciliationReport, pair: tuple[str, str] | None = None) -> str:
    """What was found in one pair, or in all."""
    found = [each for each in _findings(report) if pair is None or set(each.vendors) <= set(pair)]
    messages: list[str] = [each.message for each in found if not each.is_addendum]
    if more := messages[_FINDINGS_IN_ANSWER:]:
        messages[_FINDINGS_IN_ANSWER:] = [f"The findings list {len(more):,} more."]
    if messages:
        return joined(messages)
    if pair is None:
        is_fitted = any(figures.clock for figures in report.pairs.values())
    elif (fit := report.clocks.fitted(*pair)).steps or fit.has_drift:
        return "The chart marks a step or a drift of this pair that no finding lays to either vendor."
    else:
        is_fitted = fit.is_fitted
    if not is_fitted:
        return "Steps and drift are not checked: the matched events are too few, or too bunched in time."
    return "No step or drift was found, and no offset with a usual cause, such as a time zone."


def sample_on_screen(report: TimestampReconciliationReport, a: str, b: str, span: Span | None = None) -> SkewSample:
    return report.clocks.sample(a, b, events=_EVENTS_IN_ZOOM if span else _EVENTS_ON_SCREEN, span=span)


def events_between(clocks: ClockQueries, a: str, b: str, span: Span) -> Rows:
    return Rows(f"Events of {a} and {b} {period_in_words(*span)}", clocks.rows(a, b, span))


@dataclass(frozen=True)
class _SkewScale:
    """Skews from `low_ns` to `high_ns`.

    Where they are all far from zero, y counts from `origin_ns`, so that a float keeps their detail. The axis is then
    labelled with the skews themselves.
    """

    low_ns: int
    high_ns: int
    origin_ns: int

    @classmethod
    def of(cls, sample: SkewSample, groups: Collection[SkewGroup]) -> "_SkewScale":
        """A scale that follows the medians of the fuller bins, since stray stamps would flatten the chart."""
        inner = [group.skews_ns[50] for group in groups if group.count >= _MIN_IN_SCALED_BIN]
        inner += [sample.overall.skews_ns[25], sample.overall.skews_ns[75]]
        spread_ns = max(max(inner) - min(inner), sample.overall.skews_ns[95] - sample.overall.skews_ns[5])
        reach_ns = _MAX_SPREADS_SHOWN * spread_ns
        outer = [skew_ns for group in groups for skew_ns in group.skews_ns.values()]
        near = [skew_ns for skew_ns in outer if min(inner) - reach_ns <= skew_ns <= max(inner) + reach_ns] + inner
        margin_ns = max((max(near) - min(near)) // _MARGIN_ONE_IN, _MIN_MARGIN_NS)
        middle_ns = sample.overall.skews_ns[50]
        is_far = abs(middle_ns) > _FAR_MARGINS * margin_ns
        return cls(min(near) - margin_ns, max(near) + margin_ns, origin_ns=middle_ns if is_far else 0)

    @property
    def _unit(self) -> tuple[str, int]:
        return duration_unit(max(abs(self.low_ns - self.origin_ns), abs(self.high_ns - self.origin_ns)))

    def y(self, skew_ns: float) -> float:
        return (min(max(skew_ns, self.low_ns), self.high_ns) - self.origin_ns) / self._unit[1]

    def axis(self) -> Axis:
        span = (self.y(self.low_ns), self.y(self.high_ns))
        if not self.origin_ns:
            return Axis(f"Skew ({self._unit[0]})", range=span)
        unit, unit_ns = duration_unit(min(abs(self.origin_ns), SECOND_NS))
        ticks = {self.y(ns): label for ns, label in skew_labels(self.low_ns, self.high_ns, unit_ns, most=6).items()}
        return Axis(f"Skew ({unit})", ticks=ticks, range=span)


def skew_over_time(
    report: TimestampReconciliationReport, sample: SkewSample, called: Callable[[str], str] = str
) -> Plot:
    """A pair's skew by time, from a `sample` that has some events. `called` gives the words that stand for a vendor."""
    a, b, clocks = sample.a, sample.b, report.clocks
    fit = clocks.fitted(a, b)
    bins = TimeBins.covering(*sample.span, min(max(len(sample) // _EVENTS_IN_BIN, _MIN_BINS), _MAX_BINS))
    by_bin = sample.by_time(bins)
    scale = _SkewScale.of(sample, by_bin.values())

    medians = Series(
        name="Median",
        kind="points",
        x=[at + 0.5 for at in by_bin],
        y=[scale.y(group.skews_ns[50]) for group in by_bin.values()],
        colour=SOUND,
        hover=[_hover(group, *bins.bounds(at)) for at, group in by_bin.items()],
        picks=[bins.bounds(at) for at in by_bin],
    )
    rules = [
        Rule("y", scale.y(limit_ns), label)
        for limit_ns, label in limit_labels(report.skew.between(a, b)).items()
        if scale.low_ns < limit_ns < scale.high_ns
    ]
    rules += [
        Rule("x", bins.x(at_ns), f"Step {format_duration(size_ns, signed=True)}")
        for at_ns, size_ns in fit.steps
        if sample.span[0] <= at_ns <= sample.span[1]
    ]
    caption = (
        f"A positive skew means that {called(b)} stamps later than {called(a)}. Each dot is the median of "
        f"{format_duration(bins.width_ns)}, by {called(fit.timed_by)}'s stamps. "
        f"{_PPM if fit.has_drift else ''}{SKEW_LIMIT} {sample_note(sample)}"
    )
    return Plot(
        title=f"{called(b)} minus {called(a)}, over time",
        x=bins.axis(),
        y=scale.axis(),
        series=[_band(by_bin, scale), medians, *_fitted_line(fit, sample.span, bins, scale)],
        rules=rules,
        caption=caption.strip(),
        drill=lambda _, first_ns, last_ns: events_between(clocks, a, b, (first_ns, last_ns)),
    )


def fitted_offset(report: TimestampReconciliationReport, reference: str, vendor: str) -> Plot | None:
    """The fitted line alone, against zero and the threshold. It reads no event, so it suits a chart that is small."""
    segments = report.clocks.fitted(min(reference, vendor), max(reference, vendor)).segments
    corners = [(ns, skew_ns if reference < vendor else -skew_ns) for segment in segments for ns, skew_ns in segment]
    if not corners:
        return None
    bins = TimeBins.covering(corners[0][0], corners[-1][0])
    low_ns, high_ns = report.skew.between(reference, vendor).allowed_ns
    allowed = Series("Allowed", "band", x=[0, bins.count], y=[high_ns] * 2, colour=ALLOWED, low=[low_ns] * 2)
    line = Series("Fitted line", "line", x=[bins.x(ns) for ns, _ in corners], y=[ns for _, ns in corners], colour=FAULT)
    return Plot(f"{vendor} minus {reference}, as fitted", bins.axis(), Axis("Skew (ns)"), [allowed, line])


def _band(by_bin: Mapping[int, SkewGroup], scale: _SkewScale) -> Series:
    """A ribbon through the bins' middles. It ends at a bin's edge, so that a bin with no neighbour shows too."""
    corners: list[tuple[float, float | None, float | None]] = []
    for at, group in sorted(by_bin.items()):
        low, high = scale.y(group.skews_ns[5]), scale.y(group.skews_ns[95])
        corners += [(at, low, high)] * (at - 1 not in by_bin) + [(at + 0.5, low, high)]
        corners += [(at + 1, low, high), (at + 1, None, None)] * (at + 1 not in by_bin)
    x, lows, highs = map(list, zip(*corners, strict=True))
    return Series("Where 90% of events lie", "band", x, highs, SOUND, low=lows)


def _hover(group: SkewGroup, first_ns: int, last_ns: int) -> str:
    low, middle, high = (format_duration(group.skews_ns[percent], signed=True) for percent in (5, 50, 95))
    events = f"{counted(group.count, 'event')} {period_in_words(first_ns, last_ns)}"
    return f"{events}: median {middle}, middle 90% {low} to {high}"


def _fitted_line(fit: FittedSkew, span: Span, bins: TimeBins, scale: _SkewScale) -> list[Series]:
    x: list[float] = []
    y: list[float | None] = []
    for segment in fit.segments:
        for (start_ns, start), (end_ns, end) in pairwise(segment):
            first_ns, last_ns = max(start_ns, span[0]), min(end_ns, span[1])
            for ns in (first_ns, last_ns) if first_ns < last_ns else ():
                x.append(bins.x(ns))
                y.append(scale.y(start + (end - start) * (ns - start_ns) / (end_ns - start_ns)))
        if y and y[-1] is not None:
            x.append(x[-1])
            y.append(None)
    colour = FAULT if fit.steps or fit.has_drift else NEUTRAL
    return [Series("Fitted line", "line", x[:-1], y[:-1], colour, marked=True)] if x else []
