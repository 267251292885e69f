"""The charts that show one vendor's faults. They name another vendor only by the alias that they are given."""

from collections.abc import Iterable, Iterator

from tsrecon.charts import clocks, coverage, digits, latency, order, precision, skew
from tsrecon.charts.model import Axis, HeatMap, Plot, Series
from tsrecon.charts.palette import FAULT, NEUTRAL
from tsrecon.charts.skew_scale import shared_scale
from tsrecon.checks.outcome import Finding, Severity
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import format_share

_SAMPLED_EVENTS = 100_000
CHANGES_OF_A_CLOCK = ("clock_step", "clock_drift")
_CHARTS = {
    "skew_breach": ("skew", "skew over time"),
    "clock_offset": ("skew", "skew over time"),
    **dict.fromkeys(CHANGES_OF_A_CLOCK, ("skew over time",)),
    "missing_events": ("lacked",),
    "out_of_order": ("late",),
    "precision_shortfall": ("tiers", "digits"),
    "padded_precision": ("tiers", "digits"),
    "float_damage": ("tiers", "digits"),
    "latency_breach": ("latency",),
}
"""The charts for each finding code, the plainest first."""


def fault_charts(
    report: TimestampReconciliationReport,
    vendor: str,
    faults: Iterable[tuple[str, str | None]],
    alias: str = "",
) -> Iterator[Plot | HeatMap]:
    """Each kind of chart once. A fault is a finding's code and the vendor that it was seen against, if any."""
    wanted: dict[str, str | None] = {}
    for code, other in faults:
        for kind in _CHARTS.get(code, ()):
            wanted.setdefault(kind, other)
    for kind, other in wanted.items():
        if kind == "digits":
            yield digits.digit_chart(vendor, report.precision.digit_counts(vendor))
        elif kind == "tiers":
            yield precision.tier_rows(report, [vendor])
        elif kind == "late":
            yield order.timeline(report, [vendor])
        elif kind == "latency":
            yield from latency.latency_rows(report, [vendor])
        elif other and kind == "lacked":
            sides = (each for each in report.coverage.lacked if (each.lacks, each.has) == (vendor, other))
            yield from (coverage.lacked_over_time(report, lacked, alias or other) for lacked in sides)
        elif other and (min(vendor, other), max(vendor, other)) in report.skew.pairs:
            yield _skew(report, kind, vendor, other, called=alias or other)


def _skew(report: TimestampReconciliationReport, kind: str, vendor: str, other: str, *, called: str) -> Plot:
    if kind == "skew":
        skews = {vendor: report.skew.between(other, vendor)}
        return shared_scale(skews, other, title=f"Skew of {vendor} against {called}", called=called)
    sample = report.clocks.sample(min(vendor, other), max(vendor, other), events=_SAMPLED_EVENTS)
    return clocks.skew_over_time(report, sample, {vendor: vendor, other: called}.__getitem__)


def finding_charts(report: TimestampReconciliationReport, finding: Finding) -> Iterator[Plot | HeatMap]:
    vendor, other = _subject_and_other(report, finding)
    if vendor:
        yield from fault_charts(report, vendor, [(code, other) for code in (cause_of(finding), finding.code) if code])


def _subject_and_other(report: TimestampReconciliationReport, finding: Finding) -> tuple[str | None, str | None]:
    """The vendor that is blamed or, in a dispute, comes off worse, and the one to draw it against."""
    vendor = next(filter(None, (*finding.laid_to, finding.worse, *finding.vendors[::-1])), None)
    other = next((name for name in finding.seen_between if name != vendor), None)
    if other is None and finding.topic == skew.TOPIC and (shown := skew.vendor_skews(report).get(vendor or "")):
        other = shown.reference
    return vendor, other


def cause_of(finding: Finding) -> str | None:
    """The code of the fault behind a breach, whose chart says more than the breach's own."""
    return finding.evidence.get("cause") if finding.code == "skew_breach" else None


def small_chart(report: TimestampReconciliationReport, finding: Finding) -> Plot | None:
    """A finding's plainest plot or, if it has none, the share that it affects."""
    vendor, other = _subject_and_other(report, finding)
    is_over_time = (cause_of(finding) or finding.code) in CHANGES_OF_A_CLOCK
    if is_over_time and vendor and other and (fitted := clocks.fitted_offset(report, other, vendor)):
        return fitted
    plots = (each for each in finding_charts(report, finding) if isinstance(each, Plot))
    return next(plots, None) or (_share_affected(finding) if 0 < finding.count <= finding.total else None)


def _share_affected(finding: Finding) -> Plot:
    share = finding.count / finding.total
    words = f"{finding.count:,} of {finding.total:,} ({format_share(finding.count, finding.total)})"
    colour = FAULT if finding.severity is Severity.PROBLEM else NEUTRAL
    return Plot(
        title=words,
        x=Axis("", ticks={0.5: words}, range=(0, 1)),
        y=Axis("", range=(0, 2.5)),
        series=[
            Series("All", "band", x=[0, 1], y=[1, 1], colour=NEUTRAL, low=[0, 0]),
            Series("Affected", "bars", x=[share / 2], y=[1], colour=colour, width=share),
        ],
    )
