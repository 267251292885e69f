"""When ticks arrived late, how many, and by how much."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import ceil, floor, log10

from tsrecon.charts.axes import TimeBins
from tsrecon.charts.drill import period_in_words
from tsrecon.charts.model import Axis, Cell, Figure, Plot, Rows, Section, Series, Table
from tsrecon.charts.palette import FAULT, vendor_colour
from tsrecon.charts.rows import RowBar, VendorRows
from tsrecon.checks.order.queries import LateBin, OrderQueries, VendorLateness
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import counted, format_duration, format_share

POSITION = 40
TOPIC = "order"
MEANING = "A tick is late when its stamp is earlier than that of a tick that arrived before it."
_MAX_BINS = 120


def sections(report: TimestampReconciliationReport) -> Iterator[Section]:
    found = section(report)
    yield replace(found, answer=f"{found.answer} {MEANING}")


def section(report: TimestampReconciliationReport, symbol: str | None = None) -> Section:
    """The section on late ticks, for all ticks or for one symbol's."""
    totals, tolerance_ns = report.order.totals(symbol), report.settings.thresholds.late_tolerance_ns
    ticks, late = sum(each.ticks for each in totals), sum(each.late for each in totals)
    subject = counted(ticks, "tick") + (f" of {symbol}" if symbol else "")
    lateness = f"more than {format_duration(tolerance_ns)} late" if tolerance_ns else "late"
    if not late:
        return Section(TOPIC, "Ordering", f"None of the {subject} arrived {lateness}.")
    ranked = sorted((each for each in totals if each.late), key=lambda each: -each.late)
    most = ranked[0]
    answer = (
        f"{late:,} of {subject} ({format_share(late, ticks)}) arrived {lateness}. "
        f"{most.vendor} has {'them all' if most.late == late else f'the most, {most.late:,}'}, up to "
        f"{format_duration(most.worst_ns)} behind."
    )
    figures: list[Figure] = [
        timeline(report, report.vendors, symbol),
        _lateness(report, [each.vendor for each in ranked], symbol),
        Table("Late ticks by vendor", ["Vendor", "Ticks", "Late", "Share", "Furthest behind"], list(map(_row, totals))),
        Rows("Late ticks", report.order.rows(symbol)),
    ]
    return Section(TOPIC, "Ordering", answer, figures)


def _row(totals: VendorLateness) -> list[Cell]:
    worst = format_duration(totals.worst_ns) if totals.late else None
    return [totals.vendor, totals.ticks, totals.late, format_share(totals.late, totals.ticks), worst]


def timeline(
    report: TimestampReconciliationReport,
    vendors: Sequence[str],
    symbol: str | None = None,
    most_bins: int = _MAX_BINS,
) -> Plot:
    """A row for each of these vendors. A bar's height is its count of late ticks, on one scale for all."""
    bins, rows = _bins(report, most_bins), VendorRows(vendors)
    filled = {vendor: report.order.timeline(bins, symbol)[vendor] for vendor in vendors}
    most = max((each.late for found in filled.values() for each in found), default=0)

    def bar(vendor: str, each: LateBin) -> RowBar:
        hover = _hover(vendor, each)
        return RowBar(left=each.index, right=each.index + 1, share=each.late / most, hover=hover, pick=each.period_ns)

    def label(vendor: str) -> str:
        return f"{vendor}: {sum(each.late for each in filled[vendor]):,}" if filled[vendor] else vendor

    tallest = f" The tallest holds {most:,}." if most else ""
    return Plot(
        title=f"When {vendors[0]}'s ticks were late" if len(vendors) == 1 else "When ticks arrived late",
        x=bins.axis(),
        y=rows.axis(list(map(label, vendors))),
        series=[
            rows.bars(vendor, [bar(vendor, each) for each in found], legend="Out of order", colour=FAULT)
            for vendor, found in filled.items()
            if found
        ],
        caption=f"A bar counts the late ticks in {format_duration(bins.width_ns)}.{tallest}",
        drill=partial(_late_between, report.order, symbol),
    )


def _lateness(report: TimestampReconciliationReport, vendors: Sequence[str], symbol: str | None) -> Plot:
    bins = _bins(report)
    filled = report.order.timeline(bins, symbol)
    series = [
        Series(
            name=vendor,
            kind="points",
            x=[each.index + 0.5 for each in filled[vendor]],
            y=[log10(each.worst_ns) for each in filled[vendor]],
            colour=vendor_colour(report.vendors, vendor),
            hover=[_hover(vendor, each) for each in filled[vendor]],
            picks=[each.period_ns for each in filled[vendor]],
        )
        for vendor in vendors
    ]
    return Plot(
        title="How late they were",
        x=bins.axis(),
        y=_lateness_axis([each.worst_ns for vendor in vendors for each in filled[vendor]]),
        series=series,
        drill=partial(_late_between, report.order, symbol),
    )


def _bins(report: TimestampReconciliationReport, most: int = _MAX_BINS) -> TimeBins:
    return TimeBins.covering(*report.order.usual_span_ns() or (0, 0), most)


def _hover(vendor: str, each: LateBin) -> str:
    return (
        f"{vendor}: {counted(each.late, 'late tick')}, up to {format_duration(each.worst_ns)} behind\n"
        f"{period_in_words(*each.period_ns)}"
    )


def _lateness_axis(sizes_ns: Sequence[int]) -> Axis:
    low, high = floor(log10(min(sizes_ns))), ceil(log10(max(sizes_ns) + 1))
    ticks = {float(power): format_duration(10**power) for power in range(low, high + 1, ceil((high - low) / 6) or 1)}
    return Axis("Furthest behind (log scale)", ticks=ticks, range=(low - 0.2, high + 0.2))


def _late_between(
    order: OrderQueries, symbol: str | None, vendors: frozenset[str], first_ns: int, last_ns: int
) -> Rows:
    title = f"Late ticks of {', '.join(sorted(vendors))} {period_in_words(first_ns, last_ns)}"
    return Rows(title, order.rows_between(vendors, first_ns, last_ns, symbol))
