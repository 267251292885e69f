"""The cross-feed basis over time, with its rolling band and its anomalies."""

from collections.abc import Iterator, Sequence
from math import floor

from tsrecon.charts.axes import TimeBins
from tsrecon.charts.clean_tape import break_marks
from tsrecon.charts.model import Axis, Figure, Plot, Rows, Section, Series, Table
from tsrecon.charts.palette import ALLOWED, FAULT, vendor_colour
from tsrecon.charts.symbols import first_of
from tsrecon.checks.basis.queries import BASIS_POINTS, BasisBin, FeedPair
from tsrecon.messages import Message, setting
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import counted, format_duration, format_instant

POSITION = 70
TOPIC = "basis"
TITLE = "Do the feeds agree on price?"
MEANING = (
    "The basis is one feed's latest price or mid quote minus the other's, as a share of their midpoint. An anomaly is "
    "a note, and never a verdict."
)
PAIRS_TITLE = "Pairs of feeds, by their furthest anomaly"
_SHOWN_ROWS, _SHOWN_PLOTS, _OFFERED = 12, 3, 5_000
_BINS = 400


def sections(report: TimestampReconciliationReport) -> Iterator[Section]:
    if not report.settings.market.basis:
        yield Section(
            TOPIC, TITLE, Message(f"Not measured: the cross-feed basis was not asked for ({setting('basis')}).")
        )
        return
    # The pair with the furthest anomalies among feeds that quote alike, and for each pair of currencies.
    worst = {pair.quotes: pair for pair in reversed(report.basis.ranked())}
    drawn = [worst[quotes] for quotes in sorted(worst)[:_SHOWN_PLOTS]]
    figures: list[Figure] = [*plots(report, *drawn), pair_table(report)] if drawn else []
    yield Section(TOPIC, TITLE, f"{summary(report)} {MEANING}", figures)


def summary(report: TimestampReconciliationReport, pair: FeedPair | None = None) -> str:
    """One sentence on the anomalies of every pair of feeds, or of one."""
    totals, market = (report.basis.of_pair(pair) if pair else report.basis).totals(), report.settings.market
    if not totals.pairs:
        return "Not measured: no two feeds have prices for one symbol."
    if not totals.samples:
        lack = "these feeds have no" if pair else "no two feeds have"
        return f"Not measured: {lack} prices within {format_duration(market.basis_staleness_ns)}."
    # A sample is part of its own window, so it lies at most the root of one less than the window from the mean.
    least_window = floor(market.basis_z**2) + 2
    if market.basis_window < least_window:
        return (
            f"No anomaly can be found: in a window of {market.basis_window:,}, no sample can be over "
            f"{market.basis_z:g} deviations from the mean. Use a window of {least_window:,} or more."
        )
    return (
        f"In {totals.anomalies:,} of {counted(totals.samples, 'sample')} the basis is over {market.basis_z:g} "
        f"deviations from the mean of the last {market.basis_window:,}."
    )


def pair_name(pair: FeedPair) -> str:
    a, b, quotes = pair
    if quotes:
        return f"{quotes}: {a.vendor} {a.symbol} minus {b.vendor} {b.symbol}"
    return f"{a.symbol}: {a.vendor} minus {b.vendor}"


def offered_pairs(report: TimestampReconciliationReport) -> dict[str, FeedPair]:
    """By name, for a menu: the pairs with the furthest anomalies."""
    return {pair_name(pair): pair for pair in report.basis.offered()[:_OFFERED]}


def anomaly_rows(report: TimestampReconciliationReport, pair: FeedPair) -> Rows:
    return Rows("Anomalies of this basis", report.basis.of_pair(pair).anomalies(pair))


def pair_table(report: TimestampReconciliationReport) -> Table:
    ranked, rows = report.basis.ranked(), []
    for pair in ranked[:_SHOWN_ROWS]:
        stats = report.basis.stats(pair)
        rows.append((pair_name(pair), stats.samples, stats.anomalies, _points(stats.mean), _points(stats.deviation)))
    return Table(
        title=PAIRS_TITLE,
        columns=("Basis", "Samples", "Anomalies", "Mean", "Deviation"),
        rows=rows,
        caption=f"Mean and deviation are those of the last window. {first_of(len(ranked), _SHOWN_ROWS)}".strip(),
    )


def plots(report: TimestampReconciliationReport, *pairs: FeedPair) -> list[Plot]:
    bins = TimeBins.covering(*report.basis.span_ns(pairs), _BINS)
    binned = zip(pairs, report.basis.over_time(pairs, bins), strict=True)
    return [_plot(report, pair, bins, filled) for pair, filled in binned]


def _plot(report: TimestampReconciliationReport, pair: FeedPair, bins: TimeBins, filled: Sequence[BasisBin]) -> Plot:
    caption = (
        f"A basis point (bp) is 0.01%. For each {format_duration(bins.width_ns)}, the line shows the sample that is "
        "furthest from the rolling mean."
    )
    if pair.quotes:
        caption += f" This is the basis of {pair.quotes}: it compares two currencies, and is no vendor's fault."
    series = [
        _band(filled, report.settings.market.basis_z),
        _line(bins, filled, vendor_colour(report.vendors, pair.a.vendor)),
        _anomalies(bins, [each for each in filled if each.anomalies]),
    ]

    def drill(_: frozenset[str], first_ns: int, last_ns: int) -> Rows:
        return Rows("The selected anomalies", report.basis.of_pair(pair).anomalies(pair, first_ns, last_ns))

    return Plot(
        title=pair_name(pair),
        x=bins.axis(),
        y=Axis("Basis (bp)"),
        series=series,
        rules=break_marks(report, bins, (pair.a.symbol, pair.b.symbol)),
        caption=caption,
        drill=drill,
    )


def _band(filled: Sequence[BasisBin], k: float) -> Series:
    return Series(
        name=f"usual range: mean ± {k:g} deviations",
        kind="band",
        x=[each.index + 0.5 for each in filled],
        y=[(each.mean + k * each.deviation) * BASIS_POINTS for each in filled],
        colour=ALLOWED,
        low=[(each.mean - k * each.deviation) * BASIS_POINTS for each in filled],
    )


def _line(bins: TimeBins, filled: Sequence[BasisBin], colour: str) -> Series:
    return Series(
        name="basis",
        kind="line",
        x=[each.index + 0.5 for each in filled],
        y=[each.basis * BASIS_POINTS for each in filled],
        colour=colour,
        hover=[f"{_points(each.basis)}, the furthest {_when(bins, each)}" for each in filled],
    )


def _anomalies(bins: TimeBins, marked: Sequence[BasisBin]) -> Series:
    hover = [
        f"{_points(each.basis)}, z = {each.z:.1f}: the furthest of {each.anomalies:,} {_when(bins, each)}"
        for each in marked
    ]
    return Series(
        name="anomaly",
        kind="points",
        x=[each.index + 0.5 for each in marked],
        y=[each.basis * BASIS_POINTS for each in marked],
        colour=FAULT,
        hover=hover,
        marked=True,
        picks=[bins.bounds(each.index) for each in marked],
    )


def _when(bins: TimeBins, sample: BasisBin) -> str:
    first_ns, _ = bins.bounds(sample.index)
    return f"in the {format_duration(bins.width_ns)} from {format_instant(first_ns)}"


def _points(share: float) -> str:
    return f"{round(share * BASIS_POINTS, 2) + 0:,.2f} bp".replace("-", "−")
