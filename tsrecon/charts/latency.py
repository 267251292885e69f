"""Each vendor's latency against its limit, and whether the limit is met."""

from collections.abc import Iterator, Sequence
from math import ceil, floor, log10

from tsrecon.charts.model import Axis, Plot, Rule, Series
from tsrecon.charts.palette import FAULT, SOUND
from tsrecon.charts.rows import VendorRows
from tsrecon.checks.health.queries import VendorLatency
from tsrecon.checks.wording import listed
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import format_duration

_MAX_LABELS = 6


def limits_in_words(report: TimestampReconciliationReport) -> Iterator[str]:
    """Sentences on who breaks the limit, who was not wholly checked, and who meets it. None if none is set."""
    thresholds = report.settings.thresholds
    slowest_ns = {
        each.vendor: each.max_ns or 0
        for each in report.health.vendor_latencies()
        if thresholds.max_latency_ns(each.vendor) is not None
    }
    for code, words in {"latency_breach": "Over the latency limit", "latency_unchecked": "Not wholly checked"}.items():
        vendors = sorted({vendor for each in report.all_findings if each.code == code for vendor in each.vendors})
        if vendors:
            yield f"{words}: {listed(vendors)}."
        slowest_ns = {vendor: ns for vendor, ns in slowest_ns.items() if vendor not in vendors}
    if slowest_ns:
        slowest = format_duration(max(slowest_ns.values()))
        yield f"Within the latency limit: {listed(list(slowest_ns))}, at {slowest} or less."


def latency_rows(report: TimestampReconciliationReport, vendors: Sequence[str]) -> Iterator[Plot]:
    """A row for each of these vendors whose latency is known. With none, there is no plot."""
    measured = [each for each in report.health.vendor_latencies() if each.vendor in vendors and each.ticks]
    if not measured:
        return
    rows, thresholds = VendorRows([each.vendor for each in measured]), report.settings.thresholds
    limits_ns = {vendor: ns for vendor in rows.vendors if (ns := thresholds.max_latency_ns(vendor)) is not None}
    powers = [_power(ns) for ns in (*limits_ns.values(), *(ns for each in measured for ns in _marks(each).values()))]
    low, high = floor(min(powers) - 0.1), ceil(max(powers) + 0.1)
    labelled = range(max(low, 0), high + 1, ceil((high - low) / _MAX_LABELS))
    series = [rows.allowed([(vendor, low, _power(ns)) for vendor, ns in limits_ns.items()], "Within the limit")]
    series += [line for each in measured for line in _spread(each, rows, limits_ns.get(each.vendor))]
    shared_ns = set(limits_ns.values()) if len({*limits_ns.values()}) == 1 else set()
    yield Plot(
        title=f"Latency of {rows.vendors[0]}" if len(measured) == 1 else "Latency of each vendor",
        x=Axis("Latency (log scale)", {float(power): format_duration(10**power) for power in labelled}, (low, high)),
        y=rows.axis(),
        series=[each for each in series if each.x],
        rules=[Rule("x", _power(ns), f"{format_duration(ns)} limit") for ns in shared_ns],
        caption="Latency is a tick's receive stamp minus its event stamp. The marks are the median, the 99th and "
        "99.9th percentiles and the highest.",
    )


def _marks(latency: VendorLatency) -> dict[str, int]:
    marks_ns = {"median": latency.median_ns, "p99": latency.p99_ns, "p99.9": latency.p999_ns, "highest": latency.max_ns}
    return {name: ns or 0 for name, ns in marks_ns.items()}


def _power(ns: int) -> float:
    return log10(max(ns, 1))


def _spread(latency: VendorLatency, rows: VendorRows, limit_ns: int | None) -> Iterator[Series]:
    y, marks_ns = rows.floor(latency.vendor) + 0.5, _marks(latency)
    ends = [_power(marks_ns["median"]), _power(marks_ns["highest"])]
    yield Series(latency.vendor, "line", ends, [y, y], SOUND, legend="Median to highest")
    for is_over in (False, True):
        shown = {name: ns for name, ns in marks_ns.items() if (limit_ns is not None and ns > limit_ns) == is_over}
        yield Series(
            name=latency.vendor,
            legend="Over the limit" if is_over else "",
            kind="points",
            x=[_power(ns) for ns in shown.values()],
            y=[y] * len(shown),
            colour=FAULT if is_over else SOUND,
            hover=[f"{latency.vendor}, {name}: {format_duration(ns)}" for name, ns in shown.items()],
            marked=is_over,
        )
