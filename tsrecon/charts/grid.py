"""Vendors by checks: for each, the status that the findings give it and one figure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from tsrecon.charts.skew import vendor_skews
from tsrecon.charts.verdict import CHECK_TITLES, is_skipped
from tsrecon.checks.outcome import MINOR_NOTES, Finding, Severity
from tsrecon.checks.skew.queries import PairSkew
from tsrecon.report import TimestampReconciliationReport
from tsrecon.stamps.text import counted, format_duration, format_share

Status = Literal["fail", "either", "inconclusive", "note", "pass", "not_checked"]
"""A cell's status, worst first. `either` is a problem of a pair for which neither vendor can be blamed."""
OTHER = "other"
COLUMN_TITLES = CHECK_TITLES | {"health": "Latency", OTHER: "Other"}
_COLUMNS = ("precision", "order", "skew", "coverage", "rows")
_SHOWN_BY_THE_FIGURE = (
    "precision_shortfall",
    "padded_precision",
    "out_of_order",
    "skew_breach",
    "clock_offset",
    "missing_events",
    "rejected_rows",
    "latency_breach",
)


@dataclass(frozen=True, kw_only=True)
class GridCell:
    """One vendor under one check. `finding` is the gravest that bears on it."""

    vendor: str
    check: str
    status: Status
    figure: str
    finding: Finding | None = None


def vendor_grid(report: TimestampReconciliationReport) -> list[list[GridCell]]:
    """A row of cells for each vendor. Every finding that bears on the verdict has a column."""
    columns = [*_COLUMNS, *(["health"] if report.settings.thresholds.max_latency else [])]
    by_column: dict[str, list[Finding]] = {column: [] for column in columns}
    symptoms = (each for finding in report.findings for each in finding.related if each.severity is not Severity.NOTE)
    for finding in (*report.findings, *symptoms):
        own = [check for check in finding.checks if check in columns]
        if not own and finding.severity is not Severity.NOTE and finding in report.findings:
            by_column.setdefault(OTHER, []).append(finding)
        for check in own if finding.code != MINOR_NOTES else ():
            by_column[check].append(finding)
    figures = _CellWords(report)
    # A vendor that sent no file has a finding, and no ticks.
    vendors = dict.fromkeys([*report.vendors, *(vendor for each in report.findings for vendor in each.laid_to)])
    return [
        [_cell(report, figures, vendor, check, findings) for check, findings in by_column.items()] for vendor in vendors
    ]


def _cell(
    report: TimestampReconciliationReport, figures: "_CellWords", vendor: str, check: str, findings: Sequence[Finding]
) -> GridCell:
    finding = next((each for each in findings if _bears_on(each, vendor)), None)
    if finding is None and is_skipped(report, check):
        return GridCell(vendor=vendor, check=check, status="not_checked", figure="skipped")
    figure = figures.of(check)(vendor, finding) if vendor in report.vendors else None
    is_checked = figure is not None and (check not in report.checks or report.checks[check].status != "not_checked")
    status: Status = "pass" if is_checked else "not_checked"
    if finding and finding.severity is Severity.PROBLEM:
        status = "fail" if finding.laid_to or len(finding.vendors) < 2 else "either"
    elif finding and finding.severity is Severity.INCONCLUSIVE:
        status = "inconclusive"
    elif finding:
        status = "note"
    if finding and finding.code not in _SHOWN_BY_THE_FIGURE:
        figure = finding.code.replace("_", " ")
    return GridCell(vendor=vendor, check=check, status=status, figure=figure or "not checked", finding=finding)


def _bears_on(finding: Finding, vendor: str) -> bool:
    """Whether a finding shows in a vendor's row. To blame one of a pair clears the other."""
    if finding.severity is Severity.NOTE and not finding.allowance:
        return vendor in finding.laid_to
    return vendor in (finding.laid_to or finding.vendors or (vendor,))


class _CellWords:
    """A few words for one vendor in each check, or None if it was not measured."""

    def __init__(self, report: TimestampReconciliationReport) -> None:
        self._report = report
        self._skews = vendor_skews(report)

    def of(self, check: str) -> Callable[[str, Finding | None], str | None]:
        return {
            "precision": self._precision,
            "order": self._order,
            "skew": self._skew,
            "coverage": self._coverage,
            "rows": self._rows,
            "health": self._latency,
            OTHER: lambda vendor, finding: "none",
        }[check]

    def _precision(self, vendor: str, finding: Finding | None) -> str | None:
        ticks = self._report.tape.ticks_of(vendor)
        if finding and finding.code == "precision_shortfall" and finding.count < ticks:
            return f"{format_share(finding.count, ticks)} too coarse"
        if step_ns := self._report.feeds[vendor].grid_ns:
            return f"{format_duration(step_ns)} steps"
        return "too coarse" if finding and finding.code == "precision_shortfall" else "step unknown" if ticks else None

    def _order(self, vendor: str, finding: Finding | None) -> str:
        late = self._report.feeds[vendor].out_of_order_count
        return f"{late:,} out of order" if late else "in order"

    def _skew(self, vendor: str, finding: Finding | None) -> str | None:
        pairs, shown = self._report.skew.pairs, self._skews[vendor]
        if finding and shown and shown.breaches:
            return _skew_in_words(shown)
        if finding and vendor in finding.seen_between and (pair := tuple(sorted(finding.seen_between))) in pairs:
            (other,) = (name for name in pair if name != vendor)
            return _skew_in_words(self._report.skew.between(other, vendor))
        if shown and shown.expected_ns:
            return f"{format_duration(shown.median_ns, signed=True)}, expected"
        if shown:
            return _lead_in_words(shown)
        return "reference" if any(vendor in pair for pair in pairs) else None

    def _coverage(self, vendor: str, finding: Finding | None) -> str | None:
        if finding and finding.count:
            return f"lacks {format_share(finding.count, finding.total)}"
        if not any(vendor in pair for pair in self._report.skew.pairs):
            return None
        worst = next((each for each in self._report.coverage.lacked if each.lacks == vendor and each.count), None)
        if worst:
            return f"lacks {format_share(worst.count, worst.total)}"
        return "as declared" if vendor in self._report.coverage.designs else "complete"

    def _rows(self, vendor: str, finding: Finding | None) -> str:
        feed = self._report.feeds[vendor]
        return f"{feed.rejected:,} rejected" if feed.rejected else counted(feed.accepted, "tick")

    def _latency(self, vendor: str, finding: Finding | None) -> str | None:
        if finding and finding.count:
            return f"{format_share(finding.count, finding.total)} over"
        latency = next((each for each in self._report.health.vendor_latencies() if each.vendor == vendor), None)
        if latency is None or self._report.settings.thresholds.max_latency_ns(vendor) is None:
            return None
        return f"at most {format_duration(latency.max_ns or 0)}"


def _skew_in_words(skew: PairSkew) -> str:
    """The median skew, or the share of breaches if the median is allowed and so would not explain them."""
    low_ns, high_ns = skew.allowed_ns
    if skew.breaches and low_ns <= skew.median_ns <= high_ns:
        return f"{format_share(skew.breaches, skew.matched)} over"
    return _lead_in_words(skew)


def _lead_in_words(skew: PairSkew) -> str:
    if not skew.median_ns:
        return "level"
    return f"{format_duration(abs(skew.median_ns))} {'later' if skew.median_ns > 0 else 'earlier'}"
